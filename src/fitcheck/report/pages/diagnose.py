"""The report of `diagnose`."""

import datetime

from fitcheck.analysis.diagnose import Diagnosis
from fitcheck.analysis.influence import FeatureValues
from fitcheck.analysis.residual_checks import Check
from fitcheck.notes import listed
from fitcheck.report.document import Chart, Column, Report, Series, Table, Tone
from fitcheck.report.pages.models import adjusted, subject
from fitcheck.report.text import FLAG, delta, fixed, p_value, r2_decimals, significant

_MARKS = {"flagged": FLAG, "weak": "?", "ok": "✓", "slight": "~", "problem": "✗"}
_TONES: dict[str, Tone] = {
    "flagged": "bad",
    "problem": "bad",
    "weak": "warn",
    "slight": "warn",
    "redundant": "quiet",
    "undefined": "quiet",
}


def report(result: Diagnosis) -> Report:
    blocks = [_features(result), _coefficients(result), _checks(result)]
    influential = [_influential(result)] if result.influential else []
    return Report(
        subject(result),
        _answer(result),
        [*blocks, _residual_chart(result), *influential],
        result.notes,
        lambda: _charts(result),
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
    model, checks = result.model, _named_checks(result)
    decimals = r2_decimals([model.r2])
    answer = f"R² {fixed(model.r2, decimals)}"
    if model.r2_low is not None:
        answer += f" (95%: {fixed(model.r2_low, decimals)} to {fixed(model.r2_high, decimals)})"
    answer += f", {adjusted(model)}"
    answer += f", cross-validated R² {fixed(model.cv_r2, decimals)}." if result.cv else "."
    if problems := [found for _, found, check in checks if check.status == "problem"]:
        answer += f" The checks find {listed(problems)}."
    elif any(check.status != "undefined" for _, _, check in checks):
        answer += " The checks find nothing that matters."
    return answer + f" Flagged: {listed(model.flagged)}." * bool(model.flagged)


def _features(result: Diagnosis) -> Table:
    effects = result.model.effects
    names = [effect.feature for effect in effects]
    return Table(
        "Features",
        [
            Column("Feature", names),
            Column("Verdict", [effect.verdict for effect in effects]),
            Column("Share of R²", [fixed(result.shares[name]) for name in names], True, spare=1),
            Column("ΔAdj. R²", [delta(effect.delta_adj_r2) for effect in effects], numeric=True),
            Column("VIF", [significant(result.vif[name], 3) for name in names], True, spare=2),
            Column("Overlaps", [", ".join(result.overlaps[name]) for name in names], spare=3),
        ],
        [_MARKS.get(effect.verdict, "") for effect in effects],
        [_TONES.get(effect.verdict, "plain") for effect in effects],
    )


def _coefficients(result: Diagnosis) -> Table:
    rows = result.coefficients
    return Table(
        "Coefficients" + ", with HC3 errors" * result.robust,
        [
            Column("Term", [row.term for row in rows]),
            Column("Estimate", [significant(row.estimate) for row in rows], numeric=True),
            Column("Std. error", [significant(row.se) for row in rows], numeric=True),
            Column("p", [p_value(row.p) for row in rows], numeric=True),
            Column("95% from", [significant(row.low) for row in rows], numeric=True, spare=1),
            Column("to", [significant(row.high) for row in rows], numeric=True, spare=1),
        ],
    )


def _checks(result: Diagnosis) -> Table:
    names, _, checks = zip(*_named_checks(result), strict=True)
    return Table(
        "Checks",
        [
            Column("Test", names),
            Column("Finding", [check.message for check in checks], prose=True),
            Column("Value", [significant(check.statistic, 3) for check in checks], True, spare=1),
            Column("p", ["" if c.p is None else p_value(c.p) for c in checks], numeric=True),
        ],
        [_MARKS.get(check.status, "") for check in checks],
        [_TONES.get(check.status, "plain") for check in checks],
    )


def _influential(result: Diagnosis) -> Table:
    rows = result.influential
    return Table(
        "Most influential rows",
        [
            Column("Line", [str(row.line) for row in rows], numeric=True),
            Column("Cook's D", [significant(row.cooks_d, 3) for row in rows], numeric=True),
            Column("Leverage", [significant(row.leverage, 3) for row in rows], numeric=True),
            Column("Studentized", [fixed(row.studentized, 2) for row in rows], numeric=True),
        ],
    )


def _scatter(x: list[float], y: list[float], slope: float | None) -> list[Series]:
    """Points, over a guide through the origin."""
    points = Series("", x, y, "dots", "blue")
    ends = [min(x), max(x)]
    if slope is None:
        return [points]
    return [Series("", ends, [slope * end for end in ends], "guide", "grey"), points]


def _residual_chart(result: Diagnosis) -> Chart:
    sample = result.sample
    series = _scatter(sample.fitted.tolist(), sample.residuals.tolist(), 0)
    return Chart("Residuals against fitted", f"Fitted {result.target}", "Residual", series)


def _charts(result: Diagnosis) -> list[Chart]:
    sample = result.sample
    quantiles = _scatter(sample.normal_quantiles.tolist(), sample.residual_quantiles.tolist(), 1)
    agreement = _scatter(sample.fitted.tolist(), sample.actual.tolist(), 1)
    return [
        _residual_chart(result),
        Chart("Normal Q-Q", "Normal quantile", "Standardised residual", quantiles),
        Chart("Actual against fitted", f"Fitted {result.target}", result.target, agreement),
        *(_feature_chart(result, feature) for feature in sample.features),
    ]


def _feature_chart(result: Diagnosis, feature: FeatureValues) -> Chart:
    x = feature.values.tolist()
    ticks = [(float(at), label) for at, label in enumerate(feature.labels)]
    if feature.labels:
        x = [at + (row * 0.618 % 1 - 0.5) * 0.4 for row, at in enumerate(x)]  # spread the dots
    if feature.is_date:
        days = (min(x) + (max(x) - min(x)) * share for share in (0.1, 0.5, 0.9))
        ticks = [(day, str(datetime.date(1970, 1, 1) + datetime.timedelta(day))) for day in days]
    series = _scatter(x, result.sample.actual.tolist(), None)
    return Chart(
        f"{result.target} against {feature.name}", feature.name, result.target, series, ticks
    )
