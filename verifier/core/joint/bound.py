"""An upper bound on the weight of the events that one set of moves brings about. Any multipliers are sound."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from verifier.core.arithmetic.ball import Ball, above
from verifier.core.arithmetic.numbers import Floats, Indices, Mask
from verifier.core.arithmetic.one_sided import computed_upper, dot_upper, plus, times
from verifier.core.joint.choices import Choices

_BLOCK_CELLS = 1 << 18

HEADROOM = 2.0**-24
"""Added as a share of all the weight, so that a check in other arithmetic comes to the same whole number."""


@dataclass(frozen=True)
class Gains:
    """Events × moves: `lines` itself or, with `vectors`, the product of each line and each move's vector."""

    lines: Floats
    vectors: Floats | None = None

    @property
    def moves(self) -> int:
        return self.lines.shape[1] if self.vectors is None else len(self.vectors)

    def __getitem__(self, events: Mask) -> "Gains":
        return self if events.all() else Gains(self.lines[events], self.vectors)

    def of(self, events: slice, moves: Indices | slice = slice(None)) -> Floats:
        lines = self.lines[events]
        return lines[:, moves].astype(np.float64) if self.vectors is None else lines @ self.vectors[moves].T


@dataclass(frozen=True)
class Events:
    """An event happens only if the gains of the moves that are made add up to at least its need (J3)."""

    gains: Gains
    needs: Floats
    weights: Indices
    """Positive."""
    owners: Indices
    """The decision of each. Two events of one decision never happen together, and have the same weight."""

    def __len__(self) -> int:
        return len(self.needs)

    def blocks(self) -> Iterator[slice]:
        step = max(8, _BLOCK_CELLS // max(1, self.gains.moves))
        return (slice(start, start + step) for start in range(0, len(self), step))


@dataclass(frozen=True)
class Multipliers:
    """One of each for each event. The part of a gain between `lows` and `highs` is shared, at the rate `scales`."""

    scales: Floats
    lows: Floats
    highs: Floats

    @classmethod
    def none(cls, count: int) -> "Multipliers":
        """They count every event as happening."""
        return cls(*np.zeros((3, count)))

    def shared(self, gains: Floats, block: slice) -> Floats:  # J4
        lows, highs = self.lows[block, None], self.highs[block, None]
        shared = np.clip(gains, lows, highs)
        shared -= np.clip(0.0, lows, highs)
        return shared


def weight_upper(events: Events, multipliers: Multipliers, choices: Choices) -> int:
    """No allowed set of moves brings about events of more weight than this (J4, J5)."""
    everything = int(events.weights[np.unique(events.owners, return_index=True)[1]].sum())
    scales = multipliers.scales
    if not (len(events) and (scales >= 0).all()):
        return everything
    against, own = np.empty((2, len(events)))
    totals, sizes = np.zeros((2, events.gains.moves))
    for block in events.blocks():
        gains = events.gains.of(block)
        shared = multipliers.shared(gains, block)
        against[block], own[block] = choices.top_upper(-shared), choices.top_upper(gains - shared)
        totals += scales[block] @ shared
        sizes += dot_upper(scales[block], np.abs(shared))
    common = choices.top_upper(computed_upper(totals, above(sizes, len(events)), len(events) + 1)[None])[0]
    if_not = times(scales, against)
    if_so = Ball.rounded(events.weights) + Ball.exact(scales) * Ball.exact(plus(own, -events.needs))
    extra = np.zeros(events.owners.max() + 1)
    np.maximum.at(extra, events.owners, plus(if_so.upper(), -if_not))
    total = above(if_not.sum() + extra.sum() + common + HEADROOM * everything, len(events) + 4)
    return math.floor(total) if total < everything else everything
