"""The model frame: a column for each variable, and the rows that count."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from fitcheck.arrays import Floats, Ints, Mask
from fitcheck.model.terms.expression import Expression
from fitcheck.model.terms.term import Term, Variable, alone
from fitcheck.reading.column import GAP_LABEL, Column

Part = Ints | slice


@dataclass(frozen=True, eq=False)
class Frame:
    """The columns are those of the whole table, so taking rows copies none of them."""

    columns: Mapping[Variable, Column]
    rows: Ints
    """Positions in the table."""
    target: Variable
    weights: Variable | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def of(self, variable: Variable, part: Part = slice(None)) -> Floats:
        values = self.columns[variable].values
        return values[part] if self._is_whole else values.take(self.rows[part], mode="clip")

    def take(self, rows: Part | Mask) -> "Frame":
        return replace(self, rows=self.rows[rows])

    def with_columns(self, columns: Mapping[Variable, Column]) -> "Frame":
        return replace(self, columns={**self.columns, **columns})

    @cached_property
    def root_weights(self) -> Floats:
        return np.sqrt(self.of(self.weights)) if self.weights else np.broadcast_to(1.0, len(self))

    @cached_property
    def _is_whole(self) -> bool:
        count = len(self.columns[self.target].values)
        return len(self.rows) == count and bool((self.rows[1:] > self.rows[:-1]).all())


@dataclass(frozen=True)
class Filling:
    """--gaps fill: a gap among labels is a label, and one among numbers the mean with a marker."""

    values: Mapping[Variable, float] = field(default_factory=dict)
    with_gaps: tuple[Variable, ...] = ()
    """The variables that had any when fitted."""

    @classmethod
    def of(cls, frame: Frame, variables: Sequence[Variable]) -> "Filling":
        values, with_gaps = {}, []
        for variable in variables:
            own = frame.of(variable)
            present = own[~np.isnan(own)]
            mean = float(present.sum()) / max(len(present), 1)
            values[variable] = GAP_LABEL if frame.columns[variable].is_categorical else mean
            if len(present) < len(own):
                with_gaps.append(variable)
        return cls(values, tuple(with_gaps))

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
        return (
            replace(term, monomials=term.monomials.union(map(alone, markers))) if markers else term
        )

    def filled(self, frame: Frame) -> Frame:
        columns = {}
        for variable, value in self.values.items():
            if (column := frame.columns[variable]).gaps:
                values = np.where(np.isnan(column.values), value, column.values)
                columns[variable] = replace(column, values=values)
        for variable, marker in self.markers.items():
            is_gap = np.isnan(frame.columns[variable].values)
            columns[marker] = Column(marker.name, "number", is_gap.astype(float))
        return frame.with_columns(columns)
