"""`verifier suspects`, with given probabilities and with its own."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import verifier
from tests.cli.commands import document, records, refusal, run, words
from verifier.temporal.out_of_sample import assign_folds, out_of_sample_probabilities

# The thresholds are 0.55 for a and 0.52 for b.
SCORED = """id,y,p_b,p_a,memo
01,a,0.1,0.9,-5
02,a,0.8,0.2,x
03,a,0.45,0.55,=1+1
04,b,0.05,0.95,y
05,b,0.9,0.1,"z, z"
06,b,0.61,0.39,
"""
GIVEN = "suspects scored.csv --label y --probabilities p_"


@pytest.fixture(autouse=True)
def files(folder):
    Path("scored.csv").write_text(SCORED)


def test_each_format_lists_the_worst_first():
    found = document(f"{GIVEN} --id id")
    assert (found["labels"], found["confident_joint"]) == (["a", "b"], [[2, 1], [1, 2]])
    assert (found["thresholds"], found["error_rate"], found["suggested_budget"]) == ([0.55, 0.52], "1/3", None)
    assert [(row["id"], row["suggested"], row["file_row"]) for row in found["suspects"]] == [
        ("04", "a", 5),
        ("02", "b", 3),
    ]
    assert [row["id"] for row in records(GIVEN)] == ["4", "2"]
    text = words(f"{GIVEN} --id id --top 1")
    assert "2 suspects among the 6 labels" in text
    assert text.endswith("04 b a 0.050 0.950 5")


def test_the_table_without_its_suspects_keeps_every_other_row():
    Path("scored.csv").write_text(SCORED.replace("01,a", "00,,0.5,0.5,\n01,a"))
    found = document(f"{GIVEN} --empty-cells drop --without-suspects rest.csv")
    assert [(row["id"], row["row"], row["file_row"]) for row in found["suspects"]] == [("5", 4, 6), ("3", 2, 4)]
    kept = [line for line in Path("scored.csv").read_text().splitlines() if line[:2] not in ("02", "04")]
    assert Path("rest.csv").read_text().splitlines() == [line.replace("=", "'=") for line in kept]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"{GIVEN} --without-suspects scored.csv", "would replace scored.csv"),
        (f"{GIVEN} --without-suspects rest.xlsx", "with .csv"),
        (f"{GIVEN} --folds 3", "needs no model"),
        ("suspects scored.csv --label y --probabilities q_", "a column of probabilities for each label"),
        ("suspects scored.csv --label y --features y,p_a", "includes the label"),
        ("suspects scored.csv --label y --features p_a --folds 7", "cannot fill 7 folds"),
        ("suspects scored.csv --label y --features p_a --model forest", "Choose from logistic, boosting"),
    ],
)
def test_bad_options(command, message):
    assert message in refusal(command)
    assert Path("scored.csv").read_text() == SCORED


def test_probabilities_that_do_not_sum_to_one_name_their_row():
    Path("scored.csv").write_text(SCORED.replace("0.8,0.2", "0.9,0.9"))
    assert "scored.csv, row 3: the probabilities" in refusal(GIVEN)


@pytest.mark.parametrize("model", ["logistic", "boosting"])
def test_planted_errors_come_first(model):
    random = np.random.default_rng(0)
    high = np.arange(120) % 2 == 0
    table = pd.DataFrame({"x": random.normal(8 * high), "town": random.choice(["p", "q"], 120)})
    table["y"] = np.where(high ^ np.isin(table.index, [7, 40, 91]), "high", "low")
    table.loc[[7, 40, 91], "x"] = [-1.5, 9.5, -1]  # deep among the other class, so that they reach its threshold
    table.to_csv("table.csv", index=False)
    found = document(f"suspects table.csv --label y --model {model} --folds 3")["suspects"]
    assert {row["id"] for row in found[:3]} == {"8", "41", "92"}


def test_the_probabilities_are_scikit_learns_on_the_same_folds():
    random = np.random.default_rng(1)
    X, y, people = random.normal(size=(90, 2)), random.integers(3, size=90), np.arange(90) // 3
    folds = assign_folds(y, people, 5, 0)
    assert (pd.Series(folds).groupby(people).nunique() == 1).all()
    assert np.bincount(folds).tolist() == [18] * 5
    model = make_pipeline(StandardScaler(), LogisticRegression())
    expected = cross_val_predict(model, X, y, cv=PredefinedSplit(folds), method="predict_proba")
    assert out_of_sample_probabilities(X, y, people)[0] == pytest.approx(expected)


def test_a_person_cannot_vouch_for_their_own_label():
    """Each person is their own category, so a model that has seen a person knows their label."""
    people = np.repeat(np.arange(10), 10)
    table = pd.DataFrame({"who": people, "name": [f"n{p}" for p in people], "x": people // 5, "y": people // 5})
    table.loc[people == 0, "y"] = 1
    table.to_csv("panel.csv", index=False)
    assert document("suspects panel.csv --label y --drop who")["suspects"] == []
    done = run("suspects panel.csv --label y --id who --format csv")
    assert [line.split(",")[0] for line in done.stdout.splitlines()[1:11]] == ["0"] * 10
    assert "kept in one fold" in done.stderr


def test_a_label_with_one_row_gets_a_note():
    pd.DataFrame({"x": range(11), "y": [*"aaaaabbbbbc"]}).to_csv("table.csv", index=False)
    assert "too rare" in run("suspects table.csv --label y").stderr


def test_a_notebook_shows_text_as_text():
    found = verifier.suspects([0, 0, 1], [[0.9, 0.1], [0.1, 0.9], [0.2, 0.8]], ids=["a", "<b>", "c"])
    assert "<td>&lt;b&gt;</td>" in found._repr_html_()
