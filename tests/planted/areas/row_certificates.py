"""The loss of each term of docs/reference/certificate-rows.md from the checker."""

from tests.planted import Planted

BOUND = "certificate/test_drift.py::test_the_drift_the_terms_and_the_scores"
REFIT = "certificate/test_drift.py::test_a_rounded_refit_encloses_the_exact_score"

LOSSES = {
    "lengths": [("no allowance for η", "root_above(1 / (1 - Fraction(defect, inverse.denominator)))", "1")],
    "drift": [
        ("no misfit in the drift", "self.lengths.of(self.misfit) * size + ", ""),
        ("no misfit in a score", " + exact_dot(direction.p, self.misfit)", ""),
        ("no push", "(self.energy(size) + self.added.push)", "self.energy(size)"),
        ("no labels in the drift", "return self.pull * size", "return 0 * size"),
        ("labels only rise", "(z * self.lows).paired(max, z * self.highs)", "z * self.highs"),
        ("removed rows have no leverage", "(lengths * size + abs(r))", "abs(r)"),
        ("removed rows do not move", "abs(z) * lengths * self.drift.size - z * r", "z * r * -1"),
    ],
    "noise": [
        ("noise has no share", "pull * size + share * size**2", "pull * size"),
        ("noise misses the residuals", "each.with_residuals + each.size * others", "each.size * others"),
        ("no labels in the noise's energy", "others = self.label_size + sum(abs(", "others = sum(abs("),
        ("no coefficient in the noise's pull", "pull += sum(", "pull += 0 * sum("),
        ("no labels in the noise's rise", "self.label_size + sum(moved)", "sum(moved)"),
        ("sources do not meet", " + sum(moved) - own", ""),
        ("a source does not meet itself", " + opposite * source.size", ""),
        ("noise misses the movements", "source.pull * self.drift.size + ", ""),
    ],
    "additions": [
        ("added rows forget the other errors", "missed + multiplier * self.drift.pull", "missed"),
        ("only the highest corner", "max(sum(map(max, choices)), -sum(map(min, choices)))", "sum(map(max, choices))"),
    ],
    "near_refits": [
        ("removals leave the floor whole", " - self._removed_share(before, after, rows)", ""),
        ("shifts count once", "2 * self._shifted_share", "self._shifted_share"),
    ],
}

ERRORS = [
    Planted(name, f"certificate/checker/{part}.py", text, planted, REFIT if part == "near_refits" else BOUND)
    for part, losses in LOSSES.items()
    for name, text, planted in losses
]
