"""What only a real process shows: streams, signals and imports."""

import os
import signal
import subprocess
import sys
import time

import pytest
from support import EVERY_COMMAND, SALES, process

FROM_STDIN = [sys.executable, "-m", "fitcheck", "compare", "-", "-t", "y", "-m", "x"]
ROWS = b"1,2\n2,1\n3,5\n" * 200_000
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and terminals")


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
@pytest.mark.parametrize("call", [["--help"], ["compare", "--help"], EVERY_COMMAND[1]])
def test_a_limited_stdout(encoding, call):
    done = process(*call, env=os.environ | {"PYTHONIOENCODING": encoding})
    text = done.stdout.decode(encoding)
    assert (done.returncode, done.stderr) == (0, b"")
    assert "R2" in text.replace("²", "2")
    assert "\\u" not in text


@pytest.mark.parametrize(
    ("call", "unwanted"),
    [
        (["--help"], {"numpy", "pandas", "statsmodels"}),
        (EVERY_COMMAND[5], {"numpy", "pandas", "statsmodels", "pydantic"}),
        (EVERY_COMMAND[0], {"statsmodels", "scipy.stats", "matplotlib", "plotext", "jinja2"}),
        ([*EVERY_COMMAND[2], "--json"], {"pydantic", "rich", "numpy.f2py.f2py2e", "pyarrow.lib"}),
    ],
)
def test_only_what_is_needed_is_imported(call, unwanted):
    log = process(*call, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr.decode()
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in imported
    assert not imported & unwanted


@posix
def test_a_closed_pipe_ends_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    call = [sys.executable, "-m", "fitcheck", "columns", SALES]
    done = subprocess.run(call, stdout=writing, stderr=subprocess.PIPE, timeout=60)
    os.close(writing)
    assert (done.returncode, done.stderr) == (-signal.SIGPIPE, b"")


@posix
def test_ctrl_c_ends_quietly():
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(
        FROM_STDIN,
        **pipes,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as running:
        running.stdin.write(b"x,y\n" + ROWS * 2)
        running.send_signal(signal.SIGINT)
        out, err = running.communicate(timeout=60)
    assert (running.returncode, out, err.strip()) == (130, b"", b"")


@posix
def test_progress_shows_on_a_terminal():
    screen, terminal = os.openpty()
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": terminal}
    with subprocess.Popen(FROM_STDIN, **streams, env=os.environ | {"TERM": "xterm"}) as running:
        running.stdin.write(b"x,y\n" + ROWS)
        time.sleep(0.6)
        out, _ = running.communicate(ROWS, timeout=60)
    os.close(terminal)
    assert b"Reading" in os.read(screen, 4096)
    assert b"1,200,000 rows" in out
    os.close(screen)


def test_shell_completion():
    asked = {
        "_FITCHECK_COMPLETE": "complete_bash",
        "COMP_WORDS": "fitcheck compare --mo",
        "COMP_CWORD": "2",
    }
    assert process(env=os.environ | asked).stdout.split() == [b"--models"]
