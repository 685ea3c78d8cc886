"""The normal equations of a changed dataset, in exact arithmetic."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from flint import fmpq, fmpq_mat

from verifier.core.changes import Changes
from verifier.core.ridge.beyond_labels.table import UncertainTable


def rationals(values: Iterable[Fraction]) -> list[fmpq]:
    return [fmpq(value.numerator, value.denominator) for value in values]


def fraction_of(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))


@dataclass(frozen=True)
class Refit:
    """A system [A′ b′], and the same in reduced row echelon form."""

    equations: list[list[fmpq]]
    reduced: list[list[fmpq]]
    """Without its rows of zeros."""

    @property
    def coefficients(self) -> list[fmpq] | None:
        """None if A′ is singular."""
        return [row[-1] for row in self.reduced] if len(self.reduced) == len(self.equations) else None

    def determinant(self) -> fmpq:
        return fmpq_mat([row[:-1] for row in self.equations]).det()

    def score(self, vector: Sequence[fmpq]) -> Fraction | None:
        """None if the changed data does not determine it: x is no combination of the rows of A′."""
        rest = [*vector, fmpq(0)]
        for row in self.reduced:
            multiple = rest[next(column for column, entry in enumerate(row) if entry)]
            rest = [left - multiple * entry for left, entry in zip(rest, row, strict=True)]
        return None if any(rest[:-1]) else fraction_of(-rest[-1])


def refit_exactly(table: UncertainTable, changes: Changes) -> Refit:
    edits = [(row, table.width, new) for _, row, new in changes.labels]
    edits += [(row, table.column_of(feature), new) for _, row, feature, new in changes.cells]
    edited = {row: list(table.exact_row(row)) for row, _, _ in edits}
    for row, column, new in edits:
        edited[row][1 + column] = fmpq(new.numerator, new.denominator)
    gone = map(table.exact_row, [*edited, *(row for _, row in changes.removed)])
    terms = [*edited.values(), *([-weight, *cells] for weight, *cells in gone)]
    for place, copies, features, label in changes.added:
        domain = next(domain for domain in table.additions if domain.place == place)
        whole = domain.exact_row(features)
        terms.append(rationals([copies * domain.allowed.weight, *(whole[j] for j in table.columns), label]))
    equations = table.exact_equations
    if terms and table.width:
        weighted = fmpq_mat([[weight * cell for cell in cells[:-1]] for weight, *cells in terms])
        equations = equations + weighted.transpose() * fmpq_mat([cells for _, *cells in terms])
    reduced, rank = equations.rref()
    return Refit(equations.tolist(), reduced.tolist()[:rank])
