"""A file's columns as a model's features and labels: each is checked here, where errors can name the file's row."""

import csv
import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from verifier.exceptions import InputError
from verifier.tables.categories import Categories, merge, plain_number, stray_punctuation
from verifier.tables.encoding import MAX_LEVELS, MAX_WIDTH, ROWS_TO_SPOT_IDS
from verifier.tables.fill import BLANK
from verifier.tables.missing import MissingValues
from verifier.tables.source import Kind
from verifier.tables.table import Table
from verifier.tables.text import quote, tidy

_DATE = re.compile(r"([0-9]{4}-[0-9]{1,2}-[0-9]{1,2}|[0-9]{1,4}([./-])[0-9]{1,2}\2[0-9]{2,4})([ T].*)?")
_MEASURE = re.compile(r"[+-]?[0-9][0-9.,]* ?[^0-9]{1,8}")
_FEW_LEVELS = 12
_LEADING_ZERO = re.compile(r"0[0-9]+")


def split_list(texts: Iterable[str]) -> list[str]:
    """The items of a repeatable option such as `--drop A,B`. Double quotes protect a comma."""
    rows = csv.reader([" ".join(text.splitlines()) for text in texts], skipinitialspace=True)
    return [item.strip() for row in rows for item in row if item.strip()]


def column_list(table: Table, texts: Iterable[str], option: str) -> list[str]:
    """The columns that a repeatable option names, each once and as the file spells it."""
    names = [name for text in texts for name in ([text] if table.has(text) else split_list([text]))]
    return list(dict.fromkeys(table.find(name, option) for name in names))


def choose_features(table: Table, reserved: Sequence[str], features: Sequence[str], drop: Sequence[str]) -> list[str]:
    """The columns of `--features`, else all but those of `--drop` and the reserved ones (label, id, weight)."""
    if features and drop:
        raise InputError("--features and --drop do not go together. List the columns to use, or those to leave out.")
    if features:
        return column_list(table, features, "--features")
    excluded = {*reserved, *column_list(table, drop, "--drop")}
    chosen = [table.find(name) for name in table.names if name not in excluded]
    for name in chosen:
        if name not in table.source.header or re.fullmatch("Unnamed: [0-9]+", name):
            raise InputError(
                f"{table.source.name}: {quote(name)} has values but no name, like a saved row index. "
                f"Name it in the file, or leave it out with --drop {quote(name)}."
            )
    return chosen


def complete_rows(table: Table, names: Iterable[str], *, drop: bool) -> Table:
    """The table, if no cell of these columns is missing. With `drop`, the complete rows, and a note on the rest."""
    return MissingValues(names, drop=drop).whole(table)


def training_frame(
    table: Table,
    names: Sequence[str],
    categorical: Sequence[str] = (),
    *,
    absorbed: str | None = None,
    allow_empty: bool = False,
) -> pd.DataFrame:
    """The features as float64 and categorical columns, by what each holds or is declared to be.

    With `allow_empty`, a missing number is NaN, and a missing category is `BLANK`.
    """
    columns: dict[str, object] = {}
    width = 0
    for name in names:
        if allow_empty and table.missing(name).all():
            raise InputError(f"{table.title(name)} has no values to fill it from. Leave it out with --drop.")
        declared = name in categorical or table.column(name).kind == "category"
        if name == absorbed:
            columns[name] = _categorical(table, name, allow_empty)
        elif not declared and table.holds_numbers(name) and table.column(name).kind is None:
            remedy = f"If the values are categories, use --categorical {quote(name)}."
            columns[name] = table.numbers(name, allow_empty=allow_empty, remedy=remedy)
            width += 1
            _note_codes(table, name)
        else:
            columns[name] = column = _categorical(table, name, allow_empty)
            present = table.take(~table.missing(name)) if allow_empty else table
            levels = [level for level in column.categories if not (allow_empty and level == BLANK)]
            _check_levels(present, name, levels, declared=declared)
            if name not in categorical and declared and table.holds_numbers(name):
                table.source.note(f"{table.title(name)}: read the numbers as categories, as the file declares them.")
            width += len(column.categories)
        if width > MAX_WIDTH:
            raise InputError(
                f"{table.source.name} makes more than {MAX_WIDTH:,} model columns, the limit, counting one for each "
                "category. Use --features or --drop, or join rare categories."
            )
    return pd.DataFrame(columns, index=pd.RangeIndex(len(table)), copy=False)


def matching_frame(table: Table, training: Table, like: pd.DataFrame, *, allow_empty: bool = False) -> pd.DataFrame:
    """Another file's features, read as the same kinds of column as the training frame `like`."""
    columns: dict[str, object] = {}
    for name, kind in zip(like.columns, like.dtypes, strict=True):
        if isinstance(kind, pd.CategoricalDtype):
            columns[name] = _categorical(table, name, allow_empty)
        else:
            remedy = f"The column holds numbers in {training.source.name}."
            columns[name] = table.numbers(name, allow_empty=allow_empty, remedy=remedy)
            if allow_empty and table.missing(name).all():
                continue
            _require_same_unit(table, training, name)
    return pd.DataFrame(columns, index=pd.RangeIndex(len(table)), copy=False)


def class_labels(table: Table, name: str, *, declared: bool = False) -> NDArray[np.object_] | NDArray[np.float64]:
    """A label column for classification. Unless `declared` categorical, a word among numbers is no third class."""
    found = table.categories(name)
    are_booleans = not any(character.isdigit() for label in found.names for character in label)
    if not declared and not are_booleans and table.holds_numbers(name):
        if len(found.names) > max(ROWS_TO_SPOT_IDS, len(table) // 10):
            raise InputError(
                f"{table.title(name)} has {len(found.names):,} different numbers. If they are amounts, say how far one "
                f"may be off with --delta. If they are classes, use --categorical {quote(name)}."
            )
        return table.numbers(name, remedy=f"If it is a class, use --categorical {quote(name)}.")
    if not declared and (slip := stray_punctuation(found.names)):
        raise table.error(
            int((found.index == found.names.index(slip[0])).argmax()),
            name,
            f"{quote(slip[0])} looks like a slip for {quote(slip[1])}. Correct it or, if it is a class of its own, "
            f"use --categorical {quote(name)}.",
        )
    return np.array(found.names, dtype=object)[found.index]


def filled_categories(table: Table, name: str) -> Categories:
    """The column's values, with missing cells as `BLANK`."""
    found = table.categories(name, allow_empty=True)
    return merge(found.index, [text or BLANK for text in found.names], table.title(name))


def _categorical(table: Table, name: str, allow_empty: bool) -> "pd.Categorical[str]":
    found = filled_categories(table, name) if allow_empty else table.categories(name)
    return pd.Categorical.from_codes(found.index, pd.Index(found.names))


def _check_levels(table: Table, name: str, levels: list[str], *, declared: bool) -> None:
    if not declared and (kind := table.column(name).kind):
        raise _not_a_feature(table, 0, name, kind)
    if not declared and 2 * sum(bool(_DATE.fullmatch(level)) for level in levels) > len(levels):
        place = next(place for place, text in enumerate(table.text(name)) if _DATE.fullmatch(tidy(text)))
        raise _not_a_feature(table, place, name, "date")
    remedy = f"Use --id {quote(name)} if it holds ids, or leave it out with --drop {quote(name)}."
    if len(levels) > MAX_LEVELS:
        raise InputError(
            f"{table.title(name)} has {len(levels):,} different values, each of which would become a model column, "
            f"and the limit is {MAX_LEVELS:,}. {remedy} For fixed effects, use --absorb {quote(name)}."
        )
    if not declared and len(levels) == len(table) >= ROWS_TO_SPOT_IDS:
        raise InputError(f"{table.title(name)} has a different value in every row, so it is no category. {remedy}")
    numbers = [level for level in levels if plain_number(level) is not None]
    measures = [level for level in levels if _MEASURE.fullmatch(level)]
    if not declared and (numbers or len(measures) > _FEW_LEVELS):
        table.source.note(
            f"{table.title(name)}: read as {len(levels):,} categories, {quote((numbers or measures)[0])} among them."
        )


def _not_a_feature(table: Table, place: int, name: str, kind: Kind) -> InputError:
    """Only the user can choose the unit and the origin that make a number of a date, a time or a duration."""
    unit = {"date": "years", "time of day": "hours"}.get(kind, "days")
    return table.error(
        place,
        name,
        f"{quote(table.cell(place, name))} is a {kind}. Turn the column into numbers, such as {unit}, leave it out "
        f"with --drop {quote(name)}, or make each {kind} a category with --categorical {quote(name)}.",
    )


def _note_codes(table: Table, name: str) -> None:
    """Points out numbers that are unlikely to be quantities."""
    first = table.column(name).cells.slice(0, 200).to_pylist()
    if code := next(filter(_LEADING_ZERO.fullmatch, first), None):
        table.source.note(
            f"{table.title(name)}: read {quote(code)} as a number. If these are codes, use --categorical {quote(name)}."
        )
    elif re.search(r"(?i:(^|[ _-])id)$|[a-z](Id|ID)$", name):
        table.source.note(f"{table.title(name)} is used as a feature. If it holds ids, use --id or --drop.")


def _require_same_unit(table: Table, training: Table, name: str) -> None:
    """5% in one file and 5 in the other may or may not be the same. A workbook stores 5% as 0.05, which is clear."""
    tables = (table, training)
    units = [each.source.units.get(each.find(name), "") for each in tables]
    plain_text = any(not unit and each.column(name).stored is None for unit, each in zip(units, tables, strict=True))
    if units[0] != units[1] and (all(units) or ("%" in units and plain_text)):
        here, there = (f"in {unit}" if unit else "plain numbers" for unit in units)
        raise InputError(
            f"{table.title(name)}: the values are {here}, but {there} in {training.source.name}. "
            "Use one unit in both files."
        )
