"""Check a certificate written by verifier:  python check.py DIR

Exit status: 0 if the certificate is accepted, 1 if it is rejected, 2 on wrong use or if the check cannot be finished or
printed, and 141 if the reader of a pipe has left. Under label errors, acceptance means that every claim is proved.
Under other errors only fragile verdicts are, and the output says "accepted in part".

This file needs only the standard library of Python 3.11, shares no code with the program whose claims it checks, and
never rounds before deciding. The format is in verifier's docs/reference/certificate-format.md. The argument is short:

1. A ridge fit is any θ with A θ = XᵀWy, where A = XᵀWX + λP. If A w = x, then x·θ = z·y for z = W X w, whatever
   the labels y are. The certificate supplies w, and `Fit.influence` confirms it.
2. So a wrong label moves the score by an amount of its own, and `largest_rise` bounds the sum of those amounts.
3. For errors in anything but labels, the certificate supplies a changed dataset, and step 1 is repeated on it.
"""

import sys

if sys.version_info < (3, 11):  # noqa: UP036
    print("This checker needs Python 3.11 or later.", file=sys.stderr)
    sys.exit(2)
if __name__ == "__main__" and not sys.flags.safe_path:
    del sys.path[0]  # or else a file beside this one, such as json.py, would be run in place of the standard library's

import csv
import decimal
import hashlib
import io
import json
import math
import operator
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TextIO

FORMAT = "verifier-certificate"
MAX_FILE_BYTES = 512 * 2**20
MAX_NUMBER_LENGTH = 1000
MAX_EXPONENT = 400
MAX_PROOF_LENGTH = 200_000
MAX_DENOMINATOR_BITS = 16_384
MAX_INFLUENCE_BITS = 2**34
MAX_CELLS = 10**8
MAX_CLASSES = 1000

NUMBER = re.compile(r"-?[0-9]+(?:/(?P<under>[0-9]+)|(?:\.[0-9]+)?(?:[eE](?P<exponent>[-+]?[0-9]{1,3}))?)")
ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
VERDICTS = ("robust", "fragile", "unknown")

Exact = Fraction | int
Targets = tuple[int, ...] | None  # what each class counts as in one fit; None for amounts, which count as themselves
Margin = tuple[Targets, Callable[[Fraction], bool]]  # a score, and whether a given value of it keeps the decision


class Rejected(Exception):
    """The certificate is malformed, or does not prove what it claims."""


def need(condition: object, complaint: str) -> None:
    if not condition:
        raise Rejected(complaint)


@contextmanager
def at(place: str) -> Iterator[None]:
    try:
        yield
    except Rejected as rejection:
        raise Rejected(f"{place}: {rejection}") from None


# ---- Reading. Nothing from the folder is printed except through `quote`, or after it has been validated.


def quote(value: object, limit: int = 120) -> str:
    """Text in quotes on one line, with control characters escaped, so that it cannot pass for our own words."""
    if isinstance(value, str):
        return repr(value[:limit]) + ("..." if len(value) > limit else "")
    return "null" if value is None else f"a value of type {type(value).__name__}"


def about(value: Exact, rounding: str = decimal.ROUND_HALF_EVEN) -> str:
    return f"{decimal.Context(prec=7, rounding=rounding).divide(value.numerator, value.denominator):g}"


def typed(value: Any, kind: type, name: str) -> Any:
    need(type(value) is kind, f"{name} must be of type {kind.__name__}, not {quote(value)}")
    return value


def fields(value: Any, names: str, optional: Sequence[str] = ()) -> list[Any]:
    """The values of exactly these fields of a JSON object."""
    wanted = names.split()
    typed(value, dict, f"the object holding {names}")
    for name in wanted:
        need(name in value, f"the field {name} is missing")
    for name in value:
        need(name in wanted or name in optional, f"the field {quote(name)} is not known here")
    return [value[name] for name in wanted]


def choice(value: Any, options: Sequence[str], name: str) -> str:
    need(value in options, f"{name} cannot be {quote(value)}")
    return str(value)


def texts(value: Any, name: str) -> list[str]:
    return [typed(item, str, f"each of {name}") for item in typed(value, list, name)]


def positions(names: Sequence[str], what: str) -> dict[str, int]:
    found = {name: position for position, name in enumerate(names)}
    need(len(found) == len(names), f"{what} must be distinct")
    return found


def whole(value: Any, name: str, below: int = 10**18) -> int:
    need(0 <= typed(value, int, name) < below, f"{name} must be at least 0 and below {below}")
    return int(value)


def number(text: Any, limit: int = MAX_NUMBER_LENGTH) -> Exact:
    match = len(typed(text, str, "a number")) <= limit and NUMBER.fullmatch(text)
    if not match or abs(int(match["exponent"] or 0)) > MAX_EXPONENT or not (match["under"] or "1").strip("0"):
        raise Rejected(f"{quote(text)} is not a number within the format's limits")
    # Decimal reads exactly, and is not held to Python's limit on the digits of an int.
    over, _, under = text.partition("/")
    value = Fraction(decimal.Decimal(over)) / int(decimal.Decimal(under or 1))
    return value.numerator if value.denominator == 1 else value


def vector(value: Any, width: int) -> tuple[list[int], int]:
    numerators, denominator = fields(value, "numerators denominator")
    parts = texts([denominator, *typed(numerators, list, "numerators")], "a vector's integers")
    need(len(numerators) == width, f"a vector must have {width} numerators")
    for part in parts:
        valid = len(part) <= MAX_PROOF_LENGTH and re.fullmatch("-?[0-9a-f]+", part)
        need(valid, f"{quote(part)} is not a hexadecimal integer within the format's limits")
    need(int(denominator, 16) > 0, "a denominator must be positive")
    return [int(part, 16) for part in numerators], int(denominator, 16)


def integers(*columns: Sequence[Exact]) -> tuple[int, list[list[int]]]:
    """A common denominator, and the columns multiplied by it."""
    scale = 1
    for denominator in {value.denominator for column in columns for value in column}:
        scale = math.lcm(scale, denominator)
        need(scale.bit_length() <= MAX_DENOMINATOR_BITS, "the numbers' common denominator is past the format's limit")
    return scale, [[value.numerator * (scale // value.denominator) for value in column] for column in columns]


def read_file(path: Path) -> str:
    try:
        need(path.is_file(), "it is missing, or is not a regular file")
        need(path.stat().st_size <= MAX_FILE_BYTES, "it is larger than the format's limit of 512 MiB")
        return path.read_bytes().decode("utf-8")
    except (OSError, UnicodeDecodeError) as error:
        raise Rejected(f"it cannot be read as UTF-8 text ({type(error).__name__})") from None


def read_json(path: Path) -> Any:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        positions([key for key, _ in pairs], "the keys of an object")
        return dict(pairs)

    try:
        return json.loads(
            read_file(path),
            object_pairs_hook=unique,
            parse_int=number,
            parse_float=lambda text: Fraction(number(text)),
            parse_constant=number,
        )
    except json.JSONDecodeError as error:
        raise Rejected(f"it is not valid JSON: {error}") from None
    except RecursionError:
        raise Rejected("it is nested too deeply") from None


def read_table(path: Path, sha256: Any) -> "Table":
    with at(path.name):
        text = read_file(path)
        if hashlib.sha256(text.encode()).hexdigest() != sha256:
            converted = hashlib.sha256(text.replace("\r\n", "\n").encode()).hexdigest() == sha256
            cause = ": its line ends were changed to CRLF, as Git's core.autocrlf does. Get an unchanged copy"
            raise Rejected("its SHA-256 is not that in certificate.json" + cause * converted)
        need(text.endswith("\n"), "its last line is cut short")
        try:
            records = list(csv.reader(io.StringIO(text, newline=""), strict=True))
        except csv.Error as error:
            raise Rejected(f"it is not valid CSV: {error}") from None
        need(records[0] and len(set(map(len, records))) == 1, "every row must have as many cells as the header")
        columns = [[cell.removeprefix("'") for cell in column] for column in zip(*records, strict=True)]
        positions([column[0] for column in columns], "the column names")
    return Table(path.name, len(records) - 1, {column[0]: column[1:] for column in columns})


class Table(NamedTuple):
    name: str
    rows: int
    columns: dict[str, list[str]]

    def text(self, name: Any) -> list[str]:
        need(typed(name, str, "a column's name") in self.columns, f"{self.name} has no column {quote(name)}")
        return self.columns[name]

    def numbers(self, name: Any) -> list[Exact]:
        cells = self.text(name)
        with at(f"{self.name}, column {quote(name)}"):
            return list(map(cache(number), cells))

    def select(self, conditions: Any) -> tuple[list[bool], str]:
        """Which rows meet every condition, and the conditions in words."""
        chosen, words = [True] * self.rows, []
        for condition in typed(conditions, list, "conditions"):
            name, kind, test, values, empty = fields(condition, "column type test values empty")
            read: Callable[[str], Any] = number if choice(kind, ("text", "number"), "type") == "number" else str
            wanted, cells = [read(value) for value in texts(values, "values")], self.text(name)
            if choice(test, ("=", "!=", *ORDERINGS), "test") in ORDERINGS:
                need(kind == "number" and len(wanted) == 1, f"{test} compares with one number")
                meets = {cell: ORDERINGS[test](read(cell), wanted[0]) for cell in dict.fromkeys(cells) if cell}
            else:
                listed = set(wanted)
                meets = {cell: (read(cell) in listed) == (test == "=") for cell in dict.fromkeys(cells) if cell}
            meets[""] = typed(empty, bool, "empty")
            chosen = [so_far and meets[cell] for so_far, cell in zip(chosen, cells, strict=True)]
            blanks = f" (empty cells {'do' if empty else 'do not'} count)" if "" in cells else ""
            present = {read(cell) for cell in meets if cell}
            absent = [text for text in values if test not in ORDERINGS and read(text) not in present]
            blanks += f" (no row has {', '.join(map(quote, absent))})" if absent else ""
            words.append(f"{quote(name)} {test} {kind} [{', '.join(map(quote, values))}]{blanks}")
        return chosen, " where " + " and ".join(words) if words else ""

    def interval(self, value: Any) -> tuple[list[Exact], list[Exact], str]:
        """Each row's lowest and highest shift, and the interval in words."""
        ends: list[list[Exact]] = []
        words = []
        for end in fields(value, "low high"):
            per_row = type(end) is dict
            ends.append(self.numbers(*fields(end, "column")) if per_row else [number(end)] * self.rows)
            words.append(f"column {quote(end['column'])}" if per_row else end)
        need(max(ends[0]) <= 0 <= min(ends[1]), "an interval must include 0")
        widest = f" (at most {about(min(ends[0]))} to {about(max(ends[1]))})"
        return ends[0], ends[1], " to ".join(words) + widest * (dict in map(type, value.values()))


# ---- The model, and the errors that are allowed.


class Design(NamedTuple):
    """The matrix X, stored without the zeros of its categories."""

    numbers: dict[int, list[Exact]]  # column of X -> its entries
    ones: list[list[int]]  # for the intercept and each category: the column of X that is 1 in each row; -1 if none


class Data(NamedTuple):
    design: Design
    weights: list[Exact]
    labels: list[Exact]  # amounts, or positions in the list of classes


class Model:
    def __init__(self, value: Any, train: Table) -> None:
        names = "features label classes weight verified ridge intercept standardize"
        features, label, classes, weight, verified, ridge, intercept, standardize = fields(value, names)
        self.train, self.intercept = train, typed(intercept, bool, "intercept")
        self.names = ["(intercept)"] if intercept else []
        self.levels: dict[str, list[str] | None] = {}
        self.first_column: dict[str, int] = {}
        for feature in typed(features, list, "features"):
            name, levels = fields(feature, "column levels")
            cells = train.text(name)
            need(name not in self.levels, f"the feature {quote(name)} is listed twice")
            if levels is not None:
                need(sorted(texts(levels, "levels")) == sorted(set(cells)), f"{quote(name)} has other levels")
            self.levels[name], self.first_column[name] = levels, len(self.names)
            self.names += [name] if levels is None else [f"{name}={level}" for level in levels]

        self.classes = [] if classes is None else texts(classes, "classes")
        need(classes is None or 2 <= len(classes) <= MAX_CLASSES, f"there must be 2 to {MAX_CLASSES} classes")
        self.class_positions = positions(self.classes, "classes")
        self.verified = [""] * train.rows if verified is None else train.text(verified)
        labels = [checked or given for checked, given in zip(self.verified, train.text(label), strict=True)]
        weights: list[Exact] = [1] * train.rows if weight is None else train.numbers(weight)
        need(any(weights) and min(weights) >= 0, "there must be rows, with weights of at least 0 and a positive sum")
        self.data = Data(self.encode(train), weights, list(map(cache(self.label), labels)))

        strength = number(ridge)
        need(strength >= 0, "ridge must be at least 0")
        self.penalties = [0 if intercept and column == 0 else strength for column in range(len(self.names))]
        if typed(standardize, bool, "standardize"):
            for column, values in self.data.design.numbers.items():
                self.penalties[column] *= variance(values, weights) or 1

        kinds = [quote(name) + ("" if levels is None else " (categories)") for name, levels in self.levels.items()]
        self.words = [
            f"The model is a ridge fit to the {train.rows} rows of train.csv, with penalty {ridge}"
            + (" on standardised numbers" if standardize else "")
            + (" and an unpenalised intercept" if intercept else " and no intercept")
            + ("." if weight is None else f", weighted by {quote(weight)}."),
            f"Its features are {', '.join(kinds) or 'none'}.",
            f"The label {quote(label)} is "
            + (f"one of {', '.join(map(quote, classes))}" if classes else "an amount")
            + (", coded -1 and +1." if len(self.classes) == 2 else "."),
        ]
        if verified is not None:
            checked, replaced = sum(map(bool, self.verified)), sum(map(operator.ne, labels, train.text(label)))
            self.words.append(
                f"The {checked} labels in {quote(verified)} are right; {replaced} replace the given ones."
            )

    def label(self, text: Any) -> Exact:
        if not self.classes:
            return number(text)
        need(typed(text, str, "a label") in self.class_positions, f"the label {quote(text)} is not among the classes")
        return self.class_positions[text]

    def encode(self, table: Table) -> Design:
        design = Design({}, [[0] * table.rows] if self.intercept else [])
        for name, levels in self.levels.items():
            if levels is None:
                design.numbers[self.first_column[name]] = table.numbers(name)
            else:
                columns = {level: column for column, level in enumerate(levels, self.first_column[name])}
                design.ones.append([columns.get(cell, -1) for cell in table.text(name)])
        return design


def dot(left: Iterable[int], right: Iterable[int]) -> int:
    return sum(map(operator.mul, left, right))


def variance(column: list[Exact], weights: list[Exact]) -> Fraction:
    (scale, [values]), (_, [masses]) = integers(column), integers(weights)
    mean = Fraction(dot(masses, values), sum(masses))
    return (Fraction(dot(masses, (value * value for value in values)), sum(masses)) - mean**2) / scale**2


def budget_count(budget: Any, count: Any, rows: int) -> int:
    valid = re.fullmatch(r"all|[0-9]+|[0-9]+(\.[0-9]+)?%", typed(budget, str, "budget"))
    need(valid, f"the budget {quote(budget)} is not a whole number, a percentage or all")
    meant = rows if budget == "all" else number(budget[:-1]) * rows // 100 if "%" in budget else number(budget)
    need(whole(count, "count") == meant, f"the budget {quote(budget)} of {rows} rows is {meant}, not {count}")
    return int(count)


class Errors:
    """One entry of `errors`. `apply` makes a list of changes to a dataset, rejecting any that is not allowed."""

    FIELDS = ""

    def __init__(self, entry: dict[str, Any], model: Model) -> None:
        fields(entry, f"kind budget count {self.FIELDS}")
        self.model, self.count = model, budget_count(entry["budget"], entry["count"], model.train.rows)
        self.eligible, self.where = model.train.select(entry.get("where", []))
        self.words = self.read(entry)

    def read(self, entry: dict[str, Any]) -> str:
        raise NotImplementedError

    def apply(self, changes: list[Any], data: Data) -> None:
        raise NotImplementedError

    def scope(self, noun: str) -> str:
        return f"Up to {self.count} of the {sum(self.eligible)} {noun}{self.where}"

    def changed_rows(self, changes: list[Any], names: str) -> dict[int, Any]:
        found: dict[int, Any] = {}
        for change in changes:
            for row in typed(fields(change, names)[0], list, "rows"):
                need(self.eligible[whole(row, "a row", len(self.eligible))], f"row {row} is not eligible")
                need(row not in found, f"row {row} is changed twice")
                found[row] = change
        need(len(found) <= self.count, f"{len(found)} rows are changed, but the budget is {self.count}")
        return found


class LabelErrors(Errors):
    """Row i's amount may move from lows[i] to highs[i]. For a class, -1 and +1 there say that it may fall and rise."""

    FIELDS = "where direction delta groups"

    def read(self, entry: dict[str, Any]) -> str:
        model, train = self.model, self.model.train
        direction = choice(entry["direction"], ("both", "promote", "demote"), "direction")
        need(direction == "both" or len(model.classes) <= 2, "a direction needs two classes or amounts")
        need((entry["delta"] is None) == bool(model.classes), "delta is for amounts, and amounts need it")
        lows, highs, span = train.interval({"low": "-1", "high": "1"} if model.classes else entry["delta"])
        self.eligible = [meets and not checked for meets, checked in zip(self.eligible, model.verified, strict=True)]
        self.lows = [low if self.eligible[i] and direction != "promote" else 0 for i, low in enumerate(lows)]
        self.highs = [high if self.eligible[i] and direction != "demote" else 0 for i, high in enumerate(highs)]
        words = self.scope("labels") + (" may be wrong" if model.classes else f" may move by {span}")
        if direction != "both":
            ends = list(map(quote, model.classes or ["lower", "higher"]))[:: 1 if direction == "promote" else -1]
            words += f", only from {ends[0]} to {ends[1]}"

        self.groups = [""] * train.rows
        self.caps: dict[str, int] = {}
        if entry["groups"] is not None:
            column, caps = fields(entry["groups"], "column caps")
            self.groups = train.text(column)
            sizes = Counter(self.groups)
            for cap in typed(caps, list, "caps"):
                group, budget, count = fields(cap, "value budget count")
                need(typed(group, str, "a group") not in self.caps, f"the group {quote(group)} is listed twice")
                self.caps[group] = budget_count(budget, count, sizes[group])
                words += f"; at most {count} of the {sizes[group]} where {quote(column)} is {quote(group)}"
        return words + ("" if self.allows_a_change() else ". So NO LABEL CAN CHANGE")

    def allows_a_change(self) -> bool:
        classes = len(self.model.classes)
        for label, low, high, group in zip(self.model.data.labels, self.lows, self.highs, self.groups, strict=True):
            if ((low if label else high) if classes == 2 else low or high) and self.caps.get(group, 1):
                return self.count > 0
        return False

    def apply(self, changes: list[Any], data: Data) -> None:
        classes = len(self.model.classes)
        rows = self.changed_rows(changes, "rows label" if classes else "rows shift")
        for group, count in Counter(self.groups[row] for row in rows).items():
            need(count <= self.caps.get(group, count), f"the group {quote(group)} is over its cap")
        for row, change in rows.items():
            shift = self.model.label(change["label"]) - data.labels[row] if classes else number(change["shift"])
            need(classes > 2 or self.lows[row] <= shift <= self.highs[row], f"row {row}'s label cannot change so")
            data.labels[row] += shift


class FeatureErrors(Errors):
    FIELDS = "where shifts"

    def read(self, entry: dict[str, Any]) -> str:
        shifts = typed(entry["shifts"], dict, "shifts")
        need(all(self.model.levels.get(name, []) is None for name in shifts), "only number features can shift")
        self.intervals = {name: self.model.train.interval(interval) for name, interval in shifts.items()}
        spans = [f"{quote(name)} by {span}" for name, (_, _, span) in self.intervals.items()]
        return f"{self.scope('rows')} may have features off: {'; '.join(spans)}"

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
        return f"{self.scope('rows')} may not belong"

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
        return f"Up to {self.count} rows of weight {entry['weight']} may be missing, with {'; '.join(ranges)}"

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
        self.values = [self.read(text) for text in given]
        self.words = f"in [{', '.join(map(quote, given))}]" if self.listed else f"from {given[0]} to {given[1]}"

    def admit(self, text: Any) -> str:
        value = self.read(typed(text, str, "a cell"))
        inside = value in self.values if self.listed else self.values[0] <= value <= self.values[1]
        need(inside, f"{quote(text)} is outside the range for added rows")
        return str(text)


KINDS = {"labels": LabelErrors, "features": FeatureErrors, "removed": RemovedRows, "added": AddedRows}


# ---- The mathematics.


class Fit:
    """A dataset in integers, with equal rows merged and counted."""

    def __init__(self, data: Data, penalties: list[Exact], errors: LabelErrors | None) -> None:
        still = [0] * len(data.labels)
        moves = (errors.lows, errors.highs) if errors else (still, still)
        self.x_scale, numbers = integers(*data.design.numbers.values())
        self.weight_scale, [weights] = integers(data.weights)
        self.label_scale, labels = integers(data.labels, *moves)
        groups = errors.groups if errors else still
        merged = Counter(zip(weights, groups, *labels, *numbers, *data.design.ones, strict=True))
        self.weights, self.groups, self.labels, self.lows, self.highs, *design = zip(*merged, strict=True)
        self.numbers = dict(zip(data.design.numbers, design, strict=False))
        self.ones, self.copies = design[len(numbers) :], list(merged.values())
        self.rows_with_one: list[list[int]] = [[] for _ in penalties]
        for columns in self.ones:
            for row, column in enumerate(columns):
                self.rows_with_one[column].append(row)
        self.penalties, self.caps = penalties, errors.caps if errors else {}
        self.targets = lru_cache(64)(self._targets)

    def _targets(self, classes: Targets) -> tuple[Sequence[int], Sequence[int], Sequence[int]]:
        """Each row's target, and how far it may fall (≤ 0) and rise (≥ 0)."""
        if classes is None:
            return self.labels, self.lows, self.highs
        values, least, most = [classes[label] for label in self.labels], min(classes), max(classes)
        lows = [least - value if may_fall else 0 for value, may_fall in zip(values, self.lows, strict=True)]
        highs = [most - value if may_rise else 0 for value, may_rise in zip(values, self.highs, strict=True)]
        return values, lows, highs

    def influence(self, proof: Any, x: Sequence[Exact], complaint: str) -> "Influence":
        """Confirm that A w = x for the vector w in `proof`, and return z = W X w."""
        w, denominator = vector(proof, len(x))
        bits = len(self.weights) * max(map(int.bit_length, w), default=0)
        need(bits <= MAX_INFLUENCE_BITS, "its proof's length times the number of rows is past the format's limit")
        scaled = [entry * self.x_scale for entry in w]
        terms = [map(w[column].__mul__, values) for column, values in self.numbers.items()]
        terms += [map(scaled.__getitem__, columns) for columns in self.ones]
        z = list(map(operator.mul, self.weights, map(sum, zip([0] * len(self.weights), *terms, strict=True))))
        totals = list(map(operator.mul, z, self.copies))
        for column, (penalty, wanted) in enumerate(zip(self.penalties, x, strict=True)):
            back = dot(self.numbers.get(column, ()), totals)  # this column of Xᵀ times z: a number, or else a 0/1 one
            back += sum(map(totals.__getitem__, self.rows_with_one[column])) * self.x_scale
            found = Fraction(back, self.x_scale**2 * self.weight_scale) + penalty * w[column]
            need(found == wanted * denominator, complaint)
        return Influence(self, z, totals, denominator * self.x_scale * self.weight_scale * self.label_scale)


class Influence:
    """The score as a linear function of the targets y: Σ copiesᵢ·zᵢ·yᵢ / scale."""

    def __init__(self, fit: Fit, z: list[int], totals: list[int], scale: int) -> None:
        self.fit, self.z, self.totals, self.scale = fit, z, totals, scale
        self.scores: dict[Targets, Fraction] = {}
        self.gains: dict[Targets, list[list[tuple[int, int, str]]]] = {}
        self.ranges: dict[tuple[Targets, int], tuple[Fraction, Fraction]] = {}

    def score(self, targets: Targets) -> Fraction:
        if targets not in self.scores:
            self.scores[targets] = Fraction(dot(self.totals, self.fit.targets(targets)[0]), self.scale)
        return self.scores[targets]

    def reach(self, targets: Targets, budget: int) -> tuple[Fraction, Fraction]:
        """The least and the greatest score with at most `budget` wrong labels."""
        if targets not in self.gains:
            _, lows, highs = self.fit.targets(targets)
            falls = [-z * (low if z > 0 else high) for z, low, high in zip(self.z, lows, highs, strict=True)]
            rises = [z * (high if z > 0 else low) for z, low, high in zip(self.z, lows, highs, strict=True)]
            offers = [zip(gains, self.fit.copies, self.fit.groups, strict=True) for gains in (falls, rises)]
            gain = operator.itemgetter(0)
            self.gains[targets] = [sorted(filter(gain, side), key=gain, reverse=True) for side in offers]
        if (targets, budget) not in self.ranges:
            fall, rise = (largest_rise(side, budget, self.fit.caps) for side in self.gains[targets])
            score = self.score(targets)
            self.ranges[targets, budget] = score - Fraction(fall, self.scale), score + Fraction(rise, self.scale)
        return self.ranges[targets, budget]


def largest_rise(offers: list[tuple[int, int, str]], budget: int, caps: dict[str, int]) -> int:
    """The largest sum of at most `budget` gains, within each group's cap. An offer is (gain, copies, group).

    The loop takes an allowed set of rows, so its sum can be reached. For any cut t ≥ 0 and extra cuts t_g ≥ 0, no
    allowed set exceeds budget·t + Σ cap_g·t_g + Σ max(gain − t − t_g, 0). When the two are equal the sum is the
    maximum, so neither the order of the offers nor the greedy choice has to be trusted.
    """
    reached, left, room, cut = 0, budget, dict(caps), 0
    turned_away: dict[str, int] = {}
    for gain, copies, group in offers:
        taken = min(copies, left, room.get(group, copies))
        reached, left = reached + taken * gain, left - taken
        if group in room:
            room[group] -= taken
        if taken < copies and room.get(group) == 0:
            turned_away.setdefault(group, gain)
        elif taken < copies:
            cut = max(gain, 0)
            break
    extra = {group: max(gain - cut, 0) for group, gain in turned_away.items()}
    bound = budget * cut + sum(caps[group] * extra[group] for group in extra)
    bound += sum(copies * max(gain - cut - extra.get(group, 0), 0) for gain, copies, group in offers if gain > cut)
    need(reached == bound, "the checker could not prove its own bound")
    return reached


# ---- The claims.


class Subject(NamedTuple):
    """What a claim is about. x is None if it involves a category that training never saw."""

    x: tuple[Exact, ...] | None
    fit_of: int | None = None  # for a contrast among several classes, the class whose fit it is in


class Question:
    def __init__(self, value: Any, model: Model, table: Table) -> None:
        id_column, threshold, epsilon, contrasts = fields(value, "id threshold epsilon contrasts")
        self.model, self.table, self.of_rows = model, table, contrasts is None
        self.threshold, self.epsilon = (None if text is None else number(text) for text in (threshold, epsilon))
        if self.of_rows and len(model.classes) > 2:
            need(threshold is None and epsilon is None, "several classes take neither threshold nor epsilon")
            self.words = "The highest class score decides, the earlier in a tie. Scores are margins over the runner-up."
        elif self.epsilon is not None:
            need(threshold is None and self.epsilon >= 0, "epsilon must be at least 0, and excludes a threshold")
            need(not (self.of_rows and model.classes), "a decision between classes takes no epsilon")
            self.words = f"A score counts as changed if it moves by more than {epsilon}."
        else:
            need(threshold is not None, "a threshold or an epsilon is needed")
            self.sides = model.classes or ["at or below", "above"]
            self.words = f"The decision is {quote(self.sides[1])} exactly when the score is above {threshold}."
            if not self.of_rows:
                self.words = f"The decision is the sign of the score less {threshold}: positive, negative or zero."

        ids = table.text(id_column)
        self.design = model.encode(table) if table.rows else Design({}, [])
        claims = table.rows if self.of_rows else len(typed(contrasts, list, "contrasts"))
        need(claims * len(model.names) <= MAX_CELLS, "claims times design columns is past the format's limit")
        # For each claim: its subject, the id it must have (None for any), and what it is in words.
        self.subjects: list[tuple[Subject, str | None, str]]
        if self.of_rows:
            self.subjects = [(Subject(self.mean([row])), ids[row], "") for row in range(table.rows)]
        else:
            self.subjects = [self.contrast(contrast) for contrast in contrasts]

    def mean(self, rows: list[int]) -> tuple[Exact, ...] | None:
        need(rows, "no row meets the conditions of a mean")
        ones = Counter(columns[row] for columns in self.design.ones for row in rows)
        sums: list[Exact] = [ones[column] for column in range(len(self.model.names))]
        for column, values in self.design.numbers.items():
            scale, [scaled] = integers([values[row] for row in rows])
            sums[column] = Fraction(sum(scaled), scale)
        return None if -1 in ones else tuple(sums if len(rows) == 1 else (Fraction(each, len(rows)) for each in sums))

    def side(self, value: Any) -> tuple[tuple[Exact, ...] | None, str]:
        names = self.model.names
        if "mean" in typed(value, dict, "a side of a contrast"):
            chosen, where = self.table.select(*fields(value, "mean"))
            rows = [row for row, meets in enumerate(chosen) if meets]
            return self.mean(rows), f"the mean score of the {len(rows)} decisions{where}"
        column = whole(fields(value, "coefficient")[0], "coefficient", len(names))
        return tuple(int(other == column) for other in range(len(names))), f"the coefficient of {quote(names[column])}"

    def contrast(self, value: Any) -> tuple[Subject, str | None, str]:
        plus, minus, name = fields(value, "plus minus class")
        need((name is None) == (len(self.model.classes) <= 2), "class is for several classes, and they need it")
        x, words = self.side(plus)
        if minus is not None:
            other, other_words = self.side(minus)
            x = None if x is None or other is None else tuple(map(operator.sub, x, other))
            words += f" less {other_words}"
        if name is not None:
            return Subject(x, int(self.model.label(name))), None, f" ({words}, for class {quote(name)})"
        if minus is None and "coefficient" in plus:
            return Subject(x), self.model.names[plus["coefficient"]], " (a coefficient)"
        return Subject(x), None, f" ({words})"

    def outcome(self, score: Fraction) -> str:
        assert self.threshold is not None
        if self.of_rows:
            return self.sides[score > self.threshold]
        return "positive" if score > self.threshold else "negative" if score < self.threshold else "zero"

    def decide(self, subject: Subject, influence: Influence) -> tuple[str | None, list[Margin]]:
        """The decision, and the scores that must each stay in an interval for it to stand."""
        classes, epsilon = range(len(self.model.classes)), self.epsilon

        def against_rest(chosen: int) -> tuple[int, ...]:
            return tuple(1 if other == chosen else -1 for other in classes)

        if self.of_rows and len(classes) > 2:
            winner = max(classes, key=lambda each: (influence.score(against_rest(each)), -each))
            return self.model.classes[winner], [
                (
                    tuple(map(operator.sub, against_rest(winner), against_rest(rival))),
                    (lambda margin: margin >= 0) if winner < rival else (lambda margin: margin > 0),
                )
                for rival in classes
                if rival != winner
            ]
        targets = against_rest(1 if subject.fit_of is None else subject.fit_of) if classes else None
        score = influence.score(targets)
        if epsilon is not None:
            return None, [(targets, lambda moved: abs(moved - score) <= epsilon)]
        return self.outcome(score), [(targets, lambda moved: self.outcome(moved) == self.outcome(score))]


class Claim:
    """One item of `decisions`, well formed. `numbers` holds its numeric fields that are not null."""

    def __init__(self, value: Any, scope: str) -> None:
        exact = ["exact_score", "exact_lower", "exact_upper"]
        attained = ["attained_lower", "attained_upper"] if scope == "fragile-only" else []
        names = "id decision verdict fewest_errors fewest_errors_status reason score lower upper"
        self.id, self.decision, verdict, self.fewest, status, reason, *_ = fields(value, names, exact + attained)
        typed(self.id, str, "id")
        self.verdict = choice(verdict, VERDICTS, "verdict")
        self.status = choice(status, ("exact", "never", "unknown"), "fewest_errors_status")
        need((self.fewest is None) != (status == "exact"), "fewest_errors is given exactly when its status is exact")
        need(self.fewest is None or whole(self.fewest, "fewest_errors") > 0, "fewest_errors cannot be 0")
        if verdict == "unknown" or reason is not None:
            typed(reason, str, "reason")
            need("unknown" in (verdict, status), "a reason is given, but nothing is unknown")
        self.numbers = {name: number(value[name], MAX_PROOF_LENGTH) for name in exact if value.get(name) is not None}
        for name in ["score", "lower", "upper", *attained]:
            if value.get(name) is not None:
                need(type(value[name]) in (int, Fraction), f"{name} must be a number, not {quote(value[name])}")
                self.numbers[name] = value[name]
        for name in ["score"] if scope == "fragile-only" else ["score", "lower", "upper"]:
            need(verdict == "unknown" or name in self.numbers, f"a {verdict} verdict needs its {name}")


class Certificate:
    """Constructing one reads the folder. `confirm` proves its claims."""

    def __init__(self, folder: Path) -> None:
        with at("certificate.json"):
            top = read_json(folder / "certificate.json")
            need(typed(top, dict, "its content").get("format") == FORMAT, "it is not a certificate from verifier")
            need(whole(top.get("version"), "version") == 1, "its version is not 1; a newer checker may read it")
            names = "format version tables sources assumptions model errors question scope tolerance summary"
            fields(top, names + " decisions proof_of proofs")
            digests = fields(top["tables"], "train.csv decisions.csv")
        self.top = top
        self.train = read_table(folder / "train.csv", digests[0])
        self.decisions = read_table(folder / "decisions.csv", digests[1])
        with at("model"):
            self.model = Model(top["model"], self.train)
        with at("errors"):
            entries = [typed(entry, dict, "an entry") for entry in typed(top["errors"], list, "errors")]
            kinds = [choice(entry.get("kind"), list(KINDS), "kind") for entry in entries]
            need(kinds and kinds.count("labels") <= 1, "there must be an entry, and at most one for labels")
            self.errors = [KINDS[entry["kind"]](entry, self.model) for entry in entries]
        self.scope = choice(top["scope"], ["exact", "bounds"] if kinds == ["labels"] else ["fragile-only"], "scope")
        with at("question"):
            self.question = Question(top["question"], self.model, self.decisions)
        with at("tolerance"):
            self.tolerance = number(top["tolerance"])
            need(self.tolerance >= 0, "it must be at least 0")
        first = self.errors[0]
        label_errors = first if isinstance(first, LabelErrors) and kinds == ["labels"] else None
        self.fit = Fit(self.model.data, self.model.penalties, label_errors)

    def statements(self) -> list[str]:
        """What the writer says, which no proof covers."""
        lines = [f"Assumed: {quote(text, 2000)}" for text in texts(self.top["assumptions"], "assumptions")]
        *sources, options = fields(self.top["sources"], "train decisions options")
        for table, source in zip((self.train, self.decisions), sources, strict=True):
            if source is not None:
                name, digest = texts(fields(source, "name sha256"), "a source's fields")
                need(re.fullmatch("[0-9a-f]{64}", digest), f"{quote(digest)} is not a SHA-256")
                lines.append(f"{table.name} was read from {quote(name)}, SHA-256 {digest}")
        for name, values in typed(options, dict, "options").items():
            lines.append(f"Read with {quote(name)}: {', '.join(map(quote, texts(values, 'an option')))}")
        return lines

    def confirm(self, progress: Callable[[int, int], object] = lambda done, total: None) -> list[str]:
        """Prove every claim or raise `Rejected`. Returns the lines that say what was proved."""
        statements, subjects = self.statements(), self.question.subjects
        listed, proof_of, proofs = (typed(self.top[name], list, name) for name in ("decisions", "proof_of", "proofs"))
        need(len(listed) == len(proof_of) == len(subjects), f"there must be {len(subjects)} decisions and proof_of")
        used = {whole(index, "each of proof_of", len(proofs)) for index in proof_of}
        need(len(used) == len(proofs), "a proof is not used")

        claims, places = [], []
        sharing: dict[tuple[int, Subject], list[int]] = {}
        for index, (value, (subject, own_id, _)) in enumerate(zip(listed, subjects, strict=True)):
            places.append(f"claim {index + 1}, id {quote(typed(value, dict, 'each of decisions').get('id'))}")
            with at(places[index]):
                claims.append(Claim(value, self.scope))
                need(own_id in (None, claims[index].id), f"its id should be {quote(own_id)}")
            sharing.setdefault((proof_of[index], subject), []).append(index)

        lines = [""] * len(claims)
        for done, ((proof, subject), indices) in enumerate(sharing.items(), 1):
            with at(places[indices[0]]):
                influence = self.determine(proofs[proof], subject)
            for index in indices:
                with at(places[index]):
                    words = self.judge(claims[index], subject, influence, proofs[proof])
                lines[index] = f"id {quote(claims[index].id)}{subjects[index][2]}: {words}"
            progress(done, len(sharing))

        counts = [len(claims), *(sum(claim.verdict == verdict for claim in claims) for verdict in VERDICTS)]
        with at("summary"):
            stated = [
                whole(count, "a count") for count in fields(self.top["summary"], "decisions " + " ".join(VERDICTS))
            ]
            need(stated == counts, f"the counts of decisions, robust, fragile and unknown are {counts}, not {stated}")
        total, robust, fragile, unknown = counts
        ending = f"{robust} robust, {fragile} fragile, {unknown} unknown"
        accepted, unproved = "accepted", []
        if self.scope == "fragile-only":
            accepted = "accepted in part"
            ending = f"{fragile} fragile; {robust} called robust and {unknown} unknown are NOT VOUCHED FOR"
            unproved = [
                "Under errors beyond labels, this checker proves only decisions, scores and fragile verdicts.",
                "Robust verdicts, lower and upper bounds, attained values and fewest_errors may all be false.",
            ]
        setting = [*self.model.words, *(errors.words + "." for errors in self.errors), self.question.words]
        if self.question.of_rows:
            repeats = total - len({claim.id for claim in claims})
            setting.append(
                f"A claim's id is its cell in the column {quote(self.top['question']['id'])} of decisions.csv"
                + (f", where AN ID IS REPEATED in {repeats} of the {total} rows." if repeats else ".")
            )
        setting.append("Everything else in the tables is right, and the penalty and the encoding stay fixed.")
        setting.append(f"The scores in certificate.json are within {self.top['tolerance']} of the exact ones.")
        report = []
        for title, part in (
            ("Assumptions", setting),
            ("Stated by the writer, not proved", statements),
            ("Not vouched for", unproved),
            ("Claims", lines),
        ):
            report += [f"{title}:", *(f"  {line}" for line in part)] if part else []
        return [*report, f"Certificate {accepted}: {total} claim{'s' * (total != 1)}: {ending}."]

    def determine(self, proof: Any, subject: Subject) -> Influence | None:
        """The influence that the proof establishes, or None if it shows that the data does not determine the score."""
        if subject.x is None:
            need(fields(proof, "unseen")[0] is True, "it has a category that training never saw")
            return None
        if "null" in typed(proof, dict, "a proof"):
            [null] = fields(proof, "null")
            self.fit.influence(null, [0] * len(subject.x), "its null vector v does not have A v = 0")
            need(sum(map(operator.mul, vector(null, len(subject.x))[0], subject.x)), "its null vector v has v.x = 0")
            return None
        fields(proof, "w changes refit" if "changes" in proof else "w")
        return self.fit.influence(proof["w"], subject.x, "its proof w does not solve A w = x")

    def judge(self, claim: Claim, subject: Subject, influence: Influence | None, proof: dict[str, Any]) -> str:
        """Prove one claim, and return it in words."""
        refitted = self.scope == "fragile-only" and claim.verdict == "fragile"
        if influence is None:
            silent = claim.verdict == claim.status == "unknown" and claim.decision is None and not claim.numbers
            need(silent, "the data does not determine its score, so nothing can be claimed")
            return "unknown: " + ("the data does not determine it" if subject.x else "a category unseen in training")
        need(("changes" in proof) == refitted, "a changed dataset proves the fragile-only scope's fragile claims only")

        decision, margins = self.question.decide(subject, influence)
        withheld = claim.decision is None and claim.verdict == "unknown"
        need(withheld or claim.decision == decision, f"the decision is {quote(decision)}, not {quote(claim.decision)}")
        score = min(influence.score(targets) for targets, _ in margins)
        self.compare(claim, "score", score)
        words = ("" if decision is None else f"decision {quote(decision)}, ") + f"score {about(score)}"
        if refitted:
            return f"fragile: {words}; an allowed dataset moves it to {about(self.refit(proof, subject, margins))}"
        if self.scope == "fragile-only":
            return f"called {claim.verdict}, which is NOT VOUCHED FOR: {words}"

        def changes(budget: int) -> bool:
            return not all(keeps(end) for targets, keeps in margins for end in influence.reach(targets, budget))

        budget = self.errors[0].count
        lower, upper = map(min, zip(*(influence.reach(targets, budget) for targets, _ in margins), strict=True))
        self.compare(claim, "lower", lower)
        self.compare(claim, "upper", upper)
        verdict = "fragile" if changes(budget) else "robust"
        need(claim.verdict in (verdict, "unknown"), f"it is {verdict}, not {claim.verdict}")
        words += f", always within {about(lower, decimal.ROUND_FLOOR)} to {about(upper, decimal.ROUND_CEILING)}"
        if claim.status == "never":
            need(not changes(self.train.rows), "fewest_errors is said to be never, but enough wrong labels change it")
            words += "; no number of such errors changes it"
        elif claim.status == "exact":
            need(changes(claim.fewest), f"fewest_errors is {claim.fewest}, but that many cannot change it")
            need(not changes(claim.fewest - 1), f"fewest_errors is {claim.fewest}, but fewer can change it")
            words += f"; it takes {claim.fewest} wrong label{'s' * (claim.fewest != 1)} to change it"
        if claim.verdict == "unknown":
            return f"unknown (no verdict claimed): {words}" + "; it is in fact fragile" * (verdict == "fragile")
        return f"{claim.verdict}: {words}"

    def compare(self, claim: Claim, name: str, truth: Fraction) -> None:
        """Confirm the rounded and the exact field for the score, or for one end of its range."""
        for field in (name, f"exact_{name}"):
            if field not in claim.numbers:
                continue
            given = claim.numbers[field]
            complaint = f"{field} is given as {about(given)}, but it is {about(truth)}"
            encloses = {"score": True, "lower": given <= truth, "upper": given >= truth}[name]
            need(encloses, f"{complaint}, which is {about(abs(given - truth))} further out")
            if name == "score" or self.scope == "exact":
                deviation = abs(given - truth)
                need(deviation <= (self.tolerance if field == name else 0), f"{complaint}: {about(deviation)} away")

    def refit(self, proof: dict[str, Any], subject: Subject, margins: list[Margin]) -> Fraction:
        """Confirm that the proof's dataset is allowed and changes the decision, and return the score there."""
        assert subject.x is not None
        (numbers, ones), weights, labels = self.model.data
        design = Design({column: list(values) for column, values in numbers.items()}, list(map(list, ones)))
        data = Data(design, list(weights), list(labels))
        need(len(typed(proof["changes"], list, "changes")) == len(self.errors), "changes needs a list for each error")
        for errors, changes in zip(self.errors, proof["changes"], strict=True):
            errors.apply(typed(changes, list, "each of changes"), data)
        changed = Fit(data, self.model.penalties, None)
        influence = changed.influence(proof["refit"], subject.x, "its refit does not solve the changed equations")
        stands = all(keeps(influence.score(targets)) for targets, keeps in margins)
        need(not stands, "its changed dataset does not change the decision")
        return min(influence.score(targets) for targets, _ in margins)


def write(text: str, stream: TextIO) -> OSError | None:
    """Prints, or returns what prevented it."""
    try:
        print(text, file=stream, flush=True)
    except OSError as error:
        if stream in (sys.__stdout__, sys.__stderr__):  # Python flushes again on its way out, and must not fail there
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        return error
    return None


def announce(text: str, status: int) -> int:
    """Prints the outcome and returns the exit status, which is 1 for a rejection and for nothing else."""
    error = write(text, sys.stdout)
    if isinstance(error, BrokenPipeError):
        return status or 141
    if error is not None:
        write(f"The outcome could not be printed: {error}", sys.stderr)
        return status or 2
    return status


def main(arguments: Sequence[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if len(arguments) != 1 or not os.path.isdir(arguments[0]):  # noqa: PTH112
        write("Usage: python check.py DIR, where DIR is the folder that holds certificate.json", sys.stderr)
        return 2
    try:
        return announce("\n".join(Certificate(Path(arguments[0])).confirm()), 0)
    except Rejected as rejection:
        return announce(f"Certificate REJECTED: {rejection}", 1)
    except MemoryError:
        write("There is not enough memory to finish the check.", sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
