"""From blocks of a table to rows of the design matrix.

Every number is shifted to its centre and scaled before any power or product is taken. The
design holds those shifted monomials, and each term is a combination of them.
"""

import math
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, product

import numpy as np

from fitcheck.arrays import Floats, Ints, Mask
from fitcheck.errors import FitcheckError
from fitcheck.model import randomness
from fitcheck.model.rows import ONE, Rows, check_width
from fitcheck.model.terms import Atom, Monomial, Term
from fitcheck.notes import quoted
from fitcheck.reading.column import Column
from fitcheck.reading.table import Block

_SLICE_CELLS = 2**20
_MANY_LABELS = 12
_FUNCTIONS = {"log": np.log, "sqrt": np.sqrt}


@dataclass(frozen=True)
class Used:
    """The rows of a block that count: complete, and of some weight."""

    positions: Ints
    weights: Floats | None


class Design:
    """The columns that a set of terms and a target need."""

    def __init__(
        self,
        columns: Mapping[int, Column],
        terms: Sequence[Term],
        target: Term,
        weights: Column | None,
        seed: int,
    ) -> None:
        self.columns, self.target, self._weights, self._seed = columns, target, weights, seed
        atoms = dict.fromkeys(atom for term in [*terms, target] for atom in term.atoms)
        self.labels = {at for at, column in columns.items() if column.kind == "labels"}
        self.scaling = {
            atom: self._scaling(atom) for atom in atoms if atom.column not in self.labels
        }
        self._divisors: dict[Monomial, list[Monomial]] = {}
        needed = (self.divisors(each) for term in [*terms, target] for each in term.ascending)
        basis = dict.fromkeys(filter(None, chain.from_iterable(needed)))
        check_width((monomial, ()) for monomial in basis)
        self._group = self._widest_label(list(basis))
        self._basis = [(each, self.text_of(each)) for each in basis if each != self._group]

    def text_of(self, monomial: Monomial) -> tuple[int, ...]:
        """The text columns of a monomial."""
        return tuple(atom.column for atom, _ in monomial if atom.column in self.labels)

    def divisors(self, monomial: Monomial) -> list[Monomial]:
        """The monomial with its numbers at every lower power, itself last."""
        if monomial not in self._divisors:
            choices = [
                [(atom, lower) for lower in range(atom.column in self.labels, power + 1)]
                for atom, power in monomial
            ]
            self._divisors[monomial] = [
                tuple(pair for pair in choice if pair[1]) for choice in product(*choices)
            ]
        return self._divisors[monomial]

    def used(self, block: Block) -> Used:
        if self._weights is None:
            return Used(np.flatnonzero(block.complete), None)
        weights = block.numbers[self._weights.at]
        if (negative := weights < 0).any():
            row = int(negative.argmax())
            raise FitcheckError(
                f"The weights {quoted(self._weights.name)} are negative on {block.where(row)}: "
                f"{weights[row]:g}.",
                "Weights must be 0 or more.",
            )
        positions = np.flatnonzero(block.complete & (weights > 0))
        return Used(positions, weights[positions])

    def rows(self, block: Block, used: Used) -> Iterator[Rows]:
        """The used rows of a block, in slices of bounded size."""
        count = len(used.positions)
        if not count:
            return
        numbers = {atom: self._numbers(atom, block, used.positions) for atom in self.scaling}
        texts = {text for _, text in self._basis} | {self.text_of(self._group)}
        cells = {text: _cells(block, text, used.positions) for text in texts}
        member, labels = cells[self.text_of(self._group)]
        groups = tuple((self._group, label) for label in labels)
        keys = tuple((each, label) for each, text in self._basis for label in cells[text][1])
        check_width(chain(keys, groups))
        root = np.ones(count) if used.weights is None else np.sqrt(used.weights)
        step = max(_SLICE_CELLS // len(keys), 2 * len(keys))
        for start in range(0, count, step):
            rows = slice(start, start + step)
            values = np.zeros((len(keys), len(root[rows])))
            at = 0
            for monomial, text in self._basis:
                codes, labels = cells[text]
                column = self._product(monomial, numbers, rows)
                if text:
                    values[at + codes[rows], np.arange(values.shape[1])] = column
                else:
                    values[at] = column
                at += len(labels)
            if used.weights is not None:
                values *= root[rows]
            yield Rows(keys, values.T, groups, member[rows], root[rows])

    @staticmethod
    def _product(monomial: Monomial, numbers: dict[Atom, Floats], rows: slice) -> Floats | float:
        factors = [
            numbers[atom][rows] ** power if power > 1 else numbers[atom][rows]
            for atom, power in monomial
            if atom in numbers
        ]
        return math.prod(factors[1:], start=factors[0]) if factors else 1.0

    def _numbers(self, atom: Atom, block: Block, positions: Ints) -> Floats:
        if atom.column < 0:
            values = randomness.noise(self._seed, -atom.column, block.start, len(block.lines))
        else:
            values = block.numbers[atom.column]
        if len(positions) < len(values):
            values = values[positions]
        if atom.function:
            if (outside := ~_in_domain(atom, values)).any():
                row = int(outside.argmax())
                raise FitcheckError(
                    f"{atom.name} is undefined on {block.where(int(positions[row]))}, where "
                    f"{quoted(self.columns[atom.column].name)} is {values[row]:g}.",
                    f"Use another term, or leave such rows out with --missing {values[row]:g}.",
                )
            values = _FUNCTIONS[atom.function](values)
        centre, scale = self.scaling[atom]
        shifted = values - centre
        shifted *= 1 / scale
        return shifted

    def _scaling(self, atom: Atom) -> tuple[float, float]:
        """A typical value, and a power of two near the spread: scaling by it rounds nothing."""
        values = np.array(self.columns[atom.column].examples if atom.column >= 0 else [])
        if atom.function:
            values = _FUNCTIONS[atom.function](values[_in_domain(atom, values)])
        if not len(values):
            return 0, 1
        centre = statistics.median_low(values.tolist())
        spread = statistics.median_high(abs(value - centre) for value in values.tolist())
        exponent = math.frexp(spread or abs(centre) or 1)[1]
        return centre, 2.0 ** min(max(exponent, -1000), 1000)

    def _widest_label(self, basis: list[Monomial]) -> Monomial:
        widths: dict[Monomial, int] = {
            monomial: self.columns[text[0]].distinct
            for monomial in basis
            if len(monomial) == 1 and (text := self.text_of(monomial))
        }
        widest = max(widths, key=widths.__getitem__, default=ONE[0])
        return widest if widths.get(widest, 0) >= _MANY_LABELS else ONE[0]


def _in_domain(atom: Atom, values: Floats) -> Mask:
    return values > 0 if atom.function == "log" else values >= 0


def _cells(
    block: Block, text: tuple[int, ...], positions: Ints
) -> tuple[Ints, list[tuple[str, ...]]]:
    """Each row's combination of labels in these columns, and the combinations that occur."""
    codes = np.zeros(len(positions), np.intp)
    combinations: list[tuple[str, ...]] = [()]
    for labels in (block.labels[at] for at in text):
        size = len(labels.keys)
        codes = codes * size + labels.codes[positions]
        occurs = np.bincount(codes) > 0
        combinations = [
            (*combinations[code // size], labels.keys[code % size])
            for code in np.flatnonzero(occurs).tolist()
        ]
        check_width(((), combination) for combination in combinations)
        codes = (occurs.cumsum() - 1)[codes]
    return codes, combinations
