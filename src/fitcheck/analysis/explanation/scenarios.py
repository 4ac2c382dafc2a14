"""Scenarios: what the model expects if some columns are set as the user says."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fitcheck.analysis.explanation.averages import Averages, is_defined
from fitcheck.analysis.explanation.changes import in_percent
from fitcheck.analysis.prediction.predictor import in_own_units
from fitcheck.analysis.study.recipe import columns_in, remade
from fitcheck.analysis.study.study import Study
from fitcheck.arrays import extremes
from fitcheck.errors import FitcheckError
from fitcheck.model.evaluation import evaluate, value_in
from fitcheck.model.terms.expression import Expression
from fitcheck.model.terms.lists import split_list
from fitcheck.model.terms.parsing import parse
from fitcheck.model.terms.term import variable_of
from fitcheck.model.terms.tokens import Scope
from fitcheck.notes import Note, listed, quoted
from fitcheck.reading.column import Column

Settings = Mapping[int, Expression]
"""A new value for some of the table's columns."""


@dataclass(frozen=True)
class Scenario:
    """`estimate` is the mean change, and `total` the sum in the target's own units."""

    set: str
    per: str | None
    estimate: float
    se: float | None
    low: float | None
    high: float | None
    p: float | None
    percent: float | None
    total: float | None


def settings_in(text: str, scope: Scope) -> Settings:
    settings = {}
    for part in split_list(text, scope) or [text]:
        cuts = [match.start() for match in re.finditer("=", part)]
        cut = next((cut for cut in cuts if scope.has(part[:cut].strip("` "))), min(cuts, default=0))
        if not cut:
            raise FitcheckError(
                f"--set {quoted(part)} names no column.", "Write it as in tv=tv*0.8."
            )
        if (key := scope.names.find(part[:cut].strip("` "))) in settings:
            raise FitcheckError(f"--set {quoted(text)} sets a column twice.", "Give --set twice.")
        settings[key] = parse(part[cut + 1 :], scope)
    return settings


def scenario_of(
    text: str, settings: Settings, study: Study, averages: Averages, groups: Sequence[str | None]
) -> tuple[list[Scenario], list[Note]]:
    """All settings are worked out from the columns as they were."""
    fit, features = averages.estimate.fit, study.made.recipe.features
    changed = {key: _set(study, averages, key, value) for key, value in settings.items()}
    columns = remade(
        study.made, changed, [v for v in features if settings.keys() & set(columns_in([v]))]
    )
    if not is_defined(columns, averages):
        names = listed((variable.name for variable in columns), last="or")
        raise FitcheckError(
            f"Under --set {quoted(text)}, {names} is undefined or a gap on some rows.",
            "Choose other values, or other terms: log1p(x) allows 0.",
        )
    designs = (fit.qr.design.on(averages.frame_with(each)) for each in ({}, columns))
    before, after = (in_own_units(study, fit, fit.predict(design)[0]) for design in designs)
    totals, found = np.bincount(averages.groups, after - before).tolist(), []
    for per, each, total in zip(
        groups, averages.changes(averages.shift(columns)), totals, strict=True
    ):
        if each is None:
            raise FitcheckError(
                f"The data cannot tell what --set {quoted(text)} would do.",
                "Its columns follow exactly from other features: leave those out of the model.",
            )
        percent = in_percent(averages, each.estimate)
        found.append(
            Scenario(
                text,
                per,
                **vars(each),
                percent=percent,
                total=total if np.isfinite(total) else None,
            )
        )
    return found, list(_range_notes(text, study, changed))


def _set(study: Study, averages: Averages, key: int, node: Expression) -> Column:
    table, fit = study.made.table, averages.estimate.fit
    name, used = table.names.all[key], columns_in(study.made.recipe.features)
    if key not in used or key in columns_in(
        each for term in fit.absorbed for each in term.variables
    ):
        reason = "whose labels are absorbed" if key in used else "which the model does not use"
        choices = listed((table.names.all[each] for each in used if each != key), 12)
        raise FitcheckError(
            f"--set names {quoted(name)}, {reason}.",
            f"The model uses {choices or 'no other column'}.",
        )
    column = table.columns[key]
    if column.kind == "labels" or not node.columns():
        values = np.broadcast_to(value_in(column, node, table), len(table))
    elif (own := evaluate(variable_of(node), table)).kind == "labels":
        raise FitcheckError(
            f"{quoted(name)} holds numbers, but {quoted(node.text)} labels.", "Set it to numbers."
        )
    else:
        values = own.values
    return replace(column, values=values, clock=None, digits=None)


def _range_notes(text: str, study: Study, changed: Mapping[int, Column]) -> Iterator[Note]:
    outside = []
    for key, column in changed.items():
        low, high = extremes(study.made.table.columns[key].values[study.frame.rows])
        values = column.values[study.frame.rows]
        if count := np.count_nonzero((values < low) | (values > high)):
            outside.append(f"{column.name} ({count:,} of {len(values):,} rows)")
    if outside:
        yield Note("outside_range", f"{text} leaves the fitted range of {listed(outside)}.")
