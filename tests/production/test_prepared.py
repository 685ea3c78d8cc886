"""A model reuses its solvers by the value of the errors, and answers from several threads as from one."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import verifier
from tests.cli.staff import NEW, TRAIN
from verifier import FeatureErrors, LabelErrors, MissingRows, SpuriousRows, solvers
from verifier.api.prepared import MOST_KEPT

COLUMNS = ["years", "rating", "sex"]
FEMALE = (TRAIN.sex == "female").to_numpy()


def amounts():
    return verifier.fit(TRAIN[COLUMNS], TRAIN.wage, task="regression")


def frame(model, errors, rows=NEW[:4], **how):
    return model.certify(rows, errors, epsilon=0.3, **how).to_frame()


@pytest.fixture
def prepared(monkeypatch):
    calls, prepare = [], solvers.prepare
    monkeypatch.setattr(solvers, "prepare", lambda *given: calls.append(given) or prepare(*given))
    return calls


def test_equal_errors_are_prepared_once(prepared):
    model = amounts()
    for budget in (3, "5%", "3"):
        frame(model, LabelErrors(budget, delta=2, where=FEMALE.copy()))
    assert len(prepared) == 1


def test_only_the_latest_few_are_kept(prepared):
    model = amounts()
    for budget in [*range(MOST_KEPT + 1), MOST_KEPT, 0]:
        frame(model, LabelErrors(budget, delta=2))
    assert len(prepared) == MOST_KEPT + 2


@pytest.mark.parametrize("changed", ["where", "delta", "groups", "group_budgets"])
def test_an_argument_that_is_changed_in_place_is_seen(changed):
    given = {"where": FEMALE.copy(), "delta": np.ones(60), "groups": np.arange(60) % 2, "group_budgets": {0: 0, 1: 9}}
    model, errors = amounts(), LabelErrors(9, **given)
    earlier = model.certify(NEW[:4], errors, epsilon=0.3)
    expected = amounts().certify(NEW[:4], errors, epsilon=0.3).settings
    if changed == "group_budgets":
        given[changed][0] = 9
    else:
        given[changed][:] = {"where": True, "delta": 3, "groups": np.arange(60) > 5}[changed]
    assert_frame_equal(frame(model, errors), frame(amounts(), errors))
    assert not frame(model, errors).equals(earlier.to_frame())
    assert earlier.settings == expected


def test_what_a_result_shows_of_the_errors_is_not_the_solvers_own(prepared):
    model = amounts()
    model.certify(NEW[:1], LabelErrors(3, delta=2, where=FEMALE), epsilon=0.3).declared[0].eligible[:] = True
    assert_frame_equal(frame(model, LabelErrors(3, delta=2)), frame(amounts(), LabelErrors(3, delta=2)))


def test_verified_labels_and_the_method_get_solvers_of_their_own():
    model, errors = amounts(), LabelErrors(3, delta=2)
    exact = frame(model, errors)
    assert (frame(model, errors, method="box").upper > exact.upper).all()
    checked = verifier.with_verified(model, dict.fromkeys(range(55), "confirmed"))
    assert (frame(checked, errors).upper < exact.upper).all()
    assert_frame_equal(frame(pickle.loads(pickle.dumps(model)), errors), exact)


def test_threads_get_the_answers_and_witnesses_of_fresh_models():
    kinds = [LabelErrors(3, delta=2), LabelErrors(5, delta=1), SpuriousRows(2), MissingRows(1)]
    jobs = [(errors, row) for row in range(3) for errors in [*kinds, FeatureErrors({"years": 1}, 3)]]

    def answer(model, errors, row):
        result = model.certify(NEW[row : row + 1], errors, epsilon=0.3)
        assert result.verdicts == result.to_frame().verdict.tolist()
        return result.to_frame(), result.witness(0, "lower")

    shared = amounts()
    with ThreadPoolExecutor(6) as pool:
        found = list(pool.map(lambda job: answer(shared, *job), jobs * 2))
    for pair, expected in zip(found, [answer(amounts(), *job) for job in jobs] * 2, strict=True):
        assert_frame_equal(pair[0], expected[0], check_exact=True)
        assert_frame_equal(pair[1], expected[1], check_exact=True)
