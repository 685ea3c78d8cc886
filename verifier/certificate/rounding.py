"""The evidence for rounded proofs: the engine's approximate inverse, and the precision that its claims need.

Everything here is an estimate in floats, with room to spare. A wrong one can only make the checker reject.
"""

import math
from dataclasses import dataclass

import numpy as np

from verifier.certificate.cells import Json
from verifier.certificate.checker.inverse import MAX_COLUMNS
from verifier.certificate.vectors import hex_vector, null_columns, null_vector
from verifier.core.arithmetic.ball import UNIT
from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.queries import Queries
from verifier.core.ridge.fit import RidgeFit
from verifier.parallel import serial_blas

_FACTOR_BITS = 53
_LARGEST_DEFECT = 1 / 16  # the format allows ½
_SMALLEST_PENALTY, _LARGEST_PENALTY = 2.0**-400, 2.0**400


@dataclass(frozen=True)
class RoundedInverse:
    """The letters are those of "Rounded proofs" in docs/reference/certificate-format.md."""

    fit: RidgeFit
    kept: Indices
    exponents: Indices
    factor: Floats
    """M."""
    reach: float
    """T."""

    def radii(self, queries: Queries, largest_target: float) -> Floats:
        """Each δ, before it is divided by 2^bits."""
        sizes = np.abs(queries.design().values[:, self.kept]) @ np.ldexp(1.0, self.exponents)
        return np.asarray(sizes * self.reach * largest_target)

    def evidence(self, bits: int) -> Json:
        fit, rows = self.fit, self.factor.astype(np.int64).tolist()
        columns = sorted((column, which) for which, column in enumerate(null_columns(fit))) if fit.singular else []
        pinned = [
            {"column": column, "null": hex_vector(null_vector(fit, which), len(fit.training))}
            for column, which in columns
        ]
        factor = [row[place:] for place, row in enumerate(rows)]
        return {"pinned": pinned, "exponents": self.exponents.tolist(), "factor": factor, "bits": bits}


def rounded_inverse(fit: RidgeFit) -> RoundedInverse | None:
    """None where floats cannot give one that the checker would accept."""
    if fit.enclosure is None or not fit.enclosure.inverse.proved or fit.width > MAX_COLUMNS:
        return None
    kept = np.arange(fit.width) if fit.ridge else fit.basis
    matrix, factor = np.eye(len(kept)), np.eye(len(kept))
    if len(kept) > len(fit.basis):  # in a column of zeros, A has only the penalty
        if not _SMALLEST_PENALTY < fit.ridge < _LARGEST_PENALTY:
            return None
        matrix, factor = matrix * float(fit.ridge), factor / math.sqrt(fit.ridge)
    on_basis = np.ix_(*[np.searchsorted(kept, fit.basis)] * 2)
    matrix[on_basis], factor[on_basis] = fit.enclosure.inverse.matrix.mid, fit.enclosure.inverse.factor
    with np.errstate(all="ignore"), serial_blas():
        exponents = np.frexp(np.abs(factor).max(axis=1, initial=0.0))[1].astype(np.int64) - _FACTOR_BITS
        scales, factor = np.ldexp(1.0, exponents), np.rint(np.ldexp(factor, -exponents[:, None]))
        guess, scaled = factor @ factor.T, matrix * scales * scales[:, None]
        norms = np.sqrt(np.diagonal(scaled))
        hidden = 8 * UNIT * (np.abs(guess) @ norms) * norms.sum()  # what the rounding of A itself may add
        defects = np.abs(np.eye(len(kept)) - guess @ scaled).sum(axis=1) + hidden
        sizes = (fit.enclosure.weights @ np.abs(fit.training.design.values))[kept]
        reach = 2 * float((np.abs(guess) @ (scales * sizes)).max(initial=0.0))
    usable = (defects <= _LARGEST_DEFECT).all() and math.isfinite(reach)
    return RoundedInverse(fit, kept, exponents, factor, reach) if usable else None
