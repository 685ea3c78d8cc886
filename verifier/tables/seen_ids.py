"""Catches an id that is repeated in another chunk of a file. The ids are kept on disk, so memory does not grow."""

import sqlite3

from verifier.exceptions import InputError
from verifier.tables.table import Table


class SeenIds:
    def __init__(self) -> None:
        self._store = sqlite3.connect("")  # No name makes a private file that is gone when the program ends.
        self._store.execute("CREATE TABLE seen (id TEXT PRIMARY KEY, file_row INTEGER) WITHOUT ROWID")

    def add(self, table: Table, name: str) -> None:
        """Refuses the first id in this column that an earlier row has."""
        ids, before = table.ids(name), self._store.total_changes
        try:
            self._store.executemany("INSERT INTO seen VALUES (?, ?)", zip(ids, table.rows.tolist(), strict=True))
        except sqlite3.IntegrityError:
            place = self._store.total_changes - before
            (row,) = self._store.execute("SELECT file_row FROM seen WHERE id = ?", [ids[place]]).fetchone()
            raise table.repeated_id(place, name, row) from None
        except sqlite3.OperationalError as error:
            raise no_scratch_space(error) from None

    def close(self) -> None:
        self._store.close()


def no_scratch_space(error: Exception) -> InputError:
    return InputError(f"A temporary file cannot be written ({error}). Set TMPDIR to a folder with more room.")
