"""Results for a person: the finding, its assumptions, rates by group and the most fragile decisions."""

import shlex
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from verifier.api.fitted import INTERCEPT
from verifier.report import left_out, wording
from verifier.report.explanation import explain
from verifier.report.findings import Findings, Provenance
from verifier.report.layout import Page, amount, decimals_for, percent
from verifier.report.left_out import SHOWN
from verifier.report.probabilities import probability_texts, threshold_of
from verifier.tables.text import count, listing, quote

_LEAST_GROUPS_SHOWN = 50
_LEGEND = (
    "No allowed dataset goes beyond lower and upper, and concrete ones give the two reached values. The true limits "
    "lie in between."
)
_BRACKET_LEGEND = 'Fewest errors of "5 to 9" means that it is safe up to 4 {}s, and that 9 overturn it.'


def write_findings_text(page: Page, findings: Findings, top: int) -> None:
    """`top` limits the list of decisions. Coefficients are all shown, in the model's order."""
    wording.write_cautions(page, findings.settings)
    if findings.witnesses is None or len(findings.frame) > 1:
        page.heading(wording.headline(findings))
        page.paragraph(wording.meaning(findings))
    if findings.witnesses is not None:
        for row, witness in zip(findings.frame.itertuples(), findings.witnesses, strict=True):
            explain(page, findings, row, witness, top)
    elif findings.settings["subject"] == "coefficients":
        page.gap()
        _list(page, findings, findings.frame)
    elif top > 0:
        shown = most_fragile(findings, top)
        total = findings.summary["decisions"]
        part = f" ({len(shown):,} of {total:,})" if len(shown) < total else ""
        page.heading(f"Most fragile first{part}")
        _list(page, findings, shown)
        if findings.settings["method"] == "verdicts":
            page.paragraph("Errors were not counted, so the order is only a guess.", indent=2, style="dim")
    if findings.witnesses is None:
        _hint(page, findings)
        _unknown(page, findings, top)
        if findings.has_several_classes:
            _groups(page, findings, "decision", findings.tally.by_class.records(), top)
    if findings.groups is not None:
        _groups(page, findings, findings.groups.column, findings.tally.by_group.records(), top)
    assumed = wording.assumptions(findings.settings, findings.provenance, searched=findings.has_attained_range)
    write_assumptions(page, findings.provenance, assumed, top)


def write_assumptions(page: Page, provenance: Provenance, assumptions: list[tuple[str, str]], top: int = SHOWN) -> None:
    """How every text ends: the first `top` rows that were left out, and the assumptions."""
    if shown := left_out.lines(provenance, max(top, 1)):
        page.heading("Left out")
        page.table(left_out.HEADER, shown, left_out.ALIGN)
        if others := left_out.total(provenance) - len(shown):
            page.paragraph(f"And {others:,} more; --format json lists them all.", indent=2)
    page.heading("Assumptions")
    page.definitions(assumptions)


def most_fragile(findings: Findings, top: int) -> pd.DataFrame:
    """Fragile, unknown, robust, then those without a score; within each by fewest errors, then by margin."""
    frame, settings = findings.frame, findings.settings
    score = frame["score"].to_numpy()
    rank = np.where(np.isnan(score), 3, frame["verdict"].map({"fragile": 0, "unknown": 1, "robust": 2}))
    with np.errstate(all="ignore"):
        if settings["epsilon"] is None:
            room = np.abs(score - (frame["threshold"].to_numpy() if "threshold" in frame else threshold_of(settings)))
        else:
            room = -np.maximum(frame["upper"].to_numpy() - score, score - frame["lower"].to_numpy())
    counts = ["fewest_errors_lower", "fewest_errors_upper"] if _has_close_brackets(settings) else ["fewest_errors"]
    fewest = [frame[name].to_numpy(dtype=float, na_value=np.inf) for name in counts]
    return frame.iloc[np.lexsort((room, *fewest, rank))[:top]]


def _has_close_brackets(settings: wording.Settings) -> bool:
    return wording.is_logistic(settings) or wording.counts_rows(settings)


def _list(page: Page, findings: Findings, frame: pd.DataFrame) -> None:
    settings = findings.settings
    is_coefficient = settings["subject"] == "coefficients"
    titles = {"score": "value" if is_coefficient else "score", "lower": "lower", "upper": "upper"}
    if findings.has_several_classes:  # The upper end of a lead is only a bound, and no verdict depends on it.
        titles = {"score": "lead", "lower": "lowest lead"}
    if findings.has_attained_range:
        titles |= {"attained_lower": "reached low", "attained_upper": "reached high"}
    ends = frame[list(titles)].to_numpy()
    decimals = _decimals(ends, shared=not is_coefficient)
    columns = [("coefficient" if is_coefficient else "id", "<", frame["id"].tolist())]
    if settings["epsilon"] is None:
        columns.append(("sign" if is_coefficient else "decision", "<", [name or "-" for name in frame["decision"]]))
    for (name, title), values in zip(titles.items(), ends.T, strict=True):
        if findings.has_probabilities:
            columns.append((title.replace("score", "probability"), ">", probability_texts(frame, name, settings)))
        else:
            columns.append((title, ">", list(map(amount, values, decimals))))
    for name in frame.columns.intersection(["threshold", "epsilon"]):
        columns.append((name, ">", list(map(amount, frame[name], decimals))))
    columns.append(("verdict", "<", frame["verdict"].tolist()))
    columns.append(("fewest errors", ">", wording.brackets(frame)))
    header, align, cells = zip(*columns, strict=True)
    page.table(header, zip(*cells, strict=True), "".join(align))
    if findings.has_attained_range:
        legend = [_LEGEND]
        if findings.has_probabilities:
            legend.insert(0, f"Probabilities are of {quote(settings['positive'])}.")
        if _has_close_brackets(settings) and any(" to " in cell for cell in cells[-1]):
            legend.append(_BRACKET_LEGEND.format(wording.error_noun(settings)))
        page.paragraph(" ".join(legend), indent=2, style="dim")


def _decimals(ends: NDArray[np.float64], *, shared: bool) -> list[int]:
    """For each row of numbers. Scores have a `shared` scale, so they line up."""
    finite = [row[np.isfinite(row)] for row in ends]
    own = [decimals_for(np.abs(row).max(), np.ptp(row)) if row.any() else None for row in finite]
    known = [places for places in own if places is not None]
    return [int(np.median(known)) if shared and known else places or 0 for places in own]


def _hint(page: Page, findings: Findings) -> None:
    leaders = most_fragile(findings, 2)
    first = leaders.iloc[-1 if leaders["id"].iloc[0] == INTERCEPT else 0]
    if pd.notna(first["fewest_errors_upper"]):
        page.paragraph(
            f"To see the training rows behind one, add --only {shlex.quote(first['id'])}", indent=2, style="dim"
        )


def _unknown(page: Page, findings: Findings, top: int) -> None:
    reasons, noun = wording.unknown_causes(findings), wording.subject(findings.settings)
    if not reasons:
        return
    page.heading("Why some are unknown")
    for number, ids, reason in reasons[: max(top, 1)]:
        more = f" and {number - len(ids):,} more" if number > len(ids) else ""
        page.paragraph(f"{count(number, noun)} ({listing(ids)}{more}): {reason}.", indent=2)
    if noun == "coefficient" and findings.settings["ridge"] == "0" and findings.provenance.levels:
        page.paragraph("With no penalty, compare two categories with `verifier contrast`.", indent=2, style="dim")
    page.more(len(reasons) - max(top, 1), "reason", "--format csv gives each")


def _groups(page: Page, findings: Findings, column: str, records: list[dict[str, Any]], top: int) -> None:
    most = max(top, _LEAST_GROUPS_SHOWN)
    page.heading(f"By {column}")
    counted = ["decisions", "robust", "fragile", "unknown"]
    header = [column, f"{wording.subject(findings.settings)}s", *counted[1:], "% robust"]
    if findings.positive:
        header += [f"decided {quote(findings.positive)}", "% of those robust"]
    rows = [
        [
            record["group"] or "(blank)",
            *(f"{record[name]:,}" for name in counted),
            percent(record["robust_rate"]),
            f"{record['positives'] or 0:,}",
            percent(record["positives_robust_rate"]),
        ][: len(header)]
        for record in records[:most]
    ]
    page.table(header, rows, "<".ljust(len(header), ">"))
    page.more(len(records) - most, "group", "raise --top to see them")
