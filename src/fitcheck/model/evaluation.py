"""Working out expressions on whole columns."""

import difflib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from fitcheck.arrays import Floats, combinations_of
from fitcheck.errors import FitcheckError
from fitcheck.model import randomness
from fitcheck.model.terms.expression import COMPARISONS, OPERATIONS, Expression, Function
from fitcheck.model.terms.term import Variable
from fitcheck.model.terms.tokens import no_such_column
from fitcheck.model.timeline import Timeline
from fitcheck.notes import listed, quoted
from fitcheck.reading.cells import dates
from fitcheck.reading.cells.gaps import missing_among_numbers
from fitcheck.reading.cells.kinds import TRUTHS
from fitcheck.reading.cells.shapes import Texts
from fitcheck.reading.column import Column, Places, Reading
from fitcheck.reading.inference import column_of
from fitcheck.reading.periods import as_dates
from fitcheck.reading.questions import about_other_unit, way_to_numbers
from fitcheck.reading.table import Table

_CONTENTS = {"number": "numbers", "empty": "numbers", "date": "dates", "labels": "labels"}
_SHORTEST_NAME = 2


def evaluate(
    variable: Variable,
    table: Table,
    timeline: Timeline | None = None,
    seed: int = 0,
    given: Mapping[Expression, Column] | None = None,
) -> Column:
    """A gap is NaN, and an undefined value is infinite. `given` replaces parts."""
    node = variable.expression
    if node.operation == "noise":
        return Column(variable.name, "number", randomness.noise(seed, int(node.value), len(table)))
    return _Evaluator(table, timeline, node.text, given or {}).column(node)


def value_in(
    column: Column, node: Expression, table: Table, given: Mapping[Expression, Column]
) -> Floats:
    """A label, a date or a number, as this column would hold it."""
    return _Evaluator(table, None, node.text, given).value(column, column.name, node)


@np.errstate(all="ignore")
def applied(function: Function, arguments: Sequence[Floats]) -> Floats:
    """A gap in an argument gives a gap. An undefined value is infinite, and stays so.

    But as in SQL and R, true or a gap is true, and false and a gap is false.
    """
    result = np.asarray(function.apply(*arguments), float)
    if all(np.isfinite(values).all() for values in [result, *arguments]):
        return result
    is_gap = reduce(np.logical_or, map(np.isnan, arguments))
    is_undefined = reduce(np.logical_or, map(np.isinf, arguments), ~np.isfinite(result))
    if function.decided_by is not None:
        for values in arguments:
            decides = np.isfinite(values) & ((values != 0) == function.decided_by)
            is_gap, is_undefined = is_gap & ~decides, is_undefined & ~decides
    return np.where(is_gap, np.nan, np.where(is_undefined, np.inf, result))


def is_condition(column: Column) -> bool:
    """Whether it holds nothing but 0 and 1."""
    values = column.values
    is_other = (values != 0) & (values != 1) & np.isfinite(values)
    return column.kind in ("number", "empty") and not is_other.any()


@dataclass(frozen=True)
class _Evaluator:
    """`_whole` is the expression as it was typed, for errors."""

    _table: Table
    _timeline: Timeline | None
    _whole: str
    _given: Mapping[Expression, Column]

    def column(self, node: Expression) -> Column:
        if node in self._given:
            return self._given[node]
        match node.operation:
            case "word":
                raise no_such_column(node.text, self._whole, self._table.names)
            case "number":
                return Column(node.text, "number", np.broadcast_to(node.value, len(self._table)))
            case "column":
                if problem := (column := self._table.columns[int(node.value)]).problem:
                    raise problem
                return column
            case "lag" | "adstock":
                return self._from_the_past(node, self.column(node.arguments[0]))
            case "cat":
                return self._as_labels(self.column(node.arguments[0]), node.arguments[1:])
            case "date":
                return _dated(node.text, list(map(self.column, node.arguments)))
            case "groups":
                return _groups(node.text, list(map(self.column, node.arguments)))
        if node.operation in COMPARISONS or node.operation == "in":
            return Column(node.text, "number", self._comparison(node))
        if OPERATIONS[node.operation].takes == "conditions":
            return self._call(node, [self._condition(each, node) for each in node.arguments])
        return self._call(node, list(map(self.column, node.arguments)))

    def _from_the_past(self, node: Expression, column: Column) -> Column:
        if self._timeline is None:
            raise FitcheckError(f"{self._whole} cannot look back in time here.", "Name a column.")
        if node.operation == "lag":
            return column.take(self._timeline.earlier(int(node.value)))
        self._require("numbers", column, node.arguments[0].text)
        return Column(node.text, "number", self._timeline.carried_over(column.values, node.value))

    def _as_labels(self, column: Column, references: Sequence[Expression]) -> Column:
        column = _as_categories(column)
        if not references:
            return column
        return replace(column, reference=float(self.value(column, column.name, references[0])))

    def value(self, subject: Column, name: str, other: Expression) -> Floats:
        """What stands beside a column, read as that column is."""
        if subject.kind == "labels":
            return self._label(subject, other.text)
        return self._figure(subject, name, other)

    def _condition(self, node: Expression, whole: Expression) -> Column:
        if node.columns() and is_condition(column := self.column(node)):
            return column
        equations = [each for each in whole.nodes() if each.operation in ("=", "!=")]
        hint = "Each side of 'and', 'or' and 'not' is a comparison, or a column of 0 and 1."
        if equations and not node.columns():
            name, value = (each.text for each in equations[-1].arguments)
            among = "in" if equations[-1].operation == "=" else "not in"
            hint = f"For several values, write {name} {among} ({value},{node.text})."
        elif node.operation == "word":
            hint = self._table.names.suggestion(node.text)
        raise FitcheckError(f"In {quoted(self._whole)}, {quoted(node.text)} is no condition.", hint)

    def _call(self, node: Expression, arguments: list[Column]) -> Column:
        function = OPERATIONS[node.operation]
        for argument, typed in zip(arguments, node.arguments, strict=True):
            self._require(function.takes, argument, typed.text)
        if node.operation in ("center", "scale"):
            values = arguments[0].values
            known = values[np.isfinite(values)]
            moments = (known.mean(), known.std(ddof=1)) if len(known) > 1 else (0.0, 1.0)
            moments = self._table.moments.setdefault(node.arguments[0].text, moments)
            return Column(node.text, "number", applied(function, [values, *map(np.array, moments)]))
        if node.operation == "missing":
            return Column(node.text, "number", function.apply(arguments[0].values).astype(float))
        by_clock = [argument.local for argument in arguments]
        if function.takes == "dates":
            labels = ("", *function.labels) if function.labels else ()
            values = applied(function, by_clock)
            return Column(node.text, "number", values, labels, function.is_categorical)
        values = applied(function, [argument.values for argument in arguments])
        dated = [argument for argument in arguments if argument.kind == "date"]
        if node.operation in ("+", "-") and len(dated) == 1:
            clock = None if dated[0].clock is None else applied(function, by_clock)
            return replace(dated[0], values=values, clock=clock)
        is_single = any(argument.reading.single_precision for argument in arguments)
        return Column(node.text, "number", values, reading=Reading(single_precision=is_single))

    def _require(self, takes: str, argument: Column, name: str) -> None:
        kind = argument.kind
        if (takes == "numbers" and kind == "labels") or (takes == "dates" and kind != "date"):
            hint = f"Use it as it is, or compare it, as in ({name}=label)."
            raise FitcheckError(
                f"{self._whole} needs {takes}, but {quoted(name)} holds {_CONTENTS[kind]}.",
                way_to_numbers(argument) or hint
                if takes == "numbers"
                else f"For numbers as labels, write cat({name}).",
            )

    def _comparison(self, node: Expression) -> Floats:
        """The side with a column in it says how to read the other."""
        function = OPERATIONS[node.operation]
        step = -1 if node.operation != "in" and not node.arguments[0].columns() else 1
        typed, *others = node.arguments[::step]
        subject = self.column(typed)
        if subject.kind == "labels":
            if node.operation not in ("=", "!=", "in"):
                hint = way_to_numbers(subject) or "Use =, != or in (a,b)."
                raise FitcheckError(f"{quoted(node.text)} puts labels in an order.", hint)
            values = [self._label(subject, other.text) for other in others]
            return applied(function, [subject.values, *values])
        if node.operation in ("=", "!=", "in"):
            undated = [each for each in others if subject.kind != "date" or each.columns()]
            self._refuse_arithmetic(typed.text, undated, node.operation == "in")
        if subject.digits is not None and all(other.text.isdecimal() for other in others):
            return _exactly(function, subject, [int(other.text) for other in others], step)
        is_by_clock = not any(other.columns() for other in others)
        values = [self._figure(subject, typed.text, other) for other in others]
        sides = [subject.local if is_by_clock else subject.values, *values]
        if subject.kind == "date" and is_by_clock:
            coarse = [dates.as_coarse_as(sides[0], other.text) for other in others]
            if node.operation == "in":
                pairs = zip(coarse, values, strict=True)
                return reduce(np.maximum, (applied(function, pair) for pair in pairs))
            sides[0] = coarse[0]
        read = (self._table.columns[key].reading for key in node.columns())
        if single := next((each for each in read if each.single_precision), None):
            sides = list(map(single.as_saved, sides))
        return applied(function, sides[::step])

    def _refuse_arithmetic(self, name: str, values: Sequence[Expression], is_list: bool) -> None:
        """6-8 is far more likely to be a range than -2."""
        for value in values:
            is_range = value.operation == "-" and not value.columns()
            is_literal = value.operation in ("number", "negative", "word") and not value.columns()
            if is_list and value.operation == "word" and re.fullmatch(r"\W+\d+", value.text):
                problem = f"In {quoted(self._whole)}, commas may cut {quoted(value.text)} short."
                raise FitcheckError(problem, "Write plain numbers, without signs or commas.")
            if is_range or (is_list and not is_literal):
                low, high = (each.text for each in value.arguments) if is_range else ("1", "3")
                raise FitcheckError(
                    f"In {quoted(self._whole)}, {quoted(value.text)} is not a single value.",
                    f"List each value, or for a range write {low}<={name}<={high}.",
                )

    def _label(self, subject: Column, text: str) -> Floats:
        name = quoted(subject.name)
        if subject.reading.is_gap(text):
            hint = f"Test for gaps with missing({subject.name})."
            hint += f" If it is a label, give --verbatim {name}." if text.strip() else ""
            raise FitcheckError(f"In {name}, {quoted(text)} is read as a gap.", hint)
        if (code := subject.code_of(text)) is not None:
            return np.array(float(code))
        labels = sorted(subject.labels[:10_000], key=str.casefold)
        close = difflib.get_close_matches(text, labels)
        choices = listed(map(quoted, close or labels), most=12, last="or" if close else "and")
        hint = f"Did you mean {choices}?" if close else f"Its labels are {choices}."
        hint = f"{hint} {self._table.names.doubt(labels)}".strip()
        if any(note.code == "total_row" for note in self._table.left_out):
            hint += f" Rows of totals were left out: --verbatim {name} keeps those that it names."
        raise FitcheckError(
            f"Column {name} has no label {quoted(text)}.",
            "Two text columns cannot be compared." if self._table.names.matches(text) else hint,
        )

    def _figure(self, subject: Column, name: str, other: Expression) -> Floats:
        if other.operation == "word" and missing_among_numbers(other.text):
            raise FitcheckError(
                f"Nothing compares with the gap {quoted(other.text)}.",
                f"Write missing({name}), or not missing({name}).",
            )
        if subject.kind == "date" and not other.columns():
            return np.array(_date(subject, name, other.text))
        if other.operation == "word" and subject.labels:
            return np.array(float(_named_value(subject, name, other.text)))
        if other.operation == "word" and other.text.lower() in TRUTHS:
            return np.array(TRUTHS[other.text.lower()])
        if other.operation == "word" and (figure := _written_number(subject, other.text)):
            return np.array(figure.values[0])
        self._require("numbers", column := self.column(other), other.text)
        return column.values if other.columns() else column.values[0]


def _dated(name: str, columns: Sequence[Column]) -> Column:
    if (dated := as_dates(columns)) is None:
        raise FitcheckError(
            f"{name} is no date on some rows.",
            "It takes the likes of 2019Q4, 2019-W07 or 201912; dates and their hour; or years and "
            "then columns named quarter, month, week, day or hour.",
        )
    return replace(dated, name=name)


def _as_categories(column: Column) -> Column:
    if column.is_categorical:
        return column
    return replace(column, is_categorical=True) if column.digits is None else column.as_labels()


def _groups(name: str, columns: Sequence[Column]) -> Column:
    """As labels, long numbers keep all their digits."""
    parts = [_as_categories(column).values for column in columns]
    if len(parts) == 1:
        return Column(name, "number", parts[0], is_categorical=True)
    codes = combinations_of([np.nan_to_num(part) for part in parts])[0]
    values = np.where(np.isnan(parts).any(axis=0), np.nan, codes)
    return Column(name, "number", values, is_categorical=True)


def _exactly(function: Function, subject: Column, numbers: list[int], step: int) -> Floats:
    """Compare whole numbers that are too long for floats, as Python's own."""
    labelled = subject.as_labels()
    distinct = np.array(list(map(int, labelled.labels)), object)
    return labelled.by_label(function.apply(*[distinct, *numbers][::step]).astype(float))


def _date(subject: Column, name: str, text: str) -> float:
    (days,) = dates.parse(Texts.of([text]), subject.reading.date_order).clock
    if np.isnan(days):
        raise FitcheckError(
            f"{quoted(name)} holds dates, but {quoted(text)} is none.",
            f"Write it as 2024-01-31, or compare year({name}).",
        )
    return float(days)


def _written_number(subject: Column, text: str) -> Column | None:
    """Such as 50% or 0:30:00."""
    figure = column_of(subject.name, Texts.of([text]), Reading(), Places(np.arange(1), True))
    if figure.kind != "number" or figure.problem or not figure.how:
        return None
    if "durations" in dict(figure.how).keys() - dict(subject.how):
        raise FitcheckError(f"{quoted(subject.name)} holds no times.", f"Write {text} as a number.")
    if problem := about_other_unit(subject, figure):
        raise problem
    return figure


def _named_value(subject: Column, name: str, word: str) -> int:
    """The number behind a word such as Sat, beside weekday(d)."""
    labels = list(subject.labels)
    fits = [label for label in labels if label.lower().startswith(word.lower())]
    if len(fits) != 1 or len(word) < _SHORTEST_NAME:
        raise FitcheckError(
            f"{name} has no label {quoted(word)}.", f"Its labels are {listed(labels[1:], 12)}."
        )
    return labels.index(fits[0])
