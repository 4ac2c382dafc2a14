"""Doubts about a flag that come from outside its own model."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from fitcheck.analysis.results.models import Doubt, Effect, Model, is_significant


def in_context(
    models: Sequence[Model], best: str | None, keep: Collection[str] = ()
) -> tuple[Model, ...]:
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
