"""The command to type, for someone who has named only a file."""

import re
import shlex

import fitcheck
from fitcheck.errors import FitcheckError
from fitcheck.notes import listed

_OUTCOME = re.compile(r"y|target|outcome|response|sales|revenue|price|wage|salary", re.IGNORECASE)


def lacks_target(problem: str, command: str, file: str) -> FitcheckError:
    """With the file's own columns, if it can be read."""
    columns = fitcheck.columns(file).columns
    names = [each.name for each in columns if each.type == "number" and each.usable]
    target = next(filter(_OUTCOME.fullmatch, names), names[0] if names else "COLUMN")
    line = shlex.join(["fitcheck", command, file, "--target", target])
    choices = f"Its columns of numbers are {listed(names, 20)}." if names else ""
    return FitcheckError(f"{problem} {choices}".strip(), f"For example: {line}")
