"""Each command's own options. Its page is imported on use, as that brings the slow libraries."""

from typing import Annotated, Any, Literal

from typer import Option

import fitcheck
from fitcheck.cli.job import Flagged, Job
from fitcheck.cli.options import (
    EVERY_OPTION,
    FITTING,
    OUTPUT,
    PLOT,
    READING,
    ROWS,
    Features,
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


@with_options(EVERY_OPTION)
def diagnose(file: File, target: Target, features: Features = ".", **options: Any) -> None:
    """Can I trust this one model?

    Gives its overlapping features, residual checks, coefficients and most
    influential rows.

    \b
    Example:
      fitcheck diagnose sales.csv --target sales --features adwords,season
    """
    job = Job(options, file)
    from fitcheck.report.pages.diagnose import report

    job.deliver(job.run(fitcheck.diagnose, file, target, features), report)


@with_options(EVERY_OPTION)
def explain(
    file: File,
    target: Target,
    features: Features = ".",
    per: Annotated[
        str | None, Option(metavar="COLUMN", help="Answer for each label of this column.")
    ] = None,
    scenarios: Annotated[
        list[str] | None,
        Option("--set", metavar="A=EXPR,...", help="A scenario: tv=tv*0.8,radio=0. Repeatable."),
    ] = None,
    **options: Any,
) -> None:
    """What does each column do to the target?

    Says so in sentences, in the target's units. -o FILE.html adds pictures.

    \b
    Example:
      fitcheck explain sales.csv -t sales -f adwords,price --set "price=price+1"
    """
    job = Job(options, file)
    from fitcheck.report.pages.explain import report

    job.deliver(job.run(fitcheck.explain, file, target, features, per=per, set=scenarios), report)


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


@with_options(EVERY_OPTION)
def curve(
    file: File,
    target: Target,
    features: Features = ".",
    noise: Annotated[int, Option(metavar="N", help="Then add N columns of pure noise.")] = 0,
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


@with_options(OUTPUT | READING)
def columns(file: File, **options: Any) -> None:
    """What is in this file, and how was it read?

    \b
    Example:
      fitcheck columns sales.csv
    """
    job = Job(options, file)
    from fitcheck.report.pages.columns import report

    job.deliver(job.run(fitcheck.columns, file), report)


COMMANDS = (compare, diagnose, explain, predict, search, curve, score, adjust, columns)
