import json
import shlex

import pandas as pd
import pytest
from support import SALES, ols

import fitcheck


@pytest.mark.parametrize(
    "words",
    [
        "FILE --target sales --models email +season --json",
        "--json --target sales --models email +season FILE",
        "--models email +season --json FILE --target=sales",
        "FILE -t sales --models=email -m +season --json",
        "-t sales --json --missing -200 -m email +season -- FILE",
        "-t sales -m email +season FILE --missing --models --format json",
    ],
)
def test_models_and_the_file_in_any_order(cli, words):
    run = cli("compare", *(SALES if word == "FILE" else word for word in words.split()))
    features = [model["features"] for model in json.loads(run.out)["models"]]
    assert features == [["email"], ["email", "season"]]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("FILE -t sales --models --json", "--models"),
        ("FILE -m email --target", "--target"),
        ("-t sales -m email adwords", "FILE"),
        ("-t sales -m email absent.csv", "no file absent.csv"),
        ("FILE -t sales -f email", "--models"),
        ("FILE -t sales -m email,-log(price)", "log(price)"),
        ("FILE -t sales -m emial", "Did you mean 'email'?"),
        ("FILE -t sales -m email --json --format csv", "contradicts"),
        ("FILE -t sales -m email --decimal x", "--decimal cannot be"),
        ("FILE -t sales -m email --delimiter ab", "cannot be a delimiter"),
        ("FILE -t sales -m email --sheet 2", "not a workbook"),
        ("FILE -t sales -m email --categorical nope", "no column 'nope'"),
        ("FILE -t sales --target price -m email", "--target is given 2 times"),
        ("FILE -t sales -m email --robust --se hc1", "contradicts"),
        ("FILE -t sales -m email --lags 3", "--se hac"),
        ("FILE -t sales -m email --by test", "--holdout"),
        ("FILE -t sales -m email --holdout 104", "takes all"),
        ("FILE -t sales -m email --keep price", "in no model"),
        ("FILE -t sales -m email,price --skip-lines 5- --fail-on-flag", "No model can be judged"),
        ("FILE -t sales -m email --plot a.gif", ".png, .svg or .pdf"),
    ],
)
def test_a_problem_exits_2_with_nothing_on_stdout(cli, words, message):
    run = cli("compare", *(SALES if word == "FILE" else word for word in words.split()))
    assert (run.status, run.out) == (2, "")
    assert message in run.err


def test_fail_on_flag(cli):
    call = ["compare", SALES, "-t", "sales", "--json", "-m", "adwords"]
    assert cli(*call, "--fail-on-flag").status == cli(*call, "+email").status == 0
    assert cli(*call, "+email", "--fail-on-flag", "--keep", "email").status == 0
    run = cli(*call, "+email", "--fail-on-flag")
    assert (run.status, json.loads(run.out)["models"][1]["flagged"]) == (1, ["email"])


def test_version(cli):
    assert cli("--version").out == f"fitcheck {fitcheck.__version__}\n"


def test_the_command_that_search_prints_gives_its_figures(cli):
    call = ["search", SALES, "-t", "log(sales)", "--categorical", "price", "--weights", "email"]
    printed = next(line for line in cli(*call).out.splitlines() if "fitcheck diagnose" in line)
    again = json.loads(cli(*shlex.split(printed)[1:], "--json").out)
    found = json.loads(cli(*call, "--json").out)
    best = next(model for model in found["models"] if model["name"] == found["best"])
    assert again["model"]["r2"] == pytest.approx(best["r2"])


@pytest.mark.parametrize("words", [[SALES], ["compare", SALES], ["explain", SALES]])
def test_a_file_alone_gets_a_command_that_works(cli, words):
    run = cli(*words)
    assert (run.status, "adwords" in run.err) == (2, True)
    assert cli(*shlex.split(run.err.split("For example: fitcheck ")[1])).status == 0


@pytest.mark.parametrize("words", ["email, price, season", "email ,price , season"])
def test_a_list_runs_on_past_a_space(cli, words):
    run = cli("compare", "-t", "sales", "-m", *words.split(), "adwords", SALES, "--json")
    features = [model["features"] for model in json.loads(run.out)["models"]]
    assert features == [["email", "price", "season"], ["adwords"]]
    run = cli("diagnose", SALES, "-t", "sales", "-f", *words.split(), "--json")
    assert json.loads(run.out)["model"]["features"] == features[0]


def test_a_formula_is_shown_as_it_is_typed_here(cli):
    run = cli(
        "compare", SALES, "-t", "sales", "-m", "log(sales) ~ email*price + I(adwords^2) + C(season)"
    )
    run = cli("compare", SALES, *shlex.split(run.err.split("Write it as: ")[1]), "--json")
    formula = ["email*price", "I(adwords**2)", "season"]
    expected = ols(pd.read_csv(SALES), formula, target="np.log(sales)").rsquared
    assert json.loads(run.out)["models"][0]["r2"] == pytest.approx(expected)


def test_fixed_effects_of_a_formula_need_no_target(cli):
    run = cli("compare", SALES, "-m", "sales ~ email | season + price")
    run = cli("compare", SALES, *shlex.split(run.err.split("Write it as: ")[1]), "--json")
    expected = ols(pd.read_csv(SALES), ["email", "season", "C(price)"], target="sales").rsquared
    assert json.loads(run.out)["models"][0]["r2"] == pytest.approx(expected)


@pytest.mark.parametrize("terms", ["(email+price)^2", "season/price", "season*(email+price)"])
def test_a_formula_is_not_turned_into_arithmetic(cli, terms):
    assert "Write out each term" in cli("compare", SALES, "-m", f"sales ~ {terms}").err


def test_a_paper_has_each_step_and_printed_names(cli):
    call = ["-t", "sales", "-m", "adwords", "+adwords^2,cat(price)", "--coefficients"]
    table = cli("compare", SALES, *call).out.split("Coefficients for")[1]
    assert all(each in table for each in ["adwords²", " price[19.99]", "ΔR²", "F for the change"])


def test_only_a_lone_plus_joins_two_words(cli, write):
    call = ["compare", write("y,65+,x\n2,1,5\n1,2,3\n4,3,8\n3,4,1\n"), "-t", "y", "--json", "-m"]
    models = json.loads(cli(*call, "65+", "x").out)["models"]
    assert [model["features"] for model in models] == [["65+"], ["x"]]
    assert (
        "Write adwords,price"
        in cli("compare", SALES, "-t", "sales", "-m", "adwords", "+", "price").err
    )
