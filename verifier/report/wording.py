"""A result's finding and assumptions in plain words."""

from fractions import Fraction
from pathlib import Path
from typing import Any

import pandas as pd

from verifier.api.cautions import cautions_in
from verifier.api.fitted import INTERCEPT
from verifier.api.units import PER_DECISION
from verifier.report.findings import Findings, Provenance
from verifier.report.layout import Page, percent
from verifier.report.probabilities import cutoff_text
from verifier.report.tally import EXAMPLES
from verifier.tables.error_scope import ErrorScope
from verifier.tables.text import count, listing, quote

Settings = dict[str, Any]

_FEATURES_NAMED = 20
_NOUNS = {"labels": "wrong label", "spurious": "spurious row", "missing": "missing row"}
_NEEDED = {"spurious": "go", "missing": "be added"}
_FINGERPRINT_DIGITS = 16


def error_models(settings: Settings) -> list[Settings]:
    """Label errors that stand alone are described among the other settings, and any others in a list."""
    return list(settings.get("errors") or [settings | {"kind": "labels"}])


def only_labels(settings: Settings) -> bool:
    return all(errors["kind"] == "labels" for errors in error_models(settings))


def is_logistic(settings: Settings) -> bool:
    return bool(settings["model"] == "logistic")


def error_noun(settings: Settings) -> str:
    """What the fewest errors count."""
    return _NOUNS.get(_only_kind(settings), "error")


def _only_kind(settings: Settings) -> str:
    """Empty if there are several kinds of error."""
    kinds = {errors["kind"] for errors in error_models(settings)}
    return kinds.pop() if len(kinds) == 1 else ""


def counts_rows(settings: Settings) -> bool:
    """Whether the errors are all spurious rows, or all missing rows."""
    return _only_kind(settings) in _NEEDED


def needed_and_enough(settings: Settings, lower: int, upper: int) -> str:
    """An open bracket on the fewest spurious or missing rows, as a sentence."""
    needed = f"At least {count(lower, 'row')} must {_NEEDED[_only_kind(settings)]}"
    return f"{needed} to make it {change(settings)}; {upper:,} suffice."


def bracket(lower: Any, upper: Any, status: str) -> str:
    """The fewest errors or, where the bracket is open, what is known of them. Empty if nothing is."""
    if status != "unknown":
        return "never" if status == "never" else f"{upper:,}"
    if pd.isna(upper):
        return "" if pd.isna(lower) or lower <= 1 else f"at least {lower:,}"
    return f"at most {upper:,}" if pd.isna(lower) else f"{lower:,} to {upper:,}"


def safe_and_overturned(lower: Any, upper: Any, change: str) -> str:
    """An open bracket on the fewest wrong labels, as a sentence. Empty if nothing is known."""
    safe = 0 if pd.isna(lower) else lower - 1
    if pd.isna(upper):
        return f"It is safe up to {count(safe, 'wrong label')}." if safe else ""
    verb = "overturn it" if change == "change" else f"make it {change}"
    if not safe:
        return f"No number of wrong labels is proved safe; {upper:,} {verb}."
    return f"It is safe up to {count(safe, 'wrong label')}; {upper:,} {verb}."


def brackets(frame: pd.DataFrame) -> list[str]:
    """For a column of a table."""
    ends = zip(*(frame[f"fewest_errors_{name}"].tolist() for name in ("lower", "upper", "status")), strict=True)
    return [bracket(*each) or "-" for each in ends]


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
    return "change" if settings["epsilon"] is None else f"move by more than {allowed_move(settings)}"


def allowed_move(settings: Settings) -> str:
    return "the amount given for the case" if settings["epsilon"] == PER_DECISION else str(settings["epsilon"])


def headline(findings: Findings) -> str:
    summary = findings.summary
    parts = [
        f"{summary[verdict]:,} {verdict}"
        + (f" ({percent(summary[verdict] / summary['decisions'])})" if summary[verdict] else "")
        for verdict in ("robust", "fragile", "unknown")
    ]
    counts = f"{count(summary['decisions'], subject(findings.settings))}: {', '.join(parts)}"
    return counts + never_assessed(findings.provenance)


def never_assessed(provenance: Provenance) -> str:
    """The end of a headline whose counts are not of every case."""
    return f"; {count(len(provenance.unanswered), 'case')} left out" if provenance.unanswered else ""


def unknown_causes(findings: Findings) -> list[tuple[int, list[str], str]]:
    """How many are unknown for each reason, a few of their ids, and the reason; the commonest first.

    A logistic model's remedies name training rows for each decision. One of them stands for all with that cause.
    """
    tally = findings.tally
    by_cause: dict[str, list[str]] = {}
    for reason, _ in tally.reasons.most_common():
        by_cause.setdefault(reason.partition("; ")[0] if is_logistic(findings.settings) else reason, []).append(reason)
    found = []
    for cause, reasons in by_cause.items():
        ids = [name for reason in reasons[:EXAMPLES] for name in tally.examples[reason]][:EXAMPLES]
        example = f"{cause}. Each has its own remedy; for {quote(ids[0])}, {reasons[0].partition('; ')[2]}"
        found.append((sum(tally.reasons[reason] for reason in reasons), ids, example if reasons[1:] else reasons[0]))
    return sorted(found, key=lambda cause: -cause[0])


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
    if not only_labels(settings):
        return "the training data is wrong in the ways assumed"
    budget, eligible, rows = settings["budget"], settings["eligible_rows"], settings["training_rows"]
    pool = f"the {eligible:,} {'eligible ' if eligible < rows else ''}training labels"
    if budget == 0:
        return f"none of {pool} is wrong{within_groups(settings)}"
    some = "any number" if budget >= eligible else "at most one" if budget == 1 else f"up to {budget:,}"
    return f"{some} of {pool} {'is' if 1 == budget < eligible else 'are'} wrong{within_groups(settings)}"


def within_groups(settings: Settings) -> str:
    return " (within the groups' own budgets)" if settings["group_budgets"] else ""


def assumptions(settings: Settings, provenance: Provenance, *, searched: bool = False) -> list[tuple[str, str]]:
    """All that the verdicts rest on, as terms with their text. `searched` says that a search found the datasets."""
    items = [
        ("Errors" if only_labels(settings) else scope.kind.capitalize(), _errors(settings, errors, scope))
        for errors, scope in zip(error_models(settings), provenance.scopes, strict=True)
    ]
    items.append(("Model", _model(settings, provenance)))
    if rule := _rule(settings):
        items.append(("Decision", rule))
    if assumed := settings.get("assumptions"):
        items.append(("Also", " ".join(assumed)))
    left_out = [(len(provenance.left_out_training), "training row"), (len(provenance.left_out_cases), "case")]
    if counts := [count(number, noun) for number, noun in left_out if number]:
        items.append(("Left out", f"{' and '.join(counts)}, for missing values."))
    bits = f" at {settings['precision']} bits" if settings["precision"] else ""
    caveat = "" if settings["guaranteed"] else ", which carries no guarantee"
    searched = searched or is_logistic(settings)
    method = "Proved bounds and a search for datasets" if searched else f"The {settings['method']} method"
    items.append(("Method", f"{method}, in {settings['arithmetic']} arithmetic{bits}{caveat}."))
    starts = ", ".join(f"{name} {digest[:_FINGERPRINT_DIGITS]}" for name, digest in settings["fingerprints"].items())
    items.append(("Run", f"verifier {settings['version']}. The fingerprints begin: {starts}."))
    return items


def _errors(settings: Settings, errors: Settings, scope: ErrorScope) -> str:
    """One error model, of any kind."""
    budget, rows = errors["budget"], settings["training_rows"]
    if errors["kind"] == "missing":
        return _missing(errors)
    limits = [f"where {' and '.join(scope.where)}"] if scope.where else []
    limits += [f"listed in {Path(scope.suspects).name}"] if scope.suspects else []
    eligible, is_labels = errors["eligible_rows"], errors["kind"] == "labels"
    noun = "unverified row" if is_labels and settings.get("verified_rows") else "row"
    noun = "eligible row" if eligible < rows and not limits else noun
    pool = f"the {count(eligible, noun)} {' and '.join(limits)}".strip()
    if not is_labels:
        some = f"any of {pool}" if budget >= eligible else f"at most {budget:,} of {pool}"
        if errors["kind"] == "spurious":
            return f"A{some[1:]} may not belong in the data."
        moves = [f"{quote(name)} may {_move(settings, scope, delta)}" for name, delta in errors["deltas"].items()]
        return f"In {some}, {_first_few(moves)}."
    share = f" ({scope.budget} of {rows:,} rows)" if "%" in scope.budget else ""
    text = "Any label" if budget >= rows else f"At most {count(budget, 'label')}{share}"
    text += f", among {pool}," if limits or eligible < rows else ""
    text += f" may {_move(settings, scope, errors['delta'], errors['direction'])}."
    if caps := errors["group_budgets"]:
        each = ", ".join(f"{cap:,} in {quote(group) if group else 'the blank group'}" for group, cap in caps.items())
        text += f" By {quote(scope.budget_by)}, at most {each}. Any other group has no limit of its own."
    return text


def _missing(errors: Settings) -> str:
    def values(allowed: Settings) -> str:
        if "values" not in allowed:
            return f"from {allowed['low']} to {allowed['high']}"
        return ("" if len(allowed["values"]) == 1 else "any of ") + listing(allowed["values"], 4)

    fixed_first = sorted(errors["domain"].items(), key=lambda column: len(column[1].get("values", ())) != 1)
    columns = _first_few([f"{quote(name)} is {values(allowed)}" for name, allowed in fixed_first])
    weight = "" if errors["weight"] == "1" else f", each of weight {errors['weight']}"
    rows = "Rows" if errors["budget"] is None else f"At most {count(errors['budget'], 'row')}"
    return (
        f"{rows} may be missing{weight}. In each, the label is "
        f"{values(errors['label'])}{'; ' if columns else ''}{columns}."
    )


def _first_few(clauses: list[str]) -> str:
    rest = len(clauses) - _FEATURES_NAMED
    return "; ".join(clauses[:_FEATURES_NAMED] + [f"and so on for {count(rest, 'more column')}"] * (rest > 0))


def _move(settings: Settings, scope: ErrorScope, delta: list[str] | None, direction: str = "both") -> str:
    if delta is None:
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
    low, high = delta
    if "per row" in (low, high):
        way = {"both": "off", "promote": "higher", "demote": "lower"}[direction]
        return f"really be {way} by an amount given for each {quote(scope.delta_by) if scope.delta_by else 'row'}"
    lower = "0" if direction == "promote" else low.removeprefix("-")
    higher = "0" if direction == "demote" else high
    if lower == higher:
        return f"be off by up to {higher} either way"
    ways = [f"up to {size} {way}" for size, way in ((lower, "lower"), (higher, "higher")) if Fraction(size.rstrip("%"))]
    return f"really be {' or '.join(ways)}"


def _model(settings: Settings, provenance: Provenance) -> str:
    kind = "Least squares" if settings["ridge"] == "0" else f"Ridge regression (penalty {settings['ridge']})"
    if is_logistic(settings):
        kind = f"Logistic regression ({'no penalty' if settings['ridge'] == '0' else 'penalty ' + settings['ridge']})"
    if kernel := settings.get("kernel"):
        values = "".join(f"{name} {kernel[name]}, " for name in ("gamma", "degree", "coef0") if kernel[name])
        kind = f"Kernel ridge regression ({kernel['name']} kernel, {values}penalty {settings['ridge']})"
    as_column = any(name.startswith(INTERCEPT) for name in provenance.features) and "estimator" in settings
    intercept = "an intercept" if settings["intercept"] else f"{'a penalised' if as_column else 'no'} intercept"
    if "absorbed" in settings:
        intercept = f"an unpenalised intercept for each {quote(settings['absorbed'])}"
    extras = [
        f"with {intercept}",
        *(["standardised"] if settings["standardize"] else []),
        *([f"weighted by {quote(provenance.weight)}"] if provenance.weight else []),
    ]
    named = [
        quote(name)
        + (f" ({count(provenance.levels[name], 'category', 'categories')})" if name in provenance.levels else "")
        for name in provenance.features[:_FEATURES_NAMED]
    ]
    more = f" and {len(provenance.features) - len(named):,} more" if len(named) < len(provenance.features) else ""
    columns = ", ".join(named) + more or "no columns"
    target = "the logarithm of " * settings["log_label"] + quote(provenance.label)
    return f"{kind} of {target} on {columns}; {', '.join(extras)}."


def _rule(settings: Settings) -> str | None:
    classes, threshold = settings["classes"], settings["threshold"]
    threshold = "the case's own threshold" if threshold == PER_DECISION else threshold
    if classes is None:
        return None if threshold is None else f"Whether the predicted amount is above {threshold}."
    if len(classes) > 2:
        return (
            f"The highest scoring of {listing(classes)}. Its lead is over the nearest rival, on a scale where a "
            "class is +1 in its own rows and -1 in the rest. A tie goes to the earlier class."
        )
    negative, positive = map(quote, classes)
    scale = f"Scores are on a scale where {negative} is -1 and {positive} is +1."
    if is_logistic(settings):
        scale = f"Scores are the log-odds of {positive}."
    if settings["subject"] not in ("decisions", "together", "parity"):
        return scale
    limit = f"the score is above {threshold}"
    if is_logistic(settings):
        limit = f"its probability is above {cutoff_text(settings)}"
    if is_logistic(settings) != (settings["cutoff"] is not None):
        limit += f" (log-odds of {threshold})" if is_logistic(settings) else f" (a cut-off of {cutoff_text(settings)})"
    return f"{positive} (the positive class) if {limit}, else {negative}. {scale}"
