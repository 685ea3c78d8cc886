"""Exact rates, and the threshold π that they are held to."""

from fractions import Fraction
from typing import SupportsInt

from verifier.exceptions import InputError
from verifier.tables.settings import share


def rate(count: SupportsInt, total: SupportsInt) -> Fraction | None:
    """`count / total`, or None where there is nothing to divide by. An undefined rate is never 0."""
    return Fraction(int(count), int(total)) if int(total) else None


def to_pi(pi: object) -> Fraction:
    """π as an exact fraction. A float means the shortest decimal that prints it; text may be 0.05, 5% or 1/20."""
    try:
        return share(pi if isinstance(pi, Fraction) else str(pi).replace(",", "."), "pi")
    except InputError:
        raise InputError(f"pi is {pi!r}. Give a change in accuracy from 0 to 1, such as 0.05, 5% or 1/20.") from None
