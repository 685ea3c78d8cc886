"""The loss of a term or a check in each step of docs/proofs/logistic-bound.md."""

from tests.planted import Planted

STEPS, WHOLE = "logistic/test_bound_steps.py::test_", "logistic/test_outer_bound.py::test_"
GAINS = STEPS + "the_largest_gains_are_those_of_the_best_allowed_set"
CELLS = STEPS + "cells_hold_the_curve_of_every_score_in_the_ball"
TERMS = STEPS + "curvature_surplus_and_price_pay_for_each_move"
POOR_FIT = STEPS + "drift_ellipsoid_and_query_hold_around_a_poor_fit"
DEFINITE = STEPS + "a_matrix_is_definite_only_beyond_its_errors"
ROUNDED = STEPS + "the_errors_of_a_gram_matrix_and_of_the_pulls_are_covered"
PROVED = STEPS + "a_region_is_proved_only_by_its_own_points_or_by_a_proved_parent"
INSIDE = WHOLE + "every_allowed_dataset_stays_inside"
CASES = WHOLE + "each_allowed_subset_has_a_case_with_the_budget_that_is_left"

LINES = STEPS + "the_few_lines_that_are_kept_are_as_high_as_all"
BLOCKS = "logistic/test_blocks.py::test_"
SORT, ATTEMPT = BLOCKS + "the_greedy_choice_equals_a_sort", BLOCKS + "an_attempt_is_the_bound_of_its_own_terms"
SIDES = "logistic/test_solver.py::test_each_side_has_its_own_bound"

_LISTED = [
    ("G1 One copy of a point flips at a time", "points", "self.budget * heaviest", "heaviest", GAINS),
    ("G2 A fall has the vector of a rise", "solver", "np.tile([FALL, RISE], len", "np.tile([RISE, RISE], len", SIDES),
    ("G3 A fall has the curve of a rise", "cells", "[:, None] * SIGNS", "[:, None] * SIGNS**2", CELLS),
    ("G4 The secant slope is least at the far end", "cells", "max(m_near, m_far)", "m_far", CELLS),
    ("G4 The secant slope never grows", "cells", " - drop * (1 + PAD)", "", CELLS),
    ("G5 Energy beyond the price is free", "terms", "base + unpaid", "base", TERMS),
    ("G5 A fall has the lines of a rise", "envelope", "(1 - 2 * side) * secant", "secant", TERMS),
    ("G5 A line that is nearly hidden is dropped", "envelope", "own + PAD *", "own - 1e-3 *", LINES),
    ("G5 The lines have only the least secant", "envelope", "2 + (corner >> 1)", "2", LINES),
    ("G5 What a ceiling cuts off is lost", "terms", "_SURPLUS) + beyond", "_SURPLUS)", TERMS),
    ("G6 Groups have no budget", "largest", "min(cap, budget) for", "budget for", GAINS),
    ("G6 A list is pruned too far", "largest", "above + equal < cap:", "above + equal < cap // 2:", SORT),
    ("G6 Ties are pruned", "largest", "cut if place < cap else 0", "0", SORT),
    ("G7 The drift leaves out the points", "region", "times(widest, widest)", "0 * widest", POOR_FIT),
    ("G8 The energy leaves out the gradient", "region", "case.residual_upper, self.drift_upper", "0.0, 0.0", POOR_FIT),
    ("G9 The gradient moves no score", "attempts", "plus(leaks, missed)", "missed", POOR_FIT),
    ("G9 The direction is exact", "attempts", "plus(leaks, missed)", "leaks", STEPS + "a_poor_direction_is_paid_for"),
    ("G9 The pulls are exact", "region", "gamma(points.rows.shape[1] + 2)", "0.0", ROUNDED),
    ("G9 The tangent is not lifted", "attempts", "totals + lifts", "totals", POOR_FIT),
    ("G9 All blocks have one rate", "attempts", "multipliers[block]", "multipliers[0]", ATTEMPT),
    ("G10 The factor has the wrong sign", "definite", "one / read(diagonal", "(0.0 - one) / read(diagonal", ATTEMPT),
    ("G10 The Gram matrix is exact", "definite", "width * errors * errors", "0 * errors", DEFINITE),
    (
        "G10 Cholesky's method is exact",
        "definite",
        "pivots * (1 - 2 * (width + 1) * gamma(width + 5)) - FLOOR",
        "diagonals.mid - matrices.diagonals()",
        STEPS + "rounding_never_passes_a_singular_matrix_for_definite",
    ),
    ("G11 One point inside confirms a guess", "region", "< self.ends).all()", "< self.ends).any()", PROVED),
    ("G11 A guess is adopted unproved", "cover", " and region.proved", "", PROVED),
    ("G12 Any parent will do", "region", " and parent.proved", "", PROVED),
    ("G13 A case has no offset", "cover", "vectors, offsets, targets", "vectors, 0 * offsets, targets", INSIDE),
    ("G13 A case has too little budget", "cover", "- len(flipped)", "// (1 + 2 * len(flipped))", CASES),
    ("G14 The first unsafe budget counts as safe", "outer_bound", "argmin(axis=1) - 1", "argmin(axis=1)", INSIDE),
]
ERRORS = [Planted(name, f"core/logistic/{file}.py", *rest) for name, file, *rest in _LISTED]
