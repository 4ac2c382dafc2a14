"""A flagged feature may matter along a curve, such as a U, that no straight line shows."""

from collections.abc import Iterator, Sequence

import numpy as np

from fitcheck.analysis.advice.evidence import STRONG, Evidence
from fitcheck.analysis.results.models import Doubt
from fitcheck.arrays import Floats
from fitcheck.model.fit.refit import Added
from fitcheck.model.terms.term import Term
from fitcheck.tolerances import SPANNED

_MOST_SQUARES = 40


def doubts(evidence: Evidence, terms: Sequence[Term]) -> Iterator[tuple[Term, Doubt]]:
    if any(map(evidence.number_of, terms)):
        found = square_tests(evidence)
        for term in terms:
            if found.get(term, Added()).p < STRONG:
                yield term, Doubt("curve", f"It helps as a curve: try poly({term.name},2).")


def square_tests(evidence: Evidence, alone: bool = False) -> dict[Term, Added]:
    """What each number's square adds, beside the other squares unless `alone`.

    Where the features or the rows do not allow for all squares, the most promising are taken.
    """
    terms = [term for term in evidence.fit.terms if evidence.number_of(term)]
    room = min(_MOST_SQUARES, max(evidence.additions.df_resid // 2, 0))
    if len(terms) > room:
        residuals = evidence.drawn.residuals
        terms = sorted(terms, key=lambda term: -abs(_bend(evidence, term) @ residuals))[:room]
    squares = np.empty((len(evidence.drawn.residuals), len(terms)), order="F")
    for column, term in enumerate(terms):
        squares[:, column] = _bend(evidence, term)
    test = evidence.additions.separately
    found = [test(square[:, None])[0] for square in squares.T] if alone else test(squares)
    return dict(zip(terms, found, strict=True))


def _bend(evidence: Evidence, term: Term) -> Floats:
    """What a square has beyond a straight line, at unit length. With two values, that is 0."""
    values = evidence.values(term.variables[0])
    centred = values - values.mean()
    if not (size := np.abs(centred).max()):
        return np.zeros(len(values))
    centred /= size
    square = centred * centred
    whole = square @ square
    square -= square.mean() + centred * (centred @ square / (centred @ centred))
    if square @ square < SPANNED**2 * whole:
        return np.zeros(len(square))
    square *= evidence.drawn.root_weights
    return np.asarray(square / np.linalg.norm(square))
