"""The code and the derivations agree: on the numbers of the steps, and on the worked examples."""

import ast
import re
from pathlib import Path

import numpy as np
import pytest

import verifier
from tests.beyond.tiny import ridge_fit
from verifier.core.arithmetic import inverse
from verifier.core.arithmetic.ball import Ball
from verifier.core.errors import AllowedRemovals
from verifier.core.ridge.beyond_labels.float_fit import FloatFit
from verifier.core.ridge.beyond_labels.leverage import GradientShifts, share_upper
from verifier.core.ridge.beyond_labels.table import UncertainTable
from verifier.core.ridge.labels.gain_errors import TopSumError

ROOT = Path(__file__).parents[2]
CORE = ROOT / "verifier/core"
PAGES = {
    "C": ROOT / "docs/proofs/claims.md",
    "J": ROOT / "docs/proofs/joint-bounds.md",
    "L": ROOT / "docs/proofs/error-bound.md",
    "B": ROOT / "docs/proofs/beyond-labels-bounds.md",
    "U": ROOT / "docs/proofs/units.md",
    "F": ROOT / "docs/proofs/logistic-fit.md",
    "E": ROOT / "docs/proofs/fixed-effects.md",
    "K": ROOT / "docs/proofs/kernel-ridge.md",
    "G": ROOT / "docs/proofs/logistic-bound.md",
}
STEP = re.compile(rf"\b[{''.join(PAGES)}]\d+\b")
X, Y = np.array([[1.0], [2], [3]]), np.array([1.0, 3, 2])


def steps(page):
    return re.findall(r"^### (\w\d+)\. ", page.read_text("utf-8"), re.M)


def cited(files):
    return {step for file in files for step in STEP.findall(file.read_text("utf-8"))}


@pytest.mark.parametrize("letter", PAGES)
def test_steps_are_numbered_in_order(letter):
    found = steps(PAGES[letter])
    assert found == [f"{letter}{number + 1}" for number in range(len(found))]


def test_every_cited_step_exists_and_the_core_cites_every_step():
    existing = {step for page in PAGES.values() for step in steps(page)}
    assert cited(CORE.rglob("*.py")) == existing
    assert cited(PAGES.values()) == existing


def test_every_bound_of_ridge_regression_cites_a_step():
    silent = []
    for file in [*CORE.glob("ridge/**/*.py"), *CORE.glob("arithmetic/*.py")]:
        source = file.read_text("utf-8")
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.FunctionDef) and re.search(r"^_?enclose|(upper|lower)$", node.name):
                text = "\n".join(source.splitlines()[node.lineno - 1 : node.end_lineno])
                silent += [] if re.search(r"\b[A-Z]\d+\b", text) else [f"{file.name}: {node.name}"]
    assert silent == []


def assert_example(letter, found):
    rows = re.findall(r"^\| \w\d+ \| (.+?) \| .* \| ([\d.]+) \|$", PAGES[letter].read_text("utf-8"), re.M)
    assert dict(rows) == {name: f"{np.asarray(value).item():.4f}" for name, value in found.items()}


def certify(errors, arithmetic):
    model = verifier.fit(X, Y, task="regression", ridge=1, intercept=False, standardize=False)
    return model.certify([[3.0]], errors, threshold=1, arithmetic=arithmetic).to_frame().iloc[0]


def test_the_example_of_label_errors(monkeypatch):
    true = certify(verifier.LabelErrors(2, delta=1), "rational")
    monkeypatch.setattr(inverse, "approx_inverse_factor", lambda matrix: (np.array([[0.25]]), True))
    proved, enclosure = certify(verifier.LabelErrors(2, delta=1), "interval"), ridge_fit(X, Y, np.ones(3), 1).enclosure
    w, theta = (enclosure.inverse.solve(Ball.exact([[side]])) for side in (3, 13))
    score = inverse.enclose_scores(w, Ball.exact([13]), theta)
    gains = TopSumError.of(w, enclosure.norms_upper, 1.0).enclose(w.approx * X[1:].sum(), 2)
    found = {"true score": true.score, "true lower end": true.lower, "true upper end": true.upper}
    found |= {"α": enclosure.inverse.defect_upper, "w̃": w.approx, "μ·s": w.residual_multiple * w.residual_scales}
    found |= {"η": w.error_upper, "η_θ": theta.error_upper, "computed score": score.mid, "its radius": score.radius}
    found |= {"S̃₂": gains.mid, "radius of S̃₂": gains.radius}
    assert_example("L", found | {"proved lower end": proved.lower, "proved upper end": proved.upper})
    assert proved.verdict == "robust"


def test_the_example_of_a_removed_row():
    table = UncertainTable(ridge_fit(X, Y, np.ones(3), 1), [AllowedRemovals(1, Y > 0)])
    fit, quota = FloatFit.of(table), table.removals[0].quota
    share = share_upper(fit, quota)
    pull = GradientShifts(fit, quota, -fit.residuals, -fit.residuals).norm_upper(share)
    drift = pull / (1 - share)
    moved = Ball.exact(drift * fit.lengths_upper)
    rise = GradientShifts(fit, quota, -moved - fit.residuals, moved - fit.residuals).rise_upper(np.array([[0.2]]))
    proved = certify(verifier.SpuriousRows(1), "interval")
    found = {"given score": proved.score, "share": share, "pull": pull, "drift": drift}
    found |= {"movement of row 3": moved.mid[2], "first bound on the rise": rise}
    assert_example("B", found | {"proved upper end": proved.upper, "attained upper end": proved.attained_upper})
    assert certify(verifier.SpuriousRows(1), "auto").upper == 3.5
