"""Conditions on a table's rows, such as `race=Black` or `age>=40`. They are parsed, never evaluated as code."""

import operator
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from verifier.exceptions import InputError
from verifier.tables.categories import BOOLEAN_CODES, plain_number, value_key
from verifier.tables.dates import Dates, read_days
from verifier.tables.spelling import Mask
from verifier.tables.table import Table
from verifier.tables.text import count, listing, quote, suggestion

_OPERATOR = re.compile(r"==|!=|<=|>=|=|<|>")
_ORDERINGS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_OPPOSITES = {"=": "!=", "!=": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")


@dataclass(frozen=True)
class Condition:
    """`operator` is one of = != < <= > >=. After = and != the value may list alternatives: `Black|Asian`.

    An ordering's `value` is at the column's own precision. If that changed it, `typed` has what the user wrote.
    """

    column: str
    operator: str
    value: str
    typed: str = field(default="", compare=False)

    def __str__(self) -> str:
        return f"{self.column}{self.operator}{self.typed or self.value}"

    @property
    def is_ordering(self) -> bool:
        return self.operator in _ORDERINGS

    def opposite(self) -> "Condition":
        return replace(self, operator=_OPPOSITES[self.operator])

    def holds(self, table: Table) -> Mask:
        """Which rows meet the condition. A value that no row has is an error, since a typo would prove too much."""
        if self.is_ordering:
            return self._ordered(table)
        equal = self._equal(table)
        return equal if self.operator == "=" else ~equal

    def _ordered(self, table: Table) -> Mask:
        compare = _ORDERINGS[self.operator]
        if plain_number(self.value) is None:
            if (day := _day(self.value)) is None:
                raise InputError(
                    f"The condition {quote(self)} compares with {quote(self.value)}. "
                    "Give one number like 1234.5, or a date like 2024-01-31."
                )
            return np.asarray(compare(_days(table, self.column, remarks=True), day), dtype=bool)
        numbers = table.numbers(self.column, remedy=f"The condition {quote(self)} needs numbers.")
        return np.asarray(compare(numbers, float(self.value)), dtype=bool)

    def _equal(self, table: Table) -> Mask:
        found = table.categories(self.column, allow_empty=True)
        levels = {value_key(name): level for level, name in enumerate(found.names)}
        values = [self.value] if value_key(self.value) in levels else [_unquoted(v) for v in self.value.split("|")]
        equal = np.zeros(len(table), dtype=bool)
        for value in values:
            matches = (found.index == levels.get(value_key(value), -1)) | _same_number(table, self.column, value)
            matches |= _same_day(table, self.column, value)
            if not matches.any():
                raise InputError(
                    f"{table.title(self.column)} never has the value {quote(value)}, which the condition {quote(self)} "
                    f"names.{suggestion(value, found.names)} Its values are {listing(found.names)}."
                )
            equal |= matches
        return equal


def parse_condition(text: str, table: Table) -> Condition:
    """Splits the text at the first operator that follows one of the table's column names."""
    splits = [
        Condition(_unquoted(text[: sign.start()]), sign[0].replace("==", "="), _unquoted(text[sign.end() :]))
        for sign in _OPERATOR.finditer(text)
    ]
    if not splits:
        raise InputError(
            f"The condition {quote(text)} has no comparison. Write it like race=Black or 'age>=40', "
            "in quotes if it has < or >."
        )
    chosen = next((split for split in splits if table.has(split.column)), splits[0])
    chosen = replace(chosen, column=table.find(chosen.column, f"in the condition {quote(text)}"))
    if chosen.is_ordering and plain_number(chosen.value) is not None:
        bound = table.column(chosen.column).as_stored(float(chosen.value))
        return chosen if bound == float(chosen.value) else replace(chosen, value=repr(bound), typed=chosen.value)
    return chosen


def rows_where(table: Table, conditions: Sequence[Condition]) -> Mask:
    """Which rows meet all the conditions. It is an error if none does."""
    mask = np.ones(len(table), dtype=bool)
    for condition in conditions:
        mask &= condition.holds(table)
    if not mask.any():
        raise InputError(
            f"No row of {table.source.name} meets {' and '.join(map(quote, conditions))}. "
            "All conditions must hold at once; write alternatives like 'race=Black|Asian'."
        )
    return mask


@dataclass(frozen=True)
class Selection:
    """Serves as an error model's `where`, and brings along what only the file could tell about its rows."""

    rows: Mask
    cautions: Sequence[str]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Mask:
        return np.array(self.rows, dtype=dtype, copy=copy)


def blank_cautions(table: Table, conditions: Sequence[Condition], listed: Mask | None = None) -> list[str]:
    """Counts the rows that fail a condition for a blank, and that nothing else rules out."""
    tests = [(each, each.holds(table), table.missing(each.column)) for each in conditions]
    possible = np.logical_and.reduce([holds | blank for _, holds, blank in tests]) & (
        True if listed is None else listed
    )
    return [
        f"{count(rows, 'training row')} with a blank {quote(each.column)} cannot meet {quote(each)}, so no error was "
        "allowed there. If a blank stands for a value, as under a merged cell, fill it in."
        for each, holds, blank in tests
        if (rows := int((possible & blank & ~holds).sum()))
    ]


def _same_number(table: Table, name: str, value: str) -> Mask:
    """In a column of numbers, 2.5 also matches 2.50 and 2,5, and 1 matches true."""
    number = plain_number(BOOLEAN_CODES.get(value_key(value), value))
    if number is not None and table.holds_numbers(name):
        with suppress(InputError):  # Codes with words among them, such as 1, 2 and 3+, match as text.
            return np.asarray(table.numbers(name, allow_empty=True) == table.column(name).as_stored(float(number)))
    return np.zeros(len(table), dtype=bool)


def _same_day(table: Table, name: str, value: str) -> Mask:
    """In a column of dates, 2024-01-31 also matches 31 Jan 2024, at any time of that day."""
    same = np.zeros(len(table), dtype=bool)
    if plain_number(value) is None and (day := _day(value)) is not None:
        filled = ~table.missing(name)
        with suppress(InputError):  # A column with other text among its dates matches as text.
            same[filled] = _days(table.take(filled), name) == day
    return same


def _day(value: str) -> np.datetime64 | None:
    """The day that a condition's value names, if it has a year in full and no time of day."""
    if re.search(r"\d{4}", value) and ":" not in value:
        with suppress(InputError):
            return np.datetime64(read_days([value], str)[0][0], "us")
    return None


def _days(table: Table, name: str, *, remarks: bool = False) -> Dates:
    """With `remarks`, any text may follow an ISO date, as in `2024-01-31 (estimated)`."""
    codes, values = table.distinct(name)
    if remarks:
        values = [value[:10] if _ISO_DATE.match(value) else value for value in values]

    def where(code: int) -> str:
        return f"{table.source.name}, row {table.rows[(codes == code).argmax()]}, column {quote(table.find(name))}"

    days, notes = read_days(values, where)
    for note in notes:
        table.source.note(f"{table.title(name)}: {note}")
    return days[codes]


def _unquoted(text: str) -> str:
    text = text.strip()
    is_quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" and text[0] not in text[1:-1]
    return text[1:-1] if is_quoted else text
