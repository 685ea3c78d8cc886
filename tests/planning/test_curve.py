from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import verifier
from tests.planning.enumeration import KINDS, Case
from verifier.planning.curve import curve_of


@pytest.mark.parametrize("kind", KINDS)
def test_every_line_matches_enumeration(kind):
    case, groups = replace(Case.drawn(kind, 1), budget=3), np.array(list("aabbab"))
    found = verifier.curve(case.model(), case.points, case.errors(), budgets=range(4), by=groups, **case.rule)
    frame = found.to_frame()
    directions = {"promote": ["promote"], "three classes": ["both"]}.get(kind, ["both", "promote", "demote"])
    assert len(frame) == len(directions) * 2 * 3 * 4
    for direction in directions:
        one_way = replace(case, direction=direction)
        for row in frame[frame["errors"] == direction].itertuples():
            members = np.ones(6, bool) if row.group is None else groups == row.group
            robust = one_way.robust(budget=row.budget)[members].sum()
            if row.method == "exact":
                assert (row.robust, row.fragile, row.unknown) == (robust, members.sum() - robust, 0)
            else:
                boxed = replace(one_way, budget=row.budget).certify(method="box").to_frame()["verdict"]
                assert row.robust == (boxed[members] == "robust").sum() <= robust
                assert row.fragile == 0
            assert row.rate == row.robust / members.sum()


@pytest.mark.parametrize("method", ["exact", "box"])
def test_a_results_own_curve_is_the_same(method):
    case = Case.drawn("promote", 2)
    whole = verifier.curve(case.model(), case.points, case.errors(), budgets=[0, 1, 2]).to_frame()
    own = curve_of(case.certify(method=method), budgets=[0, 1, 2]).to_frame()
    pd.testing.assert_frame_equal(own, whole[whole["method"] == method].reset_index(drop=True))


def test_an_unseen_category_counts_against_the_rate():
    model = verifier.fit(pd.DataFrame({"c": list("aaabbb")}), [1, 1, 1, 0, 0, 0])
    frame = verifier.curve(model, pd.DataFrame({"c": ["a", "new"]}), budgets=[0]).to_frame()
    assert set(zip(frame["robust"], frame["unknown"], frame["rate"], strict=True)) == {(1, 1, 0.5)}


def test_directions_need_to_know_the_positive_class():
    found = verifier.curve(verifier.fit([[0], [1], [2]], ["no", "yes", "yes"]), [[2]])
    assert set(found.to_frame()["errors"]) == {"both"}
    assert "positive" in found.notes[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"budgets": "1%"}, "Give a list"),
        ({"budgets": []}, "0 budgets"),
        ({"budgets": [0.5]}, "whole number"),
        ({"by": ["a"]}, "1 values for 6"),
        ({"errors": 3}, "Give an error model"),
        ({"errors": [verifier.SpuriousRows(1), verifier.MissingRows(1)]}, "varies one budget"),
    ],
)
def test_refusals(options, message):
    case = Case.drawn("two classes", 0)
    with pytest.raises(verifier.InputError, match=message):
        verifier.curve(case.model(), case.points, **options)


def test_the_plot_draws_the_counts_and_keeps_text_as_text(tmp_path):
    case = replace(Case.drawn("two classes", 1), budget=3)
    names = ["_first", r"$\broken{$"]
    found = verifier.curve(case.model(), case.points, {"mine": case.errors()}, budgets=[3], by=names * 3, box=False)
    overall, by_group = verifier.plot(found, tmp_path / "curve.svg").axes
    assert overall.lines[0].get_ydata().tolist() == [case.robust(budget=budget).mean() for budget in range(4)]
    assert {f"{name} (3)" for name in names} <= {text.get_text() for text in by_group.get_legend().get_texts()}
    with pytest.raises(verifier.InputError, match="cannot be saved"):
        verifier.plot(found, tmp_path / "curve.txt")
    assert [path.name for path in tmp_path.iterdir()] == ["curve.svg"]
