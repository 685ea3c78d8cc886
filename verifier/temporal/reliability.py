"""Definition 2: did accuracy stay within π? Where people come and go, also: among whom, and are they enough?"""

import math
from dataclasses import dataclass
from fractions import Fraction

from verifier.exceptions import InputError
from verifier.tables.text import count, quote
from verifier.temporal.accuracy import Among, Change, Reading, Series, own_ends, readings
from verifier.temporal.completeness import Verdict
from verifier.temporal.confusion import find_label
from verifier.temporal.pairs import Share
from verifier.temporal.panel import CodedPanel, Panel, coded_panel_of
from verifier.temporal.rates import to_pi
from verifier.temporal.times import Time

FEW_PEOPLE = 30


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
    among: Among = "present"
    """Whose accuracy the fields above give: everyone "present" at each time, or the people "followed" throughout."""
    changed: Share | None = None
    """With carried labels and the overall metric, the people followed whose last answer is not their first."""
    own_change_rate: Fraction | None = None
    """The change rate from each person's own first known truth to their own last, whenever those were."""

    @property
    def change_rate(self) -> Fraction | None:
        return None if self.end_points is None else self.end_points.change_rate


@dataclass(frozen=True, eq=False)
class Reliability:
    verdict: Verdict
    reason: str
    evidence: ReliabilityEvidence
    rests_on: int = 0
    """How many people are behind the two accuracies that were compared: the fewer, if they differ."""

    @property
    def change_rate(self) -> Fraction | None:
        """ε of equation 13."""
        return self.evidence.change_rate


def reliability(panel: Panel, pi: object, metric: str = "overall") -> Reliability:
    """Whether accuracy at the last time differs from accuracy at the first by less than `pi`.

    `metric` is "overall", "class:NAME" for the rows whose true label is NAME, or "worst-class" for the class whose
    accuracy changes most. The verdict is "unknown" with one time, if accuracy is undefined at an end point, or if too
    few of the panel's people were seen there. If everyone has a known truth at every time, nobody is too few.
    """
    return judge_reliability(coded_panel_of(panel), to_pi(pi), metric)


def judge_reliability(panel: CodedPanel, pi: Fraction, metric: str) -> Reliability:
    times = panel.times
    metric, classes = metric_classes(panel, metric)
    own_rate, seen_twice = own_ends(panel, classes)
    reading, verdict = _decide(readings(panel, classes, seen_twice), pi)
    deciding = reading.deciding
    ends = None if deciding is None else deciding.change(0, -1)
    rests_on = 0 if deciding is None else min(share.total for share in deciding.ends().shares)

    span = f"from {times[0]} to {times[-1]}"
    if len(times) == 1:
        reason = "there is only one time point, so there is no change to measure"
    elif ends is None and classes is None and reading.among == "followed":
        reason = f"nobody has a known truth at both {times[0]} and {times[-1]}"
    elif ends is None:
        reason = f"no accuracy is defined at both {times[0]} and {times[-1]}"
    elif verdict == "unknown":
        who = f"the people who can be compared {span}"
        if metric == "worst-class" and ends.change_rate < pi:
            reason = f"in some class, {who} are too few to stand for the others"
        else:
            reason = f"{who}, {rests_on:,} of {panel.people:,}, are too few to stand for the others"
    elif verdict == "fails":
        reason = f"accuracy {'rose' if ends.drift < 0 else 'fell'} by π or more {span}"
    elif own_rate is not None and own_rate >= pi:
        verdict = "unknown"
        reason = (
            f"accuracy changed by less than π {span}, but by π or more between the own first and last times of the "
            f"{count(seen_twice, 'person', 'people')} seen more than once, so those who came or went may differ"
        )
    else:
        reason = f"accuracy changed by less than π {span}"

    changing = [series for series in reading.series if len(series.times) > 1]
    fall = max((series.largest_fall() for series in changing), key=lambda change: change.drift, default=None)
    shown = deciding or (reading.series[0] if len(reading.series) == 1 else None)
    known = {} if shown is None else dict(zip(shown.times, shown.shares, strict=True))
    compared = {series.label for series in reading.whole}
    last = known[times[-1]] if ends and classes is None and panel.truth_source == "carry-forward" else None
    evidence = ReliabilityEvidence(
        pi=pi,
        metric=metric,
        end_points=ends,
        widest=max((series.widest() for series in changing), key=lambda change: change.change_rate, default=None),
        every_pair_verdict=_every_pair(reading, verdict, pi),
        largest_fall=fall if fall is not None and fall.drift > 0 else None,
        accuracy={time: known.get(time, Share(0, 0)) for time in times},
        not_compared=tuple(str(s.label) for s in reading.series if metric == "worst-class" and s.label not in compared),
        among=reading.among,
        changed=last and Share(last.total - last.count, last.total),
        own_change_rate=own_rate,
    )
    return Reliability(verdict, reason, evidence, rests_on)


def metric_classes(panel: CodedPanel, metric: object) -> tuple[str, list[int] | None]:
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


def _decide(found: list[Reading], pi: Fraction) -> tuple[Reading, Verdict]:
    """A failure among any enough people decides. To hold, no reading may reach π, however few its people."""
    for reading in found:
        if any(_shows_change(series.ends(), reading, pi) for series in reading.whole):
            return reading, "fails"
    for reading in found:
        if any(series.change(0, -1).change_rate >= pi for series in reading.whole):
            return reading, "unknown"
    # The first reading has the most people at each end, so if it has too few then all have.
    widest = found[0]
    enough = widest.whole and all(_rules_out_change(series.ends(), widest, pi) for series in widest.whole)
    return widest, "holds" if enough else "unknown"


def _every_pair(reading: Reading, at_ends: Verdict, pi: Fraction) -> Verdict:
    if any(_shows_change(series, reading, pi) for series in reading.series):
        return "fails"
    changing = [series for series in reading.series if len(series.times) > 1]
    throughout = any(len(series.times) == len(reading.times) for series in changing)
    steady = all(_rules_out_change(series, reading, pi) for series in changing)
    return "holds" if at_ends == "holds" and throughout and steady else "unknown"


def _shows_change(series: Series, reading: Reading, pi: Fraction) -> bool:
    """Whether accuracy differs by π between two times at which enough people were seen."""
    least = min(FEW_PEOPLE, max(math.ceil(reading.candidates / 2), min(2, reading.people)))
    values = [value for time, value in zip(series.times, series.values, strict=True) if reading.seen[time] >= least]
    return len(values) > 1 and max(values) - min(values) >= pi


def _rules_out_change(series: Series, reading: Reading, pi: Fraction) -> bool:
    """Whether accuracy stays within π, either among enough people or whatever is true of those not seen."""
    if max(series.values) - min(series.values) >= pi:
        return False
    # The rule of three: if none of n people changes, the 95% limit on the share that does is about 3/n.
    if min(share.total for share in series.shares) >= max(FEW_PEOPLE, math.ceil(3 / pi)):
        return True
    cases = [(share, reading.people - reading.seen[t]) for t, share in zip(series.times, series.shares, strict=True)]
    highest = max(Fraction(share.count + unseen, share.total + unseen) for share, unseen in cases)
    lowest = min(Fraction(share.count, share.total + unseen) for share, unseen in cases)
    return highest - lowest < pi
