"""The loss of a term or a check in each step of docs/proofs/logistic-fit.md."""

from tests.planted import Planted

ELEMENTARY = "core/arithmetic/elementary.py"
GRAMS, FIT, FLIPS, REFITS, EVIDENCE, ENUMERATION, SOLVER = (
    f"core/logistic/{name}.py" for name in ("grams", "fit", "flips", "refits", "evidence", "enumeration", "solver")
)
GRADIENTS, DESIGN = "core/logistic/gradients.py", "core/logistic/design.py"
OF_FUNCTIONS, OF_FIT, OF_REFITS, OF_SOLVER = (
    f"logistic/test_{name}.py" for name in ("elementary", "fit", "refits", "solver")
)
OF_ENDS = f"{OF_SOLVER}::test_the_attained_ends_are_those_of_scikit_learn"
OF_TIES = f"{OF_SOLVER}::test_a_tie_is_never_decided"
OF_DEPTH = f"{OF_SOLVER}::test_enumeration_that_stops_short_of_the_budget_only_raises_the_bracket"
OF_SEPARATION = f"{OF_SOLVER}::test_flips_that_separate_the_classes_are_named"

ERRORS = [
    Planted("F1: ln 2 has one part", ELEMENTARY, " - doublings * LN2_LOW", "", OF_FUNCTIONS),
    Planted("F1: the polynomial is short", ELEMENTARY, "range(13, -1, -1)", "range(10, -1, -1)", OF_FUNCTIONS),
    Planted("F2: a tail cancels", ELEMENTARY, "rarer = odds * likelier", "rarer = 1 - likelier", OF_FUNCTIONS),
    Planted("F2: the argument's error is linear", ELEMENTARY, "reach * (1 + reach)", "reach", OF_FUNCTIONS),
    Planted("F3: the library's logarithm is believed", ELEMENTARY, "excess * (1 + excess)", "0 * excess", OF_FUNCTIONS),
    Planted("F3: a cut-off is rational", "core/logistic/cutoff.py", "float(threshold.radius[0])", "0.0", OF_FUNCTIONS),
    Planted("F4: sums are exact", GRAMS, "gamma(count + _INPUT_ROUNDINGS) * sizes + ", "", OF_FIT),
    Planted("F4: weights are exact", GRAMS, " + weights.radius", "", OF_FIT),
    Planted(
        "F4: a rare column has no square",
        DESIGN,
        "later + np.uint64(1)",
        "later",
        "logistic/test_blocks.py::test_products_and_gram_matrices",
    ),
    Planted(
        "F5: a row's length is exact",
        FIT,
        "(block @ factor) + rounding",
        "(block @ factor)",
        f"{OF_FIT}::test_the_length_of_a_row_survives_cancellation",
    ),
    Planted("F5: the computed fit is the fit", FIT, "(vectors), self.drift_upper)", "(vectors), 0.0)", OF_FIT),
    Planted("F5: curvature never falls", FIT, "rest_lower(times(pull, longest))", "1.0 + 0 * pull", OF_FIT),
    Planted("F5: the gradient has no penalty", FIT, " + self.penalty * point", "", OF_FIT),
    Planted(
        "F6: any number of flips is allowed",
        FLIPS,
        "eligible & (sizes_of(sets) <= self.quota.budget)",
        "eligible",
        OF_REFITS,
    ),
    Planted("F6: any row may flip", FLIPS, "is_row & self.quota.eligible[rows]", "is_row", OF_REFITS),
    Planted("F6: a group has no budget", FLIPS, "counts > caps[", "counts > 9 + caps[", OF_REFITS),
    Planted("F6: a row may flip twice", FLIPS, "each_once & ", "", OF_REFITS),
    Planted("F6: a flip has no weight", REFITS, "sets, self.flips.pulls)", "sets, self.flips.steps)", OF_REFITS),
    Planted("F6: no leverage is lost", GRADIENTS, "place) + total)", "place))", OF_REFITS),
    Planted("F6: the curvature is the given one", REFITS, "(gradients), curvature)", "(gradients), 1.0)", OF_REFITS),
    Planted("F7: the two norms agree", REFITS, "times(stretch, own.drift_upper)", "own.drift_upper", OF_REFITS),
    Planted(
        "F8: an attained end is rounded outwards",
        EVIDENCE,
        "scores.upper(), scores.lower()",
        "scores.upper(), scores.upper()",
        OF_ENDS,
    ),
    Planted("F8: a tie is decided", EVIDENCE, "margins.decided().reshape(scores.mid.shape) & ", "", OF_TIES),
    Planted("F8: a tie is a decision", SOLVER, "~(margins.decided() & scored)", "~scored", OF_TIES),
    Planted(
        "F9: a dataset without a fit is safe", ENUMERATION, "np.where(keeps |", "np.where(~changes |", OF_SEPARATION
    ),
    Planted("F9: a size is done once it is begun", ENUMERATION, " - (not self.complete)", "", OF_DEPTH),
    Planted("F9: part of the datasets gives the range", ENUMERATION, "if self.complete:", "if True:", OF_DEPTH),
]
