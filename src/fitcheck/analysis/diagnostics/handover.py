"""The model as a statsmodels result, for whatever fitcheck does not do."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.regression.linear_model import OLS, WLS

from fitcheck.analysis.study.study import Study
from fitcheck.arrays import Ints
from fitcheck.model.coefficients import AsWritten
from fitcheck.model.fit import Fit
from fitcheck.reading.column import FIRST_LINE


def statsmodels_result(study: Study, fit: Fit) -> Any:
    """Fitted by statsmodels on the terms as written, in the user's units.

    Absorbed labels have been taken out of every column, as by Stata's areg.
    """
    rows = np.arange(fit.qr.n)[study.structure.order if study.errors.kind == "hac" else slice(None)]
    design, written, original = fit.qr.design.take(rows), AsWritten(fit), study.made.table.original
    frame = design.frame
    index = frame.rows if original is None else original.index[study.line_of(rows) - FIRST_LINE]
    unweighted = replace(design, frame=replace(frame, weights=None))
    columns = unweighted.times(fit.to_columns).T @ written.columns
    columns[:, : fit.qr.intercept] = 1
    exog = pd.DataFrame(columns, index, written.names)
    of_labels = design.absorbed_part(fit.triangle.from_design[:, -1]) * fit.qr.scale
    endog = pd.Series(frame.of(frame.target) - of_labels, index, name=frame.target.name)
    if frame.weights:
        model = WLS(endog, exog, frame.of(frame.weights), hasconst=fit.qr.intercept)
    else:
        model = OLS(endog, exog, hasconst=fit.qr.intercept)
    # Its own count of columns goes by their sizes, and would drop year³ or a Unix time.
    model.df_model, model.df_resid = float(fit.df_model), float(fit.df_resid)
    with np.errstate(divide="ignore", invalid="ignore"):  # HC3 at a leverage of 1
        return model.fit(method="qr", use_t=True, **_covariance(study, rows))


def _covariance(study: Study, rows: Ints) -> dict[str, Any]:
    groups = [codes[rows] for codes in study.errors.groups]
    match study.errors.kind:
        case "classical":
            return {}
        case "cluster":
            return {
                "cov_type": "cluster",
                "cov_kwds": {"groups": np.squeeze(np.column_stack(groups))},
            }
        case "hac" if groups:
            settings = {"time": groups[0], "maxlags": study.errors.lags}
            return {"cov_type": "hac-groupsum", "cov_kwds": settings}
        case "hac":
            settings = {"maxlags": study.errors.lags, "use_correction": True}
            return {"cov_type": "HAC", "cov_kwds": settings}
    return {"cov_type": study.errors.kind.upper()}
