"""The answer in one plain sentence. It claims only what held-out rows showed."""

from math import sqrt

import numpy as np

from fewest.core.errors import counted
from fewest.core.terminal import shortened
from fewest.record.panel import kept_alone, kept_units
from fewest.record.run import Evidence, Record
from fewest.record.wording import figure


def headline(record: Record) -> str:
    target, evidence = shortened(record.data.target, 40), record.evidence
    count, total = len(record.features), record.data.n_columns
    if not count:
        return f"No column helped to predict {target}."
    columns = f"{count:,} of {counted(total, 'column')}"
    if count == total:
        columns = f"all {total:,} columns" if total > 1 else "the one column"
    if evidence is None:
        chosen = f"{columns} {'was' if count == 1 else 'were'} chosen"
        return f"{chosen[0].upper()}{chosen[1:]} to predict {target}, but not tested on new rows."
    if any(notice.code == "no-better-than-baseline" for notice in record.notices):
        return f"Nothing shows that the chosen columns predict {target} better than a guess."
    caveat = ", but a leak is suspected" if uses_suspect(record) else ""
    claim = _added_value(record, evidence, target)
    return f"{claim or f'With {columns} {_what_it_does(record, evidence, target)}'}{caveat}."


def uses_suspect(record: Record) -> bool:
    suspects = (notice.columns for notice in record.notices if notice.code == "leak-suspect")
    return any(set(columns).intersection(record.features) for columns in suspects)


def out_of_100(share: float) -> str:
    """Rounding never makes it none or all.

    >>> out_of_100(0.814), out_of_100(0.998), out_of_100(1)
    ('81', '99.8', '100')
    """
    count = 100 * share
    if count in (0, 100) or 0.5 < count < 99.5:
        return f"{count:.0f}"
    return f"{min(max(count, 0.1), 99.9):.1f}"


def _added_value(record: Record, evidence: Evidence, target: str) -> str | None:
    """With kept columns, the question is what the others add to them."""
    alone, against, metric = kept_alone(record), evidence.against_kept, record.metric
    n_kept = len(kept_units(record))
    n_added = len(record.units) - n_kept
    if not n_kept or len(record.kept) == record.data.n_columns:
        return None
    kept = "the kept column" if n_kept == 1 else f"the {n_kept:,} kept columns"
    if not n_added:
        return f"No other column was added to {kept} in predicting {target}"
    if alone is None or against is None:
        return None
    before, after = figure(alone, metric), figure(evidence.estimate.value, metric)
    adding, title = f"{counted(n_added, 'column')} to {kept}", f"{metric.title} for {target}"
    if against.verdict == "unclear":
        return (
            f"Nothing shows that adding {adding} helps: the {title} is {before} without and "
            f"{after} with"
        )
    verb = "improves" if against.verdict == "better" else "worsens"
    return f"Adding {adding} {verb} the {title} from {before} to {after}"


def _what_it_does(record: Record, evidence: Evidence, target: str) -> str:
    rates, held_out, name = record.validation.at_threshold, evidence.held_out, record.metric_name
    value, baseline, metric = evidence.estimate.value, evidence.baseline, record.metric
    if "sensitivity" in rates:
        found, positive = rates["sensitivity"].value, shortened(record.class_names[1], 30)
        finds = f"it finds {out_of_100(found)} of 100 rows where {target} is {positive}"
        if (precision := rates.get("positive_predictive_value")) is None:
            return finds
        return f"{finds}, and {out_of_100(1 - precision.value)} of 100 alarms are false"
    if held_out and (confusion := held_out.confusion) is not None:
        right = out_of_100(np.trace(confusion) / confusion.sum())
        return f"it gets {target} right in {right} of 100 rows, among {len(confusion):,} classes"
    if metric.own is None and name in ("rmse", "mse", "mae"):
        own, guess = (figure(sqrt(at) if name == "mse" else at, metric) for at in (value, baseline))
        return (
            f"it predicts {target} with a typical error of {own}, where a guess is off by {guess}"
        )
    if metric.own is None and name == "r2" and value > 0:
        return f"it explains {out_of_100(value)}% of the variation in {target}"
    if name == "c_index":
        return f"it tells which of two rows has the event first in {out_of_100(value)} of 100 pairs"
    if auc := record.validation.at_horizon.get("horizon_auc"):
        return (
            "it ranks a row that has the event by the horizon above one that has not in "
            f"{out_of_100(auc.value)} of 100 pairs"
        )
    if held_out and held_out.rates is not None and held_out.rates.shape[1] > 1:
        lowest, highest = held_out.rates[1, [0, -1]]
        if 0 < lowest < highest:
            return (
                f"the rows that it rates highest have {highest / lowest:,.1f} times the {target} "
                "of those that it rates lowest"
            )
    return f"it predicts {target} better than a guess"
