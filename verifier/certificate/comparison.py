"""Whether a certificate's tables are what its original files say.

Equal hashes would not show that, since a forger can record the true hash beside an altered table. So each file is read
again, and every cell is compared. The writer chooses how the file is read: a choice that the rest of the certificate
does not bear out is rejected, and every other is stated with what it did to the file.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from verifier.certificate import reading
from verifier.certificate.cells import named_cells, number_cells
from verifier.certificate.checker.certificate import Certificate
from verifier.certificate.checker.reading import Rejected, at, need, quote
from verifier.certificate.originals import (
    ANONYMOUS,
    DROP_EMPTY,
    FILL_EMPTY,
    OWN_COLUMNS,
    category_cells,
    decision_cells,
    numeric_cells,
)
from verifier.core.arithmetic.exact import nearest_float
from verifier.core.arithmetic.numbers import Indices, Mask, Numbers
from verifier.exceptions import InputError
from verifier.tables.classes import to_classes
from verifier.tables.features import class_labels, filled_categories
from verifier.tables.fill import Fill, flag_name, median
from verifier.tables.reading import read_table
from verifier.tables.source import sha256_of
from verifier.tables.table import Table
from verifier.tables.text import count, listing, printable


def compare(
    certificate: Certificate, role: str, path: Path, *, id: str | None = None, row_numbers: bool = False
) -> str:
    """For an accepted certificate and the role "train" or "decisions": what was found, or else `Rejected`.

    `id` and `row_numbers` are the reader's own word on what the ids of the decisions are.
    """
    recorded = certificate.top["sources"][role]
    if recorded is None:
        raise InputError(
            f"The certificate names no source file for {role}.csv, so there is nothing to compare. Leave out --{role}."
        )
    digest = sha256_of(path)
    with at(f"{role}.csv does not match {quote(str(path))}"):
        try:
            comparison = _Training(certificate, path) if role == "train" else _Decisions(certificate, path)
            rows = comparison.rows() if isinstance(comparison, _Training) else comparison.rows(id, row_numbers)
        except InputError as error:
            raise Rejected(str(error)) from None
        need(digest == recorded["sha256"], "the cells in use are the same, but the file's SHA-256 is another")
    remarks = [f"  {printable(remark)}" for remark in [*comparison.whole.source.notes, *comparison.remarks]]
    return "\n".join([f"{role}.csv matches {quote(str(path))}: {rows}.", *remarks])


class _Comparison:
    """One file, read as the certificate says. `remarks` gathers what the writer's choices did to it."""

    def __init__(self, certificate: Certificate, role: str, path: Path, expect: Sequence[str | None]) -> None:
        self.top, self.levels = certificate.top, certificate.model.levels
        self.options: dict[str, list[str]] = self.top["sources"]["options"]
        need(len(ids := self.options.get("id", [])) <= 1, "the option 'id' takes one value")
        self.id = next(iter(ids), None)
        options = reading.replayed(self.options, role)
        self.whole = read_table(path, options, expect=[*expect, *self.levels, self.id])
        words = reading.in_words(options)
        self.remarks = [f"The writer chose to read it with {words}."] if words else []
        self.fill = _fill_of(certificate, self.options[FILL_EMPTY]) if FILL_EMPTY in self.options else None

    def source(self, name: str) -> str:
        """The file's name for a column. One that is read in two ways is held twice, the second time as `name (2)`."""
        name = self.fill.flags.get(name, name) if self.fill else name
        return self.whole.find(name if self.whole.has(name) else re.sub(r" \([0-9]+\)$", "", name))

    def without_gaps(self, names: Iterable[str]) -> Table:
        """The rows that have a value in each of these columns."""
        dropped = np.zeros(len(self.whole), dtype=bool)
        for name in dict.fromkeys(map(self.whole.find, names)):
            missing = self.whole.missing(name)
            dropped |= missing
            for text, places in _by_text(self.whole, name, missing).items():
                cause = f"is {quote(text)}, which the writer calls missing" if text else "is empty"
                self.remarks.append(f"LEFT OUT, because {quote(name)} {cause}: {self.row_list(places)}.")
        need(not dropped.all(), "every row of the file is left out")
        return self.whole.take(~dropped)

    def remark_on_columns(self, table: Table, names: Iterable[str]) -> None:
        used = dict.fromkeys(map(self.source, names))
        for name in used:
            for text, places in _by_text(table, name, table.missing(name)).items():
                if text:
                    self.remarks.append(f"READ AS EMPTY: {quote(text)} in {quote(name)}, {count(len(places), 'time')}.")
        blanks = {name: int(table.missing(name).sum()) for name in self.fill.blanks} if self.fill else {}
        if self.fill and (filled := self.fill.in_words(blanks)):
            self.remarks.append(f"FILLED: {filled}.")
        if unused := [name for name in table.names if name not in used]:
            self.remarks.append(f"Columns of the file that the certificate does not hold: {listing(unused, 20)}.")

    def row_list(self, places: Sequence[int] | Indices) -> str:
        shown = ", ".join(str(self.whole.rows[place]) for place in places[:10])
        more = f" and {len(places) - 10:,} more" * (len(places) > 10)
        return f"row{'s' * (len(places) > 1)} {shown}{more} of the file"


class _Training(_Comparison):
    def __init__(self, certificate: Certificate, path: Path) -> None:
        self._held, self._model = certificate.train, certificate.top["model"]
        super().__init__(certificate, "train", path, [self._model["label"], self._model["weight"]])
        errors = self.top["errors"]
        self._conditions = [condition for entry in errors for condition in entry.get("where", ())]
        self._groups = [entry["groups"]["column"] for entry in errors if entry.get("groups")]
        intervals = [each for entry in errors for each in [entry.get("delta"), *entry.get("shifts", {}).values()]]
        self._ends = [end["column"] for each in intervals if each for end in each.values() if isinstance(end, dict)]
        self._data = [name for name in (self._model["label"], self._model["weight"], *self.levels) if name is not None]

    def rows(self) -> str:
        held, own = self._held, self._own_columns()
        table = self.without_gaps(self._must_be_filled(own))
        need(len(table) == held.rows, f"it has {count(held.rows, 'row')}, and the file has {len(table):,}")
        compared = [name for name in held.columns if name not in own]
        read = {name: self._cells(name, table) for name in compared}
        if ANONYMOUS in self.options:
            _require_same_in_any_order([held.columns[name] for name in compared], list(read.values()), table)
            self.remarks.append("The certificate is anonymous, so its rows were matched IN ANY ORDER.")
        else:
            for name, cells in read.items():
                _require_same(name, held.columns[name], cells, table, np.arange(held.rows))
        label = self.source(self._model["label"])
        need(label not in map(self.source, self.levels), f"the label {quote(label)} is among the features")
        self.remark_on_columns(table, compared)
        added = f"; NOT from the file, and only the writer's word: {', '.join(map(quote, own))}" * bool(own)
        return count(held.rows, "row") + self._left_out(table) + added

    def _own_columns(self) -> list[str]:
        """Only a mask, an interval or a list of verified labels can be no part of the file."""
        masks = [each["column"] for each in self._conditions if _is_mask(each)]
        others = [each["column"] for each in self._conditions if not _is_mask(each)]
        excused = {self._model["verified"], *masks, *self._ends} - {*self._data, *self._groups, *others}
        declared = excused.intersection(self.options.get(OWN_COLUMNS, ()))
        return [name for name in self._held.columns if name in declared and not self.whole.has(name)]

    def _must_be_filled(self, own: Sequence[str]) -> list[str]:
        """The columns in which a missing value removes its row. One that nothing uses would let the writer pick."""
        names = self.options.get(DROP_EMPTY, [])
        in_use = [*self._data, *self._groups, *(each["column"] for each in self._conditions)]
        in_use += [self.id] if self.id and self.whole.has(self.id) else []
        sources = {self.source(name) for name in in_use if name not in own}
        for name in names:
            is_idle = self.whole.find(name) not in sources
            need(
                not (is_idle and self.whole.missing(name).any()),
                f"rows are left out for {quote(name)}, an unused column",
            )
        return names

    def _left_out(self, table: Table) -> str:
        if len(table) == len(self.whole):
            return ""
        names = self.options[DROP_EMPTY]
        texts = dict.fromkeys(text for name in names for text in _by_text(self.whole, name, self.whole.missing(name)))
        causes = " or ".join(f"the value {quote(text)}" if text else "an empty cell" for text in texts)
        return f", leaving out {len(self.whole) - len(table):,} with {causes}"

    def _cells(self, name: str, table: Table) -> list[str]:
        """The one way to read this column, given what the certificate uses it for."""
        model, source = self._model, self.source(name)
        if name == model["label"] and model["classes"] is not None:
            classes = to_classes(class_labels(table, source, declared=source in self.options.get("categorical", ())))
            return named_cells(classes.names, classes.index)
        if self.fill and name in self.levels:
            return self._filled_cells(name, table, self.fill)
        numbers = [model["label"], model["weight"], *_numeric(self._conditions)]
        if name in numbers or self.levels.get(name, ()) is None:
            return numeric_cells(table, source)
        as_text = [*self.levels, *(each["column"] for each in self._conditions), *self._groups]
        is_id = name not in as_text and self.id is not None and table.has(self.id) and table.find(self.id) == source
        return list(table.ids(source)) if is_id else category_cells(table, source)

    def _filled_cells(self, name: str, table: Table, fill: Fill) -> list[str]:
        """The median is taken from the file, so that the certificate's own cells have no say in it."""
        if self.levels[name] is not None:
            found = filled_categories(table, name)
            return named_cells(found.names, found.index)
        source = fill.flags.get(name, name)
        own = Fill.learn({source: table.numbers(source, allow_empty=True)}, (), table.source.name)
        need(bool(own.blanks[source]) == bool(fill.blanks[source]), f"the flag of {quote(source)} does not fit it")
        return number_cells(Numbers(own.numbers(table, name)))


class _Decisions(_Comparison):
    def __init__(self, certificate: Certificate, path: Path) -> None:
        super().__init__(certificate, "decisions", path, [])
        self._held, self._question = certificate.decisions, self.top["question"]
        self._conditions = list(_means(self._question["contrasts"] or ()))
        joint = self.top.get("joint", {})
        self._conditions += [each for group in ("among", "first", "second") for each in joint.get(group, ())]
        limit = self._question["threshold"] or self._question["epsilon"]
        self._limits = [limit["column"]] if isinstance(limit, dict) and "column" in limit else []

    def rows(self, wanted_id: str | None, row_numbers: bool) -> str:
        held, id_column = self._held, self._question["id"]
        needed = [*(() if self.fill else self.levels), *filter(None, [self.id])]
        table = self.without_gaps(needed if DROP_EMPTY in self.options else ())
        found_by = "their place in the file" if self.id is None else quote(self.id)
        if wanted_id is not None:
            same = self.id is not None and table.find(self.id) == table.find(wanted_id, "--id")
            need(same, f"its decisions are named by {found_by}, not by {quote(wanted_id)}")
        need(self.id is None or not row_numbers, f"its decisions are named by {found_by}, not by row numbers")
        places = self._places(table)
        used = [*self.levels, *self._limits, *(each["column"] for each in self._conditions)]
        compared = [name for name in held.columns if name != id_column or name in used]
        for name in compared:
            _require_same(name, held.columns[name], self._cells(name, table), table, places)
        if self.id is not None:
            same = self.source(id_column) == table.find(self.id)
            need(same, f"its ids are headed {quote(id_column)}, but come from the column {quote(self.id)}")
        elif self._question["contrasts"] is None:
            self._remark_on_row_numbers(table, places, row_numbers)
        if len(passed_over := np.delete(table.positions, places)):
            self.remarks.append(f"NO CLAIM is made about {self.row_list(passed_over - 1)}.")
        self.remark_on_columns(table, [*compared, *needed])
        return f"{held.rows:,} of its {count(len(self.whole), 'row')}, found by {found_by}"

    def _places(self, table: Table) -> Indices:
        ids = self._held.columns[self._question["id"]]
        place_of = {text: place for place, text in enumerate(table.ids(self.id))}
        for text, times in Counter(ids).items():
            need(text in place_of, f"the file has no decision with the id {quote(text)}")
            need(times == 1, f"it has the id {quote(text)} {times} times, and the file has it once")
        is_whole = self._question["contrasts"] is None or ids == list(place_of)
        need(is_whole, "a mean needs all of the file's rows, in order")
        need("joint" not in self.top or len(ids) == len(table), "a joint claim needs all of the file's rows")
        return np.array([place_of[text] for text in ids], dtype=np.intp)

    def _remark_on_row_numbers(self, table: Table, places: Indices, expected: bool) -> None:
        """A row number may also be another person's id in the file, and a reader would take the claim for theirs."""
        heading = self._question["id"]
        claimed = dict(zip(self._held.columns[heading], places.tolist(), strict=True))
        for name, column in zip(table.source.header, table.columns, strict=True):
            place_of = {text: place for place, text in enumerate(column.cells.to_pylist())}
            mistaken = [text for text, place in claimed.items() if place_of.get(text, place) != place]
            is_heading = bool(name) and table.has(heading) and table.find(heading) == name
            if not mistaken or not (is_heading or len(place_of) == len(table)):
                continue
            clash = f"id {quote(mistaken[0])} is not the row whose {quote(name)} is {quote(mistaken[0])}"
            need(
                expected or not (is_heading and claimed.keys() <= place_of.keys()),
                f"its {clash}. If its ids are meant as row numbers, say so with --row-numbers",
            )
            self.remarks.append(f"THE IDS ARE ROW NUMBERS: {clash}.")

    def _cells(self, name: str, table: Table) -> list[str]:
        if name in self.levels and name not in self._limits:
            return decision_cells(table, name, self.levels[name], self.fill)
        read = numeric_cells if name in [*_numeric(self._conditions), *self._limits] else category_cells
        return read(table, self.source(name))


def _fill_of(certificate: Certificate, names: Sequence[str]) -> Fill:
    """As train.csv shows it: cells that were filled with a column's median leave that median as it is."""
    levels, held = certificate.model.levels, certificate.train.columns
    numbers = [name for name in names if levels.get(name, ()) is None]
    blanks = {
        name: int(name in numbers and flag_name(name) in levels and flag_name(name) not in names) for name in names
    }
    fill = Fill(
        blanks, {name: median(np.array([nearest_float(Fraction(cell)) for cell in held[name]])) for name in numbers}
    )
    need(sorted([*blanks, *fill.flags]) == sorted(levels), "the columns that it says were filled are not its features")
    need(all(levels[flag] is None for flag in fill.flags), "a flag of filled cells is not a number")
    return fill


def _means(contrasts: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """The conditions that select the rows of each mean."""
    for contrast in contrasts:
        for term in filter(None, (contrast["plus"], contrast["minus"])):
            yield from term.get("mean", ())


def _numeric(conditions: Iterable[dict[str, Any]]) -> list[str]:
    return [each["column"] for each in conditions if each["type"] == "number"]


def _is_mask(condition: dict[str, Any]) -> bool:
    return (condition["type"], condition["test"], condition["values"]) == ("number", "=", ["1"])


def _by_text(table: Table, name: str, mask: Mask) -> dict[str, list[int]]:
    """The places of these cells, by what the file has in them."""
    found: dict[str, list[int]] = {}
    places = np.flatnonzero(mask)
    for place, text in zip(places.tolist(), table.column(name).take(places).cells.to_pylist(), strict=True):
        found.setdefault(text, []).append(place)
    return found


def _require_same(name: str, held: list[str], read: list[str], table: Table, places: Indices) -> None:
    for cell, place in zip(held, places.tolist(), strict=True):
        if cell != read[place]:
            raise Rejected(
                f"row {table.rows[place]}, column {quote(name)}, is {quote(read[place])} in the file and "
                f"{quote(cell)} in the certificate"
            )


def _require_same_in_any_order(held: list[list[str]], read: list[list[str]], table: Table) -> None:
    """Each is a list of columns, and they have equally many rows."""
    unmatched = Counter(zip(*held, strict=True))
    for row, cells in zip(table.rows, zip(*read, strict=True), strict=True):
        unmatched[cells] -= 1
        need(unmatched[cells] >= 0, f"row {row} of the file is not in the certificate, or not as often")
