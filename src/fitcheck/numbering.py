"""Numbers for things, in the order in which they first occur."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import count
from typing import Generic, TypeVar

import numpy as np

from fitcheck.arrays import Ints

T = TypeVar("T", bound=Hashable)


def numbered(items: Iterable[T]) -> dict[T, int]:
    return {item: number for number, item in enumerate(dict.fromkeys(items))}


class Numbering(Generic[T]):
    """For things that arrive in parts. `items` has them by their number."""

    def __init__(self, known: Sequence[T] = ()) -> None:
        self._numbers: dict[T, int] = defaultdict(count().__next__)
        self.items: list[T] = []
        self.numbers(known)

    def numbers(self, items: Sequence[T]) -> Ints:
        found = np.fromiter(map(self._numbers.__getitem__, items), np.intp, len(items))
        new = np.flatnonzero(found >= len(self.items))
        self.items += dict.fromkeys(items[position] for position in new.tolist())
        return found
