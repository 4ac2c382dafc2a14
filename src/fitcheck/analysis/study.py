"""The step that every fitting command shares: from a table and named models to one factor."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import Any, Literal, cast

from fitcheck.analysis.checking import whole_number
from fitcheck.analysis.counts import RowCounts, count_rows, require_numbers
from fitcheck.analysis.options import FitOptions, Fitting, split_options
from fitcheck.errors import FitcheckError
from fitcheck.model.design import Design
from fitcheck.model.factor import Factor, factor_of
from fitcheck.model.fit import fit_of
from fitcheck.model.folding import Folded, Kept, fold_table
from fitcheck.model.parsing import Features, Spec, parse_models, parse_target
from fitcheck.model.terms import Term, column_term
from fitcheck.notes import Note, counted, listed, quoted
from fitcheck.reading.column import Column
from fitcheck.reading.limits import MAX_MODEL_COLUMNS
from fitcheck.reading.names import Names
from fitcheck.reading.options import Settings, as_texts
from fitcheck.reading.sources.opening import Data
from fitcheck.reading.table import Table, open_table
from fitcheck.spool import Spool
from fitcheck.threads import serial_blas


@dataclass(frozen=True)
class Study:
    """Named models, and the factor of the rows that are complete for all of them."""

    source: str
    target: str
    weights: str | None
    cv: Literal["loo"] | int | None
    seed: int
    models: dict[str, tuple[Term, ...]]
    noise: tuple[Term, ...]
    factor: Factor
    folded: Folded
    kept: Spool[Kept]
    rows: RowCounts
    notes: tuple[Note, ...]


@contextmanager
def open_study(
    data: Data,
    target: str,
    models: Sequence[tuple[str | None, Features]],
    options: FitOptions,
    noise: int = 0,
    keep_rows: bool = False,
) -> Iterator[Study]:
    """Read the table once. `keep_rows` holds on to the rows until the study is closed."""
    fitting, reading = split_options(options)
    wanted = [str(target), *fitting.weights, *(t for _, model in models for t in as_texts(model))]
    with serial_blas(), closing(Spool[Kept]()) as kept:
        with open_table(data, wanted, Settings.of(reading)) as table:
            keep = kept if keep_rows or fitting.cv == "loo" else None

            def job() -> tuple[Design, Any, Any, Any, Folded]:
                kept.clear()
                plan = _plan(table, str(target), models, fitting, noise)
                return *plan, fold_table(table, plan[0], fitting.folds, fitting.seed, keep)

            design, resolved, junk, skipped, folded = table.read(job)
        rows, left_out = count_rows(table, folded.complete, int(folded.counts.sum()))
        labels = {at: cast(Any, table.tallies[at]).names() for at in design.labels}
        factor = factor_of(
            design, folded.parts, rows.used, folded.log_weights, fitting.intercept, labels
        )
        _check_rows(factor, fitting.folds)
        yield Study(
            source=table.name,
            target=design.target.name,
            weights=design.weights.name if design.weights else None,
            cv=fitting.cv,
            seed=fitting.seed,
            models=resolved,
            noise=junk,
            factor=factor,
            folded=folded,
            kept=kept,
            rows=rows,
            notes=(*table.notes(table.tallies), *skipped, *left_out),
        )


def _plan(
    table: Table,
    target: str,
    models: Sequence[tuple[str | None, Features]],
    fitting: Fitting,
    noise: int,
) -> tuple[Design, dict[str, tuple[Term, ...]], tuple[Term, ...], list[Note]]:
    """The design, the models' terms, the noise terms, and notes on skipped columns."""
    response = parse_target(target, table.names)
    weights = [table.names.find(name) for name in fitting.weights]
    resolved, columns, skipped = _resolve(
        table, parse_models(models, table.names), response, weights
    )
    junk = _noise_terms(noise, table.names)
    terms = [*dict.fromkeys(term for model in resolved.values() for term in model), *junk]
    design = Design(
        columns, terms, response, columns[weights[0]] if weights else None, fitting.seed
    )
    return design, resolved, junk, skipped


def _resolve(
    table: Table, specs: Sequence[Spec], target: Term, weights: list[int]
) -> tuple[dict[str, tuple[Term, ...]], dict[int, Column], list[Note]]:
    """The models with '.' filled in, the columns that they use, and what '.' skipped."""
    reserved = {target.atoms[0].column, *weights}
    named = [term for spec in specs for term, add in spec.steps if term and add]
    used = reserved | {atom.column for term in named for atom in term.atoms}
    has_dot = any(term is None for spec in specs for term, _ in spec.steps)
    columns = table.survey(range(len(table.names.all)) if has_dot else sorted(used), has_dot)
    require_numbers(columns[target.atoms[0].column], "target")
    for at in weights:
        require_numbers(columns[at], "weights column")
    for term in named:
        _check_term(term, columns, target)
    others = [column for at, column in columns.items() if has_dot and at not in reserved]
    rest = [column_term(column.position, column.name) for column in others if not column.unusable]
    models = {spec.name: spec.terms(rest) for spec in specs}
    skipped = _skipped([column for column in others if column.unusable])
    if not all(models.values()):
        hint = " ".join(note.message for note in skipped) or "Every model needs at least one."
        raise FitcheckError("No column is left to be a feature.", hint)
    used = reserved | {atom.column for terms in models.values() for t in terms for atom in t.atoms}
    return models, {at: columns[at] for at in sorted(used)}, skipped


def _check_term(term: Term, columns: Mapping[int, Column], target: Term) -> None:
    for atom, power in term.ascending[-1]:
        column = columns[atom.column]
        if atom.column == target.atoms[0].column:
            raise FitcheckError(
                f"{quoted(column.name)} is the target, so it cannot be a feature too.",
                f"Remove {quoted(term.name)} from the model.",
            )
        if column.kind == "labels" and (atom.function or power > 1):
            raise FitcheckError(
                f"{term.name} needs numbers, but {quoted(column.name)} holds labels.",
                "Use the column as it is.",
            )


def _skipped(columns: Sequence[Column]) -> list[Note]:
    names: dict[str | None, dict[str, None]] = defaultdict(dict)
    for column in columns:
        names[column.unusable][column.name] = None
    groups = "; ".join(f"{listed(group)} ({reason})" for reason, group in names.items())
    return [Note("skipped_columns", f"Skipped {groups}.")] if columns else []


def _noise_terms(count: int, names: Names) -> tuple[Term, ...]:
    """noise1, noise2 and so on, passing over any such name in the file."""
    count = whole_number("--noise", count, 0, MAX_MODEL_COLUMNS)
    candidates = (f"noise{number}" for number in range(1, count + len(names.all) + 1))
    unused = [name for name in candidates if count and not names.matches(name)][:count]
    return tuple(column_term(-number, name) for number, name in enumerate(unused, 1))


def _check_rows(factor: Factor, folds: int) -> None:
    if not fit_of(replace(factor, intercept=True), []).rss:
        raise FitcheckError(
            f"The target {quoted(factor.design.target.name)} is constant on the "
            f"{counted(factor.n, 'row')} used, so there is nothing to explain.",
            "Choose a target that varies, or supply more rows.",
        )
    if folds > factor.n:
        raise FitcheckError(
            f"{counted(factor.n, 'row')} cannot make {folds} folds.", "Give fewer, or --cv loo."
        )
