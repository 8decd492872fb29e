"""How fast the searches are, beside scikit-learn, mlxtend, fastcan and abess.

    python benchmarks/speed.py                        # everything
    python benchmarks/speed.py forward --only ridge   # one part, and the rows that match a word

Every library gets the same generated data, the same five folds and one thread, and is timed warm
through its public ``fit``. Needs the ``benchmarks`` extra. Prints Markdown, and exits with 1 if a
subset differs.
"""

import argparse
import os
import platform
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.naive_bayes import BernoulliNB, GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from speed_peers import abess_search, fastcan_search, mlxtend_search, scikit_learn_search
from speed_shortlist import shortlist
from speed_timing import (
    duration,
    fewest_search,
    make_data,
    peak_bytes,
    print_table,
    timed,
    times,
    warm,
)
from threadpoolctl import threadpool_limits

MODELS = {
    # The model, and its kind of data.
    "ridge": (Ridge(), "numbers"),
    "least squares": (LinearRegression(), "numbers"),
    "impute, scale, ridge": (make_pipeline(SimpleImputer(), StandardScaler(), Ridge()), "numbers"),
    "ridge classifier": (RidgeClassifier(), "classes"),
    "LDA": (LinearDiscriminantAnalysis(), "classes"),
    "Gaussian Bayes": (GaussianNB(), "classes"),
    "Bernoulli Bayes": (BernoulliNB(), "binary"),
    "multinomial Bayes": (MultinomialNB(), "counts"),
    "logistic": (LogisticRegression(), "classes"),
    "neighbours, classes": (KNeighborsClassifier(), "classes"),
    "neighbours, numbers": (KNeighborsRegressor(), "numbers"),
    "depth-4 tree": (DecisionTreeClassifier(max_depth=4, random_state=0), "classes"),
}

COLD_START = """
import sys, time
sys.path.insert(0, {folder!r})
start = time.perf_counter()
import speed
model, kind = speed.MODELS[{name!r}]
search = speed.fewest_search(model, *speed.make_data(1000, 100, kind))
imported = time.perf_counter()
search()
print(imported - start, time.perf_counter() - imported)
"""


def forward(wanted):
    """Forward search, 1,000 x 100, keep 10, against the faster of scikit-learn and mlxtend"""
    yield "Model", "fewest", "scikit-learn", "mlxtend", "Speed-up", "Subset"
    for name in wanted(MODELS):
        model, kind = MODELS[name]
        X, y = make_data(1000, 100, kind)
        theirs, answer = warm(scikit_learn_search, model, X, y)
        others, _ = warm(mlxtend_search, model, X, y)
        for racing in (False, True) if "tree" in name else (False,):
            ours, subset = warm(fewest_search, model, X, y, racing=racing)
            ratio = min(theirs, others) / ours
            yield (
                f"{name}, racing" if racing else name,
                *map(duration, (ours, theirs, others)),
                times(ratio),
                f"{len({*subset} & {*answer})} of 10 shared"
                if "tree" in name  # It is always refitted, so no refit can vouch for it.
                else agreement(subset, answer, model, X, y),
            )


def agreement(subset, answer, model, X, y, **options):
    """Other libraries let rounding break ties, so a difference is put to a search that refits."""
    if subset == answer:
        return "same"
    refitted = fewest_search(model, X, y, engine="refit", **options)()
    return "same as refitting" if subset == refitted else "DIFFERENT"


def searches(wanted):
    """Other searches around ridge, 1,000 x 100, keep 10"""
    yield "Search", "fewest", "mlxtend", "Speed-up", "Subset"
    X, y = make_data(1000, 100)
    for search in wanted(["backward", "floating"]):
        ours, subset = warm(fewest_search, Ridge(), X, y, search=search)
        theirs, answer = warm(mlxtend_search, Ridge(), X, y, search=search)
        same = agreement(subset, answer, Ridge(), X, y, search=search)
        ratio = theirs / ours
        yield search, duration(ours), duration(theirs), times(ratio), same


def specialists(wanted):
    """Cross-validated forward least squares against searches without cross-validation"""
    yield "Table", "Keep", "fewest", "fastcan", "abess", "Against fastcan"
    shapes = {f"{n:,} x {p:,}": (n, p) for n, p in [(110, 2000), (300, 20_000), (100_000, 500)]}
    for name in wanted(shapes):
        X, y = make_data(*shapes[name])
        for keep in (10, 20):
            ours, fastcan, abess = (
                warm(search, LinearRegression(), X, y, keep)[0]
                for search in (fewest_search, fastcan_search, abess_search)
            )
            seconds = map(duration, (ours, fastcan, abess))
            yield name, str(keep), *seconds, times(fastcan / ours)


def limit(wanted):
    """Near the limit: 100,000 x 500, keep 20, against the products that any search needs"""
    yield "Model", "fewest", "20 products with X", "Ratio", "Extra memory, in copies of X"
    X, y = make_data(100_000, 500)
    for name in wanted(["ridge", "least squares"]):
        model = MODELS[name][0]
        floor = 20 * min(timed(lambda: X @ X[0])[0], timed(lambda: y @ X)[0])
        ours, _ = warm(fewest_search, model, X, y, 20)
        copies = peak_bytes(fewest_search(model, X, y, 20)) / X.nbytes
        speed = duration(ours), duration(floor), times(ours / floor)
        yield name, *speed, f"{copies:.2f}"


def scaling(wanted):
    """Ten times the rows or the columns"""
    yield "Model", "10,000 x 100", "Rows x 10", "1,000 x 1,000", "Columns x 10"
    for name in wanted(["ridge", "least squares", "ridge classifier", "LDA"]):
        model, kind = MODELS[name]
        row = [name]
        for shapes in [(10_000, 100), (100_000, 100)], [(1000, 1000), (1000, 10_000)]:
            small, large = (warm(fewest_search, model, *make_data(*s, kind))[0] for s in shapes)
            row += duration(small), times(large / small)
        yield row


def memory(wanted):
    """Nearest neighbours on 50,000 x 6, keep 3"""
    yield "Model", "fewest", "Peak memory"
    for name in wanted(["neighbours, classes"]):
        model, kind = MODELS[name]
        X, y = make_data(50_000, 6, kind)
        seconds, _ = warm(fewest_search, model, X, y, 3)
        peak = peak_bytes(fewest_search(model, X, y, 3))
        yield name, duration(seconds), f"{peak / 1e6:,.0f} MB"


def threads(wanted):
    """Two threads (n_jobs=2)"""
    yield "Model", "Table", "One thread", "Two threads", "Speed-up"
    for name in wanted(["logistic", "neighbours, classes"]):
        model, kind = MODELS[name]
        for n_rows in (1000, 4000):
            X, y = make_data(n_rows, 100, kind)
            one, two = (warm(fewest_search, model, X, y, n_jobs=jobs)[0] for jobs in (1, 2))
            speed = duration(one), duration(two), times(one / two)
            yield name, f"{n_rows:,} x 100", *speed


def cold(wanted):
    """Cold start in a new process, 1,000 x 100, keep 10"""
    yield "Model", "Imports", "First fit after installing", "First fit of later processes"
    for name in wanted(["ridge", "LDA", "Gaussian Bayes", "logistic", "neighbours, classes"]):
        program = COLD_START.format(folder=str(Path(__file__).parent), name=name)
        with tempfile.TemporaryDirectory() as cache:
            (_, first), (imports, later) = (run_fresh(program, cache) for _ in range(2))
        yield name, duration(imports), duration(first), duration(later)


def run_fresh(program, cache):
    settings = {"NUMBA_CACHE_DIR": cache, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    output = subprocess.check_output([sys.executable, "-c", program], env=os.environ | settings)
    return map(float, output.split())


PARTS = {
    part.__name__: part
    for part in (forward, shortlist, searches, specialists, limit, scaling, memory, threads, cold)
}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all")
    parser.add_argument("--only", default="", help="run the rows whose name holds this text")
    parser.add_argument("--whole", action="store_true", help="in shortlist, run both searches")
    options = parser.parse_args()
    if strangers := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {strangers.pop()!r}; choose from {', '.join(PARTS)}")

    def wanted(names):
        return [name for name in names if options.only.lower() in name.lower()]

    libraries = ", ".join(
        f"{n} {version(n)}" for n in ("scikit-learn", "mlxtend", "fastcan", "abess")
    )
    print(f"{platform.machine()}, {os.cpu_count()} cores, NumPy {np.__version__}, {libraries}")
    is_clean = True
    with threadpool_limits(1):
        for part in map(PARTS.get, options.parts or PARTS):
            rows = part(wanted, options.whole) if part is shortlist else part(wanted)
            is_clean &= print_table(part.__doc__, next(rows), rows)
    return int(not is_clean)


if __name__ == "__main__":
    sys.exit(main())
