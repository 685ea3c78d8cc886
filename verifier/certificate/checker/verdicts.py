"""Verdicts under errors beyond labels. A robust one rests on a bound, and a fragile one on a changed dataset."""

import decimal
from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from typing import Any

from .claims import Claim, Finding
from .drift import Drift
from .lengths import Lengths, coefficients_of
from .near_refits import NearRefit
from .question import FALL, Margin, Subject
from .reading import about, at, fields, need, number
from .refits import RefitProver
from .ridge import Influence
from .rounded import RoundedRidge
from .series import row_targets, weighted_sums
from .setting import PROVERS, Setting


class VerdictProver(RefitProver):
    """Version 1 has no evidence, so there it proves just what `RefitProver` does."""

    EVIDENCE = ("movement",)

    def __init__(self, setting: Setting) -> None:
        if setting.scope == "verdicts":
            need(setting.version > 1, "the scope 'verdicts' needs version 2")
            need(len(setting.model.classes) <= 2, "the scope 'verdicts' needs two classes or amounts")
        super().__init__(setting)
        self.drift: Drift | None = None
        self.steps += "movement" in setting.evidence

    @cached_property
    def lengths(self) -> Lengths:
        need(self.rounded, "it needs the evidence 'inverse'")
        need(len(self.setting.model.classes) <= 2, "it needs two classes or amounts")
        assert isinstance(self.rounded, RoundedRidge)
        return Lengths(self.rounded.inverse)

    @cached_property
    def moments(self) -> list[Fraction]:
        """XᵀWy."""
        return weighted_sums(self.fit, row_targets(self.fit, bool(self.setting.model.classes)))

    def prepare(self, advance: Callable[[], None]) -> None:
        super().prepare(advance)
        if "movement" in self.setting.evidence:
            with at("movement"):
                theta, size = fields(self.setting.evidence["movement"], "fit drift")
                self.drift = Drift(self.setting, self.lengths, coefficients_of(theta, len(self.fit.penalties)))
                self.drift.confirm(Fraction(number(size)))
            advance()

    def further_fields(self, proof: dict[str, Any]) -> str:
        if "bounded" in proof:
            return "bounded"
        return "changes near" if "near" in proof else super().further_fields(proof)

    def rule_on(
        self, claim: Claim, proof: dict[str, Any], subject: Subject, influence: Influence, margins: list[Margin]
    ) -> Finding:
        if "bounded" not in proof:
            return super().rule_on(claim, proof, subject, influence, margins)
        need(proof["bounded"] is True, "bounded must be true")
        need(claim.verdict == "robust", "a bounded proof is for robust claims, and no others")
        need(self.drift, "a bounded proof needs the evidence 'movement'")
        assert self.drift is not None
        words = ""
        for margin in margins:
            end = proved_end(self.drift, subject, influence, margin)
            need(end is not None, "its bound does not show that it is robust")
            assert end is not None
            if margin.side == FALL:
                words += f", never below {about(end, decimal.ROUND_FLOOR)}"
            else:
                words += f", never above {about(end, decimal.ROUND_CEILING)}"
        return Finding("robust", words)

    def refit(self, proof: dict[str, Any], subject: Subject, given: Influence, margins: list[Margin]) -> Fraction:
        if "near" not in proof:
            return super().refit(proof, subject, given, margins)
        theta = coefficients_of(proof["near"], len(self.fit.penalties))
        return self.near_score(NearRefit(self.setting, self.lengths, proof["changes"]), theta, subject, given, margins)

    def near_score(
        self, refit: NearRefit, theta: list[Fraction], subject: Subject, given: Influence, margins: list[Margin]
    ) -> Fraction:
        """Confirm that the dataset changes the decision, and return about its score."""
        assert subject.x is not None
        score, doubt = refit.score(subject.x, theta, self.moments)
        movements = (each.side * (score - given.score(each.targets)) - doubt for each in margins)
        crossed = any(map(Margin.surely_crossed, margins, movements))
        need(crossed, "its changed dataset is not shown to change the decision")
        return score

    def caveats(self) -> list[str]:
        if self.drift is None:
            return super().caveats()
        return [
            "Under errors beyond labels, this checker proves only decisions, scores and the verdicts not marked below.",
            "The lower and upper bounds, attained values and fewest_errors in certificate.json may all be false.",
        ]


def proved_end(
    drift: Drift, subject: Subject, influence: Influence, margin: Margin, spare: Fraction = Fraction(0)
) -> Fraction | None:
    """A score that no allowed dataset passes on the margin's side, if one is found that keeps it with some to spare."""
    assert subject.x is not None
    x = [margin.side * entry for entry in subject.x]
    for bound in drift.roughly_highest, drift.highest:
        highest = bound(x)
        if margin.surely_kept(highest + spare - margin.side * influence.score(margin.targets)):
            return margin.side * highest
    return None


PROVERS["fragile-only"] = PROVERS["verdicts"] = VerdictProver
