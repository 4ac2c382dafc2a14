"""Features as products of powers of columns."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import NamedTuple


class Atom(NamedTuple):
    """A column, or its log or root. Negative positions are columns of noise."""

    column: int
    function: str
    name: str


Monomial = tuple[tuple[Atom, int], ...]
"""Atoms with their powers, sorted. The empty one is the intercept."""


@dataclass(frozen=True)
class Term:
    """One feature. Two spellings of the same columns, such as a:b and b:a, are equal."""

    name: str = field(compare=False)
    monomials: frozenset[Monomial]
    atoms: tuple[Atom, ...] = field(compare=False)
    """In the order typed."""

    @cached_property
    def ascending(self) -> list[Monomial]:
        return sorted(self.monomials, key=lambda monomial: (degree(monomial), monomial))

    @cached_property
    def is_plain(self) -> bool:
        return degree(self.ascending[-1]) == 1

    def is_part_of(self, other: "Term") -> bool:
        """As a is of a:b and x of x^2, or poly(a,2) of a:b, which rests on its a."""
        if self.monomials <= other.monomials or other.monomials <= self.monomials:
            return self.monomials < other.monomials
        powers = [dict(theirs) for theirs in other.monomials]
        return any(
            all(power <= theirs.get(atom, 0) for atom, power in own)
            for own in self.monomials - other.monomials
            for theirs in powers
        )


def term_of(name: str, pieces: Sequence[tuple[Atom, Iterable[int]]]) -> Term:
    """The product of pieces, each an atom with one or more powers."""
    monomials = set()
    for choice in product(*([(atom, power) for power in powers] for atom, powers in pieces)):
        total: Counter[Atom] = Counter()
        for atom, power in choice:
            total[atom] += power
        monomials.add(tuple(sorted(total.items())))
    return Term(name, frozenset(monomials), tuple(dict.fromkeys(atom for atom, _ in pieces)))


def column_term(column: int, name: str) -> Term:
    return term_of(name, [(Atom(column, "", name), [1])])


def degree(monomial: Monomial) -> int:
    return sum(power for _, power in monomial)


def parts_of(terms: Sequence[Term]) -> dict[Term, list[Term]]:
    """For each term that has any, its parts among these terms."""
    wholes = (term for term in terms if not term.is_plain)
    found = {whole: [term for term in terms if term.is_part_of(whole)] for whole in wholes}
    return {whole: parts for whole, parts in found.items() if parts}


def parts_first(terms: Sequence[Term]) -> tuple[Term, ...]:
    """The user's order, except that a term waits for its parts."""
    parts = parts_of(terms)
    ordered: dict[Term, None] = {}

    def place(term: Term) -> None:
        if term not in ordered:
            for part in parts.pop(term, []):
                place(part)
            ordered[term] = None

    for term in terms:
        place(term)
    return tuple(ordered)
