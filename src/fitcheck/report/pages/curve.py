"""The report of `curve`."""

from dataclasses import replace

from fitcheck.analysis.curve import Curve
from fitcheck.notes import counted
from fitcheck.report.document import Field, Report
from fitcheck.report.pages.models import (
    adjusted,
    model_grid,
    notes_below,
    overturned,
    r2_chart,
    subject,
)
from fitcheck.report.text import delta, fixed

_MOST_LABELLED = 25


def report(result: Curve) -> Report:
    models = result.models
    chart = r2_chart(result, "R² as features are added", result.falls)
    added = Field("Adds", [model.features[-1] for model in models])
    if len(models) <= _MOST_LABELLED:
        r2, *others = chart.series
        chart = replace(chart, series=[replace(r2, texts=added.cells), *others])
    changes = [
        Field("ΔR²", ["", *(delta(step.delta_r2) for step in result.nested)], True, spare=2),
        Field("ΔAdj. R²", ["", *(delta(s.delta_adj_r2) for s in result.nested)], True, spare=1),
    ]
    grid = model_grid(result, models, added, changes, flagged=result.falls)
    notes = notes_below(result)
    return Report(subject(result), _answer(result), [chart, grid], notes, lambda: [chart])


def _answer(result: Curve) -> str:
    if not (best := result.best_model):
        return "No step can be judged: there are too few rows."
    verb = "lowers" if len(result.falls) < 2 else "lower"
    answer = (
        f"The peak is at {counted(len(best.features), 'feature')} ({adjusted(best)})."
        f"{overturned(result)} {len(result.falls) or 'None'} of "
        f"{counted(len(result.models), 'step')} {verb} adjusted R²."
    )
    if not result.noise:
        return answer
    real = result.models[: -len(result.noise)]
    before, after = real[-1].r2 if real else 0, result.models[-1].r2
    return f"{answer} Noise alone lifts R² from {fixed(before)} to {fixed(after)}."
