"""``fewest demo``: the main job on data that needs no download."""

from typing import Annotated

from fewest.cli import options as shared
from fewest.cli.options import OUTPUT, option
from fewest.cli.output import console, print_json
from fewest.cli.select import show_result

_NOISE_COLUMNS = 70


def demo(
    out: Annotated[
        str | None, option(OUTPUT, "Save the run and its report here.", metavar="DIR")
    ] = None,
    json: shared.Json = False,
    jobs: shared.Jobs = -1,
) -> None:
    """Try fewest on real breast cancer measurements, hidden among columns of noise."""
    import numpy as np
    import polars as pl
    from sklearn.datasets import load_breast_cancer

    from fewest.api.result import Result
    from fewest.api.selection import run_selection

    cancer = load_breast_cancer()
    noise = np.random.default_rng(0).normal(size=(len(cancer.target), _NOISE_COLUMNS))
    names = [*cancer.feature_names.tolist(), *(f"noise {index}" for index in range(_NOISE_COLUMNS))]
    table = pl.DataFrame(np.hstack([cancer.data, noise]), schema=names, orient="row")
    table = table.with_columns(diagnosis=pl.Series(cancer.target_names[cancer.target]))
    console(stderr=True).print(
        f"The Wisconsin breast cancer data (Wolberg, Street and Mangasarian): {len(table)} "
        f"tumours, {cancer.data.shape[1]} measurements, and {_NOISE_COLUMNS} columns of noise."
    )
    options = {"target": "diagnosis", "out": out, "jobs": jobs, "verbose": True}
    result = run_selection(table, options, {}, "fewest demo")
    assert isinstance(result, Result)
    if json:
        print_json(result.to_dict())
        return
    show_result(result, out)
    fooled = sum(name.startswith("noise") for name in result.features)
    console().print(f"\n{fooled} of the {_NOISE_COLUMNS} noise columns were chosen.")
    console().print("Next: fewest select YOUR.csv --target COLUMN --out run/")
