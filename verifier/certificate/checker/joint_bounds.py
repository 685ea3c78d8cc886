"""Bounds on a weighted count of the decisions that one set of wrong labels changes.

A dataset is a set u of moves, and top(f) is the largest f·u. An event of weight c happens only if g·u ≥ n. Split its
gains g into h and g − h, and take λ ≥ 0. Then λh·u + A ≥ 0 for A = λ·top(−h). If the event happens, then λh·u + B ≥ c
for B = c + λ·(top(g − h) − n). At most one event of a decision happens, so the weight of those that do is at most

    Σ A  +  Σ over decisions of max(0, the largest B − A)  +  top(Σ λh)

This holds for any h and λ, so rounding them costs no soundness. Here h is g clipped to an interval, less what 0 is
clipped to. Both h and g − h rise with g and are 0 with it, so the moves that are best for g are best for them too.
"""

import math
import operator
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import compress
from typing import Any, NamedTuple

from .gains import Moves
from .question import FALL, RISE, Margin
from .reading import Exact, choice, fields, need, typed, whole

JOINT_GAIN_BITS, JOINT_SCALE_BITS = 52, 104
MAX_CUTS, MAX_TRIES, MAX_SUMS = 100, 2**21, 2**23
WAYS = {"lower": FALL, "higher": RISE}


class Movable(NamedTuple):
    """Equal decisions. Wrong labels move their score by `unit` times a sum of gains, to within `radius`."""

    rows: list[int]
    w: list[int]
    unit: Fraction
    radius: Exact
    margins: list[Margin]
    fewest: float  # it is proved to take at least so many wrong labels to change them


def best_moves(moves: Moves, order: Iterable[int], gains: Sequence[int], side: int, budget: int) -> list[list[int]]:
    """The allowed set with the largest sum of `side` × gain, as pairs of that and copies. `order` is best first."""
    room, taken = dict(moves.caps), []
    for move in order:
        if budget == 0 or side * gains[move] <= 0:
            break
        if copies := min(moves.copies[move], budget, room.get(group := moves.groups[move], budget)):
            taken.append([side * gains[move], copies])
            budget -= copies
            if group in room:
                room[group] -= copies
    return taken


class ShortGains:
    """A decision's gains, rounded down to a `unit` that keeps them short. Each is less than one unit off."""

    def __init__(self, moves: Moves, gains: Sequence[int], unit: Fraction) -> None:
        length = max(map(abs, gains), default=0).bit_length()
        self.moves, self.unit = moves, unit * Fraction(2) ** (length - JOINT_GAIN_BITS)
        self.gains = [gain << JOINT_GAIN_BITS >> length for gain in gains]
        self.order = sorted(range(len(gains)), key=self.gains.__getitem__)

    def best(self, side: int, budget: int) -> list[list[int]]:
        return best_moves(self.moves, reversed(self.order) if side == RISE else self.order, self.gains, side, budget)


class JointCut:
    """One item of `cuts`. Once every decision that may change is added, `upper` bounds the weight of those that do."""

    def __init__(self, value: Any, moves: Moves, count: int, decisions: int, groups: int) -> None:
        budget, self.factors, listed = fields(value, "budget factors multipliers")
        self.moves, self.budget = moves, whole(budget, "a cut's budget", count + 1)
        valid = all(type(each) is int and 0 < abs(each) < 10**18 for each in typed(self.factors, list, "factors"))
        need(valid and len(self.factors) == groups, "factors must have an integer other than 0 for each group")
        self.multipliers: dict[tuple[int, int], list[Exact]] = {}
        for entry in typed(listed, list, "multipliers"):
            need(len(typed(entry, list, "each of multipliers")) == 5, "each of multipliers has five items")
            row, way, *numbers = entry
            event = whole(row, "a decision's row", decisions), WAYS[choice(way, list(WAYS), "an event's side")]
            need(all(type(each) in (int, Fraction) for each in numbers), "a multiplier must be a number")
            need(
                numbers[0] >= 0 and numbers[1] <= numbers[2], "multipliers need a scale of at least 0, and low <= high"
            )
            need(event not in self.multipliers, f"decision {row} has two sets of multipliers for one side")
            self.multipliers[event] = numbers
        self.negative = self.everything = 0
        # These three are multiplied by 2 ** JOINT_SCALE_BITS. A move's Σ λh is its total less the offset.
        self.constant, self.offset, self.totals = 0, 0, [0] * len(moves.rows)

    def add(self, decision: Movable, weight: int, short: ShortGains) -> None:
        """The event of a positive weight is a change. That of a negative one, which has one margin, is to stay."""
        self.negative, self.everything, extra = self.negative + min(weight, 0), self.everything + abs(weight), 0
        for margin in decision.margins:
            side, room = (margin.side, margin.room) if weight > 0 else (-margin.side, -margin.room)
            needed = math.floor((room - margin.slack - decision.radius) / short.unit) - self.budget
            given = (self.multipliers[row, side] for row in decision.rows if (row, side) in self.multipliers)
            scale, low, high = next(given, [0, 0, 0])
            rounded = math.floor(scale * short.unit * 2**JOINT_SCALE_BITS), low // short.unit, high // short.unit
            if_not, if_so = self._share(short, side, needed, *rounded)
            self.constant += if_not
            extra = max(extra, (abs(weight) << JOINT_SCALE_BITS) + if_so - if_not)
        self.constant += extra

    def _share(self, short: ShortGains, side: int, needed: int, scale: int, low: int, high: int) -> tuple[int, int]:
        """Adds λh to the totals. Returns A, and B less the weight."""
        if scale == 0:
            return 0, 0
        zero = min(max(0, low), high)
        against = sum((zero - min(max(-gain, low), high)) * copies for gain, copies in short.best(-side, self.budget))
        own = sum((gain - min(max(gain, low), high) + zero) * copies for gain, copies in short.best(side, self.budget))
        self.offset += scale * zero
        signed, (least, most) = side * scale, sorted((side * low, side * high))
        at_least, at_most = signed * least, signed * most
        self.totals = [
            total + (at_least if gain < least else at_most if gain > most else signed * gain)
            for total, gain in zip(self.totals, short.gains, strict=True)
        ]
        return scale * against, scale * (own - needed)

    def upper(self) -> int:
        shared = [total - self.offset for total in self.totals]
        order = sorted(range(len(shared)), key=shared.__getitem__, reverse=True)
        common = sum(gain * copies for gain, copies in best_moves(self.moves, order, shared, RISE, self.budget))
        return self.negative + min((self.constant + common) >> JOINT_SCALE_BITS, self.everything)


class Enumeration:
    """Tries every allowed set of moves. An amount may stop anywhere on its way, so only its helpful moves are counted.

    Each outcome is the decisions that may change, those that surely do, and the fewest moves that give it.
    """

    def __init__(self, moves: Moves, *, of_amounts: bool) -> None:
        self.moves, self.of_amounts = moves, of_amounts
        usable = (move for move, step in enumerate(moves.steps) if step and moves.caps.get(moves.groups[move], 1))
        self.usable = sorted(usable, key=moves.groups.__getitem__)
        self.owners: list[int] = []  # these have an entry for each margin
        self.gains: list[list[int]] = []
        self.may_from: list[int] = []
        self.sure_from: list[int] = []
        self.fits = True

    def add(self, owner: int, decision: Movable, gains: Sequence[int]) -> None:
        self.fits &= (len(self.owners) + len(decision.margins)) * len(self.usable) <= MAX_SUMS
        for margin in decision.margins if self.fits else ():
            own = [margin.side * gains[move] for move in self.usable]
            self.owners.append(owner)
            self.gains.append([max(gain, 0) for gain in own] if self.of_amounts else own)
            for sums, sign in (self.may_from, -1), (self.sure_from, 1):
                edge = (margin.room + sign * (margin.slack + decision.radius)) / decision.unit
                sums.append(math.ceil(edge) if margin.tie_changes else math.floor(edge) + 1)

    def outcomes(self, budget: int) -> list[tuple[set[int], set[int], int]] | None:
        """None if that is past the limits."""
        moves, usable, nothing = self.moves, self.usable, bytes(len(self.owners))
        gains, found, tries, sums_made = list(zip(*self.gains, strict=True)), {(nothing, nothing): 0}, 0, 0
        # A set grows by its last move or a later one. It knows how often it has that move, and that move's group.
        waiting = [([0] * len(self.owners), 0, 0, 0, 0)] if budget and gains else []
        while waiting and self.fits:
            before, last, copies, in_group, size = waiting.pop()
            for place in range(last, len(usable)):
                move, group = usable[place], moves.groups[usable[place]]
                of_move, of_group = copies * (place == last) + 1, in_group * (group == moves.groups[usable[last]]) + 1
                tries += 1
                if of_move > moves.copies[move] or of_group > moves.caps.get(group, of_group):
                    continue
                sums = list(map(operator.add, before, gains[place]))
                sums_made += len(sums)
                sure = nothing if self.of_amounts else bytes(map(operator.ge, sums, self.sure_from))
                outcome = bytes(map(operator.ge, sums, self.may_from)), sure
                found[outcome] = min(size + 1, found.get(outcome, budget))
                if size + 1 < budget:
                    waiting.append((sums, place, of_move, of_group, size + 1))
            self.fits = tries <= MAX_TRIES and sums_made <= MAX_SUMS
        if not self.fits:
            return None
        return [
            (set(compress(self.owners, may)), set(compress(self.owners, sure)), size)
            for (may, sure), size in found.items()
        ]
