"""Tables with a feature in each row: which column names the features, and which are samples."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from fewest.core.arrays import Bools, default_names
from fewest.core.columns import ColumnFinder
from fewest.core.errors import InputError, Notice, counted, listing
from fewest.tables.cells import FrameCells, MatrixCells
from fewest.tables.options import ReadOptions
from fewest.tables.readers.memory import read_memory
from fewest.tables.readers.rows import are_classes
from fewest.tables.recipe import TrainingFormat
from fewest.tables.table import Table, unique_names
from fewest.tables.values.numbers import parse_numbers
from fewest.tables.values.quantities import AT_A_LIMIT
from fewest.tables.values.spellings import MISSING, as_text, fold, tidy

_ABOUT_FEATURES = re.compile(
    r"(?:row|gene|tx|transcript|probe(?:set)?|feature|protein|peptide|otu|asv|snp|eff(?:ective)?)?"
    r"(?:|id|idref|identifier|name|symbol|index|entrez(?:gene)?(?:id)?|chr|chrom(?:osome)?|start"
    r"|end|stop|pos(?:ition)?|strand|length|width|gc|mz|mass|rt|retentiontime|wavelength|wavenumber"
    r"|ppm|total|sum|(?:base)?mean|median|average|p(?:val(?:ue)?|adj)|qvalue|fdr|log2?f(?:c|oldchange))"
)
"""What headers call a fact about a feature, once all but letters and digits is removed."""
_JUDGED_ROWS = 50


@dataclass(frozen=True)
class Split:
    """The parts that the columns play. Those in neither role annotate the features."""

    names: int | None
    samples: list[int]
    annotations: tuple[str, ...]
    reading: tuple[str, ...] = ()
    notices: tuple[Notice, ...] = ()


def is_about_features(heading: str) -> bool:
    """Whether a heading is blank, or one such as ``Gene ID``, ``Length`` or ``m/z``."""
    return bool(_ABOUT_FEATURES.fullmatch(re.sub(r"[\W_]", "", heading.lower())))


def split_columns(
    header: Sequence[str] | None,
    body: pl.DataFrame,
    options: ReadOptions,
    training: TrainingFormat | None,
    source: str,
) -> Split:
    """Tell the samples from the annotation, by ``--samples`` or else by content and heading."""
    headings = [tidy(each) for each in header] if header else default_names(body.width)
    is_text, names = _text_columns(body), None
    if options.samples:
        samples = ColumnFinder(headings, source).find(options.samples).tolist()
        others = [at for at in range(body.width) if at not in set(samples)]
        names = _naming_column(others, body, is_text)
        doubtful = []
    else:
        is_worded = is_text[0] or _heads_classes(header, body)
        if body.width > 1 and (is_worded or _numbers_name_features(header, body, training)):
            names = _naming_column(range(body.width), body, is_text)
        rest = list(range(0 if names is None else names + 1, body.width))
        if names is None and is_text.any() and is_text.mean() < 0.5:
            names = int(np.argmax([body[:, at].n_unique() if is_text[at] else 0 for at in rest]))
        numeric = [at for at in rest if not is_text[at]]
        # Where the samples are text too, as genotypes are, only headings can tell.
        like_samples = numeric if len(numeric) >= len(rest) / 4 else rest
        known = training.annotations if training else frozenset()
        if header and training and training.recipe:
            # A later file loses no sample for being named unlike the others.
            unknown = [at for at in like_samples if headings[at] not in known]
            samples = [
                at for at in unknown if not (headings[at] and is_about_features(headings[at]))
            ]
        else:
            samples = _samples_among(like_samples, headings, known) if header else like_samples
        doubtful = [headings[at] for at in sorted(set(like_samples) - set(samples))]
        if names == 0 and header and not (is_worded or is_about_features(header[0])):
            doubtful.insert(0, headings[0])
    if not samples:
        raise InputError(f"No column of {source} holds a sample. Name them with --samples.")
    left_out = sorted(set(range(body.width)) - {names, *samples})
    annotations = tuple(headings[at] for at in left_out)
    reading = (
        f"Left out {counted(len(left_out), 'column')} beside the samples: {listing(annotations)}."
    )
    message = (
        f"In {source}, {listing(doubtful)} seem to describe the features, and were not read as "
        "samples. To say which columns are samples, use --samples PATTERN."
    )
    notices = (Notice("annotation-columns", message, tuple(doubtful)),) if doubtful else ()
    return Split(names, samples, annotations, (reading,) * bool(left_out), notices)


def _text_columns(body: pl.DataFrame) -> Bools:
    """Which columns hold mostly words, in the rows that hold mostly numbers if there are any."""
    judged = body.gather_every(body.height // _JUDGED_ROWS + 1)
    cells = pl.concat([column.cast(pl.String) for column in judged]).str.strip_chars()
    is_filled = ~cells.str.to_lowercase().is_in(list(MISSING)).fill_null(True)
    is_number = parse_numbers(cells, ".").is_not_null() | parse_numbers(cells, ",").is_not_null()
    is_number |= cells.str.contains(AT_A_LIMIT).fill_null(False)
    numbers = is_number.to_numpy().reshape(body.width, -1)
    words = (is_filled & ~is_number).fill_null(False).to_numpy().reshape(numbers.shape)
    measured = numbers.sum(axis=0) >= body.width / 4
    rows = measured if measured.any() else ~measured
    return words[:, rows].sum(axis=1) > numbers[:, rows].sum(axis=1)


def _heads_classes(header: Sequence[str] | None, body: pl.DataFrame) -> bool:
    """Whether a word such as Label heads a row of classes, as MetaboAnalyst has it above masses."""
    rows = [[cell or "" for cell in row] for row in body.head(2).cast(pl.String).rows()]
    return any(map(are_classes, [*rows, header or [""]]))


def _numbers_name_features(
    header: Sequence[str] | None, body: pl.DataFrame, training: TrainingFormat | None
) -> bool:
    """Whether a first column of numbers holds names, as gene numbers and wavelengths are."""
    first = as_text(body.to_series(0)).drop_nulls()
    if (
        training
        and training.names
        and first.is_in(list(training.names)).sum() >= len(training.names) / 2
    ):
        return True
    if header is None:
        return False
    if is_about_features(header[0]):
        return True
    stems = [re.sub(r"\d+", "0", fold(each)) for each in header]
    values = first.cast(pl.Float64, strict=False).drop_nulls()
    is_ordered = values.is_sorted() or values.is_sorted(descending=True)
    is_unlike = "0" not in stems[0] or (is_ordered and stems[0] not in stems[1:])
    are_labels = first.is_unique().all() and (is_ordered or (values % 1 == 0).all())
    others_are_numbered = all("0" in stem for stem in stems[1:])
    return bool(are_labels and is_unlike and (others_are_numbered or len(first) > 20))


def _naming_column(candidates: Sequence[int], body: pl.DataFrame, is_text: Bools) -> int | None:
    """The first candidate, unless it only counts the rows and the next one holds words."""
    if len(candidates) > 1 and is_text[candidates[1]]:
        numbers = body.to_series(candidates[0]).cast(pl.Float64, strict=False).to_numpy()
        if np.all(np.diff(numbers) == 1) and numbers[0] in (0, 1):
            return candidates[1]
    return candidates[0] if candidates else None


def _samples_among(columns: list[int], headings: Sequence[str], known: frozenset[str]) -> list[int]:
    """Samples lie side by side, and their names are numbered unless hardly any is."""
    if not columns or len({headings[at] for at in columns}) <= len(columns) / 2:
        return columns  # The first row holds classes, not names.
    usual, count = Counter(headings[at] for at in columns).most_common(1)[0]
    if count > 2 and count >= 0.9 * (len(columns) - count):
        known |= {usual}  # It follows each sample, as "Detection Pval" does.
    columns = [at for at in columns if headings[at] not in known] or columns
    longest = max(np.split(columns, np.flatnonzero(np.diff(columns) > 1) + 1), key=len).tolist()
    columns = longest if len(longest) >= 0.75 * len(columns) else columns
    columns = [at for at in columns if not (headings[at] and is_about_features(headings[at]))]
    numbered = [at for at in columns if re.search(r"\d", headings[at])]
    if len(numbered) < max(3, 0.75 * len(columns)):
        return columns
    return [at for at in columns if numbered[0] <= at <= numbered[-1]]


def transposed(table: Table, options: ReadOptions, training: TrainingFormat | None) -> Table:
    """A typed table whose rows were features. The samples' names become its metadata."""
    if isinstance(table.cells, MatrixCells):
        matrix = table.cells.matrix
        columns = table.finder.find(options.samples) if options.samples else slice(None)
        return read_memory(matrix[:, columns].T, table.source)
    header, frame = list(table.names), table.cells.frame
    index = table.metadata[0].cells.column(0) if table.metadata else None
    if index is not None and (index.dtype == pl.String or frame.dtypes[0] != pl.String):
        header = ["", *header]  # The index names the features.
        frame = pl.DataFrame([index.rename("\0"), *frame])
    split = split_columns(header if table.named else None, frame, options, training, table.source)
    turned = read_memory(frame[:, split.samples].transpose(), table.source)
    names, notices = default_names(frame.height), tuple[Notice, ...]()
    if split.names is not None:
        names, notices = unique_names(as_text(frame.to_series(split.names)).fill_null(""))
    samples = FrameCells(pl.DataFrame({"sample": [header[at] for at in split.samples]}))
    return replace(
        turned,
        names=names,
        named=split.names is not None,
        metadata=(Table(table.source, ["sample"], samples, identifier=0),) * table.named,
        annotations=split.annotations,
        reading=split.reading,
        notices=(*notices, *split.notices),
    )
