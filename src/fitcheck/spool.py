"""Keeping a stream for further passes, in flat memory."""

import pickle
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from typing import Any, Generic, TypeVar

from fitcheck.errors import FitcheckError

T = TypeVar("T")
_MEMORY_BYTES = 6 * 2**20


class Spool(Generic[T]):
    """A list that overflows into a nameless temporary file, which goes when the spool does."""

    def __init__(self, items: Iterable[T] = ()) -> None:
        self._file = tempfile.SpooledTemporaryFile(_MEMORY_BYTES)  # noqa: SIM115
        self.close = weakref.finalize(self, self._file.close)
        self._offsets = [0]
        for item in items:
            self.append(item)

    def append(self, item: T) -> None:
        try:
            self._file.seek(self._offsets[-1])
            pickle.dump(item, self._file, pickle.HIGHEST_PROTOCOL)
        except OSError as error:
            raise FitcheckError(
                f"Cannot keep rows in a temporary file: {error.strerror}.",
                "Free some space, or point TMPDIR elsewhere.",
            ) from None
        self._offsets.append(self._file.tell())

    def __iter__(self) -> Iterator[T]:
        for offset in self._offsets[:-1]:
            self._file.seek(offset)
            yield pickle.load(self._file)

    def __reduce__(self) -> tuple[Any, ...]:
        """A result that holds a spool can still be copied or pickled."""
        return Spool, (list(self),)
