"""Tells when a question allows so little that "robust" is no news. It takes plain arrays and numbers.

A caution is a sentence for the reader. None alters a verdict, so the arithmetic here is approximate.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.special import expit

from verifier.core.arithmetic.numbers import Floats, Mask

OFF_SCALE = 200
"""A size is off the scale of some values if it is this many times below their spread, or above their range."""


def why_no_budget(budget: int, given: object, rows: int) -> str | None:
    """A clause, if the budget allows nothing. `given` is the budget as the user wrote it, if that is known."""
    if budget:
        return None
    if isinstance(given, str) and "%" in given:
        return f"a budget of {given.strip()} of {rows:,} rows rounds down to 0"
    return "the budget comes to 0 rows"


def why_no_rows(limits: Iterable[tuple[Mask, str]]) -> str | None:
    """The clause of the first limit that, with those before it, leaves no row. Each mask marks the rows that pass."""
    left: Mask | bool = True
    for passes, clause in limits:
        left = passes & left
        if not left.any():
            return clause
    return None


def untested(obstacles: Sequence[tuple[str, str | None]]) -> list[str]:
    """For each kind of error: what it rules out if it is empty, such as "no label may be wrong", and why it is."""
    opening = "Nothing was tested" if all(why for _, why in obstacles) else "Part of the question is empty"
    return [f"{opening}: {ruled_out}, because {why}." for ruled_out, why in obstacles if why]


def on_delta(largest: float, values: Floats, what: str) -> list[str]:
    """`largest` is the largest step that any row may take, and `what` names the values, as in "the labels"."""
    spread, width = _spread(values), _width(values)
    if 0 < largest < spread / OFF_SCALE:
        return [
            f"The delta is tiny: at most {_rounded(largest)}, against a spread of {_rounded(spread)} in {what}. "
            "It is in their own units, not a percentage, and errors this small change little."
        ]
    if 0 < width * OFF_SCALE < largest:
        return [f"The delta is huge: {_rounded(largest)}, against a whole range of {_rounded(width)} in {what}."]
    return []


def on_label_delta(largest: float, labels: Floats) -> list[str]:
    """Also catches a share. Logarithms and rates, for which a delta below 1 is natural, have a spread below 4."""
    cautions, spread = on_delta(largest, labels, "the labels"), _spread(labels)
    if cautions or not (0 < largest < 1 and spread > max(4, 20 * largest)):
        return cautions
    return [
        f"The delta looks like a share: at most {_rounded(largest)}, against a spread of {_rounded(spread)} in the "
        f"labels. It is in their own units, and does not mean {_rounded(100 * largest)}%."
    ]


def on_epsilon(epsilon: float, labels: Floats) -> list[str]:
    spread, width = _spread(labels), _width(labels)
    if 0 < width < epsilon:
        return [
            f"Epsilon is huge: {_rounded(epsilon)}, against a whole range of {_rounded(width)} in the labels. "
            "It is in their own units, and a prediction could cross that range and still count as robust."
        ]
    if 0 < epsilon < spread / OFF_SCALE**2:
        return [
            f"Epsilon is tiny: {_rounded(epsilon)}, against a spread of {_rounded(spread)} in the labels. "
            "It is in their own units, not a percentage."
        ]
    return []


def on_threshold(threshold: float, fitted: Floats, scores: Floats, *, log_odds: bool = False) -> list[str]:
    """For `scores` of which none is fragile. `fitted` has the scores of the training rows."""
    scores = scores[~np.isnan(scores)]
    if not len(scores) or not np.isfinite(fitted).all():
        return []
    low, high = float(fitted.min()), float(fitted.max())
    if min(low, scores.min()) <= threshold <= max(high, scores.max()):
        return []
    if log_odds:
        cutoff, least, most = map(_percent, expit([threshold, low, high]))
        return [
            f"No probability crosses the cut-off of {cutoff}, so every case gets the same decision. "
            f"The training rows have from {least} to {most}."
        ]
    return [
        f"No score reaches the threshold of {_rounded(threshold)}, so every case gets the same decision. "
        f"The training rows score from {_rounded(low)} to {_rounded(high)}."
    ]


def on_own_thresholds(thresholds: Floats, scores: Floats) -> list[str]:
    """For `scores` of which none is fragile, each with a threshold of its own."""
    thresholds, scores = thresholds[~np.isnan(scores)], scores[~np.isnan(scores)]
    if len(scores) < 2 or not (thresholds.min() > scores.max() or thresholds.max() < scores.min()):
        return []
    return [
        f"The thresholds, from {_rounded(thresholds.min())} to {_rounded(thresholds.max())}, do not overlap the "
        f"scores, from {_rounded(scores.min())} to {_rounded(scores.max())}, so every case gets the same decision. "
        "See that both are in the same units."
    ]


def on_thresholds_as_cutoffs(thresholds: Floats) -> list[str]:
    """For two classes under ridge, each decision with a threshold of its own."""
    if not len(thresholds) or not ((thresholds > 0) & (thresholds < 1)).all():
        return []
    return ["The thresholds are scores from -1 to +1, not probabilities. For a probability p, give 2p - 1."]


def on_threshold_as_cutoff(threshold: float, *, log_odds: bool) -> list[str]:
    """For two classes, whose scores are log-odds or on the scale from −1 to +1."""
    if not 0 < threshold < 1:
        return []
    scale, means = ("log-odds", expit(threshold)) if log_odds else ("a score from -1 to +1", (threshold + 1) / 2)
    meant = _percent(threshold)
    return [
        f"The threshold of {_rounded(threshold)} is {'in ' * log_odds}{scale}, so it is a cut-off of "
        f"{_percent(means)}, not of {meant}. If you meant {meant}, give --cutoff {meant} (cutoff=) in its place."
    ]


def on_cutoff_class(cutoff: float, rate: float, negative: str, positive: str) -> list[str]:
    """For a positive class that only sorted order chose, and that the share `rate` of the training rows have."""
    if (cutoff - 0.5) * (rate - 0.5) >= 0 or abs(cutoff - rate) < 0.3:
        return []
    return [
        f"The cut-off of {_percent(cutoff)} is for {positive}, which {_percent(rate)} of the training rows are. "
        f"If you meant {negative}, name it with --positive (positive=)."
    ]


def on_added_weight(weight: float, weights: Floats) -> list[str]:
    """`weight` is that of a missing row, and `weights` are the training rows' positive ones."""
    typical = float(np.median(weights))
    if weight * OFF_SCALE >= typical:
        return []
    return [f"The missing rows' weight is tiny: {_rounded(weight)}, against a median of {_rounded(typical)}."]


def _spread(values: Floats) -> float:
    """The interquartile range, which outliers do not inflate. Where most values are equal, the standard deviation."""
    low, high = np.percentile(values, [25, 75])
    return float(high - low) or (float(values.std()) if _width(values) else 0.0)


def _width(values: Floats) -> float:
    return float(np.ptp(values))


def _percent(share: float) -> str:
    return f"{100 * share:.4g}%"


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e15 else f"{value + 0.0:.4g}"
