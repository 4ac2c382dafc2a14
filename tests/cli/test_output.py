import pytest
from support import SALES, six_rows

from fitcheck.cli import output


@pytest.fixture
def call(write):
    return ["compare", write(six_rows()), "-t", "y", "-m", "x"]


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("a.json", "{"),
        ("a.CSV", "name,"),
        ("a.md", "###"),
        ("a.tex", "%"),
        ("a.html", "<!doctype"),
        ("a.txt", "y · "),
    ],
)
def test_the_format_comes_from_the_extension(cli, call, tmp_path, name, start):
    assert cli(*call, "-o", tmp_path / name)[:2] == (0, "")
    assert (tmp_path / name).read_text(encoding="utf-8").startswith(start)


def test_the_input_is_never_overwritten(cli, call, tmp_path):
    (link := tmp_path / "link.csv").symlink_to(call[1])
    for path in (call[1], link):
        assert "is the input file" in cli(*call, "-o", path).err
    assert call[1].read_text() == six_rows()


def test_a_failed_run_leaves_files_as_they_were(cli, call, write, tmp_path, monkeypatch):
    old = write("old", "old.json")
    assert cli(*call, "nope", "-o", old).status == 2

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(output, "_append", full_disk)
    assert "No space left" in cli(*call, "-o", old).err
    assert old.read_text() == "old"
    assert {path.name for path in tmp_path.iterdir()} == {"data.csv", "old.json"}


def test_a_replaced_file_keeps_its_permissions(cli, call, write):
    (old := write("old", "old.json")).chmod(0o640)
    cli(*call, "-o", old)
    assert (old.stat().st_mode & 0o777, old.read_text()[0]) == (0o640, "{")


@pytest.mark.parametrize("name", ["a.xyz", "absent/a.json", "."])
def test_bad_destinations(cli, call, tmp_path, name):
    assert cli(*call, "-o", tmp_path / name)[:2] == (2, "")


def test_nothing_to_draw_is_said(cli, tmp_path):
    run = cli("explain", SALES, "-t", "sales", "-f", "1", "--plot", tmp_path / "a.png")
    assert (run.status, "nothing to draw" in run.err) == (2, True)
