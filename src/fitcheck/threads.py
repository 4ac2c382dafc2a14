"""Working on several slices at once, with results that do not depend on the core count."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import chain, islice
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")
WORKERS = min(os.cpu_count() or 1, 4)  # more would mostly wait for the GIL

_in_charge_of_blas = threading.Lock()


def ordered_map(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like map(), on threads, reading only a few items ahead."""
    pending: deque[Future[R]] = deque()
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) < 2:  # a small job is over before a thread has started
        yield from map(function, first)
        return
    with ThreadPoolExecutor(WORKERS, initializer=_prepare_worker, initargs=(np.geterr(),)) as pool:
        for item in chain(first, items):
            pending.append(pool.submit(function, item))
            if len(pending) > WORKERS + 1:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread: its threads would fight ours and change the last digits.

    Only the first of any overlapping calls does so. Another would take 1 for the caller's own
    setting, and threadpoolctl lets only the thread that set a limit lift it.
    """
    if not _in_charge_of_blas.acquire(blocking=False):
        yield
        return
    try:
        with _blas().limit(limits=1):
            yield
    finally:
        _in_charge_of_blas.release()


def _prepare_worker(on_overflow: Any) -> None:
    """NumPy's error handling belongs to each thread, as does BLAS under OpenMP or MKL."""
    np.seterr(**on_overflow)
    _blas().select(threading_layer="openmp", internal_api="mkl").limit(limits=1)


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")
