"""The spellings of a missing value."""

import re

from fitcheck.reading.names import fold

# pandas skips these itself, which keeps a numeric column with ordinary gaps on its quick route.
COMMON_GAPS = ["", "NA", "N/A", "#N/A", "NaN", "nan", "NULL", "null", "None", "?"]

_AMONG_LABELS = frozenset(["", "na", "n/a", "#n/a", "nan", "null", "<na>"])
_AMONG_NUMBERS = re.compile(
    r"none|nat|n\.a\.?|\\n|[\W_]*|#(div/0|value|ref|num|null|spill|calc)!|#name\?|err:\d+"
)


def missing_among_labels(text: str) -> bool:
    return fold(text) in _AMONG_LABELS


def missing_among_numbers(text: str) -> bool:
    folded = fold(text)
    return folded in _AMONG_LABELS or bool(_AMONG_NUMBERS.fullmatch(folded) and "∞" not in folded)
