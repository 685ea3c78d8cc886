"""Each option of `certify` and `coefficients` changes the numbers as plain NumPy says it should."""

from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from tests.cli.commands import document, overriding, refusal, run, words
from tests.cli.staff import AMOUNTS, CLASSES, SIGNS, TRAIN, ends, influence, ranges

FEMALE, SENIOR = (TRAIN["sex"] == "female").to_numpy(), (TRAIN["years"] >= 15).to_numpy()
WAGES = TRAIN["wage"].to_numpy()


@pytest.mark.parametrize(
    ("options", "model", "eligible", "budget"),
    [
        ("", {}, True, 3),
        ("--budget 9%", {}, True, 5),
        ("--budget all", {}, True, 60),
        ("--budget 0", {}, True, 0),
        ("--ridge 1/3", {"ridge": 1 / 3}, True, 3),
        ("--ridge 0", {"ridge": 0.0}, True, 3),
        ("--standardize", {"standardize": True}, True, 3),
        ("--no-intercept", {"intercept": False}, True, 3),
        ("--weight hours", {"weights": TRAIN["hours"].to_numpy()}, True, 3),
        ("--features hours --categorical HOURS", {"levels": (1, 2, 3)}, True, 3),
        ("--where Sex=FEMALE --where 'years>=15'", {}, FEMALE & SENIOR, 3),
        ("--where 'branch=north|west'", {}, (TRAIN["branch"] != "south").to_numpy(), 3),
        ("--positive yes --direction promote", {}, SIGNS < 0, 3),
        ("--positive yes --direction demote", {}, SIGNS > 0, 3),
        ("--task classification --arithmetic float", {}, True, 3),
        ("--arithmetic interval", {}, True, 3),
        ("--arithmetic interval --precision 90", {}, True, 3),
        ("--arithmetic rational", {}, True, 3),
    ],
)
def test_classes(options, model, eligible, budget):
    found = document(overriding(f"{CLASSES} --budget 3", options))
    expected = ranges(influence(**model), SIGNS, 0, -2 * SIGNS * eligible, budget)
    assert ends(found) == pytest.approx(expected, abs=1e-6)
    assert found["settings"]["budget"] == budget
    assert found["settings"]["guaranteed"] is ("float" not in options)
    for row, (score, lower, upper) in zip(found["decisions"], expected, strict=True):
        assert row["decision"] == ("yes" if score > 0 else "no")
        assert row["verdict"] == ("fragile" if lower <= 0 < upper else "robust")


def test_fewest_errors_is_the_first_budget_that_makes_a_decision_fragile():
    spans = np.array([ranges(influence(), SIGNS, 0, -2 * SIGNS, budget) for budget in range(61)])
    first = ((spans[:, :, 1] <= 0.25) & (spans[:, :, 2] > 0.25)).argmax(axis=0)
    found = document(f"{CLASSES} --budget 3 --threshold 1/4")
    assert [row["fewest_errors"] for row in found["decisions"]] == first.tolist()


def test_naming_the_other_class_positive_negates_the_scores():
    assert ends(document(f"{CLASSES} --budget 3 --positive NO"))[:, 0] == pytest.approx(-influence() @ SIGNS)


def test_dropping_columns_is_listing_the_rest():
    dropped = "certify train.csv new.csv --label promoted --id person --drop branch,hours --drop wage,grade"
    assert document(f"{dropped} --budget 3") == document(f"{CLASSES} --budget 3")


@pytest.mark.parametrize(
    ("options", "low", "high"),
    [("--delta 2", -2, 2), ("--delta=-1:3 --task regression", -1, 3), ("--delta 2 --direction demote", -2, 0)],
)
def test_amounts(options, low, high):
    expected = ranges(influence(), WAGES, low, high, 6)
    within = document(f"{AMOUNTS} --budget 10% {options} --epsilon 0.9")
    assert ends(within) == pytest.approx(expected, abs=1e-6)
    moves = np.abs(expected[:, 1:] - expected[:, :1]).max(axis=1)
    assert [row["verdict"] == "robust" for row in within["decisions"]] == (moves <= 0.9).tolist()
    across = document(f"{AMOUNTS} --budget 10% {options} --threshold 15")
    assert [row["verdict"] == "fragile" for row in across["decisions"]] == [a <= 15 < b for _, a, b in expected]


def test_the_box_is_wider_and_refutes_nothing():
    box, exact = (document(f"{CLASSES} --budget 1 --method {method}") for method in ("box", "exact"))
    assert (ends(box)[:, 1] < ends(exact)[:, 1]).all()
    assert box["summary"]["fragile"] == 0 < exact["summary"]["fragile"] <= box["summary"]["unknown"]


def test_rational_arithmetic_adds_fractions():
    for row in document(f"{CLASSES} --budget 3 --arithmetic rational")["decisions"]:
        assert row["lower"] <= Fraction(row["exact_lower"]) < Fraction(row["exact_score"])
        assert float(Fraction(row["exact_score"])) == row["score"]


def test_group_budgets_cap_each_group():
    command = f"{CLASSES} --budget all --budget-by sex --group-budget female=1 --group-budget MALE=10%"
    men = int((~FEMALE).sum()) // 10
    parts = [ranges(influence(), SIGNS, 0, -2 * SIGNS * rows, cap) for rows, cap in ((FEMALE, 1), (~FEMALE, men))]
    assert ends(document(command)) == pytest.approx(parts[0] + parts[1] - parts[0][:, :1], abs=1e-6)
    text = words(command)
    assert "are wrong (within the groups' own budgets)" in text
    assert f"By 'sex', at most 1 in 'female', {men} in 'male'." in text


def test_several_classes_show_the_lead_and_rates_by_class():
    command, classes = overriding(CLASSES, "--label grade --budget 2"), ["high", "low", "middle"]
    scores = influence() @ np.where(TRAIN["grade"].to_numpy()[:, None] == np.array(classes), 1.0, -1.0)
    found = document(command)
    assert [row["decision"] for row in found["decisions"]] == [classes[best] for best in scores.argmax(axis=1)]
    assert ends(found)[:, 0] == pytest.approx(np.diff(np.sort(scores))[:, -1])
    text = words(command)
    assert "id decision lead lowest lead verdict fewest errors" in text
    for name in classes:
        verdicts = [row["verdict"] for row in found["decisions"] if row["decision"] == name]
        assert f" {name} {len(verdicts)} {verdicts.count('robust')} {verdicts.count('fragile')} 0 " in text
    assert "over the next class" in words(f"{command} --only n1")


def test_coefficients():
    command = "coefficients train.csv --label wage --features years,rating,sex --delta 2 --budget 4"
    found = document(command)
    assert [row["id"] for row in found["decisions"]] == ["(intercept)", "years", "rating", "sex=female", "sex=male"]
    assert ends(found) == pytest.approx(ranges(influence(np.eye(5)), WAGES, -2, 2, 4), abs=1e-6)
    assert "Coefficient sex=female is robust" in words(f"{command} --only sex=Female")
    assert "`verifier contrast`" in words(f"{command} --ridge 0")


@pytest.mark.parametrize(
    ("command", "says"),
    [
        (CLASSES, "--budget"),
        (f"{CLASSES} --budget 0.01", "--budget"),
        (overriding(CLASSES, "--budget 1 --label promotd"), "Did you mean 'promoted'?"),
        (f"{CLASSES} --budget 1 --drop hours", "--features and --drop do not go together"),
        (f"{CLASSES} --budget 1 --features promoted", "includes the label"),
        (f"{CLASSES} --budget 1 --direction promote", "--positive"),
        (f"{CLASSES} --budget 1 --where sex=femal", "Did you mean 'female'?"),
        (f"{CLASSES} --budget 1 --epsilon 1", "--epsilon is for amounts"),
        (f"{CLASSES} --budget 1 --ridge much", "'much'"),
        (f"{CLASSES} --budget 1 --precision 80", "interval"),
        (f"{CLASSES} --budget 1 --group-budget north=1", "--budget-by and --group-budget go together"),
        (f"{CLASSES} --budget 1 --budget-by branch --group-budget east=1", "No training row is in the group 'east'"),
        (overriding(CLASSES, "--budget 1 --label grade --threshold 0"), "needs two classes"),
        (f"{CLASSES} --budget 1 --arithmetic float --certificate proof", "has no certificate"),
        (f"{CLASSES} --budget 1 --weight ''", "has no column '' (--weight)"),
        (f"{CLASSES} --budget 1 --by brunch", "Did you mean 'branch'?"),
        (f"{AMOUNTS} --budget 1", "If they are amounts"),
        (f"{AMOUNTS} --budget 1 --task regression --epsilon 1", "Amounts need --delta"),
        (f"{AMOUNTS} --budget 1 --delta 1", "exactly one of --epsilon"),
        (f"{AMOUNTS} --budget 1 --delta 1:2 --epsilon 1", "low <= 0 <= high"),
        ("certify absent.csv new.csv --label wage --budget 1", "absent.csv cannot be read"),
        ("coefficients train.csv --label grade --features years --budget 1", "has 3 classes"),
    ],
)
def test_a_wrong_option_is_refused_with_its_cause(command, says):
    assert says in refusal(command)


def test_a_share_that_rounds_down_to_nothing_is_pointed_out():
    assert "1% of 60 rows rounds down to 0" in run(f"{CLASSES} --budget 1%").stderr


def test_a_file_of_label_errors_gives_what_the_same_flags_give():
    Path("errors.toml").write_text('version = 1\n[[labels]]\nbudget = "10%"\nwhere = "years>=15"\ndelta = 2\n')
    stated, flags = f"{AMOUNTS} --epsilon 1 --errors errors.toml", "--budget 10% --where 'years>=15' --delta 2"
    assert document(stated) == document(f"{AMOUNTS} --epsilon 1 {flags}")
    assert words(stated) == words(f"{AMOUNTS} --epsilon 1 {flags}")
    for flag in ("--budget 1", "--where sex=male", "--direction demote", "--delta 0"):
        assert f"{flag.split()[0]} does not go with --errors" in refusal(f"{stated} {flag}")
    assert "overwrite an input" in refusal(f"{stated} --output errors.toml")


def test_errors_beyond_labels_show_the_bounds_beside_what_was_reached():
    Path("errors.toml").write_text("version = 1\n[[spurious]]\nbudget = 1\n")
    text = words(f"{AMOUNTS} --epsilon 0.1 --errors errors.toml")
    assert "id score lower upper reached low reached high verdict" in text
    assert "At most 1 of the 60 rows may not belong in the data." in text


def test_an_open_bracket_is_shown_as_the_records_have_it():
    Path("errors.toml").write_text("version = 1\n[[spurious]]\nbudget = 8\n")
    command = f"{AMOUNTS} --epsilon 0.7 --errors errors.toml"
    records = [row for row in document(command)["decisions"] if row["fewest_errors_status"] == "unknown"]
    by_verdict = {row["verdict"]: row for row in records}
    assert {"robust", "fragile"} <= by_verdict.keys()
    for row in by_verdict.values():
        lower, upper = row["fewest_errors_lower"], row["fewest_errors_upper"]
        bracket = f"{lower} to {upper}" if upper else f"at least {lower}"
        assert f"{row['verdict']} {bracket}" in words(f"{command} --top 100")
        sentence = f"At least {lower} rows must go" if upper else f"It takes {bracket} spurious rows"
        assert sentence in words(f"{command} --only {row['id']}")
