"""fitcheck columns"""

from typing import Any

import fitcheck
from fitcheck.cli.job import Job
from fitcheck.cli.options import OUTPUT, READING, File, with_options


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
