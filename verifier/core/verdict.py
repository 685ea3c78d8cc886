"""The one rule that turns bounds into verdicts, for every model and every kind of error."""

import numpy as np
from numpy.typing import NDArray

from verifier.core.arithmetic.numbers import Indices

VERDICTS = ("robust", "fragile", "unknown")
ROBUST, FRAGILE, UNKNOWN = range(3)


def verdicts(fewest_lower: Indices, fewest_upper: Indices, budget: int) -> NDArray[np.int8]:
    """Robust if it is proved to take more errors than the budget; fragile if some within the budget suffice."""
    found = np.full(len(fewest_lower), UNKNOWN, dtype=np.int8)
    found[fewest_lower > budget] = ROBUST
    found[fewest_upper <= budget] = FRAGILE
    return found
