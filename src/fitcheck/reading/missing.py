"""The spellings of a missing value."""

import re

from fitcheck.reading.names import fold, tidy

_SPREADSHEET_ERROR = r"#n/?[abdv]|#[\w/¡¿]+[!?]|err:\d+"
_ANYWHERE = re.compile(rf"|na|n/a|nan|null|<na>|\\n|\((null|blank)\)|{_SPREADSHEET_ERROR}")
_AMONG_NUMBERS = re.compile(r"none|nat|n\.a\.?|(?!.*∞)[\W_]*")
_NAMES = {"Na", "Nan"}


def missing_among_labels(text: str) -> bool:
    return bool(_ANYWHERE.fullmatch(fold(text))) and tidy(text) not in _NAMES


def missing_among_numbers(text: str) -> bool:
    folded = fold(text)
    return bool(_ANYWHERE.fullmatch(folded) or _AMONG_NUMBERS.fullmatch(folded))
