"""The errors in the printed algorithms, and the printed rule for ties."""

from tests.planted import Planted

CASES = "engine/test_cases.py::"

ERRORS = [
    Planted(
        "Algorithm 2 lowers a score only by the lower end, in fractions",
        "core/ridge/labels/ranking.py",
        "        counts = self._moves.counts\n",
        "        counts = self._moves.counts\n"
        "        candidates = candidates[(self._moves.steps.values[candidates] < 0) | (side == RISE)]\n",
        f"{CASES}test_one_sided_errors_use_the_upper_end_where_z_is_negative",
    ),
    Planted(
        "Algorithm 2 lowers a score only by the lower end, in floats",
        "core/ridge/labels/greedy.py",
        "return self._selector.select(solutions, self.budget, np.where(margins.applies, asked, np.inf))",
        "arguments = solutions, self.budget, np.where(margins.applies, asked, np.inf)\n"
        "        found, moves = self._selector.select(*arguments), __import__('copy').copy(self._selector._moves)\n"
        "        moves.factors = moves.factors * (moves.steps.values < 0)\n"
        "        found[:, 0] = Selector(moves).select(*arguments)[:, 0]\n"
        "        return found",
        f"{CASES}test_one_sided_errors_use_the_upper_end_where_z_is_negative",
    ),
    Planted(
        "Ineligible rows are updated once the budget exceeds the eligible ones",
        "core/errors.py",
        "falls, rises = (self.eligible &",
        "falls, rises = ((self.eligible | (self.budget > self.eligible.sum())) &",
        f"{CASES}test_an_ineligible_row_is_never_changed",
    ),
    Planted(
        "Algorithm 3 tests the eligibility of the coefficient's number",
        "core/ridge/labels/box.py",
        "found.movements.mid.T, weights",
        "found.movements.mid.T * np.isin(fit.basis, greedy._selector._moves._training_rows), weights",
        "oracle/test_contract.py::test_the_box_method_is_the_tightest_box_and_never_says_fragile",
    ),
    Planted(
        "A score of exactly 0 leaves a positive decision",
        "core/rules.py",
        "[Margin(FALL, distance, True)]",
        "[Margin(FALL, distance, False)]",
        f"{CASES}test_a_flip_that_lands_on_zero_changes_a_positive_decision",
    ),
]
