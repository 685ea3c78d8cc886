"""Proofs for kernel ridge regression: a refined solution for each claim, or the exact one near a tie."""

import numpy as np

from verifier.api.answer import Answer
from verifier.certificate.cells import Json
from verifier.certificate.checker.kernel import MAX_POINTS
from verifier.certificate.proofs import Proved, Request
from verifier.certificate.ridge_proofs import SPARE_BITS, largest_target, room_to_move, tolerance_of
from verifier.certificate.vectors import hex_vector
from verifier.core.arithmetic.integers import ExactVector, from_flint, to_flint
from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.kernel_ridge.exact_system import ExactKernelSystem, binary_values
from verifier.core.kernel_ridge.fit import KernelFit
from verifier.exceptions import InputError

MOST_NUMBERS = 5_000_000
"""In all proofs together, which then take about 200 MB."""

_MOST_BITS, _MOST_REFINEMENTS = 800, 100
_REFINED_TOGETHER, _SOLVED_TOGETHER = 128, 4


def prove_kernel_ridge(request: Request) -> Proved | None:
    answer, fit = request.answer, request.answer.fitted.fit
    if not isinstance(fit, KernelFit):
        return None
    bounds, queries, distinct = answer.bounds, answer.question.queries, answer.question.queries.distinct()
    _require_size(len(fit.points), len(distinct.first))
    tolerance, is_decided = tolerance_of(answer, ends=True), bounds.fewest_lower > 0
    is_exact = bounds.determined & (bounds.from_fractions | ~is_decided) & fit.has_exact
    # A case with an unseen category has no score, though its vector may equal another's.
    sets = np.column_stack([distinct.set_of, is_exact, is_decided])
    _, first, set_of = np.unique(sets, axis=0, return_index=True, return_inverse=True)
    exact, refined = first[is_exact[first]], first[(is_decided & ~is_exact)[first]]
    system, bits = ExactKernelSystem(fit.system.matrix, fit.points.exact_masses, fit.ridge), _bits(answer, fit)
    found: dict[int, Json] = {}
    for chosen, step in (exact, _SOLVED_TOGETHER), (refined, _REFINED_TOGETHER):
        for rows in (chosen[start : start + step] for start in range(0, len(chosen), step)):
            values = fit.values(queries[rows])
            solutions = system.solve(values) if chosen is exact else _refined(fit, system, values, bits[rows])
            for row, z in zip(rows.tolist(), solutions, strict=True):
                found[row] = {"z": hex_vector(z.fractions(), answer.fitted.rows.count)}
            if request.progress is not None:
                request.progress(len(found), len(exact) + len(refined))
    nothing, unseen = dict[str, bool](), {"unseen": True}
    proofs = [found.get(row, nothing) for row in first[set_of.ravel()].tolist()]
    for row in answer.question.unseen:
        proofs[row] = unseen
    return Proved("kernel-ridge", ["kernel"], tolerance, {}, proofs)


def _require_size(points: int, claims: int) -> None:
    if points > MAX_POINTS:
        raise InputError(
            f"The training data has {points:,} distinct rows of features, and the limit for a certificate of kernel "
            f"ridge regression is {MAX_POINTS:,}. Leave it out, or fit on fewer rows."
        )
    if points * claims > MOST_NUMBERS:
        raise InputError(
            f"There are {claims:,} different decisions, and a certificate of this kernel model holds at most "
            f"{MOST_NUMBERS // points:,}. Certify fewer at a time, or name some with --only."
        )


def _bits(answer: Answer, fit: KernelFit) -> Indices:
    """How many binary places of z leave the checker's radius far inside the engine's error bound."""
    system, margins = fit.system, room_to_move(answer)
    wanted = np.fmin(answer.bounds.rounding, np.where(margins > 0, margins, np.inf))
    residual = (np.abs(system.matrix) @ fit.points.masses).max() + float(fit.ridge)  # of an error of 1 in each entry
    with np.errstate(all="ignore"):
        radius = np.log2([residual, len(fit.points), largest_target(answer), 1 / system.least_lower]).sum()
        return np.asarray(np.clip(np.nan_to_num(radius - np.log2(wanted)) + SPARE_BITS, 0, _MOST_BITS), dtype=np.int64)


def _refined(fit: KernelFit, system: ExactKernelSystem, values: Floats, bits: Indices) -> list[ExactVector]:
    """Each line's z to so many binary places. The residuals are exact, and floats solve for the corrections."""
    k, scales = binary_values(values), 1 << bits.astype(object)
    wanted, z = k.numerators * (scales[:, None] * system.denominator), np.zeros(values.shape, dtype=object)
    residuals = wanted
    for _ in range(_MOST_REFINEMENTS):
        rounded = (residuals / (k.denominator * system.denominator)).astype(float)
        corrections = np.rint(fit.system.approx_solve(rounded) / fit.points.masses)
        z += np.frompyfunc(int, 1, 1)(corrections)
        if np.abs(corrections).max() <= 1 << 16:  # so what is left is lost in the spare bits
            break
        residuals = wanted - from_flint(system.matrix * to_flint(z.T)).T * k.denominator
    return [ExactVector(line, scale) for line, scale in zip(z, scales, strict=True)]
