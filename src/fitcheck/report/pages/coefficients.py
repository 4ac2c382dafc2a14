"""Coefficients as a paper shows them, and as a chart."""

from collections.abc import Callable, Sequence

from fitcheck.analysis.compare import Comparison
from fitcheck.analysis.results.models import INTERCEPT, STARS, Coefficient, Model, stars
from fitcheck.report.document import Chart, Field, Grid, Series
from fitcheck.report.pages.models import conditions, errors
from fitcheck.report.text import fixed, r2_decimals, significant

_MOST_DRAWN = 25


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
    terms = [cell for name in shown for cell in (name, "")]
    fields = [Field("Term", [*terms, *groups, *summary])]
    for model in result.models:
        by_term = {each.term: each for each in model.coefficients}
        cells = [cell for name in shown for cell in _cells(by_term.get(name))]
        cells += ["yes" if group in model.features else "" for group in groups]
        fields.append(Field(model.name, cells + [show(model) for show in summary.values()], True))
    legend = ", ".join(f"{mark} p < {level:g}" for mark, level in STARS.items())
    clusters = f" ({result.clusters:,} clusters)" if result.se == "cluster" else ""
    caption = f"In parentheses: {errors(result)}{clusters}. {legend}."
    title = ", ".join([f"Coefficients for {result.target}", *conditions(result)])
    return Grid(title, fields, (), (), caption, len(terms))


def _cells(coefficient: Coefficient | None) -> tuple[str, str]:
    if coefficient is None:
        return "", ""
    estimate = significant(coefficient.estimate) + stars(coefficient.p)
    return estimate, f"({significant(coefficient.se)})"


def coefficient_chart(coefficients: Sequence[Coefficient], title: str) -> list[Chart]:
    """In standard deviations, so that they share an axis. Of many, those with the largest t."""
    known = [each for each in coefficients if each.beta and each.t and not each.is_fixed]
    strongest = sorted(known, key=lambda each: -abs(each.t or 0))[:_MOST_DRAWN]
    if not (drawn := [each for each in known if each in strongest]):
        return []
    places = [-float(number) for number in range(len(drawn))]
    units = [(each.beta or 0) / each.estimate for each in drawn]
    lows = [(each.low or 0) * unit for each, unit in zip(drawn, units, strict=True)]
    highs = [(each.high or 0) * unit for each, unit in zip(drawn, units, strict=True)]
    series = [
        Series("", [0, 0], [0.5, places[-1] - 0.5], "guide", "grey"),
        Series("", lows, places, "spans", "blue", ends=highs),
        Series("", [each.beta or 0 for each in drawn], places, "dots", "blue"),
    ]
    ticks = [(place, each.term) for place, each in zip(places, drawn, strict=True)]
    return [Chart(title, "Standardised, with 95% interval", "", series, y_ticks=ticks)]
