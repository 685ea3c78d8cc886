"""Seeded small jobs with spurious rows, missing rows or both, in which a limit often lies on a reachable score."""

import random
from dataclasses import replace
from fractions import Fraction
from typing import Any

import verifier
from baselines.logistic_check import ARITHMETICS
from baselines.problem import decisions, signs, state
from baselines.row_check import RowErrors, RowsCase


def random_rows_case(seed: int) -> RowsCase:
    """Two decisions, and the signs of the coefficients.

    Heavy rows that cannot be removed stand for a large table, where the bounds are tight.
    """
    source = random.Random(seed)
    pick, chance = source.choice, source.random
    rows, width, is_amount = pick([5, 7, 12, 24]), source.randint(1, 3), chance() < 0.6
    values: list[float] = pick([[0, 1], [-2, -1, 0, 1, 2], [-1.5, -0.3, 0.1, 0.2, 0.3, 1, 4.4]])
    X = [source.choices(values, k=width) for _ in range(rows)]
    y = source.choices([-3, 0, 0.1, 1, 2], k=rows) if is_amount else [0, 1, *source.choices([0, 1], k=rows - 2)]
    X_new = [pick(X), source.choices(values, k=width)]
    fit: dict[str, Any] = {
        "task": "regression" if is_amount else "classification",
        "ridge": pick([0, 0, 1, 10, Fraction(1, 3)]),
        "intercept": chance() < 0.7,
        "standardize": chance() < 0.2,
    }
    removes, adds = pick([(True, False), (True, False), (False, True), (True, True)])
    removable = 4 if adds else 7
    if chance() < 0.6:
        fit["sample_weight"] = [pick([0.5, 1, 1] if row < removable else [0, 3, 20]) for row in range(rows)]
    stated: list[RowErrors] = []
    if removes:
        where = [row < removable for row in range(rows)]
        stated.append(verifier.SpuriousRows(source.randint(1, 2 if adds else 5), where=where))
    if adds:
        fixed = {f"x{column}": pick(values) for column in range(1, width)}
        stated.append(verifier.MissingRows(source.randint(1, 2 if removes else 3), fixed=fixed, weight=pick([1, 2])))
    problem, model = state(X, y, budget=0, delta=0, **fit), verifier.fit(X, y, **fit)
    levels = dict.fromkeys(f"x{column}" for column in range(width))

    def case(rule: dict[str, Any]) -> RowsCase:
        questions = [*decisions(problem, X_new, **rule), *signs(problem)]
        results = {
            str(each): (
                model.certify(X_new, stated, arithmetic=each, **rule),
                model.coefficients(stated, arithmetic=each),
            )
            for each in ARITHMETICS
        }
        ids = [str(number) for number in range(1, len(questions) + 1)]
        return RowsCase(f"seed {seed}", problem, ids, questions, results, stated, levels)

    plain = case({"threshold": 0})
    given, *others = (scores[0] for scores in replace(plain, questions=plain.questions[:1]).scores.values())
    if given is None or (reached := pick(others)) is None or chance() < 0.25:
        return plain
    edge = given + (reached - given) * pick([Fraction(1), Fraction(9, 10)])
    return case({"epsilon": abs(edge - given)} if is_amount and chance() < 0.5 else {"threshold": edge})
