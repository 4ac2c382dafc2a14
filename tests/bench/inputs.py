"""Seeded input files for the benchmark. Each is written once, in slices, and then reused."""

import csv
import sys
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd

SLICE = 100_000
SLICES = count()
REGIONS = np.array(["north", "south", "east", "west", "central"])


def standard(random, rows, features=20, labels=REGIONS):
    """Numbers x0, x1, ..., a text column g, and a target y that depends on a few of them."""
    numbers = random.normal(size=(rows, features))
    frame = pd.DataFrame(numbers).add_prefix("x")
    return frame.assign(
        g=random.choice(labels, rows), y=numbers[:, :5].sum(axis=1) + random.normal(size=rows)
    ).round(5)


def curved(random, rows):
    """With a curve and products for the doubts to find, as real data has."""
    frame = standard(random, rows)
    return frame.eval("y = y + x0**2 / 4 + x1 * x2 / 3 + x3 * x7 / 5 + x8 * x9 / 9").round(5)


def messy(random, rows):
    """With integers, gaps, and labels that need quotes."""
    frame = standard(random, rows, labels=np.char.add(REGIONS, ", inland"))
    for name in ("x1", "x2", "x3", "x4", "x5"):
        frame[name] = (frame[name] * 1000).astype(int)
    for name in ("x6", "x7", "x8"):
        frame[name] = frame[name].mask(random.random(rows) < 0.02)
    return frame


def currency(random, rows):
    frame = standard(random, rows)
    numbers = frame.columns.drop("g")
    return frame.assign(**{name: "$" + frame[name].astype(str) for name in numbers})


def dated(random, rows):
    """With a timestamp t, and free text that no model uses."""
    seconds = pd.to_timedelta(random.integers(0, 10**8, rows), unit="s")
    remarks = random.choice([f"order {i} came late, and was sent back" for i in range(999)], rows)
    return standard(random, rows).assign(t=pd.Timestamp("2020-01-01") + seconds, remark=remarks)


def in_order(random, rows):
    """With a rising timestamp t, and 5,000 firms."""
    start = pd.Timestamp("2020-01-01") + pd.Timedelta(seconds=next(SLICES) * SLICE)
    stamps = pd.date_range(start, periods=rows, freq="s")
    return standard(random, rows).assign(t=stamps, firm=random.integers(0, 5000, rows))


def panel(random, rows):
    """Firms of 20 years each, stored firm by firm."""
    numbers = next(SLICES) * SLICE + np.arange(rows)
    return standard(random, rows, 5).assign(firm=numbers // 20, year=2000 + numbers % 20)


def workers(random, rows, reach=None):
    """Workers of 10 years each, among 10,000 firms. Each year a fifth move, within `reach`."""
    numbers = next(SLICES) * SLICE + np.arange(rows)
    moves = random.integers(-(reach or 5000), (reach or 5000) + 1, (rows // 10, 10))
    moves *= random.random(moves.shape) < 0.2
    firm = ((random.integers(0, 10_000, (rows // 10, 1)) + moves.cumsum(axis=1)) % 10_000).ravel()
    frame = standard(random, rows, 3).drop(columns="g")
    effects = np.repeat(random.normal(size=rows // 10), 10) + np.sin(firm)
    return frame.assign(
        y=(frame.y + effects).round(5),
        worker=[f"w{number}" for number in numbers // 10],
        firm=[f"f{number}" for number in firm],
        year=2010 + numbers % 10,
    )


def correlated(random, rows, features):
    numbers = random.normal(size=(rows, features)) + random.normal(size=(rows, 1))
    slopes = 0.3 * random.normal(size=features) * (random.random(features) < 0.4)
    frame = pd.DataFrame(numbers).add_prefix("x")
    return frame.assign(y=numbers @ slopes + 2 * random.normal(size=rows)).round(5)


FILES = {
    "300.csv": (300, standard),
    "100k.csv": (100_000, standard),
    "200k.csv": (200_000, standard),
    "1m.csv": (1_000_000, standard),
    "2m.csv": (2_000_000, standard),
    "20m.csv": (20_000_000, standard),
    "curved.csv": (2_000_000, curved),
    "messy.csv": (2_000_000, messy),
    "quoted.csv": (2_000_000, standard),
    "dated.csv": (2_000_000, dated),
    "ordered.csv": (2_000_000, in_order),
    "panel.csv": (4_000_000, panel),
    "workers.csv": (2_000_000, workers),
    "neighbours.csv": (2_000_000, partial(workers, reach=2)),
    "framed.csv": (2_000_000, standard),
    "1990.csv": (4_000, partial(standard, features=1990)),
    "100labels.csv": (20_000, partial(standard, labels=[f"shop {i}" for i in range(100)])),
    "commas.csv": (2_000_000, standard),
    "currency.csv": (2_000_000, currency),
    "1m.csv.gz": (1_000_000, standard),
    "20k.xlsx": (20_000, standard),
    "wide.csv": (20_000, partial(standard, features=500)),
    "labels.csv": (200_000, partial(standard, labels=[f"shop {i}" for i in range(500)])),
    **{f"search{p}.csv": (1_000, partial(correlated, features=p)) for p in (40, 50, 60)},
}
DIALECTS = {
    "commas.csv": {"sep": ";", "decimal": ","},
    "quoted.csv": {"quoting": csv.QUOTE_ALL, "lineterminator": "\r\n"},
}


def ensure(folder, name):
    if (path := folder / name).exists():
        return
    folder.mkdir(exist_ok=True)
    (rows, make), random = FILES[name], np.random.default_rng(2027)
    draft = folder / f"draft-{name}"
    draft.unlink(missing_ok=True)
    for start in range(0, rows, SLICE):
        frame = make(random, min(SLICE, rows - start))
        if name.endswith(".xlsx"):
            frame.to_excel(draft, index=False)
        else:
            frame.to_csv(draft, mode="a", header=not start, index=False, **DIALECTS.get(name, {}))
    if name == "framed.csv":
        frame_with_text(draft)
    draft.rename(path)


def frame_with_text(path):
    """Add a title, a row of totals and a footnote, as a report has them."""
    totals = pd.read_csv(path).sum(numeric_only=True).round(5).astype(str).tolist()
    closing = ",".join([*totals[:-1], "Total", totals[-1]]) + "\n\nSource: invented figures\n"
    path.write_bytes(b"Readings by region\n\n" + path.read_bytes() + closing.encode())


if __name__ == "__main__":
    ensure(Path(sys.argv[1]), sys.argv[2])
