"""The terms that a model may lack: curves, codes, products, carry-over and the calendar."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from fitcheck.analysis.advice.evidence import Evidence
from fitcheck.analysis.study.order import times_in
from fitcheck.analysis.study.recipe import remade
from fitcheck.analysis.study.study import Study
from fitcheck.arrays import Floats, largest
from fitcheck.errors import FitcheckError
from fitcheck.model import randomness
from fitcheck.model.frame import Filling, Frame
from fitcheck.model.screening import Block, Gain, Screen
from fitcheck.model.terms.lists import terms_of
from fitcheck.model.terms.term import Term, Variable
from fitcheck.model.terms.tokens import PARENTHESES, in_expression
from fitcheck.threads import ordered_map

_MOST_CODES, _ROWS_PER_CODE = 60, 3
_FIRST_ROWS, _MANY_ROWS = 4_000, 100_000
_MOST_DELAYED, _DELAY_SIGN = 3, 2
_LONGEST_DELAY, _LAG_SIGN = 14, 5


@dataclass(frozen=True)
class Candidate:
    """`holds` has the features that are tested together with it."""

    text: str
    code: str
    holds: tuple[Term, ...] = ()

    @property
    def is_of_time(self) -> bool:
        return self.code in ("season", "time_order")


def rated_candidates(
    evidence: Evidence, terms: Sequence[Term]
) -> tuple[dict[Candidate, Gain], int]:
    """For some features of a model: what each would add, and how many were looked at."""
    study, design = evidence.study, evidence.fit.qr.design
    plain = {term.variables[0]: term for term in terms if _is_one_variable(term)}
    numbers = [term for variable, term in plain.items() if variable in design.scaling]
    singles = [*_of_time(study, terms), *_codes(study, numbers), *_delayed(evidence, numbers)]
    each_of = ordered_map if len(study.frame) > _MANY_ROWS else map
    blocks = each_of(partial(_block_of, study), singles)
    made = {each: block for each, block in zip(singles, blocks, strict=True) if block}
    screen = Screen(evidence.fit, evidence.residuals)
    rated = dict(zip(made, screen.alone(list(made.values())), strict=True))
    few = {key for key, levels in design.levels.items() if len(levels) <= _MOST_CODES}
    paired = [each for each in plain if each in design.scaling or (each,) in few]
    for gain in screen.products([_block(study, each) for each in paired]):
        rated[_product(*map(plain.__getitem__, gain.variables))] = gain
    return rated, len(paired) * (len(paired) + 1) // 2 + sum(not each.is_of_time for each in made)


def _product(one: Term, other: Term) -> Candidate:
    first, second = operand(one.variables[0]), operand(other.variables[0])
    if one == other:
        return Candidate(f"{first}^2", "curve", (one,))
    return Candidate(f"{first}:{second}", "interaction", (one, other))


def with_terms(study: Study, texts: Collection[str]) -> tuple[list[Term], Frame]:
    """Some further terms, and the fitted rows with their columns. A gap costs no row here."""
    terms = [terms_of(text, study.plan.scope)[-1] for text in texts]
    variables = dict.fromkeys(each for term in terms for each in term.variables)
    new = [each for each in variables if each not in study.made.recipe.in_use]
    frame = study.frame.with_columns(remade(study.made, new))
    return terms, Filling.of(frame, [v for v in new if frame.columns[v].gaps]).filled(frame)


def clock_of(study: Study) -> Variable | None:
    """The time order, or else the file's dates or years in any order."""
    clock, target = study.structure.time, study.frame.target.expression
    if not clock and study.made.recipe.finds_time:
        times = times_in(study.made.table)
        clock = next((each for each in times if not times[each].problem), None)
    return clock if clock and {*clock.expression.columns()}.isdisjoint(target.columns()) else None


def uses(term: Term, variable: Variable) -> bool:
    columns = set(variable.expression.columns())
    return any(columns.intersection(each.expression.columns()) for each in term.variables)


def operand(variable: Variable) -> str:
    """As it must be typed inside a larger term."""
    name = variable.name
    is_closed = not variable.expression.arguments or re.fullmatch(rf"\w*(?:{PARENTHESES})?", name)
    return in_expression(name) if is_closed else f"({name})"


def _is_one_variable(term: Term) -> bool:
    return term.is_plain and term.variables[0].expression.operation != "noise"


def _of_time(study: Study, terms: Sequence[Term]) -> Iterator[Candidate]:
    if clock := clock_of(study):
        yield Candidate(operand(clock), "time_order", tuple(t for t in terms if uses(t, clock)))
        column = study.frame.columns.get(clock) or times_in(study.made.table)[clock]
        if column.kind == "date":
            some = column.values[randomness.picks(len(column.values))]
            parts = ["month", "weekday"] if (np.diff(np.unique(some)) < 28).any() else ["month"]
            parts += [] if column.is_whole else ["hour"]
            yield from (Candidate(f"{part}({clock.name})", "season") for part in parts)


def _codes(study: Study, numbers: Sequence[Term]) -> Iterator[Candidate]:
    """Such as regions 1 to 5, whose order means nothing."""
    for term in numbers:
        column = study.made.columns.get(variable := term.variables[0])
        if column and column.kind == "number" and column.is_whole:
            counts = pd.Series(study.frame.of(variable, slice(_FIRST_ROWS))).value_counts()
            if len(counts) <= _MOST_CODES:
                yield Candidate(f"cat({operand(variable)})", "codes", (term,))


def _delayed(evidence: Evidence, numbers: Sequence[Term]) -> Iterator[Candidate]:
    """A carry-over is slow to make, so the residuals must first follow a feature's last change."""
    structure, frame = evidence.study.structure, evidence.frame
    variables = {t: t.variables[0] for t in numbers if not t.variables[0].expression.has_lag}
    variables = {t: each for t, each in variables.items() if frame.columns[each].kind != "date"}
    if not variables or not (structure.is_one_series or (structure.time and structure.series)):
        return
    turn, ahead = structure.neighbours, np.empty(len(frame))
    errors = evidence.residuals.values[turn]
    ahead[turn] = np.diff(errors, append=errors[0])
    first = frame.take(turn).take(slice(_FIRST_ROWS))
    changes = np.diff([first.of(each) for each in variables.values()])
    spreads = np.array([each.std() or np.inf for each in changes])
    if found := _longer_delay(changes / spreads[:, None], np.diff(errors[:_FIRST_ROWS])):
        term = list(variables)[found[0]]
        yield Candidate(f"lag({operand(variables[term])},{found[1]})", "carry_over", (term,))
    signs = np.abs([frame.of(each) @ ahead for each in variables.values()]) / spreads
    for place in largest(signs, _MOST_DELAYED).tolist():
        if signs[place] > _DELAY_SIGN * np.linalg.norm(errors):
            term = list(variables)[place]
            yield Candidate(f"adstock({operand(variables[term])},0.5)", "carry_over", (term,))


def _longer_delay(changes: Floats, of_errors: Floats) -> tuple[int, int] | None:
    """The feature whose changes the residuals follow most clearly, and after how many steps."""
    steps = range(2, min(_LONGEST_DELAY, len(of_errors) // 4) + 1)
    signs = np.abs([changes[:, :-each] @ of_errors[each:] for each in steps])
    if signs.max(initial=0) <= _LAG_SIGN * np.linalg.norm(of_errors):
        return None
    step, feature = divmod(int(signs.argmax()), len(changes))
    return feature, steps[step]


def _block_of(study: Study, candidate: Candidate) -> Block | None:
    """None if it cannot be made, or has too few rows for its labels."""
    if (text := candidate.text) not in study.blocks:
        try:
            (term,), frame = with_terms(study, [text])
        except FitcheckError:
            return None
        block = Block(frame, term.variables[0])
        is_sparse = block.codes is not None and np.median(np.bincount(block.codes)) < _ROWS_PER_CODE
        study.blocks[text] = None if is_sparse or block.width > _MOST_CODES else block
    return study.blocks[text]


def _block(study: Study, variable: Variable) -> Block:
    block = study.blocks.get(variable) or Block(study.frame, variable, study.qr.intercept)
    study.blocks[variable] = block
    return block
