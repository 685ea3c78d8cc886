"""The kernel's values as computed, which define the model.

Each is a fixed sequence of float64 + − × on two rows. So it is the same in any batch and on any machine, and unlike
other floats in the core it stands for its own binary value.
"""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numba import float64, int64

from verifier.core.arithmetic.ball import above, gamma
from verifier.core.arithmetic.elementary import exp
from verifier.core.arithmetic.numbers import Floats
from verifier.core.compiled import array, compiled_inner

KernelName = Literal["rbf", "laplacian", "polynomial"]
KERNELS: tuple[KernelName, ...] = get_args(KernelName)

SMALLEST = 2.0**-360
"""A smaller value of the rbf or the laplacian kernel is 0."""

_RBF, _LAPLACIAN, _POLYNOMIAL = range(3)
_RUN = 512  # training points that every row of a block passes over in turn, to stay in cache


@dataclass(frozen=True)
class Kernel:
    """exp(−γ·‖x − t‖₂²), exp(−γ·‖x − t‖₁) or (γ·x·t + coef0)^degree. γ is from 2⁻¹⁶⁰ to 2¹⁶⁰, and coef0 from 0."""

    name: KernelName
    gamma: float
    degree: int = 1
    coef0: float = 0.0

    def fill(self, rows: Floats, columns: Floats, values: Floats) -> None:  # K1
        """One line of `values` for each of `rows`. `columns` has the training points, transposed."""
        _fill(KERNELS.index(self.name), self.gamma, self.degree, self.coef0, rows, columns, values)

    def defect_upper(self, matrix: Floats, width: int) -> float:  # K3
        """No eigenvalue of a computed matrix, for points of `width` columns, is further below 0."""
        trace = above(np.trace(matrix), len(matrix))
        return float(above(gamma(2 * self.degree * (width + 70)) * trace))


@compiled_inner(int64, float64, int64, float64, array(float64, 2), array(float64, 2), array(float64, 2, writable=True))
def _fill(kind: int, scale: float, degree: int, offset: float, rows: Floats, columns: Floats, values: Floats) -> None:
    # The inner loops run over training points, so vector lanes never reorder one value's sum.
    for start in range(0, values.shape[1], _RUN):
        for row in range(len(rows)):
            sums = values[row, start : start + _RUN]
            sums[:] = 0.0
            for column in range(len(columns)):
                own, others = rows[row, column], columns[column, start : start + _RUN]
                if kind == _RBF:
                    for place in range(len(sums)):
                        sums[place] += (own - others[place]) * (own - others[place])
                elif kind == _LAPLACIAN:
                    for place in range(len(sums)):
                        sums[place] += abs(own - others[place])
                else:
                    for place in range(len(sums)):
                        sums[place] += own * others[place]
            if kind == _POLYNOMIAL:
                for place in range(len(sums)):
                    base = power = scale * sums[place] + offset
                    for _ in range(degree - 1):
                        power *= base
                    sums[place] = power
            else:
                for place in range(len(sums)):
                    value = exp(-scale * sums[place])
                    sums[place] = value if value >= SMALLEST else 0.0
