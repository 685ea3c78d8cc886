"""Algorithms 2 and 3 of "The Dataset Multiplicity Problem" line by line as printed, errors included."""

from collections.abc import Sequence
from fractions import Fraction

from baselines.linear import ZERO, Vector, dot
from baselines.problem import Problem, signs

Range = tuple[Fraction, Fraction]


def influence(problem: Problem, point: Vector) -> Vector:
    """z, for a point whose score is determined."""
    w = problem.system.solve(point)
    assert w is not None
    return tuple(weight * dot(row, w) for weight, row in zip(problem.weights, problem.design, strict=True))


def algorithm_2(z: Vector, y: Vector, delta: Sequence[Range], k: int, phi: Sequence[bool]) -> Range:
    up = [high if c >= 0 else low for c, (low, high) in zip(z, delta, strict=True)]
    down = [low if c >= 0 else high for c, (low, high) in zip(z, delta, strict=True)]
    ranked_down = [low for low, _ in delta]  # lines 4 and 6 both use δˡ
    return _move(z, y, down, ranked_down, k, phi), _move(z, y, up, up, k, phi)


def algorithm_3(problem: Problem, delta: Sequence[Range], k: int, phi: Sequence[bool]) -> list[Range]:
    """`problem` supplies C and y only."""
    box = []
    for i, unit in enumerate(signs(problem)):
        c = influence(problem, unit.point)
        up = [high if entry >= 0 else low for entry, (low, high) in zip(c, delta, strict=True)]
        down = [low if entry >= 0 else high for entry, (low, high) in zip(c, delta, strict=True)]
        tested = [phi[i]] * len(c)  # line 10 tests φ(xᵢ), and i counts coefficients
        box.append((_move(c, problem.labels, down, down, k, tested), _move(c, problem.labels, up, up, k, tested)))
    return box


def _move(
    z: Vector, y: Vector, steps: Sequence[Fraction], ranked_by: Sequence[Fraction], k: int, phi: Sequence[bool]
) -> Fraction:
    """Change the k labels of largest |ρ|, eligible or not. The paper leaves ties open; here the earlier row wins."""
    rho = [c * step if eligible else ZERO for c, step, eligible in zip(z, ranked_by, phi, strict=True)]
    chosen = sorted(range(len(z)), key=lambda row: -abs(rho[row]))[:k]
    return dot(z, [label + steps[row] if row in chosen else label for row, label in enumerate(y)])
