"""`verifier audit`, from files to its three formats."""

import json
import shlex
from fractions import Fraction
from pathlib import Path

import pandas as pd
import pytest

import verifier
from tests.cli.commands import document, records, refusal, run, words
from tests.temporal import panels
from tests.temporal.panels import WORKED, frame_of

AUDIT = "audit panel.csv --id id --time time --label given --truth truth --pi 0.1 --resamples 20"
CARRIED = "audit panel.csv --id id --time time --label given --carry-forward --pi 0.1 --resamples 0"
FRAME = frame_of(panels.records(WORKED))


@pytest.fixture(autouse=True)
def files(folder):
    FRAME.to_csv("panel.csv", index=False)
    Path("sets.csv").write_text("time,label\n1,a\n1,b\n3,a\n3,b\n3,c\n")


def test_the_json_of_the_worked_example():
    found = document(f"{AUDIT} --label-sets sets.csv")
    assert found["schema"] == 1
    assert [found[name]["verdict"] for name in ("completeness", "reliability", "fairness")] == ["fails"] * 3
    assert found["completeness"]["violations"] == [{"id": "3", "time": 2, "label": "c"}]
    assert found["reliability"]["change_rate"] == "1/3"
    assert found["temporal_joint"]["labels"] == ["a", "b", "c"]
    assert found["temporal_joint"]["counts"] == [[2, 1, 0], [2, 1, 0], [1, 0, 1]]
    assert (found["stale"], found["recovered"]) == ({"a": 2, "b": 0, "c": 0}, {"a": 0, "b": 1, "c": 0})
    from_python = verifier.audit(panels.panel_of(WORKED), 0.1, label_sets=panels.WORKED_SETS, resamples=20)
    assert found == from_python.to_dict()
    assert document(f"{AUDIT} --max-lag 1")["temporal_joint"]["counts"] == [[2, 1, 0], [0, 1, 0], [0, 0, 1]]


def test_probabilities_as_the_truth():
    p = pd.Series([0.9, 0.7, 0.2, 0.4, 0.1, 0.9, 0.1, 0.3])
    rows = {"id": [1, 2, 3, 4] * 2, "time": [1] * 4 + [2] * 4, "given": [*"aabb"] * 2}
    pd.DataFrame({**rows, "P B": (1 - p).round(1), "P A": p, "price": 5}).to_csv("panel.csv", index=False)
    found = document(AUDIT.replace("--truth truth", "--probabilities p_") + " --label-sets sets.csv")
    assert (found["temporal_joint"]["counts"], found["stale"]) == ([[1, 0], [0, 1]], {"a": 1, "b": 0})
    assert (found["completeness"]["verdict"], found["summary"]["unknown_truth"]["rate"]) == ("unknown", "3/8")


def test_the_table_gives_the_evidence_and_both_readings():
    text = words(f"{AUDIT} --label-sets sets.csv")
    assert "Who and when: id 3 at 2." in text
    assert "Against only the first and last label sets together: unknown." in text
    assert (
        "Accuracy is 66.7% at 1 and 100.0% at 3. Right labels: 2 of 3, then 4 of 4. The change is 33.3 points" in text
    )
    assert "The widest change is 66.7 points: accuracy is 33.3% at 2 and 100.0% at 3." in text
    assert "exclusion bias" in text
    assert "First seen at 2: 'c'." in words(AUDIT)


def test_the_best_verdict_is_not_the_word_fair():
    FRAME.assign(truth=FRAME["given"]).query("id <= 3").to_csv("panel.csv", index=False)
    text = words(f"{AUDIT} --label-sets sets.csv --fail-on not-holds")
    assert "Fairness: necessary conditions hold" in text
    assert " fair " not in text.replace(".", " ")
    run(f"{AUDIT} --fail-on fails")
    run(f"{AUDIT} --fail-on not-holds", status=1)


def test_groups_in_each_format():
    FRAME.assign(team=FRAME["id"].map({1: "=x", 2: "=x", 3: "y"})).to_csv("panel.csv", index=False)
    groups = document(f"{AUDIT} --by team")["groups"]
    assert {group["group"]: group["stale"]["a"] for group in groups} == {"=x": 1, "y": 1, "(blank)": 0}
    stale = {r["group"]: r["count"] for r in records(f"{AUDIT} --by team") if (r["measure"], r["of"]) == ("stale", "a")}
    assert stale == {"": "2", "'=x": "1", "y": "1", "(blank)": "0"}
    assert "y unknown holds unknown 1 1 0.0 points" in words(f"{AUDIT} --by team")


def test_side_files_are_written_even_when_the_audit_fails():
    assert "Reliability" in run(f"{AUDIT} --save a.json --report a.html --fail-on fails", status=1).stdout
    assert json.loads(Path("a.json").read_text()) == document(AUDIT)
    assert "Reliability" in Path("a.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--output panel.csv", "overwrite an input"),
        ("--save a.json --output a.json", "would replace a.json"),
        ("--save panel.csv", "with .json"),
        ("--report nowhere/a.html", "no folder nowhere"),
        ("--carry-forward", "exactly one source of truth"),
        ("--pi many", "many"),
        ("--metric class:z", "'z'"),
        ("--rename a", "one = between"),
        ("--by team", "no column 'team' (--by)"),
    ],
)
def test_bad_options(options, message, folder):
    assert message in refusal(f"{AUDIT} {options}")
    assert {path.name for path in folder.iterdir()} == {"panel.csv", "sets.csv"}


def test_a_duplicate_and_an_undeclared_label_name_their_rows():
    Path("sets.csv").write_text("time,label\n1,a\n1,b\n")
    assert "row 9, column 'given': the given label 'c' is not in" in refusal(f"{AUDIT} --label-sets sets.csv")
    pd.concat([FRAME, FRAME[1:2]]).to_csv("panel.csv", index=False)
    assert "row 13: a duplicate of row 3" in refusal(AUDIT)


def test_one_time_point_is_unknown():
    FRAME[FRAME["time"] == 1].to_csv("panel.csv", index=False)
    found = document(f"{AUDIT} --label-sets sets.csv")
    assert (found["reliability"]["verdict"], found["reliability"]["change_rate"]) == ("unknown", None)
    assert "Fairness: unknown" in words(AUDIT)


def dated(pattern):
    days = pd.to_datetime(FRAME["time"].map({1: "2019-11-13", 2: "2020-02-01", 3: "2020-10-02"}))
    return FRAME.assign(time=days if pattern is None else days.dt.strftime(pattern))


@pytest.mark.parametrize(
    "save",
    [
        lambda: dated("%d.%m.%Y").to_csv("saved.csv", sep=";", index=False, encoding="utf-8-sig"),
        lambda: dated("%b %d, %Y").rename(columns=str.upper).to_csv("saved.tsv", sep="\t", lineterminator="\r\n"),
        lambda: dated(None).to_excel("saved.xlsx", index=False, startrow=2),
        lambda: dated(None).astype({"id": float, "given": "category"}).to_parquet("saved.parquet"),
    ],
    ids=["semicolons", "tabs", "workbook", "parquet"],
)
def test_a_panel_saved_another_way_gives_the_same_audit(save, folder):
    dated("%Y-%m-%d").to_csv("panel.csv", index=False)
    save()
    (saved,) = folder.glob("saved.*")
    found, clean = (document(AUDIT.replace("panel.csv", name)) for name in (saved.name, "panel.csv"))
    assert clean["summary"]["times"] == ["2019-11-13", "2020-02-01", "2020-10-02"]
    assert found | {"notes": []} == clean | {"notes": []}


@pytest.mark.parametrize(
    ("rows", "note"),
    [
        ("007,1,a 7,2,a", "ids such as '007' and '7' are two people"),
        ("1,1,part-time 1,2,Parttime", "count as two values"),
        ("1,1,café 1,2,cafe.", "count as two values"),
        ("1,44270,a 1,44593,a", "If they are a spreadsheet's dates"),
        ("1,1,a 1,2,NA", "use --na 'NA'"),
        ("1,1,-1 1,2,1 1,3,1.5 1,4,15 1,5,A+ 1,6,A- 1,7,A 01x,1,A", None),
    ],
)
def test_what_may_be_a_slip_gets_a_note(rows, note):
    Path("panel.csv").write_text("\n".join(["id,time,given", *rows.split()]), encoding="utf-8")
    notes = run(CARRIED).stderr
    assert note in notes if note else not notes


@pytest.mark.parametrize("times", ["2006-07 2008-09", "1999/00 2001/02", "2019-2020 2021-2022", "2019/20 2021/22"])
def test_school_years_are_not_months(times):
    first, second = times.split()
    Path("panel.csv").write_text(f"id,time,given\n1,{second},b\n1,{first},a\n")
    Path("sets.csv").write_text(f"time,label\n{first},a\n")
    found = document(f"{CARRIED} --label-sets sets.csv")
    assert (found["estimates"]["age_unit"], found["estimates"]["expires_by"]) == ("years", 2)
    assert found["completeness"]["violations"] == [{"id": "1", "time": int(second[:4]), "label": "b"}]
    assert "spans of two years" in found["notes"][0]


def test_a_notebook_shows_text_as_text():
    panel = verifier.Panel(FRAME.replace({"a": "<b>", "b": "<B>"}), id="id", time="time", label="given", truth="truth")
    page = verifier.audit(panel, 0.1, resamples=0)._repr_html_()
    assert "&lt;b&gt;" in page
    assert "<b>" not in page.lower()


def test_mvad(real_data):
    labels = ("FE", "employment", "joblessness", "school", "training")
    Path("sets.csv").write_text("time,label\n" + "".join(f"1993,{label}\n" for label in labels))
    path = shlex.quote(str(real_data / "panels" / "mvad.csv.gz"))
    options = "--id id --time month --label state --carry-forward --pi 0.05 --label-sets sets.csv --resamples 0"
    found = document(f"audit {path} {options}")
    violations = pd.DataFrame(found["completeness"]["violations"])
    assert (len(violations), violations["id"].nunique(), violations["time"].min()) == (5980, 182, "1995-07")
    assert (set(violations["label"]), found["reliability"]["change_rate"]) == ({"HE"}, "547/712")


@pytest.mark.parametrize("label", ["race", "relig"])
def test_gss_against_pandas(real_data, label):
    path = real_data / "panels" / "gss_panel_2006.csv.gz"
    table = pd.read_csv(path, keep_default_na=False).sort_values("year")
    table = table[table[label] != ""]
    table = table[table["firstid"].isin(table.query("year == 2006")["firstid"])]
    last = table.assign(first=table.groupby("firstid")[label].transform("first")).query("year == 2010")
    options = f"--id firstid --time year --label {label} --carry-forward --pi 0.05 --by sex --resamples 10"
    found = document(f"audit {shlex.quote(str(path))} {options}")
    assert found["reliability"]["change_rate"] == str(Fraction(int((last[label] != last["first"]).sum()), len(last)))
    assert found["reliability"]["rests_on"] == len(last)
    assert set(found["temporal_joint"]["labels"]) == set(pd.read_csv(path, keep_default_na=False)[label]) - {""}
