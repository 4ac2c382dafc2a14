"""Coefficients as a paper shows them, and charts of figures with intervals."""

import math
import re
from collections.abc import Callable, Mapping, Sequence

from fitcheck.analysis.compare import Comparison
from fitcheck.analysis.explanation.changes import Change
from fitcheck.analysis.results.models import INTERCEPT, STARS, Coefficient, Model, stars
from fitcheck.report.document import Chart, Field, Grid, Series
from fitcheck.report.pages.models import conditions, errors
from fitcheck.report.text import fixed, r2_decimals, significant

_MOST_DRAWN = 25
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def side_by_side(result: Comparison) -> Grid:
    """A column for each model. A feature of many labels is one row that says "yes"."""
    groups = list(dict.fromkeys(name for model in result.models for name in model.fixed_effects))
    every = (each for model in result.models for each in model.coefficients)
    shown = list(dict.fromkeys(each.term for each in every if not each.is_fixed))
    if groups and INTERCEPT in shown:
        shown.remove(INTERCEPT)
    decimals = r2_decimals(model.r2 for model in result.models)
    summary: dict[str, Callable[[Model], str]] = {
        "Rows": lambda _: f"{result.rows.used:,}",
        "R²": lambda model: fixed(model.r2, decimals),
        "Adj. R²": lambda model: fixed(model.adj_r2, decimals),
    }
    if groups:
        summary["Within R²"] = lambda m: "" if m.within_r2 is None else fixed(m.within_r2, decimals)
    if steps := {s.to: s for s in result.nested if result.extends.get(s.to) == s.from_}:
        gains = {name: fixed(step.delta_r2, decimals) for name, step in steps.items()}
        tests = {name: significant(step.wald_f, 3) + stars(step.p) for name, step in steps.items()}
        summary["ΔR²"] = lambda model: gains.get(model.name, "")
        summary["F for the change"] = lambda model: tests.get(model.name, "")
    terms = [cell for name in shown for cell in (_printed(name), "")]
    fields = [Field("Term", [*terms, *map(_printed, groups), *summary])]
    for model in result.models:
        by_term = {each.term: each for each in model.coefficients if not each.is_fixed}
        cells = [cell for name in shown for cell in _cells(by_term.get(name))]
        cells += ["yes" if group in model.features else "" for group in groups]
        fields.append(Field(model.name, cells + [show(model) for show in summary.values()], True))
    legend = ", ".join(f"{mark} p < {level:g}" for mark, level in STARS.items())
    clusters = f" ({result.clusters:,} clusters)" if result.se == "cluster" else ""
    caption = f"In parentheses: {errors(result)}{clusters}. {legend}."
    title = ", ".join([f"Coefficients for {result.target}", *conditions(result)])
    return Grid(title, fields, (), (), caption, len(terms))


def _printed(term: str) -> str:
    """age² for age^2, and nr for cat(nr)."""
    term = re.sub(r"\bcat\(((?:[^(),]|\([^()]*\))+)(?:,[^()]*)?\)", r"\1", term)
    return re.sub(r"\^(\d+)(?![\d.])", lambda match: match[1].translate(_RAISED), term)


def _cells(coefficient: Coefficient | None) -> tuple[str, str]:
    if coefficient is None:
        return "", ""
    estimate = significant(coefficient.estimate) + stars(coefficient.p)
    return estimate, f"({significant(coefficient.se)})"


def changes_chart(changes: Sequence[Change], target: str) -> list[Chart]:
    """Unlike coefficients, these do not depend on where zero lies. Of many, the clearest."""
    known = [each for each in changes if not each.is_fixed]
    drawn = sorted(known, key=lambda each: 1 if each.p is None else each.p)[:_MOST_DRAWN]
    rows = {}
    for each in sorted(drawn, key=lambda each: -abs(each.estimate)):
        name = f"{each.column} {each.change}" + (f" ({each.per})" if each.per else "")
        rows[name] = each.estimate, each.low, each.high
    label = f"Change in {target}, with 95% interval"
    return [interval_chart("Average changes", label, rows, from_zero=True)] if rows else []


def interval_chart(
    title: str, label: str, rows: Mapping[str, Sequence[float | None]], from_zero: bool = False
) -> Chart:
    """Each row has an estimate, and the ends of its interval."""
    places = [-float(number) for number in range(len(rows))]
    figures = ([math.nan if each is None else each for each in row] for row in rows.values())
    estimates, lows, highs = zip(*figures, strict=True)
    series = [Series("", [0, 0], [0.5, places[-1] - 0.5], "guide", "grey")] if from_zero else []
    series.append(Series("", lows, places, "spans", "blue", ends=highs))
    series.append(Series("", estimates, places, "dots", "blue"))
    return Chart(title, label, "", series, y_ticks=list(zip(places, rows, strict=True)))
