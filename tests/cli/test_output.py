"""What people and programs get, and the exit status."""

import json
from pathlib import Path

import pytest

from tests.cli.commands import document, overriding, records, refusal, run, words
from tests.cli.staff import CLASSES, NEW, SIGNS, TRAIN, influence

CERTIFY = f"{CLASSES} --budget 3"
FIELDS = ["id", "decision", "score", "lower", "upper", "verdict", "fewest_errors", "fewest_errors_status", "reason"]
FIELDS += ["fewest_errors_lower", "fewest_errors_upper"]


def test_json_has_the_published_fields_in_the_order_of_the_file():
    found = document(CERTIFY)
    assert list(found) == ["schema", "settings", "summary", "decisions"]
    assert found["schema"] == 1
    assert found["settings"].items() >= {"budget": 3, "arithmetic": "auto", "guaranteed": True}.items()
    assert [list(row) for row in found["decisions"]] == [FIELDS] * len(NEW)
    assert [row["id"] for row in found["decisions"]] == NEW["person"].tolist()
    verdicts = [row["verdict"] for row in found["decisions"]]
    assert found["summary"] == {"decisions": 24, **{v: verdicts.count(v) for v in ("robust", "fragile", "unknown")}}


def test_csv_holds_what_json_does():
    as_text = [{k: "" if v is None else str(v) for k, v in row.items()} for row in document(CERTIFY)["decisions"]]
    assert records(CERTIFY) == as_text


def test_without_an_id_column_cases_are_numbered_from_one():
    assert [row["id"] for row in records(CERTIFY.replace("--id person", ""))] == [str(n) for n in range(1, 25)]


def test_an_unseen_category_has_no_score_and_says_why():
    NEW.assign(sex=["other", *NEW["sex"][1:]]).to_csv("new.csv", index=False)
    first = document(CERTIFY)["decisions"][0]
    assert [first[field] for field in FIELDS[1:8]] == [None, None, None, None, "unknown", None, "unknown"]
    assert f"1 decision ('n1'): {first['reason']}." in words(CERTIFY)


def test_a_decision_that_nothing_can_change_has_no_count():
    rows = document(f"{CERTIFY} --where person=t1")["decisions"]
    assert {row["fewest_errors"] for row in rows if row["fewest_errors_status"] == "never"} == {None}


def test_users_text_stays_text():
    ids = ["=1+1", "+cmd", "@SUM(A1)", "-2+3", "-7", "a\x1b[2Jb"]
    NEW[:6].assign(person=ids, branch="=A1").to_csv("new.csv", index=False)
    rows = records(f"{CERTIFY} --by branch")
    assert [row["id"] for row in rows] == ["'=1+1", "'+cmd", "'@SUM(A1)", "'-2+3", "-7", ids[-1]]
    assert {row["group"] for row in rows} == {"'=A1"}
    assert [row["id"] for row in document(CERTIFY)["decisions"]] == ids
    assert r"a\x1b[2Jb" in run(CERTIFY).stdout


def test_the_table_starts_with_the_summary_and_the_most_fragile():
    found = document(CERTIFY)
    lines = run(f"{CERTIFY} --top 4").stdout.splitlines()
    assert lines[0].startswith(f"24 decisions: {found['summary']['robust']} robust")
    start = lines.index("Most fragile first (4 of 24)") + 2
    weakest = sorted(found["decisions"], key=lambda row: (row["fewest_errors"], abs(row["score"])))
    assert [line.split()[0] for line in lines[start : start + 5]] == [*(row["id"] for row in weakest[:4]), "To"]


def test_groups_keep_the_blank_and_leave_undefined_rates_null():
    branches = ["north", "North ", "", "south"] * 6
    NEW.assign(branch=branches, years=[0 if name == "south" else 29 for name in branches], rating=2).to_csv(
        "new.csv", index=False
    )
    found = document(f"{CERTIFY} --by branch")
    north, south, west, blank = found["groups"]
    assert [(group["group"], group["decisions"]) for group in found["groups"]] == [
        ("north", 12), ("south", 6), ("west", 0), ("", 6)
    ]  # fmt: skip
    assert blank["robust"] == sum(row["verdict"] == "robust" for row in found["decisions"][2::4])
    assert north["robust_rate"] == north["robust"] / 12
    assert (south["positives"], south["positives_robust_rate"], west["robust_rate"]) == (0, None, None)
    assert "west 0 0 0 0 - 0 - (blank) 6" in words(f"{CERTIFY} --by branch")


def test_only_gives_the_rows_that_overturn_a_decision():
    found = document(f"{CERTIFY} --only N9,n2")
    assert [row["id"] for row in found["decisions"]] == ["n2", "n9"]
    for decision, witness, z in zip(found["decisions"], found["witnesses"], influence()[[1, 8]], strict=True):
        rows = [row["file_row"] - 2 for row in witness["rows"]]
        assert [row["id"] for row in witness["rows"]] == TRAIN["person"][rows].tolist()
        assert len(rows) == decision["fewest_errors"]
        flipped = SIGNS.copy()
        flipped[rows] *= -1
        assert (z @ flipped > 0) != (z @ SIGNS > 0)
    text, first = words(f"{CERTIFY} --only n9"), found["witnesses"][1]["rows"][0]
    assert text.startswith(f"Decision n9 is {found['decisions'][1]['verdict']} The model decides")
    assert f"if it were {first['file_row']} {first['id']} {first['old']} {first['new']}" in text
    assert "has no 'n99'. Did you mean 'n9'? Its ids run from 'n1' to 'n24'." in refusal(f"{CERTIFY} --only n99")


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ("--fail-on fragile", 1),
        ("--fail-on fragile --budget 0", 0),
        ("--fail-on fragile --method box", 0),
        ("--fail-on not-robust --method box", 1),
        ("--fail-on not-robust --budget 0", 0),
    ],
)
def test_fail_on_sets_the_status_and_still_writes_the_results(options, status):
    run(overriding(CERTIFY, f"{options} --output out.json"), status)
    assert len(json.loads(Path("out.json").read_text())["decisions"]) == 24


def test_an_output_file_takes_its_format_from_its_name():
    assert run(f"{CERTIFY} --output out.csv").stdout == ""
    assert Path("out.csv").read_text() == run(f"{CERTIFY} --format csv").stdout


@pytest.mark.parametrize(
    ("name", "says"),
    [("./new.csv", "overwrite an input"), ("out.xlsx", "cannot write .xlsx"), ("no/out.csv", "cannot be written")],
)
def test_a_bad_output_file_is_refused_and_nothing_changes(name, says):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert says in refusal(f"{CERTIFY} --output {name}")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_wisconsin(real_data):
    train, test = (real_data / "income" / f"wisconsin_{part}.csv.gz" for part in ("train", "test"))
    text = words(f"certify '{train}' '{test}' --label over_50k --id person --ridge 4.4 --budget 1% --by race")
    assert text.startswith("3,269 decisions: 1,667 robust (51.0%), 1,602 fragile (49.0%), 0 unknown")
