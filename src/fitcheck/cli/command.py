"""What fitcheck's commands do differently from typer's: grouped help, and stricter options."""

from collections import Counter, defaultdict
from typing import Any

from typer.core import TyperCommand, TyperGroup

from fitcheck.cli.greedy import regrouped
from fitcheck.cli.streams import encodable
from fitcheck.errors import FitcheckError

_ONLY_ONCE = {"target", "features", "actual", "weights", "cluster", "time", "test", "new"}
"""If the last of these won, the result would quietly be another one."""


class Command(TyperCommand):
    def get_help(self, ctx: Any) -> str:
        return encodable(super().get_help(ctx))

    def format_options(self, ctx: Any, formatter: Any) -> None:
        groups = defaultdict(list)
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                groups[getattr(parameter, "rich_help_panel", None) or "Options"].append(record)
        for title, records in groups.items():
            with formatter.section(title):
                formatter.write_dl(records)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:
            options = (each for each in self.get_params(ctx) if not getattr(each, "is_flag", True))
            args = regrouped(args, {name for option in options for name in option.opts})
            _, _, order = self.make_parser(ctx).parse_args(list(args))
            for name, count in Counter(parameter.name for parameter in order).items():
                if count > 1 and name in _ONLY_ONCE:
                    raise FitcheckError(f"--{name} is given {count} times.", "Give it once.")
        return super().parse_args(ctx, args)


class Group(TyperGroup):
    def get_help(self, ctx: Any) -> str:
        return encodable(super().get_help(ctx))
