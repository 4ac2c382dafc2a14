"""Which of these models is best, and which features only look useful?"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Unpack

from fitcheck.analysis.advice.doubts import in_context
from fitcheck.analysis.advice.notes import choice_notes, cover_notes, model_notes
from fitcheck.analysis.explanation.changes import Change, average_changes
from fitcheck.analysis.results.comparison import (
    FIGURES,
    ModelSet,
    Rival,
    best_by,
    nested_tests,
    rival_notes,
    rivals_of,
)
from fitcheck.analysis.results.models import Estimate, Model, estimates_of
from fitcheck.analysis.results.result import NOT_IN_JSON, plain
from fitcheck.analysis.results.setting import judged_by
from fitcheck.analysis.results.validation import validate
from fitcheck.analysis.results.verdicts import figures_of, in_detail
from fitcheck.analysis.study.options import FitOptions, Options, checked
from fitcheck.analysis.study.plan import Plan, Request
from fitcheck.analysis.study.study import study_of
from fitcheck.errors import FitcheckError, one_of
from fitcheck.model.coefficients import AsWritten
from fitcheck.model.terms.lists import Features
from fitcheck.notes import quoted
from fitcheck.reading.table import Data
from fitcheck.threads import serial_blas

_CRITERIA = ("adj-r2", "aic", "aicc", "bic", "cv", "test")


@dataclass(frozen=True)
class Comparison(ModelSet):
    """`rivals` are the models that are not nested with the best one."""

    by: str
    rivals: tuple[Rival, ...]
    extends: Mapping[str, str] = field(metadata=NOT_IN_JSON, repr=False)
    """For each model that was typed with '+', the one before it."""
    has_coefficients: bool = field(metadata=NOT_IN_JSON)
    changes: Callable[[], Sequence[Change]] = field(metadata=NOT_IN_JSON, repr=False, compare=False)
    """The average changes of the best model, if coefficients were asked for."""

    def unasked(self) -> Collection[str]:
        asked = ["Model.coefficients"] if self.has_coefficients else []
        return [key for key in super().unasked() if key not in asked]

    def records(self) -> list[dict[str, Any]]:
        if not self.has_coefficients:
            return super().records()
        return [{"model": m.name, **plain(each)} for m in self.models for each in m.coefficients]


@serial_blas()
def compare(
    data: Data,
    target: str,
    models: Sequence[Features] | Mapping[str, Features] = ".",
    *,
    by: str = "adj-r2",
    keep: Features | None = None,
    coefficients: bool = False,
    **options: Unpack[FitOptions],
) -> Comparison:
    """Fit each model on the same rows, and flag the features that lower adjusted R².

    `data` is a DataFrame or a path. Each model is a list of features or a string such as
    "a,b", "base=a,b" or "+c"; a mapping gives the models their names. `by` picks the best one.
    Features in `keep` are never told to go.
    """
    chosen = checked(options)
    by = _criterion(by, chosen)
    study = study_of(data, Request(str(target), _named(models), keep), chosen)
    estimates = estimates_of(study, study.plan.models)
    validation = validate(study, [each.fit for each in estimates])
    fitted = in_detail(study, estimates, figures_of(estimates, validation))
    holding = {each.name for each in estimates if set(study.plan.keep) <= set(each.terms)}
    choices = [model for model in fitted if model.name in holding or not holding]
    best = best_by(FIGURES[by], choices)
    winner = estimates[fitted.index(best)] if best else None
    rivals = rivals_of(study, winner, estimates) if winner else ()
    fitted = in_context(study, fitted, best, _kept(study.plan))
    nested = tuple(nested_tests(estimates, study.plan.extends))
    if coefficients:
        fitted = tuple(map(_with_coefficients, fitted, estimates))
    advice = [
        *choice_notes(best, choices, nested),
        *rival_notes(best.name if best else "", rivals),
        *cover_notes(fitted),
        *model_notes(study, fitted),
    ]
    return Comparison(
        **judged_by(study, validation.test),
        best=best.name if best else None,
        models=fitted,
        nested=nested,
        notes=(*advice, *validation.notes, *study.notes),
        by=by,
        rivals=rivals,
        extends=study.plan.extends,
        has_coefficients=bool(coefficients),
        changes=partial(average_changes, study, winner) if coefficients and winner else list,
    )


def _named(
    models: Sequence[Features] | Mapping[str, Features],
) -> list[tuple[str | None, Features]]:
    if isinstance(models, str):
        models = [models]
    if not len(models):
        raise FitcheckError("There is no model to fit.", 'Name one, as in --models "a,b".')
    if isinstance(models, Mapping):
        return [(str(name), model) for name, model in models.items()]
    return [(None, model) for model in models]


def _criterion(by: str, options: Options) -> str:
    by = str(by).lower()
    one_of("--by", by, _CRITERIA)
    if by == "cv" and not options.cv:
        raise FitcheckError("--by cv needs folds.", "Add --cv 10, or --cv loo.")
    if by == "test" and options.test is None and not options.holdout:
        raise FitcheckError("--by test needs new rows.", "Add --holdout 20%, or --test FILE.")
    return by


def _kept(plan: Plan) -> list[str]:
    """The names of the features in --keep, in each model's own spelling."""
    in_models = [term for terms in plan.models.values() for term in terms]
    for term in plan.keep:
        if term not in in_models:
            raise FitcheckError(
                f"--keep names {quoted(term.name)}, which is in no model.", "Add it to one."
            )
    return [term.name for term in in_models if term in plan.keep]


def _with_coefficients(model: Model, estimate: Estimate) -> Model:
    return replace(model, coefficients=AsWritten(estimate.fit).coefficients(estimate.covariance))
