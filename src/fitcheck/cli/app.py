"""The commands, gathered."""

from typing import Annotated

import typer

import fitcheck
from fitcheck.cli.arguments import Command, Group
from fitcheck.cli.commands import COMMANDS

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
    Choose a model, check it, see what it says, and use it:
      fitcheck compare  sales.csv -t sales -m "email,adwords" "adwords,season"
      fitcheck diagnose sales.csv -t sales -f adwords,season
      fitcheck explain  sales.csv -t sales -f adwords,season -o report.html
      fitcheck predict  sales.csv -t sales -f adwords,season --new plan.csv
    """


for _command in COMMANDS:
    app.command(cls=Command, short_help=str(_command.__doc__).partition("\n")[0])(_command)
