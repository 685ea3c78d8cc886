"""Ridge regression on the logarithms of amounts, with wrong labels.

The checker works on logarithms that it has rounded itself. A fit to the true ones differs from that by a fit to the
rounding errors, which the evidence of the rounded proofs bounds as it bounds any other.
"""

import decimal
from collections.abc import Callable
from fractions import Fraction
from functools import cache, partial
from typing import Any

from .claims import Claim, Finding
from .errors import LabelErrors
from .labels import LabelProver
from .question import FALL, RISE, Margin, Subject
from .reading import Exact, about, at, fields, need, typed, whole
from .ridge import Influence
from .rounded import RoundedRidge
from .setting import PROVERS, Setting

GUARD_BITS = 40
LARGEST_LOGARITHM = 1000


def twice_atanh(top: int, bottom: int, bits: int) -> int:
    """2^bits·ln((1 + t)/(1 − t)) for t = top/bottom from 0 to 1/3. It is too low, by less than 4·bits."""
    power, total, odd = (top << bits) // bottom, 0, 1
    square = power * power >> bits
    while power:
        total, power, odd = total + power // odd, power * square >> bits, odd + 2
    return 2 * total


def rounded_log(value: Exact, bits: int) -> Fraction:
    """Within 2^−bits of the logarithm, and exactly 0 at 1."""
    need(value > 0, "a number that must have a logarithm is not positive")
    doublings = value.numerator.bit_length() - value.denominator.bit_length() - 1
    rest: Fraction = value / Fraction(2) ** doublings  # from 1 to 4
    doublings, rest = (doublings + 1, rest / 2) if rest >= 2 else (doublings, rest)
    wide, ratio = bits + GUARD_BITS, (rest - 1) / (rest + 1)
    total = doublings * log_of_two(wide) + twice_atanh(ratio.numerator, ratio.denominator, wide)
    return Fraction(total, 1 << wide)


@cache
def log_of_two(bits: int) -> int:
    return twice_atanh(1, 3, bits)


def power_of_e(exponent: Exact, side: int, bits: int) -> Fraction:
    """At most e^exponent for FALL, and at least that for RISE. The guess is confirmed through its logarithm."""
    need(-LARGEST_LOGARITHM <= exponent <= LARGEST_LOGARITHM, "a logarithm is too far from 0")
    with decimal.localcontext(decimal.Context(prec=bits // 3 + 10)):
        aim = exponent + side * Fraction(4, 1 << bits)
        guess = Fraction((decimal.Decimal(aim.numerator) / aim.denominator).exp())
    need(side * (rounded_log(guess, bits) - exponent) >= Fraction(1, 1 << bits), "an exponential cannot be confirmed")
    return guess


class LeastMargin(Margin):
    """For an epsilon that may reach the whole prediction, so that perhaps no fall is large enough."""

    def surely_crossed(self, least_movement: Exact) -> bool:
        return False


class LogarithmProver(LabelProver):
    SINCE_VERSION = 2

    def __init__(self, setting: Setting) -> None:
        model, errors = setting.model, setting.errors[0]
        need(isinstance(errors, LabelErrors) and not model.classes, "logarithms need amounts, and wrong labels alone")
        assert isinstance(errors, LabelErrors)
        with at("evidence"):
            inverse = typed(setting.evidence.get("inverse"), dict, "inverse")
            self.bits = whole(inverse.get("bits"), "bits", 513) + GUARD_BITS
        self.log: Callable[[Exact], Fraction] = cache(partial(rounded_log, bits=self.bits))
        with at("model"):
            amounts, model.labels = model.labels, [self.log(label) for label in model.labels]
        with at("errors"):
            for steps in errors.lows, errors.highs:
                steps[:] = [self.log(1 + Fraction(step) / amount) for step, amount in zip(steps, amounts, strict=True)]
        super().__init__(setting)
        assert isinstance(self.rounded, RoundedRidge)
        self.rounded.largest_target += 1
        scale = "A score is e to the power of the fit's, and its tolerance is on the logarithm."
        model.words.append(
            "The fit is to the label's logarithm. "
            + (scale if setting.question.of_rows else "Scores are on the scale of that logarithm.")
        )

    def shown(self, score: Exact, side: int) -> Exact:
        return power_of_e(score, side, self.bits) if self.setting.question.of_rows else score

    def judge(self, proof: dict[str, Any], subject: Subject) -> Callable[[Claim], Finding]:
        if "null" in proof:
            return super().judge(proof, subject)
        assert self.rounded is not None
        assert subject.x is not None
        need(fields(proof, "rounded")[0] is True, "rounded must be true")
        influence, of_rows = self.rounded.influence(subject.x), self.setting.question.of_rows
        # As much again for the rounding of the targets, and a little for that of the claim's and the limit's own logs.
        influence.radius = 2 * influence.radius + Fraction(2, 1 << self.bits)
        score = influence.score(None)

        def judged(claim: Claim) -> Finding:
            need(not any(name.startswith("exact_") for name in claim.numbers), "a logarithm has no exact value")
            if of_rows:
                claim.numbers = {name: self.log(value) for name, value in claim.numbers.items()}
            claim.compare("score", score, influence.radius, self.setting.tolerance)
            words = f"score {about(self.shown(score, RISE))}"
            counts = claim.at_least, claim.at_most, claim.decision
            if claim.verdict == claim.status == "unknown" and counts == (None, None, None):
                for name, side in ("lower", FALL), ("upper", RISE):
                    end = score + side * influence.movement(None, side, self.budget)
                    claim.compare(name, end, influence.radius, self.range_tolerance)
                return Finding("unknown", f"{words}; no decision is claimed")
            decision, margins = self.margins(subject, influence)
            start = claim.confirm_decision(decision)
            finding = self.rule_on(claim, proof, subject, influence, margins)
            return finding._replace(words=f"{start}{words}{finding.words}")

        return judged

    def margins(self, subject: Subject, influence: Influence) -> tuple[str | None, list[Margin]]:
        question, score, radius = self.setting.question, influence.score(None), influence.radius
        if not question.of_rows:
            return question.decide(subject, influence)
        if not question.by_epsilon:
            return question.decide(subject._replace(level=self.log(subject.level)), influence)
        ends = [1, 1] if question.relative else [self.shown(score + side * radius, side) for side in (RISE, FALL)]
        least, most = (Fraction(subject.level) / end for end in ends)  # epsilon as a share of the prediction
        margins: list[Margin] = []
        for side in (FALL, RISE) if least < 1 else (RISE,):
            near, slack = side * self.log(1 + side * least), radius + Fraction(2, 1 << self.bits)
            if side == FALL and most >= 1:
                margins.append(LeastMargin(None, side, near, False, slack))
            else:
                margins.append(Margin(None, side, near, False, slack + abs(side * self.log(1 + side * most) - near)))
        return None, margins


PROVERS["logarithms"] = LogarithmProver
