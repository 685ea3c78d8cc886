"""A decisions file read in chunks gives what it gives when read whole."""

from pathlib import Path

import pytest

from tests.cli.commands import document, overriding, records, refusal, run
from tests.cli.staff import CLASSES, NEW, ends
from verifier.cli import chunk_results, chunks

CERTIFY = f"{CLASSES} --budget 3"
ENDS = ("score", "lower", "upper")


@pytest.fixture
def both_ways(monkeypatch):
    """Calls a function with one chunk, then with chunks of five rows that wait on disk."""

    def call(function, command):
        whole = function(command)
        with monkeypatch.context() as patch:
            patch.setattr(chunks, "CHUNK_ROWS", 5)
            patch.setattr(chunk_results, "SPOOL_BYTES", 1)
            return whole, function(command)

    return call


def without_ends(rows):
    return [{name: value for name, value in row.items() if name not in ENDS} for row in rows]


@pytest.fixture
def untidy():
    """With unseen categories, a group respelled in a later chunk, and two whole chunks to leave out."""
    frame = NEW.astype(object)
    frame.loc[[0, 6, 7, 17, 18], "sex"] = "other"
    frame.loc[15:19, "branch"] = ["NORTH", "", "east", "east", "south"]
    frame.loc[[*range(10, 15), *range(20, 24)], "years"] = ""
    frame.to_csv("new.csv", index=False)
    return f"{CERTIFY} --empty-cells drop --by branch"


@pytest.mark.parametrize(
    "options", ["--arithmetic rational", "--only n17,N2", "--remedy abstain --random-errors 5% --samples 50"]
)
def test_json(both_ways, untidy, options):
    whole, chunked = both_ways(document, overriding(untidy, options))
    assert ends(chunked).astype(float) == pytest.approx(ends(whole).astype(float), abs=1e-9, nan_ok=True)
    assert without_ends(chunked.pop("decisions")) == without_ends(whole.pop("decisions"))
    assert chunked == whole
    assert chunked["settings"]["decisions_left_out"] == 9


def test_csv(both_ways, untidy):
    whole, chunked = both_ways(records, untidy.replace("--id person", ""))
    assert without_ends(chunked) == without_ends(whole)
    assert [int(row["id"]) for row in chunked] == [*range(1, 11), *range(16, 21), *range(11, 16), *range(21, 25)]
    assert [row["reason"].startswith("left out") for row in chunked] == [False] * 15 + [True] * 9


@pytest.mark.parametrize(
    "options",
    ["--remedy abstain --random-errors 5% --samples 50", "--top 0", "--top 3 --label grade", "--top 99 --method box"],
)
def test_table_and_notes(both_ways, untidy, options):
    whole, chunked = both_ways(run, overriding(untidy, options))
    assert chunked.stdout == whole.stdout
    assert sorted(chunked.stderr.splitlines()) == sorted(whole.stderr.splitlines())


def test_a_certificate_covers_every_chunk(both_ways):
    both_ways(run, f"{CERTIFY} --certificate proof")
    assert "Certificate accepted: 24 claims" in run("check proof --decisions new.csv").stdout


@pytest.mark.parametrize(
    ("last_row", "says"),
    [
        ("n7,1,2,male,west,1", "row 26, column 'person': the id 'n7' is also in row 8"),
        ("n25,one,2,male,west,1", "row 26, column 'years': 'one' is not a number"),
        ("n25,,2,male,west,1", "row 26, column 'years': the cell is empty"),
        (f"Total,{NEW['years'].sum()},2,male,west,1", "row 26: this looks like a totals row"),
    ],
)
def test_a_fault_in_the_last_row_leaves_no_output(both_ways, last_row, says):
    Path("new.csv").write_text(NEW.to_csv(index=False) + last_row)
    Path("out.csv").write_text("earlier results")
    for options in ("--format json", "--output out.csv", "--only n1"):
        whole, chunked = both_ways(refusal, f"{CERTIFY} {options}")
        assert says in whole == chunked
    assert Path("out.csv").read_text() == "earlier results"
    assert sorted(path.name for path in Path().iterdir()) == ["new.csv", "out.csv", "train.csv"]


def test_a_column_with_no_values_is_refused(both_ways):
    NEW.assign(years="").to_csv("new.csv", index=False)
    whole, chunked = both_ways(refusal, f"{CERTIFY} --empty-cells drop")
    assert "column 'years' has no values" in whole == chunked
