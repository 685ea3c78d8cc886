"""What a guarantee holds fixed besides the training data: typed data, worded here and nowhere else."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from verifier.api.kernels import HELD_FIXED, kernel_settings
from verifier.core.arithmetic.numbers import Mask, Numbers
from verifier.core.kernel_ridge.kernel import Kernel
from verifier.tables.classes import Classes
from verifier.tables.fill import Fill
from verifier.tables.settings import setting_text
from verifier.tables.text import count, listing, printable, quote


@dataclass(frozen=True)
class Verified:
    """Which training rows are verified, and all labels as they were before any was corrected."""

    mask: Mask
    given: Classes | Numbers
    corrected: int


@dataclass(frozen=True)
class Formula:
    """What made an estimator's columns and labels from the user's variables."""

    text: str
    label: str | None
    """Its left side, unless that is a variable as it stands."""
    tied: tuple[str, ...]
    """The columns that cannot take a value of their own: they are worked out from a variable, or others from them."""


@dataclass(frozen=True)
class Estimator:
    """The other library's model, whose exact fit is what gets certified."""

    name: str
    steps: tuple[str, ...]
    """What may have learned from the training rows: a pipeline's preprocessing, or such terms of a formula."""
    held_fixed: tuple[str, ...]
    """What it learned from the labels besides its coefficients."""
    has_class_weights: bool
    opposite_class: str | None
    """The positive class, if that is the estimator's negative one."""
    difference: float | None
    """The most that its scores differ from the exact fit's; None after a refit with another penalty or other labels."""
    cause: str | None = None
    threshold: Fraction | None = None
    cutoff: Fraction | None = None
    """Where it changes its decision, if a wrapper says so: as a score, or as the positive class's probability."""
    intercept_scaling: float | None = None
    """The value of the constant column that stands for the intercept, if that is penalised."""
    weighs_classes: bool = False
    """Whether its class weights differ."""
    formula: Formula | None = None


@dataclass(frozen=True)
class Assumptions:
    tuned_ridge: Fraction | None = None
    verified: Verified | None = None
    estimator: Estimator | None = None
    fill: Fill | None = None
    is_detached: bool = False
    """Whether the model was loaded from a file, which does not hold its `estimator`."""
    kernel: Kernel | None = None
    absorbed: str | None = None
    """The feature whose levels have fixed effects."""

    @property
    def has_constant_column(self) -> bool:
        """Whether the first feature is no column of the user's, but stands for a penalised intercept."""
        return self.estimator is not None and self.estimator.intercept_scaling is not None

    @property
    def formula(self) -> Formula | None:
        return self.estimator.formula if self.estimator else None

    def sentences(self) -> list[str]:
        found = [HELD_FIXED] if self.kernel else []
        if self.tuned_ridge is not None:
            found.append(
                f"The ridge penalty {setting_text(self.tuned_ridge)} was picked on validation labels and is then held "
                "fixed: the guarantee does not cover how wrong labels, in training or validation, would have changed "
                "the pick."
            )
        if self.verified:
            found.append(_on_verified(self.verified))
        if self.fill:
            found.append(_on_fill(self.fill))
        return [*found, *(_on_estimator(self.estimator, self.is_detached) if self.estimator else ())]

    def settings(self) -> dict[str, Any]:
        """As plain JSON values."""
        found: dict[str, Any] = {"kernel": kernel_settings(self.kernel)} if self.kernel else {}
        if self.absorbed is not None:
            found["absorbed"] = self.absorbed
        if verified := self.verified:
            found |= {"verified_rows": int(verified.mask.sum()), "corrected_rows": verified.corrected}
        if sentences := self.sentences():
            found["assumptions"] = sentences
        if estimator := self.estimator:
            found["estimator"] = {
                "name": estimator.name,
                "steps": list(estimator.steps),
                "largest_difference": estimator.difference,
                "held_fixed": list(estimator.held_fixed),
                **({"formula": estimator.formula.text} if estimator.formula else {}),
            }
        return found


def _on_fill(fill: Fill) -> str:
    filled = fill.in_words(fill.blanks)
    return (
        f"Empty cells of features are filled, in training and in the decisions alike. In training: {filled or 'none'}. "
        "The medians and flags come from the training features alone, and are held fixed."
    )


def _on_verified(verified: Verified) -> str:
    total = int(verified.mask.sum())
    text = (
        f"{count(total, 'training label')} {'is' if total == 1 else 'are'} verified and cannot be wrong "
        f"({total - verified.corrected:,} confirmed, {verified.corrected:,} corrected). "
        "The whole budget applies to the other rows"
    )
    if not verified.corrected:
        return f"{text}."
    return f"{text}: the errors found are not deducted. Decisions are those of the fit to the corrected labels."


def _on_estimator(estimator: Estimator, is_detached: bool) -> Iterator[str]:
    for clause in estimator.held_fixed:
        yield f"Held fixed: {clause}. Wrong labels could change that too, and no verdict covers it."
    if estimator.weighs_classes:
        yield (
            "Every row keeps the class weight of its given label, even where that label is taken to be wrong. A refit "
            "with class_weight would give such a row the other class's weight, and is not covered. To try a witness, "
            "refit with the present weights as sample_weight, and without class_weight."
        )
    if estimator.intercept_scaling is not None:
        yield (
            "The solver liblinear penalises the intercept, so the exact fit has a constant column of "
            f"{estimator.intercept_scaling:g} in its place."
        )
    guarantee = f"The guarantee is for the exact fit of the {estimator.name}"
    if is_detached:
        yield (
            f"{guarantee} with the saved penalty and labels. The file does not hold the estimator, so its own "
            "decisions are not compared with these: rely on the decisions given here."
        )
    elif estimator.difference is None:
        yield (
            f"{guarantee} with this penalty and these labels, not for the estimator as it was given. Fit that again "
            "with them before relying on it."
        )
        if estimator.has_class_weights:
            yield "A row whose label was corrected keeps the class weight of its old label."
    else:
        differs = f"The estimator's own scores differ from it by up to {estimator.difference:.1e} on these rows."
        yield f"{guarantee}. {differs}" + (f" Likely cause: {estimator.cause}." if estimator.cause else "")
    if formula := estimator.formula:
        learned = f" What {listing(estimator.steps)} took from the training rows is held fixed." * bool(estimator.steps)
        yield f"The columns are those of the formula {printable(formula.text)}.{learned}"
        if formula.label is not None:
            yield f"The label is {quote(formula.label)}. Errors in it, scores and limits are all on that scale."
    elif estimator.steps:
        steps = listing(estimator.steps)
        yield f"The features are the output of the pipeline's preprocessing ({steps}), as it was fitted."
    if estimator.opposite_class is not None:
        yield (
            f"Scores have the opposite sign to the estimator's, since {quote(estimator.opposite_class)} is "
            "named as the positive class. The estimator gives that class a score of exactly 0, too."
        )
