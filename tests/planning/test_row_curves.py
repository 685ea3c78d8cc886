"""Curves under spurious and missing rows, against a mean whose answers are known."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import verifier
from tests.cli.commands import document, refusal, words

LABELS, POINTS = np.arange(1.0, 41), [[1.0], [0.9], [0.8]]
BUDGETS = [0, 2, 5, 8, 12]
CURVE = "curve train.csv new.csv --label y --task regression --ridge 0 --no-intercept --threshold 15.9"

# The mean after the k errors that lower it most. Each score is its point times the mean.
LOWEST = {
    "spurious": (verifier.SpuriousRows(0), lambda k: LABELS[: 40 - k].mean()),
    "missing": (verifier.MissingRows(0), lambda k: (LABELS.sum() + k) / (40 + k)),
    "labels": (verifier.LabelErrors(0, delta=9), lambda k: LABELS.mean() - 9 * k / 40),
}


def robust_counts(kind):
    return [sum(x * LOWEST[kind][1](k) > 15.9 for (x,) in POINTS) for k in BUDGETS]


@pytest.fixture
def model():
    return verifier.fit(np.ones((40, 1)), LABELS, task="regression", ridge=0, intercept=False)


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("train.csv").write_text("x,y\n" + "".join(f"1,{label}\n" for label in LABELS))
    Path("new.csv").write_text("x\n" + "".join(f"{x}\n" for (x,) in POINTS))


def test_each_kind_of_error_has_its_own_line(model):
    errors = {kind: each for kind, (each, _) in LOWEST.items()}
    curve = verifier.curve(model, POINTS, errors, budgets=BUDGETS, threshold=15.9)
    frame = curve.to_frame()
    assert set(frame["errors"][frame["method"] == "box"]) == {"labels"}
    for kind, line in frame[frame["method"] == "exact"].groupby("errors"):
        assert line["robust"].tolist() == robust_counts(kind)
        assert line["unknown"].sum() == 0
    assert [each.get("errors", [{}])[0].get("kind") for each in curve.settings["error_models"].values()] == [
        "spurious",
        "missing",
        None,
    ]
    assert verifier.plot(curve).axes[0].get_xlabel().startswith("Errors allowed")


def test_an_absorbed_column_of_one_value_gives_the_same_mean():
    table = pd.DataFrame({"x": np.resize([0.0, 1.0], 40), "site": "north"})
    fitted = (verifier.fit(table, LABELS, task="regression", ridge=10**9, absorb="site"), table.head(1))
    frame = verifier.curve(*fitted, verifier.SpuriousRows(0), budgets=[0, 5, 12], threshold=15.9).to_frame()
    assert frame[["robust", "fragile"]].to_numpy().tolist() == [[1, 0], [1, 0], [0, 1]]


@pytest.mark.usefixtures("files")
def test_the_command():
    found = document(f"{CURVE} --spurious-rows 8 --budgets 0,2,5,12")["curve"]
    assert [(row["errors"], row["robust"]) for row in found] == [("spurious", n) for n in robust_counts("spurious")]
    text = words(f"{CURVE} --missing-rows 2 --budgets 0,1")
    assert "missing rows of rows rows added 0 0.00% 100.0% 1 2.50% 100.0% 2 5.00% 66.7%" in text
    assert "Within each budget: rows may be missing." in text
    assert "label errors" not in text
    assert "varies one budget" in refusal(f"{CURVE} --missing-rows 2 --spurious-rows 2")


def test_a_report_has_the_curve_up_to_its_budget(model, tmp_path):
    verifier.write_report(model.certify(POINTS, verifier.SpuriousRows(5), threshold=15.9), tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "With a smaller budget" in page
    assert "100.0% with no spurious rows, and 66.7% with 5." in page
