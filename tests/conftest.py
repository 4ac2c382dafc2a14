import gc
import signal
import sys
from collections import namedtuple

import pytest

from fitcheck.cli.main import main
from fitcheck.model import design
from fitcheck.reading.text import body

Run = namedtuple("Run", "status out err")


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write


@pytest.fixture
def blocks(monkeypatch):
    """Shrink the pieces of a file and the slices of a design, so that small acts like large."""

    def blocks(size):
        monkeypatch.setattr(body, "PIECE_BYTES", size)
        monkeypatch.setattr(body, "_BYTES_PER_COLUMN", 0)
        monkeypatch.setattr(design, "SLICE_CELLS", max(size // 4, 8))

    return blocks


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run the command in this process, without its process-wide settings."""
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    monkeypatch.setenv("ARROW_DEFAULT_MEMORY_POOL", "system")
    monkeypatch.setattr(gc, "freeze", lambda: None)
    monkeypatch.setattr(gc, "set_threshold", lambda *_: None)
    monkeypatch.delenv("FORCE_COLOR", raising=False)

    def cli(*arguments, columns=80):
        monkeypatch.setenv("COLUMNS", str(columns))
        monkeypatch.setattr(sys, "argv", ["fitcheck", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Run(stop.value.code, *capsys.readouterr())

    return cli
