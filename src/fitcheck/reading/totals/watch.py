"""Watching a pass for signs of totals, and calling for an audit when there are any.

Most tables show no sign, and cost nothing. A total under the last row is proved from the running
sums of the pass. Anything else takes an audit of all columns, and then a new pass.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from fitcheck.arrays import Floats
from fitcheck.errors import FitcheckError, ReadAgain
from fitcheck.notes import quoted
from fitcheck.reading.blocks.block import Typed, typed
from fitcheck.reading.blocks.tally import FigureTally
from fitcheck.reading.column import Column
from fitcheck.reading.lines import spelled
from fitcheck.reading.sources.data_rows import DataRows
from fitcheck.reading.sources.source import Chunk, Row
from fitcheck.reading.totals.arithmetic import Stretch
from fitcheck.reading.totals.audit import Audit
from fitcheck.reading.totals.proof import Proof, Suspect, Verdict
from fitcheck.reading.totals.suspects import Naming

_WATCHED_COLUMNS = 3
_NEARLY = 0.01


class TotalsWatch:
    """One for each table. Once it has been audited, there is nothing left to watch for."""

    def __init__(self, rows: DataRows, naming: Naming) -> None:
        self._rows, self._naming = rows, naming
        self._is_settled = False

    def begin(self, columns: Sequence[Column]) -> None:
        """Look at the first rows. `columns` are in the order of a typed block."""
        self._slots = [slot for slot, column in enumerate(columns) if column.kind == "number"]
        self._numbers = [columns[slot] for slot in self._slots]
        self._decimal = columns[0].decimal
        self._closing: list[Row] = []
        self._held: Chunk | None = None
        self._candidates: dict[str, tuple[int, Floats]] = {}
        """The first row, the last, and those with the largest figures."""
        self._familiar: set[str] = set()
        if self._is_settled or not self._numbers:
            return
        head = self._rows.head
        for row in head:
            self._familiar.update(row.cells[position] for position in self._naming.names(row))
        if self._naming.at_an_end(head):
            self._audit()
        elif self._familiar and any(map(self._naming.in_the_middle, head[:-1])):
            verdict = self._new_audit().of_the_head(len(head) - 1)
            if verdict.totals:
                self._audit()

    def without_closing(self, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
        """The chunks, less any last rows with the name of a total."""
        if (final := next(chunks, None)) is None:
            return
        for chunk in chunks:
            yield final
            final = chunk
        if not self._is_settled and self._numbers:
            self._closing = self._rows.closing_rows(final)
            if count := len(self._naming.at_an_end(self._closing[::-1])):
                if count > len(final.lines):
                    self._audit()
                final, self._held = final[:-count], final[-count:]
        if len(final.lines):
            yield final

    def add(self, block: Typed) -> None:
        """A subtotal of many rows is among the largest figures of its block."""
        if self._is_settled or not self._numbers:
            return
        lines = block.chunk.lines

        def figures(row: int) -> tuple[int, Floats]:
            return int(lines[row]), block.values[self._slots, row]

        self._candidates.setdefault("first", figures(0))
        self._candidates["last"] = figures(len(lines) - 1)
        largest = []
        for number, slot in enumerate(self._slots[:_WATCHED_COLUMNS]):
            values = block.values[slot]
            largest.append(row := int((values == np.fmax.reduce(values)).argmax()))
            known = self._candidates.get(key := f"largest {number}")
            if known is None or not known[1][number] >= values[row]:
                self._candidates[key] = figures(row)
        self.look_at(block.chunk.rows(np.unique(largest)))

    def look_at(self, rows: Sequence[Row]) -> None:
        """Audit if one of these rows has a total's name that the first rows did not show."""
        for row in [] if self._is_settled or not self._numbers else rows:
            names = {row.cells[position] for position in self._naming.names(row)}
            if names - self._familiar and self._naming.in_the_middle(row):
                self._audit()

    def finish(self, tallies: Sequence[FigureTally]) -> None:
        """`tallies` are those of the columns of numbers."""
        if self._is_settled or not self._numbers:
            return
        low, high = np.array([tally.range for tally in tallies]).T
        count = np.array([tally.rows - tally.missing for tally in tallies], float)
        seen = Stretch(count, np.array([tally.total for tally in tallies]), low, high)
        unnamed = {
            line
            for line, figures in self._candidates.values()
            if line not in self._naming.keep and _may_sum_up_the_rest(figures, seen)
        }
        if unnamed or (self._held and not self._proves_closing(self._held, seen)):
            self._audit(unnamed)

    def _proves_closing(self, held: Chunk, seen: Stretch) -> bool:
        names = self._naming.at_an_end(self._closing[::-1])
        values = typed(self._numbers, str, held, ()).values
        nothing = Stretch.of(values[:, :0])
        rows = self._closing[-len(names) :]
        suspects = [
            Suspect(row, names[row.line], "new", "end", figures, nothing if number else seen)
            for number, (row, figures) in enumerate(zip(rows, values.T, strict=True))
        ]
        verdict = Proof(suspects, nothing, np.ones(len(values), bool)).verdict()
        if len(verdict.totals) < len(suspects):
            return False
        self._settle(verdict)
        return True

    def _new_audit(self) -> Audit:
        return Audit(self._rows, self._naming, self._numbers, self._decimal)

    def _audit(self, unnamed: set[int] | None = None) -> None:
        if not self._closing:
            for final in self._rows.chunks([self._numbers[0].position], preview=True):  # noqa: B007
                pass
            self._closing = self._rows.closing_rows(final)
        self._settle(self._new_audit().of_the_table(self._closing, unnamed or ()))
        raise ReadAgain

    def _settle(self, verdict: Verdict) -> None:
        if verdict.open:
            raise self._question(verdict.open)
        self._rows.drop("total row", [suspect.row for suspect in verdict.totals])
        self._is_settled = True

    def _question(self, suspects: Sequence[Suspect]) -> FitcheckError:
        first = suspects[0]
        last = [each for each in suspects if each.place == first.place][-1]
        lines = spelled(first.row.line, last.row.line)
        sign = "has the sums of the other rows, but no label"
        if first.name:
            sign = "is named like a total, but its figures are not the sums or means of the others"
        return FitcheckError(
            f"{self._rows.source.place(first.row.line).capitalize()} {sign}: "
            f"{quoted(', '.join(first.row.cells))}.",
            f"Give --skip-lines {lines} to leave it out, or --keep-lines {lines} if it is data.",
        )


@np.errstate(all="ignore")
def _may_sum_up_the_rest(figures: Floats, seen: Stretch) -> bool:
    """`seen` includes the row: its sum is then half of all, and its mean is still the mean."""
    is_sum = (np.abs(seen.total - 2 * figures) <= _NEARLY * np.abs(figures)) & (figures != 0)
    present = np.isfinite(figures)
    is_mean = seen.has_mean(figures)
    return bool((is_sum.any() or present.sum() > 1) and (is_sum | is_mean)[present].all())
