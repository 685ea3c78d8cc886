from fractions import Fraction
from itertools import combinations

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.temporal.panels import WORKED, WORKED_SETS, accuracy, followed, panel_of, random_records, with_accuracies
from verifier import InputError
from verifier.temporal.completeness import MissingLabel, completeness
from verifier.temporal.fairness import fairness
from verifier.temporal.panel import Panel
from verifier.temporal.reliability import reliability


def test_completeness_names_who_and_when():
    found = completeness(panel_of(WORKED), WORKED_SETS)
    assert found.verdict == "fails"
    assert found.evidence.violations.to_numpy().tolist() == [["3", 2, "c"]]
    assert found.evidence.missing_labels == (MissingLabel("c", 1, 1, 2, 2),)


def test_neither_reading_of_completeness_implies_the_other():
    late = completeness(panel_of({1: "a/b b/b"}), {1: ["a"], 2: ["a", "b"]})
    passing = completeness(panel_of({1: "a/a b/b a/a"}), {1: ["a"], 2: ["a", "b"], 3: ["a"]})
    assert (late.verdict, late.evidence.end_sets_verdict) == ("fails", "holds")
    assert (passing.verdict, passing.evidence.end_sets_verdict) == ("holds", "fails")


def test_without_label_sets_completeness_shows_first_appearances():
    found = completeness(panel_of(WORKED))
    assert (found.verdict, found.evidence.first_seen) == ("unknown", {"a": 1, "b": 1, "c": 2})


@pytest.mark.parametrize(
    ("history", "sets", "reason"),
    [("a/a a/?", {1: ["a"]}, "truth is unknown in 1 row"), ("a/b a/a", {2: ["a"]}, "no label set was declared for 1")],
)
def test_what_is_not_known_does_not_hold(history, sets, reason):
    found = completeness(panel_of({1: history}), sets)
    assert found.verdict == found.evidence.end_sets_verdict == "unknown"
    assert reason in found.reason


def test_probabilities_cannot_show_completeness():
    frame = pd.DataFrame({"id": [1, 2], "time": 1, "y": ["a", "b"], "p_a": [1, 0], "p_b": [0, 1]})
    panel = Panel(frame, id="id", time="time", label="y", probabilities="p_")
    assert completeness(panel, {1: ["a", "b"]}).verdict == "unknown"


def test_a_given_label_outside_its_set_is_an_error():
    with pytest.raises(InputError, match=r"row 7 .*'c' is not in the label set declared for 3 \('a', 'b'\)"):
        completeness(panel_of(WORKED), {1: ["a", "b"]})


def test_a_carried_label_may_outlive_its_set():
    frame = pd.DataFrame({"id": 1, "time": ["1993-07", "1995-07"], "y": ["school", "work"]})
    panel = Panel(frame, id="id", time="time", label="y", carry_forward=True)
    assert completeness(panel, {1993: ["School"], "Jul 1995": ["work", "unused"]}).verdict == "holds"


@pytest.mark.parametrize(
    ("sets", "message"),
    [({}, "no labels"), ({1: "ab"}, "list of one or more"), (["a"], "no times"), ({"2020-01": ["a"]}, "be compared")],
)
def test_bad_label_sets(sets, message):
    with pytest.raises(InputError, match=message):
        completeness(panel_of(WORKED), sets)


@given(random_records(unknown=False), st.lists(st.sets(st.sampled_from("bcd")), min_size=3, max_size=3))
def test_violations_agree_with_the_definition(rows, extras):
    rows = [(person, time, "a", truth) for person, time, _, truth in rows]
    sets = {start: {"a", *extra} for start, extra in zip((0, 2, 7), extras, strict=True)}
    expected = {
        (str(person), time, truth)
        for person, time, _, truth in rows
        if truth not in sets[max(start for start in sets if start <= time)]
    }
    found = completeness(panel_of(rows), sets)
    assert set(found.evidence.violations.itertuples(index=False, name=None)) == expected
    assert found.verdict == ("fails" if expected else "holds")


def test_a_dip_in_the_middle_is_shown_beside_the_verdict():
    found = reliability(with_accuracies(1, 0, 1), 0.5)
    assert (found.verdict, found.change_rate, found.evidence.every_pair_verdict) == ("holds", 0, "fails")
    assert (found.evidence.widest.earlier, found.evidence.widest.later) == (1, 2)


@pytest.mark.parametrize("pi", [0.3, "0.3", "30%", "3/10", "0,3", Fraction(3, 10)])
def test_a_change_of_exactly_pi_fails(pi):
    assert 0.7 - 0.4 < 0.3
    assert reliability(with_accuracies(0.7, 0.4), pi).verdict == "fails"


def test_an_improvement_is_a_change_but_not_a_fall():
    found = reliability(with_accuracies(0.5, 1), 0.1)
    assert (found.verdict, found.evidence.largest_fall) == ("fails", None)
    assert "rose" in found.reason


@pytest.mark.parametrize("pi", [5, -0.1, float("nan"), "1/0", "lots", None, True, "1e999999999"])
def test_bad_pi(pi):
    with pytest.raises(InputError, match="from 0 to 1"):
        reliability(with_accuracies(1, 1), pi)


def test_the_metric_decides_the_papers_example():
    before, after = "mm mm mm mm fm mf mf ff ff ff", "mm mm fm fm fm mf mf mf ff ff"
    panel = panel_of([(i, t, *cell) for t, cells in enumerate((before, after)) for i, cell in enumerate(cells.split())])
    found = [reliability(panel, 0.35, metric) for metric in ("overall", "class:M", "class:f", "worst-class")]
    assert [str(each.change_rate) for each in found] == ["3/10", "2/5", "1/5", "2/5"]
    assert [each.verdict for each in found] == ["holds", "fails", "holds", "fails"]
    for metric, message in (("class:x", "no label 'x'"), ("best", "Choose overall")):
        with pytest.raises(InputError, match=message):
            reliability(panel, 0.35, metric)


@given(
    random_records(labels="ab"),
    st.sampled_from(["overall", "class:a", "worst-class"]),
    st.fractions(0, 1, max_denominator=4),
)
def test_reliability_agrees_with_the_definition(rows, metric, pi):
    rows = [*rows, (99, 1, "a", "a")]
    times = sorted({row[1] for row in rows})
    classes = {"overall": [None], "class:a": ["a"], "worst-class": ["a", "b"]}[metric]

    def drifts(pairs, among=None):
        own = followed(rows) if (among or found.evidence.among) == "followed" else rows
        ends = [(accuracy(own, s, label), accuracy(own, t, label)) for s, t in pairs for label in classes if s < t]
        return [first - second for first, second in ends if None not in (first, second)]

    found, ends = reliability(panel_of(rows), pi, metric), [(times[0], times[-1])]
    rate = max(map(abs, drifts(ends)), default=None)
    assert found.change_rate == rate
    if found.verdict == "holds":
        assert rate is not None
        assert all(abs(drift) < pi for among in ("present", "followed") for drift in drifts(ends, among))
    assert found.verdict != "fails" or rate >= pi
    every, widest, fall = drifts(combinations(times, 2)), found.evidence.widest, found.evidence.largest_fall
    assert (widest and widest.change_rate) == max(map(abs, every), default=None)
    assert (fall and fall.drift) == max((drift for drift in every if drift > 0), default=None)
    reached = any(abs(drift) >= pi for drift in every)
    assert found.evidence.every_pair_verdict != ("holds" if reached else "fails")
    assert found.verdict != "fails" or found.evidence.every_pair_verdict == "fails"


@pytest.mark.parametrize(
    ("history", "sets", "verdict", "biases"),
    [
        ("a/a a/a", {1: ["a"]}, "necessary conditions hold", []),
        ("a/a a/a", None, "unknown", []),
        ("a/a", {1: ["a"]}, "unknown", []),
        ("a/b", {1: ["a"]}, "fails", ["exclusion"]),
        ("a/a a/b", None, "fails", ["chronological"]),
        ("a/a a/b", {1: ["a"]}, "fails", ["exclusion", "emergent", "chronological"]),
    ],
)
def test_fairness(history, sets, verdict, biases):
    found = fairness(panel_of({1: history}), sets, 0.05)
    assert found.verdict == verdict
    assert [bias.kind for bias in found.evidence.biases] == [f"{kind} bias" for kind in biases]
