"""A result's finding and assumptions in plain words."""

from fractions import Fraction
from typing import Any

from verifier.api.cautions import cautions_in
from verifier.report import beyond_text
from verifier.report.findings import Context, Findings
from verifier.report.layout import Page, percent
from verifier.tables.text import count, listing, quote

Settings = dict[str, Any]

_FEATURES_NAMED = 20


def subject(settings: Settings) -> str:
    """What one row of the result is called."""
    if settings["subject"] == "coefficients":
        return "coefficient"
    if settings["subject"] in ("gap", "contrast"):
        return "gap" if settings["subject"] == "gap" else "difference"
    return "decision" if settings["epsilon"] is None else "prediction"


def change(settings: Settings) -> str:
    """What a fragile one could do."""
    if settings["subject"] == "coefficients":
        return "change sign"
    if settings["subject"] in ("gap", "contrast"):
        return "vanish or reverse"
    return "change" if settings["epsilon"] is None else f"move by more than {settings['epsilon']}"


def headline(findings: Findings) -> str:
    summary = findings.summary
    parts = [
        f"{summary[verdict]:,} {verdict}"
        + (f" ({percent(summary[verdict] / summary['decisions'])})" if summary[verdict] else "")
        for verdict in ("robust", "fragile", "unknown")
    ]
    counts = f"{count(summary['decisions'], subject(findings.settings))}: {', '.join(parts)}"
    return counts + never_assessed(findings.context)


def never_assessed(context: Context) -> str:
    """The end of a headline whose counts are not of every case."""
    return f"; {count(len(context.unanswered), 'case')} left out" if context.unanswered else ""


def write_cautions(page: Page, settings: Settings) -> None:
    for caution in cautions_in(settings):
        page.heading(caution)


def meaning(findings: Findings) -> str:
    """What the verdicts say, given the budget."""
    settings = findings.settings
    proved = "are proved not to" if settings["guaranteed"] else "appear not to"
    text = f"If {wrong_labels(settings)}, the robust ones {proved} {change(settings)}"
    if settings["method"] == "box":
        return f"{text}. The box cannot tell whether the others do." if findings.summary["unknown"] else f"{text}."
    return f"{text}, and the fragile ones can."


def wrong_labels(settings: Settings) -> str:
    """The budget as a clause."""
    if "errors" in settings:
        return beyond_text.CLAUSE
    return _overall_budget(settings) + within_groups(settings)


def within_groups(settings: Settings) -> str:
    return " (within the groups' own budgets)" if settings["group_budgets"] else ""


def _overall_budget(settings: Settings) -> str:
    budget, eligible, rows = settings["budget"], settings["eligible_rows"], settings["training_rows"]
    pool = f"the {eligible:,} {'eligible ' if eligible < rows else ''}training labels"
    if budget == 0:
        return f"none of {pool} is wrong"
    if budget >= eligible:
        return f"any number of {pool} are wrong"
    return f"at most one of {pool} is wrong" if budget == 1 else f"up to {budget:,} of {pool} are wrong"


def assumptions(findings: Findings) -> list[tuple[str, str]]:
    """Everything that the verdicts depend on, as terms with their text."""
    settings, context = findings.settings, findings.context
    beyond = "errors" in settings
    items = beyond_text.assumptions(settings, _move) if beyond else [("Errors", _errors(settings, context))]
    items.append(("Model", _model(settings, context)))
    if rule := _rule(settings):
        items.append(("Decision", rule))
    if assumed := settings.get("assumptions"):
        items.append(("Also", " ".join(assumed)))
    left_out = [(context.training_rows_left_out, "training row"), (context.decisions_left_out, "case")]
    if counts := [count(number, noun) for number, noun in left_out if number]:
        items.append(("Left out", f"{' and '.join(counts)}, for missing values."))
    bits = f" at {settings['precision']} bits" if settings["precision"] else ""
    caveat = "" if settings["guaranteed"] else ", which carries no guarantee"
    method = "Proved bounds and a search for datasets" if beyond else f"The {settings['method']} method"
    items.append(("Method", f"{method}, in {settings['arithmetic']} arithmetic{bits}{caveat}."))
    return items


def _errors(settings: Settings, context: Context) -> str:
    share = f" ({context.budget} of {settings['training_rows']:,} rows)" if "%" in context.budget else ""
    unlimited = settings["budget"] >= settings["training_rows"]
    text = "Any label" if unlimited else f"At most {count(settings['budget'], 'label')}{share}"
    limits = [f"where {' and '.join(context.where)}"] if context.where else []
    limits += [f"listed in {context.suspects}"] if context.suspects else []
    if limits:
        rows = count(settings["eligible_rows"], "unverified row" if settings.get("verified_rows") else "row")
        text += f", among the {rows} {' and '.join(limits)},"
    text += f" may {_move(settings)}."
    if caps := settings["group_budgets"]:
        each = ", ".join(f"{cap:,} in {quote(group) if group else 'the blank group'}" for group, cap in caps.items())
        text += f" By {quote(context.budget_by)}, at most {each}. Any other group has no limit of its own."
    return text


def _move(settings: Settings) -> str:
    direction = settings["direction"]
    if settings["delta"] is None:
        if len(settings["classes"]) > 2:
            return "really be any other class"
        negative, positive = map(quote, settings["classes"])
        if direction == "both":
            return "really be the other class"
        return (
            f"change from {negative} to {positive}"
            if direction == "promote"
            else f"change from {positive} to {negative}"
        )
    low, high = settings["delta"]
    if "per row" in (low, high):
        way = {"both": "off", "promote": "higher", "demote": "lower"}[direction]
        return f"really be {way} by an amount given for each row"
    lower = "0" if direction == "promote" else low.removeprefix("-")
    higher = "0" if direction == "demote" else high
    if Fraction(lower) == Fraction(higher):
        return f"be off by up to {higher} either way"
    ways = [f"up to {size} {way}" for size, way in ((lower, "lower"), (higher, "higher")) if Fraction(size)]
    return f"really be {' or '.join(ways)}"


def _model(settings: Settings, context: Context) -> str:
    kind = "Least squares" if settings["ridge"] == "0" else f"Ridge regression (penalty {settings['ridge']})"
    extras = [
        "with an intercept" if settings["intercept"] else "with no intercept",
        *(["standardised"] if settings["standardize"] else []),
        *([f"weighted by {quote(context.weight)}"] if context.weight else []),
    ]
    named = [
        quote(name) + (f" ({count(context.levels[name], 'category', 'categories')})" if name in context.levels else "")
        for name in context.features[:_FEATURES_NAMED]
    ]
    more = f" and {len(context.features) - len(named):,} more" if len(named) < len(context.features) else ""
    columns = ", ".join(named) + more or "no columns"
    return f"{kind} of {quote(context.label)} on {columns}; {', '.join(extras)}."


def _rule(settings: Settings) -> str | None:
    classes, threshold = settings["classes"], settings["threshold"]
    if classes is None:
        return None if threshold is None else f"Whether the predicted amount is above {threshold}."
    if len(classes) > 2:
        return (
            f"The highest scoring of {listing(classes)}. Its lead is over the nearest rival, on a scale where a "
            "class is +1 in its own rows and -1 in the rest. A tie goes to the earlier class."
        )
    negative, positive = map(quote, classes)
    scale = f"Scores are on a scale where {negative} is -1 and {positive} is +1."
    if threshold is None:
        return scale
    return f"{positive} (the positive class) if the score is above {threshold}, else {negative}. {scale}"
