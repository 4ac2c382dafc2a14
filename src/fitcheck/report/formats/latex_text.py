"""Any text as LaTeX that every engine compiles with no package."""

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
_LONGEST_WORD = 10


def escaped(text: str, breakable: bool = False) -> str:
    """`breakable` lets a long name wrap, at its marks or else every few letters."""
    pieces, run = [], 0
    for character in unicodedata.normalize("NFC", inert(text)):
        pieces.append(_character(character))
        run = 0 if character == " " else run + 1
        if breakable and (run >= 2 * _LONGEST_WORD or (run > 3 and character in "_,:/")):
            pieces.append(r"\allowbreak{}")
            run = 0
    return re.sub(r"(?<!\{)-(?=-)", "-{}", "".join(pieces))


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
