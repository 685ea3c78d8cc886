"""The most decisions that one set of wrong labels changes: a witness from below, and cuts or every set from above."""

from typing import Any

from .claims import Finding
from .joint import JointProver
from .joint_bounds import WAYS, Movable
from .question import RISE, Margin
from .reading import choice, fields, need, quote, typed, whole
from .setting import PROVERS


class TogetherProver(JointProver):
    QUESTION = "among becomes"

    def read_question(self, *asked: Any) -> list[list[bool]]:
        among, becomes = asked
        members, self.where = self.table.select(among)
        self.way = None if becomes is None else WAYS[choice(becomes, list(WAYS), "becomes")]
        return [members]

    def counted(self, decision: Movable) -> tuple[list[Margin], int]:
        return [margin for margin in decision.margins if self.way in (None, margin.side)], 1

    def conclude(self) -> list[Finding]:
        need(all(cut.factors == [1] for cut in self.cuts), "the factors of a cut must be [1]")
        fields(self.witnesses, "attained")
        places, size = self.changed_by("attained")
        changed = sorted(row for place in places for row in self.movables[place].rows if self.groups[0][row])
        counts = {"decisions": sum(effect for [effect] in self.effects) + self.undecided[0]}
        counts |= {"undecided": self.undecided[0], "attained": len(changed)}
        self.reached = {**counts, "changed": changed, "upper": (proved := self._most_changed())}

        fields(self.stated, " ".join(self.reached))
        for name, count in counts.items():
            need(whole(self.stated[name], name) == count, f"{name} is {count}, not {self.stated[name]}")
        listed = [whole(row, "each of changed") for row in typed(self.stated["changed"], list, "changed")]
        need(listed == changed, "changed does not list, in order, just the rows that the witness changes")
        upper = whole(self.stated["upper"], "upper")
        need(upper >= proved, f"upper is {upper}, but the proof gives only {proved}")

        self.outcome = f"one set of errors changes {len(changed)} of {counts['decisions']} decisions"
        self.outcome += f", and none more than {upper}"
        question = self.setting.question
        ids = ", ".join(quote(question.ids[row]) for row in changed) or "none"
        findings = [
            Finding("counted", f"the {counts['decisions']} decisions{self._which()}.{self.undecided_words()}"),
            Finding("attained", f"a set of {size} wrong labels changes exactly {len(changed)} of them: {ids}"),
            Finding("proved", f"no allowed set changes more than {upper} of them"),
        ]
        fields(self.unproved, "", ["upper"])
        if self.unproved:
            called = whole(self.unproved["upper"], "the unproved upper")
            need(len(changed) <= called < upper, "the unproved upper must be at least attained, and below upper")
            findings.append(Finding(f"at most {called}", f"the proof gives {upper}", vouched=False))
            self.outcome += f"; the bound {called} is NOT VOUCHED FOR"
        return findings

    def _most_changed(self) -> int:
        bounds = [sum(self.effects[place][0] for place in self.open_at(self.budget))]
        bounds += [limit for cut, limit in self.limits if cut.budget == self.budget]
        if self.outcomes is not None and self.enumerated == self.budget:
            bounds.append(max(sum(self.effects[place][0] for place in may) for may, _, _ in self.outcomes))
        return min(bounds) + self.undecided[0] * (self.budget > 0)

    def _which(self) -> str:
        if self.way is None:
            return self.where
        question, rises = self.setting.question, self.way == RISE
        if question.by_epsilon:
            return f"{self.where}, where only a {'rise' if rises else 'fall'} counts"
        return f"{self.where} that could become {quote(question.sides[rises])}"


PROVERS["together"] = TogetherProver
