"""Theorems A.1 and A.2 as searches for a counterexample: against the printed algorithms, and against the engine."""

import random
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from baselines import brute_force, engine
from baselines.instances import Instance, random_instance
from baselines.linear import dot, vector
from baselines.problem import Answer, signs
from proofs import printed
from proofs.printed import Range

TRIALS = 40


def show(ends: tuple[Fraction | None, Fraction | None]) -> str:
    return f"[{ends[0]}, {ends[1]}]"


def amounts(X: list[list[int]], y: list[int], x: list[int], **errors: object) -> Instance:
    """A job in the paper's setting: least squares with no intercept."""
    return Instance(X, y, [x], {"task": "regression", "ridge": 0, "intercept": False}, errors, {"epsilon": 1})


def by_brute_force(instance: Instance) -> Answer:
    return brute_force.solve(instance.problem, instance.questions)[0]


def true_range(instance: Instance) -> Range:
    answer = by_brute_force(instance)
    assert answer.lower is not None
    assert answer.upper is not None
    return answer.lower, answer.upper


def _parameters(instance: Instance) -> tuple[list[Range], int, list[bool]]:
    """Δ, k and φ."""
    everyone = replace(instance, errors={**instance.errors, "where": None}).problem
    delta = [
        (min([old, *others]) - old, max([old, *others]) - old)
        for old, others in zip(everyone.labels, everyone.alternatives, strict=True)
    ]
    return delta, everyone.budget, instance.errors.get("where", [True] * len(delta))


def printed_range(instance: Instance) -> Range:
    z = printed.influence(instance.problem, instance.questions[0].point)
    return printed.algorithm_2(z, instance.problem.labels, *_parameters(instance))


def printed_box(instance: Instance) -> list[Range]:
    return printed.algorithm_3(instance.problem, *_parameters(instance))


def in_the_papers_setting() -> Iterator[Instance]:
    source = random.Random(0)
    for _ in range(TRIALS):
        X = [[1, v] for v in source.sample(range(-3, 4), 4)]
        yield amounts(
            X,
            source.choices(range(-2, 3), k=4),
            [1, source.randint(-3, 3)],
            budget=source.randint(1, 3),
            delta=(source.choices([-2, -1, 0], k=4), source.choices([0, 1, 2], k=4)),
            where=[source.random() < 0.8 for _ in X],
        )


def _tally(name: str, pairs: list[list[tuple[Range, Range]]]) -> str | None:
    """`pairs` holds each instance's (printed, true) ranges."""
    unsound = sum(any(true[0] < got[0] or got[1] < true[1] for got, true in ranges) for ranges in pairs)
    loose = sum(any(got[0] < true[0] or true[1] < got[1] for got, true in ranges) for ranges in pairs)
    if not unsound and not loose:
        return None
    return f"Of {len(pairs)} random instances, {name} misses a reachable value in {unsound} and overshoots in {loose}."


def refute_printed_a1() -> str | None:
    return _tally("Algorithm 2", [[(printed_range(job), true_range(job))] for job in in_the_papers_setting()])


def refute_printed_a2() -> str | None:
    pairs = [
        list(zip(printed_box(job), brute_force.tightest_box(job.problem), strict=True))
        for job in in_the_papers_setting()
    ]
    return _tally("Algorithm 3", pairs)


def engine_differs(*instances: Instance) -> str | None:
    """The first job on which the engine's range, verdict or fewest errors is not brute force's."""
    for instance in instances:
        expected = brute_force.solve(instance.problem, instance.questions)
        if _values(found := engine.solve(instance)) != _values(expected):
            return f"{instance}: the engine gives {found}, and brute force {expected}."
    return None


def engines_box_differs(*instances: Instance) -> str | None:
    for instance in instances:
        expected = brute_force.solve(instance.problem, signs(instance.problem))
        if _values(found := engine.coefficients(instance)) != _values(expected):
            return f"{instance}: the engine's coefficients are {found}, and brute force's {expected}."
    return None


def _values(answers: list[Answer]) -> list[Answer]:
    return [replace(answer, witness=None, reason=None, notes=()) for answer in answers]


def refute_corrected_a1() -> str | None:
    return engine_differs(*in_the_papers_setting(), *map(random_instance, range(TRIALS)))


def refute_corrected_a2() -> str | None:
    return engines_box_differs(*in_the_papers_setting())


def refute_score_is_linear() -> str | None:
    for job in in_the_papers_setting():
        problem, point = job.problem, job.questions[0].point
        z = printed.influence(problem, point)
        for changes in brute_force.datasets(problem):
            labels = vector(changes.get(row, label) for row, label in enumerate(problem.labels))
            if problem.scores(point, changes) != (dot(z, labels),):
                return f"{job} with labels {labels}."
    return None


def refute_box_test_is_sound() -> str | None:
    for job in in_the_papers_setting():
        (boxed,), (lower, upper) = brute_force.solve_with_box(job.problem, job.questions), true_range(job)
        if boxed.lower is None or boxed.upper is None or boxed.lower > lower or boxed.upper < upper:
            return f"{job}: the box gives {show((boxed.lower, boxed.upper))}, and brute force {show((lower, upper))}."
    return None
