"""Finds a label by name, whatever its letter case and spaces."""

from collections.abc import Sequence

from verifier.exceptions import InputError
from verifier.tables.categories import value_key
from verifier.tables.text import listing, quote


def find_label(labels: Sequence[str], label: object) -> int:
    keys = [value_key(name) for name in labels]
    if value_key(label) not in keys:
        raise InputError(f"There is no label {quote(label)}. Name one of {listing(labels)}.")
    return keys.index(value_key(label))
