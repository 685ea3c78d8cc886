"""The loss of each term of docs/reference/certificate-logistic.md from the checker."""

from tests.planted import Planted

STEPS = "certificate/test_logistic_steps.py"
PAGE = "certificate/test_logistic_page.py"
FORGERIES = " ".join(
    f"certificate/test_logistic.py::test_{name}"
    for name in (
        "a_case_cannot_stand_in_for_another",
        "a_cover_serves_only_its_own_budget",
        "a_witness_keeps_to_the_caps",
        "forgeries_are_rejected",
    )
)

LOSSES = {
    "logistic_fit": [
        ("a short Taylor sum", "range(bits // 12, 0, -1)", "range(bits // 24, 0, -1)"),
        ("a factor forgets the matrix's error", "(2 * self.pivot + error)", "2 * self.pivot"),
        ("a solution forgets the matrix's error", "self.error * sum(map(abs, w)) + 1", "1"),
        ("the drift is the residual", "(self.residual / (1 - self.residual * self.hessian.longest))", "self.residual"),
        ("a shared Hessian is taken whole", " * 1024 / share", ""),
    ],
    "logistic_bound": [
        ("the secant is least at the far end", "max(m_near, m_far)", "m_far"),
        ("flips leave nothing unpaid", "    if far <= price:\n        return paid", "    if far:\n        return paid"),
        ("the drift has no flips", " + energy)[1]", ")[1]"),
        ("the drift misses the residual", " + centre.residual  # G7", ""),
        ("one flip at a point", "self.budget * self.heaviest.get(slot, 0)", "self.heaviest.get(slot, 0)"),
        ("a first cell may be unpaid", "max(CELL_CUTS[1], stated[slot])", "stated[slot]"),
        ("the root is too small", "1 + 4 * most / square", "1 + 5 * most / square"),
        ("a ceiling has no surplus", "return surplus * self.unit**5", "return 0 * self.unit"),
        ("the ellipsoid misses the residual", " + self.centre.residual * self.drift\n", "\n"),
        ("a bound misses the residual", "centre.residual * (centre.hessian.length(x) + missed) + ", ""),
        ("flips pay no price", "pull + 1 + price for", "pull + 1 for"),
        ("any guess confirms itself", "all(map(int.__le__, reach, ends))", "True"),
    ],
    "logistic": [
        ("cases may repeat", "listed == sorted(subsets)", "True"),
        ("a witness has no radius", " - fit.radius(self.x)", ""),
        ("a witness has no caps", "min(self.flippable.room(rows).values(), default=0) >= 0", "True"),
        ("a cover serves any budget", "min(at_most, self.budget)", "at_most"),
    ],
}

TESTS = {"logistic_fit": STEPS, "logistic_bound": f"{PAGE} {STEPS}", "logistic": FORGERIES}

ERRORS = [
    Planted(name, f"certificate/checker/{part}.py", text, planted, TESTS[part])
    for part, losses in LOSSES.items()
    for name, text, planted in losses
]
