"""Which features should I use?"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Unpack, get_args

from fitcheck import metrics
from fitcheck.analysis.advice.doubts import in_context
from fitcheck.analysis.advice.notes import choice_notes, model_notes
from fitcheck.analysis.results.comparison import FIGURES, ModelSet, best_by, nested_tests
from fitcheck.analysis.results.models import Model, estimates_of
from fitcheck.analysis.results.result import NOT_IN_JSON
from fitcheck.analysis.results.setting import judged_by
from fitcheck.analysis.results.validation import fold_count, validate
from fitcheck.analysis.results.verdicts import figures_of, in_detail
from fitcheck.analysis.study.options import FitOptions, checked
from fitcheck.analysis.study.plan import Request
from fitcheck.analysis.study.study import Study, study_of
from fitcheck.errors import FitcheckError, one_of, whole_number
from fitcheck.model.fit import Fit, fit_of
from fitcheck.model.qr import QR
from fitcheck.model.subsets import search as subsets
from fitcheck.model.subsets.ranking import Criterion
from fitcheck.model.terms.lists import Features, as_typed
from fitcheck.model.terms.term import Term, with_parts
from fitcheck.model.validation import FoldErrors, fold_errors, folds_of, held_out_errors, splits_of
from fitcheck.notes import Note, counted, listed
from fitcheck.reading.table import Data
from fitcheck.threads import serial_blas

Named = dict[str, Sequence[Term]]
MAX_TOP = 1_000
MOST_FOLDS = 100
"""Each fold is a search of its own."""


@dataclass(frozen=True)
class Search(ModelSet):
    """The best model of each size. `finalists` are ready to pass to compare as its models."""

    by: Criterion
    exact: bool
    runners_up: tuple[Model, ...]
    finalists: tuple[str, ...]
    lists_top: bool = field(default=False, metadata=NOT_IN_JSON, repr=False)

    def unasked(self) -> Collection[str]:
        return [key for key in super().unasked() if key != "cp"]


@serial_blas()
def search(
    data: Data,
    target: str,
    features: Features | None = ".",
    *,
    keep: Features | None = None,
    max_size: int | None = None,
    by: Criterion = "adj-r2",
    top: int | None = None,
    time_limit: float = 60,
    **options: Unpack[FitOptions],
) -> Search:
    """Find the best subset of each size, and choose among them by a criterion.

    Every subset holds the features in `keep`. `top` asks for runners-up, by default 3. After
    `time_limit` seconds the best found so far is returned, with `exact` False.
    """
    criteria: tuple[Criterion, ...] = get_args(Criterion)
    by = one_of("--by", str(by).lower(), criteria) or by
    if not time_limit > 0:
        raise FitcheckError(f"--time-limit cannot be {time_limit}.", "Give seconds, more than 0.")
    count = whole_number("--top", 3 if top is None else top, 0, MAX_TOP)
    largest = None if max_size is None else whole_number("--max-size", max_size, 1)
    request = Request(str(target), [("features", "." if features is None else features)], keep)
    study = study_of(data, request, checked(options))
    terms = sorted(study.plan.terms, key=lambda term: (not term.is_plain, term.ascending[-1]))
    wanted = subsets.Query(terms, study.plan.keep, by, largest)
    whole = fit_of(study.qr, terms)
    _check(wanted, whole)
    return replace(_result(study, wanted, whole, count, time_limit), lists_top=top is not None)


def _check(wanted: subsets.Query, whole: Fit) -> None:
    if wanted.by == "cp" and not whole.rss:
        raise FitcheckError(
            "Mallows' Cp is undefined, as the model with every feature leaves no residual.",
            "Use --by aic or bic, or fewer features.",
        )
    kept = len(with_parts(wanted.keep, wanted.features))
    if wanted.max_size is not None and wanted.max_size < kept:
        raise FitcheckError(
            f"--max-size is {wanted.max_size}, but {counted(kept, 'feature')} must be kept.",
            "Raise --max-size, or keep fewer.",
        )


def _result(study: Study, wanted: subsets.Query, whole: Fit, top: int, seconds: float) -> Search:
    found = wanted.run(study.qr, top + 1, seconds)
    sizes, others = _subsets(study, found)
    named = sizes | others
    estimates = estimates_of(study, named)
    errors = _searched_folds(study, wanted, named, seconds) if study.options.cv else []
    validation = validate(study, [each.fit for each in estimates], errors)
    fitted = tuple(_with_cp(model, whole) for model in figures_of(estimates, validation))
    leader = best_by(FIGURES[wanted.by], fitted[: len(sizes)])
    is_real = subsets.beats_chance(whole)
    best = leader if is_real else None
    name = best.name if best else None
    detailed = in_detail(study, estimates, fitted, leader or fitted[0])
    fitted = in_context(study, detailed, best, [term.name for term in study.plan.keep])
    models = fitted[: len(sizes)]
    nested = tuple(nested_tests(estimates[: len(sizes)], {}))
    runners_up = _runners_up(found, named, fitted, leader)[:top]
    finalists = {m.name: m for m in [best, *runners_up[:3], best_by("bic", models)] if m and best}
    advice = [
        *_search_notes(study, whole, found, is_real),
        *choice_notes(best, models, nested, is_search=True),
    ]
    return Search(
        **judged_by(study, validation.test),
        best=name,
        models=models,
        nested=nested,
        notes=(*advice, *model_notes(study, models), *validation.notes, *study.notes),
        by=wanted.by,
        exact=found.is_exact,
        runners_up=runners_up,
        finalists=tuple(f"{name}={as_typed(each.features)}" for name, each in finalists.items()),
    )


def _subsets(study: Study, found: subsets.Found) -> tuple[Named, Named]:
    """The best subsets, named for their size, and the other leaders: M4.2 is second of size 4."""
    ranked = [found.best[size] for size in sorted(found.best)]
    sizes = {f"M{len(terms)}": terms for terms in ranked if terms}
    if not sizes:
        gaps = f" Gaps took the others: {study.rows.causes}." if study.rows.missing else ""
        raise FitcheckError(
            f"No feature can be judged on {counted(study.qr.n, 'row')}.{gaps}",
            "Supply more rows, or features that vary.",
        )
    others: Named = {}
    for terms in found.leaders:
        if terms not in ranked:
            place = 2 + sum(len(other) == len(terms) for other in others.values())
            others[f"M{len(terms)}.{place}"] = terms
    return sizes, others


def _searched_folds(
    study: Study, wanted: subsets.Query, named: Mapping[str, Sequence[Term]], seconds: float
) -> list[FoldErrors]:
    """For each model, the errors of choosing a subset of its size without the held-out rows."""
    count = fold_count(study, MOST_FOLDS)
    totals = dict.fromkeys(map(len, named.values()), FoldErrors())
    for qr, errors_of in _splits(study, count):
        best = wanted.run(qr, 1, seconds / count).best
        for size in totals:
            within = [each for each in best if each <= size]
            totals[size] += errors_of(best[max(within)] if within else wanted.keep)
    return [totals[len(terms)] for terms in named.values()]


def _splits(
    study: Study, count: int
) -> Iterator[tuple[QR, Callable[[Sequence[Term]], FoldErrors]]]:
    """For each fold, the QR of the other rows, and the errors of any model on its own."""
    qr, codes = study.qr, study.structure.folds(count)
    if qr.design.factors:
        for others, held in splits_of(qr, study.plan.terms, codes):
            yield others, lambda terms: held_out_errors(fit_of(others, terms), held)  # noqa: B023
        return
    folds = list(folds_of(qr.design, codes))
    for rows, n in folds:
        others = qr.over([other for other, _ in folds if other is not rows], qr.n - n)
        yield others, lambda terms: fold_errors(fit_of(qr, terms), rows)  # noqa: B023


def _runners_up(
    found: subsets.Found, named: Named, models: Sequence[Model], leader: Model | None
) -> tuple[Model, ...]:
    """Subsets with the very same fit, as when one feature repeats others, are listed once."""
    by_terms = dict(zip(map(tuple, named.values()), models, strict=True))
    distinct: dict[tuple[int, str], Model] = {}
    for model in [leader, *(by_terms[tuple(terms)] for terms in found.leaders)]:
        if model:
            distinct.setdefault((model.df_model, f"{model.rss:.9e}"), model)
    # Folds rate the choosing of so many features, which says nothing of a runner-up.
    return tuple(replace(model, cv_r2=None) for model in distinct.values() if model is not leader)


def _with_cp(model: Model, full: Fit) -> Model:
    n = full.qr.n
    if not full.rss:
        return model
    return replace(
        model, cp=metrics.mallows_cp(model.rss, n, n - model.df_resid, full.rss / full.df_resid)
    )


def _search_notes(study: Study, whole: Fit, found: subsets.Found, is_real: bool) -> Iterator[Note]:
    if not is_real:
        yield Note(
            "no_better_than_chance",
            f"Among {counted(len(whole.terms), 'candidate')} of pure noise, a search would "
            "often find as much. Do not use these subsets.",
        )
    if not found.is_exact:
        yield Note(
            "not_exact",
            "The search was stopped early: these are the best subsets found, and better ones "
            "may exist. Raise --time-limit, lower --max-size or name fewer features.",
        )
    is_validated = study.options.cv or study.test_rows is not None
    remedy = "Go by CV or test R²." if is_validated else "Check with --cv 10 or --holdout 20%."
    yield Note(
        "optimistic",
        "These models were chosen on the rows that rate them, so their R² and p-values are "
        f"optimistic. {remedy}",
    )
    if study.options.cv:
        message = "Each fold chose its own subsets, so CV R² rates a size, and not the model shown."
        yield Note("folds", message)
    if idle := listed(term.name for term in whole.terms if term not in found.tried):
        yield Note("redundant", f"Never tried {idle}: constant, or covered by the kept features.")
    free = (
        t for t in whole.terms if t in found.tried and t not in [*study.plan.keep, *whole.absorbed]
    )
    repeats = listed(term.name for term in free if not whole.columns[term])
    if repeats and whole.df_resid:
        yield Note(
            "redundant",
            f"Other features add up to {repeats}, so subsets that repeat themselves are left out.",
        )
    if not whole.rss:
        yield Note("cp_undefined", "Cp is undefined: all features together leave no residual.")
