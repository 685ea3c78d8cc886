"""Percentages, logarithms and columns of limits on the command line."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import verifier
from tests.cli.commands import document, records, refusal, run, words

ERRORS = "--label price --id id --features area --budget 3 --delta 20%"
CERTIFY = f"certify sold.csv new.csv {ERRORS}"
RULES = ["--epsilon 2%", "--epsilon room", "--threshold asking"]


@pytest.fixture(autouse=True)
def houses(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    table = pd.DataFrame({"id": [f"h{row}" for row in range(72)], "area": random.integers(40, 200, 72)})
    table["price"] = np.exp(11 + table["area"] / 125 + random.normal(0, 0.1, 72)).round(-2)
    sold, new = table[:60], table[60:].assign(asking=table["price"], room=(table["price"] / 40).round())
    sold.to_csv("sold.csv", index=False)
    new.to_csv("new.csv", index=False)
    return sold, new


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("rule", RULES)
def test_the_command_agrees_with_python_and_its_certificate_with_the_files(houses, rule, log):
    (sold, new), (name, text) = houses, rule.removeprefix("--").split()
    model = verifier.fit(sold[["area"]], sold["price"], task="regression", log_label=log)
    expected = model.certify(new[["area"]], verifier.LabelErrors(3, delta="20%"), **{name: new.get(text, text)})
    command = f"{CERTIFY} {rule} {'--log-label' * log}"
    found = records(command)
    assert [row["verdict"] for row in found] == expected.to_frame()["verdict"].tolist()
    assert {row["verdict"] for row in found} == {"robust", "fragile"}
    assert [float(row["upper"]) for row in found] == pytest.approx(expected.to_frame()["upper"].tolist())
    text = words(f"{command} --only h61,h62 --certificate proof --report report.html")
    assert "off by up to 20% either way" in text
    assert ("the logarithm of 'price'" in text) == log
    assert "per decision" not in text
    assert "accepted" in run("check proof --train sold.csv --decisions new.csv").stdout


def test_a_certificate_whose_limits_are_not_the_files_is_rejected(houses):
    run(f"{CERTIFY} --threshold asking --certificate proof")
    houses[1].assign(asking=houses[1]["asking"] + 1).to_csv("new.csv", index=False)
    assert "column 'asking'" in run("check proof --decisions new.csv", 1).output


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("log", ["", "--log-label"])
def test_planning_reads_the_same_rule(rule, log):
    summary = document(f"{CERTIFY} {rule} {log}")["summary"]
    assert document(f"together sold.csv new.csv {ERRORS} {rule} {log}")["summary"]["fragile"] == summary["fragile"]
    line = records(f"curve sold.csv new.csv {ERRORS} {rule} {log} --budgets 3 --no-box")[0]
    assert int(line["robust"]) == summary["robust"]
    assert records(f"recheck sold.csv new.csv {ERRORS} {rule} {log} --count 5")
    tried = records(f"tune sold.csv new.csv {ERRORS} {rule} {log} --ridges 1,10")[0]
    assert int(tried["robust"]) == summary["robust"]
    assert 5_000 < float(tried["rmse"]) < 50_000


@pytest.mark.parametrize(("name", "column"), [("threshold", "asking"), ("epsilon", "room")])
def test_random_errors_meet_each_cases_own_limit(houses, name, column):
    command = f"{CERTIFY} --random-errors 50% --samples 300"
    rates = [row["estimated_change_rate"] for row in records(f"{command} --{name} {column}")]
    assert len(set(rates)) > 2
    for place in 0, rates.index(max(rates, key=float)):
        alone = records(f"{command} --{name} {houses[1][column].iloc[place]}")
        assert rates[place] == alone[place]["estimated_change_rate"]


def test_thresholds_in_other_units_get_a_caution(houses):
    houses[1].assign(asking=houses[1]["asking"] / 1000).to_csv("new.csv", index=False)
    assert "See that both are in the same units" in words(f"{CERTIFY} --threshold asking")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--threshold offer", "offer"),
        ("--threshold id", "h60"),
        ("--epsilon 120%", "at most 100%"),
        ("--threshold 0 --log-label", "above 0"),
        ("--epsilon 1% --log-label --method box", "logarithm"),
    ],
)
def test_refusals(options, message):
    assert message in refusal(f"{CERTIFY} {options}")


def test_a_label_without_a_logarithm_is_named_by_its_row(houses):
    Path("sold.csv").write_text(Path("sold.csv").read_text() + "free,50,0\n")
    assert "row 62" in refusal(f"{CERTIFY} --epsilon 1% --log-label")


@pytest.mark.parametrize("option", ["--threshold asking", "--epsilon room"])
def test_diff_says_when_only_the_cases_own_limits_or_details_changed(option):
    new, column = pd.read_csv("new.csv"), option.split()[1]
    for name, change in ("old", {}), ("limits", {column: new[column] + (new.index < 3)}), ("areas", {"area": 50}):
        new.assign(**change).to_csv("new.csv", index=False)
        run(f"{CERTIFY} {option} --output {name}.json")
    same, limits, areas = (words(f"diff old.json {name}.json") for name in ("old", "limits", "areas"))
    assert "own threshold or epsilon differs in 3 cases" in limits
    assert "Nothing:" not in limits
    assert "own details differ" in areas
    assert "differ" not in same
    assert document("diff old.json limits.json")["summary"]["limit_changed"] == 3


def test_the_checker_works_out_the_percentage_from_each_rows_ends():
    run(f"{CERTIFY.replace('--delta 20%', '--delta=-10%:30%')} --log-label --epsilon 2% --certificate proof")
    assert "fall by at least 10% of its size and rise by at least 30%" in words("check proof")
    low = -pd.read_csv("sold.csv")["price"].to_numpy() * np.where(np.arange(60) == 7, 0.01, 0.2)
    model = verifier.fit(np.arange(60), pd.read_csv("sold.csv")["price"], task="regression")
    errors = verifier.LabelErrors(3, delta=(low.round(2), np.zeros(60)))
    verifier.write_certificate(model.certify([[1]], errors, epsilon=1), "proof")
    assert "fall by at least 1% of its size and rise by at least 0%" in words("check proof")


def test_a_witness_of_many_different_amounts_is_cut_short_and_counted():
    command = f"{CERTIFY} --epsilon 10% --only h60 --top 2"
    [row], text = document(command)["decisions"], run(command).stdout
    lines = [line for line in text.splitlines() if "and, changed by" in line]
    listed = sum(len(line.partition(", row")[2].split(",")) for line in lines)
    assert len(lines) == 6
    assert f"and {row['fewest_errors'] - 2 - listed} more rows" in text
