"""The geometry of the inline SVG drawings. Their look is in the style sheet."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

Point = tuple[float, float]
Tick = tuple[float, str]

_PIXELS_A_LETTER = 7


@dataclass(frozen=True)
class Series:
    name: str
    points: Sequence[Point]
    stepped: bool = False
    """Each value holds until the next point. Otherwise the points are marked, and joined by straight lines."""


@dataclass(frozen=True)
class Band:
    """Places, each with the low and the high end of an interval. One with a `name` is in the legend."""

    intervals: Sequence[tuple[float, float, float]]
    name: str | None = None


@dataclass(frozen=True)
class Chart:
    """Values from `bottom` to `top` against a number that runs over `span`.

    Places are in per cent of the drawing, so that it fits any width while its text keeps its size.
    """

    description: str
    series: Sequence[Series]
    span: tuple[float, float]
    ticks: Sequence[Tick]
    x_title: str
    y_title: str
    top: float = 1
    bottom: float = 0
    in_percent: bool = True
    x_mark: Tick | None = None
    y_mark: Tick | None = None
    bands: Sequence[Band] = ()

    @property
    def starts_above_mark(self) -> bool:
        return self.y_mark is not None and any(height >= self.y_mark[0] for _, height in self.series[0].points[:1])

    def x(self, value: float) -> float:
        first, last = self.span
        return round(100 * (value - first) / (last - first or 1), 2)

    def y(self, value: float) -> float:
        """An infinite value is at the edge."""
        return round(min(100, max(0, 100 * (self.top - value) / (self.top - self.bottom))), 2)

    @property
    def y_ticks(self) -> list[Tick]:
        step = round_ticks(self.top - self.bottom, 5)[1]
        numbers = range(math.ceil(self.bottom / step - 1e-9), math.floor(self.top / step + 1e-9) + 1)
        values = [number * step for number in numbers]
        return [(value, f"{100 * value:.4g}%" if self.in_percent else f"{value:,.4g}") for value in values]

    def ticks_within(self, pixels: int) -> list[Tick]:
        """As many as can be read at this width, the last always among them."""
        room = _PIXELS_A_LETTER * (1.5 * max(len(text) for _, text in self.ticks) + 1)
        gaps = [self.x(after) - self.x(before) for (before, _), (after, _) in pairwise(self.ticks)]
        every = math.ceil(room / (max(min(gaps, default=100), 0.01) * pixels / 100))
        return list(self.ticks[::-every])

    def path(self, series: Series) -> str:
        (x, y), *rest = [(self.x(x), self.y(y)) for x, y in series.points]
        return f"M{x} {y}" + "".join(f"H{x}V{y}" if series.stepped else f"L{x} {y}" for x, y in rest)

    def outline(self, band: Band) -> str:
        lows, highs = [(x, low) for x, low, _ in band.intervals], [(x, high) for x, _, high in band.intervals]
        return " ".join(f"{self.x(x)},{self.y(y)}" for x, y in lows + highs[::-1])


def round_ticks(last: float, most: int, *, least_step: float = 0) -> list[float]:
    """From 0 to at most `last`, which is positive, in at most `most` steps of 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(last / most))
    step = max(least_step, next(size * power for size in (1, 2, 5, 10) if size * power * most >= last * (1 - 1e-9)))
    return [number * step for number in range(int(last / step + 1e-9) + 1)]


@dataclass(frozen=True)
class RangeBar:
    """Places along a bar, in per cent."""

    score: float
    proved: Point
    reached: Point | None
    limits: Sequence[float]
    """Where the decision changes."""

    @property
    def data(self) -> list[object]:
        return [self.score, self.proved, self.reached, self.limits]

    @classmethod
    def of(cls, score: float, proved: Point, reached: Point | None, limits: Sequence[float]) -> "RangeBar":
        """An infinite end runs off the bar."""
        finite = [value / 2 for value in (score, *proved, *(reached or ()), *limits) if math.isfinite(value)]
        low, width = min(finite), max(finite) - min(finite)  # of halves, whose difference cannot overflow

        def place(value: float) -> float:
            return round(min(100, max(0, 8 + 84 * ((value / 2 - low) / width))), 1) if width else 50

        def places(ends: Point) -> Point:
            return place(ends[0]), place(ends[1])

        return cls(place(score), places(proved), reached and places(reached), [place(limit) for limit in limits])
