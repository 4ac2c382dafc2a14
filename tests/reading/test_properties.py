"""Seeded properties of reading: dialects do not matter, and no bytes cause a crash."""

import csv
import io
import json
import random

import numpy as np
import pandas as pd
import pytest
from support import close, random_frame

import fitcheck
from fitcheck.reading.text.scanner import scan

MODELS = ["a,g", "+b,day,h"]


def clean_table(seed):
    frame = random_frame(seed, gaps=0.03)[["a", "b", "g", "h", "y"]]
    days = pd.to_timedelta(np.random.default_rng(seed).integers(0, 900, len(frame)), "D")
    frame = frame.assign(a=(frame.a - 8) * 2000, day=pd.Timestamp("2022-01-01") + days)
    return frame.round({"a": 2, "b": 2, "y": 2})


def in_a_dialect(frame, seed):
    pick = random.Random(seed).choice
    delimiter, decimal, sign = pick(",;\t|"), pick(".,"), pick(["", "$", "€"])
    group = pick(["", " ", {".": ",", ",": "."}[decimal]])
    negative, spelling = (
        pick(["-{}", "({})"]),
        pick(["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%y", "%d %b %Y"]),
    )

    def cell(value):
        if pd.isna(value):
            return pick(["", "NA", "#N/A", "null"])
        if isinstance(value, pd.Timestamp):
            return value.strftime(spelling)
        if isinstance(value, str):
            return pick([str.lower, str.upper, str.title])(value) + pick(["", " "])
        digits = f"{abs(value):,.2f}".translate({ord(","): group, ord("."): decimal})
        return (negative if value < 0 else "{}").format(sign + digits)

    text = io.StringIO()
    quoting, ending = pick([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), pick(["\n", "\r\n"])
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=ending)
    extra = pick([[], [""]])
    writer.writerows(pick([[], [["Sales report"], []], [["Made on", "2024-05-01"]]]))
    writer.writerow([pick([name, name.upper(), f" {name} "]) for name in ["note", *frame]])
    for row in frame.itertuples(index=False):
        note = pick(["fine", "a, b; c", 'said "no"', "two\nlines", ""])
        writer.writerows([[note, *map(cell, row), *extra], *pick([[]] * 20 + [[[]]])])
    writer.writerows(
        pick(
            [
                [],
                [["Total", cell(frame.a.sum()), "", "", "", cell(frame.y.sum()), ""]],
                [[], ["Source: invented"]],
            ]
        )
    )
    return text.getvalue().encode(pick(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))


def figures(result):
    return [result.rows.used, *(x for m in result.models for x in (m.r2, m.rss, m.df_resid))]


@pytest.mark.parametrize("seed", range(40))
def test_any_dialect_gives_the_clean_figures(seed, write, blocks):
    frame = clean_table(seed)
    expected = figures(fitcheck.compare(frame, "y", MODELS))
    blocks([150, 1000, 10**6][seed % 3])
    assert figures(fitcheck.compare(write(in_a_dialect(frame, seed)), "y", MODELS)) == close(
        expected
    )


@pytest.mark.parametrize("seed", range(30))
def test_mutated_bytes_give_a_result_or_a_clear_error(seed, write):
    chance = random.Random(seed)
    valid = in_a_dialect(clean_table(seed).head(chance.choice([3, 8, 25])), seed)
    calls = [
        lambda path: fitcheck.compare(path, "y", MODELS, cv="loo"),
        lambda path: fitcheck.search(path, "y"),
        lambda path: fitcheck.diagnose(path, "y", "a,g"),
        lambda path: fitcheck.score(path, "y", "a"),
        fitcheck.columns,
    ]
    for call in calls * 2:
        content = bytearray(valid)
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(content) + 1)
            junk = chance.choice([*b'",;\n\r\0\xff.-e9 ', chance.randrange(256)])
            content[at : at + chance.choice([0, 1, 1, 30])] = [junk] * chance.randint(0, 2)
        try:
            outcome = json.dumps(call(write(bytes(content))).to_dict(), allow_nan=False)
        except fitcheck.FitcheckError as error:
            outcome = error.hint
        assert outcome


@pytest.mark.parametrize("seed", range(5))
def test_rows_are_counted_as_the_csv_module_splits_them(seed):
    chance = random.Random(seed)
    for _ in range(200):
        marks = chance.choices('a,"\n \r', [8, 6, 4, 2, 2, 1], k=90)
        text = "".join(mark * chance.choices([1, 63, 200], [30, 1, 1])[0] for mark in marks)
        rows = scan(text.encode(), ",")
        whole = text[: rows.lengths.sum()]
        expected = list(csv.reader(io.StringIO(whole, ""), skipinitialspace=True))
        assert rows.is_padded.any() or expected == list(csv.reader(io.StringIO(whole, "")))
        assert rows.fields.tolist() == [len(cells) or 1 for cells in expected]
