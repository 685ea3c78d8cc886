"""A value that the user types matches the cell that a file stores for it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from tests.cli.commands import document, records, refusal, run
from tests.tables.files import column_of
from verifier.api.empty_question import on_label_delta
from verifier.tables.reading import read_table
from verifier.tables.source import ReadOptions

CASES = Path(__file__).parent / "cases"
QUESTION = f"{CASES / 'branches_new.csv'} --label y --features x --budget 4"


@pytest.fixture
def branches(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return pd.read_csv(CASES / "branches.csv")


@pytest.mark.parametrize("name", ["a.dta", "a.parquet"])
@pytest.mark.parametrize("condition", ["rate<=0.1", "rate>0.1", "rate=0.1", "rate!=0.1", "rate>=0.7", "rate<1e40"])
def test_conditions_on_32_bit_floats(branches, name, condition):
    frame = branches.assign(rate=np.where(branches["branch"] == "north", 0.1, 0.7))
    frame.loc[0, "rate"] = 0.05
    frame.to_csv("a.csv", index=False)
    narrow = frame.astype({"rate": "float32"})
    narrow.to_stata(name, write_index=False) if name == "a.dta" else narrow.to_parquet(name)
    question = f"{QUESTION} --where '{condition}'"
    assert records(f"certify {name} {question} --certificate proof") == records(f"certify a.csv {question}")
    run(f"check proof --train {name}")
    assert read_table(name, ReadOptions(na=("0.1",))).missing("rate").tolist() == (frame["rate"] == 0.1).tolist()


def test_na_matches_numbers_as_numbers(tmp_path):
    table = column_of(tmp_path, ["-999", "-999.00", "-999,0", "-999.000", "-9990"], na=("-999.0", "NA"))
    assert table.missing("x").tolist() == [True, True, True, False, False]
    assert table.source.notes == [f"{table.source.name}: --na 'NA' matches no cell."]


@pytest.mark.parametrize("reading", [None, "labels", "codes"])
def test_na_matches_a_labelled_code(tmp_path, reading):
    labels = {"x": {1: "low", 2: "high", 99: "refused"}}
    pyreadstat.write_sav(pd.DataFrame({"x": [1, 99, 2]}), path := str(tmp_path / "a.sav"), variable_value_labels=labels)
    assert read_table(path, ReadOptions(na=("99",), value_labels=reading)).missing("x").tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("delta", "spread", "cautioned"),
    [(0.2, 8, True), (1, 30, False), (0.5, 8, False), (0.01, 1, False), (0.1, 3, False)],
)
def test_a_delta_that_looks_like_a_share(delta, spread, cautioned):
    cautions = on_label_delta(delta, np.linspace(0, 2 * spread, 101))
    assert ["does not mean 20%" in text for text in cautions] == [True] * cautioned


def test_labels_that_sort_against_their_codes_need_a_positive_class(branches):
    pyreadstat.write_dta(branches, "a.dta", variable_value_labels={"y": {0: "denied", 1: "approved"}})
    pyreadstat.write_dta(branches, "b.dta", variable_value_labels={"y": {0: "no", 1: "yes"}})
    assert "--positive" in refusal(f"certify a.dta {QUESTION}")
    scores = [
        [record["score"] for record in records(f"certify {train} {QUESTION}")]
        for train in (CASES / "branches.csv", "a.dta --positive approved", "b.dta")
    ]
    assert scores[0] == scores[1] == scores[2]


def test_blanks_that_fail_a_condition_open_the_answer(branches):
    branches.assign(branch=branches["branch"].mask(branches["branch"].duplicated())).to_csv("a.csv", index=False)
    Path("e.toml").write_text('version = 1\n[[spurious]]\nbudget = 1\nwhere = "branch=north"\n')
    opening = f"{branches['branch'].duplicated().sum()} training rows with a blank 'branch'"
    command = f"certify a.csv {QUESTION}"
    assert run(f"{command} --where branch=north --certificate proof").stdout.startswith(opening)
    assert run(command.replace("--budget 4", "--errors e.toml")).stdout.startswith(opening)
    assert run(f"curve a.csv {QUESTION.removesuffix('--budget 4')} --where branch=north").stdout.startswith(opening)
    assert "cautions" not in document(f"{command} --where branch!=north")["settings"]
