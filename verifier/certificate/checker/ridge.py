"""Ridge regression, and exact proofs.

A fit is any θ with A θ = XᵀWy, where A = XᵀWX + λP. If A w = x, then x·θ = z·y for z = W X w, whatever the targets y
are. An exact proof supplies w, and `Fit.influence` confirms it. If instead A v = 0 and v·x ≠ 0, then adding v to a fit
gives another fit with another score, so the data does not determine it.
"""

import operator
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any, Protocol

from .claims import Claim, Finding
from .errors import LabelErrors
from .gains import Ladder, Moves, ladders_of
from .model import Data, dot
from .question import Margin, Subject, Targets
from .reading import MAX_INFLUENCE_BITS, Exact, about, at, fields, integers, need, vector
from .setting import Prover, Setting


class Fit:
    """A dataset in integers, with equal rows merged and counted."""

    def __init__(self, data: Data, penalties: list[Exact], errors: LabelErrors | None) -> None:
        still = [0] * len(data.labels)
        ends = (errors.lows, errors.highs) if errors else (still, still)
        self.x_scale, numbers = integers(*data.design.numbers.values())
        self.weight_scale, [weights] = integers(data.weights)
        self.label_scale, labels = integers(data.labels, *ends)
        groups = errors.groups if errors else still
        merged = Counter(zip(weights, groups, *labels, *numbers, *data.design.ones, strict=True))
        self.weights, self.groups, self.labels, self.lows, self.highs, *design = zip(*merged, strict=True)
        self.numbers = dict(zip(data.design.numbers, design, strict=False))
        self.ones, self.copies = design[len(numbers) :], list(merged.values())
        self.masses = list(map(operator.mul, self.weights, self.copies))
        self.rows_with_one: list[list[int]] = [[] for _ in penalties]
        for columns in self.ones:
            for row, column in enumerate(columns):
                self.rows_with_one[column].append(row)
        self.penalties, self.caps = penalties, errors.caps if errors else {}
        self.moves = lru_cache(128)(self._moves)

    def targets(self, classes: Targets) -> Sequence[int]:
        return self.labels if classes is None else list(map(classes.__getitem__, self.labels))

    def _moves(self, classes: Targets) -> Moves:
        lows, highs = list(self.lows), list(self.highs)
        if classes is not None:
            values, least, most = self.targets(classes), min(classes), max(classes)
            lows = [least - value if may_fall else 0 for value, may_fall in zip(values, lows, strict=True)]
            highs = [most - value if may_rise else 0 for value, may_rise in zip(values, highs, strict=True)]
        found = [(row, step * self.weights[row]) for ends in (lows, highs) for row, step in enumerate(ends) if step]
        rows, steps = [row for row, _ in found], [step for _, step in found]
        copies, groups = [self.copies[row] for row in rows], [self.groups[row] for row in rows]
        return Moves(rows, steps, copies, groups, self.caps, max(map(abs, steps), default=0))

    def times(self, w: Sequence[int]) -> list[int]:
        """X w, times `x_scale`."""
        scaled = [entry * self.x_scale for entry in w]
        terms = [map(w[column].__mul__, values) for column, values in self.numbers.items() if w[column]]
        terms += [map(scaled.__getitem__, columns) for columns in self.ones]
        return list(map(sum, zip([0] * len(self.weights), *terms, strict=True)))

    def column_times(self, column: int, values: Sequence[int]) -> int:
        """One entry of Xᵀ·values, times `x_scale`. The column holds numbers, or else zeros and ones."""
        ones = sum(map(values.__getitem__, self.rows_with_one[column]))
        return dot(self.numbers.get(column, ()), values) + ones * self.x_scale

    def influence(self, proof: Any, x: Sequence[Exact], complaint: str) -> "Influence":
        """Confirm that A w = x for the vector w in `proof`."""
        w, denominator = vector(proof, len(x))
        bits = len(self.weights) * max(map(int.bit_length, w), default=0)
        need(bits <= MAX_INFLUENCE_BITS, "its proof's length times the number of rows is past the format's limit")
        products = self.times(w)
        z = list(map(operator.mul, self.masses, products))
        for column, (penalty, wanted) in enumerate(zip(self.penalties, x, strict=True)):
            found = Fraction(self.column_times(column, z), self.x_scale**2 * self.weight_scale) + penalty * w[column]
            need(found == wanted * denominator, complaint)
        return ExactInfluence(self, Fraction(1, denominator), products, z)


class Influence:
    """A score as the linear function z·y of the targets y, where z = W X w and w is `unit` times some integers.

    For any allowed targets, every fit's score is within `radius` of that.
    """

    def __init__(self, fit: Fit, unit: Fraction, radius: Exact) -> None:
        self.fit, self.radius, self.unit = fit, radius, unit / (fit.x_scale * fit.weight_scale * fit.label_scale)

    def score(self, targets: Targets) -> Fraction:
        raise NotImplementedError

    def movement(self, targets: Targets, side: int, budget: int) -> Fraction:
        """The most that `budget` wrong labels move z·y to that side."""
        raise NotImplementedError

    def enclosures(self, targets: Targets, side: int, budget: int) -> Iterator[tuple[Fraction, Fraction]]:
        """Ever narrower bounds on that movement. The last is exact."""
        found = self.movement(targets, side, budget)
        yield found, found


class ExactInfluence(Influence):
    def __init__(self, fit: Fit, unit: Fraction, products: list[int], z: list[int]) -> None:
        super().__init__(fit, unit, 0)
        self.products, self.z = products, z
        self.scores: dict[Targets, Fraction] = {}
        self.ladders: dict[Targets, dict[int, Ladder]] = {}

    def score(self, targets: Targets) -> Fraction:
        if targets not in self.scores:
            self.scores[targets] = dot(self.z, self.fit.targets(targets)) * self.unit
        return self.scores[targets]

    def movement(self, targets: Targets, side: int, budget: int) -> Fraction:
        if targets not in self.ladders:
            self.ladders[targets] = ladders_of(self.fit.moves(targets), self.products)
        return self.ladders[targets][side].total(budget) * self.unit


class RoundedProofs(Protocol):
    steps: int

    def prepare(self, advance: Callable[[], None]) -> None: ...

    def influence(self, x: Sequence[Exact]) -> Influence: ...


ROUNDED_PROOFS: dict[str, Callable[[Any, Fit, int], RoundedProofs]] = {}  # by the name of their entry of `evidence`


class RidgeProver(Prover):
    """Proves decisions and scores. `rule_on` does the rest. `EVIDENCE` names any further entries that it reads."""

    EVIDENCE: tuple[str, ...] = ()

    def __init__(self, setting: Setting, errors: LabelErrors | None) -> None:
        super().__init__(setting)
        with at("model"):
            self.fit = Fit(setting.model.data, setting.model.penalties, errors)
        self.rounded: RoundedProofs | None = None
        with at("evidence"):
            fields(setting.evidence, "", [*ROUNDED_PROOFS, *self.EVIDENCE])
            if "inverse" in setting.evidence:
                classes = len(setting.model.classes)
                self.rounded = ROUNDED_PROOFS["inverse"](setting.evidence["inverse"], self.fit, classes)
                self.steps = self.rounded.steps

    def prepare(self, advance: Callable[[], None]) -> None:
        if self.rounded:
            self.rounded.prepare(advance)

    def further_fields(self, proof: dict[str, Any]) -> str:
        """The fields that this proof must have beside `w` or `rounded`."""
        return ""

    def rule_on(
        self, claim: Claim, proof: dict[str, Any], subject: Subject, influence: Influence, margins: list[Margin]
    ) -> Finding:
        """Its words follow the decision and the score."""
        raise NotImplementedError

    def judge(self, proof: dict[str, Any], subject: Subject) -> Callable[[Claim], Finding]:
        assert subject.x is not None
        if "null" in proof:
            [null] = fields(proof, "null")
            self.fit.influence(null, [0] * len(subject.x), "its null vector v does not have A v = 0")
            need(sum(map(operator.mul, vector(null, len(subject.x))[0], subject.x)), "its null vector v has v.x = 0")
            return lambda claim: claim.undetermined("the data does not determine it")
        if "rounded" in proof and self.rounded:
            need(fields(proof, f"rounded {self.further_fields(proof)}")[0] is True, "rounded must be true")
            influence = self.rounded.influence(subject.x)
        else:
            need("rounded" not in proof, "a rounded proof needs the evidence 'inverse'")
            w = fields(proof, f"w {self.further_fields(proof)}")[0]
            influence = self.fit.influence(w, subject.x, "its proof w does not solve A w = x")
        decision, margins = self.setting.question.decide(subject, influence)
        score = min(influence.score(margin.targets) for margin in margins)

        def judged(claim: Claim) -> Finding:
            start = claim.confirm_decision(decision)
            claim.compare("score", score, influence.radius, self.setting.tolerance)
            finding = self.rule_on(claim, proof, subject, influence, margins)
            return finding._replace(words=f"{start}score {about(score)}{finding.words}")

        return judged
