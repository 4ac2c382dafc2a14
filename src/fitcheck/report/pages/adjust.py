"""The report of `adjust`."""

from fitcheck.analysis.adjust import Adjustment
from fitcheck.notes import counted
from fitcheck.report.document import Code, Report
from fitcheck.report.text import fixed, r2_decimals


def report(result: Adjustment) -> Report:
    n, p = result.n, result.predictors
    answer = fixed(result.adj_r2, r2_decimals([result.adj_r2]))
    r2 = f"{result.r2:.15g}" if result.r2 >= 0 else f"({result.r2:.15g})"
    formula = (
        f"  1 - (1 - R²) × (n - 1) / (n - p - 1)\n"
        f"= 1 - (1 - {r2}) × ({n} - 1) / ({n} - {p} - 1)\n"
        f"= {answer}"
    )
    subject = f"R² {result.r2:.15g} · {counted(n, 'row')} · {counted(p, 'predictor')}"
    return Report(subject, f"Adjusted R² is {answer}.", [Code("", formula)], result.notes)
