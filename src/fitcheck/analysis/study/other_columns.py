"""What '.' stands for: every other column that can be a feature."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from fitcheck.errors import ReadAgain
from fitcheck.notes import Note, listed
from fitcheck.reading.blocks.tally import FigureTally
from fitcheck.reading.column import Column
from fitcheck.reading.table import Table

_TIME_NAME = re.compile(
    r"(?:.*[\W_])?(?:t|time|trend|period|step|hour|day|week|month|quarter|year|age)s?(?:[\W_].*)?",
    re.IGNORECASE,
)
_FEWEST_COUNTED = 11
"""In a shorter table, 1, 2, 3 is as likely to be a dose."""


def skip_reason(name: str, present: int, rows: int, is_counter: bool) -> str | None:
    if 2 * present < rows:
        return "mostly gaps"
    if is_counter and present >= _FEWEST_COUNTED and not _TIME_NAME.fullmatch(name):
        return "counts the rows"
    return None


class OtherColumns:
    """Some reasons to skip a column take all its rows. The first rows guess, and a pass checks."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._known: dict[int, str] | None = None
        self._assumed: dict[int, str] = {}
        self._columns: Sequence[Column] = ()
        self._target: Sequence[int] = ()

    def usable(self, columns: Sequence[Column], target: Sequence[int]) -> list[Column]:
        self._columns, self._target = columns, target
        self._assumed = self._guessed() if self._known is None else self._known
        return [each for each in self._candidates if each.position not in self._assumed]

    @property
    def watched(self) -> list[int]:
        return [column.position for column in self._candidates]

    def check(self) -> None:
        """After a pass."""
        if self._known is not None or not self._columns:
            return
        tallies = self._table.tallies
        present = {position: tally.rows - tally.missing for position, tally in tallies.items()}
        counters = [
            position
            for position, tally in tallies.items()
            if isinstance(tally, FigureTally) and tally.counts_rows
        ]
        self._known = self._reasons(present, counters)
        if self._known != self._assumed:
            raise ReadAgain

    def notes(self) -> list[Note]:
        names: dict[str, dict[str, None]] = defaultdict(dict)
        for column in self._columns:
            if reason := column.unusable or self._assumed.get(column.position):
                names[reason][column.name] = None
        groups = "; ".join(f"{listed(group)} ({reason})" for reason, group in names.items())
        return [Note("skipped_columns", f"Skipped {groups}.")] if names else []

    @property
    def _candidates(self) -> list[Column]:
        return [column for column in self._columns if not column.unusable]

    def _guessed(self) -> dict[int, str]:
        cells = {
            position: self._table.data.first_cells(position)
            for position in [*self.watched, *self._target]
        }
        present = {
            key: len(head) - head.count("") - head.count("NA") for key, head in cells.items()
        }
        counts = [
            list(map(str, range(first, first + len(self._table.data.head)))) for first in (0, 1)
        ]
        return self._reasons(present, [key for key, head in cells.items() if head in counts])

    def _reasons(self, present: Mapping[int, int], counters: Iterable[int]) -> dict[int, str]:
        """A last column is never skipped. Gaps are weighed against the target's."""
        rows = min((present[position] for position in self._target), default=0)
        counting, reasons = set(counters), {}
        for column in self._candidates:
            is_counter = column.position in counting
            if reason := skip_reason(column.name, present[column.position], rows, is_counter):
                reasons[column.position] = reason
        return reasons if len(reasons) < len(self._candidates) else {}
