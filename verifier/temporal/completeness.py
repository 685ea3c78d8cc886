"""Definition 1: was there a fitting label for everyone, at every time?"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from verifier.exceptions import InputError
from verifier.tables.categories import value_key
from verifier.tables.text import count, listing, quote
from verifier.temporal.panel import CodedPanel, Panel, coded_panel_of
from verifier.temporal.rows import Codes, Observations
from verifier.temporal.sources import ColumnSource, FrameSource, to_source
from verifier.temporal.times import Time

Verdict = Literal["holds", "fails", "unknown"]
LabelSets: TypeAlias = "Mapping[Any, Iterable[Any]] | pd.DataFrame | ColumnSource | None"


@dataclass(frozen=True)
class MissingLabel:
    """A true label that the label set lacked, in `rows` rows of `people` people."""

    label: str
    rows: int
    people: int
    first_time: Time
    last_time: Time


@dataclass(frozen=True, eq=False)
class CompletenessEvidence:
    violations: pd.DataFrame
    """Who had no fitting label and when: the columns id, time and label, in order of time."""
    people: int
    """How many people the violations concern."""
    missing_labels: tuple[MissingLabel, ...]
    end_sets_verdict: Verdict
    """The definition's formula as printed: every true label is in the first or the last label set."""
    first_seen: dict[str, Time]
    """When each label first appears in the panel, as a given or a true label."""


@dataclass(frozen=True, eq=False)
class Completeness:
    verdict: Verdict
    reason: str
    evidence: CompletenessEvidence
    rests_on: int = 0
    """How many people had a known truth that was held against a label set."""


@dataclass(frozen=True, eq=False)
class Declared:
    """`allowed[s, label]` for each declared set s, and the set in force at each of the panel's times.

    Set 0 stands for the times before the first declaration, and allows everything.
    """

    allowed: NDArray[np.bool_]
    in_force: Codes
    names: tuple[tuple[str, ...], ...]


def completeness(panel: Panel, label_sets: LabelSets = None) -> Completeness:
    """Whether every true label was in the label set of its time.

    `label_sets` maps a time to its labels, or is a frame with the columns time and label. A set holds until the next.
    One violation makes the verdict "fails". "holds" needs every row's truth and label set to be known.
    """
    coded = coded_panel_of(panel)
    return judge_completeness(coded, declare(coded, label_sets))


def declare(panel: CodedPanel, label_sets: LabelSets) -> Declared | None:
    """The label sets in the panel's codes. A given label outside its set is an error."""
    if label_sets is None:
        return None
    source = _as_source(label_sets)
    time_codes, times = source.distinct("time")
    label_codes, labels = source.distinct("label")
    if not len(times):
        raise InputError(f"{source.name} declares no labels. Give one row for each time and label.")
    instants = panel.timeline.place_starts(times.tolist(), source.first_place(time_codes))
    starts, set_of = np.unique(instants, return_inverse=True)
    code_of = {value_key(name): code for code, name in enumerate(panel.labels)}
    codes = [code_of.get(value_key(panel.renames.get(value_key(label), label)), -1) for label in labels]
    # The extra column takes the declared labels that the panel never uses.
    allowed = np.zeros((len(starts) + 1, len(panel.labels) + 1), dtype=bool)
    allowed[0] = True
    sets = set_of[time_codes] + 1
    allowed[sets, np.array(codes)[label_codes]] = True
    names: list[list[str]] = [[] for _ in allowed]
    for index, label in zip(sets.tolist(), labels.to_numpy()[label_codes].tolist(), strict=True):
        names[index].append(str(label))
    in_force = np.searchsorted(starts, panel.timeline.instants, side="right")
    declared = Declared(allowed[:, :-1], in_force, tuple(map(tuple, names)))
    _check_given(panel, declared)
    return declared


def judge_completeness(panel: CodedPanel, declared: Declared | None) -> Completeness:
    rows = panel.rows
    outside = np.empty(0, dtype=np.intp)
    end_sets: Verdict = "unknown"
    unknown = len(rows) - np.count_nonzero(rows.known)
    doubt = f"the truth is unknown in {count(int(unknown), 'row')}, though every known truth fits" if unknown else None
    if panel.left_out and not doubt:
        doubt = f"the audit left out {count(panel.left_out, 'row')}, though every known truth fits"
    judged = 0
    if declared is None:
        doubt = "no label sets were declared, and a label that is unused may still have been available"
    elif panel.truth_source == "probabilities":
        doubt = "probabilities over the existing labels cannot reveal a missing one"
    else:
        outside = np.flatnonzero(rows.known & ~declared.allowed[declared.in_force[rows.time], rows.truth])
        judged = len(np.flatnonzero(np.bincount(rows.member[rows.known & (declared.in_force[rows.time] > 0)])))
        first, last = declared.in_force[panel.ranks[[0, -1]]]
        if first == 0:
            doubt = f"no label set was declared for {panel.times[0]}"
        elif (rows.known & ~(declared.allowed[first] | declared.allowed[last])[rows.truth]).any():
            end_sets = "fails"
        elif doubt is None:
            end_sets = "holds"

    unfit = rows.take(outside)
    violations = panel.who_and_when(unfit).assign(label=pd.Series(panel.labels).array.take(unfit.truth))
    violations, people = violations.take(np.argsort(unfit.time, kind="stable")).reset_index(drop=True), unfit.people
    missing = tuple(_missing_labels(panel, unfit))
    evidence = CompletenessEvidence(violations, people, missing, end_sets, _first_seen(panel))
    if len(outside):
        reason = f"{count(people, 'person', 'people')} had no fitting label, in {count(len(outside), 'row')}"
        return Completeness("fails", reason, evidence, judged)
    if doubt is not None:
        return Completeness("unknown", doubt, evidence, judged)
    return Completeness("holds", "everyone had a fitting label at every time", evidence, judged)


def _as_source(label_sets: object) -> ColumnSource:
    if not isinstance(label_sets, Mapping):
        if isinstance(label_sets, list | tuple | set | str):
            raise InputError("label_sets has no times. Give a mapping such as {2020: ['a', 'b']}, or a data frame.")
        return to_source(label_sets, "label_sets")
    cells = []
    for time, labels in label_sets.items():
        own = [] if isinstance(labels, str) or not isinstance(labels, Iterable) else list(labels)
        if not own:
            raise InputError(f"label_sets[{time!r}] is {labels!r}. Give a list of one or more labels.")
        cells += [(time, label) for label in own]
    return FrameSource(pd.DataFrame(cells, columns=["time", "label"]), "label_sets")


def _check_given(panel: CodedPanel, declared: Declared) -> None:
    rows = panel.rows
    if panel.truth_source == "carry-forward":
        rows = rows.take(rows.is_first)  # A carried label was given once, and may outlive its place in the set.
    outside = np.flatnonzero(~declared.allowed[declared.in_force[rows.time], rows.given])
    if len(outside):
        row = outside[rows.position[outside].argmin()]
        raise InputError(
            f"{panel.source.place(int(rows.position[row]), panel.columns['label'])}: the given label "
            f"{quote(panel.labels[rows.given[row]])} is not in the label set declared for "
            f"{panel.timeline.names[rows.time[row]]} ({listing(declared.names[declared.in_force[rows.time[row]]])}). "
            "Correct the label, add it to the set, or give its other name with --rename."
        )


def _missing_labels(panel: CodedPanel, unfit: Observations) -> Iterator[MissingLabel]:
    times = panel.timeline.names
    for label in np.unique(unfit.truth).tolist():
        own = unfit.take(unfit.truth == label)
        yield MissingLabel(panel.labels[label], len(own), own.people, times[own.time.min()], times[own.time.max()])


def _first_seen(panel: CodedPanel) -> dict[str, Time]:
    rows, times = panel.rows, panel.timeline.names
    first = np.full(len(panel.labels) + 1, len(times))  # The extra entry takes the unknown truths.
    np.minimum.at(first, rows.given, rows.time)
    np.minimum.at(first, rows.truth, rows.time)
    order = np.argsort(first[:-1], kind="stable").tolist()
    return {panel.labels[label]: times[first[label]] for label in order if first[label] < len(times)}
