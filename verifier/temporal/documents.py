"""The parts of an audit as plain data. These are stored and read back, so fields are only ever added."""

from verifier.temporal.ageing import Ageing
from verifier.temporal.completeness import Completeness
from verifier.temporal.confusion import ConfusionChange
from verifier.temporal.pairs import TemporalJoint
from verifier.temporal.reliability import Reliability
from verifier.temporal.stored import Document, fields, plain


def completeness_fields(found: Completeness, *, listed: bool) -> Document:
    """A group's violations are only counted, and not `listed`, since the whole panel's list has them all."""
    evidence = found.evidence
    document = fields(found, "verdict", "reason") | fields(evidence, "end_sets_verdict")
    document |= {"rows": len(evidence.violations), **fields(evidence, "people", "missing_labels", "first_seen")}
    if listed:
        cells = zip(*(evidence.violations[name].tolist() for name in ("id", "time", "label")), strict=True)
        document["violations"] = [{"id": id, "time": time, "label": label} for id, time, label in cells]
    return document | fields(found, "rests_on")


def reliability_fields(found: Reliability) -> Document:
    evidence = found.evidence
    return {
        **fields(found, "verdict", "reason", "change_rate"),
        **fields(evidence, "end_points", "every_pair_verdict", "widest", "largest_fall", "not_compared"),
        "accuracy": [{"time": time, **plain(share)} for time, share in evidence.accuracy.items()],
        "rests_on": found.rests_on,
        **fields(evidence, "among", "changed", "own_change_rate"),
    }


def count_fields(joint: TemporalJoint, ends: ConfusionChange | None) -> Document:
    matrices = ends and {"first": ends.earlier.counts, "last": ends.later.counts, "difference": ends.difference}
    return {
        "temporal_joint": fields(joint, "labels", "counts", "probabilities"),
        "stale": {label: share.count for label, share in joint.stale.items()},
        "recovered": {label: share.count for label, share in joint.recovered.items()},
        "by_label": [
            {"label": label, "persistent": persistent}
            | {kind: plain(getattr(joint, kind)[label]) for kind in ("stale", "moved", "recovered")}
            for label, persistent in joint.persistent.items()
        ],
        "transitions": joint.transitions,
        "confusion": plain(matrices),
    }


def ageing_fields(ageing: Ageing) -> Document:
    lasting = fields(ageing, "shelf_life", "expires_by", "suggested_budget")
    return {"age_unit": ageing.unit, "by_age": plain(ageing.bands), **lasting}
