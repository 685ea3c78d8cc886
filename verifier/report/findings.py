"""A result together with what only the files know, counted by group: the input of every renderer."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from verifier.api.result import Result
from verifier.api.witnesses import LABEL
from verifier.report.tally import Groups, Tally
from verifier.tables.categories import value_text
from verifier.tables.error_scope import ErrorScope
from verifier.tables.missing import LeftOut


@dataclass(frozen=True)
class Comparison:
    """The two groups of a gap, each as its conditions and its number of cases; or of a contrast, as a coefficient."""

    first: tuple[str, ...]
    second: tuple[str, ...]
    sizes: tuple[int, int] | None = None

    @property
    def names(self) -> tuple[str, str]:
        return " and ".join(self.first), " and ".join(self.second)


@dataclass(frozen=True)
class Provenance:
    """The files behind a result. `scopes` follows its error models, and `training_rows` has the files' row numbers."""

    train: str
    label: str
    features: tuple[str, ...]
    levels: dict[str, int]
    """How many categories each one-hot feature has."""
    weight: str | None
    scopes: Sequence[ErrorScope]
    has_training_ids: bool
    training_rows: NDArray[np.intp]
    comparison: Comparison | None = None
    left_out_training: Sequence[LeftOut] = ()
    left_out_cases: Sequence[LeftOut] = ()
    unanswered: Sequence[LeftOut] = ()
    """The cases left out that were asked about: all of them, unless `--only` names others."""


@dataclass(frozen=True)
class Findings:
    """`frame` is `plain_frame` of a result. `witnesses` has one entry for each of its rows, if they are explained."""

    settings: dict[str, Any]
    provenance: Provenance
    frame: pd.DataFrame
    groups: Groups | None = None
    witnesses: list[pd.DataFrame | None] | None = None
    totals: Tally | None = None
    """The counts of the whole file, where `frame` may be only a part of it."""

    @classmethod
    def of(
        cls,
        result: Result,
        provenance: Provenance,
        *,
        groups: Groups | None = None,
        explain: Sequence[int] | None = None,
    ) -> "Findings":
        """With `explain`, only the decisions at those positions, each with its witness."""
        frame = plain_frame(result)
        if explain is None:
            return cls(result.settings, provenance, frame, groups)
        places = np.array(explain, dtype=np.intp)
        witnesses = [None if found is None else in_file(found, provenance) for found in map(result.witness, explain)]
        return cls(result.settings, provenance, frame.iloc[places], groups and groups.take(places), witnesses)

    @cached_property
    def tally(self) -> Tally:
        if self.totals is not None:
            return self.totals
        tally = self.empty_tally()
        tally.add(self.frame, self.groups)
        return tally

    def empty_tally(self) -> Tally:
        return Tally(self.positive, self.settings["classes"] if self.has_several_classes else ())

    @property
    def summary(self) -> dict[str, int]:
        return self.tally.summary

    @property
    def has_several_classes(self) -> bool:
        return len(self.settings["classes"] or ()) > 2

    @property
    def has_attained_range(self) -> bool:
        """Whether the proved range is only a bound, so that the records say what datasets reach."""
        return "attained_lower" in self.frame

    @property
    def has_probabilities(self) -> bool:
        return "probability" in self.frame

    @property
    def positive(self) -> str | None:
        """The decision that a score above the threshold gives, if there is a threshold."""
        has_limit = self.settings["threshold"] is not None or self.settings["cutoff"] is not None
        return str(self.settings["positive"] or "above") if has_limit else None

    def grouped_frame(self) -> pd.DataFrame:
        """The frame, with each decision's `group` if there are groups."""
        groups = self.groups
        return self.frame if groups is None else self.frame.assign(group=np.array(groups.names, object)[groups.index])


def plain_frame(result: Result) -> pd.DataFrame:
    """The result's frame with each decision as text or None, as every output format has it."""
    frame = result.to_frame()
    codes, values = pd.factorize(frame["decision"])
    frame["decision"] = pd.Series(np.array([*map(value_text, values), None], dtype=object)[codes], dtype=object)
    return frame


def in_file(witness: pd.DataFrame, provenance: Provenance) -> pd.DataFrame:
    """The witness as text, with file row numbers. An added row has none, and its id numbers it from 1."""
    rows, known, columns = witness["row"].tolist(), len(provenance.training_rows), witness.to_dict("list")
    columns["row"] = [int(provenance.training_rows[row]) if row < known else None for row in rows]
    columns["id"] = [
        name if row < known else f"new {row - known + 1}" for row, name in zip(rows, columns["id"], strict=True)
    ]
    if "column" in columns:
        columns["column"] = [provenance.label if column == LABEL else column for column in columns["column"]]
    for side in ("old", "new"):
        columns[side] = [None if value is None else value_text(value) for value in witness[side]]
    return pd.DataFrame(columns, dtype=object).rename(columns={"row": "file_row"})
