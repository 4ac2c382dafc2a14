"""A fitted model's predictions for any rows, with intervals and remarks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from fitcheck.arrays import Floats, Mask
from fitcheck.model.fit.coefficients import CONFIDENCE
from fitcheck.model.fit.fit import Fit
from fitcheck.model.rows.cases import NEW_LABEL, Cases
from fitcheck.model.rows.sample import Sample
from fitcheck.model.rows.stage import Stage
from fitcheck.model.terms.functions import OPERATIONS, Inverse, Transform
from fitcheck.model.terms.term import Variable
from fitcheck.spool import Spool
from fitcheck.tolerances import NO_VARIANCE

_AS_IT_IS = Inverse(lambda values: values, lambda predicted, _: predicted)


@dataclass(frozen=True)
class Predictor:
    fit: Fit
    sample: Sample
    fitted_rows: Spool[Cases]

    @property
    def target(self) -> str:
        """What is predicted: price, for the target log(price)."""
        target = self.fit.factor.design.target
        is_plain = self._inverse is _AS_IT_IS
        return target.name if is_plain else target.expression.arguments[0].text

    def figures(self, stage: Stage, are_fitted: bool) -> Iterator[pd.DataFrame]:
        """A row for each of the stage's, indexed by line. Only fitted rows have an influence."""
        design = self.fit.factor.design
        for _, cases in stage.all_rows():
            ready = self.fit.factor.specification.ready(cases)
            frames = [
                self._figures(stage, part, are_fitted)
                for part in design.slices(_without_undefined(ready), self.fit.rank)
            ]
            yield pd.concat(frames).assign(remark=self._remarks(stage, cases, ready))

    @np.errstate(all="ignore")
    def _figures(self, stage: Stage, cases: Cases, are_fitted: bool) -> pd.DataFrame:
        fit, design, inverse = self.fit, self.fit.factor.design, self._inverse
        is_complete = np.isfinite(cases.copy_of(stage.recipe.features)).all(axis=0)
        predicted, distance = np.full((2, len(cases)), np.nan)
        if len(complete := cases.take(np.flatnonzero(is_complete))):
            complete.of(design.target)[:] = 0  # a gap there would spread through the product
            projection = fit.project(complete, weighted=False)
            predicted[is_complete] = fit.predict(projection)
            distance[is_complete] = projection.leverage
        weights = self._weights(stage, cases)
        spread = np.sqrt(fit.rss / max(fit.df_resid, 1) * (distance + 1 / weights))
        reach = stdtrit(fit.df_resid, (1 + CONFIDENCE) / 2) * spread
        actual, estimate = (
            cases.of(design.target),
            inverse.mean(predicted, self._mean_over_residuals),
        )
        figures = {
            "predicted": estimate,
            "low": inverse.value(predicted - reach),
            "high": inverse.value(predicted + reach),
            "residual": inverse.value(actual) - estimate,
        }
        if are_fitted:
            leverage = np.where(_is_used(stage, cases), np.minimum(distance * weights, 1), np.nan)
            free = np.where(1 - leverage < NO_VARIANCE, np.nan, 1 - leverage)
            shares = weights * (actual - predicted) ** 2 / fit.rss * fit.df_resid / fit.rank
            figures |= {"leverage": leverage, "cooks_d": shares * leverage / free**2}
        finite = {name: np.where(np.isfinite(each), each, np.nan) for name, each in figures.items()}
        return pd.DataFrame(finite, cases.lines)

    def _weights(self, stage: Stage, cases: Cases) -> Floats:
        """A row without a weight is taken to have the average one."""
        if not (variable := self.fit.factor.design.weights):
            return np.ones(len(cases))
        usual = np.average(self.sample.cases.of(variable), weights=self.sample.stands_for)
        weights = cases.of(variable) if stage.recipe.weights else np.zeros(len(cases))
        return np.where(weights > 0, weights, usual)

    def _remarks(self, stage: Stage, cases: Cases, ready: Cases) -> list[str]:
        remarks = np.full(len(cases), "", object)
        for applies, remark in self._findings(stage, cases, ready):
            if applies.any():
                remarks[applies & (remarks != "")] += "; "
                remarks[applies] += remark
        return list(remarks)

    def _findings(self, stage: Stage, cases: Cases, ready: Cases) -> Iterable[tuple[Mask, str]]:
        for variable in stage.recipe.features:
            values = cases.of(variable)
            yield np.isnan(values), f"gap in {variable.name}"
            yield np.isinf(values), f"{variable.name} is undefined"
            if variable in stage.recipe.labelled:
                yield ready.of(variable) == NEW_LABEL, f"unseen label in {variable.name}"
            else:
                low, high = self._ranges[variable]
                is_outside = np.isfinite(values) & ((values < low) | (values > high))
                yield is_outside, f"{variable.name} is outside the fitted range"
        yield stage.passing(cases) != 1, "outside --where"

    @cached_property
    def _ranges(self) -> dict[Variable, tuple[float, float]]:
        """The sample holds the extremes of every number."""
        values = {each: self.sample.cases.of(each) for each in self.fit.factor.design.scaling}
        return {variable: (own.min(), own.max()) for variable, own in values.items()}

    @property
    def _inverse(self) -> Inverse:
        function = OPERATIONS.get(self.fit.factor.design.target.expression.operation)
        return (function and function.inverse) or _AS_IT_IS

    def _mean_over_residuals(self, function: Transform) -> float:
        if function not in self._means:
            factor, total, weight = self.fit.factor, 0.0, 0.0
            for cases in self.fitted_rows:
                for rows in map(factor.design.rows, factor.design.slices(cases)):
                    residuals = rows.times(factor.index, self.fit.to_residuals)[:, 0]
                    weights = rows.root_weights**2
                    total += float(weights @ function(residuals / rows.root_weights * factor.scale))
                    weight += weights.sum()
            self._means[function] = float(total / weight)
        return self._means[function]

    @cached_property
    def _means(self) -> dict[Transform, float]:
        return {}


def _without_undefined(cases: Cases) -> Cases:
    values = np.where(np.isinf(cases.values), np.nan, cases.values)
    return Cases(cases.lines, cases.positions, values, cases.slots)


def _is_used(stage: Stage, cases: Cases) -> Mask:
    recipe = stage.recipe
    is_used = (stage.passing(cases) == 1) & np.isfinite(cases.copy_of(recipe.essential)).all(axis=0)
    return np.asarray(is_used & (cases.of(recipe.weights) > 0) if recipe.weights else is_used)
