"""A stored list of suspects, matched to the rows of a training table."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from verifier.exceptions import InputError
from verifier.tables.categories import BOOLEAN_CODES, value_key
from verifier.tables.reading import read_table
from verifier.tables.table import Table
from verifier.tables.text import count, quote
from verifier.temporal.stored import fields_of, load_document
from verifier.temporal.suspects import fingerprint

_AGAIN = "Run `verifier suspects` on this table again, with the same --id."


@dataclass(frozen=True)
class _Listed:
    """`places` has each suspect's row in the table, or None. `given` is the label that it had, if the list says."""

    ids: list[str]
    places: list[int | None]
    given: list[str] | None


def suspect_rows(path: Path, table: Table, label: str, id: str | None) -> NDArray[np.bool_]:
    """Which rows of the whole training table are listed. A list that was made from other rows is refused.

    JSON is matched by its id column, or else by position if the labels are in the same order. Any other file is a
    table with a column `id` (or the training table's id column), such as the CSV output cut down by hand.
    """
    listed = _from_json(path, table, label) if path.suffix.lower() == ".json" else _from_table(path, table, id)
    if not listed.ids:
        raise InputError(f"{path} lists no suspects, so no label could be wrong. Leave out --suspects.")
    found = [index for index, place in enumerate(listed.places) if place is not None]
    if absent := len(listed.ids) - len(found):
        first = quote(listed.ids[listed.places.index(None)])
        if not found:
            raise InputError(f"{table.source.name} has none of the ids in {path}, such as {first}. {_AGAIN}")
        table.source.note(f"{table.source.name} lacks {count(absent, 'suspect')} in {path}, such as {first}.")
    places = [place for place in listed.places if place is not None]
    if listed.given is not None:
        labels = table.text(label, allow_empty=True)
        for index, place in zip(found, places, strict=True):
            if _label_key(labels[place]) != _label_key(listed.given[index]):
                problem = f"the label is {quote(labels[place])}, but {path} says {quote(listed.given[index])}."
                raise table.error(place, label, f"{problem} {_AGAIN}")
    return np.isin(np.arange(len(table)), places)


def order_fingerprint(table: Table, label: str) -> str:
    codes, texts = table.distinct(label, allow_empty=True)
    keys, merged = np.unique([value_key(text) for text in texts], return_inverse=True)
    return fingerprint(keys.tolist(), merged[codes])


def _from_json(path: Path, table: Table, label: str) -> _Listed:
    document, name = load_document(path, "suspects")
    with fields_of(name, "suspects"):
        ids, given = ([str(row[field]) for row in document["suspects"]] for field in ("id", "given"))
        rows = [row["row"] for row in document["suspects"]]
        column, digest = document.get("id_column"), document["labels_sha256"]
    if isinstance(column, str) and table.has(column):
        return _Listed(ids, _places(ids, table, column), given)
    if digest != order_fingerprint(table, label):
        raise InputError(
            f"{name} was made from other labels than {table.title(label)}, or from rows in another order, and has no "
            "unique ids to match by. Run `verifier suspects` on this table again."
        )
    return _Listed(ids, [row if type(row) is int and 0 <= row < len(table) else None for row in rows], given)


def _from_table(path: Path, table: Table, id: str | None) -> _Listed:
    listed = read_table(path, replace(table.source.options, sheet=None, na=()), expect=["id", id])
    ids = listed.text(id if id is not None and listed.has(id) else "id").tolist()
    given = listed.text("given").tolist() if listed.has("given") else None
    places = _places(ids, table, id)
    if listed.has("row") and listed.has("suggested"):
        # Our own CSV does not say what its ids are, and row numbers may pass for ids, or ids for row numbers.
        rows = listed.numbers("row")
        may_be_counted = all(value_key(text) == value_key(row + 1) for text, row in zip(ids, rows, strict=True))
        if (id is None or may_be_counted) and places != rows.tolist():
            raise InputError(
                f"{path} may have been made with another --id than this command's. Give both commands the same --id, "
                "and save the suspects as JSON, which records it."
            )
    return _Listed(ids, places, given)


def _places(ids: list[str], table: Table, column: str | None) -> list[int | None]:
    """An id matches as typed or, failing that, in another letter case or with the apostrophe of CSV output."""
    filled = np.arange(len(table)) if column is None else np.flatnonzero(~table.missing(column))
    exact = dict(zip(table.take(filled).ids(column).tolist(), filled.tolist(), strict=True))
    loose = {} if exact.keys() >= set(ids) else {value_key(text): place for text, place in exact.items()}
    return [exact.get(id, loose.get(value_key(id.removeprefix("'")))) for id in ids]


def _label_key(text: str) -> str:
    key = value_key(text.removeprefix("'"))
    return BOOLEAN_CODES.get(key, key)
