"""fitcheck search"""

import shlex
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any, Literal

from typer import Option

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
    as_arguments,
    with_options,
)


@with_options(FITTING, OUTPUT, PLOT, READING)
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
        Literal["adj-r2", "aic", "bic", "cp"],
        Option(metavar="NAME", help="Choose by adj-r2, aic, bic or cp."),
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
    from fitcheck.report.pages.search import report

    def command(finalists: Sequence[str]) -> str:
        call = ["fitcheck", "compare", file, "--target", target, *as_arguments(options)]
        return shlex.join([*call, "--models", *finalists]) if finalists else ""

    analysis = partial(
        fitcheck.search,
        target=target,
        features=features,
        keep=",".join(keep or []),
        max_size=max_size,
        by=by,
        top=top,
        time_limit=time_limit,
    )
    run(analysis, lambda result: report(result, command(result.finalists)), file, options)
