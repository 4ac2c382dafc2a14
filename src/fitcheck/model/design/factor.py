"""The one small matrix that stands for all rows, and each term's columns in it.

The design holds powers of u = (x - centre) / scale. By the binomial theorem
x^p = scale^p · Σ C(p, j) (centre / scale)^(p - j) u^j, so a term as it was typed is a known
combination of design columns, and the factor of those serves every model.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from fitcheck.arrays import Floats, Ints
from fitcheck.model.design.compression import Accumulator, compressed
from fitcheck.model.design.design import Design
from fitcheck.model.design.rows import ONE, DesignRows, Key, Labels
from fitcheck.model.design.specification import Specification
from fitcheck.model.rows.cases import Cases
from fitcheck.model.terms.term import Monomial, Term, Variable, alone, degree
from fitcheck.numbering import numbered
from fitcheck.reading.limits import out_of_range
from fitcheck.threads import ordered_map

INTERCEPT = Term("(Intercept)", frozenset([()]), ())
_LARGEST = 1e50


@dataclass(frozen=True)
class Expansion:
    """A monomial's model columns, one for each combination of its labels.

    Column j is the sum over d of weights[d] times design column index[j, d].
    """

    index: Ints
    weights: Floats
    labels: list[Labels]
    unit: float
    """What a column must be multiplied by to be in the user's units."""

    def applied(self, matrix: Floats) -> Floats:
        columns: Floats = matrix[:, self.index] @ self.weights
        return columns


@dataclass(frozen=True)
class ModelColumns:
    """A monomial's model columns in the factor, at unit length."""

    monomial: Monomial
    expansion: Expansion
    values: Floats
    lengths: Floats
    magnitudes: Floats
    """The length of each column before its shift: rounding in the data is relative to that."""


class Compressed(NamedTuple):
    """What is left of some cases once they are compressed."""

    parts: list[DesignRows]
    n: int
    log_weights: float


@dataclass(frozen=True)
class Factor:
    """Few rows with the cross-products of all n."""

    specification: Specification
    index: dict[Key, int]
    matrix: Floats
    n: int
    log_weights: float
    intercept: bool
    _cache: dict[tuple[Monomial, frozenset[Monomial]], ModelColumns] = field(
        default_factory=dict, init=False
    )

    @property
    def design(self) -> Design:
        return self.specification.design

    @property
    def constant(self) -> list[Monomial]:
        """The intercept's monomial, if there is one."""
        return [()] if self.intercept else []

    @cached_property
    def target(self) -> ModelColumns:
        return self.columns(alone(self.design.target), self.constant)

    @cached_property
    def scale(self) -> float:
        """The length of the target's column, in the user's units."""
        return float(self.target.lengths[0] * self.target.expansion.unit)

    @property
    def offset(self) -> float:
        """What was taken off the target."""
        return self.design.scaling[self.design.target].centre if self.intercept else 0.0

    @cached_property
    def tss(self) -> float:
        """The total sum of squares: about the mean, or about 0 without an intercept."""
        deviations = self.target.values
        if self.intercept:
            ones = self.columns((), ()).values
            deviations = deviations - ones @ (ones.T @ deviations)
        return (float(np.linalg.norm(deviations)) * self.scale) ** 2

    def over(self, parts: Sequence[DesignRows], n: int) -> "Factor":
        """The factor of other rows, with the same columns."""
        return replace(self, matrix=compressed(parts).dense(self.index), n=n)

    def columns(self, monomial: Monomial, present: Collection[Monomial]) -> ModelColumns:
        """A monomial's columns in a model that holds the `present` ones already.

        Lower powers that the model spans are left out of the sum. That keeps the span, and
        makes year³ beside year and year² a small, well-conditioned column.
        """
        divisors = self.design.divisors
        spanned = frozenset(
            lower
            for lower in divisors[monomial][:-1]
            if all(each in present for each in divisors[lower])
        )
        if (monomial, spanned) not in self._cache:
            expansion = self.expand(monomial, spanned)
            values = expansion.applied(self.matrix)
            lengths = _lengths(values)
            unshifted = self.expand(monomial, ()) if degree(monomial) == 1 else expansion
            magnitudes = np.maximum(_lengths(unshifted.applied(self.matrix)) / lengths, 1)
            self._cache[monomial, spanned] = ModelColumns(
                monomial, expansion, values / lengths, lengths, magnitudes
            )
        return self._cache[monomial, spanned]

    def expand(self, monomial: Monomial, without: Collection[Monomial]) -> Expansion:
        """The binomial expansion of a monomial in the shifted ones, less some of those."""
        scaling = self.design.scaling
        numeric = [(variable, power) for variable, power in monomial if variable in scaling]
        lowers = [lower for lower in self.design.divisors[monomial] if lower not in without]
        labels = self.combinations[monomial]
        index = np.array([[self.index[lower, label] for lower in lowers] for label in labels])
        weights = [
            math.prod(
                self._binomial(each, power, dict(lower).get(each, 0)) for each, power in numeric
            )
            for lower in lowers
        ]
        unit = math.prod(scaling[variable].scale ** power for variable, power in numeric)
        return Expansion(index, np.array(weights, float), labels, unit)

    @cached_property
    def combinations(self) -> dict[Monomial, list[Labels]]:
        """The labels of each monomial. Reference labels go last, to be found redundant."""
        found: dict[Monomial, list[Labels]] = defaultdict(list)
        for monomial, label in self.index:
            found[monomial].append(label)
        return {monomial: self._ordered(monomial, labels) for monomial, labels in found.items()}

    def _binomial(self, variable: Variable, power: int, lower: int) -> float:
        centre, scale = self.design.scaling[variable]
        return math.comb(power, lower) * (centre / scale) ** (power - lower)

    def _ordered(self, monomial: Monomial, labels: list[Labels]) -> list[Labels]:
        known = self.specification.labels
        ranks = [numbered(known[variable]) for variable in self.design.labelled_in(monomial)]
        places = {
            label: [rank[code] for rank, code in zip(ranks, label, strict=True)] for label in labels
        }
        return sorted(labels, key=lambda label: (places[label].count(0), places[label]))


def compress(design: Design, batches: Iterable[Cases]) -> Compressed:
    """Compress each batch while the next is being read."""
    accumulator = Accumulator()

    @np.errstate(over="ignore", invalid="ignore")  # the finished factor is checked
    def add(cases: Cases) -> tuple[int, float]:
        for part in design.slices(cases):
            accumulator.add(design.rows(part))
        return len(cases), float(np.log(cases.of(design.weights)).sum()) if design.weights else 0

    counts, log_weights = zip(*ordered_map(add, batches, workers=1), strict=True)
    return Compressed(accumulator.parts, sum(counts), sum(log_weights))


@np.errstate(over="ignore", invalid="ignore")
def factor_of(specification: Specification, compressed_rows: Compressed, intercept: bool) -> Factor:
    rows = compressed(compressed_rows.parts)
    index = numbered(chain(rows.groups, [ONE], rows.keys))
    matrix = rows.dense(index)
    if not (np.abs(matrix) < _LARGEST).all():
        raise out_of_range()
    return Factor(
        specification, index, matrix, compressed_rows.n, compressed_rows.log_weights, intercept
    )


def _lengths(columns: Floats) -> Floats:
    lengths: Floats = np.hypot.reduce(columns, axis=0, initial=0)
    return np.where(lengths > 0, lengths, 1)
