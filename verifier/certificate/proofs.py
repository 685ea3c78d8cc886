"""A result's claims, the exact vectors that prove them, and how near its rounded numbers are."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from verifier.arithmetic.exact import decimal_of
from verifier.certificate.check import MAX_EXPONENT, MAX_INFLUENCE_BITS, MAX_PROOF_LENGTH
from verifier.certificate.witnesses import Witnesses
from verifier.exceptions import InputError
from verifier.multiplicity.beyond.result import BeyondResult
from verifier.multiplicity.method import Method
from verifier.multiplicity.plan import Progress
from verifier.multiplicity.result import Result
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


def proofs_of(result: Result, progress: Progress | None = None) -> dict[str, Any]:
    """The fields `proof_of` and `proofs`. Equal decisions share a proof."""
    request, system, size = result._request, result._request.plan.system, result._request.model._rows.count
    sets = request.queries.distinct().set_of.tolist() if len(result) else []
    fragile = (result.to_frame()["verdict"] == "fragile").tolist()
    witnesses = Witnesses(result) if isinstance(result, BeyondResult) and any(fragile) else None
    keys = [None if row in request.unseen else (key, fragile[row]) for row, key in enumerate(sets)]
    first_rows: dict[tuple[int, bool] | None, int] = {}
    for row, key in enumerate(keys):
        first_rows.setdefault(key, row)
    proofs: dict[int, dict[str, Any]] = {}
    solvable = [row for row in first_rows.values() if result._outcome.determined[row]]
    for start in range(0, len(solvable), _SOLVED_TOGETHER):
        rows = solvable[start : start + _SOLVED_TOGETHER]
        for row, w in zip(rows, system.whole_solutions(request.queries[rows]), strict=True):
            proofs[row] = {"w": hex_vector(w, size)}
            if witnesses and fragile[row]:
                changes, refit = witnesses.proof(row)
                proofs[row] |= {"changes": changes, "refit": hex_vector(refit, size)}
        if progress is not None:
            progress(len(proofs), len(solvable))
    for key, row in first_rows.items():
        if key is None:
            proofs[row] = {"unseen": True}
        elif row not in proofs:
            proofs[row] = {"null": hex_vector(system.null_vector(request.queries[[row]]), size)}
    places = {key: place for place, key in enumerate(first_rows)}
    return {"proof_of": [places[key] for key in keys], "proofs": [proofs[row] for row in first_rows.values()]}


def tolerance_of(result: Result, progress: Progress | None = None) -> str:
    """The least power of ten within which every score, and every bound said to be tight, is of its true value."""
    request, outcome = result._request, result._outcome
    exact = outcome.exact
    if not exact.shape[1]:
        plan = replace(request.plan, method=Method("exact", "rational"))
        exact = plan.run(request.queries, ~outcome.determined, progress).exact
    rounded = np.column_stack([outcome.score, outcome.lower, outcome.upper])
    beyond = isinstance(result, BeyondResult)
    if (overflows := np.isinf(rounded[:, : 1 if beyond else 3]).any(axis=1)).any():
        raise InputError(
            f"The range of {quote(request.ids[int(overflows.argmax())])} is beyond 1.8e308, so a certificate cannot "
            "state it. Use larger units."
        )
    stated = ~np.isnan(rounded) & [True, *[request.plan.method.name == "exact" and not beyond] * 2]
    pairs = zip(rounded[stated].tolist(), exact[stated], strict=True)
    worst = max((abs(decimal_of(near) - truth) for near, truth in pairs), default=0)
    if not worst:
        return "0"
    return next(f"1e{power}" for power in range(-MAX_EXPONENT, MAX_EXPONENT) if worst <= Fraction(10) ** power)
