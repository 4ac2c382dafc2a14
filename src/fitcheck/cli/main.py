"""The process: its start and its exit status."""

import sys
from typing import NoReturn

from fitcheck.cli.startup import tune_process
from fitcheck.errors import FitcheckError


def main() -> NoReturn:
    tune_process()
    import typer

    from fitcheck.cli.app import app
    from fitcheck.cli.job import Flagged
    from fitcheck.cli.streams import finish, prepare, say_error

    prepare()
    status: object = 2
    try:
        typer.main.get_command(app).main(prog_name="fitcheck", windows_expand_args=False)
    except Flagged:
        status = 1
    except SystemExit as stop:  # typer and rich end with 1 on a closed pipe, which is no flag
        status = 2 if stop.code == 1 else stop.code
    except FitcheckError as error:
        say_error(error.problem, error.hint)
    except MemoryError:
        say_error("There is not enough memory.", "Use fewer features or rows.")
    except OSError as error:
        say_error(f"{error.strerror or error}.")
    except Exception as error:
        say_error(f"fitcheck failed unexpectedly: {error!r}.", "This is a bug: please report it.")
    finish()
    sys.exit(status if isinstance(status, int) else 0)
