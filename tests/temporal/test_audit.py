import json
from collections import Counter
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from tests.temporal.panels import (
    WORKED,
    WORKED_SETS,
    accuracy,
    followed,
    frame_of,
    panel_of,
    random_records,
    records,
    with_accuracies,
)
from verifier import InputError
from verifier.temporal.audit import audit
from verifier.temporal.pairs import Share
from verifier.temporal.panel import Panel


def carried(frame, **options):
    return Panel(frame, id="id", time="time", label="label", carry_forward=True, **options)


@given(random_records(labels="ab"), st.sampled_from([None, 1, 2]))
def test_ages_follow_each_persons_first_label(rows, max_lag):
    times, first, tally = sorted({row[1] for row in rows}), {}, Counter()
    for person, time, label, truth in sorted(rows, key=lambda row: row[1]):
        start, recorded, true_then = first.setdefault(person, (time, label, truth))
        if truth and (max_lag is None or times.index(time) - times.index(start) <= max_lag):
            facts = {
                "seen": True,
                "wrong": recorded != truth,
                "judged": true_then,
                "stale": true_then == recorded != truth,
            }
            tally.update((time - start, name) for name, holds in facts.items() if holds)
    found = audit(panel_of(rows), 0.1, max_lag=max_lag, resamples=5)
    assert [(band.age, band.stale, band.wrong) for band in found.ageing.bands] == [
        (age, Share(tally[age, "stale"], tally[age, "judged"]), Share(tally[age, "wrong"], tally[age, "seen"]))
        for age in sorted({age for age, _ in tally})
    ]
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False)) == found.to_dict()


@pytest.mark.parametrize(
    ("accuracies", "shelf_life", "expires_by"),
    [((1, 0.95, 0.9, 1), 1, 2), ((1, 0.5), 0, 1), ((1, 1, 0.95), 2, None), ((1,), None, None), ((0.5, 0.5), 1, None)],
)
def test_shelf_life(accuracies, shelf_life, expires_by):
    ageing = audit(with_accuracies(*accuracies), 0.1, resamples=0).ageing
    assert (ageing.shelf_life, ageing.expires_by) == (shelf_life, expires_by)


def test_the_budget_covers_the_worst_age_so_far():
    ageing = audit(with_accuracies(0.9, 0.7, 0.8, people=200), 0.1, resamples=0).ageing
    limits = [binomtest(wrong, 200).proportion_ci(method="wilson").high for wrong in (20, 60, 60)]
    assert [band.budget for band in ageing.bands] == [f"{np.ceil(1000 * limit) / 10:g}%" for limit in limits]
    assert ageing.suggested_budget == "36.7%"


def test_scattered_ages_are_pooled_or_gathered():
    later = pd.Timestamp("2021-01-01") + pd.to_timedelta(np.arange(300), unit="D")
    frame = pd.DataFrame({"id": [*range(300)] * 2, "time": [pd.Timestamp("2020-01-01")] * 300 + [*later]})
    frame["label"] = ["a"] * 300 + ["b", *"a" * 9] * 30
    found = audit(carried(frame), 0.2, resamples=0)
    assert [band.stale for band in found.ageing.bands[1:]] == [Share(3, 30)] * 10
    assert (found.ageing.bands[1].youngest, found.ageing.shelf_life) == (366, 665)
    assert "--period" in found.notes[0]
    assert audit(carried(frame, period="year"), 0.2, resamples=0).reliability.change_rate == Fraction(1, 10)


def test_groups_keep_whole_histories_blanks_and_the_panels_lags():
    frame = frame_of(records(WORKED))
    frame["team"] = ["x", "y", "y", None, None, "X", "x", "x", "y", "y", "y"]
    panel = Panel(frame, id="id", time="time", label="given", truth="truth")
    found = audit(panel, 0.1, label_sets=WORKED_SETS, by="team", max_lag=1, resamples=0)
    assert {name: (group.people, group.temporal_joint.pairs) for name, group in found.groups.items()} == {
        "x": (2, 4),
        "y": (2, 1),
        "(blank)": (1, 0),
    }
    assert [group.completeness.verdict for group in found.groups.values()] == ["fails", "unknown", "holds"]
    assert sum(group.temporal_joint.counts for group in found.groups.values()).tolist() == [
        [2, 1, 0],
        [0, 1, 0],
        [0, 0, 1],
    ]
    assert any("changes over time for 1 of" in note for note in found.notes)


@pytest.mark.parametrize("metric", ["overall", "worst-class", "class:b"])
def test_resampling_agrees_with_auditing_each_draw(metric):
    random = np.random.default_rng(5)
    rows = [
        (f"{i:02}", t, *random.choice(list("aaab"), 2)) for i in range(40) for t in range(4) if random.random() < 0.9
    ]
    options = {"metric": metric, "max_lag": 2}
    whole = audit(panel_of(rows), 0.2, resamples=6, seed=3, **options)
    found = whole.uncertainty
    samples = [
        [(copy, *row[1:]) for copy, i in enumerate(drawn) for row in rows if int(row[0]) == i]
        for drawn in np.random.default_rng(3).integers(40, size=(6, 40))
    ]
    draws = [audit(panel_of(sample), 0.2, resamples=0, **options) for sample in samples]
    compared = map(followed, samples) if whole.reliability.evidence.among == "followed" else samples
    labels = {"overall": [None], "worst-class": "ab", "class:b": "b"}[metric]
    rates = [max(abs(accuracy(own, 0, label) - accuracy(own, 3, label)) for label in labels) for own in compared]

    def span(figure):
        return float(min(map(figure, draws))), float(max(map(figure, draws)))

    assert found.change_rate == (float(min(rates)), float(max(rates)))
    assert found.share_reliable == np.mean([rate < Fraction(1, 5) for rate in rates])
    assert found.shelf_life == span(lambda draw: draw.ageing.shelf_life)
    assert found.stale_by_age[2] == span(lambda draw: draw.ageing.bands[2].stale.rate)
    assert found.stale["a"] == span(lambda draw: draw.temporal_joint.stale["a"].rate)
    assert found.recovered["a"] == span(lambda draw: draw.temporal_joint.recovered["a"].rate)


def test_intervals_have_the_binomial_width():
    low, high = audit(with_accuracies(1, 0.8, people=400), 0.1).uncertainty.change_rate
    assert (low, high) == pytest.approx((0.2 - 1.96 * 0.02, 0.2 + 1.96 * 0.02), abs=0.006)


def test_the_order_of_rows_changes_nothing():
    rows = records(WORKED)
    assert (
        audit(panel_of(rows), 0.1, resamples=20).to_dict() == audit(panel_of(rows[::-1]), 0.1, resamples=20).to_dict()
    )


def test_one_time_point_is_unknown():
    found = audit(with_accuracies(1), 0.1, label_sets={1: ["a"]}, resamples=10)
    assert (found.reliability.verdict, found.fairness.verdict) == ("unknown", "unknown")
    assert found.reliability.change_rate is found.uncertainty.change_rate is found.end_points is None


@pytest.mark.parametrize("options", [{"max_lag": 0}, {"max_lag": 1.5}, {"resamples": 10**9}, {"seed": -1}])
def test_bad_options(options):
    with pytest.raises(InputError, match="Give a whole number"):
        audit(panel_of(WORKED), 0.1, **options)
