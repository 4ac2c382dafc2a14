"""From typed models to their terms."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count, islice

from fitcheck.analysis.study.options import Options
from fitcheck.analysis.study.recipe import (
    Made,
    Recipe,
    columns_in,
    make,
    read_for,
    recipe_of,
    require_numbers,
    scope_of,
)
from fitcheck.analysis.study.usable import objection_to_labels, unpromising, unusable
from fitcheck.errors import FitcheckError, whole_number
from fitcheck.limits import MAX_MODEL_COLUMNS, too_many_columns
from fitcheck.model.frame import Filling
from fitcheck.model.terms.expression import Expression, column_node
from fitcheck.model.terms.lists import Features, parse_models
from fitcheck.model.terms.term import Term, Variable, plain_term, variable_of
from fitcheck.model.terms.tokens import Scope
from fitcheck.notes import Note, listed, quoted
from fitcheck.reading.options import as_texts
from fitcheck.reading.table import Reader, Table


@dataclass(frozen=True)
class Request:
    """What a command asks to have fitted, as it was typed."""

    target: str
    models: Sequence[tuple[str | None, Features]]
    keep: Features | None = None
    noise: int = 0

    @property
    def texts(self) -> list[str]:
        return [self.target, *(text for _, model in self.models for text in as_texts(model))]


@dataclass(frozen=True)
class Plan:
    models: Mapping[str, tuple[Term, ...]]
    extends: Mapping[str, str]
    """For each model that began with '+', the one before it."""
    keep: tuple[Term, ...]
    noise: tuple[Term, ...]
    notes: tuple[Note, ...]
    scope: Scope

    @property
    def terms(self) -> list[Term]:
        in_models = (term for terms in self.models.values() for term in terms)
        return list(dict.fromkeys([*in_models, *self.keep, *self.noise]))

    def marked(self, filling: Filling) -> "Plan":
        models = {name: tuple(map(filling.marked, terms)) for name, terms in self.models.items()}
        return replace(self, models=models, keep=tuple(map(filling.marked, self.keep)))


def plan_for(
    request: Request, source: Reader | Table, options: Options, also: Sequence[int] = ()
) -> tuple[Plan, Made]:
    """Every name is checked before a row is read. `also` has further columns to read."""
    scope = scope_of(source.names, options)
    recipe = recipe_of(scope, options, request.target, ())
    typed, noise = parse_models(request.models, scope), _noise_terms(request.noise, scope)
    keep = () if request.keep is None else request.keep
    kept = parse_models([("keep", keep)], scope) if len(keep) else []  # it may be a pandas Index
    steps = [step.term for model in [*typed, *kept] for step in model.steps]
    has_dot = any(term is None for term in steps)
    named = [*filter(None, steps), *(_every_column(scope) if has_dot else ())]
    wanted = replace(recipe, features=_variables(named))
    table = source if isinstance(source, Table) else read_for(wanted, source, also)
    rest, notes = _other_terms(table, recipe, scope) if has_dot else ([], [])
    for model in typed:
        if any(step.term is None for step in model.steps) and not model.terms(rest):
            hint = " ".join(note.message for note in notes) or "Name at least one."
            raise FitcheckError("No column is left to be a feature.", hint)
    plan = Plan(
        models={model.name: model.terms(rest) for model in typed},
        extends={model.name: model.extends for model in typed if model.extends},
        keep=kept[0].terms(rest) if kept else (),
        noise=noise,
        notes=tuple(notes),
        scope=scope,
    )
    made = make(replace(recipe, features=_variables(plan.terms)), table)
    _check(plan.terms, made)
    return plan, made


def _variables(terms: Iterable[Term]) -> tuple[Variable, ...]:
    return tuple(dict.fromkeys(each for term in terms for each in term.variables))


def _every_column(scope: Scope) -> list[Term]:
    if len(scope.names.all) > 2 * MAX_MODEL_COLUMNS:  # too many even to read
        raise too_many_columns()
    nodes = (column_node(position, name) for position, name in enumerate(scope.names.all))
    return [plain_term(variable_of(node)) for node in nodes]


def _other_terms(table: Table, recipe: Recipe, scope: Scope) -> tuple[list[Term], list[Note]]:
    """The file's columns and the defined ones, but for those that have another role."""
    roles = [recipe.target, recipe.weights, *recipe.clusters, recipe.series]
    reserved = set(columns_in(filter(None, roles)))
    free = {key: column for key, column in table.columns.items() if key not in reserved}
    reasons = {key: unusable(table, key) for key in free}
    rows = min(table.columns[key].count for key in columns_in([recipe.target]))
    further = {key: unpromising(free[key], rows) for key in free if not reasons[key]}
    if not all(further.values()):
        reasons |= further
    nodes = [column_node(key, free[key].name) for key in free if not reasons[key]]
    nodes += [node for node in scope.defined.values() if reserved.isdisjoint(node.columns(False))]
    skipped: dict[str | None, list[str]] = defaultdict(list)
    for key in filter(reasons.get, free):
        skipped[reasons[key]].append(free[key].name)
    groups = "; ".join(f"{listed(names)} ({reason})" for reason, names in skipped.items())
    notes = [Note("skipped_columns", f"Skipped {groups}.")] if skipped else []
    return [plain_term(variable_of(node)) for node in nodes], notes


def _check(terms: Sequence[Term], made: Made) -> None:
    recipe = made.recipe
    require_numbers(made.columns[recipe.target], recipe.target, "target")
    target = set(columns_in([recipe.target], lagged=False))
    for term in terms:
        for variable, power in term.ascending[-1]:
            if target and target.issubset(variable.expression.columns(lagged=False)):
                own = made.table.columns[min(target)].name
                raise FitcheckError(
                    f"{quoted(own if len(target) == 1 else recipe.target.name)} is the target, so "
                    "it cannot be a feature too.",
                    f"Remove {quoted(term.name)} from the model.",
                )
            if power > 1 and made.columns[variable].is_categorical:
                raise FitcheckError(
                    f"{term.name} needs numbers, but {quoted(variable.name)} holds labels.",
                    "Use it as it is.",
                )
    for column in (made.columns[variable] for variable in recipe.features):
        if column.reference is not None and not (column.values == column.reference).any():
            problem = f"{quoted(column.name)} has no label {column.label(column.reference)}."
            raise FitcheckError(problem, "Name one of its values as the reference.")
        if column.kind == "labels" and (objection := objection_to_labels(column)):
            raise objection


def _noise_terms(wanted: int, scope: Scope) -> tuple[Term, ...]:
    """noise1, noise2 and so on, passing over any such name in the file."""
    wanted = whole_number("--noise", wanted, 0, MAX_MODEL_COLUMNS)
    unused = (name for number in count(1) if not scope.has(name := f"noise{number}"))
    return tuple(
        plain_term(variable_of(Expression("noise", (), number, name)))
        for number, name in enumerate(islice(unused, wanted), 1)
    )
