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

    Gives each coefficient's exact range, and the fewest wrong labels that would change its sign. With
    --spurious-rows, it finds how many rows must be removed before the sign changes.

    \b
      verifier coefficients wages.csv --label wage --delta 2 --budget 5%
      verifier coefficients trial.csv --label profit --task regression --ridge 0 --spurious-rows 5% --only treated
    """
    with certifying(options, report=report) as (training, output):
        from verifier.cli.training import find_ids
        from verifier.report.findings import Findings

        with working("Certifying") as progress:
            model, names = training.model, list(training.model.coefficient_names)
            wanted = [names[place] for place in find_ids(names, only, "the model")] if only else None
            result = model.coefficients(training.errors, only=wanted, progress=progress, **vars(options.arithmetic))
            output.results.add(Findings.of(result, training.provenance(), explain=range(len(result)) if only else None))
        output.finish(result)
