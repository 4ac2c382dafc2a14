"""Running an analysis for a command: progress on a terminal, then the report."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from fitcheck import progress
from fitcheck.analysis.result import Result
from fitcheck.cli.options import for_analysis
from fitcheck.cli.startup import tune_memory
from fitcheck.report.document import Report

if TYPE_CHECKING:
    from rich.progress import Progress

R = TypeVar("R", bound=Result)
_PATIENCE = 0.5


def run(
    analysis: Callable[..., R], describe: Callable[[R], Report], file: str, options: dict[str, Any]
) -> R:
    """Call the analysis on the file with the shared options, and deliver its result."""
    from fitcheck.cli.output import Output

    output = Output(options, file)
    tune_memory()
    with _progress_bar():
        result = analysis(file, **for_analysis(options))
    output.deliver(result, describe)
    return result


@contextmanager
def _progress_bar() -> Iterator[None]:
    """A bar on stderr that appears once a job has taken a while, and leaves no trace."""
    started = time.monotonic()
    bars: dict[str, Progress] = {}
    showing = ExitStack()

    def listen(task: str, share_done: float | None) -> None:
        if time.monotonic() - started < _PATIENCE:
            return
        if task not in bars:
            from rich.console import Console
            from rich.progress import Progress

            showing.close()
            bars[task] = Progress(
                console=Console(stderr=True), transient=True, redirect_stdout=False
            )
            showing.enter_context(bars[task]).add_task(
                task, total=None if share_done is None else 1
            )
        bars[task].update(bars[task].task_ids[0], completed=share_done)

    token = progress.listener.set(listen if sys.stderr.isatty() else None)
    with showing:
        try:
            yield
        finally:
            progress.listener.reset(token)
