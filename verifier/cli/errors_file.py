"""`--errors FILE.toml`: error models in a file that users keep. docs/how-to/beyond-labels.md has the format."""

from __future__ import annotations

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verifier.api.allowed import resolve
from verifier.api.budget import Budget
from verifier.api.errors import ErrorModel, FeatureErrors, LabelErrors, MissingRows, SpuriousRows
from verifier.api.model import Model, fitted_of
from verifier.api.result import Result
from verifier.core.arithmetic.exact import decimal_of, nearest_float
from verifier.exceptions import InputError
from verifier.tables.categories import value_key
from verifier.tables.conditions import Condition, parse_condition, rows_where
from verifier.tables.settings import to_fraction
from verifier.tables.spelling import Mask
from verifier.tables.table import Table
from verifier.tables.text import count, fold, listing, quote, suggestion

VERSION = 1
MOST_BYTES = 1 << 20

_KEYS = {
    "labels": ("budget", "where", "direction", "delta", "delta_by", "budget_by", "group_budgets", "suspects"),
    "features": ("budget", "where", "delta", "delta_by"),
    "missing": ("budget", "fixed", "domain", "label", "weight"),
    "spurious": ("budget", "where"),
}
_TEXTS = ("direction", "delta_by", "budget_by", "suspects")
_TABLES = {"group_budgets": '{ north = "1%" }', "fixed": '{ race = "Black" }', "domain": "{ age = [18, 90] }"}


@dataclass(frozen=True)
class Section:
    """One error model, as written. `title` says where, for messages."""

    kind: str
    title: str
    entries: dict[str, Any]

    @property
    def budget(self) -> str:
        return str(self.entries.get("budget", "all"))

    @property
    def where(self) -> list[str]:
        given = self.entries.get("where", [])
        return given if isinstance(given, list) else [given]

    @property
    def budget_by(self) -> str | None:
        return self.entries.get("budget_by")

    def check(self) -> None:
        """All that can be checked without the data."""
        entries, keys = self.entries, _KEYS[self.kind]
        for key, value in entries.items():
            if key not in keys:
                raise InputError(f"There is no key {quote(key)}.{suggestion(key, keys)} The keys are {listing(keys)}.")
            if key in _TEXTS and not isinstance(value, str):
                raise InputError(f"{key} is {quote(value)}. Give text in quotes.")
            if key in _TABLES and not isinstance(value, dict):
                raise InputError(f"{key} is {quote(value)}. Write it like {key} = {_TABLES[key]}.")
        if "budget" not in entries and self.kind != "features":
            raise InputError('It has no budget. Add a line such as budget = 25 or budget = "1%".')
        Budget.parse(entries.get("budget", "all"))
        if not all(isinstance(condition, str) for condition in self.where):
            raise InputError(f'where is {quote(entries["where"])}. Write it like where = ["race=Black", "age>=40"].')
        if self.kind == "features" and not (isinstance(entries.get("delta"), dict) and entries["delta"]):
            raise InputError(
                "It needs a delta for each noisy column, as in delta.weight = 5 or delta.height = [-1, 2]."
            )
        if "delta_by" in entries and "delta" not in entries:
            raise InputError("It has delta_by but no delta. Add a delta for each group.")
        if ("budget_by" in entries) != bool(entries.get("group_budgets")):
            raise InputError("budget_by and group_budgets go together. Give both, or neither.")

    def conditions(self, table: Table) -> list[Condition]:
        return [parse_condition(text, table) for text in self.where]

    def model(self, table: Table, listed: Mask | None) -> ErrorModel:
        entries = self.entries
        if self.kind == "missing":
            return MissingRows(self.budget, **{key: value for key, value in entries.items() if key != "budget"})
        where = rows_where(table, self.conditions(table))
        if self.kind == "spurious":
            return SpuriousRows(self.budget, where=where)
        if self.kind == "features":
            deltas = {name: self._delta(delta, table, where) for name, delta in entries["delta"].items()}
            return FeatureErrors(deltas, self.budget, where=where)
        direction: Any = fold(entries.get("direction", "both"))
        return LabelErrors(
            self.budget,
            where=where if listed is None else where & listed,
            direction=direction,
            delta=self._delta(entries["delta"], table, where) if "delta" in entries else None,
            groups=table.text(table.find(self.budget_by, "budget_by"), allow_empty=True) if self.budget_by else None,
            group_budgets=entries.get("group_budgets") or None,
        )

    def _delta(self, given: Any, table: Table, where: Mask) -> Any:
        """As the error models take it: a radius or (low, high), each one number or one a row."""
        if "delta_by" in self.entries and isinstance(given, dict):
            return _by_group(given, table, table.find(self.entries["delta_by"], "delta_by"), where)
        ends = [_end(end, table, where) for end in _ends(given)]
        return ends[0] if len(ends) == 1 else tuple(ends)


class ErrorsFile:
    def __init__(self, path: Path, sections: list[Section]) -> None:
        self.path, self.sections = path, sections
        self._conditions: list[list[Condition]] = []

    @classmethod
    def read(cls, path: Path) -> ErrorsFile:
        document = _load(path)
        version = document.pop("version", None)
        if type(version) is not int or version != VERSION:
            found = "has no version" if version is None else f"has version {version!r}, which this release cannot read"
            raise InputError(f"{path} {found}. Its first line should be: version = {VERSION}")
        sections = []
        for kind, given in document.items():
            tables = given if isinstance(given, list) else [given]
            if kind not in _KEYS or not all(isinstance(entries, dict) for entries in tables):
                raise InputError(
                    f"{path}: {quote(kind)} is not a section of errors.{suggestion(kind, set(_KEYS) - {kind})} "
                    "Start each with [[labels]], [[features]], [[missing]] or [[spurious]]."
                )
            for number, entries in enumerate(tables, 1):
                title = f"{path}, [[{kind}]]" + (f" number {number}" if len(tables) > 1 else "")
                sections.append(Section(kind, title, entries))
                with _within(title):
                    sections[-1].check()
        if not sections:
            raise InputError(f"{path} names no errors. Add a section, such as [[spurious]] with budget = 5.")
        return cls(path, sections)

    @property
    def _labels(self) -> dict[str, Any]:
        return next((section.entries for section in self.sections if section.kind == "labels"), {})

    @property
    def has_delta(self) -> bool:
        """Whether labels are off by amounts, so that the task is regression."""
        return "delta" in self._labels

    @property
    def suspects(self) -> Path | None:
        """The list of the only labels that may be wrong. A relative path starts from this file's folder."""
        return self.path.parent / self._labels["suspects"] if "suspects" in self._labels else None

    @property
    def lone_labels(self) -> Section | None:
        """The only section, if it is about labels. The result is then an ordinary one."""
        return self.sections[0] if [section.kind for section in self.sections] == ["labels"] else None

    def ordered_columns(self, table: Table) -> list[str]:
        """The columns that conditions compare by size, in which no cell may be empty."""
        columns = []
        for section in self.sections:
            with _within(section.title):
                columns += [condition.column for condition in section.conditions(table) if condition.is_ordering]
        return columns

    def models(self, table: Table, model: Model, listed: Mask | None = None) -> list[ErrorModel]:
        """`table` has the model's training rows, and `listed` marks those that are among the `suspects`."""
        models: list[ErrorModel] = []
        for section in self.sections:
            with _within(section.title):
                models.append(section.model(table, listed))
                (allowed,) = resolve(fitted_of(model), models[-1:])
            if "%" in section.budget and not allowed.budget:
                share = f"{section.budget} of {count(len(table), 'row')}"
                table.source.note(f"{section.title}: {share} rounds down to 0, so it allows no error.")
        with _within(str(self.path)):
            resolve(fitted_of(model), models)
        self._conditions = [section.conditions(table) for section in self.sections]
        return models

    def annotate(self, result: Result) -> None:
        """Adds to the settings of a result from `models` what only this file knows."""
        if "errors" not in result.settings:
            return
        for errors, section, conditions in zip(result.settings["errors"], self.sections, self._conditions, strict=True):
            if section.kind != "missing":
                errors["where"] = list(map(str, conditions))
            errors |= {key: section.entries[key] for key in ("budget_by", "suspects") if key in section.entries}
            if "delta_by" in section.entries:
                errors["delta_by"] = section.entries["delta_by"]


@contextmanager
def _within(title: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{title}: {error}") from None


def _load(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path after --errors.") from None
    if len(content) > MOST_BYTES:
        raise InputError(f"{path} is larger than 1 MB, the limit for --errors. Name the TOML file, not the data.")
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(
            f'{path} is not valid TOML: {error}. Text goes in straight quotes, as in budget = "1%", and so does a '
            "column name with spaces."
        ) from None


def _ends(delta: Any) -> list[Any]:
    """One radius, or two ends, which may be written LOW:HIGH as on the command line."""
    ends = delta.split(":") if isinstance(delta, str) else delta if isinstance(delta, list) else [delta]
    if len(ends) != 2 and (isinstance(delta, list) or len(ends) != 1):
        raise InputError(f"A delta is {quote(delta)}. Give a radius such as 5, or two ends such as [0, 10000].")
    return ends


def _end(given: Any, table: Table, where: Mask) -> Any:
    if not isinstance(given, dict):
        return to_fraction(given, "A delta")
    if list(given) != ["column"] or not isinstance(given["column"], str):
        raise InputError(
            f"A delta is {quote(given)}. For one that differs by group, add delta_by; to read it from the training "
            'file, write { column = "name" }. Put a column name that has a dot in quotes.'
        )
    numbers = np.zeros(len(table))
    numbers[where] = table.take(where).numbers(table.find(given["column"], "delta"))
    return numbers


def _by_group(given: dict[str, Any], table: Table, column: str, where: Mask) -> tuple[NDArray[Any], NDArray[Any]]:
    """Every group that has an eligible row needs a delta, since a forgotten one would prove too much."""
    found = table.categories(column, allow_empty=True)
    places = {value_key(name): place for place, name in enumerate(found.names)}
    intervals: dict[int, tuple[Fraction, Fraction]] = {}
    for name, delta in given.items():
        place = places.get(value_key(name))
        if place is None or place in intervals:
            problem = "has two deltas" if place in intervals else f"is not in {quote(column)}"
            raise InputError(f"The group {quote(name)} {problem}. Give one to each of {listing(found.names)}.")
        ends = [to_fraction(end, f"The delta of {quote(name)}") for end in _ends(delta)]
        intervals[place] = low, high = (-ends[0], ends[0]) if len(ends) == 1 else (ends[0], ends[1])
        if not low <= 0 <= high:
            raise InputError(
                f"The delta of {quote(name)} is {quote(delta)}. Give a radius of 0 or more, or ends around 0."
            )
    if forgotten := [found.names[place] for place in np.unique(found.index[where]).tolist() if place not in intervals]:
        raise InputError(f"There is no delta for {listing(forgotten)} in {quote(column)}. Add one; 0 means no error.")
    exact = np.array([intervals.get(place, (Fraction(0),) * 2) for place in range(len(found.names))], dtype=object)
    lows, highs = (exact.astype(float) if all(decimal_of(nearest_float(end)) == end for end in exact.flat) else exact).T
    return lows[found.index], highs[found.index]
