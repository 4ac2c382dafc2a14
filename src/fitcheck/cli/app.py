"""The commands, gathered."""

from typing import Annotated

import typer

import fitcheck
from fitcheck.cli.adjust import adjust
from fitcheck.cli.columns import columns
from fitcheck.cli.compare import compare
from fitcheck.cli.curve import curve
from fitcheck.cli.diagnose import diagnose
from fitcheck.cli.greedy import GreedyCommand
from fitcheck.cli.score import score
from fitcheck.cli.search import search
from fitcheck.cli.streams import Command, Group

app = typer.Typer(
    name="fitcheck",
    cls=Group,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    no_args_is_help=True,
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
)
for command in (compare, curve, search, diagnose, score, adjust, columns):
    question = (command.__doc__ or "").partition("\n")[0]
    greedy = GreedyCommand if command in (compare, score) else Command
    app.command(cls=greedy, short_help=question)(command)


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
