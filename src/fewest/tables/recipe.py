"""What reading decided about the training file as a whole, and later files obey.

A run's ``Schema`` is the whole recipe. Its ``found`` options hold the format, sheet or layer,
delimiter, decimal mark, encoding and whether there is a header. Its ``types`` hold what was
decided for each column. ``Recipe`` holds the rest, which no option can say.
"""

from dataclasses import dataclass, field

from fewest.tables.options import ReadOptions


@dataclass(frozen=True)
class Recipe:
    """Where the data lay in the training file. It holds no cell of any row of data."""

    above: tuple[str, ...] = ()
    """The shape of each line that ``skip_rows`` skipped."""
    below_header: tuple[str, ...] = ()
    """The folded cells of the header's further rows: units, labels or the rest of the names."""
    sheet_kind: str | None = None
    """Whether the table was a ``sheet``, an ``array`` or a ``layer``."""
    asked_sheet: str | None = None
    """The name or number by which the user chose it."""
    footer: tuple[str, ...] = ()
    """The first word of each row of totals or notes that was left out at the end."""
    accessions: dict[str, str] = field(default_factory=dict)
    """The name that was given to each of a vendor's identifiers."""
    quantity: str | None = None
    """What a vendor's values are, where it exports several kinds: NPX, say."""


@dataclass(frozen=True)
class TrainingFormat:
    """How the training table was read, as the reader of a later file sees it."""

    options: ReadOptions = field(default_factory=ReadOptions)
    """What was given or found in training."""
    names: frozenset[str] = frozenset()
    """The folded names of the columns that are looked for."""
    width: int = 0
    first_index: int = 1
    levels: frozenset[str] = frozenset()
    """The levels of its categories, which are data however much they look like a footnote."""
    annotations: frozenset[str] = frozenset()
    """With features in rows, the file's columns that were not samples."""
    recipe: Recipe | None = None
    """None for a run that was saved without one."""
    marks: frozenset[str] = frozenset()
    """The decimal marks of its columns that were text."""


def lacks_recipe(training: TrainingFormat | None) -> bool:
    """Whether a file is read for an older run, which knows its columns as they were read then."""
    return training is not None and training.recipe is None
