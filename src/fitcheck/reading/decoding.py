"""Bytes in any encoding, as pieces of UTF-8 with plain line ends."""

import codecs
import io
from collections.abc import Callable, Iterator
from itertools import chain

import charset_normalizer

from fitcheck.errors import FitcheckError

PIECE_BYTES = 2**18
_HEAD_BYTES = 2**21


def decode(read: Callable[[int], bytes], encoding: str | None) -> tuple[str, Iterator[bytes]]:
    """The encoding of a stream, and its text."""
    head = read(_HEAD_BYTES)
    encoding = encoding or _detect(head)
    pieces = (head[at : at + PIECE_BYTES] for at in range(0, len(head), PIECE_BYTES))
    return encoding, _recode(chain(pieces, iter(lambda: read(PIECE_BYTES), b"")), encoding)


def not_text() -> FitcheckError:
    return FitcheckError(
        "The file is binary, or text in an unusual encoding.",
        "Give a CSV, Excel or Parquet file, or name the encoding with --encoding.",
    )


def _detect(head: bytes) -> str:
    cut = max(head.rfind(b"\n"), head.rfind(b"\r"))
    if len(head) == _HEAD_BYTES and cut > 0:
        head = head[: cut + cut % 2]  # whole characters, in UTF-16 too
    # As a candidate, cp1252 would win on some valid UTF-8, such as prices in euros.
    match = charset_normalizer.from_bytes(
        head, cp_isolation=["utf_8", "utf_16", "utf_16_le"]
    ).best()
    return codecs.lookup(match.encoding).name if match else "cp1252"


def _recode(pieces: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), True)
    for piece in chain(pieces, [b""]):
        yield decoder.decode(piece, final=not piece).replace("\ufeff", "").encode()


def undecodable(error: UnicodeError, line: int) -> FitcheckError:
    """The error for bytes that do not decode, in a piece that starts on this line."""
    if isinstance(error, UnicodeDecodeError):
        line += error.object.count(b"\n", 0, error.start)
        problem = f"Line {line} holds byte 0x{error.object[error.start]:02X}, which"
    else:
        problem = "The text"
    return FitcheckError(
        f"{problem} does not fit the encoding: the file is binary, or in another one.",
        "Name the encoding, as in --encoding cp1252.",
    )
