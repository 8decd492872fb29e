"""Small runs on a table with every kind of column, and later rows with every kind of accident."""

from datetime import datetime, timedelta
from functools import cache

import numpy as np
import polars as pl

from tests.api.samples import quickly

LEVELS = ["north", 'it\'s "south"', "NA", "x'); DROP TABLE data; --", "Île %_\\"]
NAMES = ["dose", 'sel"ect; --', "région", "joined", "is member", "prediction"]


def table(n_rows=240, seed=0):
    random = np.random.default_rng(seed)
    dose, skewed = random.normal(size=n_rows), random.lognormal(size=n_rows)
    level, is_member = random.integers(0, 5, n_rows), random.random(n_rows) < 0.4
    hours, large = random.integers(0, 20_000, n_rows), random.normal(1e6, 10, n_rows)
    signal = dose + np.sqrt(skewed) + level % 3 + is_member + hours / 1e4 + dose * is_member
    signal += random.normal(size=n_rows) / 2
    columns = [
        pl.Series(np.where(random.random(n_rows) < 0.1, np.nan, dose)).fill_nan(None),
        skewed,
        [LEVELS[each] for each in level],
        [datetime(2020, 1, 1) + timedelta(hours=each) for each in hours.tolist()],
        np.where(is_member, "yes", "no"),
        large,
    ]
    return pl.DataFrame(dict(zip(NAMES, columns, strict=True))).with_columns(
        number=signal,
        two=pl.Series(np.where(signal > 4, "o'k", "no")),
        three=pl.Series(np.array(["a", "b'", "c"])[np.digitize(signal, [2.5, 4])]),
    )


def later():
    """Gaps in every column, an unseen level, other spellings, and values beyond training's."""
    frame = table(40, seed=1).select(NAMES)
    for row, name in enumerate(NAMES):
        frame[row, name] = None
    frame[7, "région"], frame[8, "région"], frame[9, "is member"] = "west", " NORTH ", "TRUE"
    frame[10, "dose"], frame[11, NAMES[1]], frame[12, "dose"] = 6.0, -0.5, float("inf")
    return frame


@cache
def run(target, model):
    frame = table().select(*NAMES, target)
    return quickly(frame, target, models=model, keep=NAMES, sizes=[6])


@cache
def counts_run():
    """Word counts, whose rows are scaled to unit length."""
    from dataclasses import replace

    import fewest

    X = np.random.default_rng(0).poisson(0.7, size=(80, 4)).astype(float)
    record = quickly(X, X[:, 0] > X[:, 1], keep=[0, 1, 2, 3]).record
    zeros = np.zeros(4)
    preparation = replace(
        record.predictor.preparation,
        style="counts", rooted=zeros == 0, fill=zeros, centre=zeros, scale=zeros + 1,
    )  # fmt: skip
    predictor = replace(record.predictor, preparation=preparation)
    frame = pl.DataFrame(X, record.schema.names, orient="row")
    return fewest.Result(replace(record, predictor=predictor)), frame
