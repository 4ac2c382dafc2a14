"""Several models of one target, side by side: the result of compare, curve and search."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from fitcheck.analysis.counts import RowCounts
from fitcheck.analysis.models import Model, change
from fitcheck.analysis.result import NOT_IN_JSON, Result, plain
from fitcheck.analysis.study import Study
from fitcheck.model.terms import Term
from fitcheck.notes import Note

_TIE = 1e-12


@dataclass(frozen=True)
class Nested:
    """A model, against the largest of the others that it contains."""

    from_: str
    to: str
    added: tuple[str, ...]
    df: int
    delta_r2: float
    delta_adj_r2: float | None
    f: float | None
    p: float | None


@dataclass(frozen=True)
class Fitted(Result):
    """What was fitted, and how."""

    source: str = field(metadata=NOT_IN_JSON)
    target: str
    weights: str | None
    intercept: bool
    cv: str | int | None
    rows: RowCounts

    def unasked(self) -> Collection[str]:
        return ["cp"] if self.cv else ["cp", "cv_r2"]


@dataclass(frozen=True)
class Comparison(Fitted):
    """Models fitted on the same rows. `best` is a name, or None if no model can be judged."""

    best: str | None
    models: tuple[Model, ...]
    nested: tuple[Nested, ...]
    notes: tuple[Note, ...]

    @property
    def flagged(self) -> tuple[str, ...]:
        """The features that any model flags."""
        return tuple(dict.fromkeys(name for model in self.models for name in model.flagged))

    def records(self) -> list[dict[str, Any]]:
        without = [*self.unasked(), "effects", "flagged_together"]
        return [
            {
                **{
                    key: ", ".join(value) if isinstance(value, list) else value
                    for key, value in plain(model, without).items()
                },
                "best": model.name == self.best,
            }
            for model in self.models
        ]


def setting_of(study: Study) -> dict[str, Any]:
    """The fields of `Fitted`."""
    return {
        "source": study.source,
        "target": study.target,
        "weights": study.weights,
        "intercept": study.factor.intercept,
        "cv": study.cv,
        "rows": study.rows,
    }


def best_by(figure: str, models: Sequence[Model]) -> Model | None:
    """The model with the best value of a figure, the smallest on a tie."""
    sign = -1 if figure in ("adj_r2", "cv_r2") else 1
    scored = [
        (sign * value, model) for model in models if (value := getattr(model, figure)) is not None
    ]
    lowest = min((score for score, _ in scored), default=0)
    tied = [model for score, model in scored if score <= lowest + _TIE * max(1, abs(lowest))]
    return min(tied, key=lambda model: (model.df_model, len(model.features)), default=None)


def nested_tests(
    study: Study, terms: Mapping[str, Sequence[Term]], models: Sequence[Model]
) -> Iterator[Nested]:
    spans = {name: frozenset().union(*(t.monomials for t in own)) for name, own in terms.items()}
    by_size = sorted(models, key=lambda model: (-model.df_model, -len(model.features), model.rss))
    for model in models:
        span = spans[model.name]
        if inner := next((other for other in by_size if spans[other.name] < span), None):
            added = [t.name for t in terms[model.name] if not t.monomials <= spans[inner.name]]
            df = model.df_model - inner.df_model
            gain = inner.rss - model.rss if df else 0
            test = change(study.factor, gain, df, model.rss, model.df_resid)
            yield Nested(inner.name, model.name, tuple(added), **plain(test))
