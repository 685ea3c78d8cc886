"""The geometry of the inline SVG drawings. Their look is in the style sheet."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

Point = tuple[float, float]
Tick = tuple[float, str]


@dataclass(frozen=True)
class Series:
    name: str
    points: Sequence[Point]
    stepped: bool = False
    """Each value holds until the next point. Otherwise the points are marked, and joined by straight lines."""


@dataclass(frozen=True)
class Chart:
    """Shares, from 0 to `top`, against a number that runs over `span`."""

    description: str
    series: Sequence[Series]
    span: tuple[float, float]
    ticks: Sequence[Tick]
    x_title: str
    y_title: str
    top: float = 1
    x_mark: Tick | None = None
    y_mark: Tick | None = None
    band: Sequence[tuple[float, float, float]] = ()
    """Places, each with the low and the high end of an interval."""

    LEFT: ClassVar = 52
    RIGHT: ClassVar = 856
    TOP: ClassVar = 34
    BOTTOM: ClassVar = 274

    def x(self, value: float) -> float:
        first, last = self.span
        return round(self.LEFT + (value - first) / (last - first or 1) * (self.RIGHT - self.LEFT), 1)

    def y(self, share: float) -> float:
        return round(self.BOTTOM - share / self.top * (self.BOTTOM - self.TOP), 1)

    @property
    def y_ticks(self) -> list[Tick]:
        return [(share, f"{100 * share:.4g}%") for share in round_ticks(self.top, 5)]

    def path(self, series: Series) -> str:
        (x, y), *rest = [(self.x(x), self.y(y)) for x, y in series.points]
        return f"M{x} {y}" + "".join(f"H{x}V{y}" if series.stepped else f"L{x} {y}" for x, y in rest)

    @property
    def band_points(self) -> str:
        outline = [(x, low) for x, low, _ in self.band] + [(x, high) for x, _, high in reversed(self.band)]
        return " ".join(f"{self.x(x)},{self.y(y)}" for x, y in outline)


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

    @classmethod
    def of(cls, score: float, proved: Point, reached: Point | None, limits: Sequence[float]) -> "RangeBar":
        """An infinite end runs off the bar."""
        finite = [value / 2 for value in (score, *proved, *(reached or ()), *limits) if math.isfinite(value)]
        low, width = min(finite), max(finite) - min(finite)  # of halves, whose difference cannot overflow

        def place(value: float) -> float:
            return round(min(100, max(0, 8 + 84 * ((value / 2 - low) / width))), 2) if width else 50

        def places(ends: Point) -> Point:
            return place(ends[0]), place(ends[1])

        return cls(place(score), places(proved), reached and places(reached), [place(limit) for limit in limits])
