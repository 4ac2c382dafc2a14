"""The report of `explain`: sentences, largest effect first, and then pictures."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle, groupby

from fitcheck.analysis.explain import Explanation
from fitcheck.analysis.explanation.changes import Change
from fitcheck.analysis.explanation.scenarios import Scenario
from fitcheck.analysis.results.models import is_significant
from fitcheck.notes import listed
from fitcheck.report.document import COLOURS, Chart, Prose, Report, Series
from fitcheck.report.pages.coefficients import changes_chart, interval_chart
from fitcheck.report.pages.models import lacks, subject
from fitcheck.report.text import rounded, uncapitalised

_MOST_SENTENCES, _MOST_CHARTS, _MOST_FOR_A_COLUMN = 40, 12, 12
_FEW = 4
_LARGEST_POWER = 300  # a float holds no more
_METHOD = (
    "Each figure is an average over the rows, with the other columns as they are. In parentheses "
    "is its 95% interval. It shows what goes together in these rows, and not why."
)


def report(result: Explanation) -> Report:
    scenarios = [_scenario(result, each) for each in result.scenarios]
    sentences = [each for own in _by_column(result) for each in _sentences(result, own)]
    answer, *others = [*scenarios, *sentences] or ["No column can be explained."]
    if (more := len(others) - _MOST_SENTENCES) > 0:
        others[_MOST_SENTENCES:] = [f"--format csv has {more:,} more."]
    fit = f"The model accounts for {result.model.r2:.0%} of the variation in {result.target}."
    caption = f"{_METHOD} {fit}" if result.intercept else _METHOD
    if result.weights:
        caption += " The fit is weighted, but each row counts alike in these averages."
    blocks = [Prose([*others, *lacks(result.model, result.additions)], caption)]
    return Report(subject(result), answer, blocks, result.notes, lambda: _charts(result))


def _by_column(result: Explanation) -> list[list[Change]]:
    """Clear changes by their size. A panel's joint ones come first, then those that differ."""
    levelled = set() if result.per else {each.column for each in result.means}
    told = {column for each in result.joint for column in each.speaks_for}
    every = [*(each for each in result.changes if each.column not in told), *result.joint]
    shown = (each for each in every if not each.is_fixed or each.column in levelled)
    columns = [_distinct(list(own)) for _, own in groupby(shown, lambda each: each.column)]
    columns.sort(key=lambda own: max(map(_size, own)), reverse=True)
    first = {each.column for each in result.joint if result.model.fixed_effects}
    return sorted(
        columns, key=lambda own: (own[0].is_fixed, own[0].column not in first, not own[0].per)
    )


def _distinct(changes: list[Change]) -> list[Change]:
    """Where no label of --per makes a difference, each change is told once."""
    figures = {(each.change, f"{each.estimate:.6g}") for each in changes}
    single = {each.change: replace(each, per=None) for each in changes}
    is_alike = len(figures) == len(single) < len(changes)
    return list(single.values()) if is_alike else changes


def _size(change: Change) -> tuple[bool, float]:
    return is_significant(change.p), abs(change.estimate)


def _sentences(result: Explanation, changes: Sequence[Change]) -> list[str]:
    ranked = sorted(changes, key=lambda each: -abs(each.estimate))
    found = [_in(result, c.per, f"{c.cause} goes with {_outcome(result, c)}.") for c in ranked]
    name = changes[0].column
    if changes[0].is_fixed:
        target, means = _means(result, name)
        ends = (pick(means, key=lambda label: means[label][0] or 0) for pick in (min, max))
        low, high = (f"{rounded(means[label][0] or 0)} ({label})" for label in ends)
        found = [f"By {name}, {target} ranges from {low} to {high}."]
    elif (more := len(found) - 4) > _MOST_FOR_A_COLUMN:
        found[2:-2] = [f"For {name}, {more:,} more lie between; --format csv has all."]
    if others := listed(changes[0].depends_on, 3):
        found[-1] += f" That is an average: it differs with {others}."
    if turn := changes[0].turn:
        found[-1] += f" {result.predicts} is {turn[0]} where {name} is near {rounded(turn[1])}."
    if doubts := changes[0].doubts:
        effect = next(e for e in result.model.effects if any(d is doubts[0] for d in e.doubts))
        if effect.verdict != "fragile" or any(is_significant(each.p) for each in changes):
            found[-1] += f" A doubt about {effect.feature}: {uncapitalised(doubts[0].message)}"
    return found


def _scenario(result: Explanation, scenario: Scenario) -> str:
    outcome = _outcome(result, scenario, " per row")
    if scenario.total is not None and scenario.estimate:
        outcome += f", or {rounded(scenario.total, sign='+')} {result.predicts} over all rows"
    return _in(result, scenario.per, f"Setting {scenario.set} goes with {outcome}.")


def _in(result: Explanation, label: str | None, sentence: str) -> str:
    return sentence if label is None else f"For {result.per} {label}: {sentence}"


def _outcome(result: Explanation, found: Change | Scenario, scope: str = "") -> str:
    """'2,215 more sales (1,790 to 2,640)'. For a log target, it is in percent."""
    base, is_percent = result.log_base or 1, found.percent is not None
    name, unit = (result.predicts, "%") if is_percent else (result.target, "")
    ends = [] if found.low is None or found.high is None else [found.low, found.high]
    size, *ends = (
        100 * (base ** min(x, _LARGEST_POWER) - 1) if is_percent else x
        for x in [found.estimate, *ends]
    )
    if ends and not is_significant(found.p):
        low, high = (rounded(end, max(ends, key=abs), "+") + unit for end in ends)
        return f"no clear change in {name}{scope} ({low} to {high})"
    shown = " to ".join(rounded(end, size) + unit for end in sorted(map(abs, ends)))
    amount = f"{rounded(abs(size))}{unit} {'less' if size < 0 else 'more'} {name}{scope}"
    return f"{amount} ({shown})" if shown else amount


def _means(result: Explanation, name: str) -> tuple[str, dict[str, list[float | None]]]:
    """What they are of, and each one's estimate and ends. Those of a log are turned back."""
    base, rows = result.log_base, {}
    for mean in (each for each in result.means if each.column == name):
        figures: list[float | None] = [mean.estimate, mean.low, mean.high]
        if base:
            figures = [None if x is None else base ** min(x, _LARGEST_POWER) for x in figures]
        rows[", ".join(filter(None, [mean.label, mean.per]))] = figures
    return f"typical {result.predicts}" if base else result.target, rows


def _charts(result: Explanation) -> list[Chart]:
    columns = _by_column(result)[:_MOST_CHARTS]
    in_turn = [own for own in columns if len(own) > _FEW and not (own[0].is_fixed or own[0].per)]
    columns = [own for own in columns if own not in in_turn]
    changes = [each for own in columns for each in own]
    charts = [_in_turn(own, result.target) for own in in_turn]
    for first, *_ in columns:
        target, means = _means(result, name := first.column)
        label = f"Adjusted {target}, with 95% interval"
        if len(means) > _MOST_FOR_A_COLUMN and not min(means).lstrip("-")[:1].isdigit():
            means = dict(sorted(means.items(), key=lambda pair: -(pair[1][0] or 0)))
        if means:
            charts.append(interval_chart(f"By {name}", label, means))
        elif first.slope is not None:
            charts.append(_along(result, name))
    is_needed = len(changes) > 1 or not charts
    return changes_chart(changes, result.target) + charts if is_needed else charts


def _in_turn(changes: Sequence[Change], target: str) -> Chart:
    """In the order of their labels, as an event study is read."""
    rows = {each.change: (each.estimate, each.low, each.high) for each in changes}
    label = f"Change in {target}, with 95% interval"
    return interval_chart(f"By {changes[0].column}", label, rows, from_zero=True)


def _along(result: Explanation, name: str) -> Chart:
    (lines, axis, is_dated), series = result.lines(name), []
    for line, colour in zip(lines, cycle(COLOURS)):
        x, stops = list(line.stops), line.stops.values()
        lows, highs = [e.low or e.estimate for e in stops], [e.high or e.estimate for e in stops]
        series.append(Series("", line.x, line.y, "cloud", colour))
        series.append(Series("", x, lows, "band", colour, ends=highs))
        series.append(Series(line.label, x, [e.estimate for e in stops], "curve", colour))
    y_label = f"{result.target}, adjusted" if len(result.model.features) > 1 else result.target
    return Chart(f"{result.target} along {name}", axis, y_label, series, is_dated=is_dated)
