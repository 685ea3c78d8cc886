"""Rows with a missing value in a column that is needed: refused, or left out and listed."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from verifier.exceptions import InputError
from verifier.tables.table import Table
from verifier.tables.text import count, listing, quote

_ROWS_NAMED = 5


class LeftOut(NamedTuple):
    """A row that was left out. Its `id` is what the results would have called it, or None if that is missing too."""

    file: str
    file_row: int
    id: str | None
    reason: str


class MissingValues:
    """Follows one file through its chunks. With `drop` it leaves incomplete rows out; without, it refuses the first."""

    def __init__(
        self, names: Iterable[str], *, drop: bool, id_column: str | None = None, fillable: Collection[str] = ()
    ) -> None:
        """For a gap in one of the `fillable` columns, the refusal also offers `--empty-cells fill`."""
        self._missing, self._fillable = dict.fromkeys(names, 0), fillable
        self._drop, self._id_column = drop, id_column
        self._seen = 0
        self.left_out: list[LeftOut] = []

    def whole(self, table: Table) -> Table:
        """The complete rows of a file that was read at once."""
        complete = self.complete(table)
        self.finish(table)
        return complete

    def complete(self, table: Table) -> Table:
        """The chunk's complete rows, which may be none."""
        incomplete = np.zeros(len(table), dtype=bool)
        for name in self._missing:
            missing = table.missing(name)
            self._missing[name] += int(missing.sum())
            incomplete |= missing
        self._seen += len(table)
        if not incomplete.any():
            return table
        if not self._drop:
            self._require_some_value(table)
            first, *rest = self._gaps
            others = f" Values are also missing in {listing(rest, 6)}." if rest else ""
            keep = " To keep them, fit with --empty-cells fill." * (first in self._fillable)
            table.require_filled(first, f"Fill it in, or leave such rows out with --empty-cells drop.{others}{keep}")
        self.left_out += self._listed(table.take(incomplete))
        return table.take(~incomplete)

    def finish(self, table: Table) -> None:
        """After the last chunk: notes what was left out, or refuses the file if that is everything."""
        if not (left_out := len(self.left_out)):
            return
        self._require_some_value(table)
        if left_out == self._seen:
            raise InputError(
                f"Every row of {table.source.name} has a missing value in {listing(self._gaps)}. "
                "Fill them in, or use --drop."
            )
        shown = ", ".join(str(row.file_row) for row in self.left_out[:_ROWS_NAMED]) + ", ..." * (left_out > _ROWS_NAMED)
        table.source.note(
            f"{table.source.name}: left out {left_out:,} of {count(self._seen, 'row')} for a missing value in "
            f"{listing(self._gaps, 5)} ({'row' if left_out == 1 else 'rows'} {shown})."
        )

    def _listed(self, table: Table) -> list[LeftOut]:
        causes: list[list[str]] = [[] for _ in range(len(table))]
        for name in self._gaps:
            cells, column = table.column(name).cells.to_pylist(), quote(table.find(name))
            for place in np.flatnonzero(table.missing(name)).tolist():
                cell = cells[place]
                causes[place].append(f"{column} is {quote(cell)}, marked missing" if cell else f"{column} is empty")
        ids = table.ids(None).tolist()
        if self._id_column is not None:
            typed = zip(table.column(self._id_column).cells.to_pylist(), table.missing(self._id_column), strict=True)
            ids = [None if missing else text for text, missing in typed]
        rows = zip(table.rows.tolist(), ids, causes, strict=True)
        return [LeftOut(table.source.name, row, name, "; ".join(why)) for row, name, why in rows]

    @property
    def _gaps(self) -> list[str]:
        return [name for name, missing in self._missing.items() if missing]

    def _require_some_value(self, table: Table) -> None:
        for name, missing in self._missing.items():
            if missing == self._seen > 1:
                raise InputError(f"{table.title(name)} has no values. Fill it in or, if it is a feature, use --drop.")
