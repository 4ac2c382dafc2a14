"""fitcheck curve"""

from typing import Annotated, Any

import typer

import fitcheck
from fitcheck.cli.job import Job
from fitcheck.cli.options import (
    EVERY_OPTION,
    Features,
    File,
    Target,
    with_options,
)


@with_options(EVERY_OPTION)
def curve(
    file: File,
    target: Target,
    features: Features = ".",
    noise: Annotated[int, typer.Option(metavar="N", help="Then add N columns of pure noise.")] = 0,
    **options: Any,
) -> None:
    """What happens as features, or pure noise, are added one by one?

    \b
    Example:
      fitcheck curve sales.csv --target sales --features adwords,season --noise 10
    """
    job = Job(options, file)
    from fitcheck.report.pages.curve import report

    job.deliver(job.run(fitcheck.curve, file, target, features, noise=noise), report)
