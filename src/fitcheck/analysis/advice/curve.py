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
    room = min(_MOST_SQUARES, evidence.additions.df_resid // 2)
    residuals = evidence.drawn.residuals
    ranked: list[tuple[float, Term, Floats]] = []
    for term in evidence.fit.terms:
        variable = evidence.number_of(term)
        square = _bend(evidence.values(variable), evidence.drawn.root_weights) if variable else None
        if square is not None:
            ranked.append((abs(float(square @ residuals)), term, square))
            ranked = sorted(ranked, key=lambda entry: -entry[0])[:room]
    if not ranked:
        return {}
    _, terms, squares = zip(*ranked, strict=True)
    if alone:
        return {
            term: evidence.additions.separately(square[:, None])[0]
            for term, square in zip(terms, squares, strict=True)
        }
    return dict(zip(terms, evidence.additions.separately(np.array(squares).T), strict=True))


def _bend(values: Floats, root_weights: Floats) -> Floats | None:
    """What a square has beyond a straight line, at unit length. Two values have no such thing."""
    centred = values - values.mean()
    if not (size := np.abs(centred).max()):
        return None
    centred /= size
    square = centred * centred
    whole = square @ square
    square -= square.mean() + centred * (centred @ square) / (centred @ centred)
    if square @ square < SPANNED**2 * whole:
        return None
    square *= root_weights
    return np.asarray(square / np.linalg.norm(square))
