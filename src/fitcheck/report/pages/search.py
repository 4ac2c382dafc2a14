"""The report of `search`."""

from collections.abc import Sequence

from fitcheck.analysis.results.comparison import best_by
from fitcheck.analysis.results.models import Effect, Model
from fitcheck.analysis.search import Search
from fitcheck.notes import Note, counted, listed
from fitcheck.report.document import Chart, Code, Field, Grid, Report
from fitcheck.report.pages.models import (
    CRITERIA,
    adjusted,
    command,
    criterion,
    model_grid,
    notes_below,
    overturned,
    r2_chart,
    subject,
)

_MOST_SIZES, _FIRST_SIZES = 25, 12
_MOST_DOUBTS = 3


def report(result: Search) -> Report:
    models, best = _shown(result), result.best_model
    title = f"{len(models)} of {len(result.models)} sizes (--format csv has all)"
    chart = r2_chart(result, "The best subset of each size")
    steps = [_against(model, last) for last, model in zip([None, *models], models, strict=False)]
    blocks: list[Grid | Code | Chart] = [
        chart,
        _grid(result, models, steps, title if len(models) < len(result.models) else ""),
    ]
    if best and result.lists_top and (others := result.runners_up):
        blocks.append(_grid(result, others, [_against(m, best) for m in others], "Runners-up"))
    check = "Check the best one" + (" (on all rows that it can use)" if result.rows.missing else "")
    closing = Code(check, command(result, "diagnose", best.features)) if best else None
    notes = [*_doubts(best), *notes_below(result)]
    return Report(subject(result), _answer(result), blocks, notes, lambda: [chart], closing=closing)


def _shown(result: Search) -> Sequence[Model]:
    """Of a long list, the smallest models, those near the best, and the best by other figures."""
    models, best = result.models, result.best_model
    if len(models) <= _MOST_SIZES:
        return models
    others = [best_by(figure, models) for figure in ("bic", "cv_r2", "test_r2")]
    near = models.index(best) if best else 0
    return [
        model
        for place, model in enumerate(models)
        if place < _FIRST_SIZES or abs(place - near) <= 2 or model in others
    ]


def _answer(result: Search) -> str:
    by = CRITERIA[result.by]
    if any(note.code == "no_better_than_chance" for note in result.notes):
        return "No subset does better than chance."
    if not (best := result.best_model):
        return f"No subset can be judged by {by}."
    found = "Best" if result.exact else "Best found so far"
    size = counted(len(best.features), "feature")
    features = listed(best.features, most=8)
    answer = f"{found} by {by}: {best.name} ({adjusted(best)}), with {size}: {features}."
    return answer + overturned(result)


def _doubts(best: Model | None) -> list[Note]:
    """One line for each doubt about the features of the best model."""
    by_code: dict[str, list[Effect]] = {}
    for effect in best.effects if best else ():
        if effect.verdict == "fragile":
            by_code.setdefault(effect.doubts[0].code, []).append(effect)
    notes = []
    for code, (first, *others) in by_code.items():
        message = f"The case for {first.feature} is fragile. {first.doubts[0].message}"
        if names := listed((each.feature for each in others), _MOST_DOUBTS):
            message += f" So is that for {names}."
        notes.append(Note(code, message))
    return notes


def _grid(result: Search, models: Sequence[Model], features: list[str], title: str) -> Grid:
    is_default = result.by == "adj-r2"
    figures = [criterion("BIC" if is_default else CRITERIA[result.by], models, int(is_default))]
    named = Field("Features", features, prose=True)
    return model_grid(result, models, named, figures, validated="CV R² of size", title=title)


def _against(model: Model, other: Model | None) -> str:
    """The features in full, or as a change to another model where that is shorter."""
    whole = ", ".join(model.features)
    if other is None or len(model.features) <= 2:
        return whole
    ours, theirs = set(model.features), set(other.features)
    if len(ours - theirs) > _FIRST_SIZES:
        return counted(len(ours), "feature")
    change = other.name
    if added := ", ".join(name for name in model.features if name not in theirs):
        change += f" + {added}"
    if dropped := ", ".join(name for name in other.features if name not in ours):
        change += f" without {dropped}"
    return change if len(change) < len(whole) else whole
