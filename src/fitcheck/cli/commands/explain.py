"""fitcheck explain"""

from typing import Annotated, Any

from typer import Option

import fitcheck
from fitcheck.cli.job import Job
from fitcheck.cli.options import EVERY_OPTION, Features, File, Target, with_options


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
