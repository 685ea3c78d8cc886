"""Certificates of logistic regression. HYPOTHESIS_PROFILE=thorough tries more jobs, and 1,000 forgeries."""

import os
import random
import subprocess
import sys
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import verifier
from tests.certificate import fuzz
from tests.certificate import logistic_forgeries as forging
from tests.certificate.logistic_forgeries import Truth, falsehood, rejection, single_claims, written
from tests.certificate.oracle import Draft
from tests.certificate.test_commands import run
from verifier.certificate import check, logistic_regions, writer
from verifier.certificate.checker import logistic, logistic_fit

THOROUGH = os.environ.get("HYPOTHESIS_PROFILE") == "thorough"
EXAMPLE = Path(__file__).parent / "logistic"

RANDOM = np.random.default_rng(0)
LOANS = pd.DataFrame({"debt": RANDOM.normal(size=300).round(1), "term": RANDOM.choice(["long", "short"], 300)})
BAD = RANDOM.random(300) < 1 / (1 + np.exp(1 - LOANS["debt"] - (LOANS["term"] == "long")))
NEW = pd.DataFrame({"debt": [-2, -0.3, 0.4, 3, 1], "term": ["long", "long", "short", "short", "revolving"]})


def lines_of(folder, **options):
    return check.Certificate(folder).confirm(**options)


@pytest.fixture(scope="module")
def loans(tmp_path_factory):
    """Too large to list its datasets, so it rests on the bound."""
    result = verifier.fit(LOANS, BAD, model="logistic").certify(NEW, verifier.LabelErrors(6), cutoff=0.4)
    return written(result, tmp_path_factory.mktemp("loans"))


def test_what_is_written_is_true_accepted_and_nearly_all_vouched_for(tmp_path):
    seen = Counter()
    for seed in range(100, 250 if THOROUGH else 106):
        for result in forging.results_of(seed):
            draft = written(result, tmp_path)
            findings = [line for line in lines_of(tmp_path) if line.startswith("  id ")]
            seen.update("marked" if "NOT VOUCHED" in line else "proved" for line in findings)
            assert not any(map(falsehood, single_claims(draft))), seed
    print(seen)
    assert seen["proved"] >= 30
    assert seen["marked"] <= 0.02 * seen["proved"]


def test_forgeries_are_rejected(tmp_path):
    seen = Counter()
    for name, draft in islice(forging.seeded_forgeries(tmp_path), 1000 if THOROUGH else 60):
        assert rejection(draft, tmp_path), name
        seen[name.split()[0]] += 1
    print(seen)
    assert len(seen) >= (11 if THOROUGH else 8)


def test_a_case_cannot_stand_in_for_another(tmp_path):
    draft = Draft.read(EXAMPLE)
    [cover] = draft.top["evidence"]["logistic"]["covers"]
    cover.update(extreme=[3], cases=cover["cases"] * 2)  # the one flip that raises the score is then in no case
    draft.top["proofs"][0]["safe"]["multipliers"] *= 2
    draft.top["question"]["threshold"] = {"cutoff": "0.209"}
    assert falsehood(draft) == "robust"
    assert "once each" in rejection(draft, tmp_path)


def test_a_cover_serves_only_its_own_budget(tmp_path):
    draft = Draft.read(EXAMPLE)
    [cover] = draft.top["evidence"]["logistic"]["covers"]
    cover.update(budget=0, extreme=[3])  # without flips, the one that raises the score needs no case
    draft.top["question"]["threshold"] = {"cutoff": "0.209"}
    assert falsehood(draft) == "robust"
    assert rejection(draft, tmp_path)


def test_a_witness_keeps_to_the_caps(tmp_path):
    draft = Draft.read(EXAMPLE)
    draft.train["all"] = ["all"] * 4
    witness = {"flipped": [2, 3], "coefficients": ["-1.38629436"]}
    draft.top["evidence"]["logistic"]["witnesses"] = [witness]
    for cap in 2, 1:
        caps = [{"value": "all", "budget": str(cap), "count": cap}]
        draft.top["errors"][0]["groups"] = {"column": "all", "caps": caps}
        complaint = rejection(draft, tmp_path)
        assert complaint is None if cap == 2 else "over its cap" in complaint


def test_a_list_of_all_datasets_tells_a_hair_either_way(tmp_path):
    model = verifier.fit([[-2], [-1], [0], [1], [2], [3]], [0, 0, 1, 0, 1, 1], model="logistic")
    draft = written(model.certify([[9]], verifier.LabelErrors(1, direction="promote"), threshold=-5), tmp_path)
    lowest, rng = Truth(draft).furthest(1), random.Random(0)
    fits = Truth(draft).refits
    rows = [row for row, label in enumerate(draft.train["label"]) if label == "0"]
    cases = [
        {"flipped": flipped, "coefficients": list(map(str, fits.coefficients(frozenset(flipped))))}
        for flipped in [[], *([row] for row in rows)]
    ]
    cover = {"budget": 1, "extreme": rows, "cases": [case | {"ends": None, "regions": []} for case in cases]}
    draft.top["evidence"]["logistic"].update(covers=[cover], coefficients=cases[0]["coefficients"])
    draft.top["proofs"][0]["safe"] = {"cover": 0, "flips": 1, "multipliers": []}
    for hair in forging.HAIRS:
        forging.set_level(rng, draft, lowest - hair)
        assert rejection(draft, tmp_path, require_all=True) is None
        forging.set_level(rng, draft, lowest + hair)
        assert rejection(draft, tmp_path)


def test_the_folders_own_checker_runs_alone(loans, tmp_path):
    result = verifier.fit(LOANS, BAD, model="logistic").certify(NEW, verifier.LabelErrors(6), cutoff=0.4)
    assert written(result, tmp_path) == loans
    assert "Part: ridge\n" not in (tmp_path / "check.py").read_text(encoding="utf-8")
    command = [sys.executable, "-I", "-S", "check.py", ".", "--require-all"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "The decision is 'True' exactly when its probability is above 0.4." in done.stdout
    assert done.stdout.endswith("5 claims: 2 robust, 2 fragile, 1 unknown. Every verdict is proved.\n")
    X = pd.get_dummies(pd.concat([LOANS, NEW[:4]])).to_numpy(float)
    for row in 1, 2:
        flipped = LOANS.index.isin(result.witness(row)["row"])
        before, after = (
            LogisticRegression().fit(X[:300], y).predict_proba(X[300:])[row, 1] for y in (BAD, BAD ^ flipped)
        )
        assert (before > 0.4) != (after > 0.4)


@pytest.mark.parametrize(
    ("verdict", "part", "mark", "noun"),
    [
        ("robust", "safe", "called robust, which is NOT VOUCHED FOR", "verdict"),
        ("fragile", "witness", "called fragile, which is NOT VOUCHED FOR", "verdict"),
        ("fragile", "safe", "its bracket's lower end", "bracket"),
    ],
)
def test_a_claim_without_its_proof_is_marked_and_fails_require_all(loans, tmp_path, verdict, part, mark, noun):
    draft = next(each for each in single_claims(loans) if each.top["summary"][verdict])
    draft.top["proofs"][0][part] = None
    *_, finding, last = lines_of(draft.write(tmp_path))
    assert mark in finding
    assert "NOT VOUCHED FOR" in last
    assert f"1 {noun} is not vouched for" in rejection(draft, tmp_path, require_all=True)


def test_the_writer_counts_what_it_leaves_unproved(tmp_path, monkeypatch):
    monkeypatch.setattr(logistic, "MAX_INTERVAL_CELLS", 0)
    result = verifier.fit(LOANS, BAD, model="logistic").certify(
        NEW.iloc[[0, 0, 1]], verifier.LabelErrors(6), cutoff=0.4
    )
    monkeypatch.setattr("verifier.certificate.logistic_proofs.MOST_DATASETS", 1)
    steps = []
    assert writer.write(result, tmp_path, progress=lambda *step: steps.append(step)) == [
        "2 robust verdicts",
        "1 other bracket",
    ]
    assert "2 called robust" in lines_of(tmp_path)[-1]
    assert steps == sorted(steps)
    assert steps[-1][0] == steps[-1][1]


def test_a_region_that_is_slow_to_confirm_is_used_only_where_a_quick_one_falls_short(tmp_path, monkeypatch):
    rng = np.random.default_rng(1)
    X = pd.DataFrame({name: rng.choice(list("abcd"), 600, p=[0.5, 0.3, 0.15, 0.05]) for name in "uv"})
    model = verifier.fit(X, rng.random(600) < np.where(X["u"] == "a", 0.1, 0.6), model="logistic")
    monkeypatch.setattr("verifier.search.logistic.regions.region_by_energy", lambda *_: None)
    monkeypatch.setattr("verifier.certificate.logistic_proofs.MOST_DATASETS", 1)
    monkeypatch.setattr(logistic_regions, "ALLOWANCE", 0)

    def vouched(cutoff):
        """How many robust verdicts, and whether the first region bounds rows singly."""
        result = model.certify(X.drop_duplicates(), verifier.LabelErrors(12), cutoff=cutoff)
        cover = written(result, tmp_path).top["evidence"]["logistic"]["covers"][0]
        return sum("': robust: " in line for line in lines_of(tmp_path)), bool(cover["cases"][0]["regions"][0]["moves"])

    assert vouched(1 - 1e-12) == (16, False)
    slowly, singly = vouched(0.3)
    monkeypatch.setattr(logistic_regions, "LONG_ALLOWANCE", 0)
    quickly, still_singly = vouched(0.3)
    assert (singly, still_singly) == (True, False)
    assert slowly > quickly > 0


def test_a_budget_beyond_the_rows(tmp_path):
    model = verifier.fit([[-1], [0], [1]], [0, 1, 1], model="logistic", intercept=False)
    written(model.certify([[1], [0]], verifier.LabelErrors(50), threshold=-9), tmp_path)
    assert lines_of(tmp_path, require_all=True)[-2].endswith("no number of such errors changes it")


@pytest.mark.parametrize("solver", ["lbfgs", "liblinear"])
def test_a_pipeline(tmp_path, solver):
    X, last = pd.get_dummies(LOANS), LogisticRegression(solver=solver, class_weight="balanced", C=0.3)
    deployed = FixedThresholdClassifier(make_pipeline(StandardScaler(), last), threshold=0.3).fit(X, BAD)
    result = verifier.from_sklearn(deployed, X, BAD, hold_fixed=True).certify(X[:6], verifier.LabelErrors(3))
    draft = written(result, tmp_path)
    assert lines_of(tmp_path, require_all=True)[-1].endswith("Every verdict is proved.")
    chances = [claim["probability"] for claim in draft.top["decisions"]]
    assert chances == pytest.approx(deployed.predict_proba(X[:6])[:, 1], abs=1e-3)
    assert draft.top["question"]["threshold"] == {"cutoff": "0.3"}


@pytest.mark.parametrize(
    "command",
    [
        "certify loans.csv new.csv --cutoff 40% --standardize --where term=long --anonymous",
        "gap loans.csv new.csv --group term=long --ridge 0",
        "contrast loans.csv --category term=long --against term=short",
    ],
)
def test_from_the_command_line(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    LOANS.assign(bad=BAD.astype(int)).to_csv("loans.csv", index=False)
    NEW[:4].to_csv("new.csv", index=False)
    run(f"{command} --label bad --model logistic --budget 3 --certificate proof")
    files = "--train loans.csv" + " --decisions new.csv" * ("new.csv" in command)
    assert "Every verdict is proved" in " ".join(run(f"check proof {files} --require-all").stdout.split())


def test_the_example_of_the_format_is_accepted():
    assert lines_of(EXAMPLE, require_all=True)[-1].endswith("1 robust, 0 fragile, 0 unknown. Every verdict is proved.")


def test_junk_in_any_field_never_crashes_the_checker(tmp_path):
    rng, count = random.Random(0), 3000 if THOROUGH else 80
    data = fuzz.as_bytes(Draft.read(EXAMPLE), tmp_path)
    rejected = sum(not fuzz.survives(fuzz.graft(data, rng), tmp_path) for _ in range(count))
    assert rejected > 0.7 * count


@pytest.mark.parametrize(
    ("module", "limit"),
    [
        *((logistic, name) for name in ("MAX_COVERS", "MAX_INTERVAL_CELLS", "MAX_LOGISTIC_WORK", "MAX_CELLS")),
        *((logistic_fit, name) for name in ("MAX_LOGISTIC_COLUMNS", "MAX_PRODUCT_BYTES", "MAX_HESSIAN_ENTRIES")),
    ],
)
def test_each_limit_is_kept(monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 0)
    with pytest.raises(check.Rejected, match="past the format's limit"):
        lines_of(EXAMPLE)


def test_too_many_subsets_are_refused_on_reading(loans, tmp_path):
    draft = loans.copy()
    cover = draft.top["evidence"]["logistic"]["covers"][0]
    cover.update(budget=150, extreme=list(range(300)))
    with pytest.raises(check.Rejected, match="has no case"):
        check.Certificate(draft.write(tmp_path))


@pytest.mark.skipif(not THOROUGH, reason="it reads 600 cases")
def test_too_wide_intervals_are_refused_on_reading(loans, tmp_path):
    draft = loans.copy()
    cover = draft.top["evidence"]["logistic"]["covers"][0]
    [case] = cover["cases"]
    case["ends"] = [2**36] * len(case["ends"])
    cover["cases"] *= 600
    with pytest.raises(check.Rejected, match="width of all intervals"):
        check.Certificate(draft.write(tmp_path))
