"""Compressed files, told by their first bytes."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable
from typing import IO, Any, cast

from fitcheck.errors import FitcheckError
from fitcheck.notes import listed

ZIP = b"PK\x03\x04"
_PACKED_BYTES = 2**16


def unpacked(stream: IO[bytes], start: bytes) -> IO[bytes]:
    """The content of a stream that opens with these bytes."""
    if start.startswith(ZIP):
        return _only_member(stream)
    if start.startswith(b"\x1f\x8b"):
        return cast(IO[bytes], gzip.open(stream))
    if re.match(rb"BZh\d1AY", start):
        return io.BufferedReader(_EveryStream(stream, bz2.BZ2Decompressor))
    if start.startswith(b"\xfd7zXZ"):
        return io.BufferedReader(_EveryStream(stream, lzma.LZMADecompressor))
    return stream


class _EveryStream(io.RawIOBase):
    """bz2.open and lzma.open take a later stream that is damaged or padded for the end."""

    def __init__(self, file: IO[bytes], new_decompressor: Callable[[], Any]) -> None:
        self._file, self._new_decompressor = file, new_decompressor
        self._decompressor = new_decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        content = b""
        while not content:
            packed = b""
            if self._decompressor.eof:
                if not (packed := self._after_padding(self._decompressor.unused_data)):
                    return 0
                self._decompressor = self._new_decompressor()
            elif self._decompressor.needs_input and not (packed := self._file.read(_PACKED_BYTES)):
                raise EOFError("it ends in mid-stream")
            content = self._decompressor.decompress(packed, len(buffer))
        buffer[: len(content)] = content
        return len(content)

    def _after_padding(self, packed: bytes) -> bytes:
        while not packed.lstrip(b"\0"):
            if not (packed := self._file.read(_PACKED_BYTES)):
                break
        return packed.lstrip(b"\0")


def _only_member(stream: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(stream)
    names = [name for name in archive.namelist() if not re.search(r"/$|(^|/)\.[^./]", name)]
    if len(names) != 1:
        raise FitcheckError(
            f"The archive holds {listed(names) or 'nothing'}.", "Unpack it and give one file."
        )
    return archive.open(names[0])
