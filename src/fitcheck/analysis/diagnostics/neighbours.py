"""Durbin and Watson's test of whether neighbouring rows err alike."""

import numpy as np
from scipy.special import betainc
from statsmodels.stats.stattools import durbin_watson

from fitcheck.analysis.advice.evidence import Evidence
from fitcheck.analysis.diagnostics.check import Check, Finding, undefined
from fitcheck.arrays import Floats
from fitcheck.tolerances import NO_VARIANCE

_SMALL_CORRELATION = 0.1


def check_neighbours(evidence: Evidence, basis: Floats, residuals: Floats) -> Check:
    """`basis` is orthonormal. The test is two-sided."""
    statistic = float(durbin_watson(residuals))
    if evidence.is_sorted_by_target and not evidence.study.layout.time:
        message = "Cannot be tested: the rows are sorted by the target. Give their order in --time."
        return Check(statistic, None, "undefined", message)
    if (below := _chance_below(statistic, basis)) is None:
        return undefined("there are too few rows")
    found = f"Neighbouring rows err in {'the same' if below < 0.5 else 'opposite'} ways"
    finding = Finding("Neighbouring rows look independent", found, _remedy(evidence))
    is_large = abs(1 - statistic / 2) > _SMALL_CORRELATION
    df_resid = len(residuals) - basis.shape[1]
    return finding.judged(statistic, 2 * min(below, 1 - below), is_large, df_resid)


def _chance_below(statistic: float, basis: Floats) -> float | None:
    """Their beta approximation, from the exact mean and variance of d = e'Ae / e'e.

    With M = I - QQ', those follow from tr(MA) and tr(MAMA), where A = D'D and D takes differences.
    """
    n, rank = basis.shape
    if (df := n - rank) < 2:
        return None
    differences = np.diff(basis, axis=0)
    qaq = differences.T @ differences
    aq = np.diff(differences, axis=0, prepend=0, append=0)
    trace = 2 * (n - 1) - qaq.trace()
    trace_of_square = 2 * (3 * n - 4) - 2 * np.vdot(aq, aq) + np.vdot(qaq, qaq)
    mean = trace / df
    variance = 2 * (trace_of_square - trace * mean) / (df * (df + 2))
    if variance < NO_VARIANCE:
        return None
    total = mean * (4 - mean) / variance - 1
    return float(betainc(total * mean / 4, total * (1 - mean / 4), min(statistic / 4, 1)))


def _remedy(evidence: Evidence) -> str:
    study, target = evidence.study, evidence.fit.factor.design.target.name
    if study.errors.kind in ("hac", "cluster"):
        return "The chosen errors allow for that."
    if study.layout.is_one_series:
        remedy = "a season" if study.layout.has_lags else f"a season or lag({target})"
        return f"Try --se hac, or add {remedy}."
    if study.layout.time:
        return "Name their groups in --cluster."
    return "Name their groups in --cluster, or for one series give --se hac."
