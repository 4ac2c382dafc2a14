"""Headers, rows that are not data, and damage."""

import re

import pandas as pd
import pytest
from support import R2, X, Y, close, codes, ols, random_frame, six_rows

import fitcheck
from fitcheck import FitcheckError

SHOPS = "shop,x,y\n" + "".join(f"{s},{x},{y}\n" for s, x, y in zip("abcdef", X, Y, strict=True))


@pytest.mark.parametrize("size", [7, 10**6])
@pytest.mark.parametrize(
    ("text", "note"),
    [
        (six_rows(before="Quarterly figures,\n,\n"), "preamble"),
        (six_rows(before="# y against x, 2024\n\n"), "preamble"),
        (six_rows(before="Target,y\n"), "preamble"),
        (six_rows(before="sep=;\n", delimiter=";"), "delimiter"),
        (six_rows(delimiter="|"), "delimiter"),
        (six_rows(header=" X , Y "), None),
        (six_rows().replace("\n", "\r"), None),
        (six_rows().replace("\n", "\r\n").strip(), None),
        (six_rows().replace("\n", ",\n"), None),
        (six_rows().replace("\n", ",\n").replace("y,", "y"), None),
        (six_rows(header="x,y,"), None),
        (six_rows().replace("3,4\n", "3,4,\n"), None),
        (six_rows().replace("3,4\n", '3,4\n\n,\n  \n"",""\n'), "empty_row"),
        (six_rows().replace("3,4\n", "3,4\n\ufeffx,y\n"), "repeated_header"),
        (six_rows().replace("3,4\n", "3,4\n# recalibrated\n"), "comment"),
        (six_rows(header="x,y\nkg,cm"), "units_row"),
        (six_rows(after="\nSource: ONS, 2024\n* provisional\n"), "footnote"),
        (six_rows(after="Figures are rounded,\n"), "footnote"),
        (six_rows(after="Total,24\n"), "total_row"),
        (SHOPS + "(6 rows)\n", "footnote"),
        (SHOPS + "Grand Total,21,24\nAverage,3.5,4\n,,\nNote: draft,,\n", "total_row"),
        (SHOPS + "Yhteensä,21,24\n", "total_row"),
        (SHOPS + ",21,24\n", "total_row"),
        (SHOPS + "Nationwide,3.5,24\n", "total_row"),
        (SHOPS + "Average,3.5,4\n", "total_row"),
        (SHOPS + "All shops,3.5,24\n", "total_row"),
        (SHOPS + "Mean,3.5,4\nSD,1.9,2.5\nMin,1,1\nN,6,6\n", "total_row"),
        (re.sub("[a-e],", "a,", SHOPS) + "Total,21,24\nCount,6,6\n", "total_row"),
        (SHOPS.replace("y\n", "y\nTotal,21,24\n"), "total_row"),
        (SHOPS.replace("d,", "Subtotal,6,7\nd,") + "Subtotal,15,17\n", "total_row"),
        (
            SHOPS.replace("d,", "c Total,6,7\nd,") + "f Total,15,17\nGrand Total,21,24\n",
            "total_row",
        ),
        (SHOPS.replace("f,", "Max,"), None),
        (SHOPS.replace("f,", "Average,"), None),
        (SHOPS.replace("c,", "Fat total,"), None),
        (re.sub("([a-f]),", r'"\1",', SHOPS.removeprefix("shop,")), None),
        (SHOPS.replace("c,", '"two\nlines, ""quoted""",'), None),
        (SHOPS.replace("c,", '12" pipe,').replace("e,", '3" nail,'), None),
        (SHOPS.replace("c,", ' "a, b",'), None),
        (SHOPS.replace("f,", "Total Recall,"), None),
    ],
)
def test_same_as_the_clean_twin(write, blocks, size, text, note):
    blocks(size)
    result = fitcheck.compare(write(text), "y", ["x"])
    assert (result.rows.read, result.models[0].r2) == (6, close(R2))
    assert note in codes(result) if note else not result.notes


def test_a_closing_total_is_data_where_it_is_a_label(write):
    text = six_rows(["Men", "Women", "Men", "Women", "Total", "Total"])
    assert fitcheck.compare(write(text), "y", ["x"]).rows.used == 6
    path = write(SHOPS.replace("f,", "Total,"))
    assert fitcheck.compare(path, "y", ["x"], verbatim="shop").rows.used == 6


def test_a_total_in_a_dataframe():
    frame = pd.DataFrame({"x": [*X, 21], "y": [*Y, 24]}, index=[*"abcdef", "Total"])
    assert fitcheck.compare(frame, "y", ["x"]).models[0].r2 == close(R2)


def test_a_repeated_name_can_be_picked(write):
    path = write(six_rows([f"{x % 2},{x}" for x in X], header="x,x,y"))
    assert fitcheck.compare(path, "y", ["x (column 2)"]).models[0].r2 == close(R2)


def test_aligned_columns(write):
    path = write(six_rows(delimiter="   ").replace("\n", " \n  "))
    assert fitcheck.compare(path, "y", ["x"], delimiter="space").models[0].r2 == close(R2)


@pytest.mark.parametrize("size", [7, 10**6])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        (six_rows().replace("4,3", "1,234,3"), "Line 5 has 3 fields"),
        (six_rows().replace("1,2", "1,234,2"), "Line 2 has 3 fields"),
        ("x,y,note\n1,2,\n2,1,\n1,234,3,\n5,7,\n", "Line 4 has 4 fields"),
        (SHOPS.replace("c,3,4", "c,3"), "Line 4 has 2 fields.*cut short"),
        (SHOPS[:-3], "Line 7 has 2 fields"),
        (SHOPS + "Trinidad and Tobago", "Line 8 has 1 field"),
        (six_rows(header="x,y\n<LOD,<LOD"), "'<LOD' on line 2"),
        (SHOPS[:-5], "Line 7 has 1 field"),
        (SHOPS.replace("c,", '"c,'), "quote that opens on line 4"),
        (SHOPS.replace("c,", '"c,').replace("e,", '"e,'), "quote that opens on line 4"),
        (SHOPS.replace("c,", '"c,').replace("e,", 'e",'), "quote that opens on line 4"),
        (six_rows().replace("6,7", "6o,7"), "'6o' on line 7"),
        ("", "empty"),
        ("\n \n", "empty"),
        ("x,y\n", "no data"),
        ("Title\n\nxx;z;yy\n1;2;3\n4;5;6\n", "no column 'y'. Did you mean 'yy'"),
        ("x,x,y\n1,2,3\n", "fits columns 1 and 2"),
    ],
)
def test_damage_is_an_error_with_its_line(write, blocks, size, text, message):
    blocks(size)
    with pytest.raises(FitcheckError, match=message):
        fitcheck.compare(write(text), "y", ["x"])


@pytest.mark.parametrize(
    ("early", "late", "twin"),
    [
        ("{i}", "7,5", 7.5),
        ("{i}", "7.5", 7.5),
        ("{i}", "$7", 7),
        ("1.{i:03}", "7,5", 7.5),
        ("", "7", 7),
    ],
)
def test_surprises_deep_in_a_file(write, blocks, early, late, twin):
    blocks(200)
    cells = [early.format(i=i) for i in range(300)] + [late, "8", "9"]
    path = write("x;y\n" + "".join(f"{x};{i % 11}\n" for i, x in enumerate(cells)))
    values = [float(cell.replace(".", "")) for cell in cells[:300] if cell] + [twin, 8, 9]
    x = fitcheck.columns(path).columns[0]
    assert (x.type, x.min, x.max) == ("number", min(values), max(values))
    assert fitcheck.score(path, "x", "y").predictions[0].tss == close(
        sum(v * v for v in values) - sum(values) ** 2 / len(values)
    )


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["unknown"] * 100 + ["1", "2"] * 150, "among numbers"),
        (["unknown", "Unknown", "refused"] + ["0", "1"] * 150, "among numbers"),
        (["2024-01-20"] * 100 + ["02/01/2024"], "--dates"),
        (["01/01/2024"] * 100 + ["02/01/2024", "03/01/2024"], "--dates"),
    ],
)
def test_errors_do_not_depend_on_the_order_of_rows(write, blocks, cells, message, reverse):
    blocks(200)
    rows = [f"{cell},{i % 7}" for i, cell in enumerate(cells[::-1] if reverse else cells)]
    with pytest.raises(FitcheckError, match=message):
        fitcheck.compare(write("\n".join(["x,y", *rows])), "y", ["x"])


def test_late_evidence_on_dates_and_words(write, blocks):
    blocks(200)
    days = ["01/01/2024"] * 100 + ["01/02/2024"] * 100 + ["13/02/2024"]
    path = write("x,y\n" + "".join(f"{day},{i}\n" for i, day in enumerate(days)))
    assert fitcheck.columns(path).columns[0].max == "2024-02-13"
    path = write("x,y\n" + "pending,1\n" * 200 + "".join(f"{i},{i % 3}\n" for i in range(99)))
    with pytest.raises(FitcheckError, match=r"'pending'.* among numbers"):
        fitcheck.compare(path, "y", ["x"])


@pytest.mark.parametrize("gap", ["", "NA", "None", ".", " - ", "#DIV/0!", "Err:502"])
def test_a_gap_among_numbers_stays_a_label_among_labels(write, blocks, gap):
    blocks(600)
    frame = random_frame(3, rows=400).round(4)
    frame["g"] = ["None", ".", "007", "east", "west"] * 80
    frame.loc[150::7, "a"] = None
    path = write(frame.to_csv(index=False, na_rep=gap))
    (model,) = fitcheck.compare(path, "y", ["a,g"]).models
    assert (model.r2, model.df_model) == (close(ols(frame, ["a", "g"]).rsquared), 5)


def test_names_close_a_run_of_comments(write):
    rows = "".join(f"  {x}  {x % 4}  {y}\n" for x, y in zip(X, Y, strict=True))
    path = write(f"# Station 12\n# monthly values\n#  x  z  y\n{rows}")
    assert [column.name for column in fitcheck.columns(path).columns] == ["x", "z", "y"]
    assert fitcheck.compare(path, "y").models[0].features == ("x", "z")
