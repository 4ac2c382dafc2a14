"""What does each column do to the target?"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar, Unpack

import numpy as np
import pandas as pd

from fitcheck.analysis.advice.candidates import operand, uses
from fitcheck.analysis.advice.mending import Addition, additions_of
from fitcheck.analysis.advice.notes import model_notes
from fitcheck.analysis.explanation.averages import Averages
from fitcheck.analysis.explanation.changes import Change, Input, Mean, changes_of, inputs_of
from fitcheck.analysis.explanation.joint import joint_changes
from fitcheck.analysis.explanation.lines import Line, as_drawn, lines_along, turn_of
from fitcheck.analysis.explanation.scenarios import Scenario, scenario_of, settings_in
from fitcheck.analysis.predicted_rows import predicted_name
from fitcheck.analysis.results.models import Model
from fitcheck.analysis.results.result import NOT_IN_JSON, plain
from fitcheck.analysis.results.setting import Judged, judged_by
from fitcheck.analysis.results.verdicts import only_model
from fitcheck.analysis.study.options import FitOptions, checked
from fitcheck.analysis.study.plan import Request, plan_for
from fitcheck.analysis.study.recipe import remade, scope_of, variable_in
from fitcheck.analysis.study.study import open_for, studied
from fitcheck.errors import FitcheckError
from fitcheck.model.absorption import MANY_LABELS, is_nested
from fitcheck.model.terms.expression import LOG_BASES
from fitcheck.model.terms.lists import Features
from fitcheck.model.terms.term import Variable
from fitcheck.notes import Note, listed, quoted
from fitcheck.reading.column import GAP_LABEL
from fitcheck.reading.options import as_texts
from fitcheck.reading.table import Data
from fitcheck.threads import serial_blas

F = TypeVar("F", Change, Mean)
Found = Mapping[Input, tuple[list[Change], list[Mean]]]


@dataclass(frozen=True)
class Explanation(Judged):
    """Averages over the fitted rows, or over those of each label of `per`."""

    per: str | None
    model: Model
    changes: tuple[Change, ...]
    joint: tuple[Change, ...]
    means: tuple[Mean, ...]
    scenarios: tuple[Scenario, ...]
    additions: tuple[Addition, ...]
    notes: tuple[Note, ...]
    predicts: str = field(metadata=NOT_IN_JSON)
    """The target in its own units."""
    log_base: float | None = field(metadata=NOT_IN_JSON)
    _fitted: tuple[Sequence[Input], Averages] = field(
        metadata=NOT_IN_JSON, repr=False, compare=False
    )

    def lines(self, column: str) -> tuple[list[Line], str, bool]:
        """Along a column of numbers; the name of their axis; and whether it holds dates."""
        inputs, whole = self._fitted
        with serial_blas():
            subject = as_drawn(next(each for each in inputs if each.node.text == column), whole)
            lines = list(lines_along(subject, inputs, whole))
        return lines, subject.node.text, subject.column.kind == "date"

    def records(self) -> list[dict[str, Any]]:
        kinds: dict[str, Sequence[object]] = {"change": self.changes, "joint": self.joint}
        kinds |= {"mean": self.means, "scenario": self.scenarios}
        rows = [
            {"kind": kind, **plain(row, ["doubts", "Mean.p"])}
            for kind in kinds
            for row in kinds[kind]
        ]
        keys = dict.fromkeys(
            ["kind", "column", "set", "per", "change", "label", *(k for row in rows for k in row)]
        )
        return [keys | row for row in rows]

    def unasked(self) -> Collection[str]:
        return [*super().unasked(), "Mean.p"]


@serial_blas()
def explain(
    data: Data,
    target: str,
    features: Features = ".",
    *,
    per: str | None = None,
    set: str | Iterable[str] | None = None,
    **options: Unpack[FitOptions],
) -> Explanation:
    """The average change in the target that goes with each column, and with each scenario.

    `per` averages within each label of a column. Each of `set` is a scenario, as "a=a*1.2,b=0".
    """
    chosen, request = checked(options), Request(str(target), [(None, features)])
    with open_for(data, request, chosen) as reader:
        scope = scope_of(reader.names, chosen)
        by = None if per is None else variable_in(scope, str(per))
        wanted = {text: settings_in(text, scope) for text in as_texts(set)}
        nodes = [node for settings in wanted.values() for node in settings.values()]
        also = [key for node in nodes + ([by.expression] if by else []) for key in node.columns()]
        study = studied(*plan_for(request, reader, chosen, also), chosen)
    model, mended, validation = only_model(study)
    whole = Averages.of(study, mended.original.estimate)
    averages, inputs = _per(by, whole) if by else whole, inputs_of(whole)
    found = {each: changes_of(each, averages) for each in inputs if not _is_split_by(each, by)}
    outcomes = [each for pair in wanted.items() for each in scenario_of(*pair, averages)]
    notes = [*(each for each in outcomes if isinstance(each, Note)), *_notes(averages, found)]
    notes += _same_slopes(by, averages) if by else []
    changes: list[Change] = []
    means: list[Mean] = []
    for subject, (own, levels) in found.items():
        if subject.is_nested(study):
            own, levels = list(map(_without_errors, own)), list(map(_without_errors, levels))
        own = _described(own, subject, list(found), whole)
        changes += (_judged(each, subject, model, averages) for each in own)
        means += levels
    joint = dict(joint_changes(inputs, averages))
    return Explanation(
        **judged_by(study, validation.test),
        per=by.name if by else None,
        model=model,
        changes=tuple(changes),
        joint=tuple(_judged(c, each, model, averages) for each in joint for c in joint[each]),
        means=tuple(means),
        scenarios=tuple(each for each in outcomes if isinstance(each, Scenario)),
        additions=additions_of(mended),
        notes=(*notes, *model_notes(study, [model]), *validation.notes, *study.notes),
        predicts=predicted_name(study.frame.target),
        log_base=LOG_BASES.get(study.frame.target.expression.operation),
        _fitted=([*inputs, *joint], whole),
    )


def _per(by: Variable, whole: Averages) -> Averages:
    column = remade(whole.study.made, [by])[by]
    values = np.nan_to_num(column.values[whole.study.frame.rows], nan=GAP_LABEL)
    if len(labels := column.in_order(pd.unique(values)[: MANY_LABELS + 1].tolist())) > MANY_LABELS:
        raise FitcheckError(
            f"--per {quoted(by.name)} has more than the limit of {MANY_LABELS} labels.",
            "Name a column of fewer, or a condition such as x>10.",
        )
    codes = pd.Index(labels).get_indexer(pd.Index(values))
    return replace(whole, codes=codes, groups=list(map(column.label, labels)))


def _is_split_by(subject: Input, by: Variable | None) -> bool:
    """A number still has a slope on each side of a condition."""
    if not by or subject.node not in by.expression.nodes():
        return False
    return bool(subject.labels) or by.expression.operation in ("column", "cat")


def _described(
    changes: Sequence[Change], subject: Input, inputs: Sequence[Input], whole: Averages
) -> list[Change]:
    partners = _partners(subject, inputs)
    is_curved = subject.node.text in partners and subject.column.kind == "number"
    turn = turn_of(subject, whole) if changes and is_curved and not changes[0].per else None
    return [replace(each, depends_on=partners, turn=turn) for each in changes]


def _without_errors(figure: F) -> F:
    return replace(figure, se=None, low=None, high=None, p=None)


def _judged(change: Change, subject: Input, model: Model, averages: Averages) -> Change:
    """With the doubts about its features. A slope that one cluster has to itself has no error."""
    effects = dict(zip(averages.estimate.terms, model.effects, strict=True))
    # That a flagged product may matter after all is no doubt about the average of its parts.
    doubted = (effects[t] for t in subject.terms if t.is_plain or effects[t].verdict == "fragile")
    change = replace(change, doubts=tuple(doubt for each in doubted for doubt in each.doubts))
    is_untested = change.per and any(effects[t].verdict == "undefined" for t in subject.terms)
    if is_untested and any(
        is_nested(averages.codes, each) for each in averages.study.errors.groups
    ):
        return _without_errors(change)
    return change


def _partners(subject: Input, inputs: Iterable[Input]) -> tuple[str, ...]:
    """The inputs that share a product with it, and itself under a power."""
    products = {term for term in subject.terms if len(term.variables) > 1}
    has_power = any(not term.is_plain for term in set(subject.terms) - products)
    others = (each for each in inputs if each is not subject and products.intersection(each.terms))
    return tuple(each.node.text for each in [*others, *([subject] if has_power else [])])


def _same_slopes(by: Variable, averages: Averages) -> Iterator[Note]:
    """Or a slope of all rows could pass for each group's own."""
    terms, design = averages.estimate.terms, averages.design
    others = [t.variables[0] for t in terms if t.is_plain and not uses(t, by)]
    if others and all(term.is_plain for term in terms if uses(term, by)):
        column = averages.study.made.table.columns[by.column]
        is_number = not (column.is_categorical or by.expression.arguments)
        example = operand(next((each for each in others if each in design.scaling), others[0]))
        labels = f"cat({operand(by)})" if is_number else operand(by)
        message = (
            f"This model has no effect that varies with {by.name}. For slopes of their own, add a "
            f"product such as {example}*{labels}."
        )
        yield Note("same_slopes", message)


def _notes(averages: Averages, found: Found) -> Iterator[Note]:
    counts = {each: len(changes) for each, (changes, _) in found.items()}
    if untold := listed(each.node.text for each in found if not counts[each]):
        yield Note("not_explained", f"The data cannot tell any change of {untold} alone.")
    wanted = {each: len(averages.groups) * max(len(each.labels) - 1, 1) for each in found}
    if partly := listed(each.node.text for each in found if 0 < counts[each] < wanted[each]):
        yield Note("not_explained", f"The data cannot tell some changes of {partly}.")
    own = set(averages.study.frame.target.expression.columns())
    lagged = (each.node for each in found if each.node.has_lag)
    if lags := listed(node.text for node in lagged if own.intersection(node.columns())):
        yield Note(
            "short_run", f"With {lags} held as it is, these changes are the first step only."
        )
