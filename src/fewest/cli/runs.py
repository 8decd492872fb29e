"""The commands that use a saved run: ``predict``, ``evaluate`` and ``report``."""

import sys
from pathlib import Path
from typing import Annotated, Any

from fewest.cli import options as shared
from fewest.cli.options import OUTPUT, TARGET, listed, option, pairs, reads_a_table
from fewest.cli.output import print_json, printable, show_lines, show_warnings


@reads_a_table
def predict(
    run: shared.Run,
    data: shared.Data,
    out: Annotated[
        str | None, option(OUTPUT, "Write here, not to standard output.", metavar="FILE")
    ] = None,
    id: Annotated[
        str | None, option(OUTPUT, "A column to copy into the output.", metavar="COL")
    ] = None,
    trust: shared.Trust = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Score new rows: a CSV with a column `prediction`, and each class's probability.

    Only the chosen columns are needed, in any order.

    \b
    Example:
      fewest predict run/ next_month.csv --id customerID --out scores.csv
    """
    from fewest.api.request import read_options
    from fewest.api.result import load
    from fewest.tables import write_csv

    shared.refuse_to_replace(out, data, Path(run) / "run.json", Path(run) / "arrays.npz")
    record = load(run, trust=listed(trust) or ()).record
    table = record.schema.read(data, read_options(reading))
    X, notices = record.schema.encode(table)
    ids = {} if id is None else {table.names[table.find(id)]: table.text(id)}
    outputs, decision, classes = (
        record.predictor.outputs(X),
        record.predictor.decision,
        record.schema.classes,
    )
    if classes is None:
        columns = {"prediction": decision.predictions(outputs, "value")[0]}
    else:
        names = [f"probability_{name}" for name in record.class_names]
        columns = {"prediction": classes[decision.predictions(outputs, "label")[0]]}
        columns |= zip(names, decision.predictions(outputs, "proba")[0].T, strict=True)
    ids = {f"id_{name}" if name in columns else name: values for name, values in ids.items()}
    show_warnings(notices, stderr=True)
    write_csv(ids | columns, out)
    if out is not None:
        print(f"Wrote {table.n_rows:,} predictions to {printable(out)}", file=sys.stderr)


@reads_a_table
def evaluate(
    run: shared.Run,
    data: shared.Data,
    labels: shared.Labels = None,
    metric: Annotated[str | None, option(TARGET, "Default: the run's own.", metavar="NAME")] = None,
    label_map: Annotated[
        list[str] | None, option(TARGET, "Read a label as one of the run's.", metavar="OLD=NEW")
    ] = None,
    json: shared.Json = False,
    trust: shared.Trust = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Judge a saved run on untouched rows, and say how far off its estimate was.

    \b
    Examples:
      fewest evaluate run/ test.csv
      fewest evaluate run/ valid.data --labels valid.labels --json
    """
    from fewest.api.result import load

    result = load(run, trust=listed(trust) or ())
    renamed = pairs(label_map, "--label-map", "Yes=1") or None
    found = result.evaluate(data, labels, metric=metric, label_map=renamed, **reading)
    if json:
        print_json(found.to_dict())
    else:
        show_warnings(found.warnings)
        show_lines(found.lines(), strong=("Measured",))


def report(
    run: shared.Run,
    out: Annotated[
        str | None, option(OUTPUT, "Default: report.html in the run.", metavar="FILE")
    ] = None,
    trust: shared.Trust = None,
) -> None:
    """Draw a saved run's HTML report again, without refitting.

    \b
    Example:
      fewest report run/ --out for_review.html
    """
    from fewest.api.result import REPORT, load

    result, folder = load(run, trust=listed(trust) or ()), Path(run).expanduser()
    path = out or (folder if folder.is_dir() else folder.parent) / REPORT
    result.report(path)
    print(printable(path))
