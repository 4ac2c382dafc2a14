"""Long jobs say how far they are, to whoever listens."""

from collections.abc import Callable
from contextvars import ContextVar

listener: ContextVar[Callable[[str, float | None], None] | None] = ContextVar(
    "listener", default=None
)


def report(task: str, share_done: float | None) -> None:
    """Tell the listener, if any. The share is None where the end is not known."""
    if listen := listener.get():
        listen(task, share_done)
