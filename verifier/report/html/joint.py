"""The pages for `together` and `parity`."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from typing import Any

import pandas as pd

from verifier.api.parity import Parity
from verifier.api.result import answer_of
from verifier.certificate.joint_proofs import has_joint_proofs
from verifier.report import wording
from verifier.report.explanation import witness_table
from verifier.report.findings import Findings, in_file
from verifier.report.html.basis import Basis, Origin
from verifier.report.html.charts import Band, Chart, Series, round_ticks
from verifier.report.html.checking import Checking
from verifier.report.html.document import write_document
from verifier.report.html.lists import BLANK, MOST_ROWS, Column, Listing, texts
from verifier.report.html.prose import Prose, Table
from verifier.report.html.witnesses import MOST_WITNESS_ROWS, TITLES
from verifier.report.joint_findings import ParityFindings, TogetherFindings
from verifier.report.joint_text import given_ratio, headline, write_parity, write_together

_HIGHEST_DRAWN = 3  # times the larger of the ratio and its limit
_CLAIMS = {
    "verdict": "the verdict",
    "lower": "the proved lower limit",
    "upper": "the proved upper limit",
    "difference_lower": "the difference's proved lower limit",
    "difference_upper": "the difference's proved upper limit",
    "fewest_errors_lower": "the least number of wrong labels that it takes",
}


def write_joint_report(
    path: Path,
    findings: TogetherFindings | ParityFindings,
    *,
    origin: Origin | None = None,
    certificate: Path | None = None,
    unproved: Sequence[str] = (),
    notes: Sequence[str] = (),
    title: str | None = None,
    anonymous: bool = False,
) -> None:
    """`unproved` names the claims that the certificate does not vouch for."""
    found, provenance = findings.found, findings.provenance
    witness = found.witness()
    basis = Basis.of(found.settings, provenance, origin, notes, searched=True, anonymous=anonymous)
    values = _together(findings) if isinstance(findings, TogetherFindings) else _parity(findings)
    write_document(
        path,
        **values | ({"title": title} if title else {}),
        basis=basis,
        checking=certificate and Checking.of(certificate, path, basis.files),
        unproved=[_CLAIMS[name] for name in unproved],
        takes_certificate=has_joint_proofs(answer_of(found.singly).fitted),
        found=found,
        noun=wording.subject(found.settings),
        witness_size=0 if witness is None else len(witness),
        witness=None if witness is None or anonymous else _witness(witness, findings),
    )


def _witness(witness: pd.DataFrame, findings: TogetherFindings | ParityFindings) -> Table:
    singly = Findings.of(findings.found.singly, findings.provenance)
    return Table(*witness_table(in_file(witness.head(MOST_WITNESS_ROWS), findings.provenance), TITLES, singly))


def _together(findings: TogetherFindings) -> dict[str, Any]:
    (prose := Prose()).heading("")
    write_together(prose, findings, 0)
    opening, *sections = prose.sections
    frame = findings.frame().assign(is_robust=lambda rows: rows["verdict"] == "robust")
    frame = frame.sort_values(["changed", "is_robust"], ascending=[False, True], kind="stable").head(MOST_ROWS)
    columns = [Column("Id", frame["id"].tolist())]
    if findings.groups is not None:
        columns.append(Column(findings.groups.column, [name or BLANK for name in frame["group"]], menu="group"))
    if findings.found.settings["epsilon"] is None:
        columns.append(Column("Decision", texts(frame["decision"], str), menu="decision"))
    columns += [
        Column("On its own", frame["verdict"].tolist(), "verdict", menu="verdict"),
        Column("Changed by this set", ["yes" if each else "no" for each in frame["changed"]], menu="changed"),
    ]
    return {
        "template": "together.html",
        "title": "What one set of wrong labels could change",
        "finding": headline(findings),
        "lede": opening.blocks[0],
        "sections": sections,
        "listing": Listing(columns, findings.found.summary["decisions"]),
    }


def _parity(findings: ParityFindings) -> dict[str, Any]:
    found = findings.found
    ladder = found.ladder() if findings.ladder is None else findings.ladder
    (prose := Prose()).heading("")
    write_parity(prose, replace(findings, ladder=ladder), 0)
    opening, by_budget = prose.sections
    return {
        "template": "parity.html",
        "title": "Two groups' rates of the favourable decision",
        "finding": _parity_finding(found) + wording.never_assessed(findings.provenance),
        "lede": opening.blocks[0],
        "figures": replace(opening, heading="The figures", blocks=opening.blocks[1:]),
        "by_budget": by_budget,
        "limit": _limit(found),
        "chart": _ratio_chart(found, ladder[ladder["measure"] == "ratio"]) if found.settings["budget"] else None,
    }


def _limit(found: Parity) -> str:
    return "four-fifths (0.8)" if found.proof.limit == Fraction(4, 5) else f"the limit of {found.settings['ratio']}"


def _parity_finding(found: Parity) -> str:
    ratio = f"The ratio of the two groups' rates is {given_ratio(found)}"
    if found.side is None:
        return f"{ratio}, but its side of {_limit(found)} is unknown"
    across = "lift it to the other side" if found.side == "below" else "take it below"
    ending = {
        "robust": f"and no allowed wrong labels can {across}",
        "fragile": f"but wrong labels could {across}",
        "unknown": f"and it is unknown whether wrong labels could {across}",
    }
    return f"{ratio}, {found.side} {_limit(found)}, {ending[found.verdict]}"


def _ratio_chart(found: Parity, rungs: pd.DataFrame) -> Chart:
    """Between two budgets, what is proved for the larger holds, and what is reached with the smaller is reached."""
    rows: list[Any] = list(rungs.itertuples())
    limit, last = float(found.proof.limit), rows[-1]
    proved = [(at, high.lower, high.upper) for low, high in pairwise(rows) for at in (low.budget, high.budget)]
    reached = [
        (at, low.attained_lower, low.attained_upper) for low, high in pairwise(rows) for at in (low.budget, high.budget)
    ]
    # The last step takes its place a sliver early, so that it can be seen.
    edge = last.budget - (last.budget - rows[-2].budget) / 12
    reached[-1:] = [
        (edge, *reached[-1][1:]),
        *((at, last.attained_lower, last.attained_upper) for at in (edge, last.budget)),
    ]
    centre = [value for value in (limit, found.ratio) if math.isfinite(value)]
    lowest, highest = min(*centre, last.lower), min(max(*centre, last.upper), _HIGHEST_DRAWN * max(centre))
    margin = 0.12 * (highest - lowest) or 0.1
    return Chart(
        description=f"The ratio is {given_ratio(found)} with no wrong labels. Where the dark area crosses the dashed "
        "line, wrong labels were found that take the ratio across. Where the pale area does not, none can."
        + " The range runs off the top of the drawing."
        * (last.upper > highest + margin),
        series=[Series("On the labels as given", [(0, found.ratio), (last.budget, found.ratio)], stepped=True)],
        span=(0, last.budget),
        ticks=[(tick, f"{tick:,.0f}") for tick in round_ticks(last.budget, 8, least_step=1)],
        x_title="Budget: wrong training labels allowed",
        y_title="Ratio of the two groups' rates",
        top=highest + margin,
        bottom=max(0, lowest - margin),
        in_percent=False,
        y_mark=(limit, _limit(found)),
        bands=[Band(proved, "Proved: it stays inside this"), Band(reached, "Reached by wrong labels that were found")],
    )
