"""(K M + λI) z = k in exact arithmetic. A training row's label enters the score times its weight and its point's z."""

from fractions import Fraction
from typing import cast

import numpy as np
from flint import fmpq_mat

from verifier.core.arithmetic.integers import ExactVector, from_flint, to_flint
from verifier.core.arithmetic.numbers import Floats


def binary_values(values: Floats) -> ExactVector:
    """Finite floats, in any shape, as the binary numbers that they are."""
    fractions, exponents = np.frexp(values)
    least = int(exponents.min(initial=0))
    mantissas = np.ldexp(fractions, 53).astype(np.int64).astype(object)
    return ExactVector(mantissas << (exponents - least).astype(object), 1 << (53 - least))


class ExactKernelSystem:  # K10
    def __init__(self, matrix: Floats, masses: ExactVector, ridge: Fraction) -> None:
        kernel = binary_values(matrix)
        entries = kernel.numerators * (masses.numerators * ridge.denominator)
        entries[np.diag_indices(len(matrix))] += ridge.numerator * kernel.denominator * masses.denominator
        self.matrix, self.denominator = to_flint(entries), kernel.denominator * masses.denominator * ridge.denominator
        """K M + λI, as integers over one denominator."""

    def solve(self, vectors: Floats) -> list[ExactVector]:
        """The z of each line k."""
        given = binary_values(vectors)
        tops, bottom = cast("fmpq_mat", self.matrix.solve(to_flint(given.numerators.T))).numer_denom()
        factor = Fraction(self.denominator, int(bottom) * given.denominator)
        return [ExactVector(line * factor.numerator, factor.denominator) for line in from_flint(tops).T]
