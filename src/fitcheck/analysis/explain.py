"""What does each column do to the target?"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Unpack

import numpy as np
import pandas as pd

from fitcheck.analysis.advice.doubts import in_context
from fitcheck.analysis.advice.evidence import Evidence
from fitcheck.analysis.advice.mending import Addition, additions_of
from fitcheck.analysis.advice.notes import model_notes
from fitcheck.analysis.explanation.changes import Change, Mean, averages_of, changes_of
from fitcheck.analysis.explanation.inputs import Input, inputs_of
from fitcheck.analysis.explanation.lines import Line, lines_along
from fitcheck.analysis.explanation.scenarios import Scenario, scenario_of, settings_in
from fitcheck.analysis.prediction.predictor import predicted_name
from fitcheck.analysis.results.comparison import Judged, judged_by
from fitcheck.analysis.results.estimate import Estimate, estimates_of
from fitcheck.analysis.results.models import Model
from fitcheck.analysis.results.result import NOT_IN_JSON, plain
from fitcheck.analysis.results.validation import validate
from fitcheck.analysis.results.verdicts import detailed, figures_of
from fitcheck.analysis.study.options import FitOptions, checked
from fitcheck.analysis.study.plan import Request, plan_for
from fitcheck.analysis.study.recipe import scope_of, variable_in
from fitcheck.analysis.study.study import Study, open_for, studied
from fitcheck.arrays import Ints
from fitcheck.errors import FitcheckError
from fitcheck.model.absorption import MANY_LABELS
from fitcheck.model.evaluation import evaluate
from fitcheck.model.interval import Jackknife
from fitcheck.model.terms.expression import LOG_BASES
from fitcheck.model.terms.lists import Features
from fitcheck.model.terms.term import Variable
from fitcheck.notes import Note, listed, quoted
from fitcheck.reading.column import GAP_LABEL
from fitcheck.reading.options import as_texts
from fitcheck.reading.table import Data
from fitcheck.threads import serial_blas


@dataclass(frozen=True)
class Explanation(Judged):
    """Averages over the fitted rows, or over those of each label of `per`."""

    per: str | None
    model: Model
    changes: tuple[Change, ...]
    means: tuple[Mean, ...]
    scenarios: tuple[Scenario, ...]
    additions: tuple[Addition, ...]
    notes: tuple[Note, ...]
    predicts: str = field(metadata=NOT_IN_JSON)
    """The target in its own units."""
    log_base: float | None = field(metadata=NOT_IN_JSON)
    _fitted: tuple[Sequence[Input], Study, Estimate] = field(
        metadata=NOT_IN_JSON, repr=False, compare=False
    )

    def lines(self, column: str) -> tuple[list[Line], bool]:
        """Along a column of numbers, and whether those are dates."""
        subject = next(each for each in self._fitted[0] if each.name == column)
        with serial_blas():
            return lines_along(subject, *self._fitted), subject.column.kind == "date"

    def records(self) -> list[dict[str, Any]]:
        kinds = {"change": self.changes, "mean": self.means, "scenario": self.scenarios}
        rows = [{"kind": kind, **plain(row, ["doubts"])} for kind in kinds for row in kinds[kind]]
        keys = dict.fromkeys(key for row in rows for key in row)
        return [keys | row for row in rows]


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
        plan, made = plan_for(request, reader, chosen, also)
    study = studied(plan, made, chosen)
    (estimate,) = estimates = estimates_of(study, study.plan.models)
    validation = validate(study, [estimate.fit])
    jackknife = Jackknife(study.structure, study.errors, study.qr.intercept)
    figures = figures_of(estimates, validation)[0]
    model, mended = detailed(figures, Evidence.of(study, estimate), jackknife)
    (model,) = in_context(study, [model], None)
    codes, groups = _groups(study, by) if by else (None, [None])
    averages = averages_of(study, estimate, codes)
    inputs = list(inputs_of(study, estimate.fit, estimate.terms))
    effects = dict(zip(estimate.terms, model.effects, strict=True))
    # That a flagged product may matter after all is no doubt about the average of its parts.
    doubts = {
        t: e.doubts if t.is_plain or e.verdict == "fragile" else () for t, e in effects.items()
    }
    found = {
        each.name: changes_of(each, averages, groups, sum(map(doubts.__getitem__, each.terms), ()))
        for each in inputs
        if not by or by not in [each.source, *each.made]
    }
    outcomes = [scenario_of(*pair, study, averages, groups) for pair in wanted.items()]
    notes = [note for _, own in outcomes for note in own]
    if untold := listed(name for name, (changes, _) in found.items() if not changes):
        notes.append(
            Note("not_explained", f"The data cannot tell what a change in {untold} alone would do.")
        )
    return Explanation(
        **judged_by(study, validation.test),
        per=by.name if by else None,
        model=model,
        changes=tuple(each for changes, _ in found.values() for each in changes),
        means=tuple(each for _, means in found.values() for each in means),
        scenarios=tuple(each for scenarios, _ in outcomes for each in scenarios),
        additions=additions_of(mended),
        notes=(*notes, *model_notes(study, [model]), *validation.notes, *study.notes),
        predicts=predicted_name(study.frame.target),
        log_base=LOG_BASES.get(study.frame.target.expression.operation),
        _fitted=(inputs, study, estimate),
    )


def _groups(study: Study, by: Variable) -> tuple[Ints, Sequence[str | None]]:
    """The code of each fitted row, and the label of each code."""
    column = study.made.columns.get(by) or evaluate(by, study.made.table)
    values = np.nan_to_num(column.values[study.frame.rows], nan=GAP_LABEL)
    if len(labels := pd.unique(values)) > MANY_LABELS:
        raise FitcheckError(
            f"--per {quoted(by.name)} has {len(labels):,} labels, over the limit of {MANY_LABELS}.",
            "Name a column of fewer, or a condition such as x>10.",
        )
    in_order = column.in_order(labels.tolist())
    return pd.Index(in_order).get_indexer(pd.Index(values)), list(map(column.label, in_order))
