"""Regions for a logistic certificate. They are found in floats, and kept small enough for the checker to replay."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from verifier.certificate.cells import Json
from verifier.certificate.checker.logistic_bound import END_BITS, LONGEST_END
from verifier.core.arithmetic.numbers import Floats, Indices, Mask
from verifier.core.logistic.attempts import PointAttempts
from verifier.core.logistic.cover import Cover
from verifier.core.logistic.region import Case, Region
from verifier.search.logistic.multipliers import tighten
from verifier.search.logistic.prices import bound_by_some_energy, leverages, priced_region, region_by_energy

ALLOWANCE = 9e10
"""For the bounds on training rows in one cover, in the units of `cost_of_replay`: about a minute and a half."""
LONG_ALLOWANCE = 4e11
"""The same, where robust verdicts rest on a first region that takes more than that to confirm."""

_BLOCK = 64
_FIRST_PASS, _GROWTH = 64, 4  # slots
_ROOM = 1.01  # between a bound and the next region's end, for the checker's rounding
_ENOUGH = 0.97  # of the robust verdicts


class Chains:
    """For each case of a cover, regions of which each lies inside the one before. A case may have none."""

    def __init__(self, cover: Cover, *, long: bool = False) -> None:
        self.cover, self._allowance = cover, LONG_ALLOWANCE if long else ALLOWANCE
        self.widened = False
        """Whether some case starts from a wider region than the engine's, which would pass the allowance."""
        self.chains = [self._first(region) for region in cover.regions]
        self._allowance = min(self._allowance, ALLOWANCE)

    @property
    def _complete(self) -> bool:
        """A case with no flips left needs no region."""
        pairs = zip(self.chains, self.cover.cases, strict=True)
        return all(chain or (case is not None and not case.flips.budget) for chain, case in pairs)

    def hints(self, vectors: Floats, margins: Floats) -> tuple[list[list[list[str] | None]], Mask]:
        """For each line, multipliers for each case with regions, and whether they seem to keep it below its margin."""
        found: list[list[list[str] | None]] = [[] for _ in vectors]
        safe = np.full(len(vectors), self._complete)
        for chain in filter(None, self.chains):
            multipliers = np.full((len(vectors), 3), np.nan)
            ellipsoid = [self.cover.attempts(chain[-1], vectors[part], margins[part]) for part in _blocks(vectors)]
            bounds = np.concatenate([np.zeros(0), *(attempts.sums_upper[:, -1] for attempts in ellipsoid)])
            short = np.flatnonzero(~(_ROOM * bounds < margins))
            for lines in (short[part] for part in _blocks(short)):
                attempts = self.cover.attempts(chain[-1], vectors[lines], margins[lines])
                tighten(attempts, usual=1, most=12)
                multipliers[lines], bounds[lines] = attempts.multipliers, attempts.sums_upper[:, -1]
            safe &= bounds < margins
            for line, each in zip(found, multipliers, strict=True):
                line.append(_multipliers(each))
        return found, safe

    def narrow_for(self, vectors: Floats, margins: Floats, advance: Callable[[], None]) -> bool:
        """Bounds ever more training rows singly, within the allowance. True once these lines seem nearly all safe."""
        size, tolerated, is_last = _FIRST_PASS, (1 - _ENOUGH) * len(vectors), False
        while self._complete and (chains := list(filter(None, self.chains))):
            safe = self.hints(vectors, margins)[1]
            if len(vectors := vectors[~safe]) <= tolerated:
                break
            cost = sum(cost_of_replay(chain[-1].case) for chain in chains)
            if is_last or (size := min(size, int(self._allowance / cost))) < _FIRST_PASS // 4:
                break
            for chain in chains:
                chain.append(_narrowed(chain[-1], size, advance))
            margins, self._allowance = margins[~safe], self._allowance - size * cost
            size, is_last = _GROWTH * size, size >= _GROWTH * chains[0][0].ends.size
        return len(vectors) <= tolerated

    def _first(self, region: Region | None) -> list[Region]:
        """The engine's first region afresh, with just the bounds that confirm it, or else one that needs none."""
        while region is not None and region.parent is not None:
            region = region.parent
        if region is None or not region.case.flips.budget:
            return []
        first = Region(region.case, region.ends)
        first.prices, first.ceilings = region.prices, region.ceilings
        if region.ellipsoid is not None:
            first.bound_by_energy(region.ellipsoid.prices)
        outside = ~(first.reach_upper < first.ends)
        first.reach_upper[outside], first.multipliers[outside] = (
            region.reach_upper[outside],
            region.multipliers[outside],
        )
        if (cost := outside.sum() * cost_of_replay(region.case)) > self._allowance:
            self.widened, wider = True, region_by_energy(region.case)
            return [] if wider is None else [wider]
        self._allowance -= cost
        return [first]


def chains_for(cover: Cover, vectors: Floats, margins: Floats, advance: Callable[[], None]) -> Iterator[Chains]:
    """Choices for keeping these lines safe, the most promising first. A slow one is offered only where it is needed."""
    quick = Chains(cover)
    if not quick.narrow_for(vectors, margins, advance) and quick.widened:
        slow = Chains(cover, long=True)
        if not slow.widened:
            slow.narrow_for(vectors, margins, advance)
            yield slow
    yield quick


def cost_of_replay(case: Case) -> float:
    """Of one bound in the checker, in about nanoseconds."""
    count, width = case.points.rows.shape
    return float(15 * case.points.grams.products + 3000 * count + 20 * width**3 + 500_000)


def regions_json(chain: Sequence[Region], owners: Indices, widening: float = 1) -> Json:
    """A case's `ends` and `regions`.

    `owners` has the checker's point for each of the engine's. Two may have one owner, since −0.0 is 0 to the checker.
    """

    def largest(values: Floats) -> Floats:
        found = np.full((owners.max() + 1, *values.shape[1:]), np.nan)
        np.fmax.at(found, owners, values)
        return found

    def by_slot(values: Floats) -> list[int]:
        units = np.ceil(np.nan_to_num(largest(values)) * 2**END_BITS)
        return list(units.clip(0, LONGEST_END).astype(int).ravel().tolist())

    def hints(region: Region) -> Json:
        ceilings, multipliers = largest(region.ceilings), largest(region.multipliers).reshape(-1, 3)
        may_flip = region.case.flips.heaviest > 0
        return {
            "prices": by_slot(region.prices * may_flip),
            "ceilings": [
                {"point": point, "ceiling": f"{ceilings[point]:.8g}"}
                for point in np.flatnonzero(np.isfinite(ceilings)).tolist()
            ],
            "ellipsoid": None if region.ellipsoid is None else by_slot(widening * region.ellipsoid.prices * may_flip),
            "moves": [
                {"slot": slot, "multipliers": _multipliers(multipliers[slot])}
                for slot in np.flatnonzero(~np.isnan(multipliers[:, 0])).tolist()
            ],
        }

    return {"ends": by_slot(widening * chain[0].ends) if chain else None, "regions": list(map(hints, chain))}


def _narrowed(region: Region, size: int, advance: Callable[[], None]) -> Region:
    slots = np.argsort(-_harm(region), axis=None, kind="stable")[:size]
    for part in _blocks(slots):
        attempts = PointAttempts(region, slots[part], np.zeros(len(slots[part])))
        tighten(attempts, usual=1, most=1)
        attempts.record()
        advance()
    inside = priced_region(region.case, np.minimum(region.ends, _ROOM * region.reach_upper), region)
    bound_by_some_energy(inside)
    return inside


def _harm(region: Region) -> Floats:
    """About how much each slot's interval costs the bounds: by the slopes that it reaches, and by its flips' prices."""
    case, cells = region.case, region.cells
    steepest = np.maximum.reduceat(cells.table[:, 3], cells.starts[:-1]).reshape(-1, 2)
    ends = np.minimum(region.ends, region.reach_upper)
    return np.asarray(leverages(case)[:, None] * ends * (steepest + 0.1 * case.flips.heaviest))


def _multipliers(found: Floats) -> list[str] | None:
    return None if np.isnan(found[0]) else [f"{found[0]:.8g}", f"{found[1]:.8g}"]


def _blocks(items: Floats | Indices) -> list[slice]:
    return [slice(start, start + _BLOCK) for start in range(0, len(items), _BLOCK)]
