"""How far flipped labels can move a logistic score. Steps with the letter G are in docs/proofs/logistic-bound.md.

Let the fit move from θ̃ by v, and point i's score by Δᵢ = xᵢ·v. Take w with H w ≈ x, and the pulls zᵢ = xᵢ·w. The two
fits' equations, dotted with w + v, give x·v as the flips' gains plus a term for each point, less vᵀΛv (G2). While Δᵢ
stays in an interval, that term is at most cᵢΔᵢ² (G5). So if Λ − Σ cᵢxᵢxᵢᵀ is positive definite, x·v is at most the
largest gains (G9). That page's rate γ is 1 here, because x is first divided by it. Intervals are proved if the
points' own bounds fall strictly inside them (G11).

A slot is a point and a side: 2·point for a fall, and one more for a rise. Ends and stated prices are in units of 2⁻¹².
Pulls, slopes and working prices are in units of 2^−bits, and curvatures in units of the cube of that.
"""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

from .errors import LabelErrors
from .gains import Ladder, Moves, ladders_of
from .logistic_fit import SIGMOID_DOUBT, Cholesky, LogisticPoints, Optimum, Scaled, decay, root_bounds
from .model import dot
from .reading import Exact, fields, need, number, typed, whole

END_BITS = 12
LONGEST_END = 1 << 24 + END_BITS
QUARTERS = [
    0,
    1,
    2,
    3,
    4,
    6,
    8,
    10,
    *range(12, 49, 4),
    56,
    *(n << power for power in range(4, 25) for n in range(4, 8)),
]
CELL_CUTS = [quarters << END_BITS - 2 for quarters in QUARTERS]

Cell = tuple[int, int, int, int, int, int, int]  # Δ₁, least and greatest r, least and greatest W·a, and two loads
Multipliers = tuple[Fraction, Fraction] | None  # the rate γ and the level t, or None for the ellipsoid
Rise = Callable[[int], Fraction]  # a bound on x·v with at most so many flips


@lru_cache(1 << 16)
def chord(move: int, fine: int) -> tuple[int, int, int, int]:
    """The least and greatest B(Δ) = Δ/(e^Δ − 1), and then ψ(Δ) = (1 − B)/Δ, in fine units (G3)."""
    one = 1 << fine
    if move == 0:
        return one, one, one // 2, one // 2
    small = decay(move << fine - END_BITS, fine)
    low, high = ((move * each << fine - END_BITS) // (one - each) for each in (max(small - 2, 0), small + 2))
    return low, high + 1, (one - high - 1 << END_BITS) // move, (one - low << END_BITS) // move + 1


def cells_of(chance: int, slope: int, end: int, mass: int, flippable: int, bits: int) -> list[Cell]:
    """For one slot, from p and h in fine units, and the weights W and F (G4).

    The loads are F/(W·φ₀·Δ₁), or 0 if φ₀ is too small to tell from 0, and F/(Δ₀·Δ₁) in units of 2^−2·bits.
    """
    p_low, p_high = max(chance - SIGMOID_DOUBT, 0), chance + SIGMOID_DOUBT
    h_low, h_high = max(slope - SIGMOID_DOUBT, 0), slope + SIGMOID_DOUBT
    fine, wide = 2 * bits, bits + END_BITS
    fall, cells, near = max((1 << fine - 1) - p_low, 0), [], 0
    b_near, b_high, _, psi_near = chord(0, fine)
    m_near = b_high << END_BITS
    for far in (*CELL_CUTS[1 : bisect_left(CELL_CUTS, end)], end):
        b_low, b_high, psi_low, psi_high = chord(far, fine)
        m_far = p_high * far + (b_high << END_BITS)
        m_least = p_low * near + max(b_low << END_BITS, (b_near << END_BITS) - fall * (far - near))
        a_low, a_high = (h_low << wide) // max(m_near, m_far), (1 << wide) // max(near, 4 << END_BITS) + 1
        if m_least > 0:
            a_high = min(a_high, (h_high << wide) // m_least + 1)
        load = plain = 0
        if near and flippable:
            load = h_low and (flippable * m_near << wide) // (mass * near * h_low * far) + 1
            plain = (flippable << 2 * wide) // (near * far) + 1
        r_low, r_high = psi_low - p_high >> bits, (psi_near - p_low >> bits) + 1
        cells.append((far << bits - END_BITS, r_low, r_high, mass * a_low, mass * a_high, load, plain))
        near, m_near, b_near, psi_near = far, m_far, b_low, psi_high
    return cells


def cell_curvature(cell: Cell, pull: int, price: int, rate: int) -> int:
    """G5. What a flip leaves unpaid is also at most F·(Δ₁ − τ)·Δ²/(Δ₀·Δ₁), and the smaller bound is taken."""
    far, r_low, r_high, a_low, a_high, load, plain = cell
    ratio = -pull * (r_low if pull > 0 else r_high) - rate
    paid = ratio * (a_high if ratio > 0 else a_low)
    if far <= price:
        return paid
    apart = paid + plain * (far - price)
    ratio += load * (far - price)
    together = ratio * (a_high if ratio > 0 else a_low)
    return together if load and together < apart else apart


def upper_envelope(lines: Iterable[tuple[int, int]]) -> tuple[list[tuple[int, int]], list[int]]:
    """Of slopes and heights: the lines that are highest at some integer, and where each but the first takes over."""
    kept: list[tuple[int, int]] = []
    starts: list[int] = []
    for slope, height in sorted(lines):
        while kept:
            if slope > kept[-1][0]:
                start = -((height - kept[-1][1]) // (slope - kept[-1][0]))
                if not starts or start > starts[-1]:
                    starts.append(start)
                    break
            del kept[-1], starts[-1:]
        kept.append((slope, height))
    return kept, starts


class Flippable:
    """The flips that the errors allow. A row without weight moves nothing, so it is left out (G1)."""

    def __init__(self, points: LogisticPoints, errors: LabelErrors) -> None:
        self.points, self.groups, self.caps = points, errors.groups, errors.caps
        rows = zip(points.point_of, points.model.labels, errors.lows, errors.highs, strict=True)
        self.slots = {
            row: 2 * point + (not label)
            for row, (point, label, low, high) in enumerate(rows)
            if point >= 0 and (low if label else high) and self.caps.get(self.groups[row], 1)
        }

    def rows(self, value: Any) -> tuple[int, ...]:
        rows = [whole(row, "a row") for row in typed(value, list, "rows")]
        need(rows == sorted(set(rows)), "rows must increase")
        need(all(row in self.slots for row in rows), "a row is named whose label cannot flip, or that has no weight")
        return tuple(rows)

    def room(self, flipped: Iterable[int]) -> dict[str, int]:
        """What is left of each cap."""
        used = Counter(self.groups[row] for row in flipped)
        return {group: cap - used[group] for group, cap in self.caps.items()}


class OpenFlips:
    """The flips that are left to a case: at most `budget` of `rows`, and in each group at most its `room`."""

    def __init__(self, flippable: Flippable, rows: Iterable[int], room: dict[str, int], budget: int) -> None:
        weights, groups = flippable.points.weights, flippable.groups
        kinds = Counter((flippable.slots[row], weights[row], groups[row]) for row in rows if room.get(groups[row], 1))
        sizes: Counter[str] = Counter()
        self.total: Counter[int] = Counter()
        self.heaviest: dict[int, int] = {}
        for (slot, weight, group), copies in kinds.items():
            sizes[group] += copies
            self.total[slot] += weight * copies
            self.heaviest[slot] = max(weight, self.heaviest.get(slot, 0))
        self.budget = min(budget, sum(min(size, room.get(group, size)) for group, size in sizes.items()))
        self.slots = list(self.heaviest)
        places = {slot: place for place, slot in enumerate(self.slots)}
        slots, steps, names = zip(*kinds, strict=True) if kinds else ((), (), ())
        self.moves = Moves([places[slot] for slot in slots], steps, list(kinds.values()), names, room, 0)

    def most_weight(self, slot: int) -> int:
        return min(self.total[slot], self.budget * self.heaviest.get(slot, 0))

    def best(self, gains: Sequence[int]) -> Ladder:
        """From a gain for each unit of weight at each of `slots` (G6)."""
        return ladders_of(self.moves, gains)[1]


class Hints(NamedTuple):
    """One item of `regions`. Any values are sound."""

    prices: list[int]
    ceilings: dict[int, Exact]
    ellipsoid: list[int] | None
    moves: list[tuple[int, Multipliers]]


def read_multipliers(value: Any) -> Multipliers:
    if value is None:
        return None
    need(len(typed(value, list, "multipliers")) == 2, "multipliers must be a rate and a level")
    rate, level = (Fraction(number(each)) for each in value)
    need(rate > 0, "a rate must be positive")
    return rate, level


def by_slot(value: Any, name: str, points: LogisticPoints) -> list[int]:
    need(len(typed(value, list, name)) == 2 * len(points.masses), f"{name} must have two entries for each point")
    need(all(type(each) is int and 0 <= each <= LONGEST_END for each in value), f"{name} must be from 0 to 2^36")
    return list(value)


def read_hints(value: Any, points: LogisticPoints) -> Hints:
    prices, ceilings, ellipsoid, moves = fields(value, "prices ceilings ellipsoid moves")
    count = len(points.masses)
    capped = [fields(each, "point ceiling") for each in typed(ceilings, list, "ceilings")]
    bounded = [fields(each, "slot multipliers") for each in typed(moves, list, "moves")]
    return Hints(
        by_slot(prices, "prices", points),
        {whole(point, "a point", count): number(ceiling) for point, ceiling in capped},
        None if ellipsoid is None else by_slot(ellipsoid, "ellipsoid", points),
        [(whole(slot, "a slot", 2 * count), read_multipliers(each)) for slot, each in bounded],
    )


class Intervals:
    """What follows if no slot moves further than its end. `centre` has its own Hessian."""

    def __init__(
        self, points: LogisticPoints, centre: Optimum, flips: OpenFlips, ends: list[int], hints: Hints
    ) -> None:
        self.points, self.centre, self.flips, self.ends, self.hints = points, centre, flips, ends, hints
        bits = points.bits
        self.unit = Fraction(1, 1 << bits)
        self.rate = (1 << bits) - 1 << bits  # a unit less than 1 pays for the rounding of a pull, since |r| ≤ 1
        self.cells: dict[int, list[Cell]] = {}
        self.lines, self.starts, square = [], [], 0
        for point, (mass, chance, slope) in enumerate(zip(points.masses, centre.chances, centre.slopes, strict=True)):
            lines = []
            for slot, side, p in (2 * point, -1, (1 << points.fine) - chance), (2 * point + 1, 1, chance):
                cells = cells_of(p, slope, ends[slot], mass, flips.most_weight(slot), bits)
                lines += [(-side * a * r, -a * self.rate) for cell in cells for a in cell[3:5] for r in cell[1:3]]
                if slot in flips.heaviest or point in hints.ceilings:
                    self.cells[slot] = cells
            highest, starts = upper_envelope(lines)
            self.lines.append(highest)
            self.starts.append(starts)
            square += mass * (slope + SIGMOID_DOUBT) * max(ends[2 * point : 2 * point + 2]) ** 2
        self.open_ends = [ends[slot] << bits - END_BITS for slot in flips.slots]
        self.least_prices = self.allowed_prices(hints.prices)
        energy = flips.best(self.open_ends).total(flips.budget) * self.unit
        self.drift = root_bounds(Fraction(square, 1 << points.fine + 2 * END_BITS) + energy)[1] + centre.residual  # G7
        self.ellipsoid = None if hints.ellipsoid is None else self.energy(self.allowed_prices(hints.ellipsoid))

    def allowed_prices(self, stated: list[int]) -> list[int]:
        """No flip leaves anything unpaid in its first cell."""
        shift = self.points.bits - END_BITS
        return [min(self.ends[slot], max(CELL_CUTS[1], stated[slot])) << shift for slot in self.flips.slots]

    def curvatures(self, pulls: list[int], prices: list[int]) -> list[int]:
        """The envelopes cover each cell in which nothing is unpaid (G5)."""
        chosen = map(list.__getitem__, self.lines, map(bisect_right, self.starts, pulls))
        found, rate = [slope * pull + height for (slope, height), pull in zip(chosen, pulls, strict=True)], self.rate
        for slot, price, end in zip(self.flips.slots, prices, self.open_ends, strict=True):
            if price < end:
                point = slot >> 1
                pull = pulls[point] if slot & 1 else -pulls[point]
                for cell in reversed(self.cells[slot]):
                    if cell[0] <= price:
                        break
                    if (curvature := cell_curvature(cell, pull, price, rate)) > found[point]:
                        found[point] = curvature
        return found

    def cut_down(self, curvatures: list[int], pulls: list[int], prices: list[int]) -> Fraction:
        """Lowers curvatures to their ceilings, and returns the surplus (G5)."""
        surplus, price_of = 0, dict(zip(self.flips.slots, prices, strict=True)) if self.hints.ceilings else {}
        for point, stated in self.hints.ceilings.items():
            ceiling = math.floor(stated * self.points.weight_scale / self.unit**3)
            if curvatures[point] > ceiling:
                curvatures[point], beyond = ceiling, 0
                for slot, pull in (2 * point, -pulls[point]), (2 * point + 1, pulls[point]):
                    for cell in self.cells[slot]:
                        curvature = cell_curvature(cell, pull, price_of.get(slot, cell[0]), self.rate)
                        beyond = max(beyond, (curvature - ceiling) * cell[0] ** 2)
                surplus += beyond
        return surplus * self.unit**5

    def what_is_left(self, curvatures: list[int]) -> Cholesky:
        """Of a matrix that is at most Λ − Σ cᵢxᵢxᵢᵀ."""
        bits = self.points.bits
        return self.points.factored([-curvature >> bits for curvature in curvatures])

    def energy(self, prices: list[int]) -> tuple[Cholesky, Fraction] | None:
        """N and E with vᵀNv ≤ E (G8)."""
        matrix = self.what_is_left(self.curvatures([0] * len(self.lines), prices))
        most = self.flips.best(prices).total(self.flips.budget) * self.unit + self.centre.residual * self.drift
        return (matrix, most) if matrix.complete else None

    def rise(self, x: Scaled, multipliers: Multipliers) -> Rise | None:
        """By G9, or without multipliers by the ellipsoid. None if that fails."""
        if multipliers is None:
            if self.ellipsoid is None:
                return None
            reach = self.ellipsoid[0].length(x) * root_bounds(self.ellipsoid[1])[1]
            return lambda _: reach
        (rate, level), points, flips, centre = multipliers, self.points, self.flips, self.centre
        stretch = points.weight_scale / rate
        x = Scaled(x.entries, x.unit * stretch)
        w, missed = centre.hessian.solve(x)
        pulls, top = points.times(w, points.bits), math.floor(level * stretch / self.unit)
        facing = [pulls[slot >> 1] if slot & 1 else -pulls[slot >> 1] for slot in flips.slots]
        asked = [top // weight - pull for weight, pull in zip(flips.heaviest.values(), facing, strict=True)]
        prices = list(map(min, self.open_ends, map(max, self.least_prices, asked)))
        curvatures = self.curvatures(pulls, prices)
        constant = self.cut_down(curvatures, pulls, prices)
        if not (matrix := self.what_is_left(curvatures)).complete:
            return None
        constant += centre.residual * (centre.hessian.length(x) + missed) + (missed + centre.residual) * self.drift
        best = flips.best([pull + 1 + price for pull, price in zip(facing, prices, strict=True)])
        square = matrix.squared_length(x)

        def bound(count: int) -> Fraction:
            """The root of m + m²/square = most."""
            most = best.total(count) * self.unit + constant
            return square and 2 * most / (1 + root_bounds(1 + 4 * most / square)[0]) / stretch

        return bound

    def reach(self, advance: Callable[[], None]) -> list[int]:
        """More than each slot can move, or else more than any end."""
        points, found = self.points, [LONGEST_END + 1] * len(self.ends)
        if self.ellipsoid is not None:
            matrix, unit = self.ellipsoid[0].inverse
            factor = unit * self.ellipsoid[1] * Fraction(1 << 2 * END_BITS, 1 << 2 * points.shift)
            for point, (places, values) in enumerate(points.rows):
                square = dot(values, [dot(values, map(matrix[place].__getitem__, places)) for place in places])
                found[2 * point] = found[2 * point + 1] = (
                    math.isqrt(square * factor.numerator // factor.denominator) + 1
                )
        for slot, multipliers in self.hints.moves:
            row = dict(zip(*points.rows[slot >> 1], strict=True))
            entries = [row.get(place, 0) * (1 if slot & 1 else -1) for place in range(len(points.kept))]
            if rise := self.rise(Scaled(entries, Fraction(1, 1 << points.shift)), multipliers):
                found[slot] = min(found[slot], math.floor(rise(self.flips.budget) * (1 << END_BITS)) + 1)
            advance()
        return found


def proved_intervals(
    points: LogisticPoints,
    centre: Optimum,
    flips: OpenFlips,
    ends: list[int],
    regions: list[Hints],
    advance: Callable[[], None],
) -> Intervals:
    """The first must confirm itself (G11), and each later one lies inside the one before (G12)."""
    need(min(ends) > 0, "an end must be positive")
    intervals = Intervals(points, centre, flips, ends, regions[0])
    reach = intervals.reach(advance)
    need(all(map(int.__le__, reach, ends)), "its intervals are not shown to hold the moves of the training rows")
    for place, hints in enumerate(regions[1:], 2):
        intervals = Intervals(points, centre, flips, list(map(min, intervals.ends, reach)), hints)
        reach = intervals.reach(advance) if place < len(regions) else []
    return intervals
