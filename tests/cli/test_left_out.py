"""Every format says who was left out and why, and `--fail-on` does not pass them."""

import json
from pathlib import Path

import pytest

from tests.cli.commands import document, records, refusal, run, words
from verifier.cli import chunks

OPTIONS = "--label y --features x --id id --empty-cells drop"
CERTIFY = f"certify past.csv applicants.csv {OPTIONS} --budget 0"
A2 = {"table": "decisions", "file": "applicants.csv", "file_row": 3, "id": "A2", "reason": "'x' is empty"}
T5 = {"table": "training", "file": "past.csv", "file_row": 6, "id": "T5", "reason": "'y' is empty"}


@pytest.fixture(autouse=True)
def applicants(files):
    Path("past.csv").write_text("id,g,x,y\nT1,a,-2,0\nT2,b,-1,0\nT3,a,1,1\nT4,b,2,1\nT5,a,3,\n")
    Path("applicants.csv").write_text("id,g,x,y\nA1,a,1.5,1\nA2,a,,1\nA3,b,-1,0\n")


def test_fail_on_does_not_pass_an_applicant_who_was_never_assessed():
    done = run(f"{CERTIFY} --fail-on not-robust", 1)
    assert "counts 1 case left out and never assessed" in done.stderr
    text = " ".join(done.stdout.split())
    assert "2 robust (100.0%), 0 fragile, 0 unknown; 1 case left out" in text
    assert "applicants.csv 3 A2 'x' is empty past.csv 6 T5 'y' is empty" in text
    run(f"{CERTIFY} --fail-on fragile")


def test_only_says_why_she_was_left_out_and_fails_for_nobody_else():
    for wanted in ("A2", "a2", "A1,A2"):
        said = refusal(f"{CERTIFY} --only {wanted}")
        assert "'A2' was left out by --empty-cells drop (applicants.csv, row 3: 'x' is empty)" in said
    assert "has no 'A9'" in refusal(f"{CERTIFY} --only A9")
    assert [row["id"] for row in records(f"{CERTIFY} --only A1 --fail-on not-robust")] == ["A1"]


def test_only_does_not_answer_for_a_namesake_in_another_letter_case():
    Path("applicants.csv").write_text("id,x\nab,1.5\nAB,\n")
    assert "'AB' was left out" in refusal(f"{CERTIFY} --only AB")
    assert [row["id"] for row in records(f"{CERTIFY} --only ab")] == ["ab"]


def test_a_second_row_of_an_assessed_id_still_counts():
    Path("applicants.csv").write_text("id,x\nA1,1.5\nA1,\n")
    run(f"{CERTIFY} --only A1 --fail-on not-robust", 1)


def test_csv_has_a_row_without_a_verdict():
    *assessed, last = records(f"{CERTIFY} --by g --remedy abstain")
    assert [row["id"] for row in assessed] == ["A1", "A3"]
    filled = {name: value for name, value in last.items() if value}
    why = "left out: 'x' is empty (row 3)"
    assert filled == {"id": "A2", "verdict": "unknown", "fewest_errors_status": "unknown", "reason": why}


def test_the_report_lists_them_as_text():
    Path("applicants.csv").write_text("id,x\nA1,1.5\n<b>A2,\n")
    run(f"{CERTIFY} --report page.html")
    page = Path("page.html").read_text()
    section = page.partition('<section id="left-out">')[2].partition("</section>")[0]
    assert "&lt;b&gt;A2" in section
    assert "T5" in section
    assert "; 1 case left out</h1>" in page


@pytest.mark.parametrize(
    ("command", "left_out"),
    [
        ("certify past.csv applicants.csv", [A2, T5]),
        ("gap past.csv applicants.csv --group g=a", [A2, T5]),
        ("curve past.csv applicants.csv", [A2, T5]),
        ("tune past.csv applicants.csv --ridges 1", [A2, T5]),
        ("recheck past.csv applicants.csv", [A2, T5]),
        ("coefficients past.csv", [T5]),
        ("contrast past.csv --features g --category g=a --against b", [T5]),
    ],
)
def test_every_command_lists_them_in_every_format(command, left_out):
    command = f"{command} {OPTIONS} --budget 1"
    assert document(command)["left_out"] == left_out
    table, notes = words(command), run(f"{command} --format csv").stderr
    for row in left_out:
        assert "{file} {file_row} {id} {reason}".format(**row) in table
        assert "Left out {file}, row {file_row} (id {id}): {reason}.".format(**row) in notes


def test_chunks_markers_and_missing_ids(monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_ROWS", 2)
    Path("applicants.csv").write_text("id,x,g\nA1,47,a\n,,a\nA3,1,a\nA4,2,a\nA5,1,a\n,2,a\nA7,,a\n")
    found = json.loads(run(f"{CERTIFY} --na 47 --format json --fail-on not-robust", 1).stdout)
    assert [(row["file_row"], row["id"], row["reason"]) for row in found["left_out"][:-1]] == [
        (2, "A1", "'x' is '47', marked missing"),
        (3, None, "'x' is empty; 'id' is empty"),
        (7, None, "'id' is empty"),
        (8, "A7", "'x' is empty"),
    ]


def test_a_verified_row_that_was_left_out_is_explained():
    Path("checks.csv").write_text("id,verified_label\nT5,1\n")
    assert "'T5' was left out by --empty-cells drop (past.csv, row 6" in refusal(f"{CERTIFY} --verified checks.csv")
