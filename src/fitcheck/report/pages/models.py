"""The parts that every report on models shares."""

import math
import shlex
from collections.abc import Collection, Iterable, Sequence

from fitcheck.analysis.advice.mending import Addition
from fitcheck.analysis.results.comparison import ModelSet
from fitcheck.analysis.results.models import Effect, Model, Retry, as_typed
from fitcheck.analysis.results.setting import Judged, Setting
from fitcheck.analysis.study.selection import RowCounts
from fitcheck.notes import Note, counted, listed
from fitcheck.report.document import Chart, Code, Colour, Field, Grid, Series, Tone
from fitcheck.report.text import BEST, FLAG, fixed, r2_decimals, uncapitalised

CRITERIA = {
    "adj-r2": "adjusted R²",
    "aic": "AIC",
    "aicc": "AICc",
    "bic": "BIC",
    "cp": "Cp",
    "cv": "cross-validated R²",
    "test": "test R²",
}
KINDS_OF_R2: list[tuple[str, str, Colour]] = [
    ("r2", "R²", "blue"),
    ("adj_r2", "adjusted R²", "orange"),
    ("cv_r2", "cross-validated R²", "purple"),
    ("test_r2", "test R²", "sky"),
]
_LONGEST_COMMAND = 1_000
_MOST_TICKS, _MOST_RUNS = 12, 3


def rows_used(rows: RowCounts, where: Sequence[str], held_out: int = 0) -> list[str]:
    """For the first line of a report."""
    used = counted(rows.used, "row")
    if rows.are_many_lost(held_out):
        used = f"{rows.used:,} of {counted(rows.read, 'row')}"
    return [f"{used}, {held_out:,} held out" if held_out else used, *_filters(where)]


def _filters(where: Sequence[str]) -> list[str]:
    conditions = [f"({each})" if " or " in each and len(where) > 1 else each for each in where]
    return [f"where {' and '.join(conditions)}"] if where else []


def conditions(result: Setting) -> list[str]:
    """What a table that stands alone must say about its rows."""
    return [*_filters(result.where), *([f"weighted by {result.weights}"] if result.weights else [])]


def subject(result: Setting) -> str:
    held_out = result.held_out if isinstance(result, Judged) else 0
    parts = [result.target, result.source, *rows_used(result.rows, result.where, held_out)]
    if result.weights:
        parts.append(f"weighted by {result.weights}")
    if not result.intercept:
        parts.append("no intercept")
    if isinstance(result, Judged) and result.se != "classical":
        parts.append(errors(result))
    return " · ".join(parts)


def errors(result: Judged) -> str:
    if result.se == "cluster":
        return f"errors clustered by {result.cluster}"
    if result.se == "hac":
        authors = "Driscoll-Kraay" if result.periods else "Newey-West"
        return f"{authors} errors with {counted(result.lags or 0, 'lag')}"
    return "classical errors" if result.se == "classical" else f"{result.se.upper()} errors"


def adjusted(model: Model) -> str:
    return f"adjusted R² {fixed(model.adj_r2, r2_decimals([model.adj_r2]))}"


def overturned(result: ModelSet) -> str:
    """A further sentence for the headline, if new rows favour another model."""
    found = (note.message for note in result.notes if note.code == "test_prefers")
    return "".join(f" But {uncapitalised(message)}" for message in found)


def command(result: Setting, name: str, features: Sequence[str], run: Retry | None = None) -> str:
    """Another run of one model on the same data, for a shell or else for Python."""
    target, given = (run.target, run.options) if run else (result.target, result.options)
    options = {key: value for key, value in given.items() if value is not None}
    model = as_typed(features)
    if result.path is None:
        keywords = "".join(f", {key}={value!r}" for key, value in options.items())
        return f"fitcheck.{name}(data, {target!r}, {model!r}{keywords})"
    listing = "--models" if name == "compare" else "--features"
    words = ["fitcheck", name, result.path, "-t", target]
    words += [f"{listing}={model}"] if model.startswith("-") else [listing[1:3], model]
    for key, value in options.items():
        flag = key.replace("_", "-")
        if not isinstance(value, bool):
            values = value if isinstance(value, list) else [value]
            words += [word for each in values for word in (f"--{flag}", str(each))]
        elif value == (key == "robust"):
            words.append(f"--{flag}" if value else f"--no-{flag}")
    return shlex.join(words)


def retries(result: Setting, name: str, effects: Iterable[Effect]) -> list[Code]:
    """The runs that settle the first doubt of each feature."""
    doubts = (effect.doubts[0] for effect in effects if effect.doubts)
    runs = (each.try_ for each in doubts if each.try_ and each.code != "helps_elsewhere")
    lines = dict.fromkeys(command(result, name, run.features, run) for run in runs)
    shown = [line for line in lines if len(line) <= _LONGEST_COMMAND][:_MOST_RUNS]
    return [Code("To see for yourself", "\n".join(shown))] if shown else []


def advice(model: Model, effect: Effect) -> str:
    """What to do about a feature, or nothing."""
    if effect.doubts:
        return uncapitalised(effect.doubts[0].message.removesuffix("."))
    if effect.verdict != "flagged":
        return "could be chance" if effect.verdict == "weak" else ""
    joint = model.flagged_together
    action = "drop one at a time" if joint and not joint.drop_together else "drop it"
    return f"{action}: {effect.covered_by} covers it" if effect.covered_by else action


def model_grid(
    result: ModelSet,
    models: Sequence[Model],
    features: Field,
    figures: Sequence[Field],
    title: str = "",
    flagged: Collection[str] = (),
    validated: str = "CV R²",
) -> Grid:
    """A row for each model: its kinds of R², then the other figures."""
    decimals = r2_decimals(model.r2 for model in models)
    kinds = {"R²": "r2", "Adj. R²": "adj_r2"}
    if result.cv:
        kinds[validated] = "cv_r2"
    if result.test:
        kinds["Test R²"] = "test_r2"
    fields = [Field("Model", [model.name for model in models]), features]
    for heading, name in kinds.items():
        fields.append(Field(heading, [fixed(getattr(m, name), decimals) for m in models], True))
    marks_by_name = dict.fromkeys(flagged, FLAG)
    if result.best and len(result.models) > 1:
        marks_by_name[result.best] = BEST
    marks = [marks_by_name.get(model.name, "") for model in models]
    tones: dict[str, Tone] = {BEST: "good", FLAG: "bad", "": "plain"}
    return Grid(title, [*fields, *figures], marks, [tones[mark] for mark in marks])


def criterion(heading: str, models: Sequence[Model], spare: int) -> Field:
    cells = [fixed(getattr(model, heading.lower()), 1) for model in models]
    return Field(heading, cells, numeric=True, spare=spare)


def r2_chart(result: ModelSet, title: str, falls: Collection[str] = ()) -> Chart:
    """The kinds of R² against the number of features."""
    sizes = [len(model.features) for model in result.models]

    def points(models: Sequence[Model], figure: str) -> tuple[list[float], list[float]]:
        known = [model for model in models if getattr(model, figure) is not None]
        return [len(m.features) for m in known], [getattr(m, figure) for m in known]

    falling = [model for model in result.models if model.name in set(falls)]
    best = [result.best_model] if result.best_model else []
    series = [
        Series(label, *points(result.models, figure), "line", colour)
        for figure, label, colour in KINDS_OF_R2
    ]
    series.append(Series("adjusted R² falls", *points(falling, "adj_r2"), "flag", "red"))
    series.append(Series("best", *points(best, "adj_r2"), "best", "green"))
    ticks = [(size, str(size)) for size in sizes[:: -(-len(sizes) // _MOST_TICKS)]]
    return Chart(title, "Number of features", "R²", [each for each in series if each.x], ticks)


def scatter(x: list[float], y: list[float], slope: float) -> list[Series]:
    """Points, over a guide through the origin."""
    known = [(a, b) for a, b in zip(x, y, strict=True) if not math.isnan(a)]
    x, y = [a for a, _ in known], [b for _, b in known]
    ends = [min(x, default=0), max(x, default=0)]
    guide = Series("", ends, [slope * end for end in ends], "guide", "grey")
    return [guide, Series("", x, y, "dots", "blue")]


def lacks(model: Model, additions: Sequence[Addition]) -> list[str]:
    """A sentence on the first additions, once they matter."""
    if not (last := next((each for each in additions if each.matters), None)):
        return []
    names = [each.term for each in additions[: additions.index(last) + 1]]
    decimals = 3 if (model.adj_r2 or 0) < 0.98 else r2_decimals([last.adj_r2]) + 1
    lift = (
        f"lifts adjusted R² from {fixed(model.adj_r2, decimals)} to {fixed(last.adj_r2, decimals)}"
    )
    if last.test_r2 is not None and model.test_r2 is not None:
        verb = "and lifts" if last.test_r2 >= model.test_r2 else "but lowers"
        lift += f", {verb} test R² from {fixed(model.test_r2, 3)} to {fixed(last.test_r2, 3)}"
    return [f"The model lacks {listed(names)}. Adding {'them' if names[1:] else 'it'} {lift}."]


def notes_below(result: ModelSet) -> list[Note]:
    """All notes but the one that the headline already gives."""
    return [note for note in result.notes if note.code != "test_prefers"]
