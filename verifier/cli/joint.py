"""`verifier together` and `verifier parity`: what one set of wrong labels can do to many decisions at once."""

from typing import Annotated, Any

from verifier.cli.compare import COMPARED, Group, OtherGroup
from verifier.cli.console import STARTING, working
from verifier.cli.joint_options import JointOptions
from verifier.cli.options import OUTPUT, DecisionsOptions, option

COUNTED = "What to count"

Among = Annotated[
    list[str] | None,
    option("--group", "CONDITION", COUNTED, "Only cases such as race=Black. If repeated, all must hold."),
]
Becomes = Annotated[
    str | None, option("--becomes", "CLASS|higher|lower", COUNTED, "Only changes to this decision, such as approved.")
]
By = Annotated[str | None, option("--by", "COL", OUTPUT, "Count the changed decisions for each value of this column.")]
Ratio = Annotated[str, option("--ratio", "0.8", COMPARED, "The limit for the first group's rate over the second's.")]
Favourable = Annotated[
    str | None,
    option("--favourable", "CLASS|higher|lower", COMPARED, "The decision to count. By default, the positive one."),
]
Ladder = Annotated[bool, option("--ladder", None, OUTPUT, "Also give the ranges at smaller budgets.")]


def together(
    options: JointOptions, cases: DecisionsOptions, group: Among = None, becomes: Becomes = None, by: By = None
) -> None:
    """Find the most decisions that one set of wrong labels could change.

    Each verdict of `certify` has its own worst case, and those cannot all happen at once. This finds one set of wrong
    labels that changes many decisions, and proves a limit that no allowed set exceeds.

    \b
      verifier together train.csv new.csv --label approved --id applicant --budget 1% --becomes 1
    """
    with working(STARTING):
        from verifier.cli.joint_run import joint_run
        from verifier.report.joint_findings import TogetherFindings
        from verifier.tables.conditions import parse_condition, rows_where
    with joint_run(options, cases, by) as run:
        training, decisions = run.training, run.decisions
        conditions = [parse_condition(text, decisions.table) for text in group or ()]
        among = rows_where(decisions.table, conditions) if conditions else None
        with working("Searching and bounding"):
            found = training.model.together(decisions.X, training.errors, among=among, becomes=becomes, **run.asked)
        findings = TogetherFindings(found, training.provenance(decisions), list(map(str, conditions)), decisions.groups)
        run.write(findings, [conditions])


def parity(
    options: JointOptions,
    cases: DecisionsOptions,
    *,
    group: Group,
    against: OtherGroup = None,
    ratio: Ratio = "0.8",
    favourable: Favourable = None,
    ladder: Ladder = False,
) -> None:
    """Find whether wrong labels could tip the four-fifths rule.

    Compares two groups of DECISIONS by their rates of the favourable decision. Gives the ranges of the rates' ratio and
    difference, and a verdict on whether the ratio stays on its side of --ratio.

    \b
      verifier parity train.csv new.csv --label approved --drop race --budget 1% --group race=Black --against race=White
    """
    with working(STARTING):
        from verifier.cli.compared import GapGroups
        from verifier.cli.joint_run import joint_run
        from verifier.report.joint_findings import ParityFindings
    with joint_run(options, cases) as run:
        training, decisions = run.training, run.decisions
        groups = GapGroups(decisions.table, group, against)
        asked: dict[str, Any] = run.asked | {"ratio": ratio, "favourable": favourable, "names": groups.comparison.names}
        with working("Searching and bounding"):
            found = training.model.parity(decisions.X, *groups.members, training.errors, **asked)
            rungs = found.ladder() if ladder else None
        run.write(ParityFindings(found, training.provenance(decisions, groups.comparison), rungs), groups.conditions)
