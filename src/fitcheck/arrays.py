"""Names for the kinds of array in use, and a few things that many modules do with one."""

from collections.abc import Sequence
from typing import TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Ints = NDArray[np.signedinteger]
Mask = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Array = TypeVar("Array", bound=np.ndarray)
_SCOUTS = 1_000


def extremes(values: Floats) -> tuple[float, float]:
    """The lowest and the highest value, gaps aside. With none, the lowest is the higher."""
    low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    return float(low), float(high)


def largest(values: Floats, count: int) -> Ints:
    """The positions of the largest values, from the top. The earliest comes first on a tie.

    They are at least as large as the largest of a few, which rules out nearly all the rest.
    """
    some = np.sort(values[:: max(len(values) // (_SCOUTS * count), 1)])
    rows = np.flatnonzero(values >= some[-count:][0]) if len(some) else np.arange(0)
    return rows[(-values[rows]).argsort(kind="stable")[:count]]


def picked(values: Array, rows: Ints) -> Array:
    """The values at rising positions: a view, and not a copy, where those follow each other."""
    is_run = len(rows) and rows[-1] - rows[0] == len(rows) - 1
    return cast(Array, values[rows[0] : rows[-1] + 1] if is_run else values[rows])


def combinations_of(columns: Sequence[np.ndarray]) -> tuple[Ints, Floats]:
    """The number of each row's combination, and a row of values for each of those."""
    import pandas as pd

    codes, distinct = pd.factorize(columns[0])
    found = distinct[:, None]
    for column in columns[1:]:
        own_codes, distinct = pd.factorize(column)
        codes, pairs = pd.factorize(codes * len(distinct) + own_codes)
        found = np.column_stack([found[pairs // len(distinct)], distinct[pairs % len(distinct)]])
    return codes, found
