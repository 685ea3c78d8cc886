"""Two groups' rates of the favourable decision, and whether wrong labels could take their ratio across a limit."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from verifier.api.budget import Budget
from verifier.api.fitted import Fitted
from verifier.api.joint import JointResult, decision_code, decision_name, in_label_units, joint_decisions, solving
from verifier.api.result import Result, answer_of
from verifier.api.witnesses import labels_frame
from verifier.core.arithmetic.numbers import Mask
from verifier.core.bounds import NEVER
from verifier.core.changes import Changes
from verifier.core.joint.parity import ENDS, MEASURES, Crossing, Measure, Range, RateCut, Rates, measured
from verifier.core.solver import End
from verifier.core.verdict import VERDICTS, verdicts
from verifier.exceptions import InputError
from verifier.tables.settings import Setting, setting_text, to_fraction
from verifier.tables.text import count, listing, quote

_FAVOURABLE = "favourable= (--favourable)"
_RUNGS = 8
_LARGEST_USUAL_RATIO = 4


def checked_ratio(ratio: Setting) -> Fraction:
    is_percentage = isinstance(ratio, str) and ratio.strip().endswith("%")
    found = to_fraction(str(ratio).strip()[:-1] if is_percentage else ratio, "The ratio") / (
        100 if is_percentage else 1
    )
    if found <= 0:
        raise InputError(f"The ratio is {quote(ratio)}. Give one above 0, such as 0.8 for the four-fifths rule.")
    return found


def favourable_code(fitted: Fitted, favourable: object, threshold: object) -> int:
    """The positive class, if that is beyond doubt, or an amount above the threshold."""
    classes = fitted.classes
    if classes is None and threshold is None:
        raise InputError("Rates need a decision. For amounts, give the threshold= (--threshold) that makes one.")
    if favourable is not None:
        return decision_code(fitted, favourable, _FAVOURABLE)
    if classes is not None and not classes.oriented:
        raise InputError(
            f"The rates depend on which of {listing(classes.names)} is favourable. Name it with {_FAVOURABLE}."
        )
    return 1


@dataclass(frozen=True)
class ParityProof:
    """What a `Parity` rests on, in exact numbers. A budget whose every dataset was refitted has no `cuts`."""

    groups: tuple[Mask, Mask]
    favourable: int
    limit: Fraction
    ranges: dict[Measure, Range]
    crossing: Crossing
    cuts: tuple[RateCut, ...]
    enumerated: int
    """Every dataset of up to so many errors was refitted."""


class Parity(JointResult):
    """Made by a model's `parity`. It also has `singly`, `settings` and `notes`.

    A ratio is the first group's rate over the second's. It is infinite if only the second is 0, and 1 if both are.

    Attributes:
        rates: Each group's rate of the favourable decision, on the given labels.
        ratio, difference: Of those two rates.
        lower, upper: No allowed set of errors takes the ratio outside these.
        attained_lower, attained_upper: The ratios that `witness("lower")` and `witness("upper")` give.
        difference_lower, difference_upper, difference_attained_lower, difference_attained_upper: Likewise.
        side: "below" or "at or above" the limit, on the given labels. None if cases without a decision could tip it.
        verdict: "robust" if the ratio is proved to stay on that side, "fragile" if `witness()` takes it across, and
            otherwise "unknown".
        fewest_errors_lower, fewest_errors_upper: It takes at least so many errors to cross, and so many suffice.
            The search ends at the budget, so the second may be None.
        proof: The exact ranges and the multipliers behind them, as plain data.
    """

    def __init__(
        self,
        singly: Result,
        groups: tuple[Mask, Mask],
        names: tuple[str, str],
        favourable: int,
        limit: Fraction,
        *,
        is_named: bool = True,
    ) -> None:
        """`is_named` says that the user chose the favourable decision, and did not leave it to the default."""
        answer = answer_of(singly)
        budget, self.names = answer.solver.budget, tuple(map(str, names))
        _require_groups(groups, answer.bounds.fewest_lower > 0)
        with solving(answer):
            self._rates = rates = Rates(joint_decisions(answer, groups[0] | groups[1]), groups, favourable)
            rates.explore(budget)
            crossing = rates.crossing(limit)
        ranges = {measure: rates.range(measure, budget) for measure in MEASURES}
        self.proof = ParityProof(groups, favourable, limit, ranges, crossing, tuple(rates.cuts), rates.joint.enumerated)
        self.rates = rates.counts[0] / rates.decided[0], rates.counts[1] / rates.decided[1]
        self.ratio, self.difference = (float(measured(each, rates.counts, rates.decided)) for each in MEASURES)
        self.lower, self.upper, self.attained_lower, self.attained_upper = _ends(ranges["ratio"])
        differences = _ends(ranges["difference"])
        self.difference_lower, self.difference_upper = differences[:2]
        self.difference_attained_lower, self.difference_attained_upper = differences[2:]
        self.side = None if crossing.is_below is None else "below" if crossing.is_below else "at or above"
        self.verdict = self._verdict(budget)
        self.fewest_errors_lower = crossing.fewest_lower or None
        self.fewest_errors_upper = None if crossing.fewest_upper == NEVER else crossing.fewest_upper
        self._favourable, self._unfavourable = (decision_name(answer, code) for code in (favourable, 1 - favourable))
        asked = {"subject": "parity", "favourable": self._favourable, "ratio": setting_text(limit)}
        super().__init__(singly, asked, list(self._cautions(is_named=is_named)), list(self._notes()))

    @property
    def groups(self) -> list[dict[str, Any]]:
        """For each: its name, its `decisions`, those `undecided` as given, those `favourable`, and the `rate`."""
        rates = self._rates
        return [
            {"group": name, "decisions": size, "undecided": size - decided, "favourable": favoured, "rate": rate}
            for name, size, decided, favoured, rate in zip(
                self.names, rates.sizes, rates.decided, rates.counts, self.rates, strict=True
            )
        ]

    @property
    def summary(self) -> dict[str, Any]:
        """The attributes from `ratio` to `fewest_errors_upper`, by name."""
        ends = ("lower", "upper", "attained_lower", "attained_upper")
        names = ["ratio", *ends, "difference", *(f"difference_{end}" for end in ends), "side", "verdict"]
        return {name: getattr(self, name) for name in [*names, "fewest_errors_lower", "fewest_errors_upper"]}

    def to_frame(self) -> pd.DataFrame:
        """A row for the ratio and one for the difference: budget, measure, value, both ranges, and the verdict."""
        return self._frame({self.settings["budget"]: self.proof.ranges})

    def ladder(self, budgets: Sequence[int | str] | None = None) -> pd.DataFrame:
        """The rows of `to_frame` at each of some budgets up to this one; by default 0 and eight equal steps."""
        most, rows = self.settings["budget"], self.settings["training_rows"]
        if budgets is None:
            wanted = {-(-most * rung // _RUNGS) for rung in range(_RUNGS + 1)}
        else:
            wanted = {Budget.parse(each).rows(rows) for each in ([budgets] if np.ndim(budgets) == 0 else budgets)}
        if max(wanted, default=0) > most:
            raise InputError(
                f"A budget of {max(wanted):,} is above this result's {most:,}. Ask parity for that budget."
            )
        with solving(self._answer):
            for budget in sorted(wanted - {most}, reverse=True):
                self._rates.explore(budget, thorough=False)
        return self._frame({k: {each: self._rates.range(each, k) for each in MEASURES} for k in sorted(wanted)})

    def witness(self, bound: End | None = None, of: Measure = "ratio") -> pd.DataFrame | None:
        """The `fewest_errors_upper` wrong labels that take the ratio across its limit, or None.

        With `bound` "lower" or "upper", those that attain that end for the "ratio" or the "difference". The frame
        has `row` (a position from 0), `id`, `old` and `new`.
        """
        changes = self.changes(bound, of)
        return None if changes is None else labels_frame(self._answer.fitted, changes)

    def changes(self, bound: End | None = None, of: Measure = "ratio") -> Changes | None:
        """The same dataset as `witness`, in exact numbers."""
        if bound not in (None, *ENDS):
            raise InputError(f"The bound is {quote(bound)}. Choose lower or upper, or leave it out.")
        if of not in MEASURES or (bound is None and of != "ratio"):
            raise InputError(f"of is {quote(of)}. Choose ratio or, with a bound, difference.")
        place = self.proof.crossing.witness if bound is None else self.proof.ranges[of].witnesses[ENDS.index(bound)]
        return None if place is None else in_label_units(self._answer, self._rates.joint.witness(place).changes)

    def _verdict(self, budget: int) -> str:
        crossing = self.proof.crossing
        return VERDICTS[verdicts(np.array([crossing.fewest_lower]), np.array([crossing.fewest_upper]), budget)[0]]

    def _frame(self, ranges: dict[int, dict[Measure, Range]]) -> pd.DataFrame:
        rows = [
            (
                budget,
                measure,
                getattr(self, measure),
                *_ends(ends),
                self._verdict(budget) if measure == "ratio" else None,
            )
            for budget, both in ranges.items()
            for measure, ends in both.items()
        ]
        ends = ["lower", "upper", "attained_lower", "attained_upper"]
        return pd.DataFrame(rows, columns=["budget", "measure", "value", *ends, "verdict"])

    def _cautions(self, *, is_named: bool) -> Iterator[str]:
        limit, favourable, (first, second) = self.proof.limit, quote(self._favourable), map(quote, self.names)
        if not any(self._rates.counts):
            yield f"No case in either group is decided {favourable}. Both rates are 0, which counts as a ratio of 1."
        if limit > _LARGEST_USUAL_RATIO:
            yield f"The ratio's limit is {setting_text(limit)}, not {setting_text(limit)}%. Four-fifths is 0.8 or 80%."
        ratio = measured("ratio", self._rates.counts, self._rates.decided)
        if limit < 1 < ratio and not is_named:
            yield (
                f"The favourable decision was not named. {favourable} was taken, and {first} gets it more often than "
                f"{second}. If it is the unwelcome one, such as a default on a loan, this verdict is not about "
                f"adverse impact: name {quote(self._unfavourable)} with {_FAVOURABLE}."
            )
        if limit < 1 and ratio > 1 / limit:
            yield (
                f"It is {second} whose rate is below {setting_text(limit)} times that of {first}, and this verdict is "
                "about the reverse. Swap the groups to test that."
            )

    def _notes(self) -> Iterator[str]:
        rates, favourable, (first, second) = self._rates, quote(self._favourable), map(quote, self.names)
        if undecided := int(rates.joint.unknown.sum()):
            yield (
                f"For {count(undecided, 'case')}, even the decision on the given labels is not known. The rates and "
                "the attained range leave those out. The proved range and the verdict hold whichever way they go."
            )
        if shared := int((self.proof.groups[0] & self.proof.groups[1]).sum()):
            yield f"The groups share {count(shared, 'case')}, which can make their rates look more alike than they are."
        for name, extreme, given, attained, proved in (
            (first, 0, self.ratio, self.attained_lower, self.lower),
            (second, math.inf, self.ratio, self.attained_upper, self.upper),
        ):
            if proved == extreme:
                how = (
                    "is" if given == extreme else "can reach" if attained == extreme else "is not proved to stay above"
                )
                ratio = "has no upper limit" if extreme else "is 0"
                yield f"The rate of {favourable} for {name} {how} 0, where the ratio {ratio}. The difference says more."

    def _headline(self) -> str:
        side = f"{self.side} {self.settings['ratio']}" if self.side else f"near {self.settings['ratio']}"
        return (
            f"ratio {self.ratio:.3f} for {quote(self._favourable)}, {side}: {self.verdict} at a budget of "
            f"{self.settings['budget']:,}"
        )


def _ends(ends: Range) -> tuple[float, float, float, float]:
    """The nearest floats, which are in the order of the exact numbers."""
    return float(ends.lower), float(ends.upper), float(ends.attained[0]), float(ends.attained[1])


def _require_groups(groups: tuple[Mask, Mask], decided: Mask) -> None:
    for name, members in zip(("first", "second"), groups, strict=True):
        if not members.any():
            raise InputError(f"The {name} group has no decisions, so it has no rate. Choose another group.")
        if not (members & decided).any():
            raise InputError(
                f"No case in the {name} group has a known decision, so it has no rate. `certify` says why."
            )
    if (groups[0] == groups[1]).all():
        raise InputError("The two groups are the same cases. Give two different groups.")
