"""`verifier coefficients`."""

from typing import Annotated

from verifier.cli.certifying import certifying
from verifier.cli.console import working
from verifier.cli.options import OUTPUT, CertifyOptions, Report, option

Only = Annotated[
    list[str] | None,
    option("--only", "NAME,NAME", OUTPUT, "Explain just these, such as age or race=Black, with the rows behind each."),
]


def coefficients(options: CertifyOptions, only: Only = None, report: Report = None) -> None:
    """Find how far wrong labels could move each coefficient.

    Gives each coefficient's exact range, and the fewest wrong labels that would change its sign.

    \b
      verifier coefficients wages.csv --label wage --delta 2 --budget 5%
    """
    with certifying(options, report=report) as (training, output):
        from verifier.api.result import Result, answer_of
        from verifier.cli.training import find_ids
        from verifier.report.findings import Findings

        with working("Certifying") as progress:
            wanted = find_ids(list(training.model.coefficient_names), only, "the model").tolist() if only else None
            result = training.model.coefficients(training.errors, progress=progress, **vars(options.arithmetic))
            output.results.add(Findings.of(result, training.provenance(), explain=wanted))
        output.finish(Result(answer_of(result).take(wanted)) if wanted else result)
