"""Separators, missing headers and repeated names."""

import pytest

from tests.tables.files import save_workbook, table_of
from verifier import InputError
from verifier.tables.features import choose_features
from verifier.tables.reading import read_table
from verifier.tables.source import ReadOptions

RECORDS = [("id", "city", "y"), ("a", "New  York", "1"), ("b", "Paris", "0")]
NAMES = RECORDS[0]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ('id city y\na "New  York" 1\nb Paris 0\n', {}),
        ('  id  city       y \r\n   a "New  York"\t1\r\n\r\n   b  Paris      0', {"separator": "space"}),
        ("id:city:y\na:New  York:1\nb:Paris:0\n", {"separator": ":"}),
        ('sep=§\nid§city§y\na§"New  York"§1\nb§Paris§0\n', {}),
        ("id,city,y\na,New  York,1\nb,Paris,0\n", {"separator": "space"}),
        ("a,New  York,1\nb,Paris,0\n", {"names": NAMES}),
        ("\na,New  York,1,\nb,Paris,0,\n", {"names": NAMES}),
        ('a "New  York" 1\nb Paris 0\n', {"names": NAMES}),
        ("id,city,y\na,New  York,1\nb,Paris,0\n", {"names": ("id", "city", "age", "y")}),
    ],
)
def test_layouts_of_one_table(tmp_path, text, options):
    assert list(table_of(tmp_path, text, expect=["y"], **options).records()) == RECORDS


def test_spaces_do_not_split_a_single_column(tmp_path):
    assert table_of(tmp_path, "home city\nNew York\n", expect=["home city"]).cell(0, "home city") == "New York"
    with pytest.raises(InputError, match=r"no column 'y'.* --separator space.* --names"):
        table_of(tmp_path, "A11 6 1\nA12 48 2\n", expect=["y"]).find("y")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("x,y\n1,2\n", {"separator": "ab"}, "--separator 'ab' cannot separate cells"),
        ('sep="\nx"y\n', {}, "cannot separate cells"),
        ("1,2\n3,4\n", {"names": NAMES}, "row 1: there are 2 cells, but --names lists 3"),
        ("1,2,3,4\n", {"names": NAMES}, "row 1: there are 4 cells, but --names lists 3"),
        ("5.1,3.5,y\n4.9,3.0,y\n", {}, "row 1: .* no header"),
        ("5.1,3.5\n4.9,3.0\n", {}, "row 1: .* no header"),
        ("a,y\nb,y\na,n\n", {}, "row 1: .* no header"),
    ],
)
def test_an_unclear_layout_is_refused(tmp_path, text, options, message):
    with pytest.raises(InputError, match=message):
        table_of(tmp_path, text, expect=["y"], **options)


@pytest.mark.parametrize("text", ["0,1\n1,0\n0,0\n", "id,1,2\na,1,2\nb,2,1\n", "2019,2020\n1,0\n0,1\n"])
def test_numbers_may_be_names(tmp_path, text):
    assert len(table_of(tmp_path, text, expect=[text.split(",")[0]])) == 2


def test_a_first_case_whose_values_are_also_names_is_kept(tmp_path):
    text = "married,employed,y\nmarried,idle,n\nsingle,employed,y\n"
    assert len(table_of(tmp_path, text, names=("married", "employed", "approved"))) == 3


def test_names_for_a_workbook(tmp_path):
    table = read_table(save_workbook(tmp_path / "a.xlsx", Loans=RECORDS[1:]), ReadOptions(names=NAMES))
    assert (list(table.records()), table.rows.tolist()) == (RECORDS, [1, 2])


def test_unequal_twins_matter_only_if_used(tmp_path):
    table = table_of(tmp_path, "x,n,N,y\n1,0,0,0\n2,1,5,1\n")
    assert choose_features(table, ["y"], [], ["n"]) == ["x"]
    assert next(table.records()) == ("x", "n", "N", "y")
    with pytest.raises(InputError, match="columns 2 and 3 are both named 'n', and their cells differ"):
        table.numbers("n")


def test_names_do_not_hide_the_header_of_a_list_of_checks(tmp_path):
    text = "rank,case,verified_label\n1,7,low\n"
    table = table_of(tmp_path, text, expect=["verified_label"], names=("age", "sector", "income"))
    assert table.text("verified_label").tolist() == ["low"]
