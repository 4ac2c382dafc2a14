"""A Parquet file as a source. Only the columns in use are read, a page at a time."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO

import pandas as pd

from fitcheck.errors import FitcheckError
from fitcheck.reading.frames import Frames

_BUFFER_BYTES = 2**16
_LAST_ROWS = 2**12


def from_parquet(stream: IO[bytes]) -> Frames:
    try:
        import pyarrow.parquet
    except ImportError:
        raise FitcheckError(
            "Reading Parquet needs pyarrow.", "Install it with: pip install pyarrow"
        ) from None

    nullable = {pyarrow.bool_(): pd.BooleanDtype()}  # or the type would change with a gap

    @contextmanager
    def explained() -> Iterator[None]:
        try:
            yield
        except (pyarrow.ArrowException, OSError, ValueError) as error:
            raise FitcheckError(
                f"The Parquet file is damaged: {error}", "Export it again."
            ) from None

    def batches(
        columns: Sequence[int], rows: int, groups: list[int] | None = None
    ) -> Iterator[pd.DataFrame]:
        wanted = [names[at] for at in columns]
        repeats = [names[:at].count(names[at]) for at in columns]
        with explained():
            for batch in file.iter_batches(rows, groups, list({*wanted}), use_threads=False):
                # A name also brings its namesakes, and 'a.b' any field b of a column a.
                found = map(batch.schema.get_all_field_indices, wanted)
                chosen = batch.select([each[at] for each, at in zip(found, repeats, strict=True)])
                frame = chosen.to_pandas(
                    ignore_metadata=True, date_as_object=False, types_mapper=nullable.get
                )
                yield frame.set_axis(list(columns), axis=1)

    def last_rows() -> pd.DataFrame:
        filled = [at for at in range(file.num_row_groups) if file.metadata.row_group(at).num_rows]
        return pd.concat(deque(batches(range(len(names)), _LAST_ROWS, filled[-1:]), maxlen=2))

    with explained():
        file = pyarrow.parquet.ParquetFile(stream, pre_buffer=False, buffer_size=_BUFFER_BYTES)
        return Frames(names := file.schema_arrow.names, batches, last_rows)
