"""The loss of each check that a proposed dataset is allowed."""

from tests.planted import Planted

PROPOSALS = "core/ridge/beyond_labels/proposals.py"
DOMAIN = "core/ridge/beyond_labels/domain.py"
QUOTA = "core/quota.py"
TESTS = "beyond/test_proposals.py"

ERRORS = [
    Planted("Whether a dataset is allowed is ignored", PROPOSALS, "better = allowed & ", "better = ", TESTS),
    Planted("A cell may be at both ends", PROPOSALS, "(proposal.falls & proposal.rises) | ", "", TESTS),
    Planted("A removed row may also be changed", PROPOSALS, " | (moved & removed[:, None])", "", TESTS),
    Planted("Any cells may change", PROPOSALS, "model.quota.allows(np.asarray(rows))", "True", TESTS),
    Planted(
        "Any number of rows may be removed",
        PROPOSALS,
        "model.quota.allows(removed & model.quota.eligible)",
        "True",
        TESTS,
    ),
    Planted("An ineligible row may be removed", PROPOSALS, " & ~unclaimed.any(axis=1)", "", TESTS),
    Planted("Rows may come from any domain", PROPOSALS, "batch.domain in table.additions and ", "", TESTS),
    Planted("There may be any number of batches", PROPOSALS, " and len(own) <= MOST_BATCHES", "", TESTS),
    Planted("Copies may be fractions", PROPOSALS, "np.rint(batch.copies)", "batch.copies", TESTS),
    Planted("Copies may be negative", PROPOSALS, "np.abs(np.rint(batch.copies))", "np.rint(batch.copies)", TESTS),
    Planted("Each batch has the whole budget", PROPOSALS, "np.sum(own, axis=0)", "batch.copies", TESTS),
    Planted("A quota has no budget", QUOTA, "(chosen.sum(axis=-1) <= self.budget) & ", "", TESTS),
    Planted("A quota takes ineligible rows", QUOTA, " & ~(chosen & ~self.eligible).any(axis=-1)", "", TESTS),
    Planted("A group has no budget", QUOTA, "chosen[..., rows].sum(axis=-1) <= cap", "True", TESTS),
    Planted("An added number may exceed its range", DOMAIN, " & (points <= self.high)", "", TESTS),
    Planted("An added label may lie between classes", DOMAIN, "inside |= self.is_continuous & ", "inside |= ", TESTS),
    Planted("An added row may have two levels", DOMAIN, " & (levels.sum(axis=1, keepdims=True) == 1)", "", TESTS),
    Planted("An added row may have part of a level", DOMAIN, "((levels == 0) | (levels == 1)) & ", "", TESTS),
]
