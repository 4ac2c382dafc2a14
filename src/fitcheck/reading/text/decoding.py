"""Bytes in any encoding, as pieces of UTF-8 with plain line ends."""

import codecs
import io
from collections.abc import Callable, Iterator

import chardet

from fitcheck.errors import FitcheckError
from fitcheck.notes import quoted

PIECE_BYTES = 2**17
HEAD_BYTES = 2**21
UNDECODED = "\ufdd0"
"""Stands for bytes that do not decode. Unicode sets it aside for such use."""
_USUAL = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]
_OTHERS = "cp1252, cp1250, cp1251, cp932, gb18030, big5 or cp949"

codecs.register_error("fitcheck.mark", lambda error: (UNDECODED, error.end))


def detect(head: bytes) -> str:
    found = chardet.detect(head, include_encodings=_USUAL, max_bytes=HEAD_BYTES)["encoding"]
    return "utf-8" if found in (None, "ascii") else codecs.lookup(str(found)).name


def decoded(read: Callable[[int], bytes], encoding: str) -> Iterator[bytes]:
    characters = codecs.getincrementaldecoder(encoding)("fitcheck.mark")
    decoder = io.IncrementalNewlineDecoder(characters, translate=True)
    while True:
        piece = read(PIECE_BYTES)
        try:
            yield decoder.decode(piece, final=not piece).replace("\ufeff", "").encode()
        except UnicodeError:  # UTF-16 without its mark, say
            raise not_text(piece) from None
        if not piece:
            return


def encoding_hint(sample: bytes) -> str:
    """The option for text that was read in the wrong encoding."""
    likely = chardet.detect(sample)["encoding"] or "ascii"
    if (name := codecs.lookup(likely).name) in _USUAL:
        return f"Name it with --encoding, such as {_OTHERS}."
    return f"Try --encoding {name}, or another such as {_OTHERS}."


def not_text(head: bytes) -> FitcheckError:
    return FitcheckError(
        "The file is binary, or text in an unusual encoding.",
        f"Give a CSV, Excel, Parquet or Stata file, or the encoding. {encoding_hint(head)}",
    )


def undecodable(column: str, place: str) -> FitcheckError:
    return FitcheckError(
        f"Column {quoted(column)} has bytes on {place} that do not fit the encoding.",
        f"Name it with --encoding, such as {_OTHERS}.",
    )
