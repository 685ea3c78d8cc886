"""`certify --remedy` and `--random-errors`: more columns beside the verdicts, which they never alter."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any

from verifier.cli.options import option
from verifier.exceptions import InputError
from verifier.tables.text import fold

if TYPE_CHECKING:
    from verifier.api.result import Result
    from verifier.report.findings import Findings
    from verifier.report.layout import Page

REMEDY = "Acting on fragile decisions"
RANDOM = "Random errors (an estimate beside the worst case)"


@dataclass(frozen=True, kw_only=True)
class ExtraOptions:
    remedy: Annotated[
        str | None,
        option("--remedy", "abstain|best-case", REMEDY, "Add an outcome column: what to do where it is not robust."),
    ] = None
    prefer: Annotated[
        str | None, option("--prefer", "CLASS|higher|lower", REMEDY, "For best-case: what is favourable to the person.")
    ] = None
    random_errors: Annotated[
        str | None,
        option("--random-errors", "1%|budget", RANDOM, "Each label's chance of being wrong; or the budget, at random."),
    ] = None
    samples: Annotated[int | None, option("--samples", "N", RANDOM, "How many datasets to draw; 2000 by default.")] = (
        None
    )
    seed: Annotated[int | None, option("--seed", "N", RANDOM, "The seed of the draws; 0 by default.")] = None
    confidence: Annotated[
        str | None, option("--confidence", "95%", RANDOM, "The confidence of each decision's interval.")
    ] = None


class Extras:
    """Adds the columns to each chunk of findings, and keeps what the table format says about all chunks."""

    def __init__(self, options: ExtraOptions, top: int) -> None:
        """Refuses what can be refused before any file is read."""
        from verifier.planning.arguments import share
        from verifier.planning.remedies import require_policy
        from verifier.planning.simulation import checked_sampling
        from verifier.report.extras_text import ExtrasSummary

        self._options, self._summary = options, ExtrasSummary(top)
        given = {name: getattr(options, name) for name in ("samples", "seed", "confidence")}
        self._sampling = {name: value for name, value in given.items() if value is not None}
        self._rate = None if fold(options.random_errors or "") == "budget" else options.random_errors
        if options.random_errors is None and self._sampling:
            raise InputError(f"--{next(iter(self._sampling))} is for --random-errors. Add that, or leave it out.")
        if options.remedy is None and options.prefer is not None:
            raise InputError("--prefer is for --remedy best-case. Add that, or leave it out.")
        if options.remedy is not None:
            require_policy(options.remedy)
        if self._rate is not None and share(self._rate, "--random-errors") == 1 and "%" not in self._rate:
            raise InputError(f"--random-errors {self._rate} could mean one label or all. Give 1%, 100% or budget.")
        checked_sampling(**self._sampling)

    def add(self, findings: "Findings", result: "Result") -> "Findings":
        """`findings` are those of `result`."""
        from verifier.planning.remedies import remedy
        from verifier.planning.simulation import simulate
        from verifier.tables.categories import value_text

        frame, settings, options = findings.frame, dict(findings.settings), self._options
        if options.remedy is None and options.random_errors is None:
            return findings
        if options.remedy is not None:
            policy: Any = options.remedy
            outcome = remedy(result, policy, prefer=options.prefer)
            frame = frame.join(outcome.map(value_text, na_action="ignore") if outcome.dtype == object else outcome)
            settings["remedy"] = {"policy": policy, "prefer": options.prefer}
        if options.random_errors is not None:
            simulation = simulate(result, self._rate, **self._sampling)
            frame, settings["random_errors"] = frame.join(simulation.estimates), simulation.settings
        self._summary.add(frame, settings)
        return replace(findings, frame=frame, settings=settings)

    def write_text(self, page: "Page", findings: "Findings") -> None:
        self._summary.write(page, findings.settings)
