"""Two groups' rates of the favourable decision.

Let a and b count the favourable decisions in each. The ratio and the difference of the rates never fall as a rises, and
never rise as b does. So it is enough to cover the pairs (a, b) of all allowed datasets with boxes, and take corners.
"""

import decimal
import math
from fractions import Fraction
from typing import Any

from .claims import VERDICTS, Finding
from .joint import JointProver
from .joint_bounds import WAYS, Movable
from .question import RISE, Margin
from .reading import Exact, about, choice, fields, need, number, quote, whole
from .setting import PROVERS

RATE_MEASURES = {"ratio": "", "difference": "difference_"}  # with what the names of their figures start
RATE_BOUNDS = {"lower": -1, "upper": 1, "difference_lower": -1, "difference_upper": 1}  # with their way outward
RATE_WITNESSES = ("attained_lower", "attained_upper", "difference_attained_lower", "difference_attained_upper")

RateValue = Exact | float  # the only float is infinity
CountBox = tuple[int, int, int, int]  # the least and the most that a changes by, and then b


def compared_rates(measure: str, counts: list[int], sizes: list[int]) -> RateValue:
    first, second = map(Fraction, counts, sizes)
    if measure == "difference":
        return first - second
    return first / second if second else math.inf if first else 1


def rate_value(text: Any) -> RateValue:
    return math.inf if text == "inf" else number(text)


def rate_words(value: RateValue, outward: int = 0) -> str:
    rounding = decimal.ROUND_HALF_EVEN, decimal.ROUND_CEILING, decimal.ROUND_FLOOR
    return "infinity" if isinstance(value, float) else about(value, rounding[outward])


class ParityProver(JointProver):
    QUESTION = "first second favourable limit"

    def read_question(self, *asked: Any) -> list[list[bool]]:
        first, second, favourable, limit = asked
        need(not self.setting.question.by_epsilon, "rates need a threshold")
        self.way, self.limit = WAYS[choice(favourable, list(WAYS), "favourable")], number(limit)
        need(self.limit > 0, "limit must be above 0")
        self.limit_text = limit  # never rounded, since a ratio may lie between the limit and its rounding
        groups, self.wheres = zip(*map(self.table.select, (first, second)), strict=True)
        return list(groups)

    def counted(self, decision: Movable) -> tuple[list[Margin], int]:
        return decision.margins, decision.margins[0].side * self.way

    def conclude(self) -> list[Finding]:
        fields(self.witnesses, " ".join(RATE_WITNESSES), ["crossing"])
        self.sizes = [sum(group) for group in self.groups]
        self.decided = [size - undecided for size, undecided in zip(self.sizes, self.undecided, strict=True)]
        need(all(self.decided), "a group has no row with a decision")
        self.counts = [-sum(min(effects[group], 0) for effects in self.effects) for group in (0, 1)]
        self.reached = self._values() | self._crossing()
        fields(self.stated, " ".join(self.reached))
        values = {name: rate_value(self.stated[name]) for name in (*RATE_MEASURES, *RATE_WITNESSES, *RATE_BOUNDS)}
        for name, value in values.items():
            found, outward = self.reached[name], RATE_BOUNDS.get(name, 0)
            holds = value == found or (outward != 0 and (value > found) == (outward > 0))
            need(holds, f"{name} is given as {rate_words(value)}, but the evidence gives {found}")
        favoured = quote(self.setting.question.sides[self.way == RISE])
        groups = [
            f"{count} of the {size} decisions{where}"
            for count, size, where in zip(self.counts, self.sizes, self.wheres, strict=True)
        ]
        findings = [Finding("counted", f"{favoured} is given to {', against '.join(groups)}.{self.undecided_words()}")]
        for measure, start in RATE_MEASURES.items():
            attained = " to ".join(rate_words(values[f"{start}attained_{end}"]) for end in ("lower", "upper"))
            proved = " to ".join(rate_words(values[start + end], RATE_BOUNDS[end]) for end in ("lower", "upper"))
            words = f"{rate_words(values[measure])} as given; witnesses attain {attained}; always within {proved}"
            findings.append(Finding(f"the {measure} of the rates", words))
        findings += [self._verdict(), *self._unproved(values)]
        self.outcome = f"the ratio is always within {rate_words(values['lower'], -1)} to "
        self.outcome += f"{rate_words(values['upper'], 1)}, and its side of {self.limit_text} is "
        self.outcome += self.stated["verdict"].replace("unknown", "not settled")
        self.outcome += "; the tighter figures are NOT VOUCHED FOR" * bool(self.unproved)
        return findings

    def _values(self) -> dict[str, Any]:
        found, boxes = {}, self._covers(self.budget)
        for measure, start in RATE_MEASURES.items():
            found[measure] = compared_rates(measure, self.counts, self.decided)
            for end, proved in zip(("lower", "upper"), self._range(measure, boxes), strict=True):
                a, _, b, _ = self._witnessed(name := f"{start}attained_{end}")[0]
                found[name] = compared_rates(measure, [self.counts[0] + a, self.counts[1] + b], self.decided)
                found[start + end] = proved
        return found

    def _crossing(self) -> dict[str, Any]:
        side, least, most = self._side([[(0, 0, 0, 0)]]), None, None
        if side is not None:
            robust, least = 0, self.budget + 1
            while least - robust > 1:
                middle = (robust + least) // 2
                robust, least = (middle, least) if self._side(self._covers(middle)) == side else (robust, middle)
        if "crossing" in self.witnesses:
            box, most = self._witnessed("crossing")
            need(side and self._side([[box]]) not in (side, None), "the witness crossing does not cross the limit")
        verdict = "fragile" if most else "robust" if (least or 0) > self.budget else "unknown"
        return {"side": side, "verdict": verdict, "fewest_errors_lower": least, "fewest_errors_upper": most}

    def _verdict(self) -> Finding:
        stated, found = self.stated, self.reached
        need(stated["side"] == found["side"], f"side is {quote(found['side'])}, not {quote(stated['side'])}")
        verdict = choice(stated["verdict"], VERDICTS, "verdict")
        need(verdict in ("unknown", found["verdict"]), f"the verdict is {verdict}, but the evidence does not show it")
        words = f"the ratio is {found['side'] or 'not known to be on one side of'} {self.limit_text}"
        if (least := stated["fewest_errors_lower"]) is not None:
            holds = 0 < whole(least, "fewest_errors_lower") <= (found["fewest_errors_lower"] or 0)
            need(holds, f"fewest_errors_lower is {least}, but the proof gives {found['fewest_errors_lower']}")
            words += f"; it takes at least {least} wrong label{'s' * (least != 1)} to cross that"
        if (most := stated["fewest_errors_upper"]) is not None:
            holds = whole(most, "fewest_errors_upper") >= (found["fewest_errors_upper"] or math.inf)
            need(holds, f"fewest_errors_upper is {most}, but no witness that small crosses the limit")
            words += f"; {most} can cross it"
        return Finding(verdict, words)

    def _unproved(self, values: dict[str, RateValue]) -> list[Finding]:
        """Figures that are tighter than the proved ones. One that a witness refutes is rejected."""
        fields(self.unproved, "", [*RATE_BOUNDS, "fewest_errors_lower", "verdict"])
        findings, crossing = [], self.reached["fewest_errors_upper"] or math.inf
        for name, given in self.unproved.items():
            if name == "verdict":
                holds, called = given == "robust" and self.stated[name] == "unknown" and crossing == math.inf, "robust"
            elif name == "fewest_errors_lower":
                holds, called = (self.stated[name] or 0) < whole(given, name) <= crossing, f"{name} {given}"
            else:
                start, _, end = name.rpartition("_")
                attained, value = values[f"{start}_attained_{end}".lstrip("_")], rate_value(given)
                holds = values[name] < value <= attained if end == "lower" else attained <= value < values[name]
                called = f"{name} {rate_words(value)}"
            need(holds, f"the unproved {name} must be tighter than the proved one, and no witness may refute it")
            findings.append(Finding(called, "the proof gives only what is stated above", vouched=False))
        return findings

    def _witnessed(self, name: str) -> tuple[CountBox, int]:
        places, size = self.changed_by(name)
        return self._box(set(places), set(places)), size

    def _box(self, may: set[int], sure: set[int]) -> CountBox:
        """If the decisions in `sure` change, and none outside `may`."""
        a, b = (sum(self.effects[place][group] for place in sure) for group in (0, 1))
        firsts, seconds = ([self.effects[place][group] for place in may - sure] for group in (0, 1))
        a_falls, b_falls = (sum(effect for effect in effects if effect < 0) for effects in (firsts, seconds))
        return a + a_falls, a + sum(firsts) - a_falls, b + b_falls, b + sum(seconds) - b_falls

    def _covers(self, budget: int) -> list[list[CountBox]]:
        """Lists of boxes. Each list has the counts of every dataset with at most so many wrong labels."""
        a_least, a_most, b_least, b_most = self._box(set(self.open_at(budget)), set())
        cuts, by_cuts = [(*cut.factors, limit) for cut, limit in self.limits if cut.budget >= budget], []
        for b in range(b_least, b_most + 1):  # each cut says that p·a + q·b ≤ limit
            least = max([a_least, *(-((limit - q * b) // -p) for p, q, limit in cuts if p < 0)])
            most = min([a_most, *((limit - q * b) // p for p, q, limit in cuts if p > 0)])
            by_cuts += [(least, most, b, b)] * (least <= most)
        if self.outcomes is None or budget > self.enumerated:
            return [by_cuts]
        return [by_cuts, list({self._box(may, sure) for may, sure, size in self.outcomes if size <= budget})]

    def _range(self, measure: str, covers: list[list[CountBox]]) -> tuple[RateValue, RateValue]:
        """Whichever way the rows without a decision go."""
        (a, b), (more_a, more_b), sizes = self.counts, self.undecided, self.sizes
        lower = max(min(compared_rates(measure, [a + x[0], b + x[3] + more_b], sizes) for x in each) for each in covers)
        upper = min(max(compared_rates(measure, [a + x[1] + more_a, b + x[2]], sizes) for x in each) for each in covers)
        return lower, upper

    def _side(self, covers: list[list[CountBox]]) -> str | None:
        lower, upper = self._range("ratio", covers)
        return "below" if upper < self.limit else "at or above" if lower >= self.limit else None


PROVERS["parity"] = ParityProver
