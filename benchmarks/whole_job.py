"""The processor time of a default run on one thread, beside nested RFECV around LightGBM.

    python benchmarks/whole_job.py --data DIR
    python benchmarks/whole_job.py --data DIR --jobs fewest --only ames    # for its peak memory

To time another version of fewest, run it again with that version's source on PYTHONPATH.
"""

import argparse
import resource
import time
import warnings
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.feature_selection import RFECV
from sklearn.model_selection import KFold, cross_val_score
from threadpoolctl import threadpool_limits

import fewest
from fewest.tables import build_study, read_table

SETS = {
    "spambase": ("spambase/spambase.arff", "last"),
    "qsar_biodeg": ("qsar_biodeg/qsar-biodegradation.arff.gz", "last"),
    "ames": ("ames/train.csv", "SalePrice"),
    "madelon": ("madelon/madelon_train.data", None),
    "dexter": ("dexter/dexter_train.data", None),
    "colon": ("colon/colon.arff", "last"),
}
MOST_ROWS = 2000


def load(folder, name):
    path, target = folder / SETS[name][0], SETS[name][1]
    labels = None if target else path.with_suffix(".labels")
    data = build_study(read_table(path), target=target, labels=labels).dataset
    return data.take(np.random.default_rng(0).permutation(len(data.target))[:MOST_ROWS])


def ours(data):
    result = fewest.select(data.X, data.target, task=data.task)
    return result.estimate.value, len(result.features)


def theirs(data):
    from lightgbm import LGBMClassifier, LGBMRegressor

    model = (LGBMClassifier if data.n_classes else LGBMRegressor)(n_jobs=1, verbose=-1)
    scoring = "balanced_accuracy" if data.n_classes else "neg_root_mean_squared_error"
    X = sparse.csr_matrix(data.X) if sparse.issparse(data.X) else data.X
    selector = RFECV(model, step=0.1, cv=5, scoring=scoring)
    score = cross_val_score(selector, X, data.target, cv=KFold(5), scoring=scoring).mean()
    return bool(data.n_classes) - score, selector.fit(X, data.target).n_features_


JOBS = {"fewest": ours, "rfecv": theirs}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--only", nargs="+", default=list(SETS))
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    options = parser.parse_args()
    warm = np.random.default_rng(0).normal(size=(200, 8))
    fewest.select(warm, warm[:, 0] * warm[:, 1] > 0, assess="none")
    for name in options.only:
        data, cells = load(options.data, name), [name]
        for job in map(JOBS.get, options.jobs):
            started = time.process_time()
            error, size = job(data)
            cells += [f"{time.process_time() - started:.1f} s", f"{error:.3g}", str(size)]
        print("| " + " | ".join(cells) + " |", flush=True)
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        main()
