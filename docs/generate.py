"""Writes the docs that come from the code: commands.md, the schemas, terminal.svg, examples."""

import dataclasses
import io
import json
import os
import re
import subprocess
import sys
import types
import typing
from collections.abc import Mapping, Sequence
from pathlib import Path

from rich.console import Console
from typer.testing import CliRunner

import fitcheck
from fitcheck.analysis.results.result import SCHEMA
from fitcheck.cli.app import COMMANDS as FUNCTIONS
from fitcheck.cli.app import app
from fitcheck.report.formats.terminal import show
from fitcheck.report.pages.compare import report

COMMANDS = [function.__name__ for function in FUNCTIONS]
DOCS = Path(__file__).parent
SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}
EXAMPLE = re.compile(r"```console\n\$ (.*?)\n(.*?)```", re.DOTALL)
ON_REQUEST = {
    "Model": ("cv_r2", "cp", "test_r2", "test_rmse", "test_mae", "coefficients"),
    "Mean": ("p",),
    "PredictedRow": ("leverage", "cooks_d"),
}


def reference():
    text = "# Commands\n\nGenerated from `--help` by `python docs/generate.py`.\n"
    for words in [[], *([command] for command in COMMANDS)]:
        shown = CliRunner().invoke(app, [*words, "--help"], terminal_width=88).output
        text += f"\n## {' '.join(['fitcheck', *words])}\n\n```text\n{shown}```\n"
    return text


def schema(command):
    result = typing.get_type_hints(getattr(fitcheck, command))["return"]
    definitions = {}
    describe(result, definitions)
    top = definitions.pop(result.__name__)
    top["properties"] = {"schema": {"const": SCHEMA}} | top["properties"]
    top["required"].insert(0, "schema")
    head = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"fitcheck {command}",
    }
    return json.dumps(head | top | {"$defs": definitions}, indent=2) + "\n"


def describe(kind, definitions):
    if isinstance(kind, type) and Sequence in kind.__bases__:
        kind = kind.__orig_bases__[0]
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if kind is typing.Any:
        return {}
    if origin is typing.Literal:
        return {"enum": list(arguments)}
    if origin in (typing.Union, types.UnionType):
        if all(each in SCALARS for each in arguments):
            return {"type": [SCALARS[each] for each in arguments]}
        return {"anyOf": [describe(each, definitions) for each in arguments]}
    if origin in (tuple, Sequence):
        return {"type": "array", "items": describe(arguments[0], definitions)}
    if origin is Mapping:
        return {"type": "object", "additionalProperties": describe(arguments[1], definitions)}
    if not dataclasses.is_dataclass(kind):
        return {"type": SCALARS[kind]}
    fields = [field for field in dataclasses.fields(kind) if field.metadata.get("json", True)]
    properties = {f.name.removesuffix("_"): describe(f.type, definitions) for f in fields}
    required = [key for key in properties if key not in ON_REQUEST.get(kind.__name__, ())]
    definitions[kind.__name__] = {"type": "object", "properties": properties, "required": required}
    return {"$ref": f"#/$defs/{kind.__name__}"}


def screenshot():
    models = ["email,adwords", "adwords,season"]
    result = fitcheck.compare(DOCS.parent / "sample_data" / "sales.csv", "sales", models)
    console = Console(record=True, width=80, file=io.StringIO())
    show(report(result), console)
    svg = console.export_svg(title="fitcheck compare", unique_id="fitcheck")
    return svg[: svg.index("@font-face")] + svg[svg.index(".fitcheck-matrix") :]  # no web fonts


def output_of(command):
    """What a POSIX shell prints for an example."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {"PATH": path, "COLUMNS": "80", "PYTHONUTF8": "1"}
    environment |= {key: value for key, value in os.environ.items() if key.startswith("OPENBLAS")}
    done = subprocess.run(
        command, shell=True, cwd=DOCS.parent, env=environment, capture_output=True
    )
    return done.stdout.decode()


def pages():
    schemas = {f"schemas/{command}.json": schema(command) for command in COMMANDS}
    return {"commands.md": reference(), **schemas}


if __name__ == "__main__":
    for name, text in (pages() | {"terminal.svg": screenshot()}).items():
        (DOCS / name).write_text(text, encoding="utf-8")
    for page in [DOCS.parent / "README.md", *DOCS.glob("*.md")]:
        text = page.read_text(encoding="utf-8")
        text = EXAMPLE.sub(lambda m: f"```console\n$ {m[1]}\n{output_of(m[1])}```", text)
        page.write_text(text, encoding="utf-8")
