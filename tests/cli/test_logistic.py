"""Logistic regression and cut-offs, as a user of the command line meets them."""

from pathlib import Path

import mpmath
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from tests.cli.commands import document, refusal, run, words
from tests.report.pages import read
from verifier.api.probabilities import probability_columns
from verifier.core.bounds import Bounds
from verifier.report.findings import Findings
from verifier.report.probabilities import probability_text
from verifier.report.wording import safe_and_overturned, unknown_causes

RANDOM = np.random.default_rng(0)
LOANS = pd.DataFrame({"debt": RANDOM.normal(size=320).round(2), "term": RANDOM.choice(["long", "short"], 320)})
LOANS["outcome"] = np.where(RANDOM.random(320) < expit(LOANS["debt"] + (LOANS["term"] == "long") - 2), "bad", "good")
TRAIN, NEW = LOANS[:300], LOANS[300:]
UNNAMED = "loans.csv cases.csv --label outcome"
RIDGE = f"{UNNAMED} --positive bad"
LOGISTIC = f"{RIDGE} --model logistic"


@pytest.fixture(autouse=True)
def loan_files(files):
    TRAIN.to_csv("loans.csv", index=False)
    NEW.to_csv("cases.csv", index=False)


def columns(table):
    return pd.get_dummies(table[["debt", "term"]], dtype=float)


def refitted(witness=()):
    bad = (TRAIN["outcome"] == "bad").to_numpy(copy=True)
    bad[[row["file_row"] - 2 for row in witness]] ^= True
    return LogisticRegression(C=0.5, solver="newton-cholesky", tol=1e-12).fit(columns(TRAIN), bad)


def test_records_have_scikit_learns_probabilities_and_decide_at_the_cutoff():
    found = document(f"certify {LOGISTIC} --ridge 2 --cutoff 20% --budget 2 --by term")
    frame, expected = pd.DataFrame(found["decisions"]), refitted().predict_proba(columns(NEW))[:, 1]
    assert frame["probability"].tolist() == pytest.approx(expected, abs=1e-9)
    assert (frame["decision"] == "bad").tolist() == (expected > 0.2).tolist()
    ends = ["probability_lower", "attained_probability_lower", "probability", "attained_probability_upper"]
    assert (np.diff(frame[[*ends, "probability_upper"]], axis=1) > 0).all()
    assert sum(group["positives"] for group in found["groups"]) == (expected > 0.2).sum()
    assert [found["settings"][key] for key in ("model", "cutoff", "threshold")] == ["logistic", "0.2", None]


def test_one_decision_is_told_in_probabilities_and_its_witness_overturns_it():
    chances = refitted().predict_proba(columns(NEW))[:, 1]
    place = int(np.abs(chances - 0.23).argmin())
    command = f"certify {LOGISTIC} --ridge 2 --cutoff 20% --budget 8 --only {place + 1}"
    assert f"its probability of 'bad' is {chances[place]:.2%}, which is above the cut-off of 20%" in words(command)
    (witness,) = document(command)["witnesses"]
    assert refitted(witness["rows"]).predict_proba(columns(NEW))[place, 1] < 0.2


def test_unknown_decisions_with_one_cause_are_told_once():
    reasons = ["too wide; verify row 1", "a tie; treat it so", "too wide; verify row 2"]
    frame = pd.DataFrame({"id": list("abc"), "decision": "bad", "verdict": "unknown", "reason": reasons})
    settings = {"model": "logistic", "threshold": "0", "cutoff": "0.5", "positive": "bad", "classes": ["good", "bad"]}
    assert unknown_causes(Findings(settings, None, frame)) == [
        (2, ["a", "c"], "too wide. Each has its own remedy; for 'a', verify row 1"),
        (1, ["b"], "a tie; treat it so"),
    ]


def test_the_report_is_in_probabilities():
    run(f"certify {LOGISTIC} --ridge 2 --cutoff 20% --budget 3 --report page.html")
    page = read(Path("page.html"))
    assert f"{refitted().predict_proba(columns(NEW))[0, 1]:.2%}" in [cell.text for cell in page.all("td")]
    assert "With a smaller budget" in [heading.text for heading in page.all("h2")]


def test_a_contrast_and_a_gap_are_in_log_odds():
    model, options = refitted(), "--label outcome --positive bad --model logistic --ridge 2 --budget 1"
    (contrast,) = document(f"contrast loans.csv {options} --category term=long --against term=short")["decisions"]
    (gap,) = document(f"gap loans.csv cases.csv {options} --group term=long")["decisions"]
    means = pd.Series(model.decision_function(columns(NEW)), NEW.index).groupby(NEW["term"]).mean()
    assert contrast["score"] == pytest.approx(model.coef_[0, 1] - model.coef_[0, 2])
    assert gap["score"] == pytest.approx(means["long"] - means["short"])
    assert "probability" not in gap
    coefficients = [each["score"] for each in document(f"coefficients loans.csv {options}")["decisions"]]
    assert coefficients == pytest.approx([*model.intercept_, *model.coef_[0]])


@pytest.mark.parametrize(
    ("command", "part"),
    [("certify", "decisions"), ("curve", "curve"), ("tune --ridges 1,10", "ridges"), ("recheck --count 3", "labels")],
)
def test_for_ridge_a_cutoff_is_a_threshold(command, part):
    by_cutoff, by_threshold = (
        document(f"{command} {RIDGE} --budget 4 {rule}") for rule in ("--cutoff 20%", "--threshold -0.6")
    )
    assert by_cutoff[part] == by_threshold[part] != document(f"{command} {RIDGE} --budget 4")[part]
    assert (by_cutoff["settings"]["cutoff"], by_cutoff["settings"]["threshold"]) == ("0.2", "-0.6")


@pytest.mark.parametrize(("files_and_model", "means"), [(RIDGE, "54%"), (LOGISTIC, "52%")])
def test_a_threshold_that_looks_like_a_cutoff_is_caught_on_the_first_line(files_and_model, means):
    shown = words(f"certify {files_and_model} --budget 1 --threshold 0.08")
    assert shown.startswith("The threshold of 0.08 is")
    assert f"a cut-off of {means}, not of 8%. If you meant 8%, give --cutoff 8%" in shown
    assert words(f"certify {files_and_model} --budget 1 --cutoff 8%").startswith("20 decisions")


def test_a_cutoff_on_the_wrong_class_or_beyond_every_case_is_caught():
    assert words(f"certify {UNNAMED} --budget 1 --cutoff 8%").startswith("The cut-off of 8% is for 'good'")
    assert words(f"certify {LOGISTIC} --budget 1 --cutoff 99%").startswith("No probability crosses the cut-off of 99%")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--cutoff 8", "Give a percentage"),
        ("--cutoff 1", "below 100%"),
        ("--cutoff 0%", "above 0%"),
        ("--cutoff 8% --threshold 0", "Give only one"),
        ("--threshold 8%", "--cutoff"),
        ("--cutoff 8% --delta 1", "--cutoff is for two classes"),
        ("--method box", "does not go with logistic regression"),
        ("--random-errors 1%", "does not go with logistic regression"),
    ],
)
def test_refusals(options, message):
    assert message in refusal(f"certify {LOGISTIC} --budget 1 {options}")


def test_amounts_and_three_classes_are_refused():
    assert "not amounts" in refusal(
        "certify loans.csv cases.csv --label debt --model logistic --budget 1 --delta 1 --epsilon 1"
    )
    TRAIN.assign(outcome=np.resize(list("abc"), 300)).to_csv("loans.csv", index=False)
    assert "the labels have 3" in refusal(f"certify {UNNAMED} --model logistic --budget 1")
    assert "this model has 3" in refusal(f"certify {UNNAMED} --cutoff 8% --budget 1")


def test_proved_probabilities_are_rounded_outward():
    scores = np.array([*np.random.default_rng(0).normal(0, 10, 200), 0, 699.9, -720, 720, -1e300, np.inf, -np.inf])
    bounds = Bounds.unknown(len(scores) + 1)
    bounds.lower[:-1] = bounds.upper[:-1] = scores
    found = probability_columns(bounds)
    with mpmath.workdps(400):
        for score, lower, upper in zip(scores, found["probability_lower"], found["probability_upper"], strict=False):
            assert 0 <= lower <= 1 / (1 + mpmath.exp(-mpmath.mpf(score))) <= upper <= min(1, lower + 1e-12)
    assert np.isnan([column[-1] for column in found.values()]).all()


@pytest.mark.parametrize(
    ("probability", "column", "text"),
    [
        (0.12349, "lower", "12.34%"),
        (0.12341, "upper", "12.35%"),
        (0.080001, "score", "8.0001%"),
        (0.079999, "upper", "7.9999%"),
        (1e-9, "score", "<0.01%"),
        (1.0, "upper", "100.00%"),
    ],
)
def test_a_percentage_keeps_its_side_of_the_cutoff(probability, column, text):
    assert probability_text(probability, column, 0.08) == text


def test_a_bracket_in_words():
    assert safe_and_overturned(66, 210, "change") == "It is safe up to 65 wrong labels; 210 overturn it."
    assert safe_and_overturned(2, pd.NA, "change") == "It is safe up to 1 wrong label."
    assert safe_and_overturned(1, pd.NA, "change") == ""
