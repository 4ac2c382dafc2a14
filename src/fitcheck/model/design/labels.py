"""The names of the labels that were fitted, and what stands in for one that was not."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain

import numpy as np

from fitcheck.arrays import Floats
from fitcheck.model.design.design import Design
from fitcheck.model.design.factor import Factor
from fitcheck.model.design.rows import DesignRows, Key
from fitcheck.model.rows.cases import GAP_LABEL
from fitcheck.model.rows.recipe import Recipe
from fitcheck.model.terms.functions import OPERATIONS
from fitcheck.model.terms.kinds import kind_of, origin
from fitcheck.model.terms.term import Monomial, Variable
from fitcheck.reading.blocks.codebook import Codebook
from fitcheck.reading.blocks.notes import Tally
from fitcheck.reading.cells import dates
from fitcheck.tolerances import NO_VARIANCE


def fitted_labels(
    recipe: Recipe, design: Design, parts: Iterable[DesignRows], tallies: Mapping[int, Tally]
) -> dict[Variable, dict[float, str]]:
    codes: dict[Variable, set[float]] = defaultdict(set)
    for monomial, labels in {key for part in parts for key in chain(part.keys, part.groups)}:
        for variable, code in zip(design.labelled_in(monomial), labels, strict=True):
            codes[variable].add(code)
    found = {}
    for variable in filter(codes.__contains__, recipe.features):
        names = _names(variable, sorted(codes[variable] - {GAP_LABEL}), recipe, tallies)
        names[GAP_LABEL] = "gap"
        found[variable] = {code: name for code, name in names.items() if code in codes[variable]}
    return found


def _names(
    variable: Variable, codes: list[float], recipe: Recipe, tallies: Mapping[int, Tally]
) -> dict[float, str]:
    source = origin(recipe.formulas[variable])
    if source.operation == "column" and isinstance(book := tallies[int(source.value)], Codebook):
        numbers = {key: float(code) for code, key in enumerate(book.keys.items)}
        return {numbers[key]: name for key, name in book.names().items()}
    if kind_of(source, recipe.columns) == "date":
        return {code: dates.as_text(code) for code in codes}
    names = OPERATIONS[source.operation].labels if source.operation in OPERATIONS else {}
    return {code: names.get(code, f"{code:.15g}") for code in codes}


def label_shares(factor: Factor, monomial: Monomial, held_out: Floats | None = None) -> Floats:
    """The share of the rows that each of a monomial's columns covers.

    `held_out` are rows of the design that do not count.
    """
    indicator = tuple((variable, 1) for variable in factor.design.labelled_in(monomial))
    columns = [factor.index[indicator, label] for label in factor.combinations[monomial]]
    weights = all_weights = np.square(factor.matrix[:, columns]).sum(axis=0)
    if held_out is not None:
        weights = all_weights - np.square(held_out[:, columns]).sum(axis=0)
    weights = np.where(weights > NO_VARIANCE * all_weights, weights, 0)
    shares: Floats = weights / (weights.sum() or 1)
    return shares


def with_average_rows(
    factor: Factor, matrix: Floats, keys: Iterable[Key]
) -> tuple[dict[Key, int], Floats]:
    """An index and a matrix that also cover these keys: a new label gets the average effect."""
    new = [key for key in keys if key not in factor.index]
    if not new:
        return factor.index, matrix
    averages = {
        monomial: label_shares(factor, monomial) @ matrix[columns_of(factor, monomial)]
        for monomial in {monomial for monomial, _ in new}
    }
    index = factor.index | {key: row for row, key in enumerate(new, len(factor.index))}
    return index, np.vstack([matrix, *(averages[monomial] for monomial, _ in new)])


def columns_of(factor: Factor, monomial: Monomial) -> list[int]:
    return [factor.index[monomial, label] for label in factor.combinations[monomial]]
