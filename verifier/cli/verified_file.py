"""`--verified FILE`: the outcome of checking labels by hand, usually the list from `verifier recheck` filled in."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from verifier.api.model import Model, fitted_of
from verifier.api.verified import CONFIRMED, exact_labels, find_rows, is_confirmation, verify_rows
from verifier.core.arithmetic.numbers import Indices
from verifier.exceptions import InputError
from verifier.tables.categories import plain_number, value_key, value_text
from verifier.tables.classes import Classes, class_places
from verifier.tables.missing import LeftOut
from verifier.tables.output import spreadsheet_safe
from verifier.tables.reading import read_table
from verifier.tables.source import ReadOptions
from verifier.tables.table import Table
from verifier.tables.text import count, fold, listing, quote

FILE_ROW, GIVEN, VERIFIED = "file_row", "given_label", "verified_label"

_SPELLINGS = [f"verified{joint}label" for joint in ("_", " ", "-", "")]


def with_verified_files(
    model: Model, paths: Sequence[Path], training: Table, id_column: str | None, left_out: Sequence[LeftOut]
) -> Model:
    """The model of `training` after the checks in these files. Notes go to the training table's."""
    ids, original = training.ids(id_column).tolist(), model
    for path in paths:
        # --sheet is about the training file, and no text stands for a missing label here.
        reading = replace(training.source.options, sheet=None, na=())
        table = read_table(path, reading, expect=["id", *_SPELLINGS])
        named = id_column if id_column and table.has(id_column) else "id"
        table.find(named, "--verified needs each training row's id")
        _refuse_rewritten_ids(table, named, dict(zip(map(str, training.rows.tolist()), ids, strict=True)))
        _refuse_left_out(table, named, set(ids), left_out)
        model = _apply(model, original, table, ids, named)
        for note in table.source.notes:
            training.source.note(note)
    return model


def refuse_overwriting_checks(path: Path | None, reading: ReadOptions) -> None:
    """Work done by hand is never replaced by a new, empty list."""
    if path is None or not path.is_file():
        return
    try:
        table = read_table(path, replace(reading, sheet=None), expect=_SPELLINGS)
    except InputError:
        return
    verified = _spelled(table, VERIFIED)
    if table.has(verified) and not table.missing(verified).all():
        raise InputError(f"{path} holds verified labels, which --output would replace. Name another file.")


def cell_name(table: Table, place: int, column: str) -> str:
    return f"{table.source.name}, row {table.rows[place]}, column {quote(table.find(column))}"


def _spelled(table: Table, name: str) -> str:
    """The table's own spelling of one of our column names, whatever joins its words; or else the name itself."""
    found = [title for title in table.names if re.sub("[ _-]", "", fold(title)) == name.replace("_", "")]
    if len(found) > 1:
        raise InputError(f"{table.source.name}: the columns {listing(found)} mean the same. Keep one.")
    return found[0] if found else name


def _refuse_left_out(table: Table, id_column: str, ids: Collection[str], left_out: Sequence[LeftOut]) -> None:
    absent = {row.id: row for row in left_out if row.id not in ids}
    for entry, typed in enumerate(table.text(id_column, allow_empty=True)):
        if (row := absent.get(typed)) is not None:
            message = (
                f"{quote(typed)} was left out by --empty-cells drop ({row.file}, row {row.file_row}: {row.reason})."
            )
            raise table.error(entry, id_column, f"{message} Fill that row in, or remove this one.")


def _refuse_rewritten_ids(table: Table, id_column: str, id_at: dict[str, str]) -> None:
    """A spreadsheet saves 007 as 7 and 1.10 as 1.1, which may be another row's id. The row number gives that away."""
    if not table.has(file_row := _spelled(table, FILE_ROW)):
        return
    pairs = zip(table.text(id_column, allow_empty=True), table.text(file_row, allow_empty=True), strict=True)
    for entry, (typed, row) in enumerate(pairs):
        known, number = id_at.get(row, typed), plain_number(typed)
        if value_key(known) != value_key(typed) and number is not None and number == plain_number(known):
            message = f"{quote(typed)} was {quote(known)} in the list. Restore it, and save the column as text."
            raise table.error(entry, id_column, message)


def _apply(model: Model, original: Model, listed: Table, ids: list[str], id_column: str) -> Model:
    verified, given = _spelled(listed, VERIFIED), _spelled(listed, GIVEN)
    listed.find(verified, f"--verified needs the true label there, or {CONFIRMED}")
    blank = listed.missing(verified)
    if blank.any():
        rows_left = count(int(blank.sum()), "row")
        listed.source.note(f"{listed.title(verified)} is empty in {rows_left}; those labels stay unverified.")
    if not is_confirmation(fitted_of(model).labels, CONFIRMED):
        listed.source.note(f"{listed.title(verified)}: {quote(CONFIRMED)} is one of the classes, and is read as that.")
    if not blank.all():
        table = listed.take(~blank)
        rows, labels = _rows(table, id_column, ids), _labels(model, table, verified)
        model = verify_rows(model, rows, labels, lambda entry: cell_name(table, entry, verified))
    if listed.has(given) and (filled := ~listed.missing(given)).any():
        with_given = listed.take(filled)
        _require_same_training(original, model, with_given, _rows(with_given, id_column, ids))
    return model


def _rows(table: Table, id_column: str, ids: list[str]) -> Indices:
    return find_rows(ids, _unescaped(table, id_column, set(ids)), lambda entry: cell_name(table, entry, id_column))


def _labels(model: Model, table: Table, column: str) -> list[object]:
    """Text, except that amounts are read as the file's numbers."""
    classes = fitted_of(model).classes
    labels: list[object] = [*_unescaped(table, column, classes.names if classes else ())]
    stated = np.flatnonzero([not is_confirmation(fitted_of(model).labels, label) for label in labels])
    if classes is None and len(stated):
        amounts = table.take(stated).numbers(column, remedy=f"For a label that is right, write {CONFIRMED}.")
        for entry, amount in zip(stated.tolist(), amounts.tolist(), strict=True):
            labels[entry] = amount
    return labels


def _require_same_training(original: Model, checked: Model, table: Table, rows: Indices) -> None:
    """Catches a list made for another training file, and a correction typed over the given label."""
    verified, given = _spelled(table, VERIFIED), _spelled(table, GIVEN)
    labels, in_training = fitted_of(original).labels, exact_labels(fitted_of(original).labels)[rows]
    if isinstance(labels, Classes):
        listed = _labels(original, table, given)
        same = in_training == class_places(labels, listed, lambda entry: cell_name(table, entry, given))
    else:
        same = np.isclose(table.numbers(given), in_training, rtol=1e-9, atol=0)  # a spreadsheet saves fewer digits
    # The training file may have been corrected since. Then it has the label that this file states.
    stated = [bool(text) and not is_confirmation(labels, text) for text in table.text(verified, allow_empty=True)]
    corrected = np.array(stated) & (exact_labels(fitted_of(checked).labels)[rows] == in_training)
    if (differs := ~same & ~corrected).any():
        entry = int(differs.argmax())
        actual = labels.names[in_training[entry]] if isinstance(labels, Classes) else value_text(in_training[entry])
        raise table.error(
            entry,
            given,
            f"{quote(table.cell(entry, given))} is not this row's label in the training file, {quote(actual)}. "
            f"Put corrections under {verified}, and use the training file that the list was made for.",
        )


def _unescaped(table: Table, column: str, known: Collection[str]) -> list[str]:
    """The cells, without the apostrophe that our CSV puts before text that a spreadsheet would run."""
    return [
        text[1:] if text not in known and spreadsheet_safe(text[1:]) == text else text for text in table.text(column)
    ]
