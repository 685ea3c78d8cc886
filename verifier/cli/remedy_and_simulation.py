"""`certify --remedy` and `--random-errors`: more columns beside the verdicts, which they never alter."""

from dataclasses import replace
from typing import Any

from verifier.api.result import Result
from verifier.cli.options import RemedyAndSimulationOptions
from verifier.exceptions import InputError
from verifier.planning.remedies import remedy, require_policy
from verifier.planning.simulation import checked_sampling, simulate
from verifier.report.findings import Findings
from verifier.report.remedy_and_simulation_text import RemedyAndSimulationTotals
from verifier.tables.categories import value_text
from verifier.tables.settings import share
from verifier.tables.text import fold


class RemedyAndSimulation:
    """Adds the columns to each chunk of findings, and keeps what the table format says about all chunks."""

    def __init__(self, options: RemedyAndSimulationOptions, top: int) -> None:
        """Refuses what can be refused before any file is read."""
        self._options, self.totals = options, RemedyAndSimulationTotals(top)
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

    def add(self, findings: Findings, result: Result) -> Findings:
        """`findings` are those of `result`."""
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
        self.totals.add(frame, settings)
        return replace(findings, frame=frame, settings=settings)
