"""The commands, gathered."""

from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

import fitcheck
from fitcheck.cli.command import Command, Group
from fitcheck.cli.greedy import GreedyCommand

COMMANDS = ("compare", "curve", "search", "diagnose", "score", "adjust", "columns")


def app_for(arguments: Sequence[str]) -> typer.Typer:
    """With only the command that the arguments call, if they do: typer builds all that it has."""
    app = typer.Typer(
        name="fitcheck",
        cls=Group,
        callback=_fitcheck,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        no_args_is_help=True,
        context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
    )
    for name in [name for name in COMMANDS if name in arguments[:1]] or COMMANDS:
        command = getattr(import_module(f"fitcheck.cli.{name}"), name)
        question = command.__doc__.partition("\n")[0]
        kind = GreedyCommand if name in ("compare", "score") else Command
        app.command(cls=kind, short_help=question)(command)
    return app


def _show_version(asked: bool) -> None:
    if asked:
        print(f"fitcheck {fitcheck.__version__}")
        raise typer.Exit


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
