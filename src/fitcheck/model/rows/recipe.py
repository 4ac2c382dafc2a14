"""All that is decided about the rows before they are read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from fitcheck.model.rows.lags import History
from fitcheck.model.terms.expression import Expression
from fitcheck.model.terms.functions import Kind
from fitcheck.model.terms.kinds import kind_of
from fitcheck.model.terms.term import Variable
from fitcheck.reading.column import Column


@dataclass(frozen=True)
class Recipe:
    """How to make a model's rows from a table.

    Expressions name a column by its position in the first table. For a second one, `columns`
    has the same keys, and each column its own position.
    """

    columns: Mapping[int, Column]
    formulas: Mapping[Variable, Expression]
    """The checked expression of every variable."""
    target: Variable
    features: tuple[Variable, ...]
    filters: tuple[Variable, ...] = ()
    weights: Variable | None = None
    cluster: Variable | None = None
    time: Variable | None = None
    time_is_given: bool = False
    """Otherwise it is a guess, which the rows may refute."""
    known_labels: Mapping[int, Sequence[str]] = field(default_factory=dict)
    """For text columns, the keys that have the first codes."""
    fills_gaps: bool = False
    seed: int = 0
    absent: frozenset[int] = frozenset()
    """The columns that a second table lacks. They are all gaps."""
    history: History | None = None

    @cached_property
    def kinds(self) -> dict[Variable, Kind]:
        return {each: kind_of(formula, self.columns) for each, formula in self.formulas.items()}

    @cached_property
    def labelled(self) -> frozenset[Variable]:
        """The features that a model takes as labels."""
        return frozenset(each for each in self.features if self.kinds[each] in ("labels", "codes"))

    @cached_property
    def lagged(self) -> frozenset[Variable]:
        return frozenset(each for each, formula in self.formulas.items() if formula.has_lag)

    @property
    def has_lags(self) -> bool:
        return bool(self.lagged)

    @cached_property
    def unfilled(self) -> tuple[Variable, ...]:
        """The features in which a gap costs the row. Nothing can stand in for an unknown past."""
        return tuple(each for each in self.features if not self.fills_gaps or each in self.lagged)

    @cached_property
    def essential(self) -> tuple[Variable, ...]:
        """Without these a row cannot be used, whatever is done about gaps in features."""
        time = self.time if self.time_is_given or self.has_lags else None
        roles = [self.target, self.weights, self.cluster, time]
        return tuple(dict.fromkeys(filter(None, roles)))

    @cached_property
    def in_use(self) -> tuple[Variable, ...]:
        return tuple(dict.fromkeys([*self.essential, *self.features]))

    def columns_of(self, variables: Sequence[Variable], lagged: bool = True) -> list[int]:
        found = (position for each in variables for position in self.formulas[each].columns(lagged))
        return [key for key in dict.fromkeys(found) if key not in self.absent]
