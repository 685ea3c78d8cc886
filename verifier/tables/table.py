"""A file's cells with their row numbers, and views of a column as text, categories, ids or numbers."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from verifier.exceptions import InputError
from verifier.tables.categories import Categories, merge, mostly_numbers, plain_number, value_text
from verifier.tables.cell_errors import MERGED_ACROSS, UNSAVED_FORMULA, cell_problem, is_cell_error
from verifier.tables.numbers import LARGEST_INTEGER, beyond_float64
from verifier.tables.source import Column, DecimalMark, Source
from verifier.tables.spelling import Mask, Spelling, flags, may_hold, plain_floats, undecorate
from verifier.tables.text import count, fold, listing, quote, suggestion

_NOT_FINITE = {"nan", "inf", "infinity", "∞"}
_NOT_WHOLE = re.compile(r"[0-9.,][eE][+-]?[0-9]|[.,][0-9]{1,2}$")
_SAMPLE = 500


def marked_missing(column: Column, na: Sequence[str], source: Source) -> Mask:
    """Which cells hold one of the texts or, where it is a number, that number with any count of decimals."""
    texts = [text.strip() + ending for text in na for ending in ("", ".0")]
    for number in (number for text in na if (number := plain_number(text.strip())) is not None):
        texts.append(value_text(column.as_stored(float(number))))
        mark = source.options.decimal or ("point" if source.comma_separated else None)
        for places in (places for places in range(17) if Decimal(f"{number:.{places}f}") == number):
            # Unless its mark is known to be the decimal one, 99.000 may be 99 thousand.
            signs = [sign for sign, name in ((".", "point"), (",", "comma")) if places != 3 or name == mark]
            texts += [f"{number:.{places}f}".replace(".", sign) for sign in signs]
    return flags(pc.is_in(pc.utf8_lower(column.cells), pc.utf8_lower(pa.array(texts))))


class Table:
    """Rows of a file, never blank ones. Columns are found by name in any letter case.

    `rows` has each row's number as a spreadsheet shows it, and `positions` its place among the file's data rows, from
    1. `source.notes` grows as views are taken, so show it last. Every error names the file, row, column and remedy.
    """

    def __init__(
        self, source: Source, columns: Sequence[Column], rows: NDArray[np.intp], positions: NDArray[np.intp]
    ) -> None:
        self.source = source
        self.columns = tuple(columns)
        self.rows = rows
        self.positions = positions

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def _titles(self) -> list[str]:
        return [name or f"column {number}" for number, name in enumerate(self.source.header, 1)]

    @cached_property
    def _lookup(self) -> dict[str, list[int]]:
        lookup: dict[str, list[int]] = {}
        for position, title in enumerate(self._titles):
            lookup.setdefault(fold(title), []).append(position)
        return lookup

    @cached_property
    def _in_use(self) -> list[int]:
        """The positions of all columns but those with neither a name nor a value."""
        return [
            position
            for position, (name, column) in enumerate(zip(self.source.header, self.columns, strict=True))
            if name or pc.any(pc.not_equal(column.cells, "")).as_py()
        ]

    @cached_property
    def _unequal_twins(self) -> dict[int, int]:
        """For the first column of a name, another of that name with other cells."""
        return {
            first: other
            for first, *others in self._lookup.values()
            for other in reversed(others)
            if not self.columns[first].cells.equals(self.columns[other].cells)
        }

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The column names, each once. One without a name is called `column 3`, and is left out if it is empty."""
        return tuple(dict.fromkeys(self.find(self._titles[position]) for position in self._in_use))

    def has(self, name: str) -> bool:
        return fold(name) in self._lookup

    def find(self, name: str, option: str | None = None) -> str:
        """The file's own spelling of a column name. `option` is the flag that gave the name, for the message."""
        return self._titles[self._position(name, option)]

    def _position(self, name: str, option: str | None = None) -> int:
        positions = self._lookup.get(fold(name), [])
        if not positions:
            raise InputError(
                f"{self.source.name} has no column {quote(name)}{f' ({option})' if option else ''}."
                f"{suggestion(name, self.names)} Its columns are {listing(self.names, 20)}.{self._layout_hint()}"
            )
        return positions[0]

    def _layout_hint(self) -> str:
        header = self.source.header
        hints = []
        if len(header) == 1 and re.search(r"[^\w-]", header[0]):
            hints.append(" If these are several, name what parts them, such as --separator space.")
        if any(undecorate(word)[0] for word in (header[0].split() if len(header) == 1 else header)):
            hints.append(" If the file has no header, list its columns in order with --names A,B,C.")
        return "".join(hints)

    def column(self, name: str) -> Column:
        """The column, for use. Columns of one name are one column if their cells are equal."""
        position = self._position(name)
        if (other := self._unequal_twins.get(position)) is not None:
            raise InputError(
                f"{self.source.name}: columns {position + 1} and {other + 1} are both named {quote(name)}, and their "
                "cells differ. Rename or remove one, or leave both out with --drop."
            )
        if refusal := self.columns[position].refusal:
            raise InputError(f"{self.title(name)} {refusal}")
        return self.columns[position]

    def take(self, which: Mask | NDArray[np.intp]) -> "Table":
        """The rows that a mask or a list of places selects. They keep their numbers."""
        places = np.arange(len(self))[which]
        columns = [column.take(places) for column in self.columns]
        return Table(self.source, columns, self.rows[places], self.positions[places])

    def cell(self, place: int, name: str) -> str:
        return str(self.column(name).cells[int(place)].as_py())

    def error(self, place: int, name: str, message: str) -> InputError:
        """An error about one cell. `place` counts this table's rows from 0."""
        return InputError(f"{self.source.name}, row {self.rows[place]}, column {quote(self.find(name))}: {message}")

    def title(self, name: str) -> str:
        """How a note or an error refers to a whole column."""
        return f"{self.source.name}, column {quote(self.find(name))}"

    def missing(self, name: str) -> Mask:
        """Which cells are empty or hold one of the `--na` texts."""
        column, na = self.column(name), self.source.options.na
        empty = flags(pc.equal(column.cells, ""))
        return empty | marked_missing(column, na, self.source) if na else empty

    def require_filled(self, name: str, remedy: str = "Fill it in, or remove the row.") -> None:
        if (missing := self.missing(name)).any():
            place = int(missing.argmax())
            text = self.cell(place, name)
            problem = f"{quote(text)} marks a missing value" if text else "the cell is empty"
            others = f", as in {count(int(missing.sum()) - 1, 'more row')}" if missing.sum() > 1 else ""
            raise self.error(place, name, f"{problem}{others}. {remedy}")

    def text(self, name: str, *, allow_empty: bool = False) -> NDArray[np.object_]:
        """Each cell as typed, without surrounding spaces. A missing one is an error, or "" if allowed."""
        codes, values = self.distinct(name, allow_empty=allow_empty)
        return np.array(values, dtype=object)[codes]

    def categories(self, name: str, *, allow_empty: bool = False) -> Categories:
        """The column's distinct values whatever their letter case. If allowed, missing cells are the value ""."""
        found = merge(*self.distinct(name, allow_empty=allow_empty), self.title(name))
        for note in found.notes:
            self.source.note(note)
        return found

    def records(self) -> Iterator[tuple[str, ...]]:
        """The column names, then each row's cells as read, for writing the table out again."""
        kept = self._in_use
        yield tuple(self.source.header[position] for position in kept)
        yield from zip(*(self.columns[position].cells.to_pylist() for position in kept), strict=True)

    def ids(self, name: str | None) -> NDArray[np.object_]:
        """The column as text with no value twice. Without a name, the positions among the data rows."""
        if name is None:
            return np.array(list(map(str, self.positions.tolist())), dtype=object)
        codes, values = self.distinct(name)
        if len(values) < len(codes):
            # Codes count up in order of first appearance, so the first one out of step is a repeat.
            place = int((codes != np.arange(len(codes))).argmax())
            raise self.repeated_id(place, name, int(self.rows[codes[place]]))
        return np.array(values, dtype=object)

    def repeated_id(self, place: int, name: str, earlier_row: int) -> InputError:
        return self.error(
            place,
            name,
            f"the id {quote(self.cell(place, name))} is also in row {earlier_row}. "
            "Remove the duplicate row, or name a column of unique ids.",
        )

    def distinct(self, name: str, *, allow_empty: bool = False) -> tuple[NDArray[np.intp], list[str]]:
        """Each row's code, and the texts they stand for in order of first appearance. Nothing is merged."""
        cells = self.column(name).cells
        if not allow_empty:
            self.require_filled(name)
        elif self.source.options.na:
            cells = pc.if_else(self.missing(name), "", cells)
        encoded = cells.cast(pa.large_string()).combine_chunks().dictionary_encode()
        codes, values = encoded.indices.to_numpy().astype(np.intp), encoded.dictionary.to_pylist()
        for code in np.flatnonzero(pc.match_substring_regex(encoded.dictionary, "^(#|Err:)")).tolist():
            if is_cell_error(values[code]):
                raise self.error(int((codes == code).argmax()), name, cell_problem(values[code]))
        return codes, values

    def holds_numbers(self, name: str) -> bool:
        """Whether the filled cells are numbers or booleans, or so many are that the others must be strays."""
        cells = self.column(name).cells
        if (missing := self.missing(name)).any():
            cells = cells.filter(~missing)
        first = cells.slice(0, _SAMPLE)
        if plain_floats(first) is not None or Spelling.of(Column(first)).is_number.all():
            return len(cells) > 0
        tally = pc.value_counts(cells)
        numeric = Spelling.of(Column(pa.chunked_array([tally.field("values")]))).is_number
        return mostly_numbers(numeric, tally.field("counts").to_numpy())

    def numbers(self, name: str, *, allow_empty: bool = False, remedy: str = "") -> NDArray[np.float64]:
        """The column as finite floats; true is 1. A missing cell is an error, or NaN if allowed.

        `remedy` is one more way out of a stray word, as a sentence.
        """
        if not allow_empty:
            self.require_filled(name)
        elif (missing := self.missing(name)).any():
            values = np.full(len(self), np.nan)
            if not missing.all():
                values[~missing] = self.take(~missing).numbers(name, remedy=remedy)
            return values
        # An earlier chunk may have been in percent, which plain numbers cannot follow.
        plain = None if self.source.units.get(self.find(name)) == "%" else self._plain_numbers(name)
        values = self._spelled_numbers(name, remedy) if plain is None else plain
        for place in map(int, np.flatnonzero(~(np.abs(values) < LARGEST_INTEGER))):
            text = self.cell(place, name)
            if not np.isfinite(values[place]):
                raise self._not_a_number(place, name, "")
            if not _NOT_WHOLE.search(text) and Decimal(re.sub(r"\D", "", text)) > LARGEST_INTEGER:
                raise self.error(place, name, beyond_float64(quote(text)))
        return values

    def _plain_numbers(self, name: str) -> NDArray[np.float64] | None:
        """The quick reading, for cells of digits whose one kind of mark is beyond doubt the decimal mark."""
        column = self.column(name)
        all_stored = column.stored is not None and column.stored.all()
        if all_stored or not may_hold(column.cells, ".,"):
            return plain_floats(column.cells)
        mark = self._settled_mark(name)
        if mark is None and len(evidence := self._sample(self._position(name)).evidence()) == 1:
            (mark,) = evidence
            self.source.marks[self.find(name)] = mark
        if mark == "comma" and not may_hold(column.cells, "."):
            return plain_floats(pc.replace_substring(column.cells, ",", "."))
        return plain_floats(column.cells) if mark == "point" else None

    def _settled_mark(self, name: str) -> DecimalMark | None:
        return self.source.options.decimal or self.source.marks.get(self.find(name))

    def _sample(self, position: int) -> Spelling:
        column = self.columns[position]
        stored = None if column.stored is None else column.stored[:_SAMPLE]
        return Spelling.of(Column(column.cells.slice(0, _SAMPLE), stored))

    def _spelled_numbers(self, name: str, remedy: str) -> NDArray[np.float64]:
        spelling = Spelling.of(self.column(name))
        if not spelling.is_number.all():
            words = pc.unique(self.column(name).cells.filter(~spelling.is_number)).to_pylist()
            others = f" The column also has {listing(words[1:], 6)}." if len(words) > 1 else ""
            raise self._not_a_number(int(spelling.is_number.argmin()), name, f"{remedy}{others}".strip())
        mark = self._settled_mark(name) or self._infer_mark(name, spelling)
        if not spelling.valid[mark].all():
            place = int(spelling.valid[mark].argmin())
            reason = "--decimal says" if self.source.options.decimal else "other rows show"
            raise self.error(
                place,
                name,
                f"{quote(self.cell(place, name))} is not a number if the decimal mark is a {mark}, as {reason}. "
                "Write all numbers one way.",
            )
        values = spelling.floats(mark)
        self._check_units(name, spelling.units, values)
        return values

    def _infer_mark(self, name: str, spelling: Spelling) -> DecimalMark:
        """The decimal mark shown by the column, else by the file's other columns. 1.234 alone shows none."""
        if evidence := spelling.evidence():
            mark = min(evidence, key=evidence.__getitem__)
        else:
            commas = spelling.has(",")
            doubtful = commas | spelling.has(".")
            if not doubtful.any():
                return "point"
            place = int(doubtful.argmax())
            text = self.cell(place, name)
            elsewhere = self._marks_in_file
            if self.source.comma_separated and not commas.any() and "comma" not in elsewhere:
                mark = "point"
            elif len(elsewhere) == 1:
                (mark,) = elsewhere
                self.source.note(
                    f"{self.title(name)}: took the decimal mark in {quote(text)} to be a {mark}, as in other columns."
                )
            else:
                as_point, as_comma = (f"{spelling.floats(mark)[place]:.15g}" for mark in ("point", "comma"))
                raise self.error(
                    place,
                    name,
                    f"{quote(text)} is ambiguous. Use --decimal point to read it as {as_point}, "
                    f"or --decimal comma to read it as {as_comma}.",
                )
        self.source.marks[self.find(name)] = mark
        return mark

    @cached_property
    def _marks_in_file(self) -> set[DecimalMark]:
        samples = map(self._sample, range(len(self.columns)))
        return {
            mark for sample in samples if 2 * sample.is_number.sum() > len(sample.digits) for mark in sample.evidence()
        }

    def _check_units(self, name: str, units: NDArray[np.str_], values: NDArray[np.float64]) -> None:
        """Refuses two currencies, or percentages beside plain numbers other than 0."""
        if (marked := units != "").any():
            self.source.units.setdefault(self.find(name), str(units[marked.argmax()]))
        if (unit := self.source.units.get(self.find(name))) is None:
            return
        clash = (units != unit) & (marked | ((values != 0) & (unit == "%")))
        if clash.any():
            place = int(clash.argmax())
            raise self.error(
                place, name, f"{quote(self.cell(place, name))} is among values in {unit}. Use one unit in a column."
            )
        if unit == "%":
            self.source.note(f"{self.title(name)}: read percentages as fractions, so 5% is 0.05.")

    def _not_a_number(self, place: int, name: str, remedy: str) -> InputError:
        text = self.cell(place, name)
        if text in (UNSAVED_FORMULA, MERGED_ACROSS):
            return self.error(place, name, cell_problem(text))
        overflows = plain_floats(pa.chunked_array([[text]])) is not None
        kind = "a finite number" if overflows or fold(text).lstrip("+-") in _NOT_FINITE else "a number"
        return self.error(
            place,
            name,
            f"{quote(text)} is not {kind}. Correct it, or mark it as missing with --na {quote(text)}. {remedy}".strip(),
        )
