"""The files that a certificate was made from: what it records of them, and their columns as its cells."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from verifier.certificate.cells import Columns, named_cells, number_cells
from verifier.certificate.reading import recorded
from verifier.core.arithmetic.numbers import Numbers
from verifier.core.feature import Feature
from verifier.exceptions import InputError
from verifier.tables.categories import plain_number, value_key, value_text
from verifier.tables.conditions import Condition
from verifier.tables.container import is_saved_model
from verifier.tables.error_scope import ErrorScope
from verifier.tables.fill import BLANK, Fill
from verifier.tables.table import Table
from verifier.tables.text import quote

# Names in `sources.options` that are not command-line options.
DROP_EMPTY = "leave out rows with an empty cell in"
FILL_EMPTY = "fill empty cells in"
FINGERPRINTS = "fingerprints of the data, the model and the errors"
OWN_COLUMNS = "training columns that are not from the file"
ANONYMOUS = "anonymous"


def category_cells(table: Table, name: str) -> list[str]:
    found = table.categories(name, allow_empty=True)
    return named_cells(found.names, found.index)


def numeric_cells(table: Table, name: str) -> list[str]:
    return number_cells(Numbers(table.numbers(name)))


def decision_cells(table: Table, name: str, levels: Sequence[str] | None, fill: Fill | None = None) -> list[str]:
    """A feature of the decisions. A category is spelled as in training, wherever training has it."""
    if levels is None:
        return number_cells(Numbers(fill.numbers(table, name))) if fill else numeric_cells(table, name)
    spelling = {value_key(level): level for level in levels}
    codes, values = table.distinct(name, allow_empty=fill is not None)
    values = [value or BLANK for value in values]
    return named_cells([spelling.get(value_key(value), value_text(value)) for value in values], codes)


@dataclass(frozen=True)
class Originals:
    """The rows in use of each file, and what the command line said about them.

    `options` are recorded, with how each table was read, so that `comparison` can do the same. `scopes` has one entry
    for each error model, and `gap_groups` selects a gap's two groups. If `anonymous`, nothing names a training row.
    """

    train: Table
    label: str
    decisions: Table | None = None
    id: str | None = None
    weight: str | None = None
    scopes: Sequence[ErrorScope] = ()
    gap_groups: Sequence[Sequence[Condition]] = ()
    options: Mapping[str, Sequence[str | None]] = field(default_factory=dict)
    anonymous: bool = False
    fill: Fill | None = None
    limit: str | None = None
    """The column of `decisions` that has each one's threshold or epsilon."""

    def sources(self, train: Columns) -> dict[str, Any]:
        """Names without their folders, so that a certificate is the same wherever it is made."""
        files = {"train": _file_of(self.train), "decisions": _file_of(self.decisions)}
        options = {**self.options, OWN_COLUMNS: train.own}
        if self.anonymous:  # a condition as typed may hold ids
            options |= {"where": [], ANONYMOUS: ["no training ids, and the rows in another order"]}
        given = {name: [value for value in values if value is not None] for name, values in options.items()}
        read_with = recorded(self.train.source.options, self.decisions.source.options if self.decisions else None)
        return {**files, "options": {name: values for name, values in given.items() if values} | read_with}

    def where(self, scope: ErrorScope, train: Columns) -> list[dict[str, Any]]:
        stated = [
            train.add_mask("chosen_by_id", condition.holds(self.train))
            if self.anonymous and self._is_id(condition.column)
            else _stated(condition, self.train, train)
            for condition in scope.conditions
        ]
        return stated if scope.listed is None else [*stated, train.add_mask("suspect", scope.listed)]

    def text_column(self, name: str, train: Columns) -> str:
        return _text_column(self.train.find(name), self.train, train)

    def add_training_ids(self, train: Columns) -> None:
        if self.id is None or not self.train.has(self.id):
            return
        name = self.train.find(self.id)
        if not self.anonymous and name not in train:
            train[name] = self.train.ids(self.id).tolist()
        elif self.anonymous and name in train:
            raise InputError(
                f"--anonymous leaves out the ids in {quote(name)}, but the model or its group budgets use that column. "
                "Use another column there, or drop --anonymous."
            )

    def _is_id(self, column: str) -> bool:
        return self.id is not None and self.train.has(self.id) and self.train.find(self.id) == self.train.find(column)

    def decision_cells(self, features: Sequence[Feature]) -> dict[str, list[str]]:
        assert self.decisions is not None
        return {
            feature.name: decision_cells(self.decisions, feature.name, feature.levels, self.fill)
            for feature in features
        }

    def decision_ids(self) -> list[str]:
        assert self.decisions is not None
        return list(self.decisions.ids(self.id))

    def id_heading(self) -> str:
        """Row numbers must not pass for the file's own column of ids."""
        return self.id or ("row number" if self.decisions and self.decisions.has("id") else "id")

    def gap_conditions(self, decisions: Columns) -> list[list[dict[str, Any]]]:
        assert self.decisions is not None
        return [[_stated(condition, self.decisions, decisions) for condition in group] for group in self.gap_groups]


def _file_of(table: Table | None) -> dict[str, str] | None:
    """The table in a saved model names the file that it was read from. One from Python has none."""
    if table is None or (is_saved_model(table.source.path) and table.source.sha256 is None):
        return None
    return {"name": Path(table.source.name).name, "sha256": table.source.digest()}


def _text_column(name: str, table: Table, columns: Columns) -> str:
    """A feature's cells serve a condition too, unless blanks among them were filled."""
    is_held = name in columns and not table.missing(name).any()
    return name if is_held else columns.add(name, category_cells(table, name))


def _stated(condition: Condition, table: Table, columns: Columns) -> dict[str, Any]:
    """An ordering of numbers stays one. Any other condition lists the values that it matches."""
    if condition.is_ordering and plain_number(condition.value) is not None:
        column = columns.add(condition.column, numeric_cells(table, condition.column))
        bound = repr(float(condition.value)).removesuffix(".0")
        return {"column": column, "type": "number", "test": condition.operator, "values": [bound], "empty": False}
    column, negated = _text_column(condition.column, table, columns), condition.operator == "!="
    holds = dict(zip(columns[column], condition.holds(table).tolist(), strict=True))
    values = sorted(cell for cell, meets in holds.items() if cell and meets != negated)
    test = "!=" if negated else "="
    return {"column": column, "type": "text", "test": test, "values": values, "empty": holds.get("", False)}
