"""Judged claims for a person: the counts, how tight the sound bounds are, and the first that are not confirmed."""

import numpy as np
import pandas as pd

from verifier.judging.judgement import OUTCOMES, Judgement
from verifier.report import wording
from verifier.report.findings import Provenance
from verifier.report.layout import Page
from verifier.report.text import write_assumptions
from verifier.tables.text import count, printable

_MEANING = (
    "A claim is confirmed if all of it is proved. It is refuted if an allowed dataset, or a proof that there is none, "
    "contradicts any part."
)
_SLACK = (
    "Slack is how far a confirmed bound is from the true value. A range means that the true value is only bracketed."
)
_ROUNDING = 1e-6


def judgement_headline(judgement: Judgement) -> str:
    summary = judgement.summary
    return f"{count(summary['claims'], 'claim')}: " + ", ".join(f"{summary[each]:,} {each}" for each in OUTCOMES)


def write_judgement_text(page: Page, judgement: Judgement, provenance: Provenance, top: int, *, hint: bool) -> None:
    """`hint` offers to write the refuting datasets."""
    settings, frame = judgement.settings, judgement.to_frame()
    wording.write_cautions(page, settings)
    page.heading(judgement_headline(judgement))
    page.paragraph(_MEANING)
    page.gap()
    rows = [
        [part, *(f"{counts[each]:,}" for each in OUTCOMES), *_slacks(frame, part)]
        for part, counts in judgement.parts.items()
    ]
    has_slack = any(row[-1] for row in rows)
    header = ["part", *OUTCOMES, *["median slack", "largest slack"] * has_slack]
    page.table(header, [row[: len(header)] for row in rows], "<" + ">" * (len(header) - 1))
    if has_slack:
        page.paragraph(_SLACK, indent=2, style="dim")
    for outcome in ("refuted", "undecided"):
        _list(page, frame[frame["outcome"] == outcome], outcome, top)
    if hints := _narrow_misses(frame) + ["--witnesses FILE.csv writes the refuting datasets."] * hint:
        page.gap()
        page.paragraph(" ".join(hints))
    assumed = wording.assumptions(settings, provenance, searched=not wording.only_labels(settings))
    if settings["tolerance"] != "0":
        assumed.append(("Claims", f"Each lower and upper is first moved outward by {settings['tolerance']}."))
    write_assumptions(page, provenance, assumed, top)


def _slacks(frame: pd.DataFrame, part: str) -> list[str]:
    """The median and the largest, over the confirmed bounds."""
    ends = frame[frame[f"{part}_outcome"] == "confirmed"].filter([f"{part}_slack", f"{part}_slack_at_most"]).dropna()
    if ends.empty:
        return ["", ""]
    ordered = np.sort(ends.to_numpy(), axis=0)
    return [" to ".join(dict.fromkeys(f"{end:.3g}" for end in ordered[line])) for line in (len(ordered) // 2, -1)]


def _list(page: Page, frame: pd.DataFrame, outcome: str, top: int) -> None:
    if (shown := frame.iloc[: max(top, 0)]).empty:
        return
    page.heading(outcome.capitalize())
    for name, reason in zip(shown["id"], shown["reason"], strict=True):
        page.paragraph(f"{printable(name)}: {reason}.", indent=2)
    page.more(len(frame) - len(shown), "claim")


def _narrow_misses(frame: pd.DataFrame) -> list[str]:
    """Bounds that were rounded to nearest fail half of the time, and would bury a real fault."""
    ends = [end for end in ("lower", "upper") if f"{end}_outcome" in frame]
    narrow = sum(int((frame[f"{end}_slack"][frame[f"{end}_outcome"] == "refuted"] > -_ROUNDING).sum()) for end in ends)
    remedy = f"To forgive that, give --tolerance {_ROUNDING:g}."
    return [f"Of the refuted bounds, {narrow:,} missed by less than {_ROUNDING:g}. {remedy}"] * bool(narrow)
