"""The options that commands share, declared once and added to each by `with_options`."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

Command = Callable[..., None]
Format = Literal["table", "json", "csv", "markdown", "latex", "html"]

File = Annotated[
    str,
    Argument(metavar="FILE", help="A CSV, Excel or Parquet file, or - for standard input."),
]
Target = Annotated[
    str,
    Option("--target", "-t", metavar="COLUMN", help="What to explain: y, log(y) or sqrt(y)."),
]
Candidates = Annotated[
    str | None,
    Option("--features", "-f", metavar="A,B,C", help="The features. Default: every usable column."),
]


def _option(name: str, kind: Any, default: Any, *flags: str, **settings: Any) -> inspect.Parameter:
    annotation = Annotated[kind, Option(*flags, show_default=False, **settings)]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )


def _reading(name: str, metavar: str, text: str, repeatable: bool = False) -> inspect.Parameter:
    kind = list[str] | None if repeatable else str | None
    text += " Repeatable." * repeatable
    return _option(name, kind, None, f"--{name}", metavar=metavar, help=text)


READING = [
    _reading("delimiter", "MARK", "What separates fields, or tab or space."),
    _reading("decimal", "MARK", "The decimal mark, '.' or ','."),
    _reading("dates", "ORDER", "The order in dates like 01/02/24: dmy, mdy or ymd."),
    _reading("encoding", "NAME", "The text's encoding, such as cp1251."),
    _reading("sheet", "NAME", "A workbook's sheet, by name or number."),
    _reading("missing", "TEXT", "A value that marks a gap.", repeatable=True),
    _reading("categorical", "COLUMN", "Read codes as labels.", repeatable=True),
    _reading("verbatim", "COLUMN", "Take labels exactly as written.", repeatable=True),
    _option("skip_lines", str | None, None, metavar="LINES", help="Leave out lines: 2,40-45,90-."),
    _option("keep_lines", str | None, None, metavar="LINES", help="These lines are data."),
    _option("no_header", bool, False, "--no-header", help="The first line is data too."),
]
FITTING = [
    _option("weights", str | None, None, metavar="COLUMN", help="Weight each row."),
    _option("no_intercept", bool, False, "--no-intercept", help="Fit through the origin."),
    _option("cv", str | None, None, metavar="loo|K", help="Add leave-one-out or K-fold R²."),
    _option("seed", int, 0, metavar="S", help="Seed for whatever is random. Default: 0."),
]
OUTPUT = [
    _option("json", bool, False, "--json", help="Short for --format json."),
    _option(
        "format",
        Format | None,
        None,
        metavar="NAME",
        help="table (the default), json, csv, markdown, latex or html.",
    ),
    _option(
        "output",
        Path | None,
        None,
        "--output",
        "-o",
        metavar="PATH",
        help="Write to a file, in the format of its extension.",
    ),
]
PLOT = [_option("plot", Path | None, None, metavar="PATH", help="Draw a PNG, SVG or PDF.")]


def with_options(*groups: list[inspect.Parameter]) -> Callable[[Command], Command]:
    """Show typer these options in place of the command's **options."""

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command)
        *own, _ = signature.parameters.values()
        shared = [parameter for group in groups for parameter in group]
        command.__signature__ = signature.replace(parameters=own + shared)  # type: ignore[attr-defined]
        command.__annotations__ |= {parameter.name: parameter.annotation for parameter in shared}
        return command

    return decorate


def for_analysis(options: dict[str, Any]) -> dict[str, Any]:
    """The reading and fitting options, as the Python functions take them."""
    names = [parameter.name for parameter in READING + FITTING]
    chosen = {name: options[name] for name in names if options.get(name)}
    chosen |= {"header": False} if chosen.pop("no_header", False) else {}
    return chosen | {"intercept": False} if chosen.pop("no_intercept", False) else chosen


def as_arguments(options: dict[str, Any]) -> list[str]:
    """The reading and fitting options that were given, to repeat in another command."""
    words = []
    for name, value in for_analysis(options).items():
        for each in value if isinstance(value, list) else [value]:
            words += ["--no-intercept"] if name == "intercept" else [f"--{name}", str(each)]
    return words
