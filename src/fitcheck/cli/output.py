"""Where a report goes, and in which format."""

import io
import os
import shutil
import sys
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from fitcheck.analysis.result import Result
from fitcheck.errors import FitcheckError
from fitcheck.notes import listed
from fitcheck.report.document import Report
from fitcheck.report.formats import data
from fitcheck.report.text import inert

R = TypeVar("R", bound=Result)
_FORMATS = {
    ".txt": "table",
    ".json": "json",
    ".csv": "csv",
    ".md": "markdown",
    ".markdown": "markdown",
    ".tex": "latex",
    ".html": "html",
    ".htm": "html",
}
_PICTURES = {".png": "png", ".svg": "svg", ".pdf": "pdf"}
_FILE_WIDTH = 100


class Output:
    """The output options. They are checked at once, before any long job."""

    def __init__(self, options: Mapping[str, Any], source: str | None = None) -> None:
        self._path: Path | None = options["output"]
        self._plot: Path | None = options.get("plot")
        if options["json"] and options["format"] not in (None, "json"):
            raise FitcheckError(f"--json contradicts --format {options['format']}.", "Give one.")
        self._format = "json" if options["json"] else options["format"]
        if self._format is None:
            self._format = (
                _by_extension("--output", self._path, _FORMATS) if self._path else "table"
            )
        self._picture = self._plot and _by_extension("--plot", self._plot, _PICTURES)
        if sys.stdout is None and not self._path:
            raise FitcheckError("Standard output is closed.", "Open it, or give --output.")
        paths = [path for path in (self._path, self._plot) if path]
        for path in paths:
            _check_destination(path, source)
        if len(set(map(os.path.realpath, paths))) < len(paths):
            raise FitcheckError("--output and --plot name the same file.", "Give each its own.")

    def deliver(self, result: R, describe: Callable[[R], Report]) -> None:
        """Write the files, and only then print."""
        files = {}
        if self._plot and self._picture:
            from fitcheck.report.formats.picture import picture

            files[self._plot] = picture(describe(result).charts(), self._picture)
        if self._path:
            files[self._path] = self._text(result, describe).encode()
        _write_all(files)
        if self._format == "csv":  # the table has no place for them
            for note in describe(result).notes:
                print(f"Note: {inert(note.message)}", file=sys.stderr)
        if self._path is None and self._format == "table":
            _show(describe(result))
        elif self._path is None:
            print(self._text(result, describe), end="", flush=True)

    def _text(self, result: R, describe: Callable[[R], Report]) -> str:
        if self._format in ("json", "csv"):
            return data.as_json(result) if self._format == "json" else data.as_csv(result)
        report = describe(result)
        if self._format == "table":
            _show(report, file=(text := io.StringIO()), width=_FILE_WIDTH, color_system=None)
            return text.getvalue()
        module = import_module(f"fitcheck.report.formats.{self._format}")
        return str(getattr(module, self._format)(report))


def _show(report: Report, **settings: Any) -> None:
    from rich.console import Console

    from fitcheck.report.formats.terminal import show

    show(report, Console(**settings))


def _by_extension(option: str, path: Path, known: Mapping[str, str]) -> str:
    if path.suffix.lower() not in known:
        hint = f"End it in {listed(known, 10, last='or')}"
        hint += ", or give --format." if known is _FORMATS else "."
        raise FitcheckError(f"{option} {path} has no known extension.", hint)
    return known[path.suffix.lower()]


def _check_destination(path: Path, source: str | None) -> None:
    if os.path.isdir(path):
        raise FitcheckError(f"{path} is a folder.", "Give the name of a file.")
    if not os.path.isdir(path.parent):
        raise FitcheckError(f"There is no folder {path.parent}.", "Create it, or choose another.")
    with suppress(OSError):
        if source is not None:
            read = os.fstat(0) if source == "-" else os.stat(os.path.expanduser(source))
            if path.is_file() and os.path.samestat(path.stat(), read):
                raise FitcheckError(f"{path} is the input file.", "Write to another path.")


def _write_all(files: Mapping[Path, bytes]) -> None:
    """Replace each file in one step, once all of them are safely on disk."""
    drafts = {}
    try:
        with ExitStack() as cleanup:
            for path, content in files.items():
                if path.exists() and not path.is_file():  # a device or a pipe
                    path.write_bytes(content)
                    continue
                real = path.resolve()
                drafts[real] = draft = real.with_name(f".fitcheck-{os.urandom(6).hex()}")
                cleanup.callback(draft.unlink, missing_ok=True)
                draft.touch(0o600 if real.exists() else 0o666, exist_ok=False)
                draft.write_bytes(content)
                if real.exists():
                    shutil.copymode(real, draft)
            for path, draft in drafts.items():
                draft.replace(path)
    except OSError as error:
        raise FitcheckError(
            f"Cannot write {path}: {error.strerror}.", "Choose another path."
        ) from None
