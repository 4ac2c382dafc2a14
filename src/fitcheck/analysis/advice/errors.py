"""A feature can seem to help because the errors of its test are wrong for these rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fitcheck.analysis.advice.candidates import uses
from fitcheck.analysis.advice.evidence import STRONG, Evidence
from fitcheck.analysis.results.models import SIGNIFICANCE, Doubt
from fitcheck.analysis.study.order import IDENTIFIER, groups_in
from fitcheck.analysis.study.recipe import columns_in, remade
from fitcheck.analysis.study.study import Study
from fitcheck.arrays import Floats, Ints
from fitcheck.model.absorption import is_nested
from fitcheck.model.covariance import Covariance, Errors, classical, covariance_of, f_p_value
from fitcheck.model.terms.term import Term, variable_of
from fitcheck.notes import p_is
from fitcheck.reading.table import FEWEST_GROUPS

_MOST_TRIED = 3
_FEWEST_CARRIERS = 5
_MOST_LONE = 0.2
"""Where more of its values occur once, a number counts something and names no groups."""
_SURE_F = 20
"""Well past significance, as that bound holds only for rows of even spread."""
Doubts = Iterator[tuple[Term, Doubt]]


def uneven_spread(evidence: Evidence, terms: Sequence[Term]) -> Doubts:
    """It must be significant with HC3 errors too."""
    fit, residuals, structure = evidence.fit, evidence.residuals, evidence.study.structure
    if evidence.study.errors.kind != "classical":
        return
    # A row of leverage 1 shows nothing of its error, so it gets the usual one.
    pinned = fit.q_rows(np.flatnonzero(residuals.is_pinned))
    covariance = Covariance(residuals.meat + fit.variance * pinned.T @ pinned, fit.df_resid)
    series = structure.series.name if structure.series else None
    retry = evidence.retry(se="hc3", cluster=None, series=series)
    for term, p in _lost(evidence, terms, covariance):
        message = f"Uneven spread may explain it: with robust errors, {p_is(p)}."
        yield term, Doubt("uneven_spread", message, retry)


def dependent_rows(evidence: Evidence, terms: Sequence[Term]) -> Doubts:
    """As pupils are alike by school, or as a firm's errors last from year to year."""
    study, fit = evidence.study, evidence.fit
    alike = dict(list(alike_groups(evidence).items())[:_MOST_TRIED])
    for name, codes in (alike | _own_groups(evidence)).items():
        if not _is_within_reach(evidence, terms, codes):
            continue
        if not (ways := _clusters_with(study, name, codes)):
            continue
        errors = Errors("cluster", 0, tuple(ways.values()))
        covariance = covariance_of(fit, evidence.residuals, errors, study.structure)
        changes = {"cluster": list(ways) if len(ways) > 1 else name}
        if study.structure.has_lags and (series := study.structure.series):
            changes["series"] = series.name
        retry = evidence.retry((), "", se=None, robust=None, lags=None, **changes)
        for term, p in _lost(evidence, terms, covariance):
            if name in alike or _widens(evidence, term, covariance):
                message = f"Rows of one {name} are alike: clustered by it, {p_is(p)}."
                yield term, Doubt("dependent_rows", message, retry)
                terms = [other for other in terms if other is not term]


def within_series(evidence: Evidence, terms: Sequence[Term]) -> Doubts:
    """A flagged feature may act within each firm, unseen among the differences between firms."""
    series, fit = evidence.study.structure.series, evidence.fit
    if not series or not fit.rss or any(uses(term, series) for term in fit.terms):
        return
    codes, labels = pd.factorize(evidence.frame.of(series))
    if not 1 < len(labels) <= len(codes) / 2 or _likeness(evidence, codes, None)[1] >= STRONG:
        return
    parts = map(variable_of, series.expression.arguments)
    columns = remade(evidence.study.made, list(parts))
    own = ":".join(v.name if columns[v].is_categorical else f"cat({v.name})" for v in columns)
    retry = evidence.retry([*(term.name for term in evidence.estimate.terms), own])
    if within := evidence.run(retry):
        for term in terms:
            if (p := within.p_of(term)) is not None and p < STRONG:
                message = f"Within each {series.name}, it helps ({p_is(p)})."
                yield term, Doubt("within_groups", message, retry)


def _is_within_reach(evidence: Evidence, terms: Sequence[Term], codes: Ints) -> bool:
    """Clusters of m rows raise a variance at most m times, which a strong feature survives."""
    tests = (evidence.estimate.without([t]) for t in terms if t not in evidence.fit.absorbed)
    weakest = min((test.wald_f or 0 for test in tests), default=np.inf)
    return bool(weakest < _SURE_F * np.bincount(codes).max())


def _own_groups(evidence: Evidence) -> dict[str, Ints]:
    """The model's own labels and its series. Their means are fitted, but errors may still last."""
    study, found = evidence.study, {}
    labels = [term.variables[0] for term in evidence.fit.fixed_effects if term.is_plain]
    for variable in [] if study.errors.groups else [study.structure.series, *labels]:
        if variable:
            found[variable.name] = pd.factorize(evidence.frame.of(variable))[0]
    return {name: codes for name, codes in found.items() if codes.max() + 1 >= FEWEST_GROUPS}


def _clusters_with(study: Study, name: str, codes: Ints) -> dict[str, Ints]:
    """Some further groups, beside the clusters that do not lie inside them. At most two ways."""
    structure = study.structure
    chosen = zip(structure.clusters, structure.cluster_codes, strict=True)
    ways = {each.name: own for each, own in chosen if study.errors.kind == "cluster"}
    if any(is_nested(codes, own) for own in ways.values()):
        return {}
    ways = {key: own for key, own in ways.items() if not is_nested(own, codes)}
    return ways | {name: codes} if len(ways) < 2 else {}


def _widens(evidence: Evidence, term: Term, covariance: Covariance) -> bool:
    """Whether other errors are larger than the chosen ones by more than chance."""
    estimates = evidence.estimate, replace(evidence.estimate, covariance=covariance)
    chosen, other = (each.without([term]).wald_f or 0 for each in estimates)
    return (
        not other or (f_p_value(chosen / other, covariance.df, evidence.fit.df_resid) or 0) < STRONG
    )


def unsteady_errors(evidence: Evidence, terms: Sequence[Term]) -> Doubts:
    """Robust errors are too small where few clusters carry a test, or it has many columns."""
    fit, errors = evidence.fit, evidence.study.errors
    if errors.kind == "classical":
        return
    wide = [term for term in terms if len(fit.columns[term]) > 1]
    retry = evidence.retry(se="classical", robust=None, lags=None)
    for term, p in _lost(evidence, wide, classical(fit)):
        message = f"These errors flatter a test of many columns: with classical ones, {p_is(p)}."
        yield term, Doubt("unsteady_errors", message, retry)
    single = [term for term in terms if len(fit.columns[term]) == 1]
    for codes in errors.groups if errors.kind == "cluster" and single else ():
        for term, count in zip(single, _carriers(evidence, single, codes), strict=True):
            if count < _FEWEST_CARRIERS:
                message = "Too few clusters hold most of its variation to trust these errors."
                yield term, Doubt("unsteady_errors", message)


def filled_gaps(evidence: Evidence, terms: Sequence[Term]) -> Doubts:
    """It may stand in for the cells that another feature lacks."""
    retry = evidence.retry(gaps="drop")
    if evidence.study.filling.with_gaps and (complete := evidence.run(retry)):
        for term in terms if complete.fit.qr.n < evidence.fit.qr.n else ():
            if (p := complete.p_of(term)) and p > SIGNIFICANCE:
                message = f"Filled gaps may explain it: on the complete rows, {p_is(p)}."
                yield term, Doubt("filled_gaps", message, retry)


def alike_groups(evidence: Evidence) -> dict[str, Ints]:
    """The unused columns within whose groups the residuals are alike, the clearest first."""
    study, fit, frame = evidence.study, evidence.fit, evidence.frame
    variables = [frame.target, *(each for term in fit.terms for each in term.variables)]
    variables += filter(None, [frame.weights])
    if study.errors.kind == "cluster":  # a:b does not use up a
        variables += (each for each in study.structure.clusters if len(columns_in([each])) == 1)
    used, found = set(columns_in(variables)), {}
    for variable, column in groups_in(study.made.table).items():
        if variable.column in used or not fit.rss or 0 < len(column.labels) < FEWEST_GROUPS:
            continue
        codes, values = pd.factorize(frame.with_columns({variable: column}).of(variable))
        if not FEWEST_GROUPS <= len(values) <= len(frame) / 2 or codes.min() < 0:
            continue
        is_count = column.kind == "number" and np.mean(np.bincount(codes) == 1) > _MOST_LONE
        if not is_count or IDENTIFIER.fullmatch(column.name):
            f, p = _likeness(evidence, codes, values if column.kind == "number" else None)
            if p < STRONG:
                found[p, -f, variable.name] = codes
    return {key[-1]: found[key] for key in sorted(found)}


def _likeness(evidence: Evidence, codes: Ints, numbers: Floats | None) -> tuple[float, float]:
    """One-way analysis of variance. For numbers, it is beyond what a parabola explains."""
    residuals, roots = evidence.residuals.values, evidence.frame.root_weights
    sizes = np.sqrt(np.bincount(codes, np.square(roots)))
    means = np.bincount(codes, residuals * roots) / sizes
    within = max(float(residuals @ residuals - means @ means), 1e-300) / (len(codes) - len(means))
    places = np.zeros(len(means)) if numbers is None else (numbers - numbers.mean()) / numbers.std()
    curves = np.linalg.qr(np.vander(places, 1 if numbers is None else 3) * sizes[:, None]).Q
    df = len(means) - curves.shape[1]
    f = float((means @ means - np.square(means @ curves).sum()) / df / within)
    return f, f_p_value(max(f, 0), df, len(codes) - len(means)) or 0


def _carriers(evidence: Evidence, terms: Sequence[Term], codes: Ints) -> Floats:
    """How many equal clusters would hold each feature's own variation: 1 / Σ share²."""
    fit, residuals = evidence.fit, evidence.residuals
    largest_share = np.bincount(codes, residuals.leverage - residuals.of_labels).max()
    if largest_share < 1 / _FEWEST_CARRIERS:
        return np.full(len(terms), np.inf)
    directions = (fit.directions([term]) for term in terms)
    columns = (fit.qr.design.times(fit.to_columns @ each)[0] for each in directions)
    return np.array([1 / np.square(np.bincount(codes, each**2)).sum() for each in columns])


def _lost(
    evidence: Evidence, terms: Sequence[Term], covariance: Covariance
) -> Iterator[tuple[Term, float]]:
    """The features that are not significant with other errors."""
    other = replace(evidence.estimate, covariance=covariance)
    for term in (term for term in terms if term not in evidence.fit.absorbed):
        if (p := other.without([term]).p) is not None and p > SIGNIFICANCE:
            yield term, p
