"""Our arithmetics, the NumPy baseline and the bare product on one dataset: answers first, then times."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

import verifier
from baselines import plain_numpy
from benchmarks.datasets import Dataset
from benchmarks.speed.timing import least_seconds
from verifier.api.result import answer_of

NUMPY, BARE, BOX = "NumPy", "bare product", "box"
_RANGE_TOLERANCE = 2e-4  # twice what `auto` promises for labels of ±1, since the rivals round too


class DisagreementError(Exception):
    """Two methods answered differently, so their times would mean nothing."""


def ours(data: Dataset, name: str = "auto") -> verifier.Result:
    """From arrays to verdicts, fit included. `name` is an arithmetic, or the box."""
    options: dict[str, Any] = {"method": "box"} if name == BOX else {"arithmetic": name}
    model = verifier.fit(data.X, data.y, ridge=data.ridge)
    result = model.certify(data.decisions, verifier.LabelErrors(data.budget), **options)
    assert result.summary["decisions"] == len(data.decisions)  # the verdicts are worked out on first use
    return result


def numpy_baseline(data: Dataset) -> plain_numpy.Answers:
    return plain_numpy.certify(data.X, data.y, data.decisions, budget=data.budget, ridge=data.ridge)


def bare_product(data: Dataset) -> Callable[[], None]:
    """Every z and nothing else: no fit, no selection, and one reused block of memory."""
    influence = np.ascontiguousarray(plain_numpy.influence(data.X, ridge=data.ridge))
    points = plain_numpy.with_intercept(data.decisions, intercept=True)
    block = np.empty((max(64, plain_numpy.BLOCK_ENTRIES // len(data.X)), len(data.X)))

    def multiply() -> None:
        for start in range(0, len(points), len(block)):
            part = points[start : start + len(block)]
            np.matmul(part, influence, out=block[: len(part)])

    return multiply


def race(data: Dataset, names: Sequence[str]) -> dict[str, Any]:
    """Seconds for `auto` and each named contender. The runs that compare their answers also warm them up."""
    reference = ours(data)
    jobs: dict[str, Callable[[], object]] = {"auto": partial(ours, data)}
    for name in names:
        if name == BARE:
            jobs[name] = bare_product(data)
        elif name == NUMPY:
            jobs[name] = partial(numpy_baseline, data)
            found = numpy_baseline(data)
            require_same(name, reference, found.lower, found.upper, found.fewest_errors)
        else:
            jobs[name] = partial(ours, data, name)
            _compare_ours(name, reference, ours(data, name))
    return {
        "data": data.name,
        **data.shape(),
        "verdicts": reference.summary,
        "needed_exact_arithmetic": int(answer_of(reference).bounds.from_fractions.sum()),
        "seconds": least_seconds(jobs),
    }


def require_same(name: str, reference: verifier.Result, lower: Any, upper: Any, fewest: Any) -> None:
    """Against the reference's first decisions. A count of NEVER stands for null."""
    frame = reference.to_frame()[: len(lower)]
    differs = frame["fewest_errors"].fillna(plain_numpy.NEVER).to_numpy() != np.asarray(fewest)
    for column, found in (("lower", lower), ("upper", upper)):
        differs |= ~(np.abs(frame[column].to_numpy() - np.asarray(found)) <= _RANGE_TOLERANCE)
    if differs.any():
        raise DisagreementError(f"{name} differs from auto on {differs.sum()} decisions, first {differs.argmax()}")


def _compare_ours(name: str, reference: verifier.Result, result: verifier.Result) -> None:
    found, exact = result.to_frame(), reference.to_frame()
    if name != BOX:
        require_same(name, reference, found.lower, found.upper, found.fewest_errors.fillna(plain_numpy.NEVER))
        return
    narrower = (found.lower > exact.lower + _RANGE_TOLERANCE) | (found.upper < exact.upper - _RANGE_TOLERANCE)
    if (narrower | ((found.verdict == "robust") & (exact.verdict != "robust"))).any():
        raise DisagreementError("the box claims more than the exact method")
