"""A result's claims, the exact vectors that prove them, and how near its rounded numbers are."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from verifier.api.answer import Answer
from verifier.certificate.check import MAX_EXPONENT, MAX_INFLUENCE_BITS, MAX_PROOF_LENGTH
from verifier.certificate.witnesses import witness_proof
from verifier.core.arithmetic.exact import decimal_of
from verifier.core.arithmetic.numbers import take
from verifier.core.queries import Queries
from verifier.core.ridge.beyond_labels.solver import BeyondLabelsSolver
from verifier.core.ridge.fit import RidgeFit
from verifier.core.solver import Method
from verifier.core.verdict import FRAGILE
from verifier.exceptions import InputError
from verifier.parallel import Progress
from verifier.solvers import prepare
from verifier.tables.text import quote

_SOLVED_TOGETHER = 64


def hex_vector(values: Sequence[Fraction | int], training_rows: int) -> dict[str, Any]:
    most = min(MAX_PROOF_LENGTH, MAX_INFLUENCE_BITS // (4 * training_rows))
    denominator = math.lcm(*(value.denominator for value in values))
    parts = [f"{value.numerator * (denominator // value.denominator):x}" for value in (*values, 1)]
    if max(map(len, parts)) > most:
        raise InputError(
            f"A proof needs integers of over {most:,} digits, the limit for a certificate with this many rows. "
            "Use fewer columns, or round the features to fewer digits."
        )
    return {"numerators": parts[:-1], "denominator": parts[-1]}


def proofs_of(answer: Answer, progress: Progress | None = None) -> dict[str, Any]:
    """The fields `proof_of` and `proofs`. Equal decisions share a proof."""
    question, fit, size = answer.question, answer.fitted.fit, answer.fitted.rows.count
    assert isinstance(fit, RidgeFit), "version 1 has proofs for ridge alone"
    sets = question.queries.distinct().set_of.tolist() if len(answer.bounds) else []
    fragile = (answer.verdicts == FRAGILE).tolist()
    keys = [None if row in question.unseen else (key, fragile[row]) for row, key in enumerate(sets)]
    first_rows: dict[tuple[int, bool] | None, int] = {}
    for row, key in enumerate(keys):
        first_rows.setdefault(key, row)
    proofs: dict[int, dict[str, Any]] = {}
    solvable = [row for row in first_rows.values() if answer.bounds.determined[row]]
    for start in range(0, len(solvable), _SOLVED_TOGETHER):
        rows = solvable[start : start + _SOLVED_TOGETHER]
        for row, w in zip(rows, _whole_solutions(fit, question.queries[rows]), strict=True):
            proofs[row] = {"w": hex_vector(w, size)}
            if fragile[row] and not answer.only_labels:
                changes, refit = witness_proof(answer, row)
                proofs[row] |= {"changes": changes, "refit": hex_vector(refit, size)}
        if progress is not None:
            progress(len(proofs), len(solvable))
    for key, row in first_rows.items():
        if key is None:
            proofs[row] = {"unseen": True}
        elif row not in proofs:
            proofs[row] = {"null": hex_vector(_null_vector(fit, question.queries[[row]]), size)}
    places = {key: place for place, key in enumerate(first_rows)}
    return {"proof_of": [places[key] for key in keys], "proofs": [proofs[row] for row in first_rows.values()]}


def _null_vector(fit: RidgeFit, query: Queries) -> list[int]:
    """For one query that is not determined: v with A v = 0 and v·x ≠ 0."""
    which = int(fit.violations(query.design())[0].argmax())
    vector = np.zeros(fit.width, dtype=object)
    empty = np.flatnonzero(fit.empty)
    if fit.null_space is None or which < len(empty):
        vector[empty[which]] = 1
    else:
        vector[fit.null_space.involved] = fit.null_space.vectors[:, which - len(empty)].tolist()
    return list(vector)


def _whole_solutions(fit: RidgeFit, queries: Queries) -> list[list[Fraction]]:
    """For each query, all of them determined: an exact w with A w = x, in all columns."""
    whole = np.full((len(queries), fit.width), Fraction(0), dtype=object)
    # Off the basis, A is λ·I (an empty column has no variance, and so P is 1), or w may be taken as 0.
    if fit.ridge:
        whole[:, fit.empty] = take(queries.design(), np.s_[:, fit.empty]).as_fractions() / fit.ridge
    for row, solution in zip(whole, fit.exact.solve(fit.on_basis(queries)), strict=True):
        row[fit.basis] = fit.exact.unscaled(solution)
    return list(whole.tolist())


def tolerance_of(answer: Answer, progress: Progress | None = None) -> str:
    """The least power of ten within which every score, and every bound said to be tight, is of its true value."""
    question, bounds, solver = answer.question, answer.bounds, answer.solver
    exact = bounds.exact
    if isinstance(solver, BeyondLabelsSolver):  # nothing is claimed of its range
        exact = np.full((len(bounds), 3), None)
        for row in np.flatnonzero(~np.isnan(bounds.score)).tolist():
            exact[row, 0] = solver.table.exact_score(question.queries[[row]])
    elif not exact.shape[1]:
        rational = prepare(solver.fit, solver.errors, Method("exact", "rational"))
        exact = rational.answer(question.queries, question.rule, ~bounds.determined, progress).exact
    rounded = np.column_stack([bounds.score, bounds.lower, bounds.upper])
    beyond = not answer.only_labels
    if (overflows := np.isinf(rounded[:, : 1 if beyond else 3]).any(axis=1)).any():
        raise InputError(
            f"The range of {quote(question.ids[int(overflows.argmax())])} is beyond 1.8e308, so a certificate cannot "
            "state it. Use larger units."
        )
    stated = ~np.isnan(rounded) & [True, *[solver.method.name == "exact" and not beyond] * 2]
    pairs = zip(rounded[stated].tolist(), exact[stated], strict=True)
    worst = max((abs(decimal_of(near) - truth) for near, truth in pairs), default=0)
    if not worst:
        return "0"
    return next(f"1e{power}" for power in range(-MAX_EXPONENT, MAX_EXPONENT) if worst <= Fraction(10) ** power)
