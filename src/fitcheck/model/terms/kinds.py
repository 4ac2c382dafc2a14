"""Once the columns are surveyed: checking an expression, and finding the labels that it names."""

from collections.abc import Mapping

import numpy as np

from fitcheck.errors import FitcheckError
from fitcheck.model.terms.expression import Expression
from fitcheck.model.terms.functions import COMPARISONS, OPERATIONS, Kind
from fitcheck.notes import listed, quoted
from fitcheck.reading.cells import dates
from fitcheck.reading.cells.shapes import encoded
from fitcheck.reading.column import TRUTHS, Column
from fitcheck.reading.names import Names

_CONTENTS = {"number": "numbers", "codes": "numbers", "date": "dates", "labels": "labels"}
_SHORTEST_NAME = 2


def kind_of(node: Expression, columns: Mapping[int, Column]) -> Kind:
    if node.operation == "column":
        kind = columns[int(node.value)].kind
        return "number" if kind == "empty" else kind
    kinds = [kind_of(argument, columns) for argument in node.arguments]
    if node.operation == "lag" or (node.operation == "cat" and kinds == ["labels"]):
        return kinds[0]
    if node.operation in ("+", "-") and kinds.count("date") == 1:
        return "date"
    return OPERATIONS[node.operation].gives if node.operation in OPERATIONS else "number"


def origin(node: Expression) -> Expression:
    """The node whose values, and so whose labels, this one passes on."""
    return origin(node.arguments[0]) if node.operation in ("lag", "cat") else node


class Checker:
    """`labels` collects, for each text column, the keys that were named and how they were typed.

    They take the first codes of their column, so that a comparison is with a known number.
    """

    def __init__(self, columns: Mapping[int, Column], names: Names) -> None:
        self._columns, self._names = columns, names
        self.labels: dict[int, dict[str, str]] = {}
        self.calendars: set[int] = set()
        """The columns of dates whose own calendar and clock matter."""

    def checked(self, node: Expression, whole: str = "") -> Expression:
        """The tree with each word turned into a number."""
        whole = whole or node.text
        if node.operation == "word":
            place = f" in {quoted(whole)}" if whole != node.text else ""
            raise FitcheckError(
                f"There is no column {quoted(node.text)}{place}.", self._names.suggestion(node.text)
            )
        if node.operation in COMPARISONS or node.operation == "in":
            return self._comparison(node, whole)
        if not node.arguments:
            return node
        arguments = tuple(self.checked(argument, whole) for argument in node.arguments)
        takes = OPERATIONS[node.operation].takes if node.operation in OPERATIONS else "anything"
        for argument in arguments:
            self._require(takes, argument, whole)
        return node._replace(arguments=arguments)

    def _require(self, takes: str, argument: Expression, whole: str) -> None:
        kind = kind_of(argument, self._columns)
        if takes == "dates":
            self.calendars.update(argument.columns())
        if (takes == "numbers" and kind == "labels") or (takes == "dates" and kind != "date"):
            name = argument.text
            hint = f"Use it as it is, or compare it, as in ({name}=label)."
            raise FitcheckError(
                f"{whole} needs {takes}, but {quoted(name)} holds {_CONTENTS[kind]}.",
                hint if takes == "numbers" else f"For numbers as labels, write cat({name}).",
            )

    def _comparison(self, node: Expression, whole: str) -> Expression:
        """The side with a column in it says how to read the other."""
        is_reversed = node.operation != "in" and not node.arguments[0].columns()
        subject, *others = node.arguments[::-1] if is_reversed else node.arguments
        subject = self.checked(subject, whole)
        if kind_of(subject, self._columns) == "labels":
            values = [self._label(subject, other, node) for other in others]
        else:
            values = [self._figure(subject, other, whole) for other in others]
        if node.operation == "in" and any(value.columns() for value in values):
            raise FitcheckError(
                f"{quoted(whole)} lists a column after 'in'.", "List numbers, labels or dates."
            )
        return node._replace(arguments=(*values, subject) if is_reversed else (subject, *values))

    def _label(self, subject: Expression, other: Expression, comparison: Expression) -> Expression:
        if comparison.operation not in ("=", "!=", "in"):
            raise FitcheckError(
                f"{quoted(comparison.text)} puts labels in an order.", "Use =, != or in (a,b)."
            )
        column = self._columns[int(origin(subject).value)]
        if not (label := column.label_of(other.text)):
            raise FitcheckError(
                f"In {quoted(column.name)}, {quoted(other.text)} is read as a gap.",
                "A row is left out anyway when its filter meets a gap. "
                f"If it is a label, give --verbatim {quoted(column.name)}.",
            )
        named = self.labels.setdefault(column.position, {})
        named.setdefault(label[0], other.text)
        return Expression("label", (), list(named).index(label[0]), other.text)

    def _figure(self, subject: Expression, other: Expression, whole: str) -> Expression:
        is_date = kind_of(subject, self._columns) == "date"
        if is_date and (other.operation == "word" or not other.columns()):
            return Expression("number", (), self._date(subject, other.text), other.text)
        if other.operation == "word" and (value := self._named(subject, other.text)) is not None:
            return Expression("number", (), value, other.text)
        other = self.checked(other, whole)
        self._require("numbers", other, whole)
        return other

    def _date(self, subject: Expression, text: str) -> float:
        order = self._columns[subject.columns()[0]].date_order
        self.calendars.update(subject.columns())
        (days,) = dates.parse(encoded([text]), order)
        if np.isnan(days):
            raise FitcheckError(
                f"{quoted(subject.text)} holds dates, but {quoted(text)} is none.",
                f"Write it as 2024-01-31, or compare year({subject.text}).",
            )
        return float(days)

    def _named(self, subject: Expression, word: str) -> float | None:
        """The number behind a word such as true, or Sat beside weekday(d)."""
        function = OPERATIONS.get(origin(subject).operation)
        if not function or not function.labels:
            return TRUTHS.get(word.lower())
        names = function.labels
        fits = [value for value in names if names[value].lower().startswith(word.lower())]
        if len(fits) != 1 or len(word) < _SHORTEST_NAME:
            raise FitcheckError(
                f"{subject.text} has no label {quoted(word)}.",
                f"Its labels are {listed(names.values(), 12)}.",
            )
        return fits[0]
