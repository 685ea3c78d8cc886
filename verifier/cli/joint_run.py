"""How `together` and `parity` begin and end."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TextIO

from verifier.api.cautions import cautions_in
from verifier.api.model import fitted_of
from verifier.certificate.joint_proofs import require_joint_proofs
from verifier.cli.command import FAILED, stop
from verifier.cli.console import show_notes, working
from verifier.cli.errors_file import stated_errors
from verifier.cli.joint_options import JointOptions
from verifier.cli.options import DecisionsOptions, FailOn, Format
from verifier.cli.training import Decisions, Training
from verifier.cli.verdict_output import GapConditions, require_writable, write_certificate
from verifier.exceptions import InputError
from verifier.report import left_out
from verifier.report.data_formats import write_frames_csv, write_json
from verifier.report.joint_findings import ParityFindings, TogetherFindings
from verifier.report.joint_text import headline, write_joint_text
from verifier.report.layout import Page
from verifier.solvers import Use
from verifier.tables.text import count


@dataclass(frozen=True)
class JointRun:
    options: JointOptions
    training: Training
    decisions: Decisions
    stream: TextIO
    failures: list[str] = field(default_factory=list)
    """Why `--fail-on` applies."""

    @property
    def asked(self) -> dict[str, Any]:
        """The rule, the arithmetic and the ids, as keyword arguments."""
        rule = {name: value for name, value in self.decisions.limits(self.options.rule).items() if value is not None}
        return rule | vars(self.options.arithmetic) | {"ids": self.decisions.ids}

    def write(self, findings: TogetherFindings | ParityFindings, groups: GapConditions) -> None:
        """`groups` has the conditions that select each group of decisions."""
        out, found, provenance = self.options.out, findings.found, findings.provenance
        cautions = [] if out.prints_table else cautions_in(found.settings)
        notes = self.training.notes(found.notes, found.settings, self.decisions)
        show_notes([*cautions, *notes])
        unproved, anonymous = [], self.options.anonymous
        if (folder := self.options.certificate) is not None:
            unproved = write_certificate(folder, found, self.training, self.decisions, groups, anonymous=anonymous)
        if (report := self.options.report) is not None:
            self._write_report(report, findings, notes, unproved)
        if out.chosen_format is Format.json:
            write_json(self.stream, findings.document().items())
        elif out.chosen_format is Format.csv:
            show_notes([*left_out.notes(provenance), f"{headline(findings)}."])
            write_frames_csv(self.stream, [findings.frame()])
        else:
            write_joint_text(Page(self.stream), findings, self.options.top)
        is_strict = self.options.fail_on is FailOn.not_robust
        if findings.verdict == "fragile" or (is_strict and findings.verdict != "robust"):
            self.failures.append(f"matches the verdict {findings.verdict}")
        if is_strict and provenance.unanswered:
            self.failures.append(f"counts {count(len(provenance.unanswered), 'case')} left out and never assessed")

    def _write_report(
        self, path: Path, findings: TogetherFindings | ParityFindings, notes: list[str], unproved: list[str]
    ) -> None:
        with working("Writing the report"):
            from verifier.report.html.basis import Origin
            from verifier.report.html.joint import write_joint_report

            origin = Origin(self.decisions.table.source.name, training_id=self.training.id)
            write_joint_report(
                path,
                findings,
                origin=origin,
                certificate=self.options.certificate,
                unproved=unproved,
                notes=notes,
                anonymous=self.options.anonymous,
            )
        show_notes([f"Wrote the report {path}."])


@contextmanager
def joint_run(options: JointOptions, cases: DecisionsOptions, by: str | None = None) -> Iterator[JointRun]:
    """Refuses a bad destination, reads both files, and applies `--fail-on` once the output is in place."""
    spec = stated_errors(options.budget, options.training)
    if options.anonymous and options.report is None and options.certificate is None:
        raise InputError("--anonymous applies to a certificate or a report. Add --certificate or --report, or drop it.")
    inputs = [*options.training.inputs, cases.decisions, spec.path, spec.suspects]
    with options.out.open(inputs, {"--report": (options.report, ".html")}) as stream:
        if options.certificate is not None:
            others = [*inputs, options.out.output, options.report]
            require_writable(options.certificate, options.arithmetic.arithmetic, others)
        with working("Reading"):
            training = Training(options.training, spec, options.rule)
            training.require(Use.JOINT)
            if options.certificate is not None:
                require_joint_proofs(fitted_of(training.model))
            decisions = training.read_decisions(cases.decisions, by=by, sheet=cases.decisions_sheet)
        with training.naming_faulty_section():
            yield (run := JointRun(options, training, decisions, stream))
    if options.fail_on is not None and run.failures:
        stop(f"Failed: --fail-on {options.fail_on} {', and '.join(run.failures)}.", FAILED)
