"""Commands on small files whose values are easy to misread."""

from pathlib import Path

import pytest

from tests.cli.commands import records, refusal, run
from verifier.tables.reading import read_table

BRANCHES = "certify {} branches_new.csv --label y --features x --where branch=north --budget 4"


@pytest.fixture(autouse=True)
def _among_the_cases(monkeypatch):
    monkeypatch.chdir(Path(__file__).parent / "cases")


def column(command, name):
    return [record[name] for record in records(command)]


def test_merged_cells_give_the_verdicts_of_the_csv():
    assert records(BRANCHES.format("branches_merged.xlsx")) == records(BRANCHES.format("branches.csv"))
    assert column(BRANCHES.format("branches_merged.xlsx"), "verdict") == ["fragile"] * 4


def test_error_cells_are_neither_blanks_nor_blank_rows():
    assert "row 3, column 'branch': '#N/A' is a spreadsheet error" in refusal(BRANCHES.format("branches_na.xlsx"))
    table = read_table("branches_ref.xlsx")
    broken = table.rows[[table.cell(place, "y") == "#REF!" for place in range(len(table))]]
    assert (len(table), len(broken)) == (24, 6)
    message = refusal(BRANCHES.format("branches_ref.xlsx"))
    assert f"row {broken[0]}," in message
    assert "'#REF!'" in message


def test_durations_are_not_bare_ticks():
    command = "certify wait_ns.parquet wait_us.parquet --label y --budget 0"
    assert "'2 days 00:00:00' is a duration. Turn the column into numbers" in refusal(f"{command} --standardize")
    assert column(f"{command} --categorical wait", "decision") == list("00010111")


def test_declared_categories_stay_categories():
    third = records("certify codes.parquet codes.parquet --label y --budget 1")[2]
    assert (third["decision"], third["verdict"]) == ("1", "fragile")
    assert float(third["score"]) == pytest.approx(5 / 9)


def test_large_codes_stored_as_floats_match_their_text():
    command = "certify tracts.parquet tracts_new.csv --label y --categorical tract --budget 0"
    assert column(command, "verdict") == ["robust"] * 2


def test_periods_are_not_ordinals():
    assert read_table("months.parquet").text("t").tolist() == ["2020-01", "2020-02"] * 2
    result = run("audit months.parquet --id id --time t --label y --carry-forward --pi 0.1 --format json").stdout
    assert '"2020-01"' in result
    assert '"2020-02"' in result


def test_a_consecutive_index_is_a_column():
    command = "certify branches.csv id_index.parquet --label y --features x --id id --budget 1"
    assert column(command, "id") == ["1001", "1002", "1003", "1004"]


def test_a_file_without_a_header_needs_names():
    command = "certify no_header.data no_header.data --budget 1 --label"
    for label in ("low", "high", "income"):
        assert "no header" in (message := refusal(f"{command} {label}"))
        assert "--names" in message
    cases = len(Path("no_header.data").read_text().splitlines())
    assert len(records(f"{command} income --names age,sector,income")) == cases


def test_equal_twins_are_one_column():
    command = "certify twin_columns.csv twin_columns.csv --label y --budget 1"
    assert records(command) == records(f"{command} --features x,n")
    assert records(f"{command} --drop n") == records(f"{command} --features x")


def test_space_separated_text():
    assert list(read_table("spaces.txt", expect=["y"]).records())[:2] == [("x", "z", "y"), ("1", "4", "0")]
    assert column("certify spaces.txt spaces.txt --label y --budget 0", "decision") == list("0011")
