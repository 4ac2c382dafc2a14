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
    """What stands in for a gap, for each feature that had any."""

    values: Mapping[Variable, float] = field(default_factory=dict)

    @property
    def markers(self) -> dict[Variable, Variable]:
        """For each number with gaps, the variable that is 1 in them."""
        return {
            variable: Variable(variable.column, f"{variable.name}[gap]", Expression("gap"))
            for variable, value in self.values.items()
            if value != GAP_LABEL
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
    rows, present, totals = 0, np.zeros(len(recipe.features)), np.zeros(len(recipe.features))
    for cases in batches:
        values = cases.copy_of(recipe.features)
        rows += len(cases)
        present += np.isfinite(values).sum(axis=1)
        totals += np.nansum(values, axis=1)
    return Filling(
        {
            variable: GAP_LABEL if variable in recipe.labelled else float(total / max(count, 1))
            for variable, total, count in zip(recipe.features, totals, present, strict=True)
            if count < rows
        }
    )
