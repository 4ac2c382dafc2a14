"""How the features of a model overlap: variance inflation, and each one's share of R².

A share (LMG) is the feature's gain, averaged over the orders in which terms follow their parts.
"""

import numpy as np

from fitcheck.arrays import Floats, Ints
from fitcheck.model.coefficients import AsWritten
from fitcheck.model.fit import Fit, fit_of
from fitcheck.model.qr import upper_triangle
from fitcheck.model.terms.term import Term, parts_first, parts_of
from fitcheck.tolerances import QR_ERROR

MOST_EXACT = 15
_BATCH_CELLS = 2**21
_SAMPLING_FLOPS = 5e10
_ORDERS = (50, 2_000)
_LARGEST_LOG = 700


def variance_inflation(fit: Fit, written: AsWritten) -> dict[Term, float]:
    """Fox and Monette's generalised VIF, which for one column is the usual VIF."""
    centred, inverse = np.pad(written.centred, ((0, 0), (fit.qr.intercept, 0))), written.inverse
    logs = {
        term: _log_volume(centred[:, columns]) + _log_volume(inverse[columns].T)
        for term, columns in fit.columns.items()
        if columns
    }
    return {term: float(np.exp(min(log, _LARGEST_LOG))) for term, log in logs.items()}


def partial_correlations(fit: Fit, written: AsWritten) -> dict[Term, dict[Term, float]]:
    """For each pair of features, their strongest correlation with all the others held fixed."""
    terms = [term for term, columns in fit.columns.items() if columns]
    if not terms:
        return {}
    bases = np.hstack([np.linalg.qr(written.inverse[fit.columns[term]].T).Q for term in terms])
    starts = [fit.columns[term].start - fit.qr.intercept for term in terms]
    squares = np.add.reduceat(np.add.reduceat((bases.T @ bases) ** 2, starts), starts, axis=1)
    return {
        term: {other: value for other, value in zip(terms, row, strict=True) if other is not term}
        for term, row in zip(terms, np.sqrt(squares).tolist(), strict=True)
    }


def _log_volume(columns: Floats) -> float:
    """The log of the determinant of the columns' cross-products."""
    return float(2 * np.log(np.abs(upper_triangle(columns.copy()).diagonal())).sum())


def r2_shares(fit: Fit, seed: int) -> tuple[dict[Term, float], int | None]:
    """The shares, and how many orders were sampled if they are not exact.

    Absorbed features come before all others, in their order and in its reverse.
    """
    first = dict.fromkeys(fit.absorbed, 0.0)
    for order in (fit.absorbed, parts_first(fit.absorbed[::-1])):
        rss = [fit_of(fit.qr, order[:size]).rss for size in range(len(order) + 1)]
        for term, gain in zip(order, -np.diff(rss), strict=True):
            first[term] += float(gain) / 2 / fit.qr.tss
    terms = [term for term, columns in fit.columns.items() if columns]
    if not terms:
        return first, None
    parts = parts_of(terms)
    blocks = {term: _columns(fit, term, parts.get(term, [])) for term in terms}
    terms.sort(key=lambda term: -blocks[term].shape[1])
    place = {term: number for number, term in enumerate(terms)}
    needs = {place[t]: [place[part] for part in parts[t]] for t in parts_first(terms) if t in parts}
    columns = _centred([blocks[term] for term in terms], fit)
    widths = [blocks[term].shape[1] for term in terms]
    if len(terms) <= MOST_EXACT:
        shares, orders = _exact(columns, widths, needs), None
    else:
        orders = 2 * int(np.clip(_SAMPLING_FLOPS / 4 / columns.shape[1] ** 3, *_ORDERS) // 2)
        shares = _sampled(columns, widths, needs, orders, seed)
    shares = shares * (1 - sum(first.values()))
    return first | dict(zip(terms, shares.tolist(), strict=True)), orders


def _columns(fit: Fit, term: Term, parts: list[Term]) -> Floats:
    """The term as it would be fitted beside its parts alone."""
    present = term.monomials.union(fit.qr.constant, *(part.monomials for part in parts))
    return np.hstack([fit.qr.columns(each, present).values for each in term.ascending])


def _centred(blocks: list[Floats], fit: Fit) -> Floats:
    """The blocks and the target with the intercept taken out, at unit length."""
    ones = [fit.qr.columns(monomial, ()).values for monomial in fit.qr.constant]
    triangle = upper_triangle(np.hstack([*ones, *blocks, fit.qr.target.values]))
    columns = triangle[len(ones) :, len(ones) :]
    lengths = np.linalg.norm(columns, axis=0)
    return np.asarray(columns / np.where(lengths > fit.qr.error, lengths, np.inf))


def _exact(columns: Floats, widths: list[int], needs: dict[int, list[int]]) -> Floats:
    """A step from a subset counts once for each way to reach it and each way to go on."""
    count = len(widths)
    rss = _every_rss(columns.T[None], widths)
    subsets, bits = np.arange(2**count), 1 << np.arange(count)[::-1]
    starts: list[Ints] = []  # for each feature, the subsets that it may join
    for feature, bit in enumerate(bits):
        needed = bits[needs.get(feature, [])].sum()
        starts.append(subsets[subsets & (bit | needed) == needed])
    ways_to, ways_on = np.zeros(2**count), np.zeros(2**count)
    ways_to[0] = ways_on[-1] = 1
    for size in range(count):
        for bit, before in zip(bits, starts, strict=True):
            sizes = np.bitwise_count(before)
            small, large = before[sizes == size], before[sizes == count - 1 - size]
            ways_to[small | bit] += ways_to[small]
            ways_on[large] += ways_on[large | bit]
    gains = [
        (ways_to[before] * ways_on[before | bit]) @ (rss[before] - rss[before | bit])
        for bit, before in zip(bits, starts, strict=True)
    ]
    return np.asarray(np.array(gains) / ways_to[-1])


def _every_rss(batch: Floats, widths: list[int]) -> Floats:
    """For each stack of columns, the RSS of every subset, the first feature as the top bit.

    Each step doubles the batch: once without the first feature, and once with it taken out of
    the rest by Gram-Schmidt.
    """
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
        direction = entered[:, :1] / np.where(length > QR_ERROR, length, np.inf)
        entered = entered[:, 1:] - (entered[:, 1:] @ direction.mT) * direction
    both = np.stack([batch[:, widths[0] :], entered], axis=1)
    return _every_rss(both.reshape(-1, *both.shape[2:]), widths[1:])


def _sampled(
    columns: Floats, widths: list[int], needs: dict[int, list[int]], orders: int, seed: int
) -> Floats:
    """Each random order is also taken backwards, which cancels much of the sampling error."""
    owners = np.repeat(np.arange(len(widths)), widths)
    # A redundant column is left with only its own added row, where the target is 0.
    padded = np.vstack([columns, QR_ERROR * np.eye(len(owners), len(owners) + 1)])
    random = np.random.default_rng(seed)
    total = np.zeros(len(widths))
    for _ in range(orders // 2):
        drawn = random.permutation(len(widths))
        for places in (drawn.copy(), -drawn):
            for whole, parts in needs.items():  # the whole swaps with its latest part
                latest = max([whole, *parts], key=places.__getitem__)
                places[[whole, latest]] = places[[latest, whole]]
            order = places[owners].argsort()
            gains = upper_triangle(padded[:, np.r_[order, -1]])[: len(owners), -1] ** 2
            total += np.bincount(owners[order], gains)
    return total / orders
