"""The one small matrix that stands for all rows, and each term's columns in it."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

import numpy as np

from fitcheck.arrays import Floats, Ints
from fitcheck.model.design import Design
from fitcheck.model.rows import ONE, Key, Rows, fold, numbered
from fitcheck.model.terms import Atom, Monomial, Term, degree
from fitcheck.reading.limits import out_of_range

INTERCEPT = Term("(Intercept)", frozenset([()]), ())
_LARGEST = 1e50


@dataclass(frozen=True)
class Expansion:
    """A monomial's model columns, one for each combination of its labels.

    Column j is the sum over d of weights[d] times design column index[j, d].
    """

    index: Ints
    weights: Floats
    labels: list[tuple[str, ...]]
    unit: float
    """What a column must be multiplied by to be in the user's units."""

    def applied(self, matrix: Floats) -> Floats:
        columns: Floats = matrix[:, self.index] @ self.weights
        return columns


@dataclass(frozen=True)
class Columns:
    """A monomial's model columns in the factor, at unit length."""

    monomial: Monomial
    expansion: Expansion
    values: Floats
    lengths: Floats
    magnitudes: Floats
    """The length of each column before its shift: rounding in the data is relative to that."""


@dataclass(frozen=True)
class Factor:
    """Few rows with the cross-products of all n."""

    design: Design
    index: dict[Key, int]
    matrix: Floats
    n: int
    log_weights: float
    intercept: bool
    labels: Mapping[int, Mapping[str, str]]
    """For each text column, its labels' keys and spellings, in order."""
    _cache: dict[tuple[Monomial, frozenset[Monomial]], Columns] = field(
        default_factory=dict, init=False
    )

    @cached_property
    def target(self) -> Columns:
        return self.columns(self.design.target.ascending[0], [()] * self.intercept)

    @cached_property
    def scale(self) -> float:
        """The length of the target's column, in the user's units."""
        return float(self.target.lengths[0] * self.target.expansion.unit)

    @cached_property
    def tss(self) -> float:
        """The total sum of squares: about the mean, or about 0 without an intercept."""
        y, ones = self.target.values, self.columns((), ()).values
        return (float(np.linalg.norm(y - ones @ (ones.T @ y) * self.intercept)) * self.scale) ** 2

    def over(self, parts: Sequence[Rows], n: int) -> "Factor":
        """The factor of other rows, with the same columns."""
        return replace(self, matrix=fold(parts).dense(self.index), n=n)

    def columns(self, monomial: Monomial, present: Collection[Monomial]) -> Columns:
        """A monomial's columns in a model that holds the `present` ones already.

        Lower powers that the model spans are left out of the sum. That keeps the span, and
        makes year³ beside year and year² a small, well-conditioned column.
        """
        divisors = self.design.divisors
        spanned = frozenset(
            lower
            for lower in divisors(monomial)[:-1]
            if all(each in present for each in divisors(lower))
        )
        if (monomial, spanned) not in self._cache:
            expansion = self.expand(monomial, spanned)
            values = expansion.applied(self.matrix)
            lengths = _lengths(values)
            unshifted = self.expand(monomial, ()) if degree(monomial) == 1 else expansion
            magnitudes = np.maximum(_lengths(unshifted.applied(self.matrix)) / lengths, 1)
            self._cache[monomial, spanned] = Columns(
                monomial, expansion, values / lengths, lengths, magnitudes
            )
        return self._cache[monomial, spanned]

    def expand(self, monomial: Monomial, without: Collection[Monomial]) -> Expansion:
        """The binomial expansion of a monomial in the shifted ones, less some of those."""
        scaling = self.design.scaling
        numeric = [(atom, power) for atom, power in monomial if atom in scaling]
        lowers = [lower for lower in self.design.divisors(monomial) if lower not in without]
        labels = self._combinations[monomial]
        index = np.array([[self.index[lower, label] for lower in lowers] for label in labels])
        weights = [
            math.prod(
                self._binomial(atom, power, dict(lower).get(atom, 0)) for atom, power in numeric
            )
            for lower in lowers
        ]
        unit = math.prod(scaling[atom][1] ** power for atom, power in numeric)
        return Expansion(index, np.array(weights, float), labels, unit)

    def _binomial(self, atom: Atom, power: int, lower: int) -> float:
        centre, scale = self.design.scaling[atom]
        return math.comb(power, lower) * (centre / scale) ** (power - lower)

    @cached_property
    def _combinations(self) -> dict[Monomial, list[tuple[str, ...]]]:
        """The labels of each monomial. Reference labels go last, to be found redundant."""
        found: dict[Monomial, list[tuple[str, ...]]] = defaultdict(list)
        for monomial, label in self.index:
            found[monomial].append(label)
        return {monomial: self._ordered(monomial, labels) for monomial, labels in found.items()}

    def _ordered(self, monomial: Monomial, labels: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
        ranks = [numbered(self.labels[at]) for at in self.design.text_of(monomial)]
        places = {
            label: [rank[key] for rank, key in zip(ranks, label, strict=True)] for label in labels
        }
        references = list(map(min, zip(*places.values(), strict=True)))
        return sorted(
            labels,
            key=lambda label: (sum(map(int.__eq__, places[label], references)), places[label]),
        )


@np.errstate(over="ignore", invalid="ignore")
def factor_of(
    design: Design,
    parts: Sequence[Rows],
    n: int,
    log_weights: float,
    intercept: bool,
    labels: Mapping[int, Mapping[str, str]],
) -> Factor:
    rows = fold(parts)
    index = numbered(chain(rows.groups, [ONE], rows.keys))
    matrix = rows.dense(index)
    if not (np.abs(matrix) < _LARGEST).all():
        raise out_of_range()
    return Factor(design, index, matrix, n, log_weights, intercept, labels)


def _lengths(columns: Floats) -> Floats:
    lengths: Floats = np.hypot.reduce(columns, axis=0, initial=0)
    return np.where(lengths > 0, lengths, 1)
