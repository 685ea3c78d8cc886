"""The share of randomly mislabelled datasets that change each decision: an estimate, never a verdict."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import betaincinv

from verifier.api.answer import Answer
from verifier.api.cautions import notebook_html
from verifier.api.records import bracket_last
from verifier.api.result import Result
from verifier.api.units import approx_limits
from verifier.core.arithmetic.numbers import Floats, Indices
from verifier.exceptions import InputError
from verifier.parallel import Progress
from verifier.planning.arguments import decisions_of
from verifier.planning.influence import ApproxInfluence
from verifier.planning.random_errors import RandomErrors
from verifier.solvers import Use
from verifier.tables.settings import Setting, setting_text, share, whole_number
from verifier.tables.text import count, quote

MOST_SAMPLES = 1_000_000
LARGEST_SEED = 2**53
COLUMNS = ("estimated_change_rate", "estimated_change_lower", "estimated_change_upper")

_SAMPLES_AT_ONCE = 250
_BLOCK_CELLS = 1 << 18


class Simulation:
    """How often random label errors changed each decision. Made by `simulate`.

    Attributes:
        result: The worst case, as it was given.
        settings: The random model, the number of datasets, the seed and the confidence. `statement` has them in words.
        estimates: One row a decision: the share of datasets that changed it, and the ends of its Clopper-Pearson
            interval. They are NaN where the result has no decision.
    """

    def __init__(self, result: Result, estimates: pd.DataFrame, settings: dict[str, Any]) -> None:
        self.result, self.estimates, self.settings = result, estimates, settings

    def to_frame(self) -> pd.DataFrame:
        """The result's columns, unchanged, with the three of `estimates` before the bracket."""
        return bracket_last(self.result.to_frame().join(self.estimates))

    def __repr__(self) -> str:
        return f"<Simulation: {self._headline()}>"

    def _repr_html_(self) -> str:
        frame = self.to_frame().sort_values(COLUMNS[0], ascending=False, kind="stable").head(10)
        table = frame[["id", "verdict", *COLUMNS]].to_html(float_format="{:.1%}".format, na_rep="")
        return notebook_html({}, f"Estimate: {self._headline()}", table, [self.settings["statement"]])

    def _headline(self) -> str:
        total = count(len(self.result), "decision")
        return f"a random dataset changes {self.estimates[COLUMNS[0]].sum():,.1f} of {total} on average"


def simulate(
    result: Result,
    rate: object = None,
    *,
    samples: int = 2_000,
    seed: int = 0,
    confidence: Setting = "95%",
    progress: Progress | None = None,
) -> Simulation:
    """Estimate the share of datasets with random label errors that change each decision of a result.

    Which labels may be wrong, and which way, is as in the result's `LabelErrors`. A wrong class is any other with equal
    chance, and a wrong amount is uniform over its interval.

    Args:
        rate: The chance that each such label is wrong, independently and whatever the budget: such as "1%" or 0.01,
            or one chance for each training row. By default, as many labels as the budget allows are wrong instead.
        samples: How many datasets to draw. With one seed they are the same whichever decisions are asked about.
        confidence: Of each decision's own interval.
    """
    answer = decisions_of(result, "A random estimate")
    samples, seed, level = checked_sampling(samples, seed, confidence)
    question, bounds, influence = answer.question, answer.bounds, ApproxInfluence(answer, Use.SIMULATE)
    errors = RandomErrors(answer, influence, rate)
    places = np.flatnonzero(np.isfinite(bounds.score) & ((bounds.decision >= 0) | (question.rule.kind == "epsilon")))
    distinct = question.queries[places].distinct()
    changed = _test_of_change(answer, influence, places[distinct.first])
    random, hits = np.random.default_rng(seed), np.zeros(len(distinct.first), dtype=np.int64)
    for done in range(0, samples, _SAMPLES_AT_ONCE):
        shifts = np.array([errors.draw(random) for _ in range(min(_SAMPLES_AT_ONCE, samples - done))])
        step = max(1, _BLOCK_CELLS // (shifts.shape[0] * shifts.shape[1]))
        for start in range(0, len(hits), step):
            hits[start : start + step] += changed(slice(start, start + step), shifts).sum(axis=0)
        if progress is not None:
            progress(done + len(shifts), samples)
    estimates = np.full((len(result), len(COLUMNS)), np.nan)
    estimates[places] = _with_interval(hits, samples, float(level))[distinct.set_of]
    statement = (
        f"{errors.statement} Estimated in float64 from {count(samples, 'dataset')} (seed {seed}), with a "
        f"{setting_text(100 * level)}% confidence interval for each decision on its own. It proves nothing."
    )
    sampling = {"samples": samples, "seed": seed, "confidence": setting_text(level), "statement": statement}
    return Simulation(result, pd.DataFrame(estimates, columns=list(COLUMNS)), errors.settings | sampling)


def checked_sampling(samples: object = 1, seed: object = 0, confidence: object = "95%") -> tuple[int, int, Fraction]:
    level = share(confidence, "The confidence")
    if not 0 < level < 1:
        raise InputError(f"The confidence is {quote(confidence)}. Give more than 0% and less than 100%, such as '95%'.")
    samples = whole_number(samples, "The number of samples", 1, MOST_SAMPLES)
    return samples, whole_number(seed, "The seed", 0, LARGEST_SEED), level


def _test_of_change(
    answer: Answer, influence: ApproxInfluence, places: Indices
) -> Callable[[slice, Floats], NDArray[np.bool_]]:
    """For a block of these decisions and samples × scores × columns of shifts: samples × decisions, true if changed."""
    question, bounds = answer.question, answer.bounds
    points, decisions = influence.whiten(question.queries[places]), bounds.decision[places]
    if answer.entry.several_classes:
        scores = influence.class_scores(points).T
        leads = np.maximum(scores[decisions, np.arange(len(places))] - scores, 0)
        by_rival = influence.limits(leads, np.arange(len(scores))[:, None] < decisions)

        def overtaken(block: slice, shifts: Floats) -> NDArray[np.bool_]:
            moved = shifts @ points[block].T
            winners = moved[:, decisions[block], np.arange(moved.shape[2])]
            return np.asarray((moved - winners[:, None] > by_rival[:, block]).any(axis=1))

        return overtaken
    value = approx_limits(question.rule, question.queries[places], bounds.score[places])
    if question.rule.kind == "epsilon":
        radii = influence.limits(value, False)
        return lambda block, shifts: np.abs(shifts[:, 0] @ points[block].T) > radii[block]
    limits = influence.limits(np.abs(bounds.score[places] - value), decisions == 1)
    points[decisions == 1] *= -1
    return lambda block, shifts: shifts[:, 0] @ points[block].T > limits[block]


def _with_interval(hits: Indices, samples: int, level: float) -> Floats:
    """Each share, with the ends of Clopper and Pearson's interval, which covers at least as often as it says."""
    counts, which = np.unique(hits, return_inverse=True)
    tail = (1 - level) / 2
    lower = np.where(counts > 0, betaincinv(np.maximum(counts, 1), samples - counts + 1, tail), 0.0)
    upper = np.where(counts < samples, 1 - betaincinv(np.maximum(samples - counts, 1), counts + 1, tail), 1.0)
    return np.asarray(np.column_stack([counts / samples, lower, upper])[which])
