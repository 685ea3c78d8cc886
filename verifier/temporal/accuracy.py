"""Accuracy at each time, among the people present then or among those followed from the first time to the last."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Literal

import numpy as np

from verifier.temporal.pairs import Share
from verifier.temporal.panel import CodedPanel
from verifier.temporal.rows import Codes, Observations
from verifier.temporal.times import Time

Among = Literal["present", "followed"]


@dataclass(frozen=True)
class Change:
    """Accuracy at two times: over all rows, or over those whose true label is `label`."""

    earlier: Time
    later: Time
    before: Fraction
    after: Fraction
    label: str | None

    @property
    def drift(self) -> Fraction:
        """The fall in accuracy; negative when it rose."""
        return self.before - self.after

    @property
    def change_rate(self) -> Fraction:
        return abs(self.drift)


@dataclass(frozen=True)
class Series:
    """An accuracy at each of the times where it is defined."""

    label: str | None
    times: tuple[Time, ...]
    shares: tuple[Share, ...]
    values: tuple[Fraction, ...]

    def change(self, first: int, second: int) -> Change:
        return Change(self.times[first], self.times[second], self.values[first], self.values[second], self.label)

    def ends(self) -> "Series":
        times, shares, values = self.times, self.shares, self.values
        return Series(self.label, (times[0], times[-1]), (shares[0], shares[-1]), (values[0], values[-1]))

    def widest(self) -> Change:
        low, high = (self.values.index(extreme(self.values)) for extreme in (min, max))
        return self.change(0, -1) if low == high else self.change(min(low, high), max(low, high))

    def largest_fall(self) -> Change:
        peak, fall, ends = 0, Fraction(0), (0, 0)
        for index, value in enumerate(self.values):
            if value > self.values[peak]:
                peak = index
            elif self.values[peak] - value > fall:
                fall, ends = self.values[peak] - value, (peak, index)
        return self.change(*ends)


@dataclass(frozen=True)
class Reading:
    """The accuracies of one choice of people: one series overall, or one for each class watched."""

    among: Among
    series: list[Series]
    times: tuple[Time, ...]  # the panel's
    seen: dict[Time, int]  # how many of the chosen people have a known truth
    people: int  # in the panel
    candidates: int  # the people who could have been chosen, had they been seen at the right times

    @cached_property
    def whole(self) -> list[Series]:
        """The series that are defined at both end points."""
        ends = self.times[0], self.times[-1]
        return [series for series in self.series if len(series.times) > 1 and series.ends().times == ends]

    @property
    def deciding(self) -> Series | None:
        return max(self.whole, key=lambda series: series.change(0, -1).change_rate, default=None)


def readings(panel: CodedPanel, classes: list[int] | None, seen_twice: int) -> list[Reading]:
    """The ways to compare the end points, the one with the most people first. On a balanced panel they are one."""

    def read(among: Among, rows: Observations) -> Reading:
        seen = dict(zip(panel.timeline.names, np.bincount(rows.time[rows.known]).tolist(), strict=False))
        candidates = panel.rows.people if among == "present" else seen_twice
        return Reading(among, list(_series(panel, rows, classes)), panel.times, seen, panel.people, candidates)

    followed = rows_among(panel, "followed")
    if panel.truth_source == "carry-forward":
        # A newcomer's carried label is right by construction, so the accuracy of everyone present says nothing.
        return [read("followed", followed)]
    present = read("present", panel.rows)
    return [present] if followed is panel.rows else [present, read("followed", followed)]


def rows_among(panel: CodedPanel, among: Among) -> Observations:
    """The people followed have a known truth at both end points.

    Carried labels are all right at the first time, so those who leave cannot move either end point. They are kept for
    what they show of the times between.
    """
    rows = panel.rows
    if among == "present":
        return rows
    chosen = np.ones(rows.people, dtype=bool)
    for rank in panel.ranks[[0] if panel.truth_source == "carry-forward" else [0, -1]]:
        chosen &= np.bincount(rows.member[(rows.time == rank) & rows.known], minlength=rows.people) > 0
    return rows if chosen.all() else rows.take(chosen[rows.member])


def own_ends(panel: CodedPanel, classes: list[int] | None) -> tuple[Fraction | None, int]:
    """The change rate from each person's first known truth to their last, and how many people have two."""
    rows = panel.rows if panel.rows.known.all() else panel.rows.take(panel.rows.known)
    first, last = np.flatnonzero(rows.is_first), np.flatnonzero(np.roll(rows.is_first, -1))
    twice = first < last
    size, ends = len(panel.labels), []
    for end in (first[twice], last[twice]):
        cell = np.zeros_like(end) if classes is None else rows.truth[end]
        right, known = (np.bincount(cells, minlength=size).tolist() for cells in (cell[rows.right[end]], cell))
        ends.append([Share(right[label], known[label]).rate for label in classes or [0]])
    rates = [abs(a - b) for a, b in zip(*ends, strict=True) if a is not None and b is not None]
    return max(rates, default=None), int(twice.sum())


def _series(panel: CodedPanel, rows: Observations, classes: list[int] | None) -> Iterator[Series]:
    if classes is None:
        yield _count(panel, None, rows.time[rows.known], rows.time[rows.right])
        return
    order = np.argsort(rows.truth.astype(np.int16), kind="stable")
    starts = np.searchsorted(rows.truth[order], np.arange(len(panel.labels) + 1))
    for label in classes:
        own = order[starts[label] : starts[label + 1]]
        if len(own):
            yield _count(panel, panel.labels[label], rows.time[own], rows.time[own[rows.right[own]]])


def _count(panel: CodedPanel, label: str | None, known_times: Codes, right_times: Codes) -> Series:
    totals = np.bincount(known_times)
    ranks = np.flatnonzero(totals)
    right = np.bincount(right_times, minlength=len(totals))
    shares = tuple(map(Share, right[ranks].tolist(), totals[ranks].tolist()))
    times = tuple(panel.timeline.names[rank] for rank in ranks.tolist())
    return Series(label, times, shares, tuple(Fraction(share.count, share.total) for share in shares))
