"""The fit of a logistic regression, enclosed in integers. Steps with the letter F are in docs/proofs/logistic-fit.md.

The fit θ has the gradient g(θ) = Σ (Wᵢ·σ(xᵢ·θ) − Yᵢ)·xᵢ + Λθ = 0. The sum is over the points, which are the distinct
rows of features, and Yᵢ is the part of a point's weight Wᵢ that has the label 1. A proof states coefficients θ̃. Let
H be the Hessian there, and let √(xᵀH⁻¹x) be the length of x. If g(θ̃) has a length of at most ν and every point one
of at most ℓ, and νℓ < 1, then one fit exists, and x·θ is within length(x)·ν/(1 − νℓ) of x·θ̃ (F5). If every slope σ′
is at least μ ≤ 1 times that of another dataset's θ̃, the other's lengths serve, with ν/μ in place of ν (F6).

Columns are rescaled so that no entry exceeds 1, and weights so that they are integers. That changes no score. An
integer "in fine units" stands for itself divided by 2^fine.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cache, cached_property
from itertools import chain
from typing import Any, NamedTuple

from .model import Model, dot
from .reading import Exact, fields, integers, need, number, typed, vector, whole

LOGISTIC_BITS = range(32, 257)
MAX_LOGISTIC_COLUMNS = 1000
MAX_PRODUCT_BYTES = 2**30
MAX_HESSIAN_ENTRIES = 2**25  # of all fits together
SIGMOID_DOUBT = 8  # units, in σ or σ′ of a score that was itself rounded down


def decay_near_zero(exponent: int, bits: int) -> int:
    """e^−exponent for an exponent from 0 to 2⁻¹², by its Taylor sum. It is off by less than 3 units of 2^−bits."""
    one = total = 1 << bits
    for order in range(bits // 12, 0, -1):
        total = one - (total * exponent >> bits) // order
    return total


@cache
def decay_of_steps(steps: int, bits: int) -> int:
    """e^(−steps/2¹²). It is off by less than 4 units for each step."""
    if steps < 2:
        return decay_near_zero(steps << bits - 12, bits)
    return decay_of_steps(steps // 2, bits) * decay_of_steps(steps - steps // 2, bits) >> bits


def decay(exponent: int, bits: int) -> int:
    """e^−exponent for an exponent of at least 0, to within 2 units of 2^−bits. `bits` is below 2¹⁶."""
    if exponent >= bits << bits:
        return 0
    wide = bits + 32
    steps, rest = divmod(exponent << 32, 1 << wide - 12)
    return decay_of_steps(steps, wide) * decay_near_zero(rest, wide) >> wide + 32


def sigmoid(score: int, bits: int) -> int:
    """σ(score), to within 3 units of 2^−bits."""
    one, small = 1 << bits, decay(abs(score), bits)
    lesser = (small << bits) // (one + small)
    return one - lesser if score > 0 else lesser


def root_bounds(value: Exact) -> tuple[Fraction, Fraction]:
    """Below and above the square root, and equal in about 64 bits."""
    shift = max(0, 64 - (value.numerator.bit_length() - value.denominator.bit_length()) // 2)
    root = math.isqrt((value.numerator << 2 * shift) // value.denominator)
    return Fraction(root, 1 << shift), Fraction(root + (value > 0), 1 << shift)


class Scaled(NamedTuple):
    """A vector on the kept columns: `entries` times the positive `unit`."""

    entries: Sequence[int]
    unit: Fraction


class Cholesky:
    """For a symmetric matrix A whose lower triangle is within `error` of `entries`, in fine units.

    The factor L is found in integers. Each division leaves less than `pivot`, and the diagonal is first lowered by
    enough that A − LLᵀ is diagonally dominant. So A is positive definite if the factor is `complete`. There is room
    for d further rows B, with Y = B·L⁻ᵀ rounded: A bordered by B, with YYᵀ + d·pivot·I in the corner, is semidefinite
    too.
    """

    def __init__(self, entries: list[list[int]], error: int, fine: int) -> None:
        self.entries, self.error, self.fine = entries, error, fine
        self.pivot = math.isqrt(max([0, *(row[-1] for row in entries)])) + 1
        self.lines: list[list[int]] = []
        for row in entries:
            line = self.divided(row)
            rest = row[-1] - len(entries) * (2 * self.pivot + error) - dot(line, line)
            if rest <= 0:
                break
            self.lines.append([*line, math.isqrt(rest)])
        self.complete = len(self.lines) == len(entries)

    def divided(self, row: Iterable[int]) -> list[int]:
        line: list[int] = []
        for earlier, entry in zip(self.lines, row, strict=False):
            line.append((entry - dot(line, earlier)) // earlier[-1])
        return line

    def squared_length(self, x: Scaled) -> Fraction:
        """At least xᵀA⁻¹x, without the cost of `inverse`."""
        largest, size = max([1, *map(abs, x.entries)]), self.pivot**2
        line = self.divided(entry * size // largest for entry in x.entries)
        return (dot(line, line) + len(line) * self.pivot << self.fine) * (x.unit * largest / size) ** 2

    @cached_property
    def inverse(self) -> tuple[list[list[int]], Fraction]:
        """A matrix and its unit, which is at least A⁻¹ in every direction, and near to it."""
        places, size = range(len(self.lines)), self.pivot**2
        lines = [self.divided(size * (other == place) for other in places) for place in places]
        matrix = [[dot(line, other) for other in lines] for line in lines]
        for place in places:
            matrix[place][place] += len(lines) * self.pivot
        return matrix, Fraction(1 << self.fine, size**2)

    @cached_property
    def longest(self) -> Fraction:
        """At least the length of any vector with no entry beyond 1."""
        matrix, unit = self.inverse
        return sum((root_bounds(row[place] * unit)[1] for place, row in enumerate(matrix)), Fraction(0))

    def length(self, x: Scaled, doubt: Exact = 0) -> Fraction:
        """At least √(xᵀA⁻¹x), even if each entry is off by `doubt` units."""
        matrix, unit = self.inverse
        square = dot(x.entries, (dot(row, x.entries) for row in matrix))
        return (root_bounds(square * unit)[1] + doubt * self.longest) * x.unit

    def solve(self, x: Scaled) -> tuple[list[int], Fraction]:
        """Some w in fine units, and at least the length of x − A w."""
        matrix, unit = self.inverse
        over, under = (unit * x.unit).as_integer_ratio()
        w = [(dot(row, x.entries) * over << self.fine) // under for row in matrix]
        over, under = x.unit.as_integer_ratio()
        missed = [(entry * over << 2 * self.fine) // under for entry in x.entries]
        for place, row in enumerate(self.entries):
            missed[place] -= dot(row, w) + dot((later[place] for later in self.entries[place + 1 :]), w[place + 1 :])
        return w, self.length(Scaled(missed, Fraction(1, 1 << 2 * self.fine)), self.error * sum(map(abs, w)) + 1)


class LogisticPoints:
    """The points, in the order of their first rows. Rows without weight are in none.

    A pinned column is left out, because adding multiples of the null vectors to a fit makes it 0 there. So is a column
    that has a penalty and is 0 at every point, because its coefficient is 0.
    """

    def __init__(self, model: Model, pinned: Any, bits: int) -> None:
        self.model, self.bits, self.fine, self.width = model, bits, 2 * bits, len(model.names)
        self.weight_scale, [self.weights] = integers(model.weights)
        self.merge_rows()
        filled = Counter(chain.from_iterable(self.cells))
        listed = [fields(each, "column null") for each in typed(pinned, list, "pinned")]
        columns = [whole(column, "a pinned column", self.width) for column, _ in listed]
        need(columns == sorted(set(columns)), "the pinned columns must increase")
        self.nulls = [self.null_vector(null) for _, null in listed]
        for own, null in zip(columns, self.nulls, strict=True):
            need([column for column in columns if null[column]] == [own], "a null vector must pin just its own column")
        for column, penalty in enumerate(model.penalties):
            need(filled[column] or penalty or column in columns, "an empty column without a penalty must be pinned")
        self.kept = [column for column, _ in filled.most_common() if column not in columns]  # the fullest first
        need(len(self.kept) <= MAX_LOGISTIC_COLUMNS, "the number of columns is past the format's limit")
        self.slot_bytes = (self.fine + len(self.masses).bit_length() + 3) // 8 + 1
        products = sum(place * filled[column] for place, column in enumerate(self.kept, 1))
        need(products * self.slot_bytes <= MAX_PRODUCT_BYTES, "rows times columns squared is past the format's limit")
        self.cost = products + model.train.rows + len(self.kept) ** 3  # of one fit or bound, in multiplications
        self.hessian_entries = 0
        self.rescale()

    def merge_rows(self) -> None:
        """Each of `cells` has a point's entries that are not 0, times their columns' `denominators`."""
        design, columns = self.model.data.design, []
        self.denominators = [1] * self.width
        for column, values in design.numbers.items():
            self.denominators[column], [entries] = integers(values)
            columns.append(entries)
        places: dict[tuple[int, ...], int] = {}
        rows = zip(*columns, *design.ones, self.weights, strict=True)
        self.point_of = [places.setdefault(row[:-1], len(places)) if row[-1] else -1 for row in rows]
        self.cells = [
            {column: entry for column, entry in zip(design.numbers, key, strict=False) if entry}
            | dict.fromkeys(key[len(columns) :], 1)
            for key in places
        ]
        self.masses, self.positives = [0] * len(places), [0] * len(places)
        for point, weight, label in zip(self.point_of, self.weights, self.model.labels, strict=True):
            self.masses[point] += weight
            self.positives[point] += weight if label else 0

    def rescale(self) -> None:
        """Sets `rows` and `columns`: the places and the values of the entries that are not 0, in units of 2^−shift."""
        exponents, total = [], sum(self.masses)
        self.scales, self.penalties = [], []
        for column in self.kept:
            penalty = self.model.penalties[column] * self.weight_scale * self.denominators[column] ** 2
            largest = max(math.isqrt(penalty // total), *(abs(cells.get(column, 0)) for cells in self.cells))
            exponents.append(largest.bit_length())
            self.scales.append(Fraction(self.denominators[column], 1 << exponents[-1]))
            self.penalties.append(Fraction(penalty, 1 << 2 * exponents[-1]))
        self.shift = max(exponents, default=0)
        digits = sum(map(len, self.cells)) * self.shift // 8
        need(digits <= MAX_PRODUCT_BYTES, "cells times the length of the longest is past the format's limit")
        self.rows: list[tuple[list[int], list[int]]] = [([], []) for _ in self.cells]
        self.columns = []
        for place, (column, exponent) in enumerate(zip(self.kept, exponents, strict=True)):
            points = [point for point, cells in enumerate(self.cells) if column in cells]
            self.columns.append((points, [self.cells[point][column] << self.shift - exponent for point in points]))
            for point, entry in zip(*self.columns[-1], strict=True):
                self.rows[point][0].append(place)
                self.rows[point][1].append(entry)

    def null_vector(self, value: Any) -> list[int]:
        null = vector(value, self.width)[0]
        [scaled] = integers(list(map(Fraction, null, self.denominators)))[1]
        moves = any(dot(cells.values(), map(scaled.__getitem__, cells)) for cells in self.cells)
        penalised = any(entry and penalty for entry, penalty in zip(null, self.model.penalties, strict=True))
        need(not (moves or penalised), "a null vector changes a training row's score, or the penalty")
        return null

    def query(self, x: Sequence[Exact]) -> Scaled:
        [entries] = integers(x)[1]
        need(not any(dot(null, entries) for null in self.nulls), "the data does not determine its score")
        scale, [entries] = integers([x[column] * scale for column, scale in zip(self.kept, self.scales, strict=True)])
        return Scaled(entries, Fraction(1, scale))

    def times(self, w: list[int], coarser: int = 0) -> list[int]:
        """X w, rounded down to units that are 2^coarser times those of w."""
        entry, shift = w.__getitem__, self.shift + coarser
        return [dot(values, map(entry, places)) >> shift for places, values in self.rows]

    @cached_property
    def products(self) -> list[list[int]]:
        """For each entry of `columns`, its products with its row up to itself, rounded down to units of 2^−bits.

        They are packed into one integer, Σ productₗ·Bˡ with B = 256^slot_bytes, so that one sum gives a row of a
        matrix.
        """
        found: list[list[int]] = [[] for _ in self.kept]
        down, slot = 2 * self.shift, 8 * self.slot_bytes
        for places, values in self.rows:
            so_far = []
            for place, value in zip(places, values, strict=True):
                so_far.append((slot * place, value << self.bits))
                found[place].append(sum([value * other >> down << start for start, other in so_far]))
        return found

    def factored(self, masses: list[int], doubt: int = 0) -> Cholesky:
        """Of Λ + Σ massesᵢ·xᵢxᵢᵀ. The masses are in fine units, and their errors add up to at most `doubt`."""
        total, size, half = sum(map(abs, masses)), self.slot_bytes, 1 << 8 * self.slot_bytes - 1
        shift = max(0, total.bit_length() - self.bits - len(masses).bit_length())
        coarse, halves = [mass >> shift for mass in masses], 0
        entries: list[list[int]] = []
        for (points, _), products, penalty in zip(self.columns, self.products, self.penalties, strict=True):
            halves, length = (halves << 8 * size) + half, size * (len(entries) + 1)  # B/2 in each ends all borrowing
            data = (dot(map(coarse.__getitem__, points), products) + halves).to_bytes(length)
            sums = [int.from_bytes(data[end - size : end]) - half for end in range(length, 0, -size)]
            entries.append([each << shift >> self.bits for each in sums])
            entries[-1][-1] += (penalty.numerator << self.fine) // penalty.denominator
        return Cholesky(entries, 2 * (len(masses) << shift) + (total >> self.bits) + doubt + 3, self.fine)


class Optimum:
    """The fit with the labels of some rows flipped. The Hessian of `given` may spare this one's.

    Only a fit that is made without one can serve as `given`, or as the centre of intervals.
    """

    def __init__(
        self, points: LogisticPoints, flipped: Iterable[int], coefficients: Any, given: "Optimum | None" = None
    ) -> None:
        need(len(typed(coefficients, list, "coefficients")) == points.width, "each design column needs a coefficient")
        stated, fine, one = list(map(number, coefficients)), points.fine, 1 << points.fine
        self.unit = Fraction(1, one)
        self.theta = [stated[column] * one // scale for column, scale in zip(points.kept, points.scales, strict=True)]
        chances = [sigmoid(score, fine) for score in points.times(self.theta)]
        slopes = [chance * (one - chance) >> fine for chance in chances]
        residuals = [
            mass * chance - (positive << fine)
            for mass, chance, positive in zip(points.masses, chances, points.positives, strict=True)
        ]
        for row in flipped:
            residuals[points.point_of[row]] += points.weights[row] * (one if points.model.labels[row] else -one)
        gradient = [
            (dot(values, map(residuals.__getitem__, rows)) >> points.shift) + math.floor(penalty * entry)
            for (rows, values), penalty, entry in zip(points.columns, points.penalties, self.theta, strict=True)
        ]
        doubt, share = SIGMOID_DOUBT * sum(points.masses), 0
        if given is None:
            self.chances: list[int] = chances
            self.slopes: list[int] = slopes
        else:
            pairs = zip(slopes, given.slopes, strict=True)
            share = min(1024, *((own - SIGMOID_DOUBT << 10) // (other + SIGMOID_DOUBT) for own, other in pairs))
        if given is not None and share > 0:
            self.hessian: Cholesky = given.hessian
        else:
            points.hessian_entries += len(points.kept) ** 2
            need(points.hessian_entries <= MAX_HESSIAN_ENTRIES, "the fits' Hessians are past the format's limit")
            self.hessian, share = points.factored(list(map(int.__mul__, points.masses, slopes)), doubt), 1024
            need(self.hessian.complete, "the Hessian at its coefficients is not shown to be positive definite")
        self.residual = self.hessian.length(Scaled(gradient, self.unit), doubt + 2) * 1024 / share
        need(self.residual * self.hessian.longest < 1, "its coefficients are not shown to be near a fit")
        self.drift = root_bounds((self.residual / (1 - self.residual * self.hessian.longest)) ** 2)[1]

    def computed(self, x: Scaled) -> Fraction:
        """x·θ̃."""
        return dot(x.entries, self.theta) * x.unit * self.unit

    def radius(self, x: Scaled) -> Fraction:
        return self.hessian.length(x) * self.drift
