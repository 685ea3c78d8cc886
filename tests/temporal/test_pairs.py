from fractions import Fraction

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.temporal.panels import WORKED, all_pairs, panel_of, random_records
from verifier import InputError
from verifier.temporal.pairs import Share
from verifier.temporal.panel import Panel


def terms(shares):
    return [share.count for share in shares.values()], [share.total for share in shares.values()]


def test_worked_example_with_a_truth_column():
    joint = panel_of(WORKED).temporal_joint()
    assert (joint.labels, joint.pairs) == (("a", "b", "c"), 8)
    assert joint.counts.tolist() == [[2, 1, 0], [2, 1, 0], [1, 0, 1]]
    assert [row[0] for row in joint.probabilities] == [Fraction(2, 5), Fraction(2, 5), Fraction(1, 5)]
    assert terms(joint.stale) == ([2, 0, 0], [5, 1, 1])
    assert terms(joint.moved) == ([5, 0, 0], [5, 1, 1])
    assert terms(joint.recovered) == ([0, 1, 0], [2, 1, 0])
    assert joint.recovered["c"].rate is None
    assert joint.persistent == {"a": 2, "b": 1, "c": 1}
    assert joint.transitions == {"right_right": 2, "right_wrong": 2, "wrong_right": 3, "wrong_wrong": 0}


def test_worked_example_with_a_lag_limit():
    joint = panel_of(WORKED).temporal_joint(max_lag=1)
    assert joint.pairs == 5
    assert joint.counts.tolist() == [[2, 1, 0], [0, 1, 0], [0, 0, 1]]


def test_worked_example_with_probabilities():
    frame = pd.DataFrame(
        {
            "id": [1, 2, 3, 4] * 2,
            "time": [1] * 4 + [2] * 4,
            "label": list("aabb") * 2,
            "p_b": [0.1, 0.3, 0.8, 0.6, 0.9, 0.1, 0.9, 0.7],
            "p_a": [0.9, 0.7, 0.2, 0.4, 0.1, 0.9, 0.1, 0.3],
        }
    )
    panel = Panel(frame, id="id", time="time", label="label", probabilities="p_")
    assert "".join(panel.to_frame().sort_values(["time", "id"])["truth"].fillna("?")) == "a?b?bab?"
    joint = panel.temporal_joint()
    assert joint.counts.tolist() == [[1, 0], [0, 1]]
    assert (terms(joint.stale)[0], terms(joint.recovered)[0]) == ([1, 0], [0, 0])


def test_equation_5_between_two_times():
    panel = panel_of(WORKED)
    joint = panel.temporal_joint(between=(1, 3))
    assert [row[0] for row in joint.probabilities] == [0, Fraction(2, 3), Fraction(1, 3)]
    assert [row[1] for row in joint.probabilities] == [None] * 3
    with pytest.raises(InputError, match="earlier time and then a later"):
        panel.temporal_joint(between=(3, 1))
    with pytest.raises(InputError, match="no time '7'"):
        panel.temporal_joint(between=(1, 7))


@given(random_records(labels="abcdefg") | random_records(labels="ab"), st.sampled_from([None, 1, 2, 3, 10**30]))
def test_counts_agree_with_listing_every_pair(rows, max_lag):
    pairs = all_pairs(rows, max_lag)
    joint = panel_of(rows).temporal_joint(max_lag)

    def where(test):
        return sum(count for key, count in pairs.items() if test(*key))

    assert joint.pairs == pairs.total()
    for row, i in enumerate(joint.labels):
        assert joint.counts[row].tolist() == [
            where(lambda gs, ts, gt, tt, i=i, j=j: gt == i and ts == j) for j in joint.labels
        ]
        followed = where(lambda gs, ts, gt, tt, i=i: ts == i and tt)
        assert joint.stale[i] == Share(where(lambda gs, ts, gt, tt, i=i: ts == gt == i and tt and tt != i), followed)
        assert joint.moved[i] == Share(where(lambda gs, ts, gt, tt, i=i: ts == i and tt and tt != i), followed)
        assert joint.recovered[i] == Share(
            where(lambda gs, ts, gt, tt, i=i: gs == tt == i and ts and ts != i),
            where(lambda gs, ts, gt, tt, i=i: gs == i and ts and ts != i and tt),
        )
    for name, count in joint.transitions.items():
        states = tuple(word == "right" for word in name.split("_"))
        assert count == where(lambda gs, ts, gt, tt, states=states: ts and tt and (gs == ts, gt == tt) == states)


@given(random_records())
def test_reversing_time_turns_stale_into_recovered(rows):
    backwards = panel_of([(person, -time, *labels) for person, time, *labels in rows]).temporal_joint()
    assert terms(panel_of(rows).temporal_joint().stale)[0] == terms(backwards.recovered)[0]
