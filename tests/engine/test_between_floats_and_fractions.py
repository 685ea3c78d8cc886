"""What float64 settles without fractions is what `rational` gives: witnesses, close counts, many classes."""

import numpy as np
import pandas as pd
import pytest

import verifier
from verifier.core.ridge.exact_system import ExactSystem
from verifier.core.ridge.labels import rival_box
from verifier.core.ridge.labels.rivals import RivalsSolver

ROWS = 1_200  # enough for the selection to sample its floors
RANDOM = np.random.default_rng(0)
X, NEW = RANDOM.normal(size=(ROWS, 5)).round(3), RANDOM.normal(size=(12, 5)).round(3)
SCORES = X @ RANDOM.normal(size=(5, 9)) + RANDOM.normal(size=(ROWS, 9))
WEIGHTS, GROUPS = RANDOM.integers(0, 4, ROWS), RANDOM.integers(3, size=ROWS)
SCOPES = {
    "anywhere": {},
    "some rows": {"where": X[:, 0] > 0.8},
    "group budgets": {"groups": GROUPS, "group_budgets": {0: 2, 1: 25}},
}
JOBS = {
    "two classes": (SCORES[:, 0] > 0, {}, {}),
    "amounts": (SCORES[:, 0].round(2), {"delta": (-0.3, 1.7)}, {"epsilon": 0.05}),
    "four classes": (np.array(list("abcd"))[SCORES[:, :4].argmax(axis=1)], {}, {}),
}


def forbid(monkeypatch, owner, name):
    monkeypatch.setattr(owner, name, lambda *_: pytest.fail(f"{name} was needed"))


@pytest.mark.parametrize("scope", SCOPES)
@pytest.mark.parametrize("job", JOBS)
def test_witnesses_need_no_exact_solve(monkeypatch, job, scope):
    labels, steps, rule = JOBS[job]
    model = verifier.fit(X, labels, sample_weight=WEIGHTS, task="regression" if steps else "classification")
    errors = verifier.LabelErrors(30, **steps, **SCOPES[scope])
    exact = model.certify(NEW[:3], errors, arithmetic="rational", **rule)
    wanted = {(i, end): exact.witness(i, end) for i in range(3) for end in (None, "lower")}
    forbid(monkeypatch, ExactSystem, "solve")
    result = model.certify(NEW[:3], errors, **rule)
    assert any(frame is not None and len(frame) for (_, end), frame in wanted.items() if end is None)
    for asked, frame in wanted.items():
        if frame is None:
            assert result.witness(*asked) is None
        else:
            assert result.witness(*asked)["row"].tolist() == frame["row"].tolist()
            assert result.witness(*asked)["new"].map(str).tolist() == frame["new"].map(_as_text).tolist()


def _as_text(label):
    return str(label if isinstance(label, str | bool) else float(label))


@pytest.mark.parametrize("scope", SCOPES)
@pytest.mark.parametrize("classes", [3, 9])
def test_many_classes_need_no_solver_for_each_pair(monkeypatch, classes, scope):
    model = verifier.fit(X, np.array(list("abcdefghi"))[SCORES[:, :classes].argmax(axis=1)], sample_weight=WEIGHTS)
    errors = verifier.LabelErrors(30, **SCOPES[scope])
    exact = model.certify(NEW, errors, arithmetic="rational").to_frame()
    forbid(monkeypatch, RivalsSolver, "_round")
    frame = model.certify(NEW, errors).to_frame()
    same = ["decision", "verdict", "fewest_errors"]
    pd.testing.assert_frame_equal(frame[same], exact[same])
    for column, sign in (("lower", -1), ("upper", 1)):
        beyond = sign * (frame[column] - exact[column].astype(float))
        assert beyond.between(0, 1e-9).all()


@pytest.mark.parametrize("scope", SCOPES)
@pytest.mark.parametrize("classes", [3, 5])
def test_the_box_of_many_classes_needs_no_solver_for_each_pair(monkeypatch, classes, scope):
    model = verifier.fit(X, SCORES[:, :classes].argmax(axis=1), sample_weight=WEIGHTS)
    errors = verifier.LabelErrors(9, **SCOPES[scope])
    exact = model.certify(NEW, errors, method="box", arithmetic="rational").to_frame()
    forbid(monkeypatch, RivalsSolver, "_round")
    monkeypatch.setattr(rival_box, "_CELLS", 8)  # so that a winner's decisions take several steps
    frame = model.certify(NEW, errors, method="box").to_frame()
    same = ["decision", "verdict", "reason", "fewest_errors_lower"]
    pd.testing.assert_frame_equal(frame[same], exact[same])
    assert set(frame["verdict"]) == {"robust", "unknown"}
    for column, sign in (("lower", -1), ("upper", 1)):
        assert (sign * (frame[column] - exact[column].astype(float))).between(0, 1e-9).all()


def test_nearly_collinear_columns_need_no_exact_solve(monkeypatch):
    def blurred(rows):
        return (rows[:, :1] + 3e-5 * rows).round(9)

    model, errors = verifier.fit(blurred(X), SCORES[:, 0] > 0, ridge=0), verifier.LabelErrors(30)
    exact = model.certify(blurred(NEW), errors, arithmetic="rational").to_frame()
    forbid(monkeypatch, ExactSystem, "solve")
    assert model.certify(blurred(NEW), errors).to_frame().fewest_errors.tolist() == exact.fewest_errors.tolist()


@pytest.mark.parametrize("way", [-np.inf, np.inf])
@pytest.mark.parametrize("row", range(4))
def test_the_witness_of_an_end_tells_apart_rivals_that_floats_cannot(row, way):
    rival = np.array([0.13, -0.64, 0.1, -0.54])
    twin = np.where(np.arange(4) == row, np.nextafter(rival, way), rival)
    rows, labels = np.concatenate([[2.36, 3.3, 2.95, 1.3, 0.73], rival, twin])[:, None], np.repeat([0, 1, 2], [5, 4, 4])
    model, errors = verifier.fit(rows, labels), verifier.LabelErrors(1, where=labels == 0)
    witness = model.certify([[3.0]], errors).witness(0, "lower")
    labels[witness.row] = witness.new
    reached = verifier.fit(rows, labels).certify([[3.0]], verifier.LabelErrors(0), arithmetic="rational").to_frame()
    assert reached.exact_score[0] == model.certify([[3.0]], errors, arithmetic="rational").to_frame().exact_lower[0]
