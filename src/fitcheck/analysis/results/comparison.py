"""Several models of one target, side by side: the result of compare, curve and search."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fitcheck.analysis.results.models import (
    NOTICEABLE,
    Estimate,
    Model,
    estimates_of,
    is_significant,
)
from fitcheck.analysis.results.result import plain
from fitcheck.analysis.results.setting import Judged
from fitcheck.analysis.study.study import Study
from fitcheck.notes import Note, listed
from fitcheck.tolerances import TIE

FIGURES = {
    "adj-r2": "adj_r2",
    "aic": "aic",
    "aicc": "aicc",
    "bic": "bic",
    "cp": "cp",
    "cv": "cv_r2",
    "test": "test_r2",
}
"""The figure behind each value of --by."""


@dataclass(frozen=True)
class Nested:
    """A model, against one that it contains."""

    from_: str
    to: str
    added: tuple[str, ...]
    df: int
    delta_r2: float
    delta_adj_r2: float | None
    f: float | None
    wald_f: float | None
    p: float | None


@dataclass(frozen=True)
class Rival:
    """From the fit of both models' features together: the p of what each adds to the other."""

    model: str
    p_best_adds: float | None
    p_rival_adds: float | None


@dataclass(frozen=True)
class ModelSet(Judged):
    """Models fitted on the same rows. `best` is a name, or None if no model can be judged."""

    best: str | None
    models: tuple[Model, ...]
    nested: tuple[Nested, ...]
    notes: tuple[Note, ...]

    @property
    def flagged(self) -> tuple[str, ...]:
        """The features that any model flags."""
        return tuple(dict.fromkeys(name for model in self.models for name in model.flagged))

    @property
    def best_model(self) -> Model | None:
        return next((model for model in self.models if model.name == self.best), None)

    def records(self) -> list[dict[str, Any]]:
        without = [*self.unasked(), "effects", "flagged_together", "coefficients"]
        records = [plain(m, without) | {"best": m.name == self.best} for m in self.models]
        for record in records:
            record |= {key: ", ".join(record[key]) for key in ("features", "flagged")}
        return records


def best_by(figure: str, models: Sequence[Model]) -> Model | None:
    """The model with the best value of a figure, the smallest on a tie."""
    sign = -1 if figure.endswith("r2") else 1
    scored = [
        (sign * value, model) for model in models if (value := getattr(model, figure)) is not None
    ]
    lowest = min((score for score, _ in scored), default=0)
    tied = [model for score, model in scored if score <= lowest + TIE * max(1, abs(lowest))]
    return min(tied, key=lambda model: (model.df_model, len(model.features)), default=None)


def better_on_new_rows(best: Model | None, models: Sequence[Model]) -> Model | None:
    """The model with the best test R², if it does noticeably better than this one."""
    winner = best_by("test_r2", models)
    if not best or not winner or best.test_r2 is None or winner.test_r2 is None:
        return None
    return winner if 1 - winner.test_r2 < (1 - NOTICEABLE) * (1 - best.test_r2) else None


def nested_tests(estimates: Sequence[Estimate], extends: Mapping[str, str]) -> Iterator[Nested]:
    """Each model against the largest that it contains, and each step typed with '+' or '-'."""
    by_name = {each.name: each for each in estimates}
    by_size = sorted(
        estimates, key=lambda each: (-each.fit.parameters, -len(each.terms), each.fit.rss)
    )
    pairs = {}
    for outer in estimates:
        if before := by_name.get(extends.get(outer.name, "")):
            for small, large in ((before, outer), (outer, before)):
                if small.span < large.span:
                    pairs[small.name, large.name] = small, large
        if inner := next((other for other in by_size if other.span < outer.span), None):
            pairs[inner.name, outer.name] = inner, outer
    return (nested_test(inner, outer) for inner, outer in pairs.values())


def nested_test(inner: Estimate, outer: Estimate, added: Sequence[str] = ()) -> Nested:
    added = added or [term.name for term in outer.terms if not term.monomials <= inner.span]
    return Nested(inner.name, outer.name, tuple(added), **vars(outer.beyond(inner.fit)))


def rivals_of(study: Study, best: Estimate, estimates: Sequence[Estimate]) -> tuple[Rival, ...]:
    """Encompassing tests: does the best model really beat one that is not nested with it?"""
    others = [each for each in estimates if not (each.span <= best.span or best.span <= each.span)]
    unions = {each.name: list(dict.fromkeys([*best.terms, *each.terms])) for each in others}
    return tuple(
        Rival(rival.name, union.beyond(rival.fit).p, union.beyond(best.fit).p)
        for rival, union in zip(others, estimates_of(study, unions), strict=True)
    )


def rival_notes(best: str, rivals: Sequence[Rival]) -> Iterator[Note]:
    tested = [rival for rival in rivals if rival.p_best_adds is not None]
    beaten = [rival for rival in tested if is_significant(rival.p_best_adds)]
    if close := [rival.model for rival in tested if rival not in beaten]:
        yield Note("close_rival", f"The lead of {best} over {listed(close)} could be chance.")
    if useful := [rival.model for rival in beaten if is_significant(rival.p_rival_adds)]:
        yield Note(
            "useful_rival",
            f"{best} is ahead, but lacks something found in {listed(useful)}: try their features "
            "together.",
        )
    if clear := [rival.model for rival in beaten if rival.model not in useful]:
        yield Note("clear_win", f"{best} clearly beats {listed(clear)}.")
