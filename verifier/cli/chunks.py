"""A decisions file of any length, read a chunk at a time with the same checks as when it is read whole."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain, pairwise
from pathlib import Path

import numpy as np

from verifier.cli.training import SUGGESTED_IDS, Decisions, Training, find_ids
from verifier.exceptions import InputError
from verifier.report.tally import Groups
from verifier.tables.categories import value_key
from verifier.tables.features import split_list
from verifier.tables.missing import MissingValues
from verifier.tables.reading import joined, read_chunks
from verifier.tables.seen_ids import SeenIds
from verifier.tables.table import Table
from verifier.tables.text import fold, quote

CHUNK_ROWS = 100_000
CHUNK_CELLS = 5_000_000


class DecisionsReader:
    """Each method reads the file once, and gives the decisions in one or more parts."""

    def __init__(self, training: Training, path: Path, *, by: str | None, sheet: str | None) -> None:
        self._training, self._path, self._by, self._sheet = training, path, by, sheet
        self._spellings: dict[str, str] = {}

    def parts(
        self, *, only: Sequence[str] | None, whole: bool, searched: Callable[[Decisions], None] | None = None
    ) -> Iterator[Decisions]:
        """The decisions that `only` lists, else all of them at once if `whole`, else in chunks.

        `searched` is called with each chunk in which `only` looks.
        """
        if only:
            yield self._only(only, searched)
        elif whole:
            yield self._training.read_decisions(self._path, by=self._by, sheet=self._sheet)
        else:
            yield from self._chunks()

    def _chunks(self) -> Iterator[Decisions]:
        """None is empty. Reading runs one chunk ahead, so that the last knows of every row left out."""
        training = self._training
        rows = max(1, min(CHUNK_ROWS, CHUNK_CELLS // len(training.model.coefficient_names)))
        expect = [*training.features, training.columns.id, self._by]
        tables = read_chunks(self._path, training.files.for_reading(self._sheet), expect=expect, rows=rows)
        first = next(tables)
        missing = training.missing_values(first)
        complete = _complete(chain([first], tables), missing)
        with closing(SeenIds()) as seen:
            for number, (table, following) in enumerate(pairwise(chain(complete, [None]))):
                assert table is not None
                if training.columns.id is not None and (number or following is not None):
                    seen.add(table, training.columns.id)
                found = training.decisions_in(table, by=self._by)
                groups = found.groups and self._spelled_alike(found.groups, table)
                left_out = missing.left_out
                yield replace(found, groups=groups, left_out=left_out, unanswered=left_out, is_last=following is None)

    def _spelled_alike(self, groups: Groups, table: Table) -> Groups:
        """Each group under the name that it had in the first chunk with a member of it."""
        names = list(groups.names)
        for place in np.unique(groups.index).tolist():
            names[place] = self._spellings.setdefault(value_key(names[place]), names[place])
            if names[place] != groups.names[place]:
                table.source.note(
                    f"{table.title(groups.column)}: read {quote(groups.names[place])} as {quote(names[place])}."
                )
        return replace(groups, names=tuple(names))

    def _only(self, wanted: Sequence[str], searched: Callable[[Decisions], None] | None) -> Decisions:
        keys = {fold(name) for name in [*wanted, *split_list(wanted)]}
        kept: list[Table] = []
        for chunk in self._chunks():
            if searched is not None:
                searched(chunk)
            keep = np.array([fold(name) in keys for name in chunk.ids], dtype=bool)
            # The first rows and the last are for the message about an id that is absent.
            keep[: 0 if kept else SUGGESTED_IDS] = True
            keep[-1] |= chunk.is_last
            kept.append(chunk.table.take(keep))
        table = joined(kept)
        ids = table.ids(self._training.columns.id).tolist()
        present = set(ids)
        absent = [row for row in chunk.left_out if row.id and fold(row.id) in keys and row.id not in present]
        places = find_ids(ids + [str(row.id) for row in absent], wanted, table.source.name)
        if places[-1] >= len(ids):
            row = absent[places[-1] - len(ids)]
            raise InputError(
                f"--only: {quote(row.id)} was left out by --empty-cells drop ({row.file}, row {row.file_row}: "
                f"{row.reason}). Fill the row in to get a verdict."
            )
        found = self._training.decisions_in(table.take(places), by=self._by)
        asked = set(found.ids)
        return replace(found, left_out=chunk.left_out, unanswered=[row for row in chunk.left_out if row.id in asked])


def _complete(tables: Iterator[Table], missing: MissingValues) -> Iterator[Table]:
    for table in tables:
        if len(complete := missing.complete(table)):
            yield complete
    missing.finish(table)
