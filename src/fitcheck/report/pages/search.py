"""The report of `search`."""

from collections.abc import Sequence

from fitcheck.analysis.models import Model
from fitcheck.analysis.search import Search
from fitcheck.notes import counted, listed
from fitcheck.report.document import Chart, Code, Column, Report, Table
from fitcheck.report.pages.models import (
    adjusted,
    best_model,
    criterion,
    model_table,
    r2_chart,
    subject,
)

_CRITERIA = {"adj-r2": "adjusted R²", "aic": "AIC", "bic": "BIC", "cp": "Cp"}
_MOST_SIZES, _FIRST_SIZES = 25, 12


def report(result: Search, command: str = "") -> Report:
    """`command` is the compare command for the finalists."""
    models, best = _shown(result), best_model(result)
    title = f"{len(models)} of {len(result.models)} sizes (--format csv has all)"
    chart = r2_chart(result, "The best subset of each size")
    steps = [_against(model, last) for last, model in zip([None, *models], models, strict=False)]
    blocks: list[Table | Code | Chart] = [
        chart,
        _table(result, models, steps, title if len(models) < len(result.models) else ""),
    ]
    if others := result.runners_up:
        blocks.append(_table(result, others, [_against(m, best) for m in others], "Runners-up"))
    if command:
        blocks.append(Code("Compare the finalists", command))
    return Report(subject(result), _answer(result), blocks, result.notes, lambda: [chart])


def _shown(result: Search) -> Sequence[Model]:
    """Of a long list, the smallest models, those near the best, and the finalists."""
    models, best = result.models, best_model(result)
    if len(models) <= _MOST_SIZES or not best:
        return models
    near = models.index(best)
    finalists = {finalist.partition("=")[0] for finalist in result.finalists}
    return [
        model
        for at, model in enumerate(models)
        if at < _FIRST_SIZES or abs(at - near) <= 2 or model.name in finalists
    ]


def _answer(result: Search) -> str:
    by = _CRITERIA[result.by]
    if not (best := best_model(result)):
        return f"No subset can be judged by {by}."
    found = "Best" if result.exact else "Best found so far"
    size = counted(len(best.features), "feature")
    features = listed(best.features, most=100)
    return f"{found} by {by}: {best.name} ({adjusted(best)}), with {size}: {features}."


def _table(result: Search, models: Sequence[Model], features: list[str], title: str) -> Table:
    chosen = "BIC" if result.by == "adj-r2" else _CRITERIA[result.by]
    figures = [criterion(chosen, models, spare=int(result.by == "adj-r2"))]
    return model_table(result, models, Column("Features", features, prose=True), figures, title)


def _against(model: Model, other: Model | None) -> str:
    """The features in full, or as a change to another model where that is shorter."""
    whole = ", ".join(model.features)
    if other is None or len(model.features) <= 2:
        return whole
    own, theirs = set(model.features), set(other.features)
    added = ", ".join(name for name in model.features if name not in theirs)
    dropped = ", ".join(name for name in other.features if name not in own)
    change = other.name + f" + {added}" * bool(added) + f" without {dropped}" * bool(dropped)
    if len(own - theirs) > _FIRST_SIZES:
        return counted(len(own), "feature")
    return change if len(change) < len(whole) else whole
