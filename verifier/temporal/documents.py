"""Audits and suspect lists as plain data. These are stored and read back, so fields are only ever added.

A rate is a fraction in text, such as "3/10", or null where it is undefined.
"""

from dataclasses import asdict
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from verifier.temporal.pairs import Share

if TYPE_CHECKING:
    from verifier.temporal.accuracy import Change
    from verifier.temporal.audit import Audit
    from verifier.temporal.suspects import Suspects

SCHEMA = 1
Document = dict[str, Any]


def audit_document(audit: "Audit") -> Document:
    return {
        "schema": SCHEMA,
        "kind": "audit",
        "settings": audit.settings | {"pi": _text(audit.settings["pi"])},
        **_findings(audit),
        "groups": [{"group": name, **_findings(group, listed=False)} for name, group in audit.groups.items()],
        "notes": list(audit.notes),
    }


def suspects_document(found: "Suspects") -> Document:
    return {
        "schema": SCHEMA,
        "kind": "suspects",
        "rows": found.rows,
        "labels_sha256": found._fingerprint(),
        "labels": list(found.labels),
        "unobserved": list(found.unobserved),
        "thresholds": [None if value is None else float(value) for value in found.thresholds],
        "confident_joint": found.confident_joint.tolist(),
        "joint": [[_text(cell) for cell in row] for row in found.joint],
        "unconfident": found.unconfident,
        "error_rate": _text(found.error_rate),
        "suggested_budget": found.suggested_budget,
        "suspects": found.to_frame().to_dict("records"),
        "notes": list(found.notes),
    }


def _findings(audit: "Audit", *, listed: bool = True) -> Document:
    joint, ends = audit.temporal_joint, audit.end_points
    return {
        "summary": {
            "rows": audit.rows,
            "people": audit.people,
            "times": list(audit.times),
            "pairs": joint.pairs,
            "unknown_truth": _share(audit.unknown_truth),
        },
        "completeness": _completeness(audit, listed),
        "reliability": _reliability(audit),
        "fairness": {
            "verdict": audit.fairness.verdict,
            "reason": audit.fairness.reason,
            "biases": [asdict(bias) for bias in audit.fairness.evidence.biases],
            "rests_on": audit.fairness.rests_on,
        },
        "temporal_joint": {
            "labels": list(joint.labels),
            "counts": joint.counts.tolist(),
            "probabilities": [[_text(cell) for cell in row] for row in joint.probabilities],
        },
        "stale": {label: share.count for label, share in joint.stale.items()},
        "recovered": {label: share.count for label, share in joint.recovered.items()},
        "by_label": [
            {"label": label, "persistent": persistent}
            | {kind: _share(getattr(joint, kind)[label]) for kind in ("stale", "moved", "recovered")}
            for label, persistent in joint.persistent.items()
        ],
        "transitions": joint.transitions,
        "confusion": ends
        and {
            "first": ends.earlier.counts.tolist(),
            "last": ends.later.counts.tolist(),
            "difference": ends.difference.tolist(),
        },
        "estimates": _estimates(audit),
    }


def _completeness(audit: "Audit", listed: bool) -> Document:
    """A group's violations are only counted, since the whole panel's list has them all."""
    evidence = audit.completeness.evidence
    document = {
        "verdict": audit.completeness.verdict,
        "reason": audit.completeness.reason,
        "end_sets_verdict": evidence.end_sets_verdict,
        "rows": len(evidence.violations),
        "people": evidence.people,
        "missing_labels": [asdict(missing) for missing in evidence.missing_labels],
        "first_seen": evidence.first_seen,
    }
    if listed:
        cells = zip(*(evidence.violations[name].tolist() for name in ("id", "time", "label")), strict=True)
        document["violations"] = [{"id": id, "time": time, "label": label} for id, time, label in cells]
    return document | {"rests_on": audit.completeness.rests_on}


def _reliability(audit: "Audit") -> Document:
    evidence = audit.reliability.evidence
    return {
        "verdict": audit.reliability.verdict,
        "reason": audit.reliability.reason,
        "change_rate": _text(evidence.change_rate),
        "end_points": _change(evidence.end_points),
        "every_pair_verdict": evidence.every_pair_verdict,
        "widest": _change(evidence.widest),
        "largest_fall": _change(evidence.largest_fall),
        "not_compared": list(evidence.not_compared),
        "accuracy": [{"time": time, **_share(share)} for time, share in evidence.accuracy.items()],
        "rests_on": audit.reliability.rests_on,
        "among": evidence.among,
        "changed": evidence.changed and _share(evidence.changed),
        "own_change_rate": _text(evidence.own_change_rate),
    }


def _estimates(audit: "Audit") -> Document:
    ageing = audit.ageing
    return {
        "age_unit": ageing.unit,
        "by_age": [
            {
                "youngest": band.youngest,
                "age": band.age,
                "stale": _share(band.stale),
                "wrong": _share(band.wrong),
                "budget": band.budget,
            }
            for band in ageing.bands
        ],
        "shelf_life": ageing.shelf_life,
        "expires_by": ageing.expires_by,
        "suggested_budget": ageing.suggested_budget,
        "intervals": None if audit.uncertainty is None else _as_lists(asdict(audit.uncertainty)),
    }


def _as_lists(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_lists(item) for key, item in value.items()}
    return [_as_lists(item) for item in value] if isinstance(value, tuple) else value


def _change(change: "Change | None") -> Document | None:
    if change is None:
        return None
    rates = {name: _text(getattr(change, name)) for name in ("before", "after", "drift", "change_rate")}
    return {"earlier": change.earlier, "later": change.later, "label": change.label, **rates}


def _share(share: Share) -> Document:
    return {"count": share.count, "total": share.total, "rate": _text(share.rate)}


def _text(value: Fraction | None) -> str | None:
    return None if value is None else str(value)
