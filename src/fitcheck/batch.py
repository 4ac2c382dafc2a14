"""Some rows as numbers, each with its place in the file."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar

import numpy as np

from fitcheck.arrays import Floats, Ints

Key = TypeVar("Key")


@dataclass(frozen=True)
class Batch(Generic[Key]):
    lines: Ints
    positions: Ints
    """How many data rows of the file come before each."""
    values: Floats
    """A row for each key, as each NumPy call on a thread costs a wait for the GIL."""
    slots: Mapping[Key, int]
    """For each key, its row of `values`."""

    def __len__(self) -> int:
        return len(self.lines)

    def of(self, key: Key) -> Floats:
        values: Floats = self.values[self.slots[key]]
        return values

    def copy_of(self, keys: Iterable[Key]) -> Floats:
        return self.values[[self.slots[key] for key in keys]]

    def take(self, rows: Ints | slice) -> Self:
        values = self.values[:, rows] if isinstance(rows, slice) else self.values.take(rows, axis=1)
        return type(self)(self.lines[rows], self.positions[rows], values, self.slots)

    def slices(self, size: int) -> Iterator[Self]:
        return (self.take(slice(start, start + size)) for start in range(0, len(self), size))


AnyBatch = TypeVar("AnyBatch", bound=Batch[Any])


def joined(batches: Sequence[AnyBatch]) -> AnyBatch:
    first = batches[0]
    if len(batches) == 1:
        return first
    return type(first)(
        np.concatenate([batch.lines for batch in batches]),
        np.concatenate([batch.positions for batch in batches]),
        np.hstack([batch.values for batch in batches]),
        first.slots,
    )
