"""CSV and TSV files as people save them."""

import csv
import gzip
import io

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.tables.files import table_of
from verifier import InputError
from verifier.tables import delimited, source
from verifier.tables import records as parser
from verifier.tables.reading import read_chunks, read_table

CLEAN = 'id,city,amount\na,"Paris, TX",1.5\nb,Zürich,-2\n'
RECORDS = [("id", "city", "amount"), ("a", "Paris, TX", "1.5"), ("b", "Zürich", "-2")]


@pytest.mark.parametrize("expect", [(), ("AMOUNT",)])
@pytest.mark.parametrize(
    ("text", "rows"),
    [
        (CLEAN, [2, 3]),
        ("\ufeff" + CLEAN, [2, 3]),
        (CLEAN.rstrip(), [2, 3]),
        (CLEAN.replace("\n", "\r\n"), [2, 3]),
        (CLEAN.replace("\n", "\r"), [2, 3]),
        (CLEAN.replace("\n", ",\n"), [2, 3]),
        (CLEAN.replace("amount", "amount,"), [2, 3]),
        (CLEAN.replace("-2", "-2,,"), [2, 3]),
        (CLEAN.replace("\nb", "\n\n,,\nb") + ",,\n\n", [2, 5]),
        (CLEAN.replace("\nb", "\n  \nb"), [2, 4]),
        ("Loans, 2024\n\n" + CLEAN, [4, 5]),
        ("Exported:,today,\nRows:,2,\n" + CLEAN, [4, 5]),
        ("id;city;amount\na;Paris, TX;1.5\nb;Zürich;-2\n", [2, 3]),
        ("id\tcity\tamount\na\tParis, TX\t1.5\nb\tZürich\t-2\n", [2, 3]),
        ("sep=:\nid:city:amount\na:Paris, TX:1.5\nb:Zürich:-2\n", [3, 4]),
        ('id , city , amount\na, "Paris, TX", 1.5\nb\0,\xa0Zürich , -2\n', [2, 3]),
        ('"id","city","amount"\n"a","Paris, TX","1.5"\n"b","Zürich","-2"\n', [2, 3]),
    ],
)
def test_ordinary_ways_of_saving_give_the_same_cells_and_true_row_numbers(tmp_path, text, rows, expect):
    table = table_of(tmp_path, text, expect=expect)
    assert list(table.records()) == RECORDS
    assert table.rows.tolist() == rows
    assert table.ids(None).tolist() == ["1", "2"]


def test_gzip_and_named_encodings(tmp_path):
    assert list(table_of(tmp_path, gzip.compress(CLEAN.encode()), name="a.CSV.GZ").records()) == RECORDS
    for encoding in ("cp1252", "utf-16"):
        assert list(table_of(tmp_path, CLEAN.encode(encoding), encoding=encoding).records()) == RECORDS


def test_a_quote_after_a_space_is_not_part_of_the_value(tmp_path):
    assert table_of(tmp_path, 'a,b\n1, "x"\n').text("b").tolist() == ["x"]


def test_a_label_value_that_equals_its_column_name_is_no_header(tmp_path):
    table = table_of(tmp_path, ",x,approved\n0,5,approved\n1,6,denied\n", expect=["approved"])
    assert table.names == ("column 1", "x", "approved")
    assert len(table) == 2


def test_words_that_pandas_takes_for_missing_are_values(tmp_path):
    table = table_of(tmp_path, "id,x\n001,None\n002,NA\n003,null\n")
    assert table.text("x").tolist() == ["None", "NA", "null"]
    assert table.ids("ID").tolist() == ["001", "002", "003"]


NUMBERS = "".join(f"{row},{row * row}\n" for row in range(1, 13))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("x,y\n\n", "no rows below"),
        ("x,y\n1,2\n3\n", "row 3: '3' has 1 cell, but the header has 2"),
        ("x,y\n1,2\n3,4,5\n", "row 3: '3,4,5' has 3 cells.* quotes"),
        ('x,y\n1,"a\n2,b\n3,c\n', "row 2: a quote .* not closed"),
        ('x,y\n1,a\n2,"b\n', "row 3: a quote .* not closed"),
        ('x,y\n1,"a\n2,"b"\n3,c\n', "row 2: a quote .* not closed"),
        ("x,y\n1,a\nX,Y\n2,b\n", "row 3: the column names are repeated"),
        ("1,2,3\nx,y,z\n4,5,6\n", "row 1: this looks like data"),
        ("x,y\n1,a\n2,ü\n".encode("cp1252"), "row 3: this is not utf-8 text.* --encoding cp1252"),
        (("x,y\n" + "1,a\n" * 200 + "2,ü\n").encode("cp1252"), "row 202: this is not utf-8 text"),
        ("x,y\n1,a\n".encode("utf-16"), "--encoding utf-16"),
        ("x,y\na,1\nb,2\nTotal,3\n", "row 4: this looks like a totals row"),
        ("x,y,z\na,1,u\nb,2,v\nAverage,1.5,\n", "row 4: this looks like a totals row"),
        ("x,y\na,1\nSubtotal,1\nb,2\n", "row 3: this looks like a totals row"),
        ("x,y\n" + NUMBERS + "78,650\n", "row 14: .* each number is the sum"),
    ],
)
def test_a_faulty_file_is_refused_with_its_row_and_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=f"data.csv.*{message}"):
        table_of(tmp_path, text, expect=["y"])


@pytest.mark.parametrize(
    "text", ["x,y\npartial,1\npartial,2\ntotal,7\n", "x,y\n0,0\n1,1\n2,2\n3,3\n", "x,y\n" + NUMBERS + "78,1\n"]
)
def test_a_case_that_resembles_a_total_is_kept(tmp_path, text):
    assert len(table_of(tmp_path, text)) == text.count("\n") - 1


def test_files_that_cannot_be_opened(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_table(tmp_path / "absent.csv")
    (tmp_path / "parts.parquet").mkdir()
    with pytest.raises(InputError, match="is a folder"):
        read_table(tmp_path / "parts.parquet")
    for options, cause in [
        ({"name": "a.json"}, "not supported"),
        ({"name": "a.csv.gz"}, "cannot be unpacked"),
        ({"name": "a.xlsx"}, "cannot be read as a workbook"),
        ({"name": "a.parquet"}, "cannot be read as Parquet"),
        ({"encoding": "klingon"}, "not known"),
    ]:
        with pytest.raises(InputError, match=cause):
            table_of(tmp_path, CLEAN, **options)
    with pytest.raises(InputError, match="cannot be unpacked"):
        table_of(tmp_path, gzip.compress(CLEAN.encode())[:-9], name="cut.csv.gz")


def test_arrow_is_given_nothing_that_python_owns(tmp_path, monkeypatch):
    """Its threads may release their input while Python exits, and would then abort the process."""
    given_to_arrow = []
    for module, name in ((pa, "BufferReader"), (pq, "ParquetFile")):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda held, real=real: given_to_arrow.append(held) or real(held))
    pq.write_table(pa.table({"x": [1, 2]}), tmp_path / "a.parquet")
    assert len(table_of(tmp_path, CLEAN)) == len(read_table(tmp_path / "a.parquet")) == 2
    *buffers, file = given_to_arrow
    assert {type(buffer) for buffer in buffers} == {pa.Buffer}
    assert all(buffer.is_mutable for buffer in buffers)  # a view of Python's bytes would not be
    assert isinstance(file, pa.OSFile)


def test_limits(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="limit is 20,000"):
        table_of(tmp_path, ",".join(f"c{number}" for number in range(20_001)))
    with pytest.raises(InputError, match="a line of more than"):
        table_of(tmp_path, "x" * (delimited.MAX_LINE_BYTES + 1))
    monkeypatch.setattr(source, "MAX_FILE_CELLS", 5)
    with pytest.raises(InputError, match="more than 5 cells"):
        table_of(tmp_path, CLEAN)
    assert [len(chunk) for chunk in read_chunks(tmp_path / "data.csv", rows=1)] == [1, 1]


def test_column_errors(tmp_path):
    table = table_of(tmp_path, "id,Age,age ,income,note\na,1,2,,#REF!\nb,1,2,n/a,x\na,1,2,3,y\n", na=("N/A",))
    for view, name, message in [
        (table.text, "age", "columns 2 and 3 are both named"),
        (table.text, "incom", "Did you mean 'income'"),
        (table.ids, "id", "row 4, column 'id': the id 'a' is also in row 2"),
        (table.numbers, "income", "row 2, column 'income': the cell is empty, as in 1 more row"),
        (table.text, "note", "row 2, column 'note': '#REF!' is a spreadsheet error"),
    ]:
        with pytest.raises(InputError, match=message):
            view(name)
    assert table.text("income", allow_empty=True).tolist() == ["", "", "3"]


CELLS = st.text('ab1 ,;"\né', max_size=5)


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=12), st.integers(1, 40), st.integers(1, 5))
def test_any_block_and_chunk_size_reads_back_what_the_csv_module_wrote(tmp_path_factory, cells, block, rows):
    records = [(f"r{number}", *pair) for number, pair in enumerate(cells)]
    text = io.StringIO()
    csv.writer(text, lineterminator=["\n", "\r\n"][rows % 2]).writerows([("id", "x", "y"), *records])
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    path.write_bytes(text.getvalue().encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "BLOCK_BYTES", block)
        patch.setattr(parser, "THREAD_BYTES", 16)
        patch.setattr(delimited, "HEAD_ROWS", 1)
        chunks = list(read_chunks(path, expect=["id"], rows=rows))
    assert [record for chunk in chunks for record in list(chunk.records())[1:]] == [
        tuple(cell.strip() for cell in record) for record in records
    ]
    assert [row for chunk in chunks for row in chunk.rows] == list(range(2, len(records) + 2))
    assert [name for chunk in chunks for name in chunk.ids(None)] == [str(n + 1) for n in range(len(records))]
    assert all(len(chunk) == rows for chunk in chunks[:-1])
