"""What each kind of proof is given, and what it hands back to the writer."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from verifier.api.answer import Answer
from verifier.certificate.cells import Json
from verifier.certificate.checker.reading import MAX_EXPONENT
from verifier.certificate.checker.setting import Setting
from verifier.core.arithmetic.numbers import Indices
from verifier.parallel import Progress


@dataclass(frozen=True)
class Request:
    answer: Answer
    places: Indices
    """The row of train.csv that holds each training row."""
    progress: Progress | None
    read_back: Callable[[Json], Setting]
    """The model, errors and question as the checker reads them, given `scope`, `tolerance` and any `evidence`."""


@dataclass(frozen=True)
class Proved:
    scope: str
    parts: Sequence[str]
    """The modules of `checker` that confirm it, from those in `checker.__all__`."""
    tolerance: str
    evidence: Json
    proofs: Sequence[Json]
    """One for each claim. Claims that hold the very same object share it in the folder."""
    unproved: Sequence[str] = ()
    """In words, what the checker will mark as not vouched for, if the writer knows."""

    def fields(self) -> Json:
        distinct = {id(proof): proof for proof in self.proofs}
        places = {key: place for place, key in enumerate(distinct)}
        proof_of = [places[id(proof)] for proof in self.proofs]
        return {"evidence": self.evidence, "proof_of": proof_of, "proofs": list(distinct.values())}


def power_of_ten_above(value: Fraction) -> str:
    """The least one that is at least the value, as text."""
    if not value:
        return "0"
    start = max(math.floor(math.log10(value.numerator) - math.log10(value.denominator)) - 1, -MAX_EXPONENT)
    return next(f"1e{power}" for power in range(start, MAX_EXPONENT) if value <= Fraction(10) ** power)
