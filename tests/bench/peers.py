"""The same jobs as a notebook does them: peers.py JOB FILE [MODEL...]. Prints adjusted R²."""

import sys

import pandas as pd


def fits(path, models):
    import statsmodels.formula.api as smf

    used = list({"y", *",".join(models).split(",")})
    read = pd.read_excel if path.endswith(".xlsx") else pd.read_csv
    table = read(path, usecols=used).dropna()
    return (smf.ols(f"y ~ {model.replace(',', '+')}", table).fit() for model in models)


def compare(path, models):
    for fit in fits(path, models):
        fit.wald_test_terms(scalar=True)
        yield fit.rsquared_adj


def diagnose(path, models):
    import numpy as np
    import statsmodels.api as sm

    for fit in fits(path, models):
        fit.summary()
        sm.stats.het_breuschpagan(fit.resid, fit.model.exog)
        sm.stats.linear_reset(fit, use_f=True)
        fit.get_influence().cooks_distance[0].argsort()
        np.linalg.inv(np.corrcoef(fit.model.exog[:, 1:].T))
        yield fit.rsquared_adj


def predict(path, models):
    import statsmodels.formula.api as smf

    table = pd.read_csv(path)
    fit = smf.ols(f"y ~ {models[0].replace(',', '+')}", table).fit()
    interval, influence = fit.get_prediction().conf_int(obs=True), fit.get_influence()
    table = table.assign(predicted=fit.fittedvalues, low=interval[:, 0], high=interval[:, 1])
    table = table.assign(residual=fit.resid, leverage=influence.hat_matrix_diag)
    table.assign(cooks_d=influence.cooks_distance[0]).to_csv(sys.stdout, index=False)
    return []


def score(path, names):
    from sklearn.metrics import r2_score

    table = pd.read_csv(path, usecols=["y", *names])
    return [
        1 - (1 - r2_score(table.y, table[n])) * (len(table) - 1) / (len(table) - 2) for n in names
    ]


def columns(path, _):
    pd.read_csv(path).describe(include="all")
    return []


def api(path, models):
    import fitcheck

    return [model.adj_r2 for model in fitcheck.compare(pd.read_csv(path), "y", models).models]


if __name__ == "__main__":
    job, path, *models = sys.argv[1:]
    print(*globals()[job](path, models))
