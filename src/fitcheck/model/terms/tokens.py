"""Cutting an expression into names, numbers and marks. A header wins over all but a number."""

import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from fitcheck.errors import FitcheckError
from fitcheck.model.terms.expression import ALL_NAMES, Expression, column_node
from fitcheck.notes import quoted
from fitcheck.reading.names import Names, caseless

MAX_LENGTH, MAX_OPERATIONS, MAX_DEPTH = 5_000, 200, 20
_SIGNS = r"-+*/^:(),=<>&|~"
_END = re.compile(rf"\s*(?:$|[{_SIGNS}]|!=)|\s+(?:and|or|not|in)\b", re.IGNORECASE)
"""What may follow an operand."""
_MARK = re.compile(r"[<>=!]=|<>|\*\*|&&?|\|\|?|[-+*/^:(),=<>]|(?:and|or|not\s+in|not|in)\b", re.I)
_SPELLINGS = {"==": "=", "<>": "!=", "**": "^", "&": "and", "&&": "and", "|": "or", "||": "or"}
_POWERS = {"²": 2, "³": 3}
_PREFIX = re.compile(r"[-+(]|not\b(?=\s*[^\s,)])", re.IGNORECASE)
_CALL = re.compile(r"([^\W\d][\w.]*)\s*(?=\()")
_NUMBER = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?", re.IGNORECASE)
_DATE_OR_TIME = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d)?)?|\d+:\d\d(?::\d\d)?\b")
PARENTHESES = r"\((?:[^()]|\([^()]*\))*\)"
_IN_A_FORMULA = re.compile(rf"-?(?:[^-+(]|{PARENTHESES})+")
"""A term: up to the next + or - outside parentheses."""
_QUOTED = re.compile(r"""`(?:[^`]|``)*`|"(?:[^"]|"")*"|'(?:[^']|'')*'""")


class Token(NamedTuple):
    kind: Literal["operand", "call", "mark"]
    text: str
    """In its standard spelling."""
    start: int
    node: Expression = Expression("word")


class Scope:
    """The names that an expression may use: a table's columns, and those that were defined."""

    def __init__(self, names: Names) -> None:
        self.names = names
        self.defined: dict[str, Expression] = {}
        self.longest = max(map(len, names.all), default=0)

    def define(self, name: str, expression: Expression) -> None:
        if self.has(name):
            raise FitcheckError(
                f"There is a column {quoted(name)} already.", "Give --define another name."
            )
        self.defined[caseless(name)] = expression._replace(text=name)
        self.longest = max(self.longest, len(name))

    def has(self, name: str) -> bool:
        return bool(self.names.matches(name)) or caseless(name) in self.defined

    def node(self, name: str) -> Expression:
        if defined := self.defined.get(caseless(name)):
            return defined
        position = self.names.find(name)
        return column_node(position, self.names.all[position])


def mistake(text: str, start: int, problem: str, hint: str) -> FitcheckError:
    """An error that shows the expression and the place."""
    rest = text[start:].strip()
    place = f"at {quoted(rest, 20)}" if rest else "at its end"
    return FitcheckError(f"Cannot read {quoted(text, 80)} {place}: {problem}.", hint)


def no_such_column(word: str, whole: str, names: Names) -> FitcheckError:
    place = f" in {quoted(whole)}" if whole != word else ""
    hint = names.suggestion(word)
    if word[-1:] in _POWERS and names.matches(word[:-1]):
        hint = f"Write it as {word[:-1]}^{_POWERS[word[-1]]}."
    return FitcheckError(f"There is no column {quoted(word)}{place}.", hint)


def require_column(expression: Expression, names: Names) -> None:
    """Refuse what would be the same on every row."""
    if expression.columns():
        return
    leaves = [node for node in expression.nodes() if not node.arguments]
    if heading := next((node.text for node in leaves if names.matches(node.text)), None):
        raise FitcheckError(
            f"{quoted(expression.text)} names no column.",
            f"In an expression, put the column's name in backticks: `{heading}`.",
        )
    word = next((node.text for node in leaves if node.operation == "word"), expression.text)
    raise no_such_column(word, expression.text, names)


def in_expression(name: str) -> str:
    """A column's name as it must be typed beside anything else."""
    return f"`{name}`" if _NUMBER.fullmatch(name) else name


def too_long(text: str) -> FitcheckError:
    return FitcheckError(
        f"The expression {quoted(text)} is past the limit of {MAX_LENGTH:,} characters, "
        f"{MAX_OPERATIONS} operations or {MAX_DEPTH} levels of parentheses.",
        "Make it shorter, or add it to the file as a column.",
    )


def _as_formula(text: str) -> FitcheckError:
    """The same model as R's or statsmodels' formula, as it is typed here."""
    target, _, right = (side.strip() for side in text.replace("np.", "").partition("~"))
    right, _, effects = re.sub(rf"\s*([{_SIGNS}])\s*", r"\1", right).partition("|")
    problem = (
        f"{quoted(text)} is a formula. Here the features are a list, in --models or --features."
    )
    outside = re.sub(rf"\w{PARENTHESES}", "", right)
    if re.search(r"[(/%~]", outside) or re.search(
        r"[|~\[]", effects
    ):  # these mean other things here
        return FitcheckError(problem, "Write out each term, as in a,b,a:b.")
    for effect in filter(None, effects.split("+")):  # fixest's
        right += "+" + ":".join(f"cat({name})" for name in effect.split("^"))
    features, option = listing_of(right)
    call = shlex.join(["--target", target or "y", "--models", features]) + option
    return FitcheckError(problem, f"Write it as: {call}")


def listing_of(formula: str) -> tuple[str, str]:
    """The right side of a formula as a list of features, and any option that must follow it."""
    formula = re.sub(r"\b(?:as\.factor|factor|[Cc])\(", "cat(", re.sub(r"\b[Ii]\(", "(", formula))
    terms = _IN_A_FORMULA.findall(formula)
    may_hold = "." in terms or "*" in formula  # else there is nothing for -c to take away
    kept = (each for each in terms if may_hold or each[0] != "-" or each[1:] in terms)
    features = ",".join(each for each in kept if each not in ("0", "-1"))
    return features, " --no-intercept" if "0" in terms or "-1" in terms else ""


def tokens_of(text: str, scope: Scope) -> list[Token]:
    if scope.has(text):
        node = scope.node(text)
        return [Token("operand", node.text, 0, node)]
    if len(text) > MAX_LENGTH:
        raise too_long(text)
    if "~" in text and "~" not in "".join(scope.names.all) and not _QUOTED.search(text):
        raise _as_formula(text)
    tokens: list[Token] = []
    position = operations = depth = 0
    while text[position:].strip():
        position = len(text) - len(text[position:].lstrip())
        token, position = _next_token(text, position, tokens, scope)
        tokens.append(token)
        if token.kind == "mark":
            operations += token.text not in (",", ")")
            depth += (token.text == "(") - (token.text == ")")
        if operations > MAX_OPERATIONS or depth > MAX_DEPTH:
            raise too_long(text)
        if depth < 0:
            raise mistake(text, token.start, "this closes nothing", "Remove it, or add a '('.")
    if not tokens or not _ends_operand(tokens[-1]):
        raise mistake(text, position, "a name or a number is missing", "Complete it.")
    if depth:
        raise mistake(text, position, "a parenthesis is still open", "Add a ')'.")
    return tokens


def spelled(tokens: Sequence[Token]) -> str:
    """The tokens as a name: spaces stand only around words such as `and`."""
    texts = (f" {t.text} " if t.kind == "mark" and t.text[0].isalpha() else t.text for t in tokens)
    return "".join(texts).replace("  not ", " not ").replace("( not ", "(not ").strip()


def outer_marks(tokens: Sequence[Token]) -> Iterator[tuple[int, str]]:
    """The marks between two operands that stand outside all parentheses, with their positions."""
    depth = 0
    for position, token in enumerate(tokens):
        if token.kind != "mark":
            continue
        if token.text in ("(", ")"):
            depth += 1 if token.text == "(" else -1
        elif not depth and position and _ends_operand(tokens[position - 1]):
            yield position, token.text


def _ends_operand(token: Token) -> bool:
    return token.kind == "operand" or (token.kind == "mark" and token.text == ")")


def _next_token(text: str, start: int, before: list[Token], scope: Scope) -> tuple[Token, int]:
    """The token that starts here, and where it ends."""
    if before and before[-1].kind == "call":
        return Token("mark", "(", start), start + 1
    if before and _ends_operand(before[-1]):
        if not (mark := _MARK.match(text, start)):
            raise mistake(text, start, "an operator is missing", "Put awkward names in backticks.")
        word = " ".join(mark[0].lower().split())
        return Token("mark", _SPELLINGS.get(word, word), start), mark.end()
    if (header := _header(text, start, scope)) and not _NUMBER.fullmatch(header):
        node = scope.node(header)
        return Token("operand", node.text, start, node), start + len(header)
    if prefix := _PREFIX.match(text, start):
        return Token("mark", prefix[0].lower(), start), prefix.end()
    if call := _CALL.match(text, start):
        return Token("call", call[1].lower(), start), call.end()
    return _literal(text, start, scope)


def _header(text: str, start: int, scope: Scope) -> str | None:
    """The longest name of a column that starts here, and that no function of that name hides."""
    for end in range(min(len(text), start + 2 * scope.longest + 2), start, -1):
        name = text[start:end]
        if not name[-1].isspace() and _END.match(text, end) and scope.has(name):
            is_call = name.lower() in ALL_NAMES and text[end:].lstrip().startswith("(")
            return None if is_call else name
    return None


def _literal(text: str, start: int, scope: Scope) -> tuple[Token, int]:
    if match := _QUOTED.match(text, start):
        quote = match[0][0]
        inside = match[0][1:-1].replace(2 * quote, quote)
        if quote == "`" or (quote == '"' and scope.has(inside)):
            node = scope.node(inside)
            name = node.text if match[0] == text else in_expression(node.text)
            return Token("operand", name, start, node), match.end()
        return Token("operand", match[0], start, Expression("word", text=inside)), match.end()
    if match := _DATE_OR_TIME.match(text, start):
        return Token("operand", match[0], start, Expression("word", text=match[0])), match.end()
    if (match := _NUMBER.match(text, start)) and _END.match(text, match.end()):
        node = Expression("number", (), float(match[0]), match[0])
        return Token("operand", match[0], start, node), match.end()
    end = next(end for end in range(start, len(text) + 1) if _END.match(text, end))
    if not (word := text[start:end]):
        raise mistake(text, start, "a name or a number is missing", "Put awkward labels in quotes.")
    return Token("operand", word, start, Expression("word", text=word)), end
