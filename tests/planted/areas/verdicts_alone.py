"""Errors in the summaries that give a verdict without a pass over the rows."""

from tests.planted import Planted

SKETCH, TESTS = "core/ridge/labels/sketch.py", "engine/test_verdicts_alone.py::"
BETWEEN = f"{TESTS}test_the_summaries_hold_the_true_movement_between_them"
REACHED = f"{TESTS}test_the_ceiling_is_all_but_reached_where_a_few_gains_are_equal_and_the_rest_small"

ERRORS = [
    Planted("The ceiling leaves out the mean square", SKETCH, "above(count * centre + ", "above(", REACHED),
    Planted("Equal rows count once", SKETCH, "fit.training.counts[rows].astype(float)", "np.ones(len(rows))", REACHED),
    Planted("A row offers its last move, not its largest", SKETCH, "np.maximum.at(", "np.put(", REACHED),
    Planted("A floor from too many moves", SKETCH, ".choice(self._count)", ".choice(2 * self._count)", BETWEEN),
    Planted(
        "One side that holds is enough",
        "core/ridge/labels/verdicts_alone.py",
        "| ~margins.applies).all(axis=1)",
        "& margins.applies).any(axis=1)",
        f"{TESTS}test_both_sides_must_hold",
    ),
]
