"""The most decisions that one set of wrong labels changes."""

from __future__ import annotations

import pandas as pd

from verifier.api.joint import JointResult, decision_name, in_label_units, joint_decisions, solving
from verifier.api.result import Result, answer_of
from verifier.api.witnesses import labels_frame
from verifier.core.arithmetic.numbers import Mask
from verifier.core.changes import Changes
from verifier.core.joint.together import most_changed
from verifier.core.verdict import FRAGILE, UNKNOWN
from verifier.exceptions import InputError
from verifier.tables.text import count, quote


class Together(JointResult):
    """Made by a model's `together`. It also has `singly`, `settings` and `notes`.

    Attributes:
        attained: The number of counted decisions that `witness()` changes.
        upper: No allowed set of errors changes more of them. A decision that has no score counts as changed.
        among: One true or false for each decision: whether it is in the group.
        counted: One for each decision: whether it is in the group, and could change in the way that was asked.
        changed: One for each decision: whether it is counted, and the witness changes it.
        proof: The multipliers behind `upper`, as plain data.
    """

    def __init__(self, singly: Result, among: Mask, side: int | None) -> None:
        answer = answer_of(singly)
        if len(among) and not among.any():
            raise InputError("The group has no decisions, so there is nothing to count. Choose another group.")
        with solving(answer):
            joint = joint_decisions(answer, among, side)
            self.proof = most_changed(joint)
        self.among, self.attained, self.upper = among.copy(), self.proof.attained, self.proof.upper
        self.counted, self.changed, self._unknown = joint.counted, self.proof.witness.changed, int(joint.unknown.sum())
        becomes = None if side is None else decision_name(answer, side)
        cautions, notes = [], []
        if becomes is not None and not self.counted.any():
            cautions.append(f"Nothing was tested: every decision that was asked about is {quote(becomes)} already.")
        if self._unknown and answer.solver.budget:
            notes.append(
                f"For {count(self._unknown, 'case')}, even the decision on the given labels is not known. The upper "
                "bound counts those as changed, and the attained count does not."
            )
        super().__init__(singly, {"subject": "together", "becomes": becomes}, cautions, notes)

    @property
    def summary(self) -> dict[str, int]:
        """The counted `decisions`, those `fragile` and `unknown` one by one, `attained`, `upper`, and `undecided`.

        The last are those of the unknown that have no decision even on the given labels.
        """
        verdicts = self._answer.verdicts[self.counted]
        fragile, unknown = (int((verdicts == each).sum()) for each in (FRAGILE, UNKNOWN))
        counts = {"decisions": len(verdicts), "fragile": fragile, "unknown": unknown}
        return counts | {"attained": self.attained, "upper": self.upper, "undecided": self._unknown}

    def to_frame(self) -> pd.DataFrame:
        """One row for each counted decision: id, decision, score, its own verdict, and whether it is `changed`."""
        frame = self.singly.to_frame()[["id", "decision", "score", "verdict"]].assign(changed=self.changed)
        return frame[self.counted]

    def witness(self) -> pd.DataFrame:
        """The wrong labels that change `attained` decisions: `row` (a position from 0), `id`, `old` and `new`."""
        return labels_frame(self._answer.fitted, self.changes())

    def changes(self) -> Changes:
        """The same dataset as `witness`, in exact numbers."""
        return in_label_units(self._answer, self.proof.witness.changes)

    def _headline(self) -> str:
        most = "none more" if self.attained == self.upper else f"none more than {self.upper:,}"
        return (
            f"one set of errors changes {self.attained:,} of {count(int(self.counted.sum()), 'decision')}, and {most}, "
            f"at a budget of {self.settings['budget']:,}"
        )

    def _shown(self) -> pd.DataFrame:
        return pd.DataFrame([self.summary])
