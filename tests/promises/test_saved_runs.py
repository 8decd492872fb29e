"""A saved run always opens, whole. The runs of released formats are the proof, and never change."""

import hashlib
import json

import numpy as np
import pytest

import fewest
from fewest.core.plain import to_plain
from fewest.record import Record
from fewest.storage import encoding, layout, load_run
from fewest.storage.migrations import MIGRATIONS
from tests.storage.make_saved_runs import SAVED_RUNS

DIGESTS = {1: "9500f8e907405508", 2: "e69314632a77d507"}
"""Add a format's digest when it is released."""
RUNS = [
    path.parent
    for version in DIGESTS
    for path in sorted(SAVED_RUNS.glob(f"version-{version}/*/run.json"))
]


def digest(version):
    folder, total = SAVED_RUNS / f"version-{version}", hashlib.sha256()
    for name in sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.*")):
        total.update(name.encode() + (folder / name).read_bytes())
    return total.hexdigest()[:16]


def lost(saved, loaded, place="record"):
    """The places at which something that was saved is absent, or different, once loaded."""
    if isinstance(saved, dict) and isinstance(loaded, dict):
        for key, value in saved.items():
            yield from lost(value, loaded.get(key, ...), f"{place}.{key}")
    elif isinstance(saved, list | tuple) and len(saved) == len(loaded):
        for position, pair in enumerate(zip(saved, loaded, strict=True)):
            yield from lost(*pair, f"{place}[{position}]")
    elif not np.array_equal(saved, loaded, equal_nan=np.asarray(saved).dtype.kind == "f"):
        yield place


def test_the_runs_of_released_formats_are_never_remade():
    assert set(range(1, layout.VERSION)) <= set(DIGESTS)
    assert {version: digest(version) for version in DIGESTS} == DIGESTS


@pytest.mark.parametrize("run", RUNS, ids=lambda run: f"{run.parent.name}/{run.name}")
def test_nothing_that_an_earlier_run_saved_is_dropped(run):
    document, arrays = json.loads((run / layout.DOCUMENT).read_bytes()), run / layout.ARRAYS
    saved = encoding.join(document["record"], arrays.read_bytes() if arrays.exists() else None)
    for version in range(document["version"], layout.VERSION):
        saved = MIGRATIONS[version](saved)
    record, _ = load_run(run, Record, trust=True)
    assert list(lost(saved, to_plain(record))) == []


@pytest.mark.parametrize("name", ["version-1/kernel", "version-2/logistic-costs-bundles"])
def test_an_earlier_run_is_drawn_and_saved_again(name, tmp_path):
    earlier = fewest.load(SAVED_RUNS / name)
    earlier.save(tmp_path / "run")
    assert fewest.load(tmp_path / "run").to_dict() == earlier.to_dict()
    assert earlier.features[0] in (tmp_path / "run/report.html").read_text(encoding="utf-8")
