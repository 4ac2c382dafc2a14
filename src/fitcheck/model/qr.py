"""One QR factorisation for all models: a small matrix that stands for every row.

If Z = QR then Z'Z = R'R, so least squares cannot tell R from Z. Stacking the R of two slices and
factoring again gives the R of both, and no cross-product is formed, which would halve the digits.

The design holds powers of u = (x - centre) / scale. By the binomial theorem
x^p = scale^p · Σ C(p, j) (centre / scale)^(p - j) u^j, so a term as it was typed is a known
combination of design columns.
"""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from fitcheck.arrays import Floats, Ints
from fitcheck.limits import out_of_range
from fitcheck.model.design import Design, design_of
from fitcheck.model.frame import Frame
from fitcheck.model.terms.term import Monomial, Term, Variable, alone, degree
from fitcheck.threads import ordered_map
from fitcheck.tolerances import ABSORBED_ERROR, QR_ERROR

INTERCEPT = Term("(Intercept)", frozenset([()]), ())
_LARGEST = 1e50
_TALL = 4


@dataclass(frozen=True)
class Expansion:
    """A monomial's model columns, one for each combination of its labels.

    Column j is the sum over d of weights[d] times design column index[j, d].
    """

    index: Ints
    weights: Floats
    unit: float
    """What a column must be multiplied by to be in the user's units."""

    def applied(self, matrix: Floats) -> Floats:
        columns: Floats = matrix[:, self.index] @ self.weights
        return columns


@dataclass(frozen=True)
class ModelColumns:
    """A monomial's model columns in R, at unit length before anything is absorbed."""

    monomial: Monomial
    expansion: Expansion
    values: Floats
    lengths: Floats
    magnitudes: Floats
    """The length of each column before its shift: rounding in the data is relative to that."""


@dataclass(frozen=True, eq=False)
class QR:
    """`matrix` has few rows, with the cross-products of all n rows of the design."""

    design: Design
    matrix: Floats
    n: int
    intercept: bool
    before: "QR | None" = None
    """The one in which nothing is absorbed, if that is another."""
    absorbed_df: int = 0
    _absorbing: dict[frozenset[Monomial], "QR"] = field(default_factory=dict, init=False)
    _cache: dict[tuple[Monomial, frozenset[Monomial]], ModelColumns] = field(
        default_factory=dict, init=False
    )

    @property
    def plain(self) -> "QR":
        return self.before or self

    @property
    def error(self) -> float:
        """What it may leave of a column that others span."""
        return ABSORBED_ERROR if len(self.design.absorbed) > 1 else QR_ERROR

    def absorbs(self, term: Term) -> bool:
        return bool(self.design.factors) and term.ascending[0] in self.design.factors

    def for_terms(self, terms: Sequence[Term]) -> "QR":
        """The one for a model. Absorbed labels always bring an intercept: their average."""
        plain = self.plain
        if not (key := frozenset(term.ascending[0] for term in terms if self.absorbs(term))):
            return plain
        if key not in plain._absorbing:
            factors = [factor for each, factor in self.design.factors.items() if each in key]
            design, df = plain.design.absorbing(factors, _lengths(plain.matrix))
            plain._absorbing[key] = QR(design, compressed(design), self.n, True, plain, df)
        return plain._absorbing[key]

    @property
    def constant(self) -> list[Monomial]:
        """The intercept's monomial, if there is one."""
        return [()] if self.intercept else []

    @cached_property
    def target(self) -> ModelColumns:
        return self.columns(alone(self.design.frame.target), self.constant)

    @cached_property
    def scale(self) -> float:
        """The length of the target's column, in the user's units."""
        return float(self.target.lengths[0] * self.target.expansion.unit)

    @property
    def offset(self) -> float:
        """What was taken off the target."""
        return self.design.scaling[self.design.frame.target].centre if self.intercept else 0.0

    @cached_property
    def tss(self) -> float:
        """The total sum of squares: about the mean, or about 0 without an intercept."""
        if self.before:
            return self.before.tss
        deviations = self.target.values
        if self.intercept:
            ones = self.columns((), ()).values
            deviations = deviations - ones @ (ones.T @ deviations)
        return (float(np.linalg.norm(deviations)) * self.scale) ** 2

    @cached_property
    def log_weights(self) -> float:
        frame = self.design.frame
        return float(np.log(frame.of(frame.weights)).sum()) if frame.weights else 0.0

    def over(self, parts: Sequence[Floats], n: int) -> "QR":
        """That of other rows, from their compressed parts. It can be fitted, but has no rows."""
        return replace(self, matrix=upper_triangle(np.vstack(parts)), n=n)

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
            values, whole = expansion.applied(self.matrix), self.plain.matrix
            lengths = _lengths(expansion.applied(whole) if self.before else values)
            unshifted = self.expand(monomial, ()) if degree(monomial) == 1 else expansion
            magnitudes = np.maximum(_lengths(unshifted.applied(whole)) / lengths, 1)
            self._cache[monomial, spanned] = ModelColumns(
                monomial, expansion, values / lengths, lengths, magnitudes
            )
        return self._cache[monomial, spanned]

    def expand(self, monomial: Monomial, without: Collection[Monomial]) -> Expansion:
        """The binomial expansion of a monomial in the shifted ones, less some of those."""
        scaling = self.design.scaling
        numeric = [(variable, power) for variable, power in monomial if variable in scaling]
        lowers = [lower for lower in self.design.divisors[monomial] if lower not in without]
        index = np.array([self.design.blocks[lower] for lower in lowers]).T
        weights = [
            math.prod(
                self._binomial(each, power, dict(lower).get(each, 0)) for each, power in numeric
            )
            for lower in lowers
        ]
        unit = math.prod(scaling[variable].scale ** power for variable, power in numeric)
        return Expansion(index, np.array(weights, float), unit)

    def _binomial(self, variable: Variable, power: int, lower: int) -> float:
        centre, scale = self.design.scaling[variable]
        return math.comb(power, lower) * (centre / scale) ** (power - lower)


def qr_of(frame: Frame, terms: Sequence[Term], intercept: bool = True) -> QR:
    """It serves every model of some of these terms."""
    design = design_of(frame, terms)
    with np.errstate(over="ignore", invalid="ignore"):
        matrix = compressed(design)
    if not (np.abs(matrix) < _LARGEST).all():
        raise out_of_range()
    return QR(design, matrix, len(frame), intercept)


def compressed(design: Design) -> Floats:
    """A row for each label of the group, with its means, over a triangle for what they leave.

    Taking out group means is the part of the factorisation that the indicators would do.
    """
    if not design.group:
        return _triangle_of(design, design.dense)
    codes, root_weights = design.coded[design.group].codes, design.frame.root_weights
    dense = [each for each, block in design.blocks.items() if block.start < design.dense_width]
    sums = design.sums_by(codes, root_weights**2, dense)
    present = np.flatnonzero(sums[:, 0])
    means = np.ascontiguousarray(sums.T / np.where(sums[:, 0] > 0, sums[:, 0], 1))

    def deviations(part: slice) -> Floats:
        return design.dense(part) - means.take(codes[part], axis=1) * root_weights[part]

    triangle, roots = _triangle_of(design, deviations), np.sqrt(sums[present, 0])
    matrix = np.zeros((len(present) + len(triangle), design.width))
    matrix[:, : design.dense_width] = np.vstack([(means[:, present] * roots).T, triangle])
    matrix[np.arange(len(present)), design.dense_width + present] = roots
    return matrix


def upper_triangle(matrix: Floats) -> Floats:
    """R of the QR factorisation. Overwrites the matrix; unlike NumPy's, releases the GIL."""
    width = matrix.shape[1]
    packed = lapack.dgeqrf(matrix, lwork=64 * width, overwrite_a=True)[0]
    return np.asarray(np.triu(packed[:width]))


def _triangle_of(design: Design, rows: Callable[[slice], Floats]) -> Floats:
    stack: list[Floats] = []
    for triangle in ordered_map(lambda part: upper_triangle(rows(part).T), design.slices()):
        if len(stack) == _TALL:
            stack = [upper_triangle(np.vstack(stack))]
        stack.append(triangle)
    return stack[0] if len(stack) == 1 else upper_triangle(np.vstack(stack))


def _lengths(columns: Floats) -> Floats:
    lengths: Floats = np.hypot.reduce(columns, axis=0, initial=0)
    return np.where(lengths > 0, lengths, 1)
