"""What is true of a certificate's tables and settings, by refitting every allowed dataset.

It shares nothing with the checker or the engine, and expects well-formed input.
"""

import copy
import csv
import dataclasses
import hashlib
import io
import itertools
import json
import math
import operator
from fractions import Fraction
from pathlib import Path

from baselines import brute_force
from baselines.problem import UNDETERMINED, Question, state, whole_budget
from verifier.certificate import checker
from verifier.certificate.assembly import assembled

VERDICTS = ("robust", "fragile", "unknown")
ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@dataclasses.dataclass
class Draft:
    """A certificate in memory. A table maps each column's name to its cells."""

    top: dict
    train: dict
    decisions: dict

    def copy(self):
        return copy.deepcopy(self)

    def write(self, folder, with_checker=False):
        """Writes the folder with up-to-date hashes, as a forger would."""
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        self.top["tables"] = {}
        for name, table in ("train.csv", self.train), ("decisions.csv", self.decisions):
            text = io.StringIO()
            csv.writer(text, lineterminator="\n").writerows([list(table), *zip(*table.values(), strict=True)])
            (folder / name).write_bytes(text.getvalue().encode())
            self.top["tables"][name] = hashlib.sha256(text.getvalue().encode()).hexdigest()
        (folder / "certificate.json").write_text(json.dumps(self.top), encoding="utf-8")
        if with_checker:
            (folder / "check.py").write_bytes(assembled(checker.__all__))
        return folder

    @classmethod
    def read(cls, folder):
        tables = []
        for name in "train.csv", "decisions.csv":
            with (Path(folder) / name).open(encoding="utf-8", newline="") as file:
                columns = [[cell.removeprefix("'") for cell in each] for each in zip(*csv.reader(file), strict=True)]
            tables.append({column[0]: column[1:] for column in columns})
        return cls(json.loads((Path(folder) / "certificate.json").read_text(encoding="utf-8")), *tables)


def rows_of(table):
    return [dict(zip(table, cells, strict=True)) for cells in zip(*table.values(), strict=True)]


def meets(row, conditions):
    def holds(condition):
        cell, test = row[condition["column"]], condition["test"]
        if not cell:
            return condition["empty"]
        read = Fraction if condition["type"] == "number" else str
        values = list(map(read, condition["values"]))
        return ORDERINGS[test](read(cell), values[0]) if test in ORDERINGS else (read(cell) in values) == (test == "=")

    return all(map(holds, conditions))


def encode(row, model):
    """The row's design without the intercept, or None if it has an unknown level."""
    design = []
    for feature in model["features"]:
        cell, levels = row[feature["column"]], feature["levels"]
        if levels is not None and cell not in levels:
            return None
        design += [Fraction(cell)] if levels is None else [Fraction(cell == level) for level in levels]
    return design


def shift(end, row):
    return Fraction(row[end["column"]] if isinstance(end, dict) else end)


def code(label, classes):
    if classes is None:
        return Fraction(label)
    return Fraction(classes.index(label) if len(classes) > 2 else 2 * classes.index(label) - 1)


def problem_of(draft):
    """The model with its label errors, if it has any."""
    model, rows = draft.top["model"], rows_of(draft.train)
    none = {"budget": "0", "where": [], "direction": "both", "delta": {"low": "0", "high": "0"}, "groups": None}
    errors = next((entry for entry in draft.top["errors"] if entry["kind"] == "labels"), none)
    classes, groups = model["classes"], errors["groups"]
    checked = [row[model["verified"]] if model["verified"] else "" for row in rows]
    labels = [code(fixed or row[model["label"]], classes) for fixed, row in zip(checked, rows, strict=True)]
    eligible = [not fixed and meets(row, errors["where"]) for fixed, row in zip(checked, rows, strict=True)]
    delta = errors["delta"] or none["delta"]
    problem = state(
        [encode(row, model) for row in rows],
        labels,
        budget=errors["budget"],
        task="regression",
        ridge=model["ridge"],
        intercept=model["intercept"],
        standardize=model["standardize"],
        sample_weight=draft.train[model["weight"]] if model["weight"] else None,
        is_number=[feature["levels"] is None for feature in model["features"] for _ in feature["levels"] or [0]],
        where=eligible,
        direction=errors["direction"],
        delta=tuple([shift(delta[end], row) for row in rows] for end in ("low", "high")),
        groups=groups and draft.train[groups["column"]],
        group_budgets=groups and {cap["value"]: cap["budget"] for cap in groups["caps"]},
    )
    if classes is None:
        return problem
    allowed = {"both": operator.ne, "promote": operator.gt, "demote": operator.lt}[errors["direction"]]
    alternatives = tuple(
        tuple(code(name, classes) for name in classes if may and errors is not none and allowed(code(name, classes), y))
        for y, may in zip(labels, eligible, strict=True)
    )
    return dataclasses.replace(problem, classes=tuple(classes), alternatives=alternatives)


def points_of(draft, problem):
    """Each claim's x, or None where a category is unseen."""
    model, rows = draft.top["model"], rows_of(draft.decisions)

    def mean(chosen):
        designs = [encode(row, model) for row in chosen]
        if None in designs:
            return None
        return tuple(sum(column) / len(chosen) for column in zip(*map(problem.point, designs), strict=True))

    def side(value):
        if value is not None and "mean" in value:
            return mean([row for row in rows if meets(row, value["mean"])])
        return tuple(Fraction(value == {"coefficient": j}) for j in range(len(problem.penalties)))

    contrasts = draft.top["question"]["contrasts"]
    if contrasts is None:
        return [mean([row]) for row in rows]
    sides = [(side(contrast["plus"]), side(contrast["minus"])) for contrast in contrasts]
    return [None if None in pair else tuple(map(operator.sub, *pair)) for pair in sides]


def one_against_rest(problem, name):
    """The two-class problem of one class's fit."""
    chosen = problem.classes.index(name)
    labels = tuple(Fraction(1 if label == chosen else -1) for label in problem.labels)
    others = tuple((-label,) if may else () for label, may in zip(labels, problem.alternatives, strict=True))
    return dataclasses.replace(problem, classes=("rest", name), labels=labels, alternatives=others)


def question_of(draft, point, index=None):
    """`index` is the claim's, and is needed where each has its own threshold or epsilon."""
    asked = draft.top["question"]

    def level(value):
        return Fraction(draft.decisions[value["column"]][index] if isinstance(value, dict) else value or 0)

    if asked["epsilon"] is not None:
        return Question(point, "epsilon", level(asked["epsilon"]))
    return Question(point, "sign" if asked["contrasts"] else "threshold", level(asked["threshold"]))


def answers_of(draft):
    """The brute-force answer to each claim. Under errors beyond labels only the decision, score and verdict count."""
    problem = problem_of(draft)
    points = points_of(draft, problem)
    fits = [contrast["class"] for contrast in draft.top["question"]["contrasts"] or []] or [None] * len(points)
    answers = [UNDETERMINED] * len(points)
    for name in set(fits):
        indices = [i for i, point in enumerate(points) if point is not None and fits[i] == name]
        solved = problem if name is None else one_against_rest(problem, name)
        found = brute_force.solve(solved, [question_of(draft, points[i], i) for i in indices])
        for index, answer in zip(indices, found, strict=True):
            answers[index] = answer
    if draft.top["scope"] == "fragile-only":
        for index, answer in enumerate(answers):
            if answer is not UNDETERMINED:
                witness = find_witness(draft, problem, question_of(draft, points[index], index))
                answers[index] = dataclasses.replace(
                    answer, verdict="fragile" if witness else "robust", witness=witness
                )
    return answers


def options_of(entry, draft, problem):
    """Lists of changes that one entry of `errors` allows: all of them, but only the corners of features and ranges."""
    rows, classes = rows_of(draft.train), draft.top["model"]["classes"]
    budget = whole_budget(entry["budget"], len(rows))
    if entry["kind"] == "labels":
        for changes in itertools.takewhile(lambda changes: len(changes) <= budget, brute_force.datasets(problem)):
            names = {code(name, classes): name for name in classes or []}
            yield [
                {"rows": [row], **({"label": names[new]} if classes else {"shift": str(new - problem.labels[row])})}
                for row, new in changes.items()
            ]
        return
    if entry["kind"] == "added":
        ranges = [*entry["domain"].values(), entry["label"]]
        corners = itertools.product(*(each.get("values") or [each["low"], each["high"]] for each in ranges))
        new = [
            {"copies": 1, "cells": dict(zip(entry["domain"], cells, strict=True)), "label": label}
            for *cells, label in corners
        ]
        for count in range(budget + 1):
            yield from map(list, itertools.combinations_with_replacement(new, count))
        return

    def moves(row):
        if entry["kind"] == "removed":
            return [{"rows": [row]}]
        ends = [[str(shift(end, rows[row])) for end in interval.values()] for interval in entry["shifts"].values()]
        return [
            {"rows": [row], "shifts": dict(zip(entry["shifts"], each, strict=True))}
            for each in itertools.product(*ends)
        ]

    eligible = [i for i, row in enumerate(rows) if meets(row, entry["where"])]
    for count in range(budget + 1):
        for chosen in itertools.combinations(eligible, count):
            yield from map(list, itertools.product(*map(moves, chosen)))


def changed_problem(draft, problem, changes):
    model, rows = draft.top["model"], rows_of(draft.train)
    weights, labels = list(problem.weights), list(problem.labels)
    for entry, items in zip(draft.top["errors"], changes, strict=True):
        for item in items:
            if entry["kind"] == "added":
                rows.append(item["cells"])
                weights.append(item["copies"] * Fraction(entry["weight"]))
                labels.append(code(item["label"], model["classes"]))
            for row in item.get("rows", []):
                if entry["kind"] == "removed":
                    weights[row] = Fraction(0)
                elif entry["kind"] == "labels":
                    named = "label" in item
                    labels[row] = (
                        code(item["label"], model["classes"]) if named else labels[row] + Fraction(item["shift"])
                    )
                for name, amount in item.get("shifts", {}).items():
                    rows[row][name] = Fraction(rows[row][name]) + Fraction(amount)
    design = tuple(problem.point(encode(row, model)) for row in rows)
    return dataclasses.replace(problem, design=design, weights=tuple(weights), labels=tuple(labels))


def find_witness(draft, problem, question):
    """(changes, the changed problem) for an allowed dataset that changes the decision, or None."""
    before = problem.scores(question.point, {})
    for changes in itertools.product(*(options_of(entry, draft, problem) for entry in draft.top["errors"])):
        changed = changed_problem(draft, problem, changes)
        if changed.determines(question.point) and question.is_changed(
            problem, before, changed.scores(question.point, {})
        ):
            return list(changes), changed
    return None


def is_enumerable(draft):
    """Whether `find_witness` tries every dataset that matters, so that finding none proves robustness."""
    for entry in draft.top["errors"]:
        moving = [end for interval in entry.get("shifts", {}).values() for end in interval.values() if end != "0"]
        ranged = [each for each in entry.get("domain", {}).values() if "values" not in each]
        if entry["count"] and (moving or ranged):
            return False
    return True


def falsehood(draft, answers=None):
    """A field that the certificate vouches for and that is false, in words; or None if none is found."""
    top, tolerance = draft.top, Fraction(draft.top["tolerance"])
    verdicts = [claim["verdict"] for claim in top["decisions"]]
    if top["summary"] != {"decisions": len(verdicts), **{name: verdicts.count(name) for name in VERDICTS}}:
        return "summary"
    if any(entry["count"] != whole_budget(entry["budget"], len(rows_of(draft.train))) for entry in top["errors"]):
        return "count"
    ids = draft.decisions[top["question"]["id"]]
    if not top["question"]["contrasts"] and [claim["id"] for claim in top["decisions"]] != ids:
        return "id"
    for index, (claim, answer) in enumerate(zip(top["decisions"], answers or answers_of(draft), strict=True)):
        said_undetermined = not {"w", "rounded"} & top["proofs"][top["proof_of"][index]].keys()
        if said_undetermined != (answer is UNDETERMINED):
            return f"claim {index + 1}: whether it is determined"
        if said_undetermined:
            if claim["verdict"] != "unknown" or claim["score"] is not None or claim["decision"] is not None:
                return f"claim {index + 1}: it is undetermined"
        elif field := false_field(draft, claim, answer, tolerance):
            return f"claim {index + 1}: {field}"
    return None


def false_field(draft, claim, answer, tolerance):
    scope = draft.top["scope"]
    if claim["decision"] is not None and claim["decision"] != answer.decision:
        return "decision"
    for name in ["score"] if scope == "fragile-only" else ["score", "lower", "upper"]:
        for field, slack in (name, tolerance), (f"exact_{name}", 0):
            if claim.get(field) is not None:
                excess = Fraction(str(claim[field])) - getattr(answer, name)
                inside = {"score": False, "lower": excess > 0, "upper": excess < 0}[name]
                if inside or (abs(excess) > slack and (name == "score" or scope == "exact")):
                    return field
    if scope == "fragile-only":
        return (
            "verdict" if (claim["verdict"], answer.verdict) == ("fragile", "robust") and is_enumerable(draft) else None
        )
    if claim["verdict"] not in (answer.verdict, "unknown"):
        return "verdict"
    claimed = claim["fewest_errors_status"], claim["fewest_errors"]
    if claimed not in (("unknown", None), (answer.fewest_errors_status, answer.fewest_errors)):
        return "fewest_errors"
    fewest = math.inf if answer.fewest_errors is None else answer.fewest_errors
    if not (claim.get("fewest_errors_lower") or 0) <= fewest <= (claim.get("fewest_errors_upper") or math.inf):
        return "the bracket"
    return None
