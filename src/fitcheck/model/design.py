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

from fitcheck.arrays import Floats, Ints
from fitcheck.errors import FitcheckError
from fitcheck.model import randomness
from fitcheck.model.complete import Block
from fitcheck.model.rows import ONE, Rows, check_width
from fitcheck.model.terms import Atom, Monomial, Term
from fitcheck.notes import quoted
from fitcheck.reading.column import Column
from fitcheck.reading.limits import out_of_range

_SLICE_CELLS = 2**20
_MANY_LABELS = 12
_SAMPLE_ROWS = 200
_MOST_DIGITS = 100
Cells = tuple[Ints, list[tuple[str, ...]]]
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
        self.columns, self.target, self.weights, self._seed = columns, target, weights, seed
        atoms = dict.fromkeys(atom for term in [*terms, target] for atom in term.atoms)
        self.labels = {at for at, column in columns.items() if column.kind == "labels"}
        numeric = (atom for atom in atoms if atom.column not in self.labels)
        self._numeric = sorted(numeric, key=lambda atom: atom.column < 0)  # noise comes last
        self.scaling: dict[Atom, tuple[float, float]] = {}
        """Each number's centre and scale. The first rows to be used set them."""
        self._divisors: dict[Monomial, list[Monomial]] = {}
        needed = (self.divisors(each) for term in [*terms, target] for each in term.ascending)
        basis = dict.fromkeys(filter(None, chain.from_iterable(needed)))
        check_width((monomial, ()) for monomial in basis)
        self._group = self._widest_label(list(basis))
        given = {self._group, *(((atom, 1),) for atom in self._numeric)}
        self._derived = [(each, self.text_of(each)) for each in basis if each not in given]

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
        if self.weights is None:
            return Used(np.flatnonzero(block.complete), None)
        weights = block.numbers([self.weights.position])[0]
        if (negative := weights < 0).any():
            row = int(negative.argmax())
            raise FitcheckError(
                f"The weights {quoted(self.weights.name)} are negative on {block.where(row)}: "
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
        shifted = self._shifted(block, used.positions)
        texts = {text for _, text in self._derived} | {self.text_of(self._group)}
        cells = {text: _cells(block, text, used.positions) for text in texts}
        member, labels = cells[self.text_of(self._group)]
        groups = tuple((self._group, label) for label in labels)
        derived = ((each, label) for each, text in self._derived for label in cells[text][1])
        keys = (*((((atom, 1),), ()) for atom in self.scaling), *derived)
        check_width(chain(keys, groups))
        root = np.ones(count) if used.weights is None else np.sqrt(used.weights)
        step = max(_SLICE_CELLS // len(keys), 2 * len(keys))
        for rows in (slice(start, start + step) for start in range(0, count, step)):
            values = self._with_derived(shifted[:, rows], cells, rows, len(keys))
            if used.weights is not None:
                values *= root[rows]
            yield Rows(keys, values.T, groups, member[rows], root[rows])

    def _with_derived(
        self, shifted: Floats, cells: dict[tuple[int, ...], Cells], rows: slice, width: int
    ) -> Floats:
        """The atoms, then their powers and products, split by label where they hold text."""
        if not self._derived:
            return shifted
        values = np.zeros((width, shifted.shape[1]))
        values[: len(shifted)], at = shifted, len(shifted)
        numbers = dict(zip(self.scaling, shifted, strict=True))
        for monomial, text in self._derived:
            codes, labels = cells[text]
            factors = (
                numbers[atom] for atom, power in monomial if atom in numbers for _ in range(power)
            )
            values[at + codes[rows], np.arange(values.shape[1])] = math.prod(factors)
            at += len(labels)
        return values

    def _shifted(self, block: Block, positions: Ints) -> Floats:
        """Each numeric atom on these rows, shifted and scaled."""
        values = block.numbers(atom.column for atom in self._numeric if atom.column >= 0)
        if noise := [
            randomness.noise(self._seed, -atom.column, block.start, len(block.lines))
            for atom in self._numeric
            if atom.column < 0
        ]:
            values = np.vstack([values, noise])
        if len(positions) < len(block.lines):
            values = values.take(positions, axis=1)
        for atom, own in zip(self._numeric, values, strict=True):
            if atom.function:
                self._check_domain(atom, own, block, positions)
                _FUNCTIONS[atom.function](own, out=own)
        if not self.scaling:
            self._calibrate(values)
        centres, scales = np.array(list(self.scaling.values())).T[:, :, None]
        values -= centres
        values *= 1 / scales
        return values

    def _calibrate(self, values: Floats) -> None:
        sample = values[:, :: -(-values.shape[1] // _SAMPLE_ROWS)]
        self.scaling = dict(zip(self._numeric, map(_scaling, sample), strict=True))
        for monomial in self._divisors:
            self._check_range(monomial)

    def _check_domain(self, atom: Atom, values: Floats, block: Block, positions: Ints) -> None:
        if (outside := values <= 0 if atom.function == "log" else values < 0).any():
            row = int(outside.argmax())
            raise FitcheckError(
                f"{atom.name} is undefined on {block.where(int(positions[row]))}, where "
                f"{quoted(self.columns[atom.column].name)} is {values[row]:g}.",
                "Use another term, or remove such rows.",
            )

    def _check_range(self, monomial: Monomial) -> None:
        sizes = [(*self.scaling[atom], power) for atom, power in monomial if atom in self.scaling]
        digits = sum(
            power * (abs(math.log10(scale)) + math.log10(1 + abs(centre) / scale))
            for centre, scale, power in sizes
        )
        if digits > _MOST_DIGITS:
            raise out_of_range()

    def _widest_label(self, basis: list[Monomial]) -> Monomial:
        widths: dict[Monomial, int] = {
            monomial: self.columns[text[0]].distinct
            for monomial in basis
            if len(monomial) == 1 and (text := self.text_of(monomial))
        }
        widest = max(widths, key=widths.__getitem__, default=ONE[0])
        return widest if widths.get(widest, 0) >= _MANY_LABELS else ONE[0]


def _scaling(values: Floats) -> tuple[float, float]:
    """A typical value, and a power of two near the spread: scaling by it rounds nothing."""
    distinct = sorted(set(values.tolist()))
    centre = statistics.median_low(distinct)
    spread = statistics.median_high(abs(value - centre) for value in distinct)
    exponent = math.frexp(spread or abs(centre) or 1)[1]
    return centre, 2.0 ** min(max(exponent, -1000), 1000)


def _cells(block: Block, text: tuple[int, ...], positions: Ints) -> Cells:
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
