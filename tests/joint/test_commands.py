"""`verifier together` and `verifier parity`, against the same questions in Python."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import verifier
from tests.cli.commands import document, records, refusal, run, words

RANDOM = np.random.default_rng(4)
TABLE = pd.DataFrame({"id": [f"A{n}" for n in range(180)], "sex": RANDOM.choice(["f", "m"], 180)})
TABLE["income"] = (RANDOM.normal(size=180) + 0.2 * (TABLE["sex"] == "m")).round(2)
TABLE["outcome"] = np.where(TABLE["income"] + RANDOM.normal(size=180) > -0.3, "approved", "denied")
TRAIN, NEW, FEATURES = TABLE[:120], TABLE[120:], ["sex", "income"]
FILES = "train.csv new.csv --label outcome --id id"
TOGETHER, PARITY = f"together {FILES} --budget 2", f"parity {FILES} --positive approved --budget 2 --group sex=f"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TRAIN.to_csv("train.csv", index=False)
    NEW.to_csv("new.csv", index=False)


def model():
    return verifier.fit(TRAIN[FEATURES], TRAIN["outcome"], positive="approved")


def test_together_in_every_format():
    options = "--group sex=f --becomes approved --by sex"
    expected = model().together(NEW[FEATURES], verifier.LabelErrors(2), among=NEW["sex"] == "f", becomes="approved")
    found, changed = document(f"{TOGETHER} {options}"), NEW["id"][expected.changed].tolist()
    assert found["summary"] == expected.summary
    assert expected.attained > 0
    assert (found["settings"]["becomes"], found["settings"]["group"]) == ("approved", ["sex=f"])
    assert [row["id"] for row in found["decisions"] if row["changed"]] == changed
    assert [(row["group"], row["changed"]) for row in found["groups"]] == [("f", expected.attained)]
    assert all(row["id"] == f"A{row['file_row'] - 2}" and row["old"] != row["new"] for row in found["witness"])
    assert [row["id"] for row in records(f"{TOGETHER} {options}") if row["changed"] == "True"] == changed
    text = words(f"{TOGETHER} {options}")
    assert text.startswith(f"One set of wrong labels changes {expected.attained} of {expected.summary['decisions']}")
    assert all(name in text for name in [*changed, found["witness"][0]["id"], "could become 'approved'"])


def test_parity_in_every_format():
    expected = model().parity(NEW[FEATURES], NEW["sex"] == "f", NEW["sex"] != "f", verifier.LabelErrors(2), ratio=1)
    found = document(f"{PARITY} --ratio 1 --ladder")
    assert found["summary"] == expected.summary
    assert (found["settings"]["favourable"], found["settings"]["ratio"]) == ("approved", "1")
    assert [group["rate"] for group in found["groups"]] == list(expected.rates)
    assert [row["budget"] for row in found["ladder"]] == [0, 0, 1, 1, 2, 2]
    assert [row["id"] for row in found["witnesses"][1]["rows"]] == TRAIN["id"][
        expected.witness("lower")["row"]
    ].tolist()
    ratio, difference = records(f"{PARITY} --ratio 1")
    assert (float(ratio["lower"]), ratio["verdict"]) == (expected.lower, expected.verdict)
    assert float(difference["attained_upper"]) == expected.difference_attained_upper
    text = words(f"{PARITY} --ratio 1 --ladder")
    assert text.startswith(
        f"The ratio of rates is {expected.ratio:.3f}, {expected.side} 1, and that is {expected.verdict}"
    )
    assert "The favourable decision is 'approved'" in text
    assert "The ratio by budget" in text


def test_an_errors_file_gives_what_the_flags_give():
    Path("errors.toml").write_text('version = 1\n[[labels]]\nbudget = 2\nwhere = ["sex=f"]\ndirection = "promote"\n')
    by_file = document(PARITY.replace("--budget 2", "--errors errors.toml"))
    assert by_file["summary"] == document(f"{PARITY} --where sex=f --direction promote")["summary"]
    assert by_file["summary"] != document(PARITY)["summary"]
    Path("errors.toml").write_text("version = 1\n[[spurious]]\nbudget = 2\n")
    assert "needs label errors alone" in refusal(f"together {FILES} --errors errors.toml")


def test_an_infinite_ratio_is_null_or_a_word():
    command = f"{PARITY.replace('--budget 2', '--budget all')}"
    assert document(command)["summary"]["upper"] is None
    done = run(command)
    assert "infinite" in done.stdout
    assert "can reach 0" in done.stderr


def test_fail_on_gates_on_the_verdict_and_on_cases_left_out():
    assert "matches the verdict fragile" in run(f"{TOGETHER} --fail-on fragile", 1).stderr
    run(f"{PARITY} --ratio 0.1 --fail-on not-robust")
    NEW.assign(income=NEW["income"].where(NEW["id"] != "A130")).to_csv("new.csv", index=False)
    done = run(f"{PARITY} --ratio 0.1 --empty-cells drop --fail-on not-robust", 1)
    assert "1 case left out" in done.stdout
    assert "1 case left out and never assessed" in done.stderr


def test_the_favourable_class_must_be_plain_and_an_empty_question_is_said():
    assert "--favourable" in refusal(PARITY.replace("--positive approved", ""))
    assert words(TOGETHER.replace("--budget 2", "--budget 0.1%")).startswith("Nothing was tested")


@pytest.mark.parametrize("command", [TOGETHER, PARITY])
@pytest.mark.parametrize("family", ["ridge", "logistic"])
def test_the_assumptions_give_the_cutoff(command, family):
    assert (
        "60%"
        in words(f"{command} --model {family} --cutoff 60% --budget 1".replace("--budget 2", "")).partition(
            "Assumptions"
        )[2]
    )


def test_gap_points_to_parity():
    assert "verifier parity" in run(PARITY.replace("parity", "gap")).stderr
