"""Small instances against single statements of "The Dataset Multiplicity Problem". Each is computed when asked."""

import statistics
from dataclasses import replace
from fractions import Fraction

import verifier
from baselines import brute_force, engine
from baselines.instances import Instance
from baselines.linear import ZERO
from proofs.theorems import amounts, by_brute_force, printed_box, printed_range, show, true_range

_LEAST_SQUARES = {"ridge": 0, "intercept": False}

ONE_SIDED = Instance([[-2], [1]], [-1, 1], [[5]], _LEAST_SQUARES, {"budget": 1})
INELIGIBLE = amounts([[1], [1]], [0, 0], [2], budget=2, delta=(0, 1), where=[True, False])
WRONG_INDEX = amounts([[1], [2]], [0, 0], [1], budget=1, delta=(0, 1), where=[False, True])
EXACTLY_EPSILON = amounts([[1]], [0], [1], budget=1, delta=1)
TIE = Instance([[1]] * 4, [1, 1, 1, -1], [[1]], _LEAST_SQUARES, {"budget": 1})
UNANIMOUS = Instance([[1]] * 3, [1, 1, 1], [[1]], _LEAST_SQUARES, {"budget": 2})
WIDE = amounts([[1]], [0], [1], budget=1, delta=2)
ONE_ROW = replace(
    amounts([[1]], [1], [1], budget=0, delta=1), fit={"task": "regression", "ridge": 2, "intercept": False}
)


def _printed_range_differs(description: str, instance: Instance) -> str | None:
    got, true = printed_range(instance), true_range(instance)
    return None if got == true else f"{description}: it gives {show(got)}, but the scores span {show(true)}."


def wrong_end() -> str | None:
    return _printed_range_differs("X = (−2, 1)ᵀ, y = (−1, 1), x = 5, one flip", ONE_SIDED)


def ineligible_row() -> str | None:
    return _printed_range_differs("z = (1, 1), y = 0, φ = (1, 0), Δ = [0, 1], k = 2", INELIGIBLE)


def wrong_index() -> str | None:
    (got,), (true,) = printed_box(WRONG_INDEX), brute_force.tightest_box(WRONG_INDEX.problem)
    if got == true:
        return None
    return f"X = (1, 2)ᵀ, y = 0, φ = (0, 1), Δ = [0, 1], k = 1: it gives {show(got)}, but θ spans {show(true)}."


def _ridge_loss(theta: Fraction) -> Fraction:
    return (theta - 1) ** 2 + 2 * theta**2


def ridge_sign() -> str | None:
    (as_printed,), (corrected,) = (
        replace(ONE_ROW.problem, penalties=(Fraction(penalty),)).refit({})[0] for penalty in (-2, 2)
    )
    if _ridge_loss(as_printed) <= _ridge_loss(corrected):
        return None
    return (
        f"X = (1), y = 1, λ = 2: it gives θ = {as_printed}, with penalised loss {_ridge_loss(as_printed)}; "
        f"θ = {corrected} has {_ridge_loss(corrected)}."
    )


def engine_misses_the_ridge_minimum() -> str | None:
    theta = engine.coefficients(ONE_ROW)[0].score or ZERO
    # A parabola is lowest where it is symmetric.
    return None if _ridge_loss(theta - 1) == _ridge_loss(theta + 1) else f"The engine gives θ = {theta}."


def larger_penalty() -> str | None:
    rows = [[1, 1], [1, -2], [1, 2], [1, -1]]
    small, large = (
        by_brute_force(Instance(rows, [1] * 4, [[1, -1]], {"ridge": ridge, "intercept": False}, {"budget": 1}))
        for ridge in (1, 10)
    )
    if (small.verdict, large.verdict) != ("robust", "fragile"):
        return None
    return (
        f"Rows (1, v) for v = 1, −2, 2, −1, all labelled 1, and x = (1, −1): {small.fewest_errors} flips are needed "
        f"at λ = 1, and {large.fewest_errors} at λ = 10."
    )


def open_or_closed() -> str | None:
    move = max(map(abs, true_range(EXACTLY_EPSILON)))
    epsilon = EXACTLY_EPSILON.rule["epsilon"]
    if by_brute_force(EXACTLY_EPSILON).verdict == "fragile" or move < epsilon:
        return None
    return f"z = (1), Δ = [−1, 1], k = 1, ε = {epsilon}: the largest move is {move}, which Equation 1 calls robust."


def tie() -> str | None:
    answer, (lower, _) = by_brute_force(TIE), true_range(TIE)
    if lower < 0 or answer.verdict == "robust":
        return None
    return f"Intercept only, y = (1, 1, 1, −1): one flip takes the score from {answer.score} to {lower}, class −1."


def l1_norm() -> str | None:
    problem = WIDE.problem
    distance = max(sum(abs(new - problem.labels[r]) for r, new in c.items()) for c in brute_force.datasets(problem))
    if distance <= problem.budget:
        return None
    return f"One label, Δ = [−2, 2], k = {problem.budget}: Section 3.1 allows a dataset at L1 distance {distance}."


def fractional_budget() -> str | None:
    k = Fraction("0.02") * 149
    return None if k.denominator == 1 else f"n = 149 gives k = {float(k)}."


def engine_misreads_the_parameters() -> str | None:
    model = verifier.fit([[0]] * 149, [0] * 149, task="regression")
    budget = model.certify([[0]], verifier.LabelErrors("2%", delta=1), epsilon=1).settings["budget"]
    if budget != 2:
        return f"The engine takes 2% of 149 rows as {budget}."
    try:
        model.certify([[0]], verifier.LabelErrors(1, delta=(1, 2)), epsilon=1)
    except verifier.InputError:
        return None
    return "The engine accepts Δ = [1, 2], under which the given data is not allowed."


def example_salary() -> str | None:
    """Figure 1 gives the prediction 73,000 and the range [68,000, 83,000]."""
    moves = [(p - 68_000, 83_000 - p) for p in (78_000, 73_000)]
    if moves[0] == moves[1]:
        return None
    return (
        f"Figure 1(a) predicts 73,000, which can fall by {moves[1][0]:,} and rise by {moves[1][1]:,}, not the reverse."
    )


def heights() -> str | None:
    added, spread = Fraction("0.5"), Fraction("0.88")
    true = (-added - 2 * spread, -added + 2 * spread)
    if true == (Fraction("-1.26"), Fraction("2.26")):
        return None
    return f"Men add 0.5 ± 0.88, so two deviations give [h − {float(-true[0])}, h + {float(true[1])}]."


def milp_is_not_slower_by(factor: float) -> str | None:
    """Tables 4 and 5 at 100 samples."""
    ratios = {"Income": 498.8 / 2.5, "LAR": 616.6 / 7.5}
    return next((f"On {name} it takes {r:.1f} times as long." for name, r in ratios.items() if r <= factor), None)


def another_learner() -> str | None:
    job = amounts([[1]] * 3, [0, 0, 1], [1], budget=1, delta=1)
    lower, upper = printed_range(job)
    for changes in brute_force.datasets(job.problem):
        median = statistics.median(changes.get(row, label) for row, label in enumerate(job.problem.labels))
        if len(changes) <= 1 and not lower <= median <= upper:
            return (
                f"Predict the median of y = (0, 0, 1), with Δ = [−1, 1] and k = 1: it can be {median}, "
                f"outside Algorithm 2's {show((lower, upper))}."
            )
    return None


def minimal_perturbation() -> str | None:
    job = replace(TIE, errors={"budget": 3})
    (lower, _), answer = printed_range(job), by_brute_force(job)
    flips = ((answer.score or ZERO) - lower) * 2  # each flip lowers the mean of four labels by 1/2
    if flips == answer.fewest_errors:
        return None
    return f"Intercept only, y = (1, 1, 1, −1), k = 3: it flips {flips} labels, and {answer.fewest_errors} suffices."


def _as_intervals(job: Instance) -> Instance:
    delta = ([min(-2 * y, 0) for y in job.y], [max(-2 * y, 0) for y in job.y])
    return replace(job, fit={**job.fit, "task": "regression"}, errors={**job.errors, "delta": delta})


def flips_fill_the_interval() -> str | None:
    problem, point = UNANIMOUS.problem, UNANIMOUS.questions[0].point
    scores = sorted({problem.scores(point, c)[0] for c in brute_force.datasets(problem) if len(c) <= problem.budget})
    (halfway,) = _as_intervals(UNANIMOUS).problem.scores(point, {0: ZERO})
    if halfway in scores:
        return None
    return (
        f"Intercept only, y = (1, 1, 1), k = 2: flips reach only {', '.join(map(str, scores))}, "
        f"and the intervals also {halfway}."
    )


def flips_and_intervals_end_apart() -> str | None:
    jobs = (ONE_SIDED, TIE, UNANIMOUS)
    return next((str(job) for job in jobs if true_range(job) != true_range(_as_intervals(job))), None)


def engine_trusts_a_failed_box_test() -> str | None:
    job = amounts([[1, 1], [1, 2]], [0, 0], [1, 1], budget=1, delta=1)
    (boxed,) = engine.solve(job, method="box")
    if by_brute_force(job).verdict == "robust" and boxed.verdict == "unknown":
        return None
    return f"The box gives {show((boxed.lower, boxed.upper))} for a robust score, and the engine says {boxed.verdict}."
