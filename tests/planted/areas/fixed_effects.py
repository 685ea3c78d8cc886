"""The loss of each term of docs/proofs/fixed-effects.md, under the number of its step."""

from tests.planted import Planted

CENTRED, LOSSES, BOUND = "centred_rows_and_equations", "losses", "shares_drifts_and_scores"
SUMS, BUDGET, GAINS = "long_sums_of_options", "the_budget_is_shared_among_groups", "sums_of_gains"
ENDS = "either_end_of_a_row_may_give_the_rise"
FORBIDDEN = "a_search_that_proposes_forbidden_rows_attains_nothing"
OWN_GROUP = "columns.py::test_a_decision_whose_own_group_can_be_emptied_is_not_robust"
COLUMNS, LONE = (
    "columns.py::test_spurious_rows",
    "columns.py::test_a_row_is_not_lone_if_errors_can_join_it_or_the_guess_is_wrong",
)


def planted(name, file, text, replacement, test):
    test = test if "::" in test else f"terms.py::test_{test}"
    return Planted(name, f"core/ridge/fixed_effects/{file}.py", text, replacement, f"fixed_effects/test_{test}")


ERRORS = [
    planted(
        "E2: a decision needs no group",
        "fit",
        " & ~lacks_group",
        "",
        "absorb.py::test_a_group_that_training_lacks_has_no_score",
    ),
    planted("E3: exact sums in a group", "centred", "gamma(roundings) * ", "0 * ", CENTRED),
    planted("E3: exact means", "centred", "plus(self.means.radius.max(axis=0), read)", "read", CENTRED),
    planted(
        "E3: exact cells",
        "centred",
        "plus(self.means.radius.max(axis=0), read)",
        "self.means.radius.max(axis=0)",
        CENTRED,
    ),
    planted(
        "E3: no slack in A",
        "centred",
        "errors = times(self.slack, ",
        "errors = times(0 * self.slack, ",
        "equations_cover_the_reading_of_large_cells",
    ),
    planted("E3: no slack in a product", "centred", "dot_upper(sizes, self.slack[:-1])", "0.0", CENTRED),
    planted("E4: no share of the group", "label_greedy", "+= self.floats.shares.mid[group]", "+= 0", GAINS),
    planted("E5: an exact solution", "label_greedy", "centred.solutions.error_upper", "0 * errors", GAINS),
    planted(
        "E5: exact products",
        "label_greedy",
        "plus(errors, shares.radius",
        "plus(shares.radius",
        "influences_of_rough_rows",
    ),
    planted("E5: an exact share", "label_greedy", "errors, shares.radius, ", "errors, ", GAINS),
    planted("E7: all weight is left", "options", "np.cumsum(layers, -1) for", "np.cumsum(layers, -1) + 1 for", LOSSES),
    planted(
        "E7: a mean stays above half the least", "options", "np.maximum(-least, 0)", "np.maximum(-least / 2, 0)", LOSSES
    ),
    planted("E8: no low end", "losses", "effects * self._low, ", "effects * self._high, ", ENDS),
    planted("E8: no high end", "losses", ", effects * self._high)", ", effects * self._low)", ENDS),
    planted("E8: no fall of a mean", "losses", "down * self.falls", "0", LOSSES),
    planted("E8: no rise of a mean", "losses", "up * self.rises", "0", LOSSES),
    planted("E8: no load on a fall", "losses", "down[line, places] -= load", "pass", LOSSES),
    planted("E8: no load on a rise", "losses", "up[line, places] += load", "pass", LOSSES),
    planted(
        "E8: an emptied group has a shift",
        "options",
        "minlength=len(removable)) > 0",
        "minlength=len(removable)) < 0",
        OWN_GROUP,
    ),
    planted("E9: the budget has no price", "options", "price * self.budget + ", "", BUDGET),
    planted("E9: an exact total", "options", "above(least, self.budget + 8)", "least", BUDGET),
    planted(
        "E10: no shift in a square",
        "losses",
        "plus(options.sums_upper(squares), crossed)",
        "options.sums_upper(squares)",
        LOSSES,
    ),
    planted("E10: a lesser ratio", "removal_bound", "ratios.max()", "ratios.min()", BOUND),
    planted("E10: exact solutions", "removal_bound", "times(solved.error_upper, losses.norm_upper())", "0.0", BOUND),
    planted("E11: no share in the drift", "removal_bound", "rest_lower(self.share)", "np.float64(1)", BOUND),
    planted("E11: no misfit in the drift", "removal_bound", "plus(self._misfit_norm, ", "plus(0.0, ", BOUND),
    planted(
        "E11: no shift in the norm",
        "losses",
        "times(options.sums_upper(fit.lengths_upper), self._shifts)",
        "0.0",
        LOSSES,
    ),
    planted("E11: no stretch", "losses", "stretch_upper(fit.inverse)", "1.0", LOSSES),
    planted("E11: the box goes one way", "losses", "self.rise_upper(-axes)", "0", LOSSES),
    planted("E12: no misfit in a score", "removal_bound", "plus(misfits, times", "plus(times", BOUND),
    planted("E12: an exact direction", "removal_bound", "times(errors, self.drift)", "0.0", BOUND),
    planted(
        "E12: no slopes in the quick bound", "removal_bound", "self.slopes_upper(centred), shifts", "shifts", BOUND
    ),
    planted(
        "E12: no shift in the quick bound",
        "removal_bound",
        "self.slopes_upper(centred), shifts",
        "self.slopes_upper(centred)",
        BOUND,
    ),
    planted("E13: rows do not move", "removal_bound", "self._hold_rows_to(self.movements)", "pass", BOUND),
    planted("E14: exact effects", "losses", "times(errors, self._total_upper)", "0.0", LOSSES),
    planted("E14: exact sums", "options", "gamma(self.count + 1)", "0.0", SUMS),
    planted(
        "E14: an exact weight is left", "options", "gamma(np.append(self.data.sizes, 0)[self.group] + 4)", "0.0", SUMS
    ),
    planted("E15: no shift in the equations", "refit", " + _transposed(sums) @ shifts", "", BOUND),
    planted("E15: the offset stays", "refit", " - moved[:, -1]", "", BOUND),
    planted("E15: the vector stays", "refit", " + moved[:, :-1]", "", BOUND),
    planted(
        "E15: an emptied group has a score",
        "refit",
        "touched[~is_left & (touched != NO_GROUP)]",
        "[]",
        "a_refit_that_empties_the_scores_own_group_proves_nothing",
    ),
    planted("E15: a row may go twice", "removals", "len(rows) == len(np.unique(rows)) and ", "", FORBIDDEN),
    planted("E15: any number may go", "removals", "<= self._budgets).all()", ">= 0).all()", FORBIDDEN),
    planted("E17: no score needs a lone row", "levels", "(self._sizes == 0) > 0", "(self._sizes == 0) < 0", OWN_GROUP),
    planted(
        "E18: the rest has a rounded load",
        "levels",
        "found[line] = ",
        "_ = ",
        "the_load_of_the_level_without_a_dummy_is_exact",
    ),
    planted("E19: others may share the vector", "lone_rows", " & (training.counts @ touched == 1)", "", LONE),
    planted(
        "E19: added rows are ignored", "lone_rows", "is_lone &= ~self._touched(directions).any(axis=0)", "pass", LONE
    ),
    planted(
        "E19: no score needs a lone row",
        "lone_rows",
        "self._touched(design).any(axis=1)",
        "self._touched(design).sum(axis=1) < 0",
        OWN_GROUP,
    ),
    planted("E20: no variance", "ungrouped", " if is_scaled else ", " if False else ", COLUMNS),
    planted("E20: the intercept is penalised", "ungrouped", "int(training.intercept)", "0", COLUMNS),
]
