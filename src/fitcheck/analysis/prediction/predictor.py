"""A fitted model's predictions for any rows, with intervals and remarks."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from fitcheck.analysis.prediction.rows import PredictedRows, looks_of
from fitcheck.analysis.study.new_rows import made_like, open_new
from fitcheck.analysis.study.recipe import Made
from fitcheck.analysis.study.selection import ask_about_codes
from fitcheck.analysis.study.study import Study
from fitcheck.arrays import Floats, Ints, Mask, extremes
from fitcheck.model.coefficients import CONFIDENCE
from fitcheck.model.design import Labelled
from fitcheck.model.fit import Fit, residuals_of
from fitcheck.model.frame import Frame
from fitcheck.model.memory import Memory, is_memory, neighbour_correlation
from fitcheck.model.terms.expression import AS_IT_IS, Inverse, Transform, inverse_of
from fitcheck.model.terms.term import Variable
from fitcheck.notes import Note
from fitcheck.reading.table import Data


def predicted_name(target: Variable) -> str:
    """What is predicted: price, for the target log(price)."""
    return target.expression.arguments[0].text if inverse_of(target.expression) else target.name


def for_new_rows(study: Study, fit: Fit, data: Data) -> tuple[PredictedRows, list[Note]]:
    with open_new(data, study.made, study.options.reading) as reader:
        made = made_like(study.made, reader, needs_target=False)
        if not made.recipe.filters:  # else such a row may be meant to get its remark
            ask_about_codes(made)
        rows = PredictedRows.of(figures_for(study, fit, made), looks_of(study, made), reader)
    notes = [*made.table.left_out, *made.notes]
    return rows, [Note(note.code, f"In the new rows: {note.message}") for note in notes]


@np.errstate(all="ignore")
def figures_for(study: Study, fit: Fit, made: Made) -> pd.DataFrame:
    """A row for each of the table's, indexed by line. Only fitted rows have an influence."""
    recipe, count = made.recipe, len(made.table)
    frame = study.filling.filled(Frame(made.columns, np.arange(count), recipe.target))
    is_complete = np.ones(count, bool)
    for variable in recipe.features:
        is_complete &= np.isfinite(frame.of(variable))
    actual = frame.of(recipe.target)
    no_target = replace(frame.columns[recipe.target], values=np.broadcast_to(0.0, count))
    design = fit.qr.design.on(frame.with_columns({recipe.target: no_target}).take(is_complete))
    predicted, distance = np.full(count, np.nan), np.full(count, np.nan)
    spread, df = (None, fit.df_resid) if made is study.made else _with_memory(study, fit)
    predicted[is_complete], distance[is_complete] = fit.predict(design, spread)
    variances = (distance + 1 / _weights(study, made)) * (fit.rss / max(df, 1))
    unseen = {key: design.frame.rows[is_new] for key, is_new in design.unseen()}
    for variables, rows in unseen.items():
        variances[rows] += fit.variance_between(variables) if len(rows) else 0
    reach = stdtrit(fit.df_resid, (1 + CONFIDENCE) / 2) * np.sqrt(variances)
    figures = {"predicted": in_own_units(study, fit, predicted)}
    figures["low"], figures["high"] = map(
        _inverse(study).value, (predicted - reach, predicted + reach)
    )
    figures["residual"] = _inverse(study).value(actual) - figures["predicted"]
    if made is study.made:
        (own,), (leverage, cooks) = residuals_of([fit]), np.full((2, count), np.nan)
        leverage[study.frame.rows] = np.minimum(own.leverage, 1)
        cooks[study.frame.rows] = fit.cooks_distances(own.values, own.leverage)
        figures |= {"leverage": leverage, "cooks_d": cooks}
    for values in figures.values():
        values[np.isinf(values)] = np.nan
    remarks = _remarks(_findings(study, made, unseen), count)
    return pd.DataFrame({**figures, "remark": remarks}, made.table.places.lines, copy=False)


def _inverse(study: Study) -> Inverse:
    return inverse_of(study.frame.target.expression) or AS_IT_IS


def _with_memory(study: Study, fit: Fit) -> tuple[Floats | None, float]:
    """Residuals that remember their past leave a fit less sure, and hide some of their spread."""
    structure = study.structure
    if structure.is_one_series and fit.rss and fit.df_resid > 2:
        (residuals,) = residuals_of([fit])
        if is_memory(
            neighbour_correlation(residuals.values, study.frame, structure.order), fit.qr.n
        ):
            return Memory(fit, structure.order).spread()
    return None, fit.df_resid


def _weights(study: Study, made: Made) -> Floats | float:
    """A row without a weight is taken to have the average variance."""
    if not (variable := study.frame.weights):
        return 1.0
    own = made.columns[variable].values
    return np.where(np.isfinite(own) & (own > 0), own, 1 / (1 / study.frame.of(variable)).mean())


@np.errstate(all="ignore")
def in_own_units(study: Study, fit: Fit, predicted: Floats) -> Floats:
    """The mean of price, for predictions of log(price)."""

    def mean_over_residuals(function: Transform) -> float:
        root_weights = study.frame.root_weights
        residuals = fit.qr.design.times(fit.to_residuals)[0] / root_weights * fit.qr.scale
        return float(np.average(function(residuals), weights=root_weights**2))

    return _inverse(study).mean(predicted, mean_over_residuals)


def _findings(
    study: Study, made: Made, unseen: Mapping[Labelled, Ints]
) -> Iterator[tuple[Mask, str]]:
    for variable in made.recipe.features:
        values = made.columns[variable].values
        yield np.isnan(values), f"gap in {variable.name}"
        yield np.isinf(values), f"{variable.name} is undefined"
        if variable in study.qr.design.scaling:
            low, high = extremes(study.frame.of(variable))
            is_outside = np.isfinite(values) & ((values < low) | (values > high))
            yield is_outside, f"{variable.name} is outside the fitted range"
    for variables, positions in unseen.items():
        rows = np.zeros(len(made.table), bool)
        rows[positions] = True
        yield rows, f"unseen label in {':'.join(each.name for each in variables)}"
    yield ~made.passes, "outside --where"


def _remarks(findings: Iterable[tuple[Mask, str]], count: int) -> "pd.Categorical[str]":
    """Each finding splits the remarks so far into those that it joins, and the rest."""
    codes, remarks = np.zeros(count, np.intp), [""]
    for applies, remark in findings:
        if applies.any():
            codes, pairs = pd.factorize(2 * codes + applies)
            parts = ([remarks[pair // 2], remark * (pair % 2)] for pair in pairs.tolist())
            remarks = ["; ".join(filter(None, both)) for both in parts]
    return pd.Categorical.from_codes(codes, pd.Index(remarks))
