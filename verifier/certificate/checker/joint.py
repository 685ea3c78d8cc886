"""What one set of wrong labels does to many decisions of a ridge fit.

Each decision is first proved by itself. That gives its w, its margins, and the budgets that cannot change it. Wrong
labels add a vector to XᵀWy, and the score moves by w times that vector, so a witness is confirmed without a new fit.
"""

import math
import operator
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, ClassVar

from .claims import Claim, Finding
from .joint_bounds import MAX_CUTS, Enumeration, JointCut, Movable, ShortGains
from .labels import LabelProver
from .model import Data, dot
from .packed import Packed
from .question import Margin, Subject
from .reading import Exact, at, fields, integers, need, typed, vector, whole
from .ridge import Influence
from .rounded import RoundedInfluence
from .setting import Setting


class JointProver(LabelProver):
    """After `conclusions`, even one that rejects, a writer may learn from two attributes how to do better.

    `reached` has the figures that the evidence gives. `doubtful` has rows whose rounded proof left a dataset open.
    """

    SINCE_VERSION, EVIDENCE, IS_JOINT = 2, ("joint",), True
    QUESTION: ClassVar[str]  # its own fields of `joint`

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        classes, self.table = len(setting.model.classes), setting.decisions
        need(setting.question.of_rows and classes <= 2, "a joint claim is about rows, with two classes or amounts")
        need("joint" in setting.evidence, "evidence: the field joint is missing")
        self.moves = self.fit.moves((-1, 1) if classes else None)
        with at("joint"):
            self.stated, self.unproved, *asked = fields(setting.top["joint"], f"claims unproved {self.QUESTION}")
            self.groups = self.read_question(*asked)
        with at("evidence"):
            self.witnesses, cuts, enumerated = fields(setting.evidence["joint"], "witnesses cuts enumerated")
            need(len(typed(cuts, list, "cuts")) <= MAX_CUTS, "the number of cuts is past the format's limit")
            self.cuts = [JointCut(cut, self.moves, self.budget, self.table.rows, len(self.groups)) for cut in cuts]
            self.enumerated = whole(enumerated, "enumerated", self.budget + 1)
        self.steps += self.table.rows
        self.proved: dict[Subject, Movable] = {}
        self.reached: dict[str, Any] = {}
        self.doubtful: set[int] = set()

    def read_question(self, *asked: Any) -> list[list[bool]]:
        """Returns the members of each group."""
        raise NotImplementedError

    def counted(self, decision: Movable) -> tuple[list[Margin], int]:
        """The margins that count, and what crossing one adds to the count of a group for each of its members."""
        raise NotImplementedError

    def conclude(self) -> list[Finding]:
        raise NotImplementedError

    def prepare(self, advance: Callable[[], None]) -> None:
        super().prepare(advance)
        self.advance = advance

    def rule_on(
        self, claim: Claim, proof: dict[str, Any], subject: Subject, influence: Influence, margins: list[Margin]
    ) -> Finding:
        finding = super().rule_on(claim, proof, subject, influence, margins)
        fewest = max(claim.at_least or 1, claim.fewest or 1, (self.budget + 1) * (claim.verdict == "robust"))
        w = influence.w if isinstance(influence, RoundedInfluence) else vector(proof["w"], len(self.fit.penalties))[0]
        least = math.inf if claim.status == "never" else fewest
        self.proved[subject] = Movable([], w, influence.unit, influence.radius, margins, least)
        return finding

    def conclusions(self) -> list[Finding]:
        self.undecided = [0] * len(self.groups)
        for row, (subject, _, _) in enumerate(self.setting.question.subjects()):
            if subject in self.proved:
                self.proved[subject].rows.append(row)
            else:
                self.undecided = [count + group[row] for count, group in zip(self.undecided, self.groups, strict=True)]
        self.movables: list[Movable] = []
        self.effects: list[list[int]] = []  # what the change of each adds to each group's count
        for decision in self.proved.values():
            margins, sign = self.counted(decision)
            effects = [sign * sum(group[row] for row in decision.rows) for group in self.groups]
            if margins and any(effects):
                self.movables.append(decision._replace(margins=margins))
                self.effects.append(effects)
        self._bound()
        with at("joint"):
            return self.conclude()

    def open_at(self, budget: int) -> list[int]:
        """The places in `movables` of those that so many wrong labels are not proved to leave alone."""
        return [place for place, decision in enumerate(self.movables) if decision.fewest <= budget]

    def changed_by(self, name: str) -> tuple[list[int], int]:
        """The places of exactly those that a witness changes, and its number of rows."""
        given = self.setting.model.data
        changed = Data(given.design, given.weights, list(given.labels))
        with at(f"the witness {name}"):
            self.setting.errors[0].apply(typed(self.witnesses[name], list, "it"), changed)
            rows = [row for change in self.witnesses[name] for row in change["rows"]]
            scale, [pull] = integers(self._pull(rows, changed.labels))
            crossed, doubtful = [], []
            for place in self.open_at(len(rows)) if any(pull) else ():
                each = self.movables[place]
                rise = dot(each.w, pull) * each.unit / scale
                if any(margin.surely_crossed(margin.side * rise - each.radius) for margin in each.margins):
                    crossed.append(place)
                elif not all(margin.surely_kept(margin.side * rise + each.radius) for margin in each.margins):
                    doubtful += each.rows
            self.doubtful.update(doubtful)
            need(not doubtful, f"a rounded proof leaves open whether it changes row {min(doubtful, default=0)}")
        return crossed, len(rows)

    def _pull(self, rows: list[int], labels: Sequence[Exact]) -> list[Exact]:
        """What these labels add to XᵀWy, in the integers of `Fit`."""
        fit, given = self.fit, self.setting.model.data
        scale = fit.x_scale * fit.weight_scale * fit.label_scale * (2 if self.setting.model.classes else 1)
        pull: list[Exact] = [0] * len(fit.penalties)
        for row in rows:
            step = (labels[row] - given.labels[row]) * given.weights[row] * scale
            for column, values in given.design.numbers.items():
                pull[column] += step * values[row]
            for columns in given.design.ones:
                pull[columns[row]] += step
        return pull

    def _bound(self) -> None:
        """Sets `limits`, which pairs each cut with its bound, and `outcomes` of the enumeration or None."""
        enumeration = Enumeration(self.moves, of_amounts=not self.setting.model.classes)
        for place, (decision, effects) in enumerate(zip(self.movables, self.effects, strict=True)):
            weights = [(cut, dot(cut.factors, effects)) for cut in self.cuts if decision.fewest <= cut.budget]
            is_tried = decision.fewest <= self.enumerated
            gains = self._gains(decision.w) if weights or is_tried else []
            short = ShortGains(self.moves, gains if weights else [], decision.unit)
            for cut, weight in weights:
                if weight:
                    cut.add(decision, weight, short)
            if is_tried:
                enumeration.add(place, decision, gains)
            self.advance()
        for _ in range(self.table.rows - len(self.movables)):
            self.advance()
        self.limits = [(cut, cut.upper()) for cut in self.cuts]
        self.outcomes = enumeration.outcomes(self.enumerated)
        for may, sure, _ in (self.outcomes or ()) if self.setting.model.classes else ():
            self.doubtful.update(row for place in may - sure for row in self.movables[place].rows)

    @cached_property
    def _numbers(self) -> Packed:
        """For each column of numbers, its entry in each move's row."""
        columns = [[values[row] for row in self.moves.rows] for values in self.fit.numbers.values()]
        return Packed(columns, len(self.moves.rows))

    @cached_property
    def _ones(self) -> list[list[int]]:
        return [[columns[row] for row in self.moves.rows] for columns in self.fit.ones]

    def _gains(self, w: list[int]) -> list[int]:
        """Each move's step times its row's entry of `Fit.times`."""
        scaled = [entry * self.fit.x_scale for entry in w]
        products = self._numbers.combine([w[column] for column in self.fit.numbers])
        for columns in self._ones:
            products = list(map(operator.add, products, map(scaled.__getitem__, columns)))
        return list(map(operator.mul, self.moves.steps, products))

    def undecided_words(self) -> str:
        if not any(self.undecided):
            return ""
        return (
            f" {' and '.join(map(str, self.undecided))} of them have no decision. What is proved holds whichever way "
            "those go, and what is given or attained leaves them out."
        )
