"""Regression diagnostics: find the features that raise R² but lower adjusted R²."""

from importlib import import_module
from typing import TYPE_CHECKING

from fitcheck.errors import FitcheckError

if TYPE_CHECKING:
    from fitcheck.analysis.adjust import adjust
    from fitcheck.analysis.columns import columns
    from fitcheck.analysis.compare import compare
    from fitcheck.analysis.curve import curve
    from fitcheck.analysis.diagnose import diagnose
    from fitcheck.analysis.explain import explain
    from fitcheck.analysis.predict import predict
    from fitcheck.analysis.score import score
    from fitcheck.analysis.scorers import adjusted_r2_score, adjusted_r2_scorer, r2_score
    from fitcheck.analysis.search import search

__version__ = "0.3.0"
__all__ = [
    "FitcheckError",
    "adjust",
    "adjusted_r2_score",
    "adjusted_r2_scorer",
    "columns",
    "compare",
    "curve",
    "diagnose",
    "explain",
    "predict",
    "r2_score",
    "score",
    "search",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Import a function on first use: pandas and statsmodels are slow to load."""
        if name not in __all__:
            raise AttributeError(f"module 'fitcheck' has no attribute {name!r}")
        module = "scorers" if "r2" in name else name
        return getattr(import_module(f"fitcheck.analysis.{module}"), name)

    def __dir__() -> list[str]:
        return __all__
