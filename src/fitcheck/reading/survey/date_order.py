"""Which of day, month and year comes first in a column's dates."""

import numpy as np

from fitcheck.arrays import Ints
from fitcheck.reading.cells import dates
from fitcheck.reading.cells.dates import Order
from fitcheck.reading.cells.shapes import Encoded, shapes_of

_ORDERS: tuple[Order, ...] = ("dmy", "mdy", "ymd")


class OrderEvidence:
    """Rules out each order at the first cell that is a date only in another."""

    def __init__(self) -> None:
        self.example: tuple[int, str] | None = None
        """The line and text of the first date whose spelling leaves the order open."""
        self._ruled_out: dict[Order, int] = {}
        self._matters = False

    def add(self, cells: Encoded, lines: Ints) -> None:
        codes, shapes = shapes_of(cells)
        unordered = np.array([dates.is_unordered(shape) for shape in shapes], bool)[codes]
        if not unordered.any():
            return
        cells, lines = cells[unordered], lines[unordered]
        self.example = self.example or (int(lines[0]), cells[0].decode())
        if self.example[1].count("-") < 2:  # only 24-01-31 is in common use, not 24/01/31
            self._ruled_out["ymd"] = 0
        days = np.array([dates.parse(cells, order) for order in _ORDERS])
        for order, wrong in zip(_ORDERS, np.isnan(days) & ~np.isnan(days).all(axis=0), strict=True):
            if wrong.any():
                self._ruled_out.setdefault(order, int(lines[wrong.argmax()]))
        left = days[[order in self.candidates for order in _ORDERS]]
        self._matters |= bool((np.abs(np.diff(left, axis=0)) > 0).any())

    @property
    def candidates(self) -> list[Order]:
        """The orders that fit every date so far, or else the one that fitted longest."""
        left = [order for order in _ORDERS if order not in self._ruled_out]
        return left or [max(self._ruled_out, key=self._ruled_out.__getitem__)]

    @property
    def is_open(self) -> bool:
        return self.example is not None and len(self.candidates) > 1

    @property
    def is_ambiguous(self) -> bool:
        return self.is_open and self._matters
