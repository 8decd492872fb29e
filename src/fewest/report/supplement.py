"""A folder for a paper: tables as CSV, figures as vector files, Methods and a checklist."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl
from matplotlib.figure import Figure

from fewest.assessment.held_out import held_out_frame
from fewest.core.errors import InputError, listing
from fewest.core.files import expanded, remove, write_file
from fewest.record import Record, card, frames, terms
from fewest.record.effects import MEASURED, effect_frame
from fewest.record.sharing import without_folders
from fewest.report import paper_tables
from fewest.report.checklist import checklist
from fewest.report.methods import methods_paragraph
from fewest.report.pictures import events, held_out
from fewest.report.pictures.search import plot_sizes
from fewest.report.pictures.spectrum import plot_spectrum
from fewest.report.pictures.use import draw_effects, plot_decision_curve, strongest
from fewest.report.references import references
from fewest.report.saving import encoded
from fewest.report.svg import house_style
from fewest.tables.writing import csv_text

_SUMS = "SHA256SUMS"
_PLOTS = {
    "sizes": plot_sizes,
    "spectrum": plot_spectrum,
    "roc": held_out.plot_roc,
    "calibration": held_out.plot_calibration,
    "confusion": held_out.plot_confusion,
    "residuals": held_out.plot_residuals,
    "decision_curve": plot_decision_curve,
    "survival": events.plot_survival,
    "event_calibration": events.plot_event_calibration,
}


def write_supplement(record: Record, folder: str | PathLike[str]) -> None:
    """An earlier supplement's files are replaced. One that was edited since is refused."""
    root, files = expanded(folder), _contents(without_folders(record))
    if root.exists() and not root.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the supplement.")
    ours = _untouched(root)
    if others := [name for name in files if (root / name).exists() and name not in ours]:
        raise InputError(
            f"{folder} already holds {listing(others, 3)}, edited or written by something else. "
            "Name another folder, or move that away."
        )
    for name, content in files.items():
        write_file(root / name, content)
    for name in ours - files.keys():
        remove(root / name)
    sums = (f"{sha256(content).hexdigest()}  {name}\n" for name, content in files.items())
    write_file(root / _SUMS, "".join(sums).encode())


def _untouched(root: Path) -> set[str]:
    """The files that an earlier supplement wrote, and that are still as it left them."""
    names = set()
    with suppress(OSError):
        text = (root / _SUMS).read_text(errors="replace")
        for digest, name in re.findall(r"(?m)^(\w{64})  ((?:figures/)?\w+\.\w+)$", text):
            with suppress(OSError):
                if sha256((root / name).read_bytes()).hexdigest() == digest:
                    names.add(name)
    return names


def _contents(record: Record) -> dict[str, bytes]:
    texts = {f"{name}.csv": csv_text(_columns(table)) for name, table in _tables(record)}
    if record.features and terms.has_formula(record):
        texts["formula.txt"] = terms.formula(record) + "\n"
    texts["methods.md"] = _methods(record)
    with house_style():
        pictures = {
            f"figures/{name}.{kind}": encoded(figure, kind)
            for name, figure in _figures(record)
            for kind in ("svg", "pdf")
        }
    texts["tripod_ai_checklist.csv"] = csv_text(checklist(record, [*texts, *pictures]))
    return {name: text.encode(errors="replace") for name, text in texts.items()} | pictures


def _tables(record: Record) -> Iterator[tuple[str, pl.DataFrame]]:
    """Whatever the run can give. A table that it lacks refuses with an `InputError`."""
    makers: dict[str, Callable[[Record], pl.DataFrame]] = {
        "panel": paper_tables.panel_table,
        "sizes": frames.size_frame,
        "performance": paper_tables.performance_table,
        "coefficients": terms.coefficient_frame,
        "points": card.points_frame,
        "scores": card.score_frame,
        "effects": partial(effect_frame, columns=list(range(min(len(record.features), MEASURED)))),
        "substitutes": frames.substitute_frame,
        "cohort": paper_tables.cohort_table,
        "held_out_predictions": lambda run: held_out_frame(run.unsaved and run.unsaved.held_out),
    }
    for name, make in makers.items():
        with suppress(InputError):
            if (table := make(record)).height or name == "panel":
                yield name, table


def _columns(table: pl.DataFrame) -> Mapping[str, Any]:
    return table.with_columns(pl.col(pl.List(pl.String)).list.join("; ")).to_dict()


def _figures(record: Record) -> Iterator[tuple[str, Figure]]:
    for name, plot in _PLOTS.items():
        with suppress(InputError):
            figure = Figure(figsize=(6, 4.2), layout="constrained")
            plot(record, figure.add_subplot())
            yield name, figure
    if record.profile is not None and (curves := strongest(record)):
        figure = Figure()
        draw_effects(record, curves, figure)
        yield "effects", figure


def _methods(record: Record) -> str:
    cited = "\n".join(
        f"{number}. {purpose}: {citation}"
        for number, (purpose, citation) in enumerate(references(record), 1)
    )
    # Users' names stay text in Markdown too.
    paragraph = re.sub(r"([\\`*<\[]|(?<![^\W_])_)", r"\\\1", methods_paragraph(record))
    provenance = record.provenance
    versions = ", ".join(f"{name} {version}" for name, version in provenance.versions.items())
    command = "\n".join(f"    {line}" for line in provenance.command.splitlines())
    return (
        f"# Methods\n\n{paragraph}\n\n## To reproduce it\n\n{command}\n\nWith {versions}.\n\n"
        f"## References\n\n{cited}\n"
    )
