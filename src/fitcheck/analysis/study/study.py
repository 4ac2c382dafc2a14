"""The step that every fitting command shares: from a table to a frame and its QR."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace

from fitcheck.analysis.study.new_rows import made_like, open_new
from fitcheck.analysis.study.options import Holdout, Options
from fitcheck.analysis.study.plan import Plan, Request, plan_for
from fitcheck.analysis.study.recipe import Made, time_along
from fitcheck.analysis.study.selection import RowCounts, notes_on_reading, select
from fitcheck.arrays import Floats, Ints
from fitcheck.errors import FitcheckError
from fitcheck.model.covariance import Errors, usual_lags
from fitcheck.model.evaluation import evaluate
from fitcheck.model.fit import fit_of
from fitcheck.model.frame import Filling, Frame
from fitcheck.model.qr import QR, qr_of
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
    products: dict[object, tuple[Floats, Floats]] = field(default_factory=dict)
    """Of further columns with the design, which serve every fit."""

    @property
    def frame(self) -> Frame:
        """The fitted rows."""
        return self.structure.frame

    def line_of(self, rows: Ints) -> Ints:
        """Of some fitted rows."""
        return self.made.table.places.lines[self.frame.rows[rows]]


def open_for(data: Data, request: Request, options: Options) -> AbstractContextManager[Reader]:
    return open_table(data, [*request.texts, *options.texts], options.reading)


def study_of(data: Data, request: Request, options: Options) -> Study:
    with open_for(data, request, options) as reader:
        plan, made = plan_for(request, reader, options)
    del reader  # it knows where each row lies, which is no longer worth its memory
    return studied(plan, made, options)


def studied(plan: Plan, made: Made, options: Options) -> Study:
    selection = select(made, minds_gaps=options.gaps is None)
    structure = _structure(made, selection.rows)
    notes, test_rows = [], None
    if options.holdout:
        structure, test_rows, note = _held_out(structure, options.holdout)
        notes.append(note)
    filling = Filling.of(structure.frame, made.recipe.filled)
    structure, plan = (
        replace(structure, frame=filling.filled(structure.frame)),
        plan.marked(filling),
    )
    notes += [*_filling_notes(filling), *_cluster_notes(structure, options)]
    notes += [*notes_on_reading(made), *plan.notes, *selection.notes]
    qr = qr_of(structure.frame, plan.terms, options.intercept)
    rows = replace(selection.counts, used=qr.n)
    _check_size(qr, structure, rows, options)
    if options.test is not None:
        test_rows, test_notes = _rows_to_test(options.test, made, options)
        notes += test_notes
    test_rows = None if test_rows is None else filling.filled(test_rows)
    errors = _errors(options, structure)
    return Study(options, plan, made, filling, qr, structure, errors, test_rows, rows, tuple(notes))


def _structure(made: Made, rows: Ints) -> Structure:
    recipe = made.recipe
    frame, time = Frame(made.columns, rows, recipe.target, recipe.weights), recipe.time
    if recipe.finds_time and (time := time_along(made.table, made.passes)):
        frame = frame.with_columns({time: evaluate(time, made.table)})
    if time and direction_of(frame.of(time)) == "level":
        time = None
    return Structure(frame, recipe.seed, recipe.cluster, time, recipe.has_lags)


def _held_out(structure: Structure, holdout: Holdout) -> tuple[Structure, Frame, Note]:
    frame = structure.frame
    is_held = structure.held_out(holdout.rows_of(len(frame)))
    rows = counted(int(is_held.sum()), "row")
    if is_held.all():
        raise FitcheckError(f"--holdout takes all {rows}.", "Leave some to fit: give fewer.")
    message = f"Held out {rows} at random; --seed picks others."
    if structure.cluster:
        message = f"Held out {rows}, in whole clusters of {structure.cluster.name}."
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
    if structure.cluster and structure.cluster_count < 2 and options.errors == "cluster":
        raise FitcheckError(
            f"All rows are in one cluster of {quoted(structure.cluster.name)}.",
            "Clustered errors need several: leave out --cluster.",
        )
    if options.errors != "hac":
        return Errors(options.errors)
    if structure.time and structure.times_repeat:
        raise FitcheckError(
            f"Newey-West errors need one row for each time, but {structure.time.name} repeats.",
            "For several series give --cluster instead, or --time none to go by the rows.",
        )
    rows = len(structure.frame)
    if options.lags and options.lags >= rows:
        raise FitcheckError(f"--lags {options.lags} is too many for {rows:,} rows.", "Give fewer.")
    return Errors("hac", usual_lags(rows) if options.lags is None else options.lags)


def _filling_notes(filling: Filling) -> Iterator[Note]:
    if names := listed(variable.name for variable in filling.with_gaps):
        yield Note(
            "gaps_filled",
            f"Kept the rows with gaps in {names}: a gap is a label, or the mean with a marker.",
        )


def _cluster_notes(structure: Structure, options: Options) -> Iterator[Note]:
    if options.time and structure.times_repeat and not structure.cluster:
        message = f"{options.time} repeats. If the rows are several series, name them in --cluster."
        yield Note("repeated_times", message)
    if options.errors == "cluster" and structure.cluster_count < _FEW_CLUSTERS:
        yield Note(
            "few_clusters",
            f"With only {structure.cluster_count} clusters, clustered errors tend to be too small.",
        )


def _check_size(qr: QR, structure: Structure, rows: RowCounts, options: Options) -> None:
    if not fit_of(replace(qr, intercept=True), []).rss:
        gaps = f" Gaps are in {rows.causes}." if rows.missing else ""
        raise FitcheckError(
            f"The target {quoted(structure.frame.target.name)} is constant on the "
            f"{counted(qr.n, 'row')} used, so there is nothing to explain.{gaps}",
            "Choose a target that varies, or supply more rows.",
        )
    cv, clusters = options.cv, structure.cluster_count
    if cv and (2 if cv == "loo" else cv) > (clusters or qr.n):
        units = counted(clusters, "cluster") if clusters else counted(qr.n, "row")
        raise FitcheckError(f"{units} cannot make {cv} folds.", "Give fewer, or --cv loo.")
