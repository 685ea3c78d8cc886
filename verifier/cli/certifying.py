"""How every command that gives verdicts begins and ends."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import TYPE_CHECKING

from verifier.cli.command import FAILED, stop
from verifier.cli.console import STARTING, working
from verifier.cli.options import CertifyOptions, FailOn, RuleOptions
from verifier.exceptions import InputError
from verifier.tables.text import count

if TYPE_CHECKING:
    from verifier.cli.training import Training
    from verifier.cli.verdict_output import VerdictOutput


@contextmanager
def certifying(
    options: CertifyOptions,
    rule: RuleOptions | None = None,
    reads: Sequence[Path | None] = (),
    report: Path | None = None,
) -> Iterator[tuple["Training", "VerdictOutput"]]:
    """Refuses a bad destination, reads the training file, and applies `--fail-on` once the output is in place.

    Without a `rule` the question is about a sign. `reads` has the command's other input files.
    """
    with working(STARTING):
        from verifier.cli.chunk_results import SPOOL_BYTES, ChunkResults
        from verifier.cli.errors_file import stated_errors
        from verifier.cli.training import Training
        from verifier.cli.verdict_output import VerdictOutput, require_writable
        from verifier.solvers import Use
    out = options.out
    if out.anonymous and out.certificate is None and report is None:
        raise InputError("--anonymous applies to a certificate or a report. Add --certificate, or drop it.")
    spec = stated_errors(options.budget, options.training)
    inputs = [*options.training.inputs, *reads, spec.path, spec.suspects]
    with out.open(inputs, {"--report": (report, ".html")}) as stream, SpooledTemporaryFile(SPOOL_BYTES) as spool:
        results = ChunkResults(out.chosen_format, out.top, spool)
        if out.certificate is not None:
            require_writable(out.certificate, options.arithmetic.arithmetic, [*inputs, out.output, report])
        with working("Reading"):
            training = Training(options.training, spec, rule)
            training.require(*([] if rule else [Use.SIGNS]), *([Use.CERTIFICATE] if out.certificate else []))
        with training.naming_faulty_section():
            yield training, VerdictOutput(training, stream, results, out, report)
        summary, unanswered = results.findings.summary, results.findings.provenance.unanswered
    failed = summary["fragile"] + (summary["unknown"] if out.fail_on is FailOn.not_robust else 0)
    causes = [f"matches {failed:,} of {summary['decisions']:,}"] * (failed > 0)
    if out.fail_on is FailOn.not_robust and unanswered:
        causes.append(f"counts {count(len(unanswered), 'case')} left out and never assessed")
    if out.fail_on is not None and causes:
        stop(f"Failed: --fail-on {out.fail_on} {', and '.join(causes)}.", FAILED)
