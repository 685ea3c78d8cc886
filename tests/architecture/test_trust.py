"""The core stays small, private names stay private, and nothing outside the core can make a verdict false."""

import ast
from dataclasses import replace
from pathlib import Path

import grimp
import numpy as np
import pytest

import verifier
from verifier.core.arithmetic.ball import Ball
from verifier.search.ridge.datasets import GreedySearch

PACKAGE = Path(verifier.__file__).parent


def test_ridge_with_label_errors_rests_on_under_3000_lines():
    graph = grimp.build_graph("verifier", cache_dir=None)
    ends = {"verifier.core.ridge.labels.rivals", "verifier.core.verdict"}
    needed = ends.union(*map(graph.find_upstream_modules, ends))
    files = [PACKAGE.parent / f"{name.replace('.', '/')}.py" for name in needed if name.startswith("verifier.core.")]
    assert sum(len(file.read_bytes().splitlines()) for file in files if file.exists()) < 3000


def is_foreign(node):
    if isinstance(node, ast.ImportFrom):
        return any(name.name.startswith("_") and not name.name.endswith("__") for name in node.names)
    if not isinstance(node, ast.Attribute) or not node.attr.startswith("_") or node.attr.endswith("_"):
        return False
    return not (isinstance(node.value, ast.Name) and node.value.id in ("self", "cls"))


def test_few_places_read_the_private_names_of_others():
    trees = {file: ast.parse(file.read_bytes()) for file in PACKAGE.rglob("*.py")}
    places = [f"{file}:{node.lineno}" for file, tree in trees.items() for node in ast.walk(tree) if is_foreign(node)]
    assert len(places) <= 30, places


@pytest.mark.parametrize("operator", ["__add__", "__sub__", "__mul__", "__matmul__"])
def test_an_enclosure_takes_no_plain_array_for_exact(operator):
    ball, plain = Ball.rounded([0.1, 0.2]), np.array([0.3, 0.4])
    with pytest.raises(TypeError, match=r"Ball\.exact"):
        getattr(ball, operator)(plain)
    with pytest.raises(TypeError):
        plain @ ball


def more_batches(change):
    return lambda proposal: replace(proposal, batches=tuple(map(change, proposal.batches)))


X = np.random.default_rng(0).normal(size=(300, 2)).round(2)
FIRST = np.arange(300) < 150
DISHONEST = {
    "too many rows": (verifier.SpuriousRows(2), lambda p: replace(p, removed=p.removed | (X[:, 0] > 0))),
    "an ineligible row": (verifier.SpuriousRows(3, where=FIRST), lambda p: replace(p, removed=p.removed[:, ::-1])),
    "too many cells": (verifier.FeatureErrors({0: 1}, 2), lambda p: replace(p, rises=(X[:, 0] < 0) & ~p.falls)),
    "past a group's budget": (
        [verifier.LabelErrors(300, groups=FIRST, group_budgets={True: 0, False: 1}), verifier.SpuriousRows(0)],
        lambda p: replace(p, rises=(X[:, 0] > 1) & ~p.falls),
    ),
    "too many copies": (verifier.MissingRows(2), more_batches(lambda batch: replace(batch, copies=batch.copies + 1))),
    "half a copy": (verifier.MissingRows(1), more_batches(lambda batch: replace(batch, copies=batch.copies / 2))),
    "outside the domain": (
        verifier.MissingRows(2),
        more_batches(lambda batch: replace(batch, points=9 * batch.points)),
    ),
}


@pytest.mark.parametrize(("errors", "corrupt"), DISHONEST.values(), ids=DISHONEST)
def test_a_search_that_proposes_forbidden_datasets_attains_nothing(monkeypatch, errors, corrupt):
    model, choose = verifier.fit(X, X[:, 0] + X[::-1, 1] > 0), GreedySearch._choose
    honest = model.certify(X[:8], errors, arithmetic="interval").to_frame()
    monkeypatch.setattr(GreedySearch, "_choose", lambda *arguments: corrupt(choose(*arguments)))
    frame = model.certify(X[:8], errors, arithmetic="interval").to_frame()
    assert (honest.attained_lower < honest.attained_upper).all()
    assert (frame.attained_lower == frame.attained_upper).all()
    assert (frame.lower <= honest.attained_lower).all()
    assert (frame.upper >= honest.attained_upper).all()
