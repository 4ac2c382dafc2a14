"""The names of the labels that were fitted."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain

from fitcheck.model.design.design import Design
from fitcheck.model.design.rows import DesignRows
from fitcheck.model.rows.cases import GAP_LABEL
from fitcheck.model.rows.recipe import Recipe
from fitcheck.model.terms.functions import OPERATIONS
from fitcheck.model.terms.kinds import kind_of, origin
from fitcheck.model.terms.term import Variable
from fitcheck.reading.blocks.codebook import Codebook
from fitcheck.reading.blocks.notes import Tally
from fitcheck.reading.cells import dates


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
