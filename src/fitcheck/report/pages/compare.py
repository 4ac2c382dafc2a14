"""The report of `compare`."""

from dataclasses import replace

from fitcheck.analysis.comparison import Comparison
from fitcheck.analysis.models import Effect, Model
from fitcheck.notes import counted, listed
from fitcheck.report.document import BAR_WIDTH, Chart, Column, Report, Series, Table
from fitcheck.report.pages.models import (
    adjusted,
    best_model,
    criterion,
    figure_series,
    model_table,
    subject,
)
from fitcheck.report.text import FLAG, delta, fixed, p_value, significant

_MOST_LABELLED = 6


def report(result: Comparison) -> Report:
    models = result.models
    features = Column("Features", [_features(result, model) for model in models], prose=True)
    figures = [criterion("AIC", models, spare=2), criterion("BIC", models, spare=1)]
    tables = [model_table(result, models, features, figures), _flags(result), _nested(result)]
    shown = [table for table in tables if table.columns[0].cells]
    return Report(subject(result), _answer(result), shown, result.notes, lambda: [_chart(result)])


def _answer(result: Comparison) -> str:
    if not (best := best_model(result)):
        return "No model can be judged: there are too few rows."
    if len(result.models) == 1:
        opening = f"{best.name} has {adjusted(best)}."
    else:
        opening = f"Best: {best.name} ({adjusted(best)})."
    if not (flagged := result.flagged):
        return f"{opening} No feature is flagged."
    names = listed(flagged) if len(flagged) <= 4 else counted(len(flagged), "feature")
    s = "s" * (len(flagged) == 1)
    return f"{opening} {names} raise{s} R² but lower{s} adjusted R²."


def _features(result: Comparison, model: Model) -> str:
    """The features in full, or as what they add to an earlier model."""
    place = [each.name for each in result.models].index
    for test in result.nested:
        if test.to == model.name and place(test.from_) < place(test.to):
            return f"{test.from_} + {', '.join(test.added)}"
    return ", ".join(model.features)


def _flags(result: Comparison) -> Table:
    """Each flagged feature, and each weak one of the best model."""
    rows = [(m, e) for m in result.models for e in m.effects if e.verdict == "flagged"]
    weak = [
        (m, e)
        for m in result.models
        if m.name == result.best
        for e in m.effects
        if e.verdict == "weak"
    ]
    every = rows + weak
    return Table(
        "Features in doubt",
        [
            Column("Feature", [effect.feature for _, effect in every]),
            Column("In", [model.name for model, _ in every]),
            Column("ΔR²", [delta(effect.delta_r2) for _, effect in every], numeric=True),
            Column("ΔAdj. R²", [delta(effect.delta_adj_r2) for _, effect in every], numeric=True),
            Column("p", [p_value(effect.p) for _, effect in every], numeric=True, spare=2),
            Column("", [_advice(model, effect) for model, effect in every], spare=1),
        ],
        [FLAG] * len(rows) + ["?"] * len(weak),
        ["bad" if effect.verdict == "flagged" else "warn" for _, effect in every],
    )


def _advice(model: Model, effect: Effect) -> str:
    if effect.verdict == "weak":
        return "could be chance"
    joint = model.flagged_together
    return "drop one at a time" if joint and not joint.drop_together else "drop it"


def _nested(result: Comparison) -> Table:
    tests = result.nested
    return Table(
        "Nested models",
        [
            Column("Step", [f"{test.from_} → {test.to}" for test in tests]),
            Column("df", [str(test.df) for test in tests], numeric=True, spare=2),
            Column("ΔR²", [delta(test.delta_r2) for test in tests], numeric=True),
            Column("ΔAdj. R²", [delta(test.delta_adj_r2) for test in tests], numeric=True),
            Column("F", [significant(test.f, 3) for test in tests], numeric=True, spare=1),
            Column("p", [p_value(test.p) for test in tests], numeric=True),
        ],
    )


def _chart(result: Comparison) -> Chart:
    """Bars side by side for each model, with its marks above them."""
    models, places = result.models, range(len(result.models))
    roomy = len(models) <= _MOST_LABELLED
    plain = figure_series(result, places, "bars")
    bars = [
        replace(
            each,
            x=[x + (at - (len(plain) - 1) / 2) * BAR_WIDTH for x in each.x],
            texts=[fixed(y, 3) for y in each.y if roomy],
        )
        for at, each in enumerate(plain)
    ]
    step = 0.09 * max(model.r2 for model in models)
    best = [at for at in places if models[at].name == result.best]
    flagged = [at for at in places if models[at].flagged]
    heights = [models[at].r2 + step * (2 if at in best else 1) for at in flagged]
    names = [", ".join(models[at].flagged) for at in flagged if roomy]
    marks = [
        Series("flagged", flagged, heights, "flag", "red", names),
        Series("best", best, [models[at].r2 + step for at in best], "best", "green"),
    ]
    ticks = [(at, models[at].name) for at in places]
    series = [each for each in bars + marks if each.x]
    return Chart(f"R² and adjusted R² for {result.target}", "Model", "R²", series, ticks)
