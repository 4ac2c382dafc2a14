"""The step that every fitting command shares: one pass from a table to a factor and a sample."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from fitcheck.analysis.study.counts import RowCounts, count_rows, refuse_costly_gaps
from fitcheck.analysis.study.options import Holdout, Options
from fitcheck.analysis.study.other_columns import OtherColumns
from fitcheck.analysis.study.plan import Plan, Request, plan_for
from fitcheck.analysis.study.second_table import rows_to_test
from fitcheck.analysis.study.shaping import Shaping
from fitcheck.errors import FitcheckError
from fitcheck.model.design.design import Design, design_for
from fitcheck.model.design.factor import Compressed, Factor, compress, factor_of
from fitcheck.model.design.labels import fitted_labels
from fitcheck.model.design.specification import Specification
from fitcheck.model.fit.fit import fit_of
from fitcheck.model.fit.sandwich import Errors, usual_lags
from fitcheck.model.rows.cases import Cases
from fitcheck.model.rows.filling import Filling, filling_for
from fitcheck.model.rows.sample import Sample, Sampler
from fitcheck.model.rows.splits import Clusters, Layout
from fitcheck.notes import Note, counted, listed, quoted
from fitcheck.reading.blocks.codebook import Codebook
from fitcheck.reading.options import as_texts
from fitcheck.reading.sources.opening import Data
from fitcheck.reading.table import open_table
from fitcheck.spool import Spool
from fitcheck.threads import serial_blas

_FEW_CLUSTERS = 30


@dataclass(frozen=True)
class Study:
    """Named models, and the rows that are complete for all of them."""

    shaping: Shaping
    plan: Plan
    factor: Factor
    layout: Layout
    errors: Errors
    sample: Sample
    fitted_rows: Spool[Cases]
    """Empty unless something needs them again."""
    test_rows: Spool[Cases] | None
    rows: RowCounts
    notes: tuple[Note, ...]

    @property
    def options(self) -> Options:
        return self.shaping.options


@contextmanager
def open_study(data: Data, request: Request, options: Options) -> Iterator[Study]:
    """The table stays open, and BLAS on one thread, until the study is closed."""
    features = (text for _, model in request.models for text in as_texts(model))
    wanted = [request.target, *features, *options.texts]
    with serial_blas(), open_table(data, wanted, options.reading) as table:
        shaping, others = Shaping(table, options), OtherColumns(table)
        study = table.read(lambda: _Pass(request, shaping, others).study())
        _check_size(study)
        if options.test is not None:
            rows, notes = rows_to_test(options.test, study.factor.specification, options.reading)
            study = replace(study, test_rows=rows, notes=(*study.notes, *notes))
        yield study


class _Pass:
    """Used rows flow through: hold out, fill gaps, keep and sample, compress."""

    def __init__(self, request: Request, shaping: Shaping, others: OtherColumns) -> None:
        self._shaping, self._others, self._options = shaping, others, shaping.options
        self._plan = plan_for(request, shaping, others)
        self._recipe = self._plan.recipe
        self._stage = shaping.stage(self._recipe, others.watched)
        needs_rows = self._options.cv or self._options.errors != "classical"
        self._keeps_rows = bool(request.keeps_rows or needs_rows)
        self._fitted: Spool[Cases] = Spool()
        self._held_out: Spool[Cases] | None = None
        self._notes: list[Note] = []
        # These are known once the last used row has gone by.
        self._rows = RowCounts(0, 0, {})
        self._left_out: list[Note] = []

    def study(self) -> Study:
        batches: Iterable[Cases] = self._used_rows()
        if self._options.holdout:
            batches = self._without_holdout(self._options.holdout, batches)
        filling = Filling()
        if self._recipe.fills_gaps:
            filling = filling_for(self._recipe, batches := Spool(batches))
        plan, clusters = _marked(self._plan, filling), Clusters(self._recipe.cluster)
        design, compressed_rows, sample = self._compress(
            plan, (clusters.numbered(filling.filled(cases)) for cases in batches)
        )
        factor = factor_of(
            self._specified(filling, design, compressed_rows),
            compressed_rows,
            self._options.intercept,
        )
        layout = self._layout(compressed_rows.n, len(clusters))
        errors = _errors(self._options, layout)
        notes = [*self._notes, *_filling_notes(filling), *_cluster_notes(layout, self._options)]
        notes += [*self._shaping.notes(self._stage), *self._others.notes(), *self._left_out]
        rows = replace(self._rows, used=compressed_rows.n)
        return Study(
            self._shaping,
            plan,
            factor,
            layout,
            errors,
            sample,
            self._fitted,
            self._held_out,
            rows,
            tuple(notes),
        )

    def _used_rows(self) -> Iterator[Cases]:
        """Ends in an error if there are none."""
        yield from self._stage.used_rows()
        self._others.check()
        self._shaping.check(self._stage)
        self._rows, self._left_out = count_rows(self._stage)
        if self._options.gaps is None:
            refuse_costly_gaps(self._stage, self._rows)

    def _without_holdout(self, holdout: Holdout, batches: Iterable[Cases]) -> Iterator[Cases]:
        clusters = Clusters(self._recipe.cluster)
        every = Spool(map(clusters.numbered, batches))
        layout = self._layout(self._rows.used, len(clusters))
        self._held_out, count = Spool(), 0
        for cases, is_held in layout.held_out(holdout.rows_of(layout.rows), every):
            count += int(np.count_nonzero(is_held))
            if is_held.any():
                self._held_out.append(cases.take(np.flatnonzero(is_held)))
            if not is_held.all():
                yield cases.take(np.flatnonzero(~is_held))
        if count == layout.rows:
            raise FitcheckError(
                f"--holdout takes all {counted(count, 'row')}.", "Leave some to fit: give fewer."
            )
        self._notes.append(_holdout_note(count, layout))

    def _compress(self, plan: Plan, batches: Iterator[Cases]) -> tuple[Design, Compressed, Sample]:
        first = next(batches)
        design = design_for(plan.terms, self._recipe, first)
        labelled = [each for each in self._recipe.features if each in design.labelled]
        numeric = [*design.scaling, *filter(None, [design.weights])]
        sampler = Sampler(numeric, labelled, self._options.seed)

        def watched() -> Iterator[Cases]:
            for cases in chain([first], batches):
                sampler.add(cases)
                if self._keeps_rows:
                    self._fitted.append(cases)
                yield cases

        return design, compress(design, watched()), sampler.finish()

    def _specified(
        self, filling: Filling, design: Design, compressed_rows: Compressed
    ) -> Specification:
        tallies = self._shaping.table.tallies
        keys = {key: book.keys.items for key, book in tallies.items() if isinstance(book, Codebook)}
        recipe = replace(self._recipe, known_labels=keys, history=self._stage.maker.history)
        labels = fitted_labels(self._recipe, design, compressed_rows.parts, tallies)
        return Specification(recipe, filling, design, labels)

    def _layout(self, rows: int, clusters: int) -> Layout:
        recipe, direction = self._recipe, self._stage.clock.direction
        return Layout(
            rows,
            self._options.seed,
            recipe.cluster,
            clusters,
            time=recipe.time if direction.is_one_way else None,
            newest_first=direction.is_one_way and direction.falls,
            times_repeat=direction.is_one_way and direction.repeats,
            has_lags=recipe.has_lags,
        )


def _marked(plan: Plan, filling: Filling) -> Plan:
    if not filling.markers:
        return plan
    models = {name: tuple(map(filling.marked, terms)) for name, terms in plan.models.items()}
    return replace(plan, models=models, keep=tuple(map(filling.marked, plan.keep)))


def _errors(options: Options, layout: Layout) -> Errors:
    if layout.cluster and layout.clusters < 2 and options.errors == "cluster":
        raise FitcheckError(
            f"All rows are in one cluster of {quoted(layout.cluster.name)}.",
            "Clustered errors need several: leave out --cluster.",
        )
    if options.errors != "hac":
        return Errors(options.errors)
    if layout.time and layout.times_repeat:
        raise FitcheckError(
            f"Newey-West errors need one row for each time, but {layout.time.name} repeats.",
            "For several series give --cluster instead, or --time none to go by the rows.",
        )
    lags = usual_lags(layout.rows) if options.lags is None else options.lags
    if options.lags and lags >= layout.rows:
        raise FitcheckError(f"--lags {lags} is too many for {layout.rows:,} rows.", "Give fewer.")
    return Errors("hac", lags)


def _holdout_note(count: int, layout: Layout) -> Note:
    rows = counted(count, "row")
    if layout.cluster:
        return Note("held_out", f"Held out {rows}, in whole clusters of {layout.cluster.name}.")
    if layout.is_in_order:
        order = f" by {layout.time.name}" if layout.time else ""
        return Note("held_out", f"Held out the last {rows}{order}.")
    return Note("held_out", f"Held out {rows} at random; --seed picks others.")


def _filling_notes(filling: Filling) -> Iterator[Note]:
    if names := listed(variable.name for variable in filling.with_gaps):
        yield Note(
            "gaps_filled",
            f"Kept the rows with gaps in {names}: a gap is a label, or the mean with a marker.",
        )


def _cluster_notes(layout: Layout, options: Options) -> Iterator[Note]:
    if options.time and layout.times_repeat and not layout.cluster:
        message = f"{options.time} repeats. If the rows are several series, name them in --cluster."
        yield Note("repeated_times", message)
    if options.errors == "cluster" and layout.clusters < _FEW_CLUSTERS:
        yield Note(
            "few_clusters",
            f"With only {layout.clusters} clusters, clustered errors tend to be too small.",
        )


def _check_size(study: Study) -> None:
    factor, layout, cv = study.factor, study.layout, study.options.cv
    if not fit_of(replace(factor, intercept=True), []).rss:
        gaps = f" Gaps are in {study.rows.causes}." if study.rows.missing else ""
        raise FitcheckError(
            f"The target {quoted(factor.design.target.name)} is constant on the "
            f"{counted(factor.n, 'row')} used, so there is nothing to explain.{gaps}",
            "Choose a target that varies, or supply more rows.",
        )
    units = counted(layout.clusters, "cluster") if layout.cluster else counted(factor.n, "row")
    if cv and (2 if cv == "loo" else cv) > (layout.clusters or factor.n):
        raise FitcheckError(f"{units} cannot make {cv} folds.", "Give fewer, or --cv loo.")
