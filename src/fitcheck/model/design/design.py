"""From cases to rows of the design matrix.

Every number is shifted to its centre and scaled before any power or product is taken. The
design holds those shifted monomials, and each term is a combination of them.
"""

import math
import statistics
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import chain, product
from typing import NamedTuple

import numpy as np
import pandas as pd

from fitcheck.arrays import Floats, Ints
from fitcheck.model.design.rows import ONE, DesignRows, Labels, check_width
from fitcheck.model.rows.cases import GAP_LABEL, Cases
from fitcheck.model.rows.recipe import Recipe
from fitcheck.model.terms.term import Monomial, Term, Variable, alone
from fitcheck.reading.limits import MAX_LABELS, MAX_MODEL_COLUMNS, out_of_range
from fitcheck.tolerances import SAVED_DIGITS, SINGLE_PRECISION

_SLICE_CELLS = 2**18
_PRODUCTS = 2
_MANY_LABELS = 12
_SCALING_ROWS = 200
_MOST_DIGITS = 100


class Scaling(NamedTuple):
    centre: float
    scale: float


class Combinations(NamedTuple):
    """The combinations of labels that occur, and which one each row has."""

    codes: Ints
    labels: list[Labels]


@dataclass(frozen=True)
class Design:
    """The columns that some terms and a target need."""

    target: Variable
    weights: Variable | None
    scaling: Mapping[Variable, Scaling]
    labelled: frozenset[Variable]
    divisors: Mapping[Monomial, Sequence[Monomial]]
    """Each monomial with its numbers at every lower power, itself last."""
    group: Monomial
    """The variable that is held as group numbers, or the intercept."""
    single_precision: frozenset[Variable]

    @cached_property
    def unweighted(self) -> "Design":
        return replace(self, weights=None)

    def labelled_in(self, monomial: Monomial) -> tuple[Variable, ...]:
        return tuple(variable for variable, _ in monomial if variable in self.labelled)

    def rounding_of(self, monomial: Monomial) -> float:
        """How exact its values are, relative to their size."""
        is_single = any(variable in self.single_precision for variable, _ in monomial)
        return SINGLE_PRECISION if is_single else SAVED_DIGITS

    def slices(self, cases: Cases, width: int = 0) -> Iterator[Cases]:
        """Parts small enough for their design rows, and for products of that `width`."""
        own_width = len(self.scaling) + self._derived_width(cases)
        rows = min(_SLICE_CELLS // own_width, _SLICE_CELLS // (_PRODUCTS * max(width, 1)))
        return cases.slices(max(rows, 2 * max(own_width, width)))

    def rows(self, cases: Cases) -> DesignRows:
        centres, inverse_scales = self._shifts
        values = cases.copy_of(self.scaling)
        values -= centres
        values *= inverse_scales
        keys = self._plain_keys
        if self._derived:
            values, derived_keys = self._with_derived(values, cases)
            keys += derived_keys
        root_weights = self.root_weights(cases)
        if self.weights:
            values *= root_weights
        group_of, labels = combinations_in(cases, self.labelled_in(self.group))
        groups = tuple((self.group, label) for label in labels)
        check_width(chain(keys, groups))
        return DesignRows(keys, values.T, groups, group_of, root_weights)

    def root_weights(self, cases: Cases) -> Floats:
        return np.sqrt(cases.of(self.weights)) if self.weights else np.ones(len(cases))

    @cached_property
    def _shifts(self) -> tuple[Floats, Floats]:
        centres, scales = np.array(list(self.scaling.values())).T[:, :, None]
        return centres, 1 / scales

    @cached_property
    def _plain_keys(self) -> tuple[tuple[Monomial, Labels], ...]:
        return tuple((alone(variable), ()) for variable in self.scaling)

    @cached_property
    def _derived(self) -> dict[Monomial, tuple[Variable, ...]]:
        """Powers, products and indicators, each with its variables that have labels."""
        given = {(), self.group, *map(alone, self.scaling)}
        return {each: self.labelled_in(each) for each in self.divisors if each not in given}

    def _derived_width(self, cases: Cases) -> int:
        """An upper bound. Codes are mostly whole numbers close together."""

        @cache
        def most_labels(variable: Variable) -> float:
            codes = cases.of(variable)
            codes = codes[codes > GAP_LABEL]
            return min(float(np.ptp(codes)) + 1, MAX_LABELS) if len(codes) else 1

        widths = (math.prod(map(most_labels, labelled)) for labelled in self._derived.values())
        return int(min(sum(widths), MAX_MODEL_COLUMNS))

    def _with_derived(
        self, shifted: Floats, cases: Cases
    ) -> tuple[Floats, tuple[tuple[Monomial, Labels], ...]]:
        """The numbers, then their powers and products, split by label where they have any."""
        found = {each: combinations_in(cases, each) for each in set(self._derived.values())}
        keys = tuple(
            (monomial, label)
            for monomial, labelled in self._derived.items()
            for label in found[labelled].labels
        )
        check_width(keys)
        values = np.zeros((len(shifted) + len(keys), len(cases)))
        values[: len(shifted)], start = shifted, len(shifted)
        numbers = dict(zip(self.scaling, shifted, strict=True))
        for monomial, labelled in self._derived.items():
            codes, labels = found[labelled]
            factors = (
                numbers[each] for each, power in monomial if each in numbers for _ in range(power)
            )
            values[start + codes, np.arange(len(cases))] = math.prod(factors)
            start += len(labels)
        return values, keys


def design_for(terms: Sequence[Term], recipe: Recipe, first: Cases) -> Design:
    """The first rows to be used set each number's centre and scale."""
    monomials = [each for term in terms for each in term.ascending] + [alone(recipe.target)]
    needed = chain([()], *(_divisors(monomial, recipe.labelled) for monomial in monomials))
    divisors = {each: _divisors(each, recipe.labelled) for each in dict.fromkeys(needed)}
    check_width((monomial, ()) for monomial in divisors)
    variables = dict.fromkeys(variable for monomial in monomials for variable, _ in monomial)
    numeric = [variable for variable in variables if variable not in recipe.labelled]
    step = -(-len(first) // _SCALING_ROWS)
    scaling = {variable: _scaling(first.of(variable)[::step]) for variable in numeric}
    for monomial in monomials:
        _check_range(monomial, scaling)
    single = frozenset(
        variable
        for variable in numeric
        if any(recipe.columns[key].single_precision for key in variable.expression.columns())
    )
    candidates = [each for each in variables if each in recipe.labelled and alone(each) in divisors]
    group = _group(candidates, recipe, first)
    return Design(recipe.target, recipe.weights, scaling, recipe.labelled, divisors, group, single)


def _divisors(monomial: Monomial, labelled: Collection[Variable]) -> list[Monomial]:
    choices = [
        [(variable, 1)] if variable in labelled else [(variable, p) for p in range(power + 1)]
        for variable, power in monomial
    ]
    return [tuple(pair for pair in choice if pair[1]) for choice in product(*choices)]


def _scaling(values: Floats) -> Scaling:
    """A typical value, and a power of two near the spread: scaling by it rounds nothing."""
    distinct = sorted(set(values.tolist()))
    centre = statistics.median_low(distinct)
    spread = statistics.median_high(abs(value - centre) for value in distinct)
    exponent = math.frexp(spread or abs(centre) or 1)[1]
    return Scaling(centre, 2.0 ** min(max(exponent, -1000), 1000))


def _check_range(monomial: Monomial, scaling: Mapping[Variable, Scaling]) -> None:
    sizes = [(*scaling[variable], power) for variable, power in monomial if variable in scaling]
    digits = sum(
        power * (abs(math.log10(scale)) + math.log10(1 + abs(centre) / scale))
        for centre, scale, power in sizes
    )
    if digits > _MOST_DIGITS:
        raise out_of_range()


def _group(candidates: Sequence[Variable], recipe: Recipe, first: Cases) -> Monomial:
    def labels(variable: Variable) -> int:
        return max(recipe.columns[variable.column].distinct, len(pd.unique(first.of(variable))))

    widest = max(candidates, key=labels, default=None)
    return alone(widest) if widest and labels(widest) >= _MANY_LABELS else ONE[0]


def combinations_in(cases: Cases, variables: tuple[Variable, ...]) -> Combinations:
    codes = np.zeros(len(cases), np.intp)
    combinations: list[Labels] = [()]
    for variable in variables:
        own_codes, distinct = pd.factorize(cases.of(variable))
        labels, size = distinct.tolist(), len(distinct)
        if len(combinations) == 1:
            codes, pairs = own_codes, np.arange(size)
        else:
            codes, pairs = pd.factorize(codes * size + own_codes)
        combinations = [(*combinations[k // size], labels[k % size]) for k in pairs.tolist()]
        check_width(((), combination) for combination in combinations)
    return Combinations(codes, combinations)
