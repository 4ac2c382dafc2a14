import gc
import signal
import sys
from collections import namedtuple

import pytest

from fitcheck.cli.main import main
from fitcheck.reading.sources import frames
from fitcheck.reading.survey import survey
from fitcheck.reading.text import decoding, delimited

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
    """Shrink blocks, so that a small table acts like a large one."""

    def blocks(size):
        monkeypatch.setattr(decoding, "PIECE_BYTES", size)
        monkeypatch.setattr(delimited, "BLOCK_BYTES", size)
        monkeypatch.setattr(frames, "CHUNK_ROWS", max(size // 40, 1))
        monkeypatch.setattr(survey, "FIRST_ROWS", 30)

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
