"""Suspects and budgets that the probabilities do not earn, and probabilities as people really hold them."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier

from tests.cli.commands import document, refusal, words
from verifier import InputError, suspects


def two_classes(distance, *, share=0.5, noise=0.0, rows=4000):
    """Labels, of which `noise` are flipped, and their true probabilities given one normal feature."""
    random = np.random.default_rng(0)
    truth = random.random(rows) < share
    x = random.normal(size=rows) + distance * truth
    p = 1 / (1 + np.exp(distance**2 / 2 - distance * x) * (1 - share) / share)
    p = p * (1 - noise) + (1 - p) * noise
    return (truth ^ (random.random(rows) < noise)).astype(int), np.column_stack([1 - p, p])


@pytest.mark.parametrize("hold", [list, np.array, pd.Series, pd.Categorical])
@pytest.mark.parametrize("wrap", [np.array, pd.DataFrame])
def test_numbers_as_text_are_not_matched_to_the_wrong_columns(hold, wrap):
    numbers = np.repeat(np.arange(11), 3)
    y = hold([str(number) for number in numbers])
    model = KNeighborsClassifier(1).fit(numbers[:, None], y)
    probabilities = wrap(model.predict_proba(numbers[:, None]))
    with pytest.raises(InputError, match=r"classes=model\.classes_"):
        suspects(y, probabilities)
    assert len(suspects(y, probabilities, classes=model.classes_)) == 0
    assert len(suspects(y, wrap(np.eye(11)[numbers]))) == 0


def test_numbers_as_text_that_do_not_start_at_0():
    y = [str(number) for number in range(1, 13)]
    with pytest.raises(InputError, match="classes="):
        suspects(y, np.eye(12))
    assert len(suspects(y, np.eye(12)[[sorted(y).index(label) for label in y]])) == 0


def test_a_class_of_probability_0_attracts_no_rows(folder):
    Path("stray.csv").write_text(
        "id,y,p_no,p_yes,p_maybe\n1,no,0.9,0.1,0\n2,no,0.8,0.2,0\n3,yes,0.1,0.9,0\n4,yes,0.2,0.8,0\n5,maybe,0.5,0.5,0\n"
    )
    found = document("suspects stray.csv --label y --id id --probabilities p_")
    assert found["suspects"] == []
    assert "hardly predicts 'maybe'" in " ".join(found["notes"])


@pytest.mark.parametrize("strays", [1, 2, 5])
def test_stray_labels_leave_the_other_rows_as_they_were(strays):
    y, probabilities = two_classes(3, noise=0.02)
    clean = suspects(y, probabilities)
    tiny = np.random.default_rng(1).uniform(0, 1e-4, len(y) + strays)
    found = suspects([*y, *[2] * strays], np.column_stack([[*probabilities, *[[0.5, 0.5]] * strays], tiny]))
    assert found.mask[: len(y)].tolist() == clean.mask.tolist()
    assert found.suggested_budget == clean.suggested_budget > 0


@pytest.mark.parametrize(("distance", "share"), [(0.5, 0.5), (1.3, 0.5), (1, 0.05), (0.5, 0.005)])
def test_no_budget_where_hard_cases_pass_for_errors(distance, share):
    found = suspects(*two_classes(distance, share=share))  # no label is wrong
    assert found.suggested_budget is None
    assert "cannot tell" in found.no_budget_reason or "too weakly" in found.no_budget_reason


def test_no_budget_that_would_more_than_double_a_class():
    found = suspects([0] * 100 + [1] * 3, [[1, 0]] * 90 + [[0, 1]] * 13)
    assert found.suggested_budget is None
    assert "move 10 rows to '1', which is more than the 3" in found.no_budget_reason


def test_a_good_model_suggests_about_the_number_of_flips():
    found = suspects(*two_classes(5, noise=0.05))
    assert found.no_budget_reason is None
    assert found.suggested_budget == math.ceil(found.error_rate * 4000) == pytest.approx(200, rel=0.2)


@pytest.mark.parametrize("distance", [1, 5])
def test_the_command_gives_a_budget_or_the_reason(distance, folder):
    y, probabilities = two_classes(distance, noise=0.05, rows=300)
    pd.DataFrame(probabilities).add_prefix("p_").assign(y=y).to_csv("scored.csv", index=False)
    command = "suspects scored.csv --label y --probabilities p_"
    found, text = document(command), words(command)
    if distance == 1:
        assert found["suggested_budget"] is None
        assert found["no_budget_reason"] in text
        assert "--budget" not in text
        assert "labels are wrong" not in text
    else:
        assert found["no_budget_reason"] is None
        assert f"suggests --budget {found['suggested_budget']}." in text


def test_loans_that_are_hard_to_predict_get_no_budget(real_data, folder):
    Path("loans.csv").write_text(pd.read_csv(real_data / "lending" / "lending_club.csv.gz").to_csv(index=False))
    found = document("suspects loans.csv --label bad --id loan")
    assert found["suggested_budget"] is None
    assert "too weakly" in found["no_budget_reason"]


@pytest.mark.parametrize(("name", "flags", "budget"), [("mnist", 15, 16), ("cifar10", 244, 284), ("imdb", 1076, 1310)])
def test_published_probabilities_keep_the_papers_flags_and_a_budget(name, flags, budget, real_data):
    table = pd.read_csv(real_data / "noisy_labels" / f"{name}_test_probs.csv.gz")
    y, p = table["given_label"].to_numpy(), table.filter(like="prob_").to_numpy()
    reached = p >= [p[y == label, label].mean() for label in range(p.shape[1])]
    found = suspects(y, p)
    assert found.mask.tolist() == (reached.any(axis=1) & ((p * reached).argmax(axis=1) != y)).tolist()
    assert (len(found), found.suggested_budget) == (flags, budget)


def test_thirds_to_two_decimals(folder):
    rows = "y,p_a,p_b,p_c\na,0.33,0.33,0.33\nb,0.1,0.8,0.1\nc,0.1,0.1,0.8\n"
    command = "suspects thirds.csv --label y --probabilities p_"
    Path("thirds.csv").write_text(rows)
    assert document(command)["rows"] == 3
    Path("thirds.csv").write_text(rows + "c,0.1234,0.1,0.7766\n")
    assert "sum to 0.99" in refusal(command)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(("classes", "style"), [(3, ".1f"), (3, ".2f"), (10, ".2f"), (10, ".3f"), (10, ".2g")])
def test_rounded_probabilities_pass_and_a_lost_column_does_not(classes, style, dtype):
    true = np.random.default_rng(0).dirichlet(np.ones(classes), 300)
    rounded = np.array([[float(format(p, style)) for p in row] for row in true], dtype=dtype)
    assert np.abs(rounded.sum(axis=1) - 1).max() > 0.0015
    assert suspects(np.arange(300) % 2, rounded).rows == 300
    with pytest.raises(InputError, match="sum to"):
        suspects(np.arange(300) % 2, rounded[:, :-1])


@pytest.mark.parametrize("row", [[0.6, 0.3], [0, 0], [1, 1], [0.55, 0.43]])
def test_few_digits_do_not_excuse_a_slip(row):
    with pytest.raises(InputError, match=r"row 1 .*sum to"):
        suspects([0, 1], [[1, 0], row])
