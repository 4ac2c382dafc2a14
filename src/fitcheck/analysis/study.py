"""The step that every fitting command shares: from a table and named models to one factor."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import Literal, cast

from fitcheck.analysis.checking import whole_number
from fitcheck.analysis.counts import RowCounts, count_rows, require_numbers
from fitcheck.errors import FitcheckError
from fitcheck.model.design import Design
from fitcheck.model.factor import Factor, factor_of
from fitcheck.model.fit import fit_of
from fitcheck.model.folding import Folded, Kept, fold_table
from fitcheck.model.parsing import Features, Spec, parse_models, parse_target
from fitcheck.model.terms import Term, plain
from fitcheck.notes import Note, counted, listed, quoted
from fitcheck.reading.column import Column
from fitcheck.reading.containers import Data
from fitcheck.reading.limits import MAX_MODEL_COLUMNS
from fitcheck.reading.names import Names
from fitcheck.reading.options import ReadOptions, as_texts
from fitcheck.reading.spool import Spool
from fitcheck.reading.table import Table, open_table
from fitcheck.reading.threads import serial_blas

MAX_FOLDS = 1_000


class FitOptions(ReadOptions, total=False):
    """The fitting and reading options, as every Python function that fits takes them."""

    weights: str | None
    intercept: bool
    cv: str | int | None
    seed: int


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
    reading = dict(options)
    weights = as_texts(reading.pop("weights", None))
    intercept = bool(reading.pop("intercept", True))
    cv = _validation(reading.pop("cv", None))
    seed = whole_number("--seed", reading.pop("seed", 0), 0)
    wanted = [str(target), *weights, *(text for _, model in models for text in as_texts(model))]
    with serial_blas(), closing(Spool[Kept]()) as kept:
        with open_table(data, wanted, cast(ReadOptions, reading)) as table:
            response = parse_target(str(target), table.names)
            weighting = [table.names.find(name) for name in weights]
            specs = parse_models(models, table.names)
            resolved, columns, skipped = _resolve(table, specs, response, weighting)
            junk = _noise_terms(noise, table.names)
            terms = [*dict.fromkeys(term for model in resolved.values() for term in model), *junk]
            by = columns[weighting[0]] if weighting else None
            design = Design(columns, terms, response, by, seed)
            folds = cv if isinstance(cv, int) else 1
            keep = kept if keep_rows or cv == "loo" else None
            folded = fold_table(table, columns, design, folds, seed, keep)
            rows, left_out = count_rows(table, folded.complete, int(folded.counts.sum()))
            notes = (*table.notes(), *skipped, *left_out)
        labels = {at: table.tallies[at].labels() for at in design.labels}
        factor = factor_of(design, folded.parts, rows.used, folded.log_weights, intercept, labels)
        _check_rows(factor, response, folds)
        yield Study(
            table.name,
            response.name,
            by.name if by else None,
            cv,
            seed,
            resolved,
            junk,
            factor,
            folded,
            kept,
            rows,
            notes,
        )


def _validation(cv: object) -> Literal["loo"] | int | None:
    if cv is None:
        return None
    if str(cv).lower() == "loo":
        return "loo"
    if str(cv).isdecimal() and len(str(cv)) < 9 and 2 <= int(str(cv)) <= MAX_FOLDS:
        return int(str(cv))
    raise FitcheckError(
        f"--cv cannot be {quoted(str(cv))}.", f"Give loo, or from 2 to {MAX_FOLDS:,} folds."
    )


def _resolve(
    table: Table, specs: Sequence[Spec], target: Term, weights: list[int]
) -> tuple[dict[str, tuple[Term, ...]], dict[int, Column], list[Note]]:
    """The models with '.' filled in, the columns that they use, and what '.' skipped."""
    reserved = {target.atoms[0].column, *weights}
    named = [term for spec in specs for term in spec.terms if term]
    used = reserved | {atom.column for term in named for atom in term.atoms}
    has_dot = any(None in spec.terms for spec in specs)
    columns = table.survey(range(len(table.names.all)) if has_dot else sorted(used), has_dot)
    require_numbers(columns[target.atoms[0].column], "target")
    for at in weights:
        require_numbers(columns[at], "weights column")
    for term in named:
        _check_term(term, columns, target)
    others = [column for at, column in columns.items() if has_dot and at not in reserved]
    rest = [plain(column.at, column.name) for column in others if not column.unusable]
    models = {
        spec.name: tuple(
            dict.fromkeys(t for term in spec.terms for t in ([term] if term else rest))
        )
        for spec in specs
    }
    skipped = _skipped([column for column in others if column.unusable])
    if not all(models.values()):
        hint = " ".join(note.message for note in skipped) or "The file needs another column."
        raise FitcheckError("No column can be a feature.", hint)
    used |= {term.atoms[0].column for term in rest}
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
    return tuple(plain(-number, name) for number, name in enumerate(unused, 1))


def _check_rows(factor: Factor, target: Term, folds: int) -> None:
    if not fit_of(replace(factor, intercept=True), []).rss:
        raise FitcheckError(
            f"The target {quoted(target.name)} is constant on the {counted(factor.n, 'row')} "
            "used, so there is nothing to explain.",
            "Choose a target that varies, or supply more rows.",
        )
    if folds > factor.n:
        raise FitcheckError(
            f"{counted(factor.n, 'row')} cannot make {folds} folds.", "Give fewer, or --cv loo."
        )
