"""The term of noisy features in the drift's identity.

A source is one column j under one entry of `errors`, and e holds its shifts. With ⟨f, h⟩ = Σ Wᵢfᵢhᵢ and the new
coefficients β = θ̃ + d, the term is the sum over sources of ⟨e, pⱼr − βⱼz⟩ + pⱼ⟨e, Δy − t − Σ βₗeₗ⟩. The first part is
bounded row by row, and the second from the sizes of its vectors.
"""

import operator
from collections.abc import Sequence
from fractions import Fraction
from functools import reduce

from .drift import TERMS, Direction, Drift, LabelTerm, Term
from .reading import Exact, need
from .row_errors import FeatureErrors
from .series import Series, Sites, root_above

MOST_NARROWED_COLUMNS, NARROWING_ROUNDS = 3, 2


class NoiseSource:
    """`size` bounds √⟨e, e⟩, `with_residuals` bounds |⟨e, r⟩|, and `pull` times the drift bounds |⟨e, t⟩|."""

    def __init__(self, drift: Drift, sites: Sites, column: int, lows: Series, highs: Series) -> None:
        self.column, self.lows, self.highs, self.length = column, lows, highs, drift.lengths.of_column(column)
        steps, r = abs(lows).paired(max, highs), drift.residuals.at(sites.rows)
        self.size = root_above(sites.top(steps * steps))
        self.pull = min(self.size, sites.top(steps * drift.lengths.of_rows.at(sites.rows)))
        self.with_residuals = max(sites.top(self.gains(r * sign, r * sign)) for sign in (-1, 1))

    def gains(self, least: Series, most: Series) -> Series:
        """The most of each shift times a number from `least` to `most`."""
        return (self.lows * least).paired(max, self.highs * most)


class NoiseTerm(Term):
    def __init__(self, drift: Drift, entries: Sequence[FeatureErrors]) -> None:
        self.drift = drift
        self.entries: list[tuple[Sites, list[NoiseSource]]] = []
        self.most: dict[tuple[int, int], Fraction] = {}  # by (j, sign), a bound on sign·βⱼ
        for errors in entries:
            ends = [end for lows, highs, _ in errors.intervals.values() for end in (lows, highs)]
            sites = Sites(drift.fit, drift.places, errors, *ends)
            columns = [drift.model.first_column[name] for name in errors.intervals]
            each = zip(columns, sites.steps[::2], sites.steps[1::2], strict=True)
            every = [NoiseSource(drift, sites, *arguments) for arguments in each]
            if moving := [source for source in every if source.size]:
                self.entries.append((sites, moving))
        self.sources = [source for _, sources in self.entries for source in sources]
        separated = (null[source.column] for null in drift.lengths.inverse.nulls for source in self.sources)
        need(not any(separated), "a noisy column is collinear with others")

    @property
    def label_size(self) -> Fraction:
        labels = self.drift.terms.get("labels")
        return labels.size if isinstance(labels, LabelTerm) else Fraction(0)

    def energy(self, size: Fraction) -> Fraction:
        # With u = Σ dⱼe and a = Σ θ̃ⱼe, the term is ⟨u, r + Δy − a⟩ − ⟨t, a⟩ − 2⟨t, u⟩ − ⟨u, u⟩.
        theta, sources = self.drift.theta, self.sources
        others = self.label_size + sum(abs(theta[each.column]) * each.size for each in sources)
        pull: Exact = sum(each.length * (each.with_residuals + each.size * others) for each in sources)
        pull += sum(abs(theta[each.column]) * each.pull for each in sources)
        reach = min(sum(each.length * each.size for each in sources), 1)
        share = min(reach * (2 - reach), 2 * sum(each.length * each.pull for each in sources))
        return pull * size + share * size**2

    def narrow(self) -> None:
        """Each βⱼ is a score too, so the bound narrows the intervals that it rests on."""
        drift, columns = self.drift, sorted({source.column for source in self.sources})
        picks = {
            (column, sign): [sign * (other == column) for other in range(len(drift.theta))]
            for column in columns
            for sign in (-1, 1)
        }
        self.most = {key: shortened_above(drift.roughly_highest(x)) for key, x in picks.items()}
        for _ in range(NARROWING_ROUNDS * (len(columns) <= MOST_NARROWED_COLUMNS)):
            self.most = {key: min(self.most[key], shortened_above(drift.highest(x))) for key, x in picks.items()}

    def rise(self, direction: Direction) -> Fraction:
        p, most, total = direction.p, self.most, Fraction(0)
        for sites, sources in self.entries:
            z, r, gains = direction.z.at(sites.rows), self.drift.residuals.at(sites.rows), []
            for source in sources:
                one, other = (r * p[source.column] - z * (sign * most[source.column, sign]) for sign in (-1, 1))
                gains.append(source.gains(one.paired(min, other), one.paired(max, other)))
            total += sites.top(reduce(operator.add, gains))
        moved = [max(most[each.column, -1], most[each.column, 1]) * each.size for each in self.sources]
        for source, own in zip(self.sources, moved, strict=True):
            # A source's product with itself, −pⱼβⱼ⟨e, e⟩, is positive only if the two have opposite signs.
            opposite = max(most[source.column, -1 if p[source.column] > 0 else 1], Fraction(0))
            others = self.label_size + sum(moved) - own + opposite * source.size
            total += abs(p[source.column]) * (source.pull * self.drift.size + source.size * others)
        return total


def shortened_above(value: Fraction) -> Fraction:
    step = Fraction(2) ** (value.numerator.bit_length() - value.denominator.bit_length() - 64)
    return -(-value // step) * step


TERMS["features"] = NoiseTerm
