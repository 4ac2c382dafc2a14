"""A table: its names, the reading of its columns, and passes over its blocks."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import TypeVar

import numpy as np

from fitcheck.errors import ReadAgain
from fitcheck.notes import Note
from fitcheck.reading.blocks.block import Block, Typed, typed
from fitcheck.reading.blocks.codebook import Codebook
from fitcheck.reading.blocks.notes import Tally, reading_notes
from fitcheck.reading.blocks.tally import FigureTally
from fitcheck.reading.column import Column
from fitcheck.reading.names import Names
from fitcheck.reading.options import Settings
from fitcheck.reading.sources.data_rows import DataRows
from fitcheck.reading.sources.opening import Data, name_of, open_source
from fitcheck.reading.sources.source import MOST_GAPS, Chunk, Source
from fitcheck.reading.survey.survey import Survey
from fitcheck.reading.totals.suspects import Naming
from fitcheck.reading.totals.watch import TotalsWatch
from fitcheck.threads import ordered_map

T = TypeVar("T")


class Table:
    """An open table. A job surveys it, then passes over it, all inside `read`.

    The survey goes by the first rows. Where a later row refutes it, the table takes note and
    the job starts over, so that the order of the rows does not decide how they are read.
    """

    def __init__(self, source: Source, name: str, settings: Settings) -> None:
        self.source, self.name, self.settings = source, name, settings
        self.names = Names(source.header, source.doubt)
        self.data = DataRows(source, settings.keep)
        self.rows = 0
        self.tallies: dict[int, Tally] = {}
        """What the last pass found in each of its columns."""
        naming = Naming(settings.keep, self.names.find_all(settings.verbatim))
        self._totals = TotalsWatch(self.data, naming)
        self._surveyed_whole: set[int] = set()
        self._gaps: frozenset[str] = frozenset()

    def read(self, job: Callable[[], T]) -> T:
        while True:
            try:
                return job()
            except ReadAgain:
                continue

    def survey(
        self, positions: Collection[int], thorough: bool = False, usual_decimal: str | None = None
    ) -> dict[int, Column]:
        self.data.drop_further_headers(positions)
        survey = Survey(self.data, self.names, self.settings, self._surveyed_whole)
        columns = survey.columns(sorted(positions), thorough, usual_decimal)
        return {column.position: column for column in columns}

    def blocks(
        self,
        columns: Collection[Column],
        optional: Collection[int] = (),
        known_labels: Mapping[int, Sequence[str]] | None = None,
    ) -> Iterator[Block]:
        """The rows, typed on threads. An `optional` column keeps any problem in its tally.

        `known_labels` are keys that keep their codes from another table.
        """
        ordered = sorted(columns, key=lambda column: (column.kind == "labels", column.position))
        slots = {column.position: slot for slot, column in enumerate(ordered)}
        self.rows, known = 0, known_labels or {}
        self.tallies = {column.position: _tally(column, known) for column in ordered}
        self._gaps = self._gaps.union(*(column.gaps for column in ordered))
        self._totals.begin(ordered)
        self._check(optional)
        chunks = self._totals.without_closing(self.data.chunks(list(slots)))
        jobs = ((chunk, self._gaps) for chunk in chunks)
        for block in ordered_map(lambda job: typed(ordered, self.source.place, *job), jobs):
            self._add(block)
            self._check(optional, block.chunk)
            lines = block.chunk.lines
            yield Block(lines, np.arange(self.rows - len(lines), self.rows), block.values, slots)
        self._finish()
        self._check(optional)

    def notes(self, positions: Collection[int]) -> list[Note]:
        """What was left out, and how these columns were read, once a pass is over."""
        notes = [*self.source.notes(), *self.data.left_out.notes()]
        if self.settings.skip:
            notes.append(Note("skipped_lines", f"Left out lines {self.settings.skip}, as asked."))
        return notes + reading_notes([self.tallies[position] for position in sorted(positions)])

    def _add(self, block: Typed) -> None:
        summaries, texts = iter(block.summaries), iter(block.texts)

        def where(row: int) -> str:
            return self.source.place(block.chunk.lines[row])

        for values, tally in zip(block.values, self.tallies.values(), strict=True):
            if isinstance(tally, Codebook):
                values[:] = tally.add(next(texts), where)
                continue
            tally.add(summary := next(summaries), values)
            if summary.findings.gaps and len(self._gaps) < MOST_GAPS:
                self._gaps = self._gaps.union(summary.findings.gaps)
        self.rows += len(block.chunk.lines)
        self._totals.add(block)

    def _finish(self) -> None:
        figures = [tally for tally in self.tallies.values() if isinstance(tally, FigureTally)]
        self._totals.finish([tally for tally in figures if tally.column.kind == "number"])
        refuted = []
        for position, tally in self.tallies.items():
            if isinstance(tally, FigureTally):
                tally.finish(decimal_is_given=bool(self.settings.decimal or self.source.decimal))
            else:
                tally.finish()
            if _is_surprised(tally) or (isinstance(tally, Codebook) and tally.refutes_survey):
                refuted.append(position)
        self._survey_whole(refuted)

    def _check(self, optional: Collection[int], chunk: Chunk | None = None) -> None:
        """Raise a column's problem, unless a total or a fuller survey may do away with it."""
        for position, tally in self.tallies.items():
            if tally.problem and position not in optional:
                if chunk and isinstance(tally, FigureTally):
                    self._totals.look_at(chunk.rows())
                    self._survey_whole([position])
                raise tally.problem

    def _survey_whole(self, positions: Collection[int]) -> None:
        if not self._surveyed_whole.issuperset(positions):
            self._surveyed_whole.update(positions)
            raise ReadAgain


def _tally(column: Column, known_labels: Mapping[int, Sequence[str]]) -> Tally:
    if column.kind == "labels":
        return Codebook(column, known_labels.get(column.position, ()))
    return FigureTally(column)


def _is_surprised(tally: Tally) -> bool:
    """Whether the pass met a problem that the survey did not."""
    return tally.problem is not tally.column.problem


@contextmanager
def open_table(data: Data, wanted: Sequence[str], settings: Settings) -> Iterator[Table]:
    """Open a table. `wanted` is what the user typed to name its columns: it finds the header."""
    with ExitStack() as stack:
        yield Table(open_source(data, settings, wanted, stack), name_of(data), settings)
