"""fitcheck search"""

import shlex
from typing import Annotated, Any, Literal

from typer import Option

from fitcheck.cli.job import run
from fitcheck.cli.options import (
    FITTING,
    JUDGING,
    PLOT,
    READING,
    ROWS,
    Candidates,
    File,
    Target,
    as_arguments,
    with_options,
)
from fitcheck.report.document import Report


@with_options(PLOT | ROWS | JUDGING | FITTING | READING)
def search(
    file: File,
    target: Target,
    features: Candidates = None,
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
    top: Annotated[int, Option(metavar="N", help="How many runners-up to list.")] = 3,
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

    def describe(result: Any) -> Report:
        from fitcheck.report.pages.search import report

        call = ["fitcheck", "compare", file, "--target", target, *as_arguments(options)]
        command = shlex.join([*call, "--models", *result.finalists]) if result.finalists else ""
        return report(result, command)

    limits: dict[str, Any] = {"max_size": max_size, "top": top, "time_limit": time_limit}
    kept = ",".join(keep or [])
    run(
        "search",
        file,
        options,
        describe,
        target=target,
        features=features,
        keep=kept,
        by=by,
        **limits,
    )
