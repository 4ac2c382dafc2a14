"""A guess is proved, or refuted, or the run stops and names the option that settles it."""

import bz2
import datetime
import decimal
import lzma

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import R2, X, Y, close, codes, ols, random_frame, six_rows

import fitcheck
from fitcheck import FitcheckError


def r2(data, features="x", **options):
    return fitcheck.compare(data, "y", [features], **options).models[0].r2


def named(names):
    rows = zip(names, X, Y, strict=True)
    return "name,x,y\n" + "".join(f"{name},{x},{y}\n" for name, x, y in rows)


@pytest.mark.parametrize(
    "text",
    [
        named(["Hip", "Hip total", "Knee", "Knee total", "Hip", "Hip total"]),
        named([*"abcde", "All adverts paused"]),
        named([*"abcde", "Total Recall"]),
        "u,v,x,y\n"
        + "".join(f"{u},{u},{x},{y}\n" for u, x, y in zip(["ND", *X[1:]], X, Y, strict=True)),
        six_rows([f"{x}00K" if x < 5 else f"0.{x}M" for x in X]),
        six_rows([f'"{x},31B"' for x in X]),
        six_rows([f"{x // 2}:{x % 2 * 30:02}:05" for x in X]),
        six_rows([20210928, 20210929, 20210930, 20211001, 20211002, 20211003]),
        six_rows([chr(0xFF10 + x) for x in X]),
        six_rows(header="# x,y"),
        six_rows(delimiter=" \t").replace("3 \t", "3  "),
        six_rows(after="注：単位は千円です。\n"),  # noqa: RUF001
        named(['"1 High St\nLeeds, UK"', *"bcdef"]),
    ],
)
def test_read_as_meant(write, text):
    assert r2(write(text)) == close(R2)


def test_the_end_of_a_doubling_series_is_data(write):
    path = write("x,y\n1,3\n2,6\n4,12\n8,24\n16,48\n32,96\n")
    assert fitcheck.compare(path, "y", ["x"]).rows.used == 6


@pytest.mark.parametrize("labels", [["AABB", "AaBb", "aabb"], ["mW", "MW", "kW"]])
def test_codes_keep_their_case(labels):
    frame = pd.DataFrame({"x": labels * 2, "y": Y})
    assert r2(frame) == close(ols(frame, "x").rsquared)


@pytest.mark.parametrize(
    ("text", "hint", "options"),
    [
        (six_rows(after="9999,5\n"), "--missing 9999", {"missing": 9999}),
        (six_rows(after="-200,5\n-200,1\n"), "--missing -200", {"missing": -200}),
        (six_rows(after="21,24\n"), "--skip-lines 8", {"skip_lines": 8}),
        (named([*"abcde", "Total"]), "--keep-lines 7", {"keep_lines": 7}),
        (six_rows(after="\nCosts\nu,v\n5,6\n7,1\n"), "--skip-lines", {"skip_lines": "9-"}),
    ],
)
def test_an_open_guess_asks_and_the_answer_works(write, text, hint, options):
    with pytest.raises(FitcheckError, match=hint):
        r2(write(text))
    assert r2(write(text), **options) == close(R2)


def test_a_file_without_a_header(write):
    path = write(six_rows().partition("\n")[2])
    with pytest.raises(FitcheckError, match="--no-header"):
        fitcheck.columns(path)
    assert fitcheck.compare(path, "column 2", ["."], header=False).models[0].r2 == close(R2)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'name,x,y\na,$1,2\n"b,$2,\nc,,4\nd",$4,3\ne,$5,7\nf,$6,7\n', "quote"),
        (six_rows().encode().replace(b"3,4\n4,", b"\0" * 6), "NUL"),
        (b'name,x,y\n"a \\"b\\", c",1,2\nd,2,1\ne,3,4\n', "backslash"),
        (b"\x28\xb5\x2f\xfd" + bytes(20), "(?i)zst"),
        (b"$FL2@(#) IBM SPSS" + bytes(20), "SPSS"),
    ],
)
def test_damage_and_other_formats_are_named(write, content, message):
    with pytest.raises(FitcheckError, match=message):
        r2(write(content))


@pytest.mark.parametrize("module", [bz2, lzma])
def test_a_later_stream_is_never_lost(write, module):
    first, second = (module.compress(part) for part in six_rows().encode().partition(b"4,3\n")[::2])
    middle = module.compress(b"4,3\n")
    assert r2(write(first + middle + second)) == close(R2)
    with pytest.raises(FitcheckError, match="damaged"):
        r2(write(first + middle + b"??" + second[2:]))


@pytest.mark.parametrize("step", [1, -1])
def test_the_order_of_rows_decides_nothing(write, blocks, step):
    blocks(200)

    def table(cells):
        return write("x,y\n" + "".join(f"{cell},{i % 7}\n" for i, cell in enumerate(cells[::step])))

    regions = fitcheck.columns(table(["AMER", "ASIA", "NA"] * 99 + ["EMEA"])).columns[0]
    assert regions.labels == ("AMER", "ASIA", "EMEA", "NA")
    with pytest.raises(FitcheckError, match="--categorical"):
        r2(table(["1"] * 99 + ["2"] * 99 + ["3a"] * 99))


def test_a_late_foreign_byte_matters_only_where_it_is_used(write):
    text = "name,x,y\n" + named("abcdef").partition("\n")[2] * 50_000
    assert r2(write(text + named("éééééé").partition("\n")[2], encoding="cp1252")) == close(R2)


def test_stata(tmp_path):
    frame = random_frame(0)
    frame.to_stata(path := tmp_path / "a.dta", write_index=False)
    assert r2(path, "a,g") == close(ols(frame, "ag").rsquared)


@pytest.fixture
def workbook(tmp_path):
    def workbook(xs, change=lambda book: None):
        book = openpyxl.Workbook()
        for row in [("x", "y"), *zip(xs, Y, strict=True)]:
            book.active.append(row)
        change(book)
        book.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    return workbook


def test_workbook_cells_keep_their_types(workbook):
    assert r2(workbook([1.001, "2,001", 3.001, "4,001", 5.001, "6,0010"])) == close(R2)
    assert r2(workbook([datetime.timedelta(hours=7 * x) for x in X])) == close(R2)
    merged = workbook([*"aabbbc"], lambda book: book.active.merge_cells("A4:A6"))
    assert r2(merged) == close(ols(pd.DataFrame({"x": [*"aabbbc"], "y": Y}), "x").rsquared)


def test_a_hidden_sheet_is_passed_over(workbook):
    def hide(book):
        sheet = book.create_sheet("old", 0)
        for row in [("x", "y"), (1, 5), (2, 1), (3, 9)]:
            sheet.append(row)
        sheet.sheet_state, book.active = "hidden", 1

    assert r2(workbook(X, hide)) == close(R2)


def test_a_note_in_the_last_row_of_a_sheet_is_refused_by_name(workbook):
    with pytest.raises(FitcheckError, match=r"1,?048,?576"):
        r2(workbook(X, lambda book: book.active.cell(1_048_576, 12, "note")))


def test_parquet_keeps_its_types(tmp_path):
    path = tmp_path / "a.parquet"
    pq.write_table(pa.table({"x": [decimal.Decimal(f"{x}.001") for x in X], "y": Y}), path)
    assert fitcheck.columns(path, decimal=",").columns[0].max == 6.001
    stamps = pa.array([datetime.datetime(9999, 12, 25 + x) for x in X], pa.timestamp("ms"))
    pq.write_table(pa.table({"x": stamps, "y": Y}), path, use_deprecated_int96_timestamps=True)
    assert fitcheck.columns(path).columns[0].max == "9999-12-31"
    months, grades = pd.period_range("2024-01", periods=6, freq="M"), pd.Categorical([1, 2, 5] * 2)
    index = pd.Index([9, 4, 7, 1, 3, 8], name="ticket")
    pd.DataFrame({"month": months, "grade": grades, "y": Y}, index).to_parquet(path)
    found = [(column.type, column.usable) for column in fitcheck.columns(path).columns]
    assert found == [("date", True), ("labels", True), ("number", True), ("number", False)]


def test_a_sum_in_single_precision_is_redundant():
    frame = random_frame(0)[[*"aby"]].astype(np.float32)
    effects = fitcheck.compare(frame.assign(c=frame.a + frame.b), "y", ["a,b,c"]).models[0].effects
    assert (effects[2].verdict, effects[2].related) == ("redundant", ("a", "b"))


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("name", ["Total", "Total Energies"])
def test_a_large_company_called_total_is_a_question(write, step, name):
    """One of its many figures is the mean of the others, by luck."""
    rows = [f"900,30,50,{name}", *(f"{x},{x * x % 7},{20 * x},Firm {x}" for x in range(6))]
    with pytest.raises(FitcheckError, match="--keep-lines"):
        fitcheck.compare(write("\n".join(["x,y,z,firm", *rows[::step]])), "y", ["x,z"])


@pytest.mark.parametrize("size", [2**22, 256])
def test_leading_zeros_make_codes(write, blocks, size):
    blocks(size)
    frame = random_frame(0, rows=300).assign(kind=["120", "150", "?"] * 99 + ["020"] * 3)
    path, known = write(frame.to_csv()), frame[frame.kind != "?"]
    result = fitcheck.compare(path, "y", ["kind"])
    assert result.models[0].r2 == close(ols(known, ["kind"]).rsquared)
    assert "leading_zeros" in codes(result)
    as_numbers = fitcheck.compare(path, "y", ["kind"], verbatim="kind").models[0]
    assert as_numbers.r2 == close(ols(known.astype({"kind": int}), ["kind"]).rsquared)


@pytest.mark.parametrize("comments", ["", "# Monthly means\n#\n"])
def test_a_comment_mark_is_no_name(write, comments):
    rows = "".join(f"  {2000 + x} {x} {y}\n" for x, y in zip(X, Y, strict=True))
    path = write(f"{comments}#   x y\n{rows}")
    with pytest.raises(FitcheckError, match="--no-header"):
        fitcheck.compare(path, "y", ["x"])
    result = fitcheck.compare(path, "column 3", ["column 2"], header=False, delimiter="space")
    assert result.models[0].r2 == close(R2)


@pytest.mark.parametrize("row", ['9,9,"call, ask,\n\nback"', '9,9,"stray', '9,9,12" pipe'])
def test_a_skipped_line_takes_its_whole_row_and_no_other(write, row):
    notes = ["a", "b", '5"', "d", "e", "f"]
    rows = "".join(f"{x},{y},{note}\n" for x, y, note in zip(X, Y, notes, strict=True))
    result = fitcheck.compare(write(f"x,y,note\n{row}\n{rows}"), "y", ["x"], skip_lines=2)
    assert result.models[0].r2 == close(R2)


@pytest.mark.parametrize(
    "comments",
    ["# 9,9\n", "#checked\n#by JS, on 3 Jan, at noon\n", "## batch 2\n", "# step 1, 2, 3\n" * 70],
    ids=["a row", "no space", "doubled", "most lines"],
)
def test_comments_among_the_rows(write, comments):
    assert r2(write(six_rows().replace("3,4\n", f"3,4\n{comments}"))) == close(R2)


def test_a_row_of_labels_that_may_be_struck_out_is_a_question(write):
    path = write(named("abcdef").replace("c,", "# z,9,0\nc,"))
    with pytest.raises(FitcheckError, match="Line 4 may be commented out"):
        r2(path)
    assert r2(path, skip_lines="4") == close(R2)


@pytest.mark.parametrize("first", ["#N/A", "#tag", "# of shops"])
def test_a_cell_may_start_with_a_hash(write, first):
    assert r2(write(named(["a", first, *"cdef"]))) == close(R2)


@pytest.mark.parametrize(
    ("first", "new", "expected"),
    [
        ("{} kg", "2 g", None),
        ("${}", "€2", None),
        ("{}%", "0.02", None),
        ("0.0{}", "2%", None),
        ("{} kg", "2", 2.2),
        ("{}%", "2", 2.2),
        ("{}", "$2", 2.2),
    ],
)
def test_new_rows_must_be_in_the_same_unit(write, first, new, expected):
    """The line is y = 1.2x - 0.2."""
    paths = write(six_rows(map(first.format, X))), write(f"x\n{new}\n", "new.csv")
    if expected is None:
        with pytest.raises(FitcheckError, match="but is given here in"):
            fitcheck.predict(paths[0], "y", "x", new=paths[1])
    else:
        (row,) = fitcheck.predict(paths[0], "y", "x", new=paths[1]).predictions
        assert row.predicted == close(expected)


def test_one_column_of_decimal_commas(write):
    new = write("x\n2,5\n3\n", "new.csv")
    found = fitcheck.predict(write(six_rows(delimiter=";")), "y", "x", new=new).predictions
    assert [row.predicted for row in found] == close([2.8, 3.4])


def test_a_short_row_of_units_between_spaces_is_named(write):
    path = write("Lat 51, Lon 0\n" + six_rows(delimiter="  ").replace("y\n", "y\n   mm\n"))
    with pytest.raises(FitcheckError, match="Line 3 has 1 field"):
        r2(path)
    assert r2(path, skip_lines="3") == close(R2)


def test_a_struck_out_row_with_a_usual_label_is_a_question(write):
    with pytest.raises(FitcheckError, match="Line 4 may be commented out"):
        r2(write(named("abcabc").replace("b,2,1\n", "b,2,1\n#a,9,0\n")))


def test_a_cell_of_new_rows_is_not_taken_for_the_absent_target(write):
    first, new = write(named("YNYNYN")), write("name,x\nN,1\nY,2\nN,3\n", "new.csv")
    assert len(fitcheck.predict(first, "y", "x,name", new=new).predictions) == 3


def test_a_stripped_code_finds_its_category():
    frame = pd.DataFrame({"zip": pd.Categorical(["020", "130"] * 3), "y": Y})
    (row,) = fitcheck.predict(frame, "y", "zip", new=pd.DataFrame({"zip": [20]})).predictions
    assert row.predicted == close(np.mean(Y[::2]))


@pytest.mark.parametrize("row", ["#1 Pizza, Inc,3,4", "#N/A,3"])
def test_a_damaged_row_with_a_hash_is_no_comment(write, row):
    with pytest.raises(FitcheckError, match="Line 4 has"):
        r2(write(named("abcdef").replace("c,", f"{row}\nc,")))


def test_most_ids_may_start_with_a_hash(write):
    rows = "".join(f"{'# ' * (row < 8)}{row},{row % 5},{row % 3}\n" for row in range(11))
    assert fitcheck.compare(write(f"id,x,y\n{rows}"), "y", ["x"]).rows.used == 11
