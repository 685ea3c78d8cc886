"""No allowed dataset lies outside a proved range, and every witness is allowed and does what is claimed.

Interval arithmetic skips the exact treatment of small instances, and so puts the general bounds to the test.
"""

import math
from dataclasses import replace
from fractions import Fraction
from itertools import combinations
from random import Random

import numpy as np
import pytest
from hypothesis import Phase, assume, given, settings
from hypothesis import strategies as st

from tests.beyond.instances import KINDS, instances
from tests.beyond.oracle import Features, Instance, Labels, Missing, Row, Spurious, exact

ARITHMETICS = ("interval", "auto")
WIDE_NOISE = {"x": (Fraction(-2 * 10**6), Fraction(2 * 10**6))}
MIXTURES = [kinds for size in (1, 2, 3, 4) for kinds in combinations(KINDS, size) if kinds != (Labels,)]


def share(fraction):
    """Of the profile's examples. An instance comes from a seed, which there is no point in shrinking."""
    return settings(max_examples=max(1, int(settings().max_examples * fraction)), phases=[Phase.generate])


def assert_covers(instance, frame, scores):
    for line, old, new in zip(frame.itertuples(), instance.scores(instance.rows), scores, strict=True):
        if old is None:
            assert line.verdict == "unknown"
        elif new is None:
            assert line.verdict != "robust"
        elif not math.isnan(line.lower):
            assert line.lower <= new <= line.upper
            assert math.isinf(line.upper) or new <= exact(line.upper)
            assert line.verdict != "robust" or not instance.changes_decision(old, new)


def assert_witnesses(instance, result):
    """Returns the scores of the datasets that attain the ends."""
    frame, old, attained = result.to_frame(), instance.scores(instance.rows), []
    for place, line in enumerate(frame.itertuples()):
        witness = result.witness(place)
        assert (witness is not None) == (line.verdict == "fragile")
        if witness is not None:
            assert instance.changes_decision(old[place], instance.scores(instance.apply(witness))[place])
        if place == 0 and not math.isnan(line.attained_lower):
            attained = [instance.scores(instance.apply(result.witness(0, bound))) for bound in ("lower", "upper")]
            assert line.attained_lower <= line.attained_upper
            if line.attained_lower == line.attained_upper:  # one float cannot be on both sides of a score such as 1/3
                assert [float(scores[0]) for scores in attained] == pytest.approx([line.attained_lower] * 2, abs=1e-9)
            else:
                assert attained[0][0] <= line.attained_lower
                assert attained[1][0] >= line.attained_upper
    return attained


@share(0.5)
@given(instances([Spurious], rows=(3, 8)) | instances([Labels, Spurious], rows=(3, 6), budget=1))
def test_removals_against_enumeration(instance):
    every = [instance.scores(rows) for rows in instance.all_discrete()]
    for arithmetic in ARITHMETICS:
        result = instance.certify(arithmetic)
        frame = result.to_frame()
        assert_witnesses(instance, result)
        for scores in every:
            assert_covers(instance, frame, scores)
    for line, scores in zip(frame.itertuples(), zip(*every, strict=True), strict=True):
        if None not in scores:
            changed = any(instance.changes_decision(scores[0], score) for score in scores)
            assert line.verdict == ("fragile" if changed else "robust")
            assert [line.lower, line.attained_lower] == pytest.approx([float(min(scores))] * 2, rel=1e-14)
            assert [line.upper, line.attained_upper] == pytest.approx([float(max(scores))] * 2, rel=1e-14)


@pytest.mark.parametrize("kinds", [[Features], [Missing], [Labels, Features], [Spurious, Missing], list(KINDS)])
@share(0.25)
@given(data=st.data())
def test_general_bounds_against_corners_and_interior_points(kinds, data):
    instance, random = data.draw(instances(kinds, rows=(5, 24))), Random(0)
    result = instance.certify("interval")
    samples = [instance.scores(instance.sample(random, corner=number % 2)) for number in range(6)]
    frame = result.to_frame()
    for scores in samples + assert_witnesses(instance, result):
        assert_covers(instance, frame, scores)


@pytest.mark.parametrize("kinds", [[Features], [Missing], [Labels, Features], [Features, Spurious, Missing]])
@share(0.1)
@given(data=st.data())
def test_small_instances_close_inside_the_general_bounds(kinds, data):
    instance, random = data.draw(instances(kinds, rows=(3, 4), budget=1, columns=("x", "group"))), Random(0)
    result, general = instance.certify(), instance.certify("interval").to_frame()
    frame = result.to_frame()
    samples = [instance.scores(instance.sample(random, corner=number % 2)) for number in range(10)]
    for scores in samples + assert_witnesses(instance, result):
        assert_covers(instance, frame, scores)
        assert_covers(instance, general, scores)
    closed = frame[np.isfinite(frame.lower) & np.isfinite(frame.upper)]
    assert (closed.verdict != "unknown").all()
    gaps = closed.upper - closed.attained_upper + closed.attained_lower - closed.lower
    # With a row removed as well, the fit can be so near to singular that the splits run out after the verdict.
    assert Spurious in kinds or (gaps <= 1e-3 * (closed.upper - closed.lower) + 1e-14 * closed.score.abs()).all()


@pytest.mark.parametrize(
    ("xs", "labels", "weights", "point", "errors"),
    [
        (  # many cases share the halvings
            (1, 1, -1, -10),
            ("-9.6", "-2.8", "0.4", "3.6"),
            (1, 1, 1, 1),
            -20,
            [Labels(1, (0, 1, 2, 3), (Fraction("-3e-15"), Fraction("1e-15"))), Features(1, (0, 1, 2), WIDE_NOISE)],
        ),
        (
            (7, 2, 2),
            ("-12.2", "-8.2", "7.4"),
            ("2.5", "0.5", 1),
            -43,
            [Features(2, (1, 2), WIDE_NOISE)],
        ),  # a narrow peak
    ],
)
def test_halving_goes_on_after_the_verdict_while_the_gap_is_wide(xs, labels, weights, point, errors):
    cells = zip(xs, labels, weights, strict=True)
    rows = [Row({"x": Fraction(x * 10**5)}, Fraction(label), Fraction(weight)) for x, label, weight in cells]
    model = {"ridge": Fraction(10), "intercept": True, "standardize": False, "classes": False}
    instance = Instance(rows, [{"x": Fraction(point * 10**5)}], errors, **model, rule={"threshold": Fraction(0)})
    result = instance.certify()
    assert_witnesses(instance, result)
    line = result.to_frame().iloc[0]
    assert line.attained_upper - line.attained_lower >= 0.999 * (line.upper - line.lower)


@share(1.5)
@given(st.sampled_from(MIXTURES).flatmap(lambda kinds: instances(kinds, rows=(10, 150), budget=8)))
def test_the_search_never_passes_a_bound(instance):
    """The search is a far stronger adversary than sampling, and its scores do not depend on the bounds."""
    frame = instance.certify("interval").to_frame().dropna(subset="lower")
    assert (frame.lower <= frame.attained_lower).all()
    assert (frame.attained_upper <= frame.upper).all()


@pytest.mark.parametrize("kind", [Features, Missing])
@share(0.2)
@given(data=st.data())
def test_z3_finds_no_dataset_outside(kind, data):
    z3 = pytest.importorskip("z3")
    instance = data.draw(instances([kind], rows=(3, 5), budget=1, columns=("x",)))
    instance = replace(instance, errors=instance.errors[:1], points=instance.points[:1], ridge=instance.ridge + 1)
    (errors,), rows, free = instance.errors, list(instance.rows), []

    def anywhere(values):
        term = z3.FreshReal()
        low, high = z3.RealVal(values[0]), z3.RealVal(values[-1])
        free.append(z3.Or(term == low, term == high) if isinstance(values, list) else z3.And(low <= term, term <= high))
        return term

    if kind is Features:
        instance = replace(instance, errors=[errors := replace(errors, budget=2, rows=errors.rows[:2])])
        for place in errors.rows:
            rows[place] = replace(rows[place], cells={"x": anywhere(errors.deltas["x"]) + rows[place].cells["x"]})
    else:
        rows.append(
            replace(
                rows[0], cells={"x": anywhere(errors.domain["x"])}, label=anywhere(errors.label), weight=errors.weight
            )
        )
    equations, vector = instance.equations(rows), instance.vector(instance.points[0])
    if instance.intercept:
        (a, b, p), (_, c, q) = equations
        top, bottom = vector[0] * (c * p - b * q) + vector[1] * (a * q - b * p), a * c - b * b
    else:
        top, bottom = equations[0][1] * vector[0], equations[0][0]

    def exceeds(sign, value):
        solver = z3.SolverFor("QF_NRA")
        solver.set(rlimit=2_000_000)
        solver.add(*free, sign * (top - z3.RealVal(Fraction(value)) * bottom) > 0)
        verdict = solver.check()
        assume(verdict != z3.unknown)
        return verdict == z3.sat

    for arithmetic in ARITHMETICS:
        line = instance.certify(arithmetic).to_frame().iloc[0]
        assert math.isinf(line.upper) or not exceeds(1, line.upper)
        assert math.isinf(line.lower) or not exceeds(-1, line.lower)
    if line.upper - line.score > 1e-6:  # the solver does find a dataset where there is one
        assert exceeds(1, line.upper - 0.01 * (line.upper - line.score))
