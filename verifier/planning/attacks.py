"""The ways in which fragile decisions can change, each with the labels that gain most towards it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import float64, int64

from verifier.api.answer import Answer
from verifier.api.units import approx_limits, approx_margins
from verifier.core.arithmetic.numbers import Floats, Indices, Mask
from verifier.core.bounds import Bounds
from verifier.core.compiled import array, compiled
from verifier.core.verdict import FRAGILE, ROBUST
from verifier.parallel import Progress
from verifier.planning.influence import ApproxInfluence, ranks_in_groups
from verifier.tables.classes import Classes

# Past either limit, a random sample of the fragile decisions stands for all of them.
_MOST_GAINS_SEEN = 300_000_000
_MOST_GAINS_KEPT = 3_000_000
_BLOCK_CELLS = 1 << 20


@dataclass(frozen=True)
class Attack:
    """A way to overturn a decision: towards one side, or for one rival class.

    The decision is fragile while the budget's gains pass `limit`.
    """

    candidates: Indices
    """Places among the rows that may be wrong, largest gain first: enough of them to outlast any list of checks."""
    gains: Floats
    limit: float
    room: float
    """The most by which a list of checks can lower the sum of the gains."""
    excess: float
    """By how much that sum passes the limit now."""


@dataclass(frozen=True)
class Attacks:
    """The attacks on the decisions that a list of checks could save. Those of one decision are adjacent."""

    each: list[Attack]
    first: Indices
    """Each decision's first attack."""
    counts: Indices
    """How many equal decisions each stands for."""
    pressure: Floats
    """For each candidate, its gains towards all attacks, whether or not those decisions can be saved."""
    budget: int
    influence: ApproxInfluence
    sampled: bool

    @cached_property
    def _lists(self) -> tuple[Indices, Indices, Floats]:
        starts = np.cumsum([0, *(len(attack.gains) for attack in self.each)])
        candidates = np.concatenate([attack.candidates for attack in self.each])
        return starts, candidates, np.concatenate([attack.gains for attack in self.each])

    @cached_property
    def _limits(self) -> Floats:
        return np.array([attack.limit for attack in self.each])

    def excesses(self, checked: Floats) -> tuple[Floats, Floats]:
        """Each attack's sum of gains less its limit, and for each group the gain that would be taken next.

        `checked` is from 0 to 1 for each candidate: a label that is partly checked can be wrong only for the rest.
        """
        groups, caps = self.influence.groups, self.influence.caps
        sums, next_gains = np.zeros(len(self.each)), np.zeros((len(self.each), len(caps)))
        _take_largest(*self._lists, groups, caps, self.budget, checked, sums, next_gains)
        return sums - self._limits, next_gains

    def relief(self, weights: Floats, next_gains: Floats) -> Floats:
        """For each candidate, how fast checking it lowers the weighted sum of the excesses."""
        relief = np.zeros(len(self.pressure))
        _add_relief(*self._lists, self.influence.groups, weights, next_gains, relief)
        return relief


def at_risk(answer: Answer) -> Mask:
    """The decisions that checks may help: the fragile ones and, where the range is only a bound, those left open."""
    if answer.entry.is_exact:
        return np.asarray(answer.verdicts == FRAGILE)
    return np.asarray((answer.verdicts != ROBUST) & (answer.bounds.fewest_lower > 0))


def find_attacks(answer: Answer, influence: ApproxInfluence, checks: int, progress: Progress) -> Attacks:
    """For a result with decisions `at_risk`, of whose labels `checks` will be verified."""
    budget = min(answer.solver.budget, len(influence.rows))
    fragile = np.flatnonzero(at_risk(answer))
    distinct = answer.question.queries[fragile].distinct()
    order = np.random.default_rng(0).permutation(len(distinct.first))
    places, sizes = fragile[distinct.first[order]], distinct.counts()[order]
    most = min(len(places), max(200, _MOST_GAINS_SEEN // len(influence.rows)))
    each: list[Attack] = []
    first, counts, pressure, kept, seen = [], [], np.zeros(len(influence.rows)), 0, 0
    for place, size, (point, effects) in zip(places, sizes, _effects(answer, influence, places[:most]), strict=False):
        ways = _ways(answer, influence, point, effects, place)
        if not answer.entry.is_exact:
            ways = (_calibrated(*way, answer.bounds[[place]], influence, budget) for way in list(ways))
        found = [attack for way in ways if (attack := _attack(*way, influence, budget, checks)).excess > 0]
        for attack in found:
            pressure[attack.candidates] += size * attack.gains / (attack.excess + attack.limit)
        if found and all(attack.excess <= attack.room for attack in found):
            first.append(len(each))
            counts.append(size)
            each += found
            kept += sum(len(attack.gains) for attack in found)
        seen += 1
        progress(seen, most)
        if kept > _MOST_GAINS_KEPT:
            break
    return Attacks(each, np.array(first), np.array(counts), pressure, budget, influence, seen < len(places))


def _effects(answer: Answer, influence: ApproxInfluence, places: Indices) -> Iterator[tuple[Floats, Floats]]:
    """Each decision's whitened point, and how a unit on each candidate's label moves its score."""
    step = max(1, _BLOCK_CELLS // len(influence.rows))
    for start in range(0, len(places), step):
        points = influence.whiten(answer.question.queries[places[start : start + step]])
        yield from zip(points, points @ influence.vectors.T, strict=True)


def _ways(
    answer: Answer, influence: ApproxInfluence, point: Floats, effects: Floats, place: int
) -> Iterator[tuple[Floats, float]]:
    """Every candidate's gain, and the limit on their sum, for each way in which one decision could change."""
    decision, score = int(answer.bounds.decision[place]), answer.bounds.score[[place]]
    if isinstance(answer.fitted.labels, Classes) and answer.entry.several_classes:
        scores, classes = influence.class_scores(point[None])[0], answer.fitted.labels.index[influence.rows]
        for rival in (rival for rival in range(len(scores)) if rival != decision):
            coded = 2.0 * (classes == rival) - 2.0 * (classes == decision)
            margin = np.maximum(scores[decision] - scores[rival], 0)
            yield 2 * np.abs(effects) - coded * effects, float(influence.limits(margin, rival < decision))
        return
    rule, query = answer.question.rule, answer.question.queries[np.array([place])]
    if rule.kind == "epsilon":
        margins = dict(zip((-1, 1), approx_margins(rule, query, score)[0], strict=True))
    else:
        margins = {-1 if decision == 1 else 1: np.abs(score - approx_limits(rule, query, score))[0]}
    for sign, margin in margins.items():
        limit = influence.limits(np.asarray(margin), decision == 1)
        yield np.maximum(sign * effects * influence.low, sign * effects * influence.high), float(limit)


def _calibrated(
    gains: Floats, limit: float, known: Bounds, influence: ApproxInfluence, budget: int
) -> tuple[Floats, float]:
    """First-order gains, scaled so that the budget's come to the proved movement, which is what decides a verdict."""
    side, score = int(known.decision[0] != 1), float(known.score[0])
    proved = abs(float((known.lower, known.upper)[side][0]) - score)
    movement = proved if np.isfinite(proved) else max(abs(float(known.attained[0, side]) - score), 1.1 * limit)
    first_order = _attack(gains, 0.0, influence, budget, 0).excess
    return gains * (movement / first_order if first_order > 0 and np.isfinite(movement) else 1), limit


def _attack(gains: Floats, limit: float, influence: ApproxInfluence, budget: int, checks: int) -> Attack:
    capped, length = len(influence.caps) > 1, budget + checks + 1
    candidates = np.flatnonzero(gains > 0)
    if length < len(candidates) and not capped:
        candidates = candidates[np.argpartition(-gains[candidates], length)[:length]]
    candidates = candidates[np.argsort(-gains[candidates], kind="stable")]
    if not capped:
        worst, best = gains[candidates[:budget]].sum(), gains[candidates[checks : checks + budget]].sum()
        return Attack(candidates, gains[candidates], limit, worst - best, worst - limit)
    # How far each is past its group's cap. Letting every group have all the checks overstates the room, which is safe.
    past = ranks_in_groups(influence.groups[candidates]) - influence.caps[influence.groups[candidates]]
    candidates = candidates[(past <= checks) & (np.cumsum(past < 0) <= length)]
    ranks, caps = ranks_in_groups(influence.groups[candidates]), influence.caps[influence.groups[candidates]]
    worst = gains[candidates[ranks < caps][:budget]].sum()
    best = gains[candidates[(ranks >= checks) & (ranks < caps + checks)][:budget]].sum()
    return Attack(candidates, gains[candidates], limit, worst - best, worst - limit)


_INDICES, _FLOATS, _SUMS = array(int64, 1), array(float64, 1), array(float64, 1, writable=True)
_LISTS = (_INDICES, _INDICES, _FLOATS, _INDICES)


@compiled(*_LISTS, _INDICES, int64, _FLOATS, _SUMS, array(float64, 2, writable=True))
def _take_largest(
    starts: Indices,
    candidates: Indices,
    gains: Floats,
    groups: Indices,
    caps: Indices,
    budget: int,
    checked: Floats,
    sums: Floats,
    next_gains: Floats,
) -> None:
    left = np.empty(len(caps))
    for attack in range(len(sums)):
        for group in range(len(caps)):
            left[group] = caps[group]
        total, left_in_all, next_in_all = 0.0, float(budget), 0.0
        for entry in range(starts[attack], starts[attack + 1]):
            group, unchecked = groups[candidates[entry]], 1 - checked[candidates[entry]]
            if unchecked > left[group]:
                unchecked = left[group]
                next_gains[attack, group] = max(next_gains[attack, group], gains[entry])
            total += min(unchecked, left_in_all) * gains[entry]
            if unchecked > left_in_all:
                next_in_all = gains[entry]
                break
            left[group] -= unchecked
            left_in_all -= unchecked
        sums[attack] = total
        for group in range(len(caps)):
            next_gains[attack, group] = max(next_gains[attack, group], next_in_all)


@compiled(*_LISTS, _FLOATS, array(float64, 2), _SUMS)
def _add_relief(
    starts: Indices,
    candidates: Indices,
    gains: Floats,
    groups: Indices,
    weights: Floats,
    next_gains: Floats,
    relief: Floats,
) -> None:
    for attack in range(len(weights)):
        if weights[attack] > 0:
            for entry in range(starts[attack], starts[attack + 1]):
                above = gains[entry] - next_gains[attack, groups[candidates[entry]]]
                relief[candidates[entry]] += weights[attack] * max(above, 0.0)
