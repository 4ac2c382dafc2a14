"""A table: its names, the reading of its columns, and one pass over its blocks."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TypeVar

from fitcheck.notes import Note
from fitcheck.reading import totals
from fitcheck.reading.block import Block, block_of
from fitcheck.reading.column import Column, cell_texts
from fitcheck.reading.containers import Data, name_of, open_source
from fitcheck.reading.names import Names
from fitcheck.reading.options import ReadOptions, Settings
from fitcheck.reading.remarks import reading_notes
from fitcheck.reading.source import MOST_GAPS, Chunk, Form, Source, first_apart
from fitcheck.reading.summary import Summary
from fitcheck.reading.survey import survey
from fitcheck.reading.tally import Tally
from fitcheck.reading.threads import ordered_map

T = TypeVar("T")
_SERIAL_ROWS = 2_000  # the threads may have to wait for these


_Job = tuple[Chunk, int, frozenset[str]]


class Table:
    """An open table. Survey it once, then pass over it once."""

    def __init__(self, source: Source, name: str, settings: Settings) -> None:
        self._source, self._settings = source, settings
        self.name = name
        self.names = Names(source.header)
        self.rows = 0
        self.tallies: dict[int, Tally] = {}
        self._totals: list[Note] = []
        self._gaps: frozenset[str] = frozenset()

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

        self._gaps = frozenset[str]().union(*(column.gaps for column in columns))
        typed = partial(block_of, columns, self._source.place)

        def work(job: _Job) -> tuple[dict[int, Summary], T]:
            block = typed(*job)
            problems = (summary.remarks.problem for summary in block.summaries.values())
            if strict and (problem := next(filter(None, problems), None)):
                raise problem
            return block.summaries, function(block)

        def results() -> Iterator[tuple[dict[int, Summary], T]]:
            held: list[Chunk] = []
            chunks = _all_but_one(self._source.chunks(list(self.tallies)), held)
            jobs = map(self._job, first_apart(chunks, _SERIAL_ROWS))
            while not ready() and (first := next(jobs, None)):
                yield work(first)
            yield from ordered_map(work, jobs)
            for final in held:
                last = typed(final[-1:], self.rows, self._gaps)
                if self._settings.verbatim or not self._is_total(last, final):
                    yield work(self._job(final[-1:]))

        for summaries, result in results():
            self._add(summaries)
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

    def _job(self, chunk: Chunk) -> _Job:
        self.rows += len(chunk.lines)
        return chunk, self.rows - len(chunk.lines), self._gaps

    def _add(self, summaries: dict[int, Summary]) -> None:
        for at, summary in summaries.items():
            self.tallies[at].add(summary)
            if summary.remarks.gaps and len(self._gaps) < MOST_GAPS:
                self._gaps = self._gaps.union(summary.remarks.gaps)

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
