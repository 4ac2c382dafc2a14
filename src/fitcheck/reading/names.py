"""Matching what a user typed to the columns of a table."""

import difflib
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

from fitcheck.errors import FitcheckError
from fitcheck.notes import listed, quoted

Doubt = Callable[[Iterable[str]], str]
"""Gives any reason why some names or labels may be garbled."""
_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\ufeff"))


def tidy(text: str) -> str:
    """The text without differences of Unicode form and spacing."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFKC", text).translate(_INVISIBLE)
    return " ".join(text.split())


def caseless(text: str) -> str:
    """The text without differences of letter case either."""
    return tidy(text).casefold()


def no_doubt(texts: Iterable[str]) -> str:
    return ""


class Names:
    """A table's column names. A blank one becomes 'column 3', and a repeat 'x (column 3)'."""

    def __init__(self, header: Sequence[str], doubt: Doubt = no_doubt) -> None:
        self.header = [name.strip() for name in header]
        counts = Counter(self.header)
        self.all = [_unique(name, number, counts) for number, name in enumerate(self.header, 1)]
        self.doubt = doubt
        self._positions: dict[str, list[int]] = defaultdict(list)
        for position, spellings in enumerate(zip(self.all, self.header, strict=True)):
            for key in filter(None, dict.fromkeys(map(caseless, spellings))):
                self._positions[key].append(position)

    def matches(self, name: str) -> list[int]:
        """The columns that a name fits: exactly if any does, else without regard to case."""
        alike = self._positions.get(caseless(name), [])
        return [position for position in alike if self.all[position] == name.strip()] or alike

    def find(self, name: str) -> int:
        """The position of the one column that a name fits."""
        found = self.matches(name)
        if not found:
            raise FitcheckError(f"There is no column {quoted(name)}.", self.suggestion(name))
        if len(found) > 1:
            numbers = listed(str(position + 1) for position in found)
            choices = listed((quoted(self.all[position]) for position in found), last="or")
            raise FitcheckError(
                f"The name {quoted(name)} fits columns {numbers}.", f"Say which: {choices}."
            )
        return found[0]

    def find_all(self, names: Iterable[str]) -> list[int]:
        """The columns of these names, each of which may also be a comma-separated list."""
        return [
            self.find(each)
            for name in names
            for each in ([name] if self.matches(name) else name.split(","))
        ]

    def suggestion(self, name: str) -> str:
        """What to say of a name that fits no column."""
        if close := difflib.get_close_matches(caseless(name)[:200], self._positions):
            names = (quoted(self.all[self._positions[key][0]]) for key in close)
            hint = f"Did you mean {listed(names, last='or')}?"
        elif len(self.all) == 1:
            hint = f"The only column is {quoted(self.all[0])}. Is --delimiter needed?"
        else:
            hint = f"The columns are {listed(map(quoted, self.all), most=20)}."
        return f"{hint} {self.doubt(self.header)}".strip()


def _unique(name: str, number: int, counts: Counter[str]) -> str:
    if not name:
        return f"column {number}"
    return f"{name} (column {number})" if counts[name] > 1 else name
