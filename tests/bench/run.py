"""Times fitcheck against its peers: python tests/bench/run.py [--runs N] [--data DIR] [WORD...]

Whole processes run in turn, and medians count. A WORD picks the jobs whose
names hold it. Needs Linux or macOS. A peer that is not installed is skipped.
"""

import argparse
import json
import math
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median, median_low

LEAST_SECONDS = 8  # for each command: short jobs are noisy, so they get more runs
HERE = Path(__file__).parent.resolve()
PYTHON = shlex.quote(sys.executable)
FITCHECK = shlex.quote(str(Path(sys.executable).with_name("fitcheck")))


def first(count, *more):
    return ",".join([*(f"x{i}" for i in range(count)), *more])


THREE = f"{first(5)} {first(10, 'g')} {first(20, 'g')}"
HUNDRED = " ".join(
    ",".join([*(f"x{(start + i) % 20}" for i in range(size)), "g"])
    for start in range(20)
    for size in (3, 7, 11, 15, 19)
)


def ours(command, file, options="", output="--json"):
    return f"{FITCHECK} {command} {file} {options} {output}"


def compare(file, models=THREE, options="", output="--json"):
    return ours("compare", file, f"--target y --models {models} {options}", output)


def peer(name, file, models=THREE):
    if name in ("lm", "fixest", "cluster", "absorb", "leaps"):
        return f"Rscript {shlex.quote(str(HERE / 'peers.R'))} {name} {file} {models}"
    return f"{PYTHON} {shlex.quote(str(HERE / 'peers.py'))} {name} {file} {models}"


def against_all(file, models=THREE, names=("fixest", "lm", "statsmodels")):
    peers = {name: peer(name.replace("statsmodels", "compare"), file, models) for name in names}
    return compare(file, models), peers


def imports(modules):
    return {f"import {modules}": f"{PYTHON} -c 'import {modules}'"}


def jobs():
    """For each job, fitcheck's command and the commands that it is set against."""
    plain, small = {"plain compare": compare("2m.csv")}, {"JSON": compare("300.csv")}
    light = imports("typer, rich.table")
    yield (
        "300 rows",
        compare("300.csv", output=""),
        (against_all("300.csv")[1] | imports("typer, pandas, scipy.special, rich.table")),
    )
    yield "100,000 rows", *against_all("100k.csv")
    yield "2 million rows", *against_all("2m.csv")
    yield "gaps, integers, quotes", *against_all("messy.csv", names=["fixest"])
    yield "every cell quoted", *against_all("quoted.csv", names=["fixest"])
    yield "timestamps", *against_all("dated.csv", f"{THREE},t", ["fixest"])
    yield "two columns", compare("2m.csv", "x0"), {"fixest": peer("fixest", "2m.csv", "x0")}
    yield "a title, a total and a footnote", compare("framed.csv"), plain
    series = "--time year --cluster firm"
    lags = compare("panel.csv", first(5, "'lag(x0)'"), series)
    yield "a lag in a panel", lags, {"plain compare": compare("panel.csv", first(5))}
    for name, file, labels in (
        ("workers, firms and years", "workers.csv", "worker,firm,year"),
        ("workers, badly connected", "neighbours.csv", "worker,firm,year"),
        ("workers alone", "workers.csv", "worker"),
    ):
        model = shlex.quote(first(3, labels.replace("year", "cat(year)")))
        fixest = {"fixest": peer("absorb", file, f"{first(3)} {labels}")}
        yield name, compare(file, model, "--cluster worker"), fixest
    yield "200,000 rows", compare("200k.csv"), {}
    yield "20 million rows", compare("20m.csv"), {}
    yield "from a pipe", f"cat 2m.csv | {compare('-')}", plain
    yield "decimal commas", compare("commas.csv"), plain
    yield "currency signs", compare("currency.csv"), plain
    yield "100 models", compare("2m.csv", HUNDRED), {"3 models": compare("2m.csv")}
    for cv in ("10", "loo"):
        yield f"--cv {cv}", compare("2m.csv", options=f"--cv {cv}"), plain
    shaped = f"{THREE},x1/\\(x2+10\\),log\\(abs\\(x3\\)+1\\)"
    yield "arithmetic and a filter", compare("2m.csv", shaped, "--where 'x0>-2 and g!=east'"), plain
    yield (
        "a time order",
        compare("ordered.csv"),
        {"--time none": compare("ordered.csv", options="--time none")},
    )
    clustered = {"fixest": peer("cluster", "ordered.csv")}
    yield "--cluster", compare("ordered.csv", options="--cluster firm"), clustered
    yield (
        "predict",
        ours(
            "predict",
            "2m.csv",
            f"--target y --features {first(20, 'g')}",
            "--format csv >/dev/null",
        ),
        {"statsmodels": f"{peer('predict', '2m.csv', first(20, 'g'))} >/dev/null"},
    )
    model = first(20, "g")
    explain = ours("explain", "2m.csv", f"--target y --features {model}")
    yield "explain", explain, {"plain compare": compare("2m.csv", model)}
    yield "real structure", compare("curved.csv"), plain
    few = {"plain compare": compare("100labels.csv", ".")}
    yield "--cv 1000, 100 labels", compare("100labels.csv", ".", "--cv 1000"), few
    wide = {"plain compare": compare("1990.csv", ".")}
    yield "search, 1,990 features", ours("search", "1990.csv", "--target y --time-limit 1"), wide
    yield "curve, 1,990 features", ours("curve", "1990.csv", "--target y"), wide
    yield "5 of 500 columns", *against_all("wide.csv", first(4), ["fixest", "lm"])
    yield "500 features", *against_all("wide.csv", first(500), ["fixest", "lm"])
    yield "500 labels", *against_all("labels.csv", first(5, "g"), ["fixest"])
    yield "gzip", *against_all("1m.csv.gz", names=["statsmodels"])
    yield "Excel", *against_all("20k.xlsx", names=["statsmodels"])
    yield "DataFrame", peer("api", "1m.csv"), {"statsmodels": peer("compare", "1m.csv")}
    for p in (40, 50, 60):
        leaps = {"leaps": peer("leaps", "search40.csv", "")} if p == 40 else {}
        yield f"search, {p} features", ours("search", f"search{p}.csv", "--target y"), leaps
    for name, file in (("300", "300.csv"), ("100,000", "100k.csv"), ("2 million", "2m.csv")):
        options = f"--target y --features {first(20)}"
        other = {"statsmodels": peer("diagnose", file, first(20))}
        yield f"diagnose, {name} rows", ours("diagnose", file, options), other
    yield "curve, 2 million rows", ours("curve", "2m.csv", "--target y", ""), plain
    yield "curve, 500 features", ours("curve", "wide.csv", "--target y", ""), {}
    yield (
        "score",
        ours("score", "2m.csv", "--actual y --predicted x0 x1 --predictors 1"),
        {"scikit-learn": peer("score", "2m.csv", "x0 x1")},
    )
    yield "columns", ours("columns", "2m.csv"), {"describe()": peer("columns", "2m.csv", "")}
    for name in ("csv", "markdown", "latex", "html"):
        yield f"--format {name}", compare("300.csv", output=f"--format {name}"), small
    yield "--plot", compare("300.csv", output="--plot chart.png"), small
    yield "--help", f"{FITCHECK} --help", light
    yield "adjust", f"{FITCHECK} adjust --r2 0.8 --rows 30 --predictors 5", light


def measure(command, folder):
    """Seconds, peak megabytes and adjusted R² figures of one run, or None if it fails."""
    warm(command, folder)
    with tempfile.TemporaryFile() as out:
        started = time.perf_counter()
        process = subprocess.Popen(
            command, shell=True, cwd=folder, stdout=out, stderr=subprocess.DEVNULL
        )
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        out.seek(0)
        megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        return None if process.returncode else (seconds, megabytes, figures(out.read().decode()))


def figures(output):
    if output.startswith("{"):
        answer = json.loads(output)
        models = answer.get("models") or answer.get("predictions") or [answer.get("model")]
        return [model["adj_r2"] for model in models if model]
    try:
        return [float(word) for word in output.split()]
    except ValueError:
        return []


def inputs_of(command):
    return {word for word in command.split() if word.endswith((".csv", ".gz", ".xlsx"))}


def warm(command, folder):
    """Bring the inputs into the page cache, or whoever runs first would wait for the disk."""
    for name in inputs_of(command):
        with open(folder / name, "rb") as file:
            while file.read(2**20):
                pass


def against(name, ours, theirs):
    """The median of the ratios within each round, as the machine's speed drifts between them."""
    ratio = median(other[0] / own[0] for own, other in zip(ours, theirs, strict=True))
    seconds, megabytes, _ = median_low(theirs)
    said = f"{ratio:.2f}× as fast as" if ratio >= 1 else f"{1 / ratio:.2f}× the time of"
    return f"{said} {name} ({seconds:.2f} s, {megabytes:,.0f} MB)"


def report(name, command, peers, folder, runs):
    commands = {"": command} | peers
    for file in inputs_of(" ".join(commands.values())):
        subprocess.run([sys.executable, HERE / "inputs.py", folder, file], check=True)
    rounds, started = [], time.perf_counter()
    while len(rounds) < runs or time.perf_counter() - started < LEAST_SECONDS * len(commands):
        rounds.append({key: measure(each, folder) for key, each in commands.items()})
    found = {key: own for key in commands if all(own := [each[key] for each in rounds])}
    if "" not in found:
        sys.exit(f"{name}: fitcheck failed: {command}")
    seconds, megabytes, answer = median_low(own := found.pop(""))
    if "--target" in command and not answer and "Rscript" in "".join(peers.values()):
        answer = measure(f"{command} --json", folder)[2]
    for key, ((_, _, theirs), *_) in found.items():
        comparable = answer and theirs and key not in ("3 models", "plain compare")
        comparable = comparable and "badly" not in name  # fixest stops short of the solution
        if comparable and not all(
            math.isclose(a, b, rel_tol=1e-8) for a, b in zip(answer, theirs, strict=True)
        ):
            sys.exit(f"{name}: fitcheck gives {answer}, but {key} gives {theirs}")
    said = (against(key, own, found[key]) if key in found else f"{key}: skipped" for key in peers)
    print(f"| {name} | {seconds:.2f} | {megabytes:,.0f} | {'; '.join(said)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--data", type=Path, default=Path(tempfile.gettempdir(), "fitcheck-bench"))
    arguments = parser.parse_args()
    arguments.data.mkdir(exist_ok=True)
    print("| Job | Seconds | Peak MB | Against |\n|---|--:|--:|---|")
    for name, command, peers in jobs():
        if any(word in name for word in arguments.words):
            report(name, command, peers, arguments.data, arguments.runs)


if __name__ == "__main__":
    main()
