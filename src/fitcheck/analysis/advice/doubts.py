"""Putting each verdict to the doubts. A new doubt is a file, and a name in a list here."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from fitcheck.analysis.advice import (
    codes,
    curve,
    dependent_rows,
    one_row,
    time_order,
    uneven_spread,
)
from fitcheck.analysis.advice.evidence import Evidence
from fitcheck.analysis.results.models import Doubt, Effect
from fitcheck.model.terms.term import Term

Method = Callable[[Evidence, Sequence[Term]], Iterable[tuple[Term, Doubt]]]
_METHODS: dict[str, list[Method]] = {
    "helps": [time_order.doubts, dependent_rows.doubts, uneven_spread.doubts],
    "flagged": [one_row.doubts, codes.doubts, curve.doubts],
}


def with_doubts(effects: Mapping[Term, Effect], evidence: Evidence) -> tuple[Effect, ...]:
    found = dict(effects)
    for verdict, methods in _METHODS.items():
        terms = [term for term, effect in effects.items() if effect.verdict == verdict]
        for method in methods if terms else ():
            for term, doubt in method(evidence, terms):
                found[term] = doubted(found[term], doubt)
    return tuple(found.values())


def doubted(effect: Effect, doubt: Doubt) -> Effect:
    verdict = "fragile" if effect.verdict == "helps" else effect.verdict
    return replace(effect, verdict=verdict, doubts=(*effect.doubts, doubt))
