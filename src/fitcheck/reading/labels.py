"""When two cells are the same label."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from fitcheck.arrays import Ints
from fitcheck.reading.names import tidy

_SHORT_WORDS = {"no", "ja", "si", "sí", "ok", "on", "up"}
_WHOLE, _FULL_STOP = re.compile(r"-?\d+\.0+"), re.compile(r"\w\w\.")
_WORLD_REGIONS = {"EU", "EMEA", "APAC", "LATAM"}


@dataclass(frozen=True)
class Labels:
    """A block of a text column: each row's position in `keys`, or -1 where it is missing."""

    codes: Ints
    keys: tuple[str, ...]


def spelling(text: str) -> str:
    """A label without differences of spacing and Unicode form. The code 3.0 is 3."""
    text = tidy(text)
    return text[: text.index(".")] if _WHOLE.fullmatch(text) else text


def key_of(label: str) -> str:
    """What identifies a label. Case and a closing full stop matter only in short codes."""
    folded = label.casefold()
    folded = folded[:-1] if _FULL_STOP.fullmatch(folded[-3:]) else folded
    return folded if len(folded) > 2 or folded in _SHORT_WORDS else label


def na_is_a_code(others: Collection[str]) -> bool:
    """Whether NA stands among codes, as North America or Namibia."""
    two_letters = bool(others) and all(re.fullmatch("[A-Z]{2}", label) for label in others)
    return two_letters or not _WORLD_REGIONS.isdisjoint(others)


def natural_order(label: str) -> tuple[bool, float, str, str]:
    """Numbers by size, then words by the alphabet."""
    number = re.fullmatch(r"-?\d+(\.\d+)?", label)
    return not number, float(label) if number else 0, label.casefold(), label
