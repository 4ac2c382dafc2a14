"""Lines among the rows that hold no data: empty rows, comments and repeats of the header."""

import numpy as np

from fitcheck.arrays import Bytes, Ints, Mask
from fitcheck.errors import FitcheckError
from fitcheck.notes import quoted
from fitcheck.reading.cells.figures import is_word
from fitcheck.reading.left_out import LeftOut
from fitcheck.reading.options import Settings
from fitcheck.reading.text.header import Header
from fitcheck.reading.text.records import Records, split_row

_PROBES = (2, 3, 4, 8)


class Fillers:
    """Takes those lines out of a file's blocks, in order, and watches for a second table."""

    def __init__(
        self, header: Header, header_row: bytes, settings: Settings, left_out: LeftOut
    ) -> None:
        self._header, self._header_row = header, header_row
        self._skip, self._keep, self._left_out = settings.skip, settings.keep, left_out
        self._previous = ""
        """The last line of the block before."""
        self._has_data = False
        self.titles: list[tuple[int, str]] = []
        """Lines of words alone under an empty row. Footnotes aside, they open another table."""

    def without(self, records: Records) -> Records:
        if self._skip:
            records = records[~self._skip.mask(records.lines)]
        if not len(records.lines):
            return records
        guessed = ~self._keep.mask(records.lines)
        empty = _empty(records)
        ragged = records.fields != self._header.usual_width
        comments = _starting(records, b"# ", ragged)
        headers = _starting(records, self._header_row, records.lengths == len(self._header_row))
        self._watch(records, empty, headers & guessed, guessed & ~empty & ~comments)
        dropped = (empty | comments | headers) & guessed
        if not dropped.any():
            return records
        for kind, found in {
            "empty row": empty,
            "comment": comments,
            "repeated header": headers,
        }.items():
            if len(positions := np.flatnonzero(found & guessed)):
                text = next(records.texts(positions[:1]))
                self._left_out.add(kind, int(records.lines[positions[0]]), text, len(positions))
        return records[~dropped]

    def _watch(self, records: Records, empty: Mask, headers: Mask, filled: Mask) -> None:
        def above(position: int) -> str:
            return (
                next(records.texts(slice(position - 1, position))) if position else self._previous
            )

        # Files that were joined end to end have a row of data or a bare line above each header.
        for position in np.flatnonzero(headers).tolist():
            if (text := above(position)) and self._is_bare(text):
                start = int(records.lines[position]) - 1
                raise second_table(
                    start, text.strip(f"{records.delimiter} ") or self._header_row.decode()
                )
        was_empty = self._has_data and not self._previous.strip(f'{records.delimiter}" ')
        follows_empty = np.r_[was_empty, empty[:-1]] & filled
        if (
            2 * np.count_nonzero(follows_empty) < len(empty) - 1 or len(empty) < 4
        ):  # not double-spaced
            positions = np.flatnonzero(follows_empty)
            lines = records.lines[positions].tolist()
            found = zip(lines, records.texts(positions), strict=True)
            self.titles += [(line, text) for line, text in found if self._is_bare(text)]
        self._previous, self._has_data = above(len(empty)), True

    def _is_bare(self, text: str) -> bool:
        """Whether a line of a table of several columns holds some words in one cell at most."""
        filled = list(filter(None, split_row(text, self._header.delimiter)))
        return len(self._header.names) > 1 and len(filled) <= 1 and all(map(is_word, filled))


def second_table(line: int, text: str) -> FitcheckError:
    return FitcheckError(
        f"Another table seems to start on line {line}: {quoted(text)}.",
        f"Give --skip-lines {line}- for the first table alone. To join the two, name only the "
        "lines between their rows.",
    )


def _starting(records: Records, prefix: bytes, among: Mask) -> Mask:
    found = np.zeros_like(among)
    suspects = np.flatnonzero(among)
    if prefix and len(suspects):
        suspects = suspects[records.octets[records.starts[suspects]] == prefix[0]]
        starts = records.starts[suspects].tolist()
        found[suspects] = [records.data.startswith(prefix, start) for start in starts]
    return found


def _empty(records: Records) -> Mask:
    """Rows of nothing but delimiters, spaces and the marks that sort below the digits."""
    octets, starts = records.octets, records.starts

    def blank(octets: Bytes) -> Mask:
        marks: Mask = (octets < ord("0")) | (octets == ord(records.delimiter))
        return marks

    suspects: Ints = np.flatnonzero(blank(octets[starts]))
    for back in _PROBES:  # a few bytes rule out most blocks
        probes = np.maximum(records.ends[suspects] - back, starts[suspects])
        suspects = suspects[blank(octets[probes])]
    if not len(suspects):
        return np.zeros(len(starts), bool)
    return np.logical_and.reduceat(blank(octets), starts)
