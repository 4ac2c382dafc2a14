"""A flagged feature may matter along a curve, such as a U, that no straight line shows."""

from collections.abc import Iterator, Sequence

import numpy as np

from fitcheck.analysis.advice.evidence import STRONG, Evidence
from fitcheck.analysis.results.models import Doubt
from fitcheck.arrays import Floats
from fitcheck.model.refit import Added
from fitcheck.model.terms.term import Term, Variable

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
    fit, frame = evidence.fit, evidence.frame
    terms = {term.variables[0]: term for term in fit.terms if evidence.number_of(term)}
    scaling = {each: own for each, own in fit.qr.design.scaling.items() if each != frame.target}
    if len(scaling) > _MOST_SQUARES:  # else all fits of the study share one pass
        promising = sorted(terms, key=lambda each: -_promise(evidence, each))[:_MOST_SQUARES]
        scaling = {variable: scaling[variable] for variable in promising}
    if not scaling:
        return {}
    centres, scales = np.array(list(scaling.values())).T[:, :, None]

    def squares(part: slice) -> Floats:
        values = np.array([frame.of(variable, part) for variable in scaling])
        values -= centres * fit.qr.intercept
        values *= 1 / scales
        values *= values
        return values

    additions = evidence.additions(tuple(scaling), squares)
    columns = {terms[each]: column for column, each in enumerate(scaling) if each in terms}
    single = {term: additions.separately([column])[0] for term, column in columns.items()}
    if alone:
        return single
    chosen = sorted(single, key=lambda term: -single[term].share)[: fit.df_resid // 2]
    return dict(zip(chosen, additions.separately([columns[term] for term in chosen]), strict=True))


def _promise(evidence: Evidence, variable: Variable) -> float:
    """How closely the residuals follow a square."""
    centre, scale = evidence.fit.qr.design.scaling[variable]
    square = np.square((evidence.frame.of(variable) - centre) / scale)
    square = (square - square.mean()) * evidence.frame.root_weights
    return float(abs(square @ evidence.residuals.values) / (np.linalg.norm(square) or 1))
