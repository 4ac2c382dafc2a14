"""A fitted model's predictions for any rows, with intervals and remarks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from fitcheck.arrays import Floats, Mask
from fitcheck.model.design.stand_ins import unseen
from fitcheck.model.fit.coefficients import CONFIDENCE
from fitcheck.model.fit.fit import Fit
from fitcheck.model.rows.cases import Cases
from fitcheck.model.rows.sample import Sample
from fitcheck.model.rows.stage import Stage
from fitcheck.model.terms.functions import Inverse, Transform, inverse_of
from fitcheck.model.terms.term import Variable
from fitcheck.spool import Spool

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
        weights = self._weights(cases)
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
            *_, is_used = stage.selection.steps(cases)
            leverage = np.where(is_used, np.minimum(distance * weights, 1), np.nan)
            residuals = (actual - predicted) * np.sqrt(weights) / fit.factor.scale
            figures |= {"leverage": leverage, "cooks_d": fit.cooks_distances(residuals, leverage)}
        finite = {name: np.where(np.isfinite(each), each, np.nan) for name, each in figures.items()}
        return pd.DataFrame(finite, cases.lines)

    def _weights(self, cases: Cases) -> Floats:
        """A row without a weight is taken to have the average one."""
        if not (variable := self.fit.factor.design.weights):
            return np.ones(len(cases))
        weights = cases.of(variable)
        return np.where(weights > 0, weights, self._usual_weight)

    @cached_property
    def _usual_weight(self) -> float:
        variable = self.fit.factor.design.weights
        assert variable
        return float(np.average(self.sample.cases.of(variable), weights=self.sample.stands_for))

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
            if variable not in stage.recipe.labelled:
                low, high = self._ranges[variable]
                is_outside = np.isfinite(values) & ((values < low) | (values > high))
                yield is_outside, f"{variable.name} is outside the fitted range"
        for variables, is_new in unseen(self.fit.factor, ready):
            yield is_new, f"unseen label in {':'.join(each.name for each in variables)}"
        yield stage.selection.verdicts(cases) != 1, "outside --where"

    @cached_property
    def _ranges(self) -> dict[Variable, tuple[float, float]]:
        """The sample holds the extremes of every number."""
        values = {each: self.sample.cases.of(each) for each in self.fit.factor.design.scaling}
        return {variable: (sampled.min(), sampled.max()) for variable, sampled in values.items()}

    @property
    def _inverse(self) -> Inverse:
        return inverse_of(self.fit.factor.design.target.expression) or _AS_IT_IS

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
