"""Exact rates, and the threshold π that they are held to."""

import re
from decimal import Decimal
from fractions import Fraction
from numbers import Integral
from typing import SupportsInt

from verifier.exceptions import InputError

_SHARE = re.compile(r"(\d{1,40}/\d{1,40}|(?:\d{1,40}\.?\d{0,40}|\.\d{1,40})(?:e[-+]?\d{1,3})?)\s*(%?)", re.ASCII)


def rate(count: SupportsInt, total: SupportsInt) -> Fraction | None:
    """`count / total`, or None where there is nothing to divide by. An undefined rate is never 0."""
    return Fraction(int(count), int(total)) if int(total) else None


def to_pi(pi: object) -> Fraction:
    """π as an exact fraction. A float means the shortest decimal that prints it; text may be 0.05, 5% or 1/20."""
    value = None
    if isinstance(pi, Fraction):
        value = pi
    elif match := _SHARE.fullmatch(str(pi).strip().lower().replace(",", ".")):
        number, percent = match.groups()
        if not re.search(r"/0+$", number):
            value = Fraction(number if "/" in number else Decimal(number)) / (100 if percent else 1)
    if value is None or not 0 <= value <= 1:
        raise InputError(f"pi is {pi!r}. Give a change in accuracy from 0 to 1, such as 0.05, 5% or 1/20.")
    return value


def whole_number(value: object, what: str, least: int, most: int | None = None) -> int:
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if least <= number and (most is None or number <= most):
            return number
    span = f"of at least {least}" if most is None else f"from {least} to {most:,}"
    raise InputError(f"{what} is {value!r}. Give a whole number {span}.")
