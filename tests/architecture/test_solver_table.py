"""One contract for every line of the solver table, against refits of every allowed dataset."""

from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest

import verifier
from verifier.api.model import fitted_of
from verifier.api.result import answer_of
from verifier.solvers import TABLE, Use, entry_for

ROWS, BUDGET = 8, 2
POINTS = np.arange(-6.0, 7.0).reshape(-1, 1)


def ridge_scores(x, targets):
    """Of POINTS, with a penalty of 1 and a free intercept."""
    mean, level = Fraction(sum(x), len(x)), Fraction(sum(targets), len(x))
    slope = sum((v - mean) * t for v, t in zip(x, targets, strict=True)) / (sum((v - mean) ** 2 for v in x) + 1)
    return np.array([level + slope * (int(point) - mean) for point in POINTS[:, 0]])


def absorbed_scores(x, targets):
    """The same with an intercept for the even x and one for the odd."""
    rows = np.array([x, targets], dtype=object).T * Fraction(1)
    means = [rows[np.array(x) % 2 == odd].mean(axis=0) for odd in (0, 1)]
    centred = rows - [means[v % 2] for v in x]
    slope = centred[:, 0] @ centred[:, 1] / (centred[:, 0] @ centred[:, 0] + 1)
    return np.array([means[v % 2][1] + slope * (v - means[v % 2][0]) for v in POINTS[:, 0].astype(int).tolist()])


def logistic_scores(x, targets):
    """The same for the logistic loss, by Newton's method in floats."""
    rows, ones, theta = np.column_stack([np.ones(len(x)), x]), np.array(targets) > 0, np.zeros(2)
    for _ in range(12):
        chances = 1 / (1 + np.exp(-rows @ theta))
        hessian = rows.T * (chances * (1 - chances)) @ rows + np.diag([0, 1])
        theta -= np.linalg.solve(hessian, rows.T @ (chances - ones) + [0, theta[1]])
    return theta[0] + theta[1] * POINTS[:, 0]


def kernel_scores(x, targets):
    """The same for the rbf kernel at gamma = 1/8, without an intercept, in floats."""
    own, asked = (np.exp(-(np.subtract.outer(rows, x) ** 2) / 8) for rows in (x, POINTS[:, 0]))
    return asked @ np.linalg.solve(own + np.eye(len(x)), targets)


# A new family needs an oracle of its own here, and the arguments that fit it.
FAMILIES = {
    "ridge": (ridge_scores, {}),
    "logistic": (logistic_scores, {"model": "logistic"}),
    "kernel-ridge": (kernel_scores, {"model": "kernel-ridge", "gamma": "1/8"}),
}


class Case:
    """A dataset is a class for each row, or None for a row that is removed."""

    def __init__(self, entry, seed):
        random = np.random.default_rng(seed)
        self.classes, self.removes = 2 + entry.several_classes, "spurious" in entry.kinds
        self.x = random.integers(-5, 6, ROWS).tolist()
        if entry.absorbs:
            self.x = [v - v % 2 + row % 2 for row, v in enumerate(self.x)]
        self.y = (np.argsort(np.argsort(self.x + random.normal(0, 1.5, ROWS))) * self.classes // ROWS).tolist()
        self.scores, options = FAMILIES[entry.family]
        self.labels, self.rule, table, self.points = self.y, {}, np.array(self.x), POINTS
        if entry.absorbs:
            self.scores, options = absorbed_scores, {"absorb": "x1"}
            table, self.points = (np.column_stack([each, each % 2]) for each in (table, POINTS))
        if entry.log_label:  # the classes become the amounts 1 and 4, whose logarithms are ln 2·(1 ± 1)
            options, self.labels = options | {"task": "regression", "log_label": True}, [4**y for y in self.y]
            self.rule = {"threshold": 2.001}
        self.model = verifier.fit(table, self.labels, **options)
        self.errors = (verifier.SpuriousRows if self.removes else verifier.LabelErrors)(BUDGET)
        if entry.log_label and not self.removes:
            self.errors = verifier.LabelErrors(BUDGET, delta=(-3 * np.array(self.y), 3 - 3 * np.array(self.y)))
        assert entry_for(fitted_of(self.model).fit, [self.errors.kind]) is entry

    def datasets(self):
        for size in range(BUDGET + 1):
            for rows in combinations(range(ROWS), size):
                choices = [[None] if self.removes else set(range(self.classes)) - {self.y[row]} for row in rows]
                yield from ((size, dict(zip(rows, new, strict=True))) for new in product(*choices))

    def refit(self, edits):
        """Each point's decision, and its score or, with more than two classes, all the classes' scores."""
        kept = [(x, new) for row, x in enumerate(self.x) if (new := edits.get(row, self.y[row])) is not None]
        numbers = range(self.classes) if self.classes > 2 else [1]
        low = 0 if self.rule else -1
        targets = [[low + 2 * (y == c) for _, y in kept] for c in numbers]
        scores = np.array([self.scores([x for x, _ in kept], each) for each in targets])
        if self.rule:
            scores = 2 ** scores.astype(float)
            return (scores[0] > self.rule["threshold"]).astype(int), scores
        return (scores.argmax(axis=0) if self.classes > 2 else (scores[0] > 0).astype(int)), scores


def lead(scores, decision):
    return scores[0] if len(scores) == 1 else scores[decision] - np.delete(scores, decision).max()


@pytest.fixture(params=TABLE, ids=lambda entry: entry.title)
def entry(request):
    return request.param


@pytest.mark.parametrize("seed", range(4))
def test_ranges_brackets_verdicts_and_witnesses(entry, seed):
    case = Case(entry, seed)
    result, given = case.model.certify(case.points, case.errors, **case.rule), case.refit({})[0]
    refits = [(size, *case.refit(edits)) for size, edits in case.datasets()]
    frame = result.to_frame()
    assert frame["decision"].tolist() == (np.where(given, "above", "at or below") if case.rule else given).tolist()
    assert ("attained_lower" not in frame) == entry.is_exact
    for place, row in enumerate(frame.astype(object).where(frame.notna(), None).itertuples()):
        reached = [lead(scores[:, place], given[place]) for _, _, scores in refits]
        assert row.lower <= min(reached) <= max(reached) <= row.upper
        assert getattr(row, "attained_lower", min(reached)) >= min(reached) - 1e-9
        fewest = min((size for size, decided, _ in refits if decided[place] != given[place]), default=None)
        assert row.verdict != ("fragile" if fewest is None else "robust")
        if entry.is_exact or not entry.log_label:  # only those enumerate a small instance
            assert row.verdict != "unknown"
            assert getattr(row, "attained_lower", row.lower) == pytest.approx(float(min(reached)), abs=1e-6)
        if row.verdict == "fragile":
            assert row.fewest_errors_lower <= fewest <= row.fewest_errors_upper <= BUDGET
        closed = row.fewest_errors_upper is not None and row.fewest_errors_lower == row.fewest_errors_upper
        assert (row.fewest_errors_status == "exact") == closed
        assert row.fewest_errors == (row.fewest_errors_upper if closed else None)
        witness = result.witness(place)
        assert (None if witness is None else len(witness)) == row.fewest_errors_upper
        if witness is not None:
            new = [{1: 0, 4: 1, None: None}[label] for label in witness["new"]] if case.rule else witness["new"]
            assert case.refit(dict(zip(witness["row"], new, strict=True)))[0][place] != given[place]


def test_a_prepared_solver_answers_any_number_of_queries(entry):
    case = Case(entry, 0)
    answer = answer_of(case.model.certify(case.points, case.errors, **case.rule))
    for rows in ([12, 0, 0], [5], []):
        queries = answer.question.queries[np.array(rows, dtype=int)]
        again, before = (
            answer.solver.answer(queries, answer.question.rule, np.zeros(len(rows), bool)),
            answer.bounds[rows],
        )
        assert (again.decision.tolist(), again.fewest_lower.tolist()) == (
            before.decision.tolist(),
            before.fewest_lower.tolist(),
        )
        np.testing.assert_allclose([again.lower, again.upper], [before.lower, before.upper], atol=1e-6)


def certifying(**options):
    return lambda case: case.model.certify(case.points, case.errors, **case.rule | options)


CALLS = {
    Use.SIGNS: lambda case: case.model.coefficients(case.errors),
    Use.GAP: lambda case: case.model.gap(case.points, POINTS[:, 0] > 0, POINTS[:, 0] < 0, case.errors),
    Use.THRESHOLD: certifying(threshold=0.1),
    Use.OWN_LIMITS: certifying(threshold=np.linspace(0.1, 0.9, len(POINTS))),
    Use.BEST_CASE: lambda case: verifier.remedy(certifying()(case), "best-case", prefer="higher" if case.rule else 1),
    Use.UPPER_WITNESS: lambda case: certifying()(case).witness(0, "upper"),
    Use.BOX: certifying(method="box"),
    Use.FLOAT: certifying(arithmetic="float"),
    Use.RATIONAL: certifying(arithmetic="rational"),
    Use.PRECISION: certifying(arithmetic="interval", precision=80),
    Use.JOINT: lambda case: case.model.together(case.points, case.errors, **case.rule),
    Use.CURVE: lambda case: verifier.curve(case.model, case.points, case.errors, **case.rule),
    Use.TUNE: lambda case: verifier.tune(
        case.model, case.points, [1] * len(POINTS), case.errors, ridges=[1], **case.rule
    ),
    Use.RECHECK: lambda case: verifier.recheck(case.model, case.points, case.errors, 1, **case.rule),
    Use.SIMULATE: lambda case: verifier.simulate(certifying()(case), samples=10),
}


@pytest.mark.parametrize("use", CALLS, ids=lambda use: use.name)
def test_a_use_is_served_or_refused_as_the_table_says(entry, use):
    case = Case(entry, 1)
    if use in entry.uses:
        assert CALLS[use](case) is not None
    else:
        refused = Use.SIGNS if use is Use.GAP and Use.SIGNS not in entry.uses else use
        with pytest.raises(verifier.InputError, match=f"{refused.value[0]} does not go with {entry.title}"):
            CALLS[use](case)


def test_under_mixed_errors_the_lower_end_holds_for_any_mixture():
    model = verifier.fit(np.arange(12), [0] * 6 + [1] * 6)
    row = model.certify([[11]], [verifier.LabelErrors(1), verifier.SpuriousRows(2)]).to_frame().iloc[0]
    alone = model.certify([[11]], verifier.LabelErrors(1)).to_frame().iloc[0]
    assert row.verdict == "robust"
    assert row.fewest_errors_lower == 2 < alone.fewest_errors <= 4
