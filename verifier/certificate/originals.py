"""The files that a certificate was made from: what it records of them, and whether it still matches them."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from verifier.certificate.cells import Columns, named_cells, number_cells
from verifier.exceptions import InputError
from verifier.tables.categories import plain_number, value_key, value_text
from verifier.tables.conditions import Condition
from verifier.tables.encoding import Feature
from verifier.tables.numbers import Numbers
from verifier.tables.table import Table


def sha256_of(path: Path) -> str:
    if not path.is_file():
        raise InputError(f"{path} is not a regular file, so its SHA-256 cannot be taken. Save the table to a file.")
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def category_cells(table: Table, name: str) -> list[str]:
    found = table.categories(name, allow_empty=True)
    return named_cells(found.names, found.index)


def level_cells(table: Table, name: str, levels: Sequence[str]) -> list[str]:
    """A column of decisions, spelled as in training wherever training has the value."""
    spelling = {value_key(level): level for level in levels}
    codes, values = table.distinct(name)
    return named_cells([spelling.get(value_key(value), value_text(value)) for value in values], codes)


@dataclass(frozen=True)
class Originals:
    """The rows in use of each file, and the options that named its columns. Names are spelled as in training."""

    train_path: Path
    train: Table
    label: str
    decisions_path: Path | None = None
    decisions: Table | None = None
    id: str | None = None
    weight: str | None = None
    conditions: Sequence[Condition] = ()
    budget_by: str | None = None
    options: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def sources(self) -> dict[str, Any]:
        """Names without their folders, so that a certificate is the same wherever it is made."""
        paths = {"train": self.train_path, "decisions": self.decisions_path}
        files = {role: path and {"name": path.name, "sha256": sha256_of(path)} for role, path in paths.items()}
        return {**files, "options": {name: list(values) for name, values in self.options.items() if values}}

    def where(self, train: Columns) -> list[dict[str, Any]]:
        return [self._condition(condition, train) for condition in self.conditions]

    def groups(self, train: Columns) -> str:
        assert self.budget_by is not None
        return self._text_column(self.budget_by, train)

    def decision_levels(self, features: Sequence[Feature]) -> dict[str, list[str]]:
        assert self.decisions is not None
        return {each.name: level_cells(self.decisions, each.name, each.levels) for each in features if each.levels}

    def _text_column(self, name: str, train: Columns) -> str:
        return name if name in train else train.add(name, category_cells(self.train, name))

    def _condition(self, condition: Condition, train: Columns) -> dict[str, Any]:
        """An ordering of numbers stays one. Any other condition lists the values that it matches."""
        if condition.is_ordering and plain_number(condition.value) is not None:
            column = train.add(condition.column, number_cells(Numbers(self.train.numbers(condition.column))))
            bound = repr(float(condition.value)).removesuffix(".0")
            return {"column": column, "type": "number", "test": condition.operator, "values": [bound], "empty": False}
        column, negated = self._text_column(condition.column, train), condition.operator == "!="
        holds = dict(zip(train[column], condition.holds(self.train).tolist(), strict=True))
        values = sorted(cell for cell, meets in holds.items() if cell and meets != negated)
        test = "!=" if negated else "="
        return {"column": column, "type": "text", "test": test, "values": values, "empty": holds.get("", False)}
