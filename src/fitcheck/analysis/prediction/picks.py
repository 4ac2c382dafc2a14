"""A fair pick of rows from a stream, as many as a chart can show."""

import numpy as np

from fitcheck.arrays import Floats
from fitcheck.model import randomness


class Picks:
    """`values` has a row for each quantity, and keeps the order of the stream."""

    def __init__(self, quantities: int) -> None:
        self.values: Floats = np.empty((quantities, 0))
        self._tickets: Floats = np.empty(0)
        self._seen = 0

    def add(self, values: Floats) -> Floats:
        """Returns the values, for whatever else is to be done with them."""
        tickets = randomness.tickets(0, self._seen, values.shape[1])
        self._seen += values.shape[1]
        best = randomness.lowest(tickets)
        tickets = np.r_[self._tickets, tickets[best]]
        kept = randomness.lowest(tickets)
        self._tickets, self.values = (
            tickets[kept],
            np.hstack([self.values, values[:, best]])[:, kept],
        )
        return values
