"""`curve`, `tune`, `recheck`, and their flags on `certify`."""

from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import verifier
from tests.cli.commands import document, records, refusal, run, words
from tests.planning.enumeration import Case

CASE = replace(
    Case.drawn("two classes", 1, rows=12, points=8), weights=[1] * 12, eligible=[True] * 12, ridge=1, budget=2
)
NAMES = ["no", "yes"]
IDS = ["=1+1", "007", *(f"p{row}" for row in range(2, 12))]
FILES = "train.csv new.csv --label approved --id person --features a,b --positive yes"
ASKED = f"{FILES} --budget 2"
AMOUNTS = "train.csv new.csv --label pay --id person --features a,b --delta 2 --epsilon 1 --budget 2"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    train = pd.DataFrame(CASE.X, columns=["a", "b"])
    train.assign(person=IDS, approved=[NAMES[y] for y in CASE.y], pay=train["a"] + 0.5).to_csv("train.csv", index=False)
    new = pd.DataFrame(CASE.points, columns=["a", "b"])
    new.assign(person=list("ABCDEFGH"), approved=NAMES * 4, team=["x", ""] * 4).to_csv("new.csv", index=False)


def robust(found):
    return [decision["verdict"] == "robust" for decision in found["decisions"]]


def test_curve_in_each_format():
    command = f"curve {FILES} --budgets 0,1 --budget 2 --by team"
    rows = [row for row in document(command)["curve"] if (row["errors"], row["method"]) == ("both", "exact")]
    parts = {None: slice(None), "x": slice(0, None, 2), "": slice(1, None, 2)}
    expected = [(group, k, CASE.robust(budget=k)[part].sum()) for group, part in parts.items() for k in range(3)]
    assert [(row["group"], row["budget"], row["robust"]) for row in rows] == expected
    table = records(f"{command} --no-box")
    assert {row["method"] for row in table} == {"exact"}
    assert len({(row["errors"], row["scope"], row["group"], row["budget"]) for row in table}) == len(table) == 27
    text = words(f"curve {FILES} --plot curve.png")
    assert f"2 16.67% {CASE.robust().mean():.1%}" in text
    assert "may change from 'no' to 'yes'" in text
    assert Path("curve.png").read_bytes().startswith(b"\x89PNG")


def test_tune_in_each_format():
    command = f"tune {ASKED} --ridges 1,9 --max-loss 100%"
    cases = {ridge: replace(CASE, ridge=ridge) for ridge in (1, 9)}
    found = document(command)
    for row, case in zip(found["ridges"], cases.values(), strict=True):
        assert row["robust"] == case.robust().sum()
        assert row["accuracy"] == sum(a == b for a, b in zip(case.actual, [0, 1] * 4, strict=True)) / 8
    assert cases[int(found["ridge"])].robust().sum() == max(case.robust().sum() for case in cases.values())
    assert f"certify --ridge {found['ridge']}." in words(command)
    assert [row["ridge"] for row in records(command)] == ["1.0", "9.0"]


def test_the_list_filled_in_feeds_certify_and_its_certificate():
    forecast = document(f"recheck {ASKED} --count 3")
    assert forecast["if_confirmed"]["robust"] > forecast["before"]["robust"]
    assert f"from {CASE.robust().sum()} to {forecast['if_confirmed']['robust']} of 8" in words(
        f"recheck {ASKED} --count 3"
    )
    run(f"recheck {ASKED} --count 3 --output checks.csv")
    assert robust(document(f"certify {ASKED} --verified checks.csv")) == CASE.robust().tolist()
    listed = pd.read_csv("checks.csv", dtype=str).assign(verified_label="confirmed")
    rows = [int(number) - 2 for number in listed["file_row"]]
    listed.to_csv("checks.csv", index=False)
    found = document(f"certify {ASKED} --verified checks.csv")
    assert (found["summary"], robust(found)) == (forecast["if_confirmed"], CASE.robust(rows).tolist())

    y = [1 - label if row == rows[0] else label for row, label in enumerate(CASE.y)]
    listed.loc[0, "verified_label"] = f" {NAMES[y[rows[0]]].upper()}"
    listed.to_csv("checks.csv", index=False)
    found = document(f"certify {ASKED} --verified checks.csv --certificate proof")
    assert robust(found) == replace(CASE, y=y).robust(rows).tolist()
    assert (found["settings"]["verified_rows"], found["settings"]["corrected_rows"]) == (3, 1)
    assert "accepted" in words("check proof --train train.csv --decisions new.csv")
    assert "holds verified labels" in refusal(f"recheck {ASKED} --output checks.csv")
    later = document(f"recheck {ASKED} --verified checks.csv")["labels"]
    assert {row["file_row"] - 2 for row in later}.isdisjoint(rows)


def test_ids_and_amounts_as_a_spreadsheet_saves_them():
    Path("one.csv").write_text("ID;Verified_Label\r\n'=1+1;1.234,5\r\n007;Confirmed\r\np3;\r\n")
    Path("two.csv").write_text("person,verified_label\nP2,-3\n")
    found = document(f"certify {AMOUNTS} --verified one.csv --verified two.csv")
    y = [1234.5, CASE.X[1][0] + 0.5, -3, *(a + 0.5 for a, _ in CASE.X[3:])]
    assert [row["score"] for row in found["decisions"]] == pytest.approx((CASE.effects @ y).astype(float))
    assert (found["settings"]["eligible_rows"], found["settings"]["corrected_rows"]) == (9, 2)


def test_without_ids_rows_are_numbered_as_in_the_list():
    command = ASKED.replace("--id person", "")
    listed = pd.DataFrame(records(f"recheck {command} --count 3")).assign(verified_label="confirmed")
    listed.to_csv("checks.csv", index=False)
    rows = [int(number) - 2 for number in listed["file_row"]]
    assert robust(document(f"certify {command} --verified checks.csv")) == CASE.robust(rows).tolist()


def test_a_training_file_that_was_corrected_since_is_accepted():
    Path("checks.csv").write_text("id,given_label,verified_label\n007,no,yes\n")
    assert document(f"certify {ASKED} --verified checks.csv")["settings"]["corrected_rows"] == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,verified_label\n7,yes\n", "row 2, column 'id': no training row in use has the id '7'"),
        ("id,verified_label\np2,\np3,ok\n", "row 3, column 'verified_label': 'ok' is not a class"),
        ("id,verified_label\np2,yes\np2,no\n", "row 3, column 'verified_label': this row is already verified"),
        ("id,given_label,verified_label\n007,no,confirmed\n", "'no' is not this row's label in the training file"),
        ("id,given_label,verified_label\n007,no,\n", "'no' is not this row's label in the training file"),
        ("file_row,id,verified_label\n3,7,yes\n", "'7' was '007' in the list"),
        ("id,approved\np2,yes\n", "no column 'verified_label'"),
        ("name,verified_label\np2,yes\n", "no column 'id'"),
    ],
)
def test_faults_in_a_verified_file(text, message):
    Path("checks.csv").write_text(text)
    assert message in refusal(f"certify {ASKED} --verified checks.csv")


def test_remedies_and_estimates_stand_beside_unchanged_verdicts():
    plain = document(f"certify {ASKED}")
    extra = "--remedy best-case --prefer yes --random-errors 20% --samples 200 --seed 3"
    found = document(f"certify {ASKED} {extra}")
    assert found["summary"] == plain["summary"]
    assert all(old.items() < new.items() for old, new in zip(plain["decisions"], found["decisions"], strict=True))
    granted = [NAMES[decision or not safe] for decision, safe in zip(CASE.actual, CASE.robust(), strict=True)]
    assert [row["outcome"] for row in found["decisions"]] == granted
    expected = verifier.simulate(CASE.certify(), "20%", samples=200, seed=3).estimates["estimated_change_rate"]
    assert [row["estimated_change_rate"] for row in found["decisions"]] == expected.tolist()
    assert document(f"certify {ASKED} {extra} --only C")["decisions"] == [found["decisions"][2]]
    assert [bool(row["outcome"]) for row in records(f"certify {ASKED} --remedy abstain")] == CASE.robust().tolist()
    text = words(f"certify {ASKED} --remedy abstain --random-errors budget --samples 50")
    assert f"{8 - CASE.robust().sum()} of 8 decisions withheld" in text
    assert "exactly 2 are" in text.partition("an estimate, not a guarantee")[2]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"curve {FILES} --plot curve.jpg", ".png, .svg or .pdf"),
        (f"curve {FILES} --plot nowhere/curve.png", "no folder"),
        (f"curve {FILES} --budgets 1,0.5", "whole number"),
        (f"curve {FILES} --output train.csv", "overwrite"),
        (f"tune {ASKED} --max-loss 1", "percent sign"),
        (f"tune {AMOUNTS}", "no column 'pay'"),
        (f"recheck {ASKED} --count 0", "--count"),
        (f"certify {ASKED} --seed 1", "--random-errors"),
        (f"certify {ASKED} --random-errors 1", "one label or all"),
        (f"certify {ASKED} --random-errors 25", "percentage"),
        (f"certify {ASKED} --prefer yes", "--remedy"),
        (f"certify {ASKED} --remedy best-case", "'no' or 'yes'"),
    ],
)
def test_refusals(command, message):
    assert message in refusal(command)
