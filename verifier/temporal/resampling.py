"""Uncertainty from resampling people. One person's rows depend on each other, so whole histories are drawn.

Every figure is a ratio of sums over people. Each person's terms are counted once, into a sparse matrix, and a draw is
then one product of that matrix with how often each person was drawn.
"""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import scipy  # Its slow modules load on first use, so an audit without resampling does not wait for them.
from numpy.typing import NDArray

from verifier.core.arithmetic.numbers import Floats
from verifier.temporal.accuracy import Among, rows_among
from verifier.temporal.ageing import Age, Followed
from verifier.temporal.pairs import histories
from verifier.temporal.panel import CodedPanel
from verifier.temporal.reliability import metric_classes
from verifier.temporal.rows import Codes

LEVEL = 0.95
_CELLS_A_BATCH = 2_000_000

Interval = tuple[float, float] | None


@dataclass(frozen=True)
class Uncertainty:
    """95% percentile intervals. Each is None if its figure is undefined in more than one draw in twenty."""

    resamples: int
    seed: int
    change_rate: Interval
    share_reliable: float | None
    """The share of draws, among those with a change rate, in which it is below π."""
    shelf_life: Interval
    stale_by_age: tuple[Interval, ...]
    """One for each band of the audit's `ageing`."""
    stale: dict[str, Interval]
    recovered: dict[str, Interval]


class _Tallies:
    """Sums over people, gathered as the rows of one matrix."""

    def __init__(self, people: int) -> None:
        self.people = people
        self.blocks: list[Any] = []
        self.size = 0

    def add(self, cells: int, cell: Codes | int, member: Codes, amount: NDArray[Any]) -> slice:
        """Adds `cells` sums, and returns where they will be found."""
        used = np.flatnonzero(amount)
        places = np.broadcast_to(cell, member.shape)[used], member[used]
        self.blocks.append(scipy.sparse.csr_array((amount[used].astype(np.float64), places), (cells, self.people)))
        self.size += cells
        return slice(self.size - cells, self.size)

    def draw(self, resamples: int, seed: int, advance: Callable[[int], None]) -> Floats:
        """The sums, with one column a draw."""
        matrix, random = scipy.sparse.vstack(self.blocks, format="csr"), np.random.default_rng(seed)
        sums = np.empty((self.size, resamples))
        step = max(1, _CELLS_A_BATCH // self.people)
        for start in range(0, resamples, step):
            drawn = random.integers(self.people, size=(min(step, resamples - start), self.people))
            times = np.column_stack([np.bincount(people, minlength=self.people) for people in drawn])
            sums[:, start : start + step] = matrix @ times.astype(np.float64)
            advance(drawn.size)
        return sums


def resample(
    panel: CodedPanel, followed: Followed, among: Among, settings: dict[str, Any], advance: Callable[[int], None]
) -> Uncertainty:
    """With probabilities, the estimated truths are held fixed: their own error is not in the intervals."""
    rows, size, bands = panel.rows, len(panel.labels), len(followed.edges)
    pi, resamples, seed = settings["pi"], settings["resamples"], settings["seed"]
    tallies = _Tallies(rows.people)
    _, classes = metric_classes(panel, settings["metric"])
    compared, ends = rows_among(panel, among), []
    watched = compared.known if classes is None else np.isin(compared.truth, classes)
    for rank in panel.ranks[[0, -1]]:
        own = compared.take((compared.time == rank) & watched)
        member = np.searchsorted(rows.person[rows.is_first], own.person)
        cell = 0 if classes is None else own.truth
        ends += [tallies.add(size, cell, member, amount) for amount in (own.right, own.known)]
    aged = [tallies.add(bands, followed.band, followed.member, a) for a in (followed.stale, followed.known_at_first)]
    paired = _tally_pairs(tallies, panel, settings["max_lag"])

    sums = tallies.draw(resamples, seed, advance)
    change, reliable = _change_rates([sums[place] for place in ends], pi, len(panel.ranks))
    stale, judged = (sums[place] for place in aged)
    stale_rates, recovered_rates = dict.fromkeys(panel.labels), dict.fromkeys(panel.labels)
    for label, places in paired.items():
        terms = sums[[place.start for place in places]]
        stale_rates[label], recovered_rates[label] = map(_interval, _ratio(terms[::2], terms[1::2]))
    defined = ~np.isnan(change)
    return Uncertainty(
        resamples=resamples,
        seed=seed,
        change_rate=_interval(change),
        share_reliable=float(reliable[defined].mean()) if defined.any() else None,
        shelf_life=_interval(_shelf_lives([age for _, age in followed.edges], stale, judged, pi)),
        stale_by_age=tuple(map(_interval, _ratio(stale, judged))),
        stale=stale_rates,
        recovered=recovered_rates,
    )


def _tally_pairs(tallies: _Tallies, panel: CodedPanel, max_lag: int | None) -> dict[str, list[slice]]:
    """For each label, where to find the two terms of its stale rate and of its recovered rate."""
    rows, places = panel.rows, {}
    everyone = rows.person[rows.is_first]
    for history in histories(rows, len(panel.labels), max_lag):
        later = history.rows
        starts = np.flatnonzero(later.is_first)
        member = np.searchsorted(everyone, later.person[starts])
        terms = *history.stale_terms(), *history.recovered_terms()
        places[panel.labels[history.label]] = [tallies.add(1, 0, member, np.add.reduceat(t, starts)) for t in terms]
    return places


def _change_rates(ends: list[Floats], pi: Fraction, times: int) -> tuple[Floats, NDArray[np.bool_]]:
    """Each draw's largest change over the classes watched, and whether it is below π."""
    right_first, known_first, right_last, known_last = ends
    gap, total = np.abs(right_first * known_last - right_last * known_first), known_first * known_last * (times > 1)
    change = np.fmax.reduce(_ratio(gap, total), axis=0)
    return change, change < float(pi)


def _shelf_lives(ages: list[Age], stale: Floats, judged: Floats, pi: Fraction) -> Floats:
    age = np.array(ages, dtype=np.float64)[:, None]
    shares = np.where(age > 0, _ratio(stale, judged), np.nan)
    # One correctly rounded division, like float(pi), so a share that equals π compares as equal.
    lasted = ~np.logical_or.accumulate(shares >= float(pi), axis=0) & ~np.isnan(shares)
    return np.where(np.isnan(shares).all(axis=0), np.nan, (age * lasted).max(axis=0, initial=0))


def _ratio(count: Floats, total: Floats) -> Floats:
    return np.asarray(np.divide(count, total, out=np.full(count.shape, np.nan), where=total > 0))


def _interval(draws: Floats) -> Interval:
    defined = np.sort(draws[~np.isnan(draws)])
    if len(defined) < LEVEL * len(draws):
        return None
    tail = int((len(defined) - 1) * (1 - LEVEL) / 2)
    return float(defined[tail]), float(defined[-1 - tail])
