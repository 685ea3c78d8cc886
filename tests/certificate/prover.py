"""Small valid certificates made without the engine: brute force states the claims, and elimination finds the proofs."""

import math
import random
from fractions import Fraction

from baselines.linear import dot
from baselines.problem import UNDETERMINED, whole_budget
from tests.certificate.oracle import Draft, answers_of, points_of, problem_of

KINDS = ("classes", "amounts", "several", "contrasts", "box", "beyond")
NUMBERS = ["-2", "-1", "0", "0", "1", "1", "2", "3", "0.5", "0.1", "1/3", "25e-1"]


def hex_vector(values):
    denominator = math.lcm(*(value.denominator for value in values))
    return {"numerators": [f"{int(value * denominator):x}" for value in values], "denominator": f"{denominator:x}"}


def rounded(value, direction):
    """A float whose printed decimal is near the value, and at or beyond it in this direction."""
    near = float(value)
    while direction * (Fraction(repr(near)) - value) < 0:
        near = math.nextafter(near, direction * math.inf)
    return near


def proof_for(problem, point):
    if point is None:
        return {"unseen": True}
    if (w := problem.system.solve(point)) is not None:
        return {"w": hex_vector(w)}
    candidates = (
        [Fraction(i == j) - entry for i, entry in enumerate(problem.system.solve(column))]
        for j, column in enumerate(problem.normal_matrix)
    )
    return {"null": hex_vector(next(null for null in candidates if dot(null, point)))}


def set_proofs(draft, proofs):
    """One proof a claim; equal ones are shared."""
    draft.top["proofs"] = [proof for index, proof in enumerate(proofs) if proof not in proofs[:index]]
    draft.top["proof_of"] = [draft.top["proofs"].index(proof) for proof in proofs]


def recount(draft):
    """Makes the summary and the budgets' counts agree with the rest."""
    verdicts = [claim["verdict"] for claim in draft.top["decisions"]]
    counts = {verdict: verdicts.count(verdict) for verdict in ("robust", "fragile", "unknown")}
    draft.top["summary"] = {"decisions": len(verdicts), **counts}
    for entry in draft.top["errors"]:
        entry["count"] = whole_budget(entry["budget"], len(draft.train[draft.top["model"]["label"]]))
        for cap in (entry.get("groups") or {}).get("caps", []):
            cap["count"] = whole_budget(cap["budget"], draft.train[entry["groups"]["column"]].count(cap["value"]))


def claim_for(name, answer, scope, with_fractions):
    claim = dict.fromkeys(["id", "decision", "score", "lower", "upper", "verdict", "fewest_errors"])
    claim.update(id=name, verdict="unknown", fewest_errors_status="unknown", reason="not settled")
    if answer is UNDETERMINED:
        return claim
    slack = scope == "bounds"
    claim.update(decision=answer.decision, score=rounded(answer.score, 0))
    claim.update(lower=rounded(answer.lower - slack, -1), upper=rounded(answer.upper + slack, 1))
    if scope != "bounds" or answer.verdict == "robust":
        claim.update(verdict=answer.verdict, reason=None)
    if scope == "exact":
        claim.update(fewest_errors=answer.fewest_errors, fewest_errors_status=answer.fewest_errors_status)
    if with_fractions:
        claim.update(exact_score=str(answer.score), exact_lower=str(answer.lower), exact_upper=str(answer.upper))
    return claim


def prove(draft, ids=None, with_fractions=False):
    """Fills in the true claims and their proofs."""
    problem, answers, scope = problem_of(draft), answers_of(draft), draft.top["scope"]
    points = points_of(draft, problem)
    proofs = [proof_for(problem, point) for point in points]
    for proof, point, answer in zip(proofs, points, answers, strict=True):
        if scope == "fragile-only" and answer.verdict == "fragile":
            changes, changed = answer.witness
            proof.update(changes=changes, refit=hex_vector(changed.system.solve(point)))
    named = zip(ids or draft.decisions["id"], answers, strict=True)
    draft.top["decisions"] = [claim_for(name, answer, scope, with_fractions) for name, answer in named]
    set_proofs(draft, proofs)
    recount(draft)
    return as_version_2(draft) if draft.top["version"] == 2 else draft


def as_version_2(draft):
    """With the same proofs, which must be exact."""
    draft.top.update(version=2, evidence={})
    for claim in draft.top["decisions"]:
        claim.update(fewest_errors_lower=claim["fewest_errors"], fewest_errors_upper=claim["fewest_errors"])
    return draft


def label_errors(budget, **others):
    plain = {"where": [], "direction": "both", "delta": None, "groups": None}
    return {"kind": "labels", "budget": budget, "count": 0, **plain, **others}


def condition(column, test, *values, kind="text", empty=False):
    return {"column": column, "type": kind, "test": test, "values": list(values), "empty": empty}


def blank(train, decisions, features, errors, *, question=None, scope="exact", **model):
    """A draft with no claims yet. `features` maps each column to its levels or None; the label column is y."""
    model = {
        "features": [{"column": name, "levels": levels} for name, levels in features.items()],
        "label": "y",
        "classes": ["no", "yes"],
        "weight": None,
        "verified": None,
        "ridge": "1",
        "intercept": True,
        "standardize": False,
        **model,
    }
    top = {"format": "verifier-certificate", "version": 1, "assumptions": [], "model": model, "errors": errors}
    top["sources"] = {"train": None, "decisions": None, "options": {}}
    top["question"] = {"id": "id", "threshold": "0", "epsilon": None, "contrasts": None, **(question or {})}
    return Draft({**top, "scope": scope, "tolerance": "1e-9"}, train, decisions)


def random_conditions(rng):
    on_text = condition("branch", rng.choice(["=", "!="]), *rng.sample("nse", rng.randint(1, 2)))
    on_number = condition("age", rng.choice(["=", "!=", "<", "<=", ">", ">="]), "4e1", kind="number")
    on_number["empty"] = rng.random() < 0.5
    return rng.choice([[], [], [], [on_text], [on_number], [on_text, on_number]])


def random_interval(rng):
    return {
        "low": rng.choice(["-1", "0", "-1/2", {"column": "low"}]),
        "high": rng.choice(["1", "0", "2", {"column": "high"}]),
    }


def random_label_errors(rng, classes):
    errors = label_errors(rng.choice(["0", "1", "1", "1", "2", "3", "34%", "50%", "all"]), where=random_conditions(rng))
    if classes is None:
        errors["delta"] = random_interval(rng)
    if len(classes or []) <= 2:
        errors["direction"] = rng.choice(["both", "both", "promote", "demote"])
    if rng.random() < 0.3:
        budgets = ["0", "1", "1", "2", "50%"]
        caps = [{"value": name, "budget": rng.choice(budgets)} for name in rng.sample("ns", rng.randint(1, 2))]
        errors["groups"] = {"column": "branch", "caps": caps}
    return errors


def random_row_errors(rng, features, classes):
    kind = rng.choice(["removed", "added", "features" if "x0" in features else "removed"])
    entry = {"kind": kind, "budget": "1", "count": 1}
    if kind == "added":
        numbers = rng.choice([{"values": ["0", "2"]}, {"values": ["1"]}, {"low": "-1", "high": "1"}])
        domain = {name: {"values": list(levels)} if levels else dict(numbers) for name, levels in features.items()}
        label = {"values": list(classes)} if classes else {"low": "-3", "high": "3"}
        return {**entry, "domain": domain, "label": label, "weight": rng.choice(["1", "2"])}
    entry["where"] = random_conditions(rng)
    return entry if kind == "removed" else {**entry, "shifts": {"x0": random_interval(rng)}}


def random_contrasts(rng, draft):
    """Sets the draft's contrasts, and returns their ids."""
    model = draft.top["model"]
    names = ["(intercept)"] * model["intercept"]
    for feature in model["features"]:
        names += [f"{feature['column']}={level}" for level in feature["levels"] or []] or [feature["column"]]
    pairs = [({"coefficient": j}, None) for j in range(len(names))]
    pairs += [({"coefficient": len(names) - 1}, {"coefficient": 0})] if names else []
    pairs += [({"mean": [condition("id", "=", "a", "b")]}, {"mean": [condition("id", "!=", "a", "b")]})]
    several = len(model["classes"] or []) > 2
    draft.top["question"]["contrasts"] = [
        {"plus": plus, "minus": minus, "class": rng.choice(model["classes"]) if several else None}
        for plus, minus in pairs
    ]
    return [*names, *(f"gap {number}" for number in range(len(pairs) - len(names)))]


def random_certificate(seed, kind=None):
    """A valid certificate of a few rows. Ties, repeated rows, singular designs and unseen levels are common."""
    rng, kind = random.Random(seed), kind or KINDS[seed % len(KINDS)]
    two, three = ["no", "yes"], rng.sample(["p", "q", "r"], 3)
    classes = {"classes": two, "amounts": None, "several": three}.get(kind, rng.choice([two, two, None, three]))
    size = rng.randint(2, 6 if classes is two and kind != "beyond" else 4)

    def column(values, count=size):
        return rng.choices(values, k=count)

    train = {"y": column(classes or NUMBERS), "branch": column("nse"), "age": column(["30", "40.0", "50", ""])}
    train |= {"low": column(["0", "-1", "-0.25"]), "high": column(["0", "1", "3"])}
    train |= {"weight": ["1", *column(["0", "1", "2", "1/2"], size - 1)]}
    train |= {"checked": column(["", "", "", (classes or NUMBERS)[0]])}
    decisions, features = {"id": ["a", "b", "c"]}, {}
    for name in ["x0", "x1"][: rng.choice([0, 1, 1, 1, 2])]:
        values = rng.choice([NUMBERS, ["0", "1"]])
        train[name], decisions[name], features[name] = column(values), column(values, 3), None
    if rng.random() < 0.35:
        train["city"], decisions["city"] = column("uv"), column("uuuvvvw", 3)
        features["city"] = sorted(set(train["city"]), reverse=rng.random() < 0.5)

    question = {"threshold": "0" if kind == "contrasts" else rng.choice(["0", "0", "1/2", "-0.25"])}
    if classes is three and kind != "contrasts":
        question = {"threshold": None}
    elif (classes is None or kind == "contrasts") and rng.random() < 0.4:
        question = {"threshold": None, "epsilon": rng.choice(["0", "1/2", "1", "0.25"])}
    errors = [random_label_errors(rng, classes)]
    if kind == "beyond":
        errors[0]["budget"] = "1"
        others = [random_row_errors(rng, features, classes) for _ in range(2)]
        errors = rng.choice([others[:1], others[:1], others, [*errors, others[0]]])
    draft = blank(
        train,
        decisions,
        features,
        errors,
        question=question,
        scope={"box": "bounds", "beyond": "fragile-only"}.get(kind, "exact"),
        classes=classes,
        weight="weight" if rng.random() < 0.3 else None,
        verified="checked" if rng.random() < 0.15 else None,
        ridge=rng.choice(["0", "0", "1", "1", "1/3", "2.5"]),
        intercept=rng.random() < 0.75,
        standardize=rng.random() < 0.3,
    )
    return prove(draft, random_contrasts(rng, draft) if kind == "contrasts" else None, rng.random() < 0.4)
