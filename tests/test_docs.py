"""The manual is true: its examples run, its links resolve, and its lists match the source."""

import ast
import re
import shlex
import sys
import tomllib
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import fewest
from fewest.cli.app import dispatch
from fewest.storage.layout import VERSION
from tests.promises.interface import MODULES, PYTHON_REFERENCE, exports, shown

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
REFERENCE, WARNINGS = ROOT / "docs/reference.md", ROOT / "docs/warnings.md"
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)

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
    """Run each ``$ fewest`` line. The headings and warnings shown under it must really appear."""
    for entry in re.split(r"^\$ ", block.replace("\\\n", " "), flags=re.MULTILINE):
        line, _, output = entry.partition("\n")
        if line.startswith("fewest "):
            printed = run(line)
            expected = re.findall(r"Warning \[.*?\]|^[A-Z][a-z ]+?(?=  )", output, re.MULTILINE)
            assert [text for text in expected if text not in printed] == [], printed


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
    """Codes are written out as the first argument of ``Notice``, or of a ``note`` method."""
    for node in ast.walk(ast.parse(read(path))):
        if isinstance(node, ast.Call) and re.fullmatch(
            r"Notice|.*\._?note", ast.unparse(node.func)
        ):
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


def test_the_python_reference_shows_each_public_name():
    exported = {f"{module.__name__}.{name}" for module in MODULES for name in exports(module)}
    assert set(shown()) == exported


def test_examples_import_only_public_names():
    docstrings = (entry.value.__doc__ for entry in shown().values())
    text = "\n".join([*map(read, PAGES), *docstrings])
    imports = re.findall(r"from (fewest[\w.]*) import (.+)", text)
    used = {f"{module}.{name}" for module, names in imports for name in names.split(", ")}
    assert used - set(shown()) - {module.__name__ for module in MODULES} == set()


def test_the_manual_is_short():
    assert sum(len(read(page).split()) for page in [*PAGES, PYTHON_REFERENCE]) <= 20_000


def test_one_version_is_named_everywhere():
    version = tomllib.loads(read(ROOT / "pyproject.toml"))["project"]["version"]
    assert f"\nversion: {version}\n" in read(ROOT / "CITATION.cff")
    assert re.findall(r"^## (.*)", read(ROOT / "CHANGELOG.md"), re.MULTILINE)[0] == version
    assert f"`version`, now {VERSION};" in read(ROOT / "docs/saved-runs.md")


def test_the_reference_lists_the_keys_of_a_selection():
    table = {"x": [row / 7 for row in range(40)], "y": [0.3 * row + row % 3 for row in range(40)]}
    result = fewest.select(table, "y", models="ridge", effort="quick", assess="none")
    assert set(first_cells(section(REFERENCE, "The JSON of `select`"))) == set(result.to_dict())
