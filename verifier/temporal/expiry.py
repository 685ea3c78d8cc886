"""When decisions expire: at what label age are enough labels expected to be stale to change a decision?"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from verifier.api.result import Result, answer_of
from verifier.exceptions import InputError
from verifier.solvers import Use
from verifier.temporal.audit import Audit
from verifier.temporal.pairs import Share
from verifier.temporal.stored import fields_of, load_document


@dataclass(frozen=True)
class StaleCurve:
    """The stale share at each observed age above 0, in rising order of age. There is at least one."""

    label: str
    unit: str
    ages: tuple[int | float, ...]
    shares: tuple[Fraction, ...]
    wrong_at_first: Fraction
    fewest_labels: int = 0  # behind any one of the shares

    def expected(self, labels: int) -> list[Fraction]:
        return [share * labels for share in self.shares]


def expiry(result: Result, audit: Audit | Mapping[str, Any] | str | PathLike[str]) -> pd.DataFrame:
    """For each decision, the first observed label age at which the expected number of stale labels reaches its
    `fewest_errors`. `audit` is an `Audit`, its `to_dict()`, or the path of its JSON.

    These are estimates: they suppose that the eligible training labels age like the panel's. The columns are `id`,
    `estimated_expiry_age`, `estimated_lasts_to_age` (the observed age before it) and `estimated_expiry_status`:
    "reached", "not reached" within the observed ages, "never" or "unknown".

    Under logistic regression a decision lasts while the stale labels are below the lower end of its bracket, and has
    expired once they reach the upper end.
    """
    answer_of(result).entry.require(Use.EXPIRY)
    frame = result.to_frame()
    return frame[["id"]].join(expiry_columns(frame, result.settings["eligible_rows"], stale_curve(audit)))


def expiry_columns(frame: pd.DataFrame, eligible: int, curve: StaleCurve) -> pd.DataFrame:
    # A whole number is reached exactly when the floor reaches it. The share may fall again; the first crossing counts.
    reached = list(accumulate(map(math.floor, curve.expected(eligible)), max))
    status = frame["fewest_errors_status"].to_numpy(dtype=object)
    ends = ("fewest_errors_lower", "fewest_errors_upper") if "probability" in frame else ("fewest_errors",) * 2
    lower, upper = (frame[name].to_numpy(dtype=np.int64, na_value=0) for name in ends)
    lasts, expires = np.searchsorted(reached, lower), np.searchsorted(reached, upper)
    has_expired, outlasts = (upper > 0) & (expires < len(reached)), (lower > 0) & (lasts == len(reached))
    ages = pd.Series([0, *curve.ages, None], dtype=object).convert_dtypes().array
    return pd.DataFrame(
        {
            "estimated_lasts_to_age": ages.take(np.where(lower > 0, lasts, -1)),
            "estimated_expiry_age": ages.take(np.where(has_expired, expires + 1, -1)),
            "estimated_expiry_status": np.where(has_expired, "reached", np.where(outlasts, "not reached", status)),
        },
        index=frame.index,
    )


def stale_curve(audit: Audit | Mapping[str, Any] | str | PathLike[str]) -> StaleCurve:
    document, name = load_document(audit.to_dict() if isinstance(audit, Audit) else audit, "audit")
    with fields_of(name, "audit"):
        estimates = document["estimates"]
        bands = [(_age(band["age"]), _share(band["stale"]), _share(band["wrong"])) for band in estimates["by_age"]]
        if [age for age, _, _ in bands] != sorted({age for age, _, _ in bands}):
            raise ValueError("the ages do not rise")
        label, unit = str(document["settings"]["label"]), str(estimates["age_unit"])
    points = [(age, stale.rate, stale.total) for age, stale, _ in bands if age > 0 and stale.total]
    if not points:
        raise InputError(
            f"{name} follows no label to a later time, so it says nothing of ageing. Audit a longer panel."
        )
    ages, shares, totals = zip(*points, strict=True)
    wrong_at_first = (bands[0][0] == 0 and bands[0][2].rate) or Fraction(0)
    return StaleCurve(label, unit, ages, shares, wrong_at_first, min(totals))


def _age(age: Any) -> int | float:
    if isinstance(age, bool) or not isinstance(age, int | float) or not 0 <= age < 2**54:
        raise ValueError("an age is not a number from 0 up")
    return age


def _share(share: Any) -> Share:
    count, total = share["count"], share["total"]
    if type(count) is not int or type(total) is not int or not 0 <= count <= total:
        raise ValueError("a count is not a whole number within its total")
    return Share(count, total)
