"""The options that commands share, declared once and added to each by `with_options`."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from typer import Argument, Option

Command = Callable[..., None]
Format = Literal["table", "json", "csv", "markdown", "latex", "html"]

File = Annotated[
    str,
    Argument(metavar="FILE", help="A CSV, Excel, Parquet or Stata file, or - for standard input."),
]
Target = Annotated[
    str, Option("--target", "-t", metavar="COLUMN", help="What to explain: y, log(y) or a/b.")
]
Features = Annotated[
    str, Option("--features", "-f", metavar="A,B,C", help="The features. '.' is every usable one.")
]


class Shared(NamedTuple):
    """An option. A name that starts with no_ switches the Python keyword after it off."""

    name: str
    metavar: str | None
    help: str
    kind: Any = str | None
    short: str = ""

    def parameter(self, group: str) -> inspect.Parameter:
        flags = filter(None, [f"--{self.name.replace('_', '-')}", self.short])
        text = f"{self.help} Repeatable." if self.kind == _MANY else self.help
        option = Option(
            *flags, metavar=self.metavar, help=text, show_default=False, rich_help_panel=group
        )
        return inspect.Parameter(
            self.name,
            inspect.Parameter.KEYWORD_ONLY,
            default=False if self.kind is bool else None,
            annotation=Annotated[self.kind, option],
        )


_MANY = list[str] | None
_OUTPUT = [
    Shared("json", None, "Short for --format json.", bool),
    Shared("output", "PATH", "Write to a file, in the format of its extension.", Path | None, "-o"),
    Shared(
        "format", "NAME", "table (the default), json, csv, markdown, latex or html.", Format | None
    ),
    Shared("digits", "N", "The decimals to show in a report.", int | None),
]
_PLOT = Shared("plot", "PATH", "Draw a PNG, SVG or PDF.", Path | None)
_ROWS = [
    Shared("where", "TEST", "Use only the rows where this holds: 'age>=18'.", _MANY),
    Shared("define", "NAME=EXPR", "Make a column: ratio=a/b.", _MANY),
    Shared("time", "COLUMN", "The order in time, or none. Default: dates or years in order."),
    Shared("cluster", "COLUMN", "Groups of related rows, for errors and folds.", _MANY),
    Shared("series", "COLUMN", "Which rows are one series. Default: the cluster.", _MANY),
]
_FITTING = [
    Shared("gaps", "drop|fill", "Drop rows with gaps however many, or keep them."),
    Shared("weights", "COLUMN", "Weight each row."),
    Shared("no_intercept", None, "Fit through the origin.", bool),
    Shared("seed", "S", "Seed for whatever is random. Default: 0.", int | None),
]
_JUDGING = [
    Shared("cv", "loo|K", "Add leave-one-out or K-fold R²."),
    Shared("holdout", "N|P%", "Set these rows aside, and add R² on them."),
    Shared("test", "FILE", "Add R² on the rows of another file."),
    Shared("se", "KIND", "Standard errors: classical, hc1, hc3 or hac."),
    Shared("robust", None, "Short for --se hc3.", bool),
    Shared("lags", "L", "The lags of --se hac.", int | None),
]
_READING = [
    Shared("missing", "TEXT", "A value that marks a gap.", _MANY),
    Shared("categorical", "COLUMN", "Read codes as labels.", _MANY),
    Shared("verbatim", "COLUMN", "Guess nothing in this column.", _MANY),
    Shared("skip_lines", "LINES", "Leave out lines: 2,40-45,90-.", _MANY),
    Shared("keep_lines", "LINES", "These lines are data, whatever they look like.", _MANY),
    Shared("no_header", None, "The first line is data too.", bool),
    Shared("sheet", "NAME", "A workbook's sheet, by name or number."),
    Shared("delimiter", "MARK", "What separates fields, or tab or space."),
    Shared("decimal", "MARK", "The decimal mark, '.' or ','."),
    Shared("dates", "ORDER", "The order in dates like 01/02/24: dmy, mdy or ymd."),
    Shared("encoding", "NAME", "The text's encoding, such as cp1251."),
]
_FOR_ANALYSIS = [*_ROWS, *_FITTING, *_JUDGING, *_READING]

Groups = dict[str, list[Shared]]
OUTPUT: Groups = {"Output": _OUTPUT}
PLOT: Groups = {"Output": [*_OUTPUT, _PLOT]}
ROWS: Groups = {"Rows and columns": _ROWS}
FITTING: Groups = {"Fitting": _FITTING}
JUDGING: Groups = {"New data and errors": _JUDGING}
READING: Groups = {"Reading the file (rarely needed)": _READING}
EVERY_OPTION = PLOT | ROWS | JUDGING | FITTING | READING


def with_options(groups: Groups) -> Callable[[Command], Command]:
    """Show typer these options in place of the command's **options."""

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command)
        *declared, _ = signature.parameters.values()
        shared = [option.parameter(title) for title, group in groups.items() for option in group]
        command.__signature__ = signature.replace(parameters=declared + shared)  # type: ignore[attr-defined]
        command.__annotations__ |= {parameter.name: parameter.annotation for parameter in shared}
        return command

    return decorate


def for_analysis(options: dict[str, Any]) -> dict[str, Any]:
    """The options that were given, as the Python functions take them."""
    chosen = {}
    for name in (option.name for option in _FOR_ANALYSIS):
        if (value := options.get(name)) is not None and value is not False:
            chosen[name.removeprefix("no_")] = False if name.startswith("no_") else value
    return chosen
