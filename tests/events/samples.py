"""Small made-up tables, in which a and b bear on the rate of events and c, d and site do not."""

import numpy as np
import polars as pl

import fewest
from fewest.targets import Survival


def _columns(n_rows, random):
    X = random.normal(size=(n_rows, 4))
    frame = pl.DataFrame(X, schema=list("abcd"))
    sites = pl.Series(random.choice(["north", "south", "east"], n_rows))
    return frame.with_columns(site=sites), np.exp(X[:, 0] - 0.7 * X[:, 1])


def trial(n_rows=200, seed=0):
    random = np.random.default_rng(seed)
    frame, rates = _columns(n_rows, random)
    event, leaving = 20 * random.exponential(size=n_rows) / rates, random.uniform(5, 60, n_rows)
    months = np.ceil(np.minimum(event, leaving) * 10) / 10
    return frame.with_columns(months=months, died=(event <= leaving).astype(int))


def policies(n_rows=300, seed=0):
    random = np.random.default_rng(seed)
    frame, rates = _columns(n_rows, random)
    years = random.uniform(0.1, 3, n_rows)
    return frame.with_columns(years=years, claims=random.poisson(0.5 * rates * years))


def tied(n_rows=80, seed=0, horizon=np.inf):
    """Columns, and a target in which events tie with each other and with censoring."""
    frame = trial(n_rows, seed)
    times, events = np.ceil(frame["months"].to_numpy() / 3), frame["died"].to_numpy() == 1
    return frame.select("a", "b", "c", "d").to_numpy(), Survival.of(times, events, horizon)


def survival(frame=None, **options):
    usual = {"event": "died", "models": "cox", "effort": "quick", "assess": "holdout"}
    return fewest.select(trial() if frame is None else frame, "months", **usual | options)


def counts(frame=None, **options):
    usual = {"exposure": "years", "models": "poisson", "effort": "quick", "assess": "holdout"}
    return fewest.select(policies() if frame is None else frame, "claims", **usual | options)
