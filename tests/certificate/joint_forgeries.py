"""Certificates of `together` and `parity` with a claim made false, as judged by refitting every dataset."""

import json
import math
import random
from copy import deepcopy
from dataclasses import replace
from fractions import Fraction

import verifier
from baselines import joint
from baselines.joint import ParityAnswer

HAIR = Fraction(1, 10**40)


def text(value):
    return "inf" if value == math.inf else str(value)


def nudged(value, way):
    return text(Fraction(10**9) if value == math.inf else value + way * HAIR)


class Honest:
    """A case's folder for one question, with the truth about it."""

    def __init__(self, case, question, folder):
        self.job, self.question, self.folder = case.job, question, folder
        verifier.write_certificate(getattr(case, question), folder)
        self.top = json.loads((folder / "certificate.json").read_text(encoding="utf-8"))
        self.outcomes = joint.every_outcome(case.job)
        self.most = max(each.changed for each in self.outcomes)
        self.truth = ParityAnswer.of(case.job, self.outcomes) if question == "parity" else None

    def forged(self, seed):
        """Writes a forgery and returns its kind, or None if this seed's change would leave every claim true."""
        source, top = random.Random(seed), deepcopy(self.top)
        top["joint"]["unproved"] = {}
        kind = source.choice(FORGERIES[self.question])
        if kind(self, top["joint"], top["evidence"]["joint"], source) is False:
            return None
        if source.random() < 0.6:
            tamper(top["evidence"]["joint"], self.job.problem.budget, source)
        self.write(top)
        return kind.__name__

    def write(self, top):
        (self.folder / "certificate.json").write_text(json.dumps(top), encoding="utf-8")


def tamper(evidence, budget, source):
    """Changes the hints, as a forger would to make a bound come out lower."""
    if source.random() < 0.3:
        evidence["enumerated"] = source.randint(0, budget)
    for cut in evidence["cuts"]:
        way = source.choice(["scale", "clip", "drop", "budget", "turn", "negative"])
        if way == "budget":
            cut["budget"] = source.randint(0, budget)
        elif way == "drop":
            cut["multipliers"] = [each for each in cut["multipliers"] if source.random() < 0.5]
        for each in cut["multipliers"]:
            if way == "scale":
                each[2] *= source.choice([0.5, 0.9, 1.1, 2, 1e6])
            elif way == "clip":
                each[3:] = sorted(end * source.uniform(-1, 2) for end in each[3:])
            elif way == "turn":
                each[1] = "lower" if each[1] == "higher" else "higher"
            elif way == "negative" and source.random() < 0.2:
                each[2:] = source.choice([[-each[2], *each[3:]], [each[2], each[4], each[3]]])


def upper_one_short(honest, stated, evidence, source):
    stated["claims"]["upper"] = honest.most - 1


def upper_one_short_with_no_witness(honest, stated, evidence, source):
    stated["claims"] |= {"upper": honest.most - 1, "attained": 0, "changed": []}
    evidence["witnesses"]["attained"] = []


def one_more_attained(honest, stated, evidence, source):
    claims = stated["claims"]
    others = [row for row in range(len(honest.top["decisions"])) if row not in claims["changed"]]
    changed = sorted([*claims["changed"], *source.sample(others, min(len(others), 1))])
    claims |= {"attained": claims["attained"] + 1, "changed": changed, "upper": claims["upper"] + 1}


def another_decision_changed(honest, stated, evidence, source):
    changed = stated["claims"]["changed"]
    others = [row for row in range(len(honest.top["decisions"])) if row not in changed]
    if not (changed and others):
        return False
    changed[source.randrange(len(changed))] = source.choice(others)
    changed.sort()
    return True


def witness_that_is_not_allowed(honest, stated, evidence, source):
    """Its figures are those of its refit, and beyond what any allowed dataset does."""
    problem, classes = honest.job.problem, honest.top["model"]["classes"]
    if len(honest.job.questions) != len(honest.top["decisions"]):
        return False
    for _ in range(10):
        rows = source.sample(range(len(problem.labels)), min(problem.budget + 1, len(problem.labels)))
        flips = {row: -problem.labels[row] for row in rows[: source.randint(1, len(rows))]}
        (fit,) = problem.refit(flips)
        after = [(sum(a * b for a, b in zip(fit, each.point, strict=True)),) for each in honest.job.questions]
        scored = zip(honest.job.questions, honest.job.scores, after, strict=True)
        changed = [row for row, (each, *pair) in enumerate(scored) if each.is_changed(problem, *pair)]
        if len(changed) > honest.most:
            evidence["witnesses"]["attained"] = [{"rows": [r], "label": classes[new > 0]} for r, new in flips.items()]
            stated["claims"] |= {"attained": len(changed), "changed": changed, "upper": len(after)}
            return True
    return False


def range_a_hair_short(honest, stated, evidence, source):
    start, ends = source.choice([("", honest.truth.ratios), ("difference_", honest.truth.differences)])
    end, value, inward = source.choice([("lower", ends[0], 1), ("upper", ends[1], -1)])
    stated["claims"][start + end] = nudged(value, inward)
    return not (value == math.inf and end == "lower")


def figure_a_hair_off(honest, stated, evidence, source):
    name = source.choice(["ratio", "difference", *(name for name in evidence["witnesses"] if name != "crossing")])
    given = stated["claims"][name]
    stated["claims"][name] = nudged(math.inf if given == "inf" else Fraction(given), source.choice([-1, 1]))


def other_verdict(honest, stated, evidence, source):
    claims, fragile = stated["claims"], honest.truth.fewest_errors is not None
    claims |= {"verdict": "robust" if fragile else "fragile", "fewest_errors_lower": None, "fewest_errors_upper": None}
    evidence["witnesses"].pop("crossing", None)
    if not fragile:
        evidence["witnesses"]["crossing"] = evidence["witnesses"][source.choice(["attained_lower", "attained_upper"])]


def bracket_one_off(honest, stated, evidence, source):
    fewest = honest.truth.fewest_errors
    if fewest is not None and source.random() < 0.5:
        stated["claims"]["fewest_errors_lower"] = fewest + 1
    else:
        stated["claims"]["fewest_errors_upper"] = honest.job.problem.budget if fewest is None else fewest - 1


def limit_just_within_reach(honest, stated, evidence, source):
    """A ratio at the limit is on the upper side, so the highest one itself crosses, and the lowest needs a hair."""
    lowest, highest = honest.truth.ratios
    limit = source.choice([lowest + HAIR, highest])
    job = replace(honest.job, limit=limit)
    if not 0 < limit < math.inf or ParityAnswer.of(job, honest.outcomes).fewest_errors is None:
        return False
    side = "below" if job.ratio(job.outcome({})) < limit else "at or above"
    stated["limit"] = text(limit)
    stated["claims"] |= {"side": side, "verdict": "robust", "fewest_errors_lower": None, "fewest_errors_upper": None}
    evidence["witnesses"].pop("crossing", None)
    return True


def groups_exchanged(honest, stated, evidence, source):
    stated["first"], stated["second"] = stated["second"], stated["first"]
    return stated["claims"]["difference"] != "0"


def other_decision_favourable(honest, stated, evidence, source):
    stated["favourable"] = "lower"
    return stated["claims"]["difference"] != "0"


FORGERIES = {
    "together": [
        upper_one_short,
        upper_one_short_with_no_witness,
        one_more_attained,
        another_decision_changed,
        witness_that_is_not_allowed,
    ],
    "parity": [
        range_a_hair_short,
        figure_a_hair_off,
        other_verdict,
        bracket_one_off,
        limit_just_within_reach,
        groups_exchanged,
        other_decision_favourable,
    ],
}
