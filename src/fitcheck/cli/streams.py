"""The standard streams, which may be closed, full, or lack some of a report's characters."""

import codecs
import io
import os
import sys
from collections.abc import Iterable
from contextlib import suppress

from fitcheck.report.text import inert

_HANDLER = "fitcheck"
# One character for one, so that tables stay aligned.
_STAND_INS = dict(zip("²★⚑Δ·•→×✓✗─│┌┐└┘├┤┬┴┼", "2*!d.*>x+x-|+++++++++", strict=True))


def prepare() -> None:
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    codecs.register_error(_HANDLER, _stand_ins)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=_HANDLER)


def finish() -> None:
    """Drop what a stream cannot take, or Python would try again and change the exit status."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def write_document(pieces: Iterable[str]) -> None:
    """Redirected, it is the same UTF-8 that --output would write."""
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", errors=_HANDLER, newline="\n")
    sys.stdout.writelines(pieces)
    sys.stdout.flush()


def say(message: str) -> None:
    """On stderr. A run does not fail because nobody listens."""
    with suppress(OSError):
        print(inert(message), file=sys.stderr)


def say_error(problem: str, hint: str = "") -> None:
    from rich.console import Console
    from rich.text import Text

    message = Text.assemble(("Error: ", "bold red"), inert(problem))
    if hint:
        message.append(f"\n{inert(hint)}")
    with suppress(OSError, SystemExit):
        Console(stderr=True).print(message, soft_wrap=True)


def encodable(text: str) -> str:
    """typer would take an ASCII stream for a mistake, and write its help there in UTF-8."""
    return text.encode(sys.stdout.encoding, _HANDLER).decode(sys.stdout.encoding)


def _stand_ins(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end]
    return "".join(_STAND_INS.get(each, ascii(each)[1:-1]) for each in lacking), error.end
