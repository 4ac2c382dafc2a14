"""Cells by their shape, the text with every digit as 0.

A million numbers or dates come in a handful of shapes, so a rule is matched once per shape.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fitcheck.arrays import Ints

_ZEROS = bytes.maketrans(b"123456789", b"000000000")
LONGEST = 400


def as_lines(texts: Sequence[str]) -> bytes:
    """The cells as UTF-8, one to a line."""
    joined = "\n".join(texts)
    if joined.count("\n") >= len(texts):
        joined = "\n".join(text.replace("\n", " ") for text in texts)
    return joined.encode(errors="replace")


def shape_of(text: str) -> str:
    return text.encode(errors="replace").translate(_ZEROS).decode()


def shapes_of(lines: bytes) -> tuple[Ints, list[str]]:
    """For each line the number of its shape, and the shapes."""
    codes, shapes = pd.factorize(np.array(lines.translate(_ZEROS).split(b"\n"), dtype=object))
    return codes, [shape.decode() if len(shape) <= LONGEST else "" for shape in shapes]
