"""A fitted model's predictions for any rows, with intervals and remarks, beside their own cells."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from fitcheck.analysis.advice.candidates import clock_of, uses
from fitcheck.analysis.study.new_rows import made_like, open_new
from fitcheck.analysis.study.order import naming_columns
from fitcheck.analysis.study.recipe import Made, columns_in
from fitcheck.analysis.study.selection import ask_about_codes
from fitcheck.analysis.study.study import Study
from fitcheck.arrays import Floats, Ints, Mask, extremes
from fitcheck.errors import FitcheckError
from fitcheck.model import randomness
from fitcheck.model.autocorrelation import Memory, drift_of_labels, is_memory, neighbour_correlation
from fitcheck.model.coefficients import CONFIDENCE
from fitcheck.model.design import Labelled
from fitcheck.model.evaluation import evaluate
from fitcheck.model.fit import Fit, residuals_of
from fitcheck.model.frame import Frame
from fitcheck.model.terms.expression import AS_IT_IS, Inverse, Transform, inverse_of
from fitcheck.model.terms.term import Variable
from fitcheck.notes import Note, counted
from fitcheck.reading.cells.kinds import is_figure as is_figure
from fitcheck.reading.cells.shapes import Strings
from fitcheck.reading.column import Column
from fitcheck.reading.inference import texts_of
from fitcheck.reading.table import Data, OwnCells, Reader, Table
from fitcheck.reading.text.decoding import UNDECODED, undecodable

_BATCH_ROWS = 50_000
_MOST_REMARKS = 4
_HISTORY = 400


@dataclass(frozen=True)
class PredictedRow:
    """`low` and `high` hold a new row 95% of the time. Only fitted rows have an influence."""

    line: int
    predicted: float | None
    low: float | None
    high: float | None
    residual: float | None
    remark: str | None
    leverage: float | None = None
    cooks_d: float | None = None


@dataclass(frozen=True, eq=False)
class Looks:
    """How to show some predictions."""

    shown: Sequence[int]
    """The positions of the columns that name the rows, and of those that the model reads."""
    decimal: str
    fillable: int
    """How many rows lack only what --gaps fill would fill."""
    axis: Column | None = None
    """The time, or else the only feature."""
    history: tuple[Floats, Floats] | None = None
    """The times and targets of the last fitted rows, before a forecast."""


@dataclass(frozen=True, eq=False, repr=False)
class PredictedRows(Sequence[PredictedRow]):
    source: str
    figures: pd.DataFrame
    """Indexed by line."""
    looks: Looks
    own: OwnCells

    @classmethod
    def of(cls, figures: pd.DataFrame, looks: Looks, reader: Reader) -> Self:
        return cls(reader.name, figures, looks, reader.own_cells(figures.index.to_numpy()))

    def __len__(self) -> int:
        return len(self.figures)

    def __iter__(self) -> Iterator[PredictedRow]:
        return (PredictedRow(**record) for part in self.batches() for record in self.records(part))

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return tuple(PredictedRow(**record) for record in self.records(index))
        row = range(len(self))[index]
        return self[row : row + 1][0]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"<{counted(len(self), 'row')}>"

    @property
    def header(self) -> list[str]:
        return list(self.own.source.header)

    @property
    def added(self) -> list[str]:
        """The names of the new columns. One that the file has already gets a number."""
        names, header = [], self.header
        for name in self.figures.columns:
            choices = [name, *(f"{name}_{number}" for number in range(2, len(header) + 3))]
            names.append(next(choice for choice in choices if choice not in header))
        return names

    @property
    def predicted(self) -> int:
        """How many rows have a prediction."""
        return int(self.figures["predicted"].count())

    def batches(self) -> list[slice]:
        return [slice(start, start + _BATCH_ROWS) for start in range(0, len(self), _BATCH_ROWS)]

    def records(self, part: slice) -> list[dict[Any, Any]]:
        """As in the JSON."""
        frame = self.figures.iloc[part]
        values = frame.astype(object).where(frame.notna() & (frame != ""), None)
        rows = zip(frame.index.tolist(), *values.to_numpy().T.tolist(), strict=True)
        return [dict(zip(["line", *frame.columns], row, strict=True)) for row in rows]

    def cells(self, part: slice, rewrite: Callable[[str], str] = str) -> list[Strings]:
        """The own cells of some rows as text, by column. `rewrite` must treat all digits alike."""
        columns = [texts_of(cells) for _, cells in self.own.take(part).items()]
        for name, texts in zip(self.header, columns, strict=True):
            if any(UNDECODED in shape for shape in texts.shapes):
                raise undecodable(name, "some rows")
        return [texts.rewritten(rewrite) for texts in columns]

    def picks(self) -> pd.DataFrame:
        """As many predictions as a chart can show, with any axis as x and in its order."""
        x = self.looks.axis.values if self.looks.axis else self.figures.index.to_numpy(float)
        rows = np.flatnonzero(self.figures["predicted"].notna() & ~np.isnan(x))
        rows = rows[randomness.picks(len(rows))]
        return self.figures.iloc[rows].assign(x=x[rows]).sort_values("x")

    def to_frame(self) -> pd.DataFrame:
        own = self.own.take(slice(None))
        own = own.apply(_as_numbers) if self.own.source.delimiter else own
        figures = self.figures.astype({"remark": str}).set_axis(own.index)
        return pd.concat([own, figures.set_axis(self.added, axis=1)], axis=1)

    def notes(self) -> Iterator[Note]:
        remarks: Counter[str] = Counter()
        for several, rows in self.figures["remark"].value_counts().items():
            remarks.update(dict.fromkeys(filter(None, str(several).split("; ")), rows))
        if remarks:
            common = remarks.most_common(_MOST_REMARKS)
            found = "; ".join(f"{remark} ({counted(rows, 'row')})" for remark, rows in common)
            more = "; and others" if len(remarks) > len(common) else ""
            yield Note("remarks", f"Some rows have a remark: {found}{more}.")
        if rows := sum(n for remark, n in remarks.items() if remark.startswith("unseen label")):
            message = f"An unseen label gets the average effect of its column ({rows:,} in all)."
            yield Note("unseen_labels", message)


def looks_of(study: Study, made: Made) -> Looks:
    first, table, target = study.made.table, made.table, study.frame.target
    inputs = [table.columns[key] for key in columns_in(made.recipe.features)]
    names = dict.fromkeys(column.name for column in [*naming_columns(first), *inputs])
    shown = [position for name in names for position in table.names.matches(name)[:1]]
    marks = (column.reading.decimal for column in table.columns.values() if column.count)
    looks = Looks(shown, next(marks, ".") if table.places.is_text else ".", _fillable(made))
    time = study.structure.time if study.structure.is_one_series else None
    if time and (axis := _times(time, table)):
        past = study.frame.take(study.structure.order).take(slice(-_HISTORY, None))
        history = past.of(time), _inverse(study).value(past.of(target))
        return replace(looks, axis=axis, history=None if made is study.made else history)
    has_labels = any(made.columns[each].is_categorical for each in made.recipe.features)
    has_line = len(inputs) == 1 and not (has_labels or made.recipe.has_lags)
    return replace(looks, axis=inputs[0]) if has_line else looks


def _times(time: Variable, table: Table) -> Column | None:
    """New rows need not have any."""
    with suppress(FitcheckError):
        if table.columns.keys() >= set(time.expression.columns()):
            return column if (column := evaluate(time, table)).count else None
    return None


def _fillable(made: Made) -> int:
    """The rows with a gap, but none in a lag."""
    has_gap, has_no_past = np.zeros((2, len(made.table)), bool)
    for variable in (each for each in made.recipe.features if made.columns[each].gaps):
        rows = has_no_past if variable.expression.has_lag else has_gap
        rows |= np.isnan(made.columns[variable].values)
    return 0 if made.recipe.fills_gaps else int((has_gap & ~has_no_past).sum())


def _as_numbers(cells: pd.Series) -> pd.Series:
    """Text that is all numbers, but for codes such as 007."""
    cells = cells.fillna("").astype(str)
    if cells.str.match(r"\s*(0\d|\d{16})").any():
        return cells
    numbers = pd.to_numeric(cells, errors="coerce")
    if not (numbers.notna() | cells.isin(["", "NA"])).all():
        return cells
    is_whole = numbers.hasnans and cells[numbers.notna()].str.fullmatch(r"\s*-?\d+\s*").all()
    return numbers.astype("Int64") if is_whole else numbers


def predicted_name(target: Variable) -> str:
    """What is predicted: price, for the target log(price)."""
    return target.expression.arguments[0].text if inverse_of(target.expression) else target.name


def for_new_rows(study: Study, fit: Fit, data: Data) -> tuple[PredictedRows, list[Note]]:
    with open_new(data, study.made, study.options.reading) as reader:
        made = made_like(study.made, reader, needs_target=False)
        if not made.recipe.filters:  # else such a row may be meant to get its remark
            ask_about_codes(made)
        rows = PredictedRows.of(figures_for(study, fit, made), looks_of(study, made), reader)
    notes = [*made.table.left_out, *made.notes]
    notes = [Note(note.code, f"In the new rows: {note.message}") for note in notes]
    if _has_memory(study, fit):
        message = "Neighbouring rows err in the same way, which widens these intervals."
        notes.append(Note("memory", message))
    return rows, notes


@np.errstate(all="ignore")
def figures_for(study: Study, fit: Fit, made: Made) -> pd.DataFrame:
    """A row for each of the table's, indexed by line. Only fitted rows have an influence."""
    recipe, count = made.recipe, len(made.table)
    frame = study.filling.filled(Frame(made.columns, np.arange(count), recipe.target))
    is_complete = np.ones(count, bool)
    for variable in recipe.features:
        is_complete &= np.isfinite(frame.of(variable))
    actual = frame.of(recipe.target)
    no_target = replace(frame.columns[recipe.target], values=np.broadcast_to(0.0, count))
    design = fit.qr.design.on(frame.with_columns({recipe.target: no_target}).take(is_complete))
    predicted, variances = np.full(count, np.nan), np.full(count, np.nan)
    remembers = made is not study.made and _has_memory(study, fit)
    spread, df = Memory(fit, study.structure.order).spread() if remembers else (None, fit.df_resid)
    predicted[is_complete], variances[is_complete] = fit.predict(design, spread)
    own_variances = (1 + _drift(study, fit, made.table)) / _weights(study, made)
    variances = (variances + own_variances) * (fit.rss / max(df, 1))
    unseen = {key: design.frame.rows[is_new] for key, is_new in design.unseen()}
    for variables, rows in unseen.items():
        variances[rows] += fit.variance_between(variables, frame.take(rows)) if len(rows) else 0
    for variable in recipe.filled:
        if made.columns[variable].gaps:
            is_gap = np.isnan(made.columns[variable].values)
            variances[is_gap] += _variance_of_gap(study, fit, variable)
    reach = stdtrit(fit.df_resid, (1 + CONFIDENCE) / 2) * np.sqrt(variances)
    figures, undo = {"predicted": in_own_units(study, fit, predicted)}, _inverse(study).value
    figures |= {"low": undo(predicted - reach), "high": undo(predicted + reach)}
    figures["residual"] = undo(actual) - figures["predicted"]
    if made is study.made:
        (own,), (leverage, cooks) = residuals_of([fit]), np.full((2, count), np.nan)
        leverage[study.frame.rows] = np.minimum(own.leverage, 1)
        cooks[study.frame.rows] = fit.cooks_distances(own.values, own.leverage)
        figures |= {"leverage": leverage, "cooks_d": cooks}
    for values in figures.values():
        values[np.isinf(values)] = np.nan
    remarks = _remarks(_findings(study, made, unseen), count)
    return pd.DataFrame({**figures, "remark": remarks}, made.table.places.lines, copy=False)


def _variance_of_gap(study: Study, fit: Fit, variable: Variable) -> float:
    """By how much the fitted rows' predictions vary with what a filled gap leaves unknown."""
    column = study.frame.columns[variable]
    is_known = ~np.isnan(study.made.columns[variable].values[study.frame.rows])
    if column.is_categorical and is_known.all():
        return 0  # it counts as an unseen label
    known = study.frame.take(is_known)
    filled = known.with_columns({variable: column.holding(study.filling.values[variable])})
    before, after = (fit.predict(fit.qr.design.on(each))[0] for each in (known, filled))
    return float(np.var(before - after)) if len(known) else 0


def _inverse(study: Study) -> Inverse:
    return inverse_of(study.frame.target.expression) or AS_IT_IS


def _has_memory(study: Study, fit: Fit) -> bool:
    """Residuals that remember their past leave a fit less sure, and hide some of their spread."""
    structure = study.structure
    if not (structure.is_one_series and fit.rss and fit.df_resid > 2):
        return False
    (residuals,) = residuals_of([fit])
    correlation = neighbour_correlation(residuals.values, study.frame, structure.order)
    return is_memory(correlation, fit.qr.n)


def _drift(study: Study, fit: Fit, new: Table) -> Floats | float:
    """For the rows of a panel that may come after the fitted ones."""
    if new is study.made.table or not (fit.fixed_effects and fit.rss):
        return 0
    if study.structure.is_one_series or not (clock := clock_of(study)):
        return 0
    labels = [t.variables[0] for t in fit.fixed_effects if t.is_plain and not uses(t, clock)]
    times = evaluate(clock, study.made.table).values[study.frame.rows]
    times = np.nan_to_num(times, nan=extremes(times)[0])
    (residuals,) = residuals_of([fit])
    coded = (pd.factorize(study.frame.of(each))[0] for each in labels)
    drift = max((drift_of_labels(fit, residuals.values, each, times) for each in coded), default=0)
    own = _times(clock, new)
    return np.where(own.values <= times.max(), 0, drift) if own else drift


def _weights(study: Study, made: Made) -> Floats | float:
    """A row without a weight is taken to have the average variance."""
    if not (variable := study.frame.weights):
        return 1.0
    own = made.columns[variable].values
    return np.where(np.isfinite(own) & (own > 0), own, 1 / (1 / study.frame.of(variable)).mean())


@np.errstate(all="ignore")
def in_own_units(study: Study, fit: Fit, predicted: Floats) -> Floats:
    """The mean of price, for predictions of log(price)."""

    def mean_over_residuals(function: Transform) -> float:
        root_weights = study.frame.root_weights
        residuals = fit.qr.design.times(fit.to_residuals)[0] / root_weights * fit.qr.scale
        return float(np.average(function(residuals), weights=root_weights**2))

    return _inverse(study).mean(predicted, mean_over_residuals)


def _findings(
    study: Study, made: Made, unseen: Mapping[Labelled, Ints]
) -> Iterator[tuple[Mask, str]]:
    for variable in made.recipe.features:
        values = made.columns[variable].values
        yield np.isnan(values), f"gap in {variable.name}"
        yield np.isinf(values), f"{variable.name} is undefined"
        if variable in study.qr.design.scaling:
            low, high = extremes(study.frame.of(variable))
            is_outside = np.isfinite(values) & ((values < low) | (values > high))
            yield is_outside, f"{variable.name} is outside the fitted range"
    for variables, positions in unseen.items():
        rows = np.zeros(len(made.table), bool)
        rows[positions] = True
        yield rows, f"unseen label in {':'.join(each.name for each in variables)}"
    yield ~made.passes, "outside --where"


def _remarks(findings: Iterable[tuple[Mask, str]], count: int) -> "pd.Categorical[str]":
    """Each finding splits the remarks so far into those that it joins, and the rest."""
    codes, remarks = np.zeros(count, np.intp), [""]
    for applies, remark in findings:
        if applies.any():
            codes, pairs = pd.factorize(2 * codes + applies)
            parts = ([remarks[pair // 2], remark if pair % 2 else ""] for pair in pairs.tolist())
            remarks = ["; ".join(filter(None, both)) for both in parts]
    return pd.Categorical.from_codes(codes, pd.Index(remarks))
