"""Each feature's share of R² (LMG): its gain, averaged over all orders of entry."""

import math

import numpy as np

from fitcheck.arrays import Floats
from fitcheck.model.fit import Fit
from fitcheck.model.rows import upper_triangle
from fitcheck.model.terms import Term

MOST_EXACT = 15
_BATCH_CELLS = 2**21
_REDUNDANT = 1e-11
_SAMPLING_FLOPS = 5e10
_ORDERS = (50, 2_000)


def r2_shares(fit: Fit, seed: int) -> tuple[dict[Term, float], int | None]:
    """The shares, and how many orders were sampled if they are not exact."""
    blocks = {term: _literal_columns(fit, term) for term, own in fit.columns.items() if own}
    terms = sorted(blocks, key=lambda term: -blocks[term].shape[1])
    if not terms:
        return {}, None
    skip = int(fit.triangle.factor.intercept)
    stacked = [fit.triangle.blocks[0].values] * skip + [blocks[term] for term in terms]
    columns = upper_triangle(np.hstack([*stacked, fit.triangle.factor.target.values]))[skip:, skip:]
    lengths = np.linalg.norm(columns, axis=0)
    columns = columns / np.where(lengths > _REDUNDANT, lengths, np.inf)
    widths = [blocks[term].shape[1] for term in terms]
    if len(terms) <= MOST_EXACT:
        shares, orders = _exact(columns, widths), None
    else:
        orders = 2 * int(np.clip(_SAMPLING_FLOPS / 4 / len(lengths) ** 3, *_ORDERS) // 2)
        shares = _sampled(columns, widths, orders, seed)
    return dict(zip(terms, shares.tolist(), strict=True)), orders


def _literal_columns(fit: Fit, term: Term) -> Floats:
    """The term as it would be fitted alone."""
    factor = fit.triangle.factor
    present = {*term.monomials, *[()] * factor.intercept}
    return np.hstack([factor.columns(monomial, present).values for monomial in term.ascending])


def _exact(columns: Floats, widths: list[int]) -> Floats:
    count = len(widths)
    rss = _every_rss(columns.T[None], widths)
    subsets = np.arange(2**count)
    weights = np.array([1 / (count * math.comb(count - 1, size)) for size in range(count)])
    shares = []
    for bit in 1 << np.arange(count)[::-1]:
        without = subsets[subsets & bit == 0]
        shares.append(weights[np.bitwise_count(without)] @ (rss[without] - rss[without | bit]))
    return np.array(shares)


def _every_rss(batch: Floats, widths: list[int]) -> Floats:
    """For each stack of columns, the RSS of every subset, the first feature as the top bit."""
    if not widths:
        squares: Floats = (batch[:, -1] ** 2).sum(axis=1)
        return squares
    if batch.size > _BATCH_CELLS and len(batch) > 1:
        return np.concatenate([_every_rss(half, widths) for half in np.array_split(batch, 2)])
    if batch.shape[2] > 2 * batch.shape[1]:
        batch = np.asarray(np.linalg.qr(batch.mT, mode="r")).mT
    entered = batch
    for _ in range(widths[0]):
        length = np.linalg.norm(entered[:, :1], axis=2, keepdims=True)
        direction = entered[:, :1] / np.where(length > _REDUNDANT, length, np.inf)
        entered = entered[:, 1:] - (entered[:, 1:] @ direction.mT) * direction
    both = np.stack([batch[:, widths[0] :], entered], axis=1)
    return _every_rss(both.reshape(-1, *both.shape[2:]), widths[1:])


def _sampled(columns: Floats, widths: list[int], orders: int, seed: int) -> Floats:
    """Each random order is also taken backwards, which cancels much of the sampling error."""
    owners = np.repeat(np.arange(len(widths)), widths)
    # A redundant column is left with only its own added row, where the target is 0.
    padded = np.vstack([columns, _REDUNDANT * np.eye(len(owners), len(owners) + 1)])
    random = np.random.default_rng(seed)
    total = np.zeros(len(widths))
    for _ in range(orders // 2):
        places = random.permutation(len(widths))[owners]
        for order in (places.argsort(), (-places).argsort()):
            gains = upper_triangle(padded[:, np.r_[order, -1]])[: len(owners), -1] ** 2
            total += np.bincount(owners[order], gains)
    return total / orders
