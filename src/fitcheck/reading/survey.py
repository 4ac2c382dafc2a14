"""Deciding how to read each column, from as many rows as it takes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fitcheck.errors import FitcheckError
from fitcheck.notes import quoted
from fitcheck.reading import numbers
from fitcheck.reading.column import Column, cell_texts
from fitcheck.reading.evidence import Evidence
from fitcheck.reading.names import Names
from fitcheck.reading.options import Settings
from fitcheck.reading.shapes import encoded
from fitcheck.reading.source import Chunk, Form, Source, first_apart

FIRST_ROWS = 200
_IDENTIFIER = re.compile(r"|#|.*[a-z]I[dD]|(?i:(.*[ _.-])?id|pid|unnamed: \d+|__index.*)")
_ROW_NUMBER = re.compile(r"index|row[ _]?(names?|number)?|no\.?", re.IGNORECASE)


def survey(
    source: Source, names: Names, settings: Settings, positions: Sequence[int], thorough: bool
) -> list[Column]:
    """The reading of these columns. A thorough survey also makes sure which are constant."""
    verbatim = set(names.find_all(settings.verbatim))
    declared = verbatim | set(names.find_all(settings.categorical))
    evidence = [
        Evidence(
            Column(
                at,
                names.all[at],
                "empty",
                settings.missing,
                date_order=settings.date_order,
                verbatim=at in verbatim,
                declared=at in declared,
            ),
            source,
        )
        for at in positions
    ]
    decimal, first = _gather(source, settings, evidence, thorough)
    if first is None:
        raise FitcheckError("There is a header but no data.", "Add rows under the header.")
    doubt = None
    if decimal is None:
        decimal, doubt = _default_decimal(source, evidence)
    columns = [each.column(decimal) for each in evidence]
    return [
        _with_usability(column, names, doubt if each.doubtful_marks() else None)
        for column, each in zip(columns, evidence, strict=True)
    ]


def _gather(
    source: Source, settings: Settings, evidence: list[Evidence], thorough: bool
) -> tuple[str | None, Chunk | None]:
    """Feed rows to the evidence until every question is settled. Returns the decimal mark."""
    decimal, first, rows, pending = settings.decimal, None, 0, evidence
    waiting_for_mark: list[Evidence] = []
    for chunk in first_apart(source.preview([each.at for each in evidence]), FIRST_ROWS):
        reading = pending + (waiting_for_mark if chunk.may_hold_fractions() else [])
        if reading:
            forms: dict[int, Form] = {e.at: "text" if e.wants_text else "number" for e in reading}
            columns = chunk.cells(forms, None, {""}.union(*(each.gaps for each in reading)))
            for each, cells in zip(reading, columns, strict=True):
                each.add(cells, chunk.lines)
        first, rows = first or chunk, rows + len(chunk.lines)
        if rows < FIRST_ROWS:
            continue
        decimal = decimal or _shown_mark(evidence)
        if decimal is None and rows - len(chunk.lines) < FIRST_ROWS:
            decimal = _mark_elsewhere(source, first, evidence)
        pending = [each for each in evidence if not each.settled(thorough)]
        waiting_for_mark = [
            each
            for each in evidence
            if decimal is None and each not in pending and _awaits_mark(source, each, rows)
        ]
        if not pending and not waiting_for_mark:
            break
    decimal = decimal or _shown_mark(evidence)
    if first and not decimal:
        decimal = _mark_elsewhere(source, first, evidence)
    return decimal, first


def _awaits_mark(source: Source, evidence: Evidence, rows: int) -> bool:
    """Between commas, and in typed data, the mark is a point unless the first block says not."""
    patient = source.delimiter not in (",", None) or rows <= FIRST_ROWS
    return patient and evidence.kind == "number"


def _shown_mark(evidence: list[Evidence]) -> str | None:
    """The decimal mark that most columns of numbers show first."""
    shown = Counter(mark for each in evidence if (mark := each.shown_mark()))
    return shown.most_common(1)[0][0] if shown else None


def _mark_elsewhere(source: Source, first: Chunk, evidence: list[Evidence]) -> str | None:
    """The decimal mark of the unused columns, if they agree and a used one needs it."""
    others = sorted(set(range(len(source.header))) - {each.at for each in evidence})
    if not others or source.delimiter is None or not any(e.doubtful_marks() for e in evidence):
        return None
    shown: set[str] = set()
    for cells in first[:100].cells(dict.fromkeys(others, "text"), None):
        texts = [text for text in cell_texts(cells) if text]
        if texts and all(map(numbers.is_number, texts)):
            shown |= numbers.decimal_evidence(encoded(texts)).keys() & set(".,")
    return shown.pop() if len(shown) == 1 else None


def _default_decimal(source: Source, evidence: list[Evidence]) -> tuple[str, FitcheckError | None]:
    """A point, and the objection if the file could as well mean a comma."""
    risky = {None: "", ",": "", ";": ".,"}.get(source.delimiter, ",")
    for each in evidence:
        for mark, (line, text) in each.doubtful_marks().items():
            if mark in risky:
                return ".", FitcheckError(
                    f"Column {quoted(each.name)} has {quoted(text)} on line {line}, and nothing "
                    f"in the file shows whether '{mark}' marks thousands or decimals.",
                    "Name the decimal mark: --decimal '.' or --decimal ','.",
                )
    return ".", None


def _with_usability(column: Column, names: Names, doubt: FitcheckError | None) -> Column:
    unusable = column.unusable
    if len(names.matches(names.header[column.at] or column.name)) > 1:
        unusable = "repeated name"
    elif not unusable and column.kind == "number" and _is_identifier(column, names):
        unusable = "identifier"
    return replace(column, unusable=unusable, problem=column.problem or doubt)


def _is_identifier(column: Column, names: Names) -> bool:
    name = names.header[column.at]
    if _ROW_NUMBER.fullmatch(name):
        return bool((np.diff(column.examples) == 1).all())
    return bool(_IDENTIFIER.fullmatch(name)) and not np.mod(column.examples, 1).any()
