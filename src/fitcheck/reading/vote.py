"""Whether a column's cells are mostly numbers, dates or labels."""

from collections.abc import Sequence, Set
from typing import NamedTuple

import numpy as np

from fitcheck.arrays import Ints, Mask
from fitcheck.reading import dates, numbers
from fitcheck.reading.column import Kind
from fitcheck.reading.missing import missing_among_numbers
from fitcheck.reading.shapes import encoded, shapes_of


class Vote(NamedTuple):
    """The kind, a word that follows the numbers, and the shapes and gaps among the cells."""

    kind: Kind = "empty"
    unit: str = ""
    shapes: Sequence[str] = ()
    gaps: Set[str] = frozenset()


def vote_on(counts: dict[str, int]) -> Vote:
    """The kind that most distinct cells are of wins, or on a tie that of most cells."""
    texts, rows = list(counts), np.fromiter(counts.values(), np.intp)
    cells = encoded(texts)
    codes, shapes = shapes_of(cells)
    is_number, unit = _are_numbers(codes, shapes)
    is_word, gaps = ~is_number, set()
    for at in np.flatnonzero(is_word).tolist():
        if missing_among_numbers(texts[at]):
            is_word[at] = False
            gaps.add(texts[at])
    is_date = is_word & dates.are_dates(cells) if is_word.any() else is_word
    masks: dict[Kind, Mask] = {"number": is_number, "date": is_date, "labels": is_word & ~is_date}
    votes = {kind: (np.count_nonzero(mask), rows @ mask) for kind, mask in masks.items()}
    kind = max(votes, key=votes.__getitem__)
    return Vote(kind if votes[kind][0] else "empty", unit, shapes, gaps)


def _are_numbers(codes: Ints, shapes: list[str]) -> tuple[Mask, str]:
    """Which cells are numbers. '12 kg' is one, if no other word follows a number."""
    forms = [numbers.form_of(shape, ".") or numbers.form_of(shape, ",") for shape in shapes]
    units = {form.unit for form in forms if form and form.is_word}
    plain = np.array([bool(form and not form.is_word) for form in forms], bool)[codes]
    worded = np.array([bool(form and form.is_word) for form in forms], bool)[codes]
    if len(units) == 1 and worded.sum() > plain.sum():
        return plain | worded, units.pop()
    return plain, ""
