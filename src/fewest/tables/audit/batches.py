"""A batch, plate or site that shifts many columns and follows the target."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from fewest.core.arrays import Floats, Ints
from fewest.core.errors import Notice
from fewest.tables.audit.likeness import Audited, Likeness, codes_of, spread_out
from fewest.tables.audit.names import suggests_batch
from fewest.tables.audit.subjects import Tie

_MOST_ROWS = 5_000
_MOST_UNNAMED = 20
_WIDE = 50
"""From so many numeric columns, a category of any name that shifts half of them is reported."""
_ALIASED = 0.6
"""A batch that explains this share of the target leaves too little to tell their effects apart."""


def find_batches(audited: Audited) -> Iterator[Tie]:
    """The named ones first. One without such a name may be biology, and is not certain."""
    rows = spread_out(np.arange(len(audited.labelled)), _MOST_ROWS)
    for name, codes, is_named in _candidates(audited):
        target = audited.target_likeness(codes[rows], rows)
        if not target.beyond(0.03, 0.01) or not (ranks := audited.ranks(rows, name)).size:
            continue
        if target.shares[0] < _ALIASED:
            ranks = _residuals(ranks, audited.outcomes[rows])
        elif not is_named:
            continue
        shifted = Likeness.within(codes[rows], ranks).beyond(0.03, 0.01)
        if shifted >= (0.15 if is_named else 0.5) and shifted * ranks.shape[1] > 1.5:
            finding = (
                f"{name!r} follows the target and shifts {shifted:.0%} of the columns, "
                "so its trace could pass for a signal"
            )
            yield Tie(codes, Notice("batch-effect", finding, (name,)), True, is_named)


def _candidates(audited: Audited) -> Iterator[tuple[str, Ints, bool]]:
    unnamed = []
    for part, position, name in audited.columns():
        if name in audited.covariates:
            continue
        is_text = position in part.cells.non_numeric or position in part.categories
        if suggests_batch(name):
            if (codes := _levels(audited.text(part, position))) is not None:
                yield name, codes, True
        elif is_text and len(audited.numeric) >= _WIDE:
            unnamed.append((part, position, name))
    for part, position, name in unnamed[:_MOST_UNNAMED]:
        if (codes := _levels(audited.text(part, position))) is not None:
            yield name, codes, False


def _levels(text: pl.Series) -> Ints | None:
    """The rows without a batch count as one. Fractions, as of a ``charge``, are no batches."""
    if not 2 <= text.drop_nulls().n_unique() <= len(text) / 4:
        return None
    if text.str.contains(r"^-?\d*\.\d*[1-9]|^-\d+$").any():
        return None
    return codes_of(text.str.to_lowercase().fill_null(""))


def _residuals(values: Floats, outcomes: Floats) -> Floats:
    """A true marker differs between batches that differ in the target, and that is no shift."""
    design = np.column_stack([np.ones(len(outcomes)), outcomes])
    return values - design @ np.linalg.lstsq(design, values, rcond=None)[0]
