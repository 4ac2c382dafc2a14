"""Notes on how columns were read, and on labels that deserve a second look."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile

from fitcheck.notes import Note, counted, listed, quoted
from fitcheck.reading.blocks.codebook import Codebook
from fitcheck.reading.blocks.tally import FigureTally
from fitcheck.reading.cells.dates import FIRST_SHORT_YEAR

Tally = FigureTally | Codebook
_RARE = 0.05
_FEW_LABELS = 5
_ROWS_PER_LABEL = 4
_MOST_COMPARED = 100


def reading_notes(tallies: Sequence[Tally]) -> list[Note]:
    """One note for each reading that was chosen, then those on single columns of labels."""
    readings: dict[tuple[str, str], list[str]] = defaultdict(list)
    for tally in tallies:
        for reading in _readings(tally):
            readings[reading].append(tally.column.name)
    notes = [Note(code, f"Read {listed(names)} {how}.") for (code, how), names in readings.items()]
    if any(tally.column.kind == "number" and tally.column.decimal == "," for tally in tallies):
        notes.insert(0, Note("decimal_comma", "Read commas as decimal marks."))
    for tally in tallies:
        if isinstance(tally, Codebook) and not tally.column.any_number_of_labels:
            notes += _label_notes(tally)
    return notes


def _readings(tally: Tally) -> Iterator[tuple[str, str]]:
    column = tally.column
    if isinstance(tally, Codebook):
        if column.na_is_label and ("NA", "NA") in tally.spellings:
            yield "na_label", "with NA as a label; --missing NA makes it a gap"
    elif column.kind == "date":
        years = f" in {FIRST_SHORT_YEAR} to {FIRST_SHORT_YEAR + 99}" if column.short_years else ""
        yield "dates", f"as {column.dates_as}{years}, counted in days"
    elif column.notation == "duration":
        is_short = any(style.unit == "mm:ss" for style in tally.styles)
        yield "durations", "in seconds, with 1:30 as 90" if is_short else "in seconds"
    else:
        marks = list(dict.fromkeys(quoted(style.unit) for style in tally.styles if style.unit))
        if any(style.grouped for style in tally.styles):
            marks.append("thousands marks")
        if marks:
            yield "number_format", f"as numbers, without {listed(marks)}"
        if any(style.magnitude for style in tally.styles):
            yield "number_format", "with K for thousands, M for millions and B for billions"


def _label_notes(book: Codebook) -> Iterator[Note]:
    column, labels = book.column, book.names()
    rows: Counter[str] = Counter()
    for (key, _), count in book.spellings.items():
        rows[key] += count
    merged = [
        f"{quoted(label)} as {quoted(labels[key])}"
        for key, label in book.spellings
        if label != labels[key]
    ]
    if merged:
        yield Note("labels_merged", f"In {column.name}, read {listed(sorted(merged), most=3)}.")
    if column.verbatim or column.label_order or book.problem:
        return
    figures = all(re.match(r"\W*\d", key) for key in labels) and not column.declared
    if len(labels) > _FEW_LABELS and (figures or _ROWS_PER_LABEL * len(labels) > rows.total()):
        yield Note(
            "many_labels",
            f"Read {column.name} as {len(labels):,} labels, such as {quoted(column.first)}, and "
            "not as a quantity. Each takes a degree of freedom.",
        )
    if typos := [
        f"{quoted(labels[rare])} ({counted(rows[rare], 'row')}) may be a typo for "
        + quoted(labels[common])
        for rare, common in _near_matches(rows, labels)
    ]:
        yield Note("likely_typo", f"In {column.name}, {listed(typos, most=3)}.")


def _near_matches(rows: Counter[str], labels: dict[str, str]) -> Iterator[tuple[str, str]]:
    ranked = sorted(rows, key=lambda key: (-rows[key], key))
    for rare in ranked[::-1][:_MOST_COMPARED]:
        if rows[rare] > max(1, _RARE * rows[ranked[0]]):
            break
        common = [
            key
            for key in ranked[:_MOST_COMPARED]
            if rows[rare] <= max(_RARE * rows[key], rows[key] > 2)
        ]
        if match := next((key for key in common if _is_slip(labels[rare], labels[key])), None):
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
