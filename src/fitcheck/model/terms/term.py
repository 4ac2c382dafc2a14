"""Features as products of powers of variables."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import NamedTuple

from fitcheck.model.terms.expression import Expression


class Variable(NamedTuple):
    """One value for each row: a column, or something made from columns."""

    column: int
    """The first column in it, so that variables sort in the order of the file."""
    name: str
    expression: Expression


Monomial = tuple[tuple[Variable, int], ...]
"""Variables with their powers, sorted. The empty one is the intercept."""


@dataclass(frozen=True)
class Term:
    """One feature. Two spellings of the same columns, such as a:b and b:a, are equal."""

    name: str = field(compare=False)
    monomials: frozenset[Monomial]
    variables: tuple[Variable, ...] = field(compare=False)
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
        return any(
            _divides(part, whole)
            for part in self.monomials - other.monomials
            for whole in other.monomials
        )


def variable_of(expression: Expression, name: str = "") -> Variable:
    return Variable(next(iter(expression.columns()), -1), name or expression.text, expression)


def term_of(name: str, pieces: Sequence[tuple[Variable, Iterable[int]]]) -> Term:
    """The product of pieces, each a variable with one or more powers."""
    monomials = set()
    for choice in product(*([(each, power) for power in powers] for each, powers in pieces)):
        total: Counter[Variable] = Counter()
        for variable, power in choice:
            total[variable] += power
        monomials.add(tuple(sorted(total.items())))
    return Term(name, frozenset(monomials), tuple(dict.fromkeys(each for each, _ in pieces)))


def plain_term(variable: Variable) -> Term:
    return Term(variable.name, frozenset([alone(variable)]), (variable,))


def alone(variable: Variable) -> Monomial:
    return ((variable, 1),)


def degree(monomial: Monomial) -> int:
    return sum(power for _, power in monomial)


def parts_of(terms: Sequence[Term]) -> dict[Term, list[Term]]:
    """For each term that has any, its parts among these terms."""
    wholes = (term for term in terms if not term.is_plain)
    found = {whole: [term for term in terms if term.is_part_of(whole)] for whole in wholes}
    return {whole: parts for whole, parts in found.items() if parts}


def with_parts(terms: Sequence[Term], among: Sequence[Term]) -> list[Term]:
    """Those `among` some terms that are these, or parts of these."""
    wholes = [term for term in terms if not term.is_plain]
    return [t for t in among if t in terms or any(map(t.is_part_of, wholes))]


def parts_first(terms: Sequence[Term]) -> tuple[Term, ...]:
    """The user's order, except that a term waits for its parts."""
    if not (parts := parts_of(terms)):
        return tuple(terms)
    ordered: dict[Term, None] = {}

    def place(term: Term) -> None:
        if term not in ordered:
            for part in parts.pop(term, []):
                place(part)
            ordered[term] = None

    for term in terms:
        place(term)
    return tuple(ordered)


def _divides(part: Monomial, whole: Monomial) -> bool:
    powers = dict(whole)
    return all(power <= powers.get(variable, 0) for variable, power in part)
