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
        (EVERY_COMMAND[5], {"numpy", "pandas", "statsmodels"}),
        (EVERY_COMMAND[0], {"statsmodels", "scipy.stats", "matplotlib", "plotext", "jinja2"}),
        ([*EVERY_COMMAND[2], "--json"], {"rich"}),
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


def shell(script, folder):
    """Run a script in which `fit` is a comparison with no flag."""
    fit = f'fit() {{ "{sys.executable}" -m fitcheck compare "{SALES}" -t sales -m adwords "$@"; }}'
    return subprocess.run(["bash", "-c", f"{fit}; {script}"], cwd=folder, capture_output=True)


@posix
@pytest.mark.parametrize("path", ["/dev/stdout", "/dev/fd/1"])
def test_writing_to_stdout_by_name_keeps_a_log(tmp_path, path):
    shell(f"echo before > log; fit --json -o {path} >> log; echo after >> log", tmp_path)
    lines = (tmp_path / "log").read_text().splitlines()
    assert [lines[0], lines[1], lines[-2], lines[-1]] == ["before", "{", "}", "after"]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is full")
@pytest.mark.parametrize(
    ("script", "status"),
    [
        ("fit 2>&-", 0),
        ("fit week --format csv 2>/dev/full", 0),
        ("fit nope 2>/dev/full", 2),
        ("fit --nope 2>/dev/full", 2),
        ("fit >/dev/full", 2),
    ],
)
def test_only_a_flag_exits_with_1(tmp_path, script, status):
    assert shell(script, tmp_path).returncode == status


def test_a_redirected_document_is_utf_8():
    call = [*EVERY_COMMAND[0], "--format", "markdown"]
    assert "★" in process(*call, env=os.environ | {"PYTHONIOENCODING": "cp1252"}).stdout.decode()


@posix
def test_termination_leaves_no_draft(tmp_path):
    script = """if True:
        import pathlib, signal, fitcheck.cli.output
        def content():
            yield b"half"
            signal.raise_signal(signal.SIGTERM)
        fitcheck.cli.output.write_all({pathlib.Path("out.csv"): content()})
    """
    assert (
        subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == -signal.SIGTERM
    )
    assert not list(tmp_path.iterdir())


def test_a_matplotlibrc_does_not_garble_the_ticks(tmp_path):
    (tmp_path / "matplotlibrc").write_text("axes.formatter.use_mathtext: True")
    assert not process(*EVERY_COMMAND[1], "--plot", "a.svg", cwd=tmp_path).returncode
    assert "mathdefault" not in (tmp_path / "a.svg").read_text()
