"""fitcheck predict"""

from typing import Annotated, Any

from typer import Option

import fitcheck
from fitcheck.cli.job import Job
from fitcheck.cli.options import (
    FITTING,
    PLOT,
    READING,
    ROWS,
    Features,
    File,
    Target,
    with_options,
)


@with_options(PLOT | ROWS | FITTING | READING)
def predict(
    file: File,
    target: Target,
    features: Features = ".",
    new: Annotated[
        str | None, Option(metavar="FILE", help="The rows to predict. Default: those of FILE.")
    ] = None,
    **options: Any,
) -> None:
    """What does this model expect for these rows?

    As CSV, every row keeps its own cells and gains a prediction, its 95%
    interval and its residual.

    \b
    Example:
      fitcheck predict sales.csv -t sales -f adwords,season --new plan.csv -o out.csv
    """
    job = Job(options, file, new)
    from fitcheck.report.formats.predictions import predictions_as
    from fitcheck.report.pages.predict import report

    job.deliver(job.run(fitcheck.predict, file, target, features, new=new), report, predictions_as)
