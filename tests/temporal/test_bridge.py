"""From an audit or a list of suspects to `certify`."""

import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import verifier
from tests.cli.commands import document, records, refusal, run, words
from tests.temporal.panels import with_accuracies

CERTIFY = "certify train.csv new.csv --label y --id id --features x --budget 2"
SUSPECTS = "suspects train.csv --label y --probabilities p_"
WRONG = [3, 11, 34]
AGEING = {1: Fraction(1, 20), 2: Fraction(3, 20), 3: Fraction(1, 10), 4: Fraction(1, 5)}  # it falls at 3


def training():
    x = np.arange(40)
    y = (x >= 20) ^ np.isin(x, WRONG)
    p = np.where(x >= 20, 0.9, 0.1)
    return pd.DataFrame({"id": 40 - x, "x": x, "y": np.where(y, "yes", "no"), "p_no": (1 - p).round(1), "p_yes": p})


def audited():
    return verifier.audit(with_accuracies(1, *(1 - share for share in AGEING.values())), 0.1, resamples=0)


@pytest.fixture(autouse=True)
def files(folder):
    training().to_csv("train.csv", index=False)
    pd.DataFrame({"id": range(-30, 71), "x": np.arange(-30, 71) / 2}).to_csv("new.csv", index=False)
    Path("audit.json").write_text(json.dumps(audited().to_dict()))


@pytest.mark.parametrize(("where", "eligible"), [("", 40), ("--where 'x<15'", 15)])
def test_expiry_is_the_first_observed_age_with_enough_stale_labels(where, eligible):
    plain, found = document(f"{CERTIFY} {where}"), document(f"{CERTIFY} {where} --audit audit.json")
    assert found["settings"]["audit"] == {"label": "given", "age_unit": "time units", "oldest_age": 4}
    statuses = set()
    for before, row in zip(plain["decisions"], found["decisions"], strict=True):
        assert {name: value for name, value in row.items() if not name.startswith("estimated_")} == before
        if row["fewest_errors"] is None:
            expected = (None, None, "never")
        else:
            age = next((age for age, share in AGEING.items() if share * eligible >= row["fewest_errors"]), None)
            expected = (4, None, "not reached") if age is None else (age - 1, age, "reached")
        assert tuple(row[f"estimated_{name}"] for name in ("lasts_to_age", "expiry_age", "expiry_status")) == expected
        statuses.add(expected[2])
    assert statuses >= {"reached", "not reached", *(["never"] if where else [])}


def test_python_gives_what_the_command_does():
    train, new = training(), pd.read_csv("new.csv")
    result = verifier.fit(train[["x"]], train["y"]).certify(new[["x"]], verifier.LabelErrors(2))
    ages = [row["estimated_expiry_age"] for row in records(f"{CERTIFY} --audit audit.json")]
    for audit in (audited(), audited().to_dict(), "audit.json", Path("audit.json")):
        assert verifier.expiry(result, audit)["estimated_expiry_age"].astype("string").fillna("").tolist() == ages


@pytest.mark.parametrize("errors", [verifier.SpuriousRows(1), verifier.FeatureErrors({"x": 1}, 1)])
def test_errors_beyond_labels_have_no_expiry(errors):
    train = training()
    result = verifier.fit(train[["x"]], train["y"]).certify(train[["x"]][:1], errors)
    with pytest.raises(verifier.InputError, match="label errors alone"):
        verifier.expiry(result, audited())
    with pytest.raises(verifier.InputError, match="result is a DataFrame"):
        verifier.expiry(result.to_frame(), audited())


def test_the_table_keeps_estimates_apart():
    done = run(f"{CERTIFY} --audit audit.json")
    proved, estimates = " ".join(done.stdout.split()).split(" Estimates, not proofs")
    assert proved == words(CERTIFY)
    assert "Nothing is known past 4 time units." in estimates
    assert "after 1 time unit, by 2 time units (3 stale)" in estimates
    assert "The audit is of 'given'" in done.stderr
    assert "follows only 20 people" in done.stderr


def test_the_box_has_no_fewest_errors_and_so_no_expiry():
    rows = document(f"{CERTIFY} --audit audit.json --method box")["decisions"]
    assert {(row["estimated_expiry_status"], row["estimated_expiry_age"]) for row in rows} == {("unknown", None)}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"kind": "audit"', '"kind": "suspects"', "not the JSON output of `verifier audit`"),
        ('"schema": 1', '"schema": 2', "has schema 2"),
        ('"by_age"', '"ages"', "the field 'by_age' is missing"),
        ('"age": 2', '"age": 9', "the ages do not rise"),
        ('"age": 2', '"age": NaN', "an age is not a number"),
        ('"count": 3', '"count": 300', "within its total"),
        ("{", "[", "is not JSON"),
    ],
)
def test_a_damaged_audit_is_refused(old, new, message):
    Path("audit.json").write_text(Path("audit.json").read_text().replace(old, new))
    assert message in refusal(f"{CERTIFY} --audit audit.json")


def test_an_audit_of_one_time_is_refused():
    Path("audit.json").write_text(json.dumps(verifier.audit(with_accuracies(1), 0.1, resamples=0).to_dict()))
    assert "says nothing of ageing" in refusal(f"{CERTIFY} --audit audit.json")


def only_the_planted_rows(rows=WRONG):
    train = pd.read_csv("train.csv")
    train.assign(planted=train["x"].isin(rows).astype(int)).to_csv("marked.csv", index=False)
    return document(CERTIFY.replace("train.csv", "marked.csv") + " --where planted=1")["decisions"]


@pytest.mark.parametrize("saved", ["--id id --output s.json", "--id id --output s.csv", "--output s.json"])
def test_suspects_are_the_eligible_rows(saved):
    run(f"{SUSPECTS} {saved}")
    command = f"{CERTIFY} --suspects {saved.split()[-1]}"
    assert document(command)["decisions"] == only_the_planted_rows()
    assert document(f"{command} --where 'x<20'")["decisions"] == only_the_planted_rows([3, 11])


def test_ids_survive_sorting_and_positions_do_not():
    run(f"{SUSPECTS} --id id --output ids.json")
    run(f"{SUSPECTS} --output positions.json")
    training()[::-1].to_csv("train.csv", index=False)
    assert document(f"{CERTIFY} --suspects ids.json")["decisions"] == only_the_planted_rows()
    assert "rows in another order" in refusal(f"{CERTIFY} --suspects positions.json")


def test_rows_left_out_do_not_shift_the_list():
    run(f"{SUSPECTS} --output s.json")
    training().assign(x=lambda table: table["x"].where(table["x"] != 1)).to_csv("train.csv", index=False)
    found = document(f"{CERTIFY} --suspects s.json --empty-cells drop")["decisions"]
    pd.read_csv("train.csv").dropna().to_csv("train.csv", index=False)
    assert found == only_the_planted_rows()


def test_row_numbers_never_pass_for_ids():
    training().assign(id=[1, 0, *range(2, 40)]).to_csv("train.csv", index=False)
    run(f"{SUSPECTS} --output counted.csv")
    run(f"{SUSPECTS} --id id --output named.csv")
    assert "another --id" in refusal(f"{CERTIFY} --suspects counted.csv")
    assert "another --id" in refusal(CERTIFY.replace("--id id ", "") + " --suspects named.csv")


def test_a_list_typed_by_hand():
    Path("s.csv").write_text("ID\n37\n29\n6\n999\n")
    done = run(f"{CERTIFY} --suspects s.csv --format json")
    assert json.loads(done.stdout)["decisions"] == only_the_planted_rows()
    assert "lacks 1 suspect in s.csv, such as '999'" in done.stderr


def test_a_list_that_is_empty_or_out_of_date_is_refused():
    run(f"{SUSPECTS} --id id --output s.json")
    training().assign(y=lambda table: np.where(table["x"] >= 20, "yes", "no")).to_csv("train.csv", index=False)
    assert "but s.json says" in refusal(f"{CERTIFY} --suspects s.json")
    run(f"{SUSPECTS} --id id --output s.json")
    assert "lists no suspects" in refusal(f"{CERTIFY} --suspects s.json")


def test_a_certificate_states_the_suspects():
    run(f"{SUSPECTS} --id id --output s.json")
    run(f"{CERTIFY} --suspects s.json --only 40 --certificate proof")
    assert "of the 3 " in words("check proof --train train.csv --decisions new.csv")
