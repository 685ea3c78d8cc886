"""Ridge regression with wrong labels. The score is linear in them, so the largest gains settle every claim."""

import decimal
from fractions import Fraction
from typing import Any

from .claims import Claim, Finding
from .errors import LabelErrors
from .question import FALL, RISE, Margin, Subject, Targets
from .reading import Exact, about, need, quote
from .ridge import Influence, RidgeProver
from .setting import PROVERS, Setting


def crosses(influence: Influence, margin: Margin, budget: int) -> bool | None:
    """Whether so many wrong labels can cross the margin, or None if the proof's radius leaves that open."""
    if budget == 0:
        return False
    for least, most in influence.enclosures(margin.targets, margin.side, budget):
        if margin.surely_kept(most + influence.radius):
            return False
        if margin.surely_crossed(least - influence.radius):
            return True
    return None


def least_end(influence: Influence, fits: set[Targets], side: int, budget: int) -> Fraction:
    """The least, over these fits, of the range's end on one side. One that is surely not the least is passed over."""
    rough = {
        targets: [influence.score(targets) + side * end for end in next(influence.enclosures(targets, side, budget))]
        for targets in fits
    }
    at_most = min(map(max, rough.values()))
    possible = [targets for targets, ends in rough.items() if min(ends) <= at_most]
    return min(influence.score(targets) + side * influence.movement(targets, side, budget) for targets in possible)


class LabelProver(RidgeProver):
    SINCE_VERSION = 1

    def __init__(self, setting: Setting) -> None:
        need(setting.kinds == ["labels"], f"scope cannot be {quote(setting.scope)} under errors beyond labels")
        [errors] = setting.errors
        assert isinstance(errors, LabelErrors)
        super().__init__(setting, errors)
        self.budget = errors.count
        self.range_tolerance = None if setting.scope == "bounds" else setting.tolerance

    def shown(self, score: Exact, side: int) -> Exact:
        """In the label's units, rounded towards that side."""
        return score

    def rule_on(
        self, claim: Claim, proof: dict[str, Any], subject: Subject, influence: Influence, margins: list[Margin]
    ) -> Finding:
        known: dict[int, bool | None] = {}

        def changes(budget: int) -> bool | None:
            if budget not in known:
                found = {crosses(influence, margin, budget) for margin in margins}
                known[budget] = True if True in found else None if None in found else False
            return known[budget]

        def require(budget: int, wanted: bool, complaint: str) -> None:
            need(changes(budget) is not None, f"its rounded proof leaves open what {budget} wrong labels can do")
            need(changes(budget) == wanted, complaint)

        fits = {margin.targets for margin in margins}
        lower, upper = (least_end(influence, fits, side, self.budget) for side in (FALL, RISE))
        claim.compare("lower", lower, influence.radius, self.range_tolerance)
        claim.compare("upper", upper, influence.radius, self.range_tolerance)
        lowest, highest = self.shown(lower - influence.radius, FALL), self.shown(upper + influence.radius, RISE)
        words = f", always within {about(lowest, decimal.ROUND_FLOOR)} to {about(highest, decimal.ROUND_CEILING)}"

        if claim.verdict != "unknown":
            fragile = claim.verdict == "fragile"
            require(self.budget, fragile, f"it is {'robust' if fragile else 'fragile'}, not {claim.verdict}")
        if claim.status == "never":
            every = self.setting.train.rows
            require(every, False, "fewest_errors is said to be never, but enough wrong labels change it")
            words += "; no number of such errors changes it"
        for name, fewest in ("fewest_errors", claim.fewest), ("fewest_errors_upper", claim.at_most):
            if fewest is not None:
                require(fewest, True, f"{name} is {fewest}, but that many cannot change it")
        for name, fewest in ("fewest_errors", claim.fewest), ("fewest_errors_lower", claim.at_least):
            if fewest is not None:
                require(fewest - 1, False, f"{name} is {fewest}, but fewer can change it")
        if claim.status == "exact":
            words += f"; it takes {claim.fewest} wrong label{'s' * (claim.fewest != 1)} to change it"
        elif claim.status == "unknown":
            words += f"; it takes at least {claim.at_least} wrong labels to change it" * ((claim.at_least or 1) > 1)
            words += f"; {claim.at_most} can change it" * (claim.at_most is not None)
        if claim.verdict == "unknown":
            words += "; no verdict is claimed" + ", but it is in fact fragile" * bool(changes(self.budget))
        return Finding(claim.verdict, words)


PROVERS.update(exact=LabelProver, bounds=LabelProver)
