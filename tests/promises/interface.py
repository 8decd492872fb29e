"""The public interface as plain data: signatures, attributes, flags and JSON keys.

``python -m tests.promises.interface`` adds what is new to ``released.json``. Run it for a release.
"""

import contextlib
import dataclasses
import inspect
import io
import json
import shlex
import tempfile
from importlib import import_module
from pathlib import Path

from fewest.cli.app import command_line, dispatch
from tests.api.samples import customers

RELEASED = Path(__file__).with_name("released.json")
PACKAGES = ("ranking", "report", "search", "stats", "tables", "theory", "assessment.diagnosis")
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


def public_objects():
    for module in map(import_module, ["fewest", *(f"fewest.{each}" for each in PACKAGES)]):
        for name in set(module.__all__) - set(PACKAGES):
            yield f"{module.__name__}.{name}", getattr(module, name)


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


def members(kind):
    """What a class of ours offers, apart from what it inherits from other libraries."""
    ours = (vars(each) for each in kind.__mro__ if each.__module__.startswith("fewest."))
    names = {name for each in ours for name in each if not name.startswith(("_", "set_"))}
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    return names | {each.name for each in fields}


def signatures():
    found = {}
    for name, value in public_objects():
        found[name] = parameters(value)
        if inspect.isclass(value):
            found[f"{name}.*"] = sorted(members(value))
            methods = ((each, getattr(value, each, None)) for each in members(value))
            found |= {f"{name}.{n}": parameters(m) for n, m in methods if inspect.isfunction(m)}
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
    """The keys of ``frequencies`` are the user's columns, and those of ``setting`` a model's."""
    if isinstance(value, list):
        return {path for each in value for path in key_paths(each, above)}
    if not isinstance(value, dict) or above.endswith(("frequencies.", "setting.")):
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
