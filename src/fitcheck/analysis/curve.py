"""What happens as features, or pure noise, are added one by one?"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Unpack

from fitcheck.analysis.advice.doubts import in_context
from fitcheck.analysis.advice.notes import choice_notes, model_notes
from fitcheck.analysis.results.comparison import ModelSet, best_by, nested_test
from fitcheck.analysis.results.models import estimates_of, lowers_adjusted_r2
from fitcheck.analysis.results.setting import judged_by
from fitcheck.analysis.results.validation import validate
from fitcheck.analysis.results.verdicts import figures_of, in_detail
from fitcheck.analysis.study.options import FitOptions, checked
from fitcheck.analysis.study.plan import Request
from fitcheck.analysis.study.study import study_of
from fitcheck.errors import FitcheckError
from fitcheck.model.terms.lists import Features
from fitcheck.notes import Note
from fitcheck.reading.table import Data
from fitcheck.threads import serial_blas


@dataclass(frozen=True)
class Curve(ModelSet):
    """A model for each step. `falls` names the steps that lower adjusted R²."""

    noise: tuple[str, ...]
    falls: tuple[str, ...]


@serial_blas()
def curve(
    data: Data,
    target: str,
    features: Features | None = None,
    *,
    noise: int = 0,
    **options: Unpack[FitOptions],
) -> Curve:
    """Add the features in order, then `noise` seeded random columns, and fit each step."""
    request = Request(str(target), [(None, "." if features is None else features)], noise=noise)
    study = study_of(data, request, checked(options))
    if not (terms := tuple(study.plan.terms)):
        raise FitcheckError("There is no feature to add.", "Name some, or give --noise.")
    steps = {f"M{size}": terms[:size] for size in range(1, len(terms) + 1)}
    estimates = estimates_of(study, steps)
    validation = validate(study, [each.fit for each in estimates])
    fitted = figures_of(estimates, validation)
    best = best_by("adj_r2", fitted)
    name = best.name if best else None
    fitted = in_context(study, in_detail(study, estimates, fitted, best or fitted[0]), best)
    nested = tuple(nested_test(a, b, [b.terms[-1].name]) for a, b in pairwise(estimates))
    tests = [(fitted[0].name, fitted[0].f), *((test.to, test.f) for test in nested)]
    advice = [*choice_notes(best, fitted, nested), *model_notes(study, fitted)]
    if best and len(best.features) > len(terms) - len(study.plan.noise):
        message = "The peak includes noise: a third of noise columns raise adjusted R² by chance."
        advice.insert(0, Note("noise_in_best", message))
    return Curve(
        **judged_by(study, validation.test),
        best=name,
        models=fitted,
        nested=nested,
        notes=(*advice, *validation.notes, *study.notes),
        noise=tuple(term.name for term in study.plan.noise),
        falls=tuple(name for name, f in tests if lowers_adjusted_r2(f)),
    )
