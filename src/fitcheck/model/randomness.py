"""Random numbers that belong to a row's position, so that block sizes do not matter."""

import numpy as np
from scipy.special import ndtri

from fitcheck.arrays import Floats, Ints

_NOISE, _FOLDS, _SAMPLE = range(3)
_SAMPLE_ROWS = 2_000


def noise(seed: int, column: int, start: int, rows: int) -> Floats:
    """These rows of a standard normal column."""
    normal: Floats = ndtri(_uniform([seed, _NOISE, column], start, rows) + 2.0**-55)
    return normal


def folds(seed: int, count: int, start: int, rows: int) -> Ints:
    """The folds of these rows. Every run of `count` rows is dealt out once, shuffled."""
    skipped = start % count
    runs = -(-(skipped + rows) // count)
    draws = _uniform([seed, _FOLDS], start - skipped, runs * count).reshape(runs, count)
    return draws.argsort(axis=1).ravel()[skipped : skipped + rows]


def tickets(start: int, rows: int) -> Floats:
    """A lottery ticket for each of these rows: the lowest tickets make a fair sample."""
    return _uniform([0, _SAMPLE], start, rows)


def lowest(tickets: Floats) -> Ints:
    """The positions of the tickets that make the sample."""
    if len(tickets) <= _SAMPLE_ROWS:
        return np.arange(len(tickets))
    return np.sort(tickets.argpartition(_SAMPLE_ROWS)[:_SAMPLE_ROWS])


def _uniform(stream: list[int], start: int, count: int) -> Floats:
    return np.random.Generator(np.random.PCG64(stream).advance(start)).random(count)
