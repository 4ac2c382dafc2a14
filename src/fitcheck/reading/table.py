"""A table: its names, the reading of its columns, and one pass over its blocks."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from fitcheck.arrays import Floats, Ints, Mask
from fitcheck.notes import Note
from fitcheck.reading import totals
from fitcheck.reading.column import Column, Remarks, Where, cell_texts
from fitcheck.reading.containers import Data, name_of, open_source
from fitcheck.reading.labels import Labels
from fitcheck.reading.names import Names
from fitcheck.reading.options import ReadOptions, Settings
from fitcheck.reading.remarks import reading_notes
from fitcheck.reading.source import MOST_GAPS, Chunk, Form, Source
from fitcheck.reading.summary import Summary, of_figures, of_labels
from fitcheck.reading.survey import survey
from fitcheck.reading.tally import Tally
from fitcheck.reading.threads import ordered_map

T = TypeVar("T")


@dataclass(frozen=True)
class Block:
    """Consecutive rows, with each column under its position in the table."""

    start: int
    """How many data rows come before."""
    lines: Ints
    values: Floats
    places: dict[int, int]
    """The row of `values` that holds each column of numbers or dates."""
    labels: dict[int, Labels]
    complete: Mask
    where: Where

    def numbers(self, columns: Iterable[int]) -> Floats:
        """A copy of these columns, one to a row."""
        return self.values[[self.places[at] for at in columns]]


class _Job(NamedTuple):
    chunk: Chunk
    start: int
    gaps: frozenset[str]
    """The spellings met so far. They keep a column with gaps on pandas' quick route."""


class Table:
    """An open table. Survey it once, then pass over it once."""

    def __init__(self, source: Source, name: str, settings: Settings) -> None:
        self._source, self._settings = source, settings
        self.name = name
        self.names = Names(source.header)
        self.rows = 0
        self.tallies: dict[int, Tally] = {}
        self._totals: list[Note] = []

    def survey(self, positions: Sequence[int], thorough: bool = False) -> dict[int, Column]:
        columns = survey(self._source, self.names, self._settings, sorted(set(positions)), thorough)
        return {column.at: column for column in columns}

    def map(
        self,
        columns: Sequence[Column],
        function: Callable[[Block], T],
        strict: bool = True,
        ready: Callable[[], bool] = lambda: True,
    ) -> Iterator[T]:
        """The function's result for each block, in order.

        It is called on several threads, once `ready` says that it may be.
        Unless `strict`, a column that cannot be read has its problem in its tally.
        """
        self.tallies = {column.at: Tally(column, problem=column.problem) for column in columns}
        self._check(strict)

        gaps = set[str]().union(*(column.gaps for column in columns))

        def job(chunk: Chunk) -> _Job:
            self.rows += len(chunk.lines)
            return _Job(chunk, self.rows - len(chunk.lines), frozenset(gaps))

        def finish(block: Block, summaries: dict[int, Summary]) -> tuple[dict[int, Summary], T]:
            problems = (each.remarks.problem for each in summaries.values())
            if strict and (problem := next(filter(None, problems), None)):
                raise problem
            return summaries, function(block)

        def work(job: _Job) -> tuple[dict[int, Summary], T]:
            return finish(*self._typed(columns, job))

        def results() -> Iterator[tuple[dict[int, Summary], T]]:
            held: list[Chunk] = []
            jobs = map(job, _all_but_one(self._source.chunks(list(self.tallies)), held))
            while not ready() and (first := next(jobs, None)):
                yield work(first)
            yield from ordered_map(work, jobs)
            for final in held:
                block, summaries = self._typed(
                    columns, _Job(final[-1:], self.rows, frozenset(gaps))
                )
                if self._settings.verbatim or not self._is_total(block, final):
                    self.rows += 1
                    yield finish(block, summaries)

        for summaries, result in results():
            for at, summary in summaries.items():
                self.tallies[at].add(summary)
                gaps.update(summary.remarks.gaps if len(gaps) < MOST_GAPS else ())
            self._check(strict)
            yield result
        for tally in self.tallies.values():
            tally.finish()
        self._check(strict)

    def notes(self) -> list[Note]:
        """What was left out or interpreted, once the pass is over."""
        tallies = list(self.tallies.values())
        hidden = totals.hidden_totals(tallies, self.rows)
        return [*self._source.notes(), *self._totals, *hidden, *reading_notes(tallies)]

    def _check(self, strict: bool) -> None:
        for tally in self.tallies.values():
            if strict and tally.problem:
                raise tally.problem

    @np.errstate(over="ignore", invalid="ignore")
    def _typed(self, columns: Sequence[Column], job: _Job) -> tuple[Block, dict[int, Summary]]:
        lines = job.chunk.lines

        def where(row: int) -> str:
            return self._source.place(lines[row])

        forms = {column.at: column.form for column in columns}
        read = job.chunk.cells(forms, columns[0].decimal, job.gaps)
        numeric = [column for column in columns if column.kind != "labels"]
        # One matrix, as each NumPy call on a thread of its own costs a wait for the GIL.
        values = np.empty((len(numeric), len(lines)))
        labels, summaries = {}, {}
        remarks: list[Remarks] = []
        for column, cells in zip(columns, read, strict=True):
            if column.kind == "labels":
                labels[column.at], said = column.read_labels(cells)
                summaries[column.at] = of_labels(column, labels[column.at], said)
            else:
                values[len(remarks)], said = column.read_figures(cells, where)
                remarks.append(said)
        places = {column.at: place for place, column in enumerate(numeric)}
        summaries.update(zip(places, of_figures(numeric, values, remarks, where), strict=True))
        complete = np.ones(len(lines), bool)
        for at in (at for at, summary in summaries.items() if summary.missing):
            complete &= labels[at].codes >= 0 if at in labels else np.isfinite(values[places[at]])
        return Block(job.start, lines, values, places, labels, complete, where), summaries

    def _is_total(self, block: Block, final: Chunk) -> bool:
        """Whether the block of the last row, which closes this chunk, sums up the others."""

        def new_names() -> list[str]:
            everything: dict[int, Form] = dict.fromkeys(range(len(self.names.all)), "text")
            texts = map(cell_texts, self._source.in_full(final).cells(everything, None))
            return [last for *above, last in texts if last not in above]

        values = dict(zip(block.places, block.values[:, 0].tolist(), strict=True))
        if found := totals.sums_up(values, self.tallies, self.rows, new_names):
            message = f"Left out {block.where(0)}, which sums up the rows above it."
            self._totals.append(Note("total_row", message))
        return found


def _all_but_one(chunks: Iterator[Chunk], held: list[Chunk]) -> Iterator[Chunk]:
    """The chunks without the very last row. The last chunk ends up in `held`, whole."""
    for chunk in chunks:
        yield from held
        held[:] = [chunk]
    yield from (final[:-1] for final in held if len(final.lines) > 1)


@contextmanager
def open_table(data: Data, wanted: Sequence[str], options: ReadOptions) -> Iterator[Table]:
    """Open a table. `wanted` is what the user typed to name its columns: it finds the header."""
    settings = Settings.of(options)
    with ExitStack() as stack:
        source = open_source(data, settings, wanted, stack)
        yield Table(source, name_of(data), settings)
