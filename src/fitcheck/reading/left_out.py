"""A record of the rows that were left out as not being data, for the notes."""

from collections import Counter

from fitcheck.notes import Note, counted, quoted


class LeftOut:
    """How many rows of each kind were left out, and the first of them."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._first: dict[str, tuple[int, str]] = {}

    def add(self, kind: str, line: int, text: str, count: int = 1) -> None:
        self._counts[kind] += count
        self._first[kind] = min(self._first.get(kind, (line, text)), (line, text))

    def notes(self) -> list[Note]:
        return [self._note(kind) for kind in sorted(self._first, key=self._first.__getitem__)]

    def _note(self, kind: str) -> Note:
        count, (line, text) = self._counts[kind], self._first[kind]
        where = f"line {line}" if count == 1 else f"the first on line {line}"
        example = "" if kind == "empty row" else f": {quoted(text, 40)}"
        return Note(kind.replace(" ", "_"), f"Left out {counted(count, kind)} ({where}{example}).")
