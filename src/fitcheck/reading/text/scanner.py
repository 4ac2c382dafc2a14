"""Where the rows of delimited text start and end, and how many fields each has.

No parser says which line a row came from, or where a file can be cut between rows. So those facts
are counted here, with masks that are packed 64 bytes to a word: byte i of the text is bit i % 64
of word i // 64, and a shift to the left moves marks to later bytes.
"""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fitcheck.arrays import Bytes, Ints, Mask

Bits = NDArray[np.uint64]
BYTE_ORDER_MARK = "\ufeff".encode()
MOST_TRAILING = 16
_PROBES = (1, 2, 3, 7)


class Sort(IntEnum):
    """What a row looks like."""

    DATA = 0
    EMPTY = 1
    COMMENT = 2
    """It starts with '# '."""
    HEADER = 3
    HOLE = 4
    """It has NUL bytes, as a crash leaves in place of data."""
    STRAY_QUOTE = 5
    """It takes several lines, and a quote closes in mid-cell."""
    CROWDED = 6
    """It takes several lines, with as many delimiters inside quotes as outside."""
    HASH = 7
    """It starts with a # and no space, as do #N/A and #1."""


class Records(NamedTuple):
    """Facts on each whole row of some text."""

    lengths: Ints
    lines: Ints
    """How many it takes."""
    fields: Ints
    trailing: Bytes
    """How many delimiters it ends with."""
    sorts: Bytes
    is_padded: Mask
    """Whether a field opens with a space, in it or in a row nearby."""


class _Masks(NamedTuple):
    line_ends: Bits
    marks: Bits
    """Delimiters, also inside quotes."""
    spaces: Bits
    padding: Bits
    quoted: Bits


def scan(data: bytes, delimiter: str, header_row: bytes = b"") -> Records:
    """The rows of a text that starts with one. An open row at its end is left out."""
    octets, masks = np.frombuffer(data, np.uint8), _masks(data, delimiter)
    breaks = _positions(masks.line_ends)
    last_lines = np.arange(len(breaks))
    is_multiline = (masks.line_ends & masks.quoted).any()
    if is_multiline:
        last_lines = np.flatnonzero(~_unpacked(masks.quoted)[breaks])
    bounds = np.concatenate([[0], breaks[last_lines] + 1])
    lines = np.diff(last_lines, prepend=-1).astype(np.int32)

    def count(bits: Bits) -> Ints:
        return np.diff(_count_before(bits, bounds)).astype(np.int32)

    starts, ends, fields = bounds[:-1], bounds[1:] - 1, 1 + count(masks.marks & ~masks.quoted)
    if b"\r" in data:
        ends -= (octets[ends - 1] == ord("\r")) & (ends > starts)
    sorts = _sorts(data, delimiter, header_row, starts, ends)
    if is_multiline:
        sorts[(lines > 1) & (count(masks.marks & masks.quoted) >= fields - 1)] = Sort.CROWDED
        sorts[(lines > 1) & (count(_after_stray_quotes(masks, octets)) > 0)] = Sort.STRAY_QUOTE
    is_padded = np.full(len(starts), masks.padding.any())
    trailing = _trailing(octets, ends, delimiter)
    return Records(np.diff(bounds).astype(np.int32), lines, fields, trailing, sorts, is_padded)


def joined(parts: Sequence[Records]) -> Records:
    return Records(*map(np.concatenate, zip(*parts, strict=True)))


def without_padding(data: bytes, delimiter: str) -> bytes:
    """Whole rows, less the spaces that open their fields."""
    is_padding = _unpacked(_masks(data, delimiter).padding)[: len(data)]
    return np.frombuffer(data, np.uint8)[~is_padding].tobytes()


def split_rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The last line and the cells of each row of a short text, up to any oversized cell."""
    text = text.replace("\t", " ") if delimiter == " " else text
    reader = csv.reader(io.StringIO(text, None), delimiter=delimiter, skipinitialspace=True)
    with suppress(csv.Error):
        for cells in reader:
            yield reader.line_num, [cell.strip() for cell in cells]


def split_row(text: str, delimiter: str) -> list[str]:
    """The cells of one row."""
    return next(split_rows(text, delimiter), (0, []))[1]


def _masks(data: bytes, delimiter: str) -> _Masks:
    octets, mask = np.frombuffer(data, np.uint8), np.zeros(len(data) // 64 * 64 + 64, bool)

    def where(mark: str) -> Bits:
        if mark.encode() not in data:
            return np.zeros(len(mask) // 64, np.uint64)
        np.equal(octets, ord(mark), out=mask[: len(data)])
        return np.packbits(mask, bitorder="little").view("<u8")

    line_ends, marks, spaces, quotes = map(where, ("\n", delimiter, " ", '"'))
    if b"\r" in data:
        line_ends |= where("\r") & ~_earlier(line_ends)
    starts = _later(marks | line_ends)
    starts[0] |= 1
    padding = _running(starts & spaces, spaces & ~marks) if b" " in data else spaces
    if delimiter == " ":
        marks &= ~starts
    quoted = _quoted(quotes, starts | _later(padding)) if b'"' in data else quotes
    return _Masks(line_ends, marks, spaces, padding & ~quoted, quoted)


def _quoted(quotes: Bits, field_starts: Bits) -> Bits:
    """The bytes inside quotes, as CSV parsers see them.

    An even run of quotes changes nothing. An odd run at the start of a field opens or closes.
    Anywhere else it closes or is an inch mark: either way, what follows is outside.
    """
    opening_runs = _running(field_starts & quotes, quotes)
    after_odd_run = _later(_running(quotes, quotes)) & ~quotes
    toggles = after_odd_run & _later(opening_runs)
    return _running(toggles, ~after_odd_run | toggles)


def _after_stray_quotes(masks: _Masks, octets: Bytes) -> Bits:
    """What follows a closing quote and any spaces, unless that is the end of the field."""
    after = _later(masks.quoted) & ~masks.quoted
    spaces = masks.spaces & ~masks.marks
    after = (after | _later(_running(after & spaces, spaces))) & ~spaces
    returns = _earlier(masks.line_ends) if ord("\r") in octets else masks.line_ends
    return np.asarray(after & ~(masks.marks | masks.line_ends | returns))


def _sorts(data: bytes, delimiter: str, header_row: bytes, starts: Ints, ends: Ints) -> Bytes:
    octets, sorts = np.frombuffer(data, np.uint8), np.zeros(len(starts), np.uint8)
    sorts[_empty(octets, starts, ends, delimiter)] = Sort.EMPTY
    hashed = _starting(octets, starts, np.flatnonzero(ends - starts >= 2), b"#")
    sorts[hashed] = np.where(octets[starts[hashed] + 1] == ord(" "), Sort.COMMENT, Sort.HASH)
    for header in [header_row, BYTE_ORDER_MARK + header_row] if header_row else []:
        as_long = np.flatnonzero(ends - starts == len(header))
        sorts[_starting(octets, starts, as_long, header)] = Sort.HEADER
    if b"\0" in data:  # one at the end of a cell is only padding
        holes = re.finditer(rb"\x00+[^%s\r\n\"]" % re.escape(delimiter.encode()), data)
        rows = ends.searchsorted([hole.start() for hole in holes])
        sorts[rows[rows < len(sorts)]] = Sort.HOLE
    return sorts


def _starting(octets: Bytes, starts: Ints, rows: Ints, prefix: bytes) -> Ints:
    """Those of the rows that start with a prefix."""
    for place, octet in enumerate(prefix):
        if not len(rows := rows[octets[starts[rows] + place] == octet]):
            break
    return rows


def _empty(octets: Bytes, starts: Ints, ends: Ints, delimiter: str) -> Ints:
    """Rows of nothing but delimiters, spaces and the marks that sort below the digits."""

    def is_blank(octets: Bytes) -> Mask:
        return np.asarray((octets < ord("0")) | (octets == ord(delimiter)))

    rows = np.flatnonzero(is_blank(octets[starts]))
    for back in _PROBES:  # a few bytes rule out most rows
        rows = rows[is_blank(octets[np.maximum(ends[rows] - back, starts[rows])])]
    if not len(rows):
        return rows
    return np.flatnonzero(np.logical_and.reduceat(is_blank(octets[: ends[-1] + 1]), starts))


def _trailing(octets: Bytes, ends: Ints, delimiter: str) -> Bytes:
    counts, rows = np.zeros(len(ends), np.uint8), np.arange(len(ends))
    for back in range(1, MOST_TRAILING + 1):
        if not len(rows := rows[octets[ends[rows] - back] == ord(delimiter)]):
            break
        counts[rows] = back
    return counts


def _unpacked(bits: Bits) -> Mask:
    return np.unpackbits(bits.view(np.uint8), bitorder="little").view(bool)


def _positions(bits: Bits) -> Ints:
    """Of the set bits. They are few, so only the bytes that hold any are unpacked."""
    octets = bits.view(np.uint8)
    filled = np.flatnonzero(octets != 0)
    found = np.flatnonzero(np.unpackbits(octets[filled], bitorder="little").view(bool))
    return np.asarray(filled[found >> 3] * 8 + (found & 7))


def _earlier(bits: Bits) -> Bits:
    moved = bits >> np.uint64(1)
    moved[:-1] |= bits[1:] << np.uint64(63)
    return moved


def _count_before(bits: Bits, positions: Ints) -> Ints:
    """How many bits are set before each position."""
    word, bit = positions >> 6, (positions & 63).view(np.uint64)
    through_word = np.cumsum(np.bitwise_count(bits), dtype=np.intp)
    rest_of_word = np.bitwise_count(bits[word] >> bit)
    counts: Ints = through_word[word] - rest_of_word
    return counts


def _later(bits: Bits, step: int = 1) -> Bits:
    """Each bit moved on by a power of two."""
    if step >= 64:
        return np.concatenate([np.zeros(step // 64, np.uint64), bits])[: len(bits)]
    moved = bits << np.uint64(step)
    moved[1:] |= bits[:-1] >> np.uint64(64 - step)
    return moved


def _running(flips: Bits, keeps: Bits) -> Bits:
    """The solution of state[i] = flips[i] XOR (keeps[i] AND state[i - 1]).

    This is a parallel prefix scan (Kogge and Stone). Putting the rule for byte i - 1 into that
    for byte i gives a rule of the same form that reaches back two bytes, then four, and so on.
    Once no `keeps` is left, no state depends on an earlier one, and `flips` is the answer.
    """
    step = 1
    while keeps.any():
        flips, keeps = flips ^ (_later(flips, step) & keeps), keeps & _later(keeps, step)
        step *= 2
    return flips
