"""A claim as it is stated, and what the checker finds about it."""

from fractions import Fraction
from typing import Any, NamedTuple

from .reading import MAX_PROOF_LENGTH, Exact, about, choice, fields, need, number, quote, typed, whole

VERDICTS = ("robust", "fragile", "unknown")
BRACKET = ("fewest_errors_lower", "fewest_errors_upper")
EXACT_FIELDS = ("exact_score", "exact_lower", "exact_upper")


class Finding(NamedTuple):
    """What was proved, in words. A verdict that is neither proved nor refuted is not `vouched` for."""

    verdict: str
    words: str
    vouched: bool = True
    bracket_vouched: bool = True  # False if an end of the bracket is marked in the words

    def __str__(self) -> str:
        called = self.verdict if self.vouched else f"called {self.verdict}, which is NOT VOUCHED FOR"
        return f"{called}: {self.words}"


class Claim:
    """One item of `decisions`, well formed. `numbers` holds its numeric fields that are not null.

    A verdict needs the rounded numbers named in `required`. Those in `optional` are this scope's further fields.
    """

    def __init__(self, value: Any, version: int, required: tuple[str, ...], optional: tuple[str, ...]) -> None:
        names = "id decision verdict fewest_errors fewest_errors_status reason score lower upper "
        found = fields(value, names + " ".join(BRACKET) * (version > 1), EXACT_FIELDS + optional)
        self.id, self.decision, verdict, self.fewest, status, reason, *_ = found
        typed(self.id, str, "id")
        self.verdict = choice(verdict, VERDICTS, "verdict")
        self.status = choice(status, ("exact", "never", "unknown"), "fewest_errors_status")
        need((self.fewest is None) != (status == "exact"), "fewest_errors is given exactly when its status is exact")
        for name in ("fewest_errors", *BRACKET):
            need(value.get(name) is None or whole(value[name], name) > 0, f"{name} cannot be 0")
        self.at_least, self.at_most = map(value.get, BRACKET)
        if verdict == "unknown" or reason is not None:
            typed(reason, str, "reason")
            need("unknown" in (verdict, status), "a reason is given, but nothing is unknown")
        given = {name: each for name, each in value.items() if each is not None}
        self.numbers = {name: number(given[name], MAX_PROOF_LENGTH) for name in EXACT_FIELDS if name in given}
        for name in ("score", "lower", "upper", *optional):
            if name in given:
                need(type(given[name]) in (int, Fraction), f"{name} must be a number, not {quote(given[name])}")
                self.numbers[name] = given[name]
        for name in required:
            need(verdict == "unknown" or name in self.numbers, f"a {verdict} verdict needs its {name}")

    def undetermined(self, cause: str) -> Finding:
        silent = self.verdict == self.status == "unknown" and not self.numbers
        silent &= self.decision is None and self.at_least is None and self.at_most is None
        need(silent, "the data does not determine its score, so nothing can be claimed")
        return Finding("unknown", cause)

    def confirm_decision(self, decision: str | None) -> str:
        """Returns the start of a finding's words."""
        withheld = self.decision is None and self.verdict == "unknown"
        need(withheld or self.decision == decision, f"the decision is {quote(decision)}, not {quote(self.decision)}")
        return "" if decision is None else f"decision {quote(decision)}, "

    def compare(self, name: str, computed: Exact, radius: Exact, tolerance: Exact | None) -> None:
        """Confirm the rounded and the exact field for the score, or for one end of its range.

        The true value is within `radius` of `computed`. Without a `tolerance`, an end need only enclose it.
        """
        for field in (name, f"exact_{name}"):
            if field not in self.numbers:
                continue
            given = self.numbers[field]
            away = max(given - computed, computed - given)
            encloses = name == "score" or (computed - given if name == "lower" else given - computed) >= radius
            near = tolerance is None or away + radius <= (tolerance if field == name else 0)
            if not (encloses and near):
                complaint = f"{field} is given as {about(given)}, but it is {about(computed)}"
                doubt = f", give or take {about(radius)}" if radius else ""
                need(encloses, f"{complaint}, which is {about(away)} further out{doubt}")
                need(near, f"{complaint}: {about(away)} away{doubt}")
