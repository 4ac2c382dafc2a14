"""Writing files so that nothing is lost: not the input, a log, or an earlier report."""

import os
import shutil
import signal
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from fitcheck.errors import FitcheckError


def check_destination(path: Path, sources: Iterable[str]) -> None:
    if os.path.isdir(path):
        raise FitcheckError(f"{path} is a folder.", "Give the name of a file.")
    if not os.path.isdir(path.parent):
        raise FitcheckError(f"There is no folder {path.parent}.", "Create it, or choose another.")
    for source in sources:
        with suppress(OSError):
            read = os.fstat(0) if source == "-" else os.stat(os.path.expanduser(source))
            if path.is_file() and os.path.samestat(path.stat(), read):
                raise FitcheckError(f"{path} is the input file.", "Write to another path.")


def write_all(files: Mapping[Path, Iterable[bytes]]) -> None:
    """Replace each file in one step, once all of them are safely on disk."""
    drafts = {}
    try:
        with ExitStack() as cleanup:
            _clean_up_on_signals(cleanup)
            for path, content in files.items():
                if (stream := _as_stream(path)) is not None:
                    _append(stream, content)
                    continue
                real = path.resolve()
                drafts[real] = draft = real.with_name(f".fitcheck-{os.urandom(6).hex()}")
                cleanup.callback(draft.unlink, missing_ok=True)
                draft.touch(0o600 if real.exists() else 0o666, exist_ok=False)
                _append(draft, content)
                if real.exists():
                    shutil.copymode(real, draft)
            for path, draft in drafts.items():
                draft.replace(path)
    except OSError as error:
        raise FitcheckError(
            f"Cannot write {path}: {error.strerror}.", "Choose another path."
        ) from None


def _clean_up_on_signals(cleanup: ExitStack) -> None:
    """These would end the process at once, and leave a draft behind."""

    def stop(number: int, _: object) -> None:
        cleanup.close()
        signal.raise_signal(number)

    for name in ("SIGTERM", "SIGHUP", "SIGPIPE"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, stop)
            cleanup.callback(signal.signal, number, signal.SIG_DFL)


def _as_stream(path: Path) -> Path | int | None:
    """What to append to, if the path is a device, a pipe or an open file such as /dev/stdout."""
    if not path.exists():
        return None
    is_numbered = path.parent.resolve().name == "fd" and path.name.isdecimal()
    for descriptor in [int(path.name)] if is_numbered else [1, 2]:
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return os.dup(descriptor)
    return None if path.is_file() else path


def _append(destination: Path | int, content: Iterable[bytes]) -> None:
    with open(destination, "ab") as file:
        file.writelines(content)
