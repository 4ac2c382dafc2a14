"""Notes on how columns were read, and on cells that deserve a second look."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile

from fitcheck.notes import Note, counted, listed, quoted
from fitcheck.reading.dates import FIRST_SHORT_YEAR
from fitcheck.reading.tally import Tally

_RARE = 0.05
_FEW_LABELS = 5
_ROWS_PER_LABEL = 4
_MOST_COMPARED = 100


def reading_notes(tallies: Sequence[Tally]) -> list[Note]:
    """One note for each reading that was chosen, then the doubts about single columns."""
    readings: dict[tuple[str, str], list[str]] = defaultdict(list)
    for tally in tallies:
        for reading in _readings(tally):
            readings[reading].append(tally.column.name)
    notes = [Note(code, f"Read {listed(names)} {how}.") for (code, how), names in readings.items()]
    if any(tally.column.kind == "number" and tally.column.decimal == "," for tally in tallies):
        notes.insert(0, Note("decimal_comma", "Read commas as decimal marks."))
    notes += _missing_codes(tallies)
    return notes + [note for tally in tallies for note in _label_notes(tally)]


def _readings(tally: Tally) -> Iterator[tuple[str, str]]:
    column = tally.column
    if (
        marks := [quoted(unit) for unit in tally.units if unit]
        + ["thousands marks"] * tally.grouped
    ):
        yield "number_format", f"as numbers, without {listed(marks)}"
    if column.kind == "date":
        years = f" in {FIRST_SHORT_YEAR} to {FIRST_SHORT_YEAR + 99}" if column.short_years else ""
        yield "dates", f"as {column.dates_as}{years}, a trend in days"
    if column.na_is_label and ("NA", "NA") in tally.spellings:
        yield "na_label", "with NA as a label; --missing NA makes it a gap"


def _missing_codes(tallies: Sequence[Tally]) -> Iterator[Note]:
    columns: dict[float, list[str]] = defaultdict(list)
    for tally in tallies:
        spread = tally.high - tally.low
        for code, count in tally.codes.items():
            gap = max(tally.low - code, code - tally.high)
            only_negative = code < -9 and tally.low >= 0
            if count > 1 and spread > 0 and (gap > spread or only_negative):
                columns[code].append(f"{tally.column.name} ({counted(count, 'row')})")
    for code, names in columns.items():
        yield Note(
            "likely_missing_code",
            f"{code:.15g} lies far from the other values of {listed(names)}. "
            f"If it marks a gap, give --missing {code:.15g}.",
        )


def _label_notes(tally: Tally) -> Iterator[Note]:
    name, labels = tally.column.name, tally.labels()
    rows: Counter[str] = Counter()
    for (key, _), count in tally.spellings.items():
        rows[key] += count
    merged = [
        f"{quoted(label)} as {quoted(labels[key])}"
        for key, label in tally.spellings
        if label != labels[key]
    ]
    if merged:
        yield Note("labels_merged", f"In {name}, read {listed(sorted(merged), most=3)}.")
    if tally.column.verbatim or tally.column.label_order or tally.problem:
        return
    figures = all(re.match(r"\W*\d", key) for key in labels) and not tally.column.declared
    if len(labels) > _FEW_LABELS and (figures or _ROWS_PER_LABEL * len(labels) > rows.total()):
        yield Note(
            "many_labels",
            f"Read {name} as {len(labels):,} labels, such as {quoted(tally.column.first)}, and not "
            "as a quantity. Each takes a degree of freedom.",
        )
    if typos := [
        f"{quoted(labels[rare])} ({counted(rows[rare], 'row')}) may be a typo for "
        + quoted(labels[common])
        for rare, common in _near_matches(rows, labels)
    ]:
        yield Note("likely_typo", f"In {name}, {listed(typos, most=3)}.")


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
