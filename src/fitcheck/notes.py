"""Remarks that travel with a result, and the phrases that they share."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Note:
    """A remark: `code` is for scripts, `message` for people."""

    code: str
    message: str


def counted(number: int, noun: str) -> str:
    """'1 row', '2,000 rows'."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Iterable[str], most: int = 6, last: str = "and") -> str:
    """'a, b and c', or 'a, b and 7 more'."""
    words = list(items)
    if len(words) > most + 1:
        words[most:] = [f"{len(words) - most:,} more"]
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def quoted(text: str, most: int = 60) -> str:
    """The user's text in quotes, shortened."""
    text = " ".join(text[: 4 * most].split())
    return f"'{text if len(text) <= most else text[: most - 3] + '...'}'"


def p_is(p: float | None) -> str:
    return "p < 0.001" if (p or 0) < 0.001 else f"p = {p:.3f}"
