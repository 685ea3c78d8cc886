"""Options that several commands share, declared once.

A command takes a group by naming its class as a parameter's type; `command.as_command` does the rest. Groups may hold
groups: `CertifyOptions` is all that a command needs to give verdicts.
"""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, TextIO

import typer

from verifier.cli.console import check_side_files, results_stream
from verifier.exceptions import InputError

if TYPE_CHECKING:
    from verifier.tables.source import ReadOptions

COLUMNS = "Columns"
ERRORS = "Which labels may be wrong"
MODEL = "Model"
QUESTION = "What counts as a change"
REMEDY = "Acting on fragile decisions"
RANDOM = "Random errors (an estimate beside the worst case)"
METHOD = "Method"
FILES = "Reading files"
OUTPUT = "Output"


def option(flag: str, metavar: str | None, section: str, text: str) -> Any:
    """An option listed in the help under the heading `section`."""
    return typer.Option(flag, metavar=metavar, help=text, rich_help_panel=section, show_choices=False)


class Task(StrEnum):
    classification = "classification"
    regression = "regression"


class Family(StrEnum):
    ridge = "ridge"
    logistic = "logistic"
    kernel_ridge = "kernel-ridge"


class KernelName(StrEnum):
    rbf = "rbf"
    laplacian = "laplacian"
    polynomial = "polynomial"


class Direction(StrEnum):
    both = "both"
    promote = "promote"
    demote = "demote"


class Method(StrEnum):
    exact = "exact"
    verdicts = "verdicts"
    box = "box"


class Arithmetic(StrEnum):
    auto = "auto"
    float = "float"
    interval = "interval"
    rational = "rational"


class Format(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"


class FailOn(StrEnum):
    fragile = "fragile"
    not_robust = "not-robust"


class EmptyCells(StrEnum):
    error = "error"
    drop = "drop"
    fill = "fill"


class DecimalMark(StrEnum):
    point = "point"
    comma = "comma"


class ValueLabels(StrEnum):
    labels = "labels"
    codes = "codes"


Report = Annotated[
    Path | None, option("--report", "FILE.html", OUTPUT, "Also write one self-contained page to hand over.")
]
By = Annotated[str | None, option("--by", "COL", OUTPUT, "Give rates for each value of this column.")]
VerifiedFiles = Annotated[
    list[Path] | None,
    option("--verified", "FILE", ERRORS, "Labels checked by hand, as `verifier recheck` lists. May be repeated."),
]
Train = Annotated[
    Path,
    typer.Argument(
        metavar="TRAIN",
        help="The training table: CSV (also .gz), Excel, Parquet, Stata, SPSS or SAS. Or a saved model.",
    ),
]
Plot = Annotated[Path | None, option("--plot", "FILE", OUTPUT, "Also draw it, as .png, .svg or .pdf.")]
Top = Annotated[int, option("--top", "N", OUTPUT, "How many lines each list of the table format shows.")]


@dataclass(frozen=True, kw_only=True)
class ColumnOptions:
    label: Annotated[
        str | None,
        option("--label", "COL", COLUMNS, "The label: a class or an amount. Required, unless TRAIN is saved."),
    ] = None
    id: Annotated[str | None, option("--id", "COL", COLUMNS, "Unique ids. Without it, cases are numbered from 1.")] = (
        None
    )
    features: Annotated[
        list[str] | None,
        option("--features", "A,B", COLUMNS, "The model's columns. By default, all but the label, id and weight."),
    ] = None
    drop: Annotated[list[str] | None, option("--drop", "A,B", COLUMNS, "Columns to leave out of the model.")] = None
    categorical: Annotated[
        list[str] | None, option("--categorical", "A,B", COLUMNS, "Columns whose numbers are codes for categories.")
    ] = None
    positive: Annotated[
        str | None, option("--positive", "VALUE", COLUMNS, "The positive class. By default, the later in sorted order.")
    ] = None
    weight: Annotated[str | None, option("--weight", "COL", COLUMNS, "The training rows' weights.")] = None


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    model: Annotated[
        Family | None,
        option("--model", "ridge|logistic|kernel-ridge", MODEL, "Ridge by default. Logistic is for two classes."),
    ] = None
    task: Annotated[
        Task | None,
        option("--task", "classification|regression", MODEL, "Whether labels are classes (the default) or amounts."),
    ] = None
    ridge: Annotated[
        str | None,
        option("--ridge", "NUMBER", MODEL, "The ridge penalty: 1 by default, 0 for none. For logistic, 1/C."),
    ] = None
    standardize: Annotated[
        bool, option("--standardize", None, MODEL, "Penalise number columns as if they had variance 1.")
    ] = False
    no_intercept: Annotated[bool, option("--no-intercept", None, MODEL, "Fit no intercept.")] = False
    log_label: Annotated[
        bool, option("--log-label", None, MODEL, "Fit the logarithm of an amount. All else stays in its own units.")
    ] = False
    kernel: Annotated[
        KernelName | None, option("--kernel", "rbf|laplacian|polynomial", MODEL, "For kernel-ridge: rbf by default.")
    ] = None
    gamma: Annotated[
        str | None, option("--gamma", "NUMBER", MODEL, "The kernel's scale: by default 1 over the number of columns.")
    ] = None
    degree: Annotated[int | None, option("--degree", "N", MODEL, "Of the polynomial kernel: 3 by default.")] = None
    coef0: Annotated[str | None, option("--coef0", "NUMBER", MODEL, "That kernel's constant: 1 by default.")] = None
    absorb: Annotated[
        str | None, option("--absorb", "COL", MODEL, "Fixed effects: an unpenalised intercept for each value.")
    ] = None

    def for_fit(self) -> dict[str, Any]:
        """As arguments of `fit`. The task and the absorbed column are left out, since they depend on the files."""
        others: dict[str, Any] = {"ridge": 1 if self.ridge is None else self.ridge, "standardize": self.standardize}
        others["log_label"] = self.log_label
        others |= {"kernel": self.kernel and self.kernel.value, "gamma": self.gamma}
        others |= {"degree": self.degree, "coef0": self.coef0}
        return {"model": (self.model or Family.ridge).value, "intercept": not self.no_intercept, **others}


_BUDGET = option("--budget", "25|1%|all", ERRORS, "The most labels that may be wrong: a count, or a share of all rows.")
Budget = Annotated[str, _BUDGET]


@dataclass(frozen=True, kw_only=True)
class BudgetOptions:
    _is_required: ClassVar[bool] = True
    budget: Annotated[str | None, _BUDGET] = None
    errors_file: Annotated[
        Path | None,
        option("--errors", "FILE.toml", ERRORS, "In place of --budget: wrong labels, features, missing or extra rows."),
    ] = None
    spurious_rows: Annotated[
        str | None, option("--spurious-rows", "25|1%|all", ERRORS, "In place of --budget: the most rows to remove.")
    ] = None
    missing_rows: Annotated[
        str | None, option("--missing-rows", "25|1%", ERRORS, "In place of --budget: the most rows to add.")
    ] = None

    def __post_init__(self) -> None:
        flags = ["--budget"] * (self.budget is not None) + [f"--{kind}-rows" for kind in self.of_rows]
        if flags and self.errors_file is not None:
            raise InputError(f"{flags[0]} does not go with --errors. Put it in {self.errors_file}.")
        if self.budget is not None and self.of_rows:
            raise InputError(f"--budget does not go with {flags[1]}. To allow both, give a file with --errors.")
        if self._is_required and not self.is_given:
            raise InputError("Say how many labels may be wrong, such as --budget 1%, or give a file with --errors.")

    @property
    def of_rows(self) -> dict[str, str]:
        """The budgets of spurious and missing rows that were given, by kind."""
        budgets = {"spurious": self.spurious_rows, "missing": self.missing_rows}
        return {kind: budget for kind, budget in budgets.items() if budget is not None}

    @property
    def is_given(self) -> bool:
        return self.budget is not None or self.errors_file is not None or bool(self.of_rows)


@dataclass(frozen=True, kw_only=True)
class ErrorOptions:
    """All of the error model but its `Budget`, which a command over many budgets does not take."""

    where: Annotated[
        list[str] | None,
        option(
            "--where", "CONDITION", ERRORS, "Only rows such as race=Black or 'age>=40'. If repeated, all must hold."
        ),
    ] = None
    suspects: Annotated[
        Path | None, option("--suspects", "FILE", ERRORS, "Only the rows that `verifier suspects` listed.")
    ] = None
    direction: Annotated[
        Direction,
        option("--direction", "both|promote|demote", ERRORS, "promote: labels may only rise or become positive."),
    ] = Direction.both
    delta: Annotated[
        str | None,
        option("--delta", "D|20%|LOW:HIGH", ERRORS, "How far an amount may be off. Implies --task regression."),
    ] = None
    budget_by: Annotated[
        str | None, option("--budget-by", "COL", ERRORS, "The training column whose values have budgets of their own.")
    ] = None
    group_budget: Annotated[
        list[str] | None,
        option("--group-budget", "VALUE=1%", ERRORS, "One group's budget, within --budget. May be repeated."),
    ] = None
    verified: VerifiedFiles = None


@dataclass(frozen=True, kw_only=True)
class RuleOptions:
    cutoff: Annotated[
        str | None,
        option("--cutoff", "8%", QUESTION, "For two classes: the probability that the positive one must exceed."),
    ] = None
    threshold: Annotated[
        str | None,
        option("--threshold", "T|COL", QUESTION, "The score to exceed, or a column of DECISIONS with each one's own."),
    ] = None
    epsilon: Annotated[
        str | None, option("--epsilon", "E|5%|COL", QUESTION, "For amounts: the most that a prediction may move.")
    ] = None


@dataclass(frozen=True, kw_only=True)
class QuestionOptions(RuleOptions):
    method: Annotated[
        Method,
        option(
            "--method",
            "exact|verdicts|box",
            METHOD,
            "verdicts is quicker, and does not count errors. box is quickest and looser, and never says fragile.",
        ),
    ] = Method.exact


@dataclass(frozen=True, kw_only=True)
class ArithmeticOptions:
    arithmetic: Annotated[
        Arithmetic,
        option("--arithmetic", "auto|float|interval|rational", METHOD, "All but float give proved verdicts."),
    ] = Arithmetic.auto
    precision: Annotated[
        int | None, option("--precision", "BITS", METHOD, "The bits of each number in --arithmetic interval.")
    ] = None


@dataclass(frozen=True, kw_only=True)
class RemedyAndSimulationOptions:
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


@dataclass(frozen=True, kw_only=True)
class OutputOptions:
    format: Annotated[
        Format | None,
        option("--format", "table|json|csv", OUTPUT, "By default table, or what the extension of --output says."),
    ] = None
    output: Annotated[
        Path | None, option("--output", "FILE", OUTPUT, "Write the results here, not to standard output.")
    ] = None

    @property
    def chosen_format(self) -> Format:
        suffix = self.output.suffix.lower() if self.output else ""
        return self.format or {".json": Format.json, ".csv": Format.csv}.get(suffix, Format.table)

    def open(
        self, inputs: Sequence[Path | None], side_files: Mapping[str, tuple[Path | None, str]] | None = None
    ) -> AbstractContextManager[TextIO]:
        """The stream for the results, once no output is found to replace one of the `inputs` or another output."""
        check_side_files(side_files or {}, [*inputs, self.output])
        return results_stream(self.output, for_programs=self.chosen_format is not Format.table, inputs=inputs)

    @property
    def prints_table(self) -> bool:
        """Whether standard output gets the table format, which opens with any cautions."""
        return self.output is None and self.chosen_format is Format.table


CertificateFolder = Annotated[
    Path | None,
    option("--certificate", "DIR", OUTPUT, "Write proofs that anyone can check. They hold the training data."),
]
Anonymous = Annotated[
    bool, option("--anonymous", None, OUTPUT, "No training id or file row in a report or certificate.")
]


@dataclass(frozen=True, kw_only=True)
class VerdictOptions(OutputOptions):
    top: Top = 10
    certificate: CertificateFolder = None
    anonymous: Anonymous = False
    fail_on: Annotated[
        FailOn | None,
        option("--fail-on", "fragile|not-robust", OUTPUT, "Exit 1 on such a verdict. A case left out is not robust."),
    ] = None


@dataclass(frozen=True, kw_only=True)
class FileOptions:
    na: Annotated[
        list[str] | None, option("--na", "TEXT", FILES, "Treat this text as an empty cell. May be repeated.")
    ] = None
    empty_cells: Annotated[
        EmptyCells,
        option(
            "--empty-cells", "error|drop|fill", FILES, "Stop at an empty cell, leave its row out, or fill a feature's."
        ),
    ] = EmptyCells.error
    encoding: Annotated[
        str | None, option("--encoding", "NAME", FILES, "The encoding of text files; utf-8 by default.")
    ] = None
    decimal: Annotated[
        DecimalMark | None, option("--decimal", "point|comma", FILES, "The decimal mark, where 1,234 is ambiguous.")
    ] = None
    sheet: Annotated[str | None, option("--sheet", "NAME", FILES, "A workbook's sheet, by name or number.")] = None
    separator: Annotated[
        str | None, option("--separator", "MARK", FILES, "What separates cells in text: a character, tab or space.")
    ] = None
    names: Annotated[
        list[str] | None, option("--names", "A,B", FILES, "The column names, in order, of files with no header.")
    ] = None
    value_labels: Annotated[
        ValueLabels | None,
        option("--value-labels", "labels|codes", FILES, "What to read from labelled Stata and SPSS columns."),
    ] = None

    @property
    def drops_rows(self) -> bool:
        return self.empty_cells is EmptyCells.drop

    @property
    def fills_cells(self) -> bool:
        return self.empty_cells is EmptyCells.fill

    def after(self, earlier: "ReadOptions", empty_cells: EmptyCells) -> "FileOptions":
        """With what is not given here as it was for an earlier file, but for its sheet. Texts of `na` add up."""
        value_labels = self.value_labels or (earlier.value_labels and ValueLabels(earlier.value_labels))
        return replace(
            self,
            na=list(dict.fromkeys([*earlier.na, *(self.na or ())])),
            empty_cells=empty_cells if self.empty_cells is EmptyCells.error else self.empty_cells,
            encoding=self.encoding or earlier.encoding,
            decimal=self.decimal or (earlier.decimal and DecimalMark(earlier.decimal)),
            separator=self.separator or earlier.separator,
            names=self.names or ['"' + name.replace('"', '""') + '"' for name in earlier.names],
            value_labels=value_labels,
        )

    def for_reading(self, sheet: str | None = None) -> "ReadOptions":
        """The reader's options. `sheet` overrides --sheet."""
        from verifier.tables.features import split_list
        from verifier.tables.source import ReadOptions

        value_labels: Any = self.value_labels and self.value_labels.value
        decimal: Any = self.decimal and self.decimal.value
        return ReadOptions(
            encoding="utf-8" if self.encoding is None else self.encoding,
            sheet=sheet or self.sheet,
            decimal=decimal,
            na=tuple(self.na or ()),
            separator=self.separator,
            names=tuple(split_list(self.names or ())),
            value_labels=value_labels,
        )


@dataclass(frozen=True, kw_only=True)
class TrainingOptions:
    train: Train
    columns: ColumnOptions
    errors: ErrorOptions
    model: ModelOptions
    files: FileOptions

    @property
    def inputs(self) -> list[Path | None]:
        """The files that these options read."""
        return [self.train, self.errors.suspects, *(self.errors.verified or ())]


DecisionsSheet = Annotated[
    str | None, option("--decisions-sheet", "NAME", FILES, "The sheet of DECISIONS, if it differs from --sheet.")
]


@dataclass(frozen=True, kw_only=True)
class DecisionsOptions:
    decisions: Annotated[
        Path, typer.Argument(metavar="DECISIONS", help="The cases to be decided, with the same feature columns.")
    ]
    decisions_sheet: DecisionsSheet = None


@dataclass(frozen=True, kw_only=True)
class CertifyOptions:
    """What `certifying` takes."""

    budget: BudgetOptions
    training: TrainingOptions
    arithmetic: ArithmeticOptions
    out: VerdictOptions


@dataclass(frozen=True, kw_only=True)
class PlanningOptions:
    """What `planning` takes, beside a budget."""

    training: TrainingOptions
    rule: RuleOptions
    arithmetic: ArithmeticOptions
    out: OutputOptions
