"""Cells that a file has typed keep their values."""

import datetime
import zipfile
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from support import R2, X, Y, close, ols, random_frame

import fitcheck
from fitcheck import FitcheckError

PRICES = ["19.99", "5.10", "19.99", "0.07", "20.01", "19.99"]


@pytest.fixture(params=["DataFrame", "Parquet"])
def typed(request, tmp_path):
    def typed(**columns):
        table = pa.table({"x": X, "y": Y, **columns})
        if request.param == "DataFrame":
            return table.to_pandas(types_mapper=pd.ArrowDtype)
        pyarrow.parquet.write_table(table, path := tmp_path / "a.parquet")
        return path

    return typed


@pytest.mark.parametrize(
    "prices", [pa.array(map(Decimal, PRICES)), pa.array(map(float, PRICES), pa.float32())]
)
def test_fractions_compare_as_they_were_saved(typed, prices):
    data = typed(price=prices)
    for where, rows in [("price<=19.99", 5), ("price>=19.99", 4), ("price in (19.99,0.07)", 4)]:
        assert fitcheck.compare(data, "y", ["x"], where=where).rows.used == rows
    assert fitcheck.compare(data, "y", ["price"], missing=0.07).rows.used == 5
    assert fitcheck.columns(data).columns[2].max == 20.01
    names = [each.term for each in fitcheck.diagnose(data, "y", "cat(price)").coefficients]
    assert "cat(price)[19.99]" in names


def test_a_far_code_in_32_bits(typed):
    with pytest.raises(FitcheckError, match=r"--missing -999\.9 "):
        fitcheck.compare(typed(t=pa.array([1, 2, 3, 2, 4, -999.9], pa.float32())), "y", ["t"])


def test_durations_are_seconds_from_every_source(typed, write):
    data = typed(t=[datetime.timedelta(hours=x) for x in X])
    text = write("t,y\n" + "".join(f"{x}:00:00,{y}\n" for x, y in zip(X, Y, strict=True)))
    assert fitcheck.compare(data, "y", ["t"], test=text).models[0].test_r2 == close(R2)
    assert fitcheck.columns(data).columns[2].min == 3600


def test_string_views(typed):
    data = typed(g=pa.array([*"abab", None, "b"], pa.string_view()))
    result = fitcheck.predict(data, "y", "g", skip_lines=3)
    assert result.predictions[0].predicted == close(3)
    assert result.to_frame().g.tolist()[:3] == ["a", "a", "b"]


def test_predict_hands_back_typed_cells(cli, tmp_path):
    day, stamp = datetime.date(2024, 1, 31), datetime.datetime(2024, 1, 31)
    own = {
        "n": [2**60 + 1, None] * 3,
        "day": [day, None] * 3,
        "stamp": [stamp] * 6,
        "cost": [Decimal("5.10")] * 6,
        "single": pa.array([19.99] * 6, pa.float32()),
    }
    pyarrow.parquet.write_table(pa.table({"x": X, "y": Y, **own}), path := tmp_path / "a.parquet")
    lines = cli("predict", path, "-t", "y", "-f", "x", "--format", "csv").out.splitlines()
    assert lines[1].startswith(f"1,2,{2**60 + 1},2024-01-31,2024-01-31,5.10,19.99,")
    assert lines[2].startswith("2,1,,,2024-01-31,")
    assert fitcheck.columns(path).columns[3].min == "2024-01-31"


def test_predict_hands_back_text_cells(cli, write):
    path = write("x,y,n,\n1,2,7,\n2,1,,see me\n3,4,9\n4,3,1,\n")
    lines = cli("predict", path, "-t", "y", "-f", "x", "--format", "csv").out.splitlines()
    assert [line.split(",")[2:4] for line in lines[:4]] == [
        ["n", ""],
        ["7", ""],
        ["", "see me"],
        ["9", ""],
    ]
    assert fitcheck.predict(path, "y", "x").to_frame().n.dtype == "Int64"


@pytest.mark.parametrize(
    ("labels", "feature"),
    [
        ({0: "None"}, "v"),
        ({0: "Never", 2: "Always"}, "v"),
        ({1: "100k"}, "v"),
        ({0: "None", 1: "100k", 2: "NA"}, "C(v)"),
        ({0: "Other", 1: "Own", 2: "Other"}, "C(v)"),
    ],
)
def test_stata_labels_make_text_only_if_every_value_has_one(tmp_path, labels, feature):
    frame = random_frame(0, rows=60).assign(v=np.arange(60) % 3)
    frame.to_stata(path := tmp_path / "a.dta", value_labels={"v": labels})
    assert fitcheck.compare(path, "y", ["v"]).models[0].r2 == close(ols(frame, [feature]).rsquared)


def test_a_stata_year_is_a_whole_number(tmp_path):
    years = pd.to_datetime([f"{1990 + x}" for x in X])
    frame = pd.DataFrame({"year": years, "y": Y, "n": pd.array([1, None] * 3, "Int16")})
    frame.to_stata(path := tmp_path / "a.dta", convert_dates={"year": "ty"}, write_index=False)
    result = fitcheck.predict(path, "y", "year")
    assert result.r2 == close(R2)
    assert result.predictions.cells(slice(1))[0].to_pylist() == ["1991"]
    assert result.predictions.cells(slice(2))[2].to_pylist() == ["1", ""]


def test_long_durations_in_open_document(tmp_path):
    def row(first, second):
        cells = (f"<table:table-cell office:value-type={each}/>" for each in (first, second))
        return f"<table:table-row>{''.join(cells)}</table:table-row>"

    rows = row('"string" office:string-value="x"', '"string" office:string-value="y"') + "".join(
        row(f'"time" office:time-value="PT{8 * x:02}H30M00S"', f'"float" office:value="{y}"')
        for x, y in zip(X, Y, strict=True)
    )
    with zipfile.ZipFile(path := tmp_path / "a.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="a">{rows}</table:table>')
    assert fitcheck.compare(path, "y", ["x"]).models[0].r2 == close(R2)
    assert fitcheck.columns(path).columns[0].max == 48.5 * 3600


@pytest.mark.parametrize("method", ["to_excel", "to_parquet", "to_stata"])
def test_any_format_may_be_zipped(tmp_path, method):
    getattr(pd.DataFrame({"x": X, "y": Y}), method)(inner := tmp_path / "a.xlsx")
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        archive.write(inner, "a")
    assert fitcheck.compare(path, "y", ["x"]).models[0].r2 == close(R2)


def test_stata_labels_match_beside_an_unlabelled_value(tmp_path):
    frame = random_frame(0, rows=60).assign(v=np.arange(60) % 3)
    labels = {"v": {0: "low", 1: "middle", 2: "high"}}
    frame.to_stata(first := tmp_path / "a.dta", value_labels=labels)
    frame.assign(v=[*frame.v[:-1], 7]).to_stata(new := tmp_path / "b.dta", value_labels=labels)
    found = fitcheck.predict(first, "y", "v", new=new).to_frame()
    assert list(found.predicted[:-1]) == close(list(ols(frame, ["C(v)"]).fittedvalues[:-1]))


def test_a_stata_scale_stays_numbers_in_new_rows(tmp_path):
    frame, labels = random_frame(0, rows=60).assign(v=np.arange(60) % 3), {"v": {0: "no", 2: "yes"}}
    frame.to_stata(first := tmp_path / "a.dta", value_labels=labels)
    frame[frame.v != 1].to_stata(new := tmp_path / "b.dta", value_labels=labels)
    found = fitcheck.predict(first, "y", "v", new=new).to_frame()
    assert list(found.predicted) == close(list(ols(frame, "v").fittedvalues[frame.v != 1]))


def test_arrow_dates_and_a_blank_category():
    days = pd.array(pd.to_datetime(X, unit="D").date, dtype=pd.ArrowDtype(pa.date64()))
    frame = pd.DataFrame({"x": days, "y": Y, "g": pd.Categorical(["", "a"] * 3)})
    result = fitcheck.compare(frame, "y", ["x", "g"])
    assert (result.rows.used, result.models[0].r2) == (6, close(R2))


def test_a_code_is_found_without_its_leading_zeros(write):
    frame = random_frame(0, rows=120).assign(m=np.arange(120) % 12 + 1)
    path = write(frame.assign(m=frame.m.map("{:02}".format)).to_csv(index=False))
    assert fitcheck.compare(path, "y", ["a"], where="m=1").rows.used == 10
    found = fitcheck.predict(path, "y", "m", new=frame[:3]).to_frame()
    assert list(found.predicted) == close(list(ols(frame, ["C(m)"]).fittedvalues[:3]))


def test_numbered_labels_are_no_quantity():
    frame = random_frame(0, rows=61).assign(
        v=["1. Industrial", "2. Information"] * 30 + ["1. Industrial"]
    )
    assert fitcheck.compare(frame, "y", ["v"]).models[0].r2 == close(ols(frame, "v").rsquared)


def test_a_stata_label_names_a_missing_code(tmp_path):
    frame = random_frame(0, rows=60).assign(v=np.tile([1, 2, 3, 4, 5, 9], 10))
    frame.to_stata(path := tmp_path / "a.dta", value_labels={"v": {1: "low", 9: "Refused"}})
    (note,) = (n for n in fitcheck.compare(path, "y", ["v"]).notes if n.code == "value_label")
    assert "--missing 'Refused'" in note.message
    result = fitcheck.compare(path, "y", ["v"], missing="Refused")
    assert result.models[0].r2 == close(ols(frame.query("v < 9"), "v").rsquared)
