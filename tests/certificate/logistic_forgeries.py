"""Logistic certificates that the product writes, what is true of them by refitting, and forgeries of them."""

import math
import random
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

import mpmath

import verifier
from baselines.logistic_instances import random_logistic_instance
from baselines.logistic_refits import Refits, flip_sets, logit
from baselines.problem import Question, TooLargeError
from tests.certificate.oracle import VERDICTS, Draft, points_of, problem_of
from verifier.certificate import check

HAIRS = [Fraction(1, 10**power) for power in (2, 4, 8, 14, 22, 35)]


def results_of(seed):
    """By turns, they rest on the bound and on a list of all datasets. There are none if the data has no fit."""
    job = random_logistic_instance(seed)
    errors, arithmetic = verifier.LabelErrors(**job.errors), "interval" if seed % 3 else "auto"
    try:
        model = verifier.fit(job.X, job.y, model="logistic", **job.fit)
    except verifier.InputError:
        return []
    decisions = model.certify(job.X_new, errors, arithmetic=arithmetic, **job.rule)
    return [decisions, model.coefficients(errors, arithmetic=arithmetic)]


def written(result, folder):
    verifier.write_certificate(result, folder, anonymous=len(result) % 2 == 1)
    return Draft.read(folder)


def rejection(draft, folder, *, require_all=False):
    try:
        check.Certificate(draft.write(folder)).confirm(require_all=require_all)
    except check.Rejected as rejected:
        return str(rejected)
    return None


@lru_cache(32)
def _refits(problem):
    return Refits(problem)


class Truth:
    """Of the first claim."""

    def __init__(self, draft):
        self.problem = problem = problem_of(draft)
        asked, point = draft.top["question"], points_of(draft, problem)[0]
        level = asked["threshold"]
        level = logit(Fraction(level["cutoff"])) if isinstance(level, dict) else Fraction(level)
        self.question = Question(point, "sign" if asked["contrasts"] else "threshold", level)
        self.refits = _refits(replace(problem, budget=0, caps=(), alternatives=()))
        self.score = self.refits.score(self.question) if problem.determines(point) else None
        self.side = 1 if self.score is None or self.score <= level else -1

    def scores(self, flips):
        """None for a dataset without a fit."""
        return [self.refits.score(self.question, rows) for rows in flip_sets(replace(self.problem, budget=flips))]

    def furthest(self, flips):
        """The score that is nearest to changing the decision, or furthest past it."""
        return self.side * max(self.side * score for score in self.scores(flips) if score is not None)

    def can_change(self, flips):
        scores = (score for score in self.scores(flips) if score is not None)
        return any(self.question.is_changed(self.problem, (self.score,), (score,)) for score in scores)

    def is_safe(self, flips):
        return None not in self.scores(flips) and not self.can_change(flips)


def falsehood(draft):
    """What is false in the first claim, if anything is."""
    truth, claim, budget = Truth(draft), draft.top["decisions"][0], draft.top["errors"][0]["count"]
    if claim["score"] is None:
        return None
    if truth.score is None or abs(Fraction(repr(claim["score"])) - truth.score) > Fraction(draft.top["tolerance"]):
        return "score"
    if claim["decision"] not in (None, truth.question.decision(truth.problem, (truth.score,))):
        return "decision"
    if claim["verdict"] == "robust" and not truth.is_safe(budget):
        return "robust"
    if claim["verdict"] == "fragile" and not truth.can_change(budget):
        return "fragile"
    if not truth.is_safe((claim["fewest_errors_lower"] or 1) - 1):
        return "lower end"
    return "upper end" if claim["fewest_errors_upper"] and not truth.can_change(claim["fewest_errors_upper"]) else None


def single_claims(draft):
    """A certificate for each claim alone, so that no other can be the cause of a rejection."""
    for index, claim in enumerate(draft.top["decisions"]):
        one = draft.copy()
        top = one.top
        top.update(decisions=[dict(claim)], proofs=[top["proofs"][top["proof_of"][index]]], proof_of=[0])
        if top["question"]["contrasts"]:
            top["question"]["contrasts"] = [top["question"]["contrasts"][index]]
        else:
            one.decisions = {name: [cells[index]] for name, cells in one.decisions.items()}
        _restate(one)
        yield one


def _restate(draft, **fields):
    [claim] = draft.top["decisions"]
    claim.update(fields)
    draft.top["summary"] = {"decisions": 1, **{name: int(name == claim["verdict"]) for name in VERDICTS}}


def _set_budget(draft, count):
    draft.top["errors"][0].update(budget=str(count), count=count)


def _claim_robust(draft, flips):
    _set_budget(draft, flips)
    unknown = {"fewest_errors": None, "fewest_errors_status": "unknown", "fewest_errors_upper": None}
    _restate(draft, verdict="robust", reason=None, fewest_errors_lower=flips + 1, **unknown)
    draft.top["proofs"][0]["witness"] = None


def set_level(rng, draft, level):
    """As log-odds, or as a cut-off."""
    if draft.top["question"]["contrasts"] or abs(level) > 20 or rng.random() < 0.5:
        draft.top["question"]["threshold"] = str(level)
        return
    with mpmath.workdps(70):
        chance = mpmath.sigmoid(mpmath.mpf(level.numerator) / level.denominator)
        draft.top["question"]["threshold"] = {"cutoff": mpmath.nstr(chance, 60)}


def _barely_unsafe(rng, draft, truth, safe):
    """One dataset crosses the threshold by a hair, and the proof says that none does."""
    furthest = truth.furthest(safe["flips"])
    set_level(rng, draft, furthest - (furthest - truth.score) * rng.choice(HAIRS))
    _claim_robust(draft, safe["flips"])


def _other_hints(rng, draft, truth, safe):
    """The same, with each number of the bound moved in the hope of a lower one."""
    _barely_unsafe(rng, draft, truth, safe)
    for case in draft.top["evidence"]["logistic"]["covers"][safe["cover"]]["cases"]:
        shrink, way = rng.choice([0, 0.1, 0.5, 0.9]), rng.choice(["ends", "prices", "ceilings", "coefficients"])
        if way == "coefficients" and case["coefficients"]:
            moves = zip(case["coefficients"], truth.question.point, strict=True)
            step = truth.side * rng.choice(HAIRS[:3]) / (sum(each**2 for each in truth.question.point) or 1)
            case["coefficients"] = [str(Fraction(old) - step * entry) for old, entry in moves]
        if way == "ends" and case["ends"]:
            case["ends"] = [math.ceil(end * (shrink or 0.01)) for end in case["ends"]]
        for region in case["regions"]:
            if way == "prices":
                region["prices"] = [int(price * shrink) for price in region["prices"]]
                region["ellipsoid"] = region["ellipsoid"] and [int(price * shrink) for price in region["ellipsoid"]]
            if way == "ceilings":
                points = range(len(case["ends"]) // 2)
                region["ceilings"] = [{"point": point, "ceiling": str(shrink - 0.5)} for point in points]
    rates, levels = ["1e-9", "0.001", "0.03", "0.3", "2"], ["-1", "0", "0.1", "1"]
    safe["multipliers"] = [rng.choice([old, [rng.choice(rates), rng.choice(levels)]]) for old in safe["multipliers"]]


def _without_cases(rng, draft, truth, safe):
    """The same, with only the case in which no extreme row is wrong."""
    _barely_unsafe(rng, draft, truth, safe)
    cover = draft.top["evidence"]["logistic"]["covers"][safe["cover"]]
    first = cover["cases"][0]
    cover["cases"] = [first] * rng.choice([1, len(cover["cases"])])
    cover["extreme"] = rng.choice([[], cover["extreme"]])
    safe["multipliers"] = safe["multipliers"][:1] * len(cover["cases"]) * bool(first["regions"])


def _one_more_flip(rng, draft, truth, safe):
    safe["flips"] += 1
    cover = draft.top["evidence"]["logistic"]["covers"][safe["cover"]]
    cover["budget"] = rng.choice([cover["budget"], max(cover["budget"], safe["flips"])])
    rng.choice([_barely_unsafe, lambda *_: _claim_robust(draft, safe["flips"])])(rng, draft, truth, safe)


def _wider_errors(rng, draft, truth, safe):
    """The threshold is safe from the errors that the proof was made for, but more are now allowed."""
    set_level(rng, draft, truth.furthest(safe["flips"]) + truth.side * rng.choice(HAIRS[:2]))
    _claim_robust(draft, safe["flips"])
    draft.top["errors"][0].update({"direction": "both", "groups": None} if safe["flips"] > 1 else {"where": []})


def _barely_out_of_reach(rng, draft, truth, witness):
    """No dataset reaches the threshold, by a hair. The witness may be given coefficients that do."""
    hair = rng.choice(HAIRS)
    level = truth.furthest(len(witness["flipped"])) + truth.side * hair
    set_level(rng, draft, level)
    _set_budget(draft, len(witness["flipped"]))
    _restate(draft, fewest_errors=None, fewest_errors_status="unknown", fewest_errors_lower=1)
    draft.top["proofs"][0]["safe"], point = None, truth.question.point
    if rng.random() < 0.6:
        old = list(map(Fraction, witness["coefficients"]))
        short = level + truth.side * hair - sum(a * b for a, b in zip(old, point, strict=True))
        step = short / sum(entry**2 for entry in point)
        witness["coefficients"] = [str(a + step * b) for a, b in zip(old, point, strict=True)]


def _smaller_witness(rng, draft, truth, witness):
    witness["flipped"].remove(rng.choice(witness["flipped"]))
    size = max(1, len(witness["flipped"]))
    _set_budget(draft, len(witness["flipped"]))
    _restate(draft, fewest_errors=None, fewest_errors_status="unknown", fewest_errors_lower=1, fewest_errors_upper=size)
    draft.top["proofs"][0]["safe"] = None


def _narrower_errors(rng, draft, truth, witness):
    errors = draft.top["errors"][0]
    draft.train["all"] = ["all"] * len(truth.problem.labels)
    cap = len(witness["flipped"]) - 1
    groups = {"column": "all", "caps": [{"value": "all", "budget": str(cap), "count": cap}]}
    errors.update(rng.choice([{"direction": "promote"}, {"direction": "demote"}, {"groups": groups}]))
    draft.top["proofs"][0]["safe"], draft.top["evidence"]["logistic"]["covers"] = None, []
    draft.top["evidence"]["logistic"]["witnesses"], draft.top["proofs"][0]["witness"] = [witness], 0


def _barely_other_decision(rng, draft, truth, proof):
    set_level(rng, draft, truth.score - truth.side * rng.choice(HAIRS))
    counts = dict.fromkeys(["fewest_errors", "fewest_errors_lower", "fewest_errors_upper"])
    _restate(draft, verdict="unknown", reason="", fewest_errors_status="unknown", **counts)
    proof.update(witness=None, safe=None)


def _barely_other_score(rng, draft, truth, proof):
    [claim] = draft.top["decisions"]
    claim["score"] += rng.choice([-1e-9, 0, 1e-3])
    claim.pop("probability", None)
    draft.top["tolerance"] = str(abs(Fraction(repr(claim["score"])) - truth.score) * (1 - rng.choice(HAIRS)))


def _other_model(rng, draft, truth, proof):
    model = draft.top["model"]
    if rng.random() < 0.5:
        model["ridge"] = str(Fraction(model["ridge"]) + rng.choice(HAIRS[:3]))
    else:
        labels = draft.train[model["label"]]
        row = rng.randrange(len(labels))
        labels[row] = next(name for name in model["classes"] if name != labels[row])


OF_BOUNDS = [_barely_unsafe, _other_hints, _other_hints, _without_cases, _one_more_flip, _wider_errors]
OF_WITNESSES = [_barely_out_of_reach, _barely_out_of_reach, _smaller_witness, _narrower_errors]
OF_SCORES = [_barely_other_decision, _barely_other_score, _other_model]


def forgeries(honest, rng):
    """For a certificate of one claim: the name of each way that makes it false, and the forgery.

    Each keeps a proof of all that it claims, so that it must be rejected and not just marked.
    """
    truth, [proof] = Truth(honest), honest.top["proofs"]
    if honest.top["decisions"][0]["decision"] is None:
        return
    ways = [rng.choice(OF_SCORES)] + OF_BOUNDS * bool(proof["safe"])
    for way in ways + rng.sample(OF_WITNESSES, 2) * (proof["witness"] is not None):
        draft = honest.copy()
        [part] = draft.top["proofs"]
        if way in OF_BOUNDS:
            part = part["safe"]
        elif way in OF_WITNESSES:
            part = draft.top["evidence"]["logistic"]["witnesses"][part["witness"]]
        try:
            way(rng, draft, truth, part)
            if falsehood(draft):
                yield way.__name__.strip("_"), draft
        except TooLargeError:
            continue


def seeded_forgeries(folder):
    for seed in range(10**6):
        rng = random.Random(seed)
        for result in results_of(seed):
            claims = list(single_claims(written(result, folder)))
            for honest in rng.sample(claims, min(2, len(claims))):
                assert rejection(honest, folder) is None, seed
                yield from ((f"{name} {seed}", draft) for name, draft in forgeries(honest, rng))
