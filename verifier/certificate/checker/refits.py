"""Fragile verdicts under errors beyond labels. The proof is a changed dataset, with an exact proof of its score."""

from fractions import Fraction
from typing import Any

from .claims import Claim, Finding
from .errors import KINDS
from .model import Data, Design
from .question import Margin, Subject
from .reading import about, need, quote, typed
from .ridge import Fit, Influence, RidgeProver
from .row_errors import ROW_KINDS
from .setting import PROVERS, Setting


def changed_data(setting: Setting, changes: Any) -> Data:
    """The dataset after these changes, which must be allowed."""
    (numbers, ones), weights, labels = setting.model.data
    design = Design({column: list(values) for column, values in numbers.items()}, list(map(list, ones)))
    data = Data(design, list(weights), list(labels))
    need(len(typed(changes, list, "changes")) == len(setting.errors), "changes needs a list for each error")
    for errors, items in zip(setting.errors, changes, strict=True):
        errors.apply(typed(items, list, "each of changes"), data)
    return data


class RefitProver(RidgeProver):
    SINCE_VERSION = 1
    REQUIRED = ("score",)
    OPTIONAL = ("attained_lower", "attained_upper")

    def __init__(self, setting: Setting) -> None:
        need(setting.kinds != ["labels"], f"scope cannot be {quote(setting.scope)} under label errors alone")
        super().__init__(setting, None)

    def further_fields(self, proof: dict[str, Any]) -> str:
        return "changes refit" if "changes" in proof else ""

    def rule_on(
        self, claim: Claim, proof: dict[str, Any], subject: Subject, influence: Influence, margins: list[Margin]
    ) -> Finding:
        fragile = claim.verdict == "fragile"
        need(("changes" in proof) == fragile, "a changed dataset proves this scope's fragile claims, and no others")
        if not fragile:
            return Finding(claim.verdict, "", vouched=False)
        moved = self.refit(proof, subject, influence, margins)
        return Finding("fragile", f"; an allowed dataset moves it to {about(moved)}")

    def refit(self, proof: dict[str, Any], subject: Subject, given: Influence, margins: list[Margin]) -> Fraction:
        """Confirm that the proof's dataset is allowed and changes the decision, and return the score there."""
        assert subject.x is not None
        fit = Fit(changed_data(self.setting, proof["changes"]), self.fit.penalties, None)
        after = fit.influence(proof["refit"], subject.x, "its refit does not solve the changed equations")
        movements = (each.side * (after.score(each.targets) - given.score(each.targets)) for each in margins)
        need(any(map(Margin.surely_crossed, margins, movements)), "its changed dataset does not change the decision")
        return min(after.score(margin.targets) for margin in margins)

    def caveats(self) -> list[str]:
        return [
            "Under errors beyond labels, this checker proves only decisions, scores and fragile verdicts.",
            "Robust verdicts, lower and upper bounds, attained values and fewest_errors may all be false.",
        ]


KINDS.update(ROW_KINDS)
PROVERS["fragile-only"] = RefitProver
