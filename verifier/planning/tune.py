"""Accuracy against robustness over the ridge penalty, on validation data."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from verifier.api.cautions import cautioned, cautions_in, notebook_html, with_cautions
from verifier.api.errors import LabelErrors
from verifier.api.fitted import Fitted
from verifier.api.model import Model, fitted_of
from verifier.api.per_row import Rows
from verifier.api.result import Result, answer_of
from verifier.core.arithmetic.exact import nearest_float
from verifier.core.solver import Arithmetic
from verifier.exceptions import InputError
from verifier.parallel import Progress
from verifier.planning.arguments import label_errors_for, records, stage
from verifier.planning.curve import Line
from verifier.solvers import Use
from verifier.tables.categories import distinct
from verifier.tables.classes import class_places
from verifier.tables.numbers import row_place, to_vector
from verifier.tables.settings import Setting, setting_text, share, to_fraction
from verifier.tables.text import quote

MOST_RIDGES = 200
_REFINEMENTS = 4


@dataclass(frozen=True)
class Trial:
    """One penalty on the validation rows."""

    ridge: Fraction
    error: Fraction | None
    """The share of wrong decisions, or the root mean squared error; None if some score is undetermined."""
    robust: int
    line: Line
    one_outcome: bool
    """Whether every row gets the same decision."""


class Trials:
    """Penalties in rising order, and the choice among them."""

    def __init__(self, trials: Iterable[Trial], *, relative: bool) -> None:
        """A `relative` loss is a share of the least error, and any other is a difference."""
        self.all = sorted(trials, key=lambda trial: trial.ridge)
        errors = [trial.error for trial in self.all if trial.error is not None]
        if not errors:
            raise InputError("The training data does not determine the validation scores. Give a penalty above 0.")
        self._least, self._relative = min(errors), relative

    def loss(self, trial: Trial) -> Fraction | float:
        if trial.error is None:
            return math.nan
        extra = trial.error - self._least
        if not self._relative or not extra:
            return extra
        return extra / self._least if self._least else math.inf

    def best_within(self, loss: Fraction) -> Trial:
        """The most robust; among equals the most accurate, and then the smallest penalty."""
        allowed = (trial for trial in self.all if self.loss(trial) <= loss)
        return min(allowed, key=lambda trial: (-trial.robust, self.loss(trial), trial.ridge))


class Tuning:
    """Accuracy and robustness for each penalty tried. Made by `tune`, and drawn by `plot`.

    Attributes:
        ridge: The penalty picked, as a Fraction.
        model: The model at that penalty. Its results say that the penalty is held fixed.
        settings: What was assumed, as in the JSON output.
        notes: Sentences that a reader of the result should know.
    """

    def __init__(self, trials: Trials, model: Model, settings: dict[str, Any], notes: Iterable[str]) -> None:
        self._trials = trials
        self.ridge: Fraction = model.ridge
        self.model, self.settings, self.notes = model, settings, tuple(dict.fromkeys(notes))

    def to_frame(self) -> pd.DataFrame:
        """One row a penalty: ridge, accuracy (rmse for amounts), loss, decisions, robust, rate and chosen."""
        trials, is_amount = self._trials.all, self.model.classes is None
        measured = [math.nan if t.error is None else float(t.error if is_amount else 1 - t.error) for t in trials]
        decisions = len(trials[0].line.least)
        return pd.DataFrame(
            {
                "ridge": [nearest_float(trial.ridge) for trial in trials],
                "rmse" if is_amount else "accuracy": measured,
                "loss": [float(self._trials.loss(trial)) for trial in trials],
                "decisions": decisions,
                "robust": [trial.robust for trial in trials],
                "rate": [trial.robust / decisions for trial in trials],
                "chosen": [trial.ridge == self.ridge for trial in trials],
            }
        )

    def to_dict(self) -> dict[str, Any]:
        """What `verifier tune --format json` prints."""
        ridges = records(self.to_frame().replace(math.inf, math.nan))
        return {"schema": 1, "settings": self.settings, "ridge": setting_text(self.ridge), "ridges": ridges}

    def __repr__(self) -> str:
        headline = f"ridge {setting_text(self.ridge)}, of {len(self._trials.all):,} tried"
        return f"<Tuning: {cautioned(self.settings, headline)}>"

    def _repr_html_(self) -> str:
        table = self.to_frame().to_html(index=False, float_format="{:.6g}".format)
        return notebook_html(self.settings, f"Ridge penalty {setting_text(self.ridge)}", table, self.notes)


def tune(
    model: Model,
    X: object,
    y: object,
    errors: LabelErrors,
    *,
    max_loss: Setting = "0.5%",
    ridges: Iterable[Setting] | None = None,
    epsilon: Setting | None = None,
    threshold: Setting | None = None,
    cutoff: Setting | None = None,
    arithmetic: Arithmetic = "auto",
    precision: int | None = None,
    progress: Progress | None = None,
) -> Tuning:
    """Pick the ridge penalty that makes the most validation decisions robust, within a stated loss of accuracy.

    The penalty is picked on labels and then held fixed: later guarantees do not cover how wrong labels would have
    changed the pick.

    Args:
        model: Gives the training data and every setting but the penalty.
        X: The validation rows, which should not be training rows.
        y: Their labels.
        max_loss: Against the best penalty tried. For classes "0.5%" or 0.005 is half a point of accuracy; for amounts
            it is a rise of that share in the root mean squared error.
        ridges: The penalties to try; by default 0.01 to ten times the rows, and a few more near the pick.

    The other arguments are those of `Model.certify`.
    """
    fitted = fitted_of(model)
    errors = label_errors_for(Use.TUNE, fitted, errors)
    allowed_loss = share(max_loss, "The largest loss")
    planned = _default_ridges(fitted) if ridges is None else _given_ridges(ridges)
    error_of = _measure(fitted, X, y)
    tried: list[Trial] = []
    steps = len(planned) + _REFINEMENTS * (ridges is None)

    def certify(refitted: Model) -> Result:
        asked: dict[str, Any] = {"epsilon": epsilon, "threshold": threshold, "cutoff": cutoff, "precision": precision}
        watcher = stage(progress, len(tried), steps + 1)
        return refitted.certify(X, errors, arithmetic=arithmetic, progress=watcher, **asked)

    def attempt(ridge: Fraction) -> None:
        result = certify(Model(fitted.refitted(ridge=ridge)))
        bounds = answer_of(result).bounds
        line = Line(setting_text(ridge), "exact", None, np.sort(bounds.fewest_lower), np.sort(bounds.fewest_upper))
        one_outcome = np.unique(bounds.decision[bounds.decision >= 0]).size == 1 and len(result) > 1
        tried.append(Trial(ridge, error_of(result), result.summary["robust"], line, one_outcome))

    for ridge in planned:
        attempt(ridge)
    while True:
        trials = Trials(tried, relative=model.classes is None)
        chosen = trials.best_within(allowed_loss)
        if len(tried) == steps or (finer := _next_above(chosen, trials)) is None:
            break
        attempt(finer)
    tuned = Model(fitted.refitted(ridge=chosen.ridge).assuming(tuned_ridge=chosen.ridge))
    picked = certify(tuned)
    settings = with_cautions(picked.settings | {"max_loss": setting_text(allowed_loss)}, cautions_in(picked.settings))
    return Tuning(trials, tuned, settings, [*picked.notes, *_warnings(chosen, trials)])


def _measure(fitted: Fitted, X: object, y: object) -> Callable[[Result], Fraction | None]:
    """A result's error on the validation labels. A missing decision is wrong; an unseen category has no amount."""
    encoded = fitted.encode(X)
    rows = Rows.of(X, len(encoded.numbers.values), "validation rows")
    seen = np.ones(rows.count, dtype=bool)
    seen[list(encoded.unseen)] = False
    if not seen.any():
        raise InputError("There is no validation row that the model can score. Give some, with known categories.")
    rows.check(y, "y")
    truth: NDArray[Any]
    if fitted.classes is not None:
        codes, values = distinct(to_vector(y, "y"), row_place("y"))
        truth = class_places(fitted.classes, values, lambda code: row_place("y")(int((codes == code).argmax())))[codes]
        return lambda result: Fraction(int((answer_of(result).bounds.decision != truth).sum()), rows.count)
    truth = rows.numbers(y, "y").values

    def root_mean_square(result: Result) -> Fraction | None:
        error = math.hypot(*(answer_of(result).shown.score - truth)[seen].tolist()) / math.sqrt(seen.sum())
        return Fraction(error) if math.isfinite(error) else None

    return root_mean_square


def _default_ridges(fitted: Fitted) -> list[Fraction]:
    """Half decades. A penalty is on the scale of the weights, so the grid follows their mean."""
    mean = float(np.average(fitted.fit.training.weights.values, weights=fitted.fit.training.counts))
    first = round(math.log10(mean)) - 2
    grid = (digit * Fraction(10) ** power for power in range(first, first + 14) for digit in (1, 3))
    return sorted({fitted.fit.ridge, *(ridge for ridge in grid if ridge <= 10 * mean * fitted.rows.count)})


def _given_ridges(ridges: Iterable[Setting]) -> list[Fraction]:
    if isinstance(ridges, str) or not isinstance(ridges, Iterable):
        raise InputError(f"ridges is {quote(ridges)}. Give a list, such as [1, 10, 100].")
    listed = sorted({to_fraction(ridge, "One of the ridge penalties") for ridge in ridges})
    if not 0 < len(listed) <= MOST_RIDGES:
        raise InputError(f"There are {len(listed):,} ridge penalties. Give from 1 to {MOST_RIDGES}.")
    if listed[0] < 0:
        raise InputError(f"One of the ridge penalties is {setting_text(listed[0])}. Give 0 or more.")
    return listed


def _next_above(chosen: Trial, trials: Trials) -> Fraction | None:
    """A round penalty between the pick and the next one tried, where the loss of accuracy usually passes its limit."""
    larger = [trial.ridge for trial in trials.all if trial.ridge > chosen.ridge]
    if not larger or not chosen.ridge:
        return None
    between = Fraction(f"{math.sqrt(chosen.ridge) * math.sqrt(larger[0]):.2g}")
    return between if chosen.ridge < between < larger[0] else None


def _warnings(chosen: Trial, trials: Trials) -> Sequence[str]:
    if chosen.one_outcome:
        return ["At this penalty every validation row gets the same decision, which is robust but tells nobody apart."]
    if chosen is trials.all[-1] and len(trials.all) > 1:
        return ["The pick is the largest penalty tried. Try larger ones, or standardise columns of large numbers."]
    return []


def trials_of(tuning: Tuning) -> Trials:
    """For drawing."""
    return tuning._trials
