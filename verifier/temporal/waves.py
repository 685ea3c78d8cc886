"""Gathers scattered visits into waves: by calendar period, by windows of one length, or to the nearest planned time."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verifier.exceptions import InputError
from verifier.tables.categories import plain_number

# NumPy's unit for each calendar period. Its quarters count from January 1970, so they are the calendar's.
PERIODS = {"day": "D", "month": "M", "quarter": "3M", "year": "Y"}


@dataclass(frozen=True, eq=False)
class Waves:
    """At most one field is set. With neither, each time is its own wave."""

    period: str | float | None = None
    planned: NDArray[Any] | None = None  # in rising order

    def __bool__(self) -> bool:
        return self.period is not None or self.planned is not None

    def gather(self, instants: NDArray[Any]) -> NDArray[Any]:
        """The wave of each instant. One that is halfway between two planned times joins the earlier."""
        if self.planned is not None:
            halfway = self.planned[:-1] + np.diff(self.planned) / 2
            return np.asarray(self.planned[np.searchsorted(halfway, instants)])
        if self.period is None:
            return instants
        if isinstance(self.period, float):
            # Rounding keeps 0.3 out of the window that ends at 3 × 0.1.
            return np.asarray(np.round(np.floor(np.round(instants / self.period, 9)) * self.period, 9))
        return instants.astype(f"datetime64[{PERIODS[self.period]}]").astype("datetime64[us]")


def to_period(period: object) -> str | float | None:
    """A calendar period's name, or the length of a window of numbered times."""
    if period is None:
        return None
    text = str(period).strip().lower()
    if text in PERIODS:
        return text
    if (length := plain_number(text)) is None or not 1e-6 <= length <= 1e15:
        raise InputError(f"period is {period!r}. Choose from {', '.join(PERIODS)}, or give a length such as 30.")
    return float(length)
