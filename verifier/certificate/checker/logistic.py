"""Logistic regression with wrong labels.

A witness is an allowed set of flips whose own fit gives another decision. A cover shows that so many flips cannot: it
names some extreme rows, and has a case for each allowed subset of them. Every allowed dataset is in one case, which has
its own fit, and a bound on what the other rows' flips add. If all rows are extreme, that is a list of all datasets.
"""

import decimal
import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

from .claims import EXACT_FIELDS, Claim, Finding
from .errors import LabelErrors
from .logistic_bound import (
    CELL_CUTS,
    Flippable,
    Intervals,
    Multipliers,
    OpenFlips,
    by_slot,
    proved_intervals,
    read_hints,
    read_multipliers,
)
from .logistic_fit import LOGISTIC_BITS, SIGMOID_DOUBT, LogisticPoints, Optimum, Scaled, sigmoid
from .model import Model, dot
from .question import Margin, Question, Subject, Targets
from .reading import MAX_CELLS, Exact, Table, about, at, fields, integers, need, number, quote, typed, whole
from .setting import PROVERS, Prover, Setting

MAX_COVERS = 100
MAX_INTERVAL_CELLS = 2**23
MAX_LOGISTIC_WORK = 2**40


def log_odds(chance: Exact) -> tuple[Fraction, Fraction]:
    """A number near ln(chance/(1 − chance)), and how near. The guess is confirmed through σ."""
    need(0 < chance < 1, "a cut-off must be between 0 and 1")
    if 2 * chance == 1:
        return Fraction(0), Fraction(0)
    with decimal.localcontext(decimal.Context(prec=60)):
        guess = Fraction((decimal.Decimal(chance.numerator) / (chance.denominator - chance.numerator)).ln())
    bits = 160 + chance.denominator.bit_length()
    middle, doubt = math.floor(guess * (1 << bits)), 1 << bits - 128
    below, above = sigmoid(middle - doubt, bits) + SIGMOID_DOUBT, sigmoid(middle + doubt, bits) - SIGMOID_DOUBT
    need(below < chance * (1 << bits) < above, "the cut-off's log-odds cannot be confirmed")
    return Fraction(middle, 1 << bits), Fraction(doubt, 1 << bits)


class OddsQuestion(Question):
    """The threshold may be given as a probability. The true one is then within `doubt` of each of `levels`."""

    def __init__(self, value: Any, model: Model, table: Table, version: int) -> None:
        _, threshold, epsilon, _ = fields(value, "id threshold epsilon contrasts")
        need(len(model.classes) == 2 and epsilon is None, "logistic regression needs two classes, and takes no epsilon")
        by_cutoff = type(threshold) is dict and "cutoff" in threshold
        super().__init__({**value, "threshold": "0"} if by_cutoff else value, model, table, version)
        self.doubt = Fraction(0)
        if by_cutoff:
            need(self.of_rows, "a contrast takes no cut-off")
            level, self.doubt = log_odds(number(*fields(threshold, "cutoff")))
            self.levels = [level] * len(self.levels)
            positive = quote(self.sides[1])
            self.words = f"The decision is {positive} exactly when its probability is above {threshold['cutoff']}."


@dataclass
class Odds:
    """x·θ̃. The true score, and its distance from the threshold, are within `radius` of what that gives."""

    computed: Fraction
    radius: Exact

    def score(self, targets: Targets) -> Fraction:
        return self.computed


class Stake(NamedTuple):
    """A decision changes if the score of `x`, which faces that way, rises from `start` across the margin."""

    x: Scaled
    start: Fraction
    margin: Margin

    def kept(self, highest: Fraction) -> bool:
        return self.margin.surely_kept(highest - self.start)

    def changed_in(self, fit: Optimum) -> bool:
        return self.margin.surely_crossed(fit.computed(self.x) - fit.radius(self.x) - self.start)


class FlipCase:
    """The datasets of a cover in which just the extreme rows `flipped` are wrong."""

    def __init__(self, value: Any, flippable: Flippable) -> None:
        flipped, self.coefficients, ends, regions = fields(value, "flipped coefficients ends regions")
        self.flippable, self.flipped = flippable, flippable.rows(flipped)
        self.regions = [read_hints(each, flippable.points) for each in typed(regions, list, "regions")]
        need((ends is None) == (not regions), "ends are given exactly when regions are")
        need(self.coefficients is not None or not regions, "regions need coefficients")
        need(len(regions) < 2 or not self.regions[-1].moves, "moves in the last of several regions serve nothing")
        self.ends = [] if ends is None else by_slot(ends, "ends", flippable.points)
        self.steps = 1 + sum(len(hints.moves) for hints in self.regions)
        self.cells = sum(bisect_left(CELL_CUTS, end) for end in self.ends)
        self.centre: Optimum | None = None
        self.intervals: Intervals | None = None

    def confirm(self, others: list[int], budget: int, given: Optimum, advance: Callable[[], None]) -> None:
        """`others` are the rows that may flip and are not extreme."""
        points, room = self.flippable.points, self.flippable.room(self.flipped)
        flips = OpenFlips(self.flippable, others, room, budget - len(self.flipped))
        self.left = flips.budget
        if self.coefficients is not None:
            self.centre = Optimum(points, self.flipped, self.coefficients, None if self.regions else given)
            if self.regions:
                self.intervals = proved_intervals(points, self.centre, flips, self.ends, self.regions, advance)
        advance()

    def most_safe(self, stake: Stake, multipliers: Multipliers, at_most: int) -> int:
        """How many flips in all, up to `at_most`, are shown to keep the decision in this case."""
        if at_most < len(self.flipped):
            return at_most
        if self.centre is None or not stake.kept(
            (start := self.centre.computed(stake.x)) + self.centre.radius(stake.x)
        ):
            return len(self.flipped) - 1
        counts, more = range(1, min(self.left, at_most - len(self.flipped)) + 1), 0
        if counts and self.intervals and (rise := self.intervals.rise(stake.x, multipliers)):
            more = bisect_left(counts, True, key=lambda count: not stake.kept(start + rise(count)))
        return at_most if more == len(counts) else len(self.flipped) + more


class FlipCover:
    """Constructing one confirms that every allowed subset of the extreme rows has a case (G13)."""

    def __init__(self, budget: Any, extreme: Any, cases: list[FlipCase], flippable: Flippable) -> None:
        self.budget, self.cases, rows = whole(budget, "budget"), cases, flippable.rows(extreme)
        self.others = sorted(set(flippable.slots).difference(rows))
        subsets: list[tuple[int, ...]] = [()]
        for subset in subsets:  # which grows
            need(len(subsets) <= len(cases), "an allowed subset of the extreme rows has no case")
            if len(subset) < self.budget:
                room, later = flippable.room(subset), rows[bisect_left(rows, subset[-1]) + 1 :] if subset else rows
                subsets += [(*subset, row) for row in later if room.get(flippable.groups[row], 1)]
        listed = sorted(case.flipped for case in cases)
        need(listed == sorted(subsets), "the cases must be the allowed subsets of the extreme rows, once each")

    def most_safe(self, stake: Stake, multipliers: Any, at_most: int) -> int:
        wanted = sum(bool(case.regions) for case in self.cases)
        need(len(typed(multipliers, list, "multipliers")) == wanted, "each case with regions needs its multipliers")
        safe, hints = min(at_most, self.budget), map(read_multipliers, multipliers)
        for case in self.cases:
            safe = case.most_safe(stake, next(hints) if case.regions else None, safe)
        return safe


class LogisticProver(Prover):
    FAMILY = "logistic regression"
    QUESTION_TYPE = OddsQuestion
    REQUIRED = ("score",)
    OPTIONAL = (
        *("attained_lower", "attained_upper", "probability", "probability_lower", "probability_upper"),
        *("attained_probability_lower", "attained_probability_upper"),
    )

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        model, errors, question = setting.model, setting.errors[0], setting.question
        need(setting.kinds == ["labels"], f"scope cannot be {quote(setting.scope)} under errors beyond labels")
        assert isinstance(errors, LabelErrors)
        assert isinstance(question, OddsQuestion)
        self.budget, self.question = errors.count, question
        coding = f". A score is the log-odds of {quote(model.classes[1])}."
        model.words[2] = model.words[2].removesuffix(", coded -1 and +1.") + coding
        with at("evidence"):
            [evidence] = fields(setting.evidence, "logistic")
            bits, pinned, self.coefficients, witnesses, covers = fields(
                evidence, "bits pinned coefficients witnesses covers"
            )
            need(whole(bits, "bits") in LOGISTIC_BITS, "bits must be from 32 to 256")
            self.points = LogisticPoints(model, pinned, bits)
            self.flippable = Flippable(self.points, errors)
            self.stated_witnesses = typed(witnesses, list, "witnesses")
            need(len(typed(covers, list, "covers")) <= MAX_COVERS, "the number of covers is past the format's limit")
            stated = [fields(cover, "budget extreme cases") for cover in covers]
            cases = [[FlipCase(case, self.flippable) for case in typed(each, list, "cases")] for *_, each in stated]
            self.keep_to_limits(len(witnesses), cases)
            self.covers = [
                FlipCover(budget, extreme, own, self.flippable)
                for (budget, extreme, _), own in zip(stated, cases, strict=True)
            ]
        self.steps = len(witnesses) + sum(case.steps for own in cases for case in own)

    def keep_to_limits(self, witnesses: int, covers: list[list[FlipCase]]) -> None:
        cases, past = [case for own in covers for case in own], " is past the format's limit"
        need(sum(case.cells for case in cases) <= MAX_INTERVAL_CELLS, "the width of all intervals together" + past)
        need(len(self.question.levels) * max(map(len, covers), default=0) <= MAX_CELLS, "claims times cases" + past)
        steps = witnesses + sum(case.steps + len(case.regions) for case in cases)
        need(steps * self.points.cost <= MAX_LOGISTIC_WORK, "the work of its fits and bounds" + past)

    def prepare(self, advance: Callable[[], None]) -> None:
        self.given, self.witnesses = Optimum(self.points, (), self.coefficients), []
        for place, value in enumerate(self.stated_witnesses):
            with at(f"witness {place}"):
                self.witnesses.append(self.witness(value))
            advance()
        for place, cover in enumerate(self.covers):
            with at(f"cover {place}"):
                for case in cover.cases:
                    case.confirm(cover.others, cover.budget, self.given, advance)

    def witness(self, value: Any) -> tuple[int, Optimum]:
        """How many labels it flips, and its fit."""
        flipped, coefficients = fields(value, "flipped coefficients")
        rows = self.flippable.rows(flipped)
        need(min(self.flippable.room(rows).values(), default=0) >= 0, "a group is over its cap")
        return len(rows), Optimum(self.points, rows, coefficients, self.given)

    def odds(self, x: Scaled) -> Odds:
        return Odds(self.given.computed(x), self.given.radius(x) + self.question.doubt)

    def chance(self, odds: Odds) -> tuple[Fraction, Exact]:
        """The probability, and its radius."""
        fine, unit = self.points.fine, self.given.unit
        return sigmoid(math.floor(odds.computed / unit), fine) * unit, odds.radius + SIGMOID_DOUBT * unit

    def stake(self, subject: Subject, x: Scaled, odds: Odds) -> tuple[str | None, Stake | None]:
        """The decision. Nothing is at stake if x is 0 on the kept columns, for then its score is always 0."""
        decision, margins = self.question.decide(subject, odds)
        if not any(x.entries):
            return decision, None
        need(len(margins) == 1, "its score cannot be told from the threshold")
        side, margin = margins[0].side, margins[0]._replace(slack=self.question.doubt)
        return decision, Stake(Scaled([side * entry for entry in x.entries], x.unit), side * odds.computed, margin)

    def bracket(self, proof: dict[str, Any], stake: Stake | None) -> tuple[float, float]:
        """Confirm that so many flips cannot change the decision, and that so many can."""
        witness, safe = fields(proof, "witness safe")
        if stake is None:
            need(witness is None and safe is None, "its score is always 0, so it takes no witness and no bound")
            return math.inf, math.inf
        too_few, enough = 0, math.inf
        if witness is not None:
            enough, fit = self.witnesses[whole(witness, "witness", len(self.witnesses))]
            need(stake.changed_in(fit), "its witness is not shown to change the decision")
        if safe is not None:
            place, too_few, multipliers = fields(safe, "cover flips multipliers")
            cover = self.covers[whole(place, "cover", len(self.covers))]
            shown = cover.most_safe(stake, multipliers, whole(too_few, "flips"))
            need(shown == too_few, f"its bound does not show that {too_few} wrong labels cannot change the decision")
        return math.inf if too_few >= self.setting.train.rows else too_few, enough

    def judge(self, proof: dict[str, Any], subject: Subject) -> Callable[[Claim], Finding]:
        assert subject.x is not None
        if "null" in proof:
            null = self.points.null_vector(*fields(proof, "null"))
            need(dot(null, integers(subject.x)[1][0]), "its null vector v has v.x = 0")
            return lambda claim: claim.undetermined("the data does not determine it")
        x, tolerance = self.points.query(subject.x), self.setting.tolerance
        odds = self.odds(x)
        chance, radius = self.chance(odds)
        scores = f"score {about(odds.computed)}" + f", probability {about(chance)}" * self.question.of_rows

        @cache
        def proved() -> tuple[str | None, tuple[float, float]]:
            decision, stake = self.stake(subject, x, odds)
            return decision, self.bracket(proof, stake)

        def judged(claim: Claim) -> Finding:
            need(not any(name in claim.numbers for name in EXACT_FIELDS), "a logistic score has no exact value")
            claim.compare("score", odds.computed, odds.radius, tolerance)
            if (stated := claim.numbers.get("probability")) is not None:
                complaint = f"probability is given as {about(stated)}, but it is {about(chance)}"
                need(abs(stated - chance) + radius <= tolerance, complaint)
            counts = claim.decision, claim.at_least, claim.at_most
            if claim.verdict == claim.status == "unknown" and counts == (None, None, None):
                need(fields(proof, "witness safe") == [None, None], "it claims no decision, so it takes no proof")
                return Finding("unknown", f"{scores}; no decision is claimed")
            decision, bracket = proved()
            finding = self.rule_on(claim, *bracket)
            return finding._replace(words=f"{claim.confirm_decision(decision)}{scores}{finding.words}")

        return judged

    def rule_on(self, claim: Claim, too_few: float, enough: float) -> Finding:
        """What the proofs refute is rejected, and what they leave open is marked."""
        never = self.setting.train.rows + 1 if claim.status == "never" else 1
        at_least = max(claim.at_least or 1, claim.fewest or 1, never)
        at_most = min(claim.at_most or math.inf, claim.fewest or math.inf)
        need(at_least <= at_most, "the ends of its bracket are in the wrong order")
        need(at_least <= enough, f"it is said to take {at_least} wrong labels, but {enough} change it")
        need(at_most == math.inf or too_few < at_most, f"{at_most} wrong labels are said to change it, but cannot")
        robust, fragile = too_few >= self.budget, enough <= self.budget
        need(not (fragile and claim.verdict == "robust"), "it is fragile, not robust")
        need(not (robust and claim.verdict == "fragile"), "it is robust, not fragile")
        words = f"; it takes at least {too_few + 1} wrong labels to change it" * (too_few > 0)
        words = "; no number of such errors changes it" if too_few == math.inf else words
        words += f"; {enough} can change it" * (enough < math.inf)
        unproved = [f"lower end {at_least}"] * (at_least > too_few + 1) + [f"upper end {at_most}"] * (at_most < enough)
        words += "".join(f"; its bracket's {end} is NOT VOUCHED FOR" for end in unproved)
        words += "; no verdict is claimed" * (claim.verdict == "unknown")
        vouched = {"robust": robust, "fragile": fragile, "unknown": True}[claim.verdict]
        return Finding(claim.verdict, words, vouched, bracket_vouched=not unproved)

    def caveats(self) -> list[str]:
        return [
            "This checker proves only decisions, scores, and the verdicts and brackets that are not marked below.",
            "The lower, upper and attained ends of the ranges in certificate.json may all be false.",
        ]


PROVERS["logistic"] = LogisticProver
