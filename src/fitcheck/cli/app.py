"""The commands, gathered."""

from importlib import import_module
from typing import Annotated

import typer

import fitcheck
from fitcheck.cli.command import Command, Group

COMMANDS = ("compare", "diagnose", "search", "predict", "curve", "score", "adjust", "columns")

app = typer.Typer(
    name="fitcheck",
    cls=Group,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    no_args_is_help=True,
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"fitcheck {fitcheck.__version__}")
        raise typer.Exit


@app.callback()
def _fitcheck(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Find the features that raise R² but lower adjusted R².

    \b
    Example:
      fitcheck compare sales.csv --target sales --models "email,adwords" "+season"
    """


for _name in COMMANDS:
    _command = getattr(import_module(f"fitcheck.cli.commands.{_name}"), _name)
    app.command(cls=Command, short_help=_command.__doc__.partition("\n")[0])(_command)
