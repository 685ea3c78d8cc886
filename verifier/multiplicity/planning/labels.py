"""Labels that come after the fit, read as the model's own classes."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from verifier.exceptions import InputError
from verifier.multiplicity.distinct import Indices
from verifier.tables.categories import plain_number, value_key
from verifier.tables.classes import Classes
from verifier.tables.text import listing, quote


def class_places(classes: Classes, values: Sequence[object], place: Callable[[int], str]) -> Indices:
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
    return {"false": 0, "true": 1}.get(key, plain_number(key))
