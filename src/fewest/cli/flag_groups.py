"""Flags that always come together, and reach a command as one argument."""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, get_args

Command = Callable[..., None]


def flag_group(
    name: str, flags: Mapping[str, Any], gather: Callable[..., Any]
) -> Callable[[Command], Command]:
    """A decorator that replaces the parameter ``name`` by ``flags``, given as names and types.

    The command gets what ``gather`` makes of their values. A flag that may be None is optional.
    """

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_flags(**arguments: Any) -> None:
            gathered = gather(**{flag: arguments.pop(flag) for flag in flags})
            command(**arguments, **{name: gathered})

        parameters = [
            parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
            for own in inspect.signature(command).parameters.values()
            for parameter in (map(_parameter, flags, flags.values()) if own.name == name else [own])
        ]
        with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_flags.__annotations__ = {each.name: each.annotation for each in parameters}
        return with_flags

    return decorate


def _parameter(name: str, kind: Any) -> inspect.Parameter:
    default = None if type(None) in get_args(get_args(kind)[0]) else inspect.Parameter.empty
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind)
