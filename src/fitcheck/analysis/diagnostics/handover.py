"""The model as a statsmodels result, for whatever fitcheck does not do."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.regression.linear_model import OLS, WLS

from fitcheck.batch import joined
from fitcheck.model.fit.coefficients import AsWritten
from fitcheck.model.fit.fit import Fit
from fitcheck.model.fit.sandwich import Errors
from fitcheck.model.rows.cases import Cases
from fitcheck.model.rows.splits import Layout
from fitcheck.reading.sources.frames import FIRST_LINE
from fitcheck.spool import Spool


@dataclass(frozen=True)
class Handover:
    """`index` is that of the DataFrame, if the rows came from one."""

    fit: Fit
    errors: Errors
    layout: Layout
    fitted_rows: Spool[Cases]
    index: pd.Index | None

    def result(self) -> Any:
        """Fitted by statsmodels on the terms as written, in the user's units."""
        cases, design = joined(list(self.fitted_rows)), self.fit.factor.design
        if self.errors.kind != "hac":  # which needs them in time order
            cases = cases.take(cases.lines.argsort(kind="stable"))
        index = cases.positions if self.index is None else self.index[cases.lines - FIRST_LINE]
        written = AsWritten(self.fit)
        columns = self.fit.project(cases, weighted=False).columns @ written.columns
        columns[:, : self.fit.factor.intercept] = 1
        exog = pd.DataFrame(columns, index, written.names)
        endog = pd.Series(cases.of(design.target), index, name=design.target.name)
        has_constant = self.fit.factor.intercept
        if design.weights:
            model = WLS(endog, exog, cases.of(design.weights), hasconst=has_constant)
        else:
            model = OLS(endog, exog, hasconst=has_constant)
        # Its own count of columns goes by their sizes, and would drop year³ or a Unix time.
        model.df_model, model.df_resid = float(self.fit.df_model), float(self.fit.df_resid)
        return model.fit(method="qr", use_t=True, **self._covariance(cases))

    def _covariance(self, cases: Cases) -> dict[str, Any]:
        match self.errors.kind:
            case "classical":
                return {}
            case "cluster":
                groups = self.layout.clusters_of(cases).astype(np.int64)
                return {"cov_type": "cluster", "cov_kwds": {"groups": groups}}
            case "hac":
                settings = {"maxlags": self.errors.lags, "use_correction": True}
                return {"cov_type": "HAC", "cov_kwds": settings}
        return {"cov_type": self.errors.kind.upper()}
