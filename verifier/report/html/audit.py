"""The page for an audit."""

from functools import partial
from pathlib import Path

from verifier.report.audit_advice import limit_text, next_steps, warnings_on
from verifier.report.audit_text import scope_text, support_text, truth_text, write_evidence
from verifier.report.html.charts import Band, Chart, Series, round_ticks
from verifier.report.html.document import write_document
from verifier.report.html.lists import MOST_ROWS, Column, Listing, texts
from verifier.report.html.prose import Prose
from verifier.report.layout import percent
from verifier.tables.text import count, quote
from verifier.temporal.audit import Audit


def write_audit_report(path: Path, audit: Audit, *, source: str | None = None, title: str | None = None) -> None:
    """`source` names the panel's file."""
    prose = Prose()
    write_evidence(prose, audit)
    write_document(
        path,
        "audit.html",
        title=title or "Labels over time",
        finding=_finding(audit),
        scope=scope_text(audit),
        warnings=warnings_on(audit),
        steps=next_steps(audit),
        limit=limit_text(audit),
        source=source and Path(source).name,
        audit=audit,
        support=partial(support_text, audit),
        assumptions=_assumptions(audit),
        sections=prose.sections,
        charts={"Reliability": _accuracy_chart(audit), "Estimates, not proofs": _ageing_chart(audit)},
        violations=_violations(audit),
    )


def _finding(audit: Audit) -> str:
    fit = {
        "holds": "Everyone had a label that fitted",
        "fails": f"{count(audit.completeness.evidence.people, 'person', 'people')} had no label that fitted",
        "unknown": "It is unknown whether everyone had a label that fitted",
    }[audit.completeness.verdict]
    ends, limit = audit.reliability.evidence.end_points, limit_text(audit)
    if ends is None or audit.reliability.verdict == "unknown":
        return f"{fit}, and it is unknown whether accuracy held up"
    on = "" if ends.label is None else f" on {quote(ends.label)}"
    moved = f"{'fell' if ends.drift > 0 else 'rose'} from {percent(ends.before)} to" if ends.drift else "stayed at"
    within = "a change below" if audit.reliability.verdict == "holds" else "which is not within"
    accuracy = f"accuracy{on} {moved} {percent(ends.after)}, {within} the limit of {limit}"
    if (people := audit.reliability.rests_on) < audit.people and ends.label is None:
        accuracy += f", among {people:,} of {audit.people:,} people"
    if audit.reliability.verdict == "holds" and audit.reliability.evidence.every_pair_verdict == "fails":
        accuracy += ", but it was not steady in between"
    return f"{fit}, and {accuracy}" if audit.completeness.verdict == "fails" else f"The labels' {accuracy}"


def _assumptions(audit: Audit) -> list[tuple[str, str]]:
    settings, metric = audit.settings, audit.settings["metric"]
    watched = {"overall": "over all rows", "worst-class": "on the true label where it changes most"}
    items = [
        ("Truth", truth_text(audit)),
        ("Panel", f"People are told apart by {quote(settings['id'])}, and times by {quote(settings['time'])}."),
        (
            "Reliability",
            f"Accuracy {watched.get(metric) or 'on ' + quote(metric.removeprefix('class:'))} must change by less than "
            f"{limit_text(audit)} from the first time to the last.",
        ),
    ]
    if settings["max_lag"] is not None:
        items.append(("Pairs", f"Only rows at most {count(settings['max_lag'], 'time point')} apart are compared."))
    if audit.uncertainty is not None:
        draws = count(settings["resamples"], "draw")
        items.append(("Intervals", f"95% intervals come from {draws} of people, with the seed {settings['seed']}."))
    return items


def _accuracy_chart(audit: Audit) -> Chart | None:
    """Times are evenly spaced, since they may be waves with no distance between them."""
    evidence = audit.reliability.evidence
    times = list(evidence.accuracy)
    points = [(at, float(share.rate)) for at, share in enumerate(evidence.accuracy.values()) if share.rate is not None]
    if len(points) < 2:
        return None
    (low, lowest), (high, highest) = (end(points, key=lambda point: point[1]) for end in (min, max))
    label = evidence.end_points and evidence.end_points.label
    return Chart(
        description=f"Accuracy is {percent(lowest)} throughout."
        if lowest == highest
        else f"Accuracy is highest at {times[high]}, with {percent(highest)}, and lowest at {times[low]}, with "
        f"{percent(lowest)}.",
        series=[Series("Accuracy", points)],
        span=(0, len(times) - 1),
        ticks=[(at, str(time)) for at, time in enumerate(times)],
        x_title=audit.settings["time"],
        y_title="Labels that are right"
        + (" among those followed" if evidence.among == "followed" else "")
        + (f", where the truth is {quote(label)}" if label else ""),
    )


def _ageing_chart(audit: Audit) -> Chart | None:
    bands, pi, unit = audit.ageing.bands, float(audit.settings["pi"]), audit.ageing.unit
    points = [(band.age, float(band.stale.rate)) for band in bands if band.stale.rate is not None]
    if len(points) < 2:
        return None
    intervals = audit.uncertainty.stale_by_age if audit.uncertainty else ()
    spread = [(band.age, *interval) for band, interval in zip(bands, intervals, strict=False) if interval]
    highest = max(pi, *(share for _, share in points), *(high for *_, high in spread), 0.01)
    oldest, share = points[-1]
    return Chart(
        description=f"An estimated {percent(share)} of the labels have gone stale at an age of {oldest:g} {unit}.",
        series=[Series("Stale share", points)],
        span=(0, bands[-1].age),
        ticks=[(tick, f"{tick:,.10g}") for tick in round_ticks(bands[-1].age, 8)],
        x_title=f"Age of the label, in {unit}",
        y_title="Labels gone stale (estimate" + (", with its 95% interval)" if spread else ")"),
        top=min(1, 1.15 * highest),
        y_mark=(pi, f"limit: {limit_text(audit)}") if pi <= 1 else None,
        bands=[Band(spread)] if spread else [],
    )


def _violations(audit: Audit) -> Listing | None:
    found = audit.completeness.evidence.violations
    titles = {"id": "Id", "time": "Time", "label": "True label"}
    columns = [
        Column(title, texts(found[name].head(MOST_ROWS), str), menu=None if name == "id" else name)
        for name, title in titles.items()
    ]
    return Listing(columns, len(found)) if len(found) else None
