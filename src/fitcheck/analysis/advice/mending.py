"""Mend the model, then ask again: a verdict may be due to a term that the model lacks."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from fitcheck.analysis.advice.candidates import Candidate, rated_candidates, with_terms
from fitcheck.analysis.advice.evidence import STRONG, Evidence
from fitcheck.analysis.advice.time_order import drifts
from fitcheck.analysis.results.models import (
    NOTICEABLE,
    SIGNIFICANCE,
    Doubt,
    Effect,
    Estimate,
    estimates_of,
)
from fitcheck.analysis.results.result import NOT_IN_JSON
from fitcheck.errors import FitcheckError
from fitcheck.model.covariance import f_test
from fitcheck.model.fit import Fit, fit_of
from fitcheck.model.qr import QR, qr_of
from fitcheck.model.terms.term import Term
from fitcheck.notes import listed, p_is

_MOST_ADDED, _SHORTLIST = 3, 8
_FEWEST_SPARE_ROWS = 5
_SCREEN_MARGIN = 1.2
"""A screen may have understated a gain."""


@dataclass(frozen=True)
class Addition:
    """A term that the model lacks, and adjusted R² with it and those before it."""

    term: str
    adj_r2: float | None
    features: tuple[str, ...] = field(metadata=NOT_IN_JSON, repr=False)
    matters: bool = field(metadata=NOT_IN_JSON, repr=False)
    """Whether the squared errors have fallen noticeably by then."""
    test_r2: float | None = field(metadata=NOT_IN_JSON, repr=False)


@dataclass(frozen=True, eq=False)
class Mended:
    """A model with some additions, in the order in which they were chosen."""

    original: Evidence
    qr: QR
    added: Mapping[Candidate, Term]

    @cached_property
    def estimate(self) -> Estimate:
        if not self.added:
            return self.original.estimate
        study, terms = self.original.study, [*self.original.fit.terms, *self.added.values()]
        return estimates_of(replace(study, qr=self.qr), {"": terms})[0]

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence.of(self.original.study, self.estimate) if self.added else self.original

    @cached_property
    def steps(self) -> list["Mended"]:
        """With one addition, with two, and so on."""
        pairs = list(self.added.items())
        before = (replace(self, added=dict(pairs[:count])) for count in range(1, len(pairs)))
        return [*before, self] if pairs else []

    @cached_property
    def shortlist(self) -> tuple[list[Candidate], int]:
        """The further candidates that may pass, the best first, and how many were looked at."""
        fit = self.estimate.fit
        if not fit.rss or fit.df_resid <= _FEWEST_SPARE_ROWS:
            return [], 0
        rated, tests = rated_candidates(self.evidence, self.original.estimate.terms)
        merits = {
            each: _merit(each, min(share * _SCREEN_MARGIN, 0.999), df, fit, tests)
            for each, (_, share, df) in rated.items()
            if share * fit.df_resid > 1 and each not in self.added
        }
        passing = (each for each in merits if merits[each] < math.inf)
        return sorted(passing, key=merits.__getitem__), tests

    @property
    def features(self) -> list[str]:
        """As they are typed. Labels take the place of their codes."""
        gone = {term for each in self.added if each.code == "codes" for term in each.holds}
        gone -= self.estimate.fit.wholes.keys()
        kept = (term.name for term in self.original.estimate.terms if term not in gone)
        return [*kept, *(each.text for each in self.added)]

    def together(self, term: Term) -> list[Term]:
        """A feature, and the additions that hold it."""
        return [term, *(added for each, added in self.added.items() if term in each.holds)]

    def p_of(self, term: Term) -> float | None:
        return self.estimate.without(self.together(term)).p


def mended(evidence: Evidence, flagged: Collection[Term]) -> Mended:
    """Flagged features wait for a second turn, or a twin would get credit for a rival's curve."""
    model = _after_turn(Mended(evidence, evidence.fit.qr, {}), set(flagged))
    return _after_turn(model, set()) if flagged else model


def _after_turn(model: Mended, barred: set[Term]) -> Mended:
    """With up to three more additions, none of which holds a barred feature."""
    most = len(model.added) + _MOST_ADDED
    while len(model.added) < most:
        shortlist, tests = model.shortlist
        allowed = [each for each in shortlist if barred.isdisjoint(each.holds)]
        if (better := _extended(model, allowed[:_SHORTLIST], tests, most)) is model:
            break
        model = better
    return model


def additions_of(model: Mended) -> tuple[Addition, ...]:
    enough, found = (1 - NOTICEABLE) * model.original.fit.rss, []
    for each, step in zip(model.added, model.steps, strict=True):
        matters = step.estimate.fit.rss < enough
        test_r2 = model.original.test_r2_of(step.features) if matters else None
        adj_r2, features = step.estimate.adjusted(), tuple(step.features)
        found.append(Addition(each.text, adj_r2, features, matters, test_r2))
    return tuple(found)


def doubts(model: Mended, effects: Mapping[Term, Effect]) -> Iterator[tuple[Term, Doubt]]:
    """A doubt names the fewest additions that turn the verdict, if all of them do so too."""
    singles = {each: replace(model, added={each: term}) for each, term in model.added.items()}
    for term, effect in effects.items() if model.added else ():
        if not _turns(effect, model.p_of(term)):
            continue
        own_first = sorted(singles, key=lambda each: term not in each.holds)
        choices = [*map(singles.__getitem__, own_first), *model.steps[1:]]
        step = next(each for each in choices if _turns(effect, each.p_of(term)))
        if effect.verdict == "flagged" and drifts(step.evidence, *step.together(term)):
            continue
        outcome = "helps" if effect.verdict == "flagged" else "could be chance"
        names, p = listed(each.text for each in step.added), p_is(step.p_of(term))
        message = f"With {names} in the model, it {outcome} ({p})."
        yield term, Doubt(list(step.added)[-1].code, message, model.original.retry(step.features))


def _turns(effect: Effect, p: float | None) -> bool:
    return p is not None and (p < STRONG if effect.verdict == "flagged" else p > SIGNIFICANCE)


def _extended(model: Mended, ready: Sequence[Candidate], tests: int, most: int) -> Mended:
    """Forward selection among a few candidates, which share one pass over the rows."""
    if not ready:
        return model
    own, added = model.original.fit.terms, dict(model.added)
    try:
        terms, frame = with_terms(model.original.study, [each.text for each in [*added, *ready]])
        qr = qr_of(frame, [*own, *terms], model.qr.plain.intercept)
    except FitcheckError:  # too many columns, or powers out of range
        return model
    waiting = {each: t for each, t in zip(ready, terms[len(added) :], strict=True) if t not in own}
    while waiting and len(added) < most and (fit := fit_of(qr, [*own, *added.values()])).rss:
        merits = {}
        for each, term in waiting.items():
            wider = fit_of(qr, [*fit.terms, term])
            df = fit.df_resid - wider.df_resid
            merits[each] = _merit(each, 1 - wider.rss / fit.rss, df, fit, tests)
        if merits[best := min(merits, key=merits.__getitem__)] == math.inf:
            break
        added[best] = waiting.pop(best)
    return Mended(model.original, qr, added) if len(added) > len(model.added) else model


def _merit(candidate: Candidate, share: float, df: int, fit: Fit, tests: int) -> float:
    """The change in BIC, or infinity if it could be chance. Time is a suspect in its own right."""
    left, df_resid, n = max(1 - share, 1e-300), fit.df_resid - df, fit.qr.n
    p = f_test(share, df, left, df_resid).p
    level = STRONG if candidate.is_of_time else STRONG / tests
    if p is None or df_resid < _FEWEST_SPARE_ROWS or not p < level:
        return math.inf
    return n * math.log(left) + df * math.log(n)
