import errno
import json
import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from fewest.core.arrays import Floats
from fewest.core.errors import FewestWarning, InputError
from fewest.execution.journal import Journal
from fewest.storage import RunFolder, layout, load_run, loading


@dataclass
class Record:
    name: str
    large: Floats = field(default_factory=lambda: np.arange(300.0).reshape(3, 100))
    small: Floats = field(default_factory=lambda: np.array([[0.1, np.nan]], dtype=np.float32))
    scores: dict[str, float] = field(default_factory=lambda: {"$float": -np.inf, "größe": 0.1})


def save(path, name="old", overwrite=False, **options):
    with RunFolder(path, overwrite=overwrite) as folder:
        folder.save(Record(name, np.full(100, float(ord(name[0])))), **options)


def names_in(path):
    return sorted(each.name for each in path.iterdir())


def edit_document(path, **changes):
    document = json.loads((path / "run.json").read_text(encoding="utf-8"))
    (path / "run.json").write_text(json.dumps(document | changes))


def test_a_record_comes_back_exactly_from_strict_json(tmp_path):
    record = Record("naïve")
    with RunFolder(tmp_path) as folder, Journal(folder.journal_path, {}, resume=False) as journal:
        journal.put("fold", 1)
        folder.save(record, extra_files={"report.html": b"<p>"})
    assert names_in(tmp_path) == ["arrays.npz", "report.html", "run.json"]
    text = (tmp_path / "run.json").read_text(encoding="utf-8")
    assert (
        json.loads(text, parse_constant=pytest.fail)["version"] == layout.VERSION
        and "naïve" in text
    )
    (tmp_path / "report.html").unlink()
    edit_document(tmp_path)
    loaded, estimator = load_run(tmp_path, Record)
    assert (loaded.name, loaded.scores, estimator) == (record.name, record.scores, None)
    np.testing.assert_array_equal(loaded.large, record.large, strict=True)
    np.testing.assert_array_equal(loaded.small, record.small, strict=True)


def test_what_is_in_the_way_is_refused_before_work_starts(tmp_path):
    save(tmp_path / "run")
    (tmp_path / "notes.txt").touch()
    for path, options, message in [
        (tmp_path / "run", {}, "finished run.*--overwrite"),
        (tmp_path / "run", {"resume": True}, "nothing to --resume"),
        (tmp_path, {}, "'notes.txt'.*--overwrite"),
        (tmp_path / "notes.txt", {"overwrite": True}, "is a file"),
        (tmp_path / "notes.txt" / "run", {}, "Cannot write"),
    ]:
        with pytest.raises(InputError, match=message), RunFolder(path, **options):
            pytest.fail("the work started")
    assert names_in(tmp_path) == ["notes.txt", "run"]
    assert names_in(tmp_path / "run").count("run.json") == 1


def test_two_runs_cannot_share_a_folder(tmp_path):
    with RunFolder(tmp_path):
        for _ in range(2):
            with pytest.raises(InputError, match="Another run"):
                save(tmp_path, overwrite=True)


def test_a_failed_start_leaves_nothing(tmp_path):
    with (
        pytest.raises(KeyError),
        RunFolder(tmp_path / "new" / "run") as folder,
        Journal(folder.journal_path, {}, resume=False),
    ):
        raise KeyError
    assert names_in(tmp_path) == []


def test_an_interrupted_run_can_only_be_resumed_or_overwritten(tmp_path):
    with RunFolder(tmp_path) as folder, Journal(folder.journal_path, {}, resume=False) as journal:
        journal.put("fold", 1)
    with pytest.raises(InputError, match=r"unfinished.*--resume.*--overwrite"):
        save(tmp_path)
    with pytest.raises(InputError, match="not finished"):
        load_run(tmp_path, Record)
    with RunFolder(tmp_path, resume=True), Journal(folder.journal_path, {}, resume=True) as journal:
        assert journal.get("fold") == 1


def test_overwriting_removes_only_the_old_runs_files(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "report.html").write_text("mine too")
    with pytest.warns(FewestWarning, match="report.old1.html"):
        save(tmp_path, overwrite=True, extra_files={"report.html": b"", "sizes.csv": b""})
    save(tmp_path, "new", overwrite=True)
    assert names_in(tmp_path) == ["arrays.npz", "notes.txt", "report.old1.html", "run.json"]
    assert (tmp_path / "report.old1.html").read_text() == "mine too"


def test_every_moment_of_a_save_shows_one_whole_run(tmp_path, monkeypatch):
    """Copy the folder before each step, as a power cut would leave it."""
    run, moments = tmp_path / "run", []
    save(run, extra_files={"sizes.csv": b"old"})

    def snapshot_before(function):
        def step(*arguments, **options):
            moments.append(shutil.copytree(run, tmp_path / str(len(moments))))
            return function(*arguments, **options)

        return step

    with monkeypatch.context() as patch:
        for name in ("fsync", "rename", "replace", "unlink", "rmdir"):
            patch.setattr(os, name, snapshot_before(getattr(os, name)))
        save(run, "new", overwrite=True)
    found = [load_run(moment, Record)[0].name for moment in moments]
    assert found == sorted(found, reverse=True) and set(found) == {"old", "new"}
    for moment in moments:
        save(moment, "third", overwrite=True)
        assert names_in(moment) == ["arrays.npz", "run.json"]


def test_a_full_disk_keeps_the_old_run(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    save(tmp_path)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        save(tmp_path, "new", overwrite=True)
    assert load_run(tmp_path, Record)[0].name == "old"
    assert names_in(tmp_path) == ["arrays.npz", "run.json"]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: (path / "arrays.npz").unlink(), "damaged: arrays.npz is missing"),
        (lambda path: (path / "arrays.npz").write_bytes(b"PK"), "damaged: arrays.npz has changed"),
        (lambda path: (path / "run.json").write_text('{"form'), "damaged.*not valid JSON"),
        (lambda path: (path / "run.json").write_text("[]"), "not written by fewest"),
        (lambda path: (path / "run.json").unlink(), "has no run.json"),
        (lambda path: edit_document(path, record={}), "damaged: run.json has changed"),
        (lambda path: edit_document(path, files=None), "damaged: run.json has changed"),
        (lambda path: edit_document(path, version="1"), "no format version"),
        (lambda path: edit_document(path, version=99, files=None), "newer fewest"),
    ],
)
def test_damage_is_named(tmp_path, damage, message):
    save(tmp_path)
    damage(tmp_path)
    with pytest.raises(InputError, match=message):
        load_run(tmp_path, Record)


def test_a_missing_run_and_a_record_of_another_kind(tmp_path):
    with pytest.raises(InputError, match="There is no folder"):
        load_run(tmp_path / "absent", Record)
    save(tmp_path)
    with pytest.raises(InputError, match="not as expected"):
        load_run(tmp_path, list[int])


def test_listed_files_outside_the_folder_are_neither_read_nor_removed(tmp_path):
    run, outside = tmp_path / "run", tmp_path / "outside.txt"
    run.mkdir()
    outside.write_bytes(b"mine")
    (run / "run.json").write_bytes(layout.write_document({}, {"../outside.txt": b"mine"}))
    with pytest.raises(InputError, match="outside the folder"):
        load_run(run, dict)
    save(run, overwrite=True)
    assert outside.exists()


def test_pickled_arrays_are_refused(tmp_path):
    np.savez(tmp_path / "arrays.npz", a0=np.array([Path()], dtype=object))
    files = {"arrays.npz": (tmp_path / "arrays.npz").read_bytes()}
    (tmp_path / "run.json").write_bytes(layout.write_document({"$npz": "a0"}, files))
    with pytest.raises(InputError, match="allow_pickle"):
        load_run(tmp_path, dict)


def test_an_older_format_is_migrated(tmp_path, monkeypatch):
    save(tmp_path)
    monkeypatch.setattr(layout, "VERSION", (present := layout.VERSION) + 1)
    monkeypatch.setitem(loading.MIGRATIONS, present, lambda plain: plain | {"name": "migrated"})
    assert load_run(tmp_path, Record)[0].name == "migrated"


def doubled(X):
    return 2 * X


def test_own_code_in_an_estimator_needs_explicit_trust(tmp_path):
    X, y = np.eye(4), np.arange(4.0)
    save(tmp_path / "plain", estimator=Ridge().fit(X, y))
    assert isinstance(load_run(tmp_path / "plain", Record)[1], Ridge)
    model = make_pipeline(FunctionTransformer(doubled), Ridge()).fit(X, y)
    save(tmp_path / "own", estimator=model)
    for trust in ((), False, ["something.else"]):
        with pytest.raises(InputError, match=r"doubled.*--trust.*trust="):
            load_run(tmp_path / "own", Record, trust=trust)
    for trust in (True, [f"{__name__}.doubled"]):
        loaded = load_run(tmp_path / "own", Record, trust=trust)[1]
        assert np.array_equal(loaded.predict(X), model.predict(X))


def test_an_estimator_that_could_not_be_loaded_is_not_saved(tmp_path):
    with pytest.raises(InputError, match="lambdas"):
        save(tmp_path / "run", estimator=FunctionTransformer(lambda X: X))
    assert names_in(tmp_path) == []
