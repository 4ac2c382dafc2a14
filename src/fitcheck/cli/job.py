"""Running an analysis for a command: progress on a terminal, then the report."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

import fitcheck
from fitcheck import progress
from fitcheck.cli.options import for_analysis
from fitcheck.cli.startup import defer_numpy_tools, tune_memory
from fitcheck.errors import FitcheckError
from fitcheck.report.document import Report

if TYPE_CHECKING:
    from rich.progress import Progress

_PATIENCE = 0.5


class Flagged(Exception):  # noqa: N818
    """The one cause of exit status 1."""


def run(
    command: str,
    file: str,
    options: dict[str, Any],
    describe: Callable[[Any], Report] | None = None,
    check: Callable[[Any], None] | None = None,
    **arguments: Any,
) -> Any:
    """Call the Python function of that name, and deliver its result."""
    from fitcheck.cli.output import Output
    from fitcheck.report.pages import report_of

    sources = list(filter(None, [file, options.get("test"), arguments.get("new")]))
    if sources.count("-") > 1:
        raise FitcheckError("Standard input can be only one of the two files.", "Name the other.")
    output = Output(options, sources)
    defer_numpy_tools()
    analysis = getattr(fitcheck, command)
    tune_memory()
    with _progress_bar():
        result = analysis(file, **arguments, **for_analysis(options))
    if check:
        check(result)
    output.deliver(
        result, describe or report_of, "prediction_data" if command == "predict" else "data"
    )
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
