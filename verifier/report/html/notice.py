"""A page for one person about their own decision.

It is built from their record and from counts. Conditions, group names, notes and witnesses may name other people, so
none of them enters it.
"""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from verifier.api.cautions import cautions_in
from verifier.api.result import Result, answer_of
from verifier.api.units import PER_DECISION
from verifier.exceptions import InputError
from verifier.report import wording
from verifier.report.findings import plain_frame
from verifier.report.html.document import write_document
from verifier.report.wording import Settings
from verifier.tables.source import sha256_of
from verifier.tables.text import count

_LONGEST_STEM = 40
_CODE = re.compile(r"[-+\d.]+|yes|no|true|false|.", re.IGNORECASE)  # a class that says nothing without its column
_KINDS = {
    "labels": "recorded outcomes that are wrong",
    "features": "records with details that are off by a limited amount",
    "missing": "records that are missing",
    "spurious": "records that do not belong",
}


def file_name(id: str) -> str:
    """Safe on every system, and another for each id even where letter case does not count."""
    stem = re.sub(r"[^A-Za-z0-9_-]+", "_", id)[:_LONGEST_STEM]
    tag = "" if stem.lower() == id else f".{hashlib.sha256(id.encode(errors='surrogatepass')).hexdigest()[:16]}"
    return f"notice-{stem}{tag}.html"


def require_notice_folder(folder: Path, arithmetic: str, certificate: Path | None) -> None:
    """Refuses before any work is done."""
    if arithmetic == "float":
        raise InputError("Float arithmetic proves nothing, so it has no notice. Use auto arithmetic.")
    if certificate is not None and folder.resolve().is_relative_to(certificate.expanduser().resolve()):
        raise InputError(f"{folder} is in the certificate's folder, which holds nothing else. Name one beside it.")
    if not next(place for place in (folder.resolve(), *folder.resolve().parents) if place.exists()).is_dir():
        raise InputError(f"{folder} is a file, or lies in one, and notices go in a folder. Name a folder.")


def write_notices(folder: Path, result: Result, label: str, certificate: Path | None) -> dict[str, Path]:
    """One page for each decision, by its id. `certificate` is the folder that was written for this result."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"The folder {folder} cannot be made: {error.strerror}. Name another.") from None
    settings, written = result.settings, {}
    digest = certificate and sha256_of(certificate.expanduser() / "certificate.json")
    rows: list[Any] = list(plain_frame(result).itertuples())
    for row in rows:
        written[row.id] = folder / file_name(row.id)
        write_document(
            written[row.id],
            "notice.html",
            id=row.id,
            decision=_decision(settings, row, label),
            finding=_finding(settings, row),
            fewest=_fewest(settings, row),
            verdict=row.verdict,
            change=_change(settings),
            limits=list(_limits(settings)),
            is_filled=answer_of(result).assumptions.fill is not None,
            is_proved_in_part=wording.is_logistic(settings) or not wording.only_labels(settings),
            rows=settings["training_rows"],
            certificate=digest,
            fingerprints=answer_of(result).fingerprints,
        )
    return written


def _change(settings: Settings) -> str:
    epsilon = settings["epsilon"]
    if epsilon == PER_DECISION:
        return "move this estimate by more than the margin set for your case"
    return "change this decision" if epsilon is None else f"move this estimate by more than {epsilon}"


def _records(settings: Settings, number: int) -> str:
    return count(number, "wrong record" if wording.only_labels(settings) else "error")


def _decision(settings: Settings, row: Any, label: str) -> str:
    if pd.isna(row.score) or (settings["epsilon"] is None and row.decision is None):
        return "The check could not work out the model's decision in your case."
    if settings["classes"] is not None:
        is_code = _CODE.fullmatch(str(row.decision))
        return f"The model's decision in your case: {f'{label} = ' if is_code else ''}{row.decision}."
    estimate = f"{row.score:,.2f}" if abs(row.score) >= 100 else f"{row.score:.5g}"
    limit = "set for your case" if settings["threshold"] == PER_DECISION else f"of {settings['threshold']}"
    side = "" if settings["threshold"] is None else f", which is {row.decision} the limit {limit}"
    return f"The model's estimate of {label} in your case: {estimate}{side}."


def _finding(settings: Settings, row: Any) -> str:
    budget, change = settings["budget"], _change(settings)
    allowed = f"up to {_records(settings, budget)}" if wording.only_labels(settings) else "the errors described below"
    if row.verdict == "unknown":
        return f"The check allowed for {allowed}. It could not tell whether that is enough to {change}."
    if row.verdict == "fragile":
        return f"The check allowed for {allowed}, and found that this is enough to {change}."
    if any(text.startswith("Nothing was tested") for text in cautions_in(settings)):
        return "The check allowed for no error at all, so it shows nothing about this decision."
    return f"The check allowed for {allowed}, and proved that this is not enough to {change}."


def _fewest(settings: Settings, row: Any) -> str:
    lower, upper, change = row.fewest_errors_lower, row.fewest_errors_upper, _change(settings)
    if row.fewest_errors_status == "never":
        return f"No number of errors of the kind that was checked would {change}"
    if row.fewest_errors_status == "exact":
        return f"It would take {_records(settings, int(upper))} to {change}"
    if pd.isna(upper):
        known = not pd.isna(lower) and lower > 1
        return (
            f"It would take at least {_records(settings, int(lower))} to {change}"
            if known
            else (f"It is not known how many wrong records it would take to {change}")
        )
    least = "at most" if pd.isna(lower) else f"between {int(lower):,} and"
    return f"It would take {least} {_records(settings, int(upper))} to {change}"


def _limits(settings: Settings) -> Iterator[str]:
    """What was allowed, without saying which records."""
    rows = settings["training_rows"]
    for errors in wording.error_models(settings):
        text = f"Up to {errors['budget']:,} {_KINDS[errors['kind']]}"
        if (eligible := errors.get("eligible_rows", rows)) < rows:
            text += f", among {eligible:,} of the {rows:,} records. The others were taken to be free of this error"
        narrowed = {
            "Errors in one direction only were allowed": errors.get("direction", "both") != "both",
            f"Each could be off by {_size(errors.get('delta'))} only": errors.get("delta"),
            "Some groups of records had lower limits of their own": errors.get("group_budgets"),
        }
        yield ". ".join([text, *(sentence for sentence, applies in narrowed.items() if applies)]) + "."
    if settings.get("assumptions"):
        yield "The check also rests on further assumptions, which the full results state."
    if cautions_in(settings):
        yield "The full results warn that this check may have tested less than was meant. Ask to see that warning."


def _size(delta: list[str] | None) -> str:
    if not delta or "per row" in delta:
        return "a limited amount"
    lower, higher = delta[0].removeprefix("-"), delta[1]
    return f"up to {higher}" if lower == higher else f"up to {lower} downward or {higher} upward"
