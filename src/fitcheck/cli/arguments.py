"""Where fitcheck's command line differs from typer's: lists, grouped help, and first steps."""

import os
import re
import shlex
from collections import Counter, defaultdict
from itertools import pairwise
from typing import Any

from typer.core import TyperCommand, TyperGroup

import fitcheck
from fitcheck.cli.streams import encodable
from fitcheck.errors import FitcheckError
from fitcheck.notes import listed, quoted

_ONLY_ONCE = {"target", "features", "actual", "weights", "time", "test", "new"}
"""If the last of these won, the result would quietly be another one."""
_GREEDY = {"--models", "-m", "--predicted", "-p"}
_LISTS = {"--models", "-m", "--features", "-f", "--keep", "--set"}
_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".parquet", ".gz")
_FORMULA = re.compile(r"^([\w.()]+) ?~", re.MULTILINE)
_OUTCOME = re.compile(r"y|target|outcome|response|sales|revenue|price|wage|salary", re.IGNORECASE)


class Command(TyperCommand):
    def get_help(self, ctx: Any) -> str:
        return encodable(super().get_help(ctx))

    def format_options(self, ctx: Any, formatter: Any) -> None:
        groups = defaultdict(list)
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                groups[getattr(parameter, "rich_help_panel", None) or "Options"].append(record)
        for title, records in groups.items():
            with formatter.section(title):
                formatter.write_dl(records)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:
            options = (each for each in self.get_params(ctx) if not getattr(each, "is_flag", True))
            takes = {name for option in options for name in option.opts}
            args = regrouped(_run_on(args), takes)
            _refuse_other_spelling(str(self.name), args, takes)
            given, extra, order = self.make_parser(ctx).parse_args(list(args))
            for name, count in Counter(parameter.name for parameter in order).items():
                if count > 1 and name in _ONLY_ONCE:
                    raise FitcheckError(f"--{name} is given {count} times.", "Give it once.")
            if extra and "help" not in given:
                hint = "Put quotes around a name with spaces, and commas between features."
                raise FitcheckError(f"{quoted(extra[0])} belongs to no option.", hint)
            is_unnamed = "--target" in takes and given.keys().isdisjoint({"target", "help"})
            if is_unnamed and (formula := _FORMULA.search("\n".join(args))):
                args = ["--target", formula[1], *args]  # which leads to the error on formulas
            elif is_unnamed and isinstance(file := given.get("file"), str):
                raise lacks_target("--target must name what to explain.", str(self.name), file)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        """The answer to a formula is worded for compare."""
        try:
            return super().invoke(ctx)
        except FitcheckError as error:
            if "features" not in ctx.params or not error.hint.startswith("Write it as: --target"):
                raise
            hint = error.hint.replace(" --models ", " --features ")
            raise FitcheckError(error.problem, hint) from None


class Group(TyperGroup):
    def get_help(self, ctx: Any) -> str:
        return encodable(super().get_help(ctx))

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if args and args[0] not in self.commands and _is_path(args[0]):
            raise lacks_target("A command comes before the file.", "compare", args[0])
        return super().parse_args(ctx, args)


def _refuse_other_spelling(command: str, args: list[str], takes: set[str]) -> None:
    """typer would suggest whichever option is spelled most alike."""
    typed = {word.partition("=")[0] for word in args} - takes
    if "--features" in takes and typed & {"--models", "-m"}:
        raise FitcheckError(f"{command} takes one list of features.", "Give it in --features.")
    if "--models" in takes and typed & {"--features", "-f"}:
        raise FitcheckError(f"{command} takes lists of features.", "Give them in --models.")


def _run_on(args: list[str]) -> list[str]:
    """The shell cuts `a, b` or `a + b` apart, but each is one list."""
    words: list[str] = []
    option = ""
    for before, word in pairwise(["", *args]):
        is_option = word.startswith("--") or word in _LISTS or re.fullmatch(r"-\w?", word)
        is_open = option in _LISTS and words[-1] != option
        is_cut = is_open and (words[-1][-1:] == "," or word[:1] == "," or "+" in (before, word))
        if is_cut and not is_option and not _is_path(word):
            words[-1] += word
        else:
            words.append(word)
            option = word.partition("=")[0] if is_option else option
    return words


def regrouped(args: list[str], with_value: set[str]) -> list[str]:
    """With a greedy option repeated before each of its values, which is how typer takes a list."""
    if _GREEDY.isdisjoint(with_value):
        return args
    others: list[str] = []
    files: list[str] = []
    values: list[tuple[str, str]] = []
    greedy, words = None, iter(args)
    for word in words:
        name, equals, value = word.partition("=")
        if word == "--":
            files += words
        elif name in _GREEDY & with_value:
            greedy = name
            values += [(name, value)] if equals else []
        elif word.startswith("-") and word != "-":
            greedy = None
            others.append(word)
            if word in with_value:
                if (following := next(words, None)) is None:
                    return [word]  # typer says that it lacks a value
                others.append(following)
        elif greedy and word != "-":
            values.append((greedy, word))
        else:
            files.append(word)
    if not values and (bare := _GREEDY & with_value & set(args)):
        return [min(bare)]  # typer says that it lacks a value
    if not files and len(values) > 1:
        paths = [pair for pair in values if _is_path(pair[1])][-1:]
        values = [pair for pair in values if pair not in paths]
        files = [path for _, path in paths]
    return [*others, *(word for pair in values for word in pair), "--", *files]


def _is_path(word: str) -> bool:
    return (os.path.exists(word) and not os.path.isdir(word)) or word.lower().endswith(_SUFFIXES)


def lacks_target(problem: str, command: str, file: str) -> FitcheckError:
    """With the file's own columns, if it can be read."""
    columns = fitcheck.columns(file).columns
    names = [each.name for each in columns if each.type == "number" and each.usable]
    target = next(filter(_OUTCOME.fullmatch, names), names[0] if names else "COLUMN")
    line = shlex.join(["fitcheck", command, file, "--target", target])
    choices = f"Its columns of numbers are {listed(names, 20)}." if names else ""
    return FitcheckError(f"{problem} {choices}".strip(), f"For example: {line}")
