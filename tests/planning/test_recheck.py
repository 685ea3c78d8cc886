from dataclasses import replace
from fractions import Fraction
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import verifier
from benchmarks import datasets
from benchmarks.recheck import influence_orders
from tests.planning.enumeration import KINDS, Case
from verifier.planning import attacks, covering


@pytest.mark.parametrize("kind", KINDS)
def test_the_list_is_the_best_of_all_lists_on_tiny_problems(kind):
    gained = 0
    for seed in range(4):
        case, count = Case.drawn(kind, seed, rows=9, points=8), 2 + seed % 2
        found = verifier.recheck(case.model(), case.points, case.errors(), count, **case.rule)
        rows = found.to_frame()["row"].tolist()
        assert len(set(rows)) == len(rows) <= count
        assert set(rows) <= set(case.pool)
        assert (found.after.to_frame()["verdict"] == "robust").tolist() == case.robust(rows).tolist()
        best = max(case.robust(rows).sum() for rows in combinations(range(9), count))
        assert found.after.summary["robust"] == best
        gained += best - found.before.summary["robust"]
    assert gained > 0


def test_the_search_alone_comes_close_to_the_best(monkeypatch):
    monkeypatch.setattr(covering, "_FEW_LISTS", 0)
    gained = possible = 0
    for kind in KINDS:
        for seed in range(2):
            case = Case.drawn(kind, seed, rows=11, points=12)
            found = verifier.recheck(case.model(), case.points, case.errors(), 3, **case.rule)
            gained += found.after.summary["robust"] - case.robust().sum()
            possible += max(case.robust(rows).sum() for rows in combinations(range(11), 3)) - case.robust().sum()
    assert gained >= 0.9 * possible > 20


def test_the_list_stops_when_nothing_is_left_to_gain():
    # The mean of 1, 1, 1, -1 falls to 0 with any one flip of a 1, and the -1 cannot lower it.
    model = verifier.fit(np.zeros((4, 1)), [1, 1, 0, 1], ids=list("abcd"))
    found = verifier.recheck(model, [[0]], verifier.LabelErrors(1), 100)
    assert found.to_frame()[["id", "given_label"]].to_numpy().tolist() == [["a", 1], ["b", 1], ["d", 1]]
    assert "leaves no decision fragile" in found.notes[-1]
    assert len(verifier.recheck(model, [[0]], verifier.LabelErrors(0), 5).to_frame()) == 0
    hopeless = verifier.recheck(model, [[0]], verifier.LabelErrors(1), 2)
    assert (len(hopeless), hopeless.after.summary["robust"]) == (2, 0)
    assert "Check more" in hopeless.notes[-1]


def test_a_second_round_lists_other_labels():
    case = Case.drawn("two classes", 1, rows=12)
    first = verifier.recheck(case.model(), case.points, case.errors(), 2).to_frame()
    checked = verifier.with_verified(case.model(), first.assign(verified_label="Confirmed"))
    second = verifier.recheck(checked, case.points, case.errors(), 2)
    rows = [*first["row"], *second.to_frame()["row"]]
    assert len(set(rows)) == 4
    assert second.after.summary["robust"] == case.robust(rows).sum()


def test_a_sample_of_the_decisions_is_owned_up_to(monkeypatch):
    monkeypatch.setattr(attacks, "_MOST_GAINS_KEPT", 1)
    case = Case.drawn("two classes", 1, rows=9, points=20)
    found = verifier.recheck(case.model(), case.points, case.errors(), 3)
    assert any("random sample" in note for note in found.notes)
    assert found.after.summary["robust"] == case.robust(found.to_frame()["row"]).sum()


def test_it_beats_sums_of_influence_on_real_data(real_data):
    data = datasets.hmda(real_data).first(1000)
    model, errors = verifier.fit(data.X, data.y), verifier.LabelErrors(data.budget)
    found = verifier.recheck(model, data.decisions, errors, 100)
    for order in influence_orders(data, found.before.to_frame()).values():
        rival = verifier.with_verified(model, dict.fromkeys(order[:100].tolist(), "confirmed"))
        assert found.after.summary["robust"] > rival.certify(data.decisions, errors).summary["robust"]


@pytest.mark.parametrize("kind", KINDS)
def test_verified_labels_are_corrected_and_cannot_be_wrong(kind):
    for seed in range(3):
        case = Case.drawn(kind, seed)
        model, corrected = case.model(), Fraction(1, 3) if case.delta else int(not case.y[4])
        checked = verifier.with_verified(model, {4: corrected, 5: "confirmed", "6": case.y[6], 3: None})
        y, eligible = [*case.y[:4], corrected, *case.y[5:]], [*case.eligible[:4], False, False, False]
        if case.delta:
            case = replace(case, y=[Fraction(label) for label in case.y])
        truth, result = replace(case, y=y, eligible=eligible), case.certify(checked)
        assert (result.to_frame()["verdict"] == "robust").tolist() == truth.robust().tolist()
        assert result.to_frame()["score"].tolist() == pytest.approx(truth.certify().to_frame()["score"])
        assert (result.settings["verified_rows"], result.settings["corrected_rows"]) == (3, 1)
        assert case.certify(model).summary["robust"] == case.robust().sum()


def test_no_witness_beyond_labels_relabels_a_verified_row():
    model = verifier.with_verified(verifier.fit(np.zeros((4, 1)), [1, 1, 1, 0]), dict.fromkeys(range(3), "confirmed"))
    errors = [verifier.LabelErrors(2), verifier.SpuriousRows(1, where=[False, False, False, True])]
    assert model.certify([[0]], errors).summary["fragile"] == 0


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({99: 1}, "no training row.*'99'"),
        ({1: "maybe"}, "'maybe' is not a class"),
        (pd.Series([0, 1], index=[2, 2]), "already verified"),
        (pd.DataFrame({"id": [1]}), "verified_label"),
        ([1, 2], "Give a dict"),
    ],
)
def test_verified_refusals(labels, message):
    with pytest.raises(verifier.InputError, match=message):
        verifier.with_verified(Case.drawn("two classes", 0).model(), labels)


@pytest.mark.parametrize("count", [0, 1.5, True, "10", 10**7])
def test_the_count_is_a_whole_number(count):
    case = Case.drawn("two classes", 0)
    with pytest.raises(verifier.InputError, match="whole number"):
        verifier.recheck(case.model(), case.points, case.errors(), count)


def test_notebooks_keep_users_text_as_text():
    model = verifier.fit(np.zeros((4, 1)), [1, 1, 0, 1], ids=["<a>", "b", "c", "d"])
    errors = verifier.LabelErrors(1)
    assert "&lt;a&gt;" in verifier.recheck(model, [[0]], errors, 3)._repr_html_()
    assert "&lt;a&gt;" in verifier.curve(model, [[0]], {"<a>": errors})._repr_html_()
    assert "penalty 2" in verifier.tune(model, [[0]], [1], errors, ridges=[2])._repr_html_()
