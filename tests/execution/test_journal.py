import math
import signal

import pytest

from fewest.core.errors import InputError
from fewest.execution.fingerprint import fingerprint
from fewest.execution.journal import Journal

IDENTITY = {"the data": fingerprint([1, 2]), "--seed": "0"}
ENTRIES = {"a": {"loss": math.inf}, "b\n": [0.1, "é\n"], "c": None}


@pytest.fixture
def path(tmp_path):
    with Journal(tmp_path / "journal", IDENTITY, resume=True) as journal:
        for key, value in ENTRIES.items():
            journal.put(key, value)
    return journal.path


def contents(path, keys=ENTRIES):
    with Journal(path, IDENTITY, resume=True) as journal:
        return {key: journal.get(key) for key in keys if key in journal}


def test_work_is_kept_only_on_resume(path):
    assert contents(path) == ENTRIES
    with Journal(path, {"other": "run"}, resume=False) as journal:
        assert len(journal) == 0 and journal.get("a") is None


def test_a_file_cut_at_any_byte_keeps_its_whole_lines_and_takes_more(path):
    whole = path.read_bytes()
    for size in range(len(whole)):
        path.write_bytes(whole[:size])
        with Journal(path, IDENTITY, resume=True) as journal:
            journal.put("later", 1)
        kept = list(ENTRIES.items())[: max(0, whole[:size].count(b"\n") - 1)]
        assert contents(path, [*ENTRIES, "later"]) == dict(kept, later=1)


def test_a_damaged_line_is_forgotten_and_not_believed(path):
    path.write_bytes(path.read_bytes().replace(b"0.1", b"0.2"))
    assert list(contents(path)) == ["a", "c"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"--seed": "1"}, "--seed was 0, now 1"),
        ({"the data": fingerprint([1, 3])}, "the data changed"),
        ({"--group": "id"}, "--group was not set, now id"),
    ],
)
def test_a_change_is_refused_by_name_and_harms_nothing(path, change, message):
    with pytest.raises(InputError, match=message), Journal(path, IDENTITY | change, resume=True):
        pytest.fail("resumed")
    assert contents(path) == ENTRIES


def test_two_runs_cannot_share_a_journal(path):
    second = Journal(path, IDENTITY, resume=False)
    with Journal(path, IDENTITY, resume=True), pytest.raises(InputError, match="Another"), second:
        pytest.fail("shared")
    assert contents(path) == ENTRIES


@pytest.mark.parametrize("text", ["age,height\n1,2\n", "notes"])
def test_another_kind_of_file_is_left_alone(path, text):
    path.write_text(text)
    with pytest.raises(InputError, match="not a journal"), Journal(path, {}, resume=False):
        pytest.fail("opened")
    assert path.read_text() == text


def test_a_full_disk_is_explained_and_the_journal_goes_on(path):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    assert signal.getsignal(signal.SIGXFSZ) == signal.SIG_IGN
    with Journal(path, IDENTITY, resume=True) as journal:
        resource.setrlimit(resource.RLIMIT_FSIZE, (path.stat().st_size + 20, limits[1]))
        try:
            with pytest.raises(InputError, match=r"Cannot write.*resume"):
                journal.put("large", "x" * 100)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        journal.put("later", 1)
    assert contents(path, [*ENTRIES, "large", "later"]) == ENTRIES | {"later": 1}
