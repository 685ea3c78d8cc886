"""Kernel ridge regression with wrong labels.

The *points* are the distinct rows of features that have weight, as floats. M holds the total weight at each. K holds
the kernel's values among them, and k those with one decision, each as `Kernel` computes it. The fit to any targets y
has A θ = ȳ, where A = K + λM⁻¹ and ȳ is the mean target at each point, and the score is k·θ.

A proof is any vector z. With the residual ρ = k − A M z, the score is Σᵢ Wᵢyᵢz(i) + ρ·θ, where z(i) belongs to the
point of row i. The sum is linear in the labels. The rest is at most n·max|ρ|·max|y|/σ, for n points and σ ≤ A's least
eigenvalue.

The true values of each kernel form a positive semidefinite matrix. For d columns and the degree p, which is 1 unless
the kernel is polynomial, a computed value is within γ·√(KₓₓKₜₜ) of the true one, where γ is the relative error of 2p(d
+ 70) roundings (verifier's docs/proofs/kernel-ridge.md, K3). So σ = λ/max M − γ·trace K will do, less 2⁻⁴⁰⁰ for
underflow.
"""

import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

from .claims import Claim, Finding
from .errors import LabelErrors
from .labels import LabelProver
from .model import Data, Design, Model, dot
from .question import Subject
from .reading import MAX_CELLS, MAX_INFLUENCE_BITS, Exact, at, choice, fields, need, number, vector, whole
from .ridge import ExactInfluence, Fit, Influence
from .setting import PROVERS, Setting

MAX_POINTS = 2000
MAX_KERNEL_VALUE = 2.0**160
LN2_PARTS = float.fromhex("0x1.62e42feep-1"), float.fromhex("0x1.a39ef35793c76p-33")
EXP_SERIES = [1 / math.factorial(power) for power in range(13, -1, -1)]


def exp_of_minus(size: float) -> float:
    """exp(−size) to a relative error of 2⁻⁴⁶, or 0 below 2⁻³⁶⁰. A library's would differ between machines."""
    x = -min(size, 700.0)
    doublings = math.floor(x * 1.4426950408889634 + 0.5)
    rest, series = (x - doublings * LN2_PARTS[0]) - doublings * LN2_PARTS[1], 0.0
    for coefficient in EXP_SERIES:
        series = series * rest + coefficient
    value = math.ldexp(series, doublings)
    return value if value >= 2.0**-360 else 0.0


def as_float(value: Exact, least: float, most: float, name: str) -> float:
    need(-1e308 <= value <= 1e308 and least <= float(value) <= most, f"{name} must be from {least:g} to {most:g}")
    return float(value)


class Kernel:
    def __init__(self, value: Any) -> None:
        name, gamma, degree, coef0 = fields(value, "name gamma degree coef0")
        self.name, self.degree = choice(name, ("rbf", "laplacian", "polynomial"), "the kernel"), 1
        self.gamma = as_float(number(gamma), 1e-40, 1e40, "gamma")
        if name == "polynomial":
            self.degree, self.coef0 = whole(degree, "degree", 21), as_float(number(coef0), 0, 1e40, "coef0")
            need(self.degree, "degree must be at least 1")
        else:
            need(degree is None and coef0 is None, "degree and coef0 are for the polynomial kernel")
        more = f", degree {degree} and coef0 {coef0}" * (name == "polynomial")
        self.words = f"Its kernel is {name}, with gamma {gamma}{more}, and its values are those computed in float64."

    def values(self, row: Sequence[float], columns: Sequence[Sequence[float]], count: int) -> list[float]:
        """With the first `count` points. Each operation is one of float64, in this order; `sum` would round less."""
        sums = [0.0] * count
        for own, others in zip(row, columns, strict=True):
            pairs = zip(sums, others, strict=False)
            if self.name == "rbf":
                sums = [total + (own - other) * (own - other) for total, other in pairs]
            elif self.name == "laplacian":
                sums = [total + abs(own - other) for total, other in pairs]
            else:
                sums = [total + own * other for total, other in pairs]
        if self.name != "polynomial":
            return [exp_of_minus(self.gamma * total) for total in sums]
        powers = bases = [self.gamma * total + self.coef0 for total in sums]
        for _ in range(self.degree - 1):
            powers = list(map(operator.mul, powers, bases))
        need(all(abs(power) <= MAX_KERNEL_VALUE for power in powers), "a kernel value is past the format's limit")
        return powers


def float_row(design: Design, row: int, width: int) -> tuple[float, ...]:
    found = [0.0] * width
    for column, cells in design.numbers.items():
        found[column] = as_float(cells[row], -MAX_KERNEL_VALUE, MAX_KERNEL_VALUE, "a feature")
    for columns in design.ones:
        found[columns[row]] = 1.0
    return tuple(found)


def standard(column: Sequence[float], masses: list[float]) -> tuple[float, float]:
    """The mean and the standard deviation, with each sum rounded once."""
    whole_mass = math.fsum(masses)
    parts = [mass / whole_mass for mass in masses]
    centre = column[0] if len(set(column)) == 1 else math.fsum(map(operator.mul, parts, column))
    squares = [(cell - centre) * (cell - centre) for cell in column]
    return centre, math.sqrt(math.fsum(map(operator.mul, parts, squares))) or 1.0


def binary(rows: list[list[float]]) -> tuple[int, list[list[int]]]:
    """A power of two, and the floats multiplied by it."""
    bits = max(53 - math.frexp(min(filter(None, map(abs, row)), default=1.0))[1] for row in rows)
    scale = 1 << max(bits, 0)
    return scale, [[top * scale // bottom for top, bottom in map(float.as_integer_ratio, row)] for row in rows]


class KernelFit(Fit):
    """To `Fit`, the design has a column of zeros and ones for each point. The points are in rising order."""

    def __init__(self, model: Model, kernel: Kernel, errors: LabelErrors) -> None:
        design, self.kernel, self.ridge = model.data.design, kernel, model.ridge
        need(len(model.weights) * len(model.names) <= MAX_CELLS, "rows times columns is past the format's limit")
        rows = [float_row(design, row, len(model.names)) if weight else () for row, weight in enumerate(model.weights)]
        points = sorted(set(filter(None, rows)))
        need(len(points) <= MAX_POINTS, f"the limit for kernel ridge is {MAX_POINTS} distinct rows of features")
        places = {point: place for place, point in enumerate(points)}
        point_of = [places[row] if row else 0 for row in rows]
        super().__init__(Data(Design({}, [point_of]), model.weights, model.labels), [0] * len(points), errors)
        self.totals = [self.column_times(place, self.masses) for place in range(len(points))]  # M, times weight_scale
        masses = [as_float(Fraction(total, self.weight_scale), 1e-30, 1e30, "a weight") for total in self.totals]
        self.standards = [
            standard(column, masses) if model.standardize and place in design.numbers else (0.0, 1.0)
            for place, column in enumerate(zip(*points, strict=True))
        ]
        self.points = list(map(self.placed, points))
        self.columns = list(zip(*self.points, strict=True))
        ends = (map(operator.add, self.labels, steps) for steps in (self.lows, self.highs))
        self.largest_target = (
            2 if model.classes else Fraction(max(max(map(abs, end)) for end in ends), self.label_scale)
        )

    def placed(self, row: Sequence[float]) -> list[float]:
        return [(cell - centre) / spread for cell, (centre, spread) in zip(row, self.standards, strict=True)]

    def prepare(self, advance: Callable[[], None]) -> None:
        triangle = []
        for place, point in enumerate(self.points):
            triangle.append(self.kernel.values(point, self.columns, place + 1))
            advance()
        self.scale, lower = binary(triangle)
        self.matrix = [row + [later[place] for later in lower[place + 1 :]] for place, row in enumerate(lower)]
        roundings, trace = 2 * self.kernel.degree * (len(self.columns) + 70), sum(row[-1] for row in lower)
        defect = Fraction(roundings * trace, (2**53 - roundings) * self.scale) + Fraction(1, 2**400)
        self.least = self.ridge * Fraction(self.weight_scale, max(self.totals)) - defect
        need(self.least > 0, "the penalty is lost in the rounding of the kernel's values")

    def influence(self, proof: Any, x: Sequence[Exact], complaint: str) -> Influence:
        """Any vector z is a proof, with the radius that its residual allows."""
        z, denominator = vector(proof, len(self.points))
        bits = max(len(z) ** 2, len(self.weights)) * max(map(int.bit_length, z))
        need(bits <= MAX_INFLUENCE_BITS, "its proof's length times the size of the fit is past the format's limit")
        row = self.placed([as_float(cell, -1e308, 1e308, "a feature") for cell in x])
        k_scale, [k] = binary([self.kernel.values(row, self.columns, len(self.points))])
        pulls, unit = list(map(operator.mul, self.totals, z)), Fraction(1, denominator)
        factors = Fraction(1, k_scale), -unit / (self.scale * self.weight_scale), -unit * self.ridge
        common = math.lcm(*(factor.denominator for factor in factors))
        multiples = [int(factor * common) for factor in factors]
        terms = zip(k, (dot(line, pulls) for line in self.matrix), z, strict=True)
        residual = Fraction(max(abs(dot(multiples, each)) for each in terms), common)
        products = self.times(z)
        found = ExactInfluence(self, unit, products, list(map(operator.mul, self.masses, products)))
        found.radius = len(z) * residual * self.largest_target / self.least
        return found


class KernelProver(LabelProver):
    FAMILY = "kernel ridge"
    SINCE_VERSION = 2
    fit: KernelFit

    def __init__(self, setting: Setting) -> None:
        model, self.passed_over = setting.model, False
        need(model.names and not model.intercept, "kernel ridge has features, and no intercept")
        need(setting.question.of_rows and not setting.evidence, "kernel ridge has neither contrasts nor evidence")
        super().__init__(setting)
        [errors] = setting.errors
        assert isinstance(errors, LabelErrors)
        with at("model"):
            kernel = Kernel(setting.top["model"].get("kernel"))
            self.fit = KernelFit(model, kernel, errors)
        model.words.insert(1, kernel.words)
        self.steps = len(self.fit.points)

    def prepare(self, advance: Callable[[], None]) -> None:
        self.fit.prepare(advance)

    def judge(self, proof: dict[str, Any], subject: Subject) -> Callable[[Claim], Finding]:
        return super().judge({"w": fields(proof, "z")[0]}, subject) if proof else self.pass_over

    def pass_over(self, claim: Claim) -> Finding:
        numbers, claim.numbers = claim.numbers, {}
        need(claim.verdict == "unknown", "it has no proof")
        self.passed_over |= bool(numbers)
        return claim.undetermined("its score and range are NOT VOUCHED FOR" if numbers else "nothing is claimed")

    def caveats(self) -> list[str]:
        return ["The score and the range of a claim that is marked below may be false."] * self.passed_over


PROVERS["kernel-ridge"] = KernelProver
