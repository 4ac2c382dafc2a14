import bz2
import gzip
import json
import lzma
import zipfile

import numpy as np
import pandas as pd
import pyarrow.parquet
import pytest
from support import R2, X, Y, close, codes, ols, process, random_frame, six_rows

import fitcheck
from fitcheck import FitcheckError
from fitcheck.reading.text import decoding


def r2(data, feature="x", **options):
    return fitcheck.compare(data, "y", [feature], **options).models[0].r2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["Größe", "t (°C)", "m²", "prix €", "é", "£"])
@pytest.mark.parametrize("xs", [X, [f"{x}\u00a0000,5\u00a0€" for x in X]])
def test_encodings(write, encoding, name, xs):
    path = write(six_rows(xs, f"{name},y", ";"), encoding=encoding)
    assert r2(path, name) == close(R2)


def test_utf8_is_never_taken_for_cp1252(write):
    assert r2(write(six_rows([f"tea,€{x + 10}" for x in X], header="item,x,y"))) == close(R2)


def test_utf16_without_a_byte_order_mark(write):
    assert r2(write(six_rows(), encoding="utf-16-le")) == close(R2)


def test_other_encodings_are_named(write):
    path = write(six_rows(header="цена,y"), encoding="cp1251")
    assert r2(path, "цена", encoding="cp1251") == close(R2)
    with pytest.raises(FitcheckError, match="not a known encoding"):
        r2(path, encoding="rot13")


def test_a_late_byte_in_another_encoding(write, blocks, monkeypatch):
    blocks(64)
    monkeypatch.setattr(decoding, "HEAD_BYTES", 64)
    path = write("x,y\n" + "a,1\n" * 100 + "é,2\n", encoding="cp1252")
    with pytest.raises(FitcheckError, match=r"line 102.*--encoding"):
        r2(path)


@pytest.mark.parametrize("module", [gzip, bz2, lzma])
def test_compressed(write, module):
    packed = module.compress(six_rows().encode())
    assert r2(write(packed)) == close(R2)
    with pytest.raises(FitcheckError, match="Cannot read"):
        r2(write(packed[:-12]))


def test_zip(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        archive.writestr("data/a.csv", six_rows())
        archive.writestr("__MACOSX/._a.csv", "junk")
    assert r2(path) == close(R2)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("b.csv", six_rows())
    with pytest.raises(FitcheckError, match=r"holds data/a\.csv and b\.csv"):
        r2(path)


@pytest.fixture
def workbook(tmp_path):
    days = pd.date_range("2024-01-01", periods=6)
    with pd.ExcelWriter(path := tmp_path / "a.xlsx") as book:
        pd.DataFrame({"About": ["Read me"]}).to_excel(book, sheet_name="Notes", index=False)
        frame = pd.DataFrame({"x": X, "day": days, "typo": [1, 2, "3o", 4, 5, 6], "y": Y})
        frame.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
        pd.DataFrame({"x": Y, "y": Y}).to_excel(book, sheet_name="Other", index=False)
    return path


def test_workbooks(workbook, write):
    assert (r2(workbook), r2(workbook, "day")) == close((R2, R2))
    assert r2(workbook, sheet="other") == r2(workbook, sheet=3) == 1
    assert codes(fitcheck.columns(workbook))[1] == "sheet"
    with pytest.raises(FitcheckError, match="'3o' on line 6"):
        r2(workbook, "typo")
    with pytest.raises(FitcheckError, match="The sheets are 'Notes', 'Data' and 'Other'"):
        r2(workbook, sheet="nope")
    with pytest.raises(FitcheckError):
        r2(write(workbook.read_bytes()[:-200]))


def test_standard_input(workbook):
    for content in (six_rows().encode(), gzip.compress(six_rows().encode()), workbook.read_bytes()):
        done = process("compare", "-", "-t", "y", "-m", "x", "--cv", "loo", "--json", input=content)
        assert json.loads(done.stdout)["models"][0]["r2"] == close(R2)


def test_parquet(tmp_path, blocks):
    blocks(800)
    frame = random_frame(0, gaps=0.05).astype({"g": "category"})
    frame.to_parquet(path := tmp_path / "a.parquet")
    assert r2(path, "a,g,h") == close(r2(frame, "a,g,h"))


def test_parquet_with_repeated_and_nested_names_and_a_total_row(tmp_path):
    columns = {"x": [*Y, 0], "s": [{"x": 1, "y": 2}] * 7, "s.x": [*X, None], "y": [*Y, 24]}
    table = pyarrow.table(columns).append_column("x", [[*X, None]])
    pyarrow.parquet.write_table(
        table.append_column("who", [[*"abcdef", "Total"]]), path := tmp_path / "a.parquet"
    )
    result = fitcheck.compare(path, "y", ["x (column 5)", "s.x"])
    assert [model.r2 for model in result.models] == [close(R2)] * 2
    assert "total_row" in codes(result)


def test_parquet_through_the_command(tmp_path):
    frame = random_frame(0, gaps=0.05).astype({"g": "category", "b": "float32[pyarrow]"})
    frame["c"] = pd.to_datetime(frame.c.round(3), unit="D", utc=True)
    frame["d"] = frame.d.astype(float).round().astype("Int64")
    frame.assign(lists=[[1]] * len(frame)).to_parquet(path := tmp_path / "a.parquet")
    done = process("compare", path, "-t", "y", "-m", "a,b,c,d,g,h", "--json")
    assert json.loads(done.stdout)["models"][0]["r2"] == close(r2(frame, "a,b,c,d,g,h"))


@pytest.mark.parametrize(
    "x",
    [
        pd.array([*X, None], "Int64"),
        pd.array([*X, None], "float32[pyarrow]"),
        pd.array([*X, None], pd.ArrowDtype(pyarrow.decimal128(21, 2))),
        pd.array([*map(str, X), None], "string"),
        np.array([*X, None], object),
        pd.to_datetime([*X, None], unit="D", utc=True),
        pd.to_timedelta([*X, None], unit="h"),
        pd.PeriodIndex([*(f"2024-01-0{x}" for x in X), None], freq="D"),
    ],
)
def test_the_types_of_a_dataframe(x):
    assert r2(pd.DataFrame({"x": x, "y": [*Y, 0]})) == close(R2)


def test_an_arrow_dictionary_with_a_late_label(blocks):
    blocks(800)
    frame = random_frame(0, gaps=0.05).sort_values("g", ascending=False)
    coded = pyarrow.array(frame.g.astype("category"))
    assert r2(frame.assign(g=pd.arrays.ArrowExtensionArray(coded)), "a,g") == close(
        ols(frame, ["a", "g"]).rsquared
    )


@pytest.mark.parametrize("cell", [lambda at: [at], lambda at: {"at": at}])
def test_nested_arrow_columns_are_skipped_or_labels(cell):
    def nested(values):
        return pd.arrays.ArrowExtensionArray(pyarrow.array([cell(at) for at in values]))

    frame = pd.DataFrame({"x": X, "y": Y, "unique": nested(X)})
    assert r2(frame, ".") == close(R2)
    halves = frame.assign(x=nested([0, 0, 0, 1, 1, 1]))
    assert r2(halves) == close(ols(frame, ["I(x > 3)"]).rsquared)


def test_parquet_booleans_with_a_late_gap(tmp_path, blocks):
    blocks(800)
    frame = random_frame(0)
    frame["b"] = (frame.b > 8).astype("boolean").mask(frame.index == 45)
    frame.to_parquet(path := tmp_path / "a.parquet")
    assert r2(path, "b") == close(ols(frame.astype({"b": float}), ["b"]).rsquared)


def test_a_dataframe_without_columns():
    with pytest.raises(FitcheckError, match="no columns"):
        fitcheck.columns(pd.DataFrame(index=range(5)))


def test_categories_and_booleans_of_a_dataframe():
    frame = pd.DataFrame({"x": pd.Categorical([1, 2, 1, 2, 3, 3], [3, 1, 2]), "y": Y})
    terms = [c.term for c in fitcheck.diagnose(frame, "y", "x").coefficients]
    assert (r2(frame), terms[1:]) == (close(0.875), ["x[1]", "x[2]"])
    # The two 7s against the rest leave an RSS of 5 in 32.
    flags = pd.array([False] * 4 + [True] * 2, "boolean")
    assert r2(frame.assign(x=flags)) == r2(frame.assign(x=flags.astype(bool))) == close(27 / 32)
    assert r2(pd.DataFrame({"x": Y, "y": flags})) == close(27 / 32)


@pytest.mark.parametrize(
    "content", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x01\0", b"\0" * 64, bytes(range(256)) * 9]
)
def test_binary_files(write, content):
    with pytest.raises(FitcheckError, match="binary"):
        r2(write(content))


def test_no_such_file(tmp_path):
    with pytest.raises(FitcheckError, match="There is no file"):
        r2(tmp_path / "absent.csv")
    with pytest.raises(FitcheckError, match="Cannot read"):
        r2(tmp_path)
