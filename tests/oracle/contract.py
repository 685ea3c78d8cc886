"""What each arithmetic promises, as assertions on a public result against an exact oracle's answers."""

import math
import sys
from dataclasses import dataclass, replace
from fractions import Fraction

from hypothesis import currently_in_test_context, note

from baselines import engine
from baselines.linear import exact
from baselines.problem import UNDETERMINED, margins

LARGEST_FLOAT = Fraction(sys.float_info.max)


@dataclass(frozen=True)
class Arithmetic:
    name: str
    precision: int | None = None

    @property
    def options(self):
        return {"arithmetic": self.name, "precision": self.precision}

    @property
    def always_decides(self):
        return self.name in ("auto", "rational")


AUTO, RATIONAL, INTERVAL, FLOAT = map(Arithmetic, ("auto", "rational", "interval", "float"))


def readings(value):
    """A float as a binary number and as the decimal that prints it."""
    assert not math.isnan(value)
    return (value,) if math.isinf(value) else (Fraction(value), exact(value))


def is_near(value, true, tolerance):
    """Within the tolerance, or else as near as floats of that size can be."""
    if math.isinf(value):
        return abs(true) >= LARGEST_FLOAT / 2 and (value > 0) == (true > 0)
    if abs(true) >= LARGEST_FLOAT:
        return abs(value) == sys.float_info.max and (value > 0) == (true > 0)
    return abs(Fraction(value) - true) <= max(tolerance, 4 * Fraction(math.ulp(value)))


def tolerance(problem):
    """How near `auto` keeps its bounds."""
    return Fraction(1, 10_000) * (1 if problem.classes else max(map(abs, problem.labels)))


def each_decision(result, expected):
    """(the engine's answer, its floats, the oracle's answer), for the decisions that the data determines."""
    assert len(result) == len(expected)
    for found, floats, true in zip(engine.answers(result), result.to_frame().itertuples(), expected, strict=True):
        assert (found.reason is not None) == (found.verdict == "unknown")
        assert (found.fewest_errors is not None) == (found.fewest_errors_status == "exact")
        if true == UNDETERMINED:
            assert replace(found, reason=None) == replace(UNDETERMINED, reason=None)
            assert all(map(math.isnan, (floats.score, floats.lower, floats.upper)))
        else:
            yield found, floats, true


def assert_sound(result, expected, arithmetic):
    """Whatever the result says is true. This alone would be met by always giving up."""
    assert result.settings["guaranteed"] is True
    for found, floats, true in each_decision(result, expected):
        assert found.verdict in (true.verdict, "unknown")
        assert found.decision in (true.decision, None)
        if found.fewest_errors_status != "unknown":
            assert (found.fewest_errors, found.fewest_errors_status) == (true.fewest_errors, true.fewest_errors_status)
        if found.verdict != "unknown":
            assert found.decision == true.decision
        if found.verdict != "unknown" or arithmetic.always_decides or not math.isnan(floats.lower):
            assert max(readings(floats.lower)) <= true.lower
            assert min(readings(floats.upper)) >= true.upper


def assert_complete(result, expected, arithmetic, within):
    """The result says all that the oracle does, with its floats `within` of the true values."""
    for found, floats, true in each_decision(result, expected):
        if arithmetic != RATIONAL:
            found = replace(found, score=true.score, lower=true.lower, upper=true.upper)
        assert replace(found, reason=None) == replace(true, witness=None)
        for field in ("score", "lower", "upper"):
            assert is_near(getattr(floats, field), getattr(true, field), within), field


def assert_holds(problem, result, expected, arithmetic):
    if currently_in_test_context():
        note(f"{arithmetic}, {result.settings['method']}, {result.settings['subject']}")
    assert_sound(result, expected, arithmetic)
    if arithmetic.always_decides:
        assert_complete(result, expected, arithmetic, tolerance(problem))


def _checked_changes(problem, result, index, bound=None):
    frame = result.witness(index, bound=bound)
    assert frame is not None
    changes = {row: engine.label(problem, new) for row, new in zip(frame["row"], frame["new"], strict=True)}
    assert len(changes) == len(frame)
    assert [engine.label(problem, old) for old in frame["old"]] == [problem.labels[row] for row in changes]
    assert problem.allows(changes)
    return changes


def assert_witness(problem, question, result, index):
    """It has exactly `fewest_errors` rows, largest gain first, and an exact refit on it changes the decision."""
    found = engine.answers(result)[index]
    if found.fewest_errors is None:
        assert result.witness(index) is None
        return
    changes = _checked_changes(problem, result, index)
    before = problem.scores(question.point, {})
    assert len(changes) == found.fewest_errors
    assert question.is_changed(problem, before, problem.scores(question.point, changes))
    if problem.classes and not problem.has_several_classes and len(changes) < 10:
        gains = [abs(problem.scores(question.point, {row: new})[0] - before[0]) for row, new in changes.items()]
        assert gains == sorted(gains, reverse=True)


def assert_bounds_are_attained(problem, question, result, index, true):
    if true == UNDETERMINED:
        assert result.witness(index, bound="lower") is None
        return
    before = problem.scores(question.point, {})
    for bound in ("lower",) if problem.has_several_classes else ("lower", "upper"):
        changes = _checked_changes(problem, result, index, bound)
        assert len(changes) <= problem.budget
        assert min(margins(before, problem.scores(question.point, changes))) == getattr(true, bound)
