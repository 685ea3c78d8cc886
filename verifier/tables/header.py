"""Finds the header among a file's first rows, below any title or export details."""

from collections.abc import Sequence
from dataclasses import dataclass

from verifier.exceptions import InputError
from verifier.tables.categories import plain_number
from verifier.tables.source import Source
from verifier.tables.text import count, fold, listing, tidy

HEAD_ROWS = 100

TextRows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Header:
    """The likeliest header: its position, and how many of the expected names it has."""

    position: int
    matches: int


def locate_header(head: TextRows, expect: Sequence[str]) -> Header | None:
    """The first wide row with the most expected names, else the first widest row of words. None if all are blank."""
    filled = [_filled(row) for row in head]
    widest = max(map(len, filled), default=0)
    if not widest:
        return None
    wanted = {fold(name) for name in expect}
    matches = [len(wanted.intersection(map(fold, cells))) if 2 * len(cells) >= widest else 0 for cells in filled]
    if best := max(matches):
        return Header(matches.index(best), best)
    # One name may be missing, as over an index column.
    wide = [position for position, cells in enumerate(filled) if len(cells) >= max(widest - 1, min(widest, 2))]
    full = next(position for position in wide if len(filled[position]) == widest)
    return Header(wide[0] if _has_number(filled[full]) else full, 0)


def adopt_header(source: Source, head: TextRows) -> int:
    """Records the column names in the source and returns the header's row number, or 0. `head` starts at row 1."""
    given = source.options.names
    header = locate_header(head, (*source.expect, *given))
    if header is None:
        raise InputError(f"{source.name} is empty. It needs a row of column names, then one row a case.")
    names, below = head[header.position], head[header.position + 1 :]
    source.check_size(0, len(names))
    if given and not _has_own_names(names, below, source):
        return _adopt_given_names(source, head)
    if not given and _is_a_case(names, below, source.expect):
        raise source.row_error(
            header.position + 1,
            f"{listing(_filled(names), 4)} look like values, so the file seems to have no header. "
            "Add a first row of column names, or list them in order with --names A,B,C.",
        )
    source.header = tuple(tidy(name.strip("\ufeff\u200b\0")) for name in names)
    above = {number: cells for number, row in enumerate(head[: header.position], 1) if (cells := _filled(row))}
    for number, cells in above.items():
        if len(cells) >= max(3, len(_filled(names))) and _has_number(cells):
            raise source.row_error(
                number,
                f"this looks like data, but the column names are in row {header.position + 1}. "
                "Move the names above the data, or remove the row. If the file has no header, use --names A,B,C.",
            )
    if above:
        source.note(f"{source.name}: skipped {count(len(above), 'row')} above the header in row {header.position + 1}.")
    return header.position + 1


def _adopt_given_names(source: Source, head: TextRows) -> int:
    names = source.options.names
    number, first = next((number, row) for number, row in enumerate(head, 1) if _filled(row))
    if len(first) < len(names) or any(_filled(row[len(names) :]) for row in head if len(row) == len(first)):
        raise source.row_error(
            number,
            f"there {'is' if len(first) == 1 else 'are'} {count(len(first), 'cell')}, but --names lists {len(names)}. "
            "Name every column in order, give this file a header of its own, or name its --separator.",
        )
    source.header = (*map(tidy, names), *[""] * (len(first) - len(names)))
    return 0


def _has_own_names(row: Sequence[str], below: TextRows, source: Source) -> bool:
    """Whether a file has a header although names were given, as the decisions may when the training file has none."""
    given = list(map(fold, source.options.names))
    if list(map(fold, _filled(row))) == given:
        return True
    columns = _with_cells_below(row, below)
    found = {fold(cell) for cell, cells in columns if cell not in cells} & {*given, *map(fold, source.expect)}
    # One name is enough if the given ones lack it: then this is another kind of file, such as a list of checks.
    return bool(found.difference(given)) or (len(found) >= min(2, len(columns)) and not _has_number(row))


def _is_a_case(row: Sequence[str], below: TextRows, expect: Sequence[str]) -> bool:
    """Whether the supposed header is like the rows below it. Years and other whole numbers may well be names."""
    columns = _with_cells_below(row, below)
    if [cell for cell, _ in columns] == list(map(str, range(len(columns)))):
        return False  # pandas numbers columns that have no names.
    if any(not _has_number([cell]) and cells and all(_has_number([each]) for each in cells) for cell, cells in columns):
        return False
    if all(_has_number([cell]) for cell, _ in columns) and not all(cell.isdigit() for cell, _ in columns):
        return True
    wanted = {fold(name) for name in expect}
    named = [cell in cells for cell, cells in columns if fold(cell) in wanted]
    repeats = [cell in cells for cell, cells in columns]
    if any(list(map(fold, other)) == list(map(fold, row)) for other in below) and not _has_number(row):
        return False  # A header that is repeated has a message of its own.
    return all(named) and ((any(repeats) and _has_number(row)) or (len(repeats) > 1 and all(repeats)))


def _with_cells_below(row: Sequence[str], below: TextRows) -> list[tuple[str, list[str]]]:
    """Each filled cell of the row, with the filled cells of its column."""
    return [
        (cell.strip(), _filled([other[position] for other in below if position < len(other)]))
        for position, cell in enumerate(row)
        if cell.strip()
    ]


def _filled(row: Sequence[str]) -> list[str]:
    return [text for cell in row if (text := cell.strip())]


def _has_number(cells: Sequence[str]) -> bool:
    return any(plain_number(cell.replace(",", ".")) is not None for cell in cells)
