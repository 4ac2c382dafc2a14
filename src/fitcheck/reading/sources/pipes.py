"""A pipe that can be read again from its start, from a copy of what has come through."""

import io
import tempfile
from contextlib import suppress
from typing import IO, Any

from fitcheck.errors import FitcheckError
from fitcheck.reading.limits import MAX_PIPE_BYTES

_MEMORY_BYTES = 2**22


class Pipe(io.RawIOBase):
    """The copy is given up past a limit, or when the disk is full. Most jobs never need it."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._copy = tempfile.SpooledTemporaryFile(_MEMORY_BYTES)  # noqa: SIM115
        self._limit: float = MAX_PIPE_BYTES

    def readable(self) -> bool:
        return True

    def rewind(self, keep_all: bool) -> None:
        if self._copy.closed:
            raise FitcheckError(
                "The input must be read again, but is too long for a copy of the pipe to be kept.",
                "Save it to a file, and give its path.",
            )
        self._copy.seek(0)
        self._limit = float("inf") if keep_all else MAX_PIPE_BYTES

    def readinto(self, buffer: Any) -> int:
        content = b"" if self._copy.closed else self._copy.read(len(buffer))
        if not content:
            content = self._stream.read(len(buffer))
            self._keep(content)
        buffer[: len(content)] = content
        return len(content)

    def close(self) -> None:
        self._copy.close()
        super().close()

    def _keep(self, content: bytes) -> None:
        if self._copy.closed:
            return
        try:
            self._copy.write(content)
            self._copy.flush()
            if self._copy.tell() <= self._limit:
                return
        except OSError:
            pass
        with suppress(OSError):
            self._copy.close()
