"""Typing a column, once, on all of its cells."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fitcheck.arrays import Floats
from fitcheck.errors import FitcheckError
from fitcheck.notes import listed, quoted
from fitcheck.reading import questions
from fitcheck.reading.cells import dates, kinds, labels, numbers
from fitcheck.reading.cells.gaps import missing_among_numbers
from fitcheck.reading.cells.kinds import TRUTHS, Notation
from fitcheck.reading.cells.shapes import Texts
from fitcheck.reading.column import LABELS_LOOKED_AT, LEADING_ZEROS, Column, Places, Reading

Cells = pd.Series | Texts
"""A column as its source gives it: with a type of its own, or as text."""

_INFINITY = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)
_NO_ANSWER = re.compile(r"refus|know|missing|answer|applicable|\b(dk|n/?a)\b", re.IGNORECASE)
_ORDER_NAMES = {"dmy": "day-first ", "mdy": "month-first ", "ymd": "year-first ", None: ""}
_NEARLY_ALL = 0.9
PLAIN_DATES = ("dates", "as dates, counted in days")


def column_of(name: str, cells: Cells, reading: Reading, places: Places) -> Column:
    """What cannot be read is no error yet: the column keeps it as its `problem`."""
    blank = Column(name, "empty", np.empty(0), reading=reading)
    if isinstance(cells, pd.Series):
        if (typed := _from_own_type(blank, cells, places)) is not None:
            return typed
        cells = texts_of(cells)
    if reading.kind == "labels":
        return _from_words(blank, cells, places)
    texts = _without_named_gaps(cells, reading)
    notation = _notation(texts, reading)
    if notation in ("words", "nothing"):
        return _from_words(blank, texts, places)
    if notation == "dates":
        return _from_dates(blank, texts, places)
    if reading.kind is None and not reading.verbatim and _are_codes(texts):
        as_labels = replace(blank, reading=replace(reading, kind="labels"))
        codes = Texts(pc.if_else(texts.where(missing_among_numbers), "", texts.cells))
        return replace(_from_words(as_labels, codes, places), how=(LEADING_ZEROS,))
    return _from_figures(blank, texts, notation, places)


def with_value_labels(column: Column, names: Mapping[Any, str]) -> Column:
    """Numbers of which some have a label. --missing can name those by it."""
    if column.kind != "number" or not names:
        return column
    names = {value: name for value, name in names.items() if not isinstance(value, str)}
    gaps = [value for value, name in names.items() if column.reading.is_named_missing(name)]
    values = _without(column.values, gaps)
    how = tuple(
        ("value_label", f"with {value:g} as a number; --missing {quoted(name)} makes it a gap")
        for value, name in names.items()
        if _NO_ANSWER.search(name) and value in values
    )
    return replace(column, values=values, how=column.how + how)


def _are_codes(texts: Texts) -> bool:
    """Whole numbers, some of which have a leading zero."""
    shapes = (shape for shape in texts.shapes if not missing_among_numbers(shape))
    are_whole = all(shape.strip().isdecimal() for shape in shapes)
    return are_whole and pc.any(pc.match_substring_regex(texts.cells, r"^\s*0\d")).as_py()


def texts_of(cells: pd.Series) -> Texts:
    """Typed values are spelled as they were saved: 3, 19.99 and 2024-01-31."""
    if cells.dtype != object:
        return Texts(
            pa.array(cells if pd.api.types.is_string_dtype(cells.dtype) else cells.astype(str))
        )
    return Texts.of(map(str, np.where(cells.isna(), "", cells.to_numpy(object)).tolist()))


def is_text(cells: pd.Series) -> bool:
    """Whether they have no type that settles their values."""
    has_type = isinstance(cells.dtype, pd.CategoricalDtype | pd.PeriodDtype)
    return not (has_type or _is_decimal(cells)) and cells.dtype.kind not in "fiubMm"


def _is_decimal(cells: pd.Series) -> bool:
    return isinstance(cells.dtype, pd.ArrowDtype) and pa.types.is_decimal(cells.dtype.pyarrow_dtype)


def _from_own_type(blank: Column, cells: pd.Series, places: Places) -> Column | None:
    """None where the type is not the kind that is wanted."""
    reading, dtype = blank.reading, cells.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return _from_categories(blank, cells) if reading.kind in (None, "labels") else None
    if reading.kind == "labels" or is_text(cells):
        return None
    if dtype.kind == "M" or isinstance(dtype, pd.PeriodDtype):
        return None if reading.kind == "number" else _with_dates(blank, dates.from_stamps(cells))
    if _is_decimal(cells):  # Arrow's own cast to floats is off in the last digit
        with_points = replace(blank, reading=replace(reading, decimal="."))
        texts = Texts(pa.array(cells))
        return replace(_from_figures(with_points, texts, "numbers", places), reading=reading)
    if dtype.kind == "m":
        cells, blank = cells.dt.total_seconds(), replace(blank, how=_figure_notes("durations", []))
    if str(dtype).lower().startswith(("float32", "float[")):
        blank = replace(blank, reading=replace(reading, single_precision=True))
    column = _with_numbers(blank, cells.to_numpy(float, na_value=np.nan), places)
    if dtype.kind in "iu" and _is_too_long(column):
        return replace(column, digits=pa.array(cells).cast(pa.large_string()))
    return column


def _without_named_gaps(texts: Texts, reading: Reading) -> Texts:
    """Blank the --missing words. Those that are figures go by their value, later."""
    words = [text for text in reading.missing if not numbers.is_number(text)]
    if not words:
        return texts
    is_suspect = ~texts.where(numbers.is_number)
    found = list(filter(reading.is_named_missing, texts.distinct(is_suspect)))
    is_named = pc.is_in(texts.cells, pa.array(found, pa.large_string()))
    return Texts(pc.if_else(is_named, "", texts.cells)) if found else texts


def _notation(texts: Texts, reading: Reading) -> Notation:
    """New rows may spell the first table's kind in their own way, but not change it."""
    has_labels = len(texts) and kinds.is_word(texts[0])  # then the distinct cells mostly tell
    notation = kinds.notation_of(Texts(texts.encoded.dictionary)) if has_labels else "nothing"
    if notation != "words":
        notation = kinds.notation_of(texts, reading.verbatim)
    if reading.kind == "number" and notation in ("words", "dates", "nothing"):
        return "numbers"
    return "dates" if reading.kind == "date" and notation != "numbers" else notation


def _from_figures(blank: Column, texts: Texts, notation: Notation, places: Places) -> Column:
    unit = "" if blank.reading.verbatim else kinds.word_unit(texts)
    if notation == "truths":
        truths = [TRUTHS.get(shape.strip().lower(), np.nan) for shape in texts.shapes]
        parsed = numbers.Parsed(np.array(truths)[texts.codes])
    elif notation == "durations":
        parsed = dates.parse_durations(texts)
    else:
        parsed = numbers.parse(texts, blank.reading.decimal, unit)
    how = _figure_notes(notation, list(parsed.styles))
    written = next((style.unit for style in parsed.styles if style.unit), "")
    column = _with_numbers(replace(blank, how=how, unit=written), parsed.values, places)
    if _is_too_long(column) and all(re.fullmatch(r"\s*-?0+\s*|[^0]*", s) for s in texts.shapes):
        column = replace(column, digits=pc.utf8_trim_whitespace(texts.cells))
    among = "True and False" if notation == "truths" else notation
    cells = {
        style: f"{quoted(texts[row])} on {places.of(row)}" for style, row in parsed.styles.items()
    }
    problem = _unread(column, texts, parsed.values, among, places) or column.problem
    return replace(column, problem=problem or questions.about_styles(column, cells, unit))


def _with_numbers(blank: Column, values: Floats, places: Places) -> Column:
    reading = blank.reading
    gaps = reading.as_saved(np.array(_missing_numbers(reading))).tolist()
    column = replace(blank, kind="number", values=_without(values, gaps))
    low, high = column.range
    if low > high:
        return replace(column, kind=reading.kind or "empty")
    if low == -np.inf or high == np.inf:
        row = int(np.isinf(column.values).argmax())
        problem = questions.unreadable(column, [str(values[row])], "numbers", places, row)
        return replace(column, values=_without(column.values, [-np.inf, np.inf]), problem=problem)
    may_be_dates = low >= dates.COMPACT_RANGE[0] and high <= dates.COMPACT_RANGE[1]
    is_free = not (reading.kind or reading.verbatim or blank.how)
    if reading.kind == "date" or (may_be_dates and is_free):
        return _as_compact_dates(column, places)
    return column


def _as_compact_dates(column: Column, places: Places) -> Column:
    """Numbers such as 20240131 are dates if every one of them is."""
    days = dates.from_compact(column.values)
    dated = replace(column, kind="date", values=days, how=(_date_note(None),))
    if not (is_wrong := np.isnan(days) & ~np.isnan(column.values)).any():
        return dated
    if column.reading.kind != "date":
        return column
    row = int(is_wrong.argmax())
    cell = f"{column.values[row]:.15g}"
    return replace(dated, problem=questions.unreadable(dated, [cell], "dates", places, row))


def _is_too_long(column: Column) -> bool:
    return column.kind == "number" and max(map(abs, column.range)) >= numbers.LARGEST_EXACT


def _missing_numbers(reading: Reading) -> list[float]:
    """The --missing values that are numbers, in the file's spelling or in Python's."""
    if not reading.missing:
        return []
    texts = Texts.of(reading.missing)
    own, usual = numbers.parse(texts, reading.decimal).values, numbers.parse(texts, ".").values
    infinite = [float(text) for text in reading.missing if _INFINITY.fullmatch(text.strip())]
    return [*np.where(np.isnan(own), usual, own).tolist(), *infinite]


def _without(values: Floats, gaps: list[float]) -> Floats:
    return np.where(np.isin(values, gaps), np.nan, values) if gaps else values


def _unread(
    column: Column, texts: Texts, values: Floats, among: str, places: Places
) -> FitcheckError | None:
    """The error for the cells that gave no value, and are no gaps."""
    if not (is_unread := np.isnan(values)).any():
        return None
    cells = texts.distinct(is_unread & ~texts.where(missing_among_numbers))
    if not (words := [text for text in cells if not column.reading.is_named_missing(text)]):
        return None
    row = pc.index(texts.cells, words[0]).as_py()
    return questions.unreadable(column, words, among, places, row)


def _figure_notes(notation: Notation, styles: list[numbers.Style]) -> tuple[tuple[str, str], ...]:
    if notation == "durations":
        is_short = any(style.unit == "mm:ss" for style in styles)
        return (("durations", "in seconds, with 1:30 as 90" if is_short else "in seconds"),)
    marks = list(dict.fromkeys(quoted(style.unit) for style in styles if style.unit))
    if any(style.grouped for style in styles):
        marks.append("thousands marks")
    notes = [f"as numbers, without {listed(marks)}"] if marks else []
    if any(style.magnitude for style in styles):
        notes.append("with K for thousands, M for millions and B for billions")
    return tuple(("number_format", words) for words in notes)


def _from_dates(blank: Column, texts: Texts, places: Places) -> Column:
    reading, problem = blank.reading, None
    found = dates.in_each_order(texts)
    are_codes = not any(np.isfinite(each.days).any() for each in found.values())  # 45-67-89
    if reading.kind is None and (are_codes or _are_fiscal_years(texts)):
        return _from_words(blank, texts, places)
    order = reading.date_order
    if (is_unordered := texts.narrow.where(dates.is_unordered)).any():
        row = int(is_unordered.argmax())
        orders = _possible_orders(found, texts[row])
        if order is None or (reading.kind == "date" and order not in orders):
            order = orders[0]
            if any((np.abs(found[each].days - found[order].days) > 0).any() for each in orders):
                problem = questions.open_date_order(blank, texts[row], places.of(row), orders)
    has_short_years = any(map(dates.has_short_year, filter(dates.looks_like_date, texts.shapes)))
    blank = replace(blank, reading=replace(reading, date_order=order))
    parsed = found[order or "ymd"]
    column = _with_dates(blank, parsed, has_short_years)
    problem = problem or _unread(column, texts, parsed.days, f"{_ORDER_NAMES[order]}dates", places)
    return replace(column, problem=problem or questions.about_century(column, has_short_years))


def _are_fiscal_years(texts: Texts) -> bool:
    """2010/11 is no November beside 2011/12 and 2012/13."""
    is_short = texts.where(re.compile(r"0000[/-]00").fullmatch)
    found = texts.distinct(is_short) if is_short.sum() > len(texts) / 2 else []
    return len(found) > 2 and all(int(text[5:]) == (int(text[:4]) + 1) % 100 for text in found)


def _possible_orders(found: dict[dates.Order, dates.Dates], example: str) -> list[dates.Order]:
    """The orders that fit every date, or else the one that fits longest."""
    is_date = np.any([np.isfinite(each.days) for each in found.values()], axis=0)
    first_misfit = {
        order: int(np.r_[is_date & np.isnan(each.days), True].argmax())
        for order, each in found.items()
        if order != "ymd" or example.count("-") >= 2  # 24-01-31 is in common use, but not 24/01/31
    }
    longest = max(first_misfit.values())
    orders = [order for order, row in first_misfit.items() if row == longest]
    return orders if longest == len(is_date) else orders[:1]


def _with_dates(blank: Column, found: dates.Dates, has_short_years: bool = False) -> Column:
    reading = blank.reading
    named = dates.parse(Texts.of(reading.missing), reading.date_order).days
    return replace(
        blank,
        kind="date",
        values=_without(found.days, list(named)),
        clock=None if found.clock is found.days else found.clock,
        how=(_date_note(reading.date_order, has_short_years),),
    )


def _date_note(order: dates.Order | None, has_short_years: bool = False) -> tuple[str, str]:
    first = dates.FIRST_SHORT_YEAR
    years = f" in {first} to {first + 99}" if has_short_years else ""
    return "dates", f"as {_ORDER_NAMES[order]}dates{years}, counted in days"


def _from_categories(blank: Column, cells: pd.Series) -> Column:
    cells = cells.cat.remove_unused_categories()
    reading = replace(blank.reading, has_own_labels=True)
    texts = [str(category) for category in cells.cat.categories]
    names = [None if reading.is_named_missing(text) else labels.spelling(text) for text in texts]
    return _with_labels(replace(blank, reading=reading), cells.cat.codes.to_numpy(), names)


def _from_words(blank: Column, texts: Texts, places: Places) -> Column:
    """All the work is on the distinct cells."""
    reading, encoded = blank.reading, texts.encoded
    codes, distinct = encoded.indices.to_numpy(), encoded.dictionary.to_pylist()
    is_identifier = len(distinct) > max(LABELS_LOOKED_AT, _NEARLY_ALL * len(codes))
    is_taken_as_written = reading.verbatim or is_identifier
    shaped = Texts(encoded.dictionary)  # identifiers have few shapes
    spellings = distinct if is_taken_as_written else shaped.rewritten(labels.spelling).to_pylist()
    if "NA" in spellings and not (reading.verbatim or reading.na_is_label):
        others = [text for text in spellings if not reading.is_gap(text)]
        reading = replace(reading, na_is_label=labels.na_is_a_code(others))
    if reading.missing:
        is_gap = list(map(reading.is_gap, distinct))
    else:
        is_gap = shaped.where(reading.is_gap).tolist()
    names = [None if gap else text for text, gap in zip(spellings, is_gap, strict=True)]
    column = replace(blank, reading=reading, problem=questions.about_encoding(blank, texts, places))
    if reading.na_is_label and "NA" in names:
        column = replace(
            column, how=(("na_label", "with NA as a label; --missing NA makes it a gap"),)
        )
    if not is_taken_as_written and not reading.has_own_labels:
        column, names = _merge_spellings(column, names, np.bincount(codes).tolist())
    return _with_labels(column, codes, names)


def _merge_spellings(
    column: Column, names: list[str | None], counts: list[int]
) -> tuple[Column, list[str | None]]:
    """north, North and NORTH all take the commonest of those spellings."""
    several = labels.words_with_several_forms(dict.fromkeys(filter(None, names)))
    codes = column.reading.case_codes | labels.case_codes(several)
    column = replace(column, reading=replace(column.reading, case_codes=codes))
    if not (groups := labels.same_labels(several, codes)):
        return column, names
    rows: Counter[str | None] = Counter()
    for name, count in zip(names, counts, strict=True):
        rows[name] += count
    merged: dict[str, str] = {}
    for group in groups:
        commonest, *others = sorted(group, key=lambda name: (-rows[name], name))
        merged |= dict.fromkeys(others, commonest)
    names = [name and merged.get(name, name) for name in names]
    return replace(column, merged=tuple(merged.items())), names


def _with_labels(blank: Column, codes: np.ndarray, names: list[str | None]) -> Column:
    """`names` has the label of each code, or None for a gap. The code -1 is a gap too."""
    recoded, distinct = pd.factorize(np.array([*names, None], object))
    values = np.where(recoded < 0, np.nan, recoded)[codes]
    if not len(distinct) and blank.reading.kind != "labels":
        return replace(blank, values=values)
    return replace(
        blank, kind="labels", values=values, labels=distinct.tolist(), is_categorical=True
    )
