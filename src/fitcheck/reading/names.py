"""Matching what a user typed to the columns of a table."""

import difflib
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from fitcheck.errors import FitcheckError
from fitcheck.notes import listed, quoted


def tidy(text: str) -> str:
    """The text without differences of Unicode form and spacing."""
    visible = unicodedata.normalize("NFKC", text).replace("\0", "").replace("\u200b", "")
    return " ".join(visible.split())


def fold(text: str) -> str:
    """The text without differences of letter case either."""
    return tidy(text).casefold()


class Names:
    """A table's column names. A blank one becomes 'column 3', and a repeat 'x (column 3)'."""

    def __init__(self, header: Sequence[str]) -> None:
        self.header = [name.strip() for name in header]
        counts = Counter(self.header)
        self.all = [
            (f"{name} (column {at})" if counts[name] > 1 else name) if name else f"column {at}"
            for at, name in enumerate(self.header, 1)
        ]
        self._folded: dict[str, list[int]] = defaultdict(list)
        for at, spellings in enumerate(zip(self.all, self.header, strict=True)):
            for key in filter(None, dict.fromkeys(map(fold, spellings))):
                self._folded[key].append(at)

    def matches(self, name: str) -> list[int]:
        """The columns that a name fits: exactly if any does, else when folded."""
        alike = self._folded.get(fold(name), [])
        return [at for at in alike if self.all[at] == name.strip()] or alike

    def find(self, name: str) -> int:
        """The position of the one column that a name fits."""
        found = self.matches(name)
        if not found:
            raise FitcheckError(f"There is no column {quoted(name)}.", self._suggestion(name))
        if len(found) > 1:
            raise FitcheckError(
                f"The name {quoted(name)} fits columns {listed(str(at + 1) for at in found)}.",
                f"Say which: {listed((quoted(self.all[at]) for at in found), last='or')}.",
            )
        return found[0]

    def find_all(self, names: Iterable[str]) -> list[int]:
        """The columns of these names, each of which may also be a comma-separated list."""
        return [
            self.find(each)
            for name in names
            for each in ([name] if self.matches(name) else name.split(","))
        ]

    def _suggestion(self, name: str) -> str:
        close = difflib.get_close_matches(fold(name)[:200], self._folded)
        if close:
            names = (quoted(self.all[self._folded[key][0]]) for key in close)
            return f"Did you mean {listed(names, last='or')}?"
        if len(self.all) == 1:
            return f"The only column is {quoted(self.all[0])}. Is --delimiter needed?"
        return f"The columns are {listed(map(quoted, self.all), most=20)}."
