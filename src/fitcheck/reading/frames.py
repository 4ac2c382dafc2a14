"""Data with types of its own as a source: a DataFrame, or a Parquet or Stata file."""

import re
import struct
import warnings
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import IO, Any, cast

import numpy as np
import pandas as pd
import pyarrow as pa

from fitcheck.arrays import Ints, picked
from fitcheck.errors import FitcheckError
from fitcheck.limits import check_memory
from fitcheck.notes import Note
from fitcheck.reading.column import FIRST_LINE
from fitcheck.reading.names import Doubt, no_doubt
from fitcheck.reading.options import Lines
from fitcheck.reading.source import Kinds, Row

ValueLabels = Mapping[Any, str]
_FIRST_ROWS = 25
_BATCH_ROWS = 2**16


class _Typed:
    """What all such sources share. Rows have the lines of the CSV file that they would make."""

    delimiter: str | None = None
    decimal: str | None = None
    index_columns: Collection[int] = ()

    def __init__(self, header: Sequence[object], count: int, skip: Lines) -> None:
        self.header: Sequence[str] = [str(name) for name in header]
        self.doubt: Doubt = no_doubt
        self._count, self._skip = count, skip

    def take(self, rows: Ints, positions: Sequence[int]) -> pd.DataFrame:
        """Rows are counted with the skipped ones here, and columns are named by position."""
        raise NotImplementedError

    def first_rows(self) -> Sequence[Sequence[str]]:
        return [row.cells for row in self._as_text(np.arange(min(self._count, _FIRST_ROWS)))]

    def find_rows(self, columns: int) -> Ints:
        self._rows = np.flatnonzero(~self._skip.mask(FIRST_LINE + np.arange(self._count)))
        check_memory(len(self._rows), columns)
        return FIRST_LINE + self._rows

    def rows(self, rows: Ints, positions: Sequence[int] | None = None) -> list[Row]:
        return self._as_text(self._rows[rows], positions)

    def cells(
        self, rows: Ints, positions: Sequence[int], decimal: str | None, kinds: Kinds
    ) -> dict[int, pd.Series]:
        frame = self.take(picked(self._rows, rows), positions)
        return {position: frame[position] for position in positions}

    def detached(self) -> "InMemory":
        check_memory(self._count, len(self.header))
        whole = self.take(np.arange(self._count), range(len(self.header)))
        source = InMemory(whole.set_axis(list(self.header), axis=1), self._skip)
        source._rows = self._rows
        return source

    def notes(self) -> list[Note]:
        return []

    def _as_text(self, rows: Ints, positions: Sequence[int] | None = None) -> list[Row]:
        """An index of words is a last cell: `frame.loc["Total"] = ...` puts the name there."""
        positions = range(len(self.header)) if positions is None else positions
        frame = self.take(rows, positions)
        cells = np.full((len(rows), len(self.header)), "", object)
        cells[:, positions] = np.where(frame.isna(), "", frame.to_numpy(object))
        if frame.index.dtype.kind == "O":
            cells = np.column_stack([cells, frame.index.to_numpy(object)])
        texts = ([_cell_text(cell) for cell in row] for row in cells.tolist())
        return list(map(Row, (FIRST_LINE + rows).tolist(), texts))


class InMemory(_Typed):
    """A DataFrame. Its columns are used where they are, as far as their types allow."""

    def __init__(self, frame: pd.DataFrame, skip: Lines) -> None:
        if not frame.shape[1]:
            raise FitcheckError(
                "The DataFrame has no columns.", "It needs columns and rows of data."
            )
        super().__init__(list(frame.columns), len(frame), skip)
        self._frame = frame.set_axis(range(frame.shape[1]), axis=1)

    def take(self, rows: Ints, positions: Sequence[int]) -> pd.DataFrame:
        if not len(rows) or rows[-1] - rows[0] >= len(rows):
            return self._frame.iloc[rows, list(positions)]
        run = self._frame.iloc[rows[0] : rows[-1] + 1]  # a view, where picking columns would copy
        return pd.DataFrame({each: run[each].array for each in positions}, run.index, copy=False)


class Parquet(_Typed):
    """Only the columns that are asked for are read."""

    def __init__(self, stream: IO[bytes], skip: Lines) -> None:
        import pyarrow.parquet

        # Without pandas' Arrow types, which it registers on this call, a period is an integer.
        pa.array(pd.PeriodIndex([], freq="D").array)
        with _explained():  # nanoseconds would overflow after the year 2262
            self._file = pyarrow.parquet.ParquetFile(stream, coerce_int96_timestamp_unit="us")
        schema = self._file.schema_arrow
        super().__init__(schema.names, self._file.metadata.num_rows, skip)
        saved = schema.pandas_metadata or {}
        self.index_columns = [
            schema.names.index(name)
            for name in saved.get("index_columns", [])
            if name in schema.names
        ]
        self._categories = {
            column.get("field_name")
            for column in saved.get("columns", [])
            if column.get("pandas_type") == "categorical"
        }

    def take(self, rows: Ints, positions: Sequence[int]) -> pd.DataFrame:
        names = list({self.header[position] for position in positions})
        with _explained():
            batches = list(self._batches(rows, names)) if names else []
            columns = {position: self._column(batches, position) for position in positions}
        return pd.DataFrame(columns, pd.RangeIndex(len(rows)), copy=False)

    def _batches(self, rows: Ints, names: list[str]) -> Iterator[Any]:
        """Each row group is read only as far as it holds any of the rows."""
        end = 0
        for group in range(self._file.num_row_groups):
            start, end = end, end + self._file.metadata.row_group(group).num_rows
            wanted = rows[slice(*rows.searchsorted([start, end]))] - start
            batches = self._file.iter_batches(_BATCH_ROWS, [group], names) if len(wanted) else ()
            for batch in batches:
                count = int(wanted.searchsorted(len(batch)))
                batch = batch.cast(
                    pa.schema([each.with_type(_usual(each.type)) for each in batch.schema])
                )
                yield batch if count == len(batch) else batch.take(wanted[:count])
                if not len(wanted := wanted[count:] - len(batch)):
                    break

    def _column(self, batches: list[Any], position: int) -> pd.Series:
        name, kind = self.header[position], self._file.schema_arrow.field(position).type
        # A name also brings its namesakes, and 'a.b' any field b of a column a.
        earlier = self.header[:position].count(name)
        chunks = [each.column(each.schema.get_all_field_indices(name)[earlier]) for each in batches]
        cells = _series(pa.chunked_array(chunks, _usual(kind)))
        is_coded = name in self._categories and not isinstance(cells.dtype, pd.CategoricalDtype)
        return cells.astype("category") if is_coded else cells  # Parquet forgets all but text


class Stata(InMemory):
    """Values with labels can be had as either, so that new rows are read like the first."""

    def __init__(self, frame: pd.DataFrame, skip: Lines, labels: Mapping[int, ValueLabels]) -> None:
        self.value_labels = labels
        self._saved = {key: (frame.iloc[:, key], names) for key, names in labels.items()}
        for key, (values, names) in self._saved.items():
            if values.dropna().isin(names).all():
                frame[frame.columns[key]] = _labelled(values, names)
        super().__init__(frame, skip)

    def cells(
        self, rows: Ints, positions: Sequence[int], decimal: str | None, kinds: Kinds
    ) -> dict[int, pd.Series]:
        found = super().cells(rows, positions, decimal, kinds)
        for key in filter(kinds.get, self._saved):
            values, names = self._saved[key]
            values = values.iloc[self._rows[rows]]
            found[key] = _labelled(values, names) if kinds[key] == "labels" else values
        return found


def from_stata(stream: IO[bytes], skip: Lines) -> Stata:
    """pandas reads the values far faster, but does not tell a column's labels and format."""
    import pyreadstat

    try:
        with warnings.catch_warnings(action="ignore"):
            frame = pd.read_stata(stream, convert_categoricals=False)
        stream.seek(0)
        _, about = pyreadstat.read_dta(cast(Any, stream), metadataonly=True)
    except (ValueError, LookupError, struct.error, pyreadstat.ReadstatError) as error:
        raise FitcheckError(
            f"The Stata file cannot be read: {' '.join(str(error).split())[:200]}",
            "Save it as CSV, with 'export delimited'.",
        ) from None
    for name, saved_name in zip(frame.columns, about.column_names, strict=True):
        cells = frame[name]
        if re.match("%-?ty", about.original_variable_types[saved_name] or ""):
            frame[name] = cells.dt.year.astype("Int64")
        elif cells.dtype.kind == "f" and "int" in about.readstat_variable_types[saved_name]:
            frame[name] = cells.astype("Int64")
    labels = enumerate(map(about.variable_value_labels.get, about.column_names))
    return Stata(frame, skip, {key: names for key, names in labels if names})


def _labelled(cells: pd.Series, labels: ValueLabels) -> pd.Series:
    """Values that share a label stay apart."""
    cells = cells.astype("category")
    names = {value: labels.get(value, f"{value:.15g}") for value in cells.cat.categories}
    counts = Counter(names.values())
    return cells.cat.rename_categories(
        [name if counts[name] == 1 else f"{name} ({value:g})" for value, name in names.items()]
    )


def without_views(frame: pd.DataFrame) -> pd.DataFrame:
    """A shallow copy, in which Arrow's string_view is plain text."""
    own = frame.copy(deep=False)
    for position, dtype in enumerate(frame.dtypes):
        if isinstance(dtype, pd.ArrowDtype) and pa.types.is_string_view(dtype.pyarrow_dtype):
            cells = pa.array(frame.iloc[:, position]).cast(pa.large_string())
            own.isetitem(position, pd.arrays.ArrowExtensionArray(cells))
    return own


def _usual(kind: Any) -> Any:
    """Arrow has few functions for string_view."""
    return pa.large_string() if pa.types.is_string_view(kind) else kind


def _cell_text(cell: object) -> str:
    return str(cell.to_timestamp() if isinstance(cell, pd.Period) else cell)


def _series(array: Any) -> pd.Series:
    """NumPy's types would change decimals, dates, and whole numbers beside a gap."""
    has_gaps_among_whole = pa.types.is_integer(array.type) and array.null_count
    if has_gaps_among_whole or pa.types.is_decimal(array.type) or pa.types.is_date32(array.type):
        return pd.Series(pd.arrays.ArrowExtensionArray(array))
    if pa.types.is_dictionary(array.type):  # Polars writes unsigned codes
        array = array.cast(pa.dictionary(pa.int32(), array.type.value_type))
    elif pa.types.is_boolean(array.type):  # or the type would change with a gap
        return pd.Series(array.to_pandas(), dtype="boolean")
    return pd.Series(array.to_pandas(date_as_object=False), copy=False)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except pa.ArrowMemoryError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise FitcheckError(f"The Parquet file is damaged: {error}", "Export it again.") from None
