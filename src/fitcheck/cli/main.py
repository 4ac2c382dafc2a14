"""The process: its start and its exit status."""

import atexit
import os
import sys
from contextlib import suppress
from typing import NoReturn

from fitcheck.cli.startup import tune_process
from fitcheck.errors import FitcheckError


def script() -> None:
    """The installed command, which has the process to itself."""
    ending: list[int] = []
    atexit.register(_leave, ending)  # first in, so it runs after the libraries' own handlers
    try:
        main()
    except SystemExit as stop:
        ending.append(int(stop.code or 0))
        raise


def _leave(ending: list[int]) -> None:
    """Skip the taking apart of every module, which is a twentieth of a small job."""
    with suppress(OSError):
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        if ending:
            os._exit(ending[0])


def main() -> None:
    tune_process()
    from fitcheck.cli.app import app_for
    from fitcheck.cli.streams import use_stand_ins

    use_stand_ins()
    try:
        app_for(sys.argv[1:])(prog_name="fitcheck")
    except FitcheckError as error:
        _fail(error.problem, error.hint)
    except MemoryError:
        _fail("There is not enough memory.", "Use fewer features or rows.")
    except OSError as error:
        _fail(f"{error.strerror or error}.", "")
    except Exception as error:  # Python would exit with 1, which scripts take for a flag
        _fail(f"fitcheck failed unexpectedly: {error!r}.", "This is a bug: please report it.")


def _fail(problem: str, hint: str) -> NoReturn:
    from rich.console import Console
    from rich.text import Text

    from fitcheck.report.text import inert

    message = Text.assemble(
        ("Error: ", "bold red"), inert(problem), f"\n{inert(hint)}" * bool(hint)
    )
    Console(stderr=True).print(message, soft_wrap=True)
    sys.exit(2)
