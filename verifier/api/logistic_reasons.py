"""Why a decision of a logistic model has no verdict, and what would settle it."""

from __future__ import annotations

import numpy as np

from verifier.api.answer import Answer
from verifier.api.named_rows import MOST_NAMED, named_rows
from verifier.core.bounds import Obstacle
from verifier.core.logistic.evidence import Evidence
from verifier.core.rules import FALL, RISE
from verifier.core.verdict import UNKNOWN
from verifier.tables.text import count


def logistic_reasons(answer: Answer) -> dict[int, str]:
    """By position, for each unknown that the training data determines."""
    places = np.flatnonzero((answer.verdicts == UNKNOWN) & answer.bounds.determined).tolist()
    return {place: _reason(answer, place) for place in places}


def _reason(answer: Answer, place: int) -> str:
    bounds, evidence = answer.bounds, answer.bounds.evidence[place, 0]
    if not isinstance(evidence, Evidence):
        return "its numbers are too large for the score to be worked out; check them, or rescale the columns"
    safe, obstacle = int(bounds.fewest_lower[place]) - 1, bounds.obstacle[place]
    edge = "zero" if answer.question.rule.kind == "sign" else "the cut-off"
    if safe < 0:
        return f"the score is too close to {edge} to tell its side; treat it as a tie"
    lower_budget = _lower_budget(answer, place)
    if obstacle == Obstacle.TIE:
        tie = f"with {count(safe + 1, 'wrong label')} the score comes too close to {edge} to tell its side"
        return f"{tie}; treat it as fragile{lower_budget}"
    if obstacle == Obstacle.SEPARABLE and evidence.unfit is not None:
        penalty = "" if answer.fitted.fit.ridge else ", use a ridge penalty"
        return (
            f"no range is proved, because flipping {named_rows(answer, evidence.unfit)} makes the classes separable, "
            f"or so nearly that no fit is found; verify {'that label' if len(evidence.unfit) == 1 else 'those labels'}"
            f"{penalty}{lower_budget}"
        )
    cause = "no range is proved at this budget" if obstacle == Obstacle.LEVERAGE else "the proved range allows a change"
    if len(evidence.doubtful):
        remedy = f"verify {named_rows(answer, evidence.doubtful)}, whose extreme values widen the bound"
    elif len(strongest := evidence.ends[RISE if bounds.decision[place] == 0 else FALL][:MOST_NAMED]):
        remedy = f"verify the labels that move it most, starting with {named_rows(answer, strongest)}"
    else:
        remedy = "raise the ridge penalty"
    return f"{cause}, but no flips that were found change it; {remedy}{lower_budget}"


def _lower_budget(answer: Answer, place: int) -> str:
    """Only some smaller budgets were bounded, so one above the bracket's lower end may be provable too."""
    safe, unfit = int(answer.bounds.fewest_lower[place]) - 1, answer.bounds.evidence[place, 0].unfit
    is_tie = answer.bounds.obstacle[place] == Obstacle.TIE
    failing = safe + 1 if is_tie else answer.solver.budget if unfit is None else len(unfit)
    if safe + 1 >= failing:
        return f", or lower the budget to {safe:,}" if safe else ""
    proved = f": it is proved robust at {safe:,}, and a run at a budget in between may prove more" if safe else ""
    return f", or try a lower budget{proved}"
