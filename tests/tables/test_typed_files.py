"""Workbooks and Parquet files, whose cells have types."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from tests.tables.files import save_workbook
from verifier import InputError
from verifier.tables.reading import read_table
from verifier.tables.source import ReadOptions

DATA = [["id", "x"], [1, 2], [3, 4]]


def test_a_workbooks_cells(tmp_path):
    rows = [
        [None, "Report"],
        [],
        [None, "id", "x", "flag", "day", "typed"],
        [None, 17, 1.234, True, datetime.datetime(2024, 1, 31), "2,5"],
        [],
        [None, "007", 0.1, False, datetime.datetime(2024, 2, 1, 9, 30), 1.234],
    ]
    table = read_table(save_workbook(tmp_path / "a.xlsx", Loans=rows), expect=["x"])
    assert table.names == ("id", "x", "flag", "day", "typed")
    assert table.rows.tolist() == [4, 6]
    assert table.ids("id").tolist() == ["17", "007"]
    assert table.numbers("x").tolist() == [1.234, 0.1]
    assert table.numbers("flag").tolist() == [1, 0]
    assert table.text("day").tolist() == ["2024-01-31", "2024-02-01 09:30:00"]
    assert table.numbers("typed").tolist() == [2.5, 1.234]


@pytest.mark.parametrize(
    ("cell", "problem"),
    [("#DIV/0!", "'#DIV/0!' is not a number"), ("=1+1", "the formula has no saved value"), (None, "the cell is empty")],
)
def test_an_error_or_uncomputed_formula_is_not_a_number(tmp_path, cell, problem):
    table = read_table(save_workbook(tmp_path / "a.xlsx", Loans=[*DATA, [5, cell]]))
    with pytest.raises(InputError, match=f"row 4, column 'x': {problem}"):
        table.numbers("x")


def test_the_sheet_is_the_one_with_the_columns_or_the_one_named(tmp_path):
    path = save_workbook(tmp_path / "a.xlsx", Notes=[["About this file"]], Data=DATA, Blank=[])
    assert read_table(path, expect=["x"]).source.name.endswith("sheet 'Data'")
    save_workbook(path, Old=DATA, New=[*DATA, [5, 6]])
    with pytest.raises(InputError, match=r"'Old', 'New' all could hold the table\. Choose one with --sheet"):
        read_table(path, expect=["x"])
    assert [len(read_table(path, ReadOptions(sheet=sheet))) for sheet in ("new", "1")] == [3, 2]
    with pytest.raises(InputError, match="no sheet 'Newer'"):
        read_table(path, ReadOptions(sheet="Newer"))


def test_parquet_columns(tmp_path):
    frame = pd.DataFrame(
        {
            "id": [2**62 + 1, 5],
            "x": [1.234, 0.1 + 0.2],
            "narrow": np.float32([0.1, 2]),
            "money": [Decimal("1.234"), Decimal("2.500")],
            "flag": [True, False],
            "kind": pd.Categorical(["b", None]),
            "day": pd.to_datetime(["2024-01-31 00:00", "2024-02-01 09:30"]),
            "nested": [[1], [2]],
        },
        index=[7, 3],
    )
    frame.to_parquet(tmp_path / "a.parquet")
    table = read_table(tmp_path / "a.parquet", ReadOptions(decimal="comma"))
    assert table.names == tuple(frame.columns)
    assert table.ids("id").tolist() == [str(2**62 + 1), "5"]
    for name in ("x", "narrow", "money", "flag"):
        assert table.numbers(name).tolist() == [float(value) for value in frame[name]]
    assert table.text("day").tolist() == ["2024-01-31", "2024-02-01 09:30:00"]
    with pytest.raises(InputError, match="row 2, column 'kind': the cell is empty"):
        table.text("kind")
    with pytest.raises(InputError, match=r"row 1, column 'id'.* beyond 2\*\*53"):
        table.numbers("id")
