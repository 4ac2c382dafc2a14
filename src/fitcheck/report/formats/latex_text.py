"""Any text as LaTeX that every engine compiles with no package."""

import math
import re
import unicodedata

from fitcheck.report.text import BEST, FLAG, inert

_MATH = {
    "<": "<",
    ">": ">",
    "|": "|",
    "\\": r"\backslash",
    "~": r"\sim",
    "≤": r"\le",
    "≥": r"\ge",
    "≠": r"\ne",
    "≈": r"\approx",
    "±": r"\pm",
    "−": "-",
    "·": r"\cdot",
    "×": r"\times",
    "÷": r"\div",
    "→": r"\to",
    "√": r"\surd",
    "∞": r"\infty",
    "°": r"^\circ",
    "✓": r"\surd",
    "✗": r"\times",
    BEST: r"\star",
    FLAG: r"\dagger",
}
_LETTERS = {"ß": "ss", "æ": "ae", "Æ": "AE", "ø": "o", "Ø": "O", "œ": "oe", "ł": "l", "Ł": "L"}
_PLAIN = (
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*`"}
    | {character: f"${formula}$" for character, formula in _MATH.items()}
    | {character: f"{{\\{command}}}" for character, command in _LETTERS.items()}
    | {"^": r"\^{}", '"': "{''}", "’": "'", "–": "{--}", "£": r"\pounds{}", "€": r"\texteuro{}"}
)
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_GREEK = re.compile(r"GREEK (SMALL|CAPITAL) LETTER (\w+)")
_GREEK_CAPITALS = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
_STAND_IN_LENGTH = 9
_BREAK = r"\penalty9000{}"
"""Taken only where nothing else fits."""


def escaped(text: str, longest_word: float = math.inf) -> str:
    """A word that is longer may wrap anywhere."""
    words = []
    for word in unicodedata.normalize("NFC", inert(text)).split(" "):
        pieces = list(map(_character, word))
        if printed_length(word) > longest_word:
            size = 4 if word.isascii() else 1
            pieces[size:] = [
                _BREAK + "".join(pieces[i : i + size]) for i in range(size, len(word), size)
            ]
        words.append("".join(pieces))
    return re.sub(r"(?<!\{)-(?=-)", "-{}", " ".join(words))


def printed_length(text: str) -> float:
    """In digits, roughly and on the safe side."""
    return sum(map(_length, inert(text)))


def _length(character: str) -> float:
    if "U+" in _character(character):
        return _STAND_IN_LENGTH
    return 1.6 if character.isupper() or character in "mw%@&#" or character in _MATH else 1


def _character(character: str) -> str:
    if character in _PLAIN or character.isascii():
        return _PLAIN.get(character, character)
    kind, plain = unicodedata.decomposition(character), unicodedata.normalize("NFKD", character)
    if kind.startswith(("<super>", "<sub>")):
        return f"\\text{'super' if 'super' in kind else 'sub'}script{{{escaped(plain)}}}"
    if len(plain) == 2 and plain[0].isascii() and plain[0].isalpha() and plain[1] in _ACCENTS:
        return f"\\{_ACCENTS[plain[1]]}{{{plain[0]}}}"
    if kind.startswith("<"):  # another form of something else, as the micro sign is of mu
        return escaped(plain)
    if greek := _greek(character):
        return greek
    # XeLaTeX and LuaLaTeX take it as it is, and pdfLaTeX shows its number.
    return rf"{{\ifdefined\Umathcode {character}\else[U+{ord(character):04X}]\fi}}"


def _greek(character: str) -> str | None:
    if not (
        "\u0391" <= character <= "\u03c9"
        and (match := _GREEK.fullmatch(unicodedata.name(character, "")))
    ):
        return None
    name = match[2].lower().replace("lamda", "lambda")
    if match[1] == "SMALL":
        return "$o$" if name == "omicron" else f"$\\{name}$"
    if name.title() in _GREEK_CAPITALS.split():
        return f"$\\{name.title()}$"
    return {"eta": "H", "rho": "P", "chi": "X"}.get(name, name[0].upper())  # they look Latin
