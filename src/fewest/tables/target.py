"""The target: whether it holds classes or numbers, and each row's code or value."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from fewest.core.arrays import Floats, Ints
from fewest.core.errors import InputError, Notice, counted, listing, retype, unknown
from fewest.tables.audit.missing_codes import codes_of_target, report_codes
from fewest.tables.values.columns import Column, ColumnType
from fewest.tables.values.levels import learn_levels, match_levels
from fewest.tables.values.quantities import AT_A_LIMIT
from fewest.tables.values.spellings import (
    ALWAYS_MISSING,
    BOOLEANS,
    are_yes_and_no,
    as_text,
    blanked,
    fold,
    tidy,
)
from fewest.targets import KINDS, Classes, Counts, Numbers, Survival, Target
from fewest.targets.guessing import MOST_CODES, are_codes_in_a_file

Label = bool | int | float | str

_RARE = 10
_DENIALS = frozenset({"no", "not", "non", "never", "none", "without", "negative", "neg", "absent"})


@dataclass(frozen=True)
class FollowUp:
    """The column that says how each row's time ended, its values, and the one for the event."""

    name: str
    labels: tuple[str, ...]
    event: str
    horizon: float
    longest: float
    entry: str | None = None
    """The column of the times at which rows came under observation."""
    well_followed_until: float | None = None


@dataclass(frozen=True)
class TargetColumn:
    """What training learned about the target. Without classes, it is a number."""

    name: str
    classes: tuple[Label, ...] | None = None
    type: ColumnType = field(default_factory=ColumnType)
    follow_up: FollowUp | None = None
    is_count: bool = False
    exposure: str | None = None

    @property
    def second(self) -> str | None:
        """The name of the event or of the exposure."""
        return self.exposure if self.follow_up is None else self.follow_up.name

    def target(
        self, values: Floats, second: Floats | None = None, entries: Floats | float = 0.0
    ) -> Target:
        """The target of rows that have these codes or values, and these events or exposures."""
        if self.follow_up is not None:
            return Survival.of(values, np.asarray(second) == 1, self.follow_up.horizon, entries)
        if self.is_count:
            return Counts.of(values, 1.0 if second is None else second)
        if self.classes is None:
            return Numbers(values)
        return Classes(values.astype(np.intp), np.array(self.classes))


def without_codes(column: Column, forced: str | None) -> Column:
    """The target's column, in which any codes such as -999 are missing."""
    if forced == "category" or not column.table.options.finds_codes:
        return column
    quiet = replace(column, notices=[])
    if not (column.cells.dtype.is_numeric() or _starts_with_numbers(column.cells)):
        return column
    learned = quiet.learn_quantity(forced)
    if learned.kind != "number" or learned.missing:
        return column
    if (codes := codes_of_target(quiet.read(learned))) is None:
        return column
    column.notices += report_codes({column.name: codes})
    spelled = tuple(dict.fromkeys([*codes.spelled, *map(str, codes.numbers)]))
    return replace(column, also_missing=spelled) if codes.are_certain else column


def _starts_with_numbers(cells: pl.Series) -> bool:
    return cells.dtype == pl.String and bool(cells.head(50).str.contains(r"\d").any())


def learn_target(
    column: Column, task: str | None, positive: Any, forced: str | None
) -> tuple[TargetColumn, Floats]:
    """The target's description, and its codes or values with NaN where a row has none."""
    if task is not None and task not in tuple(KINDS):
        raise unknown("task", task, KINDS)
    if task is None and (positive is not None or forced == "category"):
        task = "classification"
    learned = column.learn_quantity(forced)
    if learned.kind == "date":
        raise InputError(
            f"The target {column.name!r} holds dates. Predict a number of days instead."
        )
    if task == "regression":
        target, values = _learn_numbers(column, learned)
    elif learned.kind == "number" and not _holds_text_labels(column, learned, task):
        target, values = _learn_numbers(column, learned)
        is_declared = column.position in column.table.categories
        if task or is_declared or _are_codes(values, column):
            target, values = _numbers_as_classes(target, values, column)
    else:
        target, values = _learn_words(column, exact=forced == "category", is_told=bool(task))
    _check_variety(target, values)
    remembered = replace(target.type, labels=learned.labels, missing_text=learned.missing_text)
    target = replace(target, type=remembered)
    return _with_positive_last(target, values, positive)


def _learn_numbers(column: Column, learned: ColumnType) -> tuple[TargetColumn, Floats]:
    if learned.kind == "category" and learned.levels:
        raise InputError(
            f"Regression needs numbers, but the target {column.name!r} holds "
            f"{listing(learned.levels, 4)}. Use --task classification, or another target."
        )
    values = column.read(learned)
    return TargetColumn(column.name, type=learned), np.where(np.isinf(values), np.nan, values)


def _holds_text_labels(column: Column, learned: ColumnType, task: str | None) -> bool:
    """Whether digits were meant as text: padded codes, or a few labels in a typed source."""
    if column.cells.dtype != pl.String:
        return False
    if column.position in column.table.categories and column.filled.count() < column.text.count():
        return True  # A declared class may be called "none".
    is_typed = column.table.found.format in (None, "parquet")
    is_padded = column.filled.str.contains(r"^0\d+$").any()
    is_few = task == "classification" or column.filled.n_unique() <= MOST_CODES
    is_repeated = column.filled.n_unique() <= len(column.filled) / 5
    is_worded = learned.unit is not None or column.filled.str.contains(AT_A_LIMIT).any()
    return bool((is_padded and (is_few or is_repeated)) or ((is_typed or is_worded) and is_few))


def _are_codes(values: Floats, column: Column) -> bool:
    are_codes, notices = are_codes_in_a_file(values, column.name)
    column.notices += notices
    return are_codes


def _numbers_as_classes(
    target: TargetColumn, values: Floats, column: Column
) -> tuple[TargetColumn, Floats]:
    distinct = np.unique(values[~np.isnan(values)])
    if _has_lookalikes(column, distinct):
        return _learn_words(column, exact=False, is_told=True)
    was_float = column.cells.dtype.is_float() and column.table.found.format in (None, "parquet")
    is_whole = np.array_equal(distinct, np.round(distinct)) and not was_float
    classes = tuple(int(value) if is_whole else float(value) for value in distinct)
    codes = np.where(np.isnan(values), np.nan, np.searchsorted(distinct, values))
    return replace(target, classes=classes), codes


def _has_lookalikes(column: Column, distinct: Floats) -> bool:
    """Whether classes such as 3.1 and 3.10 are one number. 1 and 1.0 are one class."""
    if np.array_equal(distinct, np.round(distinct)) or len(distinct) > 1000:
        return False
    spellings = column.filled.drop_nulls().unique().sort()
    numbers = spellings.str.replace(",", ".").cast(pl.Float64, strict=False)
    alike = spellings.filter(numbers.is_duplicated() & (numbers % 1 != 0))
    if len(alike):
        message = (
            f"{listing(alike, 4)} in {column.name!r} are equal as numbers, but were kept apart as "
            "classes. If they are one class, spell them alike."
        )
        column.notices.append(Notice("lookalike-classes", message, (column.name,)))
    return len(alike) > 0


def _learn_words(column: Column, *, exact: bool, is_told: bool) -> tuple[TargetColumn, Floats]:
    if column.cells.dtype == pl.Boolean:
        return TargetColumn(column.name, (False, True)), column.cells.cast(pl.Float64).to_numpy()
    is_declared = exact or column.position in column.table.categories
    text = column.text if is_declared else _without_missing_labels(column.text)
    text = text if is_declared else _with_one_yes_and_no(text, column)
    levels, notices = learn_levels(text, column.name, exact=is_declared)
    column.notices += notices
    if len(levels) > max(20, text.count() / 2) and not is_told:
        raise InputError(
            f"The target {column.name!r} has {len(levels):,} different values in {text.count():,} "
            f"rows, such as {listing(levels, 3)}. Name a column of classes or of numbers."
        )
    return TargetColumn(column.name, tuple(levels)), match_levels(text, levels).cast(
        pl.Float64
    ).to_numpy()


def _with_one_yes_and_no(text: pl.Series, column: Column) -> pl.Series:
    """Yes, Y and TRUE are one class, under its commonest spelling."""
    counts = text.drop_nulls().rename("label").value_counts(name="rows")
    labels = counts.sort("rows", "label", descending=True)["label"].to_list()
    if len(labels) <= 2 or not are_yes_and_no(words := {label.lower() for label in labels}):
        return text
    column.report_synonyms(sorted(words))
    usual = {BOOLEANS[label.lower()]: label for label in reversed(labels)}
    return text.replace({label: usual[BOOLEANS[label.lower()]] for label in labels})


def _without_missing_labels(text: pl.Series) -> pl.Series:
    """NA is a class among codes such as EU and APAC, and a missing label among anything else."""
    text = blanked(text, ALWAYS_MISSING)
    labels = text.drop_nulls().unique()
    are_codes = labels.str.contains(r"^[A-Z]{2,5}$").all()
    is_yes_or_no = labels.str.to_lowercase().is_in([*BOOLEANS, "na"]).all()
    return text if are_codes and not is_yes_or_no else blanked(text, {"na"})


def _check_variety(target: TargetColumn, values: Floats) -> None:
    distinct = np.unique(values[~np.isnan(values)])
    if distinct.size == 0:
        raise InputError(f"The target {target.name!r} has no values. Name a column that has.")
    if distinct.size == 1:
        only = target.classes[int(distinct[0])] if target.classes else float(distinct[0])
        raise InputError(
            f"The target {target.name!r} has only one {'class' if target.classes else 'value'}, "
            f"{only!r}, so there is nothing to learn. Give rows with at least two."
        )
    if target.classes and distinct.size > max(20, np.count_nonzero(~np.isnan(values)) / 2):
        raise InputError(
            f"The target {target.name!r} has {distinct.size:,} classes in {len(values):,} rows. "
            "Use --task regression, or merge classes."
        )


def _with_positive_last(
    target: TargetColumn, codes: Floats, positive: Any
) -> tuple[TargetColumn, Floats]:
    if positive is None and (positive := _affirmed(target.classes or ())) is None:
        return target, codes
    if target.classes is None:
        raise InputError("--positive names a class, but the task is regression. Leave it out.")
    code = match_label(str(positive), target.classes)
    if code is None:
        raise unknown(
            "class", positive, [str(label) for label in target.classes], repr(target.name)
        )
    classes = (*target.classes[:code], *target.classes[code + 1 :], target.classes[code])
    moved = np.where(codes == code, len(classes) - 1, codes - (codes > code))
    return replace(target, classes=classes), moved


def _affirmed(classes: tuple[Label, ...]) -> Label | None:
    """Of two classes, the one that the other denies. Otherwise the order of spelling decides.

    >>> _affirmed(("bad", "not bad")), _affirmed(("Fraud", "NonFraud")), _affirmed(("a", "b"))
    ('bad', 'Fraud', None)
    """
    if len(classes) != 2 or not all(isinstance(label, str) for label in classes):
        return None
    words = [re.findall(r"[^\W_]+", fold(str(label))) for label in classes]
    for label, own, other in zip(classes, words, words[::-1], strict=True):
        stem, rest = "".join(own), [word for word in other if word not in _DENIALS]
        # Not "un": the unemployed and the unhealthy are as often the cases as not.
        is_joined = "".join(other) in {f"{stem}free", *(denial + stem for denial in _DENIALS)}
        # "did not respond" denies "responded", but "triple negative" does not deny "luminal".
        is_about_it = not rest or any(word[:4] == each[:4] for word in rest for each in own)
        if _DENIALS.isdisjoint(own) and (is_joined or (rest != other and is_about_it)):
            return label
    return None


def match_label(label: str, classes: tuple[Label, ...]) -> int | None:
    """The class with this spelling, else with this value as a number or as yes or no."""
    spellings = [str(known) for known in classes]
    code = match_levels(pl.Series([tidy(label)]), spellings)[0]
    if code is not None:
        return code
    meanings = [_meaning(spelling) for spelling in spellings]
    if (meaning := _meaning(label)) is None:
        return None
    # A class of float32 is kept with more digits than it is written with.
    with np.errstate(over="ignore"):
        equal = [at for at, known in enumerate(meanings) if known == meaning] or [
            at for at, known in enumerate(meanings) if known == float(np.float32(meaning))
        ]
    return equal[0] if len(equal) == 1 else None


def _meaning(label: str) -> float | None:
    try:
        return BOOLEANS[fold(label)] if fold(label) in BOOLEANS else float(label.replace(",", "."))
    except ValueError:
        return None


def labelled_rows(values: Floats, column: Column) -> Ints:
    """The rows that have a target, with a notice about any others."""
    rows = np.flatnonzero(~np.isnan(values))
    if rows.size == 0:
        raise InputError(
            f"No row of {column.table.source} has a value of {column.name!r}. Add them."
        )
    if rows.size < len(values):
        spelled = as_text(column.cells).filter(np.isnan(values)).str.strip_chars().drop_nulls()
        words = spelled.filter(~spelled.is_in(["", *column.also_missing])).unique(
            maintain_order=True
        )
        remedy = f" If {listing(words, 3)} is a class, use {retype(column.name, 'category')}."
        message = (
            f"Left out {counted(len(values) - rows.size, 'row')} without a value of "
            f"{column.name!r}.{remedy if len(words) else ' Fill it in to use them.'}"
        )
        column.notices.append(Notice("missing-target", message, (column.name,)))
    return rows


def report_rare_classes(target: TargetColumn, codes: Ints) -> list[Notice]:
    counts = np.bincount(codes)
    rare = [
        f"{label} ({n})"
        for label, n in zip(target.classes or (), counts, strict=False)
        if n < _RARE
    ]
    message = (
        f"Some classes of {target.name!r} have fewer than {_RARE} rows: {listing(rare)}. "
        "Their errors are hardly measured. Collect more rows, or merge classes."
    )
    return [Notice("rare-classes", message, (target.name,))] if rare else []
