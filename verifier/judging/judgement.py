"""`judge`, and what it returns."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Any, get_args

import pandas as pd

from verifier.api.answer import Answer
from verifier.api.cautions import cautioned, cautions_in, with_cautions
from verifier.api.per_row import id_texts
from verifier.api.result import Result, answer_of
from verifier.api.witnesses import changes_frame, labels_frame
from verifier.core.bounds import NEVER
from verifier.core.claims import Outcome
from verifier.exceptions import InputError
from verifier.judging.case import Case
from verifier.judging.inquiry import Inquiry
from verifier.judging.matching import places_of
from verifier.judging.records import records_of
from verifier.parallel import Progress
from verifier.tables.claims import PARTS, Claims, claims_in, read_claims
from verifier.tables.settings import Setting, setting_text, to_fraction
from verifier.tables.text import count, listing, quote

OUTCOMES: tuple[str, ...] = get_args(Outcome)

_RULE_SETTINGS = ("subject", "threshold", "cutoff", "epsilon")


def judge(result: Result, claims: object, *, tolerance: Setting = 0, progress: Progress | None = None) -> Judgement:
    """Confirm or refute what another certifier claims about the question that `result` answers.

    A claim is confirmed only by proof, and refuted only by an allowed dataset or by a proof that there is none.

    Args:
        result: From `certify`, `coefficients`, `contrast` or `gap`. It states the model, the errors and the rule.
        claims: A frame, a dict of columns, a list of records, or the path of a table or of JSON. It has `id`, and any
            of `verdict`, `lower`, `upper`, `fewest_errors`, `fewest_errors_lower` and `fewest_errors_upper`. An empty
            cell claims nothing. Text means its exact value, and a float the shortest decimal that prints it.
        tolerance: Moves each claimed `lower` and `upper` outward by this much, to forgive rounding.
        progress: Called with the work finished and its total, for each further question that open claims need.

    Raises:
        InputError: For a cell that cannot be read, or an id that is unknown or repeated.
    """
    answer_of(result)
    table = read_claims(Path(claims)) if isinstance(claims, str | os.PathLike) else claims_in(claims)
    return judge_claims(result, table, checked_tolerance(tolerance), progress)


def checked_tolerance(given: Setting) -> Fraction:
    if (tolerance := to_fraction(given, "The tolerance")) < 0:
        raise InputError(f"The tolerance is {setting_text(tolerance)}. Give 0 or more.")
    return tolerance


def judge_claims(
    result: Result,
    claims: Claims,
    tolerance: Fraction,
    progress: Progress | None = None,
    unassessed: Mapping[str, str] | None = None,
    unasked: int = 0,
) -> Judgement:
    """`unassessed` has the reason for each id that the result leaves out. A claim about it is undecided.

    `unasked` counts the decisions that the result was spared, since nothing is claimed about them.
    """
    answer, absent = answer_of(result), unassessed or {}
    noun, errors, known = _noun(answer), answer.solver.errors, len(result)
    ids = [*id_texts(answer.question.ids).tolist(), *absent]
    most_proved = min(allowed.budget for allowed in errors) + 1 if len(errors) > 1 else NEVER
    cases = [
        Case(ids[place], claim.parts, place, answer.solver.budget, tolerance, most_proved)
        for claim, place in zip(claims.rows, places_of(claims, ids, noun), strict=True)
        if place is not None and claim.parts
    ]
    for case in cases:
        if case.place >= known:
            case.obstacle = absent[case.id]
        elif not answer.bounds.determined[case.place]:
            case.obstacle = answer.question.unseen.get(case.place, f"the training data does not determine this {noun}")
    Inquiry(answer, [case for case in cases if case.place < known], progress).run()
    return Judgement(result, claims, cases, tolerance, unasked)


def _noun(answer: Answer) -> str:
    return answer.question.subject.removesuffix("s")


class Judgement:
    """Each claim's outcome, in the order of the claims. Made by `judge`.

    A claim is a row that states anything. It is refuted if any part of it is, and confirmed if all are.
    """

    def __init__(
        self, result: Result, claims: Claims, cases: Sequence[Case], tolerance: Fraction, unasked: int
    ) -> None:
        self._result, self._claims, self._cases, self._tolerance = result, claims, cases, tolerance
        self._frame, self._unasked = records_of(cases, claims.parts), unasked

    def __len__(self) -> int:
        return len(self._cases)

    @property
    def summary(self) -> dict[str, int]:
        """The number of claims, and how many are confirmed, refuted and undecided."""
        return _tally(self._frame["outcome"])

    @property
    def parts(self) -> dict[str, dict[str, int]]:
        """The same for each column of the claims."""
        return {part: _tally(self._frame[f"{part}_outcome"]) for part in self._claims.parts}

    @property
    def unclaimed(self) -> int:
        """How many of the result's decisions nothing is claimed about."""
        return self._unasked + len(self._result) - sum(case.place < len(self._result) for case in self._cases)

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The result's, with the tolerance. A caution says if the claims state that they assume something else."""
        ours, theirs = self._result.settings, self._claims.settings
        prints = theirs.get("fingerprints")
        other = [name for name in _RULE_SETTINGS if theirs and theirs.get(name) != ours[name]]
        other += [
            name
            for name, digest in ours["fingerprints"].items()
            if isinstance(prints, dict) and prints.get(name) != digest
        ]
        caution = (
            f"The claims answer another question: {self._claims.name} differs in {listing(other)}. Give the options "
            "that it was made with."
        )
        cautions = [caution] * bool(other) + cautions_in(ours)
        return with_cautions(ours | {"tolerance": setting_text(self._tolerance)}, cautions)

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences that a reader should know. Any caution is first."""
        unclaimed = f"Nothing is claimed about {count(self.unclaimed, _noun(answer_of(self._result)))}."
        own = [*self._claims.notes, *[unclaimed] * bool(self.unclaimed)]
        return (*cautions_in(self.settings), *own, *answer_of(self._result).assumptions.sentences())

    def to_frame(self) -> pd.DataFrame:
        """One row a claim: id, outcome and reason, and then each part's outcome, such as lower_outcome.

        A bound also has its slack, as in lower_slack and lower_slack_at_most. The true value is at least the one and
        at most the other inside the bound, so the slack of a false bound is negative.
        """
        return self._frame.copy()

    def witness(self, index: int, part: str | None = None) -> pd.DataFrame | None:
        """The dataset that refutes the claim at this position, in the form of `Result.witness`.

        It has no rows if the data as given refutes the claim. It is None if the claim is not refuted, or is refuted by
        a proof. `part` names a column of the claims; by default it is the first that a dataset refutes.
        """
        if not isinstance(index, Integral) or isinstance(index, bool) or not -len(self) <= index < len(self):
            raise InputError(f"There is no claim at position {index!r}. There are {len(self):,}, from 0.")
        if part is not None and part not in PARTS:
            raise InputError(f"The part is {quote(part)}. Choose one of {listing(PARTS)}, or leave it out.")
        return next((frame for refuted, frame in self.witnesses(index) if part in (None, refuted)), None)

    def witnesses(self, index: int) -> Iterator[tuple[str, pd.DataFrame]]:
        """Each part of the claim at this position that a dataset refutes, with that dataset."""
        answer = answer_of(self._result)
        for part in PARTS:
            if (dataset := self._cases[index].dataset_against(part)) is not None:
                changes = dataset()
                assert changes is not None, "only what has a witness counts as reached"
                yield part, (labels_frame if answer.only_labels else changes_frame)(answer.fitted, changes)

    def __repr__(self) -> str:
        counts = ", ".join(f"{self.summary[outcome]:,} {outcome}" for outcome in OUTCOMES)
        return f"<Judgement: {cautioned(self.settings, counts)}>"


def _tally(outcomes: pd.Series[Any]) -> dict[str, int]:
    counts = {outcome: int((outcomes == outcome).sum()) for outcome in OUTCOMES}
    return {"claims": sum(counts.values()), **counts}
