"""Measured settings for the command's own process, where start-up is most of a small job."""

import gc
import os
import signal
import sys

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def tune_process() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # unused threads are slow to start
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # its own keeps far more
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # typer's would search every package
    gc.set_threshold(0)  # imports make many objects and no garbage
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)


def tune_memory() -> None:
    """For the job itself, once the imports are done."""
    import ctypes

    gc.freeze()
    gc.set_threshold(200_000, 20, 20)
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_ARENA_MAX, 1)  # glibc would keep 15 MB of spare blocks for each thread
        # By default it would hand each block back to the system, and fault it in again.
        mallopt(_M_MMAP_THRESHOLD, 2**25)
        mallopt(_M_TRIM_THRESHOLD, 2**27)
