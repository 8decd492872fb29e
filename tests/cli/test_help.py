import re
import subprocess
import sys
from dataclasses import fields

import pytest

from fewest import __version__
from fewest.api.options import Options
from fewest.models.registry import MODELS
from fewest.search.names import STRATEGIES
from fewest.tables import ReadOptions

COMMANDS = [
    "select",
    "predict",
    "evaluate",
    "report",
    "rank",
    "assess",
    "compare",
    "diagnose",
    "plan",
]


def test_the_commands_are_listed_in_groups(fewest):
    text = fewest("").out
    assert text == fewest("--help").out and text.index("The main job") < text.index("Further")
    assert all(f"│ {command} " in text for command in COMMANDS)


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_an_example_whose_flags_exist(fewest, command):
    text = fewest(f"{command} -h").out
    examples = " ".join(re.findall(rf"\n +fewest {command} .*", text))
    assert examples and "None" not in text
    assert all(re.search(rf"│[ *]+{flag}", text) for flag in re.findall(r"--[a-z-]+", examples))


def test_select_has_a_flag_for_each_keyword_and_names_each_choice(fewest):
    words = set(re.findall(r"[\w-]+", fewest("select --help").out))
    keywords = {each.name for each in (*fields(Options), *fields(ReadOptions))}
    flags = {
        f"--{name.replace('_', '-')}"
        for name in keywords - {"callback", "verbose", "reading", "cv"}
    }
    assert flags | {*MODELS, *STRATEGIES} <= words


def test_the_help_of_select_opens_with_a_few_flags(fewest):
    first = fewest("select --help").out.split("Most runs need only these")[1].split("╰")[0]
    assert (
        re.findall(r"│ (--[a-z-]+)", first)[:2] == ["--target", "--out"]
        and first.count("│ --") < 10
    )


def test_help_is_also_a_word(fewest):
    assert fewest("help").out == fewest("--help").out
    assert fewest("help rank").out == fewest("rank --help").out


def test_the_version(fewest):
    assert fewest("--version").out == f"fewest {__version__}\n"


def test_completion(fewest, monkeypatch):
    monkeypatch.setenv("_FEWEST_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", "fewest select --max-f")
    monkeypatch.setenv("COMP_CWORD", "2")
    assert fewest("").out.split() == ["--max-features"]


def test_help_imports_nothing_heavy():
    line = [sys.executable, "-X", "importtime", "-m", "fewest", "select", "--help"]
    imports = subprocess.run(line, capture_output=True, text=True, check=True).stderr
    assert "typer" in imports and not re.search(r"\| +(numpy|polars|pydantic)\n", imports)
