"""`verifier judge`."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from verifier.cli import options
from verifier.cli.command import FAILED, stop
from verifier.cli.console import STARTING, show_notes, working
from verifier.cli.options import FILES, OUTPUT, Format, option
from verifier.exceptions import InputError

if TYPE_CHECKING:
    from verifier.judging.judgement import Judgement
    from verifier.report.findings import Provenance

CLAIMS = "The claims"
WITNESS_COLUMNS = ("claim", "part", "change", "file_row", "id", "column", "old", "new")

Cases = Annotated[
    Path, typer.Argument(metavar="DECISIONS", help="The cases that were decided. Leave it out with --coefficients.")
]
ClaimsFile = Annotated[
    Path | None,
    typer.Argument(metavar="CLAIMS", help="A table or JSON with id, and any of verdict, lower, upper, fewest_errors."),
]
Coefficients = Annotated[
    bool, option("--coefficients", None, CLAIMS, "The claims are about coefficients and their signs, by name.")
]
Tolerance = Annotated[
    str, option("--tolerance", "T", CLAIMS, "Move each lower and upper outward by this much, to forgive rounding.")
]
ClaimsSheet = Annotated[
    str | None, option("--claims-sheet", "NAME", FILES, "The sheet of CLAIMS, if it differs from --sheet.")
]
Witnesses = Annotated[
    Path | None, option("--witnesses", "FILE.csv", OUTPUT, "Write the datasets that refute claims, a change a row.")
]


def judge(
    given: options.TrainingOptions,
    decisions: Cases,
    claims: ClaimsFile = None,
    *,
    budget: options.BudgetOptions,
    rule: options.RuleOptions,
    coefficients: Coefficients = False,
    tolerance: Tolerance = "0",
    decisions_sheet: options.DecisionsSheet = None,
    claims_sheet: ClaimsSheet = None,
    out: options.OutputOptions,
    top: options.Top = 10,
    witnesses: Witnesses = None,
) -> None:
    """Confirm or refute the claims of another certifier.

    State the question as for `certify`. Each row of CLAIMS is then confirmed by proof, refuted by a dataset or a proof,
    or left undecided. Sound bounds get their slack. The exit status is 1 if any claim is refuted.

    \b
      verifier judge train.csv new.csv claims.csv --label approved --id applicant --budget 1%
    """
    with working(STARTING):
        from verifier.api.cautions import cautions_in
        from verifier.cli.errors_file import stated_errors
        from verifier.cli.training import Training
        from verifier.judging.judgement import checked_tolerance, judge_claims
        from verifier.judging.matching import places_of
        from verifier.solvers import Use
        from verifier.tables.claims import read_claims
    if coefficients != (claims is None):
        raise InputError("Give TRAIN DECISIONS CLAIMS or, for claims about coefficients, TRAIN CLAIMS --coefficients.")
    if coefficients and (limits := [name for name, value in vars(rule).items() if value is not None]):
        raise InputError(f"--{limits[0]} does not go with --coefficients, where a change is one of sign. Leave it out.")
    room = checked_tolerance(tolerance)
    spec = stated_errors(budget, given)
    inputs = [*given.inputs, decisions, claims, spec.path, spec.suspects]
    with out.open(inputs, {"--witnesses": (witnesses, ".csv")}) as stream:
        with working("Reading"):
            training = Training(given, spec, None if coefficients else rule)
            stated = read_claims(claims or decisions, training.files.for_reading(claims_sheet), training.columns.id)
            training.require(*[Use.SIGNS] * coefficients)
            cases = None if coefficients else training.read_decisions(decisions, sheet=decisions_sheet)
        with training.naming_faulty_section(), working("Certifying") as progress:
            if cases is None:
                names = training.model.coefficient_names
                places = sorted(place for place in places_of(stated, names, "coefficient") if place is not None)
                only, unasked = [names[place] for place in places], len(names) - len(places)
                result = training.model.coefficients(training.errors, only=only, progress=progress)
            else:
                asked: dict[str, Any] = cases.limits(rule) | {"ids": cases.ids, "progress": progress}
                result, unasked = training.model.certify(cases.X, training.errors, **asked), 0
        provenance = training.provenance(cases)
        left_out = {row.id: f"left out: {row.reason}" for row in provenance.unanswered if row.id is not None}
        with working("Judging") as progress:
            judgement = judge_claims(result, stated, room, progress, left_out, unasked)
        settings = judgement.settings
        show_notes(
            [*([] if out.prints_table else cautions_in(settings)), *training.notes(judgement.notes, settings, cases)]
        )
        if witnesses is not None:
            _write_witnesses(witnesses, judgement, provenance)
        _write(stream, out.chosen_format, judgement, provenance, top, hint=witnesses is None)
    if refuted := judgement.summary["refuted"]:
        stop(f"Refuted: {refuted:,} of {len(judgement):,}.", FAILED)


def _write(
    stream: Any, form: Format, judgement: "Judgement", provenance: "Provenance", top: int, *, hint: bool
) -> None:
    from verifier.report import left_out
    from verifier.report.data_formats import SCHEMA, json_settings, write_frames_csv, write_json
    from verifier.report.judgement_text import judgement_headline, write_judgement_text
    from verifier.report.layout import Page

    if form is Format.json:
        fields = {"schema": SCHEMA, "settings": json_settings(judgement.settings, provenance)}
        fields |= {"summary": judgement.summary, "parts": judgement.parts, "unclaimed": judgement.unclaimed}
        write_json(
            stream, (fields | {"claims": iter([judgement.to_frame()])} | left_out.json_field(provenance)).items()
        )
    elif form is Format.csv:
        show_notes([*left_out.notes(provenance), f"{judgement_headline(judgement)}."])
        write_frames_csv(stream, [judgement.to_frame()])
    else:
        write_judgement_text(Page(stream), judgement, provenance, top, hint=hint and judgement.summary["refuted"] > 0)


def _write_witnesses(path: Path, judgement: "Judgement", provenance: "Provenance") -> None:
    from verifier.tables.output import whole_file, write_csv

    with working("Writing the datasets") as progress, whole_file(path) as stream:
        write_csv(stream, [WITNESS_COLUMNS])
        write_csv(stream, _changes(judgement, provenance, progress))
    show_notes([f"Wrote the refuting datasets to {path}."])


def _changes(
    judgement: "Judgement", provenance: "Provenance", progress: Callable[[int, int], None]
) -> Iterator[list[object]]:
    """The data as given is one row whose change is "none"."""
    from verifier.report.findings import in_file

    for index, name in enumerate(judgement.to_frame()["id"]):
        for part, witness in judgement.witnesses(index):
            usual = {"claim": name, "part": part, "change": "label", "column": provenance.label}
            for change in in_file(witness, provenance).to_dict("records") or [{"change": "none", "column": None}]:
                yield [change.get(column, usual.get(column)) for column in WITNESS_COLUMNS]
        progress(index + 1, len(judgement))
