"""The spellings of a gap, and numbers that often stand for one."""

import re

import numpy as np

from fitcheck.arrays import Floats
from fitcheck.reading.names import caseless, tidy

_SPREADSHEET_ERROR = r"#n/?[abdv]|#[\w/¡¿]+[!?]|err:\d+"
_ANYWHERE = re.compile(rf"|na|n/a|nan|null|<na>|\\n|\((null|blank)\)|{_SPREADSHEET_ERROR}")
_AMONG_NUMBERS = re.compile(r"none|nat|n\.a\.?|(?!.*[∞\ufdd0])[\W_]*")
USUAL_GAPS = ("", "NA", "N/A", "#N/A", "NULL", "null", "None", "?", ".")
"""Some spellings among numbers, for a parser that takes only a list. "-" would slow it down."""
_NAMES = {"Na", "Nan"}


def missing_among_labels(text: str) -> bool:
    return bool(_ANYWHERE.fullmatch(caseless(text))) and tidy(text) not in _NAMES


def missing_among_numbers(text: str) -> bool:
    folded = caseless(text)
    return bool(_ANYWHERE.fullmatch(folded) or _AMONG_NUMBERS.fullmatch(folded))


def _codes() -> Floats:
    lengths = range(2, 16)
    repeats = [
        *(f"{'9' * length}{end}" for length in lengths for end in ("", "7", "8")),
        *(f"{'9' * whole}.{'9' * part}" for whole in lengths for part in range(1, 16 - whole)),
        *(digit * length for digit in "78" for length in lengths[1:]),
    ]
    round_negatives = [-digit * 10.0**zeros for digit in range(1, 10) for zeros in lengths]
    signed = [sign * float(text) for text in repeats for sign in (1, -1)]
    return np.array([*signed, *round_negatives, -1.0, -9.0])


CODES = _codes()
"""Numbers that often stand for a gap, such as 999, -9999.9 and -200."""
