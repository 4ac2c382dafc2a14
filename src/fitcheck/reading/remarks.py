"""Notes on how columns were read, and on labels that deserve a second look."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

from fitcheck.notes import Note, counted, listed, quoted
from fitcheck.reading.column import LABELS_LOOKED_AT, Column

_RARE = 0.05
_FEW_LABELS = 5
_ROWS_PER_LABEL = 4
_MOST_COMPARED = 100


def reading_notes(columns: Sequence[Column]) -> list[Note]:
    """One note for each reading that was chosen."""
    readings: dict[tuple[str, str], list[str]] = defaultdict(list)
    for column in columns:
        for reading in column.how:
            readings[reading].append(column.name)
    notes = [Note(code, f"Read {listed(names)} {how}.") for (code, how), names in readings.items()]
    if any(column.kind == "number" and column.reading.decimal == "," for column in columns):
        notes.insert(0, Note("decimal_comma", "Read commas as decimal marks."))
    return notes


def label_notes(column: Column) -> Iterator[Note]:
    """For a column of labels that a model takes."""
    names, reading = column.labels, column.reading
    if merged := sorted(f"{quoted(one)} as {quoted(other)}" for one, other in column.merged):
        yield Note("labels_merged", f"In {column.name}, read {listed(merged, most=3)}.")
    if reading.verbatim or reading.has_own_labels or not 0 < len(names) <= LABELS_LOOKED_AT:
        return
    rows = dict(zip(names, column.label_counts, strict=True))
    are_figures = all(re.match(r"\W*\d", name) for name in names) and not reading.kind
    if len(names) > _FEW_LABELS and (are_figures or _ROWS_PER_LABEL * len(names) > column.count):
        yield Note(
            "many_labels",
            f"Read {column.name} as {len(names):,} labels, such as {quoted(names[0])}, and not as "
            "a quantity. Each takes a degree of freedom.",
        )
    if typos := [
        f"{quoted(rare)} ({counted(rows[rare], 'row')}) may be a typo for {quoted(common)}"
        for rare, common in _near_matches(rows)
    ]:
        yield Note("likely_typo", f"In {column.name}, {listed(typos, most=3)}.")


def _near_matches(rows: Mapping[str, int]) -> Iterator[tuple[str, str]]:
    ranked = sorted(rows, key=lambda label: (-rows[label], label.casefold()))
    for rare in ranked[::-1][:_MOST_COMPARED]:
        if rows[rare] > max(1, _RARE * rows[ranked[0]]):
            break
        common = [
            label
            for label in ranked[:_MOST_COMPARED]
            if rows[rare] <= max(_RARE * rows[label], rows[label] > 2)
        ]
        if match := next((label for label in common if _is_slip(rare, label)), None):
            yield rare, match


def _shared_start(one: str, other: str) -> int:
    return len(list(takewhile(bool, map(str.__eq__, one, other))))


def _is_slip(rare: str, common: str) -> bool:
    """Whether two labels differ in case, or by a slip of one small letter in a word."""
    if rare.casefold() == common.casefold():
        return True
    start = _shared_start(rare, common)
    end = _shared_start(rare[start:][::-1], common[start:][::-1])
    one, other = rare[start : len(rare) - end], common[start : len(common) - end]
    small = max(len(one), len(other)) == 1 or (len(one) == 2 and one == other[::-1])
    in_word = not start or common[start - 1].isalpha()
    return small and in_word and len(common) > 3 and (one + other).islower()
