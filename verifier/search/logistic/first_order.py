"""What the flips would gain if the fit were linear in the labels, and the rate γ that the rest is likely to need."""

import numpy as np
from numba import float64

from verifier.core.arithmetic.numbers import Floats
from verifier.core.compiled import array, compiled
from verifier.core.lanes import LANES, from_blocks, fused, read, where, write
from verifier.core.logistic.design import CHUNK, Design, chunk_size, design_type, multiply
from verifier.core.logistic.largest import OFFERS_TYPE, Offers, Shortlists, offer, shortlists_type
from verifier.core.logistic.region import Case, Region
from verifier.search.logistic.prices import given_curvatures, leverages

_ALONG, _ACROSS = 2.0, 0.9  # with these factors, most first attempts succeed on the benchmark's tables
_LEAST_RATE = 0.01  # as a share of the pulls, where they add no curvature but their rounding
_SOFTEST = 10.0  # how much lower than the given curvature the region's is taken to be


def first_order_gains(case: Case, directions: Floats) -> Floats:
    """For each direction w, the largest allowed gains δz."""
    return _gains_and_moments(case, np.zeros((0, 5)), directions)[0]


class Hazards:
    """How much curvature each point of a region can add, for each unit of its pull z.

    Two directions most often break the matrix inequality: that of the query itself, and that of a few points with much
    leverage, such as a rare category. A weighted sum of z⁴ foretells each.
    """

    def __init__(self, region: Region) -> None:
        case, (order, starts, lines) = region.case, region.envelopes
        steepest = np.stack([lines[starts[:-1]] * [-1, 1], lines[starts[1:] - 1]], axis=1)[np.argsort(order)]
        slopes = np.fmax(steepest[:, :, 0], 0) * np.isinf(region.ceilings)[:, None]
        remainders = np.nan_to_num(slopes / -steepest[:, :, 1])
        given, leverage = given_curvatures(case), leverages(case)
        softened = leverage * np.fmin(_SOFTEST, (leverage @ given) / (leverage @ region.cells.least_secants))
        self._case, along = case, slopes * remainders + _LEAST_RATE**2 * given[:, None]
        self._weights = np.column_stack([given, along, softened[:, None] * slopes * remainders**3])

    def gains_and_rates(self, directions: Floats) -> tuple[Floats, Floats]:
        gains, (squares, along, across) = _gains_and_moments(self._case, self._weights, directions)
        return gains, np.fmax(np.fmax(_ALONG * np.sqrt(along / squares), _ACROSS * across**0.25), 1e-100)


def _gains_and_moments(case: Case, weights: Floats, directions: Floats) -> tuple[Floats, Floats]:
    design, greedy, count = case.points.grams.design, case.flips.by_point, len(directions)
    gains, blocks = np.empty((count, greedy.budget)), design.blocks(directions)
    moments = np.zeros((len(blocks), 3, LANES))
    for start in range(0, count, greedy.most_queries):
        part = gains[start : start + greedy.most_queries]
        lists = greedy.shortlists(len(part))
        own = slice(start // LANES, start // LANES + len(lists.keys))
        _pass_over_points(design, greedy.offers, weights, blocks[own], moments[own], lists)
        part[:] = greedy.gains(lists, len(part))
    return gains, from_blocks(moments, count).T


@compiled(
    design_type(float64),
    OFFERS_TYPE,
    array(float64, 2),
    array(float64, 3),
    array(float64, 3, writable=True),
    shortlists_type(float64),
)
def _pass_over_points(
    design: Design, offers: Offers, weights: Floats, directions: Floats, moments: Floats, lists: Shortlists
) -> None:
    """`weights` has one column for z², and two pairs for z⁴, by the sign of z. It may be empty."""
    pulls = np.empty((CHUNK, LANES))
    for block in range(len(directions)):
        for first in design.chunks:
            multiply(design, first, directions[block], pulls)
            offer(offers, first // CHUNK, pulls, lists, block)
            own, sums = weights[first:], moments[block]
            for point in range(chunk_size(design, first) if len(weights) else 0):
                pull = read(pulls, point)
                square = pull * pull
                fourth = square * square
                risen = where(pull > 0.0, fourth, 0.0)
                fallen = fourth - risen
                write(sums, 0, fused(square, own[point, 0], read(sums, 0)))
                write(sums, 1, fused(risen, own[point, 2], fused(fallen, own[point, 1], read(sums, 1))))
                write(sums, 2, fused(risen, own[point, 4], fused(fallen, own[point, 3], read(sums, 2))))
