"""Saves a small run of each built-in model, with its predictions, in the present format version.

Run ``python -m tests.storage.make_saved_runs`` after raising the format version. The runs of a
version that has been released stand for users' own, so they are never made again.
"""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import fewest
from fewest.models.registry import MODELS
from fewest.storage import layout
from tests.api.samples import customers

SAVED_RUNS = Path(__file__).parent / "saved_runs"
CASES = {model: (model, "left") for model in MODELS} | {
    "ridge-number": ("ridge", "calls"),
    "boosting-number": ("boosting", "calls"),
    "logistic-three-classes": ("logistic", "plan"),
    "cox": ("cox", "age"),
    "poisson": ("poisson", "age"),
}
OPTIONS = {"cox": {"event": "left", "positive": "yes"}, "poisson": {"task": "counts"}}


def answers(result, rows):
    if result.classes is None:
        return pl.DataFrame({"prediction": result.predict(rows)})
    chances = pl.DataFrame(result.predict_proba(rows), schema=result.classes.tolist(), orient="row")
    return chances.with_columns(prediction=result.predict(rows))


def save_case(model, target, rows, folder):
    columns = np.setdiff1d(["plan", "calls", "age", "joined", "left"], [target]).tolist()
    table = customers(60).select(*columns, target)
    options = OPTIONS.get(model, {})
    columns = [name for name in columns if name != options.get("event")]
    with tempfile.TemporaryDirectory() as whole:
        result = fewest.select(
            table,
            target,
            models=model,
            keep=columns,
            effort="quick",
            assess="holdout",
            out=whole,
            **options,
        )
        folder.mkdir(exist_ok=True)
        (folder / layout.ARRAYS).unlink(missing_ok=True)
        for file in Path(whole).iterdir():
            if file.name != layout.REPORT:
                (folder / file.name).write_bytes(file.read_bytes())
    answers(result, rows).write_csv(folder / "expected.csv")


def main():
    folder = SAVED_RUNS / f"version-{layout.VERSION}"
    folder.mkdir(parents=True, exist_ok=True)
    customers(12, seed=1).write_csv(rows := folder / "rows.csv")
    for name, (model, target) in CASES.items():
        save_case(model, target, rows, folder / name)


if __name__ == "__main__":
    main()
