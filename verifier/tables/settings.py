"""A number among the settings, read exactly from what a user types, and written back."""

import math
import re
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Rational

import numpy as np
from flint import fmpq

from verifier.core.arithmetic.exact import decimal_of, nearest_float
from verifier.exceptions import InputError
from verifier.tables.text import quote

Setting = int | float | str | Fraction | Decimal
"""A number as a user may give it, including text such as "1/3" or "1e-3"."""

# Bounded, so that "1e999999999" is refused before anything that large is built.
_NUMBER = re.compile(r"[+-]?(\d{1,400}/\d{1,400}|(\d{1,400}\.?\d{0,400}|\.\d{1,400})(e[+-]?\d{1,3})?)", re.I | re.A)


def to_fraction(value: object, name: str) -> Fraction:
    """Read a setting exactly. It must be finite and within the range of a float64."""
    number: Fraction | None = None
    if isinstance(value, Rational) and not isinstance(value, bool):
        number = Fraction(int(value.numerator), int(value.denominator))
    elif isinstance(value, float | np.floating) and math.isfinite(value):
        number = decimal_of(float(value))
    elif isinstance(value, str | Decimal) and _NUMBER.fullmatch(text := str(value).strip()):
        number = None if re.search(r"/0+$", text) else Fraction(text)
    if number is None:
        raise InputError(f"{name} is {value!r}, which is not a finite number; write it like 2, 0.5, 1e-3 or 1/3")
    if math.isinf(nearest_float(number)):
        raise InputError(f"{name} is beyond 1.8e308, the largest number supported; use larger units")
    return number


def percentage(value: object, name: str) -> Fraction | None:
    """The share that text such as "2%" stands for; None for anything without a percent sign."""
    found = re.fullmatch(r"(.*)%\s*", value) if isinstance(value, str) else None
    return to_fraction(found[1], name) / 100 if found else None


def percentage_text(share: Fraction) -> str:
    return f"{setting_text(100 * share)}%"


def share(value: object, name: str) -> Fraction:
    """A number from 0 to 1, or a percentage such as "2%"."""
    number = percentage(value, name)
    number = to_fraction(value, name) if number is None else number
    if not 0 <= number <= 1:
        raise InputError(f"{name} is {quote(value)}. Give a percentage such as '2%', or a number from 0 to 1.")
    return number


def whole_number(value: object, what: str, least: int, most: float = math.inf) -> int:
    if isinstance(value, Integral) and not isinstance(value, bool) and least <= int(value) <= most:
        return int(value)
    span = f"of at least {least}" if most == math.inf else f"from {least} to {most:,}"
    raise InputError(f"{what} is {value!r}. Give a whole number {span}.")


def fraction_text(value: Fraction) -> str:
    """Like str(value), without Python's limit on the number of digits."""
    return str(fmpq(value.numerator, value.denominator))


def setting_text(value: Fraction) -> str:
    """A setting as a user would type it: "4.4" where a short decimal is exact, otherwise "1/3"."""
    near = nearest_float(value)
    if math.isfinite(near) and decimal_of(near) == value:
        return repr(near).removesuffix(".0")
    return fraction_text(value)
