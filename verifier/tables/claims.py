"""A table of another certifier's claims, from a frame or a file, with every number at the exact value of its text."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from fractions import Fraction
from functools import partial
from numbers import Rational
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from verifier.core.arithmetic.exact import decimal_of, nearest_float
from verifier.core.bounds import NEVER
from verifier.exceptions import InputError
from verifier.tables.categories import plain_number, value_text
from verifier.tables.documents import read_document
from verifier.tables.reading import read_table
from verifier.tables.source import ReadOptions
from verifier.tables.spelling import Spelling
from verifier.tables.table import Table
from verifier.tables.text import fold, listing, quote

ENDS = ("lower", "upper")
COUNTS = ("fewest_errors", "fewest_errors_lower", "fewest_errors_upper")
PARTS = ("verdict", *ENDS, *COUNTS)
STATUS = "fewest_errors_status"

MOST_DIGITS = 100_000
_MOST_ERRORS = 10**15
_NOTHING = {"", "na", "n/a", "<na>", "nan", "-nan", "none", "null", "unknown"}
_INFINITE = {
    sign + word: -math.inf if sign == "-" else math.inf for sign in ("", "+", "-") for word in ("inf", "infinity", "∞")
}
_RATIO = re.compile(r"([+-]?[0-9]+) ?/ ?(0*[1-9][0-9]*)")


@dataclass(frozen=True)
class Claim:
    """One row. `parts` has what it states, if anything: a verdict, an end (infinite as a float), or a count."""

    id: str
    row: str
    parts: Mapping[str, Any]


@dataclass(frozen=True)
class Claims:
    name: str
    rows: Sequence[Claim]
    parts: tuple[str, ...]
    """Those that the table has a column for."""
    notes: tuple[str, ...] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    """What they assume, if they are this program's JSON."""


def claims_in(data: object, name: str = "claims", id_column: str | None = None) -> Claims:
    """From a frame, a dict of columns or a list of records. A float means the shortest decimal that prints it."""
    try:
        frame = data if isinstance(data, pd.DataFrame) else pd.DataFrame(data, dtype=object)  # type: ignore[call-overload]
    except (TypeError, ValueError):
        raise InputError(
            f"{name} is {quote(data)}. Give a frame, a dict of equally long columns, a list of records or a file."
        ) from None
    if frame.index.name is not None and frame.index.name not in frame.columns:
        frame = frame.reset_index()
    if not len(frame):
        raise InputError(f"{name} has no rows. Give one row a claim.")
    titles = list(map(str, frame.columns))
    rows = [f"row {row} (from 0)" for row in range(len(frame))]
    return _claims(name, titles, rows, lambda title, _: frame.iloc[:, titles.index(title)].tolist(), id_column)


def read_claims(path: Path, options: ReadOptions | None = None, id_column: str | None = None) -> Claims:
    """Another program wrote the file, so the `options` for the other files count only where it needs them."""
    if path.suffix.lower() == ".json":
        return _from_json(path, id_column)
    options = replace(options or ReadOptions(), names=())
    plain = ReadOptions(sheet=options.sheet, na=options.na)
    try:
        return _from_table(path, plain, id_column)
    except InputError:
        if plain == options:
            raise
    return _from_table(path, options, id_column)


def _from_table(path: Path, options: ReadOptions, id_column: str | None) -> Claims:
    spaced = [part.replace("_", " ") for part in COUNTS]
    table = read_table(path, options, expect=[id_column, "id", *PARTS, *spaced])
    rows = [f"row {row}" for row in table.rows.tolist()]
    found = _claims(table.source.name, table.names, rows, partial(_cells, table), id_column)
    return replace(found, notes=(*(note for note in table.source.notes if "--na" not in note), *found.notes))


def _cells(table: Table, title: str, holds_numbers: bool) -> list[object]:
    """Each cell's text or, for a number as people write it, its exact value."""
    cells = table.text(title, allow_empty=True)
    if holds_numbers:
        words = {*_NOTHING, *_INFINITE, "never"}
        spelled = np.array([(text := fold(cell)) not in words and not _RATIO.fullmatch(text) for cell in cells])
        if spelled.any():
            (part := table.take(spelled)).numbers(title)  # refuses what is no number, and settles the decimal mark
            mark = table.source.options.decimal or table.source.marks.get(title, "point")
            cells[spelled] = Spelling.of(part.column(title)).plain(mark).to_pylist()
    return list(cells)


def _from_json(path: Path, id_column: str | None) -> Claims:
    remedy = "Give a list of records, or the JSON that certify or coefficients wrote."
    document = read_document(path, str, remedy)
    top = document if isinstance(document, dict) else {"decisions": document}
    records, settings = top.get("decisions"), top.get("settings")
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        raise InputError(f"{path} holds no claims. {remedy}")
    found = claims_in(records, str(path), id_column)
    return replace(found, settings=settings) if isinstance(settings, dict) and "fingerprints" in settings else found


def _claims(
    name: str,
    titles: Sequence[str],
    rows: Sequence[str],
    cells: Callable[[str, bool], list[object]],
    id_column: str | None,
) -> Claims:
    columns = _columns(name, titles, id_column)
    stated: list[dict[str, Any]] = [{} for _ in rows]
    for part in (part for part in (*PARTS, STATUS) if part in columns):
        read = {"verdict": _verdict, STATUS: _status}.get(part, _end if part in ENDS else _count)
        for row, parts, cell in zip(rows, stated, cells(columns[part], part in ENDS + COUNTS), strict=True):
            if _is_blank(cell) or (isinstance(cell, str) and fold(cell) in _NOTHING):
                continue
            try:
                if (value := read(cell)) is not None and parts.setdefault(part.removesuffix("_status"), value) != value:
                    raise InputError("contradicts the count beside it. Keep one of them.")
            except InputError as problem:
                raise InputError(f"{name}, {row}, column {quote(columns[part])}: {quote(cell)} {problem}") from None
    if not any(stated):
        raise InputError(f"{name} claims nothing: every cell to be judged is empty or unknown.")
    ids = ["" if _is_blank(cell) else value_text(cell) for cell in cells(columns["id"], False)]
    others = [title for title in titles if title not in columns.values()]
    notes = (f"{name}: these columns are not judged: {listing(others, 20)}.",) * bool(others)
    present = tuple(part for part in PARTS if part in columns or f"{part}_status" in columns)
    return Claims(name, list(map(Claim, ids, rows, stated)), present, notes)


def _columns(name: str, titles: Sequence[str], id_column: str | None) -> dict[str, str]:
    """The table's own spelling of each column that is read. Letter case, spaces and hyphens do not count."""

    def spelled(wanted: str) -> str | None:
        found = [title for title in titles if _key(title) == _key(wanted)]
        if len(found) > 1:
            raise InputError(f"{name} has two columns for {quote(wanted)}: {listing(found)}. Keep one.")
        return found[0] if found else None

    columns = {part: title for part in (*PARTS, STATUS) if (title := spelled(part)) is not None}
    its_own = f"Its columns are {listing(titles, 20)}."
    if (ids := (id_column and spelled(id_column)) or spelled("id")) is None:
        names = " or ".join(map(quote, dict.fromkeys(["id", id_column or "id"])))
        raise InputError(f"{name} has no column {names} to say what each claim is about. {its_own}")
    if not columns:
        raise InputError(f"{name} has no column to judge. Give any of {listing(PARTS)}. {its_own}")
    return columns | {"id": ids}


def _key(title: str) -> str:
    return re.sub("[ .-]", "_", fold(title))


def _is_blank(cell: Any) -> bool:
    return pd.api.types.is_scalar(cell) and bool(pd.isna(cell))


def _verdict(cell: object) -> str:
    if (word := fold(str(cell))) not in ("robust", "fragile"):
        raise InputError(
            "is no verdict. Write robust (no allowed dataset changes it), fragile (one does) or unknown (no claim)."
        )
    return word


def _status(cell: object) -> int | None:
    if (word := fold(str(cell))) not in ("exact", "never"):
        raise InputError("is no status. Write exact, never or unknown.")
    return NEVER if word == "never" else None


def _end(cell: object) -> Fraction | float:
    if isinstance(cell, float | np.floating):
        return decimal_of(float(cell)) if math.isfinite(cell) else float(cell)
    number = None
    if isinstance(cell, Rational) and not isinstance(cell, bool):
        number = Fraction(int(cell.numerator), int(cell.denominator))
    elif isinstance(cell, str | Decimal):
        if len(text := fold(str(cell))) > MOST_DIGITS:
            raise InputError(f"has more than {MOST_DIGITS:,} digits, the limit. Round it outward.")
        if text in _INFINITE:
            return _INFINITE[text]
        if ratio := _RATIO.fullmatch(text):
            number = Fraction(int(Decimal(ratio[1])), int(Decimal(ratio[2])))  # Decimal reads any number of digits
        elif (decimal := plain_number(text)) is not None:
            number = Fraction(decimal)
    if number is None:
        raise InputError("is not a number. Write it like 0.5, -1e-3, 1/3 or inf, or leave it empty.")
    if math.isinf(nearest_float(number)):
        raise InputError("is beyond 1.8e308, the largest number supported. Write inf for no bound.")
    return number


def _count(cell: object) -> int:
    try:
        number = math.inf if isinstance(cell, str) and fold(cell) == "never" else _end(cell)
    except InputError:
        number = -math.inf
    if number != math.inf and not (0 <= number <= _MOST_ERRORS and number % 1 == 0):
        raise InputError("is no count of errors. Write a whole number from 0 to 1e15 or never, or leave it empty.")
    return NEVER if number == math.inf else int(number)
