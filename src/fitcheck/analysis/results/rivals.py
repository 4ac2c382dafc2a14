"""Encompassing tests: does the best model really beat one that is not nested with it?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fitcheck.analysis.results.estimates import Estimate, estimates_of
from fitcheck.analysis.results.models import is_significant
from fitcheck.analysis.study.study import Study
from fitcheck.notes import Note, listed


@dataclass(frozen=True)
class Rival:
    """From the fit of both models' features together: the p of what each adds to the other."""

    model: str
    p_best_adds: float | None
    p_rival_adds: float | None


def rivals_of(study: Study, best: Estimate, estimates: Sequence[Estimate]) -> tuple[Rival, ...]:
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
