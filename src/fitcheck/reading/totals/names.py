"""The names of rows that sum up others. A name alone never drops a row."""

import re
from functools import lru_cache
from typing import Literal

from fitcheck.reading.names import caseless

Name = Literal["total", "statistic", "phrase"]
"""Just 'Total' or 'Mean'; 'Max' or 'Average', which may be a person or a rating; 'Hip total'."""

_TOTAL = (
    r"(?:grand |sub[ -]?|sous-)?total(?:s|e|es)?|sum|(?:zwischen)?summe|gesamt(?:ergebnis)?"
    r"|insgesamt|totaal|итого|[合小総总][計计]"
)
_MEAN = r"mean|avg|mittelwert|promedio|median|overall|std(?:\.? ?dev)?|total g[eé]n[eé]ral"
_NAMES: dict[Name, re.Pattern[str]] = {
    "total": re.compile(rf"(?:{_TOTAL}|{_MEAN})(?: ?\(.*\)|: .*)?[ .:]*"),
    "statistic": re.compile(r"(?:average|min(?:imum)?|max(?:imum)?|count|all|n|sd)[ .:]*"),
    "phrase": re.compile(rf"all .*|.*\b(?:{_TOTAL})\b.*"),
}
_LONGEST = 60


def name_in(cell: str) -> Name | None:
    has_letters = len(cell) <= _LONGEST and any(map(str.isalpha, cell))
    return _name_in(cell) if has_letters else None


@lru_cache(maxsize=4096)
def _name_in(cell: str) -> Name | None:
    word = caseless(cell)
    return next((name for name, pattern in _NAMES.items() if pattern.fullmatch(word)), None)
