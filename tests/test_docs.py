"""The manual is true: its examples run, its links resolve, and its lists match the source."""

import ast
import re
import shlex
import sys
from importlib import import_module
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import fewest
from fewest.cli.app import dispatch

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
REFERENCE, WARNINGS = ROOT / "docs/reference.md", ROOT / "docs/warnings.md"
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PACKAGES = ("ranking", "report", "search", "stats", "tables", "theory", "assessment.diagnosis")

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def read(page):
    return page.read_text(encoding="utf-8")


def prose(page):
    return FENCE.sub("", read(page))


def first_cells(text):
    """The names in backticks in the first column of every table."""
    cells = re.findall(r"^\| (.*?) \|", text, re.MULTILINE)
    return [name for cell in cells for name in re.findall(r"`(.*?)`", cell)]


def section(page, title):
    return re.split(r"^#+ ", prose(page).split(f"# {title}\n")[1], flags=re.MULTILINE)[0]


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    """Runs a command line in this process, in an empty folder, and returns what it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # Starting workers outlasts any example.

    def run(line):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", shlex.split(line, comments=True))
        try:
            dispatch(sys.argv[1:])
        except SystemExit as stop:
            assert not stop.code, f"{line}\n{capsys.readouterr().err}"
        return "".join(capsys.readouterr())

    yield run
    plt.close("all")


def run_console(block, run):
    """Run each ``$ fewest`` line. A warning that the page shows under it must really appear."""
    for entry in re.split(r"^\$ ", block.replace("\\\n", " "), flags=re.MULTILINE):
        line, _, shown = entry.partition("\n")
        if line.startswith("fewest "):
            printed = run(line)
            assert all(each in printed for each in re.findall(r"Warning \[.*?\]", shown)), printed


@every_page
def test_examples_run(page, run):
    text, namespace = read(page), {"__name__": "__main__"}
    for fence in FENCE.finditer(text):
        language, block = fence.groups()
        if language == "python":
            lines_above = "\n" * text.count("\n", 0, fence.start(2))
            exec(compile(lines_above + block, page, "exec"), namespace)
        elif language == "console":
            run_console(block, run)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def resolves(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@every_page
def test_links_resolve(page):
    links = re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page))
    assert [link for link in links if not resolves(link, page)] == []


def codes_in(path):
    """Codes are written out as the first argument of ``Notice``, or of a ``_note`` method."""
    for node in ast.walk(ast.parse(read(path))):
        if isinstance(node, ast.Call) and ast.unparse(node.func) in ("Notice", "self._note"):
            parts = ast.walk(node.args[0])
            texts = (part.value for part in parts if isinstance(part, ast.Constant))
            yield from (text for text in texts if re.fullmatch(r"[a-z]+(-[a-z]+)*", str(text)))


def test_the_warnings_page_lists_each_code_once():
    in_source = {code for path in (ROOT / "src").rglob("*.py") for code in codes_in(path)}
    _, listed = prose(WARNINGS).split("\n## ", 1)
    assert sorted(first_cells(listed)) == sorted(in_source)


def test_the_reference_lists_each_command_and_flag(run):
    overview = run("fewest --help")
    commands = re.findall(r"^│ ([a-z]+)  ", overview, re.MULTILINE)
    listed = first_cells(section(REFERENCE, "Commands"))
    assert {each.split()[1] for each in listed} == set(commands)

    helps = overview + "".join(run(f"fewest {command} --help") for command in commands)
    entries = re.findall(r"^│ (?:[* ]  +)?(--[a-z-]+(?: +--[a-z-]+)?)", helps, re.MULTILINE)
    flags = {each.split()[0] for each in first_cells(prose(REFERENCE)) if each.startswith("--")}
    assert flags == {flag for entry in entries for flag in entry.split()}


@pytest.mark.parametrize("name", ["fewest", *(f"fewest.{each}" for each in PACKAGES)])
def test_the_reference_lists_each_public_name(name):
    listed = first_cells(section(REFERENCE, f"`{name}`"))
    assert set(listed) == set(import_module(name).__all__) - set(PACKAGES)


def test_the_reference_lists_all_that_a_result_offers():
    listed = {each.partition("(")[0] for each in first_cells(section(REFERENCE, "`Result`"))}
    assert listed == {name for name in dir(fewest.Result) if not name.startswith("_")}


def test_the_reference_lists_the_keys_of_a_selection():
    table = {"x": [row / 7 for row in range(40)], "y": [0.3 * row + row % 3 for row in range(40)]}
    result = fewest.select(table, "y", models="ridge", effort="quick", assess="none")
    assert set(first_cells(section(REFERENCE, "The JSON of `select`"))) == set(result.to_dict())
