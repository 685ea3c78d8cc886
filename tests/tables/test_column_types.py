"""Every type of column has one meaning, in a file of any format and in a data frame."""

import datetime
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from verifier import InputError
from verifier.tables.arrow_types import arrow_column
from verifier.tables.categories import value_text
from verifier.tables.classes import to_classes
from verifier.tables.encoding import Encoding
from verifier.tables.features import matching_frame, training_frame
from verifier.tables.reading import read_chunks, read_table

MOMENT = datetime.datetime(2024, 1, 31, 9, 30, 0, 500_000)


def parquet_of(tmp_path, array):
    pq.write_table(pa.table({"x": array, "y": range(len(array))}), tmp_path / "a.parquet")
    return read_table(tmp_path / "a.parquet")


@pytest.mark.parametrize(
    ("value", "held", "text", "kind"),
    [
        (None, pa.null(), "", None),
        (True, pa.bool_(), "true", None),
        (2**64 - 1, pa.uint64(), "18446744073709551615", None),
        (np.float16(0.5), pa.float16(), "0.5", None),
        (48201311100.0, pa.float64(), "48201311100", None),
        (Decimal(0), pa.decimal128(38, 18), "0", None),
        (Decimal("100.50"), pa.decimal256(50, 20), "100.5", None),
        (Decimal(100), pa.decimal128(5, 0), "100", None),
        ("é", pa.large_string(), "é", None),
        ("é".encode(), pa.binary(2), "é", None),
        ("01", pa.dictionary(pa.int8(), pa.string()), "01", "category"),
        (MOMENT.date(), pa.date32(), "2024-01-31", "date"),
        (MOMENT.date(), pa.date64(), "2024-01-31", "date"),
        (datetime.datetime(2024, 1, 31), pa.timestamp("ns"), "2024-01-31", "date"),
        *[(MOMENT, pa.timestamp(unit), "2024-01-31 09:30:00.5", "date") for unit in ("ms", "us", "ns")],
        (MOMENT, pa.timestamp("us", "UTC"), "2024-01-31 09:30:00.5+00:00", "date"),
        (MOMENT, pa.timestamp("us", "America/New_York"), "2024-01-31 04:30:00.5-05:00", "date"),
        (datetime.time(0), pa.time32("ms"), "00:00:00", "time of day"),
        (datetime.time(9, 30), pa.time64("ns"), "09:30:00", "time of day"),
        *[(datetime.timedelta(2), pa.duration(unit), "2 days 00:00:00", "duration") for unit in ("s", "us", "ns")],
    ],
)
def test_an_arrow_type_as_cells(tmp_path, value, held, text, kind):
    column = parquet_of(tmp_path, pa.array([value, None], held)).column("x")
    assert (column.cells.to_pylist(), column.kind) == ([text, ""], kind)


@pytest.mark.parametrize(
    ("name", "details", "storage", "text"),
    [
        ("pandas.period", '{"freq": "Q-DEC"}', pa.array([200]), "2020Q1"),
        ("pandas.interval", '{"closed": "right"}', pa.array([{"left": 0, "right": 5}]), "(0, 5]"),
        ("arrow.uuid", "", pa.array([uuid.UUID(int=7).bytes], pa.binary(16)), str(uuid.UUID(int=7))),
        ("arrow.bool8", "", pa.array([2], pa.int8()), "true"),
    ],
)
def test_an_extension_type_as_cells(name, details, storage, text):
    metadata = {b"ARROW:extension:name": name.encode(), b"ARROW:extension:metadata": details.encode()}
    assert arrow_column(storage, metadata).cells.to_pylist() == [text]
    assert "values of the type money" in arrow_column(storage, {b"ARROW:extension:name": b"money"}).refusal


@pytest.mark.parametrize(
    "array", [pa.array([[1]]), pa.array([{"a": 1}]), pa.array([[(1, 2)]], pa.map_(pa.int8(), pa.int8())), [b"\xff"]]
)
def test_a_column_with_no_meaning_as_cells_matters_only_if_used(tmp_path, array):
    table = parquet_of(tmp_path, array)
    assert table.numbers("y").tolist() == [0]
    with pytest.raises(InputError, match=r"column 'x' holds (several values|bytes).* --drop"):
        training_frame(table, ["x"], ["x"])


@given(st.lists(st.floats() | st.integers(-(10**17), 10**17).map(float), min_size=1))
def test_a_float_is_spelled_as_it_is_in_a_workbook_or_a_frame(values):
    assert arrow_column(pa.array(values)).cells.to_pylist() == list(map(value_text, values))


def test_what_pandas_notes_beside_the_columns(tmp_path, monkeypatch):
    frame = pd.DataFrame(
        {
            "plan": pd.Categorical([3, 1, 3]),
            "year": pd.period_range("2020", periods=3, freq="Y"),
            "band": pd.interval_range(0, 3),
        },
        index=pd.RangeIndex(30, 0, -10, name="id"),
    )
    frame.to_parquet(path := tmp_path / "a.parquet")
    table = read_table(path)
    features = training_frame(table, ["plan", "band"])
    assert (features["plan"].tolist(), features["band"][0]) == (["3", "1", "3"], "(0, 1]")
    with pytest.raises(InputError, match="'2020' is a date"):
        training_frame(table, ["year"])
    monkeypatch.setattr("verifier.tables.parquet.BLOCK_CELLS", 6)
    assert [chunk.cell(0, "id") for chunk in read_chunks(path, rows=1)] == ["30", "20", "10"]
    pq.write_table(pq.read_table(path).slice(1), path)
    assert not read_table(path).has("id")


ROWS = 8
# How to draw each type of column, and what it is as a feature. Codes are named in --categorical.
COLUMNS = {
    "whole": (lambda random: random.integers(-(10**6), 10**6, ROWS), "numbers"),
    "real": (lambda random: [float(f"{value:.12g}") for value in 10 ** random.uniform(-12, 14, ROWS)], "numbers"),
    "thousandths": (lambda random: random.integers(1000, 9999, ROWS) / 1000, "numbers"),
    "flag": (lambda random: random.random(ROWS) < 0.5, "numbers"),
    "digits": (lambda random: random.integers(0, 99, ROWS).astype(str), "numbers"),
    "words": (lambda random: random.choice(["NA", "None", "Zürich", "a, b", 'say "x"'], ROWS), "categories"),
    "declared": (lambda random: pd.Categorical(random.choice(["low", "mid", "high"], ROWS)), "categories"),
    "plan": (lambda random: pd.Categorical(random.choice(["1", "2", "10"], ROWS)), "codes"),
    "zip": (lambda random: random.choice(["01", "1", "007"], ROWS), "codes"),
    "tract": (lambda random: 48201311100.0 + 100 * random.integers(0, 3, ROWS), "codes"),
    "day": (lambda random: pd.Timestamp(2020, 1, 1) + pd.to_timedelta(random.integers(0, 999, ROWS), "D"), "refused"),
    "moment": (
        lambda random: pd.Timestamp(2020, 1, 1) + pd.to_timedelta(random.integers(1, 999, ROWS), "m"),
        "refused",
    ),
    "gaps": (lambda random: random.permutation([np.nan, *range(1, ROWS)]), "refused"),
}
FORMATS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "ods": lambda frame, path: frame.to_excel(path, index=False),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "dta": lambda frame, path: frame.to_stata(path, write_index=False, version=118),
}


@pytest.mark.parametrize("seed", range(4))
def test_a_table_means_the_same_in_every_format(tmp_path, seed):
    """The frame that was saved is the oracle, for training on each format and deciding on each."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({str(name): COLUMNS[name][0](random) for name in random.permutation(list(COLUMNS))})
    tables = []
    for extension, save in FORMATS.items():
        save(frame, tmp_path / f"a.{extension}")
        tables.append(read_table(tmp_path / f"a.{extension}"))
    codes = [name for name in frame if COLUMNS[name][1] == "codes"]
    usable = [name for name in frame if COLUMNS[name][1] != "refused"]

    def meaning(features):
        """The categories `1.0` and `1` are one."""
        return {
            name: [float(cell) if COLUMNS[name][1] == "numbers" else str(cell).removesuffix(".0") for cell in cells]
            for name, cells in features.items()
        }

    for table in tables:
        training = training_frame(table, usable, codes)
        encoding, encoded = Encoding.learn(training)
        assert meaning(training) == meaning(frame[usable]), table.source.name
        assert [kind == "float64" for kind in training.dtypes] == [COLUMNS[name][1] == "numbers" for name in usable]
        for other in tables:
            decisions = encoding.encode(matching_frame(other, table, training))
            assert np.array_equal(decisions.numbers.values, encoded.numbers.values), other.source.name
        assert table.text("day").tolist() == [f"{day:%Y-%m-%d}" for day in frame["day"]]
        assert pd.to_datetime(table.text("moment"), format="ISO8601").tolist() == frame["moment"].tolist()
        assert table.missing("gaps").tolist() == frame["gaps"].isna().tolist()
        for name in set(frame) - set(usable):
            with pytest.raises(InputError, match=r"is a date|the cell is empty"):
                training_frame(table, [name])


DAYS = np.array([2, 5], "m8[D]")


@pytest.mark.parametrize(
    "column",
    [
        DAYS.astype("m8[ns]"),
        np.array(["2020-01-01", "2020-01-02"], "M8[ns]"),
        np.ma.array(DAYS.astype("m8[ns]")),
        pd.Series(DAYS),
        pd.Series(DAYS).astype(pd.ArrowDtype(pa.duration("us"))),
        pd.Series(pd.date_range("2020", periods=2, tz="UTC")),
        pd.Series(pd.period_range("2020", periods=2, freq="M")),
        pd.Series(pd.interval_range(0, 2)),
        pd.Series([datetime.time(1), datetime.time(2)]),
        pd.Series([[1], [2]], dtype=pd.ArrowDtype(pa.list_(pa.int8()))),
    ],
)
def test_a_frames_column_that_is_neither_numbers_nor_words_is_refused(column):
    with pytest.raises(InputError, match=r"row 0 \(from 0\)"):
        Encoding.learn(column)
    with pytest.raises(InputError, match=r"row 0 \(from 0\)"):
        Encoding.learn([1.0, 2.0])[0].encode(column.rename("x") if isinstance(column, pd.Series) else column)


def test_a_frames_categories_do_not_depend_on_how_they_are_stored():
    encoding, _ = Encoding.learn(DAYS.astype("m8[ns]"), categorical=["x0"])
    assert encoding.encode(DAYS.astype("m8[us]")).numbers.values.tolist() == [[1, 0], [0, 1]]
    assert to_classes(DAYS.astype("m8[ns]")).names == ("2 days 00:00:00", "5 days 00:00:00")
    plans = pd.Series(pd.arrays.ArrowExtensionArray(pa.array([3, 1]).dictionary_encode()), name="plan")
    assert Encoding.learn(plans)[0].names == ("plan=1", "plan=3")
    scaled = pd.Series([Decimal(0), Decimal(7)], dtype=pd.ArrowDtype(pa.decimal128(38, 18)), name="code")
    assert Encoding.learn(scaled, categorical=["code"])[0].encode(pd.DataFrame({"code": [0, 7]})).unseen == {}
