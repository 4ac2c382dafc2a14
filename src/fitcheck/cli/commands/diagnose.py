"""fitcheck diagnose"""

from typing import Any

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
def diagnose(
    file: File,
    target: Target,
    features: Features = ".",
    **options: Any,
) -> None:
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
