"""The fit of kernel ridge regression. A row x scores k·θ, where (K + λM⁻¹) θ holds the mean label at each point."""

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from verifier.core.arithmetic.ball import LIMIT, require_standard_rounding, within_limit
from verifier.core.arithmetic.exact import nearest_float
from verifier.core.arithmetic.numbers import Floats, Mask
from verifier.core.kernel_ridge.exact_system import ExactKernelSystem
from verifier.core.kernel_ridge.kernel import Kernel
from verifier.core.kernel_ridge.points import Points
from verifier.core.kernel_ridge.system import KernelSystem
from verifier.core.queries import Queries
from verifier.core.solver import Fit
from verifier.parallel import for_each_block

MOST_POINTS = 10_000
"""The matrix and its factor then take 1.6 GB."""

MOST_EXACT_POINTS = 150
"""With more, solving for one query in fractions takes seconds."""

NEAREST_FAR = 2.0**-300
"""A query whose rbf or laplacian values are all smaller has no score: it would rest on where they are cut to 0."""

_BLOCK_WORK = 1 << 26  # terms of kernel values in a block of rows


def within_scale(points: Points, ridge: Fraction) -> bool:
    """Whether the error bounds cover these features, weights and penalty (K4)."""
    sizes = np.append(points.masses, nearest_float(ridge))
    return bool(sizes.min() >= 2.0**-80 and sizes.max() <= 2.0**80) and within_limit(points.cells)


class KernelFit(Fit):
    """For at most MOST_POINTS points that are `within_scale`, without an intercept. Of use if `system.proved`."""

    family = "kernel-ridge"

    def __init__(self, points: Points, ridge: Fraction, kernel: Kernel) -> None:
        require_standard_rounding()
        super().__init__(points.training, ridge)
        self.points, self.kernel = points, kernel
        with np.errstate(all="ignore"):
            self._columns = np.ascontiguousarray(points.placed(points.cells).T)
            matrix = np.empty((len(points), len(points)))
            self._in_blocks(len(points), lambda block: self._fill(points.cells[block], matrix[block]))
            defect = kernel.defect_upper(matrix, self.training.width)
            self.system = KernelSystem(matrix, nearest_float(ridge) / points.masses, defect)

    @property
    def has_exact(self) -> bool:
        return len(self.points) <= MOST_EXACT_POINTS

    @cached_property
    def exact(self) -> ExactKernelSystem:
        return ExactKernelSystem(self.system.matrix, self.points.exact_masses, self.ridge)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "exact"}

    def values(self, queries: Queries) -> Floats:
        """Each query's k: the kernel's values with the points."""
        return self._fill(queries.features.values, np.empty((len(queries), len(self.points))))

    def determines(self, queries: Queries) -> Mask:  # K1
        least = 0.0 if self.kernel.name == "polynomial" else NEAREST_FAR
        largest = self._of_values(queries, (), lambda values: np.abs(values).max(axis=1))
        return np.asarray((largest >= least) & (largest <= LIMIT))

    def approx_coefficients(self, targets: Floats) -> Floats:
        """θ for each column of `targets`, which has a line for each training row."""
        return self.system.approx_solve(np.array([self.points.enclose_means(column).mid for column in targets.T])).T

    def approx_scores(self, queries: Queries, coefficients: Floats, *, magnitudes: bool = False) -> Floats:
        """k·θ for each query and each column θ or, with `magnitudes`, the sum of its terms' magnitudes."""
        sized = np.abs if magnitudes else np.asarray
        return self._of_values(queries, coefficients.shape[1:], lambda values: sized(values) @ sized(coefficients))

    def _of_values(self, queries: Queries, shape: tuple[int, ...], reduce: Callable[[Floats], Floats]) -> Floats:
        found = np.empty((len(queries), *shape))
        self._in_blocks(len(queries), lambda block: np.copyto(found[block], reduce(self.values(queries[block]))))
        return found

    def _fill(self, cells: Floats, values: Floats) -> Floats:
        self.kernel.fill(self.points.placed(cells), self._columns, values)
        return values

    def _in_blocks(self, count: int, work: Callable[[slice], object]) -> None:
        def quietly(block: slice) -> int:
            work(block)
            return 0

        size = np.clip(_BLOCK_WORK // (len(self.points) * (self.training.width + 30)), 16, 4096)
        for_each_block(quietly, count, int(size), lambda _: None)
