"""What happens as features, or pure noise, are added one by one?"""

from dataclasses import dataclass
from typing import Unpack

from fitcheck.analysis.advice import choice_notes, model_notes
from fitcheck.analysis.comparison import Comparison, best_by, nested_tests, setting_of
from fitcheck.analysis.models import fit_models, lowers_adjusted_r2
from fitcheck.analysis.options import FitOptions
from fitcheck.analysis.study import open_study
from fitcheck.model.parsing import Features
from fitcheck.notes import Note
from fitcheck.reading.sources.opening import Data


@dataclass(frozen=True)
class Curve(Comparison):
    """A model for each step. `falls` names the steps that lower adjusted R²."""

    noise: tuple[str, ...]
    falls: tuple[str, ...]


def curve(
    data: Data,
    target: str,
    features: Features | None = None,
    *,
    noise: int = 0,
    **options: Unpack[FitOptions],
) -> Curve:
    """Add the features in order, then `noise` seeded random columns, and fit each step."""
    named = [(None, "." if features is None else features)]
    with open_study(data, target, named, options, noise=noise) as study:
        terms = (*next(iter(study.models.values())), *study.noise)
        steps = {f"M{size}": terms[:size] for size in range(1, len(terms) + 1)}
        fitted = fit_models(study, steps)
    nested = tuple(nested_tests(study, steps, fitted))
    best = best_by("adj_r2", fitted)
    tests = [(fitted[0].name, fitted[0].f), *((test.to, test.f) for test in nested)]
    advice = [*choice_notes(best, fitted, nested), *model_notes(study, fitted)]
    if best and len(best.features) > len(terms) - len(study.noise):
        message = "The peak includes noise: a third of noise columns raise adjusted R² by chance."
        advice.insert(0, Note("noise_in_best", message))
    return Curve(
        **setting_of(study),
        best=best.name if best else None,
        models=fitted,
        nested=nested,
        notes=(*advice, *study.notes),
        noise=tuple(term.name for term in study.noise),
        falls=tuple(name for name, f in tests if lowers_adjusted_r2(f)),
    )
