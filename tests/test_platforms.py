"""Conditions of Windows, macOS, network disks and forked pools, imitated."""

import ctypes
import errno
import io
import json
import multiprocessing
import os
import signal
import subprocess
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import filelock
import numpy as np
import polars as pl
import psutil
import pytest
from packaging.requirements import Requirement

from fewest import FewestWarning, InputError, cli
from fewest.cli.exits import one_line_errors
from fewest.core import files, forks
from fewest.core.shell import for_shell, without_shell_quotes
from fewest.execution import local, process
from fewest.execution.journal import Journal
from fewest.execution.tasks import run_tasks
from fewest.execution.workers import Workers
from fewest.storage import RunFolder, load_run
from fewest.tables import read_table, write_csv
from tests.cli.test_processes import ends_soon, hear_interrupts

ROOT = Path(__file__).parents[1]
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs fork, flock or POSIX signals")


def test_redirected_output_is_utf8_whatever_the_code_page(monkeypatch):
    pipe = io.TextIOWrapper(io.BytesIO(), encoding="cp1252")
    monkeypatch.setattr(sys, "stdout", pipe)
    monkeypatch.setattr(sys, "warnoptions", ["default"])
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(cli, "dispatch", lambda _: write_csv({"id": ["Łukasz", "да"]}))
    cli.main()
    assert pipe.buffer.getvalue().decode().split() == ["id", "Łukasz", "да"]
    assert os.environ["VECLIB_MAXIMUM_THREADS"] == "1"


@pytest.mark.parametrize(("machine", "is_capped"), [("x86_64", True), ("arm64", False)])
def test_an_intel_mac_gets_a_numba_with_wheels(machine, is_capped):
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    mac = {"sys_platform": "darwin", "platform_machine": machine}
    needs = [each for each in map(Requirement, listed) if each.name == "numba"]
    needs = [each.specifier for each in needs if not each.marker or each.marker.evaluate(mac)]
    assert all("0.62.1" in each for each in needs)
    assert any("0.63" not in each for each in needs) == is_capped


@posix
def test_no_lock_is_left_where_an_open_file_cannot_be_removed(monkeypatch, tmp_path):
    unlink = Path.unlink

    def strictly(path, **options):
        if str(path) in [each.path for each in psutil.Process().open_files()]:
            raise PermissionError(errno.EACCES, "The file is in use")
        unlink(path, **options)

    monkeypatch.setattr(Path, "unlink", strictly)
    with RunFolder(tmp_path / "failed"):
        pass
    assert not list(tmp_path.iterdir())


@posix
def test_a_lock_whose_file_has_just_been_removed_is_not_taken(monkeypatch, tmp_path):
    import fcntl

    first, flock = files.exclusively(tmp_path / "lock", tmp_path, "folder"), fcntl.flock
    third = filelock.FileLock(tmp_path / "lock", blocking=False)

    def after_two_others(*arguments):
        monkeypatch.undo()
        first.__exit__(None, None, None)
        third.acquire()
        flock(*arguments)

    first.__enter__()
    monkeypatch.setattr(fcntl, "flock", after_two_others)
    with pytest.raises(InputError, match="Another run"):
        files.exclusively(tmp_path / "lock", tmp_path, "folder").__enter__()
    third.release()


@posix
@pytest.mark.parametrize("code", [errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP])
def test_a_disk_without_locks_is_used_with_a_warning(monkeypatch, tmp_path, code):
    def unsupported(*_):
        raise OSError(code, "No locks")

    monkeypatch.setattr("fcntl.flock", unsupported)
    with pytest.warns(FewestWarning, match="no locks"), RunFolder(tmp_path) as folder:
        folder.save({"loss": 0.25})
    assert [each.name for each in tmp_path.iterdir()] == ["run.json"]


@pytest.mark.parametrize("n_refusals", [2, 100])
def test_saving_outwaits_a_scanner_or_says_how_to_go_on(monkeypatch, tmp_path, n_refusals):
    refusals, replace = iter(range(n_refusals)), Path.replace

    def held(source, destination):
        if next(refusals, None) is not None:
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(source, destination)

    monkeypatch.setattr(Path, "replace", held)
    monkeypatch.setattr(files, "_PAUSES", (0, 0, 0))
    with RunFolder(tmp_path) as folder:
        folder.journal_path.write_text("heading\nwork\n")
        if n_refusals == 2:
            folder.save({"loss": 0.25})
            assert load_run(tmp_path, dict)[0] == {"loss": 0.25}
        else:
            with pytest.raises(InputError, match="--resume"):
                folder.save({"loss": 0.25})


@pytest.mark.parametrize(("is_closed", "code"), [(True, 141), (False, 1)])
def test_an_invalid_argument_is_a_closed_pipe_only_if_the_pipe_says_so(
    monkeypatch, tmp_path, is_closed, code
):
    def invalid(*_):
        raise OSError(errno.EINVAL, "Invalid argument")

    with (tmp_path / "out").open("w") as out:
        pipe = SimpleNamespace(write=invalid, flush=invalid, fileno=out.fileno)
        monkeypatch.setattr(sys, "stdout", pipe if is_closed else out)
        with pytest.raises(SystemExit) as stop, one_line_errors():
            invalid()
    assert stop.value.code == code


def test_commands_suit_cmd_exe(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    line = for_shell(r"C:\data\churn.csv", "my file.csv", "SVC(C=10)", "a&b")
    assert line == r'C:\data\churn.csv "my file.csv" "SVC(C=10)" "a&b"'
    assert without_shell_quotes("'SVC(C=10)'") == "SVC(C=10)"


def test_windows_starts_workers_deaf_to_ctrl_c(monkeypatch):
    deaf = []
    kernel = SimpleNamespace(SetConsoleCtrlHandler=lambda _, is_deaf: deaf.append(is_deaf))
    monkeypatch.setattr(ctypes, "windll", SimpleNamespace(kernel32=kernel), raising=False)
    monkeypatch.setattr(sys, "platform", "win32")
    with process._children_deaf_to_ctrl_c():
        assert deaf == [True]
    assert deaf == [True, False]


def test_a_worker_gets_its_data_where_files_cannot_be_shared(monkeypatch):
    monkeypatch.setattr(process, "CAN_SHARE_FILES", False)
    shared = np.arange(100_000)
    worker = process.WorkerProcess()
    try:
        call = local.Call(lambda shared, task: int(shared[task]), settings={})
        worker.prepare(local.Payload(shared, mapped=False), call)
        assert worker.run(99_999).value == 99_999
    finally:
        worker.close()


def test_a_task_that_gave_up_is_not_journalled(tmp_path):
    with Journal(tmp_path / "journal", {}, resume=False) as journal:
        options = {"kind": int, "stage": "", "workers": Workers(), "journal": journal}
        assert run_tasks(lambda _, task: task, None, [None, 1], **options) == [None, 1]
        assert len(journal) == 1


_STARTS_A_WORKER = """
import sys, time
from fewest.execution.process import WorkerProcess
from threading import Thread
def start():
    start.worker = WorkerProcess()
    print(flush=True)
    time.sleep(60)
try:
    Thread(target=start, daemon=True).start()
    time.sleep(60)
except KeyboardInterrupt:
    time.sleep(0.3)
    start.worker.close()
"""


@posix
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_a_run_that_is_stopped_as_a_worker_starts_leaves_nothing_and_says_nothing(stop):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [sys.executable, "-c", _STARTS_A_WORKER]
    with subprocess.Popen(
        command, start_new_session=True, preexec_fn=hear_interrupts, **pipes
    ) as run:
        run.stdout.readline()
        children = psutil.Process(run.pid).children()
        (os.killpg if stop == "SIGINT" else os.kill)(run.pid, getattr(signal, stop))
        assert run.communicate(timeout=60)[1] == b""
    assert children and all(map(ends_soon, children))
    assert not list(Path("/dev/shm").glob(f"*loky-{run.pid}-*"))


@posix
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_pool_is_refused_and_does_not_hang(monkeypatch):
    monkeypatch.setattr(forks, "_PATIENCE", 0.3)
    pl.LazyFrame({"a": [1, 2]}).select(pl.col("a").sum()).collect()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        waiting = pool.apply_async(read_table, [{"a": ["u", "v"]}])
        with pytest.raises(InputError, match="spawn"):
            waiting.get(60)


_CHATTY = """
import ctypes, os
from fewest.cli.output import libraries_aside, print_json
with libraries_aside():
    print("from Python")
    ctypes.CDLL("ucrtbase" if os.name == "nt" else None).puts(b"from C")
    print_json({"a": 1})
"""


def test_what_compiled_code_prints_stays_out_of_json():
    ran = subprocess.run([sys.executable, "-c", _CHATTY], capture_output=True, text=True)
    assert json.loads(ran.stdout) == {"a": 1} and ran.stderr.count("from") == 2
