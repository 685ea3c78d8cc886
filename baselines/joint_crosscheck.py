"""Holds `together` and `parity` against refits on their witnesses, the brute force and the MILP."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Any

import verifier
from baselines import engine, joint, joint_milp
from baselines.crosscheck import Outcome, Tally
from baselines.instances import Instance, random_instance
from baselines.joint import JointJob, ParityAnswer, Ratio
from baselines.problem import Changes, Problem, Question, TooLargeError
from baselines.programs import available_solvers
from verifier.core.joint.parity import ENDS, MEASURES

Figures = dict[str, tuple[Ratio, Ratio]]
"""For each figure, what the engine attains and what it proves. Each is signed so that more is further."""


@dataclass(frozen=True)
class JointCase:
    name: str
    job: JointJob
    together: verifier.Together
    parity: verifier.Parity | None

    @classmethod
    def of(
        cls,
        name: str,
        problem: Problem,
        questions: Sequence[Question | None],
        model: verifier.Model,
        X: Any,
        errors: verifier.LabelErrors,
        groups: Sequence[Sequence[bool]] | None,
        limit: Fraction,
        **rule: Any,
    ) -> "JointCase | None":
        """Of the decisions that have a score. None if there is none, or there are more than two classes."""
        scored = [question is not None and problem.determines(question.point) for question in questions]
        if problem.has_several_classes or not any(scored):
            return None
        asked = [question for question, has in zip(questions, scored, strict=True) if question and has]
        job, parity = JointJob(problem, asked, limit=limit), None
        if groups is not None and asked[0].rule == "threshold":
            first, second = (
                [bool(member) and has for member, has in zip(each, scored, strict=True)] for each in groups
            )
            if any(first) and any(second) and first != second:
                places = ([sum(scored[:j]) for j, member in enumerate(each) if member] for each in (first, second))
                job = replace(job, groups=(next(places), next(places)))
                favourable = model.classes[1] if model.classes else "higher"
                parity = model.parity(X, first, second, errors, ratio=limit, favourable=favourable, **rule)
        return cls(name, job, model.together(X, errors, among=scored, **rule), parity)

    def witnessed(self) -> Iterator[str]:
        """Each way in which a refit on a witness does not give the attained figure."""
        job, parity = self.job, self.parity
        asked: list[tuple[str, Any, Callable[[joint.Outcome], object], object]] = [
            ("together", self.together.changes(), lambda each: each.changed, self.together.attained)
        ]
        if parity is not None:
            asked += [
                (f"the {end} {of}", parity.changes(end, of), getattr(job, of), parity.proof.ranges[of].attained[place])
                for of in MEASURES
                for place, end in enumerate(ENDS)
            ]
            if (fewest := parity.fewest_errors_upper) is not None:
                asked.append(("crossing", parity.changes(), lambda each: job.crosses(each) and each.size, fewest))
        for title, found, measure, claimed in asked:
            changes: Changes = {each.row: each.new for each in found.labels}
            if len(changes) > job.problem.budget or not job.problem.allows(changes):
                yield f"the witness of {title} is not allowed"
            elif (value := measure(job.outcome(changes))) != claimed:
                yield f"the witness of {title} gives {value}, not {claimed}"

    def figures(self, question: str) -> Figures:
        if question == "together":
            return {"the count": (self.together.attained, self.together.upper)}
        assert self.parity is not None
        ranges, budget = self.parity.proof.ranges, self.job.problem.budget
        least, most = self.parity.proof.crossing.fewest_lower, self.parity.fewest_errors_upper
        attained = ParityAnswer(ranges["ratio"].attained, ranges["difference"].attained, most)
        ends = ((ranges[measure].lower, ranges[measure].upper) for measure in MEASURES)
        proved = ParityAnswer(next(ends), next(ends), None if least > budget else least)
        return {name: (value, signed(proved)[name]) for name, value in signed(attained).items()}


def signed(answer: int | ParityAnswer) -> dict[str, Ratio]:
    if isinstance(answer, int):
        return {"the count": answer}
    return {
        "minus the lowest ratio": -answer.ratios[0],
        "the highest ratio": answer.ratios[1],
        "minus the lowest difference": -answer.differences[0],
        "the highest difference": answer.differences[1],
        "minus the fewest errors": -(answer.fewest_errors or math.inf),
    }


def judge(ours: Figures, theirs: dict[str, Ratio], *, may_err: bool) -> tuple[Outcome, str | None]:
    """`may_err`: the baseline searches in floating point, and an exact refit has confirmed the engine's witnesses."""
    found: dict[Outcome, str] = {}
    for name, (attained, proved) in ours.items():
        if not attained == theirs[name] == proved:
            short: Outcome = "solver error" if may_err else "differ"
            outcome: Outcome = "differ" if theirs[name] > proved else short if theirs[name] < attained else "undecided"
            found[outcome] = f"{name} is {theirs[name]}, and the engine has {attained} to {proved}"
    gravest: tuple[Outcome, ...] = ("differ", "solver error", "undecided")
    return next(((outcome, found[outcome]) for outcome in gravest if outcome in found), ("agree", None))


def add_joint(tally: Tally, case: JointCase, time_limit: float | None = None) -> None:
    """Counts the job once for each question and method."""

    def record(method: str, outcome: Outcome, remark: str | None) -> None:
        tally.counts[method][outcome] += 1
        if remark:
            tally.remarks.append((outcome, f"{case.name}, {method}: {remark}."))

    tally.verdicts.update(case.together.to_frame()["verdict"])
    flaw = next(case.witnessed(), None)
    record("jointly: refit on the engine's witnesses", "differ" if flaw else "agree", flaw)
    for question in ["together", "parity"][: 1 + (case.parity is not None)]:
        methods = [("brute force", getattr(joint, question))] * bool(case.job.problem.classes)
        methods += [
            (f"MILP ({solver.name})", partial(getattr(joint_milp, question), solver=solver))
            for solver in available_solvers(time_limit)
        ]
        for name, solve in methods:
            try:
                may_err = name != "brute force" and flaw is None
                record(f"{question}: {name}", *judge(case.figures(question), signed(solve(case.job)), may_err=may_err))
            except TooLargeError as reason:
                record(f"{question}: {name}", "too large", str(reason))
            except joint_milp.StoppedError as reason:
                record(f"{question}: {name}", "undecided", str(reason))


def random_job(seed: int) -> tuple[Instance, list[list[bool]], Fraction]:
    """A random instance with more decisions, two groups of them that may overlap, and a limit for their ratio."""
    instance, source = random_instance(seed), random.Random(f"joint {seed}")
    values = sorted({value for row in instance.X for value in row})
    points = [*instance.X_new, *(source.choices(values, k=len(instance.X[0])) for _ in range(source.randint(2, 5)))]
    places = [0, 1, *source.choices([0, 0, 0, 1, 1, 1, 2, 3], k=len(points) - 2)]
    groups = [[place in (group, 2) for place in places] for group in (0, 1)]
    limit = source.choice([Fraction(4, 5), Fraction(4, 5), Fraction(1, 2), Fraction(1), Fraction(3, 2)])
    return replace(instance, X_new=points), groups, limit


def case_of_instance(name: str, instance: Instance, groups: list[list[bool]], limit: Fraction) -> JointCase | None:
    asked = engine.fit(instance), instance.X_new, verifier.LabelErrors(**instance.errors), groups, limit
    return JointCase.of(name, instance.problem, instance.questions, *asked, **instance.rule)


def random_case(seed: int) -> JointCase | None:
    return case_of_instance(f"seed {seed}", *random_job(seed))
