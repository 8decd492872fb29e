"""What the manual shows, as plain data: signatures, attributes, flags and JSON keys.

``python -m tests.promises.interface`` adds what is new to ``released.json``. Run it for a release.
"""

import contextlib
import dataclasses
import inspect
import io
import json
import re
import shlex
import tempfile
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from fewest.cli.app import command_line, dispatch
from tests.api.samples import customers

RELEASED = Path(__file__).with_name("released.json")
PACKAGES = ("ranking", "report", "search", "stats", "tables", "theory", "assessment.diagnosis")
MODULES = [import_module(name) for name in ("fewest", *(f"fewest.{own}" for own in PACKAGES))]
PYTHON_REFERENCE = Path(__file__).parents[2] / "docs/python.rst"
DIRECTIVE = re.compile(r"^\.\. (\w+):: ([\w.]+)(\(\))?\n((?: +:.*\n)*)", re.MULTILINE)
OPTION = re.compile(r":([\w-]+): ?(.*)")
TABLE, QUICK = "train.csv --target left", "--effort quick --jobs 1"
COMMAND_LINES = {
    "select --dry-run": f"select {TABLE} --models ridge {QUICK} --dry-run",
    "select": f"select {TABLE} --models ridge {QUICK} --max-features 2 --out run",
    "evaluate": "evaluate run later.csv",
    "rank": f"rank {TABLE}",
    "assess": f"assess {TABLE} --model ridge --method holdout --permutations 1 {QUICK}",
    "compare": f"compare {TABLE} --models GaussianNB,SVC --method holdout {QUICK}",
    "diagnose": f"diagnose {TABLE} --model tree --resamples 2 --jobs 1",
    "plan": "plan --rows 2000 --columns 100 --max-features 5",
}


class Entry(NamedTuple):
    value: object
    has_signature: bool
    members: set[str]


def exports(module):
    return set(module.__all__) - set(PACKAGES)


def shown():
    """What the directives of the Python reference put on the page, by full name."""
    found, text = {}, PYTHON_REFERENCE.read_text(encoding="utf-8")
    for directive, name, brackets, lines in DIRECTIVE.findall(text):
        options = {key: set(value.split(", ")) for key, value in OPTION.findall(lines)}
        left_out = options.get("exclude-members", set())
        if directive.endswith("module"):
            module = import_module(name)
            names = exports(module) - left_out if directive == "automodule" else ()
        else:
            names = [name]
        for own in names:
            value, members = getattr(module, own), set()
            if inspect.isclass(value):
                listed = options.get("members", set())
                members = (all_members(value) if listed == {""} else listed) - left_out
                members |= documented_attributes(value)
            found[f"{module.__name__}.{own}"] = Entry(value, not brackets, members)
    return found


def documented_attributes(kind):
    section = re.search(r"^Attributes\n-+\n(.*?)(\n\n|\Z)", inspect.getdoc(kind), re.M | re.S)
    heads = re.findall(r"^\w[\w, ]*", section[1] if section else "", re.M)
    return {name.strip() for head in heads for name in head.split(",")}


def parameters(function):
    """Each parameter in words. One that may be given by position has its place."""
    try:
        listed = inspect.signature(function).parameters.values()
    except ValueError:
        return []
    return [
        each.name
        + (f" at {place}" if each.kind is each.POSITIONAL_OR_KEYWORD else "")
        + ("" if each.default is each.empty else f" = {each.default!r}")
        for place, each in enumerate(listed)
    ]


def all_members(kind):
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    return {name for name in dir(kind) if name[0] != "_"} | {field.name for field in fields}


def signatures():
    found = {}
    for name, (value, has_signature, members) in shown().items():
        found[name] = parameters(value) if has_signature else []
        if inspect.isclass(value):
            found[f"{name}.*"] = sorted(members)
            for member in members:
                method = getattr(value, member, None)
                if inspect.isfunction(method) and method.__module__.startswith("fewest."):
                    found[f"{name}.{member}"] = parameters(method)
    return found


def flags():
    return {
        name: [
            f"{flag} = {None if each.required else each.default!r}"
            for each in command.params
            for flag in (*each.opts, *each.secondary_opts)
        ]
        for name, command in command_line().commands.items()
    }


def key_paths(value, above=""):
    """Keys under ``frequencies`` and ``by_column`` are columns, and under ``setting`` a model's."""
    if isinstance(value, list):
        return {path for each in value for path in key_paths(each, above)}
    if not isinstance(value, dict) or above.endswith(("frequencies.", "by_column.", "setting.")):
        return set()
    inner = (key_paths(each, f"{above}{key}.") for key, each in value.items())
    return {above + key for key in value}.union(*inner)


def json_keys():
    found = {}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        customers().write_csv("train.csv")
        customers(50, seed=1).write_csv("later.csv")
        for name, line in COMMAND_LINES.items():
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                dispatch([*shlex.split(line), "--json"])
            found[name] = sorted(key_paths(json.loads(printed.getvalue())))
    return found


PARTS = {"signatures": signatures, "flags": flags, "json_keys": json_keys}

if __name__ == "__main__":
    released = json.loads(RELEASED.read_text()) if RELEASED.exists() else {}
    for part, describe in PARTS.items():
        known = released.setdefault(part, {})
        for name, items in describe().items():
            known[name] = list(dict.fromkeys([*known.get(name, ()), *items]))
    RELEASED.write_text(json.dumps(released, indent=1, sort_keys=True) + "\n")
