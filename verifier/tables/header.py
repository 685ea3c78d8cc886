"""Finds the header among a file's first rows, below any title or export details."""

from collections.abc import Sequence
from dataclasses import dataclass

from verifier.exceptions import InputError
from verifier.tables.categories import plain_number
from verifier.tables.source import Source
from verifier.tables.text import count, fold, tidy

HEAD_ROWS = 100

Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Header:
    """The likeliest header: its position, and how many of the expected names it has."""

    position: int
    matches: int


def locate_header(head: Rows, expect: Sequence[str]) -> Header | None:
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


def adopt_header(source: Source, head: Rows, header: Header | None) -> int:
    """Records the header's names in the source and returns its row number. `head` starts at row 1."""
    if header is None:
        raise InputError(f"{source.name} is empty. It needs a row of column names, then one row a case.")
    names = head[header.position]
    source.check_size(0, len(names))
    source.header = tuple(tidy(name.strip("\ufeff\u200b\0")) for name in names)
    above = {number: cells for number, row in enumerate(head[: header.position], 1) if (cells := _filled(row))}
    for number, cells in above.items():
        if len(cells) >= max(3, len(_filled(names))) and _has_number(cells):
            raise source.row_error(
                number,
                f"this looks like data, but the column names are in row {header.position + 1}. "
                "Move the names above the data, or remove the row.",
            )
    if above:
        source.note(f"{source.name}: skipped {count(len(above), 'row')} above the header in row {header.position + 1}.")
    return header.position + 1


def _filled(row: Sequence[str]) -> list[str]:
    return [text for cell in row if (text := cell.strip())]


def _has_number(cells: Sequence[str]) -> bool:
    return any(plain_number(cell.replace(",", ".")) is not None for cell in cells)
