"""Exact vectors, as the format writes them."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from verifier.certificate.cells import Json
from verifier.certificate.checker.reading import MAX_INFLUENCE_BITS, MAX_PROOF_LENGTH
from verifier.core.arithmetic.numbers import take
from verifier.core.queries import Queries
from verifier.core.ridge.fit import RidgeFit
from verifier.exceptions import InputError


def hex_vector(values: Sequence[Fraction | int], training_rows: int) -> Json:
    most = min(MAX_PROOF_LENGTH, MAX_INFLUENCE_BITS // (4 * training_rows))
    denominator = math.lcm(*(value.denominator for value in values))
    parts = [f"{value.numerator * (denominator // value.denominator):x}" for value in (*values, 1)]
    if max(map(len, parts)) > most:
        raise InputError(
            f"A proof needs integers of over {most:,} digits, the limit for a certificate with this many rows. "
            "Use fewer columns, or round the features to fewer digits."
        )
    return {"numerators": parts[:-1], "denominator": parts[-1]}


def null_columns(fit: RidgeFit) -> list[int]:
    """For a singular fit: the columns off its basis, in the order of `RidgeFit.violations`."""
    return [*np.flatnonzero(fit.empty).tolist(), *(fit.null_space.dependent.tolist() if fit.null_space else [])]


def null_vector(fit: RidgeFit, which: int) -> list[int]:
    """v with A v = 0. Of the `null_columns`, it is not 0 in just the one at this place."""
    vector = np.zeros(fit.width, dtype=object)
    empty = np.flatnonzero(fit.empty)
    if fit.null_space is None or which < len(empty):
        vector[empty[which]] = 1
    else:
        vector[fit.null_space.involved] = fit.null_space.vectors[:, which - len(empty)].tolist()
    return list(vector)


def exact_solutions(fit: RidgeFit, queries: Queries) -> list[list[Fraction]]:
    """For each query, all of them determined: an exact w with A w = x, in all columns."""
    whole = np.full((len(queries), fit.width), Fraction(0), dtype=object)
    # Off the basis, A is λ·I (an empty column has no variance, and so P is 1), or w may be taken as 0.
    if fit.ridge:
        whole[:, fit.empty] = take(queries.design(), np.s_[:, fit.empty]).as_fractions() / fit.ridge
    for row, solution in zip(whole, fit.exact.solve(fit.on_basis(queries)), strict=True):
        row[fit.basis] = fit.exact.unscaled(solution)
    return list(whole.tolist())
