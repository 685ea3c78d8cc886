"""Programs written against the release. An object that one returns is recorded with all its public members."""

import json
from pathlib import Path

import pandas as pd
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import verifier

FEATURES = ["income", "years", "branch"]


def table(name):
    return pd.read_csv(name, dtype={"person": str}).set_index("person")


def classifier():
    train = table("train.csv")
    return verifier.fit(train[FEATURES], train["approved"], positive="yes"), table("new.csv")


def answers(result, witness=1):
    shown = {"frame": result.to_frame(), "summary": result.summary, "settings": result.settings}
    return shown | {"witness": result.witness(witness), "lower witness": result.witness(witness, "lower")}


def classes():
    model, new = classifier()
    train = table("train.csv")
    errors = verifier.LabelErrors("10%", where=train["years"] > 1, groups=train["branch"], group_budgets={"north": 1})
    result = model.certify(table("unseen.csv"), errors)
    grades = verifier.fit(train[FEATURES], train["grade"], standardize=True)
    return {
        "model": model,
        "errors": verifier.LabelErrors(2, direction="promote"),
        "result": result,
        "two": answers(result),
        "many": answers(grades.certify(new, verifier.LabelErrors(1), arithmetic="rational")),
        "box": answers(model.certify(new, verifier.LabelErrors(1), method="box")),
        "abstain": verifier.remedy(result, "abstain"),
        "best case": verifier.remedy(result, "best-case", prefer="yes"),
    }


def amounts():
    train, new = table("train.csv"), table("new.csv")
    model = verifier.fit(train[FEATURES], train["wage"], task="regression", ridge="1/3", sample_weight=train["weight"])
    errors, north = verifier.LabelErrors(3, delta=(-2, 3)), new["branch"] == "north"
    return {
        "certify": answers(model.certify(new, errors, epsilon=1)),
        "coefficients": answers(model.coefficients(errors)),
        "contrast": answers(model.contrast("branch=north", "branch=south", errors), 0),
        "gap": answers(model.gap(new, north, ~north, errors), 0),
    }


def beyond_labels():
    model, new = classifier()
    declared = {
        "features": verifier.FeatureErrors({"income": 2}, 1),
        "missing": verifier.MissingRows(1, fixed={"branch": "south", "years": 5}, label="no"),
        "spurious": verifier.SpuriousRows(1),
    }
    results = {name: model.certify(new, errors) for name, errors in declared.items()}
    return {"declared": declared, "result": results["spurious"]} | {name: answers(r, 3) for name, r in results.items()}


def pipeline():
    train, new, numbers = table("train.csv"), table("new.csv"), FEATURES[:2]
    fitted = make_pipeline(StandardScaler(), RidgeClassifier()).fit(train[numbers], train["approved"])
    model = verifier.from_sklearn(fitted, train[numbers], train["approved"])
    return {"model": model, **answers(model.certify(new[numbers], verifier.LabelErrors(2)))}


def planning():
    (model, new), validation, errors = classifier(), table("validation.csv"), verifier.LabelErrors(2)
    found = {
        "curve": verifier.curve(model, new, budgets=[1, "10%"], box=False),
        "tune": verifier.tune(model, validation[FEATURES], validation["approved"], errors, ridges=[1, 100]),
        "recheck": verifier.recheck(model, new, errors, 2),
    }
    simulation = verifier.simulate(model.certify(new, errors), samples=100)
    checked = verifier.with_verified(model, {"001": "confirmed", "002": "yes", "003": "no"})
    return {name: [plan, plan.to_frame(), plan.to_dict()] for name, plan in found.items()} | {
        "simulate": [simulation, simulation.to_frame()],
        "verified": answers(checked.certify(new, errors)),
        "plot": type(verifier.plot(found["curve"])).__name__,
    }


def audit():
    panel = verifier.Panel(pd.read_csv("panel.csv"), id="person", time="year", label="recorded", truth="actual")
    label_sets, (model, new) = {2019: ["married", "single"]}, classifier()
    audited = verifier.audit(panel, 0.1, label_sets=label_sets, resamples=20)
    change = panel.confusion(2019).compare(panel.confusion(2022))
    pair = "single", "married"
    return {
        "panel": [panel, panel.to_frame().head(4), panel.temporal_joint(max_lag=1)],
        "completeness": verifier.completeness(panel, label_sets),
        "reliability": verifier.reliability(panel, 0.1, "class:married"),
        "fairness": verifier.fairness(panel, label_sets, 0.1),
        "audit": [audited, audited.to_dict()],
        "expiry": verifier.expiry(model.certify(new, verifier.LabelErrors(2)), audited),
        "change": [change, change.error_change(*pair), change.change_rate(), change.bounds(*pair)],
        "confusion": [panel.confusion(2022).accuracy(), panel.confusion(2022).probability(*pair)],
    }


def suspects():
    train = table("train.csv")
    found = verifier.suspects(train["approved"], train[["p_no", "p_yes"]], prefix="p_")
    return [found, found.to_frame(), found.to_dict()]


def written():
    model, new = classifier()
    result = model.certify(new, verifier.LabelErrors(2))
    verifier.write_certificate(result, "from-python", assumptions=["The data is invented."])
    verifier.write_report(result, "report.html", by=new["branch"], certificate="from-python", title="Spring loans")
    certificate = json.loads(Path("from-python/certificate.json").read_text("utf-8"))
    return {"claims": certificate["decisions"], "titled": "Spring loans" in Path("report.html").read_text("utf-8")}


CALLS = [classes, amounts, beyond_labels, pipeline, planning, audit, suspects, written]
