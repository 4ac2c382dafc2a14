"""Putting each verdict to the doubts. A new doubt is a file, and a name in a list here."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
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
from fitcheck.analysis.results.models import Doubt, Effect, Model, is_significant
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
        terms = [term for term in terms if term not in evidence.fit.absorbed]
        for method in methods if terms else ():
            for term, doubt in method(evidence, terms):
                found[term] = _doubted(found[term], doubt)
    return tuple(found.values())


def in_context(
    models: Sequence[Model], best: str | None, keep: Collection[str] = ()
) -> tuple[Model, ...]:
    """Add the doubts about a flag that come from outside its own model."""
    effects = next((model.effects for model in models if model.name == best), ())
    needed = {e.feature for e in effects if e.verdict in ("helps", "fragile", "contained")}

    def doubts(effect: Effect) -> Iterator[Doubt]:
        if effect.feature in keep:
            yield Doubt("kept", "It stays, as --keep asks.")
        if effect.feature in needed:
            yield Doubt("helps_elsewhere", f"It helps in {best}: use that model.")
        if is_significant(effect.p):
            yield Doubt("significant", "It is significant with these errors: --keep it.")

    def placed(effect: Effect) -> Effect:
        if effect.verdict != "flagged" or not (found := tuple(doubts(effect))):
            return effect
        return replace(effect, doubts=(*found, *effect.doubts))

    return tuple(
        replace(model, effects=tuple(map(placed, model.effects))) if model.flagged else model
        for model in models
    )


def _doubted(effect: Effect, doubt: Doubt) -> Effect:
    verdict = "fragile" if effect.verdict == "helps" else effect.verdict
    return replace(effect, verdict=verdict, doubts=(*effect.doubts, doubt))
