"""Slips in the bracket on the fewest spurious and missing rows."""

from tests.planted import Planted

BRACKETS = "core/ridge/beyond_labels/brackets.py"
ADDITIONS = "core/ridge/beyond_labels/addition_bound.py"
TESTS = " ".join(
    f"beyond/test_brackets.py::test_{name}"
    for name in (
        "a_lower_end_stops_at_the_true_count_by_itself",
        "a_tie_counts_only_where_it_is_a_change",
        "the_nearer_side_sets_the_lower_end",
        "a_smaller_witness_that_is_not_allowed_is_ignored",
    )
)

ERRORS = [
    Planted(
        "A lower end is one too high", BRACKETS, "self._lines, self._safe + 1)", "self._lines, self._safe + 2)", TESTS
    ),
    Planted(
        "One safe side is enough",
        BRACKETS,
        "np.minimum.at(lower, self._lines, self._safe + 1)",
        "lower[self._lines] = self._safe + 1",
        TESTS,
    ),
    Planted(
        "Budgets are cut too far", BRACKETS, "min(allowed.budget, budget)", "min(allowed.budget, budget - 1)", TESTS
    ),
    Planted("A smaller sum loses a removed row", "core/quota.py", "(gains, most)", "(gains, max(most - 1, 0))", TESTS),
    Planted("A smaller sum loses an added row", ADDITIONS, "allowed.budget, most)", "allowed.budget, most - 1)", TESTS),
    Planted(
        "A small witness need only touch the limit",
        BRACKETS,
        "crossed = moved.lower() > margins[places].upper()",
        "crossed = moved.upper() > margins[places].lower()",
        TESTS,
    ),
    Planted("A small witness need not be allowed", BRACKETS, "allowed & (counts > 0)", "counts > 0", TESTS),
]
