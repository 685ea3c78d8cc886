"""`verifier gap` and `verifier contrast`: the exact range of one difference, and what it takes to reverse it."""

from typing import Annotated, Any

from verifier.cli.certifying import certifying
from verifier.cli.console import working
from verifier.cli.options import CertifyOptions, DecisionsOptions, option

COMPARED = "What to compare"

_SEE_PARITY = (
    "This gap is in mean scores. It can be robust while the groups' rates of a decision are not: for those, and the "
    "four-fifths rule, use `verifier parity`."
)

Group = Annotated[
    list[str], option("--group", "CONDITION", COMPARED, "The cases such as sex=female. If repeated, all must hold.")
]
OtherGroup = Annotated[
    list[str] | None, option("--against", "CONDITION", COMPARED, "The cases to compare with. By default, all others.")
]
Category = Annotated[str, option("--category", "COL=VALUE", COMPARED, "A value of a feature, such as sex=female.")]
OtherCategory = Annotated[str, option("--against", "COL=VALUE", COMPARED, "Another value of that feature.")]


def gap(options: CertifyOptions, cases: DecisionsOptions, group: Group, against: OtherGroup = None) -> None:
    """Find whether wrong labels could close a gap between groups.

    Gives the exact range of the gap in mean score between two groups of DECISIONS, and the fewest wrong labels that
    would close or reverse it. The groups may differ in any feature; `contrast` holds the other features equal.
    For the groups' rates of a decision, as in the four-fifths rule, use `parity`.

    \b
      verifier gap wages.csv staff.csv --label wage --delta 2 --budget 5% --group sex=female
    """
    with certifying(options, reads=[cases.decisions]) as (training, output):
        from verifier.cli.compared import GapGroups
        from verifier.report.findings import Findings

        with working("Reading"):
            decisions = training.read_decisions(cases.decisions, sheet=cases.decisions_sheet)
            groups = GapGroups(decisions.table, group, against)
        with working("Certifying"):
            asked: dict[str, Any] = vars(options.arithmetic) | {"names": groups.comparison.names}
            result = training.model.gap(decisions.X, *groups.members, training.errors, **asked)
            output.results.add(Findings.of(result, training.provenance(decisions, groups.comparison), explain=[0]))
        has_rates = training.model.classes is not None
        output.finish(result, decisions, gap_groups=groups.conditions, notes=[_SEE_PARITY] * has_rates)


def contrast(options: CertifyOptions, category: Category, against: OtherCategory) -> None:
    """Find whether wrong labels could reverse a category's effect.

    Gives the exact range of the difference in score between two cases that differ only in one category, and the fewest
    wrong labels that would close or reverse it.

    \b
      verifier contrast wages.csv --label wage --delta 2 --budget 5% --category sex=female --against sex=male
    """
    with certifying(options) as (training, output):
        from verifier.cli.compared import two_categories
        from verifier.report.findings import Findings

        comparison = two_categories(training, category, against)
        with working("Certifying"):
            result = training.model.contrast(*comparison.names, training.errors, **vars(options.arithmetic))
            output.results.add(Findings.of(result, training.provenance(comparison=comparison), explain=[0]))
        output.finish(result)
