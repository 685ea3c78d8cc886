"""The questions that decide claims: the result's own answer first, and then dearer ones for what is still open."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial

from verifier import solvers
from verifier.api.answer import Answer, answer_with
from verifier.api.units import ceilings_in_units
from verifier.core.bounds import NEVER
from verifier.core.changes import Changes
from verifier.core.claims import SIGNS, Reached, ceiling_shown, ceilings, exact_value, rule_of_ceiling
from verifier.core.errors import AllowedAdditions
from verifier.core.rules import FALL, RISE, Rule
from verifier.core.solver import End, Method, Solver
from verifier.exceptions import InputError
from verifier.judging.case import Case
from verifier.parallel import Progress
from verifier.solvers import Use
from verifier.tables.claims import COUNTS, ENDS, PARTS

MOST_OTHER_BUDGETS = 20
"""Each takes a solver of its own."""

_WITNESS_ENDS: tuple[End, End] = ("lower", "upper")


class Inquiry:
    """Every answer comes from the table of solvers, so a new family or kind of error needs nothing here."""

    def __init__(self, answer: Answer, cases: Sequence[Case], progress: Progress | None) -> None:
        self._answer, self._cases, self._progress = answer, cases, progress
        self._entry, self._solver = answer.entry, answer.solver
        self._in_units = answer.fitted.log_label and answer.question.subject == "decisions"

    def run(self) -> None:
        answer, cases = self._answer, self._cases
        method = answer.solver.method
        if method.name == "exact" and method.arithmetic != "float" and method.precision is None:
            self._learn(answer, cases, [case.place for case in cases])
        is_default = method in (Method(), Method(arithmetic="rational"))
        # A search may end elsewhere among other queries, so the claimed ones are also asked about on their own.
        if not is_default or (not self._entry.is_exact and len(cases) < len(answer.bounds)):
            self._solver = self._solver if is_default else self._prepared(Method())
            if any(case.open_among(PARTS) for case in cases):
                self._ask_again(self._solver, sorted(cases, key=lambda case: case.place))
        self._ask_about_ends()
        if len(answer.solver.errors) == 1 and not self._entry.is_exact:
            self._ask_at_other_budgets()

    def _ask_about_ends(self) -> None:
        unsettled = [case for case in self._cases if case.open_among(ENDS)]
        if unsettled and (rational := self._rational_solver()):
            self._ask_again(rational, unsettled)
        elif Use.THRESHOLD in self._entry.uses and not self._in_units:
            for done, case in enumerate(unsettled, 1):
                for part in case.open_among(ENDS):
                    self._ask_as_threshold(case, ENDS.index(part))
                if self._progress is not None:
                    self._progress(done, len(unsettled))

    def _ask_as_threshold(self, case: Case, side: int) -> None:
        """The solver then spends on the claim all that it would on a close decision, exact arithmetic included."""
        if not isinstance(claimed := case.ceiling(side), Fraction):
            return
        found, end = self._ask(self._solver, [case], rule_of_ceiling(side, claimed)), case.ends[side]
        self._learn_ends(found, [case], [0])
        shown = ceiling_shown(side, found.bounds, case.budget)
        if shown == "holds":
            end.prove(claimed)
        elif shown is not None:
            end.reach(Reached(claimed, is_passed=True), Changes if shown == "given" else partial(found.changes, 0))

    def _ask_at_other_budgets(self) -> None:
        """To prove "at least n" takes the budget n − 1, and to find n that suffice, the budget n."""
        (allowed,), rows = self._solver.errors, len(self._answer.fitted.fit.training)
        asked = {allowed.budget}
        for _ in range(MOST_OTHER_BUDGETS):
            wanted: defaultdict[int, dict[int, Case]] = defaultdict(dict)
            for case in self._cases:
                for least, most in map(case.counts, case.open_among(COUNTS)):
                    budgets = [least - 1] * (case.fewest_lower < least) + [most] * (most < case.fewest_upper)
                    for budget in {min(budget, rows) for budget in budgets} - asked:
                        wanted[budget][case.place] = case
            if not wanted:
                return
            asked.add(budget := min(wanted))
            cases = list(wanted[budget].values())
            solver = solvers.prepare(self._solver.fit, [replace(allowed, budget=budget)], Method())
            self._learn_counts(self._ask(solver, cases), cases, range(len(cases)))

    def _rational_solver(self) -> Solver | None:
        try:
            return self._prepared(Method(arithmetic="rational"))
        except InputError:  # this model has no rational arithmetic, or is too large for it
            return None

    def _prepared(self, method: Method) -> Solver:
        fitted = self._answer.fitted
        return fitted.prepared.solver(fitted.fit, self._solver.errors, method)

    def _ask(self, solver: Solver, cases: Sequence[Case], rule: Rule | None = None) -> Answer:
        question, progress = self._answer.take([case.place for case in cases]).question, self._progress
        if rule is not None:
            question, progress = replace(question, rule=rule, decision_values=("below", "above"), cutoff=None), None
        return answer_with(solver, self._answer.fitted, self._answer.stated, question, progress)

    def _ask_again(self, solver: Solver, cases: Sequence[Case]) -> None:
        self._learn(self._ask(solver, cases), cases, range(len(cases)))

    def _learn(self, answer: Answer, cases: Sequence[Case], lines: Sequence[int]) -> None:
        self._learn_ends(answer, cases, lines)
        self._learn_counts(answer, cases, lines)

    def _learn_counts(self, answer: Answer, cases: Sequence[Case], lines: Sequence[int]) -> None:
        lower, upper = answer.bounds.fewest_lower.tolist(), answer.bounds.fewest_upper.tolist()
        first, *others = answer.solver.errors
        possible = NEVER if others or isinstance(first, AllowedAdditions) else len(answer.fitted.fit.training)
        for case, line in zip(cases, lines, strict=True):
            case.fewest_lower = NEVER if lower[line] > possible else max(case.fewest_lower, lower[line])
            is_shown = upper[line] < NEVER and (lower[line] == upper[line] or not self._entry.is_exact)
            if (upper[line], not is_shown) < (case.fewest_upper, case.witness is None):
                case.fewest_upper, case.witness = upper[line], partial(answer.changes, line) if is_shown else None

    def _learn_ends(self, answer: Answer, cases: Sequence[Case], lines: Sequence[int]) -> None:
        bounds, entry = answer.bounds, self._entry
        exact_sides = ((FALL, RISE) if Use.UPPER_WITNESS in entry.uses else (FALL,)) if entry.is_exact else ()
        floats = ceilings(bounds, exact_sides)
        proved, reached = (each.tolist() for each in (ceilings_in_units(*floats) if self._in_units else floats))
        for case, line in zip(cases, lines, strict=True):
            score, *exact = bounds.exact[line] if bounds.exact.shape[1] else (None,)
            for side in (side for side in (FALL, RISE) if ENDS[side] in case.parts):
                end, witness = case.ends[side], partial(answer.changes, line, _WITNESS_ENDS[side])
                if score is None:
                    end.prove(exact_value(proved[line][side]))
                    end.reach(Reached(exact_value(reached[line][side])), witness)
                    # The data as given is allowed, and its score is within the other end.
                    end.reach(Reached(-exact_value(proved[line][1 - side])), Changes)
                    continue
                end.prove(SIGNS[side] * exact[side])
                end.reach(Reached(SIGNS[side] * score), Changes)
                if side in exact_sides and bounds.fewest_lower[line] > 0:
                    end.reach(Reached(SIGNS[side] * exact[side]), witness)
