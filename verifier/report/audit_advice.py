"""What an audit's verdicts leave unsaid, and what to do about them."""

from fractions import Fraction

from verifier.report.layout import percent, points
from verifier.tables.text import count, listing, quote
from verifier.temporal.ageing import Ageing
from verifier.temporal.audit import Audit

LOW_ACCURACY = Fraction(9, 10)
_LARGE_BUDGET = 10  # per cent


def limit_text(audit: Audit) -> str:
    """π, in the one form that a reader meets."""
    size = f"{100 * float(audit.settings['pi']):.10g}"
    return f"{size} point{'s' * (size != '1')}"


def age_text(age: float, unit: str) -> str:
    return f"{age:,.10g} {unit.removesuffix('s') if age == 1 else unit}"


def warnings_on(audit: Audit) -> list[str]:
    """Where a verdict that does not fail would reassure wrongly."""
    warnings = _on_accuracy(audit) if audit.reliability.verdict != "fails" else []
    if audit.fairness.verdict != "fails" and (failing := _failing_groups(audit)):
        warnings.append(f"The verdicts are for everyone together. By {audit.settings['by']}, it fails for {failing}.")
    return warnings


def _on_accuracy(audit: Audit) -> list[str]:
    evidence, warnings = audit.reliability.evidence, []
    if (widest := evidence.widest) and widest.change_rate >= evidence.pi:
        on = "" if widest.label is None else f" on {quote(widest.label)}"
        warnings.append(
            f"Accuracy{on} was not steady: it went from {percent(widest.before)} at {widest.earlier} to "
            f"{percent(widest.after)} at {widest.later}, a change of {points(widest.change_rate)}. The verdict on "
            "reliability compares only the first time with the last."
        )
    rates = [(share.rate, time) for time, share in evidence.accuracy.items() if share.rate is not None]
    if rates:
        lowest, time = min(rates, key=lambda each: each[0])
        if lowest < LOW_ACCURACY:
            share, label = evidence.accuracy[time], evidence.end_points and evidence.end_points.label
            warnings.append(
                f"Many labels are wrong: at {time}, only {share.count:,} of {share.total:,} ({percent(lowest)}) were "
                f"right{f' where the truth is {quote(label)}' if label else ''}. The verdicts ask whether accuracy "
                "changed, not whether it is good."
            )
    return warnings


def next_steps(audit: Audit) -> list[str]:
    steps, evidence = [], audit.completeness.evidence
    if audit.completeness.verdict == "fails":
        steps.append(
            f"Add {listing(each.label for each in evidence.missing_labels)} to the labels on offer, and correct the "
            f"records of the {count(evidence.people, 'person', 'people')} who had none that fitted."
        )
    elif audit.completeness.verdict == "unknown":
        steps.append(
            "To learn whether everyone had a label that fitted, the audit needs the labels that were on offer at each "
            "time (--label-sets), and a true label for every row."
        )
    if audit.reliability.verdict == "unknown":
        steps.append(
            "To learn whether accuracy holds up, check more people's labels at both the first and the last time."
        )
    elif audit.reliability.verdict == "fails" or _on_accuracy(audit):
        steps.append(
            "Find out why labels were wrong at the times with the lowest accuracy, and check the records from those "
            "times before a model learns from them."
        )
    if (failing := _failing_groups(audit)) and any(each.fairness.verdict != "fails" for each in audit.groups.values()):
        steps.append(f"Look first at {failing}, where the audit by {audit.settings['by']} fails.")
    return steps + _on_ageing(audit.ageing) + ["Repeat the audit when new records come in."]


def _failing_groups(audit: Audit) -> str:
    return listing(name for name, group in audit.groups.items() if group.fairness.verdict == "fails")


def _on_ageing(ageing: Ageing) -> list[str]:
    if ageing.shelf_life is None or (budget := ageing.suggested_budget) is None:
        return []
    steps = []
    if ageing.expires_by is not None:
        age = age_text(ageing.expires_by, ageing.unit)
        steps.append(f"Confirm each label again before it is {age} old. By then too many have gone stale.")
    step = (
        f"If a model learned from labels up to {age_text(ageing.bands[-1].age, ageing.unit)} old, as many as "
        f"{budget} of them may be wrong. To see which of its decisions that could change, run verifier certify with "
        f"--budget {budget}."
    )
    if float(budget.removesuffix("%")) > _LARGE_BUDGET:
        step += " Few decisions survive so large a budget, so correct the labels first."
        fresh = next((band for band in ageing.bands if band.age and band.age == ageing.shelf_life), None)
        if fresh is not None and fresh.budget != budget:
            step += f" For labels up to {age_text(fresh.age, ageing.unit)} old, --budget {fresh.budget} would do."
    return [*steps, step]
