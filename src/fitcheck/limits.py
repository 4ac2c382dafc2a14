"""The sizes past which fitcheck refuses, and the refusals."""

import math
import os
import re
import sys
from contextlib import suppress
from pathlib import Path

from fitcheck.errors import FitcheckError
from fitcheck.notes import counted

MAX_LINE_BYTES = 16 * 2**20
MAX_MODEL_COLUMNS = 2_000
MAX_EMPTY_CELLS = 3_000_000

_BYTES_PER_CELL, _BYTES_PER_ROW, _BYTES_PER_JOB = 9, 100, 60e6
"""Measured. A row also has its place in the file, its residuals and its leverages."""
_SMALL_JOB = 20e6
_RESERVED = 150e6
"""Threads, BLAS and later imports reserve this. Little is used, but `ulimit` counts it all."""
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def line_too_long(line: int) -> FitcheckError:
    return FitcheckError(
        f"Line {line} is longer than the limit of {MAX_LINE_BYTES >> 20} MB in one line.",
        "Check that the file is a table with a line for each row.",
    )


def too_many_columns() -> FitcheckError:
    return FitcheckError(
        f"The models need more than the limit of {MAX_MODEL_COLUMNS:,} model columns.",
        "Use fewer features. A slope for each label takes a column for each.",
    )


def out_of_range() -> FitcheckError:
    return FitcheckError(
        "Some values are too large or too small to square.", "Rescale them, or use lower powers."
    )


def check_memory(rows: int, columns: int, text_bytes: float = 0) -> None:
    """Refuse a table that cannot be held, before the system ends the process without a word."""
    needed = rows * (columns * _BYTES_PER_CELL + _BYTES_PER_ROW) + text_bytes
    if needed < _SMALL_JOB or needed < (free := _free_memory() - _BYTES_PER_JOB):
        return
    width = f"{counted(columns, 'column')} of " if columns else ""
    fitting = _rounded(max(0.7 * rows * free / needed, 100))
    hint = f"Name fewer columns. Or give --skip-lines {fitting}- to use the first rows only."
    need, have = (max(size + _BYTES_PER_JOB, 0) / 1e6 for size in (needed, free))
    raise FitcheckError(
        f"There is not enough memory: {width}about {_rounded(rows):,} rows need {need:,.0f} MB, "
        f"and {have:,.0f} MB are free.",
        hint if free > 0 else "Free some, or raise the limit.",
    )


def _free_memory() -> float:
    """The least that the machine, a container and `ulimit` leave. Only Linux tells all that."""
    if sys.platform == "win32":
        return math.inf
    if sys.platform != "linux":
        return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    import resource

    sizes = _sizes_in("/proc/meminfo") | _sizes_in("/proc/self/status")
    free = [sizes.get("MemAvailable", math.inf)]
    for limit, used in ((resource.RLIMIT_AS, "VmSize"), (resource.RLIMIT_DATA, "VmData")):
        if (cap := resource.getrlimit(limit)[0]) != resource.RLIM_INFINITY:
            free.append(cap - sizes.get(used, 0) - _RESERVED)
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            free.append(int(Path(path).read_text()) - sizes.get("VmRSS", 0))
    return min(free)


def _sizes_in(path: str) -> dict[str, float]:
    with suppress(OSError):
        found = re.findall(r"(\w+):\s+(\d+) kB", Path(path).read_text(errors="replace"))
        return {name: 1024 * int(size) for name, size in found}
    return {}


def _rounded(count: float) -> int:
    return int(float(f"{count:.2g}"))
