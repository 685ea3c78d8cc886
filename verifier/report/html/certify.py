"""The page for a result."""

import json
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from verifier.api.result import Result, answer_of
from verifier.report import wording
from verifier.report.findings import Findings
from verifier.report.html.basis import Basis, Origin, without_named_rows
from verifier.report.html.cases import Cases
from verifier.report.html.checking import Checking
from verifier.report.html.curve import robustness_curve
from verifier.report.html.document import write_document
from verifier.report.html.groups import breakdown
from verifier.report.html.lists import decisions_listing
from verifier.report.text import most_fragile
from verifier.solvers import Use
from verifier.tables.text import count, printable, quote

# The list's explanations get what its rows leave of this, and never less than the least.
MOST_DATA_BYTES = 4_500_000
LEAST_CASE_BYTES = 250_000


def write_certify_report(
    path: Path,
    result: Result,
    findings: Findings,
    *,
    origin: Origin | None = None,
    certificate: Path | None = None,
    notes: Sequence[str] = (),
    title: str | None = None,
    anonymous: bool = False,
) -> None:
    """`findings` has every row of `result`, in order. A result that was made in Python has no `origin`."""
    findings = without_named_rows(findings) if anonymous else findings
    settings, chosen_from = findings.settings, origin and origin.chosen_from
    findings = replace(findings, frame=findings.frame.reset_index(drop=True))
    about_decisions, size = settings["subject"] == "decisions", len(findings.frame)
    by_fragility = most_fragile(findings, size).index.tolist()
    # Under other errors, a result says next to nothing about smaller budgets.
    has_brackets = wording.only_labels(settings) or (wording.counts_rows(settings) and len(settings["errors"]) == 1)
    has_curve = about_decisions and size > 1 and has_brackets and Use.CURVE in answer_of(result).entry.uses
    basis = Basis.of(
        settings, findings.provenance, origin, notes, searched=findings.has_attained_range, anonymous=anonymous
    )
    order = by_fragility if about_decisions else range(size)
    listing, cases = decisions_listing(findings, order), Cases(result, findings, by_fragility, anonymous=anonymous)
    room = max(LEAST_CASE_BYTES, MOST_DATA_BYTES - len(json.dumps(listing.data, separators=(",", ":"))))
    command = origin.command if origin and not anonymous else ()
    write_document(
        path,
        "certify.html",
        title=title or "Robustness to errors in the training data",
        basis=basis,
        finding=_finding(findings, is_part=bool(chosen_from)) + wording.never_assessed(findings.provenance),
        lede=_lede(findings),
        findings=findings,
        settings=settings,
        is_logistic=wording.is_logistic(settings),
        takes_certificate=Use.CERTIFICATE in answer_of(result).entry.uses,
        only_labels=wording.only_labels(settings),
        noun=wording.subject(settings),
        change=wording.change(settings),
        curve=robustness_curve(result, findings) if has_curve else None,
        breakdown=breakdown(findings) if about_decisions and size > 1 else None,
        causes=wording.unknown_causes(findings),
        listing=listing,
        explained=cases.data(order, room) | {"command": printable(shlex.join(command)) if origin else None},
        cards=cases.cards,
        chosen_from=chosen_from,
        withheld=int(findings.frame["outcome"].isna().sum()) if "remedy" in settings else 0,
        takes_recheck=Use.RECHECK in answer_of(result).entry.uses,
        checking=certificate and Checking.of(certificate, path, basis.files),
    )


def _finding(findings: Findings, *, is_part: bool) -> str:
    settings, summary = findings.settings, findings.summary
    total, noun, change = summary["decisions"], wording.subject(settings), wording.change(settings)
    noun = f"chosen {noun}" if is_part else noun
    if not total:
        return f"There are no {noun}s to certify"
    if summary["fragile"]:
        number, verb = summary["fragile"], "can" if settings["guaranteed"] else "may"
    elif summary["robust"]:
        number = summary["robust"]
        verb = "cannot" if settings["guaranteed"] else f"appear{'s' * (number == 1)} not to"
    else:
        return f"It is unknown whether the {noun}{'s' * (total > 1)} can {change} if {wording.wrong_labels(settings)}"
    if total == 1:
        which = f"The {noun}"
    elif number == total and verb == "cannot":
        which, verb = f"None of the {total:,} {noun}s", "can"
    else:
        which = f"All {count(total, noun)}" if number == total else f"{number:,} of {count(total, noun)}"
    rest = f", and for {summary['unknown']:,} more it is unknown" if summary["unknown"] else ""
    return f"{which} {verb} {change} if {wording.wrong_labels(settings)}{rest}"


def _lede(findings: Findings) -> str:
    """What a reader of the finding alone might get wrong."""
    summary, sentences = findings.summary, []
    if summary["fragile"] > 1:
        fragile = (findings.frame["verdict"] == "fragile").groupby(findings.frame["decision"]).agg(["sum", "size"])
        if findings.settings["subject"] == "decisions" and len(fragile) == 2:
            parts = (f"{some:,} of the {every:,} decided {quote(name)}" for name, some, every in fragile.itertuples())
            sentences.append(f"The fragile ones are {' and '.join(parts)}.")
        if single := int((findings.frame["fewest_errors"] == 1).sum()):
            sentences.append(f"One {wording.error_noun(findings.settings)} is enough for {single:,} of them.")
        sentences.append("Each is taken on its own, and may need different errors.")
    return " ".join([*sentences, "Only the errors described below are covered."])
