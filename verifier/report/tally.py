"""Verdicts counted overall, by group and by reason, from one table of decisions or from many chunks."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from verifier.core.verdict import VERDICTS
from verifier.tables.categories import Categories, sort_key, value_key

EXAMPLES = 3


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
            self._groups[value_key(name)] = spelling if before.any() else name, before + more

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


class Tally:
    """`reasons` counts the unknown verdicts, and `examples` has the first few ids for each reason."""

    def __init__(self, positive: str | None, classes: Iterable[str]) -> None:
        self.summary = dict.fromkeys(("decisions", *VERDICTS), 0)
        self.by_group, self.by_class = GroupTally(positive), GroupTally(None)
        self.reasons: Counter[str] = Counter()
        self.examples: dict[str, list[str]] = {}
        self._classes = tuple(classes)

    def add(self, frame: pd.DataFrame, groups: Groups | None) -> None:
        self.summary["decisions"] += len(frame)
        for verdict, number in frame["verdict"].value_counts().items():
            self.summary[str(verdict)] += int(number)
        if groups is not None:
            self.by_group.add(frame, groups)
        decided = pd.Index(self._classes).get_indexer(pd.Index(frame["decision"]))
        self.by_class.add(frame[decided >= 0], Groups("decision", self._classes, decided[decided >= 0]))
        unknown = frame[frame["verdict"] == "unknown"]
        for name, reason in zip(unknown["id"].tolist(), unknown["reason"].tolist(), strict=True):
            self.reasons[reason] += 1
            if self.reasons[reason] <= EXAMPLES:
                self.examples.setdefault(reason, []).append(name)
