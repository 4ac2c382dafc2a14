"""fitcheck compare"""

from typing import Annotated, Any

from typer import Option

import fitcheck
from fitcheck.cli.job import Flagged, Job
from fitcheck.cli.options import (
    EVERY_OPTION,
    File,
    Target,
    with_options,
)
from fitcheck.errors import FitcheckError


@with_options(EVERY_OPTION)
def compare(
    file: File,
    target: Target,
    models: Annotated[
        list[str] | None,
        Option(
            "--models", "-m", metavar="MODEL...", help="Lists of features. Default: all, as '.'."
        ),
    ] = None,
    coefficients: Annotated[
        bool, Option("--coefficients", help="Add the coefficients, side by side.")
    ] = False,
    by: Annotated[
        str, Option(metavar="NAME", help="Choose by adj-r2, aic, aicc, bic, cv or test.")
    ] = "adj-r2",
    keep: Annotated[
        list[str] | None, Option(metavar="A,B", help="Features that are never to be dropped.")
    ] = None,
    fail_on_flag: Annotated[
        bool, Option("--fail-on-flag", help="Exit with status 1 if a feature is flagged.")
    ] = False,
    **options: Any,
) -> None:
    """Which of these models is best, and which features only look useful?

    A feature is flagged when it raises R² but lowers adjusted R².

    A model is a comma-separated list of features. "base=a,b" names it, "+c" is
    the previous model plus c, "." is every usable column, and ".,-c" all but c.
    A feature is a column or a term, such as log(x), poly(x,3), a*b, a/b, cat(x),
    month(d) or lag(x).

    \b
    Example:
      fitcheck compare sales.csv --target sales --models "email,adwords" "+season"
    """
    job = Job(options, file)
    from fitcheck.report.pages.compare import report

    kept = ",".join(keep or [])
    result = job.run(
        fitcheck.compare, file, target, models or ".", by=by, keep=kept, coefficients=coefficients
    )
    if fail_on_flag and all(model.f is None for model in result.models):
        causes = " ".join(note.message for note in result.notes)  # a gate must not pass unseen
        raise FitcheckError(f"No model can be judged on these {result.rows.used:,} rows.", causes)
    job.deliver(result, report)
    effects = (effect for model in result.models for effect in model.effects)
    if fail_on_flag and any(e.verdict == "flagged" and not e.is_kept for e in effects):
        raise Flagged
