"""A column as a few distinct values: spellings that differ only in letter case or spaces are one value."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from verifier.exceptions import InputError
from verifier.tables.numbers import Place, not_finite
from verifier.tables.text import fold, listing, quote, tidy

_PLAIN_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,3})?")
BOOLEAN_CODES = {"false": "0", "true": "1"}
_MOST_DIGITS = 80
_SENTENCE_MARKS = ".,;:!。"
_WHOLE_AS_FLOAT = re.compile(r"(-?[0-9]+)\.0+")


@dataclass(frozen=True)
class Categories:
    """The distinct values of a column, sorted with numbers first and as numbers. Each has its commonest spelling."""

    values: tuple[object, ...]
    names: tuple[str, ...]
    index: NDArray[np.intp]
    notes: tuple[str, ...]


def value_text(value: object) -> str:
    """A value as a person would write it: 1.0 is `1`."""
    if isinstance(value, float | np.floating):
        number = float(value)
        return str(int(number)) if number.is_integer() and abs(number) < 1e16 else repr(number)
    if isinstance(value, Decimal) and "E" in str(value) and abs(value.adjusted()) < _MOST_DIGITS:
        return format(value, "f") if value else "0"
    return tidy(value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value))


def value_key(value: object) -> str:
    """Equal for values that are one category. `1.0` is `1`, but the codes `01` and `1.10` are not `1` and `1.1`."""
    key = fold(value_text(value))
    whole = _WHOLE_AS_FLOAT.fullmatch(key)
    return whole[1] if whole else key


def plain_number(text: str) -> Decimal | None:
    """The number that the text spells as a program would write it, if any."""
    return Decimal(text) if _PLAIN_NUMBER.fullmatch(text) else None


def sort_key(name: str) -> tuple[bool, Decimal, str]:
    """Numbers in numeric order, then words in alphabetical order whatever their case."""
    number = plain_number(name)
    return number is None, number or Decimal(0), fold(name)


def mostly_numbers(looks_numeric: Sequence[bool] | NDArray[np.bool_], counts: NDArray[np.intp]) -> bool:
    """Whether numbers make up half of a column's rows or of its distinct values, so that its words are strays."""
    numeric = np.asarray(looks_numeric, dtype=bool)
    return bool(numeric.any() and (2 * numeric.sum() >= len(numeric) or 2 * counts[numeric].sum() >= counts.sum()))


def distinct(
    column: "NDArray[Any] | pd.Series[Any]", place: Place, *, allow_blank: bool = False
) -> tuple[NDArray[np.intp], list[Any]]:
    """Each row's code, and the values that the codes stand for. A missing value is an error, or "" if allowed."""
    if isinstance(column.dtype, pd.ArrowDtype) and pa.types.is_nested(column.dtype.pyarrow_dtype):
        column = column.astype(object)  # Arrow cannot compare such cells.
    try:
        codes, uniques = pd.factorize(column)
    except TypeError:
        row = next(row for row, value in enumerate(column) if not pd.api.types.is_hashable(value))
        raise InputError(f"{place(row)}: the cell holds several values. Give one number or word a cell.") from None
    values = [_python_value(value) for value in uniques]
    blank = [code for code, value in enumerate(values) if isinstance(value, str) and not value.strip()]
    if (missing := np.isin(codes, [-1, *blank])).any():
        if not allow_blank:
            raise InputError(f"{place(int(missing.argmax()))}: the value is missing. Fill it in, or leave the row out.")
        codes, values = np.where(missing, len(values), codes), [*values, ""]
    for code, value in enumerate(values):
        if isinstance(value, float | Decimal) and not Decimal(value).is_finite():
            raise not_finite(place(int((codes == code).argmax())), value)
    return codes, values


def _python_value(value: object) -> object:
    """NumPy's own conversion gives bare ticks for moments and durations in nanoseconds."""
    if isinstance(value, np.timedelta64):
        return value if np.datetime_data(value.dtype)[0] in ("Y", "M") else pd.Timedelta(value)
    if isinstance(value, np.datetime64):
        return pd.Timestamp(value)
    return value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value


def merge(codes: NDArray[np.intp], values: Sequence[object], what: str) -> Categories:
    """Joins the values that differ only in spelling. The notes, which begin with `what`, say which."""
    counts = np.bincount(codes, minlength=len(values))
    spellings: dict[str, list[int]] = {}
    for code in np.argsort(-counts, kind="stable").tolist():
        if counts[code]:
            spellings.setdefault(value_key(values[code]), []).append(code)
    groups = sorted(spellings.values(), key=lambda group: _value_order(values[group[0]]))
    position = np.zeros(len(values), dtype=np.intp)
    for place, group in enumerate(groups):
        position[group] = place
    names = tuple(value_text(values[group[0]]) for group in groups)
    merged = [
        f"{listing((values[code] for code in group if values[code] != name), 4)} as {quote(name)}"
        for group, name in zip(groups, names, strict=True)
        if len(group) > 1
    ]
    more = f"; and {len(merged) - 5:,} more like these" if len(merged) > 5 else ""
    notes: tuple[str, ...] = (f"{what}: read {'; '.join(merged[:5])}{more}.",) if merged else ()
    if slip := stray_punctuation(names):
        notes = (*notes, f"{what}: {quote(slip[0])} and {quote(slip[1])} are read as different values.")
    return Categories(tuple(values[group[0]] for group in groups), names, position[codes], notes)


def stray_punctuation(names: Sequence[str]) -> tuple[str, str] | None:
    """The first name that is another with punctuation after it, such as `approved.`, and that other."""
    marked = [name for name in names if name.endswith(tuple(_SENTENCE_MARKS))]
    spelling = {fold(name): name for name in names if name} if marked else {}
    pairs = ((name, spelling.get(fold(name.rstrip(_SENTENCE_MARKS)))) for name in marked)
    return next(((name, other) for name, other in pairs if other), None)


def _value_order(value: object) -> tuple[bool, Decimal | Fraction, str]:
    return (False, value, "") if isinstance(value, Fraction) else sort_key(value_text(value))
