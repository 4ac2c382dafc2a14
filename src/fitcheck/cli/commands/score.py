"""fitcheck score"""

from typing import Annotated, Any

from typer import Option

import fitcheck
from fitcheck.cli.job import Job
from fitcheck.cli.options import PLOT, READING, ROWS, File, with_options


@with_options(PLOT | ROWS | READING)
def score(
    file: File,
    actual: Annotated[str, Option("--actual", "-a", metavar="COLUMN", help="The true values.")],
    predicted: Annotated[
        list[str],
        Option("--predicted", "-p", metavar="COLUMN...", help="One or more sets of predictions."),
    ],
    predictors: Annotated[
        int | None, Option(metavar="N", help="The model's predictors, for adjusted R².")
    ] = None,
    **options: Any,
) -> None:
    """How good are these predictions, from any kind of model?

    \b
    Example:
      fitcheck score sales.csv --actual sales --predicted forecast last_year
    """
    job = Job(options, file)
    from fitcheck.report.pages.score import report

    job.deliver(job.run(fitcheck.score, file, actual, predicted, predictors=predictors), report)
