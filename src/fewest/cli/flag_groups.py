"""Flags that always come together, and reach a command as one argument."""

import inspect
from collections.abc import Callable, Mapping
from copy import copy
from functools import wraps
from typing import Annotated, Any, get_args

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
        return _signed(with_flags, parameters)

    return decorate


def leading_with(*names: str) -> Callable[[Command], Command]:
    """A decorator that puts these flags first in the help, in a panel of their own."""

    def in_front(parameter: inspect.Parameter) -> inspect.Parameter:
        kind, flag = get_args(parameter.annotation)
        flag = copy(flag)  # Other commands share it.
        flag.rich_help_panel = "Most runs need only these"
        return parameter.replace(annotation=Annotated[kind, flag])

    def decorate(command: Command) -> Command:
        others = dict(inspect.signature(command).parameters)
        parameters = [*(in_front(others.pop(name)) for name in names), *others.values()]
        return _signed(command, parameters)

    return decorate


def _signed(command: Command, parameters: list[inspect.Parameter]) -> Command:
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def _parameter(name: str, kind: Any) -> inspect.Parameter:
    default = None if type(None) in get_args(get_args(kind)[0]) else inspect.Parameter.empty
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind)
