"""The process: its settings and its exit status."""

import gc
import os
import signal
import sys
from typing import NoReturn

from fitcheck.errors import FitcheckError


def main() -> None:
    _tune_process()
    from fitcheck.cli.app import app
    from fitcheck.cli.streams import use_stand_ins

    use_stand_ins()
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


def _fail(problem: str, hint: str) -> NoReturn:
    from rich.console import Console
    from rich.text import Text

    from fitcheck.report.text import inert

    message = Text.assemble(
        ("Error: ", "bold red"), inert(problem), f"\n{inert(hint)}" * bool(hint)
    )
    Console(stderr=True).print(message, soft_wrap=True)
    sys.exit(2)
