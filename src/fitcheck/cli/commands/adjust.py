"""fitcheck adjust"""

from typing import Annotated, Any

from typer import Option

import fitcheck
from fitcheck.cli.options import OUTPUT, with_options


@with_options(OUTPUT)
def adjust(
    r2: Annotated[float, Option("--r2", metavar="R2", help="The model's R², up to 1.")],
    rows: Annotated[int, Option(metavar="N", help="The rows that it was fitted on.")],
    predictors: Annotated[int, Option(metavar="P", help="Its coefficients, less the intercept.")],
    **options: Any,
) -> None:
    """What is the adjusted R² for these figures?

    \b
    Example:
      fitcheck adjust --r2 0.8 --rows 30 --predictors 5
    """
    from fitcheck.cli.output import Output
    from fitcheck.report.pages.adjust import report

    Output(options).deliver(fitcheck.adjust(r2, rows, predictors), report)
