"""The loss of each term and each check behind `together` and `parity`."""

from tests.planted import Planted

BOUND, CHOICES, CELLS = "core/joint/bound.py", "core/joint/choices.py", "core/joint/cells.py"
DECISIONS, REFITS, PARITY = "core/joint/decisions.py", "core/joint/refits.py", "core/joint/parity.py"
RIDGE, LOGISTIC, API = "core/joint/ridge.py", "core/joint/logistic.py", "api/joint.py"


def part(test):
    return f"joint/test_bound.py::{test}"


def question(test):
    return f"joint/test_questions.py::{test}"


SOUND, SETS = (
    part("test_any_multipliers_give_a_sound_bound_and_good_ones_a_low_one"),
    part("test_sets_are_listed_allowed_and_chosen_as_the_budgets_say"),
)
GRID, FORBIDDEN = (
    part("test_cells_are_those_that_a_fine_grid_meets"),
    part("test_a_search_that_proposes_forbidden_sets_attains_nothing"),
)
EXACT = "joint/test_enumeration.py::test_small_instances_are_exact"
ENCLOSED = "joint/test_enumeration.py::test_the_bound_and_the_search_enclose_the_truth"
CURVED = "joint/test_logistic.py::test_each_datasets_movements_are_within_the_gains_of_its_case"
UNSCORED = question("test_a_case_without_a_score_may_go_either_way")

ERRORS = [
    Planted("Events cost nothing if they do not happen", BOUND, "if_not.sum() + ", "", SOUND),
    Planted("Events cost no more if they happen", BOUND, "extra.sum() + ", "", SOUND),
    Planted("The shared gains are left out", BOUND, "common + ", "", SOUND),
    Planted("An event's own gains are left out", BOUND, "plus(own, -events.needs)", "-events.needs", SOUND),
    Planted(
        "A scale may be negative",
        BOUND,
        " and (scales >= 0).all()",
        "",
        part("test_multipliers_that_are_no_such_thing_prove_nothing"),
    ),
    Planted(
        "A top sum is not rounded up",
        CHOICES,
        "above(sums, moves.shape[1] + 2)",
        "sums",
        part("test_a_top_sum_covers_its_rounding"),
    ),
    Planted(
        "Equal rows count once in a top sum",
        CHOICES,
        "moves, self.counts[moves], cap)",
        "moves, np.ones_like(moves), cap)",
        SETS,
    ),
    Planted("A set may exceed the budget", CHOICES, "len(chosen) > self.budget or ", "", SETS),
    Planted("A set may repeat a row", CHOICES, "(copies <= self.counts).all() and ", "", SETS),
    Planted("A set may exceed a group's budget", CHOICES, " and (in_groups <= self.caps).all()", "", SETS),
    Planted("Enumeration skips equal rows", CHOICES, "(added + (copies == self.counts[added]))", "(added + 1)", SETS),
    Planted(
        "A move without copies crowds out its equal",
        CHOICES,
        "np.where(copies > 0, ",
        "np.where(copies >= 0, ",
        part("test_the_highest_sum_is_reached_among_tied_gains_of_repeated_rows_in_capped_groups"),
    ),
    Planted("A proposed set is not checked", DECISIONS, "not choices.allows(moves) or ", "", FORBIDDEN),
    Planted("Negative weights are not paid", DECISIONS, "own[own < 0].sum() + ", "2 * own[own < 0].sum() + ", ENCLOSED),
    Planted(
        "Staying takes a movement",
        DECISIONS,
        "-refits.margins_upper[owners, 1 - sides]",
        "refits.margins_upper[owners, 1 - sides]",
        ENCLOSED,
    ),
    Planted(
        "An unbounded event never happens",
        DECISIONS,
        " + np.abs(own[unbounded]).sum()",
        "",
        question("test_fractions_decide_where_floats_prove_nothing"),
    ),
    Planted(
        "A decision at the budget is robust", DECISIONS, "[self._first] <= budget", "[self._first] < budget", ENCLOSED
    ),
    Planted(
        "The first case stands for all",
        DECISIONS,
        "max(case.upper for case in self.cases)",
        "min(case.upper for case in self.cases)",
        part("test_the_bound_takes_every_case_and_each_constant"),
    ),
    Planted(
        "The constant of a movement is dropped",
        DECISIONS,
        "-plus(-margins, case.constants)",
        "margins",
        part("test_the_bound_takes_every_case_and_each_constant"),
    ),
    Planted("A tie is a change", REFITS, "excess > 0 if strict else excess >= 0", "excess >= 0", EXACT),
    Planted("A tie is no change", REFITS, "excess > 0 if strict else excess >= 0", "excess > 0", EXACT),
    Planted(
        "Amounts go to their ends only",
        REFITS,
        "if len(reached) > 1 else",
        "if False else",
        question("test_an_amount_may_do_most_part_of_the_way"),
    ),
    Planted(
        "Elimination forgets strictness",
        CELLS,
        "floor.strict or ceiling.strict",
        "floor.strict and ceiling.strict",
        GRID,
    ),
    Planted("An unknown decision never changes", "core/joint/together.py", "upper + unknown", "upper", UNSCORED),
    Planted("Unknown decisions go one way", PARITY, '[end == "upper", end == "lower"]', "[0, 0]", UNSCORED),
    Planted(
        "A crossing rests on unknown decisions",
        PARITY,
        'counts + self._unknown(ENDS[end == "lower"])',
        "counts",
        question("test_a_crossing_must_not_rest_on_a_case_without_a_score"),
    ),
    Planted(
        "A cut holds at larger budgets",
        PARITY,
        " and each.cut.budget >= budget",
        "",
        question("test_the_ladder_widens_from_the_given_ratio_and_agrees_with_the_bracket"),
    ),
    Planted("A cut holds for the other end", PARITY, "each.end == end and ", "", ENCLOSED),
    Planted(
        "An estimator has no error",
        API,
        "answer.fitted.agreement.room(",
        "0 * answer.fitted.agreement.room(",
        question("test_an_estimator_is_given_room_for_its_solvers_error"),
    ),
    Planted(
        "An estimator decides ties exactly",
        REFITS,
        "doubts is None and ",
        "",
        question("test_for_an_estimator_a_tie_is_left_open"),
    ),
    Planted(
        "A fall has the gains of a rise", RIDGE, "np.where(sides == RISE, 1.0, -1.0)", "np.ones(len(sides))", ENCLOSED
    ),
    Planted("A logistic fall has the gains of a rise", LOGISTIC, " * SIGNS[sides, None]", "", CURVED),
    Planted("A logistic move has another's gains", LOGISTIC, "flips.rows, rows)", "flips.rows, rows)[::-1]", CURVED),
]
