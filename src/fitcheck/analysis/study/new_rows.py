"""A second table, read and made as the first one was."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from fitcheck.analysis.study.order import times_in
from fitcheck.analysis.study.recipe import Made, Recipe, columns_in, make
from fitcheck.errors import FitcheckError
from fitcheck.model.evaluation import evaluate
from fitcheck.model.terms.term import Variable
from fitcheck.notes import Note, quoted
from fitcheck.reading.column import Column
from fitcheck.reading.options import Lines, Settings
from fitcheck.reading.questions import about_other_unit
from fitcheck.reading.table import Data, Reader, Table, name_of, open_table


@contextmanager
def open_new(data: Data, first: Made, settings: Settings) -> Iterator[Reader]:
    """Lines and sheets belong to the first file, and its columns bring their own readings."""
    shared = replace(settings, sheet=None, skip=Lines(), keep=Lines(), categorical=(), verbatim=())
    keys = columns_in([*first.recipe.features, *first.recipe.essential])  # there may be no target
    wanted = [first.table.columns[key].name for key in keys]
    try:
        with open_table(data, wanted, shared) as reader:
            yield reader
    except FitcheckError as error:
        place = "" if (name := name_of(data)) in error.problem else f"In the new rows ({name}): "
        raise FitcheckError(place + error.problem, _for_new_rows(error.hint)) from None


def _for_new_rows(hint: str) -> str:
    """Less the options that would not mend them."""
    hint = re.sub(r", or (give )?--categorical .*? for labels", "", hint)  # it would retype both
    sentences = re.split(r"(?<=\.) (?=[A-Z])", hint)
    others = [each for each in sentences if not re.search("--(skip|keep)-lines", each)]
    if others == sentences:
        return hint
    return " ".join([*others, "What is no row of data must be deleted from that file."])


def made_like(first: Made, reader: Reader, needs_target: bool) -> Made:
    """A prediction can do without the target, the weights and the filters."""
    recipe = replace(first.recipe, finds_time=False, clusters=())
    if not recipe.has_lags:  # nothing else depends on the order of new rows
        recipe = replace(recipe, time=None, series=None)
    absent = set() if needs_target else _dispensable(recipe, first.table, reader)
    filters = tuple(each for each in recipe.filters if absent.isdisjoint(columns_in([each])))
    recipe = replace(recipe, filters=filters, weights=None if needs_target else recipe.weights)
    times = (key for each in times_in(first.table) for key in each.expression.columns())
    dated = [key for key in times if len(reader.names.matches(first.table.columns[key].name)) == 1]
    table = _read_like(first.table, reader, list({*columns_in(recipe.variables), *dated}), absent)
    made = replace(make(recipe, table, first.timeline), notes=())
    if recipe.has_lags:
        message = "Lags start afresh, as no time shows these rows to follow on."
        made = _resumed(made, first) or replace(made, notes=(Note("lags_afresh", message),))
    columns = {each: own.coded_as(first.columns[each]) for each, own in made.columns.items()}
    return replace(made, columns=columns)


def _dispensable(recipe: Recipe, first: Table, reader: Reader) -> set[int]:
    """The columns that the new rows lack, and that a prediction needs at most from the past."""
    inputs = [*recipe.features, *filter(None, [recipe.time, recipe.series])]
    needed = set(columns_in(inputs)) - set(columns_in([recipe.target]))
    needed.update(columns_in(inputs, lagged=False))
    lacking = (key for key, each in first.columns.items() if not reader.names.matches(each.name))
    return set(lacking) - needed


def _read_like(first: Table, reader: Reader, keys: list[int], absent: set[int]) -> Table:
    """Columns are found by name, and keep the first table's positions. An absent one is gaps."""
    positions = {}
    for key in (key for key in keys if key not in absent):
        if not reader.names.matches(name := first.columns[key].name):
            raise FitcheckError(
                f"{reader.name} has no column {quoted(name)}, which the model needs.",
                reader.names.suggestion(name),
            )
        positions[key] = reader.names.find(name)
    like = {position: first.columns[key] for key, position in positions.items()}
    table = reader.read(like.keys(), like)
    columns = {key: table.columns[position] for key, position in positions.items()}
    for key, own in columns.items():
        if problem := about_other_unit(first.columns[key], own):
            columns[key] = replace(own, problem=own.problem or problem)
    columns |= {key: first.columns[key].take(np.full(len(table), -1)) for key in absent}
    return replace(
        table,
        moments=first.moments,
        columns={key: columns[key].coded_as(first.columns[key]) for key in keys},
    )


def _resumed(new: Made, first: Made) -> Made | None:
    """Lags are worked out on both tables, end to end.

    Rows that run past the first table replace any of its own at their times. Other rows that share
    a time with it are another series.
    """
    recipe, table = new.recipe, new.table
    if not (time := recipe.time) or not first.timeline:
        return None
    (start, end), last = new.columns[time].range, first.columns[time].range[1]
    if start - last > first.timeline.reach:
        return None
    columns = {key: _joined(first.table.columns[key], own) for key, own in table.columns.items()}
    places = replace(table.places, lines=np.r_[first.table.places.lines, table.places.lines])
    both = replace(table, columns=columns, places=places)
    if start <= last < end:
        both = _without_repeats(both, [time, *filter(None, [recipe.series])], len(first.table))
    try:
        made = make(recipe, both, first.timeline)
    except FitcheckError:  # each table was sound alone, so their times repeat
        return None
    rows = np.arange(len(both) - len(table), len(both))
    own = {each: column.take(rows) for each, column in made.columns.items()}
    notes = [note for note in made.notes if note not in first.notes]
    resumed = Note("lags_resumed", "Lags reach back into the first file.")
    return Made(recipe, table, own, (resumed, *notes))


def _without_repeats(table: Table, keys: Sequence[Variable], count: int) -> Table:
    """Less those of the first `count` rows whose keys come again."""
    values = pd.DataFrame({each.name: evaluate(each, table).values for each in keys})
    rows = np.flatnonzero(~values.duplicated(keep="last") | (values.index >= count))
    columns = {key: each.take(rows) for key, each in table.columns.items()}
    return replace(table, columns=columns, places=table.places.take(rows))


def _joined(first: Column, new: Column) -> Column:
    digits = None
    if first.digits is not None or new.digits is not None:
        digits = pa.concat_arrays([first.whole_numbers(), new.whole_numbers()])
    values, clock = np.r_[first.values, new.values], np.r_[first.local, new.local]
    return replace(new, values=values, clock=clock if new.kind == "date" else None, digits=digits)
