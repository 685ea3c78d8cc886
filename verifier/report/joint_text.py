"""What one set of wrong labels can do, for a person."""

import math
from collections.abc import Callable
from fractions import Fraction

import pandas as pd

from verifier.api.parity import Parity
from verifier.report import wording
from verifier.report.findings import Provenance, in_file
from verifier.report.joint_findings import ParityFindings, TogetherFindings
from verifier.report.layout import Page, percent
from verifier.report.text import write_assumptions
from verifier.tables.text import count, listing, quote

_LEAST_GROUPS_SHOWN = 50
_LEGEND = "No allowed dataset goes beyond lower and upper, and concrete ones give the two reached values."


def headline(findings: TogetherFindings | ParityFindings) -> str:
    text = _together_headline(findings) if isinstance(findings, TogetherFindings) else _parity_headline(findings.found)
    return text + wording.never_assessed(findings.provenance)


def write_joint_text(page: Page, findings: TogetherFindings | ParityFindings, top: int) -> None:
    settings, provenance = findings.found.settings, findings.provenance
    wording.write_cautions(page, settings)
    page.heading(headline(findings))
    if isinstance(findings, TogetherFindings):
        write_together(page, findings, max(top, 0))
    else:
        write_parity(page, findings, max(top, 0))
    write_assumptions(page, provenance, wording.assumptions(settings, provenance, searched=True), top)


def _together_headline(findings: TogetherFindings) -> str:
    found = findings.found
    total = count(found.summary["decisions"], wording.subject(found.settings))
    if not found.upper:
        return f"No allowed set of wrong labels changes any of {total}"
    most = "none changes more" + f" than {found.upper:,}" * (found.upper > found.attained)
    if not found.attained:
        return f"No set of wrong labels was found that changes any of {total}, and {most}"
    return f"One set of wrong labels changes {found.attained:,} of {total}, and {most}"


def write_together(page: Page, findings: TogetherFindings, top: int) -> None:
    found, settings = findings.found, findings.found.settings
    noun, becomes = wording.subject(settings), settings["becomes"]
    sentences = [f"That is if {wording.wrong_labels(settings)}."]
    if findings.conditions:
        sentences.append(f"Only the cases where {' and '.join(findings.conditions)} are counted.")
    if settings["epsilon"] is not None:
        way = {None: "moves", "higher": "rises", "lower": "falls"}[becomes]
        sentences.append(f"A prediction counts as changed if it {way} by more than {wording.allowed_move(settings)}.")
    elif becomes is not None:
        sentences.append(f"Only the decisions that could become {quote(becomes)} are counted.")
    if fragile := found.summary["fragile"]:
        sentences.append(f"Each under its own worst case, {count(fragile, noun)} can {wording.change(settings)}.")
    if unknown := found.summary["unknown"]:
        sentences.append(f"For {unknown:,} {'more' if fragile else 'of them'} the verdict is unknown.")
    if found.attained < found.upper:
        sentences.append(f"The true most is from {found.attained:,} to {found.upper:,}.")
    page.paragraph(" ".join(sentences))
    if findings.groups is not None:
        records, most = findings.by_group(), max(top, _LEAST_GROUPS_SHOWN)
        page.heading(f"By {findings.groups.column}")
        rows = [
            [each["group"] or "(blank)", *(f"{each[name]:,}" for name in ("decisions", "fragile", "changed"))]
            for each in records[:most]
        ]
        page.table([findings.groups.column, f"{noun}s", "fragile one by one", "changed by this set"], rows, "<>>>")
        page.more(len(records) - most, "group", "raise --top to see them")
        page.paragraph("Another set may change more in any one group; ask with --group.", indent=2, style="dim")
    if found.attained and top:
        changed = found.to_frame().query("changed")["id"].tolist()
        page.heading(f"The {noun}s that it changes")
        page.paragraph(listing(changed[:top], top), indent=2)
        page.more(len(changed) - top, noun)
        _witness(page, "The wrong labels", found.witness(), findings.provenance, top)


def _parity_headline(found: Parity) -> str:
    limit, ratio = found.settings["ratio"], given_ratio(found)
    if found.side is None:
        return f"The ratio of rates is {ratio}, but its side of {limit} is unknown"
    return f"The ratio of rates is {ratio}, {found.side} {limit}, and that is {found.verdict}"


def write_parity(page: Page, findings: ParityFindings, top: int) -> None:
    found, settings = findings.found, findings.found.settings
    first, second = found.names
    page.paragraph(
        f"The favourable decision is {quote(settings['favourable'])} for {quote(findings.provenance.label)}, and the "
        f"ratio is its rate where {first} over its rate where {second}. {_crossing(found)}"
    )
    page.gap()
    rows = [
        [each["group"], f"{each['decisions'] - each['undecided']:,}", f"{each['favourable']:,}", percent(each["rate"])]
        for each in found.groups
    ]
    page.table(["group", "decisions", f"decided {quote(settings['favourable'])}", "rate"], rows, "<>>>")
    page.gap()
    ends = ["lower", "reached low", "reached high", "upper"]
    rows = [[row["measure"], given_ratio(found), *_ends(row)] for _, row in found.to_frame().iterrows()]
    rows[1][:2] = "difference, in points", _decimal(100 * found.difference, 1)
    page.table(["", "given", *ends], rows, "<>>>>>")
    page.paragraph(_LEGEND, indent=2, style="dim")
    if findings.ladder is not None:
        page.heading("The ratio by budget")
        ratios = findings.ladder.query("measure == 'ratio'")
        rows = [[f"{row['budget']:,}", *_ends(row), row["verdict"]] for _, row in ratios.iterrows()]
        page.table(["wrong labels", *ends, "verdict"], rows, ">>>>><")
    if (witness := found.witness()) is not None and top:
        _witness(page, "Wrong labels that take it across", witness, findings.provenance, top)


def _crossing(found: Parity) -> str:
    settings, least, most = found.settings, found.fewest_errors_lower, found.fewest_errors_upper
    given, limit = f"If {wording.wrong_labels(settings)}, the ratio", settings["ratio"]
    if found.side is None or least is None:
        return "The side depends on cases that have no known decision; `verifier certify` says why."
    if found.verdict == "robust":
        return f"{given} is proved to stay {found.side} {limit}."
    across = f"rise to {limit} or more" if found.side == "below" else f"fall below {limit}"
    if most is None:
        return (
            f"{given} is not proved to stay there, and no set was found that makes it {across}. That takes at least "
            f"{count(least, 'wrong label')}" + f", so it is robust at --budget {least - 1}" * (least > 1) + "."
        )
    takes = count(most, "wrong label") if least == most else f"from {least:,} to {most:,} wrong labels"
    return (
        f"{given} can {across}. The fewest that do it are {takes}."
        if most > 1
        else f"{given} can {across}: one does it."
    )


def given_ratio(found: Parity) -> str:
    """With as many decimals as it takes to show its side of the limit."""
    limit = float(found.proof.limit)
    places = next((each for each in range(3, 12) if (round(found.ratio, each) < limit) == (found.ratio < limit)), 12)
    return _decimal(found.ratio, places)


def _ends(row: "pd.Series[float]") -> list[str]:
    """Where the proved range is only a bound, it is rounded outward."""
    scale, places = (1, 3) if str(row["measure"]) == "ratio" else (100, 1)
    low, high = (_decimal(scale * row[f"attained_{end}"], places) for end in ("lower", "upper"))
    lower = low if row["lower"] == row["attained_lower"] else _decimal(scale * row["lower"], places, math.floor)
    upper = high if row["upper"] == row["attained_upper"] else _decimal(scale * row["upper"], places, math.ceil)
    return [lower, low, high, upper]


def _decimal(value: float, places: int, whole: Callable[[Fraction], int] = round) -> str:
    if math.isinf(value):
        return "infinite"
    return f"{whole(Fraction(f'{value:.14g}') * 10**places) / 10**places:,.{places}f}"


def _witness(page: Page, title: str, witness: pd.DataFrame, provenance: Provenance, top: int) -> None:
    shown = in_file(witness.head(top), provenance)
    titles = {"file_row": f"row of {provenance.train}", "id": "id", "old": provenance.label, "new": "if it were"}
    names = [name for name in titles if name != "id" or provenance.has_training_ids]
    page.heading(f"{title} ({len(witness):,})")
    page.table(
        [titles[name] for name in names], shown[names].astype(str).to_numpy().tolist(), ">".ljust(len(names), "<")
    )
    page.more(len(witness) - top, "row")
