"""Numbers as people write them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.tables.files import column_of, table_of
from verifier import InputError
from verifier.tables.reading import read_chunks


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["0.1", "+2", "-3e-2", ".5", "7."], [0.1, 2, -0.03, 0.5, 7]),
        (["0,1", "1,234", "-2,5E3"], [0.1, 1.234, -2500]),
        (["1,234.5", "1,234", "12,34,567"], [1234.5, 1234, 1234567]),
        (["1.234,5", "1.234"], [1234.5, 1234]),
        (["1.234.567", "2.000"], [1234567, 2000]),
        (["0.125", "1.234"], [0.125, 1.234]),
        (["1\xa0234,5", "12 345 678", "1'234"], [1234.5, 12345678, 1234]),
        (["$1,200.50", "-$3", "$-4", "($5.00)", "$ (6)", "7"], [1200.5, -3, -4, -5, -6, 7]),
        (["1.200,50 €", "3€"], [1200.5, 3]),
        (["1.1%", "-7 %", "0"], [0.011, -0.07, 0]),
        (["−1.5", "2.5-", "(3)", "４．５"], [-1.5, -2.5, -3, 4.5]),
        (["TRUE", "false", "1"], [1, 0, 1]),
        (["9007199254740992", "1e22"], [2**53, 1e22]),
    ],
)
def test_spellings(tmp_path, cells, values):
    table = column_of(tmp_path, cells)
    assert table.holds_numbers("x")
    assert table.numbers("x").tolist() == values


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["5", "1.234"], "'1.234' is ambiguous. Use --decimal point to read it as 1.234, or --decimal comma .* 1234"),
        (["5", "1,234"], "'1,234' is ambiguous. Use --decimal point to read it as 1234"),
        (["1.5", "2,5"], "'2,5' is not a number if the decimal mark is a point"),
        (["1,5", "2.5"], "'2.5' is not a number if the decimal mark is a comma"),
        (["1", "about 2", "3", "?"], r"'about 2' is not a number.* --na .* also has '\?'"),
        (["1", "1,2,3"], "not a number"),
        (["1", "1 2"], "not a number"),
        (["1", "5²"], "not a number"),
        (["1", "(-2)"], "not a number"),
        (["1", "NaN"], "not a finite number"),
        (["1", "-Infinity"], "not a finite number"),
        (["1", "1e999"], "not a finite number"),
        (["1", "9007199254740993"], r"beyond 2\*\*53"),
        (["1", "9,007,199,254,740,993"], r"beyond 2\*\*53"),
        (["5%", "5"], "among values in %"),
        (["$5", "€5"], r"among values in \$"),
    ],
)
def test_a_doubtful_number_is_refused_with_its_place(tmp_path, cells, message):
    table = column_of(tmp_path, cells)
    assert table.holds_numbers("x")
    with pytest.raises(InputError, match=f"data.csv, row 3, column 'x': .*{message}"):
        table.numbers("x")


def test_what_settles_an_ambiguous_number(tmp_path):
    assert column_of(tmp_path, ["1.234"], decimal="comma").numbers("x").tolist() == [1234]
    assert column_of(tmp_path, ["1.234"], decimal="point").numbers("x").tolist() == [1.234]
    assert table_of(tmp_path, "x,y\n1.234,a\n").numbers("x").tolist() == [1.234]
    for text in ("x;y\n1.234;0,5\n", 'x,y\n1.234,"0,5"\n'):
        table = table_of(tmp_path, text)
        assert table.numbers("x").tolist() == [1234]
        assert "as in other columns" in table.source.notes[0]
    with pytest.raises(InputError, match="ambiguous"):
        table_of(tmp_path, 'x,y\n"1,234",a\n').numbers("x")
    with pytest.raises(InputError, match="as --decimal says"):
        column_of(tmp_path, ["1.5"], decimal="comma").numbers("x")


def test_evidence_far_down_a_column_counts(tmp_path):
    assert column_of(tmp_path, ["1.234"] * 600 + ["0,5"]).numbers("x")[0] == 1234


def test_chunks_keep_the_decimal_mark(tmp_path):
    column_of(tmp_path, ["0,5", "1.234"])
    assert [chunk.numbers("x")[0] for chunk in read_chunks(tmp_path / "data.csv", rows=1)] == [0.5, 1234]


def test_columns_of_words_are_not_numbers(tmp_path):
    assert not column_of(tmp_path, ["25-34", "35-44", "<25", "8888"]).holds_numbers("x")
    assert not column_of(tmp_path, ["", ""]).holds_numbers("x")


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), max_size=8), st.sampled_from(".,"))
def test_floats_are_read_back_exactly(tmp_path_factory, values, mark):
    values = [0.5, *values]
    table = column_of(tmp_path_factory.getbasetemp(), [repr(value).replace(".", mark) for value in values])
    assert table.numbers("x").tolist() == values


def test_plain_numbers_cannot_follow_percentages_in_a_later_chunk(tmp_path):
    (tmp_path / "data.csv").write_text("id,x\na,5%\nb,0\nc,7\n")
    first, zero, plain = read_chunks(tmp_path / "data.csv", rows=1)
    assert (first.numbers("x")[0], zero.numbers("x")[0]) == (0.05, 0)
    with pytest.raises(InputError, match="row 4, column 'x': '7' is among values in %"):
        plain.numbers("x")
