"""Whether a certificate's tables are what its original files say.

Equal hashes would not show that, since a forger can record the true hash beside an altered table. So each file is read
again, and every cell is compared.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from verifier.certificate.cells import named_cells
from verifier.certificate.check import Certificate, Rejected, at, need, quote
from verifier.certificate.originals import (
    DROP_EMPTY,
    OWN_COLUMNS,
    category_cells,
    decision_cells,
    numeric_cells,
    sha256_of,
)
from verifier.exceptions import InputError
from verifier.tables.classes import to_classes
from verifier.tables.features import class_labels, complete_rows
from verifier.tables.reading import read_table
from verifier.tables.source import ReadOptions
from verifier.tables.table import Table
from verifier.tables.text import count


def compare(certificate: Certificate, role: str, path: Path) -> str:
    """For an accepted certificate and the role "train" or "decisions": a sentence, or else `Rejected`."""
    recorded = certificate.top["sources"][role]
    if recorded is None:
        raise InputError(
            f"The certificate names no source file for {role}.csv, so there is nothing to compare. Leave out --{role}."
        )
    digest = sha256_of(path)
    with at(f"{role}.csv does not match {quote(str(path))}"):
        try:
            rows = _Comparison(certificate).train(path) if role == "train" else _Comparison(certificate).decisions(path)
        except InputError as error:
            raise Rejected(str(error)) from None
        need(digest == recorded["sha256"], "the cells in use are the same, but the file's SHA-256 is another")
    return f"{role}.csv matches {quote(str(path))}: {rows}."


class _Comparison:
    def __init__(self, certificate: Certificate) -> None:
        self._certificate, self._model = certificate, certificate.top["model"]
        self._options: dict[str, list[str]] = certificate.top["sources"]["options"]
        self._id = self._option("id")

    def _option(self, name: str) -> str | None:
        return next(iter(self._options.get(name, ())), None)

    def _read(self, path: Path, sheet: str | None, expect: Sequence[str | None]) -> Table:
        decimal: Any = self._option("decimal")
        need(decimal in (None, "point", "comma"), f"the decimal mark cannot be {quote(decimal)}")
        na = tuple(self._options.get("na", ()))
        return read_table(path, ReadOptions(self._option("encoding") or "utf-8", sheet, decimal, na), expect=expect)

    def train(self, path: Path) -> str:
        held, model = self._certificate.train, self._model
        expect = [model["label"], self._id, model["weight"], *self._certificate.model.levels]
        whole = self._read(path, self._option("sheet"), expect)
        table = complete_rows(whole, self._options.get(DROP_EMPTY, ()), drop=True)
        need(len(table) == held.rows, f"it has {count(held.rows, 'row')}, and the file has {len(table):,}")
        # A list of suspects or of verified labels is no part of the file. The data itself is never excused.
        data = {model["label"], model["weight"], *self._certificate.model.levels}
        declared = set(self._options.get(OWN_COLUMNS, ())) - data
        own = [name for name in held.columns if name in declared and not table.has(name)]
        for name in [name for name in held.columns if name not in own]:
            self._require_equal(name, held.columns[name], table, np.arange(held.rows))
        left_out = f", leaving out {len(whole) - len(table):,} with an empty cell" * (len(whole) > len(table))
        added = f"; NOT from the file, and only the writer's word: {', '.join(map(quote, own))}" * bool(own)
        return count(held.rows, "row") + left_out + added

    def decisions(self, path: Path) -> str:
        held, question, levels = (
            self._certificate.decisions,
            self._certificate.top["question"],
            self._certificate.model.levels,
        )
        whole = self._read(path, self._option("decisions sheet") or self._option("sheet"), [*levels, self._id])
        table = complete_rows(whole, [*levels, *filter(None, [self._id])], drop=DROP_EMPTY in self._options)
        ids = held.columns[question["id"]]
        place_of = {text: place for place, text in enumerate(table.ids(self._id))}
        for text in ids:
            need(text in place_of, f"the file has no decision with the id {quote(text)}")
        need(question["contrasts"] is None or ids == list(place_of), "a mean needs all of the file's rows, in order")
        places = np.array([place_of[text] for text in ids], dtype=np.intp)
        conditioned = {condition["column"] for condition in _conditions(question["contrasts"])}
        for name, cells in held.columns.items():
            if name in levels:
                _require_same(name, cells, decision_cells(table, name, levels[name]), table, places)
            elif name != question["id"] or name in conditioned:
                self._require_equal(name, cells, table, places)
        found_by = "their place in the file" if self._id is None else quote(self._id)
        return f"{held.rows:,} of its {count(len(whole), 'row')}, found by {found_by}"

    def _require_equal(self, name: str, cells: list[str], table: Table, places: Any) -> None:
        """A column read in two ways is in the certificate twice, the second time as `name (2)`."""
        source = name if table.has(name) else re.sub(r" \([0-9]+\)$", "", name)
        _require_same(name, cells, self._reading(name, table, source), table, places)

    def _reading(self, name: str, table: Table, source: str) -> list[str]:
        """The one way to read this column, given what the certificate uses it for."""
        model, top = self._model, self._certificate.top
        conditions = list(_conditions([top["errors"], top["question"]["contrasts"]]))
        if name == model["label"] and model["classes"] is not None:
            classes = to_classes(class_labels(table, source, declared=source in self._options.get("categorical", ())))
            return named_cells(classes.names, classes.index)
        numbers = [
            model["label"],
            model["weight"],
            *(each["column"] for each in conditions if each["type"] == "number"),
        ]
        if name in numbers or self._certificate.model.levels.get(name, ()) is None:
            return numeric_cells(table, source)
        as_text = [*self._certificate.model.levels, *(each["column"] for each in conditions)]
        as_text += [entry["groups"]["column"] for entry in top["errors"] if entry.get("groups")]
        is_id = name not in as_text and self._id is not None and table.has(self._id) and table.find(self._id) == source
        return list(table.ids(source)) if is_id else category_cells(table, source)


def _conditions(node: Any) -> Iterator[dict[str, Any]]:
    """Every condition inside a part of certificate.json."""
    if isinstance(node, dict) and isinstance(node.get("test"), str):
        yield node
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _conditions(child)


def _require_same(name: str, held: list[str], read: list[str], table: Table, places: Any) -> None:
    for cell, place in zip(held, places.tolist(), strict=True):
        if cell != read[place]:
            raise Rejected(
                f"row {table.rows[place]}, column {quote(name)}, is {quote(read[place])} in the file and "
                f"{quote(cell)} in the certificate"
            )
