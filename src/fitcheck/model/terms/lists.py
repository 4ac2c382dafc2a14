"""From typed models, such as "base=a*b,c" and "+poly(x,2)", to lists of terms."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import NamedTuple, TypeAlias

from fitcheck.errors import FitcheckError
from fitcheck.limits import MAX_MODEL_COLUMNS, too_many_columns
from fitcheck.model.terms.parsing import tree_of
from fitcheck.model.terms.term import Term, Variable, term_of, variable_of
from fitcheck.model.terms.tokens import (
    MAX_LENGTH,
    Scope,
    Token,
    listing_of,
    no_such_column,
    outer_marks,
    require_column,
    spelled,
    tokens_of,
)
from fitcheck.notes import quoted

Features: TypeAlias = str | Sequence[object]
"""A comma-separated list, or a list of features."""

_MOST_COMMAS = 12
"""In a header that is typed without quotes."""
MAX_POWER = 20
_ARITHMETIC = {"+", "-", "*", "/", "^", ":"}


class Step(NamedTuple):
    """A term to add or take away. None stands for every other usable column."""

    term: Term | None
    adds: bool


@dataclass(frozen=True)
class NamedModel:
    """A model as it was typed. `extends` names the model before it, if it began with '+'."""

    name: str
    steps: tuple[Step, ...]
    extends: str | None = None

    def terms(self, others: Sequence[Term]) -> tuple[Term, ...]:
        chosen: dict[Term, None] = {}
        for term, adds in self.steps:
            if term is None:
                chosen |= dict.fromkeys(others)
            elif adds:
                chosen[term] = None
            elif term in chosen or (others and term.variables[0].expression.operation == "column"):
                chosen.pop(term, None)  # '.' may have skipped it already
            else:
                raise FitcheckError(
                    f"{self.name} leaves out {quoted(term.name)}, which is not in it.",
                    f"Remove that, or write (-{term.name}) for its negative.",
                )
        return tuple(chosen)


def parse_models(models: Sequence[tuple[str | None, Features]], scope: Scope) -> list[NamedModel]:
    parsed: list[NamedModel] = []
    for number, (name, features) in enumerate(models, 1):
        if name is None and isinstance(features, str):
            name, features = _name_apart(features.strip(), scope)
        name = name or f"M{number}"
        if any(model.name == name for model in parsed):
            raise FitcheckError(f"Two models are named {quoted(name)}.", "Rename one of them.")
        parsed.append(_model(name, features, parsed[-1] if parsed else None, scope))
    return parsed


def parse_steps(features: Features, scope: Scope) -> tuple[Step, ...]:
    texts = split_list(features, scope) if isinstance(features, str) else list(map(str, features))
    if not texts:
        raise FitcheckError(
            "A model has no features.", "Name at least one, as in 'a,b', or 1 for the mean alone."
        )
    return tuple(step for text in texts for step in _steps(text.strip(), scope))


def as_typed(features: Iterable[str]) -> str:
    """Features as one comma-separated list that parses back to them."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(features)
    return text.getvalue()[:-1]


def _name_apart(text: str, scope: Scope) -> tuple[str | None, str]:
    named = re.fullmatch(r'([^=,"`]*[^=,"`<>!])=(?!=)(.*)', text, re.DOTALL)
    if named and _is_closed(named[1]) and not _opens_with_header(text, scope):
        return named[1].strip(), named[2].strip()
    return None, text


def _model(name: str, features: Features, before: NamedModel | None, scope: Scope) -> NamedModel:
    text = features.strip() if isinstance(features, str) else ""
    if not text.startswith(("+", "-")) or _opens_with_header(text, scope):
        return NamedModel(name, parse_steps(features, scope))
    if before is None:
        raise FitcheckError(
            f"The first model starts with '{text[0]}', with none before it.",
            "List its features, or start it with '.' for all of them.",
        )
    return NamedModel(name, before.steps + parse_steps(text.removeprefix("+"), scope), before.name)


def _steps(text: str, scope: Scope) -> list[Step]:
    if not scope.has(text):
        if text == "1":
            return []
        if text in ("0", "-1"):
            raise FitcheckError(
                f"There is no column {text}.", "For no intercept, give --no-intercept."
            )
        if text == ".":
            return [Step(None, True)]
        if text.startswith("-"):
            return [Step(term, False) for term in terms_of(text[1:].strip(), scope)]
    return [Step(term, True) for term in terms_of(text, scope)]


def _opens_with_header(text: str, scope: Scope) -> bool:
    return any(scope.has(first) for first in split_list(text, scope)[:1])


def split_list(text: str, scope: Scope) -> list[str]:
    """At the commas that are not inside a header, quotes or parentheses."""
    try:
        cells = next(csv.reader([" ".join(text.splitlines())]), [])
    except csv.Error as error:
        raise FitcheckError(f"Cannot read the features {quoted(text)}: {error}.") from None
    texts, start = [], 0
    while start < len(cells):
        end = _end_of_feature(cells, start, scope)
        texts.append(",".join(cells[start:end]).strip())
        start = end
    return list(filter(None, texts))


def _end_of_feature(cells: list[str], start: int, scope: Scope) -> int:
    ends = range(start + 1, len(cells) + 1)
    for end in ends[:_MOST_COMMAS]:
        if scope.has(",".join(cells[start:end])):
            return end
    for end in ends:
        run = ",".join(cells[start:end])
        if _is_closed(run) or len(run) > MAX_LENGTH:
            return end
    return start + 1


def _is_closed(text: str) -> bool:
    quotes_pair_up = text.count('"') % 2 == 0 and text.count("`") % 2 == 0
    return text.count("(") <= text.count(")") and quotes_pair_up


class _Piece(NamedTuple):
    """One factor of an interaction."""

    name: str
    variable: Variable
    powers: range


def terms_of(text: str, scope: Scope) -> list[Term]:
    tokens = tokens_of(text, scope)
    marks = {mark for _, mark in outer_marks(tokens)}
    if marks & {"+", "-"} and marks <= _ARITHMETIC:
        raise _sum_or_list(tokens, text, scope)
    sides = _split(tokens, "*")
    has_constant = any(all(t.node.operation == "number" for t in _operands(s)) for s in sides)
    if has_constant or not marks <= {"*", ":", "^"}:
        sides = [tokens]
    if 2 ** len(sides) > MAX_MODEL_COLUMNS:
        raise too_many_columns()
    pieces = [[_piece(part, text, scope) for part in _split(side, ":")] for side in sides]
    return [
        _product([piece for side in chosen for piece in side])
        for size in range(1, len(pieces) + 1)
        for chosen in combinations(pieces, size)
    ]


def _operands(tokens: Sequence[Token]) -> list[Token]:
    return [token for token in tokens if token.kind == "operand"]


def _sum_or_list(tokens: Sequence[Token], text: str, scope: Scope) -> FitcheckError:
    words = [token.text for token in _operands(tokens) if token.node.operation == "word"]
    if words:
        unknown = words[0] if len(words) < len(_operands(tokens)) else text
        return no_such_column(unknown, unknown, scope.names)
    listing, option = listing_of(spelled(tokens))
    return FitcheckError(
        f"{quoted(text)} could be a list of features or one new column.",
        f"Write {listing}{option} for the list, or ({spelled(tokens)}) for the column.",
    )


def _split(tokens: Sequence[Token], *marks: str) -> list[Sequence[Token]]:
    cuts = [position for position, mark in outer_marks(tokens) if mark in marks]
    return [tokens[start + 1 : end] for start, end in pairwise([-1, *cuts, len(tokens)])]


def _product(pieces: Sequence[_Piece]) -> Term:
    if math.prod(piece.powers[-1] + 1 for piece in pieces) > MAX_MODEL_COLUMNS:
        raise too_many_columns()
    name = ":".join(piece.name for piece in pieces)
    return term_of(name, [(piece.variable, piece.powers) for piece in pieces])


def _piece(tokens: Sequence[Token], text: str, scope: Scope) -> _Piece:
    """Whole powers stay apart from their variable, which is centred before they are taken."""
    marks = [mark for _, mark in outer_marks(tokens)]
    base, powers = tokens, range(1, 2)
    if not marks and tokens[0][:2] == ("call", "poly"):
        base, *rest = _split(tokens[2:-1], ",")
        if len(rest) != 1 or not (power := _whole_power(rest[0])):
            raise FitcheckError(
                f"The power in {quoted(text)} is not a whole number from 1 to {MAX_POWER}.",
                "Write it as in poly(x,3).",
            )
        powers = range(1, power + 1)
    elif marks == ["^"] and tokens[0].text not in ("-", "not"):
        left, right = _split(tokens, "^")
        if power := _whole_power(right):
            base, powers = left, range(power, power + 1)
    tree = tree_of(base, text, scope)
    variable = variable_of(tree, tree.text if len(base) == 1 else spelled(base))
    require_column(variable.expression, scope.names)
    return _Piece(spelled(tokens), variable, powers)


def _whole_power(tokens: Sequence[Token]) -> int | None:
    if len(tokens) == 1 and tokens[0].node.operation == "number":
        value = tokens[0].node.value
        return int(value) if value % 1 == 0 and 1 <= value <= MAX_POWER else None
    return None
