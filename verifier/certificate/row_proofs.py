"""Proofs under errors beyond labels (docs/reference/certificate-rows.md).

The checker's bound is simpler than the engine's, and its rounded refit does not always apply. So each proof is tried
with the checker's own code before it is written, and a certificate holds none that would be rejected.
"""

from bisect import bisect_left
from contextlib import suppress
from fractions import Fraction
from functools import cached_property

import numpy as np

from verifier.api.answer import Answer
from verifier.certificate.cells import Json
from verifier.certificate.checker.drift import GRID, Drift, on_grid
from verifier.certificate.checker.lengths import coefficients_of
from verifier.certificate.checker.near_refits import NearRefit
from verifier.certificate.checker.question import Margin, Subject
from verifier.certificate.checker.reading import Rejected
from verifier.certificate.checker.ridge import Influence
from verifier.certificate.checker.series import row_targets
from verifier.certificate.checker.setting import Setting
from verifier.certificate.checker.verdicts import VerdictProver, proved_end
from verifier.certificate.proofs import Proved, Request
from verifier.certificate.ridge_proofs import score_proofs, tolerance_of
from verifier.certificate.rounding import rounded_inverse
from verifier.certificate.vectors import hex_vector
from verifier.certificate.witnesses import exact_proof, listed_changes
from verifier.core.arithmetic.numbers import Floats
from verifier.core.ridge.beyond_labels.solver import BeyondLabelsSolver
from verifier.core.ridge.fit import RidgeFit
from verifier.core.verdict import FRAGILE, ROBUST
from verifier.parallel import serial_blas

_SCOPE = "fragile-only"  # scripts know by this name that not all of a certificate is proved
_LEAST_BITS = 64
_SPARE = Fraction(1, 2**20)  # for checkers that round in other ways
_PART_OF_KIND = {"features": "noise", "added": "additions"}


def prove_beyond_labels(request: Request) -> Proved | None:
    answer = request.answer
    if not isinstance(answer.solver, BeyondLabelsSolver):
        return None
    tolerance = tolerance_of(answer, ends=False)
    evidence, proofs = score_proofs(answer, request.progress)
    evidence = _with_inverse(answer, evidence)
    setting = request.read_back({"scope": _SCOPE, "tolerance": tolerance, "evidence": evidence})
    trial = Trial(setting)
    sharing: dict[tuple[Subject, int], list[int]] = {}
    for row, ((subject, _, _), verdict) in enumerate(zip(setting.question.subjects(), answer.verdicts, strict=True)):
        if verdict in (ROBUST, FRAGILE):
            sharing.setdefault((subject, verdict), []).append(row)
    of_scores = list(proofs)
    bounded: dict[int, Json] = {}  # by the score's proof, so that claims which share that go on sharing
    for done, ((subject, verdict), rows) in enumerate(sharing.items(), 1):
        proof = of_scores[rows[0]]
        if verdict == FRAGILE:
            proof = _fragile_proof(request, trial, subject, rows[0], proof)
        elif trial.is_bounded(subject):
            proof = bounded.setdefault(id(proof), {**proof, "bounded": True})
        for row in rows:
            proofs[row] = proof
        if request.progress is not None:
            request.progress(done, len(sharing))
    parts = ["refits", "rounded", "verdicts"]
    if bounded:
        evidence = {**evidence, "movement": trial.movement()}
        parts += [part for kind, part in _PART_OF_KIND.items() if kind in setting.kinds]
    return Proved(_SCOPE, parts, tolerance, evidence, proofs)


def _with_inverse(answer: Answer, evidence: Json) -> Json:
    """Bounds and rounded refits need the inverse even where every score has an exact proof."""
    if evidence:
        return {"inverse": {**evidence["inverse"], "bits": max(evidence["inverse"]["bits"], _LEAST_BITS)}}
    assert isinstance(answer.fitted.fit, RidgeFit)
    inverse = rounded_inverse(answer.fitted.fit)
    return {} if inverse is None else {"inverse": inverse.evidence(2 * _LEAST_BITS)}


def _fragile_proof(request: Request, trial: "Trial", subject: Subject, row: int, of_score: Json) -> Json:
    changes = request.answer.changes(row)
    assert changes is not None, "every fragile verdict has a witness"
    listed = listed_changes(request.answer, changes, request.places)
    if (near := trial.near_refit(subject, listed)) is not None:
        return {**of_score, "changes": listed, "near": near}
    return {**exact_proof(request.answer, row, changes, of_score), "changes": listed}


class Trial:
    """Asks the checker what it would confirm. A rejection here means only that some proof cannot be used."""

    def __init__(self, setting: Setting) -> None:
        self.setting, self.prover = setting, VerdictProver(setting)
        self.prover.prepare(lambda: None)

    def movement(self) -> Json:
        assert self._drift is not None
        return {"fit": hex_vector(self._drift.theta, 1), "drift": str(self._drift.size)}

    def is_bounded(self, subject: Subject) -> bool:
        with suppress(Rejected):
            if (drift := self._drift) is not None and subject.x is not None:
                influence, margins = self._margins(subject)
                spare = _SPARE * drift.lengths.of(subject.x) * drift.size + 2 * influence.radius
                return all(proved_end(drift, subject, influence, margin, spare) is not None for margin in margins)
        return False

    def near_refit(self, subject: Subject, changes: list[list[Json]]) -> Json | None:
        with suppress(Rejected, OverflowError, np.linalg.LinAlgError):
            refit = NearRefit(self.setting, self.prover.lengths, changes)
            if (theta := self._coefficients(refit)) is not None:
                near = hex_vector(theta, 1)
                self.prover.near_score(refit, coefficients_of(near, len(theta)), subject, *self._margins(subject))
                return near
        return None

    def _margins(self, subject: Subject) -> tuple[Influence, list[Margin]]:
        """What holds with a rounded proof of the score holds with an exact one too."""
        assert self.prover.rounded is not None
        assert subject.x is not None
        influence = self.prover.rounded.influence(subject.x)
        return influence, self.setting.question.decide(subject, influence)[1]

    @cached_property
    def _drift(self) -> Drift | None:
        with suppress(Rejected):
            lengths = self.prover.lengths
            theta = lengths.direction(self.prover.moments)
            drift = Drift(self.setting, lengths, coefficients_of(hex_vector(theta, 1), len(theta)))
            place = bisect_left(GRID, True, key=lambda place: drift.excess(on_grid(place)) < 1 - _SPARE)
            if place < len(GRID):
                drift.confirm(on_grid(GRID[place]))
                return drift
        return None

    @cached_property
    def _equations(self) -> tuple[Floats, Floats, Floats]:
        """The scales s, and then Â and s·XᵀWy."""
        inverse, scales = self.prover.lengths.inverse, self.prover.lengths.scales
        matrix = [[entry / inverse.denominator for entry in row] for row in inverse.matrix.rows]
        moments = [float(self.prover.moments[column] * scale) for column, scale in scales.items()]
        square = np.reshape(matrix, (len(scales), len(scales)))
        return np.array(list(map(float, scales.values()))), square, np.array(moments)

    def _coefficients(self, refit: NearRefit) -> list[Fraction] | None:
        """The changed dataset's fit, in floats."""
        (scales, matrix, moments), fit, kept = self._equations, refit.difference, refit.lengths.inverse.kept
        design, theta = np.zeros((len(fit.masses), len(fit.penalties))), np.zeros(len(fit.penalties))
        for column, values in fit.numbers.items():
            design[:, column] = [value / fit.x_scale for value in values]
        for columns in fit.ones:
            design[np.arange(len(design)), columns] = 1
        weights = np.array([mass / fit.weight_scale for mass in fit.masses])
        targets = np.array([value / fit.label_scale for value in row_targets(fit, refit.two_classes).values])
        with np.errstate(all="ignore"), serial_blas():
            scaled = design[:, kept] * scales
            weighted = scaled.T * weights
            theta[kept] = scales * np.linalg.solve(matrix + weighted @ scaled, moments + weighted @ targets)
        return list(map(Fraction, theta.tolist())) if np.isfinite(theta).all() else None
