"""From typed models to their terms, and the recipe that makes their rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, islice

from fitcheck.analysis.study.checking import whole_number
from fitcheck.analysis.study.other_columns import OtherColumns
from fitcheck.analysis.study.shaping import Shaping, require_numbers
from fitcheck.errors import FitcheckError
from fitcheck.model.rows.recipe import Recipe
from fitcheck.model.terms.expression import Expression, column_node
from fitcheck.model.terms.lists import Features, NamedModel, parse_models
from fitcheck.model.terms.term import Term, Variable, plain_term, variable_of
from fitcheck.model.terms.tokens import Scope
from fitcheck.notes import quoted
from fitcheck.reading.column import Column
from fitcheck.reading.limits import MAX_MODEL_COLUMNS, too_many_columns


@dataclass(frozen=True)
class Request:
    """What a command asks to have fitted, as it was typed."""

    target: str
    models: Sequence[tuple[str | None, Features]]
    keep: Features | None = None
    noise: int = 0
    keeps_rows: bool = False
    """Whether the command itself goes through the fitted rows again."""


@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    models: dict[str, tuple[Term, ...]]
    extends: dict[str, str]
    """For each model that began with '+', the one before it."""
    keep: tuple[Term, ...]
    noise: tuple[Term, ...]

    @property
    def terms(self) -> list[Term]:
        in_models = (term for terms in self.models.values() for term in terms)
        return list(dict.fromkeys([*in_models, *self.keep, *self.noise]))


def plan_for(request: Request, shaping: Shaping, others: OtherColumns) -> Plan:
    scope, target = shaping.scope, shaping.variable(request.target)
    typed = parse_models(request.models, scope)
    kept = []
    if request.keep is not None and len(request.keep):  # it may be a pandas Index
        kept = parse_models([("keep", request.keep)], scope)
    steps = [step for model in [*typed, *kept] for step in model.steps]
    has_dot = any(step.term is None for step in steps)
    if has_dot and len(scope.names.all) > 2 * MAX_MODEL_COLUMNS:  # too many even to survey
        raise too_many_columns()
    named = list(dict.fromkeys(step.term for step in steps if step.term))
    columns = shaping.survey(
        [target, *(each for term in named for each in term.variables)], has_dot
    )
    rest = _other_terms(columns, target, shaping, others) if has_dot else []
    models = {model.name: _terms(model, rest, others) for model in typed}
    keep = kept[0].terms(rest) if kept else ()
    noise = _noise_terms(request.noise, scope)
    terms = dict.fromkeys([*(term for model in models.values() for term in model), *keep, *noise])
    features = list(dict.fromkeys(each for term in terms for each in term.variables))
    recipe = shaping.recipe(columns, target, features)
    require_numbers(recipe, target, "target")
    for term in terms:
        _check_term(term, recipe)
    extends = {model.name: model.extends for model in typed if model.extends}
    return Plan(recipe, models, extends, keep, noise)


def _other_terms(
    columns: dict[int, Column], target: Variable, shaping: Shaping, others: OtherColumns
) -> list[Term]:
    """The file's columns and the defined ones, but for those that have another role."""
    roles = [target, *filter(None, [shaping.weights, shaping.cluster])]
    reserved = {position for role in roles for position in role.expression.columns()}
    free = [column for position, column in columns.items() if position not in reserved]
    usable = others.usable(free, target.expression.columns())
    nodes = [column_node(column.position, column.name) for column in usable]
    nodes += [n for n in shaping.scope.defined.values() if reserved.isdisjoint(n.columns(False))]
    return [plain_term(variable_of(node)) for node in nodes]


def _terms(model: NamedModel, rest: Sequence[Term], others: OtherColumns) -> tuple[Term, ...]:
    terms = model.terms(rest)
    if not terms and any(step.term is None for step in model.steps):
        hint = " ".join(note.message for note in others.notes()) or "Name at least one."
        raise FitcheckError("No column is left to be a feature.", hint)
    return terms


def _check_term(term: Term, recipe: Recipe) -> None:
    target = set(recipe.columns_of([recipe.target], lagged=False))
    for variable, power in term.ascending[-1]:
        if target and target.issubset(recipe.columns_of([variable], lagged=False)):
            name = recipe.columns[min(target)].name if len(target) == 1 else recipe.target.name
            raise FitcheckError(
                f"{quoted(name)} is the target, so it cannot be a feature too.",
                f"Remove {quoted(term.name)} from the model.",
            )
        if power > 1 and variable in recipe.labelled:
            raise FitcheckError(
                f"{term.name} needs numbers, but {quoted(variable.name)} holds labels.",
                "Use it as it is.",
            )


def _noise_terms(wanted: int, scope: Scope) -> tuple[Term, ...]:
    """noise1, noise2 and so on, passing over any such name in the file."""
    wanted = whole_number("--noise", wanted, 0, MAX_MODEL_COLUMNS)
    unused = (name for number in count(1) if not scope.has(name := f"noise{number}"))
    return tuple(
        plain_term(variable_of(Expression("noise", (), number, name)))
        for number, name in enumerate(islice(unused, wanted), 1)
    )
