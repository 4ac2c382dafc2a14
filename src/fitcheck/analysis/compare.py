"""Which of these models is best, and which features only look useful?"""

from collections.abc import Mapping, Sequence
from typing import Unpack

from fitcheck.analysis.advice import choice_notes, cover_notes, model_notes
from fitcheck.analysis.comparison import Comparison, best_by, nested_tests, setting_of
from fitcheck.analysis.models import fit_models
from fitcheck.analysis.options import FitOptions
from fitcheck.analysis.study import open_study
from fitcheck.errors import FitcheckError
from fitcheck.model.parsing import Features
from fitcheck.reading.sources.opening import Data


def compare(
    data: Data,
    target: str,
    models: Sequence[Features] | Mapping[str, Features],
    **options: Unpack[FitOptions],
) -> Comparison:
    """Fit each model on the same rows, and flag the features that lower adjusted R².

    `data` is a DataFrame or a path. Each model is a list of features or a string such as
    "a,b", "base=a,b" or "+c"; a mapping gives the models their names.
    """
    named: list[tuple[str | None, Features]]
    if isinstance(models, Mapping):
        named = [(str(name), model) for name, model in models.items()]
    else:
        named = [(None, model) for model in ([models] if isinstance(models, str) else models)]
    if not named:
        raise FitcheckError("There is no model to fit.", 'Name one, as in --models "a,b".')
    with open_study(data, target, named, options) as study:
        fitted = fit_models(study, study.models)
    nested = tuple(nested_tests(study, study.models, fitted))
    best = best_by("adj_r2", fitted)
    advice = [
        *choice_notes(best, fitted, nested),
        *cover_notes(fitted),
        *model_notes(study, fitted),
    ]
    return Comparison(
        **setting_of(study),
        best=best.name if best else None,
        models=fitted,
        nested=nested,
        notes=(*advice, *study.notes),
    )
