"""Stata, SPSS, SAS and ARFF files."""

import pandas as pd
import pyreadstat
import pytest

from tests.tables.files import table_of
from verifier import InputError
from verifier.tables.features import training_frame
from verifier.tables.reading import read_table
from verifier.tables.source import ReadOptions

WRITERS = {"dta": pyreadstat.write_dta, "sav": pyreadstat.write_sav}


@pytest.mark.parametrize(
    ("extension", "write"), [*WRITERS.items(), ("por", pyreadstat.write_por), ("xpt", pyreadstat.write_xport)]
)
def test_numbers_text_and_gaps(tmp_path, extension, write):
    write(pd.DataFrame({"X": [1.5, None, 3], "CODE": ["007", "b", ""]}), path := str(tmp_path / f"a.{extension}"))
    assert list(read_table(path).records()) == [("X", "CODE"), ("1.5", "007"), ("", "b"), ("3", "")]


@pytest.mark.parametrize("extension", WRITERS)
def test_value_labels(tmp_path, extension):
    frame = pd.DataFrame({"region": [1, 2, 1], "age": [30, 99, 41], "pay": [5, 6, 7], "kind": [1, 2, 2]})
    labels = {"region": {1: "north", 2: "south"}, "age": {99: "refused"}, "pay": {99: "refused"}}
    path = str(tmp_path / f"a.{extension}")
    WRITERS[extension](frame, path, variable_value_labels=labels | {"kind": {1: "other", 2: "Other"}})
    table = read_table(path)
    expected = {"region": ["north", "south", "north"], "pay": [5, 6, 7]}
    assert training_frame(table, ["region", "pay"]).to_dict("list") == expected
    with pytest.raises(InputError, match=r"'age' has labels for only some .* 'refused' for 99\. Use --value-labels"):
        table.numbers("age")
    with pytest.raises(InputError, match="'kind' has one label for several codes"):
        table.text("kind")
    codes = read_table(path, ReadOptions(value_labels="codes"))
    assert training_frame(codes, list(frame)).to_dict("list") == frame.to_dict("list")
    table = read_table(path, ReadOptions(value_labels="labels", na=("refused",)))
    assert table.take(~table.missing("age")).numbers("age").tolist() == [30, 41]


@pytest.mark.parametrize(
    ("extension", "code", "options"),
    [("sav", -9, {"missing_ranges": {"age": [-9]}}), ("dta", "a", {"missing_user_values": {"age": ["a"]}})],
)
def test_a_user_missing_code_is_an_empty_cell(tmp_path, extension, code, options):
    path = str(tmp_path / f"a.{extension}")
    frame = pd.DataFrame({"age": [30.0, code], "y": [0, 1]})
    WRITERS[extension](frame, path, variable_value_labels={"age": {code: "refused"}}, **options)
    assert read_table(path).column("age").cells.to_pylist() == ["30", ""]


@pytest.mark.parametrize(
    ("unit", "text"),
    [("tm", "2020-08"), ("tq", "2020Q3"), ("th", "2020-07"), ("tw", "2020-08-05"), ("td", "2020-08-05")],
)
def test_statas_periods_are_not_counts_from_1960(tmp_path, unit, text):
    frame = pd.DataFrame({"t": pd.to_datetime(["2020-08-05", None]), "y": [0, 1]})
    frame.to_stata(tmp_path / "a.dta", convert_dates={"t": unit}, write_index=False)
    column = read_table(tmp_path / "a.dta").column("t")
    assert (column.cells.to_pylist(), column.kind) == ([text, ""], "date")


@pytest.mark.parametrize(
    ("extension", "display_format", "number", "text"),
    [
        ("dta", "%tdDD/NN/CCYY", 366, "1961-01-01"),
        ("dta", "%tc", 1500, "1960-01-01 00:00:01.5"),
        ("sav", "MOYR8", 86_400 * 141_428, "1970-01-01"),
        ("sav", "TIME8", 25 * 3600, "1 days 01:00:00"),
        ("xpt", "MONYY7.", 31, "1960-02-01"),
        ("xpt", "DATETIME20.", 60, "1960-01-01 00:01:00"),
        ("xpt", "BEST12.", 60, "60"),
    ],
)
def test_a_display_format_tells_dates_and_durations_from_numbers(tmp_path, extension, display_format, number, text):
    path = str(tmp_path / f"a.{extension}")
    frame = pd.DataFrame({"t": [number, None], "y": [0, 1]})
    WRITERS.get(extension, pyreadstat.write_xport)(frame, path, variable_format={"t": display_format})
    assert read_table(path).column("t").cells.to_pylist() == [text, ""]


ARFF = """% Loans
@relation loans
@attribute 'loan amount' numeric
@attribute plan {1,2,'no plan'}
@attribute opened date "yyyy-MM-dd"
@data
?,'no plan',?
1.5,1,2024-01-31
3,?,2024-02-01
"""


def test_arff(tmp_path):
    table = table_of(tmp_path, ARFF, name="a.arff")
    assert list(table.records()) == [
        ("loan amount", "plan", "opened"),
        ("", "no plan", ""),
        ("1.5", "1", "2024-01-31"),
        ("3", "", "2024-02-01"),
    ]
    assert table.column("plan").kind == "category"
    with pytest.raises(InputError, match=r"cannot be read as ARFF.* Save the table as CSV"):
        table_of(tmp_path, ARFF.replace("numeric", "string"), name="a.arff")


@pytest.mark.parametrize("extension", ["dta", "sav", "por", "sas7bdat", "xpt", "arff", "dta.gz"])
def test_a_file_that_is_not_what_its_extension_says(tmp_path, extension):
    with pytest.raises(InputError, match=r"cannot be read as|Unpack"):
        table_of(tmp_path, "x,y\n1,2\n", name=f"a.{extension}")
