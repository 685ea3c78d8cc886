"""Seeded forgeries of valid certificates, each judged by brute force.

A forger here is careful: hashes, counts and the summary are brought up to date, and proofs are solved again for the
altered data. So only the mathematics stands between a forgery and its acceptance.

    python -m tests.certificate.corruptions DIR [COUNT]

writes COUNT false certificates, with the valid and the still true ones met on the way, for comparing checkers.
"""

import itertools
import math
import random
import sys
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from tests.certificate import prover
from tests.certificate.oracle import Draft, answers_of, falsehood, points_of, problem_of


class Forgery(NamedTuple):
    name: str
    draft: Draft
    falsehood: str | None  # None if every claim happens to be true still
    provable: bool  # whether its proofs are right, so that it must be accepted if it is true


def other(rng, values, current):
    return rng.choice([value for value in values if value != current])


def swap_verdict(rng, draft, claim):
    claim.update(verdict=other(rng, ["robust", "fragile"], claim["verdict"]), reason=None)


def swap_decision(rng, draft, claim):
    names = draft.top["model"]["classes"] or ["above", "at or below"]
    names = ["positive", "negative", "zero"] if draft.top["question"]["contrasts"] else names
    claim["decision"] = other(rng, names, claim["decision"])


def shift_fewest(rng, draft, claim):
    now = claim["fewest_errors"]
    fewest = other(rng, [None, max((now or 2) - 1, 1), (now or 1) + 1], now)
    claim.update(fewest_errors=fewest, fewest_errors_status="never" if fewest is None else "exact")


def move_number(rng, draft, claim):
    field = rng.choice(["score", "lower", "upper"])
    claim[field] = (claim[field] or 0) + rng.choice([-1, 1]) * rng.choice([2e-9, 1e-3, 1])


def narrow_by_one_ulp(rng, draft, claim):
    field, inward = rng.choice([("lower", math.inf), ("upper", -math.inf)])
    claim[field] = math.nextafter(claim[field] or 0, inward)


def move_fraction(rng, draft, claim):
    field = rng.choice(["score", "lower", "upper"])
    now = Fraction(claim.get(f"exact_{field}") or claim[field] or 0)
    claim[f"exact_{field}"] = str(now + Fraction(rng.choice([-1, 1]), 10**40))


def exchange_claims(rng, draft, claim):
    second = other(rng, draft.top["decisions"], claim) if len(draft.top["decisions"]) > 1 else claim
    first, last = {**claim, "id": second["id"]}, {**second, "id": claim["id"]}
    for target, source in (claim, last), (second, first):
        target.clear()
        target.update(source)


def pretend_undetermined(rng, draft, claim):
    index, top = draft.top["decisions"].index(claim), draft.top
    proofs = [top["proofs"][each] for each in top["proof_of"]]
    if "w" in proofs[index]:
        w = proofs[index]["w"]
        proofs[index] = rng.choice(
            [{"unseen": True}, {"null": w}, {"null": {**w, "numerators": ["0"] * len(w["numerators"])}}]
        )
        top["decisions"][index] = prover.claim_for(claim["id"], prover.UNDETERMINED, top["scope"], False)
        prover.set_proofs(draft, proofs)


def edit_cell(rng, draft, table, columns):
    if columns := [name for name in columns if name in table]:
        name = rng.choice(columns)
        row = rng.randrange(len(table[name]))
        classes = draft.top["model"]["classes"] or prover.NUMBERS
        values = {"y": classes, "branch": "nse", "age": ["", "30", "40", "50"], "city": "uvw", "weight": ["1", "3"]}
        values |= {"low": ["0", "-2"], "high": ["0", "2"], "checked": ["", *classes]}
        table[name][row] = other(rng, values.get(name, prover.NUMBERS), table[name][row])


def edit_label(rng, draft):
    edit_cell(rng, draft, draft.train, ["y"])


def edit_training_cell(rng, draft):
    edit_cell(rng, draft, draft.train, ["x0", "x1", "weight", "branch", "age", "low", "high", "checked"])


def edit_decision_cell(rng, draft):
    edit_cell(rng, draft, draft.decisions, ["x0", "x1", "city"])


def repeat_row(rng, draft):
    row = rng.randrange(len(draft.train["y"]))
    for cells in draft.train.values():
        cells.append(cells[row])


def edit_model(rng, draft):
    model = draft.top["model"]
    choices = {"ridge": ["0", "1", "1.000001"], "standardize": [False, True]}
    choices |= {"weight": [None, "weight"], "verified": [None, "checked"]}
    field = rng.choice(list(choices))
    model[field] = other(rng, choices[field], model[field])


def reverse_classes(rng, draft):
    (draft.top["model"]["classes"] or []).reverse()


def edit_budget(rng, draft):
    entry = rng.choice(draft.top["errors"])
    few = draft.top["scope"] == "fragile-only"
    entry["budget"] = other(rng, ["0", "1"] if few else ["0", "1", "2", "60%", "all"], entry["budget"])


def edit_errors(rng, draft):
    entry, classes = rng.choice(draft.top["errors"]), draft.top["model"]["classes"]
    if entry["kind"] == "labels":
        field = rng.choice(["where", "direction", "delta", "groups"])
        fresh = (prover.random_label_errors(rng, classes)[field] for _ in range(20))
        entry[field] = next((value for value in fresh if value != entry[field]), entry[field])
    elif entry["kind"] == "added":
        entry["label"] = {"values": [rng.choice(classes or ["0"])]}
    elif entry["kind"] == "features" and rng.random() < 0.5:
        entry["shifts"] = {"x0": {"low": "0", "high": "0"}}
    else:
        entry["where"] = [prover.condition("branch", "=", rng.choice("nse"))]


def edit_rule(rng, draft):
    asked = draft.top["question"]
    if asked["epsilon"] is not None:
        asked["epsilon"] = other(rng, ["0", "1/2", "2"], asked["epsilon"])
    elif asked["threshold"] is not None and not asked["contrasts"]:
        asked["threshold"] = other(rng, ["0", "1/2", "-1"], asked["threshold"])


def miscount_summary(rng, draft):
    gains, loses = rng.sample(["robust", "fragile", "unknown"], 2)
    draft.top["summary"][gains] += 1
    draft.top["summary"][loses] = max(draft.top["summary"][loses] - 1, 0)


def understate_budget(rng, draft):
    """The claims stay true of the count, while the budget in words is larger."""
    entry = rng.choice(draft.top["errors"])
    entry["budget"] = str(entry["count"] + 1)


def rename_claim(rng, draft):
    rng.choice(draft.top["decisions"])["id"] += "'"


OF_A_CLAIM = [
    *(swap_verdict, swap_decision, shift_fewest, move_number, narrow_by_one_ulp, move_fraction),
    *(exchange_claims, pretend_undetermined),
]
OF_THE_SETTING = [
    *(edit_label, edit_training_cell, edit_decision_cell, repeat_row, edit_model, reverse_classes),
    *(edit_budget, edit_errors, edit_errors, edit_rule),
]
OF_THE_BOOKKEEPING = [miscount_summary, understate_budget, rename_claim]


def solve_again(draft):
    """Right proofs for the altered setting, under the old claims. Changed datasets stay as they were."""
    problem, top = problem_of(draft), draft.top
    proofs = [prover.proof_for(problem, point) for point in points_of(draft, problem)]
    for proof, index in zip(proofs, top["proof_of"], strict=True):
        if "w" in proof and "changes" in top["proofs"][index]:
            proof.update(changes=top["proofs"][index]["changes"], refit=top["proofs"][index]["refit"])
    prover.set_proofs(draft, proofs)


def forgeries_of(seed):
    """The valid certificate of this seed, and then its forgeries."""
    rng, valid = random.Random(seed), prover.random_certificate(seed)
    answers = answers_of(valid)
    yield Forgery(f"{seed}-valid", valid, falsehood(valid, answers), True)
    for number, corrupt in enumerate(OF_A_CLAIM + OF_THE_SETTING + OF_THE_BOOKKEEPING):
        draft, provable = valid.copy(), False
        if corrupt in OF_A_CLAIM:
            corrupt(rng, draft, rng.choice(draft.top["decisions"]))
        else:
            corrupt(rng, draft)
        if corrupt not in OF_THE_BOOKKEEPING:
            prover.recount(draft)
        if draft == valid:
            continue
        if corrupt in OF_THE_SETTING and rng.random() < 0.75:
            solve_again(draft)
            provable = draft.top["scope"] != "fragile-only"
        found = falsehood(draft, None if corrupt in OF_THE_SETTING else answers)
        yield Forgery(f"{seed}-{number}-{corrupt.__name__}", draft, found, provable)


def forgeries(count, first_seed=0):
    """Certificates, until `count` of them have been false."""
    for forgery in itertools.chain.from_iterable(map(forgeries_of, itertools.count(first_seed))):
        yield forgery
        count -= forgery.falsehood is not None
        if count <= 0:
            return


if __name__ == "__main__":
    for each in forgeries(int(sys.argv[2]) if len(sys.argv) > 2 else 1000):
        each.draft.write(Path(sys.argv[1]) / f"{'false' if each.falsehood else 'true'}-{each.name}")
