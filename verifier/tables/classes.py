"""Labels as classes, and which of two is positive."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from verifier.exceptions import InputError
from verifier.tables.categories import BOOLEAN_CODES, distinct, merge, plain_number, value_key, value_text
from verifier.tables.numbers import Place, row_place, to_vector
from verifier.tables.text import listing, quote

MAX_CLASSES = 1_000

# (negative, positive) pairs that need no explaining. A lone 1 is taken to come from the first pair that has it.
_CONVENTIONS = (("0", "1"), ("-1", "1"), ("false", "true"))


@dataclass(frozen=True)
class Classes:
    """The user's own label values in sorted order; with two classes, (negative, positive).

    `oriented` says that the positive class is beyond doubt: it was named, or the labels are 0/1, ±1 or booleans.
    """

    values: tuple[object, ...]
    names: tuple[str, ...]
    index: NDArray[np.intp]
    oriented: bool
    notes: tuple[str, ...]


def to_classes(y: object, *, positive: object = None, what: str = "y") -> Classes:
    """The classes in `y`. Labels that are all 0, 1, -1, true or false get the conventional other class."""
    found = merge(*distinct(y if isinstance(y, pd.Series) else to_vector(y, what), row_place(what)), what)
    values, index = list(found.values), found.index
    _refuse_amounts(values, what)
    if not values:
        raise InputError(f"{what} is empty. Give one label for each training row.")
    if len(values) == 1:
        values, place = _with_other_class(values[0], what)
        index = index + place
    keys = tuple(_class_key(value) for value in values)
    if len(set(keys)) < len(keys):
        twins = [value for value, key in zip(values, keys, strict=True) if keys.count(key) > 1]
        raise InputError(f"{what} spells one number in several ways: {listing(twins)}. Use one spelling a class.")
    if positive is not None and class_position(positive, values, what) == 0:
        values, index = values[::-1], 1 - index
    names = tuple(value_text(value) for value in values)
    return Classes(tuple(values), names, index, positive is not None or keys in _CONVENTIONS, found.notes)


def _class_key(value: object) -> str:
    key = value_key(value)
    number = plain_number(key)
    return key if number is None or abs(number) != 1 else str(int(number))


def _refuse_amounts(values: list[object], what: str) -> None:
    fractional = [value for value in values if isinstance(value, float) and not value.is_integer()]
    if len(values) > MAX_CLASSES or (fractional and len(values) > 2):
        reason = f"such as {fractional[0]}" if fractional else f"and the limit is {MAX_CLASSES:,} classes"
        raise InputError(
            f"{what} has {len(values):,} different values, {reason}. "
            'If they are amounts, use task="regression" (--delta on the command line).'
        )


def _with_other_class(value: object, what: str) -> tuple[list[object], int]:
    """The conventional pair that holds the value, in the value's own type, and the value's place in it."""
    key = _class_key(value)
    for pair in _CONVENTIONS:
        if key in pair:
            place = pair.index(key)
            text = pair[1 - place]
            other: object = text if isinstance(value, str) else not value if isinstance(value, bool) else int(text)
            return ([other, value] if place else [value, other]), place
    raise InputError(
        f"{what} has only one class, {quote(value_text(value))}, so the other is unknown. "
        "Include rows of both classes, or code the labels as 0 and 1."
    )


def class_position(positive: object, values: list[object], what: str) -> int:
    names = listing(value_text(value) for value in values)
    if len(values) > 2:
        raise InputError(
            f"{what} has {len(values):,} classes ({names}), and only one of two can be positive. "
            "Correct the labels, or do not name a positive class."
        )
    for place, value in enumerate(values):
        if _class_key(value) == _class_key(positive) or (np.isscalar(positive) and value == positive):
            return place
    raise InputError(f"The positive class {quote(positive)} is not in {what}. Name one of {names}.")


def class_places(classes: Classes, values: Sequence[object], place: Place) -> NDArray[np.int64]:
    """Each value's place among the classes, whatever its letter case or its spelling as a number."""
    by_text = {value_key(value): position for position, value in enumerate(classes.values)}
    by_number = {number: position for key, position in by_text.items() if (number := _number(key)) is not None}
    keys = [value_key(value) for value in values]
    found = np.array([by_text.get(key, by_number.get(_number(key), -1)) for key in keys], dtype=np.int64)
    if (found < 0).any():
        first = int(found.argmin())
        raise InputError(
            f"{place(first)}: {quote(values[first])} is not a class of the model. Give one of {listing(classes.names)}."
        )
    return found


def _number(key: str) -> object:
    return plain_number(BOOLEAN_CODES.get(key, key))
