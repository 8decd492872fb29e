"""A program written against a release keeps working: nothing that was released goes or moves."""

import json

import pytest

from tests.promises.interface import PARTS, RELEASED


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
