"""From one typed feature to its terms: a*b crosses, a:b multiplies, and poly has powers."""

import math
from collections.abc import Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

from fitcheck.errors import FitcheckError
from fitcheck.limits import MAX_MODEL_COLUMNS, too_many_columns
from fitcheck.model.terms.parsing import tree_of
from fitcheck.model.terms.term import Term, Variable, term_of, variable_of
from fitcheck.model.terms.tokens import Scope, Token, outer_marks, spelled, tokens_of
from fitcheck.notes import quoted

MAX_POWER = 20
_ARITHMETIC = {"+", "-", "*", "/", "^", ":"}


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
        return FitcheckError(
            f"There is no column {quoted(unknown)}.", scope.names.suggestion(unknown)
        )
    listing = ",".join(spelled(part) for part in _split(tokens, "+", "-"))
    return FitcheckError(
        f"{quoted(text)} could be a list of features or one new column.",
        f"Write {listing} for the list, or ({spelled(tokens)}) for the column.",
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
    variable = variable_of(tree_of(base, text, scope), spelled(base))
    if all(token.node.operation == "number" for token in _operands(base)):
        raise FitcheckError(
            f"There is no column {quoted(variable.name)}.", scope.names.suggestion(variable.name)
        )
    return _Piece(spelled(tokens), variable, powers)


def _whole_power(tokens: Sequence[Token]) -> int | None:
    if len(tokens) == 1 and tokens[0].node.operation == "number":
        value = tokens[0].node.value
        return int(value) if value % 1 == 0 and 1 <= value <= MAX_POWER else None
    return None
