"""Error with at most k columns, beside five pipelines that a skilled user would try.

    python benchmarks/capped.py --data DIR [SET ...]

Each set is shuffled once. Up to 2,000 rows, and at most 60%, train; up to 4,000 others test. The
rivals' errors are kept in ``--cache``, and need lightgbm the first time.
"""

import argparse
import json
import tempfile
import warnings
from pathlib import Path

import numpy as np
from accuracy import challenge_files, print_table
from capped_rivals import rival_predictions
from scipy.io import loadmat

import fewest
from fewest.core.arrays import dense
from fewest.metrics import METRICS
from fewest.tables import build_study, encode_features, read_table

CAPS = (5, 20)
SETS = {
    "dexter": None,
    "arcene": None,
    "madelon": None,
    "pcmac": "pcmac/PCMAC.mat",
    "tox171": "tox171/TOX-171.mat",
    "coil20": "coil20/COIL20.mat",
    "optdigits": "optdigits/optdigits.arff.gz",
    "satimage": "satimage/sat.trn.txt.gz",
    "spambase": "spambase/spambase.arff",
    "bankruptcy": "polish_bankruptcy/5year.arff.gz",
    "biodegradation": "qsar_biodeg/qsar-biodegradation.arff.gz",
    "ailerons": "ailerons/ailerons.arff.gz",
}


def load(folder, name):
    """The columns, and a target of floats or else of class codes."""
    if (file := SETS[name]) is None:
        parts = [challenge_files(folder, name, part) for part in ("train", "valid")]
        X = np.vstack([dense(encode_features(data)[0]) for data, _ in parts])
        return X, (np.concatenate([np.loadtxt(labels) for _, labels in parts]) > 0).astype(int)
    if file.endswith(".mat"):
        held = loadmat(folder / file)
        labels = held["Y"].ravel().astype(str)  # The rivals do better on coil20 in this order.
        return held["X"].astype(float), np.unique(labels, return_inverse=True)[1]
    task = "regression" if name == "ailerons" else "classification"
    data = build_study(read_table(folder / file), target="last", task=task).dataset
    return dense(data.X), data.target


def rows_of(name, options):
    X, y = load(options.data, name)
    order, cut = np.random.default_rng(0).permutation(len(y)), min(2000, int(0.6 * len(y)))
    train, test = order[:cut], order[cut : cut + 4000]
    metric = METRICS["rmse" if y.dtype == float else "ber"]
    if not (cache := options.cache / f"{name}.json").exists():
        found = rival_predictions(X[train], y[train], X[test], CAPS)
        errors = {
            cap: {each: metric.loss(y[test], said) for each, said in own.items()}
            for cap, own in found.items()
        }
        cache.write_text(json.dumps(errors))
    one_row = 0 if y.dtype == float else 1 / len(test)  # A perfect score must not divide by zero.
    asked = {"task": metric.task, "assess": "none"}
    whole = fewest.select(X[train], y[train], **asked)
    for cap in CAPS:
        rival, best = min(json.loads(cache.read_text())[str(cap)].items(), key=lambda pair: pair[1])
        capped = fewest.select(X[train], y[train], max_features=cap, sizes=[], **asked)
        ours = [metric.loss(y[test], each.predict(X[test])) for each in (capped, whole.at(cap))]
        yield (
            name,
            cap,
            ours[0],
            rival,
            best,
            [(each + one_row) / (best + one_row) for each in ours],
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(SETS))
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "fewest-rivals"))
    options, ratios = parser.parse_args(), []
    options.cache.mkdir(exist_ok=True)

    def lines():
        for each in options.sets:
            for name, cap, ours, rival, best, own in rows_of(each, options):
                ratios.append(own)
                yield [
                    name,
                    str(cap),
                    f"{ours:.3g}",
                    f"{rival} {best:.3g}",
                    *(f"{r:.2f}" for r in own),
                ]

    print_table(["Set", "At most", "Ours", "Best rival", "Ratio", "Ratio of at(k)"], lines())
    print(
        "Geometric means:",
        np.exp(np.log(ratios).mean(axis=0)).round(3),
        "Worst:",
        np.max(ratios, axis=0).round(2),
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main()
