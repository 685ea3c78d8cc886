"""`python -m baselines crosscheck`."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import typer

from verifier.cli import options
from verifier.cli.command import FAILED, SectionedCommand, as_command
from verifier.cli.console import show_notes, working
from verifier.cli.options import COLUMNS, option
from verifier.exceptions import InputError
from verifier.tables.text import count

if TYPE_CHECKING:
    from baselines.crosscheck import Case, Outcome, Tally
    from baselines.joint_crosscheck import JointCase
    from baselines.logistic_check import LogisticCase
    from verifier.cli.training import Decisions, Training

CROSSCHECK = "Cross-check"
_MOST_REMARKS = 10
_HEADINGS: dict["Outcome", str] = {
    "differ": "Disagreements",
    "solver error": "The solver's errors, shown by an exact refit",
    "undecided": "Left undecided",
    "too large": "Too large to run",
}


@dataclass(frozen=True, kw_only=True)
class Columns(options.ColumnOptions):
    """`--random` needs no label."""

    label: Annotated[str, option("--label", "COL", COLUMNS, "The training table's label: a class or an amount.")] = ""


@dataclass(frozen=True, kw_only=True)
class Budget(options.BudgetOptions):
    """`--random` needs none."""

    _is_required: ClassVar[bool] = False


@dataclass(frozen=True, kw_only=True)
class Jointly:
    joint: Annotated[bool, option("--joint", None, CROSSCHECK, "Check together and parity, for a ridge model.")] = False
    group: Annotated[list[str] | None, option("--group", "CONDITION", CROSSCHECK, "As for `verifier parity`.")] = None
    against: Annotated[list[str] | None, option("--against", "CONDITION", CROSSCHECK, "Likewise.")] = None
    ratio: Annotated[str, option("--ratio", "0.8", CROSSCHECK, "Likewise.")] = "0.8"


def crosscheck(
    train: Annotated[Path | None, typer.Argument(metavar="TRAIN", help="A small training table.")] = None,
    decisions_file: Annotated[Path | None, typer.Argument(metavar="DECISIONS", help="The cases to certify.")] = None,
    *,
    random: Annotated[int | None, option("--random", "N", CROSSCHECK, "Check N random jobs, and no files.")] = None,
    seed: Annotated[int, option("--seed", "N", CROSSCHECK, "The first random job's seed; the others count up.")] = 0,
    rows: Annotated[bool, option("--rows", None, CROSSCHECK, "Random jobs with spurious and missing rows.")] = False,
    only: Annotated[list[str] | None, option("--only", "ID,ID", CROSSCHECK, "Check just these decisions.")] = None,
    time_limit: Annotated[float, option("--time-limit", "SECONDS", CROSSCHECK, "For each call of a solver.")] = 20,
    export: Annotated[Path | None, option("--export", "DIR", CROSSCHECK, "Write LP and SMT-LIB files here.")] = None,
    jointly: Jointly,
    columns: Columns,
    budget: Budget,
    errors: options.ErrorOptions,
    model: options.ModelOptions,
    question: options.QuestionOptions,
    arithmetic: options.ArithmeticOptions,
    files: options.FileOptions,
    decisions_sheet: options.DecisionsSheet = None,
) -> None:
    """Compare the engine with brute force, Z3 and a MILP; where it gives bounds, with brute force alone.

    Takes the files and options of `verifier certify`, or makes seeded random jobs. Exits with 1 on a disagreement.

    \b
      python -m baselines crosscheck train.csv new.csv --label approved --budget 2
      python -m baselines crosscheck --random 100
      python -m baselines crosscheck --random 100 --model logistic
      python -m baselines crosscheck --random 100 --joint
      python -m baselines crosscheck --random 100 --rows
    """
    try:
        from baselines import export as exporting
        from baselines.crosscheck import Tally
    except ModuleNotFoundError as error:
        raise InputError(f"The baselines need {error.name}. In the clone, run: pip install -e '.[baselines]'") from None
    from baselines.from_files import case_of
    from baselines.joint_crosscheck import JointCase, add_joint, random_case
    from baselines.logistic_check import LogisticCase
    from baselines.row_check import RowsCase
    from baselines.row_instances import random_rows_case
    from verifier.cli.chunks import DecisionsReader
    from verifier.cli.errors_file import stated_errors
    from verifier.cli.training import Training

    if not 0 < time_limit < 1e6:
        raise InputError(f"--time-limit is {time_limit:g}. Give seconds, above 0 and under a million.")
    is_logistic = model.model == options.Family.logistic
    if jointly.joint and (is_logistic or export is not None):
        raise InputError("--joint goes with neither --model logistic nor --export. Leave one out.")
    if jointly != Jointly(joint=jointly.joint) and not (jointly.joint and jointly.group and random is None):
        raise InputError("--group, --against and --ratio are for --joint on files, and the other two need --group.")
    if rows and random is None:
        raise InputError("--rows is for --random. With files, give --spurious-rows, --missing-rows or --errors.")
    if (of_rows := rows or bool(budget.of_rows or budget.errors_file)) and (jointly.joint or is_logistic or export):
        raise InputError("Spurious and missing rows go with none of --joint, --model logistic and --export.")
    cases: Iterator[Case | LogisticCase | RowsCase | JointCase]
    if export is not None:
        if is_logistic:
            raise InputError("--export writes linear programs, and a logistic fit is not one. Leave it out.")
        exporting.prepare(export)
    how: dict[str, Any] = {"method": question.method, **vars(arithmetic)}
    rule = {"cutoff": question.cutoff, "threshold": question.threshold, "epsilon": question.epsilon}
    if random is not None:
        of_a_job = [train, only, budget.is_given, *rule.values(), decisions_sheet]
        groups = columns, errors, replace(model, model=None), files
        if random < 1 or any(of_a_job) or any(group != type(group)() for group in groups):
            raise InputError("--random takes a count of 1 or more, and makes its own data, model and errors.")
        seeds = range(seed, seed + random)
        if jointly.joint:
            cases = filter(None, map(random_case, seeds))
        else:
            cases = map(random_rows_case, seeds) if rows else _random_cases(seeds, how, is_logistic=is_logistic)
    elif train is None or decisions_file is None or not columns.label or not budget.is_given:
        raise InputError("Give TRAIN, DECISIONS, --label and --budget as for `verifier certify`; or give --random N.")
    else:
        given = options.TrainingOptions(train=train, columns=columns, errors=errors, model=model, files=files)
        spec = stated_errors(budget, given)
        if of_rows and not {section.kind for section in spec.sections} <= {"spurious", "missing"}:
            raise InputError(f"{spec.path} may have only [[spurious]] and [[missing]]. For labels, give --budget.")
        training = Training(given, spec, question)
        (decisions,) = DecisionsReader(training, decisions_file, by=None, sheet=decisions_sheet).parts(
            only=only, whole=True
        )
        if jointly.joint:
            cases = iter([_joint_case(training, decisions, rule, jointly)])
        else:
            with training.naming_faulty_section():
                of_files = case_of(training, decisions, rule, **how)
            shown = of_files.results["auto"][0] if isinstance(of_files, LogisticCase | RowsCase) else of_files.chosen
            show_notes(training.notes(shown.notes, shown.settings, decisions))
            cases = iter([of_files])

    tally, exported, done = Tally(), 0, 0
    with working("Cross-checking") as progress:
        for done, case in enumerate(cases, 1):
            if isinstance(case, LogisticCase | RowsCase):
                tally.add_bracketed(case)
            elif isinstance(case, JointCase):
                add_joint(tally, case, time_limit)
            else:
                if export is not None:
                    exported += exporting.export(case, export, f"{case.name.replace(' ', '')}-" if random else "")
                tally.add(case, time_limit)
            progress(done, random or 1)
    if export is not None:
        show_notes([f"Wrote {count(exported, 'file')} to {export}."])
    reference = "refits at 256 bits" if is_logistic else "the engine in rational arithmetic"
    reference = "refits in fractions" if of_rows else reference
    _write(tally, done, "the engine's attained and proved figures, a job at a time" if jointly.joint else reference)
    if tally.total("differ"):
        raise typer.Exit(FAILED)


def _joint_case(training: "Training", decisions: "Decisions", rule: dict[str, Any], jointly: Jointly) -> "JointCase":
    from baselines.from_files import joint_case_of
    from verifier.api.parity import checked_ratio
    from verifier.cli.compared import GapGroups

    groups = GapGroups(decisions.table, jointly.group, jointly.against).members if jointly.group else None
    case = joint_case_of(training, decisions, rule, groups, checked_ratio(jointly.ratio))
    if case is None:
        raise InputError("--joint needs two classes or amounts, and some decision that has a score.")
    show_notes(training.notes(case.together.notes, case.together.settings, decisions))
    return case


def _random_cases(seeds: range, how: dict[str, Any], *, is_logistic: bool) -> Iterator["Case | LogisticCase"]:
    from baselines.crosscheck import Case
    from baselines.instances import random_instance
    from baselines.logistic_check import LogisticCase
    from baselines.logistic_instances import random_logistic_instance

    for seed in seeds:
        if is_logistic:
            yield LogisticCase.of(f"seed {seed}", random_logistic_instance(seed))
            continue
        instance = random_instance(seed)
        method = "exact" if instance.problem.has_several_classes else how["method"]  # the box takes two classes
        yield Case.of(f"seed {seed}", instance, **how | {"method": method})


def _write(tally: "Tally", jobs: int, reference: str) -> None:
    from verifier.report.layout import Page

    page, outcomes = Page(sys.stdout), ("agree", *_HEADINGS)
    verdicts = ", ".join(f"{tally.verdicts[verdict]:,} {verdict}" for verdict in ("robust", "fragile", "unknown"))
    page.heading(f"{count(tally.verdicts.total(), 'decision')} in {count(jobs, 'job')}: {verdicts}")
    page.paragraph(f"Each method is held against {reference}.")
    page.gap()
    rows = ([name, *(f"{counts[outcome]:,}" for outcome in outcomes)] for name, counts in tally.counts.items())
    page.table(("method", *outcomes), rows, "<>>>>>")
    for outcome, heading in _HEADINGS.items():
        if remarks := [remark for kind, remark in tally.remarks if kind == outcome]:
            page.heading(heading)
            for remark in remarks[:_MOST_REMARKS]:
                page.paragraph(remark, indent=2)
            if len(remarks) > _MOST_REMARKS:
                page.paragraph(f"And {len(remarks) - _MOST_REMARKS:,} more.", indent=2)
    page.heading(f"{count(tally.total('differ'), 'disagreement')}.")


app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command(cls=SectionedCommand)(as_command(crosscheck))
app.callback(help="Reference methods that share no algorithm code with the engine.")(lambda: None)

if __name__ == "__main__":
    app(prog_name="python -m baselines")
