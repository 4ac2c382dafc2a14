"""The report of `curve`."""

from dataclasses import replace

from fitcheck.analysis.curve import Curve
from fitcheck.notes import counted
from fitcheck.report.document import Column, Report
from fitcheck.report.pages.models import adjusted, best_model, model_table, r2_chart, subject
from fitcheck.report.text import delta, fixed

_MOST_LABELLED = 25


def report(result: Curve) -> Report:
    models = result.models
    chart = r2_chart(result, "R² as features are added", result.falls)
    added = Column("Adds", [model.features[-1] for model in models])
    if len(models) <= _MOST_LABELLED:
        r2, *others = chart.series
        chart = replace(chart, series=[replace(r2, texts=added.cells), *others])
    tests = {test.to: test for test in result.nested}
    steps = [tests.get(model.name) for model in models]
    changes = [
        Column("ΔR²", [delta(step.delta_r2) if step else "" for step in steps], True, spare=2),
        Column("ΔAdj. R²", [delta(s.delta_adj_r2) if s else "" for s in steps], True, spare=1),
    ]
    table = model_table(result, models, added, changes, flagged=result.falls)
    return Report(subject(result), _answer(result), [chart, table], result.notes, lambda: [chart])


def _answer(result: Curve) -> str:
    if not (best := best_model(result)):
        return "No step can be judged: there are too few rows."
    answer = (
        f"The peak is at {counted(len(best.features), 'feature')} ({adjusted(best)}). "
        f"{len(result.falls) or 'None'} of {counted(len(result.models), 'step')} "
        f"lower{'s' * (len(result.falls) < 2)} adjusted R²."
    )
    if not result.noise:
        return answer
    before, after = result.models[-1 - len(result.noise)], result.models[-1]
    return f"{answer} Noise alone lifts R² from {fixed(before.r2)} to {fixed(after.r2)}."
