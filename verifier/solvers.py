"""Which model families, errors, questions and options go together. What no solver serves is refused here."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from fractions import Fraction
from typing import Any

from verifier.core.errors import Allowed, AllowedLabels
from verifier.core.joint.logistic import LogisticResponse
from verifier.core.joint.response import Response
from verifier.core.joint.ridge import RidgeResponse
from verifier.core.kernel_ridge.fit import MOST_EXACT_POINTS, MOST_POINTS, KernelFit, within_scale
from verifier.core.kernel_ridge.kernel import Kernel
from verifier.core.kernel_ridge.points import Points
from verifier.core.kernel_ridge.solver import KernelSolver
from verifier.core.logistic.fit import LogisticFit
from verifier.core.logistic.solver import LogisticSolver
from verifier.core.queries import Queries
from verifier.core.ridge.fit import RidgeFit
from verifier.core.ridge.fixed_effects.column_solver import ColumnLevelsSolver
from verifier.core.ridge.fixed_effects.fit import AbsorbedFit, GroupedTraining
from verifier.core.ridge.fixed_effects.label_solver import AbsorbedLabelSolver
from verifier.core.ridge.fixed_effects.removal_solver import AbsorbedRemovalSolver
from verifier.core.ridge.labels.box import BoxSolver
from verifier.core.ridge.labels.rival_box import RivalBoxSolver
from verifier.core.ridge.labels.rival_greedy import RidgeRivalsSolver
from verifier.core.ridge.labels.rivals import RivalsSolver
from verifier.core.ridge.labels.single_precision import SinglesFirstSolver
from verifier.core.ridge.labels.solver import LabelSolver
from verifier.core.ridge.labels.verdicts_alone import VerdictSolver
from verifier.core.solver import Fit, Method, Solver
from verifier.core.training import TrainingSet
from verifier.exceptions import InputError
from verifier.search.joint.tangents import approx_tangent
from verifier.search.kernel_ridge.winners import guess_kernel_winners
from verifier.search.logistic.regions import RegionSearch
from verifier.search.logistic.separation import separating_columns
from verifier.search.logistic.witnesses import WitnessSearch
from verifier.search.ridge.datasets import GreedySearch
from verifier.search.ridge.group_removals import GroupSearch
from verifier.search.ridge.unproved import UnprovedSolver
from verifier.search.ridge.winners import guess_winners
from verifier.tables.text import quote

MOST_PRECISE_COLUMNS = 300

_ONE_CLASS = "Fit one class against the rest: give a label column of two values or, in Python, y == 'A'."
_AS_CATEGORY = "Make the column a category, with --categorical (categorical=) in place of --absorb (absorb=)."
_LABELS_ALONE = "It is for label errors alone: give one LabelErrors, or --budget in place of --errors."


class Use(Enum):
    """A question or an option that only some solvers serve: what to call it, and the remedy where it is refused."""

    SIGNS = "A coefficient, a contrast or a gap", f"Each class has coefficients of its own. {_ONE_CLASS}"
    GAP = "A gap", "Leave it out."
    THRESHOLD = "A threshold", "It needs two classes, or amounts. Leave it out."
    OWN_LIMITS = "A threshold for each decision", "Give one for all, or ask once for each value."
    DIRECTION = "The direction promote or demote", "It needs two classes, or amounts. Use both."
    BEST_CASE = "The remedy best-case", "It needs two classes, or amounts. Use abstain."
    UPPER_WITNESS = "A witness for the upper end", "That end is only a bound. Ask for lower."
    BOX = "The box", "Leave the method out."
    VERDICTS = "The method verdicts", "It is for ridge under label errors, with two classes or amounts. Leave it out."
    FLOAT = "Float arithmetic", "Choose auto or interval."
    RATIONAL = "Rational arithmetic", "Choose auto or interval."
    PRECISION = "A precision", "Leave it out."
    CLUSTER = "A cluster", "Leave out client= (--scheduler)."
    CERTIFICATE = "A certificate", "Leave it out. Anyone can confirm a fragile verdict by refitting on its witness."
    PREPROCESSING = (
        "A pipeline with preprocessing, or a formula with a term such as center(x),",
        "Changed rows would also change what those learned, which no verdict covers. Fit with verifier.fit.",
    )
    JOINT = "A question of together or parity", "It needs label errors alone, and two classes or amounts."
    CURVE = "A curve", "Certify at each budget instead."
    TUNE = "Tuning", _LABELS_ALONE
    RECHECK = "Rechecking", _LABELS_ALONE
    SIMULATE = "A random estimate", "It is for the ridge model under label errors alone. Use those, or leave it out."
    EXPIRY = "The expiry of decisions", _LABELS_ALONE


@dataclass(frozen=True)
class Entry:
    title: str
    family: str
    kinds: Collection[str]
    """Of error, in any mixture."""
    several_classes: bool
    uses: Collection[Use]
    is_exact: bool
    """Whether the proved range is attained and the bracket closed, so that the two need not be shown apart."""
    prepare: Callable[[Any, Any, Method], Solver]
    respond: Callable[[Any, Queries], Response] | None = None
    """For `Use.JOINT`: from its solver, how the scores of some queries respond to wrong labels."""
    log_label: bool = False
    absorbs: bool = False
    remedies: Mapping[Use, str] = field(default_factory=dict)
    """Where a use's own remedy would not fit."""

    def require(self, *uses: Use) -> None:
        for use in uses:
            if use not in self.uses:
                raise InputError(
                    f"{use.value[0]} does not go with {self.title}. {self.remedies.get(use, use.value[1])}"
                )


def _label_solver(fit: RidgeFit, method: Method) -> type[LabelSolver]:
    if method.precision is not None and len(fit.basis) > MOST_PRECISE_COLUMNS:
        raise InputError(
            f"The model has {len(fit.basis):,} columns, and the limit with a precision is {MOST_PRECISE_COLUMNS}. "
            "Drop the precision, or use auto arithmetic."
        )
    if method.arithmetic == "float":
        return UnprovedSolver
    return {"exact": SinglesFirstSolver, "verdicts": VerdictSolver, "box": BoxSolver}[method.name]


def _logistic_fit(training: TrainingSet, ridge: Fraction) -> LogisticFit:
    fit = LogisticFit(training, ridge)
    if fit.enclosed is not None:
        return fit
    columns = separating_columns(fit)
    if columns is None:
        raise InputError(
            "No logistic fit can be proved: the classes are nearly separable, the columns nearly collinear, or the "
            "numbers too large. Rescale the columns, drop a redundant one, or raise the ridge penalty."
        )
    all_names = [None] * training.intercept + [name for feature in training.features for name in feature.columns]
    if not (names := [quote(name) for column in columns if (name := all_names[column]) is not None]):
        raise InputError("Every row with weight has the same class, so no logistic fit exists. Give weight to both.")
    listed = ", ".join(names[:5]) + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")
    raise InputError(
        f"Without a penalty no logistic fit exists, because the classes are separable by {listed}: ever larger "
        "coefficients fit some rows ever better. Give a ridge penalty above 0, or drop or join such columns."
    )


def _kernel_fit(training: TrainingSet, ridge: Fraction, kernel: Kernel) -> KernelFit:
    if ridge == 0:
        raise InputError("Kernel ridge regression needs a penalty above 0. Give one, such as 0.1.")
    points = Points(training)
    if len(points) > MOST_POINTS:
        raise InputError(
            f"The training data has {len(points):,} distinct rows of features, and the limit for kernel ridge "
            f"regression is {MOST_POINTS:,}. Fit on a sample, round or bin the columns, or use the ridge model."
        )
    if not within_scale(points, ridge):
        raise InputError(
            "Kernel ridge regression takes a penalty and weights from 1e-24 to 1e24, and features up to 1e48. "
            "Use other units."
        )
    fit = KernelFit(points, ridge, kernel)
    if not fit.system.proved:
        smaller = " Or standardize the columns, or lower gamma or the degree." * (kernel.name == "polynomial")
        raise InputError(
            f"No kernel ridge fit can be proved: the penalty {float(ridge):g} is lost in the rounding of the kernel's "
            f"values. Raise it.{smaller}"
        )
    return fit


def _kernel_solver(fit: KernelFit, method: Method) -> type[KernelSolver]:
    if method.arithmetic == "rational" and not fit.has_exact:
        raise InputError(
            f"The training data has {len(fit.points):,} distinct rows of features, and the limit for kernel ridge "
            f"regression in rational arithmetic is {MOST_EXACT_POINTS}. Use auto arithmetic."
        )
    return KernelSolver


def _absorbed_fit(family: str, training: GroupedTraining, ridge: Fraction) -> AbsorbedFit:
    if family != "ridge":
        raise InputError(f"An absorbed column does not go with a {family} model. {_AS_CATEGORY}")
    if (classes := training.labels.classes) > 2:
        raise InputError(
            f"An absorbed column needs two classes or amounts, and the labels have {classes:,} classes. For amounts, "
            f'use --task regression (task="regression"). {_ONE_CLASS}'
        )
    return AbsorbedFit(training, ridge)


def _absorbed_label_solver(fit: AbsorbedFit, errors: Sequence[AllowedLabels], method: Method) -> AbsorbedLabelSolver:
    if method.arithmetic == "rational" and not fit.has_exact:
        raise InputError(
            "The absorbed groups have so many different total weights that their fractions are too long for rational "
            "arithmetic. Round the weights, or use auto arithmetic."
        )
    return AbsorbedLabelSolver(fit, errors, method)


FAMILIES: dict[str, Callable[..., Fit]] = {"ridge": RidgeFit, "logistic": _logistic_fit, "kernel-ridge": _kernel_fit}


def fit_of(family: str, training: TrainingSet, ridge: Fraction, kernel: Kernel | None = None) -> Fit:
    """The `kernel` is for kernel ridge alone, whose training set has no intercept."""
    if isinstance(training, GroupedTraining):
        return _absorbed_fit(family, training, ridge)
    return FAMILIES[family](training, ridge, *filter(None, [kernel]))


_ONE_SCORE = {Use.SIGNS, Use.GAP, Use.THRESHOLD, Use.OWN_LIMITS, Use.DIRECTION, Use.BEST_CASE, Use.UPPER_WITNESS}
_OF_ANY_KERNEL = {Use.PREPROCESSING, Use.CURVE, Use.TUNE, Use.EXPIRY}
_KERNEL_REMEDIES = {
    Use.SIGNS: "It has no coefficient for a column. Ask about decisions, or use the ridge model.",
    **dict.fromkeys([Use.JOINT, Use.RECHECK, Use.SIMULATE], "Leave it out, or use the ridge model."),
}
_ABSORBED_REMEDIES = dict.fromkeys([Use.GAP, Use.CERTIFICATE, Use.JOINT, Use.RECHECK, Use.SIMULATE], _AS_CATEGORY)

TABLE = (
    Entry(
        title="ridge regression under label errors",
        family="ridge",
        kinds={"labels"},
        several_classes=False,
        uses=set(Use),
        is_exact=True,
        prepare=lambda fit, errors, method: _label_solver(fit, method)(fit, errors, method),
        respond=RidgeResponse,
    ),
    Entry(
        title="more than two classes",
        family="ridge",
        kinds={"labels"},
        several_classes=True,
        uses=set(Use) - _ONE_SCORE - {Use.JOINT, Use.VERDICTS},
        is_exact=True,
        prepare=lambda fit, errors, method: (RivalBoxSolver if method.name == "box" else RidgeRivalsSolver)(
            fit, errors, method, _label_solver(fit, method), guess_winners
        ),
    ),
    Entry(
        title="errors beyond labels",
        family="ridge",
        kinds={"labels", "features", "missing", "spurious"},
        several_classes=False,
        uses=_ONE_SCORE | {Use.CERTIFICATE, Use.CURVE},
        is_exact=False,
        prepare=lambda fit, errors, method: ColumnLevelsSolver(fit, errors, method, GreedySearch, GroupSearch),
    ),
    # Logarithms have no exact arithmetic, so enclosures do all the proving.
    Entry(
        title="the logarithm of a label",
        family="ridge",
        kinds={"labels"},
        several_classes=False,
        uses=_ONE_SCORE | {Use.CERTIFICATE, Use.CLUSTER, Use.JOINT, Use.CURVE, Use.TUNE, Use.RECHECK, Use.EXPIRY},
        is_exact=True,
        prepare=lambda fit, errors, method: LabelSolver(fit, errors, Method(arithmetic="interval")),
        respond=RidgeResponse,
        log_label=True,
    ),
    Entry(
        title="errors beyond labels and a logarithm",
        family="ridge",
        kinds={"labels", "features", "spurious"},
        several_classes=False,
        uses=_ONE_SCORE | {Use.CURVE},
        is_exact=False,
        prepare=lambda fit, errors, method: ColumnLevelsSolver(
            fit, errors, Method(arithmetic="interval"), GreedySearch, GroupSearch
        ),
        log_label=True,
    ),
    Entry(
        title="logistic regression",
        family="logistic",
        kinds={"labels"},
        several_classes=False,
        uses=_ONE_SCORE - {Use.OWN_LIMITS}
        | {Use.CLUSTER, Use.PREPROCESSING, Use.JOINT, Use.CURVE, Use.TUNE, Use.RECHECK, Use.EXPIRY, Use.CERTIFICATE},
        is_exact=False,
        prepare=lambda fit, errors, method: LogisticSolver(fit, errors, method, WitnessSearch, RegionSearch()),
        respond=lambda solver, queries: LogisticResponse(solver, queries, approx_tangent),
    ),
    Entry(
        title="kernel ridge regression",
        family="kernel-ridge",
        kinds={"labels"},
        several_classes=False,
        uses=_OF_ANY_KERNEL | _ONE_SCORE - {Use.SIGNS, Use.GAP} | {Use.RATIONAL, Use.CERTIFICATE},
        is_exact=True,
        prepare=lambda fit, errors, method: _kernel_solver(fit, method)(fit, errors, method),
        remedies=_KERNEL_REMEDIES,
    ),
    Entry(
        title="kernel ridge regression of more than two classes",
        family="kernel-ridge",
        kinds={"labels"},
        several_classes=True,
        uses=_OF_ANY_KERNEL | {Use.RATIONAL, Use.CERTIFICATE},
        is_exact=True,
        prepare=lambda fit, errors, method: RivalsSolver(
            fit, errors, method, _kernel_solver(fit, method), guess_kernel_winners
        ),
        remedies=_KERNEL_REMEDIES,
    ),
    Entry(
        title="kernel ridge regression of a logarithm",
        family="kernel-ridge",
        kinds={"labels"},
        several_classes=False,
        uses=_OF_ANY_KERNEL | _ONE_SCORE - {Use.SIGNS, Use.GAP},
        is_exact=True,
        prepare=lambda fit, errors, method: KernelSolver(fit, errors, Method(arithmetic="interval")),
        log_label=True,
        remedies=_KERNEL_REMEDIES,
    ),
    Entry(
        title="an absorbed column",
        family="ridge",
        kinds={"labels"},
        several_classes=False,
        uses=_ONE_SCORE - {Use.GAP} | {Use.RATIONAL, Use.CURVE, Use.TUNE, Use.EXPIRY},
        is_exact=True,
        prepare=_absorbed_label_solver,
        absorbs=True,
        remedies=_ABSORBED_REMEDIES,
    ),
    Entry(
        title="an absorbed column and spurious rows",
        family="ridge",
        kinds={"spurious"},
        several_classes=False,
        uses=_ONE_SCORE - {Use.GAP} | {Use.CURVE},
        is_exact=False,
        prepare=lambda fit, errors, method: AbsorbedRemovalSolver(fit, errors, method, GroupSearch),
        absorbs=True,
        remedies=dict.fromkeys([Use.GAP, Use.CERTIFICATE], _AS_CATEGORY),
    ),
    Entry(
        title="an absorbed column and a logarithm",
        family="ridge",
        kinds={"labels"},
        several_classes=False,
        uses=_ONE_SCORE - {Use.GAP} | {Use.CURVE, Use.TUNE, Use.EXPIRY},
        is_exact=True,
        prepare=lambda fit, errors, method: AbsorbedLabelSolver(fit, errors, Method(arithmetic="interval")),
        log_label=True,
        absorbs=True,
        remedies=_ABSORBED_REMEDIES,
    ),
    Entry(
        title="an absorbed column, spurious rows and a logarithm",
        family="ridge",
        kinds={"spurious"},
        several_classes=False,
        uses=_ONE_SCORE - {Use.GAP} | {Use.CURVE},
        is_exact=False,
        prepare=lambda fit, errors, method: AbsorbedRemovalSolver(
            fit, errors, Method(arithmetic="interval"), GroupSearch
        ),
        log_label=True,
        absorbs=True,
        remedies={Use.GAP: _AS_CATEGORY},
    ),
)


def entry_for(fit: Fit, kinds: Collection[str] = ("labels",)) -> Entry:
    """The first line of the table that takes this fit and these kinds of error."""
    classes, is_log = fit.training.labels.classes, fit.training.labels.are_logarithms
    for entry in TABLE:
        takes_fit = (entry.family, entry.several_classes, entry.log_label) == (fit.family, classes > 2, is_log)
        if takes_fit and entry.absorbs == isinstance(fit, AbsorbedFit) and set(kinds) <= set(entry.kinds):
            return entry
    if isinstance(fit, AbsorbedFit):
        raise InputError(
            f"An absorbed column is certified under label errors alone, or spurious rows alone. {_AS_CATEGORY}"
        )
    if is_log and fit.family == "ridge":
        raise InputError("Missing rows do not go with the logarithm of a label. Leave one of them out.")
    if fit.family != "ridge":
        raise InputError(
            f"A {fit.family} model is certified under label errors alone. Leave out the other kinds of error, "
            "or use the ridge model."
        )
    raise InputError(
        f"Errors beyond labels need two classes or amounts, and this model has {classes} classes. "
        "Fit one class against the rest, or use label errors alone."
    )


def with_method(entry: Entry, method: Method) -> Entry:
    """What is left of a line of the table where the errors are not counted."""
    if method.name != "verdicts":
        return entry
    kept = _ONE_SCORE - {Use.BEST_CASE} | {Use.VERDICTS, Use.CLUSTER, Use.PREPROCESSING, Use.SIMULATE}
    remedies = dict.fromkeys(Use, "Leave the method out.")
    return replace(entry, title="the method verdicts", uses=kept & set(entry.uses), remedies=remedies)


def prepare(fit: Fit, errors: Sequence[Allowed], method: Method, *uses: Use) -> Solver:
    """A solver for these errors and this method, which must also serve `uses`."""
    implied = {
        Use.DIRECTION: any(isinstance(each, AllowedLabels) and each.direction != "both" for each in errors),
        Use.BOX: method.name == "box",
        Use.VERDICTS: method.name == "verdicts",
        Use.FLOAT: method.arithmetic == "float",
        Use.RATIONAL: method.arithmetic == "rational",
        Use.PRECISION: method.precision is not None,
    }
    entry = entry_for(fit, [each.kind for each in errors])
    for each in (entry, with_method(entry, method)):
        each.require(*uses, *(use for use, is_implied in implied.items() if is_implied))
    return entry.prepare(fit, errors, method)
