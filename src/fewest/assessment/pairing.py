"""The paired comparison of two finished runs, from what may be saved of them.

A saved run holds nothing of any one row. It holds the rows' influences on its loss, summed in
blocks that depend on the rows alone. Two runs on the same rows share their blocks, so the spread of
the blocks' differences gives the paired difference's standard error: the method of batch means.
"""

from dataclasses import dataclass, replace
from hashlib import blake2b
from math import isfinite, sqrt
from typing import Self

import numpy as np

from fewest.assessment import inflation
from fewest.assessment.pooling import Pooled
from fewest.assessment.schemes import Scheme
from fewest.core.arrays import Array, Floats, Ints, default_names, dense
from fewest.core.errors import InputError, Notice
from fewest.data import Dataset
from fewest.metrics import Metric
from fewest.stats.design import SamplingDesign
from fewest.stats.estimate import Difference, Estimate
from fewest.stats.paired import difference_of, paired_error, two_sided

_ROWS_A_BLOCK, _MOST_BLOCKS, _MOST_REPEATS = 4, 300, 3
_NAMES_READ, _COLUMNS_HASHED, _ROWS_HASHED = 20_000, 32, 2000


@dataclass(frozen=True)
class RowIdentity:
    """Digests by which two runs are known to have had the same rows, in the same order."""

    target: str
    design: str
    """Of the groups, time order and weights."""
    columns: dict[str, str]
    """Of the order that each of some columns puts the rows in, which a change of units keeps."""

    @classmethod
    def of(cls, data: Dataset) -> Self:
        truth, rows, names = data.response.y, data.rows, data.names
        fields = [name for name in truth.dtype.names or () if name != "horizon"]
        outcome = [truth[name] for name in fields] or [_partition(data.target)]
        if data.classes is None and not fields:
            outcome = [truth]
        groups = None if rows.groups is None else _partition(rows.groups)
        # Tables that share columns then hash many of the same ones.
        keys = [blake2b(name.encode(errors="replace")).digest() for name in names[:_NAMES_READ]]
        hashed = sorted(range(len(keys)), key=keys.__getitem__)[:_COLUMNS_HASHED]
        X = dense(data.X[:: data.n_rows // _ROWS_HASHED + 1][:, hashed])
        # A position names the same column only in arrays of one width.
        width = f" of {len(names)}" * (list(names[: len(keys)]) == default_names(len(keys)))
        ranks = (np.unique(values, return_inverse=True)[1] for values in X.T)
        columns = {
            names[column] + width: _digest(own)
            for column, own in zip(hashed, ranks, strict=True)
            # A sorted column, such as a row number, is alike in any two tables.
            if column not in data.kinds and (np.diff(own) < 0).any()
        }
        return cls(_digest(*outcome), _digest(groups, rows.time, rows.weights), columns)


@dataclass(frozen=True)
class BlockTotals:
    tested: str
    """A digest of which rows were held out."""
    totals: tuple[Floats, ...]
    """``(repeats, blocks)`` for the rows, then for any groups, then for any periods."""
    least_variance: float
    inflation: float
    freedom: float

    @classmethod
    def of(cls, pool: Pooled, scheme: Scheme) -> Self:
        design, tested = pool.design, np.unique(pool.rows)
        passes = np.array(scheme.repeats)[pool.folds]
        repeats = [passes == repeat for repeat in np.unique(passes)]
        if any(repeat.sum() != len(tested) for repeat in repeats):
            # Splits of the user's own, or cut short, make no whole repeats.
            repeats = [np.ones(len(passes), dtype=bool)]
        most = int(np.clip(len(tested) // _ROWS_A_BLOCK, 2, _MOST_BLOCKS))
        totals = tuple(
            len(repeats)
            * np.array(
                [
                    _dealt(pool.rows[own], units[own], pool.influences[own], most, seed)
                    for seed, own in enumerate(repeats[:_MOST_REPEATS])
                ]
            )
            for units in (pool.rows, design.groups, design.periods)
            if units is not None
        )
        plain = replace(design, inflation=1.0)
        least = paired_error(pool.metric, pool.target, np.zeros(len(pool.rows)), plain) ** 2
        factor = inflation.of_difference(pool.metric, len(pool.members))
        return cls(_digest(tested), totals, least, factor, design.freedom)


@dataclass(frozen=True)
class JudgedRun:
    """A finished run, as `fewest.compare` needs it."""

    metric: Metric
    question: tuple[object, ...]
    """All else on which the metric's meaning depends, such as a horizon."""
    estimate: Estimate
    description: str
    identity: RowIdentity
    blocks: BlockTotals


def paired_difference(
    a: JudgedRun, b: JudgedRun, names: tuple[str, str], confidence: float
) -> Difference:
    """The metric of ``a`` minus that of ``b``."""
    _check_comparable(a, b, names)
    metric, variances = a.metric, []
    for ours, theirs in zip(a.blocks.totals, b.blocks.totals, strict=True):
        shared = min(len(ours), len(theirs))
        moves, count = ours[:shared] - theirs[:shared], ours.shape[1]
        spread = float(np.square(moves).sum()) / shared * count / max(count - 1, 1)
        variances.append((spread, shared * max(count - 1, 1)))
    variance, freedom = max(variances)
    variance += max(a.blocks.least_variance, b.blocks.least_variance)
    error = sqrt(variance * max(a.blocks.inflation, b.blocks.inflation))
    if not isfinite(error):
        raise InputError(f"The {metric.title} has no standard error here. Use another metric.")
    design = SamplingDesign(np.empty(0), freedom=min(freedom, a.blocks.freedom))
    gap = metric.value(a.estimate.value) - metric.value(b.estimate.value)
    reach, p_value = design.quantile(confidence) * error, two_sided(gap, error, design.freedom)
    span = gap - reach, gap + reach
    return difference_of(names, metric, gap, span, p_value, "corrected", confidence)


def unverified(a: JudgedRun, b: JudgedRun, names: tuple[str, str]) -> list[Notice]:
    if set(a.identity.columns.values()) & set(b.identity.columns.values()):
        return []
    message = (
        f"Only their targets show that {names[0]!r} and {names[1]!r} had the same rows. Check that "
        "both tables list the same subjects in the same order."
    )
    return [Notice("rows-matched-by-target", message)]


def _check_comparable(a: JudgedRun, b: JudgedRun, names: tuple[str, str]) -> None:
    both, ours, theirs = f"{names[0]!r} and {names[1]!r}", a.identity, b.identity
    shared = ours.columns.keys() & theirs.columns.keys()
    agree = set(ours.columns.values()) & set(theirs.columns.values())
    if ours.target != theirs.target or (shared and not agree):
        differs = "targets" if ours.target != theirs.target else "columns of the same name"
        raise InputError(
            f"{both} were run on different rows: their {differs} differ. Run both on the same "
            "rows in the same order, or judge both on one new table with evaluate."
        )
    if ours.design != theirs.design:
        raise InputError(
            f"{both} differ in their rows' groups, time order or weights. "
            "Run both with the same --group, --time and --weight."
        )
    if a.metric.name != b.metric.name:
        raise InputError(
            f"{both} were judged by {a.metric.name} and {b.metric.name}. "
            "Run both with the same --metric."
        )
    if a.question != b.question:
        raise InputError(
            f"The {a.metric.title} of {both} is not of the same thing. "
            "Run both with the same --positive and --horizon."
        )
    if a.blocks.tested != b.blocks.tested:
        raise InputError(
            f"{both} held out different rows. Run both with the same --assess, --effort and --seed."
        )


def _dealt(rows: Ints, units: Ints, influences: Floats, most: int, seed: int) -> Floats:
    """The influences' totals in up to ``most`` blocks, each of whole units."""
    order = np.argsort(rows, kind="stable")
    codes = _partition(units[order])
    count = int(codes.max()) + 1
    # NumPy keeps this generator's stream the same in every release, as saved runs need.
    blocks = np.random.RandomState(seed).permutation(count) % most
    return np.bincount(blocks[codes], influences[order], minlength=min(count, most)).astype(float)


def _partition(codes: Array) -> Ints:
    """The codes renumbered in order of first appearance."""
    _, firsts, places = np.unique(codes, return_index=True, return_inverse=True)
    return firsts.argsort().argsort()[places]


def _digest(*parts: Array | None) -> str:
    """Single precision makes a file and a frame of the same table agree."""
    digest = blake2b(digest_size=8)
    for part in parts:
        with np.errstate(over="ignore"):
            digest.update(b"none" if part is None else (part.astype("<f4") + 0).tobytes())
    return digest.hexdigest()
