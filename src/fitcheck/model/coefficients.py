"""A fit's coefficients for the terms as the user wrote them, in the user's units."""

import numpy as np

from fitcheck.arrays import Floats
from fitcheck.model.factor import INTERCEPT, Columns, Factor
from fitcheck.model.terms import Term
from fitcheck.model.triangle import Triangle


def literal_basis(triangle: Triangle) -> Floats:
    """M, such that the kept columns times M are the terms as written, unshifted and unscaled.

    It is exact: the lower powers that a column leaves out are columns of the model themselves.
    """
    factor, rank = triangle.factor, len(triangle.kept)
    aliased = sorted(set(range(len(triangle.all_owners))) - set(triangle.kept))
    coordinates = np.zeros((rank, len(triangle.all_owners)))
    coordinates[:, triangle.kept] = np.eye(rank)
    coordinates[:, aliased] = triangle.inverse @ triangle.aliased
    coordinates *= np.concatenate([block.lengths for block in triangle.blocks])
    design = np.zeros((rank, len(factor.index)))
    literal, start = [], 0
    for block in triangle.blocks:
        own = coordinates[:, start : start + len(block.lengths)]
        start += len(block.lengths)
        whole, used = factor.expand(block.monomial, ()), block.expansion.index[0]
        if len(used) == 1:
            design[:, block.expansion.index[:, 0]] = own
        left_out = whole.weights * ~np.isin(whole.index[0], used)
        literal.append((own + design[:, whole.index] @ left_out) * whole.unit)
    return np.hstack(literal)[:, triangle.kept]


def column_names(triangle: Triangle) -> list[str]:
    """The names of the kept columns: 'x^2', 'season[winter]', 'season[winter]:x'."""
    names: list[str] = []
    for block in triangle.blocks:
        owner = triangle.all_owners[len(names)]
        term = INTERCEPT if owner < 0 else triangle.terms[owner]
        names += [_name(triangle.factor, term, block, label) for label in block.expansion.labels]
    return [names[at] for at in triangle.kept]


def _name(factor: Factor, term: Term, block: Columns, label: tuple[str, ...]) -> str:
    keys = dict(zip(factor.design.text_of(block.monomial), label, strict=True))
    powers = dict(block.monomial)
    pieces = [
        f"{atom.name}[{factor.labels[atom.column][keys[atom.column]]}]"
        if atom.column in keys
        else atom.name + f"^{powers[atom]}" * (powers[atom] > 1)
        for atom in term.atoms
    ]
    return ":".join(pieces) or term.name
