"""--gaps fill: a gap among labels is a label, and one among numbers is the mean with a marker."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from fitcheck.model.rows.cases import GAP_LABEL, Cases
from fitcheck.model.rows.recipe import Recipe
from fitcheck.model.terms.expression import Expression
from fitcheck.model.terms.term import Term, Variable, alone


@dataclass(frozen=True)
class Filling:
    """What stands in for a gap in each feature. Those in `with_gaps` had some when fitted."""

    values: Mapping[Variable, float] = field(default_factory=dict)
    with_gaps: tuple[Variable, ...] = ()

    @property
    def markers(self) -> dict[Variable, Variable]:
        """For each number with gaps, the variable that is 1 in them."""
        return {
            variable: Variable(variable.column, f"{variable.name}[gap]", Expression("gap"))
            for variable in self.with_gaps
            if self.values[variable] != GAP_LABEL
        }

    def marked(self, term: Term) -> Term:
        """The term with the markers of its variables, to be judged as one feature."""
        markers = [marker for each, marker in self.markers.items() if each in term.variables]
        return replace(term, monomials=term.monomials.union(map(alone, markers)))

    def filled(self, cases: Cases) -> Cases:
        if not self.values:
            return cases
        markers = self.markers
        values = np.vstack([cases.values, np.isnan(cases.copy_of(markers))])
        added = {marker: slot for slot, marker in enumerate(markers.values(), len(cases.values))}
        for variable, value in self.values.items():
            np.nan_to_num(values[cases.slots[variable]], False, value, np.inf, -np.inf)
        return Cases(cases.lines, cases.positions, values, {**cases.slots, **added})


def filling_for(recipe: Recipe, batches: Iterable[Cases]) -> Filling:
    features = [each for each in recipe.features if each not in recipe.unfilled]
    rows, present, totals = 0, np.zeros(len(features)), np.zeros(len(features))
    for cases in batches:
        values = cases.copy_of(features)
        rows += len(cases)
        present += np.isfinite(values).sum(axis=1)
        totals += np.nansum(values, axis=1)
    means = dict(zip(features, (totals / np.maximum(present, 1)).tolist(), strict=True))
    return Filling(
        {each: GAP_LABEL if each in recipe.labelled else mean for each, mean in means.items()},
        tuple(each for each, count in zip(features, present, strict=True) if count < rows),
    )
