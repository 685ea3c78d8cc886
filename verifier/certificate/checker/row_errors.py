"""Errors beyond labels: noisy features, rows that do not belong, and rows that are missing."""

from collections.abc import Callable
from functools import cache
from itertools import compress
from typing import Any

from .errors import Errors
from .model import Data
from .reading import Table, fields, need, number, quote, texts, typed, whole


def caution(can_change: object) -> str:
    """Under errors that allow nothing, every decision is robust. A reader must not have to work that out."""
    return "" if can_change else ". So THESE ERRORS CANNOT CHANGE THE FIT"


class FeatureErrors(Errors):
    FIELDS = "where shifts"

    def read(self, entry: dict[str, Any]) -> str:
        shifts = typed(entry["shifts"], dict, "shifts")
        need(all(self.model.levels.get(name, []) is None for name in shifts), "only number features can shift")
        self.intervals = {name: self.model.train.interval(interval) for name, interval in shifts.items()}
        spans = [f"{quote(name)} by {span}" for name, (_, _, span) in self.intervals.items()]
        ends = (end for lows, highs, _ in self.intervals.values() for end in (lows, highs))
        moves = any(any(map(all, zip(end, self.eligible, self.model.weights, strict=True))) for end in ends)
        return f"{self.scope('rows')} may have features off: {'; '.join(spans)}{caution(self.count and moves)}"

    def apply(self, changes: list[Any], data: Data) -> None:
        read = cache(number)
        for row, change in self.changed_rows(changes, "rows shifts").items():
            for name, text in typed(change["shifts"], dict, "shifts").items():
                need(name in self.intervals, f"{quote(name)} cannot shift")
                (lows, highs, _), shift = self.intervals[name], read(typed(text, str, "a shift"))
                need(lows[row] <= shift <= highs[row], f"row {row}'s {quote(name)} cannot shift so far")
                data.design.numbers[self.model.first_column[name]][row] += shift


class RemovedRows(Errors):
    FIELDS = "where"

    def read(self, entry: dict[str, Any]) -> str:
        counts = any(compress(self.model.weights, self.eligible))
        return f"{self.scope('rows')} may not belong{caution(self.count and counts)}"

    def apply(self, changes: list[Any], data: Data) -> None:
        for row in self.changed_rows(changes, "rows"):
            data.weights[row] = 0


class AddedRows(Errors):
    FIELDS = "domain label weight"

    def read(self, entry: dict[str, Any]) -> str:
        self.weight, levels = number(entry["weight"]), self.model.levels
        need(self.weight >= 0, "weight must be at least 0")
        need(typed(entry["domain"], dict, "domain").keys() == levels.keys(), "domain must list exactly the features")
        self.domain = {name: Range(entry["domain"][name], levels[name]) for name in levels}
        self.labels = Range(entry["label"], self.model.classes or None)
        ranges = [f"{quote(name)} {allowed.words}" for name, allowed in self.domain.items()]
        ranges.append(f"the label {self.labels.words}")
        exists = not any(allowed.is_empty for allowed in (*self.domain.values(), self.labels))
        words = f"Up to {self.count} rows of weight {entry['weight']} may be missing, with {'; '.join(ranges)}"
        return words + caution(self.count and self.weight and exists)

    def apply(self, changes: list[Any], data: Data) -> None:
        added = 0
        for change in changes:
            copies, cells, label = fields(change, "copies cells label")
            added += whole(copies, "copies")
            need(typed(cells, dict, "cells").keys() == self.domain.keys(), "an added row must give every feature")
            admitted = {name: [allowed.admit(cells[name])] for name, allowed in self.domain.items()}
            row = self.model.encode(Table("an added row", 1, admitted))
            for column, values in row.numbers.items():
                data.design.numbers[column] += values
            for ones, more in zip(data.design.ones, row.ones, strict=True):
                ones += more
            data.weights.append(copies * self.weight)
            data.labels.append(self.model.label(self.labels.admit(label)))
        need(added <= self.count, f"{added} rows are added, but the budget is {self.count}")


class Range:
    """What one cell of an added row may hold: some of `names`, or numbers if that is None."""

    def __init__(self, value: Any, names: list[str] | None) -> None:
        self.read: Callable[[str], Any] = number if names is None else str
        self.listed = names is not None or "values" in typed(value, dict, "a range")
        given = texts(fields(value, "values")[0] if self.listed else fields(value, "low high"), "a range's values")
        need(names is None or set(given) <= set(names), "a range holds an unknown level or class")
        self.values: list[Any] = [self.read(text) for text in given]
        self.is_empty = not self.values if self.listed else self.values[0] > self.values[1]
        self.words = f"in [{', '.join(map(quote, given))}]" if self.listed else f"from {given[0]} to {given[1]}"

    def admit(self, text: Any) -> str:
        value = self.read(typed(text, str, "a cell"))
        inside = value in self.values if self.listed else self.values[0] <= value <= self.values[1]
        need(inside, f"{quote(text)} is outside the range for added rows")
        return str(text)


ROW_KINDS = {"features": FeatureErrors, "removed": RemovedRows, "added": AddedRows}
