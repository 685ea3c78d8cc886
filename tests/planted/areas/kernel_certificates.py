"""The loss of each term of docs/reference/certificate-kernel.md from the checker."""

from tests.planted import Planted

LOSSES = [
    ("the radius is for one point", "len(z) * residual", "residual"),
    ("the radius forgets the targets", " * self.largest_target / self.least", " / self.least"),
    ("the targets cannot move", "for steps in (self.lows, self.highs)", "for steps in (self.lows,)"),
    ("the eigenvalue forgets the masses", "Fraction(self.weight_scale, max(self.totals))", "1"),
    ("the eigenvalue forgets the rounding", " - defect\n", "\n"),
]

ERRORS = [
    Planted(name, "certificate/checker/kernel.py", text, planted, "kernel_ridge/test_certificates.py")
    for name, text, planted in LOSSES
]
