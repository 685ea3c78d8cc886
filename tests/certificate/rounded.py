"""Rounded proofs written from the format's page alone, and seeded forgeries of them, each judged by brute force.

    python -m tests.certificate.rounded [COUNT]

checks COUNT false certificates. Each has one claim, with a rounded proof, so nothing else can be the cause of a
rejection. The inverses are crude and the precision is often low, so that what the radius covers is far above a hair.
"""

import itertools
import math
import random
import sys
import tempfile
from collections import Counter
from fractions import Fraction

import numpy as np

from baselines.problem import UNDETERMINED
from tests.certificate import corruptions, prover
from tests.certificate.corruptions import Forgery
from tests.certificate.oracle import answers_of, falsehood, problem_of
from verifier.certificate.check import Certificate, Rejected

HAIR = Fraction(1, 10**60)
KINDS = ("classes", "amounts", "several", "contrasts", "box")


def inverse_for(problem, bits, factor_bits=20):
    """Elimination pins each column that depends on earlier ones."""
    matrix, kept, pinned = problem.normal_matrix, [], []
    reduced = []  # pairs of a vector v and A v, such that the vectors are orthogonal under A
    for column in range(len(matrix)):
        v, image = [Fraction(j == column) for j in range(len(matrix))], list(matrix[column])
        for earlier, (u, known) in zip(kept, reduced, strict=True):
            share = image[earlier] / known[earlier]
            v, image = ([a - share * b for a, b in zip(*pair, strict=True)] for pair in ((v, u), (image, known)))
        if any(image):
            kept.append(column)
            reduced.append((v, image))
        else:
            pinned.append({"column": column, "null": prover.hex_vector(v)})
    columns = [
        [float(v[j]) / math.sqrt(image[own]) for j in kept] for own, (v, image) in zip(kept, reduced, strict=True)
    ]
    rows = np.array(columns).T.tolist()
    exponents = [math.frexp(max(map(abs, row)))[1] - factor_bits for row in rows]
    factor = [[round(math.ldexp(entry, -exponents[j])) for entry in row[j:]] for j, row in enumerate(rows)]
    return {"pinned": pinned, "exponents": exponents, "factor": factor, "bits": bits}


def rejection_of(draft, folder):
    try:
        Certificate(draft.write(folder)).confirm()
    except Rejected as rejection:
        return str(rejection)
    return None


def rounded_certificate(seed):
    """One true claim with a rounded proof, and its answer; or None. A tie may put it out of the proof's reach."""
    rng, draft = random.Random(seed), prover.random_certificate(seed, KINDS[seed % len(KINDS)])
    top, asked = draft.top, draft.top["question"]
    index = rng.randrange(len(top["decisions"]))
    if (answer := answers_of(draft)[index]) is UNDETERMINED:
        return None
    claim = {name: value for name, value in top["decisions"][index].items() if not name.startswith("exact_")}
    claim.update(lower=claim["lower"] - 0.01, upper=claim["upper"] + 0.01)
    top.update(decisions=[claim], proof_of=[0], proofs=[{"rounded": True}], tolerance="1/50")
    if asked["contrasts"]:
        asked["contrasts"] = [asked["contrasts"][index]]
    else:
        draft.decisions = {name: [cells[index]] for name, cells in draft.decisions.items()}
        for rule in "threshold", "epsilon":
            if asked[rule] is not None and rng.random() < 0.3:
                draft.decisions["own"], asked[rule] = [asked[rule]], {"column": "own"}
    prover.recount(prover.as_version_2(draft))
    top["evidence"] = {
        "inverse": inverse_for(problem_of(draft), rng.choice([24, 24, 40, 96]), rng.choice([14, 20, 50]))
    }
    return draft, answer


def set_rule(draft, claim, value):
    """Leaves only the decision and the verdict to be wrong."""
    asked = draft.top["question"]
    rule = "threshold" if asked["epsilon"] is None else "epsilon"
    if isinstance(asked[rule], dict):
        draft.decisions["own"] = [str(value)]
    elif asked[rule] is not None:
        asked[rule] = str(value)
    claim.update(fewest_errors=None, fewest_errors_status="unknown", fewest_errors_lower=None, fewest_errors_upper=None)


def verdict_by_a_hair(rng, draft, claim, answer):
    """The threshold or epsilon goes to the very end of the range, and the verdict is the one that does not hold."""
    nudge = rng.choice([-HAIR, 0, HAIR])
    if draft.top["question"]["epsilon"] is not None:
        set_rule(draft, claim, max(answer.upper - answer.score, answer.score - answer.lower, HAIR) + nudge)
    else:
        set_rule(draft, claim, rng.choice([answer.lower, answer.upper]) + nudge)
    [truth] = answers_of(draft)
    claim.update(decision=truth.decision, verdict="robust" if truth.verdict == "fragile" else "fragile", reason=None)


def count_by_a_hair(rng, draft, claim, answer):
    """The same, stated only by one end of the bracket."""
    verdict_by_a_hair(rng, draft, claim, answer)
    budget = draft.top["errors"][0]["count"]
    claim.update(
        {"fewest_errors_lower": budget + 1} if claim["verdict"] == "robust" else {"fewest_errors_upper": budget or None}
    )
    claim.update(verdict="unknown", reason="withheld")


def decision_by_a_hair(rng, draft, claim, answer):
    if draft.top["question"]["threshold"] is not None:
        set_rule(draft, claim, answer.score + rng.choice([-HAIR, 0, HAIR]))
        claim.update(decision=answers_of(draft)[0].decision, verdict="unknown", reason="withheld")
        corruptions.swap_decision(rng, draft, claim)


def end_by_a_hair(rng, draft, claim, answer):
    name, inward = rng.choice([("lower", 1), ("upper", -1)])
    inside = getattr(answer, name) + inward * HAIR
    claim.update(rng.choice([{name: prover.rounded(inside, inward)}, {f"exact_{name}": str(inside)}]))


def tolerance_by_a_hair(rng, draft, claim, answer):
    name = rng.choice(["score", "lower", "upper"])
    claim[name] += 0.5 if name == "upper" else -0.5
    draft.top["tolerance"] = str(abs(Fraction(repr(claim[name])) - getattr(answer, name)) - HAIR)


def shift_bracket(rng, draft, claim, answer):
    fewest = answer.fewest_errors
    too_high = {"fewest_errors_lower": (fewest or 0) + 1}
    claim.update(rng.choice([too_high, {"fewest_errors_upper": fewest - 1 or None if fewest else 3}]))


def shrink_the_factor(rng, draft, claim, answer):
    """A smaller G would give a smaller radius."""
    inverse = draft.top["evidence"]["inverse"]
    inverse["factor"] = [[entry >> rng.choice([1, 8, 60]) for entry in row] for row in inverse["factor"]]
    end_by_a_hair(rng, draft, claim, answer)


def pin_a_needed_column(rng, draft, claim, answer):
    """The claim is made true of a fit without the last kept column."""
    inverse, problem = draft.top["evidence"]["inverse"], problem_of(draft)
    width = len(problem.penalties)
    if width and not inverse["pinned"]:
        null = [Fraction(j == width - 1) for j in range(width)]
        inverse.update(pinned=[{"column": width - 1, "null": prover.hex_vector(null)}])
        inverse.update(exponents=inverse["exponents"][:-1], factor=[row[:-1] for row in inverse["factor"][:-1]])
        end_by_a_hair(rng, draft, claim, answer)


def lower_the_precision(rng, draft, claim, answer):
    draft.top["evidence"]["inverse"]["bits"] = rng.choice([1, 4, 10])
    draft.top["tolerance"] = "1e9"
    claim.update(lower=-1e6, upper=1e6)
    verdict_by_a_hair(rng, draft, claim, answer)


WITH_THE_ANSWER = [
    *(verdict_by_a_hair, verdict_by_a_hair, count_by_a_hair, decision_by_a_hair, end_by_a_hair, tolerance_by_a_hair),
    *(shift_bracket, shrink_the_factor, pin_a_needed_column, lower_the_precision),
]
OF_THE_CLAIM = [corruptions.swap_verdict, corruptions.swap_decision, corruptions.shift_fewest]
OF_THE_SETTING = [
    *(corruptions.edit_label, corruptions.edit_training_cell, corruptions.edit_decision_cell, corruptions.repeat_row),
    *(corruptions.edit_model, corruptions.edit_budget, corruptions.edit_errors),
]


def forgeries_of(seed, folder):
    """The false ones, if the checker accepts the certificate that they are made from."""
    if (found := rounded_certificate(seed)) is None or rejection_of(found[0], folder):
        return
    rng, (valid, answer) = random.Random(seed), found
    assert falsehood(valid, [answer]) is None
    for number, corrupt in enumerate(WITH_THE_ANSWER + OF_THE_CLAIM + OF_THE_SETTING):
        draft = valid.copy()
        [claim] = draft.top["decisions"]
        corrupt(rng, draft, *([claim, answer] if corrupt in WITH_THE_ANSWER else [claim] * (corrupt in OF_THE_CLAIM)))
        prover.recount(draft)
        if corrupt in OF_THE_SETTING:
            draft.top["evidence"] = {"inverse": inverse_for(problem_of(draft), 40)}
        if lie := falsehood(draft):
            yield Forgery(f"{seed}-{number}-{corrupt.__name__}", draft, lie, False)


def forgeries(count, folder):
    return itertools.islice(
        itertools.chain.from_iterable(forgeries_of(seed, folder) for seed in itertools.count()), count
    )


def rejected(count, folder):
    """How many of each kind. It fails at the first that is accepted."""
    caught = Counter()
    for forgery in forgeries(count, folder):
        assert rejection_of(forgery.draft, folder), (
            f"{forgery.name} was accepted, but this is false: {forgery.falsehood}"
        )
        caught[forgery.name.split("-")[-1]] += 1
    return caught


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        kinds = rejected(int(sys.argv[1]) if len(sys.argv) > 1 else 1000, scratch)
    print(
        f"All {kinds.total()} were rejected:", *(f"{times} {name}" for name, times in kinds.most_common()), sep="\n  "
    )
