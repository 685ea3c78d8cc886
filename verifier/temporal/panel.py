"""Records on the same people at several times."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from verifier.exceptions import InputError
from verifier.tables.categories import value_key
from verifier.tables.classes import MAX_CLASSES
from verifier.tables.settings import whole_number
from verifier.tables.text import count, fold, listing, quote
from verifier.temporal.columns import column_names, combine, probability_columns, read_people, share_names
from verifier.temporal.confident import confident_labels
from verifier.temporal.confusion import Confusion
from verifier.temporal.pairs import TemporalJoint, count_pairs
from verifier.temporal.probabilities import by_label
from verifier.temporal.rows import UNKNOWN, Codes, Observations, count_cells
from verifier.temporal.sources import ColumnSource, to_source
from verifier.temporal.times import Time, Timeline, to_timeline
from verifier.temporal.wide import WaveColumns, WideSource

# Keeps counts of pairs below 2**53, and lets two accuracies be told apart as floats.
MAX_ROWS = 50_000_000
BLANK_GROUP = "(blank)"


@dataclass(frozen=True, eq=False)
class CodedPanel:
    """What a `Panel` holds: its rows as codes, what the codes stand for, and the table that they were read from."""

    rows: Observations
    ids: "pd.Series[str]"
    timeline: Timeline
    labels: tuple[str, ...]
    truth_source: str
    left_out: int
    source: ColumnSource
    columns: dict[str, str]  # by role: id, time, label and perhaps truth
    renames: dict[str, object]
    absent: Codes  # for each person who has no row here, one of their rows in the user's whole table

    @property
    def people(self) -> int:
        """Everyone whom a verdict speaks for, those who were left out included."""
        return self.rows.people + len(self.absent)

    @cached_property
    def ranks(self) -> Codes:
        """The times in use. A group keeps the whole panel's timeline, so that a lag means the same in both."""
        return np.flatnonzero(np.bincount(self.rows.time))

    @property
    def times(self) -> tuple[Time, ...]:
        return tuple(self.timeline.names[rank] for rank in self.ranks.tolist())

    def who_and_when(self, rows: Observations) -> pd.DataFrame:
        times = pd.Series(self.timeline.names).array.take(rows.time)
        return pd.DataFrame({"id": self.ids.array.take(rows.person), "time": times})

    def confusion(self, rank: int) -> Confusion:
        rows, size = self.rows, len(self.labels)
        chosen = np.flatnonzero((rows.time == rank) & rows.known)
        return Confusion(count_cells(rows.given[chosen], rows.truth[chosen], (size, size)), self.labels)

    def split(self, by: Sequence[str]) -> tuple[dict[str, "CodedPanel"], tuple[str, ...]]:
        """One panel a group, and notes. A person stays in the group of their first row, so that no history is cut."""
        rows, columns = self.rows, []
        notes: tuple[str, ...] = ()
        for name in by:
            codes, values = self.source.distinct(name, blanks=True)
            cells = [(codes, values.tolist()), _cells_at(self.source.whole or self.source, name, self.absent)]
            coded = share_names(cells, f"{self.source.name}, column {quote(name)}")
            levels = pd.Series([*coded.names, BLANK_GROUP if BLANK_GROUP not in coded.names else ""], dtype=str)
            own = coded.columns[0][rows.position] % len(levels)
            columns.append((np.append(own[rows.first], coded.columns[1] % len(levels)), levels))
            notes += coded.notes
            if movers := len(np.unique(rows.member[own != own[rows.first]])):
                notes += (
                    f"{quote(name)} changes over time for {movers:,} of the people. Each stays in their first group.",
                )
        group, names = combine(columns)
        if len(names) > MAX_CLASSES + 1:
            raise InputError(f"{listing(by)} make {len(names):,} groups, and the limit is {MAX_CLASSES:,}. Use fewer.")
        group, of_absent = np.split(group, [len(rows)])
        order = np.argsort(group.astype(np.int16), kind="stable")
        parts = np.split(order, np.cumsum(np.bincount(group, minlength=len(names)))[:-1])
        return {
            name: replace(self, rows=rows.take(part), absent=self.absent[of_absent == code])
            for code, (name, part) in enumerate(zip(names, parts, strict=True))
            if len(part)
        }, notes


class Panel:
    """A table with one row for each person and time. People may be absent at some times.

    The arguments name columns. `id` may list several, which together tell people apart.
    Exactly one source of truth is needed:

    - `truth`: a column of true labels, blank where unknown. `label` is a recorded label or a classifier's output.
    - `probabilities`: the prefix of one column for each label. The truth is estimated by confident learning.
    - `carry_forward`: each row's `label` is taken as true, and the person's first answer as the given label.

    `renames` maps old names of labels to new ones. `date_order` ("dmy", "mdy" or "ymd") settles ambiguous dates.

    Scattered visits are gathered into waves by `period` ("day", "month", "quarter" or "year" for dates, and a length
    such as 30 for numbers), or to the nearest of the times in `waves_at`. If a person then has several visits in a
    wave, `keep_visit` ("first" or "last") says which counts.
    """

    def __init__(
        self,
        frame: pd.DataFrame | ColumnSource,
        *,
        id: str | Sequence[str],
        time: str,
        label: str,
        truth: str | None = None,
        probabilities: str | None = None,
        carry_forward: bool = False,
        renames: Mapping[Any, Any] | None = None,
        date_order: str | None = None,
        period: str | float | None = None,
        waves_at: Iterable[object] | None = None,
        keep_visit: str | None = None,
    ) -> None:
        source = to_source(frame, "the panel")
        id_columns = column_names(id, "id")
        others = {"time": time, "label": label} | ({} if truth is None else {"truth": truth})
        self.truth_source = truth_source(truth, probabilities, carry_forward)
        used = _check_table(source, [*(("id", name) for name in id_columns), *others.items()])
        last_names = _follow_renames(renames or {})
        parts = [read_people(source, name) for name in id_columns]
        person, ids = combine([(codes, names) for codes, names, _ in parts])
        codes, values = source.distinct(time)
        where = source.first_place(codes, time)
        timeline, ranks = to_timeline(values, where, date_order, period, waves_at, str(time))
        rank = ranks[codes]
        if keep_visit is None:
            order = _sort(source, ids, person, rank, timeline.names, gathered=bool(timeline.waves))
        elif keep_visit in ("first", "last") and timeline.visits is not None:
            _, spelling, visit = np.unique(timeline.visits, return_index=True, return_inverse=True)
            by_visit = _sort(source, ids, person, visit[codes], values.iloc[spelling].tolist(), gathered=False)
            order = _one_visit_a_wave(by_visit, person, rank, keep_visit)
        else:
            raise InputError(f"--keep-visit is {keep_visit!r}. Choose first or last, with --period or --waves-at.")
        self.labels, given, true, label_notes = _read_labels(source, others, probabilities, last_names, rank, used)
        rows = Observations(person, rank, given, true, np.arange(len(person))).take(order)
        self.notes = (*source.notes, *(note for *_, notes in parts for note in notes), *timeline.notes, *label_notes)
        if extra := len(person) - len(rows):
            self.notes += (f"Left out {count(extra, 'visit')}, keeping each person's {keep_visit} in each wave.",)
        if carry_forward:
            visits, rows = len(rows), _carry_forward(rows)
            if not len(rows):
                raise InputError(f"{source.name}, column {quote(label)}: every cell is empty.")
            if early := visits - len(rows):
                self.notes += (f"Left out {count(early, 'row')} with no answer and no earlier answer to carry.",)
        self.left_out = source.left_out + len(person) - len(rows)
        """How many rows of the table are not counted."""
        columns = {"id": " / ".join(id_columns)} | others
        absent = _absent(source, id_columns, rows) if self.left_out else np.empty(0, np.intp)
        self._coded = CodedPanel(
            rows, ids, timeline, self.labels, self.truth_source, self.left_out, source, columns, last_names, absent
        )

    @classmethod
    def from_wide(
        cls,
        frame: pd.DataFrame | ColumnSource,
        *,
        id: str | Sequence[str],
        wave_columns: WaveColumns,
        truth_columns: WaveColumns | None = None,
        carry_forward: bool = False,
        label: str = "answer",
        renames: Mapping[Any, Any] | None = None,
        date_order: str | None = None,
    ) -> "Panel":
        """A panel from a table with one row for each person and one column for each wave. A blank is an absence.

        The columns are a pattern whose * stands for the time, such as "status_*"; a mapping from column to time; or a
        list, whose times are read from the names if they spell any and otherwise count from 1. Give `truth_columns`
        or `carry_forward`. `label` is what the results call the labels.
        """
        wide = to_source(frame, "the panel")
        if (truth_columns is None) != bool(carry_forward):
            raise InputError("With wave columns, give exactly one source of truth: --truth-columns or --carry-forward.")
        taken, names = set(map(fold, wide.names)), []
        for name in ("wave", label, f"true {label}"):
            while fold(name) in taken:
                name += "*"
            taken.add(fold(name))
            names.append(name)
        time, label, truth = names
        return cls(
            WideSource(wide, wave_columns, truth_columns, names, date_order),
            id=id,
            time=time,
            label=label,
            truth=None if carry_forward else truth,
            carry_forward=carry_forward,
            renames=renames,
            date_order=date_order,
        )

    def __len__(self) -> int:
        return len(self._coded.rows)

    def __repr__(self) -> str:
        return f"<Panel: {len(self):,} rows, {self.people:,} people, {len(self.times):,} times>"

    @property
    def people(self) -> int:
        return self._coded.rows.people

    @property
    def times(self) -> tuple[Time, ...]:
        """The distinct times in order: numbers as numbers, and dates as ISO text."""
        return self._coded.times

    def confusion(self, time: object) -> Confusion:
        """The given labels against the known truths at one time."""
        return self._coded.confusion(self._rank(time))

    def temporal_joint(self, max_lag: int | None = None, *, between: tuple[Any, Any] | None = None) -> TemporalJoint:
        """Counts over all pairs of one person's rows: at most `max_lag` time points apart, or `between` two times."""
        rows = self._coded.rows
        if between is not None:
            earlier, later = map(self._rank, between)
            if earlier >= later:
                raise InputError(f"between is {between!r}. Give an earlier time and then a later one.")
            rows = rows.take((rows.time == earlier) | (rows.time == later))
        return count_pairs(rows, self.labels, None if max_lag is None else whole_number(max_lag, "max_lag", 1))

    def to_frame(self) -> pd.DataFrame:
        """The rows as they are counted, with the columns id, time, given and truth (missing where unknown)."""
        rows, labels = self._coded.rows, np.array([*self.labels, None], dtype=object)
        return self._coded.who_and_when(rows).assign(given=labels[rows.given], truth=labels[rows.truth])

    def _rank(self, time: object) -> int:
        timeline = self._coded.timeline
        found = np.flatnonzero(timeline.instants == timeline.waves.gather(timeline.place([time], lambda _: "time")))
        if not len(found):
            raise InputError(f"The panel has no time {quote(time)}. It has {listing(self.times)}.")
        return int(found[0])


def coded_panel_of(panel: object) -> CodedPanel:
    """The one way in for the rest of the package."""
    if not isinstance(panel, Panel):
        raise InputError(f"panel is a {type(panel).__name__}. Make one with verifier.Panel(frame, id=..., time=...).")
    return panel._coded


def _absent(source: ColumnSource, id_columns: Sequence[str], rows: Observations) -> Codes:
    """One row of the whole table for each person who is not in `rows`. A row without an id counts as a person."""
    counted, everyone = (
        pd.DataFrame({name: _values(table, name) for name in id_columns}) for table in (source, source.whole or source)
    )
    ids = pd.concat([counted.iloc[rows.position], everyone])
    return np.flatnonzero((~ids.duplicated() | ids.isna().any(axis=1)).to_numpy()[len(rows) :])


def _values(table: ColumnSource, name: str) -> "pd.Series[Any]":
    codes, values = table.distinct(name, blanks=True)
    return values.reset_index(drop=True).reindex(codes).reset_index(drop=True)


def _cells_at(table: ColumnSource, name: str, rows: Codes) -> tuple[Codes, list[Any]]:
    """Blank if the table lacks the column, as a wide one lacks the column of answers."""
    if not len(rows) or fold(name) not in map(fold, table.names):
        return np.full(len(rows), UNKNOWN), []
    codes, values = table.distinct(name, blanks=True)
    return codes[rows], values.tolist()


def _sort(
    source: ColumnSource, ids: "pd.Series[str]", person: Codes, rank: Codes, times: Sequence[object], *, gathered: bool
) -> Codes:
    key = person * len(times) + rank
    order = np.argsort(key)
    ordered = key[order]
    if (repeated := ordered[1:] == ordered[:-1]).any():
        first, second = np.flatnonzero(key == ordered[repeated.argmax()])[:2].tolist()
        remedy = "or repeat --id if several columns together tell people apart"
        if gathered:
            remedy = "make the waves shorter, or pass --keep-visit first or last"
        raise InputError(
            f"{source.place(second)}: a duplicate of {source.row_name(first)}. The id "
            f"{quote(ids.iloc[person[first]])} appears twice at the time {times[rank[first]]}. "
            f"Keep one row for each person and time, {remedy}."
        )
    return order


def _read_labels(
    source: ColumnSource,
    names: dict[str, str],
    prefix: str | None,
    renames: dict[str, object],
    rank: Codes,
    used: set[str],
) -> tuple[tuple[str, ...], Codes, Codes, tuple[str, ...]]:
    """The labels, each row's given and true label, and notes."""
    is_carried = prefix is None and "truth" not in names
    codes, values = source.distinct(names["label"], blanks=is_carried)
    columns = [(codes, values.tolist())]
    what = f"{source.name}, column {quote(names['label'])}"
    if prefix is not None:
        found = probability_columns([name for name in source.names if name not in used], prefix, source.name)
        coded = share_names([*columns, (np.arange(len(found)), list(found))], what, renames)
        given, matrix = coded.columns[0], by_label(source, list(found.values()), coded)
        return coded.names, given, confident_labels(given, matrix, rank), coded.notes
    if "truth" in names:
        source.require_same_coding([names["label"], names["truth"]])
        codes, values = source.distinct(names["truth"], blanks=True)
        columns.append((codes, values.tolist()))
        what = f"{source.name}, columns {quote(names['label'])} and {quote(names['truth'])}"
    coded = share_names(columns, what, renames)
    given, true = coded.columns[0], coded.columns[-1]
    notes = coded.notes
    if true.max() > UNKNOWN and not np.isin(true, np.flatnonzero(np.bincount(given + 1)) - 1).any():
        notes += (f"{what} have no label in common. If they spell labels differently, join them with --rename.",)
    return coded.names, given, true, notes


def _carry_forward(rows: Observations) -> Observations:
    """A blank answer is an unknown truth. Before a person's first answer there is no label to carry."""
    if not rows.known.all():
        answers = np.cumsum(rows.known)
        rows = rows.take(answers - answers[rows.first] + rows.known[rows.first] > 0)
    return Observations(rows.person, rows.time, rows.truth[rows.first], rows.truth, rows.position)


def truth_source(truth: str | None, probabilities: str | None, carry_forward: bool) -> str:
    offered = {"truth": truth is not None, "probabilities": probabilities is not None, "carry-forward": carry_forward}
    chosen = [name for name, is_given in offered.items() if is_given]
    if len(chosen) != 1:
        raise InputError(
            "Give exactly one source of truth: a column of true labels (--truth), columns of predicted probabilities "
            "(--probabilities), or --carry-forward to take each answer as true at its own time."
        )
    return chosen[0]


def _follow_renames(renames: Mapping[Any, Any]) -> dict[str, object]:
    """Each old name's key, and its last name: a label may have been renamed more than once."""
    steps: dict[str, Any] = {}
    for old, new in renames.items():
        if value_key(other := steps.setdefault(value_key(old), new)) != value_key(new):
            raise InputError(f"{quote(old)} is renamed as both {quote(other)} and {quote(new)}. Choose one.")
    last = {}
    for old, new in steps.items():
        seen = {old}
        while (key := value_key(new)) in steps and key != value_key(steps[key]):
            if key in seen:
                raise InputError(f"The renaming of {quote(new)} goes round in a circle. Give each label one last name.")
            seen.add(key)
            new = steps[key]
        last[old] = new
    return last


def _one_visit_a_wave(order: Codes, person: Codes, wave: Codes, keep: str) -> Codes:
    """`order` sorts the rows by person and time of visit."""
    differs = (np.diff(person[order]) != 0) | (np.diff(wave[order]) != 0)
    return np.compress(np.append(True, differs) if keep == "first" else np.append(differs, True), order)


def _check_table(source: ColumnSource, columns: list[tuple[str, str]]) -> set[str]:
    """`columns` has each role and its column. Returns the columns as the table spells them."""
    if not 0 < len(source) <= MAX_ROWS:
        raise InputError(f"{source.name} has {len(source):,} rows. An audit takes from 1 to {MAX_ROWS:,}.")
    roles: dict[str, str] = {}
    for role, name in columns:
        other = roles.setdefault(source.find(name), role)
        if other != role and (other, role) != ("label", "truth"):
            raise InputError(f"The column {quote(name)} is named as both the {other} and the {role}. Name two columns.")
    return set(roles)
