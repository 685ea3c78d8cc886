"""How labels age: each person's first given label, left alone, is held against their later truths.

A person counts once at each age, so the counts at one age are independent. A record that was later corrected still
counts, since leaving it out would hide exactly the labels that went stale.
"""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from verifier.temporal.pairs import Share
from verifier.temporal.rows import Codes, Observations
from verifier.temporal.times import Timeline, int_if_whole

# Scattered dates give many ages with a few labels each, whose shares would be noise. They are pooled into bands.
_MOST_THIN_AGES = 12
_LABELS_A_BAND = 30
_MOST_BANDS = 24
_Z = 1.959964  # the normal quantile for a two-sided 95% interval

Age = int | float


@dataclass(frozen=True)
class AgeBand:
    """Labels aged from `youngest` to `age`. The two are equal unless scattered ages were pooled."""

    youngest: Age
    age: Age
    stale: Share
    """Right when recorded and wrong at this age, of the labels whose truth is known at both times."""
    wrong: Share
    """Wrong at this age, stale or not, of the labels whose truth is known now."""
    budget: str | None
    """An error budget for labels up to this old: the highest 95% Wilson limit of `wrong` so far, rounded up."""


@dataclass(frozen=True)
class Ageing:
    """Estimates from the panel's people. They say nothing about ages past the last band."""

    unit: str
    bands: tuple[AgeBand, ...]
    shelf_life: Age | None
    """The oldest observed age up to which the stale share stays below π; None if no label was followed up."""
    expires_by: Age | None
    """The first observed age at which the stale share reaches π; None if it never does."""

    @property
    def suggested_budget(self) -> str | None:
        """For labels as old as the oldest observed, in the form that `LabelErrors` takes."""
        return self.bands[-1].budget if self.bands else None


@dataclass(frozen=True)
class Followed:
    """The rows at which a first label can be judged: their band, their person, and the judgement."""

    edges: tuple[tuple[Age, Age], ...]
    band: Codes
    member: Codes
    wrong: NDArray[np.bool_]
    stale: NDArray[np.bool_]
    known_at_first: NDArray[np.bool_]


def follow_labels(rows: Observations, timeline: Timeline, max_lag: int | None) -> Followed:
    start = rows.time[rows.first]
    judged = rows.known if max_lag is None else rows.known & (rows.time - start <= min(max_lag, len(timeline.names)))
    kept = slice(None) if judged.all() else np.flatnonzero(judged)
    first = rows.first[kept]
    # Rounding joins ages that differ only by the float error of a subtraction.
    codes, ages = pd.factorize(np.round(timeline.clock[rows.time[kept]] - timeline.clock[start[kept]], 9), sort=True)
    band_of = _pool(np.asarray(ages), np.bincount(codes, minlength=len(ages)))
    starts = np.flatnonzero(np.diff(band_of, prepend=-1))
    ends = np.append(starts[1:], len(ages))[: len(starts)] - 1
    edges = zip(map(int_if_whole, ages[starts].tolist()), map(int_if_whole, ages[ends].tolist()), strict=True)
    wrong = rows.given[first] != rows.truth[kept]
    return Followed(
        tuple(edges), band_of[codes], rows.member[kept], wrong, wrong & rows.right[first], rows.known[first]
    )


def measure_ageing(followed: Followed, unit: str, pi: Fraction) -> Ageing:
    def tally(which: NDArray[np.bool_] | slice) -> list[int]:
        return list(np.bincount(followed.band[which], minlength=len(followed.edges)).tolist())

    stale = map(Share, tally(followed.stale), tally(followed.known_at_first))
    wrong = map(Share, tally(followed.wrong), tally(slice(None)))
    bands, highest = [], 0.0
    for (youngest, age), own_stale, own_wrong in zip(followed.edges, stale, wrong, strict=True):
        highest = max(highest, _wilson_upper(own_wrong))
        bands.append(AgeBand(youngest, age, own_stale, own_wrong, f"{min(1000, math.ceil(1000 * highest)) / 10:g}%"))

    rates = [(band.age, share) for band in bands if band.age > 0 and (share := band.stale.rate) is not None]
    expires_by = next((age for age, share in rates if share >= pi), None)
    lasted = [age for age, _ in rates if expires_by is None or age < expires_by]
    return Ageing(unit, tuple(bands), max(lasted, default=0) if rates else None, expires_by)


def _pool(ages: NDArray[np.float64], counts: NDArray[np.int64]) -> Codes:
    """The band of each distinct age. Age 0 stays alone, and pooled bands hold about equally many labels."""
    older = np.where(ages > 0, counts, 0)
    distinct, total = np.count_nonzero(older), int(older.sum())
    if distinct <= _MOST_THIN_AGES or total >= _LABELS_A_BAND * distinct:
        return np.arange(len(ages))
    size = min(_MOST_BANDS, max(4, total // _LABELS_A_BAND))
    band = np.where(ages > 0, 1 + (np.cumsum(older) - older) * size // total, 0)
    return np.unique(band, return_inverse=True)[1]


def _wilson_upper(share: Share) -> float:
    count, total = share.count, share.total
    return (count + _Z**2 / 2 + _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4)) / (total + _Z**2)
