"""Keeping a stream for a second pass, in flat memory."""

import pickle
import tempfile
from collections.abc import Iterator
from typing import Generic, TypeVar

from fitcheck.errors import FitcheckError

T = TypeVar("T")
_MEMORY_BYTES = 6 * 2**20


class Spool(Generic[T]):
    """A queue that overflows into a nameless temporary file."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_MEMORY_BYTES)  # noqa: SIM115
        self._count = 0

    def append(self, item: T) -> None:
        try:
            pickle.dump(item, self._file, pickle.HIGHEST_PROTOCOL)
        except OSError as error:
            raise FitcheckError(
                f"Cannot keep rows in a temporary file: {error.strerror}.",
                "Free some space, or point TMPDIR elsewhere.",
            ) from None
        self._count += 1

    def __iter__(self) -> Iterator[T]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._count))

    def clear(self) -> None:
        self._file.seek(0)
        self._count = 0

    def close(self) -> None:
        self._file.close()
