"""An approximate inverse of A, and solutions of A w = x to a stated precision.

Â is A with each kept row and column multiplied by its scale s. The certificate supplies M, and G = MMᵀ. If no row of
I − GÂ has magnitudes that add up to more than ½, then Âφ = c gives φ = Gc + (I − GÂ)φ, and so no entry of φ is larger
than twice the largest of Gc. It also follows that A is positive definite on the kept columns.
"""

import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

from .model import dot
from .packed import Packed
from .reading import Exact, fields, integers, need, typed, vector, whole
from .ridge import Fit

MAX_COLUMNS = 2000
MAX_SCALE_EXPONENT = 2000
MAX_BITS = 512
MAX_MATRIX_BITS = 2**32
GRAM_BLOCK = 32  # columns that are packed together, so that most of a symmetric product's other half is skipped


def bounded_integers(values: Any, name: str, length: int, most: int) -> list[int]:
    valid = len(typed(values, list, name)) == length and all(type(each) is int and abs(each) <= most for each in values)
    need(valid, f"{name} must have {length} integers from -{most} to {most}")
    return list(values)


def gram_of(fit: Fit, masses: Sequence[int], advance: Callable[[], None]) -> list[list[int]]:
    """Xᵀ·diag(masses)·X times `x_scale` squared. It advances once for each column of numbers."""
    width, numbered = len(fit.penalties), list(fit.numbers)
    gram = [[0] * width for _ in range(width)]
    for first, left in enumerate(fit.ones):
        for right in fit.ones[first:]:
            for row, column, mass in zip(left, right, masses, strict=True):
                gram[row][column] += mass
    levels = [column for column in range(width) if column not in fit.numbers]
    for place, row in enumerate(levels):
        for column in levels[place:]:
            gram[row][column] = gram[column][row] = gram[row][column] * fit.x_scale**2
    blocks: list[Packed] = []
    for place, row in enumerate(numbered):
        if place % GRAM_BLOCK == 0:
            columns = [fit.numbers[column] for column in numbered[place : place + GRAM_BLOCK]]
            blocks.append(Packed(list(zip(*columns, strict=True)), len(columns)))
        weighted = list(map(operator.mul, masses, fit.numbers[row]))
        found = [fit.column_times(column, weighted) for column in levels]
        found += [entry for block in blocks for entry in block.combine(weighted)]
        for column, entry in zip(levels + numbered, found, strict=False):
            gram[row][column] = gram[column][row] = entry
        advance()
    return gram


class Inverse:
    """Constructing one reads the evidence, and `confirm` checks it. Kept column j has the scale `unit`·2^shiftsⱼ.

    Afterwards Â is `matrix` / `denominator`, and G is `guess`. `defect` bounds the 2-norm of I − MᵀÂM, and
    no fit has a θⱼ larger than sⱼ·`reach` times its largest target, once it is made zero in the pinned columns.
    """

    def __init__(self, value: Any, fit: Fit) -> None:
        pinned, exponents, factor, bits = fields(value, "pinned exponents factor bits")
        self.fit, self.width = fit, len(fit.penalties)
        self.pinned = [fields(each, "column null") for each in typed(pinned, list, "pinned")]
        columns = [whole(column, "a pinned column", self.width) for column, _ in self.pinned]
        need(columns == sorted(set(columns)), "the pinned columns must increase")
        self.kept = sorted(set(range(self.width)).difference(columns))
        size = len(self.kept)
        need(self.width <= MAX_COLUMNS, "the number of columns is past the format's limit")
        exponents = bounded_integers(exponents, "exponents", size, MAX_SCALE_EXPONENT)
        least = min(exponents, default=0)
        self.unit, self.shifts = Fraction(2) ** least, [exponent - least for exponent in exponents]
        need(len(typed(factor, list, "factor")) == size, f"factor must have {size} rows")
        self.factor = [
            [0] * row + bounded_integers(entries, "a row of factor", size - row, 10**18 - 1)
            for row, entries in enumerate(factor)
        ]
        self.bits = whole(bits, "bits", MAX_BITS + 1)
        need(self.bits > 0, "bits cannot be 0")
        self.nulls = [vector(null, self.width)[0] for _, null in self.pinned]
        for own, null in zip(columns, self.nulls, strict=True):
            alone = [column for column in columns if null[column]] == [own]
            need(alone, f"the null vector of column {own} must be 0 in just the other pinned columns")
        self.steps = len(fit.numbers) + 2 * size

    def confirm(self, advance: Callable[[], None]) -> None:
        fit, size = self.fit, len(self.kept)
        for _, null in self.pinned:
            fit.influence(null, [0] * self.width, "a pinned column's null vector v does not have A v = 0")
        self.matrix, self.denominator = self._scaled_matrix(advance)
        transposed, guess = Packed(list(zip(*self.factor, strict=True)), size), []
        for row in self.factor:
            guess.append(transposed.combine(row))
            advance()
        self.guess, self.defect = Packed(guess, size), Fraction(0)
        for place, row in enumerate(guess):
            product = self.matrix.combine(row)
            product[place] -= self.denominator
            self.defect = max(self.defect, Fraction(sum(map(abs, product)), self.denominator))
            need(2 * self.defect <= 1, "its factor does not give an approximate inverse of A")
            advance()
        self.rounding = sum(sum(map(abs, row)) for row in self.matrix.rows)
        sizes = [
            dot(fit.masses, map(abs, fit.numbers[column]))
            if column in fit.numbers
            else fit.column_times(column, fit.masses)
            for column in self.kept
        ]
        scaled = list(map(operator.lshift, sizes, self.shifts))
        most = max((dot(map(abs, row), scaled) for row in guess), default=0)
        self.reach = 2 * most * self.unit / (fit.x_scale * fit.weight_scale)

    def _scaled_matrix(self, advance: Callable[[], None]) -> tuple[Packed, int]:
        fit = self.fit
        gram_scale = fit.x_scale**2 * fit.weight_scale
        extra, [penalties] = integers([fit.penalties[column] * gram_scale for column in self.kept])
        over, under = (self.unit**2 / (gram_scale * extra)).as_integer_ratio()
        largest = max([fit.x_scale, *(max(map(abs, values)) for values in fit.numbers.values())])
        longest = (largest**2 * sum(fit.masses) * extra + max(penalties, default=0)) * over
        bits = longest.bit_length() + 2 * max(self.shifts, default=0)
        need(self.width**2 * bits <= MAX_MATRIX_BITS, "the size of the matrix A is past the format's limit")
        gram, rows = gram_of(fit, fit.masses, advance), []
        for place, (row, own) in enumerate(zip(self.kept, self.shifts, strict=True)):
            entries = [gram[row][column] * extra for column in self.kept]
            entries[place] += penalties[place]
            rows.append([entry * over << own + shift for entry, shift in zip(entries, self.shifts, strict=True)])
        return Packed(rows, len(rows)), under

    def solve(self, x: Sequence[Exact]) -> tuple[list[int], Fraction, Fraction]:
        """w̃ as integers and their unit, and a bound on Σ sⱼ·|x − A w̃|ⱼ, which is 2^-bits of Σ sⱼ·|xⱼ|."""
        scale, [whole_x] = integers(x)
        need(not any(dot(null, whole_x) for null in self.nulls), "the data does not determine its score")
        given = [whole_x[column] << shift for column, shift in zip(self.kept, self.shifts, strict=True)]
        w, size = [0] * self.width, sum(map(abs, given))
        if size == 0:
            return w, Fraction(1), Fraction(0)
        # In these units, rounding `found` to integers leaves a residual of at most an eighth of what is allowed.
        allowed = 8 * self.rounding * size
        goal = residual = [entry * 8 * self.rounding << self.bits for entry in given]
        found = [0] * len(given)
        for _ in range(2 * self.bits + 8):
            if (left := sum(map(abs, residual))) <= allowed:
                break
            dropped = max(left.bit_length() - 60, 0)  # a step need not be exact, since the next residual is
            step, divisor = self.guess.combine([entry >> dropped for entry in residual]), size * self.denominator
            found = [entry + (more << dropped) // divisor for entry, more in zip(found, step, strict=True)]
            residual = [ours - size * theirs for ours, theirs in zip(goal, self.matrix.combine(found), strict=True)]
        need(sum(map(abs, residual)) <= allowed, "the checker could not reach the stated precision")
        for column, shift, entry in zip(self.kept, self.shifts, found, strict=True):
            w[column] = entry << shift
        missed = self.unit * Fraction(size, scale << self.bits)
        return w, missed * self.unit * Fraction(self.denominator, 8 * self.rounding), missed
