"""Which bytes of delimited text are inside quotes."""

import numpy as np

from fitcheck.arrays import Ints, Mask
from fitcheck.errors import FitcheckError
from fitcheck.reading.text.bits import Bits, later, running


def quoted_bytes(quotes: Bits, field_starts: Bits) -> Bits:
    """The bytes inside quotes, as pandas sees them.

    An even run of quotes changes nothing. An odd run at the start of a field opens or closes.
    Anywhere else it closes or is an inch mark: either way, what follows is outside.
    """
    opening_runs = running(field_starts & quotes, quotes)
    after_odd_run = later(running(quotes, quotes)) & ~quotes
    toggles = after_odd_run & later(opening_runs)
    return running(toggles, ~after_odd_run | toggles)


def check_closing_quotes(
    data: bytes, delimiter: str, line: int, quoted: Mask, breaks: Ints
) -> None:
    """Refuse a cell of several lines whose closing quote is not at its end."""
    edges = np.flatnonzero(quoted[1:] != quoted[:-1]) + 1
    spans = edges[: len(edges) // 2 * 2].reshape(-1, 2)
    line_spans = np.searchsorted(breaks, spans)
    broken = (line_spans[:, 0] < line_spans[:, 1]) & (line_spans[:, 1] < len(breaks))
    for (start, close), (first, last) in zip(spans[broken], line_spans[broken], strict=True):
        after = data[close : breaks[last]].lstrip(b" ")
        if after and delimiter != " " and not after.startswith(delimiter.encode()):
            raise unclosed_quote(line + first, data[max(start - 200, 0) : close])


def unclosed_quote(line: int, text: bytes) -> FitcheckError:
    """`text` is around the quote."""
    return FitcheckError(
        f"A quote that opens on line {line} is not closed there, and swallows the rows after it.",
        backslash_hint(text) or 'Remove the stray quote, or write it as "" inside a quoted cell.',
    )


def backslash_hint(text: bytes) -> str:
    return (
        'The file escapes quotes with a backslash: replace each \\" by "".'
        if b'\\"' in text
        else ""
    )
