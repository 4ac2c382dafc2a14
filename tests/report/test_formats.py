import base64
import csv
import html
import io
import json
import re
from xml.etree import ElementTree

import jsonschema
import pytest
from markdown_it import MarkdownIt
from support import EVERY_COMMAND, HOSTILE, ROOT, SALES, hostile_table

import fitcheck


@pytest.mark.parametrize("call", EVERY_COMMAND)
def test_json_fits_its_schema_and_csv_holds_its_figures(cli, call):
    answer = json.loads(cli(*call, "--json").out)
    schema = json.loads((ROOT / "docs" / "schemas" / f"{call[0]}.json").read_text())
    jsonschema.validate(answer, schema)
    assert answer.keys() == schema["properties"].keys()
    table = next(
        (
            answer[key]
            for key in ("models", "coefficients", "predictions", "columns")
            if key in answer
        ),
        [answer],
    )
    if "changes" in answer:
        table = answer["changes"] + answer["means"] + answer["scenarios"]
    rows = csv.DictReader(io.StringIO(cli(*call, "--format", "csv").out))
    for row, record in zip(rows, table, strict=True):
        figures = {key: value for key, value in record.items() if isinstance(value, float)}
        assert {key: float(row[key]) for key in figures} == figures


@pytest.mark.parametrize("call", EVERY_COMMAND)
def test_documents_hold_what_the_terminal_shows(cli, call):
    tables = [
        line for line in cli(*call, columns=120).out.splitlines() if not re.search("[┤│]", line)
    ]
    figures = set(re.findall(r"\d\.\d{4}", "\n".join(tables)))
    for name in ("markdown", "latex", "html"):
        run = cli(*call, "--format", name)
        assert run.status == 0
        assert figures <= set(re.findall(r"\d\.\d{4}", run.out))
        assert name == "markdown" or run.out.isascii()


def test_the_python_result_equals_the_json(cli):
    result = fitcheck.compare(SALES, target="sales", models=[["email"], "+season"], cv=5)
    run = cli("compare", SALES, "-t", "sales", "-m", "email", "+season", "--cv", "5", "--json")
    assert result.to_dict() == json.loads(run.out)
    assert list(result.to_frame().features) == ["email", "email, season"]


@pytest.fixture
def hostile(cli, tmp_path):
    path = hostile_table(tmp_path)

    def hostile(*options):
        run = cli("diagnose", path, "-t", "y", "-f", ".", *options, columns=120)
        assert run.status == 0
        assert "\x1b" not in run.out + run.err
        return run.out

    return hostile


SHOWN = [name.replace("\x1b", r"\x1b") for name in HOSTILE]


def test_names_stay_text_in_the_terminal(hostile):
    out = hostile()
    assert all(name in out for name in SHOWN)


def test_names_stay_text_in_markdown(hostile):
    page = MarkdownIt("gfm-like", {"linkify": False}).render(hostile("--format", "markdown"))
    assert set(SHOWN) <= {html.unescape(cell) for cell in re.findall("<td>([^<]*)</td>", page)}


def test_names_stay_text_in_latex(hostile):
    out = hostile("--format", "latex")
    assert r"$\backslash$input\{x\} \& 5\%" in out
    assert r"\$$\backslash$frac\$" in out
    assert not re.search(r"\\input|^\[", out, re.MULTILINE)


def test_names_stay_text_in_csv(hostile):
    terms = [row["term"] for row in csv.DictReader(io.StringIO(hostile("--format", "csv")))]
    assert {"'=1+1", "'@SUM(A1)"} <= set(terms)


def test_names_stay_text_in_html_and_pictures(hostile):
    page = hostile("--format", "html")
    assert "<script" not in page
    pictures = [base64.b64decode(svg) for svg in re.findall('base64,([^"]+)', page)]
    drawn = {text for svg in pictures for text in ElementTree.fromstring(svg).itertext()}
    assert set(SHOWN) <= drawn


@pytest.mark.parametrize("call", [*EVERY_COMMAND[:5], EVERY_COMMAND[-1]])
def test_pictures(cli, call, tmp_path):
    suffix, start = [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")][
        EVERY_COMMAND.index(call) % 3
    ]
    assert cli(*call, "--plot", path := tmp_path / f"a.{suffix}").status == 0
    assert path.read_bytes().startswith(start)


def test_digits_and_origin(cli):
    out = cli(
        "compare",
        SALES,
        "-t",
        "sales",
        "-m",
        "adwords,season",
        "--digits",
        "2",
        "--format",
        "markdown",
    ).out
    assert "adjusted R² 0.64." in out
    assert out.splitlines()[-1].startswith(
        f"Made by fitcheck {fitcheck.__version__}: fitcheck compare"
    )


def test_a_notebook_shows_the_headline_and_the_notes(tmp_path):
    page = fitcheck.compare(hostile_table(tmp_path), "y", ["."])._repr_html_()
    assert "M1 has adjusted R²" in page
    assert "Adjusted R² is negative" in page
    assert "<script" not in page
