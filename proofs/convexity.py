"""Example A.1: whether a point is one of the models Θ = {C y′}, decided by Z3."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import z3

from baselines.linear import SquareSystem, vector
from baselines.problem import signs, state
from proofs.printed import influence

Numbers = Sequence[Fraction | int]

C = ((1, 2, 1), (-1, 0, 2), (2, 1, 0))
Y = (1, -1, 2)


def _is_allowed(labels: Sequence[Any], k: int, given: Numbers = Y) -> Any:
    pairs = list(zip(labels, given, strict=True))
    within = [z3.And(old - 1 <= new, new <= old + 1) for new, old in pairs]
    return z3.And(*within, z3.Sum([z3.If(new != old, 1, 0) for new, old in pairs]) <= k)


def _is_satisfiable(*conditions: Any) -> bool:
    solver = z3.Solver()
    solver.add(*conditions)
    outcome = solver.check()
    if outcome == z3.unknown:
        raise RuntimeError(f"Z3 gave up: {solver.reason_unknown()}")
    return bool(outcome == z3.sat)


def is_model(theta: Numbers, k: int = 2, matrix: Sequence[Numbers] = C, given: Numbers = Y) -> bool:
    labels = z3.RealVector("y", len(given))
    products = [z3.Sum([z3.RealVal(str(c)) * label for c, label in zip(row, labels, strict=True)]) for row in matrix]
    equations = [product == z3.RealVal(str(value)) for product, value in zip(products, theta, strict=True)]
    return _is_satisfiable(_is_allowed(labels, k, given), *equations)


def is_convex(k: int) -> bool:
    """C is invertible, so Θ is convex iff the allowed labels are; and a closed set is iff it holds its midpoints."""
    first, second = z3.RealVector("a", len(Y)), z3.RealVector("b", len(Y))
    midpoint = [(a + b) / 2 for a, b in zip(first, second, strict=True)]
    return not _is_satisfiable(_is_allowed(first, k), _is_allowed(second, k), z3.Not(_is_allowed(midpoint, k)))


def refute_non_convexity() -> str | None:
    """Example A.1 has as many rows as columns, so a line through three points is checked too."""
    if is_convex(2):
        return "Example A.1's Θ is convex."
    line = state([[0], [1], [2]], [0, 0, 0], task="regression", ridge=0, delta=1, budget=1)
    matrix = [influence(line, unit.point) for unit in signs(line)]
    first, second = (line.refit({row: Fraction(1)})[0] for row in (0, 1))
    midpoint = [(a + b) / 2 for a, b in zip(first, second, strict=True)]
    inside = [is_model(theta, 1, matrix, line.labels) for theta in (first, second, midpoint)]
    return None if inside == [True, True, False] else f"For the line, two models and their midpoint give {inside}."


def refute_witness(first: Sequence[int], second: Sequence[int]) -> str | None:
    """Why the two points do not show that Θ is non-convex."""
    for point in (first, second):
        if not is_model(point):
            labels = SquareSystem([vector(row) for row in C]).solve(vector(point)) or ()
            return f"{point} is not in Θ: only the labels ({', '.join(map(str, labels))}) give it."
    midpoint = [Fraction(a + b, 2) for a, b in zip(first, second, strict=True)]
    return f"The midpoint of {first} and {second} is in Θ." if is_model(midpoint) else None
