"""The boundary between exact numbers and floats. A float means the shortest decimal that prints it."""

import math
from decimal import Decimal
from fractions import Fraction


def decimal_of(value: float) -> Fraction:
    """The shortest decimal that prints a finite float."""
    return Fraction(Decimal(repr(float(value))))


def nearest_float(value: Fraction) -> float:
    """Correctly rounded; infinite beyond the range of a float64."""
    try:
        return value.numerator / value.denominator
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def float_upper(value: Fraction) -> float:
    """The nearest float that is not below the value, whether read as a float or as its shortest decimal (L11)."""
    bound = nearest_float(value)
    while bound == -math.inf or (bound < math.inf and min(Fraction(bound), decimal_of(bound)) < value):
        bound = math.nextafter(bound, math.inf)
    return bound


def float_lower(value: Fraction) -> float:
    """The nearest float that is not above the value, whether read as a float or as its shortest decimal (L11)."""
    return 0.0 - float_upper(-value)


def float_towards(start: Fraction, end: Fraction) -> float:
    """A float whose decimal is `end` or, failing that, lies between the two. `start` must be a float's decimal."""
    near = nearest_float(end)
    if math.isfinite(near) and decimal_of(near) == end:
        return near
    given = nearest_float(start)
    return max(given, float_lower(end)) if end > start else min(given, float_upper(end))
