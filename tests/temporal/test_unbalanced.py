"""Verdicts on panels whose people enter late, leave early, or are seen on different days."""

import random
from fractions import Fraction
from itertools import product
from pathlib import Path

import pandas as pd
import pytest

import verifier
from tests.cli.commands import document, records, refusal, run, words
from tests.temporal.panels import accuracy, panel_of

AUDIT = "audit panel.csv --id id --time wave --label y --carry-forward --pi 0.1 --resamples 20"


def answers(histories):
    """`histories` maps one letter a wave, with - for an absence, to how many people answered so."""
    people = [history for history, number in histories.items() for _ in range(number)]
    rows = [(id, wave, y) for id, history in enumerate(people) for wave, y in enumerate(history, 1) if y != "-"]
    return pd.DataFrame(rows, columns=["id", "wave", "y"])


def carried(histories):
    return verifier.Panel(answers(histories), id="id", time="wave", label="y", carry_forward=True)


def recorded(histories):
    """Everyone's given label is a, and the letters are the truths."""
    return verifier.Panel(answers(histories).assign(given="a"), id="id", time="wave", label="given", truth="y")


def test_late_entrants_do_not_dilute_a_change(folder):
    answers({"ab": 1, "aa": 1, "-a": 18}).to_csv("panel.csv", index=False)
    found = document(AUDIT)
    reliable = found["reliability"]
    assert (reliable["verdict"], reliable["rests_on"], reliable["among"]) == ("fails", 2, "followed")
    assert reliable["changed"] == {"count": 1, "total": 2, "rate": "1/2"}
    assert (found["fairness"]["verdict"], found["fairness"]["rests_on"]) == ("fails", 2)
    assert "1 of 2 people followed changed" in words(f"{AUDIT} --report page.html")
    assert "Did the labels stay as accurate? This rests on 2 of 20 people." in Path("page.html").read_text("utf-8")
    support = {row["of"]: (row["count"], row["total"]) for row in records(AUDIT) if row["measure"] == "rests_on"}
    assert support == {"completeness": ("0", "20"), "reliability": ("2", "20"), "fairness": ("2", "20")}


def test_a_rate_is_shown_as_its_own_counts(folder):
    answers({"ab": 87, "aa": 1189, "a-": 724}).to_csv("panel.csv", index=False)
    text = words(AUDIT)
    assert "Reliability, with a limit of 10 points: holds" in text
    assert "87 of 1,276 people followed changed" in text
    assert "3/44" not in text


@pytest.mark.parametrize(
    ("make", "histories", "verdict", "rests_on"),
    [
        (carried, {"aa": 2}, "holds", 2),
        (carried, {"aa": 2, "-a": 18}, "unknown", 2),
        (carried, {"aa": 1, "a-": 500}, "unknown", 1),
        (carried, {"ab": 1, "a-": 500}, "unknown", 1),
        (carried, {"aa": 29, "a-": 500}, "unknown", 29),
        (carried, {"aa": 30, "a-": 500}, "holds", 30),
        (carried, {"aa": 19, "a-": 1}, "holds", 19),
        (carried, {"aa": 9, "a-": 1}, "unknown", 9),
        (carried, {"aaa": 50, "ab-": 50}, "unknown", 50),
        (carried, {"aaa": 50, "-ab": 50}, "unknown", 50),
        (carried, {"aab": 2, "aa-": 50}, "unknown", 2),
        (carried, {"aab": 30, "aa-": 500}, "fails", 30),
        (carried, {"a-": 50, "-a": 50}, "unknown", 0),
        (recorded, {"a-": 50, "-a": 50}, "holds", 50),
        (recorded, {"aa": 50, "-b": 50}, "fails", 50),
        (recorded, {"ab": 20, "aa": 60, "b-": 20, "-a": 20}, "fails", 80),
    ],
)
def test_whom_a_verdict_rests_on(make, histories, verdict, rests_on):
    found = verifier.reliability(make(histories), 0.1)
    assert (found.verdict, found.rests_on) == (verdict, rests_on)


def test_a_verdict_or_shelf_life_from_few_people_gets_a_note():
    assert "fewer than 30 people in this panel" in verifier.audit(carried({"aa": 3}), 0.1, resamples=0).notes[0]
    assert verifier.audit(carried({"aa": 30}), 0.1, resamples=0).notes == ()
    notes = verifier.audit(carried({"aaa": 2, "aa-": 50}), 0.1, resamples=0).notes
    assert "The shelf life rests on only 2 of 52" in notes[-1]


def test_a_smaller_pi_needs_more_people():
    verdicts = [verifier.reliability(carried({"aa": n, "a-": 500}), 0.01).verdict for n in (299, 300)]
    assert verdicts == ["unknown", "holds"]


def test_a_thin_time_between_the_ends_shows_nothing():
    found = verifier.reliability(carried({"a-a": 100, "aba": 1}), 0.1)
    assert (found.verdict, found.evidence.every_pair_verdict) == ("holds", "unknown")


@pytest.mark.parametrize(("metric", "label"), [("overall", None), ("class:a", "a")])
def test_a_small_panel_holds_only_if_it_would_whatever_was_not_seen(metric, label):
    draw, held = random.Random(1), 0
    for _ in range(40):
        rows = [(person, time, "a", "a") for person in range(2) for time in (1, 2)]
        rows += [(person, time, *draw.choices("aaab", k=2)) for person in range(2, 7) for time in (1, 2)]
        unseen = [rows.pop(draw.randrange(4, len(rows)))[:2] for _ in range(2)]
        if unseen[0][0] == unseen[1][0]:
            continue
        pi = Fraction(draw.randint(1, 6), 10)
        if verifier.reliability(panel_of(rows), pi, metric).verdict == "holds":
            held += 1
            for cells in product(product("ab", repeat=2), repeat=2):
                full = rows + [(*key, *cell) for key, cell in zip(unseen, cells, strict=True)]
                assert abs(accuracy(full, 1, label) - accuracy(full, 2, label)) < pi
    assert held >= 5


def test_the_interval_is_of_the_people_followed():
    low, high = verifier.audit(carried({"ab": 80, "aa": 320, "-a": 1000}), 0.1).uncertainty.change_rate
    assert (low, high) == pytest.approx((0.2 - 1.96 * 0.02, 0.2 + 1.96 * 0.02), abs=0.006)


def test_visits_on_different_days_are_unknown_until_gathered(folder):
    rows = [(0, 0, "a"), (0, 400, "a")]
    rows += [row for id in range(1, 100) for row in [(id, 1 + id % 20, "a"), (id, 350 + id % 40, "ab"[id % 2])]]
    pd.DataFrame(rows, columns=["id", "wave", "y"]).to_csv("panel.csv", index=False)
    found = document(AUDIT)
    assert (found["reliability"]["verdict"], found["reliability"]["rests_on"]) == ("unknown", 1)
    assert "1 of 100, are too few" in found["reliability"]["reason"]
    assert "--waves-at" in found["notes"][0]
    run(f"{AUDIT} --report page.html --fail-on not-holds", status=1)
    assert "unknown whether accuracy held up" in Path("page.html").read_text("utf-8")
    for option, times in (("--waves-at 0,365", [0, 365]), ("--period 300", [0, 300])):
        found = document(f"{AUDIT} {option}")
        assert (found["summary"]["times"], found["reliability"]["verdict"]) == (times, "fails")
        assert found["reliability"]["changed"] == {"count": 50, "total": 100, "rate": "1/2"}


def test_two_visits_in_one_wave(folder):
    Path("panel.csv").write_text("id,wave,y\n1,2021-02-01,b\n1,2020-01-05,a\n1,2020-12-20,a\n")
    Path("sets.csv").write_text("time,label\n2020,a\n2020,b\n")
    command = f"{AUDIT} --waves-at 2020,2021 --label-sets sets.csv"
    assert "--keep-visit" in refusal(command)
    first, last = (document(f"{command} --keep-visit {which}") for which in ("first", "last"))
    assert (first["reliability"]["change_rate"], last["reliability"]["change_rate"]) == ("0", "1")
    assert first["completeness"]["verdict"] == "unknown"
    assert "Left out 1 visit" in first["notes"][0]


@pytest.mark.parametrize(("rows", "option"), [("1,1,a 1,2,a 1,,c", "--empty-cells drop"), ("1,1, 1,2,a", "")])
def test_completeness_does_not_hold_for_rows_left_out(folder, rows, option):
    Path("panel.csv").write_text("\n".join(["id,wave,y", *rows.split()]))
    Path("sets.csv").write_text("time,label\n1,a\n")
    found = document(f"{AUDIT} --label-sets sets.csv {option}")["completeness"]
    assert (found["verdict"], "left out 1 row" in found["reason"]) == ("unknown", True)


def test_a_label_set_cannot_change_within_a_wave():
    frame = pd.DataFrame({"id": 1, "t": ["2020-03-01", "2021-03-01"], "y": ["a", "b"]})
    panel = verifier.Panel(frame, id="id", time="t", label="y", carry_forward=True, period="year")
    assert verifier.completeness(panel, {2020: ["a"], "2021-02-01": ["a", "b"]}).verdict == "holds"
    with pytest.raises(verifier.InputError, match="within a wave"):
        verifier.completeness(panel, {2020: ["a"], "2021-06-01": ["a", "b"]})
