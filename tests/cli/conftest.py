import shlex
import sys
from dataclasses import dataclass
from json import loads

import pytest

from fewest.cli.app import dispatch
from fewest.cli.exits import one_line_errors
from tests.api.samples import customers, quickly


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return loads(self.out, parse_constant=pytest.fail)


@pytest.fixture
def fewest(capsys, monkeypatch, tmp_path):
    """Runs a command line in this process, in a folder with train.csv and later.csv."""
    monkeypatch.chdir(tmp_path)
    customers().write_csv("train.csv")
    customers(50, seed=1).write_csv("later.csv")

    def run(line):
        monkeypatch.setattr(sys, "argv", ["fewest", *shlex.split(line)])
        code = 0
        try:
            with one_line_errors():
                dispatch(sys.argv[1:])
        except SystemExit as stop:
            code = stop.code
        return Ran(code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    """A saved run on the customers, which chose plan and calls."""
    folder = tmp_path_factory.mktemp("run")
    quickly(customers(), "left", assess="holdout", out=folder)
    return folder
