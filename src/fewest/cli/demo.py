"""``fewest demo``: the main job on data that needs no download."""

import time
from dataclasses import replace
from typing import TYPE_CHECKING

from fewest.cli import options as shared
from fewest.cli.output import show_screen, tell
from fewest.cli.select import show_result

if TYPE_CHECKING:
    import polars as pl

_NOISE_COLUMNS = 70


def demo(
    out: shared.RunOut = None,
    overwrite: shared.Overwrite = False,
    json: shared.Json = False,
    effort: shared.Effort = "normal",
    jobs: shared.Jobs = -1,
) -> None:
    """Try fewest on real measurements, hidden among columns of noise."""
    from fewest.api.options import Options
    from fewest.api.selection import run_selection
    from fewest.record.screen import first_screen

    table = _tumours_and_noise()
    tell(
        f"The Wisconsin breast cancer data (Wolberg, Street and Mangasarian): {len(table)} "
        f"tumours, {table.width - 1 - _NOISE_COLUMNS} measurements, "
        f"and {_NOISE_COLUMNS} columns of noise."
    )
    options = Options(
        target="diagnosis", effort=effort, out=out, overwrite=overwrite, jobs=jobs, verbose=True
    )
    result = run_selection(table, options, f"fewest demo --effort {effort}", started=time.time())
    if json:
        show_result(result, out, json)
        return
    fooled = sum(name.startswith("noise") for name in result.features)
    screen = first_screen(result.record)
    data = [*screen.data, f"Noise columns chosen: {fooled} of {_NOISE_COLUMNS}."]
    show_screen(
        replace(screen, data=data, next="fewest select YOUR.csv --target COLUMN --out run/")
    )


def _tumours_and_noise() -> "pl.DataFrame":
    import numpy as np
    import polars as pl
    from sklearn.datasets import load_breast_cancer

    cancer = load_breast_cancer()
    noise = np.random.default_rng(0).normal(size=(len(cancer.target), _NOISE_COLUMNS))
    names = [*cancer.feature_names.tolist(), *(f"noise {index}" for index in range(_NOISE_COLUMNS))]
    table = pl.DataFrame(np.hstack([cancer.data, noise]), schema=names, orient="row")
    return table.with_columns(diagnosis=pl.Series(cancer.target_names[cancer.target]))
