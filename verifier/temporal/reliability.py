"""Definition 2: did accuracy stay within π?"""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from verifier.exceptions import InputError
from verifier.tables.text import quote
from verifier.temporal.completeness import Verdict
from verifier.temporal.names import find_label
from verifier.temporal.pairs import Share
from verifier.temporal.panel import Panel
from verifier.temporal.rates import to_pi
from verifier.temporal.rows import Codes
from verifier.temporal.times import Time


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


@dataclass(frozen=True, eq=False)
class ReliabilityEvidence:
    pi: Fraction
    metric: str
    end_points: Change | None
    """The first time against the last, which decides the verdict."""
    widest: Change | None
    """The two times whose accuracies differ most."""
    every_pair_verdict: Verdict
    """The other reading: every two times are within π of each other, so that a dip in the middle counts."""
    largest_fall: Change | None
    """The greatest deterioration from one time to a later one; None if accuracy never fell."""
    accuracy: dict[Time, Share]
    """At each time, for the class in `end_points` under "worst-class"."""
    not_compared: tuple[str, ...]
    """Under "worst-class", the true labels that have no change rate since they are absent at an end point."""

    @property
    def change_rate(self) -> Fraction | None:
        return None if self.end_points is None else self.end_points.change_rate


@dataclass(frozen=True, eq=False)
class Reliability:
    verdict: Verdict
    reason: str
    evidence: ReliabilityEvidence

    @property
    def change_rate(self) -> Fraction | None:
        """ε of equation 13."""
        return self.evidence.change_rate


@dataclass(frozen=True)
class _Series:
    """An accuracy at each of the times where it is defined."""

    label: str | None
    times: tuple[Time, ...]
    shares: tuple[Share, ...]
    values: tuple[Fraction, ...]

    def change(self, first: int, second: int) -> Change:
        return Change(self.times[first], self.times[second], self.values[first], self.values[second], self.label)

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


def reliability(panel: Panel, pi: object, metric: str = "overall") -> Reliability:
    """Whether accuracy at the last time differs from accuracy at the first by less than `pi`.

    `metric` is "overall", "class:NAME" for the rows whose true label is NAME, or "worst-class" for the class whose
    accuracy changes most. The verdict is "unknown" with one time, or if accuracy is undefined at an end point.
    """
    limit, times = to_pi(pi), panel.times
    metric, classes = metric_classes(panel, metric)
    every = list(_series(panel, classes))
    changing = [series for series in every if len(series.times) > 1]
    whole = [series for series in changing if (series.times[0], series.times[-1]) == (times[0], times[-1])]
    deciding = max(whole, key=lambda series: series.change(0, -1).change_rate, default=None)
    ends = None if deciding is None else deciding.change(0, -1)
    widest = max((series.widest() for series in changing), key=lambda change: change.change_rate, default=None)
    fall = max((series.largest_fall() for series in changing), key=lambda change: change.drift, default=None)

    every_pair: Verdict = "unknown"
    if widest is not None and widest.change_rate >= limit:
        every_pair = "fails"
    elif any(len(series.times) == len(times) for series in changing):
        every_pair = "holds"
    shown = deciding or (every[0] if len(every) == 1 else None)
    known = {} if shown is None else dict(zip(shown.times, shown.shares, strict=True))
    compared = {series.label for series in whole}
    evidence = ReliabilityEvidence(
        pi=limit,
        metric=metric,
        end_points=ends,
        widest=widest,
        every_pair_verdict=every_pair,
        largest_fall=fall if fall is not None and fall.drift > 0 else None,
        accuracy={time: known.get(time, Share(0, 0)) for time in times},
        not_compared=tuple(str(s.label) for s in every if metric == "worst-class" and s.label not in compared),
    )
    if len(times) == 1:
        return Reliability("unknown", "there is only one time point, so there is no change to measure", evidence)
    if ends is None:
        return Reliability("unknown", f"no accuracy is defined at both {times[0]} and {times[-1]}", evidence)
    span = f"from {ends.earlier} to {ends.later}"
    if ends.change_rate < limit:
        return Reliability("holds", f"accuracy changed by less than π {span}", evidence)
    return Reliability("fails", f"accuracy {'rose' if ends.drift < 0 else 'fell'} by π or more {span}", evidence)


def metric_classes(panel: Panel, metric: object) -> tuple[str, list[int] | None]:
    """The metric's proper spelling, and the true labels whose accuracies it watches; None for all rows together."""
    kind, colon, name = str(metric).partition(":")
    kind = kind.strip().lower().replace("_", "-") + colon
    if kind == "overall":
        return kind, None
    if kind == "worst-class":
        return kind, list(range(len(panel.labels)))
    if kind == "class:":
        label = find_label(panel.labels, name)
        return f"class:{panel.labels[label]}", [label]
    raise InputError(f"The metric is {quote(metric)}. Choose overall, worst-class or class:NAME.")


def _series(panel: Panel, classes: list[int] | None) -> Iterator[_Series]:
    rows = panel._rows
    if classes is None:
        yield _count(panel, None, rows.time[rows.known], rows.time[rows.right])
        return
    order = np.argsort(rows.truth.astype(np.int16), kind="stable")
    starts = np.searchsorted(rows.truth[order], np.arange(len(panel.labels) + 1))
    for label in classes:
        own = order[starts[label] : starts[label + 1]]
        if len(own):
            yield _count(panel, panel.labels[label], rows.time[own], rows.time[own[rows.right[own]]])


def _count(panel: Panel, label: str | None, known_times: Codes, right_times: Codes) -> _Series:
    totals = np.bincount(known_times)
    ranks = np.flatnonzero(totals)
    right = np.bincount(right_times, minlength=len(totals))
    shares = tuple(map(Share, right[ranks].tolist(), totals[ranks].tolist()))
    times = tuple(panel._timeline.names[rank] for rank in ranks.tolist())
    return _Series(label, times, shares, tuple(Fraction(share.count, share.total) for share in shares))
