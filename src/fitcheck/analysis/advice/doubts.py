"""Putting each verdict to the doubts."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from fitcheck.analysis.advice import errors, mending, one_row, time_order
from fitcheck.analysis.advice.evidence import Evidence
from fitcheck.analysis.advice.mending import Mended
from fitcheck.analysis.results.models import Doubt, Effect, Model, Retry, is_significant
from fitcheck.analysis.study.study import Study
from fitcheck.model.terms.term import Term


def with_doubts(
    effects: Mapping[Term, Effect], evidence: Evidence, mends: bool
) -> tuple[tuple[Effect, ...], Mended]:
    """Also the model with what it lacks, if it `mends`."""
    helping, flagged = (
        [term for term, effect in effects.items() if effect.verdict == verdict]
        for verdict in ("helps", "flagged")
    )
    model = mending.mended(evidence, flagged) if mends else Mended(evidence, evidence.fit.qr, {})
    doubts = list(one_row.doubts(evidence, flagged)) if flagged else []
    doubts += mending.doubts(model, {term: effects[term] for term in [*helping, *flagged]})
    if flagged and mends:
        doubts += errors.within_series(evidence, flagged)
    if helping:
        doubts += time_order.doubts(evidence, helping)
        doubts += errors.dependent_rows(evidence, helping)
        doubts += errors.unsteady_errors(evidence, helping)
        doubts += errors.uneven_spread(evidence, helping)
        doubts += errors.filled_gaps(evidence, helping)
    found = dict(effects)
    for term, doubt in doubts:
        found[term] = _doubted(found[term], doubt)
    return tuple(found.values()), model


def in_context(
    study: Study, models: Sequence[Model], best: Model | None, keep: Collection[str] = ()
) -> tuple[Model, ...]:
    """Add the doubts about a flag that come from outside its own model."""
    effects = next((model.effects for model in models if best and model.name == best.name), ())
    needed = {e.feature for e in effects if e.verdict in ("helps", "fragile", "contained")}

    def doubts(effect: Effect) -> Iterator[Doubt]:
        if effect.feature in keep:
            yield Doubt("kept", "It stays, as --keep asks.")
        if best and effect.feature in needed:
            retry = Retry(study.frame.target.name, best.features, study.options.given)
            yield Doubt("helps_elsewhere", f"It helps in {best.name}: use that model.", retry)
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
    if any(doubt.code == other.code for other in effect.doubts):
        return effect
    verdict = "fragile" if effect.verdict == "helps" else effect.verdict
    return replace(effect, verdict=verdict, doubts=(*effect.doubts, doubt))
