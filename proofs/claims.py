"""A paper's claims as executable checks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

Search = Callable[[], str | None]  # computes a counterexample and describes it, or finds none


@dataclass(frozen=True)
class Claim:
    place: str  # where the paper makes it
    printed: str
    refute: Search  # against the claim as printed
    corrected: str
    evidence: str  # what establishes the corrected statement
    confirm: Search | None = None  # against the corrected statement
    expected: Literal["holds", "fails"] = "fails"


@dataclass(frozen=True)
class Paper:
    title: str
    claims: tuple[Claim, ...]


@dataclass(frozen=True)
class Finding:
    claim: Claim
    counterexample: str | None
    counterexample_to_correction: str | None

    @property
    def verdict(self) -> Literal["holds", "fails"]:
        return "holds" if self.counterexample is None else "fails"

    @property
    def is_as_expected(self) -> bool:
        return self.verdict == self.claim.expected and self.counterexample_to_correction is None


def examine(claim: Claim) -> Finding:
    return Finding(claim, claim.refute(), claim.confirm() if claim.confirm else None)
