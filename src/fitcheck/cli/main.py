"""The process: its settings, its streams, and its exit status."""

import codecs
import gc
import io
import os
import signal
import sys
from typing import NoReturn

from fitcheck.errors import FitcheckError

# One character for one, so that tables stay aligned.
_PLAIN = dict(zip("²★⚑Δ·•→×✓✗─│┌┐└┘├┤┬┴┼", "2*!d.*>x+x-|+++++++++", strict=True))


def main() -> None:
    _tune_process()
    from fitcheck.cli.app import app

    try:
        app(prog_name="fitcheck")
    except FitcheckError as error:
        _fail(error.problem, error.hint)
    except MemoryError:
        _fail("There is not enough memory.", "Use fewer features or rows.")
    except OSError as error:
        _fail(f"{error.strerror or error}.", "")
    except Exception as error:  # Python would exit with 1, which scripts take for a flag
        _fail(f"fitcheck failed unexpectedly: {error!r}.", "This is a bug: please report it.")
    finally:
        gc.freeze()  # spares the interpreter a last sweep of all that was imported


def _tune_process() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # unused threads are slow to start
    gc.set_threshold(200_000, 20, 20)  # imports make many objects and no garbage
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    codecs.register_error("fitcheck", _plain)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="fitcheck")


def _plain(error: UnicodeError) -> tuple[str, int]:
    """Stand-ins for the characters that a stream's encoding lacks."""
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end]
    return "".join(
        _PLAIN.get(character, ascii(character)[1:-1]) for character in lacking
    ), error.end


def _fail(problem: str, hint: str) -> NoReturn:
    from rich.console import Console
    from rich.text import Text

    from fitcheck.report.text import inert

    message = Text.assemble(
        ("Error: ", "bold red"), inert(problem), f"\n{inert(hint)}" * bool(hint)
    )
    Console(stderr=True).print(message, soft_wrap=True)
    sys.exit(2)
