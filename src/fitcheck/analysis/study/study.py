"""The step that every fitting command shares: from a table to a frame and its QR."""

import shlex
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from fitcheck.analysis.study.new_rows import made_like, open_new
from fitcheck.analysis.study.options import Options
from fitcheck.analysis.study.order import row_names, time_along, times_in
from fitcheck.analysis.study.plan import Plan, Request, plan_for
from fitcheck.analysis.study.recipe import Made
from fitcheck.analysis.study.selection import RowCounts, notes_on_reading, select
from fitcheck.arrays import Ints, Mask
from fitcheck.errors import FitcheckError
from fitcheck.model.covariance import Errors, usual_lags
from fitcheck.model.evaluation import evaluate
from fitcheck.model.fit import fit_of
from fitcheck.model.frame import Filling, Frame
from fitcheck.model.qr import QR, qr_of
from fitcheck.model.screening import Block
from fitcheck.model.structure import Structure
from fitcheck.model.timeline import direction_of
from fitcheck.notes import Note, counted, listed, quoted
from fitcheck.reading.table import Data, Reader, open_table

_FEW_CLUSTERS = 30


@dataclass(frozen=True, eq=False)
class Study:
    """Named models, and the rows that are complete for all of them."""

    options: Options
    plan: Plan
    made: Made
    filling: Filling
    qr: QR
    structure: Structure
    errors: Errors
    test_rows: Frame | None
    rows: RowCounts
    notes: tuple[Note, ...]
    blocks: dict[object, Block | None] = field(default_factory=dict)
    """The columns that doubts have tried, which serve every model."""

    @property
    def frame(self) -> Frame:
        """The fitted rows."""
        return self.structure.frame

    def on_rows(self, rows: Mask) -> "Study":
        """The same models on some of the fitted rows."""
        structure = replace(self.structure, frame=self.frame.take(rows))
        groups = tuple(pd.factorize(codes[rows], sort=True)[0] for codes in self.errors.groups)
        errors = replace(self.errors, groups=groups if all(map(np.any, groups)) else ())
        qr = qr_of(structure.frame, self.plan.terms, self.qr.intercept)
        return replace(self, structure=structure, errors=errors, qr=qr, blocks={})

    def line_of(self, rows: Ints | int) -> Ints:
        """Of some fitted rows."""
        return self.made.table.places.lines[self.frame.rows[rows]]

    def name_of(self, row: int) -> str:
        """A fitted row in words: 'Fiat 128 (line 19)'."""
        position = int(self.frame.rows[row])
        name, place = row_names(self.made.table, [position])[0], self.made.table.places.of(position)
        return f"{name} ({place})" if name else place


def open_for(data: Data, request: Request, options: Options) -> AbstractContextManager[Reader]:
    return open_table(data, [*request.texts, *options.texts], options.reading)


def study_of(data: Data, request: Request, options: Options) -> Study:
    with open_for(data, request, options) as reader:
        plan, made = plan_for(request, reader, options)
    del reader  # it knows where each row lies, which is no longer worth its memory
    return studied(plan, made, options)


def studied(plan: Plan, made: Made, options: Options) -> Study:
    selection = select(made, minds_gaps=options.gaps is None)
    structure = _structure(made, selection.rows, options)
    notes, test_rows = [], None
    if options.holdout:
        structure, test_rows, note = _held_out(structure, options.holdout)
        notes.append(note)
    filling = Filling.of(structure.frame, made.recipe.filled)
    structure = replace(structure, frame=filling.filled(structure.frame))
    plan = plan.marked(filling)
    errors = _errors(options, structure)
    notes += [*_filling_notes(filling), *_cluster_notes(structure, options, errors)]
    notes += [*notes_on_reading(made), *plan.notes, *selection.notes]
    qr = qr_of(structure.frame, plan.terms, options.intercept)
    rows = replace(selection.counts, used=qr.n)
    _check_size(qr, structure, rows, options)
    if options.test is not None:
        test_rows, test_notes = _rows_to_test(options.test, made, options)
        notes += test_notes
    test_rows = None if test_rows is None else filling.filled(test_rows)
    notes += _absorbed_notes(qr, plan, errors)
    return Study(options, plan, made, filling, qr, structure, errors, test_rows, rows, tuple(notes))


def _structure(made: Made, rows: Ints, options: Options) -> Structure:
    recipe = made.recipe
    frame, time = Frame(made.columns, rows, recipe.target, recipe.weights), recipe.time
    series = made.columns[recipe.series] if recipe.series else None
    if recipe.finds_time and (time := time_along(made.table, made.passes, series)):
        frame = frame.with_columns({time: evaluate(time, made.table)})
    if time and direction_of(frame.of(time)) == "level":
        time = None
    if options.errors == "hac" and recipe.finds_time and not time:
        _refuse_stray_times(made)
    return Structure(
        frame,
        seed=recipe.seed,
        clusters=recipe.clusters,
        time=time,
        series=recipe.series,
        has_own_series=bool(options.series),
        has_lags=recipe.has_lags,
    )


def _refuse_stray_times(made: Made) -> None:
    """Newey-West errors would go down the file, from one series into the next."""
    for variable, column in times_in(made.table).items():
        if not column.problem and direction_of(column.values[made.passes]) == "mixed":
            raise FitcheckError(
                f"{quoted(variable.name)} is out of order, so it is not clear how --se hac runs.",
                f"Give --time {shlex.quote(variable.name)} to go by it, or else --time none.",
            )


def _held_out(structure: Structure, holdout: float) -> tuple[Structure, Frame, Note]:
    frame = structure.frame
    count = max(round(holdout * len(frame)), 1) if holdout < 1 else int(holdout)
    is_held = structure.held_out(count)
    rows = counted(int(is_held.sum()), "row")
    if is_held.all():
        raise FitcheckError(f"--holdout takes all {rows}.", "Leave some to fit: give fewer.")
    message = f"Held out {rows} at random; --seed picks others."
    if structure.unit:
        message = f"Held out {rows}, in whole clusters of {structure.unit.name}."
        message += " With --series, it takes the last periods." if structure.time else ""
    elif structure.is_in_order:
        message = (
            f"Held out the last {rows}{f' by {structure.time.name}' if structure.time else ''}."
        )
    fitted = replace(structure, frame=frame.take(~is_held))
    return fitted, frame.take(is_held), Note("held_out", message)


def _rows_to_test(data: Data, first: Made, options: Options) -> tuple[Frame, list[Note]]:
    with open_new(data, first, options.reading) as reader:
        made = made_like(first, reader, needs_target=True)
        selection = select(made)
    notes = [*selection.notes, *made.notes, *made.table.left_out]
    frame = Frame(made.columns, selection.rows, made.recipe.target)
    return frame, [Note(note.code, f"In the test rows: {note.message}") for note in notes]


def _errors(options: Options, structure: Structure) -> Errors:
    if options.errors == "cluster":
        for variable, codes in zip(structure.clusters, structure.cluster_codes, strict=True):
            if not codes.any():
                raise FitcheckError(
                    f"All rows are in one cluster of {quoted(variable.name)}.",
                    "Clustered errors need several: leave it out of --cluster.",
                )
        return Errors("cluster", 0, structure.cluster_codes)
    if options.errors != "hac":
        return Errors(options.errors)
    periods = (structure.periods,) if structure.times_repeat else ()
    count = int(periods[0].max()) + 1 if periods else len(structure.frame)
    if options.lags and options.lags >= count:
        raise FitcheckError(
            f"--lags {options.lags} is too many for {count:,} times.", "Give fewer."
        )
    return Errors("hac", usual_lags(count) if options.lags is None else options.lags, periods)


def _filling_notes(filling: Filling) -> Iterator[Note]:
    if names := listed(variable.name for variable in filling.with_gaps):
        yield Note(
            "gaps_filled",
            f"Kept the rows with gaps in {names}: a gap is a label, or the mean with a marker.",
        )


def _cluster_notes(structure: Structure, options: Options, errors: Errors) -> Iterator[Note]:
    if options.time and structure.times_repeat and not (structure.series or errors.groups):
        message = f"{options.time} repeats. If the rows are several series, name them in --series."
        yield Note("repeated_times", message)
    if 0 < errors.group_count < _FEW_CLUSTERS:
        groups = counted(errors.group_count, "cluster" if errors.kind == "cluster" else "period")
        yield Note("few_clusters", f"With only {groups}, these errors tend to be too small.")


def _absorbed_notes(qr: QR, plan: Plan, errors: Errors) -> Iterator[Note]:
    """With what is used where no exact figure can be had."""
    if not (terms := list(filter(qr.absorbs, plan.terms))):
        return
    sizes = (f"{t.name} ({len(qr.design.factors[t.ascending[0]]):,} labels)" for t in terms)
    message = f"Absorbed {listed(sizes)}: fitted in full, but without coefficients"
    message += "." if errors.kind == "classical" else ", and tested by the classical F."
    most = max(sum(map(qr.absorbs, model)) for model in plan.models.values())
    if most > 1:
        message += " Leverage takes their labels to be evenly crossed."
    if most > 2:
        message += " Their degrees of freedom are counted by pairs, and may be a little high."
    yield Note("absorbed", message)


def _check_size(qr: QR, structure: Structure, rows: RowCounts, options: Options) -> None:
    if not fit_of(replace(qr, intercept=True), []).rss:
        gaps = f" Gaps are in {rows.causes}." if rows.missing else ""
        raise FitcheckError(
            f"The target {quoted(structure.frame.target.name)} is constant on the "
            f"{counted(qr.n, 'row')} used, so there is nothing to explain.{gaps}",
            "Choose a target that varies, or supply more rows.",
        )
    if (cv := options.cv) and (2 if cv == "loo" else cv) > structure.unit_count:
        unit = "cluster" if structure.unit else "period" if structure.is_panel else "row"
        units = counted(structure.unit_count, unit)
        raise FitcheckError(f"{units} cannot make {cv} folds.", "Give fewer, or --cv loo.")
