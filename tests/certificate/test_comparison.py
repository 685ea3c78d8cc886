"""Nothing that the writer states may weaken `verifier check --train --decisions`, or make its output misleading."""

import dataclasses
import json
import re
from pathlib import Path

import pandas as pd
import pytest

from tests.certificate import prover
from tests.certificate.oracle import Draft
from tests.certificate.test_commands import BOTH, CERTIFY, NEW, TRAIN, run, write_files
from verifier.certificate import reading
from verifier.certificate.originals import DROP_EMPTY, OWN_COLUMNS
from verifier.tables.source import ReadOptions

PLAIN = "certify train.csv new.csv --label approved --features income --budget 1 --certificate out"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files()


def made(command):
    run(command)
    draft = Draft.read("out")
    return draft, draft.top["sources"]["options"]


def forge(draft):
    """True proofs about the altered tables."""
    prover.recount(draft)
    prover.prove(draft, draft.decisions[draft.top["question"]["id"]]).write("out")
    return run("check out").stdout


def with_swapped_ids(column="id"):
    Path("new.csv").write_text(f"{column},income,queue\n2,0,1\n1,2.2,2\n")
    draft, options = made(f"{PLAIN} --id {column}")
    assert [claim["verdict"] for claim in draft.top["decisions"]] == ["robust", "fragile"]
    draft.decisions[column].reverse()
    return draft, options


def test_swapped_ids_do_not_pass_as_row_numbers():
    draft, options = with_swapped_ids()
    del options["id"]
    assert "id '1': robust" in forge(draft)
    assert "its id '1' is not the row whose 'id' is '1'" in run(f"check out {BOTH}", 1).stdout


def test_swapped_ids_do_not_pass_as_another_column():
    draft, options = with_swapped_ids()
    options["id"] = ["queue"]
    forge(draft)
    assert "headed 'id', but come from the column 'queue'" in run(f"check out {BOTH}", 1).stdout


def test_swapped_ids_under_another_heading_are_exposed_and_the_reader_can_forbid_them():
    draft, options = with_swapped_ids("number")
    del options["id"]
    draft.decisions["id"], draft.top["question"]["id"] = draft.decisions.pop("number"), "id"
    forge(draft)
    assert "THE IDS ARE ROW NUMBERS: id '1' is not the row whose 'number' is '1'" in run(f"check out {BOTH}").stdout
    assert "named by their place in the file, not by 'number'" in run(f"check out {BOTH} --id number", 1).stdout


@pytest.mark.parametrize(("ids", "status"), [("01", 0), ("ab", 0), ("12", 0), ("21", 1)])
def test_honest_row_numbers_beside_a_column_of_ids(ids, status):
    Path("new.csv").write_text(f"id,income\n{ids[0]},0\n{ids[1]},2.2\n")
    draft, _ = made(PLAIN)
    assert "in the column 'row number' of decisions.csv" in run(f"check out {BOTH}").stdout
    draft.decisions["id"], draft.top["question"]["id"] = draft.decisions.pop("row number"), "id"
    draft.write("out")
    run(f"check out {BOTH}", status)
    assert ("ROW NUMBERS" in run(f"check out {BOTH} --row-numbers").stdout) == (ids in ("01", "21"))


def test_the_readers_word_on_ids():
    made(f"{CERTIFY} --certificate out")
    run(f"check out {BOTH} --id PERSON")
    run(f"check out {BOTH} --id age", 1)
    run(f"check out {BOTH} --row-numbers", 1)
    run(f"check out {BOTH} --row-numbers --id person", 2)
    run("check out --id person", 2)


def test_one_robust_decision_cannot_stand_for_all():
    draft, _ = made(f"{CERTIFY} --certificate out")
    draft.decisions = {name: cells[:1] * 3 for name, cells in draft.decisions.items()}
    assert "AN ID IS REPEATED in 2 of the 3 rows" in forge(draft)
    assert "it has the id 'Ada' 3 times" in run(f"check out {BOTH}", 1).stdout


def test_rows_cannot_be_left_out_by_an_unused_column():
    draft, options = made(f"{CERTIFY} --certificate out")
    options.update({"na": ["62"], DROP_EMPTY: ["age"]})
    for cells in draft.train.values():
        del cells[5]
    forge(draft)
    assert "left out for 'age', an unused column" in run(f"check out {BOTH}", 1).stdout


def test_the_label_cannot_be_its_own_feature():
    Path("new.csv").write_text(NEW.replace("zip", "approved").replace("01", "no").replace("02", "yes"))
    draft, _ = made(f"{CERTIFY} --certificate out")
    draft.train["APPROVED"], draft.decisions["APPROVED"] = draft.train["approved"], ["no", "yes", "no"]
    draft.top["model"]["features"].append({"column": "APPROVED", "levels": ["no", "yes"]})
    forge(draft)
    assert "is among the features" in run(f"check out {BOTH}", 1).stdout


@pytest.mark.parametrize("use", ["condition", "groups"])
def test_an_invented_column_cannot_pose_as_data(use):
    draft, options = made(f"{CERTIFY} --certificate out")
    draft.train["region"], options[OWN_COLUMNS] = list("nssssss"), ["region"]
    if use == "groups":
        draft.top["errors"][0]["groups"] = {"column": "region", "caps": [{"value": "s", "budget": "0", "count": 0}]}
    else:
        draft.top["errors"][0]["where"] = [{**prover.condition("region", "=", "n"), "type": "text"}]
    forge(draft)
    assert "no column 'region'" in run(f"check out {BOTH}", 1).stdout


@pytest.mark.parametrize(
    "stated",
    [
        {"encoding": ["utf-8", "cp1252"]},
        {"encoding": ["rot13"]},
        {"encoding": ["utf-8\0"]},
        {"na": ["\ud800"]},
        {"decimal": ["dot"]},
        {"id": ["person", "age"]},
        {DROP_EMPTY: ["absent"]},
        {DROP_EMPTY: ["approved"], "na": ["yes", "no"]},
    ],
)
def test_impossible_options_are_rejected(stated):
    draft, options = made(f"{CERTIFY} --certificate out")
    options.update(stated)
    draft.write("out")
    assert run(f"check out {BOTH}", 1).stdout.startswith("Certificate REJECTED")


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ("--features age --na 45 --empty-cells drop", "6 rows, leaving out 1 with the value '45'."),
        ("--features age --na 45 --empty-cells drop", "'age' is '45', which the writer calls missing: row 3 of"),
        ("--features age --na 51 --empty-cells drop", "'age' is '51', which the writer calls missing: row 3 of"),
        ("--where note!=a --na b", "READ AS EMPTY: 'b' in 'note', 3 times."),
        ("--only Ada", "NO CLAIM is made about rows 3, 4 of the file."),
        ("--decimal point --encoding cp1252", "The writer chose to read it with encoding 'cp1252'; decimal 'point'."),
        ("", "does not hold: 'age', 'zip', 'opened', 'weight'"),
        ("--budget 0", "NO LABEL CAN CHANGE"),
        ("--where approved=yes --positive yes --direction promote", "NO LABEL CAN CHANGE"),
        ("--where branch=north --budget-by branch --group-budget north=0", "NO LABEL CAN CHANGE"),
    ],
)
def test_what_the_writer_chose_is_stated(options, says):
    command = CERTIFY.replace("--budget 1", "") if "--budget 0" in options else CERTIFY
    run(f"{command} {options} --certificate out")
    checked = run(f"check out {BOTH}").stdout
    assert says in checked
    assert ("NO LABEL" in checked) == ("NO LABEL" in says)


def test_empty_cells_sheets_and_files_that_were_not_compared_are_stated():
    Path("train.csv").write_text(TRAIN.replace("p4,1,", "p4,,"))
    with pd.ExcelWriter("book.xlsx") as book:
        for name in "train", "new":
            pd.read_csv(f"{name}.csv").to_excel(book, sheet_name=name, index=False)
    command = CERTIFY.replace("train.csv new.csv", "book.xlsx book.xlsx")
    run(f"{command} --sheet train --decisions-sheet new --empty-cells drop --certificate out")
    checked = run("check out --train book.xlsx").stdout
    for says in "leaving out 1 with an empty cell", "'income' is empty: row 5", "with sheet 'train'", "NOT COMPARED":
        assert says in checked
    assert "with sheet 'new'" in run("check out --decisions book.xlsx").stdout


def test_a_condition_cannot_list_a_value_in_vain_nor_a_claim_hide_that_it_is_fragile():
    draft, _ = made(f"{CERTIFY} --where branch=north --certificate out")
    draft.top["errors"][0]["where"][0]["values"].append("South")
    draft.top["decisions"][1].update(verdict="unknown", reason="none")
    prover.recount(draft)
    draft.write("out")
    checked = run("check out").stdout
    assert "(no row has 'South')" in checked
    assert "it is in fact fragile" in checked


def test_a_gap_reads_its_columns_in_its_own_way():
    command = CERTIFY.replace("certify", "gap")
    Path("train.csv").write_text(TRAIN.replace(",01,", ",1,").replace(",02,", ",2,"))
    run(f"{command} --where zip>1 --group zip=01 --certificate out")
    run(f"check out {BOTH}")


@pytest.mark.parametrize("field", dataclasses.fields(ReadOptions), ids=lambda field: field.name)
def test_every_reading_option_is_recorded_replayed_and_stated(field):
    text = next(iter(re.findall(r"'(\w+)'[,\]]", str(field.type))), "a")  # the first choice, if it has choices
    value = (text, "b") if "tuple" in str(field.type) else text
    chosen = ReadOptions(**{field.name: value})
    assert repr(text) in reading.in_words(chosen)
    for train, decisions in (chosen, chosen), (chosen, ReadOptions()), (ReadOptions(), chosen):
        options = json.loads(json.dumps(reading.recorded(train, decisions)))
        assert (reading.replayed(options, "train"), reading.replayed(options, "decisions")) == (train, decisions)
