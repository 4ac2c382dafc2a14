"""What fitcheck's commands do differently from typer's."""

import inspect
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Union, cast, get_args, get_origin

from typer.core import TyperCommand, TyperGroup

from fitcheck.cli.startup import import_leanly
from fitcheck.cli.streams import encodable


class _Shared:
    """For a command and the group alike. typer's common base class is private."""

    def get_help(self, ctx: Any) -> str:
        return encodable(cast(TyperCommand, super()).get_help(ctx))

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _spare_pydantic(self, ctx)
        return cast(TyperCommand, super()).parse_args(ctx, args)


class Command(_Shared, TyperCommand):
    def invoke(self, ctx: Any) -> Any:
        if "file" in ctx.params:
            import_leanly()
        return super().invoke(ctx)


class Group(_Shared, TyperGroup):
    pass


def _spare_pydantic(command: Any, ctx: Any) -> None:
    """typer imports pydantic to convert any value, even None, which doubles its start-up."""
    declared = inspect.signature(command.callback).parameters.values()
    kinds = {each.name: next(iter(get_args(each.annotation)), None) for each in declared}
    for parameter in command.get_params(ctx):
        kind = kinds.get(parameter.name)
        if get_origin(kind) in (Union, UnionType):
            (kind,) = set(get_args(kind)) - {NoneType}
        parameter.process_value = partial(_converted, parameter, kind)


def _converted(parameter: Any, kind: Any, ctx: Any, value: Any) -> Any:
    """The value, if its type takes it as it is. The rest, and every error, is left to typer."""
    if value is None and not parameter.required:
        return None
    if value is not None and kind in (str, int, float, Path, list[str]):
        with suppress(ValueError):
            return kind(value)
    if value in get_args(kind):
        return value
    return type(parameter).process_value(parameter, ctx, value)
