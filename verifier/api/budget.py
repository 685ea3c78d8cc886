"""How many rows may be wrong: a count, a percentage, or all of them."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from fractions import Fraction
from numbers import Integral

from verifier.exceptions import InputError

LARGEST_BUDGET = 10**15

_PERCENTAGE = re.compile(r"(\d{1,30}\.?\d{0,30}|\.\d{1,30})\s*%", re.ASCII)


@dataclass(frozen=True)
class Budget:
    """A fixed count plus a share of the rows; one of the two is zero."""

    count: int = 0
    share: Fraction = Fraction(0)

    @classmethod
    def parse(cls, value: object, name: str = "The budget") -> Budget:
        text = value.strip().lower() if isinstance(value, str) else ""
        if text == "all":
            return cls(share=Fraction(1))
        if percentage := _PERCENTAGE.fullmatch(text):
            share = Fraction(percentage[1]) / 100
            if share > 1:
                raise InputError(f"{name} is {text}, more than all the rows. Give at most 100%.")
            return cls(share=share)
        count = int(text) if re.fullmatch(r"\d{1,30}", text, re.ASCII) else value
        if not isinstance(count, Integral) or isinstance(count, bool) or not 0 <= int(count) <= LARGEST_BUDGET:
            raise InputError(
                f"{name} is {value!r}. Give a whole number of rows such as 25, a percentage such as '1%' or "
                "'0.5%', or 'all'."
            )
        return cls(count=int(count))

    def rows(self, total: int) -> int:
        """A percentage is rounded down, exactly."""
        return self.count + math.floor(self.share * total)
