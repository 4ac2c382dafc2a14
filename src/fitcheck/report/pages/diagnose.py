"""The report of `diagnose`, and its charts."""

from fitcheck.analysis.diagnose import Diagnosis
from fitcheck.analysis.diagnostics.checks import Check
from fitcheck.analysis.diagnostics.points import Values
from fitcheck.analysis.results.models import Effect
from fitcheck.notes import listed
from fitcheck.report.document import Chart, Code, Field, Grid, Report, Series, Tone
from fitcheck.report.pages.coefficients import changes_chart
from fitcheck.report.pages.models import (
    adjusted,
    advice,
    command,
    errors,
    lacks,
    retries,
    scatter,
    subject,
)
from fitcheck.report.text import DOUBT, FLAG, delta, fixed, p_value, r2_decimals, significant

_MARKS = {"flagged": FLAG, "weak": DOUBT, "fragile": DOUBT}
_MARKS |= {"ok": "✓", "slight": "~", "problem": "✗"}
_TONES: dict[str, Tone] = {
    "flagged": "bad",
    "problem": "bad",
    "weak": "warn",
    "fragile": "warn",
    "slight": "warn",
    "redundant": "quiet",
    "undefined": "quiet",
}
_GOLDEN_RATIO = 0.618


def report(result: Diagnosis) -> Report:
    blocks: list[Grid | Code | Chart] = [_features(result), _doubts(result)]
    additions, runs = _additions(result), retries(result, "diagnose", result.model.effects)
    blocks += [*(each for each in runs if Code("", each.text) not in additions), *additions]
    blocks += [_checks(result), _coefficients(result), against_fitted(result), _influential(result)]
    blocks = [each for each in blocks if not isinstance(each, Grid) or each.fields[0].cells]
    return Report(
        subject(result), _answer(result), blocks, result.notes, lambda: all_charts(result)
    )


def _named_checks(result: Diagnosis) -> list[tuple[str, str, Check]]:
    checks = result.checks
    return [
        ("Breusch-Pagan", "uneven spread", checks.breusch_pagan),
        ("RESET", "a missed curve", checks.reset),
        ("Jarque-Bera", "non-normal residuals", checks.jarque_bera),
        ("Durbin-Watson", "autocorrelated residuals", checks.durbin_watson),
    ]


def _answer(result: Diagnosis) -> str:
    model = result.model
    decimals = r2_decimals([model.r2])
    figures = [f"R² {fixed(model.r2, decimals)}", adjusted(model)]
    if model.r2_low is not None:
        figures[1] += f" (95%: {fixed(model.r2_low, decimals)} to {fixed(model.r2_high, decimals)})"
    if model.within_r2 is not None:
        figures.append(f"within R² {fixed(model.within_r2, decimals)}")
    if result.cv:
        figures.append(f"cross-validated R² {fixed(model.cv_r2, decimals)}")
    if result.test:
        figures.append(f"test R² {fixed(model.test_r2, decimals)}")
    sentences = [", ".join(figures), _finding(result)]
    sentences += [each.removesuffix(".") for each in lacks(model, result.additions)]
    if model.flagged:
        sentences.append(f"Flagged: {listed(model.flagged)}")
    if fragile := listed(effect.feature for effect in model.effects if effect.verdict == "fragile"):
        sentences.append(f"Fragile: {fragile}")
    return " ".join(f"{sentence}." for sentence in sentences)


def _finding(result: Diagnosis) -> str:
    checks = _named_checks(result)
    if problems := [found for _, found, check in checks if check.status == "problem"]:
        return f"The checks find {listed(problems)}"
    if all(check.status == "undefined" for _, _, check in checks):
        return "The checks cannot tell"
    is_lacking = any(each.matters for each in result.additions)
    return "The residuals pass the checks" if is_lacking else "The checks find nothing that matters"


def _additions(result: Diagnosis) -> list[Grid | Code]:
    if not (rows := result.additions) or not rows[-1].matters:
        return []
    fields = [Field("Add", [each.term for each in rows])]
    fields.append(Field("Adj. R²", [fixed(each.adj_r2) for each in rows], numeric=True))
    tested = ["" if each.test_r2 is None else fixed(each.test_r2) for each in rows]
    fields.append(Field("Test R²", tested, numeric=True))
    line = command(result, "diagnose", rows[-1].features)
    return [Grid("What the model lacks, in turn", fields), Code("", line)]


def _features(result: Diagnosis) -> Grid:
    effects = result.model.effects
    names = [effect.feature for effect in effects]
    vif = [significant(result.vif_per_df[name], 3) for name in names]
    return Grid(
        "Features",
        [
            Field("Feature", names),
            Field("Verdict", [effect.verdict for effect in effects]),
            Field("Share of R²", [fixed(result.shares[name]) for name in names], True, spare=1),
            Field("ΔAdj. R²", [delta(effect.delta_adj_r2) for effect in effects], numeric=True),
            Field("VIF/df" if any(e.df > 1 for e in effects) else "VIF", vif, True, spare=2),
            Field("Overlaps", [", ".join(result.overlaps[name]) for name in names], spare=3),
        ],
        [_MARKS.get(effect.verdict, "") for effect in effects],
        [_tone(effect) for effect in effects],
    )


def _tone(effect: Effect) -> Tone:
    return "warn" if effect.doubts else _TONES.get(effect.verdict, "plain")


def _doubts(result: Diagnosis) -> Grid:
    effects = [effect for effect in result.model.effects if effect.doubts]
    fields = [
        Field("Feature", [effect.feature for effect in effects]),
        Field("", [advice(result.model, effect) for effect in effects]),
    ]
    return Grid("Doubts", fields, [_MARKS[e.verdict] for e in effects], list(map(_tone, effects)))


def _coefficients(result: Diagnosis) -> Grid:
    rows = [row for row in result.coefficients if not row.is_fixed]
    many, labels = result.model.fixed_effects, result.references
    references = listed((f"{name} from {labels[name]}" for name in labels if name not in many), 20)
    captions = [f"Labels are measured from a reference: {references}."] if references else []
    captions += [f"With an effect for each label of {listed(many)}."] if many else []
    return Grid(
        "Coefficients" if result.se == "classical" else f"Coefficients, with {errors(result)}",
        [
            Field("Term", [row.term for row in rows]),
            Field("Estimate", [significant(row.estimate) for row in rows], numeric=True),
            Field("Std. error", [significant(row.se) for row in rows], numeric=True),
            Field("p", [p_value(row.p) for row in rows], numeric=True),
            Field("95% from", [significant(row.low) for row in rows], numeric=True, spare=1),
            Field("to", [significant(row.high) for row in rows], numeric=True, spare=1),
        ],
        caption=" ".join(captions),
    )


def _checks(result: Diagnosis) -> Grid:
    names, _, checks = zip(*_named_checks(result), strict=True)
    return Grid(
        "Checks",
        [
            Field("Test", names),
            Field("Finding", [check.message for check in checks], prose=True),
            Field("Value", [significant(check.statistic, 3) for check in checks], True, spare=1),
            Field("p", ["" if c.p is None else p_value(c.p) for c in checks], numeric=True),
        ],
        [_MARKS.get(check.status, "") for check in checks],
        [_TONES.get(check.status, "plain") for check in checks],
    )


def _influential(result: Diagnosis) -> Grid:
    rows = result.influential
    actual = [float(row.values[result.target]) for row in rows]
    return Grid(
        "Most influential rows",
        [
            Field("Line", [str(row.line) for row in rows], numeric=True),
            Field("Actual", list(map(significant, actual)), numeric=True, spare=1),
            Field("Cook's D", [significant(row.cooks_d, 3) for row in rows], numeric=True),
            Field("Leverage", [significant(row.leverage, 3) for row in rows], numeric=True),
            Field("Studentized", [fixed(row.studentized, 2) for row in rows], numeric=True),
        ],
    )


def against_fitted(result: Diagnosis) -> Chart:
    series = _residuals(result, result.points.fitted.tolist())
    return Chart("Residuals against fitted", f"Fitted {result.target}", "Residual", series)


def all_charts(result: Diagnosis) -> list[Chart]:
    points = result.points
    quantiles = scatter(points.normal_quantiles.tolist(), points.residual_quantiles.tolist(), 1)
    agreement = scatter(points.fitted.tolist(), points.actual.tolist(), 1)
    return [
        against_fitted(result),
        Chart("Normal Q-Q", "Normal quantile", "Standardised residual", quantiles),
        Chart("Actual against fitted", f"Fitted {result.target}", result.target, agreement),
        *changes_chart(result.changes(), result.target),
        *(_against(result, each) for each in filter(None, [points.time, *points.features])),
    ]


def _residuals(result: Diagnosis, x: list[float]) -> list[Series]:
    """With the outliers named."""
    points = result.points
    series = scatter(x, points.residuals.tolist(), 0)
    if rows := points.outliers.tolist():
        heights = points.residuals[rows].tolist()
        series.append(Series("", [x[row] for row in rows], heights, "dots", "red", points.names))
    return series


def _against(result: Diagnosis, variable: Values) -> Chart:
    x = variable.values.tolist()
    ticks = [(float(place), label) for place, label in enumerate(variable.labels)]
    if variable.labels:  # spread the dots
        x = [place + (row * _GOLDEN_RATIO % 1 - 0.5) * 0.4 for row, place in enumerate(x)]
    title, series = f"Residuals against {variable.name}", _residuals(result, x)
    return Chart(title, variable.name, "Residual", series, ticks, is_dated=variable.is_date)
