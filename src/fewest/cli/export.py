"""``fewest export``: a saved run for a database, or for any runtime of ONNX."""

from typing import Annotated, Any

from fewest.cli import options as shared
from fewest.cli.decisions import sets_a_threshold
from fewest.cli.options import OUTPUT, option
from fewest.cli.runs import Budget, Size, opened
from fewest.core.terminal import printable

_SQL = "For SQL"


@sets_a_threshold
def export(
    run: shared.Run,
    out: Annotated[str, option(OUTPUT, "A name that ends in .sql or .onnx.", metavar="FILE")],
    table: Annotated[
        str | None, option(_SQL, "The table to score. Default: data.", metavar="NAME")
    ] = None,
    dialect: Annotated[
        str | None,
        option(_SQL, "postgres, mysql or bigquery. Default: DuckDB and SQLite.", metavar="NAME"),
    ] = None,
    id: Annotated[
        str | None, option(_SQL, "A column to copy into the output.", metavar="COL")
    ] = None,
    size: Size = None,
    budget: Budget = None,
    trust: shared.Trust = None,
    *,
    deciding: dict[str, Any],
) -> None:
    """Write a saved run's whole pipeline as one SQL query, or as ONNX.

    \b
    Examples:
      fewest export run/ --out churn.sql --table customers --id customerID
      fewest export run/ --out churn.onnx --size 5
    """
    result = opened(run, trust, size, budget).with_threshold(**deciding)
    result.export(out, table=table, dialect=dialect, id=id)
    print(printable(out))
