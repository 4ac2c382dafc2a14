"""Opening whatever the user gave: a path, standard input or a DataFrame."""

import bz2
import gzip
import io
import lzma
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import IO, Any, TypeAlias

import pandas as pd

from fitcheck import progress
from fitcheck.errors import FitcheckError
from fitcheck.notes import listed
from fitcheck.reading.delimited import Delimited
from fitcheck.reading.frames import from_frame
from fitcheck.reading.options import Settings
from fitcheck.reading.parquet import from_parquet
from fitcheck.reading.source import Source
from fitcheck.reading.workbooks import from_workbook

Data: TypeAlias = pd.DataFrame | str | os.PathLike[str]

_COMPRESSED: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_ZIP, _OLD_EXCEL, _PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1\x15"
_WORKBOOK_PARTS = {"[Content_Types].xml", "content.xml"}
_UNREADABLE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def name_of(data: Data) -> str:
    if isinstance(data, pd.DataFrame):
        return "DataFrame"
    return "standard input" if data == "-" else Path(data).name


def open_source(data: Data, settings: Settings, wanted: Sequence[str], stack: ExitStack) -> Source:
    """The table in `data`. `wanted` is text that names its columns; `stack` closes it."""
    if isinstance(data, pd.DataFrame):
        return from_frame(data)
    if not isinstance(data, str | os.PathLike):
        raise TypeError(f"expected a DataFrame or a path, not {type(data).__name__}")
    with _explained(data):
        file: Any = _standard_input() if data == "-" else stack.enter_context(_open(data))
        stream, start = file, file.peek(8)
        if start.startswith((_ZIP, _OLD_EXCEL, _PARQUET)) and not file.seekable():
            stream = io.BytesIO(file.read())
        if start.startswith(_PARQUET):
            return from_parquet(stream)
        if start.startswith(_OLD_EXCEL) or (start.startswith(_ZIP) and _is_workbook(stream)):
            return stack.enter_context(closing(from_workbook(stream, settings, wanted)))
        stream = stack.enter_context(_unpacked(stream, start))
        size = os.fstat(file.fileno()).st_size if file.seekable() and data != "-" else 0
    if settings.sheet is not None:
        raise FitcheckError(f"{name_of(data)} is not a workbook.", "Leave out --sheet.")

    def read(count: int) -> bytes:
        with _explained(data):
            progress.report("Reading", file.tell() / size if size else None)
            return bytes(stream.read(count))

    return stack.enter_context(closing(Delimited(read, settings, wanted)))


def _open(path: str | os.PathLike[str]) -> IO[bytes]:
    return open(os.path.expanduser(path), "rb")


def _standard_input() -> IO[bytes]:
    if sys.stdin is None or sys.stdin.isatty():
        raise FitcheckError("Nothing is piped to standard input.", "Give a path, or pipe a file.")
    return sys.stdin.buffer


def _is_workbook(stream: IO[bytes]) -> bool:
    parts = zipfile.ZipFile(stream).namelist()
    stream.seek(0)
    return not _WORKBOOK_PARTS.isdisjoint(parts)


@contextmanager
def _unpacked(stream: IO[bytes], start: bytes) -> Iterator[IO[bytes]]:
    unpack = next((opener for sign, opener in _COMPRESSED.items() if re.match(sign, start)), None)
    if unpack := _only_member if start.startswith(_ZIP) else unpack:
        with unpack(stream) as inner:
            yield inner
    else:
        yield stream


def _only_member(stream: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(stream)
    names = [name for name in archive.namelist() if not re.search(r"/$|(^|/)\.[^./]", name)]
    if len(names) != 1:
        raise FitcheckError(
            f"The archive holds {listed(names) or 'nothing'}.", "Unpack it and give one file."
        )
    return archive.open(names[0])


@contextmanager
def _explained(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise FitcheckError(f"There is no file {os.fspath(path)}.", "Check the path.") from None
    except (*_UNREADABLE, RuntimeError) as error:  # zipfile's, for a password or a rare method
        cause = getattr(error, "strerror", None) or error
        raise FitcheckError(
            f"Cannot read {os.fspath(path)}: {cause}.", "Give a whole, readable file."
        ) from None
