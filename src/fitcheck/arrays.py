"""Names for the kinds of array in use, and two questions that many modules ask of one."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Ints = NDArray[np.signedinteger]
Mask = NDArray[np.bool_]
Bytes = NDArray[np.uint8]


def extremes(values: Floats) -> tuple[float, float]:
    """The lowest and the highest value, gaps aside. With none, the lowest is the higher."""
    low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    return float(low), float(high)


def largest(values: Floats, count: int) -> Ints:
    """The positions of the largest values, from the top. The earliest comes first on a tie."""
    rows = np.arange(len(values))
    if len(values) > count:
        rows = np.flatnonzero(values >= np.partition(values, -count)[-count])
    return rows[(-values[rows]).argsort(kind="stable")[:count]]
