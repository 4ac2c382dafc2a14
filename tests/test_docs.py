"""The examples in the docs run, and what is generated from the code is current."""

import doctest
import os
import re
import runpy
import shutil

import pytest
from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TEXT = {page: page.read_text(encoding="utf-8") for page in PAGES}
GENERATE = runpy.run_path(str(ROOT / "docs" / "generate.py"))
EXAMPLES = [example for text in TEXT.values() for example in GENERATE["EXAMPLE"].findall(text)]


@pytest.mark.skipif(os.name != "posix", reason="the examples are for a POSIX shell")
@pytest.mark.parametrize(("command", "shown"), EXAMPLES, ids=[command for command, _ in EXAMPLES])
def test_commands(command, shown):
    if "| jq" in command and not shutil.which("jq"):
        pytest.skip("needs jq")
    assert shown
    assert GENERATE["output_of"](command) == shown


@pytest.mark.parametrize("page", [page for page in PAGES if ">>>" in TEXT[page]], ids=str)
def test_python(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    flags = doctest.NORMALIZE_WHITESPACE
    assert not doctest.testfile(str(page), False, optionflags=flags, encoding="utf-8").failed


def test_links():
    for page, text in TEXT.items():
        assert all(
            (page.parent / link).exists() for link in re.findall(r"\]\(([^#]*?)(?:#.*?)?\)", text)
        )


def test_generated_pages_are_current():
    for name, text in GENERATE["pages"]().items():
        assert (ROOT / "docs" / name).read_text(encoding="utf-8").split() == text.split()


def test_every_note_code_is_listed():
    source = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "src").rglob("*.py"))
    for code in re.findall(r'Note\(\s*"(\w+)"', source):
        assert f"`{code}`" in TEXT[ROOT / "docs" / "json.md"]
