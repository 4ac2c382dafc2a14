"""Opening whatever the user gave: a path, standard input or a DataFrame."""

import io
import lzma
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, TypeAlias, cast

import pandas as pd

from fitcheck import progress
from fitcheck.errors import FitcheckError
from fitcheck.reading.options import Settings
from fitcheck.reading.sources.compression import ZIP, unpacked
from fitcheck.reading.sources.frames import from_frame
from fitcheck.reading.sources.pipes import Pipe
from fitcheck.reading.sources.source import Source
from fitcheck.reading.sources.stata import from_stata
from fitcheck.reading.text.delimited import Delimited, Read

Data: TypeAlias = pd.DataFrame | str | os.PathLike[str]

_OLD_EXCEL, _PARQUET = b"\xd0\xcf\x11\xe0", b"PAR1\x15"
_STATA = re.compile(rb"<stata_dta>|[\x6e-\x73][\x01\x02]\x01\x00")
_WORKBOOK_PARTS = {"[Content_Types].xml", "content.xml"}
_UNPACK, _EXPORT = "Unpack it first.", "Export it as CSV or Parquet."
_OTHER_FORMATS = {
    rb"\x28\xb5\x2f\xfd": ("compressed with zstd", "Pipe it in: zstd -dc FILE | fitcheck ... -"),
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


def name_of(data: Data) -> str:
    if isinstance(data, pd.DataFrame):
        return "DataFrame"
    return "standard input" if data == "-" else Path(data).name


def open_source(data: Data, settings: Settings, wanted: Sequence[str], stack: ExitStack) -> Source:
    """The table in `data`. `wanted` is text that names its columns; `stack` closes it."""
    if isinstance(data, pd.DataFrame):
        return from_frame(data, settings.skip)
    if not isinstance(data, str | os.PathLike):
        raise TypeError(f"expected a DataFrame or a path, not {type(data).__name__}")
    with _explained(data):
        file = _File(data, stack)
        if file.start.startswith(_OLD_EXCEL) or file.is_workbook():
            from fitcheck.reading.sources.workbooks import from_workbook

            return from_workbook(file.seekable(), settings, wanted)
        if settings.sheet is not None:
            raise FitcheckError(f"{name_of(data)} is not a workbook.", "Leave out --sheet.")
        if file.start.startswith(_PARQUET):
            return _parquet(file.seekable(), settings)
        if _STATA.match(file.start):
            return from_stata(file.seekable(), settings.skip)
    _refuse_other_formats(name_of(data), file.content(preview=True)(512))
    return Delimited(file.content, settings, wanted)


class _File:
    """A file or a pipe, to be read from its start as often as needed."""

    def __init__(self, path: str | os.PathLike[str], stack: ExitStack) -> None:
        self._path, self._size = path, 0
        if path == "-":
            self._stream = _standard_input()
        else:
            self._stream = stack.enter_context(open(os.path.expanduser(path), "rb"))  # noqa: SIM115
        if path != "-" and self._stream.seekable():
            self._size = os.fstat(self._stream.fileno()).st_size
        else:
            self._stream = cast(IO[bytes], stack.enter_context(Pipe(self._stream)))
        self.start = self._stream.read(16)

    def seekable(self) -> IO[bytes]:
        """The bytes as they are, for formats that are not read in order."""
        self._rewind(preview=True)
        if isinstance(self._stream, Pipe):
            self._stream = io.BytesIO(self._stream.read())
        return self._stream

    def is_workbook(self) -> bool:
        if not self.start.startswith(ZIP):
            return False
        return not _WORKBOOK_PARTS.isdisjoint(zipfile.ZipFile(self.seekable()).namelist())

    def content(self, preview: bool) -> Read:
        """A function that reads the unpacked bytes. Any earlier one must not be used again."""
        with _explained(self._path):
            self._rewind(preview)
            stream = unpacked(self._stream, self.start)

        def read(count: int) -> bytes:
            with _explained(self._path):
                progress.report("Reading", self._stream.tell() / self._size if self._size else None)
                content = stream.read(count)
                while 0 < len(content) < count and (more := stream.read(count - len(content))):
                    content += more
                return content

        return read

    def _rewind(self, preview: bool) -> None:
        if isinstance(self._stream, Pipe):
            self._stream.rewind(keep_all=preview)
        else:
            self._stream.seek(0)


def _standard_input() -> IO[bytes]:
    if sys.stdin is None or sys.stdin.isatty():
        raise FitcheckError("Nothing is piped to standard input.", "Give a path, or pipe a file.")
    return sys.stdin.buffer


def _parquet(stream: IO[bytes], settings: Settings) -> Source:
    try:
        from fitcheck.reading.sources.parquet import from_parquet
    except ImportError:
        raise FitcheckError(
            "Reading Parquet needs pyarrow.", "Install it with: pip install pyarrow"
        ) from None
    return from_parquet(stream, settings.skip)


def _refuse_other_formats(name: str, start: bytes) -> None:
    for signature, (kind, hint) in _OTHER_FORMATS.items():
        if re.match(signature, start):
            raise FitcheckError(f"{name} is {kind}, which fitcheck does not read.", hint)


@contextmanager
def _explained(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise FitcheckError(f"There is no file {os.fspath(path)}.", "Check the path.") from None
    except (OSError, *_DAMAGED, RuntimeError) as error:  # zipfile's, for a password
        cause = getattr(error, "strerror", None) or f"it is damaged or locked ({error})"
        raise FitcheckError(
            f"Cannot read {os.fspath(path)}: {cause}.", "Give a whole, readable file."
        ) from None
