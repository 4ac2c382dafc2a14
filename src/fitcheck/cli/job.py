"""Running an analysis for a command: progress on a terminal, then the report."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from fitcheck import progress
from fitcheck.cli.options import for_analysis
from fitcheck.cli.startup import tune_memory
from fitcheck.errors import FitcheckError

if TYPE_CHECKING:
    from rich.progress import Progress

R = TypeVar("R")
_PATIENCE = 0.5


class Flagged(Exception):  # noqa: N818
    """The one cause of exit status 1."""


class Job:
    """The output options are checked at once, before the slow imports and the run."""

    def __init__(self, options: dict[str, Any], *files: str | None) -> None:
        from fitcheck.cli.output import Output

        sources = list(filter(None, [*files, options.get("test")]))
        if sources.count("-") > 1:
            raise FitcheckError(
                "Standard input can be only one of the two files.", "Name the other."
            )
        self.deliver, self._options = Output(options, sources).deliver, for_analysis(options)

    def run(self, analysis: Callable[..., R], *arguments: Any, **own: Any) -> R:
        tune_memory()
        with _progress_bar():
            return analysis(*arguments, **own, **self._options)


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
