"""Each limit is refused by a process under a cap on memory and processor time."""

import gzip
import re
import sys

import pytest
from support import process

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")


def capped():
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def wide(columns):
    rows = (",".join(str(i * j % 17 + i) for j in range(1, columns + 2)) for i in range(9))
    return "\n".join([",".join([*(f"x{j}" for j in range(columns)), "y"]), *rows]).encode()


def labelled(count, rows):
    lines = (f"a{i * count // rows},{i % 997},{i % 7}\n" for i in range(rows))
    return ("x,n,y\n" + "".join(lines)).encode()


@pytest.mark.parametrize(
    ("content", "model", "message"),
    [
        (lambda: gzip.compress(b"1" * 2**24, 1) * 200, "x", "16 MB"),
        (lambda: b"x,y\n" + b"1,2\n" * 10**5 + b"3," + b"4" * (2**24 + 1) + b"\n", "x", "16 MB"),
        (lambda: b'x,y\n1,2\n"' + b"1,2\n" * 2**23, "x", "quote that opens on line 3"),
        (lambda: labelled(2100, 300_000), "x:n", "2,000 model columns"),
        (lambda: wide(2001), ".", "2,000 model columns"),
    ],
)
def test_quick_refusals(write, content, model, message):
    done = process("compare", write(content()), "-t", "y", "-m", model, preexec_fn=capped)
    assert (done.returncode, done.stdout) == (2, b"")
    assert message in done.stderr.decode()


@pytest.mark.parametrize(
    ("content", "model"),
    [
        (lambda: labelled(1000, 300_000), "x"),
        (lambda: wide(2000), "."),
        (lambda: b"x,y,note\n1,2," + b"a" * (2**24 - 9) + b"\n2,1,\n3,5,\n", "x"),
    ],
)
def test_the_limits_themselves_work(write, content, model):
    done = process("compare", write(content()), "-t", "y", "-m", model, "--json", preexec_fn=capped)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_table_too_large_for_memory_is_refused_and_the_way_out_works(write):
    header = ",".join([*(f"x{j}" for j in range(39)), "y"]) + "\n"
    rows = "".join(",".join(str(i * j % 7) for j in range(2, 42)) + "\n" for i in range(1000))
    call = ["compare", write(header + rows * 2500), "-t", "y", "-m", ".", "--json"]
    done = process(*call, preexec_fn=capped)
    assert (done.returncode, done.stdout) == (2, b"")
    assert b"40 columns of about 2,500,000 rows need" in done.stderr
    way_out = re.search(r"--skip-lines \S+", done.stderr.decode())[0].split()
    assert process(*call, *way_out, preexec_fn=capped).returncode == 0
