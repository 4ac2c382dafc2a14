"""The labels of a column, numbered as they turn up, and the questions that all of them settle."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from math import inf

import numpy as np

from fitcheck.arrays import Floats, Ints
from fitcheck.errors import FitcheckError
from fitcheck.notes import quoted
from fitcheck.numbering import Numbering
from fitcheck.reading.blocks import tally
from fitcheck.reading.blocks.summary import Texts
from fitcheck.reading.cells import labels, numbers
from fitcheck.reading.cells.missing import missing_among_numbers
from fitcheck.reading.column import Column
from fitcheck.reading.limits import MAX_LABELS, too_many_labels
from fitcheck.reading.survey.vote import mixed_units
from fitcheck.reading.text.decoding import UNDECODED, undecodable

_MOST_FIGURE_LABELS = 100


class Codebook:
    """What the rows read so far hold in a column of labels. `known` keys keep their codes."""

    def __init__(self, column: Column, known: Sequence[str] = ()) -> None:
        self.column, self.problem = column, column.problem
        self.rows = self.missing = 0
        self.keys = Numbering(known)
        self._texts: Numbering[str] = Numbering()
        self._labels: list[tuple[str, str] | None] = []
        """For each text, its key and spelling, or None for a gap."""
        self._codes: Floats = np.empty(0)
        self._counts: Ints = np.empty(0, np.intp)

    def add(self, texts: Texts, where: Callable[[int], str]) -> Floats:
        """The code of each row's label."""
        if self.problem:  # there may be no end of labels, and only the gaps matter
            codes = np.where([*map(self.column.is_gap, texts.distinct), True], np.nan, 0)
        else:
            ids = self._texts.numbers(texts.distinct)
            self._learn(texts, where)
            self._counts[ids] += np.bincount(texts.codes + 1, minlength=len(ids) + 1)[1:]
            codes = np.r_[self._codes[ids], np.nan]
        values: Floats = codes[texts.codes]
        self.rows += len(values)
        self.missing += int(np.count_nonzero(np.isnan(values)))
        return values

    def finish(self) -> None:
        if not (self.column.declared or self.column.verbatim or self.column.any_number_of_labels):
            self.problem = self.problem or self._words_among_numbers() or self._quantities()

    @property
    def refutes_survey(self) -> bool:
        """Whether all the labels call for another reading of NA, or of letter case."""
        column = self.column
        if column.verbatim or column.label_order or column.any_number_of_labels or self.problem:
            return False
        spellings = {label for _, label in self.spellings} - {"NA"}
        if "NA" in self._texts.items and labels.na_is_a_code(spellings) != column.na_is_label:
            return True
        return labels.case_codes(spellings) != column.case_codes

    @cached_property
    def spellings(self) -> Counter[tuple[str, str]]:
        """The rows of each key and spelling, once all have been read."""
        rows: Counter[tuple[str, str]] = Counter()
        for label, count in zip(self._labels, self._counts.tolist(), strict=True):
            if label:
                rows[label] += count
        return rows

    def names(self) -> dict[str, str]:
        """Each label's key and commonest spelling, in the order of the labels."""
        ranked = sorted(self.spellings, key=lambda label: (-self.spellings[label], label[1]))
        names = dict(reversed(ranked))
        given = {key: rank for rank, key in enumerate(self.column.label_order)}
        keys = sorted(names, key=lambda key: (given.get(key, inf), labels.natural_order(key)))
        return {key: names[key] for key in keys}

    def _learn(self, texts: Texts, where: Callable[[int], str]) -> None:
        if not (new := self._texts.items[len(self._labels) :]):
            return
        found = [self.column.label_of(text) for text in new]
        codes = np.full(len(new), np.nan)
        codes[[bool(label) for label in found]] = self.keys.numbers(
            [each[0] for each in found if each]
        )
        self._labels += found
        self._codes = np.r_[self._codes, codes]
        self._counts = np.r_[self._counts, np.zeros(len(new), np.intp)]
        if garbled := next((text for text in new if UNDECODED in text), None):
            row = int((texts.codes == texts.distinct.index(garbled)).argmax())
            self.problem = undecodable(self.column.name, where(row))
        elif len(self.keys.items) > MAX_LABELS and not self.column.any_number_of_labels:
            self.problem = too_many_labels(self.column.name)

    def _words_among_numbers(self) -> FitcheckError | None:
        rows = {label: count for (_, label), count in self.spellings.items()}
        figures = {label for label in rows if label[-1].isdecimal() and numbers.is_number(label)}
        words = [
            label for label in rows if label not in figures and not missing_among_numbers(label)
        ]
        more_rows = sum(rows[label] for label in figures) > sum(rows[word] for word in words)
        if len(figures) > len(words) or more_rows:
            return self.column.unreadable(words or list(rows), "some rows")
        return None

    def _quantities(self) -> FitcheckError | None:
        found = list(self.names().values())
        if cells := mixed_units(found):
            return tally.mixed_units(self.column.name, *map(quoted, cells))
        if len(found) >= _MOST_FIGURE_LABELS and all(re.match(r"\W*\d", each) for each in found):
            name = quoted(self.column.name)
            return FitcheckError(
                f"Column {name} looks like a quantity, such as {quoted(self.column.first)}, but "
                f"can only be read as {len(found):,} labels.",
                f"Write it as plain numbers, or give --categorical {name} if they are labels.",
            )
        return None
