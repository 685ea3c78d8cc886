"""A saved model answers as a fresh one does, in Python and on the command line."""

import pickle
from dataclasses import fields
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import verifier
from tests.cli.commands import document, records, refusal, run
from tests.cli.staff import NEW, TRAIN
from verifier import InputError, LabelErrors
from verifier.api.assumptions import Assumptions
from verifier.api.fitted import Fitted
from verifier.solvers import FAMILIES

COLUMNS = ["years", "rating", "sex"]
X, OPTIONS = TRAIN[COLUMNS], "--label promoted --id person --features years,rating,sex --ridge 3 --standardize"
THIRDS = X.assign(rating=[Fraction(round(10 * each), 3) for each in X.rating])
GAPS = X.mask(np.arange(180).reshape(60, 3) % 17 == 0)

MODELS = {
    "classes": lambda: verifier.fit(X, TRAIN.promoted, positive="no", ridge="1/3", ids=TRAIN.person),
    "booleans": lambda: verifier.fit(X.set_axis(TRAIN.person), (TRAIN.promoted == "yes").to_numpy(), intercept=False),
    "three classes": lambda: verifier.fit(X, TRAIN.grade, standardize=True, sample_weight=TRAIN.hours),
    "amounts": lambda: verifier.fit(X, TRAIN.wage, task="regression", ridge=0),
    "fractions": lambda: verifier.fit(THIRDS, THIRDS.rating + 1, task="regression", sample_weight=THIRDS.rating),
    "filled": lambda: verifier.fit(GAPS, TRAIN.promoted, empty_cells="fill"),
    "verified": lambda: verifier.with_verified(verifier.fit(X, TRAIN.promoted), {0: "yes", 1: "no", 2: "no", 3: "yes"}),
    "tuned": lambda: verifier.tune(verifier.fit(X, TRAIN.promoted), X, TRAIN.promoted, LabelErrors(2)).model,
}


def assert_same(first, second, rows=NEW):
    is_amount = first.task == "regression"
    errors, rule = LabelErrors(3, delta=2 if is_amount else None), {"epsilon": 0.3} if is_amount else {}
    ours, theirs = (model.certify(rows, errors, **rule) for model in (first, second))
    assert_frame_equal(ours.to_frame(), theirs.to_frame(), check_exact=True)
    assert_frame_equal(ours.witness(0, "lower"), theirs.witness(0, "lower"), check_exact=True)
    assert (ours.settings, ours.notes, first.classes) == (theirs.settings, theirs.notes, second.classes)


@pytest.mark.parametrize("name", MODELS)
def test_a_loaded_model_is_the_fresh_one(name):
    (model := MODELS[name]()).save("m.verifier")
    assert_same(verifier.load("m.verifier"), model, GAPS[:9] if name == "filled" else NEW[NEW.columns[::-1]])
    verifier.load("m.verifier").save("again.verifier")
    assert Path("again.verifier").read_bytes() == Path("m.verifier").read_bytes()


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_is_saved(family):
    model = verifier.fit(X, TRAIN.promoted, **({} if family == "ridge" else {"model": family}))
    model.save("m.verifier")
    assert_same(verifier.load("m.verifier"), model, NEW[:3])


def test_nothing_that_a_model_holds_is_new_to_the_format():
    """A further field needs a place in the file, and in the fingerprints if it bears on a verdict."""
    saved = {"fit", "classes", "encoder", "rows", "ids", "notes", "assumptions", "kept", "unlogged"}
    assert {field.name for field in fields(Fitted)} == saved | {"agreement", "prepared"}
    assert {field.name for field in fields(Assumptions)} == {
        "tuned_ridge",
        "verified",
        "estimator",
        "fill",
        "is_detached",
        "kernel",
        "absorbed",
    }


def test_a_pipeline_takes_rows_only_through_its_own_steps():
    from sklearn.linear_model import RidgeClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    numbers, new = X[["years", "rating"]], NEW[["years", "rating"]]
    pipeline = make_pipeline(StandardScaler(), RidgeClassifier()).fit(numbers, TRAIN.promoted)
    (model := verifier.from_sklearn(pipeline, numbers, TRAIN.promoted)).save("m.verifier")
    with pytest.raises(InputError, match="preprocess=pipeline"):
        verifier.load("m.verifier").certify(new, LabelErrors(3))
    assert "preprocess=pipeline" in refusal("certify m.verifier new.csv --budget 3")
    loaded = verifier.load("m.verifier", preprocess=pipeline[:-1].transform)
    result = loaded.certify(new, LabelErrors(3))
    assert_frame_equal(result.to_frame(), model.certify(new, LabelErrors(3)).to_frame())
    assert any("does not hold the estimator" in note for note in result.notes)
    with pytest.raises(InputError, match=r"preprocessing, .* does not go"):
        loaded.certify(new, verifier.SpuriousRows(1))


@pytest.mark.parametrize(
    "command",
    [
        "certify {} new.csv --budget 3 --where branch=north --where 'hours>=2' --by branch --only n2,n3",
        "certify {} new.csv --budget 5 --budget-by branch --group-budget west=1",
        "coefficients {} --budget 3",
        "contrast {} --budget 3 --category sex=female --against male",
        "gap {} new.csv --budget 3 --group branch=north",
        "curve {} new.csv --budgets 1,3",
        "tune {} train.csv --budget 3 --ridges 1,10",
        "recheck {} new.csv --budget 3 --count 4",
    ],
)
def test_the_file_stands_in_for_the_table_and_the_options(command):
    TRAIN.assign(years=TRAIN.years.mask(TRAIN.index == 4, -99)).to_csv("train.csv", index=False)
    NEW.assign(years=NEW.years.mask(NEW.index == 6, -99)).to_csv("new.csv", index=False)
    Path("checks.csv").write_text("id,verified_label\nt1,yes\nt2,yes\nt3,confirmed\n")
    fresh = f"train.csv {OPTIONS} --na -99 --empty-cells drop --verified checks.csv"
    assert "holds the training data" in run(f"fit {fresh} --save m.verifier").stdout
    assert document(command.format("m.verifier")) == document(command.format(fresh))


def test_checks_are_added_to_a_saved_model_without_its_training_file():
    Path("checks.csv").write_text("id,verified_label\nt1,yes\nt2,yes\n")
    expected = document(f"certify train.csv new.csv {OPTIONS} --budget 3 --verified checks.csv")
    run(f"fit train.csv {OPTIONS} --save m.verifier")
    Path("train.csv").unlink()
    assert document("certify m.verifier new.csv --budget 3 --verified checks.csv") == expected
    run("fit m.verifier --verified checks.csv --save m.verifier")
    assert document(f"certify m.verifier new.csv {OPTIONS} --budget 3") == expected
    found = verifier.load("m.verifier").certify(NEW, LabelErrors(3))
    assert found.verdicts == [row["verdict"] for row in expected["decisions"]]


def test_a_model_from_python_serves_the_command_line():
    model = verifier.fit(X, TRAIN.wage, task="regression", ids=TRAIN.person)
    model.save("m.verifier", columns=TRAIN[["branch", "years"]])
    errors = LabelErrors(3, delta=2, where=(TRAIN.branch == "north") & (TRAIN.years >= 5))
    found = records(
        "certify m.verifier new.csv --id person --budget 3 --delta 2 --epsilon 0.3 "
        "--where branch=north --where 'years>=5'"
    )
    assert [float(row["upper"]) for row in found] == model.certify(NEW, errors, epsilon=0.3).to_frame().upper.tolist()
    assert [row["id"] for row in found] == NEW.person.tolist()


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--ridge 1", "--ridge does not go with m.verifier"),
        ("--model logistic", "--model does not go"),
        ("--label grade", "--label does not go"),
        ("--id branch", "--id does not go"),
        ("--no-intercept", "--no-intercept does not go"),
        ("--empty-cells fill", "fitted with error"),
        ("--delta 2 --epsilon 1", "was fitted to classes"),
    ],
)
def test_an_option_that_the_file_settles_is_never_ignored(option, message):
    run(f"fit train.csv {OPTIONS} --save m.verifier")
    assert message in refusal(f"certify m.verifier new.csv --budget 3 {option}")


def test_a_condition_cannot_leave_rows_out_of_a_saved_model():
    TRAIN.assign(hours=TRAIN.hours.mask(TRAIN.index == 4)).to_csv("train.csv", index=False)
    run(f"fit train.csv {OPTIONS} --empty-cells drop --save m.verifier")
    assert "row 6, column 'hours'" in refusal("certify m.verifier new.csv --budget 3 --where 'hours>1'")


def test_files_of_other_kinds_are_refused():
    Path("m.verifier").write_bytes(pickle.dumps(MODELS["classes"]()))
    assert "a pickle is never read" in refusal("certify m.verifier new.csv --budget 3")
    assert "stands in for TRAIN alone" in refusal(f"certify train.csv m.verifier {OPTIONS} --budget 3")
    assert "with .verifier" in refusal(f"fit train.csv {OPTIONS} --save train.csv")
    assert "--label" in refusal("certify train.csv new.csv --budget 3")
    with pytest.raises(InputError, match="cannot be read"):
        verifier.load("absent.verifier")


def test_a_failed_save_leaves_the_earlier_file(monkeypatch):
    MODELS["classes"]().save("m.verifier")
    before = {path: path.read_bytes() for path in Path().iterdir()}

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(InputError, match="No space left"):
        MODELS["amounts"]().save("m.verifier")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("steps", [0, 1])
def test_a_penalised_intercept_keeps_its_constant_column(steps):
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    numbers, new = X[["years", "rating"]], NEW[["years", "rating"]][:3]
    final = LogisticRegression(solver="liblinear", intercept_scaling=2, tol=1e-12)
    pipeline = make_pipeline(*[StandardScaler()] * steps, final).fit(numbers, TRAIN.promoted)
    verifier.from_sklearn(pipeline if steps else final, numbers, TRAIN.promoted).save("m.verifier")
    loaded = verifier.load("m.verifier", preprocess=pipeline[:-1].transform if steps else None)
    scores = [loaded.certify(new if steps else new[["rating", "years"]], LabelErrors(1)).to_frame().score.tolist()]
    if not steps:
        scores.append(
            [row["score"] for row in document("certify m.verifier new.csv --budget 1 --only 1,2,3")["decisions"]]
        )
    assert scores == [pytest.approx(pipeline.decision_function(new), abs=1e-5)] * len(scores)


def test_a_missing_column_gets_no_advice_that_a_saved_model_refuses():
    run(f"fit train.csv {OPTIONS} --save m.verifier")
    NEW.drop(columns="rating").to_csv("new.csv", index=False)
    assert "no column 'rating' (a feature of the saved model)" in refusal("certify m.verifier new.csv --budget 1")
