"""Numbers, dates, gaps and labels as people write them."""

import datetime

import numpy as np
import pandas as pd
import pytest
from support import R2, close, codes, six_rows

import fitcheck
from fitcheck import FitcheckError
from fitcheck.reading.cells import dates, numbers
from fitcheck.reading.cells.shapes import Texts


@pytest.mark.parametrize(
    ("decimal", "spellings"),
    [
        (".", {" 1.5 ": 1.5, "+2": 2, "−3": -3, "(12)": -12, "($1,200.50)": -1200.5, "$(4)": -4}),
        (
            ".",
            {
                "-$5": -5,
                "$-5": -5,
                "45%": 45,
                "1e-3": 0.001,
                ".5": 0.5,
                "7-": -7,
                "\uff11\uff12": 12,
            },
        ),
        (".", {"1'234.5": 1234.5, "1 234": 1234, "12,34,567": 1234567, "EUR 3": 3, "Rs. 5": 5}),
        (",", {"1,5": 1.5, "R$ 8.000,25": 8000.25, "1\u00a0234,5 €": 1234.5, "-1,5E2": -150}),
    ],
)
def test_numbers(decimal, spellings):
    assert list(numbers.parse(Texts.of(spellings), decimal).values) == list(spellings.values())


@pytest.mark.parametrize(
    "text",
    ["1,5", "12,34", "0,123", "1,2345", "1.2.3", "3o", "1-2", "(3", "--4", "5²", "<5", "1_0"],
)
def test_not_numbers(text):
    assert pd.isna(numbers.parse(Texts.of([text, "1,000"]), ".").values).tolist() == [True, False]


@pytest.mark.parametrize(
    ("text", "iso"),
    [
        *[
            (text, "2024-02-03")
            for text in [
                "2024-02-03",
                "2024/2/3",
                "03.02.2024",
                "3/2/24",
                "3 Feb 2024",
                "03-FEB-24",
                "February 3rd, 2024",
                "Sat, 3 Feb 2024",
                "2024年2月3日",
            ]
        ],
        ("2024-02", "2024-02-01"),
        ("Feb 2024", "2024-02-01"),
        ("1500-01-01", "1500-01-01"),
        ("2024-02-03T10:00:00Z", "2024-02-03T10:00:00"),
        ("2024-02-03 10:00:00.250+05:30", "2024-02-03T04:30:00"),
        ("2024-02-03 10:00:00-08", "2024-02-03T18:00:00"),
        ("3/2/2024 1:05 PM", "2024-02-03T13:05:00"),
        ("3/2/2024 12:05 am", "2024-02-03T00:05:00"),
        ("29 Sept 40", "1940-09-29"),
        ("29/2/00", "2000-02-29"),
    ],
)
def test_dates(text, iso):
    assert dates.as_text(dates.parse(Texts.of([text]), "dmy").days[0]) == iso


@pytest.mark.parametrize(
    "text",
    [
        *("1900-02-29", "2024-04-31", "2024-13-01", "2024-00-10", "0/1/2024", "8/5/06"),
        "2024-01-01 1:00+05:60",
        *(f"2024-01-01 {time}" for time in ("24:00", "1:60", "0:30 pm", "1:00:61", "1:00+24")),
    ],
)
def test_days_and_times_that_do_not_exist(text):
    assert np.isnan(dates.parse(Texts.of([text]), "ymd").days[0])


@pytest.mark.parametrize(
    "spelling", ["%Y-%m-%dT%H:%M:%S.%f", "%d/%m/%Y %I:%M:%S %p", "%A, %B %d, %Y %H:%M:%S %z"]
)
def test_dates_as_python_spells_them(spelling):
    seconds = np.random.default_rng(0).integers(-(10**10), 10**10, 500).tolist()
    zone = datetime.timezone(datetime.timedelta(hours=-3.5 if "%z" in spelling else 0))
    epoch = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC).astimezone(zone)
    texts = [(epoch + datetime.timedelta(seconds=each)).strftime(spelling) for each in seconds]
    assert dates.parse(Texts.of(texts), "dmy").days.tolist() == [each / 86_400 for each in seconds]


@pytest.mark.parametrize(
    ("xs", "delimiter", "options"),
    [
        ("0,5 1 1,5 2 2,5 3", ";", {}),
        ("500,00 1.000,00 1.500,00 2.000,00 2.500,00 3.000,00", ";", {}),
        ("0,250 0,500 0,750 1 1,250 1,500", "\t", {}),
        ("500 1.000 1.500 2.000 2.500 3.000", ";", {"decimal": ","}),
        ('500 "1,000" "1,500" "2,000" "2,500" "3,000"', ",", {}),
        ('"0,5" 1 "1,5" 2 "2,5" 3', ",", {}),
        ("($2) ($1) $0 1 $2 $3", ",", {}),
        ("€1 €2 €3 €4 €5 €6", ",", {}),
        ("13/3/60 13/3/64 13/3/68 13/3/72 13/3/76 13/3/80", ",", {}),
        ("24-01-10 24-01-11 24-01-12 24-01-13 24-01-14 24-01-15", ",", {"dates": "ymd"}),
        ("Jan-60 Jan-64 Jan-68 Jan-72 Jan-76 Jan-80", ",", {}),
        ("1kg 2kg 3kg 4kg 5kg 6kg", ",", {}),
        ("10/02/2024 11/02/2024 12/02/2024 13/02/2024 14/02/2024 15/02/2024", ",", {}),
        ("2/10/24 2/11/24 2/12/24 2/13/24 2/14/24 2/15/24", ",", {}),
        ("1/2/2024 2/2/2024 3/2/2024 4/2/2024 5/2/2024 6/2/2024", ",", {"dates": "dmy"}),
    ],
)
def test_same_as_the_clean_twin(write, xs, delimiter, options):
    path = write(six_rows(xs.split(), delimiter=delimiter))
    assert fitcheck.compare(path, "y", ["x"], **options).models[0].r2 == close(R2)


@pytest.mark.parametrize(
    ("xs", "delimiter", "message"),
    [
        ("1 2 3o 4 5 6", ",", "'x' has '3o' on line 4.*--missing '3o'"),
        ("1 unknown unknown unknown unknown 6", ",", "'unknown' on line 3"),
        ("1 2 inf 4 5 6", ",", "'inf' on line 4"),
        ("1 2 3 1e999 5 6", ",", "line 5"),
        ("1,5 2,5 3.5 4,5 5 6", ";", "'3.5' on line 4.*--decimal"),
        ("500 1.000 1.500 2.000 2.500 3.000", ";", "'1.000' on line 3.*--decimal"),
        ("500 1,000 1,500 2,000 2,500 3,000", "\t", "'1,000' on line 3.*--decimal"),
        ("$1 $2 R$3 $4 $5 $6", ",", "mixes units.*line 4"),
        ("1% 2% 0.03 4% 5% 6%", ",", "mixes units.*line 4"),
        ("1/2/2024 2/2/2024 3/2/2024 4/2/2024 5/2/2024 6/2/2024", ",", "line 2.*--dates"),
        (
            "13/2/2024 14/2/2024 2/15/2024 1/3/2024 2/3/2024 3/3/2024",
            ",",
            "line 4, among day-first",
        ),
        ("24-01-10 24-01-11 24-01-12 24-01-13 24-01-14 24-01-15", ",", "dmy or --dates ymd"),
        ("13/3/36 13/3/40 13/3/44 13/3/48 13/3/52 13/3/56", ",", "four digits"),
        ("ann bob cy di ed flo", ",", "different label on nearly every row"),
    ],
)
def test_doubt_is_an_error(write, xs, delimiter, message):
    with pytest.raises(FitcheckError, match=message):
        fitcheck.compare(write(six_rows(xs.split(), delimiter=delimiter)), "y", ["x"])


def test_an_unused_column_settles_the_decimal_mark(write):
    path = write("z;x;y\n0,5;500;2\n1;1.000;1\n1;1.500;4\n1;2.000;3\n1;2.500;7\n1;3.000;7\n")
    assert fitcheck.compare(path, "y", ["x"]).models[0].r2 == close(R2)


@pytest.mark.parametrize(
    "gap",
    ["", " ", "NA", "n/a", "NaN", "null", "None", "#DIV/0!", "?", "-", "***", "-200.0", "TBD"],
)
def test_gaps_among_numbers(write, gap):
    path = write(six_rows(before="", after=f"{gap},5\n"))
    result = fitcheck.compare(path, "y", ["x"], missing=[-200, "tbd"])
    assert (result.rows.missing, result.models[0].r2) == ({"x": 1}, close(R2))


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        ("None,TV,None,TV,Web,Web", {}),
        ("NA,EU,NA,EU,AS,AS", {}),
        ("north,South,North ,SOUTH,west, west", {}),
        ("Na,K,Na,K,Ca,Ca", {}),
        ("AA,Aa,AA,Aa,aa,aa", {}),
        ("no,yes,No,YES,maybe.,maybe\0", {}),
        ("café,tea,cafe\u0301,tea,-,-", {}),
        ("Total,Men,Total,Men,Women,Women", {}),
        ("1,2,1.0,2,3,3", {"categorical": "x"}),
        ("null,Null,null,Null,NULL,NULL", {"verbatim": ["x"]}),
    ],
)
def test_three_labels(write, labels, options):
    # The groups are {2, 4}, {1, 3} and {7, 7}, so RSS is 4 of a TSS of 32.
    result = fitcheck.compare(write(six_rows(labels.split(","))), "y", ["x"], **options)
    assert (result.rows.used, result.models[0].r2) == (6, close(0.875))


def test_true_and_false_are_one_and_zero(write):
    path = write(six_rows(["False", "FALSE", "false", "False", "True", "TRUE"], header="y,x"))
    assert fitcheck.compare(path, "y", ["x"]).models[0].r2 == close(27 / 32)


def test_quantities_that_are_read_as_labels_are_noted(write):
    rows = [f"{i % 9}0-{i % 9}9,{i % 7}" for i in range(90)]
    assert "many_labels" in codes(fitcheck.compare(write("\n".join(["x,y", *rows])), "y", ["x"]))


def test_labels_that_differ_by_a_code_letter_are_no_typos(write):
    rows = [f"{'FuseA' if i else 'FuseP'},{'C_all' if i else 'I_all'},{i % 7}" for i in range(90)]
    assert not fitcheck.columns(write("\n".join(["g,h,y", *rows]))).notes


def test_a_likely_typo_is_noted(write):
    rows = [f"{i},{'north' if i else 'nroth'},{i % 7}" for i in range(30)]
    assert "likely_typo" in codes(
        fitcheck.compare(write("\n".join(["x,g,y", *rows])), "y", ["x,g"])
    )


@pytest.mark.parametrize("word", ["inf", "Infinity", "+Inf", "-infinity"])
def test_any_spelling_of_infinity_can_be_a_gap(write, word):
    path = write(six_rows(after=f"-,1\n{word},2\n"))
    assert fitcheck.compare(path, "y", ["x"], missing=word).models[0].r2 == close(R2)
