"""The report of `compare`."""

from collections.abc import Callable

from fitcheck.analysis.compare import Comparison
from fitcheck.analysis.results.comparison import FIGURES
from fitcheck.analysis.results.models import Effect, Model
from fitcheck.notes import counted, listed
from fitcheck.report.document import Chart, Code, Field, Grid, Report, Series, Tone
from fitcheck.report.pages.coefficients import changes_chart, side_by_side
from fitcheck.report.pages.models import (
    CRITERIA,
    KINDS_OF_R2,
    adjusted,
    advice,
    criterion,
    model_grid,
    notes_below,
    overturned,
    retries,
    subject,
)
from fitcheck.report.text import DOUBT, FLAG, delta, fixed, p_value, significant

_MOST_NAMED = 4


def report(result: Comparison) -> Report:
    models = result.models
    features = Field("Features", [_features(result, model) for model in models], prose=True)
    rows = _doubtful(result)
    coefficients = side_by_side(result) if result.has_coefficients else None
    shown: list[Grid | Code] = [model_grid(result, models, features, _criteria(result))]
    shown += [_in_doubt(rows), *retries(result, "compare", (e for _, e in rows))] if rows else []
    shown += [_nested(result)] if result.nested else []
    shown += [coefficients] if coefficients else []
    notes = notes_below(result)
    return Report(
        subject(result), _answer(result), shown, notes, lambda: _charts(result), (), coefficients
    )


def _criteria(result: Comparison) -> list[Field]:
    models = result.models
    if result.by == "aicc":
        weights = Field("Weight", [fixed(model.aicc_weight, 3) for model in models], numeric=True)
        return [criterion("AICc", models, spare=0), weights]
    return [
        criterion("AIC", models, spare=0 if result.by == "aic" else 2),
        criterion("BIC", models, spare=0 if result.by == "bic" else 1),
    ]


def _answer(result: Comparison) -> str:
    if not (best := result.best_model):
        return f"No model can be judged by {CRITERIA[result.by]}: see the notes."
    opening = f"Best: {best.name} ({adjusted(best)})."
    if len(result.models) == 1:
        opening = f"{best.name} has {adjusted(best)}."
    elif result.by != "adj-r2":
        value = getattr(best, FIGURES[result.by])
        shown = fixed(value) if result.by in ("cv", "test") else fixed(value, 1)
        opening = f"Best: {best.name} ({CRITERIA[result.by]} {shown})."
    fragile = [effect.feature for effect in best.effects if effect.verdict == "fragile"]
    answer = f"{opening}{overturned(result)} {_flags(result, best)}"
    if not fragile:
        return answer
    is_clear = len(result.models) == 1 or not result.flagged
    start = "The" if is_clear else f"In {best.name}, the"
    return f"{answer} {start} case for {_named(fragile)} is fragile."


def _flags(result: Comparison, best: Model) -> str:
    """Of one model only: the best if it has any."""
    flagging = [model for model in result.models if model.flagged]
    if not flagging:
        return "No feature is flagged."
    model = best if best.flagged else flagging[0]
    verbs = "raises R² but lowers" if len(model.flagged) == 1 else "raise R² but lower"
    sentence = f"In {model.name}, {_named(model.flagged)} {verbs} adjusted R²"
    if doubted := [e.feature for e in model.effects if e.verdict == "flagged" and e.doubts]:
        sentence += f", but do not drop {_named(doubted)} yet"
    if others := [each.name for each in flagging if each is not model]:
        sentence += f". {listed(others, 3)} {'has' if len(others) == 1 else 'have'} flags too"
    return f"{sentence}."


def _named(features: list[str] | tuple[str, ...]) -> str:
    return listed(features) if len(features) <= _MOST_NAMED else counted(len(features), "feature")


def _features(result: Comparison, model: Model) -> str:
    """The features in full, or as what they add to an earlier model."""
    earlier = {each.name: each for each in result.models[: result.models.index(model)]}
    for test in result.nested:
        if test.to == model.name and test.from_ in earlier and earlier[test.from_].features:
            return f"{test.from_} + {', '.join(test.added)}"
    return ", ".join(model.features) or ("the mean alone" if result.intercept else "nothing")


def _doubtful(result: Comparison) -> list[tuple[Model, Effect]]:
    """Each flagged feature, each fragile one, and each weak one of the best model."""
    pairs = [(model, effect) for model in result.models for effect in model.effects]
    flagged = [(m, e) for m, e in pairs if e.verdict == "flagged"]
    in_best = [
        (m, e) for m, e in pairs if m.name == result.best and e.verdict in ("weak", "fragile")
    ]
    fragile = {e.feature: (m, e) for m, e in reversed(pairs) if e.verdict == "fragile"}
    for _, effect in in_best:
        fragile.pop(effect.feature, None)
    return [*flagged, *in_best, *reversed(fragile.values())]


def _in_doubt(rows: list[tuple[Model, Effect]]) -> Grid:
    def cells(show: Callable[[Effect], str]) -> list[str]:
        return [show(effect) for _, effect in rows]

    tones: list[Tone] = ["bad" if effect.should_go else "warn" for _, effect in rows]
    fields = [
        Field("Feature", cells(lambda effect: effect.feature)),
        Field("In", [model.name for model, _ in rows]),
        Field("ΔR²", cells(lambda effect: delta(effect.delta_r2)), numeric=True, spare=1),
        Field("ΔAdj. R²", cells(lambda effect: delta(effect.delta_adj_r2)), numeric=True),
        Field("p", cells(lambda effect: p_value(effect.p)), numeric=True, spare=2),
        Field("", [advice(model, effect) for model, effect in rows], prose=True),
    ]
    marks = cells(lambda effect: FLAG if effect.verdict == "flagged" else DOUBT)
    return Grid("Features in doubt", fields, marks, tones)


def _nested(result: Comparison) -> Grid:
    tests = result.nested
    heading = "F" if result.se == "classical" else "Wald F"
    return Grid(
        "Nested models",
        [
            Field("Step", [f"{test.from_} → {test.to}" for test in tests]),
            Field("df", [str(test.df) for test in tests], numeric=True, spare=2),
            Field("ΔR²", [delta(test.delta_r2) for test in tests], numeric=True),
            Field("ΔAdj. R²", [delta(test.delta_adj_r2) for test in tests], numeric=True),
            Field(heading, [significant(test.wald_f, 3) for test in tests], numeric=True, spare=1),
            Field("p", [p_value(test.p) for test in tests], numeric=True),
        ],
    )


def _charts(result: Comparison) -> list[Chart]:
    return [_gaps(result), *changes_chart(result.changes(), result.target)]


def _gaps(result: Comparison) -> Chart:
    """A line for each model, from its adjusted R² to its R²: the gap is what features cost."""
    places = {-float(number): model for number, model in enumerate(result.models)}

    def points(figure: str, names: list[str] | None = None) -> tuple[list[float], list[float]]:
        chosen = {y: m for y, m in places.items() if names is None or m.name in names}
        known = {y: x for y, model in chosen.items() if (x := getattr(model, figure)) is not None}
        return list(known.values()), list(known)

    starts, heights = points("adj_r2")
    series = [Series("", starts, heights, "spans", "grey", ends=[places[y].r2 for y in heights])]
    series += [Series(label, *points(name), "dots", colour) for name, label, colour in KINDS_OF_R2]
    flagging = [model for model in result.models if model.flagged]
    x, y = points("r2", [model.name for model in flagging])
    names = [_named(model.flagged) for model in flagging]
    series.append(Series("flagged", x, [each + 0.15 for each in y], "flag", "red", names))
    x, y = points("adj_r2", [result.best or ""] if len(places) > 1 else [])
    series.append(Series("best", x, [each - 0.18 for each in y], "best", "green"))
    ticks = [(place, model.name) for place, model in places.items()]
    title = f"R² and adjusted R² for {result.target}"
    return Chart(title, "R²", "", [each for each in series if each.x], y_ticks=ticks)
