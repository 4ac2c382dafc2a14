"""LaTeX as pdflatex sets it."""

import os
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from support import EVERY_COMMAND, HOSTILE, SALES

TOOLS = all(map(shutil.which, ["pdflatex", "pdftotext"]))
pytestmark = pytest.mark.skipif(not TOOLS and not os.getenv("CI"), reason="needs pdflatex")
NAMES = ["δ13C", "CO₂ ≥ 5 µg", "Größe °C", "価格 €", "Łódź ą", "a_very_long_name_" * 4, *HOSTILE]
PAGE = r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{part}\end{document}"


@pytest.fixture
def typeset(cli, tmp_path):
    """The text of the pages. Nothing may stick out of them."""

    def typeset(*call):
        assert cli(*call, "-o", tmp_path / "part.tex").status == 0
        (tmp_path / "paper.tex").write_text(PAGE)
        latex = [
            "pdflatex",
            "-halt-on-error",
            "-interaction=batchmode",
            "-no-shell-escape",
            "paper",
        ]
        done = subprocess.run(latex, cwd=tmp_path, capture_output=True, timeout=100)
        log = (tmp_path / "paper.log").read_text(errors="replace")
        assert (done.returncode, re.findall("^(?:!|Overfull).*", log, re.MULTILINE)) == (0, [])
        return subprocess.check_output(
            ["pdftotext", "-layout", "paper.pdf", "-"], cwd=tmp_path
        ).decode()

    return typeset


@pytest.fixture
def awkward(tmp_path):
    values = np.random.default_rng(0).normal(size=(300, len(NAMES) + 1))
    frame = pd.DataFrame(values, columns=[*NAMES, "y"])
    frame.assign(g=[f"shop{i % 100:02}" for i in range(300)]).to_csv(
        tmp_path / "a.csv", index=False
    )
    return tmp_path / "a.csv"


@pytest.mark.parametrize("call", EVERY_COMMAND)
def test_every_command(typeset, call):
    assert "Made by fitcheck" in typeset(*call)


def test_any_name_and_every_row_of_a_long_table(typeset, awkward):
    text = typeset("diagnose", awkward, "-t", "y", "-f", ".,-g,g:δ13C")
    assert all(f"g[shop{number:02}]" in text for number in range(1, 100))
    assert "δ13C" in text
    assert "but lowers adjusted" in text


def test_a_wide_table_of_coefficients_stands_alone(typeset, awkward):
    models = [f"model {number} with a long name=." for number in range(12)]
    text = typeset("compare", awkward, "-t", "y", "-m", *models, "--coefficients")
    assert text.count("yes") == 12
    assert "drop" not in text


def test_many_models(typeset):
    assert "M85" in typeset(
        "curve", SALES, "-t", "sales", "--noise", "80", "--cv", "loo", "--holdout", "5"
    )
