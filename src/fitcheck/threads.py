"""Working on several blocks at once, with results that do not depend on the core count."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import chain, islice
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")
WORKERS = min(os.cpu_count() or 1, 3)  # more would wait for the one thread that reads

_lock = threading.Lock()
_holders = 0
_limit = ExitStack()


def ordered_map(function: Callable[[T], R], items: Iterable[T], workers: int = 0) -> Iterator[R]:
    """Like map(), on threads, reading only a few items ahead. One worker also runs in order."""
    workers = workers or WORKERS
    pending: deque[Future[R]] = deque()
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) < 2:  # a small job is over before a thread has started
        yield from map(function, first)
        return
    with ThreadPoolExecutor(workers, initializer=_hold_own_blas) as pool:
        for item in chain(first, items):
            pending.append(pool.submit(function, item))
            if len(pending) > workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread: its threads would fight ours and change the last digits.

    Under OpenMP the setting belongs to each thread. Elsewhere it is the process's, so the last
    of any overlapping calls restores it.
    """
    global _holders
    per_thread, shared = _libraries()
    with _lock:
        if not _holders:
            _limit.enter_context(shared.limit(limits=1))
        _holders += 1
    try:
        with per_thread.limit(limits=1):
            yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.close()


def _hold_own_blas() -> None:
    """For a worker, whose setting ends with it."""
    if _holders:
        _libraries()[0].limit(limits=1)


@cache
def _libraries() -> tuple[Any, Any]:
    """The BLAS libraries with a setting for each thread, and the others. Finding them is slow."""
    blas = ThreadpoolController().select(user_api="blas")
    found = blas.info()
    per_thread = [each["filepath"] for each in found if _is_per_thread(each)]
    others = [each["filepath"] for each in found if not _is_per_thread(each)]
    return blas.select(filepath=per_thread), blas.select(filepath=others)


def _is_per_thread(library: dict[str, Any]) -> bool:
    return library.get("threading_layer") == "openmp" or library["internal_api"] == "mkl"
