"""What a run keeps of its training table as a whole. None of it is any one row's."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fewest.assessment.pairing import RowIdentity
from fewest.core.arrays import Floats, dense
from fewest.data import Dataset
from fewest.tables.values.columns import ColumnType
from fewest.tables.values.showing import spelled

DESCRIBED = 50
"""The table of the cohort has so many of each model's first columns."""
_NUMBERED = re.compile(r"(\D*?)(-?\d+(?:[.,]\d+)?)(\D*(?:-1)?)")
_UNITS = ("", "nm", "um", "µm", "cm-1", "hz", "khz", "mhz", "ppm", "ev", "kev", "mz", "m/z")
_FEWEST_BANDS, _MOST_BANDS = 10, 2000
_WIDEST = 100_000
_SPECTRUM_CELLS = 2_000_000
_NEIGHBOURS_CORRELATE = 0.9
_FEWEST_DESCRIBED, _MOST_GROUPS, _MOST_LEVELS = 5, 10, 12


@dataclass(frozen=True)
class Spectrum:
    """Columns whose names are numbers in order, such as wavelengths."""

    prefix: str
    suffix: str
    positions: Floats
    means: Floats
    spreads: Floats

    @classmethod
    def of(cls, data: Dataset) -> Self | None:
        """Names such as ``x1`` or ``gene7`` count only if neighbouring columns are nearly alike."""
        if len(data.names) > _WIDEST:
            return None
        families: dict[tuple[str, str], dict[int, float]] = defaultdict(dict)
        for column, name in enumerate(data.names):
            if column not in data.kinds and (parts := _NUMBERED.fullmatch(name)):
                families[parts[1], parts[3]][column] = float(parts[2].replace(",", "."))
        affixes, bands = max(
            families.items(), key=lambda pair: len(pair[1]), default=(("", ""), {})
        )
        columns, positions = np.array(list(bands)), np.array(list(bands.values()))
        if len(bands) < _FEWEST_BANDS or abs(np.sign(np.diff(positions)).sum()) < len(bands) - 1:
            return None
        shown = np.linspace(0, len(bands) - 1, min(len(bands), _MOST_BANDS)).astype(np.intp)
        step = data.n_rows * len(shown) // _SPECTRUM_CELLS + 1
        X = np.ma.masked_invalid(dense(data.X[::step][:, columns[shown]]))
        means, spreads = X.mean(axis=0), X.std(axis=0)
        if _unit("".join(affixes)).lower() not in _UNITS:
            scores = (X - means) / spreads
            likeness = (scores[:, 1:] * scores[:, :-1]).mean(axis=0).filled(0)
            if np.median(likeness) < _NEIGHBOURS_CORRELATE:
                return None
        prefix, suffix = affixes
        return cls(prefix, suffix, positions[shown], means.filled(np.nan), spreads.filled(np.nan))

    @property
    def unit(self) -> str:
        unit = _unit(self.prefix + self.suffix)
        return unit if unit.lower() in _UNITS else ""

    def position_of(self, name: str) -> float | None:
        parts = _NUMBERED.fullmatch(name)
        if parts is None or (parts[1], parts[3]) != (self.prefix, self.suffix):
            return None
        return float(parts[2].replace(",", "."))


def _unit(affixes: str) -> str:
    return affixes.strip(" _.()[]")


@dataclass(frozen=True)
class Characteristic:
    """A line of the table of the cohort."""

    column: str
    statistic: str
    cells: tuple[str, ...]
    """For all rows, then for each group."""


@dataclass(frozen=True)
class TrainingSummary:
    identity: RowIdentity
    spectrum: Spectrum | None
    groups: tuple[str, ...]
    """The classes, or the rows with and without the event, by which the cohort is described."""
    characteristics: tuple[Characteristic, ...]

    @classmethod
    def of(
        cls, data: Dataset, target: str, types: Mapping[int, ColumnType], columns: Sequence[int]
    ) -> Self:
        """The cohort is described by its outcome, and by ``columns``."""
        groups = _groups(data)
        parts = [np.arange(data.n_rows), *groups.values()]
        lines = [Characteristic("", "rows", tuple(str(len(rows)) for rows in parts))]
        if data.classes is None:
            for field in data.target.dtype.names or [""]:
                if field in ("", "time", "count", "exposure"):
                    values = data.target[field] if field else data.target
                    name = "exposure" if field == "exposure" else target
                    lines += _described(name, values, ColumnType(), parts)
        X = dense(data.X[:, list(columns)])
        for column, values in zip(columns, X.T, strict=True):
            lines += _described(data.names[column], values, types.get(column, ColumnType()), parts)
        return cls(RowIdentity.of(data), Spectrum.of(data), tuple(groups), tuple(lines))


def _groups(data: Dataset) -> dict[str, np.ndarray]:
    if data.task == "survival":
        events = data.target["event"]
        return {"event": np.flatnonzero(events), "censored": np.flatnonzero(~events)}
    if data.classes is None or len(data.classes) > _MOST_GROUPS:
        return {}
    return {str(name): np.flatnonzero(data.target == at) for at, name in enumerate(data.classes)}


def _described(
    name: str, values: Floats, learned: ColumnType, parts: Sequence[np.ndarray]
) -> Iterator[Characteristic]:
    """A group of very few rows is left blank, since its figures would be those rows."""
    samples = [values[rows] for rows in parts]

    def counts(statistic: str, flags: Sequence[np.ndarray]) -> Characteristic:
        cells = (
            f"{flag.sum()} ({flag.mean():.1%})" if len(flag) >= _FEWEST_DESCRIBED else ""
            for flag in flags
        )
        return Characteristic(name, f"{statistic}: n (%)", tuple(cells))

    levels, sizes = np.unique(values[~np.isnan(values)], return_counts=True)
    if learned.kind in ("category", "boolean") or len(levels) <= 2:
        shown = np.sort(levels[np.argsort(-sizes, kind="stable")[:_MOST_LEVELS]])
        for level in shown:
            yield counts(spelled(level, learned), [sample == level for sample in samples])
        if len(others := np.setdiff1d(levels, shown)):
            yield counts("other levels", [np.isin(sample, others) for sample in samples])
    else:
        cells = tuple(_quartiles(sample[~np.isnan(sample)], learned) for sample in samples)
        yield Characteristic(name, "median (quartiles)", cells)
    if np.isnan(values).any():
        yield counts("missing", [np.isnan(sample) for sample in samples])


def _quartiles(values: Floats, learned: ColumnType) -> str:
    if len(values) < _FEWEST_DESCRIBED:
        return ""
    middle, low, high = (spelled(at, learned) for at in np.quantile(values, [0.5, 0.25, 0.75]))
    return f"{middle} ({low} to {high})"
