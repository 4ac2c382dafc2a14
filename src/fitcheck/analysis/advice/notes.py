"""Notes on what the figures mean, where a reader might miss it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from fitcheck.analysis.results.comparison import Nested, best_by, better_on_new_rows
from fitcheck.analysis.results.models import SIGNIFICANCE, Model
from fitcheck.analysis.study.study import Study
from fitcheck.notes import Note, counted, listed

_ROWS_PER_COEFFICIENT = 10
_NEARLY_PERFECT = 0.999
_FEWEST_SPARE_ROWS = 10


def choice_notes(
    best: Model | None, models: Sequence[Model], nested: Sequence[Nested], is_search: bool = False
) -> Iterator[Note]:
    """Reasons to doubt that the best model is the one to take, among these."""
    if best is None:
        return
    if other := better_on_new_rows(best, models):
        yield Note(
            "test_prefers",
            f"On new rows, {other.name} beats {best.name}: its test R² is {other.test_r2:.4f} "
            f"against {best.test_r2:.4f}.",
        )
    if other := _better_by("bic", best, models):
        size = "smaller model" if other.df_model < best.df_model else "model"
        yield Note("bic_prefers", f"BIC prefers the {size} {other.name} to {best.name}.")
    for test in nested:
        is_choice = any(model.name == test.from_ for model in models)
        if is_choice and test.to == best.name and (test.p or 0) > SIGNIFICANCE:
            yield Note(
                "smaller_as_good",
                f"{test.from_} is about as good as {best.name}: what {listed(test.added)} "
                f"{'adds' if len(test.added) == 1 else 'add'} could be chance (p = {test.p:.2f}).",
            )
    if other := _better_by("cv_r2", best, models):
        winner, loser = other.name, best.name
        if is_search:
            winner, loser = (f"a search for {len(each.features)}" for each in (other, best))
        yield Note(
            "cv_prefers",
            f"Out of sample, {winner} beats {loser}: its cross-validated R² is "
            f"{other.cv_r2:.4f} against {best.cv_r2:.4f}.",
        )


def model_notes(study: Study, models: Sequence[Model]) -> Iterator[Note]:
    """Figures that are negative or undefined, and features that need a word."""
    if not study.qr.intercept:
        yield Note(
            "uncentred",
            "Without an intercept, R² is measured from 0 and not from the mean, so it cannot be "
            "compared with the R² of a model that has one.",
        )
    else:
        yield from _leak(models)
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


def _better_by(figure: str, best: Model, models: Sequence[Model]) -> Model | None:
    other, value = best_by(figure, models), getattr(best, figure)
    return other if other and value is not None and getattr(other, figure) != value else None


def _leak(models: Sequence[Model]) -> Iterator[Note]:
    suspects = [
        model
        for model in models
        if model.rss and model.df_resid >= _FEWEST_SPARE_ROWS
        if (model.adj_r2 or 0) > _NEARLY_PERFECT
    ]
    if suspects:
        effects = max(suspects, key=lambda model: bool(model.effects)).effects
        strongest = max(effects, key=lambda effect: effect.delta_r2 or 0, default=None)
        feature = strongest.feature if strongest else "a feature"
        yield Note(
            "likely_leak",
            f"The fit is nearly perfect for {listed((model.name for model in suspects), 3)}. Is "
            f"{feature} computed from the target, or known only after it?",
        )


def _undefined(study: Study, models: Sequence[Model]) -> Iterator[Note]:
    if names := listed(model.name for model in models if not model.df_resid):
        gaps = f" Gaps took the other rows: {study.rows.causes}." if study.rows.missing else ""
        yield Note(
            "no_residual_df",
            f"Adjusted R², F, AIC and BIC are undefined for {names}: with a coefficient for each "
            f"of {counted(study.rows.used, 'row')}, any target fits. Use fewer features.{gaps}",
        )
    if names := listed(model.name for model in models if model.df_resid and not model.rss):
        yield Note(
            "perfect_fit",
            f"The fit is perfect for {names}, so F, AIC and BIC are undefined. "
            "Is the target computed from the features?",
        )
    if names := listed(model.name for model in models if model.features and not model.df_model):
        yield Note("no_features", f"F is undefined for {names}: no feature varies.")
    untested = [e.feature for m in models for e in m.effects if e.f is not None and e.p is None]
    if untested or any(model.f is not None and model.p is None for model in models):
        tests = listed(dict.fromkeys(untested)) or "a whole model"
        cause = "a label that has only one row"
        if study.errors.kind == "hac" and study.errors.groups:
            cause = "more coefficients than periods"
        elif study.errors.kind == "cluster":
            cause = "labels inside the clusters, or more coefficients than clusters"
        yield Note("untestable", f"These errors cannot test {tests}, as happens with {cause}.")


def _negative(study: Study, models: Sequence[Model]) -> Iterator[Note]:
    if not (worse := [model for model in models if (model.adj_r2 or 0) < 0]):
        return
    crowded = study.rows.used < _ROWS_PER_COEFFICIENT * min(model.df_model for model in worse)
    cause = (
        f"{counted(study.rows.used, 'row')} are too few for that many features"
        if crowded
        else "the features have no straight-line link to the target"
    )
    baseline = "using the mean" if study.qr.intercept else "predicting 0"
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
