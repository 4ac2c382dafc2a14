"""From what a user types to terms. Nothing is evaluated, and a header always wins."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TypeAlias

from fitcheck.errors import FitcheckError
from fitcheck.model.terms import Atom, Term, term_of
from fitcheck.notes import quoted
from fitcheck.reading.limits import MAX_MODEL_COLUMNS, too_many_columns
from fitcheck.reading.names import Names

Features: TypeAlias = str | Sequence[object]
"""A comma-separated list, or a list of features."""

Step = tuple[Term | None, bool]

MAX_POWER = 20
_LONGEST_RUN = 12
_TERMS = "Terms are log(x), sqrt(x), x^2, poly(x,3) and a:b."
_NO_FORMULAS = "Separate features with commas, and use --categorical for a factor."


@dataclass(frozen=True)
class Spec:
    """A model as it was named: terms to add (True) or take away, in order.

    None stands for every other usable column.
    """

    name: str
    steps: tuple[Step, ...]

    def terms(self, others: Sequence[Term]) -> tuple[Term, ...]:
        chosen: dict[Term, None] = {}
        for term, add in self.steps:
            if add or term is None:
                chosen |= dict.fromkeys([term] if term else others)
            else:
                chosen.pop(term, None)
        return tuple(chosen)


def parse_models(models: Sequence[tuple[str | None, Features]], names: Names) -> list[Spec]:
    """Models with their names, and with each '+' resolved."""
    specs: list[Spec] = []
    for number, (name, features) in enumerate(models, 1):
        base: tuple[Step, ...] = ()
        if isinstance(features, str):
            features = features.strip()
            named = re.fullmatch(r'([^=,"]+)=(.*)', features, re.DOTALL)
            if named and name is None and not _opens_with_header(features, names):
                name, features = named[1].strip(), named[2].strip()
            if features.startswith(("+", "-")) and not _opens_with_header(features, names):
                if not specs:
                    raise FitcheckError(
                        f"The first model starts with '{features[0]}', with none before it.",
                        "List its features, or start it with '.' for all of them.",
                    )
                base, features = specs[-1].steps, features.removeprefix("+")
        name = name or f"M{number}"
        if any(spec.name == name for spec in specs):
            raise FitcheckError(f"Two models are named {quoted(name)}.", "Rename one of them.")
        specs.append(Spec(name, base + _steps(features, names)))
    return specs


def _steps(features: Features, names: Names) -> tuple[Step, ...]:
    texts = _split(features, names) if isinstance(features, str) else list(map(str, features))
    if not texts:
        raise FitcheckError("A model has no features.", "Name at least one, as in 'a,b'.")
    return tuple(_step(text, names) for text in texts)


def _step(text: str, names: Names) -> Step:
    if text == "." and not names.matches(text):
        return None, True
    if text.startswith("-") and not names.matches(text):
        return _term(text[1:], names), False
    return _term(text, names), True


def parse_target(text: str, names: Names) -> Term:
    atom = _atom(text, names)
    return term_of(atom.name, [(atom, [1])])


def _term(text: str, names: Names) -> Term:
    pieces = [_piece(piece, names) for piece in _rejoined(text.split(":"), ":", names)]
    if not pieces:
        raise FitcheckError(f"{quoted(text)} names no column.", _TERMS)
    if math.prod(powers[-1] + 1 for _, _, powers in pieces) > MAX_MODEL_COLUMNS:
        raise too_many_columns()
    name = ":".join(name for name, _, _ in pieces)
    return term_of(name, [(atom, powers) for _, atom, powers in pieces])


def as_typed(features: Iterable[str]) -> str:
    """Features as one comma-separated list that parses back to them."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(features)
    return text.getvalue()[:-1]


def _opens_with_header(text: str, names: Names) -> bool:
    return any(names.matches(first) for first in _split(text, names)[:1])


def _split(text: str, names: Names) -> list[str]:
    try:
        cells = next(csv.reader([" ".join(text.splitlines())], skipinitialspace=False), [])
    except csv.Error as error:
        raise FitcheckError(f"Cannot read the features {quoted(text)}: {error}.") from None
    return _rejoined(cells, ",", names)


def _rejoined(cells: list[str], mark: str, names: Names) -> list[str]:
    """Undo the splits that fell inside brackets or quotes, or inside a header."""
    texts, start = [], 0
    while start < len(cells):
        ends = range(start + 1, min(start + _LONGEST_RUN, len(cells)) + 1)
        runs = (mark.join(cells[start:end]) for end in ends)
        found = list(zip(ends, runs, strict=True))
        tried = reversed(found) if mark == ":" else found
        headers = (pair for pair in tried if names.matches(_unquoted(pair[1], names)))
        closed = (pair for pair in found if _is_closed(pair[1]))
        start, text = next(chain(headers, closed, found))
        if text.strip():
            texts.append(text.strip())
    return texts


def _is_closed(text: str) -> bool:
    return text.count("(") <= text.count(")") and text.count('"') % 2 == 0


def _unquoted(text: str, names: Names) -> str:
    text = text.strip()
    is_quoted = len(text) > 1 and text[0] == text[-1] == '"' and not names.matches(text)
    return text[1:-1].replace('""', '"') if is_quoted else text


def _piece(text: str, names: Names) -> tuple[str, Atom, range]:
    """One factor of an interaction: its name, atom and powers."""
    if not names.matches(_unquoted(text, names)):
        if match := re.fullmatch(r"poly\((.+),([^,]*)\)", text, re.IGNORECASE):
            atom, power = _atom(match[1], names), _power(match[2], text)
            return f"poly({atom.name},{power})", atom, range(1, power + 1)
        if match := re.fullmatch(r"(.+)\^\s*([-\d.]+)", text):
            atom, power = _atom(match[1], names), _power(match[2], text)
            return f"{atom.name}^{power}", atom, range(power, power + 1)
    atom = _atom(text, names)
    return atom.name, atom, range(1, 2)


def _power(digits: str, text: str) -> int:
    if not re.fullmatch(r"\s*[0-9]{1,2}\s*", digits) or not 1 <= int(digits) <= MAX_POWER:
        raise FitcheckError(
            f"The power in {quoted(text)} is not a whole number from 1 to {MAX_POWER}.", _TERMS
        )
    return int(digits)


def _atom(text: str, names: Names) -> Atom:
    name, function = _unquoted(text, names), ""
    call = re.fullmatch(r"(log|sqrt)\s*\((.+)\)", name, re.IGNORECASE)
    if call and not names.matches(name):
        function, name = call[1].lower(), _unquoted(call[2], names)
    try:
        at = names.find(name)
    except FitcheckError as error:
        if not names.matches(name) and re.search(r"\w\(|[*+^~]", name):
            raise FitcheckError(error.problem, f"{error.hint} {_NO_FORMULAS} {_TERMS}") from None
        raise
    return Atom(at, function, f"{function}({names.all[at]})" if function else names.all[at])
