"""`absorb` and `--absorb` as a user meets them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import verifier
from tests.cli.commands import document, records, refusal, run, words
from tests.docs.test_examples import blocks
from tests.fixed_effects.instances import Panel

PANEL = Panel.random(7, sizes=[1, 2, 5, 9, 12, 20], columns=2)
X, Y = PANEL.table, PANEL.labels
ERRORS = verifier.LabelErrors(3, delta=1)
FIT = "train.csv --label y --ridge 0 --absorb firm"
ASK = "new.csv --delta 1 --budget 3 --threshold 0"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X.assign(y=Y).to_csv("train.csv", index=False)
    PANEL.cases.to_csv("new.csv", index=False)


def fit(table=X, labels=Y, **options):
    return verifier.fit(table, labels, **{"task": "regression", "ridge": 0, "absorb": "firm"} | options)


def assert_same(ours, theirs):
    pd.testing.assert_frame_equal(ours.to_frame(), theirs.to_frame(), atol=1e-8)


def test_without_a_penalty_it_is_the_model_with_a_category():
    plain, ask = fit(absorb=None, categorical=["firm"]), {"epsilon": np.linspace(0.5, 3, 6)}
    assert_same(fit().certify(PANEL.cases, ERRORS, **ask), plain.certify(PANEL.cases, ERRORS, **ask))
    assert (fit().coefficient_names, fit().absorb, fit().intercept) == (("x0", "x1"), "firm", False)


def test_a_large_table_gives_the_witnesses_of_the_model_with_a_category():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"firm": random.integers(0, 30, 2100), "x": random.normal(size=2100)})
    labels, errors = random.normal(table["x"] / 20), verifier.LabelErrors(5, delta=2)
    models = fit(table, labels), fit(table, labels, absorb=None, categorical=["firm"])
    ours, theirs = (model.certify(table[:1], errors, threshold=1) for model in models)
    for end in (None, "lower"):
        pd.testing.assert_frame_equal(ours.witness(0, end), theirs.witness(0, end))


def test_more_groups_than_a_category_may_have():
    random = np.random.default_rng(0)
    firm, x = np.arange(6000) // 2, random.normal(size=6000)
    labels = random.normal(firm + x)
    record = fit(pd.DataFrame({"firm": firm, "x": x}), labels).coefficients(verifier.SpuriousRows(2)).to_frame().iloc[0]
    run_x, run_y = x[::2] - x[1::2], labels[::2] - labels[1::2]
    assert record.score == pytest.approx(run_x @ run_y / (run_x @ run_x))
    assert record.verdict == "robust"
    assert record.upper - record.lower < 1.02 * (record.attained_upper - record.attained_lower)
    with pytest.raises(verifier.InputError, match="pass absorb='firm'"):
        fit(pd.DataFrame({"firm": firm, "x": x}), labels, absorb=None, categorical=["firm"])


def test_a_group_that_training_lacks_has_no_score():
    model = fit(sample_weight=1.0 * (X["firm"] != 1))
    frame = model.certify(PANEL.cases[:3].assign(firm=[99, 1, 2]), ERRORS, threshold=0).to_frame()
    assert frame["score"].isna().tolist() == [True, True, False]
    assert "never seen in training" in frame["reason"][0]
    assert "does not determine" in frame["reason"][1]


def test_a_column_that_is_constant_within_groups_has_no_coefficient():
    frame = fit(X.assign(size=X["firm"] ** 2, both=X["x0"] + X["firm"].eq(2))).coefficients(ERRORS).to_frame()
    assert frame["score"].notna().tolist() == [False, True, False, False]


def test_the_groups_are_kept_by_refits_saved_files_and_fingerprints():
    model, options = (
        fit(X.assign(firm=X["firm"].astype(object).where(X["firm"] > 0)), empty_cells="fill"),
        {"threshold": 0},
    )
    model.save("model.verifier")
    before, after = (each.certify(PANEL.cases, ERRORS, **options) for each in (model, verifier.load("model.verifier")))
    assert_same(before, after)
    assert before.settings == after.settings
    moved = fit(X.assign(firm=np.roll(X["firm"], 1))).coefficients(ERRORS).settings["fingerprints"]
    assert moved["data"] != fit().coefficients(ERRORS).settings["fingerprints"]["data"]
    corrected = verifier.with_verified(fit(), {3: 5.0}).certify(PANEL.cases, ERRORS, **options).to_frame()
    direct = fit(labels=np.where(np.arange(len(Y)) == 3, 5, Y)).certify(PANEL.cases, ERRORS, **options).to_frame()
    assert corrected["score"].tolist() == pytest.approx(direct["score"].tolist())


def test_the_command_line_gives_what_python_gives():
    expected = fit().certify(PANEL.cases, ERRORS, threshold=0).to_frame()
    run(f"fit {FIT} --task regression --features x0,x1 --save model.verifier")
    for command in (f"certify {FIT.replace('firm', 'FIRM')} {ASK}", f"certify model.verifier {ASK}"):
        found = document(command)
        assert found["settings"]["absorbed"] == "firm"
        assert [row["lower"] for row in found["decisions"]] == pytest.approx(expected["lower"].tolist())
    assert "with an unpenalised intercept for each 'firm'" in words(f"certify {FIT} {ASK} --report page.html")
    assert "unpenalised intercept" in Path("page.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--absorb frim", "Did you mean 'firm'"),
        ("--absorb firm,x0", "Name one column"),
        ("--absorb y", "--absorb and --label both name 'y'"),
        ("--absorb firm --drop firm", "--absorb and --drop both name 'firm'"),
        ("--absorb firm --model kernel-ridge", "does not go with a kernel-ridge model"),
        ("--absorb firm --certificate proof", "A certificate does not go with an absorbed column. Make the column a"),
    ],
)
def test_refusals_on_the_command_line(options, message):
    assert message in " ".join(refusal(f"certify train.csv --label y {ASK} {options}").split())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fit(absorb=["firm", "x0"]), "Name one column"),
        (lambda: fit(labels=X["firm"], task="classification"), "needs two classes or amounts"),
        (lambda: fit(labels=Y > 0, task="classification", model="logistic"), "does not go with a logistic model"),
        (lambda: fit().coefficients(verifier.MissingRows(1)), "label errors alone, or spurious rows alone"),
        (lambda: fit().coefficients([ERRORS, verifier.SpuriousRows(1)]), "label errors alone, or spurious rows alone"),
    ],
)
def test_refusals_in_python(call, message):
    with pytest.raises(verifier.InputError, match=message):
        call()


def test_the_page_of_the_manual_runs():
    names, ((_, python), (_, shell), *_) = {}, blocks("docs/how-to/fixed-effects.md")
    exec(python, names)
    (row,) = records(shell.removeprefix("verifier ").strip())
    assert int(row["fewest_errors"]) == names["result"].to_frame().set_index("id").loc["grant", "fewest_errors"]
