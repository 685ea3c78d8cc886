"""The loss of each term of docs/proofs/error-bound.md."""

from tests.planted import Planted

TESTS = "engine/test_error_bounds.py::"

ERRORS = [
    Planted(
        "No rounding error in sums of gains",
        "core/ridge/labels/gain_errors.py",
        "above(sqrt_upper(count) * self.spread + count * self.underflow + summing, 4)",
        "0 * summing",
        f"{TESTS}test_sums_of_the_largest_gains",
    ),
    Planted(
        "No rounding error in the gains' own products",
        "core/ridge/labels/gain_errors.py",
        "error_upper + products)",
        "error_upper)",
        f"{TESTS}test_gains_carry_their_own_rounding_when_the_solution_has_none",
    ),
    Planted(
        "No rounding error in the order of gains",
        "core/ridge/labels/gain_errors.py",
        "above(3 * (error + ",
        "above(3 * (0 + ",
        f"{TESTS}test_the_gap_that_orders_computed_gains",
    ),
    Planted(
        "No rounding error in the box",
        "core/ridge/labels/gain_errors.py",
        "above(weights, width + 4)",
        "0 * weights",
        f"{TESTS}test_a_score_over_the_box",
    ),
    Planted(
        "No rounding error in the normal equations",
        "core/arithmetic/gram.py",
        "gamma(_roundings(rows)) * left",
        "0 * left",
        f"{TESTS}test_sums_over_training_rows",
    ),
    Planted(
        "No rounding error in the residual",
        "core/arithmetic/inverse.py",
        "initial=0.0) + hidden",
        "initial=0.0)",
        f"{TESTS}test_a_solution_is_enclosed_for_every_matrix_in_the_ball",
    ),
    Planted(
        "No error in a solution",
        "core/arithmetic/inverse.py",
        "above(multiple * self._amplification)",
        "0.0",
        f"{TESTS}test_the_defect_the_residual_and_the_error_of_a_solution",
    ),
    Planted(
        "No error of the solution in a score",
        "core/arithmetic/inverse.py",
        "above(first_order + second_order)",
        "0.0",
        f"{TESTS}test_a_score_carries_the_product_of_the_two_solutions_errors",
    ),
    Planted(
        "No second-order error in a score",
        "core/arithmetic/inverse.py",
        "first_order + second_order",
        "first_order",
        f"{TESTS}test_a_score_carries_the_product_of_the_two_solutions_errors",
    ),
    Planted(
        "No rounding error in adding up gains",
        "core/ridge/labels/gain_errors.py",
        "self.underflow + summing",
        "self.underflow",
        f"{TESTS}test_adding_up_gains_has_its_own_rounding",
    ),
    Planted(
        "No rounding error in a matrix product",
        "core/arithmetic/ball.py",
        "gamma(terms) * np.abs(factor.mid) + ",
        "",
        f"{TESTS}test_products_and_norms_of_exact_floats",
    ),
    Planted(
        "No error at a chosen precision",
        "core/arithmetic/precise.py",
        "step / (1 - self._defect_upper)",
        "0",
        f"{TESTS}test_a_solution_at_a_chosen_precision",
    ),
    Planted(
        "No rounding error in float32",
        "core/ridge/labels/single_precision.py",
        "error.spread[:, 0] + products",
        "error.spread[:, 0]",
        "engine/test_single_precision.py::test_the_answers_are_those_of_fractions",
    ),
    Planted(
        "No residual in the closer bound",
        "core/ridge/scores.py",
        "enclosure.inverse.lengths_upper(residual) + of_influences",
        "0 * of_influences",
        f"{TESTS}test_the_closer_bound_through_the_rows",
    ),
    Planted(
        "A negative entry falls with its coefficient in a rival's box",
        "core/ridge/labels/rival_box.py",
        "(plus @ falls + minus @ rises)",
        "(plus @ falls + minus @ falls)",
        "engine/test_between_floats_and_fractions.py::test_the_box_of_many_classes_needs_no_solver_for_each_pair",
    ),
    Planted(
        "The winner's rows count by half against a rival",
        "core/ridge/labels/rival_greedy.py",
        "share = 1.0 if (own_kinds[i] == -winner) | (own_kinds[i] == rival) else 0.5",
        "share = 1.0 if own_kinds[i] == rival else 0.5",
        "engine/test_between_floats_and_fractions.py::test_many_classes_need_no_solver_for_each_pair",
    ),
    Planted(
        "A witness from floats ignores the group budgets",
        "core/ridge/labels/enclosed_witness.py",
        "_first(self._counts[groups == group], cap)",
        "self._counts[groups == group]",
        "engine/test_between_floats_and_fractions.py::test_witnesses_need_no_exact_solve",
    ),
]
