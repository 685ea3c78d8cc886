from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from verifier import InputError
from verifier.temporal.confident import confident_labels
from verifier.temporal.out_of_sample import assign_folds, out_of_sample_probabilities
from verifier.temporal.suspects import suspects


def binary(*first):
    return [[p, float(1 - Fraction(str(p)))] for p in first]


def by_definition(y, probabilities):
    """Equations 2 and 3 in fractions; -1 where no class qualifies."""
    exact = [[Fraction(repr(p)) for p in row] for row in probabilities]
    thresholds = {j: sum(row[j] for row, i in zip(exact, y, strict=True) if i == j) / y.count(j) for j in sorted({*y})}

    def qualifies(j, row, own):
        return row[j] >= thresholds[j] and (thresholds[j] >= Fraction(1, 20) or j == own or row[j] == max(row))

    return [
        max((j for j in thresholds if qualifies(j, row, own)), key=row.__getitem__, default=-1)
        for row, own in zip(exact, y, strict=True)
    ]


@pytest.mark.parametrize(
    ("y", "probabilities", "joint", "flagged"),
    [
        pytest.param(
            [0, 1, 2],
            [[0.75, 0.125, 0.125], [0.4375, 0.3125, 0.25], [0.625, 0.125, 0.25]],
            np.eye(3).tolist(),
            [],
            id="several confident classes",
        ),
        pytest.param([0, 0, 0, 1], binary(0.1, 0.1, 0.1, 0), [[3, 0], [0, 1]], [], id="a threshold equals its members"),
        pytest.param([0, 0, 1], binary(0.9, 0.200001, 0.2), [[1, 0], [0, 1]], [], id="no tolerance"),
        pytest.param(
            [0, 1, 2, 2],
            [[0.3, 0.2, 0.5], [0.2, 0.3, 0.5], [0, 0.1, 0.9], [0.32, 0.31, 0.37]],
            [[1, 0, 0], [0, 1, 0], [1, 0, 1]],
            [3],
            id="only confident classes compete",
        ),
        pytest.param([0, 1], binary(0.4, 0.6), [[0, 1], [1, 0]], [0, 1], id="the diagonal may be 0"),
        pytest.param([0, 0, 1], binary(0.9, 0.6, 0.7), [[1, 1], [0, 1]], [1], id="the likeliest label may be flagged"),
        pytest.param([0, 1], binary(0.5, 0.5), [[1, 0], [1, 0]], [1], id="a tie goes to the earlier class"),
    ],
)
def test_small_cases(y, probabilities, joint, flagged):
    found = suspects(y, probabilities)
    assert found.confident_joint.tolist() == joint
    assert found.to_frame()["row"].tolist() == flagged


def test_a_class_that_nobody_has():
    found = suspects([0, 0, 1, 1], [[0.75, 0.125, 0.125], [0.125, 0.125, 0.75], *[[0.125, 0.75, 0.125]] * 2])
    assert found.confident_joint.tolist() == np.diag([1, 2, 0]).tolist()
    assert (found.unobserved, found.unconfident) == (("2",), 1)
    assert found.thresholds == (Fraction(7, 16), Fraction(3, 4), None)
    assert found.joint[2] == [0, 0, 0]


def test_the_estimated_joint_is_not_rounded():
    found = suspects([0, 0, 0, 1], binary(0.9, 0.4, 0.1, 0.2))
    assert found.joint == [[Fraction(3, 8), Fraction(3, 8)], [0, Fraction(1, 4)]]
    assert found.error_rate == Fraction(3, 8)


def test_columns_are_matched_by_name():
    frame = pd.DataFrame({"p_b": [0.1, 0.9, 0.8, 0.8], "P_A": [0.9, 0.1, 0.2, 0.2]})
    found = suspects(list("aabb"), frame, prefix="p_", ids=list("wxyz"))
    assert (found.labels, found.confident_joint.tolist()) == (("a", "b"), [[1, 1], [0, 2]])
    assert found.to_frame()[["id", "given", "suggested"]].to_numpy().tolist() == [["x", "a", "b"]]


def test_array_columns_follow_scikit_learns_order():
    assert len(suspects(["a", "B"], [[0, 1], [1, 0]])) == 0
    assert len(suspects([True, False], [[0, 1], [1, 0]])) == 0
    assert len(suspects(["a", "B"], [[0, 1], [1, 0]], classes=["a", "B"])) == 2


def test_equal_margins_keep_the_rows_order():
    assert 0.7 - 0.3 < 0.5 - 0.1
    rows = [[0.3, 0.7, 0], [0.1, 0.5, 0.4], [0, 1, 0], [1, 0, 0], [0, 0.4, 0.6], [0, 0, 1]]
    assert suspects([0, 0, 0, 0, 1, 2], rows).to_frame()["row"].tolist() == [2, 0, 1]


def test_nearly_probabilities_are_accepted():
    assert len(suspects([0, 1], [[1.00001, 0.00001], [0, 1]])) == 0
    assert suspects([0, 1, 2], [[0.333] * 3] * 3).rows == 3


@pytest.mark.parametrize(
    ("row", "message"),
    [([0.9, 0.9], "sum to 1.8"), ([np.nan] * 2, "missing"), ([-0.5, 1.5], "-0.5 is not a"), (["x", 1], "not a number")],
)
def test_other_rows_are_refused_by_number(row, message):
    with pytest.raises(InputError, match=f"row 1 .*{message}"):
        suspects([0, 1], [[1, 0], row])


def test_a_label_needs_a_column():
    with pytest.raises(InputError, match=r"row 2 .*'c' has no column"):
        suspects(list("abc"), pd.DataFrame({"a": [1, 0, 0], "b": [0, 1, 1]}))


_NEAR = [
    0.0,
    5e-324,
    0.05,
    0.049999999999999996,
    0.1,
    0.2,
    0.3,
    0.30000000000000004,
    0.29999999999999993,
    1 / 3,
    0.4,
    0.7,
    0.7000000000000001,
]
_ROWS = st.tuples(st.integers(0, 1), st.integers(0, 2), st.lists(st.sampled_from(_NEAR), min_size=3, max_size=3))


@given(st.lists(_ROWS, min_size=1, max_size=25))
def test_every_comparison_is_exact(rows):
    slices, y, probabilities = (np.array(part) for part in zip(*rows, strict=True))
    found = confident_labels(y, probabilities, slices)
    for own in (slices == 0, slices == 1):
        assert found[own].tolist() == by_definition(y[own].tolist(), probabilities[own].tolist())


def test_a_long_float_sum_does_not_decide():
    values = [0.1, 0.2, 0.3] * 5000
    found = confident_labels(np.zeros(len(values), dtype=np.intp), np.array(binary(*values[:3]) * 5000))
    assert found.tolist() == [-1, 0, 0] * 5000


def test_folds_keep_a_person_together_and_spread_a_rare_label():
    people = np.repeat(np.arange(50), 4)
    y = (people < 5).astype(np.intp)
    folds = assign_folds(y, people, 5, seed=1)
    assert (folds.reshape(50, 4).std(axis=1) == 0).all()
    assert sorted(folds[y == 1][::4]) == [0, 1, 2, 3, 4]


def test_grouped_folds_stop_a_model_from_remembering_people():
    people = np.repeat(np.arange(30), 5)
    y, who = people % 2, np.eye(30)[people]
    leaked, grouped = (out_of_sample_probabilities(who, y, groups)[0][np.arange(150), y] for groups in (None, people))
    assert leaked.mean() > 0.9
    assert grouped.mean() < 0.6
