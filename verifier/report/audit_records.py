"""An audit as one long table for a spreadsheet."""

from collections.abc import Iterator
from fractions import Fraction

from verifier.temporal.audit import Audit
from verifier.temporal.pairs import Share

Record = tuple[object, ...]


def audit_records(audit: Audit) -> Iterator[Record]:
    """A header, then one figure a row. The group is empty for the whole panel."""
    yield "group", "measure", "of", "value", "count", "total", "low", "high", "estimate"
    for section in (_records, _support):
        for name, part in [(None, audit), *audit.groups.items()]:
            for record in section(part):
                yield name, *record


def _support(audit: Audit) -> Iterator[Record]:
    """The people behind each verdict, as a share of all."""
    for name in ("completeness", "reliability", "fairness"):
        yield _record("rests_on", name, Share(getattr(audit, name).rests_on, audit.people))
    evidence = audit.reliability.evidence
    yield _record("among", None, evidence.among)
    if evidence.changed is not None:
        yield _record("changed", None, evidence.changed)
    yield _record("own_change_rate", None, evidence.own_change_rate)


def _records(audit: Audit) -> Iterator[Record]:
    joint, ageing, spread = audit.temporal_joint, audit.ageing, audit.uncertainty
    yield _record("people", None, audit.people)
    yield _record("unknown_truth", None, audit.unknown_truth)
    for name in ("completeness", "reliability", "fairness"):
        yield _record(name, None, getattr(audit, name).verdict)
    yield _record("completeness_end_sets", None, audit.completeness.evidence.end_sets_verdict)
    yield _record("reliability_every_pair", None, audit.reliability.evidence.every_pair_verdict)
    for missing in audit.completeness.evidence.missing_labels:
        yield _record("violations", missing.label, missing.rows)
    yield _record("change_rate", None, audit.reliability.change_rate, spread.change_rate if spread else None)
    for time, share in audit.reliability.evidence.accuracy.items():
        yield _record("accuracy", time, share)
    for label in joint.labels:
        yield _record("stale", label, joint.stale[label], spread.stale[label] if spread else None)
        yield _record("recovered", label, joint.recovered[label], spread.recovered[label] if spread else None)
    for index, band in enumerate(ageing.bands):
        interval = spread.stale_by_age[index] if spread else None
        yield _record("stale_by_age", band.age, band.stale, interval, estimate=True)
        yield _record("wrong_by_age", band.age, band.wrong, estimate=True)
    yield _record("shelf_life", ageing.unit, ageing.shelf_life, spread.shelf_life if spread else None, estimate=True)
    yield _record("suggested_budget", None, ageing.suggested_budget, estimate=True)


def _record(
    measure: str, of: object, value: object, interval: tuple[float, float] | None = None, *, estimate: bool = False
) -> Record:
    terms = (value.count, value.total) if isinstance(value, Share) else (None, None)
    value = value.rate if isinstance(value, Share) else value
    shown = float(value) if isinstance(value, Fraction) else value
    return measure, of, shown, *terms, *(interval or (None, None)), "yes" if estimate else "no"
