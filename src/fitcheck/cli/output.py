"""Where a report goes, in which format, and how a file is replaced so that nothing is lost."""

import os
import shlex
import shutil
import signal
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import fitcheck
from fitcheck.analysis.results.result import Result
from fitcheck.cli.streams import say, write_document
from fitcheck.errors import FitcheckError, whole_number
from fitcheck.notes import listed
from fitcheck.report.document import Report
from fitcheck.report.formats.data import result_as
from fitcheck.report.text import chosen_digits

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
_MOST_DIGITS = 15


class Output:
    """The output options. They are checked at once, before any long job."""

    def __init__(self, options: Mapping[str, Any], sources: Sequence[str] = ()) -> None:
        self._path: Path | None = options["output"]
        self._plot: Path | None = options.get("plot")
        self._format = _format(options)
        self._picture = self._plot and _by_extension("--plot", self._plot, _PICTURES)
        digits = options["digits"]
        self._digits = None if digits is None else whole_number("--digits", digits, 1, _MOST_DIGITS)
        if sys.stdout is None and not self._path:
            raise FitcheckError("Standard output is closed.", "Open it, or give --output.")
        paths = [path for path in (self._path, self._plot) if path]
        for path in paths:
            check_destination(path, sources)
        if len(set(map(os.path.realpath, paths))) < len(paths):
            raise FitcheckError("--output and --plot name the same file.", "Give each its own.")

    def deliver(
        self,
        result: R,
        describe: Callable[[R], Report],
        as_data: Callable[[str, R], Iterable[str]] = result_as,
    ) -> None:
        """Write the files, and only then print. `as_data` gives the result as JSON or CSV."""
        chosen_digits.set(self._digits)
        origin = (
            f"Made by fitcheck {fitcheck.__version__}: {shlex.join(['fitcheck', *sys.argv[1:]])}"
        )
        report = cache(lambda: replace(describe(result), origin=origin))

        def pieces() -> Iterable[str]:
            is_data = self._format in ("json", "csv")
            return as_data(self._format, result) if is_data else [_document(self._format, report())]

        files: dict[Path, Iterable[bytes]] = {}
        if self._plot and self._picture:
            from fitcheck.report.formats.picture import picture

            if not (charts := report().charts()):
                raise FitcheckError("This result has nothing to draw.", "Leave out --plot.")
            files[self._plot] = [picture(charts, self._picture)]
        if self._path:
            files[self._path] = (piece.encode() for piece in pieces())
        write_all(files)
        if self._format == "csv" or (self._format == "latex" and report().for_paper):
            _say_what_the_table_lacks(report(), with_answer=self._format == "latex")
        if self._path is None and self._format == "table":
            from fitcheck.report.formats.terminal import show

            show(report())
        elif self._path is None:
            write_document(pieces())


def _document(kind: str, report: Report) -> str:
    """Each format has its own slow imports."""
    if kind == "html":
        from fitcheck.report.formats.html import html as written
    elif kind == "latex":
        from fitcheck.report.formats.latex import latex as written
    elif kind == "markdown":
        from fitcheck.report.formats.markdown import markdown as written
    else:
        from fitcheck.report.formats.terminal import plain_text as written
    return written(report)


def _say_what_the_table_lacks(report: Report, with_answer: bool) -> None:
    if with_answer:
        say(report.answer)
    for note in report.notes:
        say(f"Note: {note.message}")


def _format(options: Mapping[str, Any]) -> str:
    if options["json"] and options["format"] not in (None, "json"):
        raise FitcheckError(f"--json contradicts --format {options['format']}.", "Give one.")
    if named := "json" if options["json"] else options["format"]:
        return str(named)
    return _by_extension("--output", options["output"], _FORMATS) if options["output"] else "table"


def _by_extension(option: str, path: Path, known: Mapping[str, str]) -> str:
    if path.suffix.lower() not in known:
        hint = f"End it in {listed(known, 10, last='or')}"
        hint += ", or give --format." if known is _FORMATS else "."
        raise FitcheckError(f"{option} {path} has no known extension.", hint)
    return known[path.suffix.lower()]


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
