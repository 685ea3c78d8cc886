"""Errors in comparing another certifier's claims with the bounds."""

from tests.planted import Planted

CLAIMS = "core/claims.py"
TESTS = "judging/test_outcomes.py"

ERRORS = [
    Planted("Reaching a bound refutes it", CLAIMS, "reached > Reached(claimed)", "reached >= Reached(claimed)", TESTS),
    Planted(
        "A bound holds if nothing found breaks it", CLAIMS, "if proved <= claimed", "if reached.value <= claimed", TESTS
    ),
    Planted("Robust allows the whole budget to change it", CLAIMS, "(budget + 1, NEVER)", "(budget, NEVER)", TESTS),
    Planted("A count needs no witness", CLAIMS, " and fewest_upper <= most else", " else", TESTS),
    Planted("A computed score counts as reached", CLAIMS, "[:, FALL] < bounds", "[:, FALL] <= bounds", TESTS),
    Planted("A proved end counts as reached", CLAIMS, "= inward[has_witness]", "= end[has_witness]", TESTS),
    Planted("A tie breaks a lower end", CLAIMS, "Margin(FALL, distance, False)", "Margin(FALL, distance, True)", TESTS),
    Planted("A score at a lower end is below it", CLAIMS, "int(score >= self.value)", "int(score > self.value)", TESTS),
    Planted(
        "A count ignores other mixtures",
        "judging/case.py",
        "min(self.fewest_lower, self.most_proved)",
        "self.fewest_lower",
        TESTS,
    ),
]
