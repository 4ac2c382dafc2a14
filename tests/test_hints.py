"""A hint that names an option must work when it is followed to the letter."""

import re
import shlex

import pytest
from support import SALES, six_rows

OPTION = re.compile(
    r"--no-header(?: --delimiter space)?|--gaps \w+|--(?:skip|keep)-lines [\d,-]+|--dates [dmy]{3}"
    r"|(?:--missing '[^']*' ?)+"
    r"|--(?:missing|categorical|verbatim|decimal|where) (?:'[^']*'|\"[^\"]*\"|-?[\d.]+)"
    r"|--encoding (?!such)[\w-]+"
)
LONG = "x,y\n" + "".join(f"{row % 7},{row * row % 11}\n" for row in range(40))
CITIES = "".join(
    f"{row % 7},{row % 5},{city}\n" for row, city in enumerate(["Москва", "Казань"] * 40)
)
MISTAKES = {
    "a word among numbers": (LONG + "3,4\nabout,5\n1,2\n", "x"),
    "one decimal comma": (
        six_rows(["1.5", "2.25", "2,81", "4.5", "5.5", "6.5"], delimiter=";"),
        "x",
    ),
    "a mark in each column": ("x;y\n" + "".join(f"{x},5;{x * x}.25\n" for x in range(9)), "x"),
    "an open mark": (six_rows([f"{x}.250" for x in range(1, 7)], delimiter=";"), "x"),
    "codes like dates": (six_rows(["1-1-10", "1-2-10", "2-1-10"] * 2), "x"),
    "two centuries": (six_rows(["13/01/41", "13/01/38", "13/01/90"] * 2), "x"),
    "a far code": (LONG + "9999,3\n", "x"),
    "a company called Total": ("x,y,firm\n90,5,Total\n1,2,a\n2,1,b\n3,5,c\n4,4,d\n", "x"),
    "a subtotal that is off": (
        "x,y,g\n11,25,a\n32,41,b\n43,66,Total\n25,17,c\n14,38,d\n39,55,Total\n"
        "21,30,e\n12,27,f\n90,90,Total\n16,22,g\n31,13,h\n47,35,Total\n",
        "x",
    ),
    "a short row": (LONG + "3\n1,2\n", "x"),
    "a wide row of two lines": (LONG + '3,4,"call, then\nask"\n1,2\n', "x"),
    "a bad row of two lines": (
        "x,y,n\n" + "1,2,a\n3,5,b\n2,1,c\n" * 4 + 'z,4,"a\nb"\n1,2,c\n',
        "x",
    ),
    "rows struck out": (LONG + "#3,4\n1,2\n#2,5\n2,2\n", "x"),
    "a hole": (LONG + "3,\0\0\x004\n1,2\n", "x"),
    "a second table": (LONG + "\nOther shops\nx,y\n1,2\n3,4\n", "x"),
    "no header": (LONG.removeprefix("x,y\n"), "x"),
    "a comment for a header": ("# Means\n#  x y\n" + "2001 1 2\n2002 3 5\n2003 2 1\n", "x"),
    "mixed units": (six_rows(["$1", "$2", "€3"] * 2), "x"),
    "grades": (six_rows(["1", "2-", "2", "1", "2-", "2"]), "x"),
    "leading zeros in a log": (six_rows(["01", "02", "03"] * 2), "log(x)"),
    "the log of 0": (LONG, "log(x)"),
    "mostly gaps": (LONG + ",3\n" * 50, "x"),
    "another encoding": (f"x,y,city\n{CITIES}".encode("cp1251"), "x,(city=Москва)"),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_following_a_hint_does_not_bring_the_error_back(cli, write, mistake):
    content, model = MISTAKES[mistake]
    call = ["compare", write(content), "-t", "y", "-m", model]

    def follow(given, problems):
        run = cli(*call, *given)
        problem, _, hint = run.err.partition("\n")
        assert problem not in problems
        options = OPTION.findall(hint) if run.status and len(problems) < 2 else []
        for option in options:
            follow([*given, *shlex.split(option.rstrip("."))], [*problems, problem])
        return options

    assert follow([], [])


@pytest.mark.parametrize("option", ["--new", "--test"])
@pytest.mark.parametrize("row", ["some,4", "5", "1,2,3"])
def test_lines_are_not_offered_where_they_have_no_effect(cli, write, option, row):
    command = ["predict", "-f"] if option == "--new" else ["compare", "-m"]
    new = write(f"adwords,sales\n1,2\n2,3\n{row}\n3,4\n")
    run = cli(command[0], SALES, "-t", "sales", command[1], "adwords", option, new)
    assert run.status == 2
    assert "4" in run.err
    assert "-lines" not in run.err


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("adwords + price - email", "adwords,price"),
        ("adwords+price-1", "adwords,price --no-intercept"),
        ("adwords+I(price^2)+factor(season)", "adwords,(price^2),cat(season)"),
        ("c(adwords,price)", "adwords,price"),
        ("price²", "price^2"),
    ],
)
def test_the_habits_of_r_are_answered_with_what_works(cli, typed, meant):
    call = ["compare", SALES, "-t", "sales", "-m"]
    assert f" {meant}" in cli(*call, typed).err.partition("\n")[2]
    assert cli(*call, *meant.split()).status == 0


def test_a_formula_is_answered_with_the_option_of_its_command(cli):
    hint = cli("diagnose", SALES, "-f", "sales ~ adwords + price").err.partition("as: ")[2]
    assert cli("diagnose", SALES, *shlex.split(hint)).status == 0
