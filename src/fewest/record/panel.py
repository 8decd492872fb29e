"""The chosen columns in order: each one's direction, what it adds, and how sure its place is."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from fewest.core.arrays import Floats
from fewest.core.errors import counted
from fewest.core.terminal import shortened
from fewest.explaining.effects import Effect
from fewest.record.curve import size_rows
from fewest.record.effects import effects
from fewest.record.run import Record, Substitute
from fewest.record.wording import figure, short_title, signed
from fewest.tables.values.showing import spelled

_TURN = 0.2
"""A curve turns if it goes back by this share of its whole height."""
_SHAPES = {
    "rises": "higher as it rises",
    "falls": "lower as it rises",
    "peaks": "highest in between",
    "dips": "lowest in between",
}

# The core says which columns other rows would pick again, and the false discovery marks which are
# related to the target at all. Each column gets the one strongest claim, so they cannot conflict.
CORE, RELATED, TENTATIVE = "core", "related", "tentative"
STANDINGS = {
    CORE: "It, or a column that can take its place, was picked in nearly every fold.",
    RELATED: "Its link to the target stands out from chance, but other rows may pick others.",
    TENTATIVE: "It may help, but it is not shown to be more than a lucky pick.",
}


@dataclass(frozen=True)
class PanelRow:
    """A chosen column or bundle."""

    name: str
    columns: tuple[str, ...]
    is_kept: bool
    direction: str
    adds: str
    standing: str | None
    """A key of `STANDINGS`; None for a kept column, or where no core was measured."""
    substitutes: tuple[Substitute, ...]


def panel_rows(record: Record, most: int) -> list[PanelRow]:
    """The kept columns, then the others by rank, with up to ``most`` of each."""
    units, kept = record.units, kept_units(record)
    names = [*kept[:most], *[name for name in units if name not in kept][:most]]
    known = set(record.schema.names) if record.profile else ()
    singles = [name for name in names if units[name] == (name,) and name in known]
    curves, adds = effects(record, singles) if singles else {}, _additions(record)[1]
    return [
        PanelRow(
            name,
            units[name],
            name in kept,
            _direction(record, name, curves[name])
            if name in curves
            else _bundle(name, units[name]),
            adds.get(name, ""),
            None if name in kept else standing(record, name, units[name]),
            tuple(swap for swap in record.substitutes if swap.column in (name, *units[name])),
        )
        for name in names
    ]


def kept_units(record: Record) -> list[str]:
    kept = set(record.kept)
    return [name for name, columns in record.units.items() if columns[0] in kept]


def kept_alone(record: Record) -> float | None:
    """The held-out figure of the kept columns by themselves."""
    evidence = record.evidence
    if not record.kept or evidence is None or evidence.against_kept is None:
        return None
    if record.adjusted_for:  # The difference is then between two models that have the covariates.
        alone = (row.estimate for row in size_rows(record) if {*row.features} == {*record.kept})
        return next((estimate.value for estimate in alone if estimate), None)
    return evidence.estimate.value - evidence.against_kept.value


def standing(record: Record, name: str, columns: tuple[str, ...]) -> str | None:
    if record.core is not None and not {name, *columns}.isdisjoint(record.core):
        return CORE
    if record.marks is not None and not set(columns).isdisjoint(record.marks.features):
        return RELATED
    return None if record.core is None else TENTATIVE


def direction_heading(record: Record) -> str:
    """What the directions are of."""
    classes, link = record.class_names, record.predictor.decision.link
    if len(classes) == 2:
        return f"Chance of {shortened(classes[1], 18)}"
    kinds = {"softmax": "Likelier class", "log_hazard": "Risk", "log_rate": "Rate"}
    return kinds.get(link, shortened(record.data.target, 26))


def adds_heading(record: Record) -> str:
    return _additions(record)[0]


def _additions(record: Record) -> tuple[str, dict[str, str]]:
    """A heading, and what each column adds: on held-out rows wherever the sizes are nested."""
    kept, metric = kept_units(record), record.metric
    added = [name for name in record.units if name not in kept]
    if (evidence := record.evidence) is not None:
        start = kept_alone(record) if kept else evidence.baseline
        figures = {0: start} if start is not None else {}
        for row in size_rows(record):
            count = len(row.units) - len(kept)
            if row.estimate and count > 0 and set(row.units) == {*kept, *added[:count]}:
                figures.setdefault(count, row.estimate.value)
        figures[len(added)] = evidence.estimate.value
        if len(figures) > min(len(added), 3):
            steps = {}
            for first, last in pairwise(sorted(figures)):
                step = f"{figure(figures[first], metric)} -> {figure(figures[last], metric)}"
                steps[added[first]] = step + f" ({first + 1}-{last})" * (last > first + 1)
            return f"What it adds: {short_title(metric)}", steps
    return "Without it (optimistic)", {
        unit.name: signed(unit.score_without - record.selection_score, metric)
        for unit in record.search.contributions
        if unit.score_without is not None
    }


def _bundle(name: str, columns: tuple[str, ...]) -> str:
    return "" if columns == (name,) else f"(a bundle of {counted(len(columns), 'column')})"


def _direction(record: Record, name: str, curve: Effect) -> str:
    learned = record.schema.types.get(record.schema.names.index(name))
    has_levels = learned is not None and learned.kind in ("category", "boolean")
    known = ~np.isnan(curve.values)
    moves = np.ptp(curve.predictions[known], axis=0).max() if known.any() else 0
    is_about_missing = not known.all() and moves < _TURN * np.ptp(curve.predictions, axis=0).max()
    shown = slice(None) if has_levels or is_about_missing else known
    values, heights = curve.values[shown], curve.predictions[shown]
    if np.ptp(heights, axis=0).max() <= 1e-9 * np.abs(heights).max():
        return "no effect alone"
    if heights.shape[1] > 2:
        moved = int(np.ptp(heights, axis=0).argmax())
        called, line = f"'{shortened(record.class_names[moved], 14)}'", heights[:, moved]
        if has_levels or is_about_missing:
            return f"{called} for {shortened(spelled(values[line.argmax()], learned), 14)}"
        places = {"rises": "as it rises", "falls": "as it falls", "peaks": "in between"}
        return f"{called} {places.get(_shape(line), 'at both ends')}"
    line = heights[:, -1]
    if is_about_missing:
        return f"{'higher' if line[-1] > line[:-1].mean() else 'lower'} where it is missing"
    if has_levels:
        level = shortened(spelled(values[line.argmax()], learned), 18)
        return f"{'higher' if len(values) == 2 else 'highest'} for {level}"
    return _SHAPES[_shape(line)]


def _shape(line: Floats) -> str:
    """
    >>> [_shape(np.array(line)) for line in ([0, 5, 4.5], [0, 5, 1], [3, 0, 3], [2, 1, 0])]
    ['rises', 'peaks', 'dips', 'falls']
    """
    peak, dip = line.max() - line[[0, -1]].max(), line[[0, -1]].min() - line.min()
    if max(peak, dip) > _TURN * np.ptp(line):
        return "peaks" if peak > dip else "dips"
    return "rises" if line[-1] > line[0] else "falls"
