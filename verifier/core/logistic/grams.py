"""The matrices Xᵀdiag(c)X for many vectors c of either sign (docs/proofs/logistic-fit.md)."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from verifier.core.arithmetic.ball import LIMIT, Ball, above, gamma, sqrt_upper
from verifier.core.arithmetic.numbers import Floats, Indices

_MOST_KEPT = 1 << 24  # products of two entries
_BLOCK_CELLS = 1 << 20
_CACHED_CELLS = 1 << 15  # products that are not kept get used while the processor still holds them
_COST_OF_READING = 12  # multiplications that BLAS does while one number comes from memory
_INPUT_ROUNDINGS = 4  # two entries, and two products


class Grams:
    """For rows whose entries are at most LIMIT, each within half an ulp of the number that it stands for.

    Columns are ordered from the fullest to the emptiest. Each meets only the earlier ones, and only on the rows where
    it is not zero, so one-hot columns cost little.
    """

    def __init__(self, rows: Floats) -> None:
        self.rows = rows
        filled = np.count_nonzero(rows, axis=0)
        self._order: Indices = np.argsort(-filled, kind="stable")
        self.products = int(filled[self._order] @ np.arange(1, rows.shape[1] + 1))
        """The multiplications that one matrix of a large block costs."""

    def approx(self, weights: Floats) -> Floats:
        """One matrix for each line of `weights`, whose last axis runs over the rows."""
        count, width = self.rows.shape
        lines = weights.reshape(-1, count)
        if len(lines) * count * width**2 < _COST_OF_READING * self.products or len(lines) == 1:
            grams = np.array([self._one(line) for line in lines])
        else:
            grams = self._many(np.ascontiguousarray(lines.T))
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
        return {name: value for name, value in vars(self).items() if name not in ("_squares", "_kept", "_columns")}

    @cached_property
    def _squares(self) -> Floats:
        return self.rows * self.rows

    def _one(self, weights: Floats) -> Floats:
        width = self.rows.shape[1]
        total, step = np.zeros((width, width)), max(256, _BLOCK_CELLS // 16 // max(1, width))
        for start in range(0, len(weights), step):
            block = self.rows[start : start + step]
            total += block.T @ (block * weights[start : start + step, None])
        return np.asarray(np.tril(total) + np.tril(total, -1).T)

    def _many(self, by_row: Floats) -> Floats:
        width = self.rows.shape[1]
        lower = np.zeros((width * (width + 1) // 2, by_row.shape[1]))
        for place, rows, products in self._kept if self.products <= _MOST_KEPT else self._pieces(_CACHED_CELLS):
            start = place * (place + 1) // 2
            lower[start : start + place + 1] += products @ by_row[rows]
        places = np.argsort(self._order)
        later, earlier = np.maximum.outer(places, places), np.minimum.outer(places, places)
        return np.asarray(np.ascontiguousarray(lower.T).take(later * (later + 1) // 2 + earlier, axis=1))

    @cached_property
    def _kept(self) -> list[tuple[int, Indices | slice, Floats]]:
        return list(self._pieces(_BLOCK_CELLS))

    @cached_property
    def _columns(self) -> tuple[Floats, list[Indices]]:
        """In order, one to a line, and the rows where each is not zero."""
        ordered = np.ascontiguousarray(self.rows.T[self._order])
        return ordered, [np.flatnonzero(column) for column in ordered]

    def _pieces(self, cells: int) -> Iterator[tuple[int, Indices | slice, Floats]]:
        """A column's place in the order, some rows, and their products of that column with those up to it."""
        ordered, all_filled = self._columns
        for place, filled in enumerate(all_filled):
            step = max(256, cells // (place + 1))
            for start in range(0, len(filled), step):
                part = filled[start : start + step]
                rows = slice(part[0], part[-1] + 1) if part[-1] - part[0] < len(part) else part
                yield place, rows, ordered[: place + 1, rows] * ordered[place, rows]
