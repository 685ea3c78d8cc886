"""Proofs for ridge regression: rounded wherever the engine's floats settled a claim, and exact for the rest."""

import math
from fractions import Fraction

import numpy as np

from verifier.api.answer import Answer
from verifier.api.units import approx_margins
from verifier.certificate.cells import Json
from verifier.certificate.checker.inverse import MAX_BITS
from verifier.certificate.proofs import Proved, Request, power_of_ten_above
from verifier.certificate.rounding import rounded_inverse
from verifier.certificate.vectors import exact_solutions, hex_vector, null_vector
from verifier.core.arithmetic.ball import UNIT
from verifier.core.arithmetic.elementary import LARGEST_EXPONENT, RELATIVE_ERROR
from verifier.core.arithmetic.exact import decimal_of
from verifier.core.arithmetic.numbers import Floats, Mask
from verifier.core.ridge.fit import RidgeFit
from verifier.core.solver import Method
from verifier.exceptions import InputError
from verifier.parallel import Progress
from verifier.solvers import prepare
from verifier.tables.text import quote

_SOLVED_TOGETHER = 64
# The engine settles a claim only with its own error bound to spare. The checker's radius is this many bits smaller.
SPARE_BITS = 32
# The ends of a smaller prediction's range are mostly the floor that every radius has.
_SMALLEST_EXPONENT = math.log(1e-100)


def prove_labels(request: Request) -> Proved | None:
    answer = request.answer
    if not (isinstance(answer.fitted.fit, RidgeFit) and answer.only_labels):
        return None
    scope = "bounds" if answer.solver.method.name == "box" else "exact"
    tolerance = tolerance_of(answer, ends=True)
    evidence, proofs = score_proofs(answer, request.progress)
    return Proved(scope, ["labels", *["rounded"] * bool(evidence)], tolerance, evidence, proofs)


def prove_logarithms(request: Request) -> Proved | None:
    """No proof about a logarithm is exact, so one that floats left open gets all the bits that there are."""
    answer, fit = request.answer, request.answer.fitted.fit
    if not (isinstance(fit, RidgeFit) and answer.fitted.log_label and answer.only_labels):
        return None
    bounds, inverse = answer.bounds, rounded_inverse(fit)
    if inverse is None or np.isnan(bounds.score[bounds.determined]).any():
        raise InputError(
            "The columns are too nearly collinear for a certificate about logarithms. Drop or rescale one."
        )
    if ((bounds.lower < _SMALLEST_EXPONENT) | (bounds.upper > LARGEST_EXPONENT)).any():
        raise InputError("A range goes below 1e-100 or above 1e304, so a certificate cannot state it. Use other units.")
    with np.errstate(all="ignore"):
        radii = 2 * inverse.radii(answer.question.queries, largest_target(answer) + 1)
        needed = np.log2(np.maximum(radii, 1) / bounds.rounding)[bounds.determined] + SPARE_BITS
    evidence = {"inverse": inverse.evidence(int(min(np.ceil(needed.max(initial=1)), MAX_BITS)))}
    proofs = _proofs(answer, fit, bounds.determined, request.progress)
    tolerance = max(Fraction(tolerance_of(answer, ends=True)), Fraction(8 * RELATIVE_ERROR))
    return Proved("logarithms", ["logarithms"], power_of_ten_above(2 * tolerance), evidence, proofs)


def score_proofs(answer: Answer, progress: Progress | None, exactly: Mask | None = None) -> tuple[Json, list[Json]]:
    """The evidence, and each claim's proof of its score. `exactly` marks claims that must not have a rounded one."""
    fit, bounds = answer.fitted.fit, answer.bounds
    assert isinstance(fit, RidgeFit)
    settled = bounds.determined & ~bounds.from_fractions & (bounds.fewest_lower > 0)
    evidence, rounded = _rounded(answer, fit, settled if exactly is None else settled & ~exactly)
    return evidence, _proofs(answer, fit, rounded, progress)


def _proofs(answer: Answer, fit: RidgeFit, rounded: Mask, progress: Progress | None) -> list[Json]:
    question, size, bounds = answer.question, answer.fitted.rows.count, answer.bounds
    proofs: list[Json] = [{"rounded": True}] * len(bounds)
    unseen = {"unseen": True}
    for row in question.unseen:
        proofs[row] = unseen
    others = [row for row in np.flatnonzero(~rounded).tolist() if row not in question.unseen]
    if not others:
        return proofs
    distinct = question.queries[others].distinct()
    first_rows = [others[place] for place in distinct.first.tolist()]
    solvable = [row for row in first_rows if bounds.determined[row]]
    for start in range(0, len(solvable), _SOLVED_TOGETHER):
        rows = solvable[start : start + _SOLVED_TOGETHER]
        for row, w in zip(rows, exact_solutions(fit, question.queries[rows]), strict=True):
            proofs[row] = {"w": hex_vector(w, size)}
        if progress is not None:
            progress(start + len(rows), len(solvable))
    for row in set(first_rows).difference(solvable):
        which = int(fit.violations(question.queries[[row]].design())[0].argmax())
        proofs[row] = {"null": hex_vector(null_vector(fit, which), size)}
    for row, place in zip(others, distinct.set_of.tolist(), strict=True):
        proofs[row] = proofs[first_rows[place]]
    return proofs


def _rounded(answer: Answer, fit: RidgeFit, settled: Mask) -> tuple[Json, Mask]:
    """The evidence, and the claims that it serves."""
    inverse = rounded_inverse(fit) if settled.any() else None
    if inverse is None:
        return {}, np.zeros_like(settled)
    with np.errstate(all="ignore"):
        radii = inverse.radii(answer.question.queries, largest_target(answer))
        needed = np.log2(radii) - np.log2(np.minimum(answer.bounds.rounding, room_to_move(answer))) + SPARE_BITS
    rounded = settled & (needed <= MAX_BITS)
    if not rounded.any():
        return {}, rounded
    return {"inverse": inverse.evidence(int(np.ceil(max(needed[rounded].max(), 1))))}, rounded


def largest_target(answer: Answer) -> float:
    labels, allowed = answer.fitted.fit.training.labels, answer.only_labels
    if labels.classes:
        return 2.0
    steps = allowed.steps(labels.codes) if allowed else ()
    return float(np.abs(labels.codes.values).max() + max((np.abs(end.values).max() for end in steps), default=0.0))


def room_to_move(answer: Answer) -> Floats:
    """About how far each score may move. Where no label can move it, that may be far less than `rounding`.

    A movement is compared with an epsilon to its last bits, however large the score is, so only a share of that counts.
    """
    rule = answer.question.rule
    margins = approx_margins(rule, answer.question.queries, answer.bounds.score).min(axis=1)
    return np.asarray(margins * (UNIT * 2.0 ** (SPARE_BITS - 8) if rule.kind == "epsilon" else 1))


def tolerance_of(answer: Answer, *, ends: bool) -> str:
    """A power of ten within which every score is of its true value, and with `ends` every bound that is tight."""
    question, bounds, solver = answer.question, answer.bounds, answer.solver
    stated = np.column_stack([bounds.score, bounds.lower, bounds.upper])[:, : 3 if ends else 1]
    if (overflows := np.isinf(stated).any(axis=1)).any():
        raise InputError(
            f"The range of {quote(question.ids[int(overflows.argmax())])} is beyond 1.8e308, so a certificate cannot "
            "state it. Use larger units."
        )
    stated = stated[:, : 1 if solver.method.name == "box" else 3]
    known = ~np.isnan(stated)
    if solver.method.precision is not None:  # these intervals are kept nowhere, and each claim is solved exactly anyway
        rational = prepare(solver.fit, solver.errors, Method("exact", "rational"))
        exact = rational.answer(question.queries, question.rule, ~bounds.determined).exact[:, : stated.shape[1]]
        pairs = zip(stated[known].tolist(), exact[known], strict=True)
        return power_of_ten_above(max((abs(decimal_of(near) - truth) for near, truth in pairs), default=Fraction(0)))
    # Twice the engine's bound leaves room for the checker's radius. A float and its decimal are a few units apart.
    in_floats = Fraction(bounds.rounding[known[:, 0]].max(initial=0.0))
    largest = Fraction(np.abs(stated[known]).max(initial=0.0))
    return power_of_ten_above(2 * in_floats + 8 * Fraction(UNIT) * largest + Fraction(1, 2**1070))
