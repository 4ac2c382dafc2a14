"""Deciding how to read each column, from as many rows as it takes."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from fitcheck.errors import FitcheckError
from fitcheck.notes import quoted
from fitcheck.reading.cells import numbers
from fitcheck.reading.cells.shapes import encoded
from fitcheck.reading.column import Column
from fitcheck.reading.names import Names
from fitcheck.reading.options import Settings
from fitcheck.reading.sources.data_rows import DataRows
from fitcheck.reading.sources.source import Chunk, Expected, first_apart
from fitcheck.reading.survey.evidence import Evidence

FIRST_ROWS = 200
_FIRST_CELLS, _FEWEST_ROWS = 10_000, 25
_IDENTIFIER = re.compile(r"|#|.*[a-z]I[dD]|(?i:(.*[ _.-])?id|pid|unnamed: \d+|__index.*)")
_ROW_NUMBER = re.compile(r"index|row[ _]?(names?|number)?|no\.?", re.IGNORECASE)


class Survey:
    """One look ahead. The columns in `whole` are surveyed to their last row."""

    def __init__(
        self, rows: DataRows, names: Names, settings: Settings, whole: Collection[int]
    ) -> None:
        self._rows, self._names, self._settings, self._whole = rows, names, settings, whole
        self._verbatim = set(names.find_all(settings.verbatim))
        self._declared = set(names.find_all(settings.categorical))
        self._delimiter = rows.source.delimiter

    def columns(
        self, positions: Sequence[int], thorough: bool, usual_decimal: str | None = None
    ) -> list[Column]:
        """The reading of these columns. A thorough survey also makes sure which are constant.

        `usual_decimal` is the mark to take if the table shows none.
        """
        evidence = [self._evidence(position) for position in positions]
        decimal = self._gather(evidence, thorough) or usual_decimal
        doubt = None if decimal else self._doubt_about_mark(evidence)
        columns = []
        for each in evidence:
            column = each.column(decimal or ".")
            problem = column.problem or (doubt if each.doubtful_marks() else None)
            columns.append(replace(column, unusable=self._unusable(column), problem=problem))
        return columns

    def _evidence(self, position: int) -> Evidence:
        column = Column(
            position,
            self._names.all[position],
            "empty",
            self._settings.missing,
            verbatim=position in self._verbatim,
            date_order=self._settings.date_order,
            declared=position in self._declared,
        )
        return Evidence(column, self._rows.source.place, position in self._whole)

    def _gather(self, evidence: list[Evidence], thorough: bool) -> str | None:
        """Feed rows to the evidence until every question is settled. Returns the decimal mark."""
        given = self._settings.decimal or self._rows.source.decimal
        rows, unsettled = 0, evidence
        awaiting_mark: list[Evidence] = []
        chunks = self._rows.chunks([each.position for each in evidence], preview=True)
        first = min(FIRST_ROWS, max(_FIRST_CELLS // max(len(evidence), 1), _FEWEST_ROWS))
        for chunk in first_apart(chunks, first):
            _feed(unsettled + awaiting_mark if chunk.may_hold_fractions() else unsettled, chunk)
            rows += len(chunk.lines)
            if rows < first:
                continue
            unsettled = [each for each in evidence if not each.settled(thorough)]
            # Between commas, and in typed data, the mark is a point unless the start says not.
            patient = self._delimiter not in (",", None) or rows <= first
            awaiting_mark = []
            if patient and not (given or self._shown_mark(evidence)):
                settled = set(evidence).difference(unsettled)
                awaiting_mark = [e for e in evidence if e in settled and e.kind == "number"]
            if not unsettled and not awaiting_mark:
                break
        if not rows:
            raise FitcheckError("There is a header but no data.", "Add rows under the header.")
        return given or self._shown_mark(evidence)

    def _shown_mark(self, evidence: list[Evidence]) -> str | None:
        """The decimal mark that most columns of numbers show first."""
        if shown := Counter(mark for each in evidence if (mark := each.shown_mark())):
            return shown.most_common(1)[0][0]
        is_needed = self._delimiter is not None and any(e.doubtful_marks() for e in evidence)
        return self._mark_elsewhere() if is_needed else None

    def _mark_elsewhere(self) -> str | None:
        """The decimal mark in the first rows of all columns, if they agree."""
        shown: set[str] = set()
        for cells in zip(*(row.cells for row in self._rows.head), strict=False):
            texts = list(filter(None, cells))
            if texts and all(map(numbers.is_number, texts)):
                shown |= numbers.decimal_evidence(encoded(texts)).keys() & set(".,")
        return shown.pop() if len(shown) == 1 else None

    def _doubt_about_mark(self, evidence: list[Evidence]) -> FitcheckError | None:
        """The objection to taking a point, if the file could as well mean a comma."""
        risky = {None: "", ",": "", ";": ".,"}.get(self._delimiter, ",")
        for each in evidence:
            for mark, (line, text) in each.doubtful_marks().items():
                if mark in risky:
                    return FitcheckError(
                        f"Column {quoted(each.name)} has {quoted(text)} on line {line}, and "
                        f"nothing in the file shows whether '{mark}' marks thousands or decimals.",
                        "Name the decimal mark: --decimal '.' or --decimal ','.",
                    )
        return None

    def _unusable(self, column: Column) -> str | None:
        name = self._names.header[column.position]
        if len(self._names.matches(name or column.name)) > 1:
            return "repeated name"
        if column.position in self._rows.source.index_columns:
            return "index"
        is_figure = column.kind == "number" or column.notation == "compact"
        if not column.unusable and is_figure and self._is_identifier(name, column):
            return "identifier"
        return column.unusable

    def _is_identifier(self, name: str, column: Column) -> bool:
        if _ROW_NUMBER.fullmatch(name):
            return bool((np.diff(column.examples) == 1).all())
        is_named_so = _IDENTIFIER.fullmatch(name) and self._settings.header
        return bool(is_named_so) and not np.mod(column.examples, 1).any()


def _feed(evidence: list[Evidence], chunk: Chunk) -> None:
    if not evidence:
        return
    expected: dict[int, Expected] = {
        each.position: "text" if each.wants_text else "number" for each in evidence
    }
    gaps = {""}.union(*(each.gaps for each in evidence))
    for each, cells in zip(evidence, chunk.cells(expected, None, gaps), strict=True):
        each.add(cells, chunk.lines)
