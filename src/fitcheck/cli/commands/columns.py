"""fitcheck columns"""

from typing import Any

from fitcheck.cli.job import run
from fitcheck.cli.options import (
    OUTPUT,
    READING,
    File,
    with_options,
)


@with_options(OUTPUT | READING)
def columns(file: File, **options: Any) -> None:
    """What is in this file, and how was it read?

    \b
    Example:
      fitcheck columns sales.csv
    """
    run("columns", file, options)
