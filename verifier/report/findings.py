"""A result together with what only the files know, counted by group: the input of every renderer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from verifier.multiplicity.result import VERDICTS, Result
from verifier.tables.categories import Categories, sort_key, value_key, value_text


@dataclass(frozen=True)
class Context:
    """The files behind a result. `budget` is as typed, and `training_rows` has each row's number in its file."""

    train: str
    label: str
    features: tuple[str, ...]
    levels: dict[str, int]
    """How many categories each one-hot feature has."""
    weight: str | None
    budget: str
    where: tuple[str, ...]
    budget_by: str | None
    has_training_ids: bool
    training_rows: NDArray[np.intp]
    training_rows_left_out: int
    decisions_left_out: int


@dataclass(frozen=True)
class Groups:
    """Each decision's place in `names`, the values of `column`. A blank is the group "", and a group may be empty."""

    column: str
    names: tuple[str, ...]
    index: NDArray[np.intp]

    @classmethod
    def of(cls, column: str, found: Categories, *, also: Iterable[str] = ()) -> "Groups":
        """The groups found among the decisions, and `also` these."""
        known = set(map(value_key, found.names))
        return cls(column, (*found.names, *(name for name in also if value_key(name) not in known)), found.index)

    def take(self, places: NDArray[np.intp]) -> "Groups":
        return replace(self, index=self.index[places])


class GroupTally:
    """Verdicts counted by group, from one table of decisions or from many chunks."""

    def __init__(self, positive: str | None) -> None:
        """`positive` is the decision to count apart, if there is one."""
        self._positive = positive
        self._groups: dict[str, tuple[str, NDArray[np.intp]]] = {}

    def add(self, frame: pd.DataFrame, groups: Groups) -> None:
        counts = np.zeros((len(groups.names), 2, len(VERDICTS)), dtype=np.intp)
        is_positive = frame["decision"].isin([self._positive]).to_numpy(dtype=np.intp)
        np.add.at(counts, (groups.index, is_positive, pd.Index(VERDICTS).get_indexer(pd.Index(frame["verdict"]))), 1)
        for name, more in zip(groups.names, counts, strict=True):
            spelling, before = self._groups.get(value_key(name), (name, 0 * more))
            self._groups[value_key(name)] = spelling, before + more

    def records(self) -> list[dict[str, Any]]:
        """One record a group, the blank one last. A rate of nothing is None."""
        records = []
        for name, counts in sorted(self._groups.values(), key=lambda group: (not group[0], sort_key(group[0]))):
            verdicts = dict(zip(VERDICTS, counts.sum(axis=0).tolist(), strict=True))
            decisions, positives = int(counts.sum()), int(counts[1].sum()) if self._positive else None
            records.append(
                {
                    "group": name,
                    "decisions": decisions,
                    **verdicts,
                    "robust_rate": verdicts["robust"] / decisions if decisions else None,
                    "positives": positives,
                    "positives_robust_rate": int(counts[1, 0]) / positives if positives else None,
                }
            )
        return records


@dataclass(frozen=True)
class Findings:
    """`frame` is `plain_frame` of a result. `witnesses` has one entry for each of its rows, if they are explained."""

    settings: dict[str, Any]
    context: Context
    frame: pd.DataFrame
    groups: Groups | None = None
    witnesses: list[pd.DataFrame | None] | None = None

    @classmethod
    def of(
        cls, result: Result, context: Context, *, groups: Groups | None = None, explain: Sequence[int] | None = None
    ) -> "Findings":
        """With `explain`, only the decisions at those positions, each with its witness."""
        frame = plain_frame(result)
        if explain is None:
            return cls(result.settings, context, frame, groups)
        places = np.array(explain, dtype=np.intp)
        witnesses = [_in_file(result.witness(place), context) for place in explain]
        return cls(result.settings, context, frame.iloc[places], groups and groups.take(places), witnesses)

    @property
    def summary(self) -> dict[str, int]:
        counts = self.frame["verdict"].value_counts()
        return {"decisions": len(self.frame), **{verdict: int(counts.get(verdict, 0)) for verdict in VERDICTS}}

    @property
    def positive(self) -> str | None:
        """The decision that a score above the threshold gives, if there is a threshold."""
        return None if self.settings["threshold"] is None else str(self.settings["positive"] or "above")

    def group_records(self) -> list[dict[str, Any]]:
        tally = GroupTally(self.positive)
        if self.groups is not None:
            tally.add(self.frame, self.groups)
        return tally.records()


def plain_frame(result: Result) -> pd.DataFrame:
    """The result's frame with each decision as text or None, as every output format has it."""
    frame = result.to_frame()
    codes, values = pd.factorize(frame["decision"])
    frame["decision"] = pd.Series(np.array([*map(value_text, values), None], dtype=object)[codes], dtype=object)
    return frame


def _in_file(witness: pd.DataFrame | None, context: Context) -> pd.DataFrame | None:
    """The witness with file row numbers for positions, and its labels as text."""
    if witness is None:
        return None
    labels = {side: [value_text(label) for label in witness[side]] for side in ("old", "new")}
    return pd.DataFrame({"file_row": context.training_rows[witness["row"].to_numpy()], "id": witness["id"], **labels})
