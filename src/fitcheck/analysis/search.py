"""Which features should I use?"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Unpack, cast, get_args

from fitcheck import metrics
from fitcheck.analysis.advice import choice_notes, model_notes
from fitcheck.analysis.checking import whole_number
from fitcheck.analysis.comparison import Comparison, best_by, nested_tests, setting_of
from fitcheck.analysis.models import Model, fit_models
from fitcheck.analysis.options import FitOptions
from fitcheck.analysis.study import Study, open_study
from fitcheck.errors import FitcheckError
from fitcheck.model.parsing import Features, as_typed
from fitcheck.model.subsets.board import Board, Criterion
from fitcheck.model.subsets.proof import prove
from fitcheck.model.subsets.space import Space
from fitcheck.model.subsets.swaps import grow, polish
from fitcheck.model.terms import Term
from fitcheck.notes import Note, counted, listed, quoted
from fitcheck.reading.sources.opening import Data

MAX_TOP = 1_000


@dataclass(frozen=True)
class Search(Comparison):
    """The best model of each size. `finalists` are ready to pass to compare as its models."""

    by: Criterion
    exact: bool
    runners_up: tuple[Model, ...]
    finalists: tuple[str, ...]

    def unasked(self) -> Collection[str]:
        return [] if self.cv else ["cv_r2"]


def search(
    data: Data,
    target: str,
    features: Features | None = None,
    *,
    keep: Features | None = None,
    max_size: int | None = None,
    by: Criterion = "adj-r2",
    top: int = 3,
    time_limit: float = 60,
    **options: Unpack[FitOptions],
) -> Search:
    """Find the best subset of each size, and choose among them by a criterion.

    Every subset holds the features in `keep`. `top` is the number of runners-up. After
    `time_limit` seconds the best found so far is returned, with `exact` False.
    """
    by = cast(Criterion, str(by).lower())
    if by not in get_args(Criterion):
        raise FitcheckError(f"--by cannot be {quoted(str(by))}.", "Give adj-r2, aic, bic or cp.")
    if not time_limit > 0:
        raise FitcheckError(f"--time-limit cannot be {time_limit}.", "Give seconds, more than 0.")
    top = whole_number("--top", top, 0, MAX_TOP)
    largest = None if max_size is None else whole_number("--max-size", max_size, 1)
    named = [("features", "." if features is None else features)]
    named += [("keep", keep)] if keep is not None and len(keep) else []
    with open_study(data, target, named, options) as study:
        space = _space(study, by)
        board = Board(space, by, _free_size(space, largest), top + 1, time_limit)
        exact = _run(board)
        sizes, others = _subsets(board)
        fitted = [_with_cp(model, space) for model in fit_models(study, sizes | others)]
    models = tuple(fitted[: len(sizes)])
    nested = tuple(nested_tests(study, sizes, models))
    best = best_by(by.replace("-", "_"), models)
    by_terms = dict(zip(map(tuple, (sizes | others).values()), fitted, strict=True))
    leaders = [by_terms[tuple(board.terms(entry.members))] for entry in board.leaders]
    runners_up = tuple(model for model in leaders if model is not best)[:top]
    finalists = {m.name: m for m in [best, *runners_up[:3], best_by("bic", models)] if m}
    advice = [*_search_notes(board, exact), *choice_notes(best, models, nested)]
    return Search(
        **setting_of(study),
        best=best.name if best else None,
        models=models,
        nested=nested,
        notes=(*advice, *model_notes(study, models), *study.notes),
        by=by,
        exact=exact,
        runners_up=runners_up,
        finalists=tuple(_as_arguments(list(finalists.values()))),
    )


def _as_arguments(models: Sequence[Model]) -> Iterator[str]:
    """Each model in full, or as a change to the one before where that is much shorter."""
    before: Sequence[str] = ()
    for model in models:
        added = [name for name in model.features if name not in before]
        dropped = [f"-{name}" for name in before if name not in model.features]
        whole, change = as_typed(model.features), "+" * bool(added) + as_typed(added + dropped)
        yield f"{model.name}={change if 2 * len(change) < len(whole) else whole}"
        before = model.features


def _space(study: Study, by: Criterion) -> Space:
    terms = dict.fromkeys(term for model in study.models.values() for term in model)
    in_file_order = sorted(terms, key=lambda term: (not term.is_plain, term.ascending[-1]))
    space = Space(study.factor, in_file_order, study.models.get("keep", ()))
    if by == "cp" and not space.full.rss:
        raise FitcheckError(
            "Mallows' Cp is undefined, as the model with every feature leaves no residual.",
            "Use --by aic or bic, or fewer features.",
        )
    return space


def _free_size(space: Space, max_size: int | None) -> int:
    """The most features that a subset can add to the kept ones."""
    if max_size is not None and max_size < len(space.keep):
        raise FitcheckError(
            f"--max-size is {max_size}, but {counted(len(space.keep), 'feature')} must be kept.",
            "Raise --max-size, or keep fewer.",
        )
    room = min(space.full.rank, space.factor.n - 1) - space.base.rank if space.base.rss else 0
    wanted = room if max_size is None else max_size - len(space.keep)
    return max(0, min(len(space.free), room, wanted))


def _run(board: Board) -> bool:
    """Fill the board. True if its subsets are proved to be the best."""
    grow(board)
    polish(board, share=0.5)
    exact = not board.max_size or prove(board, share=0.9)
    if not exact:
        polish(board, share=1)
    return exact


def _subsets(board: Board) -> tuple[dict[str, list[Term]], dict[str, list[Term]]]:
    """The best subsets, named for their size, and the other leaders: M4.2 is second of size 4."""
    ranked = [board.terms(board.best[size].members) for size in sorted(board.best)]
    sizes = {f"M{len(terms)}": terms for terms in ranked if terms}
    if not sizes:
        raise FitcheckError(
            f"No feature can be judged on {counted(board.space.factor.n, 'row')}.",
            "Supply more rows, or features that vary.",
        )
    others: dict[str, list[Term]] = {}
    for terms in (board.terms(entry.members) for entry in board.leaders):
        if terms not in ranked:
            place = 2 + sum(len(other) == len(terms) for other in others.values())
            others[f"M{len(terms)}.{place}"] = terms
    return sizes, others


def _with_cp(model: Model, space: Space) -> Model:
    full, n = space.full, space.factor.n
    if not full.rss:
        return model
    return replace(
        model, cp=metrics.mallows_cp(model.rss, n, n - model.df_resid, full.rss / full.df_resid)
    )


def _search_notes(board: Board, exact: bool) -> Iterator[Note]:
    space = board.space
    if not exact:
        yield Note(
            "not_exact",
            "The search was stopped early: these are the best subsets found, and better ones "
            "may exist. Raise --time-limit, lower --max-size or name fewer features.",
        )
    yield Note(
        "optimistic",
        "These models were chosen on the rows that rate them, so their R² and p-values are "
        "optimistic, even under --cv. Confirm the choice on new data.",
    )
    if idle := _names([t for t in space.features if t not in {*space.free, *space.keep}]):
        yield Note("redundant", f"Never tried {idle}: constant, or covered by the kept features.")
    repeats = _names([term for term in space.free if not space.full.columns[term]])
    if repeats and space.full.df_resid:
        yield Note(
            "redundant",
            f"Other features add up to {repeats}, so subsets that repeat themselves are left out.",
        )
    if not space.full.rss:
        yield Note("cp_undefined", "Cp is undefined: all features together leave no residual.")


def _names(terms: Sequence[Term]) -> str:
    return listed(term.name for term in terms)
