"""A cut-off on the probability, as a threshold on the log-odds (docs/proofs/logistic-fit.md)."""

from fractions import Fraction

import numpy as np

from verifier.core.arithmetic.elementary import enclose_logit
from verifier.core.rules import Rule


def cutoff_rule(cutoff: Fraction) -> Rule:  # F3
    """For a probability strictly between 0 and 1."""
    threshold = enclose_logit(cutoff)
    return Rule("threshold", Fraction(np.nan_to_num(threshold.mid[0])), cutoff, float(threshold.radius[0]))
