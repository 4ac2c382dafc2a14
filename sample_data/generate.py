"""Writes sales.csv: two years of weekly figures for an invented shop.

Sales depend on adwords, price and season. Email and rainfall do nothing.
"""

from pathlib import Path

import numpy as np
import pandas as pd

WEEKS = 104
SEASONS = ["winter", "spring", "summer", "autumn"]
LIFTS = np.array([-900, 200, 1100, 0])


def sales(seed: int = 2) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    week = pd.date_range("2024-01-01", periods=WEEKS, freq="7D")
    season = week.month.to_numpy() % 12 // 3
    adwords = random.normal(1500, 350, WEEKS).round(-1)
    email = (150 + 0.15 * adwords + random.normal(0, 70, WEEKS)).round()
    price = random.choice([17.99, 18.99, 19.99, 21.99], WEEKS)
    expected = 12_000 + 2.4 * adwords - 260 * price + LIFTS[season]
    columns = {
        "week": week,
        "season": np.array(SEASONS)[season],
        "email": email.astype(int),
        "adwords": adwords.astype(int),
        "price": price,
        "rainfall": random.gamma(2, 7, WEEKS).round(1),
        "sales": (expected + random.normal(0, 650, WEEKS)).round().astype(int),
        "forecast": (expected + random.normal(150, 500, WEEKS)).round(-1).astype(int),
        "last_year": (8_400 + LIFTS[season] + random.normal(0, 900, WEEKS)).round().astype(int),
    }
    return pd.DataFrame(columns)


if __name__ == "__main__":
    sales().to_csv(Path(__file__).with_name("sales.csv"), index=False, lineterminator="\n")
