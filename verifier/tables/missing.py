"""Rows with a missing value in a column that is needed: refused, or left out and counted."""

from collections.abc import Iterable

import numpy as np

from verifier.exceptions import InputError
from verifier.tables.table import Table
from verifier.tables.text import count, listing

_ROWS_NAMED = 5


class MissingValues:
    """Follows one file through its chunks. With `drop` it leaves incomplete rows out; without, it refuses the first."""

    def __init__(self, names: Iterable[str], *, drop: bool) -> None:
        self._missing = dict.fromkeys(names, 0)
        self._drop = drop
        self._seen = 0
        self._first_rows: list[int] = []
        self.left_out = 0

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
            table.require_filled(first, f"Fill it in, or leave such rows out with --empty-cells drop.{others}")
        self.left_out += int(incomplete.sum())
        self._first_rows = (self._first_rows + table.rows[incomplete][:_ROWS_NAMED].tolist())[:_ROWS_NAMED]
        return table.take(~incomplete)

    def finish(self, table: Table) -> None:
        """After the last chunk: notes what was left out, or refuses the file if that is everything."""
        if not self.left_out:
            return
        self._require_some_value(table)
        if self.left_out == self._seen:
            raise InputError(
                f"Every row of {table.source.name} has a missing value in {listing(self._gaps)}. "
                "Fill them in, or use --drop."
            )
        shown = ", ".join(map(str, self._first_rows)) + (", ..." if self.left_out > _ROWS_NAMED else "")
        table.source.note(
            f"{table.source.name}: left out {self.left_out:,} of {count(self._seen, 'row')} for a missing value in "
            f"{listing(self._gaps, 5)} ({'row' if self.left_out == 1 else 'rows'} {shown})."
        )

    @property
    def _gaps(self) -> list[str]:
        return [name for name, missing in self._missing.items() if missing]

    def _require_some_value(self, table: Table) -> None:
        for name, missing in self._missing.items():
            if missing == self._seen > 1:
                raise InputError(f"{table.title(name)} has no values. Fill it in or, if it is a feature, use --drop.")
