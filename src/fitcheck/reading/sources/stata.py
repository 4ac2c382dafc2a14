"""A Stata file as a source."""

import struct
import warnings
from typing import IO

import pandas as pd

from fitcheck.errors import FitcheckError
from fitcheck.reading.lines import Lines
from fitcheck.reading.sources.frames import Frames, from_frame


def from_stata(stream: IO[bytes], skip: Lines) -> Frames:
    try:
        with warnings.catch_warnings(action="ignore"):
            frame = pd.read_stata(stream)
    except (ValueError, LookupError, struct.error) as error:
        raise FitcheckError(
            f"The Stata file cannot be read: {' '.join(str(error).split())[:200]}",
            "Save it as CSV, with 'export delimited'.",
        ) from None
    # Where only some values have names, such as 99 for 'refused', the others are still numbers.
    partly_named = [
        name
        for name, cells in frame.select_dtypes("category").items()
        if cells.cat.categories.inferred_type != "string"
    ]
    return from_frame(frame.astype(dict.fromkeys(partly_named, object)), skip)
