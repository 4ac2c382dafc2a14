"""fitcheck search"""

from typing import Annotated, Any, Literal

from typer import Option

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
def search(
    file: File,
    target: Target,
    features: Features = ".",
    keep: Annotated[
        list[str] | None, Option(metavar="A,B", help="Features that every subset holds.")
    ] = None,
    max_size: Annotated[
        int | None, Option(metavar="K", help="The most features in a subset.")
    ] = None,
    by: Annotated[
        Literal["adj-r2", "aic", "aicc", "bic", "cp"],
        Option(metavar="NAME", help="Choose by adj-r2, aic, aicc, bic or cp."),
    ] = "adj-r2",
    top: Annotated[int | None, Option(metavar="N", help="List so many runners-up.")] = None,
    time_limit: Annotated[
        float, Option(metavar="SECONDS", help="Then settle for the best found so far.")
    ] = 60,
    **options: Any,
) -> None:
    """Which features should I use?

    Finds the best subset of each size, and proves that none is better.

    \b
    Example:
      fitcheck search sales.csv --target sales --keep season --by bic
    """
    job = Job(options, file)
    from fitcheck.report.pages.search import report

    limits = {"max_size": max_size, "top": top, "time_limit": time_limit}
    kept = ",".join(keep or [])
    result = job.run(fitcheck.search, file, target, features, keep=kept, by=by, **limits)
    job.deliver(result, report)
