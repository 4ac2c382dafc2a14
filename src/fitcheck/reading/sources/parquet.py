"""A Parquet file as a source. Only the columns in use are read, a page at a time."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

import pandas as pd
import pyarrow
import pyarrow.parquet

from fitcheck.errors import FitcheckError
from fitcheck.reading.lines import Lines
from fitcheck.reading.sources.frames import Frames

_BUFFER_BYTES = 2**16
_LAST_ROWS = 2**12


def from_parquet(stream: IO[bytes], skip: Lines) -> Frames:
    with _explained():
        file = _File(stream)
    return Frames(file.names, file.batches, file.last_rows, skip, file.index_columns)


class _File:
    def __init__(self, stream: IO[bytes]) -> None:
        # Without pandas' Arrow types, which it registers on this call, a period is an integer.
        pyarrow.array(pd.PeriodIndex([], freq="D").array)
        self._file = pyarrow.parquet.ParquetFile(
            stream,
            pre_buffer=False,
            buffer_size=_BUFFER_BYTES,
            coerce_int96_timestamp_unit="us",  # nanoseconds overflow after the year 2262
        )
        schema = self._file.schema_arrow
        self.names: list[str] = schema.names
        saved = schema.pandas_metadata or {}
        index = [name for name in saved.get("index_columns", []) if isinstance(name, str)]
        self.index_columns = [self.names.index(name) for name in index if name in self.names]
        self._categories = {
            column.get("field_name")
            for column in saved.get("columns", [])
            if column.get("pandas_type") == "categorical"
        }

    def batches(
        self, columns: Sequence[int], rows: int, groups: list[int] | None = None
    ) -> Iterator[pd.DataFrame]:
        wanted = list({self.names[position] for position in columns})
        with _explained():
            for batch in self._file.iter_batches(rows, groups, wanted, use_threads=False):
                yield pd.DataFrame(
                    {each: self._column(batch, each) for each in columns}, copy=False
                )

    def last_rows(self) -> tuple[pd.DataFrame, int]:
        metadata = self._file.metadata
        filled = [
            each for each in range(metadata.num_row_groups) if metadata.row_group(each).num_rows
        ]
        batches = self.batches(range(len(self.names)), _LAST_ROWS, filled[-1:])
        return pd.concat(deque(batches, maxlen=2)), metadata.num_rows

    def _column(self, batch: Any, position: int) -> pd.Series:
        name = self.names[position]
        # A name also brings its namesakes, and 'a.b' any field b of a column a.
        namesakes = batch.schema.get_all_field_indices(name)
        cells = _series(batch.column(namesakes[self.names[:position].count(name)]))
        is_coded = name in self._categories and not isinstance(cells.dtype, pd.CategoricalDtype)
        return cells.astype("category") if is_coded else cells  # Parquet forgets all but text


def _series(array: Any) -> pd.Series:
    if pyarrow.types.is_decimal(array.type):
        array = array.cast(pyarrow.float64())
    elif pyarrow.types.is_dictionary(array.type):  # Polars writes unsigned codes
        array = array.cast(pyarrow.dictionary(pyarrow.int32(), array.type.value_type))
    elif pyarrow.types.is_boolean(array.type):  # or the type would change with a gap
        return pd.Series(array.to_pandas(), dtype="boolean")
    return pd.Series(array.to_pandas(date_as_object=False), copy=False)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise FitcheckError(f"The Parquet file is damaged: {error}", "Export it again.") from None
