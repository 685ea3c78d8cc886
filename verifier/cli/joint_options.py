"""The options that `together` and `parity` share."""

from dataclasses import dataclass
from typing import Annotated

from verifier.cli import options
from verifier.cli.options import OUTPUT, FailOn, option


@dataclass(frozen=True, kw_only=True)
class JointOptions:
    budget: options.BudgetOptions
    training: options.TrainingOptions
    rule: options.RuleOptions
    arithmetic: options.ArithmeticOptions
    out: options.OutputOptions
    top: options.Top = 10
    report: options.Report = None
    certificate: options.CertificateFolder = None
    anonymous: options.Anonymous = False
    fail_on: Annotated[
        FailOn | None,
        option("--fail-on", "fragile|not-robust", OUTPUT, "Exit 1 if a change is found, or if none is ruled out."),
    ] = None
