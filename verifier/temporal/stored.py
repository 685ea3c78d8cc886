"""The JSON of `verifier audit` and `verifier suspects`: how values are written in it, and reading it back."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import is_dataclass
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from verifier.exceptions import InputError
from verifier.temporal.accuracy import Change
from verifier.temporal.pairs import Share

SCHEMA = 1
MAX_DOCUMENT_BYTES = 2**31

Document = dict[str, Any]

# Any other dataclass is written as its own fields.
_WRITTEN_FIELDS: dict[type, tuple[str, ...]] = {
    Share: ("count", "total", "rate"),
    Change: ("earlier", "later", "label", "before", "after", "drift", "change_rate"),
}


def fields(holder: object, *names: str) -> Document:
    return {name: plain(getattr(holder, name)) for name in names}


def plain(value: Any) -> Any:
    """The value as JSON data. A rate is a fraction in text, such as "3/10", or null where it is undefined."""
    if type(value) is Fraction:
        return str(value)
    if isinstance(value, tuple | list):
        return list(map(plain, value))
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if is_dataclass(value):
        return fields(value, *_WRITTEN_FIELDS.get(type(value), vars(value)))
    return value.tolist() if isinstance(value, np.ndarray) else value


def load_document(source: object, kind: str) -> tuple[Mapping[str, Any], str]:
    """The document at a path or in a mapping, and its name for messages. `kind` is the command that writes it."""
    name, document = f"the {kind}", source
    remedy = f"Write it with `verifier {kind} ... --output {kind}.json`."
    if isinstance(source, str | PathLike):
        name, path = str(source), Path(source)
        try:
            if path.stat().st_size > MAX_DOCUMENT_BYTES:
                raise InputError(f"{name} is larger than {MAX_DOCUMENT_BYTES >> 30} GB, the limit. {remedy}")
            data = path.read_bytes()
        except OSError as error:
            raise InputError(f"{name} cannot be read: {error.strerror}. Check the path.") from None
        try:
            document = json.loads(data)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{name} is not JSON ({error}). {remedy}") from None
    if not isinstance(document, Mapping) or document.get("kind") != kind or type(document.get("schema")) is not int:
        raise InputError(f"{name} is not the JSON output of `verifier {kind}`. {remedy}")
    if document["schema"] != SCHEMA:
        raise InputError(f"{name} has schema {document['schema']}, and this version reads {SCHEMA}. Upgrade verifier.")
    return document, name


@contextmanager
def fields_of(name: str, kind: str) -> Iterator[None]:
    """Turns a missing or mistyped field of a document into an `InputError`."""
    try:
        yield
    except (KeyError, TypeError, ValueError, IndexError) as error:
        problem = f"the field {error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"{name} is damaged: {problem}. Run `verifier {kind}` again.") from None
