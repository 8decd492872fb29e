"""A program that follows the manual keeps working: nothing that it has shown goes or moves."""

import dataclasses
import json
from operator import attrgetter

import numpy as np
import pytest
from sklearn.linear_model import Ridge

import fewest
from fewest.tables import build_study, read_table
from tests.promises.interface import PARTS, RELEASED, shown

X = np.random.default_rng(0).normal(size=(60, 4))
Y = 2 * X[:, 0] + X[:, 1] + np.sin(np.arange(60))


@pytest.mark.parametrize("part", PARTS)
def test_all_that_was_released_is_still_there(part):
    released, present = json.loads(RELEASED.read_text())[part], PARTS[part]()
    assert released.keys() <= present.keys()
    # A parameter that was required may gain a default.
    kept = {
        name: {*own, *(item.partition(" = ")[0] for item in own)} for name, own in present.items()
    }
    lost = {name: set(items) - kept[name] for name, items in released.items()}
    assert {name: items for name, items in lost.items() if items} == {}


def test_no_new_parameter_is_required():
    released = json.loads(RELEASED.read_text())["signatures"]
    new = [
        f"{name}: {each}"
        for name, items in PARTS["signatures"]().items()
        for each in set(items) - set(released.get(name, items))
        if not name.endswith("*") and " = " not in each and each not in ("reading", "parameters")
    ]
    assert new == []


def test_every_member_that_is_shown_exists():
    """Those that end in an underscore appear when some way of fitting has set them."""
    ways = {
        fewest.WrapperSelector: [{"estimator": Ridge()}],
        fewest.RankingSelector: [{}, {"cut": "test"}, {"cut": "stability", "n_resamples": 4}],
    }
    absent = {}
    for name, (kind, _, members) in shown().items():
        holders, fields = [kind], dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
        if any(member.endswith("_") for member in members):
            target = Y > 0 if kind is fewest.AutoClassifier else Y
            options = ways.get(kind, [{"models": "ridge", "effort": "quick"}])
            holders = [kind(**own).fit(X, target) for own in options]
        found = {member for member in members if any(hasattr(own, member) for own in holders)}
        absent[name] = members - found - {field.name for field in fields}
    assert {name: members for name, members in absent.items() if members} == {}


@pytest.mark.parametrize(
    ("make", "names"),
    [
        (
            lambda: fewest.virtual_leave_one_out(Ridge(), X, Y),
            "predictions value held_out classes exact method notices leverages evenness "
            "generalized_cv n_refitted",
        ),
        (
            lambda: fewest.diagnose(Ridge(), X, Y, n_resamples=0).learning_curve,
            "axis points to_frame",
        ),
        (
            lambda: fewest.diagnose(Ridge(), X, Y, n_resamples=0).learning_curve.points[0],
            "at training held_out standard_error",
        ),
        (
            lambda: fewest.WrapperSelector(Ridge()).fit(X, Y),
            "engine_reason_ get_support get_feature_names_out set_output set_fit_request",
        ),
        (lambda: fewest.WrapperSelector(Ridge()).fit(X, Y).explain(X, Y), "to_frame"),
        (
            lambda: fewest.AutoRegressor(models="ridge", effort="quick").fit(X, Y).model_,
            "name setting preparation selection",
        ),
        (lambda: build_study(read_table(X), target=Y), "dataset.names dataset.target"),
        (lambda: fewest.plan(rows=500, columns=9, search="forward").searches[0], "fits complexity"),
        (lambda: fewest.plan(), "goal test_rows allowance to_frame"),
        (lambda: fewest.stats.corrected_t([0.02, 0.05, 0.01], 0.5), "value p_value"),
        (lambda: fewest.stats.stability([[0, 1], [0, 2]], 5), "index"),
    ],
)
def test_what_is_returned_has_what_the_docstrings_name(make, names):
    attrgetter(*names.split())(make())  # It raises for a name that is absent.
