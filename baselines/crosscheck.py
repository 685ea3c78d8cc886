"""Holds the engine's answers against every baseline that is small enough to run.

The engine in rational arithmetic is compared with each baseline, number for number.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal, localcontext
from fractions import Fraction
from functools import partial
from typing import Any, Literal

import verifier
from baselines import brute_force, engine, milp, smt
from baselines.instances import Instance
from baselines.logistic_check import ARITHMETICS, LogisticCase
from baselines.problem import UNDETERMINED, Answer, Problem, Question, TooLargeError, margins
from baselines.programs import available_solvers
from baselines.row_check import RowsCase

MAX_BRUTE_FORCE_PRODUCTS = 10_000_000
MAX_Z3_CHANGEABLE_ROWS = 40
MAX_Z3_CELLS = 2_000

REFIT = "refit on the engine's witnesses"
_FIELDS = ("verdict", "decision", "score", "lower", "upper", "fewest_errors", "fewest_errors_status")

Outcome = Literal["agree", "differ", "solver error", "undecided", "too large"]
_Judgement = tuple[Outcome, str | None]


@dataclass(frozen=True)
class Case:
    """One job for both sides. A question is None where a category was never seen in training."""

    name: str
    problem: Problem
    ids: Sequence[str]
    questions: Sequence[Question | None]
    rational: verifier.Result
    chosen: verifier.Result  # with the method and the arithmetic that were asked for

    @classmethod
    def of(cls, name: str, instance: Instance, **options: Any) -> "Case":
        ids = [str(number) for number in range(1, len(instance.X_new) + 1)]
        results = engine.certify(instance, arithmetic="rational"), engine.certify(instance, **options)
        return cls(name, instance.problem, ids, instance.questions, *results)


@dataclass
class Tally:
    """Decisions counted by method and outcome. `remarks` explains all but the plain agreements."""

    counts: dict[str, Counter[Outcome]] = field(default_factory=lambda: defaultdict(Counter))
    verdicts: Counter[str] = field(default_factory=Counter)
    remarks: list[tuple[Outcome, str]] = field(default_factory=list)

    def total(self, outcome: Outcome) -> int:
        return sum(counts[outcome] for counts in self.counts.values())

    def add(self, case: Case, time_limit: float | None = None) -> None:
        """`time_limit` is in seconds, for each of the MILP's programs and for each of Z3's decisions."""
        found = engine.answers(case.rational)
        self.verdicts.update(answer.verdict for answer in found)
        settings = case.chosen.settings
        chosen = f"engine, {settings['arithmetic']}" + (", box" if settings["method"] == "box" else "")
        self._record(case, chosen, _judge_chosen(case.chosen, found))
        flaws = [_flaw_in_witnesses(case, index, answer) for index, answer in enumerate(found)]
        self._record(case, REFIT, (("differ", flaw) if flaw else ("agree", None) for flaw in flaws))
        asked = [question for question in case.questions if question is not None]
        for name, solve, is_exact in _baselines(time_limit):
            try:
                solved = iter(solve(case.problem, asked))
            except TooLargeError as reason:
                self.counts[name]["too large"] += len(found)
                self.remarks.append(("too large", f"{case.name}: {name} was not run: {reason}."))
                continue
            theirs = [UNDETERMINED if question is None else next(solved) for question in case.questions]
            may_err = [not is_exact and flaw is None for flaw in flaws]
            self._record(case, name, map(partial(_judge, case.problem), found, theirs, may_err))

    def add_bracketed(self, case: LogisticCase | RowsCase) -> None:
        """For answers that are bounds, which only brute force is held against."""
        for result in case.results.get("auto", ()):
            self.verdicts.update(result.to_frame()["verdict"].tolist())
        self.verdicts["unknown"] += 0 if case.results else len(case.ids)
        for arithmetic in ARITHMETICS:
            name = f"engine, {arithmetic}"
            try:
                self._record(case, name, iter(case.judge(arithmetic)))
            except TooLargeError as reason:
                self.counts[name]["too large"] += len(case.ids)
                self.remarks.append(("too large", f"{case.name}: {name} was not checked: {reason}."))

    def _record(self, case: Case | LogisticCase | RowsCase, method: str, judgements: Iterator[_Judgement]) -> None:
        for id, (outcome, remark) in zip(case.ids, judgements, strict=True):
            self.counts[method][outcome] += 1
            if remark:
                self.remarks.append((outcome, f"{case.name}, decision {id}, {method}: {remark}."))


_Solve = Callable[[Problem, Sequence[Question]], list[Answer]]


def _baselines(time_limit: float | None) -> Iterator[tuple[str, _Solve, bool]]:
    """Each one's name and function, and whether its search is exact."""
    yield "brute force", _brute_force, True
    yield "Z3", partial(_z3, time_limit=time_limit), True
    for solver in available_solvers(time_limit):
        yield f"MILP ({solver.name})", partial(milp.solve, solver=solver), False


def _brute_force(problem: Problem, questions: Sequence[Question]) -> list[Answer]:
    datasets = brute_force.dataset_count(problem)
    fits = len(problem.classes) if problem.has_several_classes else 1
    width = len(problem.penalties)
    if datasets * fits * width * (len(problem.labels) + width + len(questions)) > MAX_BRUTE_FORCE_PRODUCTS:
        raise TooLargeError(f"{datasets:,} refits would take over {MAX_BRUTE_FORCE_PRODUCTS:,} exact products")
    return brute_force.solve(problem, questions)


def _z3(problem: Problem, questions: Sequence[Question], time_limit: float | None) -> list[Answer]:
    if (changeable := sum(map(bool, problem.alternatives))) > MAX_Z3_CHANGEABLE_ROWS:
        raise TooLargeError(f"{changeable:,} rows may be wrong, and its limit is {MAX_Z3_CHANGEABLE_ROWS}")
    if (cells := len(problem.labels) * len(problem.penalties)) > MAX_Z3_CELLS:
        raise TooLargeError(f"the design has {cells:,} cells, and its limit is {MAX_Z3_CELLS:,}")
    return smt.solve(problem, questions, time_limit=time_limit)


def _judge(problem: Problem, ours: Answer, theirs: Answer, may_err: bool) -> _Judgement:
    """`may_err`: the baseline searches in floating point, and an exact refit has confirmed the engine's witnesses."""
    if theirs.verdict == "unknown" and theirs != UNDETERMINED:
        return "undecided", theirs.reason
    differing = [name for name in _FIELDS if getattr(ours, name) != getattr(theirs, name)]
    if not differing:
        return (
            ("solver error", "; ".join(theirs.notes) + "; so asked again, it agrees")
            if theirs.notes
            else ("agree", None)
        )
    values = ", ".join(
        f"{name} is {_show(getattr(theirs, name))} against the engine's {_show(getattr(ours, name))}"
        for name in differing
    )
    if may_err and _only_falls_short(problem, ours, theirs):
        return "solver error", f"{values}; an exact refit attains the engine's, so the solver missed an optimum"
    return "differ", values


def _only_falls_short(problem: Problem, ours: Answer, theirs: Answer) -> bool:
    """Whether the engine found all that the solver did, and more. No witness attains a margin's upper end."""
    if ours.lower is None or ours.upper is None or theirs.lower is None or theirs.upper is None:
        return False
    return (
        (ours.score, ours.decision) == (theirs.score, theirs.decision)
        and ours.lower <= theirs.lower
        and (ours.upper == theirs.upper if problem.has_several_classes else ours.upper >= theirs.upper)
        and (ours.fewest_errors or math.inf) <= (theirs.fewest_errors or math.inf)
    )


def _flaw_in_witnesses(case: Case, index: int, answer: Answer) -> str | None:
    problem, question = case.problem, case.questions[index]
    if question is None or not problem.determines(question.point):
        return None if answer.verdict == "unknown" else f"the data does not determine it, but it is {answer.verdict}"
    before = problem.scores(question.point, {})
    ends: list[Literal["lower", "upper"]] = ["lower"] if problem.has_several_classes else ["lower", "upper"]
    for end in ends:
        changes = engine.witness(problem, case.rational, index, end)
        if changes is None or len(changes) > problem.budget or not problem.allows(changes):
            return f"no allowed rows are given for {end}"
        if (reached := min(margins(before, problem.scores(question.point, changes)))) != getattr(answer, end):
            return f"{end} is {_show(getattr(answer, end))}, but its rows give {_show(reached)}"
    changes = engine.witness(problem, case.rational, index)
    if changes is not None and not (
        problem.allows(changes) and question.is_changed(problem, before, problem.scores(question.point, changes))
    ):
        return f"rows {sorted(changes)} are not allowed, or do not change the decision"
    size = None if changes is None else len(changes)
    verdict = "fragile" if size is not None and size <= problem.budget else "robust"
    if (size, verdict) != (answer.fewest_errors, answer.verdict):
        return f"it is {answer.verdict} with fewest_errors {answer.fewest_errors}, but its witness has {size} rows"
    return None


def _judge_chosen(result: verifier.Result, exact: Sequence[Answer]) -> Iterator[_Judgement]:
    """Another arithmetic, or the box, may say less than the exact answer, but nothing that is false."""
    guaranteed = result.settings["guaranteed"]
    for found, row, true in zip(engine.answers(result), result.to_frame().to_dict("records"), exact, strict=True):
        wrong = [
            name
            for name in ("verdict", "decision", "fewest_errors", "fewest_errors_status")
            if getattr(found, name) not in (getattr(true, name), "unknown", None)
        ]
        if guaranteed and true.lower is not None and true.upper is not None:
            wrong += ["lower"] * (row["lower"] > true.lower) + ["upper"] * (row["upper"] < true.upper)
        if wrong:
            values = ", ".join(f"{name} is {row[name]} against {_show(getattr(true, name))} exactly" for name in wrong)
            yield ("differ", values) if guaranteed else ("undecided", f"{values}; float carries no guarantee")
        else:
            yield ("agree", None) if found.verdict == true.verdict else ("undecided", found.reason)


def _show(value: object) -> str:
    if not isinstance(value, Fraction):
        return str(value)
    if max(abs(value.numerator), value.denominator) < 10**20:
        return str(value)
    with localcontext(prec=25):
        return f"about {Decimal(value.numerator) / value.denominator}"
