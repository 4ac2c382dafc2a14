"""Bytes in any encoding, as UTF-8."""

import codecs
import io
from collections.abc import Iterable, Iterator
from itertools import chain

import chardet

from fitcheck.errors import FitcheckError
from fitcheck.notes import quoted

HEAD_BYTES = 2**21
UNDECODED = "\ufdd0"
"""Stands for bytes that do not decode. Unicode sets it aside for such use."""
_USUAL = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]
_OTHERS = "cp1252, cp1250, cp1251, cp932, gb18030, big5 or cp949"
_MARK = "fitcheck.mark"

codecs.register_error(_MARK, lambda error: (UNDECODED, error.end))


def detect(head: bytes) -> str:
    found = chardet.detect(head, include_encodings=_USUAL, max_bytes=HEAD_BYTES)["encoding"]
    return "utf-8" if found in (None, "ascii") else codecs.lookup(str(found)).name


def as_utf8(pieces: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    """With plain line ends."""
    characters = codecs.getincrementaldecoder(encoding)(_MARK)
    decoder = io.IncrementalNewlineDecoder(characters, translate=True)
    for piece in chain(pieces, [b""]):
        try:
            yield decoder.decode(piece, final=not piece).encode()
        except UnicodeError:  # UTF-16 without its mark, say
            raise not_text(piece) from None


def text_of(utf8: bytes) -> str:
    return utf8.decode(errors=_MARK).replace("\ufeff", "")


def encoding_hint(sample: bytes) -> str:
    """The option for text that was read in the wrong encoding."""
    likely = chardet.detect(sample)["encoding"] or "ascii"
    if (name := codecs.lookup(likely).name) in _USUAL:
        return f"Name it with --encoding, such as {_OTHERS}."
    return f"Try --encoding {name}, or another such as {_OTHERS}."


def doubt_about(sample: bytes, is_guess: bool, texts: Iterable[str]) -> str:
    """Why none of these names or labels may match what was typed."""
    text = "".join(texts)
    if UNDECODED in text or (is_guess and not text.isascii()):
        return f"The text may be in another encoding. {encoding_hint(sample)}"
    return ""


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
