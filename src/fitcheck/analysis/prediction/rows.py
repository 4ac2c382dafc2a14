"""Every input row with its prediction. They wait in a temporary file, so memory stays flat."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fitcheck.analysis.prediction.picks import Picks
from fitcheck.model.rows.stage import Stage
from fitcheck.notes import Note, counted
from fitcheck.reading.lines import Lines
from fitcheck.reading.own_cells import OwnCells as OwnCells
from fitcheck.reading.sources.frames import FIRST_LINE, from_frame
from fitcheck.reading.sources.opening import Data
from fitcheck.reading.sources.source import Chunk
from fitcheck.spool import Spool

_MOST_REMARKS = 4


@dataclass(frozen=True)
class PredictedRow:
    """`low` and `high` hold a new row 95% of the time. Only fitted rows have an influence."""

    line: int
    predicted: float | None
    low: float | None
    high: float | None
    residual: float | None
    remark: str | None
    leverage: float | None = None
    cooks_d: float | None = None


class PredictedRows(Sequence[PredictedRow]):
    """Iterating keeps memory flat. Indexing loads them all."""

    def __init__(self, data: Data, stage: Stage, figures: Iterable[pd.DataFrame]) -> None:
        table = stage.table
        self.source, self.header = table.name, list(table.source.header)
        self.figures: Spool[pd.DataFrame] = Spool()
        self.picks = Picks(4)
        """Predicted, low, high and residual."""
        self.predicted, self._count = 0, 0
        self._remarks: Counter[str] = Counter()
        for frame in _in_file_order(figures) if stage.is_sorted else figures:
            self._add(frame)
        columns = stage.recipe.columns
        self.shown = [
            columns[key].position for key in stage.recipe.columns_of(stage.recipe.features)
        ]
        """The positions of the columns that the model reads."""
        self.decimal = "."
        if table.source.delimiter and (read := stage.recipe.columns_of(stage.recipe.in_use)):
            self.decimal = columns[read[0]].decimal
        self._frame = data.copy(deep=False) if isinstance(data, pd.DataFrame) else None
        every = range(len(self.header))
        self._chunks: Spool[Chunk] = Spool(table.data.chunks(every) if self._frame is None else ())

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[PredictedRow]:
        return (PredictedRow(**record) for records in self.records() for record in records)

    def __getitem__(self, index: Any) -> Any:
        return self._all[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"<{counted(len(self), 'row')}>"

    def records(self) -> Iterator[list[dict[Any, Any]]]:
        """As in the JSON, in batches."""
        for frame in self.figures:
            values = frame.astype(object).where(frame.notna() & (frame != ""), None)
            names = ["line", *frame.columns]
            rows = zip(frame.index.tolist(), *values.to_numpy().T.tolist(), strict=True)
            yield [dict(zip(names, row, strict=True)) for row in rows]

    def with_own_cells(self) -> Iterator[tuple[OwnCells, pd.DataFrame]]:
        """Rows that are no data, such as totals, have no figures and are passed over."""
        batches = iter(self.figures)
        waiting = next(batches)
        for chunk in self._all_chunks():
            while not len(waiting) or waiting.index[-1] < chunk.lines[-1]:
                if (more := next(batches, None)) is None:
                    break
                waiting = pd.concat([waiting, more])
            count = int(waiting.index.searchsorted(chunk.lines[-1], "right"))
            figures, waiting = waiting.iloc[:count], waiting.iloc[count:]
            if count < len(chunk.lines):
                chunk = chunk[np.isin(chunk.lines, figures.index)]
            if count:
                yield OwnCells(chunk, len(self.header)), figures

    def first(self, count: int) -> tuple[list[list[str]], pd.DataFrame]:
        """The cells and the figures of the first few rows."""
        cells: list[list[str]] = []
        figures = []
        for own, frame in self.with_own_cells():
            figures.append(frame.iloc[: count - len(cells)])
            cells += own.rows(np.arange(len(figures[-1])))
            if len(cells) == count:
                break
        return cells, pd.concat(figures)

    @cached_property
    def added(self) -> list[str]:
        """The names of the new columns. One that the file has already gets a number."""
        names = []
        for name in next(iter(self.figures)).columns:
            choices = [name, *(f"{name}_{number}" for number in range(2, len(self.header) + 3))]
            names.append(next(choice for choice in choices if choice not in self.header))
        return names

    def to_frame(self) -> pd.DataFrame:
        figures = pd.concat(list(self.figures)).set_axis(self.added, axis=1)
        if self._frame is not None:
            own = self._frame.iloc[figures.index.to_numpy() - FIRST_LINE]
        else:
            own = pd.concat(
                [cells.frame() for cells, _ in self.with_own_cells()], ignore_index=True
            )
            own = own.apply(_as_numbers).set_axis(self.header, axis=1)
        frame: pd.DataFrame = own.assign(**{name: figures[name].to_numpy() for name in self.added})
        return frame

    def notes(self) -> Iterator[Note]:
        if self._remarks:
            common = self._remarks.most_common(_MOST_REMARKS)
            found = "; ".join(f"{remark} ({counted(rows, 'row')})" for remark, rows in common)
            more = "; and others" if len(self._remarks) > len(common) else ""
            yield Note("remarks", f"Some rows have a remark: {found}{more}.")
        if rows := sum(
            n for remark, n in self._remarks.items() if remark.startswith("unseen label")
        ):
            message = f"An unseen label gets the average effect of its column ({rows:,} in all)."
            yield Note("unseen_labels", message)

    @cached_property
    def _all(self) -> tuple[PredictedRow, ...]:
        return tuple(self)

    def _all_chunks(self) -> Iterable[Chunk]:
        if self._frame is None:
            return self._chunks
        return from_frame(self._frame, Lines()).chunks(range(len(self.header)))

    def _add(self, frame: pd.DataFrame) -> None:
        self.figures.append(frame)
        self._count += len(frame)
        values = frame[["predicted", "low", "high", "residual"]].to_numpy().T
        self.predicted += self.picks.add(values[:, np.isfinite(values[0])]).shape[1]
        for remarks, rows in frame["remark"].value_counts().items():
            self._remarks.update(dict.fromkeys(filter(None, str(remarks).split("; ")), rows))


def _in_file_order(figures: Iterable[pd.DataFrame]) -> list[pd.DataFrame]:
    return [pd.concat(list(figures)).sort_index()]


def _as_numbers(cells: pd.Series) -> pd.Series:
    """Text that is all numbers, but for codes such as 007."""
    if not pd.api.types.is_string_dtype(cells) or cells.str.match(r"\s*(0\d|\d{16})").any():
        return cells
    numbers = pd.to_numeric(cells, errors="coerce")
    return numbers if (numbers.notna() | cells.isin(["", "NA"])).all() else cells
