"""An audit for a person to read. Long lists are cut short, and say so."""

from collections.abc import Iterable, Sequence

from verifier.report.audit_advice import age_text, limit_text, next_steps, warnings_on
from verifier.report.layout import Page, percent, points
from verifier.tables.text import count, listing, quote
from verifier.temporal.accuracy import Change
from verifier.temporal.ageing import Ageing
from verifier.temporal.audit import Audit
from verifier.temporal.pairs import Share

_MOST_ROWS = 12
_MOST_COLUMNS = 8
_MOST_CASES = 5
_MOST_GROUPS = 50


def write_audit_text(page: Page, audit: Audit) -> None:
    page.heading(scope_text(audit))
    page.paragraph(truth_text(audit))
    for warning in warnings_on(audit):
        page.heading(f"Warning: {warning}")
    write_evidence(page, audit)
    page.heading("What to do next")
    page.definitions([(f"{number}.", step) for number, step in enumerate(next_steps(audit), 1)])


def write_evidence(page: Page, audit: Audit) -> None:
    for section in (_completeness, _reliability, _fairness, _pairs, _ageing, _groups):
        section(page, audit)


def scope_text(audit: Audit) -> str:
    times = audit.times
    span = f"{len(times):,} times from {times[0]} to {times[-1]}" if len(times) > 1 else f"one time, {times[0]}"
    people = count(audit.people, "person", "people")
    return f"Audit of {quote(audit.settings['label'])}: {count(audit.rows, 'row')}, {people}, {span}"


def truth_text(audit: Audit) -> str:
    """Where the true labels came from, as a sentence."""
    return {
        "truth": f"The true labels are in {quote(audit.settings.get('truth'))}.",
        "probabilities": "The true labels are estimates, made by confident learning from the probabilities.",
        "carry-forward": "Each answer is taken as true at its time, and each person's first answer as the given label.",
    }[audit.settings["truth_source"]]


def support_text(audit: Audit, people: int) -> str:
    """How many of the panel's people a verdict rests on."""
    return f"This rests on {people:,} of {count(audit.people, 'person', 'people')}."


def shelf_life_text(ageing: Ageing) -> str:
    """The shelf life in a few words. It lies between two observed ages, and is never extrapolated."""
    if ageing.shelf_life is None:
        return "unknown"
    if ageing.expires_by is None:
        return f"at least {age_text(ageing.shelf_life, ageing.unit)}"
    if ageing.shelf_life == 0:
        return f"under {age_text(ageing.expires_by, ageing.unit)}"
    return age_text(ageing.shelf_life, ageing.unit)


def write_table(page: Page, header: Sequence[str], rows: Iterable[Sequence[object]], left: int = 1) -> None:
    """The first `left` columns are aligned left. Whole numbers are counts."""
    cells = ([f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row] for row in rows)
    page.table(header, cells, ("<" * left).ljust(len(header), ">"))


def _completeness(page: Page, audit: Audit) -> None:
    found, evidence = audit.completeness, audit.completeness.evidence
    page.heading(f"Completeness: {found.verdict}")
    page.paragraph(f"{_sentence(found.reason)} {support_text(audit, found.rests_on)}", indent=2)
    if evidence.missing_labels:
        missing = [(m.label, str(m.first_time), str(m.last_time), m.people, m.rows) for m in evidence.missing_labels]
        write_table(page, ("missing label", "from", "to", "people", "rows"), missing[:_MOST_ROWS], left=3)
        page.more(len(missing) - _MOST_ROWS, "label")
        cases = evidence.violations.head(_MOST_CASES).itertuples(index=False)
        page.paragraph(f"Who and when: {', '.join(f'id {id} at {time}' for id, time, _ in cases)}.", indent=2)
        page.more(len(evidence.violations) - _MOST_CASES, "row")
    elif found.verdict == "unknown":
        by_time: dict[object, list[str]] = {}
        for label, time in evidence.first_seen.items():
            by_time.setdefault(time, []).append(label)
        for first, labels in list(by_time.items())[:_MOST_ROWS]:
            page.paragraph(f"First seen at {first}: {listing(labels)}.", indent=2)
        page.more(len(by_time) - _MOST_ROWS, "time")
    if (found.verdict, evidence.end_sets_verdict) != ("unknown", "unknown"):
        page.paragraph(f"Against only the first and last label sets together: {evidence.end_sets_verdict}.", indent=2)


def _reliability(page: Page, audit: Audit) -> None:
    found, evidence, spread = audit.reliability, audit.reliability.evidence, audit.uncertainty
    page.heading(f"Reliability, with a limit of {limit_text(audit)}: {found.verdict}")
    if found.verdict == "unknown":
        page.paragraph(_sentence(found.reason.replace("π", limit_text(audit))), indent=2)
    if (ends := evidence.end_points) is not None:
        known = found.verdict != "unknown"
        interval = (
            f" (95% interval {_in_points(spread.change_rate)})" if known and spread and spread.change_rate else ""
        )
        before, after = evidence.accuracy[ends.earlier], evidence.accuracy[ends.later]
        counts = f"Right labels: {before.count:,} of {before.total:,}, then {after.count:,} of {after.total:,}."
        if (changed := evidence.changed) is not None:
            counts = f"{changed.count:,} of {count(changed.total, 'person', 'people')} followed changed."
        page.paragraph(_sentence(_change(ends)), indent=2)
        page.paragraph(f"{counts} The change is {points(ends.change_rate)}{interval}.", indent=2)
    support = support_text(audit, found.rests_on)
    if ends is not None and found.rests_on < audit.people:
        who = "those seen at both times" if evidence.among == "followed" else "everyone with a known truth at each time"
        support += f" It compares {who}."
    page.paragraph(support, indent=2)
    if (own := evidence.own_change_rate) is not None and percent(own) != percent(found.change_rate):
        page.paragraph(f"From each person's own first time to their last, the change is {points(own)}.", indent=2)
    if (widest := evidence.widest) is not None and (len(audit.times) > 2 or ends is None):
        detail = "" if widest == ends else f" The widest change is {points(widest.change_rate)}: {_change(widest)}."
        page.paragraph(
            f"Between any two times, not only the first and the last: {evidence.every_pair_verdict}.{detail}", indent=2
        )
        if (fall := evidence.largest_fall) is not None and fall != widest:
            page.paragraph(f"The largest fall is {points(fall.drift)}: {_change(fall)}.", indent=2)
    if evidence.not_compared and len(audit.times) > 1:
        page.paragraph(f"Not compared, since absent at an end point: {listing(evidence.not_compared)}.", indent=2)


def _fairness(page: Page, audit: Audit) -> None:
    page.heading(f"Fairness: {audit.fairness.verdict}")
    page.paragraph(f"{_sentence(audit.fairness.reason)} {support_text(audit, audit.fairness.rests_on)}", indent=2)
    for bias in audit.fairness.evidence.biases:
        page.paragraph(f"This points to {bias.kind}. {bias.explanation}", indent=2)


def _pairs(page: Page, audit: Audit) -> None:
    joint, lag = audit.temporal_joint, audit.settings["max_lag"]
    if not joint.pairs:
        return
    apart = "" if lag is None else f", at most {count(lag, 'time point')} apart"
    page.heading("Which labels go stale")
    page.paragraph(
        f"Each row of a person is paired with each of their later rows{apart}: {count(joint.pairs, 'pair')} in all.",
        indent=2,
    )
    shown = sorted(joint.labels, key=lambda label: -joint.stale[label].total)[:_MOST_ROWS]
    rows = [
        (name, *_share(joint.stale[name]), *_share(joint.recovered[name])) for name in joint.labels if name in shown
    ]
    write_table(
        page, ("label", "true earlier", "went stale", "% stale", "wrong earlier", "right later", "% right"), rows
    )
    page.more(len(joint.labels) - _MOST_ROWS, "label")
    page.gap()
    page.definitions(
        [
            ("went stale", "Of the pairs where the label was true earlier: it is on record later, but no longer true."),
            ("right later", "Of the pairs where the label was on record earlier but wrong: it has become true since."),
        ]
    )
    if len(joint.labels) <= _MOST_COLUMNS:
        page.gap()
        counts = [(label, *row) for label, row in zip(joint.labels, joint.counts.tolist(), strict=True)]
        page.paragraph(
            "The same pairs, by the label on record in the later row (down the side) and the true label in the earlier "
            "row (along the top). Where the two differ, the later record is not what was true before.",
            indent=2,
        )
        write_table(page, ("on record later", *(f"was truly {label}" for label in joint.labels)), counts)


def _ageing(page: Page, audit: Audit) -> None:
    ageing, bands = audit.ageing, audit.ageing.bands
    if ageing.shelf_life is None:
        return
    page.heading("Estimates, not proofs: how each person's first label ages if it is left alone")
    intervals = audit.uncertainty.stale_by_age if audit.uncertainty else (None,) * len(bands)
    # A long table keeps the youngest ages, the two around the shelf life, and an even spread of the others.
    step = 1 if len(bands) <= _MOST_ROWS + 1 else -(-len(bands) // (_MOST_ROWS - 2))
    rows = [
        (
            f"{band.youngest:,.10g}" + ("" if band.youngest == band.age else f" to {band.age:,.10g}"),
            *_share(band.stale),
            _range(intervals[index]),
            percent(band.wrong.rate),
            band.budget,
        )
        for index, band in enumerate(bands)
        if index % step == 0 or index in (1, len(bands) - 1) or band.age in (ageing.shelf_life, ageing.expires_by)
    ]
    header = (f"age in {ageing.unit}", "labels", "stale", "% stale", "95% interval", "% wrong", "budget")
    write_table(page, header, rows)
    page.more(len(bands) - len(rows), "age")
    page.gap()
    page.definitions(
        [
            ("stale", "Right when it was recorded, and wrong at this age."),
            ("95% interval", "Where the share of stale labels probably lies among other people like these."),
            ("% wrong", "Wrong at this age, whether stale or wrong from the start."),
            ("budget", "The share of wrong labels to allow for in labels up to this old, with a margin for chance."),
        ]
    )
    page.gap()
    reached = f"do not take {limit_text(audit)} off accuracy at any age observed"
    if ageing.expires_by is not None:
        reached = f"take {limit_text(audit)} or more off accuracy at {age_text(ageing.expires_by, ageing.unit)}"
    page.paragraph(f"Shelf life: {shelf_life_text(ageing)}. Stale labels {reached}.", indent=2)


def _groups(page: Page, audit: Audit) -> None:
    if not audit.groups:
        return
    by, groups = audit.settings["by"], list(audit.groups.items())[:_MOST_GROUPS]
    page.heading(f"By {by}")
    verdicts = [
        (
            name,
            *(part.verdict for part in (group.completeness, group.reliability, group.fairness)),
            group.people,
            group.reliability.rests_on,
            points(group.reliability.change_rate),
        )
        for name, group in groups
    ]
    header = (by, "completeness", "reliability", "fairness", "people", "compared", "change in accuracy")
    write_table(page, header, verdicts, left=4)
    page.heading(f"Estimates by {by}")
    estimates = [
        (
            name,
            _in_points(group.uncertainty.change_rate if group.uncertainty else None),
            shelf_life_text(group.ageing),
            group.ageing.suggested_budget or "-",
        )
        for name, group in groups
    ]
    write_table(page, (by, "change in accuracy, 95% interval", "shelf life", "budget"), estimates)
    page.more(len(audit.groups) - _MOST_GROUPS, "group")


def _sentence(reason: str) -> str:
    return f"{reason[0].upper()}{reason[1:]}."


def _change(change: Change) -> str:
    on = "" if change.label is None else f" on {quote(change.label)}"
    return f"accuracy{on} is {percent(change.before)} at {change.earlier} and {percent(change.after)} at {change.later}"


def _share(share: Share) -> tuple[int, int, str]:
    return share.total, share.count, percent(share.rate)


def _in_points(interval: tuple[float, float] | None) -> str:
    return "-" if interval is None else f"{percent(interval[0]).removesuffix('%')} to {points(interval[1])}"


def _range(interval: tuple[float, float] | None) -> str:
    return "-" if interval is None else f"{percent(interval[0])} to {percent(interval[1])}"
