"""`python -m proofs`: each paper's claims as printed, with a verdict computed on the spot."""

import argparse
from collections.abc import Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from proofs import multiplicity_claims, temporal_claims
from proofs.claims import Finding, examine

OPENING = (
    'This checks two published papers, not verifier. "fails" means an error in a paper as printed: a counterexample '
    "and the correction that verifier follows stand beside it. Only a result marked as unexpected is a fault here."
)
PAPERS = {"multiplicity": multiplicity_claims.PAPER, "temporal": temporal_claims.PAPER}


def table(title: str, findings: Sequence[Finding]) -> Table:
    shown = Table("As printed", "Verdict", "Corrected", title=Text(title), show_lines=True)
    for finding in findings:
        claim = finding.claim
        verdict = Text.assemble((finding.verdict, "bold green" if finding.verdict == "holds" else "bold red"))
        if finding.counterexample:
            verdict.append(f"\n{finding.counterexample}")
        if finding.verdict != claim.expected:
            verdict.append(f"\nUNEXPECTED: the table says that it {claim.expected}.", "bold")
        corrected = Text.assemble(claim.corrected, (f"\nBy: {claim.evidence}", "dim"))
        if finding.counterexample_to_correction:
            corrected.append(f"\nUNEXPECTED: {finding.counterexample_to_correction}", "bold")
        shown.add_row(Text.assemble((claim.place, "bold"), f"\n{claim.printed}"), verdict, corrected)
    return shown


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m proofs", description="Check the papers' claims, and their corrections.")
    parser.add_argument("--paper", choices=PAPERS, help="check only this paper")
    chosen = parser.parse_args(arguments).paper
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = 150
    console.print(OPENING, markup=False, end="\n\n")
    findings = []
    for paper in [PAPERS[chosen]] if chosen else PAPERS.values():
        found = [examine(claim) for claim in paper.claims]
        console.print(table(paper.title, found))
        findings += found
    holding = sum(finding.verdict == "holds" for finding in findings)
    unexpected = sum(not finding.is_as_expected for finding in findings)
    console.print(
        f"Of the papers' claims as printed, {holding} hold and {len(findings) - holding} fail. "
        f"Unexpected results: {unexpected}."
    )
    return 1 if unexpected else 0


if __name__ == "__main__":
    raise SystemExit(main())
