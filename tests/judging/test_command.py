"""`verifier judge`, and claims as people and programs write them."""

import csv
import json
from fractions import Fraction
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import verifier
from tests.cli.commands import records, refusal, run
from tests.cli.staff import AMOUNTS, CLASSES, NEW, SIGNS, TRAIN, influence
from verifier.tables.claims import read_claims
from verifier.tables.source import ReadOptions

ERRORS = {
    "spurious": "[[spurious]]\nbudget = 2",
    "mixed": "[[missing]]\nbudget = 1\n[[labels]]\nbudget = 2\n[[features]]\nbudget = 3\ndelta = {years = 2}",
}
QUESTIONS = [
    f"{CLASSES} --budget 3",
    f"{CLASSES} --budget 1 --model logistic --cutoff 30%",
    f"{CLASSES.replace('promoted', 'grade')} --budget 2",
    f"{AMOUNTS} --budget 3 --delta 10% --log-label --epsilon 2%",
    *(f"{CLASSES} --errors {name}.toml" for name in ERRORS),
    f"{AMOUNTS} --absorb sex --spurious-rows 3 --epsilon 0.5",
]
ASKED = f"{CLASSES} --budget 3"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TRAIN.to_csv("train.csv", index=False)
    NEW[:4].to_csv("new.csv", index=False)
    for name, text in ERRORS.items():
        Path(f"{name}.toml").write_text(f"version = 1\n{text}")


@pytest.fixture(scope="module")
def two_decisions():
    return verifier.fit([0, 1], [0, 1]).certify([0, 1], verifier.LabelErrors(1), ids=["n1", "n2"])


def judging(question=ASKED, claims="claims.csv"):
    return question.replace("certify train.csv new.csv", f"judge train.csv new.csv {claims}")


def judged(command, status=0):
    return json.loads(run(f"{command} --format json", status).stdout)


def write(text, name="claims.csv"):
    Path(name).write_text(text, "utf-8")
    return Path(name)


def all_confirmed(count):
    return {"claims": count, "confirmed": count, "refuted": 0, "undecided": 0}


@pytest.mark.parametrize(("question", "name"), list(zip(QUESTIONS, cycle(["claims.csv", "claims.json"]))))
def test_our_own_output_is_confirmed(question, name):
    run(f"{question} --output {name}")
    found = judged(judging(question, name))
    assert (found["summary"], found["parts"]["upper"]) == (all_confirmed(4), all_confirmed(4))
    assert "cautions" not in found["settings"]


def test_output_for_one_case_is_confirmed_and_the_others_are_counted():
    run(f"{QUESTIONS[4]} --only n4 --output claims.json")
    found = judged(judging(QUESTIONS[4], "claims.json"))
    assert (found["summary"], found["unclaimed"]) == (all_confirmed(1), 3)


def test_json_made_for_another_question_opens_with_a_caution():
    run(f"{CLASSES} --budget 0 --output claims.json")
    assert run(judging(claims="claims.json"), 1).stdout.startswith("The claims answer another question")


def test_a_refutation_fails_the_command_and_its_dataset_can_be_written():
    write("Person,Lower,Upper\nn2,-9,9\nn1,-9,-9\n")
    found = judged(f"{judging()} --witnesses why.csv", 1)
    assert found["summary"] == {"claims": 2, "confirmed": 1, "refuted": 1, "undecided": 0}
    assert [claim["id"] for claim in found["claims"]] == ["n2", "n1"]
    changes, labels = pd.read_csv("why.csv"), SIGNS.copy()
    assert changes[["claim", "part", "change", "column"]].drop_duplicates().to_numpy().tolist() == [
        ["n1", "upper", "label", "promoted"]
    ]
    assert changes["id"].tolist() == TRAIN["person"][changes["file_row"] - 2].tolist()
    labels[changes["file_row"] - 2] = np.where(changes["new"] == "yes", 1, -1)
    assert found["claims"][1]["upper_slack"] == pytest.approx(-9 - influence()[0] @ labels)
    text = " ".join(run(judging(), 1).stdout.split())
    assert text.startswith("2 claims: 1 confirmed, 1 refuted, 0 undecided")
    assert "n1: upper is -9, but an allowed dataset passes it by" in text


def test_a_claim_that_the_data_as_given_refutes_has_a_dataset_with_no_change():
    write("id,upper\nn1,-9\n")
    run(f"{judging(QUESTIONS[2])} --witnesses why.csv", 1)
    assert [row["change"] for row in csv.DictReader(Path("why.csv").read_text().splitlines())] == ["none"]


def test_claims_about_coefficients():
    question = "train.csv --label wage --features years,rating --delta 1 --budget 3 --ridge 0"
    run(f"coefficients {question} --output claims.csv")
    assert judged(f"judge {question} claims.csv --coefficients")["summary"] == all_confirmed(3)
    write("id,verdict\nRating,fragile\n", "one.csv")
    found = judged(f"judge {question.replace('--delta 1', '--delta 1000')} one.csv --coefficients")
    assert (found["summary"], found["unclaimed"], found["claims"][0]["id"]) == (all_confirmed(1), 2, "rating")
    assert "TRAIN CLAIMS --coefficients" in refusal(f"judge {question} claims.csv")
    assert "--epsilon does not go" in refusal(f"judge {question} claims.csv --coefficients --epsilon 1")


def test_cases_that_have_no_score_are_undecided_and_our_rows_for_them_claim_nothing():
    new = NEW[:4].astype(object).assign(person=["=1+1", "n2", "n3", None])
    new.loc[1, "years"], new.loc[2, "sex"] = None, "other"
    new.to_csv("new.csv", index=False)
    question = f"{ASKED} --empty-cells drop"
    run(f"{question} --output claims.csv")
    assert judged(judging(question))["summary"] == all_confirmed(1)
    write("id,verdict\nn2,robust\nn3,fragile\n")
    left_out, unseen = records(judging(question))
    assert (left_out["outcome"], unseen["outcome"]) == ("undecided", "undecided")
    assert left_out["reason"].startswith("left out")
    assert "other" in unseen["reason"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,verdict\nn1,robust\nn77,robust\n", "row 3: no decision has the id 'n77'"),
        ("id,verdict\nn1,robust\nn0,unknown\n", "row 3: no decision has the id 'n0'"),
        ("id,verdict\nn1,robust\nn2,robust\nN1,robust\n", "row 4: the id 'N1' is also in row 2"),
        ("id,verdict\nn1,robust\n,robust\n", "row 3: the id is empty"),
        ("name,verdict\nn1,robust\n", "has no column 'id' to say"),
        ("id,low\nn1,0\n", "has no column to judge"),
        ("id,verdict\nn1,unknown\n", "claims nothing"),
        ("id,verdict\nn1,not robust\n", "row 2, column 'verdict': 'not robust' is no verdict"),
        ("id,lower\nn1,low\n", "row 2, column 'lower': 'low' is not a number"),
        ("id,lower\nn1,1e-999999999\n", "is not a number"),
        ("id,lower\nn1,1/0\n", "is not a number"),
        ("id;lower\nn1;1.234\n", "is ambiguous"),
        ("id,fewest_errors\nn1,-1\n", "'-1' is no count of errors"),
        ("id,fewest_errors\nn1,2.5\n", "is no count of errors"),
        ("id,fewest_errors,Fewest errors\nn1,2,3\n", "two columns for 'fewest_errors'"),
        ("id,fewest_errors,fewest_errors_status\nn1,2,never\n", "contradicts the count"),
    ],
)
def test_bad_claims_are_refused_with_their_place(two_decisions, text, message):
    with pytest.raises(verifier.InputError, match=message):
        verifier.judge(two_decisions, write(text))


@pytest.mark.parametrize(
    ("text", "message"), [("[1]", "holds no claims"), ("[]", "has no rows"), ('[{"id": ', "is not JSON")]
)
def test_bad_json_is_refused(two_decisions, text, message):
    with pytest.raises(verifier.InputError, match=message):
        verifier.judge(two_decisions, write(text, "claims.json"))


def test_no_output_replaces_the_claims():
    write("id,verdict\nn1,robust\n")
    assert "would overwrite" in refusal(f"{judging()} --output claims.csv")
    assert "would replace" in refusal(f"{judging()} --witnesses claims.csv")


LONG = "-1000.10000000000000000001"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("claims.csv", f"id,lower,upper,fewest errors\na,{LONG},Inf,3.0\nb,1/3,NA,never\n"),
        (
            "claims.csv",
            f"\ufeffID;Lower;Upper;Fewest-Errors\r\na;{LONG.replace('1000.', '1.000,')};∞;3\r\nb;1/3;;inf\r\n",
        ),
        (
            "claims.json",
            f'[{{"id": "a", "lower": {LONG}, "upper": Infinity, "fewest_errors": 3}},'
            '{"id": "b", "lower": "1/3", "upper": null, "fewest_errors_status": "never"}]',
        ),
    ],
)
def test_a_number_means_the_exact_value_of_its_text(name, text):
    first, second = read_claims(write(text, name)).rows
    assert first.parts == {"lower": Fraction(LONG), "upper": float("inf"), "fewest_errors": 3}
    assert second.parts == {"lower": Fraction(1, 3), "fewest_errors": 2**62}


def test_the_options_of_the_other_files_count_only_where_they_are_needed():
    options = ReadOptions(decimal="comma", separator=";", names=("a", "b"))
    for text, value in (("id,lower\na,1.234\n", "1.234"), ("id;lower\na;1.234\n", "1234")):
        assert read_claims(write(text), options).rows[0].parts == {"lower": Fraction(value)}


def test_in_python_ids_may_be_floats_or_an_index_but_not_ambiguous():
    model, errors = verifier.fit([0, 1, 2, 3], [0, 0, 1, 1]), verifier.LabelErrors(0)
    result = model.certify([0, 3], errors)
    frame = pd.DataFrame({"id": [1.0, 0.0], "verdict": ["Robust", None]})
    for claims in (frame, frame.set_index("id"), write("id,verdict\n1.0,robust\n")):
        assert verifier.judge(result, claims).to_frame()["id"].tolist() == ["1"]
    with pytest.raises(verifier.InputError, match="the id '1' fits 2 decisions"):
        verifier.judge(model.certify([0, 3], errors, ids=[1, 1]), frame)
    with pytest.raises(verifier.InputError, match="Give a frame"):
        verifier.judge(result, 3)
