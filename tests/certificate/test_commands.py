"""`--certificate` and `verifier check`, on files as users save them."""

import gzip
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from tests.certificate import prover
from tests.certificate.oracle import Draft
from tests.cli.commands import overriding
from verifier.certificate.originals import OWN_COLUMNS
from verifier.cli import app

TRAIN = """person,income,Branch,age,zip,opened,weight,note,approved
p1,4,North,30,01,2020-01-05,1,=1+1,yes
p2,3.50,south,45,02,2021-03-01,2,,Yes
p3,2.5,north ,50,01,2019-07-09,1,b,yes
p4,1,south,41,02,2022-11-30,0.5,b,no
p5,0.5,north,28,02,2020-06-15,1,,no
p6,0,south,62,01,2021-01-01,3,b,no
p7,2,north,39,01,2023-02-02,1,a,no
"""
NEW = """person,income,branch,age,zip,weight
Ada,0,SOUTH,33,01,1
Bo,2.2,north,51,02,2
Cy,2,East,40,01,1
"""
MODEL = "--label approved --id person --features income,branch --budget 1"
CERTIFY = f"certify train.csv new.csv {MODEL}"
BOTH = "--train train.csv --decisions new.csv"


def write_files():
    Path("train.csv").write_text(TRAIN)
    Path("new.csv").write_text(NEW)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files()


def run(command, status=0):
    done = CliRunner().invoke(app, command.split(), catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


def contents(folder):
    return {item.name: item.read_bytes() for item in Path(folder).iterdir()}


COMMANDS = [
    (CERTIFY, "id 'Cy': unknown: a category unseen"),
    (f"{CERTIFY} --only bo", "1 of its 3 rows, found by 'person'"),
    (f"{CERTIFY} --where branch=NORTH --where age>=39", "2 labels where 'Branch' = text ['north'] and 'age' >="),
    (f"{CERTIFY} --where note!=b", "4 labels where 'note' != text ['b'] (empty cells do count)"),
    (f"{CERTIFY} --where note=a|=1+1 --where person!=p1", "where 'note' = text"),
    (f"{CERTIFY} --where opened<2020-06-15", "2 labels where 'opened' = text ['2019-07-09', '2020-01-05']"),
    (f"{CERTIFY} --where income=3.5 --where approved=yes", "1 labels where 'income' = text ['3.5']"),
    (f"{CERTIFY} --features zip --categorical zip --where zip>1", "3 labels where 'zip (2)' > number ['1']"),
    (f"{CERTIFY} --features weight --weight weight --standardize", "weighted by 'weight'"),
    (f"{CERTIFY} --positive no --direction promote --threshold 1/3", "only from 'yes' to 'no'"),
    (overriding(CERTIFY, "--budget all --budget-by branch --group-budget north=50%"), "at most 2 of the 4 where"),
    (f"{CERTIFY} --method box --ridge 0 --no-intercept", "penalty 0 and no intercept"),
    (f"{CERTIFY} --arithmetic rational", "3 claims"),
    (overriding(CERTIFY, "--label age --delta=-2:0.5 --epsilon 1"), "may move by -2 to 0.5"),
    (overriding(CERTIFY, "--label zip --categorical zip"), "is one of '01', '02'"),
    (overriding(CERTIFY, "--label opened"), "The highest class score decides"),
    (f"{CERTIFY} --na 3.50 --na 2.2 --empty-cells drop", "6 rows, leaving out 1 with the value '3.50'"),
    (CERTIFY.replace("--id person", "--only 2"), "found by their place in the file"),
]


@pytest.mark.parametrize(("command", "says"), COMMANDS)
def test_the_certificate_has_the_printed_claims_and_matches_the_files(command, says):
    printed = json.loads(run(f"{command} --format json --certificate out").stdout)
    written = json.loads(Path("out/certificate.json").read_bytes())
    assert (written["decisions"], written["summary"]) == (printed["decisions"], printed["summary"])
    checked = run(f"check out {BOTH}").stdout
    assert says in checked
    assert checked.splitlines()[-1].startswith("Certificate accepted")


@pytest.mark.parametrize(
    ("command", "says"),
    [
        (
            f"gap train.csv new.csv {MODEL} --group zip=01 --against age>50",
            "2 decisions where 'zip' = text ['01'] less",
        ),
        (f"gap train.csv new.csv {MODEL} --features income --group income<1", "2 decisions where 'income' >= number"),
        (f"contrast train.csv {MODEL} --category branch=south --against north", "'Branch=south' less the coefficient"),
    ],
)
def test_differences(command, says):
    printed = json.loads(run(f"{command} --format json --certificate out").stdout)
    assert json.loads(Path("out/certificate.json").read_bytes())["decisions"] == printed["decisions"]
    assert says in run(f"check out {BOTH if 'gap' in command else '--train train.csv'}").stdout


def test_verified_labels_leave_the_files_own_in_place():
    Path("checked.csv").write_text("id,verified_label\np1,confirmed\np4,yes\n")
    run(f"{CERTIFY} --where approved=no --verified checked.csv --certificate out")
    checked = run(f"check out {BOTH}").stdout
    assert "The 2 labels in 'verified_label' are right; 1 replace the given ones." in checked
    assert "Up to 1 of the 3 labels where 'approved'" in checked
    assert "only the writer's word: 'verified_label'" in checked


ERRORS = """version = 1
[[labels]]
budget = 1
suspects = "suspects.csv"
budget_by = "branch"
group_budgets = { north = 1 }
[[features]]
where = "branch=north"
delta_by = "zip"
delta.income = { "01" = 0.01, "02" = [0, 0.02] }
[[spurious]]
budget = 1
where = "age>=60"
[[missing]]
budget = 1
fixed = { branch = "south" }
"""


@pytest.mark.parametrize("command", ["certify train.csv new.csv", "coefficients train.csv --only income"])
def test_errors_beyond_labels(command):
    Path("suspects.csv").write_text("id\np1\np2\np5\n")
    Path("errors.toml").write_text(ERRORS)
    options = f"{MODEL.removesuffix('--budget 1')} --errors errors.toml --na 41 --empty-cells drop"
    printed = json.loads(run(f"{command} {options} --format json --certificate out").stdout)
    assert json.loads(Path("out/certificate.json").read_bytes())["decisions"] == printed["decisions"]
    checked = run("check out --train train.csv").stdout
    for says in [
        "of the 3 labels where 'suspect' = number ['1'] may be wrong; at most 1 of the 4 where 'Branch' is 'north'",
        "of the 4 rows where 'Branch' = text ['north'] may have features off: 'income' by column 'income_low' to",
        "of the 1 rows where 'age' >= number ['60'] may not belong",
        "may be missing, with 'income' from 0 to 4; 'Branch' in ['south']",
        "leaving out 1 with the value '41'",
        "an allowed dataset moves it to",
        "Certificate accepted in part",
    ]:
        assert says in checked


def test_a_list_of_suspects_is_the_writers_own_word():
    Path("suspects.csv").write_text("id\np1\np2\np5\n")
    run(f"{CERTIFY} --where branch=north --suspects suspects.csv --certificate out")
    checked = run(f"check out {BOTH}").stdout
    assert "2 labels where 'Branch' = text ['north'] and 'suspect' = number ['1']" in checked
    assert "NOT from the file, and only the writer's word: 'suspect'" in checked


@pytest.mark.parametrize(("only", "count"), [("", 4), ("--only branch=south,income", 2)])
def test_coefficients(only, count):
    command = f"coefficients train.csv --label age --features income,branch --delta 3 --ridge 0 --budget 2 {only}"
    printed = json.loads(run(f"{command} --format json --certificate out").stdout)
    assert json.loads(Path("out/certificate.json").read_bytes())["decisions"] == printed["decisions"]
    checked = run("check out --train train.csv").stdout
    assert "id 'Branch=south' (a coefficient): unknown: the data does not determine it" in checked
    assert f"{count} claims" in checked
    assert "names no source file" in run(f"check out {BOTH}", 2).stderr


def test_other_kinds_of_file_give_the_same_tables_and_match():
    run(f"{CERTIFY} --certificate plain")
    european = TRAIN.replace(",", ";").replace(".", ",").replace("note", "noté").replace("\n", "\r\n")
    Path("train.txt.gz").write_bytes(gzip.compress(european.encode("cp1252")))
    with pd.ExcelWriter("book.xlsx") as book:
        for name in "train", "new":
            pd.read_csv(f"{name}.csv").to_excel(book, sheet_name=name, index=False)
    for train, new, options in [
        ("train.txt.gz", "new.csv", "--encoding cp1252"),
        ("book.xlsx", "book.xlsx", "--sheet train --decisions-sheet new"),
    ]:
        run(f"{CERTIFY.replace('train.csv new.csv', f'{train} {new}')} {options} --certificate out")
        assert all(contents("out")[name] == contents("plain")[name] for name in ("train.csv", "decisions.csv"))
        run(f"check out --train {train} --decisions {new}")


def test_the_bytes_do_not_depend_on_where_the_files_are(tmp_path):
    run(f"{CERTIFY} --certificate first")
    run(f"{CERTIFY.replace('train.csv', str(tmp_path / 'train.csv'))} --certificate second")
    assert contents("first") == contents("second")


@pytest.mark.parametrize(
    ("name", "old", "new", "says"),
    [
        ("train.csv", "p4,1,", "p4,1.5,", "row 5, column 'income', is '1.5' in the file and '1' in the certificate"),
        ("train.csv", "a,no", "a,yes", "row 8, column 'approved'"),
        ("train.csv", "p7,", "p8,", "row 8, column 'person'"),
        ("train.csv", "p7,2,north,39,01,2023-02-02,1,a,no\n", "", "it has 7 rows, and the file has 6"),
        ("train.csv", "income", "pay", "no column 'income'"),
        ("train.csv", "2023", "2024", "SHA-256 is another"),
        ("new.csv", "East", "north", "row 4, column 'Branch'"),
        ("new.csv", "Bo", "Bob", "no decision with the id 'Bo'"),
    ],
)
def test_a_changed_original_is_named(name, old, new, says):
    run(f"{CERTIFY} --certificate out")
    Path(name).write_text(Path(name).read_text().replace(old, new))
    run("check out")
    assert says in run(f"check out {BOTH}", 1).stdout


def drop_last_row(draft):
    for cells in draft.train.values():
        cells.pop()


def hide_a_row_from_the_condition(draft):
    draft.train["note"][2] = "B"


def add_a_mask_of_its_own(draft):
    draft.train["mask"] = list("1000000")
    draft.top["errors"][0]["where"].append(prover.condition("mask", "=", "1"))


def pass_off_a_column_as_verified_labels(draft):
    draft.train["note"] = [""] * 7
    draft.top["model"]["verified"] = "note"
    draft.top["sources"]["options"][OWN_COLUMNS] = ["note"]


def pass_off_a_feature_as_its_own(draft):
    draft.train["extra"], draft.decisions["extra"] = list("1110000"), list("111")
    draft.top["model"]["features"].append({"column": "extra", "levels": None})
    draft.top["sources"]["options"][OWN_COLUMNS] = ["extra"]


@pytest.mark.parametrize(
    "forge",
    [
        lambda draft: draft.train["approved"].reverse(),
        lambda draft: draft.decisions["person"].reverse(),
        drop_last_row,
        hide_a_row_from_the_condition,
        add_a_mask_of_its_own,
        pass_off_a_column_as_verified_labels,
        pass_off_a_feature_as_its_own,
    ],
)
def test_true_proofs_about_altered_tables_do_not_pass_under_the_true_hashes(forge):
    run(f"{CERTIFY} --where note=b --certificate out")
    draft = Draft.read("out")
    forge(draft)
    prover.prove(draft, draft.decisions["person"]).write("out")
    run("check out")
    first = "decisions" if draft.decisions["person"][0] != "Ada" else "train"
    assert f"{first}.csv does not match" in run(f"check out {BOTH}", 1).stdout


def test_the_folders_own_checker_is_never_run():
    run(f"{CERTIFY} --certificate out")
    assert not run("check out").stderr
    Path("out/check.py").write_text("open('ran', 'w'); print('Certificate accepted')")
    assert "differs from the installed one" in run("check out").stderr
    draft = Draft.read("out")
    draft.top["decisions"][1]["fewest_errors"] += 1
    draft.write("out")
    assert run("check out", 1).stdout.startswith("Certificate REJECTED: claim 2, id 'Bo': fewest_errors")
    assert not Path("ran").exists()


def test_wrong_use_is_refused_with_nothing_lost():
    run(f"{CERTIFY} --certificate out")
    shutil.copytree("out", "before")
    inside = CERTIFY.replace("train.csv", "out/train.csv")
    for command, says in {
        f"{CERTIFY} --certificate new --arithmetic float": "proves nothing",
        f"{CERTIFY} --certificate train.csv": "is a file",
        f"{CERTIFY} --certificate .": "would replace",
        f"{inside} --certificate out": "would replace",
        f"{CERTIFY} --certificate out --output out/results.json": "would replace",
        "check absent": "not a folder",
        "check out --train absent.csv": "not a file",
    }.items():
        done = run(command, 2)
        assert says in done.stderr
        assert not done.stdout
    assert contents("out") == contents("before")
    assert sorted(item.name for item in Path().iterdir()) == ["before", "new.csv", "out", "train.csv"]
    assert "certificate.json: it is missing" in run("check .", 1).stdout
