"""`together` and `parity` as a certificate (docs/reference/certificate-joint.md).

The engine's figures are claimed first. Where the checker proves less, its figure is claimed, and the engine's is kept
as unproved.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from pathlib import Path

import numpy as np

from verifier.api.fitted import Fitted
from verifier.api.joint import JointResult, decision_name
from verifier.api.parity import Parity
from verifier.api.result import answer_of
from verifier.api.together import Together
from verifier.certificate.cells import Columns, Json
from verifier.certificate.checker.certificate import Certificate
from verifier.certificate.checker.joint import JointProver
from verifier.certificate.checker.joint_bounds import MAX_CUTS
from verifier.certificate.checker.parity import RATE_BOUNDS, RATE_MEASURES, rate_value
from verifier.certificate.checker.reading import Rejected, Table
from verifier.certificate.originals import Originals
from verifier.certificate.proofs import Proved, Request
from verifier.certificate.ridge_proofs import score_proofs, tolerance_of
from verifier.certificate.witnesses import listed_changes
from verifier.core.arithmetic.numbers import Mask
from verifier.core.changes import Changes
from verifier.core.joint.decisions import Cut
from verifier.core.joint.parity import ENDS, MEASURES, measured
from verifier.core.ridge.fit import RidgeFit
from verifier.exceptions import InputError
from verifier.tables.settings import setting_text

_WAYS = ("lower", "higher")  # by the engine's codes of sides and of decisions
_OUTWARD = {**RATE_BOUNDS, "fewest_errors_lower": -1}

Publish = Callable[[Proved, Json, Callable[[Path], None]], None]
"""Writes a folder with these proofs and further fields, unless the last argument objects to its draft."""


def has_joint_proofs(fitted: Fitted) -> bool:
    return isinstance(fitted.fit, RidgeFit) and not fitted.log_label


def require_joint_proofs(fitted: Fitted) -> None:
    if not has_joint_proofs(fitted):
        model = "the logarithm of a label" if fitted.log_label else f"a {fitted.fit.family} model"
        raise InputError(
            f"For {model}, together and parity have no certificate. Leave it out. Anyone can confirm an attained "
            "figure by refitting on its witness."
        )


def joint_claims(found: JointResult) -> Json:
    """The engine's figures, as a certificate states them."""
    claims: Json = {}
    if isinstance(found, Together):
        claims |= {name: found.summary[name] for name in ("decisions", "undecided", "attained", "upper")}
        return claims | {"changed": np.flatnonzero(found.changed).tolist()}
    assert isinstance(found, Parity)
    ours, theirs = found.groups
    counts = ours["favourable"], theirs["favourable"]
    decided = ours["decisions"] - ours["undecided"], theirs["decisions"] - theirs["undecided"]
    for measure in MEASURES:
        ends, start = found.proof.ranges[measure], RATE_MEASURES[measure]
        claims[measure] = _text(measured(measure, counts, decided))
        for end, proved, attained in zip(ENDS, (ends.lower, ends.upper), ends.attained, strict=True):
            claims |= {start + end: _text(proved), f"{start}attained_{end}": _text(attained)}
    names = "side", "verdict", "fewest_errors_lower", "fewest_errors_upper"
    return claims | {name: found.summary[name] for name in names}


class JointProofs:
    """Constructing one adds the columns that say who is in each group to `decisions`."""

    def __init__(self, found: JointResult, request: Request, decisions: Columns, originals: Originals | None) -> None:
        self._request, self._decisions, self._originals = request, decisions, originals
        self._exactly = np.zeros(len(request.answer.bounds), dtype=bool)
        self._unproved: Json = {}
        self._refusal: JointProver | None = None
        self._claims = joint_claims(found)
        if isinstance(found, Together):
            self._scope, (self._question, self._evidence) = "together", self._together(found)
        else:
            assert isinstance(found, Parity)
            self._scope, (self._question, self._evidence) = "parity", self._parity(found)

    def write(self, publish: Publish) -> list[str]:
        """Returns the names of the figures that are not vouched for. Only a folder that is accepted appears."""
        while True:
            answer, self._refusal = self._request.answer, None
            evidence, proofs = score_proofs(answer, self._request.progress, self._exactly)
            tolerance, evidence = tolerance_of(answer, ends=True), {**evidence, "joint": self._evidence}
            stated = {**self._question, "claims": self._claims, "unproved": self._unproved}
            try:
                publish(Proved(self._scope, [self._scope], tolerance, evidence, proofs), {"joint": stated}, self._check)
            except Rejected:
                if self._refusal is None or not self._give_way(self._refusal):
                    raise
            else:
                return list(self._unproved)

    def _check(self, draft: Path) -> None:
        certificate = Certificate(draft)
        assert isinstance(certificate.prover, JointProver)
        self._refusal = certificate.prover
        certificate.confirm(self._request.progress or (lambda done, total: None))

    def _give_way(self, prover: JointProver) -> bool:
        """Gives exact proofs near ties, or else claims no more than was proved. Whether that changed anything."""
        if not self._exactly[doubtful := sorted(prover.doubtful)].all():
            self._exactly[doubtful] = True
            return True
        before, claims = len(self._unproved), self._claims
        for name, outward in _OUTWARD.items():
            if claims.get(name) is None or (proved := prover.reached.get(name)) is None:
                continue
            is_count = isinstance(claims[name], int)
            claimed = claims[name] if is_count else rate_value(claims[name])
            if proved != claimed and (proved > claimed) == (outward > 0):
                self._unproved[name], claims[name] = claims[name], proved if is_count else _text(proved)
        if claims.get("verdict") == "robust" and prover.reached.get("verdict") == "unknown":
            self._unproved["verdict"], claims["verdict"] = "robust", "unknown"
        return len(self._unproved) > before

    def _together(self, found: Together) -> tuple[Json, Json]:
        answer, cut = answer_of(found.singly), found.proof.cut
        ways = {decision_name(answer, code): way for code, way in enumerate(_WAYS)}
        [among] = self._conditions({"counted": found.among})
        evidence = {
            "witnesses": {"attained": self._witness(found.changes())},
            "cuts": [_cut(cut, [1])] if cut else [],
            "enumerated": 0 if cut else answer.solver.budget,
        }
        question = {"among": among, "becomes": ways.get(found.settings["becomes"])}
        return question, evidence

    def _parity(self, found: Parity) -> tuple[Json, Json]:
        proof, budget = found.proof, self._request.answer.solver.budget
        first, second = self._conditions({"in_first_group": proof.groups[0], "in_second_group": proof.groups[1]})
        witnesses = {
            f"{RATE_MEASURES[measure]}attained_{end}": self._witness(found.changes(end, measure))
            for measure in MEASURES
            for end in ENDS
        }
        if (crossing := found.changes()) is not None:
            witnesses["crossing"] = self._witness(crossing)
        robust = min(max(proof.crossing.fewest_lower - 1, 1), budget)  # a cut at a smaller budget proves no claim
        cuts = [_cut(each.cut, each.factors) for each in proof.cuts if each.cut.budget >= robust][:MAX_CUTS]
        enumerated = proof.enumerated if any(each["budget"] == budget for each in cuts) else budget
        question = {"first": first, "second": second, "favourable": _WAYS[proof.favourable]}
        evidence = {"witnesses": witnesses, "cuts": cuts, "enumerated": enumerated}
        return question | {"limit": setting_text(proof.limit)}, evidence

    def _conditions(self, groups: dict[str, Mask]) -> list[list[Json]]:
        """As the command line gave them, or else as a column of 0 and 1 under each of these names."""
        columns = self._decisions
        if self._originals is None:
            return [[] if mask.all() else [columns.add_mask(name, mask)] for name, mask in groups.items()]
        stated = self._originals.gap_conditions(columns)
        for where, mask in zip(stated, groups.values(), strict=True):
            if Table("decisions.csv", len(mask), columns).select(where)[0] != mask.tolist():
                raise InputError(
                    "The group's conditions tell apart values that the model reads as one, such as 2.5 and 2.50, so a "
                    "certificate cannot state them. Use one spelling for each value."
                )
        return stated

    def _witness(self, changes: Changes | None) -> list[Json]:
        return listed_changes(self._request.answer, changes or Changes(), self._request.places)[0]


def _cut(cut: Cut, factors: Sequence[int]) -> Json:
    [case] = cut.cases
    given = case.multipliers
    events = zip(case.decisions.tolist(), case.sides.tolist(), given.scales, given.lows, given.highs, strict=True)
    multipliers = [
        [row, _WAYS[side], float(scale), float(low), float(high)]
        for row, side, scale, low, high in events
        if scale > 0 and low <= high
    ]
    return {"budget": cut.budget, "factors": list(map(int, factors)), "multipliers": multipliers}


def _text(value: Fraction | float) -> str:
    return "inf" if value == math.inf else str(value)
