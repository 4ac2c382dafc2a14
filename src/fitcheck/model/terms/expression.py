"""The tree of an expression, and the one table of its functions. A new one is a new line here."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from fitcheck.arrays import Floats

_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_DAY_SECONDS = 86_400


Transform = Callable[[Floats], Floats]


class Expression(NamedTuple):
    """A node. `operation` names a function, or is one of these.

    column   `value` is its position in the table
    number   `value` is the number
    word     a label or a date, or else a mistake
    lag      `value` is how many steps back
    adstock  `value` is the share that is carried over
    groups   each combination of the arguments' values is a label
    in       the first argument is compared with each of the others
    noise    `value` numbers a seeded random column
    """

    operation: str
    arguments: tuple["Expression", ...] = ()
    value: float = 0
    text: str = ""
    """As typed, without quotes or spare spaces."""

    def nodes(self, lagged: bool = True) -> Iterator["Expression"]:
        """This node and all below it. What lies inside a lag is optional."""
        yield self
        if lagged or self.operation != "lag":
            for argument in self.arguments:
                yield from argument.nodes(lagged)

    def columns(self, lagged: bool = True) -> list[int]:
        found = (node for node in self.nodes(lagged) if node.operation == "column")
        return list(dict.fromkeys(int(node.value) for node in found))

    @property
    def has_lag(self) -> bool:
        return any(node.operation in ("lag", "adstock") for node in self.nodes())


def column_node(position: int, name: str) -> Expression:
    return Expression("column", (), position, name)


class Inverse(NamedTuple):
    """Brings the prediction of such a target back to its own units."""

    value: Transform
    mean: Callable[[Floats, Callable[[Transform], float]], Floats]
    """Duan's smearing: the mean of value(p + e) over the residuals e, in closed form.

    It gets p, and a way to take the mean of any function of the residuals.
    """


AS_IT_IS = Inverse(lambda values: values, lambda predicted, _: predicted)


@dataclass(frozen=True)
class Function:
    """Works on whole columns. Gaps and undefined values are dealt with around it."""

    apply: Callable[..., Any]
    takes: Literal["numbers", "dates", "conditions", "anything"] = "numbers"
    is_categorical: bool = False
    arguments: int = 1
    """Of a function that is called by name."""
    inverse: Inverse | None = None
    labels: tuple[str, ...] = ()
    """The names of its values, from 1."""
    decided_by: float | None = None
    """An argument that settles the result, even if the other one is a gap or undefined."""


def _seconds(days: Floats) -> Floats:
    return np.round(days * _DAY_SECONDS)


def _months(days: Floats) -> Floats:
    """Whole months since January 1970."""
    return _seconds(days).astype("datetime64[s]").astype("datetime64[M]").astype(float)


def _weekday(days: Floats) -> Floats:
    """Monday is 1. Day 0, the first of January 1970, was a Thursday."""
    return (_seconds(days) // _DAY_SECONDS + 3) % 7 + 1


def _calendar(part: Transform, labels: tuple[str, ...] = ()) -> Function:
    return Function(part, "dates", is_categorical=True, labels=labels)


def _unroot(roots: Floats) -> Floats:
    return np.square(np.maximum(roots, 0))


def _log(function: Transform, base: float) -> Function:
    power = partial(np.power, base)
    return Function(function, inverse=Inverse(power, lambda p, mean: power(p) * mean(power)))


LOG_BASES = {"log": np.e, "log2": 2.0, "log10": 10.0}
FUNCTIONS = {
    **{name: _log(getattr(np, name), base) for name, base in LOG_BASES.items()},
    "log1p": Function(
        np.log1p, inverse=Inverse(np.expm1, lambda p, mean: np.exp(p) * mean(np.exp) - 1)
    ),
    "sqrt": Function(
        np.sqrt, inverse=Inverse(_unroot, lambda p, mean: _unroot(p) + mean(np.square))
    ),
    "exp": Function(np.exp),
    "abs": Function(np.abs),
    "cat": Function(np.positive, "anything", is_categorical=True),
    "center": Function(lambda values, mean, spread: values - mean),
    "scale": Function(lambda values, mean, spread: (values - mean) / spread),
    "missing": Function(np.isnan, "anything"),
    "date": Function(np.positive, "anything"),
    "year": Function(lambda days: _months(days) // 12 + 1970, "dates"),
    "quarter": _calendar(lambda days: _months(days) % 12 // 3 + 1, ("Q1", "Q2", "Q3", "Q4")),
    "month": _calendar(lambda days: _months(days) % 12 + 1, _MONTHS),
    "weekday": _calendar(_weekday, _WEEKDAYS),
    "hour": _calendar(lambda days: _seconds(days) // 3600 % 24),
}
COMPARISONS = {
    "=": Function(np.equal),
    "!=": Function(np.not_equal),
    "<": Function(np.less),
    "<=": Function(np.less_equal),
    ">": Function(np.greater),
    ">=": Function(np.greater_equal),
}
OPERATIONS = {
    **FUNCTIONS,
    **COMPARISONS,
    "+": Function(np.add),
    "-": Function(np.subtract),
    "*": Function(np.multiply),
    "/": Function(np.divide),
    "^": Function(np.power),
    "negative": Function(np.negative),
    "and": Function(np.logical_and, "conditions", decided_by=0),
    "or": Function(np.logical_or, "conditions", decided_by=1),
    "not": Function(np.logical_not, "conditions"),
    "in": Function(lambda values, *choices: np.isin(values, choices)),
}
ALL_NAMES = (*FUNCTIONS, "lag", "diff", "adstock", "poly")
"""The last four are not worked out row by row, so the parser knows them itself."""


def inverse_of(target: Expression) -> Inverse | None:
    return OPERATIONS[target.operation].inverse if target.operation in OPERATIONS else None
