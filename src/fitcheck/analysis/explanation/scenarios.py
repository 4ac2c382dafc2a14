"""Scenarios: what the model expects if some columns are set as the user says."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from fitcheck.analysis.explanation.averages import Averages
from fitcheck.analysis.predicted_rows import in_own_units
from fitcheck.analysis.study.recipe import remade
from fitcheck.arrays import extremes
from fitcheck.errors import FitcheckError
from fitcheck.model.coefficients import Interval
from fitcheck.model.evaluation import value_in
from fitcheck.model.terms.expression import Expression
from fitcheck.model.terms.lists import split_list
from fitcheck.model.terms.parsing import parse
from fitcheck.model.terms.term import variable_of
from fitcheck.model.terms.tokens import Scope
from fitcheck.notes import Note, quoted
from fitcheck.reading.column import Column

Settings = Mapping[Expression, Expression]
"""A new value for some columns."""


@dataclass(frozen=True, kw_only=True)
class Scenario(Interval):
    """`estimate` is the mean change, and `total` the sum in the target's own units."""

    set: str
    per: str | None
    percent: float | None
    total: float | None


def settings_in(text: str, scope: Scope) -> Settings:
    settings = {}
    for part in split_list(text, scope) or [text]:
        sides = [(part[: m.start()].strip("` "), part[m.end() :]) for m in re.finditer("=", part)]
        name, value = next((each for each in sides if scope.has(each[0])), [*sides, ("", "")][0])
        if not name or name[-1] in "+-*/" or value.strip().startswith("+"):
            raise FitcheckError(f"Cannot read --set {quoted(part)}.", "Write it as in tv=tv+5.")
        if (node := scope.node(name)) in settings:
            raise FitcheckError(f"--set {quoted(text)} sets a column twice.", "Give --set twice.")
        settings[node] = parse(value, scope)
    return settings


def scenario_of(text: str, settings: Settings, averages: Averages) -> Iterator[Scenario | Note]:
    """One for each group. All settings are worked out from the columns as they were."""
    study, fit, given = averages.study, averages.estimate.fit, {}
    start = {node: _starting_column(node, averages) for node in settings}
    for node, column in start.items():
        given[node] = column.holding(value_in(column, settings[node], study.made.table, start))
        low, high = extremes(column.values[study.frame.rows])
        values = given[node].values[study.frame.rows]
        if count := np.count_nonzero((values < low) | (values > high)):
            rows = f"{count:,} of {len(values):,} rows"
            yield Note("outside_range", f"{text} leaves the fitted range of {node.text} ({rows}).")
    if (columns := averages.columns_with(given)) is None:
        raise FitcheckError(
            f"Under --set {quoted(text)}, a feature is undefined or a gap on some rows.",
            "Choose other values, or other terms: log1p(x) allows 0.",
        )
    before = (averages.columns_with(start) or {}) if study.filling.with_gaps else {}
    designs = [fit.qr.design.on(averages.frame_with(each)) for each in (before, columns)]
    for (variable, *others), is_new in designs[1].unseen():
        if is_new.any() and not others:
            label = columns[variable].label(designs[1].frame.of(variable)[is_new][0])
            raise FitcheckError(
                f"Under --set {quoted(text)}, {variable.name} is {label}, as in no fitted row.",
                "Choose one of its labels.",
            )
    old, new = (in_own_units(study, fit, fit.predict(design)[0]) for design in designs)
    totals = np.bincount(averages.codes, new - old).tolist()
    changes = averages.changes(averages.shift(columns) - (averages.shift(before) if before else 0))
    for per, change, total in zip(averages.groups, changes, totals, strict=True):
        if change is None:
            raise FitcheckError(
                f"The data cannot tell what --set {quoted(text)} would do.",
                "Its columns follow exactly from other features, or no row has those labels.",
            )
        percent, total = averages.in_percent(change.estimate), total if np.isfinite(total) else None
        yield Scenario(**vars(change), set=text, per=per, percent=percent, total=total)


def _starting_column(node: Expression, averages: Averages) -> Column:
    """A filled gap starts from the mean, so that it moves with the other rows."""
    fit = averages.estimate.fit
    using = [t for t in fit.terms if any(node in each.expression.nodes() for each in t.variables)]
    if not using or not set(using).isdisjoint(fit.absorbed):
        reason = "whose labels are absorbed" if using else "which the model does not use"
        raise FitcheckError(f"--set names {quoted(node.text)}, {reason}.", "Set another column.")
    study = averages.study
    (column,) = remade(study.made, [variable_of(node)]).values()
    is_filled = any(node in each.expression.nodes() for each in study.filling.markers)
    if not is_filled or column.is_categorical:
        return column
    mean = float(np.nanmean(column.values[study.frame.rows]))
    return column.holding(np.nan_to_num(column.values, nan=mean))
