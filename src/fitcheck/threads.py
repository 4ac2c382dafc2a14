"""Working on several blocks at once, with results that do not depend on the core count."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import TypeVar

from threadpoolctl import threadpool_limits

T = TypeVar("T")
R = TypeVar("R")
WORKERS = min(os.cpu_count() or 1, 3)  # more would wait for the one thread that reads
_AHEAD = 3

_lock = threading.Lock()
_holders = 0
_limit = ExitStack()


def ordered_map(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like map(), on threads, reading only a few items ahead."""
    pending: deque[Future[R]] = deque()
    with ThreadPoolExecutor(WORKERS) as pool:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > _AHEAD:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread: its threads would fight ours and change the last digits.

    The setting is process-wide, so the last of any overlapping calls restores it.
    """
    global _holders
    with _lock:
        if not _holders:
            _limit.enter_context(threadpool_limits(1, user_api="blas"))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.close()
