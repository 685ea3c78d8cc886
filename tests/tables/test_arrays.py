"""Arrays and data frames as numbers, one-hot columns and classes."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse

from verifier import InputError
from verifier.tables.classes import to_classes
from verifier.tables.encoding import Encoding
from verifier.tables.numbers import to_numbers

ROWS = [[1, 0], [0, 1], [1, 1]]


@pytest.mark.parametrize(
    "data",
    [
        ROWS,
        np.array(ROWS),
        np.array(ROWS, dtype=bool),
        np.array(ROWS, dtype=np.float32),
        np.array(ROWS, dtype=">f8"),
        np.array(ROWS, dtype=object),
        np.asfortranarray(ROWS, dtype=float),
        np.ma.masked_array(ROWS),
        scipy.sparse.csr_array(ROWS),
        scipy.sparse.dok_matrix(np.array(ROWS)),
        pd.DataFrame(ROWS),
        pd.DataFrame(ROWS, dtype="Int64"),
        pd.DataFrame(ROWS, dtype="boolean"),
        pd.DataFrame(ROWS, dtype="float64[pyarrow]"),
        pd.DataFrame(ROWS).astype(pd.SparseDtype(float, 0)),
        pa.table({"a": [1, 0, 1], "b": [0, 1, 1]}),
        {"a": [1, 0, 1], "b": [False, True, True]},
        [{"a": a, "b": b} for a, b in ROWS],
    ],
    ids=lambda data: type(data).__name__,
)
def test_every_container_gives_the_same_numbers(data):
    encoding, encoded = Encoding.learn(data)
    values = encoded.numbers.values
    assert values.tolist() == ROWS
    assert values.dtype == np.float64
    assert values.flags.c_contiguous
    assert encoded.numbers.fractions is None
    assert encoding.is_number.all()


def test_a_float64_array_is_not_copied_even_when_its_squares_overflow():
    array = np.full((4, 3), 1e300)
    encoding, encoded = Encoding.learn(array)
    assert encoded.numbers.values is array
    assert encoding.encode(array).numbers.values is array


def test_a_float32_is_widened_exactly():
    assert Fraction(to_numbers(np.float32([0.1]), "y").values[0]) == Fraction(13421773, 2**27)


@pytest.mark.parametrize("wrap", [list, pd.DataFrame])
def test_fractions_stay_exact_and_floats_beside_them_mean_their_decimals(wrap):
    _, encoded = Encoding.learn(wrap([[Fraction(1, 3), 0.1], [Decimal("1.00000000000000000001"), 2]]))
    assert encoded.numbers.fractions.tolist() == [[Fraction(1, 3), Fraction(1, 10)], [1 + Fraction(1, 10**20), 2]]
    assert encoded.numbers.values.tolist() == [[1 / 3, 0.1], [1.0, 2.0]]


@pytest.mark.parametrize("wrap", [list, np.array, pd.DataFrame])
@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (np.nan, "not a finite number|missing"),
        (-np.inf, "not a finite number"),
        (2**53 + 1, r"beyond 2\*\*53"),
        (-(2**63), r"beyond 2\*\*53"),
        (None, "missing|not a finite number"),
        (Decimal("1e999999999"), "outside the range"),
    ],
)
def test_a_bad_cell_is_refused_with_its_row_and_column(wrap, value, cause):
    with pytest.raises(InputError, match=rf"X, row 2 \(from 0\), column 'x?1': .*({cause})"):
        Encoding.learn(wrap([[1, 2], [3, 4], [5, value]]))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ([0.5, 2**53 + 1], r"row 1 .* beyond 2\*\*53"),
        (pd.Series([1, None], dtype="Int64"), "row 1 .* missing"),
        (np.ma.masked_array([1.0, 2.0], [False, True]), "row 1 .* missing"),
        ([1, "2"], "row 1 .* is text"),
        (np.array([1j]), "complex"),
        (np.array([5], dtype="timedelta64[s]"), "timedelta"),
        (np.ones((2, 2)), "shape"),
        (3, "one value a row"),
    ],
)
def test_a_vector_is_never_rounded_or_retyped(data, cause):
    with pytest.raises(InputError, match=cause):
        to_numbers(data, "weights")


def test_the_largest_exact_integer_is_accepted():
    assert to_numbers(np.array([2**53, -(2**53)]), "y").values.tolist() == [2**53, -(2**53)]


def test_text_is_one_hot_in_any_case_and_frames_match_by_name():
    train = pd.DataFrame({"Race": ["white", "Black", " black", "Black"], "age": [1, 2, 3, 4]})
    encoding, encoded = Encoding.learn(train)
    assert encoding.names == ("Race=Black", "Race=white", "age")
    assert encoding.is_number.tolist() == [False, False, True]
    assert encoded.numbers.values.tolist() == [[0, 1, 1], [1, 0, 2], [1, 0, 3], [1, 0, 4]]
    assert encoding.notes == ("X, column 'Race': read ' black' as 'Black'.",)
    new = encoding.encode(pd.DataFrame({"extra": [None] * 2, "AGE ": [7, 8], "race": ["WHITE", "Asian"]}))
    assert new.numbers.values.tolist() == [[0, 1, 7], [0, 0, 8]]
    assert new.unseen == {1: "Race is 'Asian', a category never seen in training"}


def test_declared_categories_sort_as_numbers_and_unused_ones_are_dropped():
    frame = pd.DataFrame({"code": [10.0, 2.0], "kind": pd.Categorical(["b", "a"], categories=["c", "b", "a"])})
    encoding, _ = Encoding.learn(frame, categorical=["CODE"])
    assert encoding.names == ("code=2", "code=10", "kind=a", "kind=b")
    assert encoding.encode({"code": "10", "kind": "a"}).numbers.values.tolist() == [[0, 1, 1, 0]]


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        ([1.5, 2, "Exempt"], "row 2 .*'Exempt' is a word in a column of numbers"),
        (["1.5", "2", "Exempt"], "row 2 .*'Exempt' is a word in a column of numbers"),
        (["1", "2", "3"], "number stored as text"),
        (["a", " ", "b"], "row 1 .* missing"),
        (pd.to_datetime(["2020-01-01"] * 3), "Timestamp"),
        ([[1], [2], [3]], "several values"),
        ([f"id{number}" for number in range(50_000)], "50,000 different values"),
    ],
)
def test_a_doubtful_column_is_not_made_one_hot(column, cause):
    with pytest.raises(InputError, match=cause):
        Encoding.learn(pd.DataFrame({"x": column}))


def test_shapes():
    assert Encoding.learn(np.empty((3, 0)))[1].numbers.values.shape == (3, 0)
    assert Encoding.learn([1, 2, 3])[0].encode([4, 5]).numbers.values.tolist() == [[4], [5]]
    frame = pd.DataFrame({"a": [1, 2], "b": ["u", "v"]})
    encoding, _ = Encoding.learn(frame)
    assert encoding.encode(frame.iloc[1]).numbers.values.tolist() == [[2, 0, 1]]
    assert encoding.encode([2, "v"]).numbers.values.tolist() == [[2, 0, 1]]
    assert encoding.encode(frame.iloc[:0]).numbers.values.shape == (0, 3)
    for data, cause in [
        (np.ones((1, 3)), "3 columns, but the model was fitted on 2"),
        (frame[["a"]], "no column 'b'"),
        ([[1, "u"], [2]], "different lengths"),
        (scipy.sparse.csr_array((10, 10**6)), "limit"),
    ]:
        with pytest.raises(InputError, match=cause):
            encoding.encode(data)


@pytest.mark.parametrize(
    ("labels", "positive", "names", "index", "oriented"),
    [
        ([1.0, 0.0], None, ("0", "1"), [1, 0], True),
        (["+1", "-1"], None, ("-1", "+1"), [1, 0], True),
        (np.array([True, False]), 0, ("True", "False"), [0, 1], True),
        (["10", "9"], None, ("9", "10"), [1, 0], False),
        (["approved", "Denied", "denied ", "Denied"], None, ("approved", "Denied"), [0, 1, 1, 1], False),
        (["approved", "denied"], " APPROVED", ("denied", "approved"), [1, 0], True),
        (pd.Series([2, 1], dtype="category"), "1", ("2", "1"), [0, 1], True),
        ([1, 1], None, ("0", "1"), [1, 1], True),
        ([-1], None, ("-1", "1"), [0], True),
        ([False], None, ("False", "True"), [0], True),
        (["c", "a", "b"], None, ("a", "b", "c"), [2, 0, 1], False),
    ],
)
def test_classes(labels, positive, names, index, oriented):
    classes = to_classes(labels, positive=positive)
    assert (classes.names, classes.index.tolist(), classes.oriented) == (names, index, oriented)


@pytest.mark.parametrize(
    ("labels", "positive", "cause"),
    [
        (["yes", "yes"], None, "only one class"),
        ([0, 1], "yes", "'yes' is not in y"),
        ([0, 1, 2], 1, "3 classes"),
        ([0.5, 1.5, 2.5], None, "amounts"),
        ([0, np.nan], None, "row 1"),
        ([0, np.inf], None, "row 1"),
        ([], None, "empty"),
    ],
)
def test_labels_that_are_not_classes(labels, positive, cause):
    with pytest.raises(InputError, match=cause):
        to_classes(labels, positive=positive)
