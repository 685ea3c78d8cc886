"""The boundary where arrays, lists and Series become finite float64 numbers. Nothing is rounded silently."""

import math
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from verifier.core.arithmetic.numbers import Numbers
from verifier.exceptions import InputError
from verifier.tables.text import quote

LARGEST_INTEGER = 2**53
_WORTH_BLAS = 1 << 22  # cells. Once woken, its threads spin for a tenth of a second on the cores that ours need next

# Names the cell at a position in the flattened array, for a message.
Place = Callable[[int], str]


def to_numbers(data: object, what: str) -> Numbers:
    """One number a row (labels, weights, per-row deltas) from an array, list or Series called `what`."""
    return array_numbers(to_vector(data, what), row_place(what))


def row_place(what: str, column: str | None = None) -> Place:
    """Names the cells of one column of an argument."""
    suffix = "" if column is None else f", column {quote(column)}"
    return lambda row: f"{what}, row {row} (from 0){suffix}"


def to_array(data: object, what: str) -> NDArray[Any]:
    """Any array-like as a NumPy array. Lists keep their objects, since NumPy would round or retype a mixed one."""
    if isinstance(data, np.ma.MaskedArray):
        if data.dtype.kind in "mM":  # As objects, these would be bare ticks.
            return np.where(data.mask, np.array("NaT", data.dtype), data.data)
        return np.where(data.mask, np.array(None), data.data) if data.mask.any() else data.data
    if isinstance(data, pd.Series | pd.Index):
        keeps_type = isinstance(data.dtype, np.dtype) or not data.isna().any()
        return data.to_numpy() if keeps_type else data.to_numpy(dtype=object)
    if hasattr(data, "toarray"):
        data = data.toarray()
    if hasattr(data, "__array__"):
        return np.asarray(data)
    try:
        return np.array(data, dtype=object)
    except ValueError:
        raise InputError(f"{what} has rows of different shapes. Give every row the same number of values.") from None


def to_vector(data: object, what: str) -> NDArray[Any]:
    """A one-dimensional array. A table of one column counts as one."""
    array = to_array(data, what)
    if array.ndim == 2 and array.shape[1] == 1:
        return array[:, 0]
    if array.ndim != 1:
        found = f"has shape {array.shape}" if array.ndim else f"is {quote(data)}"
        raise InputError(f"{what} {found}. Give one value a row, as a list, array or Series.")
    return array


def array_numbers(array: NDArray[Any], place: Place) -> Numbers:
    """An array of any shape as numbers. A C-contiguous float64 array is checked in one pass and not copied."""
    kind = array.dtype.kind
    if kind not in "biuf":
        return _object_numbers(array, place)
    if kind in "iu" and array.size and max(int(array.max()), -int(array.min())) > LARGEST_INTEGER:
        position = next(i for i, value in enumerate(array.flat) if abs(int(value)) > LARGEST_INTEGER)
        raise _too_large(place(position), array.flat[position])
    with np.errstate(all="ignore"):
        values = np.require(array, np.float64, ["C", "A"])
        flat = values.reshape(-1)
        # One pass: a sum of squares is finite only if every term is. Overflow just leads to the slower look.
        squares = flat @ flat if flat.size > _WORTH_BLAS else np.einsum("i,i", flat, flat)
        surely_finite = math.isfinite(squares)
    if not surely_finite and not (finite := np.isfinite(flat)).all():
        position = int(finite.argmin())
        raise not_finite(place(position), flat[position])
    if array.dtype.itemsize > 8 and (rounded := values != array).any():
        raise InputError(
            f"{place(int(rounded.argmax()))}: a float64 cannot hold this {array.dtype} value. "
            "Convert the array with .astype(float), or pass Fractions."
        )
    return Numbers(values)


def is_number(value: object) -> bool:
    """Whether a Python or NumPy object is a real number or a boolean."""
    real = int | float | Fraction | Decimal | np.integer | np.floating | np.bool_
    return isinstance(value, real) and not isinstance(value, np.timedelta64)


def _object_numbers(array: NDArray[Any], place: Place) -> Numbers:
    cells = list(array.flat)
    types = set(map(type, cells))
    if types <= {float, np.float64, bool}:
        return array_numbers(np.array(cells, dtype=np.float64).reshape(array.shape), place)
    floats = [_nearest_float(cell, place, position) for position, cell in enumerate(cells)]
    values = np.array(floats, dtype=np.float64).reshape(array.shape)
    if not any(issubclass(kind, Fraction | Decimal) for kind in types):
        return Numbers(values)
    exact = [
        Fraction(cell if isinstance(cell, Fraction | Decimal) else repr(value))
        for cell, value in zip(cells, floats, strict=True)
    ]
    return Numbers(values, np.array(exact, dtype=object).reshape(array.shape))


def _nearest_float(cell: Any, place: Place, position: int) -> float:
    if cell is None or cell is pd.NA or cell is pd.NaT:
        raise InputError(f"{place(position)}: the value is missing. Fill it in, or leave the row out.")
    if not is_number(cell):
        kind = "text" if isinstance(cell, str) else f"a {type(cell).__name__}"
        raise InputError(f"{place(position)}: {quote(cell)} is {kind}, not a number. Convert it to a real number.")
    if isinstance(cell, int | np.integer) and abs(int(cell)) > LARGEST_INTEGER:
        raise _too_large(place(position), cell)
    if isinstance(cell, Decimal) and not cell.is_finite():
        raise not_finite(place(position), cell)
    try:
        value = float(cell)
    except OverflowError:
        value = math.inf
    if isinstance(cell, Fraction | Decimal) and (math.isinf(value) or (value == 0 and cell != 0)):
        raise InputError(f"{place(position)}: the value is outside the range of a float64. Rescale the column.")
    if not math.isfinite(value):
        raise not_finite(place(position), value)
    return value


def not_finite(place: str, value: object) -> InputError:
    return InputError(f"{place}: {value} is not a finite number. Replace it, or leave the row out.")


def _too_large(place: str, value: object) -> InputError:
    return InputError(f"{place}: {beyond_float64(f'{Decimal(value):.20g}' if isinstance(value, int) else value)}")


def beyond_float64(integer: object) -> str:
    remedy = "Rescale the column, or leave it out if it holds ids."
    return f"the integer {integer} is beyond 2**53, so a float64 would round it. {remedy}"
