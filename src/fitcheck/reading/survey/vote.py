"""Whether a column's cells are mostly numbers, durations, dates or labels."""

from collections import defaultdict
from collections.abc import Sequence, Set
from typing import NamedTuple

import numpy as np

from fitcheck.arrays import Ints, Mask
from fitcheck.reading.cells import dates, durations, numbers
from fitcheck.reading.cells.missing import missing_among_numbers
from fitcheck.reading.cells.shapes import encoded, shapes_of
from fitcheck.reading.column import Kind


class Vote(NamedTuple):
    """The kind, a word that follows the numbers, and the shapes and gaps among the cells."""

    kind: Kind = "empty"
    is_duration: bool = False
    unit: str = ""
    shapes: Sequence[str] = ()
    gaps: Set[str] = frozenset()


def vote_on(counts: dict[str, int], verbatim: bool) -> Vote:
    """The kind that most distinct cells are of wins, or on a tie that of most cells.

    A `verbatim` column holds numbers only if every cell is one, and else labels.
    """
    texts, rows = list(counts), np.fromiter(counts.values(), np.intp)
    cells = encoded(texts)
    codes, shapes = shapes_of(cells)
    is_number, unit = _are_numbers(codes, shapes, verbatim)
    gaps = {texts[row] for row in np.flatnonzero(~is_number) if missing_among_numbers(texts[row])}
    is_word = ~is_number & np.array([text not in gaps for text in texts], bool)
    if verbatim:
        return Vote(
            "labels" if is_word.any() or not is_number.any() else "number", False, "", shapes, gaps
        )
    is_date = is_word & dates.are_dates(cells) if is_word.any() else is_word
    is_duration = np.array([bool(durations.match_of(shape)) for shape in shapes], bool)[codes]
    ballots: list[tuple[Kind, Mask]] = [
        ("number", is_number),
        ("number", is_duration),
        ("date", is_date),
        ("labels", is_word & ~is_date & ~is_duration),
    ]
    kind, voters = max(ballots, key=lambda ballot: (np.count_nonzero(ballot[1]), rows @ ballot[1]))
    return Vote(kind if voters.any() else "empty", voters is is_duration, unit, shapes, gaps)


def _are_numbers(codes: Ints, shapes: list[str], verbatim: bool) -> tuple[Mask, str]:
    """Which cells are numbers. '12 kg' is one, if no other word follows a number."""
    styles = [numbers.any_style_of(shape) for shape in shapes]
    scaled = [
        shape for shape, style in zip(shapes, styles, strict=True) if style and style.magnitude
    ]
    if verbatim or (len(scaled) == 1 and len(scaled[0]) == 2):  # 1B, 2B and 3B alone are codes
        styles = [None if style and style.magnitude else style for style in styles]
    units = {style.unit for style in styles if style and style.is_word}
    plain = np.array([bool(style and not style.is_word) for style in styles], bool)[codes]
    worded = np.array([bool(style and style.is_word) for style in styles], bool)[codes]
    if len(units) == 1 and worded.sum() > plain.sum() and not verbatim:
        return plain | worded, units.pop()
    return plain, ""


def mixed_units(labels: Sequence[str]) -> tuple[str, str] | None:
    """Two cells in different units, if these labels are quantities such as 17 kmpl and 26 km/kg.

    In '1 poor, 2 fair' each word has its own number, and '1 room, 2 rooms' has one unit.
    """
    codes, shapes = shapes_of(encoded(labels))
    styles = [numbers.any_style_of(shape) for shape in shapes]
    by_unit = defaultdict(list)
    for label, code in zip(labels, codes.tolist(), strict=True):
        if (style := styles[code]) and style.is_word:
            by_unit[style.unit.casefold().removesuffix("s")].append(label)
    count = sum(map(len, by_unit.values()))
    if len(by_unit) < 2 or count < max(0.9 * len(labels), 2 * len(by_unit)):
        return None
    first, second, *_ = by_unit.values()
    return first[0], second[0]
