"""fitcheck compare"""

from functools import partial
from typing import Annotated, Any

import typer

import fitcheck
from fitcheck.cli.job import run
from fitcheck.cli.options import FITTING, OUTPUT, PLOT, READING, File, Target, with_options


@with_options(FITTING, OUTPUT, PLOT, READING)
def compare(
    file: File,
    target: Target,
    models: Annotated[
        list[str],
        typer.Option("--models", "-m", metavar="MODEL...", help="One or more lists of features."),
    ],
    fail_on_flag: Annotated[
        bool, typer.Option("--fail-on-flag", help="Exit with status 1 if a feature is flagged.")
    ] = False,
    **options: Any,
) -> None:
    """Which of these models is best, and which features only look useful?

    A feature is flagged when it raises R² but lowers adjusted R².

    A model is a comma-separated list of features. "base=a,b" names it, "+c" is
    the previous model plus c, "." is every usable column, and ".,-c" all but c.
    A feature is a column or a term: log(x), sqrt(x), x^2, poly(x,3) or a:b.

    \b
    Example:
      fitcheck compare sales.csv --target sales --models "email,adwords" "+season"
    """
    from fitcheck.report.pages.compare import report

    result = run(partial(fitcheck.compare, target=target, models=models), report, file, options)
    if fail_on_flag and result.flagged:
        raise typer.Exit(1)
