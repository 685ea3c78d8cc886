"""A table with one column for each wave, seen as one row for each person and time."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from verifier.exceptions import InputError
from verifier.tables.text import count, listing, quote
from verifier.temporal.rows import UNKNOWN, Codes
from verifier.temporal.sources import ColumnSource
from verifier.temporal.times import to_timeline

WaveColumns = str | Sequence[str] | Mapping[str, Any]
_TOKEN = re.compile(r"\d+|[^\W\d_]+|.")


class WideSource(ColumnSource):
    """`names` are for its columns of times, labels and, with `truth_columns`, truths. Others are the wide table's.

    A person is absent from a wave where their cells for it are blank.
    """

    def __init__(
        self,
        wide: ColumnSource,
        columns: WaveColumns,
        truth_columns: WaveColumns | None,
        names: Sequence[str],
        date_order: str | None,
    ) -> None:
        time, label, truth = names
        self._wide, self._time = wide, time
        self.name, self.whole = wide.name, wide.whole or wide
        waves, self.notes = _waves(wide, columns, date_order)
        self._times = pd.Series(list(waves.values()))
        self._stacks = {label: list(waves)}
        if truth_columns is not None:
            self._stacks[truth] = _paired(waves, _waves(wide, truth_columns, date_order)[0])
        self.names = (time, *self._stacks, *wide.names)
        wide.require_same_coding([column for own in self._stacks.values() for column in own])
        self._cells = {name: self._stack(own) for name, own in self._stacks.items()}
        present = np.logical_or.reduce([codes != UNKNOWN for codes, _ in self._cells.values()])
        self._wave, self._row = np.divmod(np.flatnonzero(present), max(1, len(wide)))
        self.left_out = wide.left_out + len(wide) - len(np.unique(self._row))
        if blank := int((~present).sum()):
            self.notes += (f"Read {count(blank, 'blank answer')} as a person's absence from that wave.",)

    def __len__(self) -> int:
        return len(self._row)

    def row_name(self, row: int) -> str:
        return self._wide.row_name(int(self._row[row]))

    def place(self, row: int, column: object = None) -> str:
        if column == self._time or column in self._stacks:
            column = self._stacks.get(str(column), next(iter(self._stacks.values())))[self._wave[row]]
        return super().place(row, column)

    def find(self, name: object) -> str:
        return str(name) if name == self._time or name in self._stacks else self._wide.find(name)

    def numbers(self, name: str) -> NDArray[np.float64]:
        return self._wide.numbers(name)[self._row]

    def _factorize(self, name: object) -> tuple[Codes, "pd.Series[Any]"]:
        if name == self._time:
            codes, values = self._wave, self._times
        elif name in self._cells:
            codes, values = self._cells[str(name)]
            codes = codes[self._wave * len(self._wide) + self._row]
        else:
            codes, values = self._wide.distinct(name, blanks=True)
            codes = codes[self._row]
        used = np.flatnonzero(np.bincount(codes[codes != UNKNOWN]))
        renumbered = np.where(codes == UNKNOWN, UNKNOWN, np.searchsorted(used, codes))
        return renumbered, values.iloc[used].reset_index(drop=True)

    def _stack(self, columns: list[str]) -> tuple[Codes, "pd.Series[Any]"]:
        """The columns end to end, coded by the union of their values."""
        shared: dict[object, int] = {}
        stacked = []
        for column in columns:
            codes, values = self._wide.distinct(column, blanks=True)
            stacked.append(np.array([*(shared.setdefault(v, len(shared)) for v in values.tolist()), UNKNOWN])[codes])
        return np.concatenate(stacked), pd.Series(list(shared), dtype=object)


def _waves(wide: ColumnSource, columns: WaveColumns, date_order: str | None) -> tuple[dict[str, Any], tuple[str, ...]]:
    """Each wave's column and its time, and notes."""
    notes: tuple[str, ...] = ()
    if isinstance(columns, str):
        names, times = _matches(wide, columns)
    elif isinstance(columns, Mapping):
        names, times = [wide.find(name) for name in columns], list(columns.values())
    elif isinstance(columns, Iterable):
        names = [wide.find(name) for name in columns]
        times = _times_in(names, date_order) if len(names) > 1 else []
        if not times:
            times = list(range(1, len(names) + 1))
            notes = (f"The columns {listing(names)} were taken as the times 1 to {len(names)}, in the order given.",)
    else:
        raise InputError(f"The wave columns are {columns!r}. Give their names, or a pattern such as 'status_*'.")
    if len(names) < 2 or len(set(names)) < len(names):
        raise InputError(
            f"The wave columns of {wide.name} are {listing(names) or 'none'}. Name two or more, each once, from "
            f"{listing(wide.names)}."
        )
    timeline, ranks = to_timeline(
        pd.Series(times), lambda wave: f"{wide.name}, column {quote(names[wave])}", date_order
    )
    if (repeated := pd.Series(ranks).duplicated(keep=False)).any():
        twins = listing(names[wave] for wave in np.flatnonzero(repeated))
        raise InputError(f"{wide.name}: the columns {twins} do not have different times. Give each as COLUMN=TIME.")
    return {name: timeline.names[rank] for name, rank in zip(names, ranks, strict=True)}, (*notes, *timeline.notes)


def _matches(wide: ColumnSource, pattern: str) -> tuple[list[str], list[Any]]:
    """The columns that fit a pattern, and what its * stands for in each."""
    before, star, after = pattern.strip().partition("*")
    if not star:
        return [wide.find(pattern)], [1]
    fits = re.compile(f"{re.escape(before)}(.+){re.escape(after)}", re.IGNORECASE).fullmatch
    found = {name: match[1] for name in wide.names if (match := fits(name))}
    return list(found), [time.strip("_-. ").replace("_", "-") for time in found.values()]


def _times_in(names: list[str], date_order: str | None) -> list[Any]:
    """The times that the names spell, whole or without what they all share; none if they spell no times."""
    words = [_TOKEN.findall(name) for name in names]
    candidates = [names]
    for end in (0, -1):
        while all(len(own) > 1 and own[end].lower() == words[0][end].lower() for own in words):
            words = [own[1:] if end == 0 else own[:-1] for own in words]
            if all(own[0].isalnum() for own in words):
                candidates.append(["".join(own) for own in words])
    for candidate in candidates:
        times = [text.replace("_", "-") for text in candidate]
        try:
            to_timeline(pd.Series(times), str, date_order)
        except InputError:
            continue
        return times
    return []


def _paired(waves: dict[str, Any], truths: dict[str, Any]) -> list[str]:
    """The column of truths for each wave."""
    at = {time: name for name, time in truths.items()}
    if set(at) != set(waves.values()):
        raise InputError(
            f"The wave columns have the times {listing(waves.values())}, and the truth columns "
            f"{listing(truths.values())}. Give one column of truths for each wave, as COLUMN=TIME if need be."
        )
    return [at[time] for time in waves.values()]
