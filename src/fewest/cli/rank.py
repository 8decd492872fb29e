"""``fewest rank``: each column's relevance, with p-values and false discovery rates."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

from fewest.cli import options as shared
from fewest.cli.options import OUTPUT, listed, option
from fewest.cli.output import console, print_json, show_warnings
from fewest.cli.source import Plot, Source, draw, studies_a_table
from fewest.core.errors import InputError, listing
from fewest.core.terminal import printable

if TYPE_CHECKING:
    from fewest.ranking.table import RankTable
    from fewest.tables import Study

_RANKING = "How to rank"


@studies_a_table(without="time")
def rank(
    source: Source,
    ranker: Annotated[
        str,
        option(
            _RANKING,
            "f, correlation, signal_to_noise, chi2, auc, mutual_information, relieff, mrmr, cmim, "
            "gram_schmidt, rfe, l1 or trees.",
            metavar="NAME",
        ),
    ] = "f",
    adjust: Annotated[
        list[str] | None,
        option(_RANKING, "Rank by what a column adds to these, such as age.", metavar="COLS"),
    ] = None,
    correction: Annotated[
        str, option(_RANKING, "bh, by, holm, bonferroni or none.", metavar="NAME")
    ] = "bh",
    level: Annotated[float, option(_RANKING, "The risk or FDR to accept.", metavar="X")] = 0.05,
    probes: Annotated[
        int | None, option(_RANKING, "Take p-values from so many shuffled columns.", metavar="N")
    ] = None,
    seed: shared.Seed = 0,
    top: Annotated[int, option(OUTPUT, "How many lines to show.", metavar="N")] = 30,
    out: Annotated[str | None, option(OUTPUT, "Write every line as CSV.", metavar="FILE")] = None,
    plot: Plot = None,
    json: shared.Json = False,
) -> None:
    """Rank the columns, and say which stand out from chance.

    \b
    Examples:
      fewest rank genes.csv --target cancer
      fewest rank genes.csv --target cancer --adjust age,sex,batch
      fewest rank sensors.csv --target fault --ranker relieff --level 0.1 --out ranks.csv
    """
    if top < 0:
        raise InputError(f"--top is {top}. Use zero or more.")
    if out == "-":
        raise InputError("--out names a file here. For every line on standard output, use --json.")
    from fewest.api.documents import ranking_document
    from fewest.core.checks import check_count
    from fewest.core.files import note_input, refuse_to_replace
    from fewest.ranking.table import rank_table
    from fewest.tables import write_csv

    check_count("seed", seed, least=0)
    if out is not None:
        for path in (source.data, *(source.roles.get("labels") or ())):
            note_input(path)
        refuse_to_replace(out)
    study, covariates = _study(source, listed(adjust))
    test: dict[str, Any] = {"n_probes": probes, "correction": correction, "level": level}
    table = rank_table(study.dataset, ranker, seed=seed, adjust=covariates, **test)
    table = replace(table, notices=(*study.notices, *table.notices))
    if out is not None:
        write_csv(table.to_frame().to_dict(), out)
    draw(table, plot)
    if json:
        print_json(ranking_document(table))
    else:
        show_warnings(table.notices)
        _show(table, top)


def _study(source: Source, adjust: list[str] | None) -> tuple["Study", list[str]]:
    """The study, and the covariates by name: a position counts the columns of the file."""
    # As kept columns, they are brought in from --labels and the audit does not set them aside.
    study = replace(source, roles=source.roles | {"keep": adjust}).study()
    covariates = [study.finder.names[at] for at in study.finder.find(adjust)]
    if absent := [name for name in covariates if name not in study.dataset.names]:
        raise InputError(
            f"--adjust names {listing(absent)}, which is dropped or has another role. "
            "Leave it out of one of the two."
        )
    return study, covariates


def _show(table: "RankTable", top: int) -> None:
    from rich.table import Column, Table
    from rich.text import Text

    adjusted = "FDR" if table.correction in ("bh", "by") else "Adjusted p"
    figures = (Column(title, justify="right") for title in ("Score", "p-value", adjusted, "Chosen"))
    lines = Table(Column("Column", overflow="fold"), *figures, box=None)
    for each in table.columns[:top]:
        values = (f"{each.score:.4g}", f"{each.p_value:.2g}", f"{each.adjusted_p_value:.2g}")
        lines.add_row(Text(printable(each.name)), *values, "yes" if each.chosen else "")
    source = f", from {table.n_probes:,} probes" if table.n_probes else ""
    beyond = f" beyond {listing(table.adjusted_for)}" if table.adjusted_for else ""
    console().print(lines)
    summary = (
        f"{len(table.chosen):,} of {len(table.columns):,} columns pass at {table.level:g}{beyond} "
        f"({table.ranker}, {table.correction}{source})."
        + (f" The first {top} lines are shown." if top < len(table.columns) else "")
    )
    console().print(Text("\n" + printable(summary)))
