"""Notes on how columns were read, and on cells that deserve a second look."""

import difflib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from fitcheck.notes import Note, counted, listed, quoted
from fitcheck.reading.tally import Tally

_RARE = 0.1
_ALIKE = 0.79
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
        order = {None: "", True: "day-first ", False: "month-first "}[column.day_first]
        yield "dates", f"as {order}dates, a trend in days"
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
    if tally.column.verbatim or tally.column.order:
        return
    if typos := [
        f"{quoted(labels[rare])} ({counted(rows[rare], 'row')}) may be a typo for "
        + quoted(labels[common])
        for rare, common in _near_matches(rows)
    ]:
        yield Note("likely_typo", f"In {name}, {listed(typos, most=3)}.")


def _near_matches(rows: Counter[str]) -> Iterator[tuple[str, str]]:
    ranked = sorted(rows, key=lambda key: (-rows[key], key))
    for rare in ranked[::-1][:_MOST_COMPARED]:
        if rows[rare] > max(1, _RARE * rows[ranked[0]]):
            break
        common = [
            key
            for key in ranked[:_MOST_COMPARED]
            if rows[rare] <= max(_RARE * rows[key], rows[key] > 2)
        ]
        if match := next((key for key in common if _is_slip(rare, key)), None):
            yield rare, match


def _is_slip(rare: str, common: str) -> bool:
    """Whether two labels differ by a slip of one letter, and not by a number or a code letter."""
    if rare.casefold() == common.casefold():
        return True
    if min(len(rare), len(common)) < 4 or abs(len(rare) - len(common)) > 1 or len(rare) > 100:
        return False
    changed = (Counter(rare) - Counter(common)) + (Counter(common) - Counter(rare))
    if changed.total() > 2 or any(map(str.isdigit, changed)):
        return False
    if len(rare) == len(common) and rare[:-1] == common[:-1] and not rare[-2].isalpha():
        return False
    return difflib.SequenceMatcher(None, rare, common).ratio() >= _ALIKE
