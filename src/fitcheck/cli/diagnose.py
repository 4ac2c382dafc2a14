"""fitcheck diagnose"""

from functools import partial
from typing import Annotated, Any

from typer import Option

import fitcheck
from fitcheck.cli.job import run
from fitcheck.cli.options import FITTING, OUTPUT, PLOT, READING, File, Target, with_options


@with_options(FITTING, OUTPUT, PLOT, READING)
def diagnose(
    file: File,
    target: Target,
    features: Annotated[
        str, Option("--features", "-f", metavar="A,B,C", help="The features of the model.")
    ],
    robust: Annotated[bool, Option("--robust", help="Use HC3 standard errors.")] = False,
    **options: Any,
) -> None:
    """Can I trust this one model?

    Gives its coefficients, overlapping features, residual checks and most
    influential rows.

    \b
    Example:
      fitcheck diagnose sales.csv --target sales --features adwords,season
    """
    from fitcheck.report.pages.diagnose import report

    analysis = partial(fitcheck.diagnose, target=target, features=features, robust=robust)
    run(analysis, report, file, options)
