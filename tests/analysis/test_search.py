from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from support import close, codes, ols, random_frame

import fitcheck
from fitcheck import FitcheckError
from fitcheck.model.subsets import proof, search


def problem(seed):
    random = np.random.default_rng(seed)
    frame = random_frame(seed, rows=45).drop(columns="w")
    frame["e"] = frame.a + random.normal(size=45) / 10
    frame["f"] = frame.b - frame.c if seed % 2 else random.normal(size=45)
    if seed % 3 == 0:
        frame["k"] = np.where(frame.g == "east", "absent", random.choice(["big", "tiny"], 45))
    return frame


def brute_force(frame, keep, by):
    """The criterion of every subset in which each feature adds something, by lstsq."""
    y, n = frame.y.to_numpy(), len(frame)
    blocks = {name: pd.get_dummies(frame[[name]]).to_numpy(float) for name in frame if name != "y"}
    fits = {}
    for size in range(len(blocks) + 1):
        for subset in combinations(blocks, size):
            design = np.column_stack([np.ones(n), *(blocks[name] for name in subset)])
            beta, _, rank, _ = np.linalg.lstsq(design, y, rcond=1e-10)
            fits[subset] = np.sum((y - design @ beta) ** 2), rank
    (tss, _), (full_rss, full_rank) = fits[()], fits[tuple(blocks)]
    criteria = {
        "adj-r2": lambda rss, k: rss / (n - k) / (tss / (n - 1)) - 1,
        "aic": lambda rss, k: n * np.log(2 * np.pi * rss / n) + n + 2 * k,
        "bic": lambda rss, k: n * np.log(2 * np.pi * rss / n) + n + np.log(n) * k,
        "cp": lambda rss, k: rss / (full_rss / (n - full_rank)) - n + 2 * k,
    }
    return {
        subset: criteria[by](rss, rank)
        for subset, (rss, rank) in fits.items()
        if subset and set(keep) <= set(subset)
        if all(
            fits[tuple(other for other in subset if other != name)][1] < rank
            for name in set(subset) - set(keep)
        )
    }


@pytest.mark.parametrize("by", ["adj-r2", "aic", "bic", "cp"])
@pytest.mark.parametrize("seed", range(8))
def test_equals_brute_force(seed, by, monkeypatch):
    if seed >= 2:  # the proof must find the best subsets with no help from the heuristics
        monkeypatch.setattr(search, "grow", lambda board: board.offer(()))
        monkeypatch.setattr(search, "polish", lambda board, share: None)
        monkeypatch.setattr(proof, "_BATCH_CELLS", 300)
    monkeypatch.setattr(search, "beats_chance", lambda space: True)
    frame, keep = problem(seed), [[], ["d"], [], ["g", "b"]][seed % 4]
    scores = brute_force(frame, keep, by)
    result = fitcheck.search(frame, "y", keep=keep, by=by, top=4)

    def score(model):
        return -model.adj_r2 if by == "adj-r2" else getattr(model, by)

    sizes = sorted({len(subset) for subset in scores})
    best = [min(v for subset, v in scores.items() if len(subset) == size) for size in sizes]
    assert result.exact
    assert [score(model) for model in result.models] == close(best)
    assert [scores[model.features] for model in result.models] == close(best)
    winner = next(model for model in result.models if model.name == result.best)
    leaders = {
        round(value, 11) for value in sorted(scores.values())[:5]
    }  # the same fit counts once
    assert [score(m) for m in (winner, *result.runners_up)] == close(sorted(leaders))


def test_an_interaction_enters_only_with_its_parts():
    frame = random_frame(0)
    frame["y"] += frame.a * frame.b
    models = fitcheck.search(frame, "y", "a,b,c,a:b,g,g:c").models
    assert models[2].features == ("a", "b", "a:b")
    for model in models:
        assert all(set(name.split(":")) <= set(model.features) for name in model.features)


@pytest.mark.parametrize("span", [3e4, 3e7, 3e8])
@pytest.mark.parametrize("repeated", [False, True])
def test_a_pair_that_only_matters_by_its_tiny_difference(span, repeated):
    random = np.random.default_rng(1)
    start, length = 1.4e9 + random.integers(0, span, 200), random.integers(1, 60, 200)
    frame = pd.DataFrame({name: length + 40 * random.normal(size=200) for name in "abcd"})
    frame = frame.assign(start=start, end=start + length, y=length + random.normal(size=200))
    result = fitcheck.search(frame.assign(twice=2 * frame.a) if repeated else frame, "y")
    assert (result.exact, result.models[1].features) == (True, ("start", "end"))


def wide(rows, features):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, features))).add_prefix("x")
    return frame.assign(y=frame.x3 - frame.x11 + random.normal(size=rows) / 5)


def test_more_features_than_rows():
    frame = wide(12, 25)
    result = fitcheck.search(frame, "y", max_size=3)
    centred = (frame - frame.mean()).to_numpy()
    for size, model in enumerate(result.models, 1):
        subsets = combinations(range(25), size)
        rss = min(np.linalg.lstsq(centred[:, s], centred[:, -1])[1][0] for s in subsets)
        assert model.rss == close(rss)
    assert (result.exact, len(result.models), result.models[0].cp) == (True, 3, None)
    with pytest.raises(FitcheckError, match="Cp is undefined"):
        fitcheck.search(frame, "y", by="cp")


def test_the_time_limit_gives_the_best_so_far():
    result = fitcheck.search(wide(300, 90), "y", by="bic", time_limit=0.01)
    assert (result.exact, len(result.models)) == (False, 90)
    assert result.models[1].features == ("x3", "x11")
    assert {"not_exact", "optimistic"} <= set(codes(result))


def test_the_finalists_are_models_for_compare():
    frame = random_frame(2).rename(columns={"a": 'size, "net"'})
    found = fitcheck.search(frame, "y", ['size, "net"', "poly(b,2)", "g"], keep=['size, "net"'])
    again = fitcheck.compare(frame, "y", found.finalists)
    by_name = {model.name: model.r2 for model in (*found.models, *found.runners_up)}
    assert again.best == found.best
    assert [m.r2 for m in again.models] == close([by_name[m.name] for m in again.models])


@pytest.mark.parametrize(
    "options",
    [{"by": "r2"}, {"top": -1}, {"max_size": 0}, {"time_limit": 0}, {"max_size": 1, "keep": "a,b"}],
)
def test_bad_options(options):
    with pytest.raises(FitcheckError, match=f"--{next(iter(options)).replace('_', '-')}"):
        fitcheck.search(random_frame(0), "y", **options)


def noise(seed, rows=50, columns=8):
    values = np.random.default_rng(seed).normal(size=(rows, columns + 1))
    return pd.DataFrame(values).add_prefix("x").rename(columns={"x0": "y"})


def test_noise_has_no_best_model():
    results = [fitcheck.search(noise(seed), "y") for seed in range(20)]
    assert sum(result.best is None for result in results) >= 17
    assert all(("no_better_than_chance" in codes(r)) == (r.best is None) for r in results)


def test_each_fold_makes_its_own_choice():
    frame, squares = noise(0, 20, 4), 0
    for row in frame.index:
        fits = [ols(frame.drop(row), [name]) for name in frame.columns[1:]]
        chosen = max(fits, key=lambda fit: fit.rsquared)
        squares += (frame.y[row] - chosen.predict(frame)[row]) ** 2
    model = fitcheck.search(frame, "y", cv="loo").models[0]
    assert model.cv_r2 == close(1 - squares / ols(frame, []).ssr)


def test_a_search_that_is_cut_short_has_a_winner_without_flags():
    frame = noise(1, 120, 45)
    frame.iloc[:, 1:] = frame.iloc[:, 1:].cumsum(axis=1)
    frame["y"] += frame.iloc[:, 1::4].diff(axis=1).sum(axis=1)
    result = fitcheck.search(frame, "y", time_limit=1e-9)
    assert (result.exact, result.best_model.flagged) == (False, ())
