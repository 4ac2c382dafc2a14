"""Whether a cell, or most of a column, holds numbers, dates or words."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import Literal

import numpy as np

from fitcheck.arrays import Mask
from fitcheck.reading.cells import dates, numbers
from fitcheck.reading.cells.gaps import missing_among_numbers
from fitcheck.reading.cells.shapes import Texts, shape_of

Notation = Literal["numbers", "truths", "durations", "dates", "words", "nothing"]
TRUTHS = {"false": 0.0, "true": 1.0}
_TYPICAL_ROWS = 20
_MOST_SHAPES = 5_000
"""Figures never come in as many."""


def is_figure(cell: str) -> bool:
    if numbers.is_number(cell) or dates.looks_like_date(cell):
        return True
    return dates.is_duration(shape_of(cell))


def is_word(cell: str) -> bool:
    """Neither a figure nor a gap."""
    return not is_figure(cell) and not missing_among_numbers(cell)


def are_figures(cells: Iterable[str]) -> bool:
    """Whether most cells that are not gaps are figures."""
    lead = 0
    for cell in cells:
        if is_figure(cell):
            lead += 1
        elif not missing_among_numbers(cell):
            lead -= 1
    return lead > 0


def typical_columns(rows: Sequence[Sequence[str]]) -> list[tuple[str, ...]]:
    """The first few cells of each column."""
    return list(zip_longest(*rows[:_TYPICAL_ROWS], fillvalue=""))


def notation_of(texts: Texts, verbatim: bool = False) -> Notation:
    """The notation of most distinct cells, or on a tie that of most cells.

    A `verbatim` column holds numbers only if every cell is one, and else words.
    """
    if len(texts.shapes) > _MOST_SHAPES:
        return "words"
    texts = texts.narrow
    is_number = _are_numbers(texts, verbatim)
    is_other = ~is_number & ~texts.where(missing_among_numbers)
    if not is_other.any():
        return "numbers" if is_number.any() else "nothing"
    if verbatim:
        return "words"
    if (texts.where(lambda shape: shape.strip().lower() in TRUTHS) | ~(is_other | is_number)).all():
        return "truths"
    is_date, is_duration = texts.where(dates.looks_like_date), texts.where(dates.is_duration)
    ballots: dict[Notation, Mask] = {
        "numbers": is_number,
        "durations": is_duration,
        "dates": is_date & is_other,
        "words": is_other & ~is_date & ~is_duration,
    }
    cast = [notation for notation, rows in ballots.items() if rows.any()]
    if len(cast) == 1:
        return cast[0]
    return max(cast, key=lambda each: (texts.count_distinct(ballots[each]), ballots[each].sum()))


def word_unit(texts: Texts) -> str:
    """The kg of '12 kg', if it follows most of the numbers and no other word does."""
    styles = list(map(numbers.any_style_of, texts.narrow.shapes))
    units = {style.unit for style in styles if style and style.is_word}
    if len(units) != 1:
        return ""
    votes = np.array([0 if not style else 1 if style.is_word else -1 for style in styles])
    by_row = votes[texts.narrow.codes]
    rivals = max(texts.count_distinct(by_row < 0), int(not votes.all()))  # as beside '1 Poor'
    return units.pop() if texts.count_distinct(by_row > 0) > rivals else ""


def _are_numbers(texts: Texts, verbatim: bool) -> Mask:
    styles = {shape: numbers.any_style_of(shape) for shape in texts.shapes}
    scaled = [shape for shape, style in styles.items() if style and style.magnitude]
    are_codes = len(scaled) == 1 and len(scaled[0].strip()) == 2  # as 1B, 2B and 3B alone are
    unit = "" if verbatim else word_unit(texts)

    def is_number(shape: str) -> bool:
        if not (style := styles[shape]) or (style.magnitude and (verbatim or are_codes)):
            return False
        return not style.is_word or style.unit == unit

    return texts.where(is_number)
