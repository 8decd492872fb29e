"""Selection bias on the colon data (Alon et al.: 62 tissue samples, 2,000 genes).

    python benchmarks/colon.py --data DIR

Genes are chosen either once, on all rows, before cross-validation, or anew inside each fold.
With shuffled labels nothing can be predicted, so the right answer is known: 50%.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.io import arff
from sklearn.feature_selection import RFE
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fewest


def read(folder):
    records, description = arff.loadarff(folder / "colon/colon.arff")
    *genes, label = description.names()
    return np.log(np.column_stack([records[gene] for gene in genes])), records[label].astype(str)


def both_ways(X, y, n_genes):
    model = RidgeClassifier(alpha=10, class_weight="balanced")
    select = make_pipeline(StandardScaler(), RFE(model, n_features_to_select=n_genes, step=0.1))
    nested = fewest.assess(make_pipeline(select, model), X, y)
    return fewest.assess(model, select.fit_transform(X, y), y), nested


def percent(found):
    estimate = found.estimate
    return f"{estimate.value:.1%} ({estimate.low:.1%} to {estimate.high:.1%})"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, help="the folder with colon/")
    parser.add_argument("--genes", type=int, nargs="+", default=[8, 32])
    options = parser.parse_args()
    X, y = read(options.data)
    print("| Labels | Genes | Selected before cross-validation | Nested | Stability |")
    print("| --- | --- | --- | --- | --- |")
    for name, labels in {"real": y, "shuffled": np.random.default_rng(0).permutation(y)}.items():
        for n_genes in options.genes:
            before, nested = both_ways(X, labels, n_genes)
            cells = [
                name,
                str(n_genes),
                percent(before),
                percent(nested),
                f"{nested.stability:.2f}",
            ]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
