"""Counts concordant pairs of rows in n log n steps, with a Fenwick tree."""

import numpy as np

from fewest.core.arrays import Floats, Ints
from fewest.core.compiled import kernel


@kernel
def weight_below(ranks: Ints, entering: Floats, reach: Ints) -> Floats:
    """For each candidate's ``ranks`` and each row, the weight of the first ``reach`` rows that
    rank below it, with half of those that tie. ``reach`` never falls from one row to the next."""
    n_candidates, n_rows = ranks.shape
    found, tree = np.empty((n_candidates, n_rows)), np.empty(n_rows + 1)
    level = np.empty(n_rows)
    for candidate in range(n_candidates):
        for at in range(n_rows):
            tree[at + 1] = level[at] = 0.0
        entered = 0
        for row in range(n_rows):
            while entered < reach[row]:
                level[ranks[candidate, entered]] += entering[entered]
                node = ranks[candidate, entered] + 1
                while node <= n_rows:
                    tree[node] += entering[entered]
                    node += node & -node
                entered += 1
            node = ranks[candidate, row]
            total = level[node] / 2
            while node > 0:
                total += tree[node]
                node -= node & -node
            found[candidate, row] = total
    return found
