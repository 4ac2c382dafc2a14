"""Notes on what the figures mean, where a reader might miss it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from fitcheck.analysis.comparison import Nested, best_by
from fitcheck.analysis.models import SIGNIFICANCE, Model
from fitcheck.analysis.study import Study
from fitcheck.notes import Note, counted, listed

_ROWS_PER_COEFFICIENT = 10


def choice_notes(
    best: Model | None, models: Sequence[Model], nested: Sequence[Nested]
) -> Iterator[Note]:
    """Reasons to doubt that the best model is the one to take."""
    if best is None:
        return
    by_bic, by_cv = best_by("bic", models), best_by("cv_r2", models)
    if by_bic and best.bic is not None and by_bic is not best and by_bic.bic != best.bic:
        size = "smaller " * (by_bic.df_model < best.df_model)
        yield Note("bic_prefers", f"BIC prefers the {size}model {by_bic.name} to {best.name}.")
    for test in nested:
        if test.to == best.name and test.p is not None and test.p > SIGNIFICANCE:
            yield Note(
                "smaller_as_good",
                f"{test.from_} is about as good as {best.name}: what {listed(test.added)} "
                f"{'adds' if len(test.added) == 1 else 'add'} could be chance (p = {test.p:.2f}).",
            )
    if by_cv and best.cv_r2 is not None and by_cv is not best and by_cv.cv_r2 != best.cv_r2:
        yield Note(
            "cv_prefers",
            f"Out of sample, {by_cv.name} beats {best.name}: its cross-validated R² is "
            f"{by_cv.cv_r2:.4f} against {best.cv_r2:.4f}.",
        )


def model_notes(study: Study, models: Sequence[Model]) -> Iterator[Note]:
    """Figures that are negative or undefined, and features that need a word."""
    if not study.factor.intercept:
        yield Note(
            "uncentred",
            "Without an intercept, R² is measured from 0 and not from the mean, so it cannot be "
            "compared with the R² of a model that has one.",
        )
    yield from _undefined(study, models)
    yield from _negative(study, models)
    yield from _redundant(models)


def cover_notes(models: Sequence[Model]) -> Iterator[Note]:
    for model in models:
        if (joint := model.flagged_together) and not joint.drop_together:
            yield Note(
                "drop_one_at_a_time",
                f"In {model.name}, {listed(model.flagged)} cover for each other: without them "
                f"all, adjusted R² falls from {model.adj_r2:.4f} to {joint.adj_r2_without:.4f}. "
                "Drop one at a time.",
            )


def _undefined(study: Study, models: Sequence[Model]) -> Iterator[Note]:
    if names := listed(model.name for model in models if not model.df_resid):
        yield Note(
            "no_residual_df",
            f"Adjusted R², F, AIC and BIC are undefined for {names}: with a coefficient for each "
            f"of {counted(study.rows.used, 'row')}, any target fits. Use fewer features.",
        )
    if names := listed(model.name for model in models if model.df_resid and not model.rss):
        yield Note(
            "perfect_fit",
            f"The fit is perfect for {names}, so F, AIC and BIC are undefined. "
            "Is the target computed from the features?",
        )
    if names := listed(model.name for model in models if not model.df_model):
        yield Note("no_features", f"F is undefined for {names}: no feature varies.")
    if study.cv and (names := listed(model.name for model in models if model.cv_r2 is None)):
        cause = "a row of leverage 1" if study.cv == "loo" else "one fold"
        yield Note(
            "cv_undefined",
            f"Cross-validated R² is undefined for {names}: {cause} holds something that no other "
            "has, and cannot be predicted from the rest. That is usually a rare label: merge it "
            "with another, or leave it out with --missing LABEL.",
        )


def _negative(study: Study, models: Sequence[Model]) -> Iterator[Note]:
    if not (worse := [model for model in models if (model.adj_r2 or 0) < 0]):
        return
    crowded = study.rows.used < _ROWS_PER_COEFFICIENT * min(model.df_model for model in worse)
    cause = (
        f"{counted(study.rows.used, 'row')} are too few for that many features"
        if crowded
        else "the features have no straight-line link to the target"
    )
    baseline = "using the mean" if study.factor.intercept else "predicting 0"
    yield Note(
        "negative_adj_r2",
        f"Adjusted R² is negative for {listed(model.name for model in worse)}, which is worse "
        f"than {baseline}. Likely cause: {cause}.",
    )


def _redundant(models: Sequence[Model]) -> Iterator[Note]:
    found = defaultdict(list)
    for model in models:
        for effect in model.effects:
            if effect.verdict == "redundant" and model.df_resid:
                found[effect.feature, effect.related].append(model.name)
    for (feature, related), names in found.items():
        why = f"it follows exactly from {listed(related)}" if related else "it is constant"
        yield Note("redundant", f"{feature} adds nothing to {listed(names, 3)}: {why}.")
