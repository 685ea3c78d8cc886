"""Everything that a panel says about its labels, overall and for each group. It computes, and renders nothing."""

import html
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from verifier.exceptions import InputError
from verifier.tables.settings import whole_number
from verifier.tables.text import listing
from verifier.temporal.ageing import Ageing, follow_labels, measure_ageing
from verifier.temporal.columns import column_names
from verifier.temporal.completeness import Completeness, Declared, LabelSets, declare, judge_completeness
from verifier.temporal.confusion import ConfusionChange
from verifier.temporal.documents import ageing_fields, completeness_fields, count_fields, reliability_fields
from verifier.temporal.fairness import Fairness, judge_fairness
from verifier.temporal.pairs import Share, TemporalJoint, count_pairs
from verifier.temporal.panel import CodedPanel, Panel, coded_panel_of
from verifier.temporal.rates import to_pi
from verifier.temporal.reliability import FEW_PEOPLE, Reliability, judge_reliability, metric_classes
from verifier.temporal.resampling import Uncertainty, resample
from verifier.temporal.stored import SCHEMA, Document, fields, plain
from verifier.temporal.times import Time

DEFAULT_RESAMPLES = 1_000
MAX_RESAMPLES = 100_000
_MAX_GROUP_CELLS = 20_000_000


@dataclass(frozen=True, eq=False)
class Audit:
    """The verdicts and counts are exact for the panel as given. `ageing` and `uncertainty` are estimates."""

    settings: dict[str, Any]
    rows: int
    people: int
    times: tuple[Time, ...]
    unknown_truth: Share
    completeness: Completeness
    reliability: Reliability
    fairness: Fairness
    temporal_joint: TemporalJoint
    end_points: ConfusionChange | None
    """The confusion matrices at the first and the last time; None with one time."""
    ageing: Ageing
    uncertainty: Uncertainty | None
    groups: dict[str, "Audit"] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return (
            f"<Audit of {self.rows:,} rows: completeness {self.completeness.verdict}, "
            f"reliability {self.reliability.verdict} on {self.reliability.rests_on:,} of {self.people:,} people, "
            f"fairness {self.fairness.verdict}>"
        )

    def _repr_html_(self) -> str:
        parts = {name: getattr(self, name) for name in ("completeness", "reliability", "fairness")}
        rows = {name: (part.verdict, part.reason, part.rests_on) for name, part in parts.items()}
        table = pd.DataFrame(rows, index=["verdict", "reason", "people"]).T.to_html()
        return table + "".join(f"<p>{html.escape(note)}</p>" for note in self.notes)

    def to_dict(self) -> dict[str, Any]:
        """What `verifier audit --format json` prints."""
        groups = [{"group": name, **_findings(group, listed=False)} for name, group in self.groups.items()]
        header = {"schema": SCHEMA, "kind": "audit", "settings": plain(self.settings)}
        return header | _findings(self, listed=True) | {"groups": groups, "notes": list(self.notes)}


def _findings(found: Audit, *, listed: bool) -> Document:
    joint, fair = found.temporal_joint, found.fairness
    summary = fields(found, "rows", "people", "times") | fields(joint, "pairs") | fields(found, "unknown_truth")
    return {
        "summary": summary,
        "completeness": completeness_fields(found.completeness, listed=listed),
        "reliability": reliability_fields(found.reliability),
        "fairness": fields(fair, "verdict", "reason") | fields(fair.evidence, "biases") | fields(fair, "rests_on"),
        **count_fields(joint, found.end_points),
        "estimates": ageing_fields(found.ageing) | {"intervals": plain(found.uncertainty)},
    }


def audit(
    panel: Panel,
    pi: object,
    *,
    label_sets: LabelSets = None,
    metric: str = "overall",
    max_lag: int | None = None,
    by: str | Sequence[str] | None = None,
    resamples: int = DEFAULT_RESAMPLES,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
) -> Audit:
    """The three predicates, the temporal joint and the ageing of labels.

    `max_lag` limits pairs and ages to that many distinct time points. `by` names a column of groups, or several to
    cross. `resamples` draws of people give the intervals, and 0 skips them. `progress(done, total)` is called as they
    are drawn.
    """
    coded = coded_panel_of(panel)
    settings: dict[str, Any] = {
        **{role: str(name) for role, name in coded.columns.items()},
        "truth_source": panel.truth_source,
        "pi": to_pi(pi),
        "metric": metric_classes(coded, metric)[0],
        "max_lag": None if max_lag is None else whole_number(max_lag, "max_lag", 1),
        "by": None if by is None else " / ".join(column_names(by, "by")),
        "resamples": whole_number(resamples, "resamples", 0, MAX_RESAMPLES),
        "seed": whole_number(seed, "seed", 0),
    }
    declared = declare(coded, label_sets)
    parts, group_notes = ({}, ()) if by is None else coded.split(column_names(by, "by"))
    if len(parts) * len(panel.labels) ** 2 > _MAX_GROUP_CELLS:
        raise InputError(
            f"{len(parts):,} groups with {len(panel.labels):,} labels make more than {_MAX_GROUP_CELLS:,} cells of "
            "temporal joints. Use fewer groups, or join rare labels."
        )
    done, total = 0, settings["resamples"] * (panel.people + sum(part.rows.people for part in parts.values()))

    def advance(people_drawn: int) -> None:
        nonlocal done
        done += people_drawn
        if progress is not None:
            progress(done, total)

    whole = _audit(coded, declared, settings, advance)
    groups = {name: _audit(part, declared, settings, advance) for name, part in parts.items()}
    return replace(whole, groups=groups, notes=(*panel.notes, *group_notes, *_cautions(whole, groups)))


def _audit(
    panel: CodedPanel, declared: Declared | None, settings: dict[str, Any], advance: Callable[[int], None]
) -> Audit:
    rows, pi, max_lag = panel.rows, settings["pi"], settings["max_lag"]
    complete, reliable = judge_completeness(panel, declared), judge_reliability(panel, pi, settings["metric"])
    followed = follow_labels(rows, panel.timeline, max_lag)
    first, last = panel.ranks[[0, -1]].tolist()
    uncertainty = None
    if settings["resamples"] and rows.people > 1:
        uncertainty = resample(panel, followed, reliable.evidence.among, settings, advance)
    return Audit(
        settings=settings,
        rows=len(rows),
        people=panel.people,
        times=panel.times,
        unknown_truth=Share(len(rows) - int(np.count_nonzero(rows.known)), len(rows)),
        completeness=complete,
        reliability=reliable,
        fairness=judge_fairness(complete, reliable, panel.times[0]),
        temporal_joint=count_pairs(rows, panel.labels, max_lag),
        end_points=panel.confusion(first).compare(panel.confusion(last)) if first < last else None,
        ageing=measure_ageing(followed, panel.timeline.unit, pi),
        uncertainty=uncertainty,
    )


def _holds_on_few(found: Audit) -> bool:
    return found.reliability.verdict == "holds" and found.reliability.rests_on < FEW_PEOPLE


def _cautions(found: Audit, groups: dict[str, Audit]) -> list[str]:
    notes = []
    if unknown := found.unknown_truth.count:
        cause = (
            "No class reaches its threshold in {} rows. These are the hard cases, so the rates may flatter the labels."
            if found.settings["truth_source"] == "probabilities"
            else "The truth is unknown in {} rows. Rates are over the others."
        )
        notes.append(cause.format(f"{unknown:,} of {found.rows:,}"))
    if (
        len(found.times) > 2
        and found.reliability.verdict == "unknown"
        and 2 * found.reliability.rests_on < found.people
    ):
        notes.append(
            "Reliability compares the first and the last time, and few people were seen at those. If visits are "
            "scattered, gather them into waves with --period or --waves-at."
        )
    ends = found.times[0], found.times[-1]
    if shorter := [name for name, group in groups.items() if (group.times[0], group.times[-1]) != ends]:
        notes.append(
            f"These groups are judged over their own first and last times, a shorter span: {listing(shorter)}."
        )
    small = [name for name, group in groups.items() if _holds_on_few(group)]
    if small or _holds_on_few(found):
        notes.append(
            f"Reliability holds on fewer than {FEW_PEOPLE} people in {listing(small) or 'this panel'}. That is true "
            "of those people, and says little about anyone else."
        )
    lasted = [band.stale.total for band in found.ageing.bands if band.age and band.age == found.ageing.shelf_life]
    if lasted and lasted[0] < min(FEW_PEOPLE, found.people / 2):
        notes.append(
            f"The shelf life rests on only {lasted[0]:,} of {found.people:,} people who were followed so long."
        )
    if found.people > 1 and found.rows == found.people and len(found.times) > 1:
        notes.append("No id appears twice, so no label can be followed. Check that --id names the person, not the row.")
    if any(band.youngest != band.age for band in found.ageing.bands):
        notes.append("Label ages are scattered, so they were pooled into bands with about equally many labels.")
    return notes
