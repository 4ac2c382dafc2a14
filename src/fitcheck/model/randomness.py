"""All that is random, from one seed. Each use has a stream of its own."""

import numpy as np
from scipy.special import ndtri

from fitcheck.arrays import Floats, Ints

_NOISE, _FOLDS, _PICKS, _RANKS = range(4)
_ROWS_TO_DRAW = 2_000


def noise(seed: int, column: int, rows: int) -> Floats:
    """A standard normal column."""
    uniform = np.random.default_rng([seed, _NOISE, column]).random(rows)
    return np.asarray(ndtri(uniform + 2.0**-55))  # never exactly 0


def folds(seed: int, count: int, rows: int) -> Ints:
    """The fold of each row. Every run of `count` rows is dealt out once, shuffled."""
    draws = np.random.default_rng([seed, _FOLDS]).random((-(-rows // count), count))
    return draws.argsort(axis=1).ravel()[:rows]


def ranks(seed: int, count: int) -> Ints:
    """0 to count - 1, shuffled."""
    return np.random.default_rng([seed, _RANKS]).permutation(count)


def picks(rows: int, most: int = _ROWS_TO_DRAW) -> Ints:
    """Some rows in their order. By default, as many as a chart can show."""
    if rows <= most:
        return np.arange(rows)
    return np.sort(np.random.default_rng([0, _PICKS]).choice(rows, most, replace=False))
