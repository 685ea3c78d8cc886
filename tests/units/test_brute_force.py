"""Percentages, logarithms and a limit for each decision, against refits of every allowed dataset at 200 bits."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest

import verifier
from tests.units.instances import BUDGET, FORMS, ROWS, Instance, mp, number, size
from verifier.core.units import logarithms


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_label_errors(seed, log, form):
    case = Instance(seed, log, form)
    refits, errors = list(case.relabelled()), verifier.LabelErrors(BUDGET, delta=case.delta)
    ways = [{}] if log else [{}, {"arithmetic": "rational"}, {"arithmetic": "interval", "precision": 90}]
    for result in (case.certify(errors, **way) for way in ways):
        for place, row in enumerate(result.to_frame().itertuples()):
            reached = [scores[place] for count, scores in refits if count <= BUDGET]
            assert row.lower <= min(reached) <= max(reached) <= row.upper
            expected = [float(value) for value in (case.given[place], min(reached), max(reached))]
            assert [row.score, row.lower, row.upper] == pytest.approx(expected, rel=1e-9, abs=1e-9)
            fewest = min((count for count, scores in refits if case.changes(place, scores[place])), default=None)
            assert row.verdict == ("robust" if fewest is None or fewest > BUDGET else "fragile")
            if fewest is not None:
                witness = result.witness(place)
                assert row.fewest_errors == fewest == len(witness)
                assert [float(old) for old in witness["old"]] == [case.y[each] for each in witness["row"]]
                new = dict(zip(witness["row"], map(number, witness["new"]), strict=True))
                for changed, label in new.items():
                    low, high = (size(end, number(case.y[changed])) for end in case.delta)
                    assert low - 1e-50 <= label - number(case.y[changed]) <= high + 1e-50
                assert case.changes(place, case.refit(dict(enumerate(map(number, case.y))) | new)[place])


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "options", [{"method": "box"}, {"method": "box", "arithmetic": "rational"}, {"arithmetic": "float"}]
)
def test_the_box_and_floats_read_each_limit_too(form, options):
    case = Instance(1, False, form)
    errors = verifier.LabelErrors(BUDGET, delta=case.delta)
    for place, row in enumerate(case.certify(errors, **options).to_frame().itertuples()):
        assert (row.verdict == "robust") == (not any(case.changes(place, end) for end in (row.lower, row.upper)))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("log", [False, True])
def test_spurious_rows_and_a_percentage_of_a_feature(log, form):
    case = Instance(3, log, form)
    labels = dict(enumerate(map(number, case.y)))
    removed = [case.refit({row: y for row, y in labels.items() if row != gone}) for gone in labels]
    scales = product(range(ROWS), (Fraction(7, 10), Fraction(9, 10), Fraction(13, 10)))
    moved = [
        case.refit(labels, [x * (scale if row == one else 1) for row, x in enumerate(case.x)]) for one, scale in scales
    ]
    for errors, refits in (verifier.SpuriousRows(1), removed), (verifier.FeatureErrors({0: "30%"}, 1), moved):
        frame = case.certify(errors).to_frame()
        for place, row in enumerate(frame.itertuples()):
            reached = [scores[place] for scores in refits]
            assert row.lower <= min(reached) <= max(reached) <= row.upper
            assert row.attained_lower == pytest.approx(float(min(reached)), rel=0.02)
            assert row.verdict != ("robust" if any(case.changes(place, new) for new in reached) else "fragile")


def test_logarithms_are_the_nearest_floats():
    numbers = [Fraction(1), Fraction(10**300), 1 + Fraction(1, 10**40), *(Fraction(k, 7) for k in range(1, 300))]
    assert logarithms(numbers).tolist() == [float(mp.log(number(each))) for each in numbers]


def test_the_worked_example():
    model = verifier.fit(np.zeros((4, 1)), [100, 100, 400, 400], task="regression", log_label=True)
    frame = model.certify([[0], [0]], verifier.LabelErrors(1, delta="50%"), epsilon=[30, 32]).to_frame()
    assert frame[["score", "lower", "upper"]].round(2).to_numpy().tolist() == [[200, 168.18, 221.34]] * 2
    assert (frame.verdict.tolist(), frame.epsilon.tolist()) == (["fragile", "robust"], [30, 32])


def test_a_tie_is_exact_for_percentages_and_unknown_for_logarithms():
    errors, y = verifier.LabelErrors("all", delta="5%"), [100, 200, 300]
    plain, log = (verifier.fit(np.zeros((3, 1)), y, task="regression", log_label=flag) for flag in (False, True))
    assert plain.certify([[0]], errors, epsilon="5%").summary["robust"] == 1
    assert plain.certify([[0]], errors, epsilon="4.999999999999999999%").summary["fragile"] == 1
    assert "no exact arithmetic" in log.certify([[0]], errors, epsilon="5%").to_frame().reason[0]


LOG = {"task": "regression", "log_label": True}


@pytest.mark.parametrize(
    ("y", "options", "errors", "question", "message"),
    [
        ([1, 0, 2], LOG, None, {}, r"row 1 \(from 0\): 0 has no logarithm"),
        ([0, 1, 1], {"log_label": True}, None, {}, "is for amounts"),
        ([5, 1, 2], LOG, verifier.LabelErrors(1, delta=1), {"epsilon": 1}, "row 1 .* fall to 0 or below"),
        ([5, 1, 2], LOG, verifier.LabelErrors(1, delta="1%"), {"threshold": [1, 0]}, "row 1 .* above 0"),
        ([5, 1, 2], LOG, verifier.LabelErrors(1, delta="1%"), {"epsilon": [1, -1]}, "row 1 .* 0 or more"),
        ([5, 1, 2], LOG, verifier.LabelErrors(1, delta="1%"), {"epsilon": [1]}, "1 values for 2 decisions"),
        ([5, 1, 2], LOG, verifier.LabelErrors(1, delta="1%"), {"epsilon": "150%"}, "at most 100%"),
        ([5, 1, 2], LOG, verifier.MissingRows(1), {"epsilon": 1}, "Missing rows do not go with"),
    ],
)
def test_refusals(y, options, errors, question, message):
    with pytest.raises(verifier.InputError, match=message):
        verifier.fit([1, 2, 3], y, **options).certify([[1], [2]], errors, **question)


def test_a_saved_and_a_verified_model_stay_in_the_labels_units(tmp_path):
    errors, X = verifier.LabelErrors(1, delta="10%"), [[1], [2], [3]]
    checked = verifier.with_verified(verifier.fit(X, [5, 1, 2], **LOG), {1: 3})
    checked.save(tmp_path / "m.verifier")
    direct = verifier.fit(X, [5, 3, 2], **LOG).certify(
        X, verifier.LabelErrors(1, delta="10%", where=[1, 0, 1]), epsilon=1
    )
    for model in checked, verifier.load(tmp_path / "m.verifier"):
        result = model.certify(X, errors, epsilon=1)
        assert result.to_frame().equals(direct.to_frame())
        assert (result.settings["delta"], result.settings["log_label"]) == (["-10%", "10%"], True)
