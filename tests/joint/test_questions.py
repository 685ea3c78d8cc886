"""`together` and `parity` as a user calls them."""

import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge, RidgeClassifier

import verifier
from verifier import LabelErrors

RANDOM = np.random.default_rng(0)
X, NEW = RANDOM.normal(size=(400, 3)).round(2), RANDOM.normal(size=(240, 3)).round(2)
Y = (X[:, 0] + 0.3 * X[:, 1] + RANDOM.normal(size=400) > 0).astype(int)
FIRST = NEW[:, 1] < 0


@pytest.fixture(scope="module")
def model():
    return verifier.fit(X, Y)


@pytest.fixture(scope="module")
def parity(model):
    return model.parity(NEW, FIRST, ~FIRST, LabelErrors(12), ratio=0.6)


def decisions(witness=None, estimator=None):
    labels = Y.copy()
    if witness is not None:
        labels[witness["row"]] = witness["new"]
    return (estimator or RidgeClassifier()).fit(X, labels).predict(NEW)


def ratio_of(decided):
    return decided[FIRST].mean() / decided[~FIRST].mean()


def test_scikit_learn_changes_just_the_decisions_that_are_named(model):
    found = model.together(NEW, LabelErrors(8))
    changed = decisions(found.witness()) != decisions()
    assert changed.tolist() == found.changed.tolist() == found.to_frame()["changed"].tolist()
    assert len(found.witness()) <= 8
    assert 0 < changed.sum() == found.attained <= found.upper < 0.7 * found.singly.summary["fragile"]
    assert f"changes {found.attained} of 240" in repr(found)


@pytest.mark.parametrize("becomes", [0, 1])
def test_a_group_and_a_direction_limit_what_is_counted(model, becomes):
    found, before = model.together(NEW, LabelErrors(8), among=FIRST, becomes=becomes), decisions()
    assert found.counted.tolist() == (FIRST & (before != becomes)).tolist()
    assert found.attained == (FIRST & (before != becomes) & (decisions(found.witness()) == becomes)).sum() > 0
    assert found.upper <= found.summary["fragile"]


def test_an_amount_may_do_most_part_of_the_way():
    """Raising the first label makes the first group's case positive, and soon after one of the second group's."""
    fitted = verifier.fit([[1, 0], [0, 1]], [0, 1], task="regression", ridge=0, intercept=False)
    errors = LabelErrors(1, delta=(0, 10), where=[True, False])
    found = fitted.parity([[1, -2], [1, -3], [0, 1]], [1, 0, 0], [0, 1, 1], errors, threshold=0)
    assert found.attained_upper == found.upper == 2
    assert 2 < found.witness("upper")["new"].item() <= 3


@pytest.mark.parametrize(("becomes", "count"), [(None, 2), ("higher", 2), ("lower", 1)])
def test_under_epsilon_a_direction_is_a_rise_or_a_fall(becomes, count):
    fitted = verifier.fit([[1]], [0], task="regression", ridge=0, intercept=False)
    found = fitted.together([[1], [2], [0.1]], LabelErrors(1, delta=(-0.6, 2)), epsilon=1, becomes=becomes)
    assert found.attained == found.upper == count


def test_each_decision_may_have_its_own_threshold():
    fitted = verifier.fit([[1]], [0], task="regression", ridge=0, intercept=False)
    found = fitted.together([[1]] * 5, LabelErrors(1, delta=1), threshold=[-1, -0.5, 0.2, 1, 0.9])
    assert (found.attained, found.upper, found.summary["fragile"]) == (2, 2, 4)


@pytest.mark.parametrize("epsilon", ["1%", 0.3])
def test_a_witness_for_logarithms_is_in_the_units_of_the_labels(epsilon):
    wages = np.exp(3 + X[:, 0] / 4 + X[::-1, 1] / 4).round(2)
    fitted = verifier.fit(X, wages, task="regression", log_label=True)
    found = fitted.together(NEW, LabelErrors(5, delta="20%"), epsilon=epsilon)
    witness, changed = found.witness(), wages.copy()
    changed[witness["row"]] = witness["new"].astype(float)
    assert set((changed / wages).round(9)) <= {0.8, 1, 1.2}
    before, after = (np.exp(Ridge().fit(X, np.log(labels)).predict(NEW)) for labels in (wages, changed))
    assert found.changed.tolist() == (abs(after - before) > (0.01 * before if epsilon == "1%" else epsilon)).tolist()
    assert 0 < found.attained <= found.upper < found.summary["fragile"]


def test_refits_give_the_attained_ends_and_the_crossing(parity):
    assert parity.ratio == pytest.approx(ratio_of(decisions()))
    for end in ("lower", "upper"):
        assert ratio_of(decisions(parity.witness(end))) == pytest.approx(getattr(parity, f"attained_{end}"))
        decided = decisions(parity.witness(end, "difference"))
        assert decided[FIRST].mean() - decided[~FIRST].mean() == pytest.approx(
            parity.summary[f"difference_attained_{end}"]
        )
    assert parity.lower <= parity.attained_lower < parity.ratio < parity.attained_upper <= parity.upper
    assert (parity.verdict, parity.side) == ("fragile", "at or above")
    assert ratio_of(decisions(parity.witness())) < 0.6
    assert 1 < parity.fewest_errors_lower <= parity.fewest_errors_upper == len(parity.witness())


def test_the_ladder_widens_from_the_given_ratio_and_agrees_with_the_bracket(parity):
    ladder = parity.ladder([0, 1, 3, "2%", 12]).query("measure == 'ratio'").set_index("budget")
    assert ladder.index.tolist() == [0, 1, 3, 8, 12]
    assert set(ladder.loc[0, "value":"attained_upper"]) == {parity.ratio}
    assert (ladder.loc[1, "lower"], ladder.loc[12, "upper"]) == (ladder.loc[1, "attained_lower"], parity.upper)
    for end, sign in (("lower", -1), ("upper", 1)):
        assert (sign * ladder[[end, f"attained_{end}"]].diff().dropna() >= 0).all(axis=None)
        assert (sign * (ladder[end] - ladder[f"attained_{end}"]) >= 0).all()
    assert (ladder["verdict"] == "robust").tolist() == (ladder.index < parity.fewest_errors_lower).tolist()
    with pytest.raises(verifier.InputError, match="above this result's 12"):
        parity.ladder([13])


def test_targeted_errors_give_a_tighter_range(model, parity):
    found = model.parity(NEW, FIRST, ~FIRST, LabelErrors(12, where=X[:, 1] < 0, direction="promote"), ratio=0.6)
    assert found.upper - found.lower < 0.7 * (parity.upper - parity.lower)
    rows = found.witness("upper")["row"]
    assert (X[rows, 1] < 0).all()
    assert not Y[rows].any()


def test_the_favourable_class_is_named_where_it_is_not_plain():
    words, none = np.where(Y == 1, "approved", "denied"), LabelErrors(0)
    with pytest.raises(verifier.InputError, match=r"which of 'approved', 'denied' is favourable.*--favourable"):
        verifier.fit(X, words).parity(NEW, FIRST, ~FIRST, none)
    named = verifier.fit(X, words).parity(NEW, FIRST, ~FIRST, none, favourable="Approved")
    positive = verifier.fit(X, words, positive="approved").parity(NEW, FIRST, ~FIRST, none, ratio="80%")
    assert named.ratio == positive.ratio == pytest.approx(ratio_of(decisions()))
    assert named.settings["favourable"] == positive.settings["favourable"] == "approved"
    assert named.notes[0].startswith("Nothing was tested")


def test_a_rate_that_can_reach_zero_is_said():
    fitted = verifier.fit([[1, 0], [0, 1]], [1, 1], intercept=False)
    found = fitted.parity([[1, 0], [0, 1]], [1, 0], [0, 1], LabelErrors(1), names=("women", "men"))
    assert (found.lower, found.ratio, found.upper, found.verdict) == (0, 1, math.inf, "fragile")
    assert "for 'men' can reach 0, where the ratio has no upper limit" in " ".join(found.notes)
    assert "for 'women' can reach 0, where the ratio is 0" in " ".join(found.notes)
    nobody = fitted.parity([[1, 0], [0, 1]], [1, 0], [0, 1], LabelErrors(1), favourable=0)
    assert nobody.settings["cautions"][0].startswith("No case in either group is decided '0'")


def test_cautions_about_questions_that_ask_too_little(model):
    errors, approved = LabelErrors(1), decisions() == 1
    assert "is '1' already" in model.together(NEW, errors, among=approved, becomes=1).notes[0]
    assert "Swap the groups" in model.parity(NEW, ~FIRST, FIRST, errors, favourable=1).notes[0]
    assert "not 80%" in model.parity(NEW, FIRST, ~FIRST, errors, ratio=80).notes[0]
    assert "cautions" not in model.parity(NEW, FIRST, ~FIRST, errors).settings


@pytest.mark.parametrize(("labels", "positive"), [(1 - Y, None), (np.where(Y, "paid", "default"), "default")])
def test_a_model_of_defaults_is_not_passed_in_silence(labels, positive):
    fitted, errors = verifier.fit(X, labels, positive=positive), LabelErrors(1)
    assumed = fitted.parity(NEW, FIRST, ~FIRST, errors, ratio=0.99)
    meant = fitted.parity(NEW, FIRST, ~FIRST, errors, ratio=0.99, favourable="paid" if positive else 0)
    assert (assumed.side, assumed.verdict, meant.side) == ("at or above", "robust", "below")
    assert f"name '{meant.settings['favourable']}' with favourable=" in assumed.settings["cautions"][0]
    assert "cautions" not in meant.settings


def test_groups_that_overlap_are_noted(model, parity):
    everyone = np.ones(len(NEW), dtype=bool)
    assert f"The groups share {FIRST.sum()} cases" in " ".join(model.parity(NEW, FIRST, everyone, LabelErrors(1)).notes)
    assert "share" not in " ".join(parity.notes)


@pytest.mark.parametrize("enumerates", [True, False])
def test_a_case_without_a_score_may_go_either_way(request, enumerates):
    if not enumerates:
        request.getfixturevalue("no_enumeration")
    fitted = verifier.fit(pd.DataFrame({"branch": list("aaaaabbbbb")}), [1] * 5 + [0] * 5)
    new, first, errors = pd.DataFrame({"branch": list("aaazaaab")}), np.arange(8) < 4, LabelErrors(1)
    together = fitted.together(new, errors)
    assert (together.attained, together.upper, together.summary["undecided"]) == (0, 1, 1)
    found = fitted.parity(new, first, ~first, errors)
    assert (found.lower, found.ratio, found.upper, found.verdict) == (1, 4 / 3, 4 / 3, "robust")
    assert "For 1 case, even the decision" in " ".join(found.notes)
    tipped = fitted.parity(new, first, ~first, errors, ratio=1.1)
    assert (tipped.verdict, tipped.side, tipped.witness()) == ("unknown", None, None)


def test_a_crossing_must_not_rest_on_a_case_without_a_score():
    fitted = verifier.fit(pd.DataFrame({"branch": list("aaaaac")}), [1] * 6, intercept=False)
    found = fitted.parity(pd.DataFrame({"branch": list("acza")}), [1, 1, 1, 0], [0, 0, 0, 1], LabelErrors(1), ratio=0.6)
    assert (found.lower, found.attained_lower, found.verdict) == (1 / 3, 1 / 2, "unknown")


def test_an_estimator_is_given_room_for_its_solvers_error(model):
    exact = model.together(NEW, LabelErrors(4))
    close = verifier.from_sklearn(RidgeClassifier().fit(X, Y), X, Y).together(NEW, LabelErrors(4))
    assert (close.attained, close.upper) == (exact.attained, exact.upper)
    rough = RidgeClassifier(solver="sag", tol=0.01, random_state=0)
    found = verifier.from_sklearn(rough.fit(X, Y), X, Y).together(NEW, LabelErrors(4))
    changed = decisions(None, rough) != decisions(found.witness(), rough)
    assert found.attained < exact.attained <= exact.upper < found.upper
    assert found.attained <= changed.sum() <= found.upper


def test_for_an_estimator_a_tie_is_left_open():
    rows, labels, errors = [[1], [1]], [1, 1], LabelErrors(1)
    rows, labels = [*rows, [0]], [*labels, 0]
    exact = verifier.fit(rows, labels, intercept=False).together([[1]], errors)
    theirs = verifier.from_sklearn(RidgeClassifier(fit_intercept=False).fit(rows, labels), rows, labels)
    found = theirs.together([[1]], errors)
    assert (exact.attained, exact.upper, found.attained, found.upper) == (1, 1, 0, 1)


@pytest.mark.parametrize("scale", [Fraction(1), Fraction(10) ** 60])
@pytest.mark.parametrize("enumerates", [True, False])
def test_fractions_decide_where_floats_prove_nothing(request, scale, enumerates):
    """The second column is the first, but for 10⁻¹² in a few rows. Shearing it apart changes no least-squares score."""
    if not enumerates:
        request.getfixturevalue("no_enumeration")
    plain, new = (np.array([[Fraction(str(v)) for v in row] for row in table[:14, :2]]) for table in (X, NEW))
    shear = np.array([[1, 1], [0, Fraction(1, 10**12)]]) * scale
    expected = verifier.fit(plain, Y[:14], ridge=0).together(new, LabelErrors(2))
    found = verifier.fit(plain @ shear, Y[:14], ridge=0).together(new @ shear, LabelErrors(2))
    assert 0 < found.attained <= expected.upper <= found.upper <= found.summary["fragile"]
    assert not enumerates or found.attained == found.upper


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.together(NEW, verifier.SpuriousRows(1)), "needs label errors alone"),
        (lambda m: m.together(NEW, LabelErrors(1), arithmetic="float"), "Float arithmetic proves nothing"),
        (lambda m: m.together(NEW, LabelErrors(1), among=FIRST & ~FIRST), "The group has no decisions"),
        (lambda m: m.together(NEW, LabelErrors(1), among=FIRST[:5]), "among has 5 values"),
        (lambda m: m.together(NEW, LabelErrors(1), becomes="yes"), "'yes' is not a class"),
        (lambda m: m.parity(NEW, FIRST, FIRST, LabelErrors(1)), "the same cases"),
        (lambda m: m.parity(NEW, FIRST, FIRST & ~FIRST, LabelErrors(1)), "second group has no decisions"),
        (lambda m: m.parity(NEW, FIRST, ~FIRST, LabelErrors(1), ratio=0), "Give one above 0"),
        (lambda m: m.parity(NEW, FIRST, ~FIRST, LabelErrors(0)).witness("low"), "Choose lower or upper"),
        (lambda m: verifier.fit(X, np.arange(400) % 3).together(NEW, LabelErrors(1)), "more than two classes"),
        (
            lambda m: verifier.fit(X, Y, task="regression").parity(
                NEW, FIRST, ~FIRST, LabelErrors(1, delta=1), epsilon=1
            ),
            "Rates need a decision",
        ),
    ],
)
def test_refusals_name_the_cause(model, call, message):
    with pytest.raises(verifier.InputError, match=message):
        call(model)
