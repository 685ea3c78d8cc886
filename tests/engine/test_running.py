"""Threads, progress, interruption, and what callers may do to their arrays."""

import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import verifier
from baselines import plain_numpy
from benchmarks import datasets
from verifier.api.result import answer_of
from verifier.core.ridge.labels.box import ExactBox

ERRORS = verifier.LabelErrors("2%")


@pytest.fixture(scope="module")
def data():
    return datasets.dense(2000, 6, 9000)


@pytest.fixture(scope="module")
def model(data):
    return verifier.fit(data.X, data.y)


def test_many_blocks_agree_with_plain_numpy_without_exact_arithmetic(data, model):
    result, plain = (
        model.certify(data.decisions, ERRORS),
        plain_numpy.certify(data.X, data.y, data.decisions, budget=40),
    )
    frame = result.to_frame()
    assert not answer_of(result).bounds.from_fractions.any()
    np.testing.assert_array_equal(frame.fewest_errors.fillna(plain_numpy.NEVER), plain.fewest_errors)
    np.testing.assert_allclose(frame[["lower", "upper"]].T, [plain.lower, plain.upper], atol=1e-9)


@pytest.mark.parametrize(("ridge", "robust"), [(4.4, 1667), (0, 1666)])
def test_wisconsin_stays_on_the_tuned_path(real_data, ridge, robust):
    data = datasets.wisconsin(real_data)
    result = verifier.fit(data.X, data.y, ridge=ridge).certify(data.decisions, verifier.LabelErrors("1%"))
    assert result.summary == {"decisions": 3269, "robust": robust, "fragile": 3269 - robust, "unknown": 0}
    assert not answer_of(result).bounds.from_fractions.any()
    assert plain_numpy.certify(data.X, data.y, data.decisions, budget=261, ridge=ridge).robust.sum() == robust


def test_no_array_of_decisions_by_rows_is_made(data, model):
    tracemalloc.start()
    model.certify(np.vstack([data.decisions, -data.decisions]), ERRORS, method="exact")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 2 * len(data.decisions) * len(data.X) / 2


def test_progress_rises_to_the_total(data, model):
    seen = []
    model.certify(data.decisions, ERRORS, progress=lambda done, total: seen.append((done, total)))
    assert seen == sorted(seen)
    assert seen[0][0] < 9000
    assert seen[-1] == (9000, 9000)


def test_an_interruption_leaves_the_model_usable(data, model):
    def interrupt(*_):
        raise KeyboardInterrupt

    before = model.certify(data.decisions, ERRORS).summary
    with pytest.raises(KeyboardInterrupt):
        model.certify(data.decisions, ERRORS, progress=interrupt)
    assert model.certify(data.decisions, ERRORS).summary == before


def test_callers_threads_may_share_a_model(data, model):
    def certify(budget):
        return model.certify(data.decisions[:3000], verifier.LabelErrors(budget)).summary

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(certify, range(10, 90, 10))) == list(map(certify, range(10, 90, 10)))


@pytest.mark.parametrize("options", [{}, {"intercept": False}, {"task": "regression"}])
def test_arrays_changed_afterwards_reach_neither_model_nor_result(data, options):
    X, y, points = data.X[:50].copy(), data.y[:50].copy(), data.decisions[:5].copy()
    weights, where, delta = np.ones(50), np.arange(50) > 3, np.ones(50)
    amounts = "task" in options

    def certify():
        errors = verifier.LabelErrors(3, where=where, delta=(-delta, delta) if amounts else None)
        return verifier.fit(X, y, sample_weight=weights, **options).certify(points, errors, threshold=0)

    expected, result = certify().witness(0), certify()
    for array in (X, y, points, weights, where, delta):
        array[:] = 0
    pd.testing.assert_frame_equal(result.witness(0), expected)


def test_a_model_and_a_result_survive_pickling(data, model):
    result = model.certify(data.decisions[:20], ERRORS, arithmetic="rational")
    witness = result.witness(3)
    copied_model, copied = pickle.loads(pickle.dumps((model, result)))
    assert copied_model.certify(data.decisions[:20], ERRORS).summary == result.summary
    pd.testing.assert_frame_equal(copied.witness(3), witness)


def test_the_box_on_raw_pixels_needs_no_exact_arithmetic(real_data, monkeypatch):
    monkeypatch.delattr(ExactBox, "bound")  # it would take many minutes to fail otherwise
    data = datasets.mnist(real_data)
    model, errors = verifier.fit(data.X, data.y), verifier.LabelErrors(data.budget)
    box, plain = (model.certify(data.decisions, errors, method="box", arithmetic=name) for name in ("auto", "float"))
    assert box.summary == plain.summary
    assert box.to_frame().upper.tolist() == pytest.approx(plain.to_frame().upper.tolist(), rel=1e-4)
