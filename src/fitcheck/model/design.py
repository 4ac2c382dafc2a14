"""The design matrix of some terms on a frame. It is made a slice at a time, and never whole.

Every number is shifted to its centre and scaled before any power or product is taken. The
design holds those shifted monomials, and each term is a combination of them. Rows are multiplied
by the roots of their weights, and stand side by side: a slice has the shape (columns, rows).
"""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, chain, product
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd

from fitcheck.arrays import Floats, Ints, Mask
from fitcheck.limits import MAX_MODEL_COLUMNS, check_memory, out_of_range, too_many_columns
from fitcheck.model.absorption import (
    MANY_LABELS,
    Effects,
    Factor,
    absorb,
    effects_on,
    finest,
    positions_in,
    table_of,
)
from fitcheck.model.frame import Frame, Part
from fitcheck.model.levels import Coded, Levels, factor_of, levels_in
from fitcheck.model.terms.term import Monomial, Term, Variable, alone
from fitcheck.threads import ordered_map
from fitcheck.tolerances import SAVED_DIGITS, SINGLE_PRECISION

T = TypeVar("T")
Labelled = tuple[Variable, ...]
SLICE_CELLS = 2**19
_ROWS_PER_COLUMN = 4
_WORTH_A_GROUP = 12
_SCALING_ROWS = 200
_MOST_DIGITS = 100


class Scaling(NamedTuple):
    centre: float
    scale: float


@dataclass(frozen=True, eq=False)
class Design:
    frame: Frame
    scaling: Mapping[Variable, Scaling]
    """Of each number. The other variables have labels."""
    divisors: Mapping[Monomial, Sequence[Monomial]]
    """Each monomial with its numbers at every lower power, itself last."""
    levels: Mapping[Labelled, Levels]
    coded: Mapping[Labelled, Coded]
    blocks: Mapping[Monomial, range]
    """The columns of each monomial, one for each of its levels. The intercept is first."""
    group: Labelled
    """The variable with the most labels, if they are many. Its indicators are the last columns,
    and are never made: its codes do their work, at the cost of one column."""
    factors: Mapping[Monomial, Factor]
    """Labels too many for any columns. Their codes are those of the fitted rows."""
    absorbed: Sequence[Factor] = ()
    effects: Sequence[Effects] = ()
    """Of the absorbed factors. They are taken off every column."""
    _sums: dict[Factor, Floats] = field(default_factory=dict, init=False)

    @cached_property
    def width(self) -> int:
        return sum(map(len, self.blocks.values()))

    @cached_property
    def dense_width(self) -> int:
        return self.width - (len(self.levels[self.group]) if self.group else 0)

    def labelled_in(self, monomial: Monomial) -> Labelled:
        return _labelled(monomial, self.scaling)

    def labels_of(self, variable: Variable) -> list[float]:
        """Those of the fitted rows, in their order. A number has none."""
        found = (
            level[key.index(variable)]
            for key, levels in self.levels.items()
            if variable in key
            for level in levels.levels
        )
        return self.frame.columns[variable].in_order(list(set(found)))

    def rounding_of(self, monomial: Monomial) -> float:
        """How exact its values are, relative to their size."""
        columns = (self.frame.columns[each] for each, _ in monomial if each in self.scaling)
        is_single = any(column.reading.single_precision for column in columns)
        return SINGLE_PRECISION if is_single else SAVED_DIGITS

    def take(self, rows: Part) -> "Design":
        coded = {key: Coded(each.codes[rows], each.mixes) for key, each in self.coded.items()}
        effects = [each._replace(codes=each.codes[rows]) for each in self.effects]
        return replace(self, frame=self.frame.take(rows), coded=coded, effects=effects)

    def on(self, frame: Frame, keys: Collection[Labelled] | None = None) -> "Design":
        """The same columns for other rows, unweighted. An unseen label is a mix of the others.

        `keys` may limit the labels that are looked up.
        """
        coded = {
            key: self.levels[key].coded(frame, key)
            for key in (self.levels if keys is None else keys)
        }
        pairs = zip(self.absorbed, self.effects, strict=True)
        effects = [each for factor, fitted in pairs for each in effects_on(frame, factor, fitted)]
        return replace(self, frame=replace(frame, weights=None), coded=coded, effects=effects)

    def absorbing(self, factors: Sequence[Factor], lengths: Floats) -> tuple["Design", int]:
        """With the degrees of freedom that they take. `lengths` are those of the columns."""
        factors, weights = finest(factors), np.square(self.frame.root_weights)
        check_memory(sum(map(len, factors)), 4 * self.width)
        for factor in (each for each in factors if each not in self._sums):
            self._sums[factor] = self.sums_by(factor.codes, weights, self.blocks)
        effects, df = absorb(factors, [self._sums[each] for each in factors], weights, lengths)
        return replace(self, group=(), absorbed=factors, effects=effects), df

    def absorbed_part(self, column: Floats) -> Floats | float:
        """What the absorbed labels took off each unweighted row of this design times a column."""
        return sum((each.values @ column)[each.codes] for each in self.effects)

    def absorbed_variances(self, weights: Floats | float = 0) -> Floats | float:
        """What they add to the leverage of a row of weight 1, beside the intercept's.

        For several, this takes the labels to be evenly crossed. Fitted rows give their weights.
        """
        total: Floats | float = 0
        for each in self.effects:
            total = total + each.variances[each.codes] * (1 - total * weights)
        return np.maximum(total - 1 / self.absorbed[0].total, 0) if self.absorbed else 0

    def unseen(self) -> Iterator[tuple[Labelled, Mask]]:
        """The rows with a new label of each variable, then with a new combination of known ones."""
        known = {key: np.array(each.levels) for key, each in self.levels.items()}
        known |= {each.variables: each.levels for each in self.factors.values()}
        is_new = {
            variable: ~pd.Series(self.frame.of(variable)).isin(labels).to_numpy()
            for key, levels in known.items()
            for variable, labels in zip(key, levels.T, strict=True)
        }
        yield from (((variable,), rows) for variable, rows in is_new.items())
        for key in (key for key in known if len(key) > 1):
            has_new_label = np.any([is_new[variable] for variable in key], axis=0)
            yield key, (positions_in(known[key], self.frame, key) < 0) & ~has_new_label

    def slices(self, width: int = 0) -> list[slice]:
        """Small enough for the cache, also when they are multiplied out to this `width`."""
        widest = max(self.dense_width, width)
        size = max(SLICE_CELLS // widest, _ROWS_PER_COLUMN * self.dense_width)
        return [slice(start, start + size) for start in range(0, len(self.frame), size)]

    def dense(self, part: slice) -> Floats:
        """These rows, in all columns but the group's."""
        frame = self.frame
        values = np.empty((self.dense_width, len(frame.rows[part])))
        values[0], numbers = 1, values[1 : 1 + len(self.scaling)]
        for row, (variable, (centre, _)) in zip(numbers, self.scaling.items(), strict=True):
            np.subtract(frame.of(variable, part), centre, out=row)
        numbers *= self._inverse_scales
        shifted = dict(zip(self.scaling, numbers, strict=True)) if self._derived else {}
        for monomial, labelled in self._derived.items():
            block = values[self.blocks[monomial].start : self.blocks[monomial].stop]
            if labelled:
                codes, mixes = self.coded[labelled].codes[part], self.coded[labelled].mixes
                np.equal(np.arange(len(block))[:, None], codes, out=block)
                if mixes.size:
                    is_new = codes >= len(block)
                    block[:, is_new] = mixes[:, codes[is_new] - len(block)]
            else:
                block[:] = 1
            for variable, power in monomial:
                for _ in range(power if variable in shifted else 0):
                    block *= shifted[variable]
        for each in self.effects:
            values -= each.values.take(each.codes[part], axis=0, mode="wrap").T
        if frame.weights:
            values *= frame.root_weights[part]
        return values

    def map(self, matrix: Floats, function: Callable[[slice, Floats], T]) -> Iterator[T]:
        """Call a function, on threads, with each slice of this design times a matrix."""
        dense, by_group = np.ascontiguousarray(matrix[: self.dense_width].T), None
        if self.group:
            own = matrix[self.dense_width :].T
            by_group = np.hstack([own, own @ self.coded[self.group].mixes])

        def multiplied(part: slice) -> T:
            rows = dense @ self.dense(part)
            if by_group is not None:
                added = by_group.take(self.coded[self.group].codes[part], axis=1, mode="clip")
                rows += added * self.frame.root_weights[part] if self.frame.weights else added
            return function(part, rows)

        return ordered_map(multiplied, self.slices(matrix.shape[1]))

    def times(self, matrix: Floats) -> Floats:
        """This design times a matrix of few columns, with a row for each of those."""
        result = np.empty((matrix.shape[1], len(self.frame)))
        for _ in self.map(matrix, lambda part, rows: np.copyto(result[:, part], rows)):
            pass
        return result

    def sums_by(self, codes: Ints, values: Floats, monomials: Collection[Monomial]) -> Floats:
        """For each code, the sum of its unweighted rows times their values.

        Only the columns of these monomials are worked out: others are 0, or left off the end.
        """
        count, width = int(codes.max()) + 1, max(self.blocks[each].stop for each in monomials)

        def sums(part: slice) -> Floats:
            found, own = np.zeros((width, count)), values[part]
            for monomial in monomials:
                column = self.times_numbers(own, monomial, self.frame, part)
                cells, block = codes[part], self.blocks[monomial]
                mixes: Floats = np.empty((1, 0))
                if labelled := self.labelled_in(monomial):
                    cells = self.coded[labelled].codes[part] * count + cells
                    mixes = self.coded[labelled].mixes
                totals = np.bincount(cells, column, sum(mixes.shape) * count).reshape(-1, count)
                found[block.start : block.stop] = (
                    totals[: len(block)] + mixes @ totals[len(block) :]
                )
            return found

        size = max(SLICE_CELLS // 8, 4 * count)
        parts = (slice(start, start + size) for start in range(0, len(codes), size))
        total = sum(ordered_map(sums, parts), np.zeros(1)).T
        for each in self.effects:
            total -= table_of(codes, each.codes, values) @ each.values[:-1, :width]
        return total

    def times_numbers(
        self, values: Floats, monomial: Monomial, frame: Frame, part: Part = slice(None)
    ) -> Floats:
        """A value for each row, times the shifted numbers in a monomial."""
        for variable, power in monomial:
            if variable in self.scaling:
                centre, scale = self.scaling[variable]
                shifted = frame.of(variable, part) - centre
                shifted *= 1 / scale
                values = math.prod([shifted] * power, start=values)
        return values

    @cached_property
    def _inverse_scales(self) -> Floats:
        return np.array([[1 / each.scale] for each in self.scaling.values()])

    @cached_property
    def _derived(self) -> dict[Monomial, Labelled]:
        """Powers, products and indicators, each with its variables that have labels."""
        first, end = 1 + len(self.scaling), self.dense_width
        blocks = self.blocks.items()
        return {each: self.labelled_in(each) for each, at in blocks if first <= at.start < end}


def design_of(frame: Frame, terms: Sequence[Term]) -> Design:
    monomials = [each for term in terms for each in term.ascending] + [alone(frame.target)]
    variables = dict.fromkeys(variable for monomial in monomials for variable, _ in monomial)
    numbers = [each for each in variables if not frame.columns[each].is_categorical]
    spread = slice(None, None, -(-len(frame) // _SCALING_ROWS))
    scaling = {variable: _scaling(frame.of(variable, spread)) for variable in numbers}
    keys = dict.fromkeys(_labelled(each, scaling) for each in monomials)
    factors = {key: factor_of(frame, key) for key in keys if key}
    with_numbers = (each for each in monomials if any(variable in scaling for variable, _ in each))
    with_slopes = {_labelled(each, scaling) for each in with_numbers}
    many = {
        tuple((variable, 1) for variable in key): factor
        for key, factor in factors.items()
        if len(factor) > MANY_LABELS and key not in with_slopes
    }
    monomials = [each for each in monomials if each not in many]
    needed = chain([()], map(alone, numbers), *(_divisors(each, scaling) for each in monomials))
    divisors = {each: _divisors(each, scaling) for each in dict.fromkeys(needed)}
    _check_width(len(divisors))
    for monomial in monomials:
        _check_range(monomial, scaling)
    labelled = {each: _labelled(each, scaling) for each in divisors}
    found = {key: levels_in(frame, factors[key]) for key in dict.fromkeys(labelled.values()) if key}
    widths = {each: len(found[key][0]) if key else 1 for each, key in labelled.items()}
    _check_width(sum(widths.values()))
    widest = max((each for each in widths if len(each) < 2), key=widths.__getitem__)
    group = labelled[widest] if widths[widest] >= _WORTH_A_GROUP else ()
    if group:
        widths[widest] = widths.pop(widest)
    ends = accumulate(widths.values())
    blocks = {each: range(end - widths[each], end) for each, end in zip(widths, ends, strict=True)}
    levels = {key: each for key, (each, _) in found.items()}
    coded = {key: each for key, (_, each) in found.items()}
    return Design(frame, scaling, divisors, levels, coded, blocks, group, many)


def _labelled(monomial: Monomial, numbers: Collection[Variable]) -> Labelled:
    return tuple(variable for variable, _ in monomial if variable not in numbers)


def _divisors(monomial: Monomial, numbers: Collection[Variable]) -> list[Monomial]:
    choices = [
        [(variable, p) for p in range(power + 1)] if variable in numbers else [(variable, 1)]
        for variable, power in monomial
    ]
    return [tuple(pair for pair in choice if pair[1]) for choice in product(*choices)]


def _scaling(values: Floats) -> Scaling:
    """A typical value, and a power of two near the spread: scaling by it rounds nothing."""
    distinct = np.unique(values)
    centre = float(distinct[(len(distinct) - 1) // 2])
    with np.errstate(over="ignore"):
        spread = float(np.sort(np.abs(distinct - centre))[len(distinct) // 2])
    exponent = math.frexp(spread or abs(centre) or 1)[1]
    return Scaling(centre, 2.0 ** min(max(exponent, -1000), 1000))


def _check_width(columns: int) -> None:
    if columns - 2 > MAX_MODEL_COLUMNS:  # the target and the intercept do not count
        raise too_many_columns()


def _check_range(monomial: Monomial, scaling: Mapping[Variable, Scaling]) -> None:
    sizes = [(*scaling[variable], power) for variable, power in monomial if variable in scaling]
    digits = sum(
        power * (abs(math.log10(scale)) + math.log10(1 + abs(centre) / scale))
        for centre, scale, power in sizes
    )
    if digits > _MOST_DIGITS:
        raise out_of_range()
