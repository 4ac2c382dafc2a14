"""From tokens to a tree. Python's parser gives the grammar, and only ever sees placeholders."""

import ast
from collections.abc import Sequence
from functools import reduce
from itertools import islice, pairwise

from fitcheck.errors import FitcheckError
from fitcheck.model.terms.expression import ALL_NAMES, FUNCTIONS, Expression
from fitcheck.model.terms.tokens import (
    MAX_LENGTH,
    MAX_OPERATIONS,
    Scope,
    Token,
    mistake,
    spelled,
    tokens_of,
    too_long,
)
from fitcheck.notes import listed, quoted

MAX_LAG = 100_000
_WIDTH = 8
"""Each placeholder is padded to this, so that an offset in Python's tree tells its token."""
_MARKS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.Pow: "^",
    ast.USub: "negative",
    ast.Not: "not",
    ast.And: "and",
    ast.Or: "or",
    ast.Eq: "=",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
}
_ELSEWHERE = {"ln": "log", "log": "log", "c": "cat", "factor": "cat", "as.factor": "cat", "i": ""}
"""Functions as R, statsmodels or a spreadsheet name them."""
_HINT = (
    "Put awkward names in backticks and labels in quotes; a:b stands only in a list of features."
)


def parse(text: str, scope: Scope) -> Expression:
    return tree_of(tokens_of(text.strip(), scope), text.strip(), scope)


def define(scope: Scope, definition: str) -> None:
    """Add a column given as NAME=EXPRESSION."""
    name, equals, text = definition.partition("=")
    if not equals or not name.strip():
        raise FitcheckError(
            f"--define {quoted(definition)} gives no name.", "Write it as in ratio=a/b."
        )
    scope.define(name.strip().strip("`"), parse(text, scope))


def tree_of(tokens: Sequence[Token], text: str, scope: Scope) -> Expression:
    """`text` is what was typed, for errors."""
    if len(tokens) == 1 and tokens[0].kind == "operand":
        return tokens[0].node
    converter = _Converter(tokens, text, scope)
    try:
        body = ast.parse("".join(map(_placeholder, tokens)), mode="eval").body
    except SyntaxError as error:
        raise converter.misplaced((error.offset or 1) - 1) from None
    tree = converter.convert(body)
    # Defined columns and diff repeat their parts, so the tree can be far larger than the text.
    nodes = list(islice(tree.nodes(), MAX_LENGTH + 1))
    if len(nodes) > MAX_LENGTH or sum(bool(node.arguments) for node in nodes) > MAX_OPERATIONS:
        raise too_long(text)
    return tree


def _placeholder(token: Token) -> str:
    if token.kind != "mark":
        return "x".ljust(_WIDTH)
    return {"^": "**", "=": "=="}.get(token.text, token.text).ljust(_WIDTH)


class _Converter:
    """Python's tree as ours. A node that is not listed here is an error."""

    def __init__(self, tokens: Sequence[Token], text: str, scope: Scope) -> None:
        self._tokens, self._text, self._scope = tokens, text, scope

    def convert(self, node: ast.expr) -> Expression:
        first, last = node.col_offset // _WIDTH, ((node.end_col_offset or 0) - 1) // _WIDTH
        if isinstance(node, ast.Name):
            return self._tokens[first].node
        return self._operation(node)._replace(text=spelled(self._tokens[first : last + 1]))

    def misplaced(self, offset: int) -> FitcheckError:
        token = self._tokens[min(offset // _WIDTH, len(self._tokens) - 1)]
        return mistake(self._text, token.start, "this does not belong here", _HINT)

    def _operation(self, node: ast.expr) -> Expression:
        match node:
            case ast.BinOp(left, operator, right) if type(operator) in _MARKS:
                return self._applied(_MARKS[type(operator)], left, right)
            case ast.UnaryOp(ast.UAdd(), operand):
                return self.convert(operand)
            case ast.UnaryOp(operator, operand):
                return self._applied(_MARKS[type(operator)], operand)
            case ast.BoolOp(operator, values):
                return _joined(_MARKS[type(operator)], list(map(self.convert, values)))
            case ast.Compare(left, operators, others):
                pairs = zip(operators, pairwise([left, *others]), strict=True)
                return _joined("and", [self._comparison(each, *sides) for each, sides in pairs])
            case ast.Call(ast.Name(), arguments, []):
                return self._call(self._tokens[node.col_offset // _WIDTH], arguments)
            case ast.Tuple():
                problem = "one column or condition is wanted, and not a list"
                hint = "Write numbers without commas, and join conditions with 'and'."
                raise mistake(
                    self._text, self._tokens[node.col_offset // _WIDTH].start, problem, hint
                )
        raise self.misplaced(node.col_offset)

    def _applied(self, operation: str, *arguments: ast.expr) -> Expression:
        return Expression(operation, tuple(map(self.convert, arguments)))

    def _comparison(self, operator: ast.cmpop, left: ast.expr, right: ast.expr) -> Expression:
        if type(operator) in _MARKS:
            return self._applied(_MARKS[type(operator)], left, right)
        among = self._applied(
            "in", left, *(right.elts if isinstance(right, ast.Tuple) else [right])
        )
        return among if isinstance(operator, ast.In) else Expression("not", (among,))

    def _call(self, token: Token, given: list[ast.expr]) -> Expression:
        name, arguments = token.text, tuple(map(self.convert, given))
        if name in FUNCTIONS and len(arguments) == FUNCTIONS[name].arguments:
            return Expression(name, arguments)
        if name == "date" and arguments:
            return Expression(name, arguments)
        if name == "cat" and len(arguments) == 2:
            return Expression(name, (arguments[0], _as_label(arguments[1])))
        if name in ("lag", "diff") and len(arguments) <= 2:
            steps = self._steps_back(token, arguments[1:])
            earlier = Expression("lag", arguments[:1], steps, f"lag({arguments[0].text})")
            return earlier if name == "lag" else Expression("-", (arguments[0], earlier))
        if name == "adstock" and len(arguments) == 2:
            if arguments[1].operation != "number" or arguments[1].value > 1:
                problem = f"{quoted(arguments[1].text)} is not a share from 0 to 1"
                raise mistake(self._text, token.start, problem, "Write it as in adstock(x,0.6).")
            return Expression(name, arguments[:1], arguments[1].value)
        if name == "poly":
            hint = "Write it as a feature of its own, as in poly(x,3) or poly(x,3):g."
            raise mistake(self._text, token.start, "poly makes several columns", hint)
        if name in ALL_NAMES:
            raise mistake(
                self._text,
                token.start,
                f"{name} does not take these arguments",
                "Check their number.",
            )
        hint = (
            f"The functions are {listed(ALL_NAMES, 20)}. {self._scope.names.suggestion(self._text)}"
        )
        if (ours := _ELSEWHERE.get(name.removeprefix("np."))) is not None:
            inside = ",".join(each.text for each in arguments)
            is_list = len(arguments) > 1  # as R's c(a,b) is
            hint = f"Write it as {inside}." if is_list else f"Write it as {ours}({inside})."
        raise mistake(self._text, token.start, f"there is no column or function '{name}'", hint)

    def _steps_back(self, token: Token, given: tuple[Expression, ...]) -> int:
        if not given:
            return 1
        count = given[0]
        if count.operation != "number" or count.value % 1 or not 1 <= count.value <= MAX_LAG:
            problem = f"{quoted(count.text)} is not a whole number from 1 to {MAX_LAG:,}"
            raise mistake(self._text, token.start, problem, f"Write it as in {token.text}(x,2).")
        return int(count.value)


def _as_label(node: Expression) -> Expression:
    """Even if a column has that name."""
    return Expression("word", text=node.text) if node.columns() else node


def _joined(operation: str, parts: list[Expression]) -> Expression:
    return reduce(lambda left, right: Expression(operation, (left, right)), parts)
