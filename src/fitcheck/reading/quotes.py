"""Which bytes of delimited text are inside quotes, and whether stray quotes swallow rows."""

import re

import numpy as np

from fitcheck.arrays import Ints, Mask
from fitcheck.errors import FitcheckError
from fitcheck.reading.bits import Bits, later, running

_PLAIN_NUMBER = re.compile(rb"\s*-?[\d.,]+\s*")


def quoted_bytes(quotes: Bits, field_starts: Bits) -> Bits:
    """The bytes inside quotes, as pandas sees them.

    An even run of quotes changes nothing. An odd run at the start of a field opens or closes.
    Anywhere else it closes or is an inch mark: either way, what follows is outside.
    """
    opening_runs = running(field_starts & quotes, quotes)
    after_odd_run = later(running(quotes, quotes)) & ~quotes
    toggles = after_odd_run & later(opening_runs)
    return running(toggles, ~after_odd_run | toggles)


def check_quoted_breaks(data: bytes, delimiter: str, line: int, quoted: Mask, breaks: Ints) -> None:
    """Refuse a cell of several lines that is really the rows between two stray quotes."""
    edges = np.flatnonzero(quoted[1:] != quoted[:-1]) + 1
    spans = edges[: len(edges) // 2 * 2].reshape(-1, 2)
    line_spans = np.searchsorted(breaks, spans)
    broken = (line_spans[:, 0] < line_spans[:, 1]) & (line_spans[:, 1] < len(breaks))
    starts, mark = np.r_[0, breaks + 1], delimiter.encode()
    for close, (first, last) in zip(spans[broken, 1], line_spans[broken].tolist(), strict=True):
        after = data[close : breaks[last]].lstrip(b" ")
        closes_field = not after or after.startswith(mark) or mark == b" "
        if not closes_field or _are_rows(data[starts[first] : breaks[last]], mark):
            raise unclosed_quote(line + first)


def _are_rows(text: bytes, mark: bytes) -> bool:
    """Whether the lines, quotes aside, are equally wide and share a column of numbers."""
    rows = [line.replace(b'"', b"").split(mark) for line in text.split(b"\n") if line]
    if len({len(row) for row in rows}) > 1 or len(rows[0]) == 1:
        return False
    return any(all(map(_PLAIN_NUMBER.fullmatch, column)) for column in zip(*rows, strict=True))


def unclosed_quote(line: int) -> FitcheckError:
    return FitcheckError(
        f"A quote that opens on line {line} is not closed there, and swallows the rows after it.",
        'Remove the stray quote, or write it as "" inside a quoted cell.',
    )
