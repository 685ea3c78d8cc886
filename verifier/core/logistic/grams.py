"""The matrices Xᵀdiag(c)X for many vectors c of either sign (docs/proofs/logistic-fit.md)."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numba import float64

from verifier.core.arithmetic.ball import LIMIT, Ball, above, gamma, sqrt_upper
from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.core.compiled import array, compiled_inner
from verifier.core.lanes import LANES, aligned, from_blocks, to_blocks
from verifier.core.logistic.design import RUNS_TYPE, Design, Runs, add_squares, design_type, triangle_start

_BLOCK_CELLS = 1 << 16
_INPUT_ROUNDINGS = 4  # two entries, and two products


@dataclass(frozen=True)
class Triangles:
    """So many symmetric matrices, as blocks of their lower triangles, with the columns in the given order."""

    blocks: Floats
    order: Indices
    count: int

    @classmethod
    def zeros(cls, order: Indices, count: int) -> Triangles:
        return cls(aligned((-(-count // LANES), _line_of(len(order), 0), LANES)), order, count)

    def diagonals(self) -> Floats:
        places = np.argsort(self.order)
        return from_blocks(self.blocks[:, _line_of(places, places)], self.count)

    def squares(self) -> Floats:
        places = np.argsort(self.order)
        lines = _line_of(np.maximum.outer(places, places), np.minimum.outer(places, places))
        return np.asarray(from_blocks(self.blocks, self.count).take(lines, axis=1))


def _line_of(later: Any, earlier: Any) -> Any:
    return triangle_start.py_func(later) + earlier  # type: ignore[attr-defined]


class Grams:
    """For rows whose entries are at most LIMIT, each within half an ulp of the number that it stands for."""

    def __init__(self, rows: Floats) -> None:
        self.rows = rows
        filled = np.sort(np.count_nonzero(rows, axis=0))[::-1]
        self.products = int(filled @ np.arange(1, rows.shape[1] + 1))
        """The multiplications for one matrix, if each column meets the fuller ones only where it is not zero."""

    @cached_property
    def design(self) -> Design:
        return Design.of(self.rows)

    @cached_property
    def runs(self) -> Runs:
        return Runs.of(self.rows, self.design)

    def approx(self, weights: Floats) -> Floats:
        """One matrix for each line of `weights`, whose last axis runs over the rows."""
        count, width = self.rows.shape
        lines = weights.reshape(-1, count)
        if len(lines) * count * width**2 < LANES * self.products / 2:
            grams = np.array([self._one(line) for line in lines])
        else:
            triangles = Triangles.zeros(self.design.order, len(lines))
            _fill(self.design, self.runs, to_blocks(lines), triangles.blocks)
            grams = triangles.squares()
        return grams.reshape(*weights.shape[:-1], width, width)

    def enclose(self, weights: Ball) -> Ball:  # F4
        """Entry by entry, for any weights inside the ball."""
        norms = self.error_norms_upper(weights)
        return Ball(self.approx(weights.mid), above(norms[..., :, None] * norms[..., None, :]))

    def error_norms_upper(self, weights: Ball) -> Floats:  # F4
        """e such that entry (j, l) of `approx(weights.mid)` is within eⱼ·eₗ of the true one."""
        count, sizes = len(self.rows), np.abs(weights.mid)
        errors = above(gamma(count + _INPUT_ROUNDINGS) * sizes + weights.radius, 2)
        norms = sqrt_upper(above(errors @ self._squares, count + _INPUT_ROUNDINGS))
        usable = np.maximum(sizes, errors).max(axis=-1, initial=0.0, keepdims=True) <= LIMIT
        return np.where(usable, norms, np.inf)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_squares", "design", "runs")}

    @cached_property
    def _squares(self) -> Floats:
        return self.rows * self.rows

    def _one(self, weights: Floats) -> Floats:
        width = self.rows.shape[1]
        total, step = np.zeros((width, width)), max(256, _BLOCK_CELLS // max(1, width))
        for start in range(0, len(weights), step):
            block = self.rows[start : start + step]
            total += block.T @ (block * weights[start : start + step, None])
        return np.asarray(np.tril(total) + np.tril(total, -1).T)


@compiled_inner(design_type(float64), RUNS_TYPE, array(float64, 3), array(float64, 3, writable=True))
def _fill(design: Design, runs: Runs, weights: Floats, triangles: Floats) -> None:
    for block in range(len(weights)):
        for first in design.chunks:
            add_squares(design, runs, first, weights[block, first:], triangles[block])
