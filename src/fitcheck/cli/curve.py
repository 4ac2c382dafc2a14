"""fitcheck curve"""

from functools import partial
from typing import Annotated, Any

import typer

import fitcheck
from fitcheck.cli.job import run
from fitcheck.cli.options import (
    FITTING,
    OUTPUT,
    PLOT,
    READING,
    Candidates,
    File,
    Target,
    with_options,
)


@with_options(FITTING, OUTPUT, PLOT, READING)
def curve(
    file: File,
    target: Target,
    features: Candidates = None,
    noise: Annotated[int, typer.Option(metavar="N", help="Then add N columns of pure noise.")] = 0,
    **options: Any,
) -> None:
    """What happens as features, or pure noise, are added one by one?

    \b
    Example:
      fitcheck curve sales.csv --target sales --features adwords,season --noise 10
    """
    from fitcheck.report.pages.curve import report

    run(
        partial(fitcheck.curve, target=target, features=features, noise=noise),
        report,
        file,
        options,
    )
