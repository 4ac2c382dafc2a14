"""Files and pipes as bytes: their format, their compression, and reading them more than once."""

import bz2
import gzip
import io
import lzma
import math
import os
import re
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, Literal, cast

from fitcheck.errors import FitcheckError
from fitcheck.notes import listed

_ZIP = b"PK\x03\x04"
_OLD_EXCEL, _PARQUET = b"\xd0\xcf\x11\xe0", b"PAR1\x15"
_STATA = re.compile(rb"<stata_dta>|[\x6e-\x73][\x01\x02]\x01\x00")
_WORKBOOK_PARTS = {"[Content_Types].xml", "content.xml"}
_UNPACK, _EXPORT = "Unpack it first.", "Export it as CSV or Parquet."
_OTHER_FORMATS = {
    rb"\x28\xb5\x2f\xfd": ("compressed with zstd", "Pipe it in: zstd -dc FILE | fitcheck ... -"),
    rb"PK\x03\x04|\x1f\x8b|\xfd7zXZ": ("an archive inside an archive", _UNPACK),
    rb"7z\xbc\xaf": ("a 7-Zip archive", _UNPACK),
    rb"Rar!\x1a": ("a RAR archive", _UNPACK),
    rb"(?s).{257}ustar[\x00 ]": ("a tar archive", _UNPACK),
    rb"\$FL[23]@": ("an SPSS file", _EXPORT),
    rb"\x00{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}": ("a SAS file", _EXPORT),
    rb"RD[XA][23]\n|X\n\x00\x00\x00[\x02\x03]": ("an R data file", _EXPORT),
    rb"ARROW1\x00": ("a Feather file", _EXPORT),
    rb"SQLite format 3\x00": ("an SQLite database", _EXPORT),
    rb"%PDF-": ("a PDF document", "Give the table as CSV."),
}
_DAMAGED = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
_PIECE_BYTES = 2**18
_MEMORY_BYTES = 2**22


class File:
    """An open file or standard input, unpacked. `stack` closes it."""

    def __init__(self, path: str | os.PathLike[str], stack: ExitStack) -> None:
        self._path, self._stack = os.fspath(path), stack
        self.name = file_name(path)
        with self._explained():
            if path == "-":
                stream = _standard_input()
            else:
                stream = stack.enter_context(open(os.path.expanduser(path), "rb"))  # noqa: SIM115
            self._on_disk = stream if path != "-" and stream.seekable() else None
            self._stamp = self._last_change()
            self.stream = self._on_disk or self.copy_of(pieces_of(stream))
            if self.format() == "text" and (unpacked := _unpacked(self.stream)):
                self.stream = self.copy_of(pieces_of(unpacked))

    def format(self) -> Literal["workbook", "parquet", "stata", "text"]:
        start = _start_of(self.stream)
        if start.startswith(_ZIP):
            parts = zipfile.ZipFile(self.stream).namelist()
            self.stream.seek(0)
            return "text" if _WORKBOOK_PARTS.isdisjoint(parts) else "workbook"
        if start.startswith((_OLD_EXCEL, _PARQUET)):
            return "parquet" if start.startswith(_PARQUET) else "workbook"
        return "stata" if _STATA.match(start) else "text"

    def text(self) -> IO[bytes]:
        start = _start_of(self.stream)
        for signature, (kind, hint) in _OTHER_FORMATS.items():
            if re.match(signature, start):
                raise FitcheckError(f"{self.name} is {kind}, which fitcheck does not read.", hint)
        return self.stream

    def copy_of(self, pieces: Iterator[bytes]) -> IO[bytes]:
        return cast(IO[bytes], self._stack.enter_context(_Copy(pieces)))

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Whatever comes of reading a file that changes meanwhile, it cannot be trusted."""
        try:
            with self._explained():
                yield
        finally:
            if self._last_change() != self._stamp:
                raise FitcheckError(
                    f"{self.name} changed while it was being read.",
                    "Wait until it is complete, or give a copy.",
                )

    def _last_change(self) -> tuple[int, int] | None:
        status = self._on_disk and os.fstat(self._on_disk.fileno())
        return (status.st_size, status.st_mtime_ns) if status else None

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            raise FitcheckError(f"There is no file {self._path}.", "Check the path.") from None
        except (OSError, *_DAMAGED) as error:
            cause = getattr(error, "strerror", None) or f"it is damaged ({error})"
            raise FitcheckError(
                f"Cannot read {self._path}: {cause}.", "Give a whole, readable file."
            ) from None


def file_name(path: str | os.PathLike[str]) -> str:
    return "standard input" if path == "-" else Path(path).name


def pieces_of(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: stream.read(_PIECE_BYTES), b"")


class _Copy(io.RawIOBase):
    """Bytes that come only once, kept in a nameless temporary file as they are asked for."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces = pieces
        self._file = tempfile.SpooledTemporaryFile(_MEMORY_BYTES)  # noqa: SIM115
        self._size = self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if whence == os.SEEK_END:
            self._fill(math.inf)
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        self._fill(self._position + len(buffer))
        self._file.seek(self._position)
        count = self._file.readinto(buffer)
        self._position += count
        return count

    def close(self) -> None:
        self._file.close()
        super().close()

    def _fill(self, size: float) -> None:
        self._file.seek(self._size)
        while self._size < size and (piece := next(self._pieces, None)) is not None:
            try:
                self._size += self._file.write(piece)
                self._file.flush()
            except OSError as error:
                raise FitcheckError(
                    f"Cannot keep the input in a temporary file: {error.strerror}.",
                    "Free some space, or point TMPDIR elsewhere.",
                ) from None


def _standard_input() -> IO[bytes]:
    if sys.stdin is None or sys.stdin.isatty():
        raise FitcheckError("Nothing is piped to standard input.", "Give a path, or pipe a file.")
    return sys.stdin.buffer


def _start_of(stream: IO[bytes]) -> bytes:
    start = stream.read(512)
    stream.seek(0)
    return start


def _unpacked(stream: IO[bytes]) -> IO[bytes] | None:
    start = _start_of(stream)
    if start.startswith(_ZIP):
        return _only_member(stream)
    if start.startswith(b"\x1f\x8b"):
        return cast(IO[bytes], gzip.open(stream))
    if re.match(rb"BZh\d1AY", start):
        return io.BufferedReader(_EveryStream(stream, bz2.BZ2Decompressor))
    if start.startswith(b"\xfd7zXZ"):
        return io.BufferedReader(_EveryStream(stream, lzma.LZMADecompressor))
    return None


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
            elif self._decompressor.needs_input and not (packed := self._file.read(_PIECE_BYTES)):
                raise EOFError("it ends in mid-stream")
            content = self._decompressor.decompress(packed, len(buffer))
        buffer[: len(content)] = content
        return len(content)

    def _after_padding(self, packed: bytes) -> bytes:
        while not packed.lstrip(b"\0"):
            if not (packed := self._file.read(_PIECE_BYTES)):
                break
        return packed.lstrip(b"\0")


def _only_member(stream: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(stream)
    names = [name for name in archive.namelist() if not re.search(r"/$|(^|/)\.[^./]", name)]
    if len(names) != 1:
        raise FitcheckError(
            f"The archive holds {listed(names) or 'nothing'}.", "Unpack it and give one file."
        )
    try:
        return archive.open(names[0])
    except RuntimeError as error:  # a password, or an unknown method
        raise zipfile.BadZipFile(error) from None
