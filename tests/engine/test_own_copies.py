"""A result must not change when the caller reuses an array that went into it."""

import numpy as np
import pytest

import verifier
from verifier.certificate import check
from verifier.parallel import copied


@pytest.mark.parametrize("method", ["exact", "box"])
def test_a_certificate_is_of_the_arrays_as_they_were(tmp_path, method):
    random = np.random.default_rng(0)
    X, y, Q = random.integers(0, 9, (30, 2)).astype(float), random.normal(size=30).round(1), np.ones((3, 2))
    weights, where, delta, ids = np.ones(30), np.arange(30) < 20, np.full(30, 0.5), np.array([7, 8, 9])
    model = verifier.fit(X, y, task="regression", sample_weight=weights)
    result = model.certify(Q, verifier.LabelErrors(2, where=where, delta=delta), epsilon=0.2, method=method, ids=ids)
    verifier.write_certificate(result, tmp_path / "before")
    for array in (X, y, Q, weights, delta, ids):
        array *= 3
    where[:] = True
    verifier.write_certificate(result, tmp_path / "after")
    for name in ("certificate.json", "train.csv", "decisions.csv"):
        assert (tmp_path / "after" / name).read_bytes() == (tmp_path / "before" / name).read_bytes()
    assert "accepted" in check.Certificate(tmp_path / "after").confirm()[-1].lower()


def test_a_table_large_enough_for_threads_is_copied_whole():
    table = np.arange(3.0 * 700_001).reshape(-1, 3)
    copy = copied(table)
    assert np.array_equal(copy, table)
    assert not np.shares_memory(copy, table)
