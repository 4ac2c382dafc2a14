import re

import pandas as pd
import pytest
from rich.cells import cell_len
from support import SALES, random_frame

import fitcheck
from fitcheck.report import text

LONG = "Superplasticizer (component 5)(kg in a cubic metre of mixture)"


def test_the_comparison(cli):
    run = cli("compare", SALES, "-t", "sales", "-m", "adwords,season", "+email")
    assert run.out.splitlines()[:3] == [
        "sales · sales.csv · 104 rows",
        "",
        "Best: M1 (adjusted R² 0.6386). In M2, email raises R² but lowers adjusted R².",
    ]
    assert re.search(r"★  M1 +adwords, season +0\.6526 +0\.6386", run.out)
    assert re.search(r"⚑  email +M2 +\+0\.\d+ +-0\.\d+ +0\.\d+  drop it", run.out)


@pytest.mark.parametrize("columns", [80, 50, 20])
def test_no_digit_is_cut_at_any_width(cli, tmp_path, columns):
    frame = random_frame(0).rename(columns={"a": LONG, "b": "価格" * 9})
    frame.to_csv(path := tmp_path / "a.csv", index=False)
    models = [
        f"{name}{at}={LONG},{'価格' * 9},c^{at + 1}"
        for name in ("m", "long name")
        for at in range(15)
    ]
    out = cli("compare", path, "-t", "y", "-m", *models, columns=columns).out
    for model in fitcheck.compare(path, "y", models).models:
        assert {f"{model.r2:.4f}", f"{model.adj_r2:.4f}"} <= set(out.split())
    lines = (line for line in out.splitlines() if not line.startswith("  fitcheck "))
    assert columns < 50 or max(map(cell_len, lines)) <= columns


@pytest.mark.parametrize("columns", [80, 50])
@pytest.mark.parametrize(
    "call",
    [
        "curve -t sales --noise 30 --cv 5",
        "diagnose -t sales -f .",
        "score -a sales -p forecast last_year --predictors 3",
        "curve -t sales -f poly(price,2),price,email",
        "columns",
        "predict -t sales -f adwords,season,lag(price)",
        "compare -t sales -m . email +price +week --coefficients --holdout 20",
    ],
)
def test_every_report_fits(cli, call, columns):
    run = cli(*call.split(), SALES, columns=columns)
    assert run.status == 0
    assert max(map(cell_len, run.out.splitlines())) <= columns
    assert not re.search(r" $|\x1b|…", run.out, re.MULTILINE)


def test_figures():
    assert [text.delta(x) for x in (0.02, -3e-7, 2e-12, None)] == [
        "+0.02000",
        "-0.0000003",
        "+2e-12",
        "n/a",
    ]
    assert text.fixed(0.9999937, text.r2_decimals([0.9999937])) == "0.999994"
    assert [text.significant(x) for x in (12345.6, 0.012345, 0)] == ["12,346", "0.01235", "0"]


def test_the_first_line_shows_lost_rows_and_the_filter(cli):
    out = cli("compare", SALES, "-t", "sales", "-m", "email", "--where", "season!=winter").out
    kept = (pd.read_csv(SALES).season != "winter").sum()
    assert out.splitlines()[0] == f"sales · sales.csv · {kept} of 104 rows · where season!=winter"


def test_a_name_is_not_broken_while_there_is_room(cli, tmp_path):
    name = "share_of_households_without_a_car"
    random_frame(0).rename(columns={"a": name}).to_csv(path := tmp_path / "a.csv", index=False)
    assert cli("diagnose", path, "-t", "y", "-f", f"{name},b").out.count(name) >= 2
