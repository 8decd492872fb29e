"""Small tables with known answers, and the cheapest settings that show them."""

from datetime import date, timedelta

import numpy as np
import polars as pl

import fewest


def quickly(data, target=None, **options):
    settings = {"effort": "quick", "models": "ridge", "assess": "none"}
    return fewest.select(data, target, **settings | options)


def codes(result):
    return [notice.code for notice in result.warnings]


def message(result, code):
    return next(notice.message for notice in result.warnings if notice.code == code)


def two_of_five(n_rows=40, seed=0):
    """Five normal columns, of which x3 and x4 make the target."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, 5))
    return X, 3 * X[:, 3] + 2 * X[:, 4] + 0.1 * random.normal(size=n_rows)


def two_classes(n_rows=120, seed=0):
    X, y = two_of_five(n_rows, seed)
    return X, np.where(y > 0, "yes", "no")


def three_classes(n_rows=120, seed=0):
    X, y = two_of_five(n_rows, seed)
    return X, np.array(["low", "mid", "top"])[np.digitize(y, [-1.5, 1.5])]


def customers(n_rows=200, seed=0):
    """An identifier, a category, a date and gaps. The plan and the calls decide who leaves."""
    random = np.random.default_rng(seed)
    plan = random.choice(["basic", "plus", "NA"], n_rows)
    calls = random.normal(size=n_rows).round(3)
    urge = 2.5 * (plan == "basic") - 2.5 * (plan == "NA") + 2 * calls + random.normal(size=n_rows)
    days = random.integers(0, 900, n_rows).tolist()
    return pl.DataFrame(
        {
            "customer_id": [f"C{seed}-{row:04}" for row in range(n_rows)],
            "plan": plan,
            "calls": calls,
            "age": [
                None if row % 17 == 0 else float(random.integers(18, 80)) for row in range(n_rows)
            ],
            "joined": [date(2020, 1, 1) + timedelta(days=each) for each in days],
            "noise": random.normal(size=n_rows).round(3),
            "left": np.where(urge > 0, "yes", "no"),
        }
    )
