"""Random numbers that belong to a row's position, so that block sizes do not matter."""

import numpy as np
from scipy.special import ndtri

from fitcheck.arrays import Floats, Ints

_NOISE, _FOLDS, _SAMPLE, _RANKS = range(4)
_ROWS_TO_DRAW = 2_000


def noise(seed: int, column: int, positions: Ints) -> Floats:
    """These rows of a standard normal column."""
    first = int(positions.min())
    uniform = _uniform([seed, _NOISE, column], first, int(positions.max()) + 1 - first)
    normal: Floats = ndtri(uniform[positions - first] + 2.0**-55)  # never exactly 0
    return normal


def folds(seed: int, count: int, start: int, rows: int) -> Ints:
    """The folds of these rows. Every run of `count` rows is dealt out once, shuffled."""
    skipped = start % count
    runs = -(-(skipped + rows) // count)
    draws = _uniform([seed, _FOLDS], start - skipped, runs * count).reshape(runs, count)
    return draws.argsort(axis=1).ravel()[skipped : skipped + rows]


def ranks(seed: int, count: int) -> Ints:
    """0 to count - 1, shuffled."""
    return np.random.default_rng([seed, _RANKS]).permutation(count)


def tickets(seed: int, start: int, count: int) -> Floats:
    """A lottery ticket for each of these rows or runs: the lowest tickets make a fair sample."""
    return _uniform([seed, _SAMPLE], start, count)


def lowest(tickets: Floats) -> Ints:
    """The positions of as many winning tickets as a chart can show."""
    if len(tickets) <= _ROWS_TO_DRAW:
        return np.arange(len(tickets))
    return np.sort(tickets.argpartition(_ROWS_TO_DRAW)[:_ROWS_TO_DRAW])


def _uniform(stream: list[int], start: int, count: int) -> Floats:
    return np.random.Generator(np.random.PCG64(stream).advance(start)).random(count)
