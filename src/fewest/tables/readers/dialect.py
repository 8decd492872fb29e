"""How delimited text separates its cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import clevercsv

from fewest.tables.readers.files import HEAD, File
from fewest.tables.readers.grid import SAMPLE_ROWS
from fewest.tables.recipe import TrainingFormat
from fewest.tables.values.spellings import fold

DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
ONE_COLUMN = "\x1f"
"""A delimiter that no file uses, for files with one value a line."""

_SNIFFED = 20_000

# The csv module would stop at a cell of 131,072 characters, and has no limit but this global one.
csv.field_size_limit(2**31 - 1)


def head_of(data: bytes) -> str:
    """The first whole lines: about a megabyte, but five lines however long they are."""
    end = 0
    for n_lines in range(2 * SAMPLE_ROWS):
        end = data.find(b"\n", end) + 1 or len(data)
        if end == len(data) or (end > HEAD // 2 and n_lines >= 4):
            break
    return data[:end].decode()


def records(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's cells with the number of lines before it. Stops where quoting breaks down."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    line = 0
    try:
        for row in reader:
            yield line, row
            line = reader.line_num
    except csv.Error:
        return


def find_delimiter(head: str, file: File) -> str:
    """CleverCSV's choice, unless the first line is cut as that of training was."""
    if file.training and (earlier := _as_in_training(head, file.training)):
        return earlier
    earlier = file.training.options.delimiter if file.training else None
    candidates = [*DELIMITERS, *([earlier] if earlier else [])]
    lines = [line for line in head.split("\n") if line.strip()]
    sample = "\n".join([line for line in lines if not line.startswith("#")] or lines)
    if not (candidates := _most_regular(candidates, sample)):
        return ONE_COLUMN
    if candidates == [" "]:
        sample = single_spaced(sample.encode()).decode()
    # Its time grows with the square of a word's length, and a cell may hold a whole gene.
    shortened = re.sub(r"(\w{40})\w+", r"\1", sample)
    found = clevercsv.Sniffer().sniff(shortened[:_SNIFFED], delimiters=candidates)
    return (found and found.delimiter) or ONE_COLUMN


def _as_in_training(head: str, training: TrainingFormat) -> str | None:
    first_line, earlier = head.lstrip().partition("\n")[0], training.options.delimiter
    if fold(first_line).strip('"') in training.names:
        return ONE_COLUMN
    if earlier is None or earlier == " ":
        return None
    _, cells = next(records(first_line, earlier), (0, []))
    is_as_wide = training.options.header is False and training.width - len(cells) in (0, 1)
    has_names = not training.names.isdisjoint(map(fold, cells))
    return earlier if cells[1:] and (has_names or is_as_wide) else None


def _most_regular(marks: list[str], sample: str) -> list[str]:
    """The marks that give most lines one width, the header's among them.

    Offered all, CleverCSV takes the one that makes most cells, such as ``;`` in ``k__A;p__B;c__C``.
    """
    n_lines, agreeing = min(sample.count("\n") + 1, SAMPLE_ROWS), dict[str, int]()
    for mark in marks:
        text = sample
        if mark == " ":
            # Among lines with tabs, one without is a title, however many words it has.
            tabbed = [line for line in sample.split("\n") if "\t" in line]
            text = "\n".join(tabbed) if agreeing.get("\t", 0) > n_lines / 2 else sample
            text = single_spaced(text.encode()).decode()
        widths = Counter(len(row) for _, row in islice(records(text, mark), SAMPLE_ROWS) if row[1:])
        if widths and (mark != " " or max(widths.values()) > n_lines / 2):
            agreeing[mark] = max(widths.values())
    best = [mark for mark, count in agreeing.items() if count == max(agreeing.values())]
    return ["\t"] if "\t" in best else best


def single_spaced(data: bytes) -> bytes:
    """Aligned columns with exactly one space between them. Quoted text is left alone."""
    if b'"' in data:
        data = re.sub(rb'("[^"\n]*")|[ \t]+', lambda match: match[1] or b" ", data)
    elif b"  " in data or b"\t" in data:
        data = re.sub(rb"[ \t]+", b" ", data)
    return data.replace(b"\r\n", b"\n").replace(b" \n", b"\n").replace(b"\n ", b"\n").strip(b" ")
