"""Changes in several columns at once: of a ratio, and differences in differences."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from fitcheck.analysis.explanation.averages import Averages
from fitcheck.analysis.explanation.changes import Change, Input, changes_for, changes_of, input_of
from fitcheck.arrays import Floats
from fitcheck.model.terms.expression import Expression
from fitcheck.model.terms.term import Variable
from fitcheck.tolerances import QR_ERROR

_MOST_LABELS = 60


def joint_changes(
    inputs: Sequence[Input], averages: Averages
) -> Iterator[tuple[Input, list[Change]]]:
    """Each speaks for the columns that enter the model in no other way."""
    for subject, changes in (*_of_ratios(inputs, averages), *_of_products(averages)):
        alone = (each.node.text for each in inputs if set(each.terms) <= set(subject.terms))
        is_whole_story = not subject.labels or averages.estimate.fit.fixed_effects
        speaks_for = tuple(alone) if is_whole_story else ()
        yield subject, [replace(each, speaks_for=speaks_for) for each in changes]


def _of_ratios(inputs: Sequence[Input], averages: Averages) -> Iterator[tuple[Input, list[Change]]]:
    """A usual step in the pupils alone would take most schools far past any class size."""
    for variable in averages.design.scaling:
        node = variable.expression
        is_ratio = node.operation == "/" and all(each.columns() for each in node.arguments)
        is_new = node not in (each.node for each in inputs)
        if is_ratio and is_new and (subject := _as_input(variable, averages)).terms:
            yield subject, changes_of(subject, averages)[0]


def _of_products(averages: Averages) -> Iterator[tuple[Input, list[Change]]]:
    fit = averages.estimate.fit
    for term in fit.terms:
        if len(term.variables) == 1 or term in fit.wholes or term in fit.absorbed:
            continue
        parts = [_as_input(variable, averages) for variable in term.variables]
        if _is_wanted(parts, averages):
            name = Expression("word", text=term.name)
            subject = replace(parts[0], node=name, terms=(term,), labels=[0, 1])
            yield subject, list(_differences(subject, parts, averages))


def _is_wanted(parts: Sequence[Input], averages: Averages) -> bool:
    """They have two labels each, or firms and years leave one of them untold."""
    if not (others := [each for each in parts if len(each.labels) != 2]):
        return True
    if len(others) > 1 or len(others[0].labels) > _MOST_LABELS:
        return False
    has_panel = averages.estimate.fit.fixed_effects and not others[0].is_nested(averages.study)
    return bool(has_panel) and any(_is_untold(each, averages) for each in parts)


def _is_untold(part: Input, averages: Averages) -> bool:
    """A column of 0 and 1 that is only in products has left its own effect to other features."""
    if len(part.labels) > 2:
        return False
    is_switch = part.labels and not part.column.is_categorical
    if is_switch and not any(term.is_plain for term in part.terms):
        return True
    return not changes_of(part, averages)[0]


def _as_input(variable: Variable, averages: Averages) -> Input:
    node = variable.expression
    uses = [(term, [node]) for term in averages.estimate.terms if variable in term.variables]
    return input_of(node.arguments[0] if node.operation == "cat" else node, uses, averages)


def _differences(subject: Input, parts: Sequence[Input], averages: Averages) -> Iterator[Change]:
    """From the reference of each part to each other label, or by its step."""
    pairs = ([[each.labels[0], label] for label in each.labels[1:]] or [[]] for each in parts)
    for chosen in product(*pairs):
        ends: list[Sequence[Floats | float]] = []
        words = []
        for part, pair in zip(parts, chosen, strict=True):
            ends.append(pair if pair else (part.column.values, part.moved))
            words.append(part.in_words(*map(part.column.label, pair)))
        if (shift := _contrast(parts, ends, averages)) is not None and shift.any():
            shorts, causes = zip(*words, strict=True)
            cause = f"Beyond each alone, {' together with '.join(causes)}"
            yield from changes_for(subject, averages, shift, (", ".join(shorts), cause))


def _contrast(
    parts: Sequence[Input], ends: Sequence[Sequence[Floats | float]], averages: Averages
) -> Floats | None:
    """The corners of a square or a cube, with signs that alternate."""
    total: Floats = np.zeros(1)
    for corner in product((0, 1), repeat=len(parts)):
        settings = zip(parts, ends, corner, strict=True)
        given = {part.node: part.column.holding(pair[end]) for part, pair, end in settings}
        if (columns := averages.columns_with(given)) is None:
            return None
        total = total + (-1) ** corner.count(0) * averages.shift(columns)
    return np.where(np.abs(total) <= QR_ERROR, 0, total)
