from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import verifier
from tests.planning.enumeration import Case

RIDGES = [0.1, 10, 100, 300, 1000, 100_000]


def sample(seed, rows):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 3)) * [1, 5, 0.2]
    return X, X @ [1, 0.2, 3] + random.normal(size=rows) + 0.5


@pytest.mark.parametrize("loss", [0, 0.03, 0.5])
def test_the_pick_is_the_most_robust_within_the_loss(loss):
    (X, amounts), (new, truth) = sample(0, 200), sample(1, 150)
    y, errors = amounts > 0, verifier.LabelErrors(6)
    model = verifier.fit(X, y, standardize=True)
    tuning = verifier.tune(model, new, truth > 0, errors, ridges=RIDGES, max_loss=loss)
    fitted = [make_pipeline(StandardScaler(), RidgeClassifier(alpha)).fit(X, y) for alpha in RIDGES]
    accuracy = np.array([each.score(new, truth > 0) for each in fitted])
    results = [verifier.fit(X, y, ridge=ridge, standardize=True).certify(new, errors) for ridge in RIDGES]
    robust, frame = np.array([result.summary["robust"] for result in results]), tuning.to_frame()
    assert frame["accuracy"].tolist() == pytest.approx(accuracy)
    assert frame["robust"].tolist() == robust.tolist()
    allowed = accuracy >= accuracy.max() - loss
    assert allowed[frame["chosen"]].tolist() == [True]
    assert tuning.model.certify(new, errors).summary["robust"] == robust[allowed].max()
    assert model.ridge == 1


def test_robust_counts_match_enumeration_with_weights():
    case = Case.drawn("three classes", 3)
    frame = verifier.tune(case.model(), case.points, [0, 1, 2] * 2, case.errors(), ridges=[1, 4, 30]).to_frame()
    assert frame["robust"].tolist() == [replace(case, ridge=ridge).robust().sum() for ridge in (1, 4, 30)]


def test_amounts_lose_a_share_of_the_error_and_the_guarantee_says_what_is_fixed():
    (X, y), (new, truth) = sample(2, 80), sample(3, 60)
    errors = verifier.LabelErrors(4, delta=3)
    tuning = verifier.tune(verifier.fit(X, y, task="regression"), new, truth, errors, epsilon=0.5, max_loss="10%")
    frame = tuning.to_frame()
    rmse = np.array([np.sqrt(np.mean((Ridge(a).fit(X, y).predict(new) - truth) ** 2)) for a in frame["ridge"]])
    assert frame["rmse"].tolist() == pytest.approx(rmse)
    assert frame["robust"][frame["chosen"]].item() == frame["robust"][rmse <= 1.1 * rmse.min()].max()
    assert "held fixed" in tuning.model.certify(new, errors, epsilon=0.5).settings["assumptions"][0]
    assert verifier.plot(tuning).axes[0].lines[0].get_ydata().tolist() == pytest.approx(rmse)


def test_a_pipeline_is_tuned_on_raw_rows():
    (X, amounts), (new, truth) = sample(0, 200), sample(1, 150)

    def pipeline(alpha):
        return make_pipeline(StandardScaler(), RidgeClassifier(alpha)).fit(X, amounts > 0)

    model = verifier.from_sklearn(pipeline(1), X, amounts > 0)
    frame = verifier.tune(model, new, truth > 0, verifier.LabelErrors(2), ridges=[1, 1000]).to_frame()
    assert frame["accuracy"].tolist() == pytest.approx([pipeline(a).score(new, truth > 0) for a in (1, 1000)])


def test_a_model_that_decides_nothing_is_pointed_out():
    (X, amounts), (new, truth) = sample(0, 200), sample(1, 50)
    model = verifier.fit(X, amounts > 0)
    tuning = verifier.tune(model, new, truth > 0, verifier.LabelErrors(6), ridges=[1, 1e9], max_loss="100%")
    assert "same decision" in tuning.notes[-1]


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ([0, 1, 7, 0, 1, 0], {}, "row 2.*not a class"),
        ([0, 1], {}, "2 values for 6"),
        ([0] * 6, {"max_loss": 2}, "percentage"),
        ([0] * 6, {"ridges": [-1]}, "0 or more"),
        ([0] * 6, {"ridges": range(1000)}, "from 1 to 200"),
    ],
)
def test_refusals(labels, options, message):
    case = Case.drawn("two classes", 0)
    with pytest.raises(verifier.InputError, match=message):
        verifier.tune(case.model(), case.points, labels, case.errors(), **options)
