"""The sizes past which fitcheck refuses, and the refusals."""

from fitcheck.errors import FitcheckError
from fitcheck.notes import quoted

MAX_LINE_BYTES = 16 * 2**20
MAX_LABELS = 1_000
MAX_MODEL_COLUMNS = 2_000
MAX_PIPE_BYTES = 2**30
MAX_EMPTY_CELLS = 3_000_000


def line_too_long(line: int) -> FitcheckError:
    return FitcheckError(
        f"Line {line} is longer than the limit of {MAX_LINE_BYTES >> 20} MB in one line.",
        "Check that the file is a table with a line for each row.",
    )


def too_many_labels(name: str) -> FitcheckError:
    return FitcheckError(
        f"Column {quoted(name)} has more than the limit of {MAX_LABELS:,} labels.",
        "Leave it out if it is an identifier or free text. Otherwise group its labels, or write "
        "it as plain numbers.",
    )


def too_many_columns() -> FitcheckError:
    return FitcheckError(
        f"The models need more than the limit of {MAX_MODEL_COLUMNS:,} model columns.",
        "Use fewer features. A text column takes one for each of its labels.",
    )


def out_of_range() -> FitcheckError:
    return FitcheckError(
        "Some values are too large or too small to square.", "Rescale them, or use lower powers."
    )
