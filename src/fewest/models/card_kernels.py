"""Compiled loops for scorecards. ``bins`` is ``(columns, rows)``."""

import numpy as np

from fewest.core.arrays import Array, Floats, Ints
from fewest.core.compiled import kernel


@kernel
def bin_sums(bins: Array, values: Floats, n_bins: int) -> Floats:
    """``(columns, bins, channels)``: the sums of ``values``, which are ``(rows, channels)``."""
    sums = np.zeros((len(bins), n_bins, values.shape[1]))
    for column in range(len(bins)):
        for row in range(len(values)):
            for channel in range(values.shape[1]):
                sums[column, bins[column, row], channel] += values[row, channel]
    return sums


@kernel
def pair_sums(bins: Array, starts: Ints, values: Floats) -> Floats:
    """For each two bins, the sum of ``values`` over the rows that are in both.

    The bins of all columns are numbered in one run, those of each from its entry in ``starts``.
    """
    sums = np.zeros((starts[-1], starts[-1]))
    for one in range(len(bins)):
        for other in range(one + 1):
            block = sums[starts[one] : starts[one + 1], starts[other] : starts[other + 1]]
            for row in range(len(values)):
                block[bins[one, row], bins[other, row]] += values[row]
    return sums + np.tril(sums, -1).T


@kernel
def best_runs(sums: Floats, least: int, most: int, price: float) -> Ints:
    """Merge neighbours into at most ``most`` runs, and give the number of each one's run.

    A line of ``sums`` is a bin's rows, weight and weighted effect. A run has ``least`` rows or
    more, and must lower the squared error of the effects by ``price``.
    """
    count = len(sums)
    gains, starts = (
        np.full((most + 1, count + 1), -np.inf),
        np.zeros((most + 1, count + 1), np.intp),
    )
    gains[0, 0] = 0
    for end in range(1, count + 1):
        rows = weight = effect = 0.0
        for start in range(end - 1, -1, -1):
            rows, weight = rows + sums[start, 0], weight + sums[start, 1]
            effect += sums[start, 2]
            if rows < least:
                continue
            for n_runs in range(1, most + 1):
                gain = gains[n_runs - 1, start] + effect * effect / (weight + 1e-300) - price
                if gain > gains[n_runs, end]:
                    gains[n_runs, end], starts[n_runs, end] = gain, start
    runs, end = np.zeros(count, np.intp), count
    for run in range(np.argmax(gains[:, count]), 0, -1):
        runs[starts[run, end] : end] = run - 1
        end = starts[run, end]
    return runs
