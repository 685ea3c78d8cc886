"""Fingerprints, `verifier diff`, and the report of `recheck`."""

import json
from pathlib import Path

import pytest

import verifier
from tests.cli.commands import document, overriding, records, refusal, run, words
from tests.cli.staff import CLASSES, NEW, TRAIN
from tests.report.pages import read

BASE = f"{CLASSES} --budget 3"
FLIPPED = TRAIN.assign(promoted=TRAIN.promoted.mask(TRAIN.index < 8, TRAIN.promoted.map({"yes": "no", "no": "yes"})))


def fingerprints(command):
    return document(command)["settings"]["fingerprints"]


@pytest.mark.parametrize(
    ("options", "table", "changed"),
    [
        ("", FLIPPED, {"data"}),
        ("", TRAIN.assign(rating=TRAIN.rating + (TRAIN.index == 59) * 1e-9), {"data"}),
        ("--weight hours", TRAIN, {"data"}),
        ("--ridge 2", TRAIN, {"model"}),
        ("--model logistic --only n1", TRAIN, {"model"}),
        ("--no-intercept", TRAIN, {"model"}),
        ("--standardize", TRAIN, {"model"}),
        ("--budget 4", TRAIN, {"errors"}),
        ("--where person!=t1", TRAIN, {"errors"}),
        ("--positive yes --direction promote", TRAIN, {"errors"}),
        ("--budget 5% --only n2", TRAIN.assign(hours=0)[TRAIN.columns[::-1]], set()),
    ],
)
def test_each_fingerprint_follows_its_own_part(options, table, changed):
    before = fingerprints(BASE)
    table.to_csv("train.csv", index=False)
    after = fingerprints(overriding(BASE, options))
    assert {name for name in before if before[name] != after[name]} == changed


def test_python_and_every_command_give_the_same_version_and_fingerprints():
    model = verifier.fit(TRAIN[["years", "rating", "sex"]], TRAIN.promoted)
    stamp = {name: model.certify(NEW, verifier.LabelErrors(3)).settings[name] for name in ("version", "fingerprints")}
    assert stamp["version"] == verifier.__version__
    for start in (
        "certify train.csv new.csv",
        "coefficients train.csv",
        "recheck train.csv new.csv",
        "curve train.csv new.csv",
    ):
        settings = document(BASE.replace("certify train.csv new.csv", start))["settings"]
        assert settings["version"] == stamp["version"]
        assert settings["fingerprints"] == stamp["fingerprints"]
    assert stamp["fingerprints"]["data"][:16] in words(BASE)


def test_a_curves_fingerprint_covers_each_of_its_error_models():
    model, anywhere = verifier.fit(TRAIN[["years", "rating"]], TRAIN.promoted), verifier.LabelErrors(3)
    seconds = [{"second": verifier.LabelErrors(3, where=TRAIN.index < rows)} for rows in (10, 10, 11)]
    first, again, other, alone = (
        verifier.curve(model, NEW, {"first": anywhere, **second}, budgets=[3], box=False).settings["fingerprints"]
        for second in [*seconds, {}]
    )
    assert first == again
    assert len({first["errors"], other["errors"], alone["errors"]}) == 3
    assert alone == model.certify(NEW, anywhere).settings["fingerprints"]
    assert (first["data"], first["model"]) == (alone["data"], alone["model"])


def test_the_changes_are_those_between_the_two_files():
    run(f"{BASE} --output old.json")
    FLIPPED.to_csv("train.csv", index=False)
    NEW.assign(person=NEW.person.replace("n1", "=1+1"), years=NEW.years.mask(NEW.index == 1)).to_csv(
        "new.csv", index=False
    )
    run(f"{BASE} --ridge 2 --empty-cells drop --output new.json")
    old, new = (
        {row["id"]: row for row in json.loads(Path(f"{n}.json").read_text())["decisions"]} for n in ("old", "new")
    )
    differing = {
        name for name in old.keys() & new for key in ("verdict", "decision") if old[name][key] != new[name][key]
    }
    found = document("diff old.json new.json --report diff.html")
    changes = {change["id"]: change for change in found["changes"]}
    assert differing
    assert set(changes) == differing | {"n1", "n2", "=1+1"}
    assert (changes["n1"]["new_verdict"], changes["n2"]["new_verdict"]) == (None, "left out")
    assert found["changes"][0]["old_verdict"] == "robust"
    names = {change["name"] for change in found["assumptions"]}
    assert names == {"ridge", "decisions_left_out", "fingerprints.data", "fingerprints.model"}
    assert "'=1+1" in [row["id"] for row in records("diff old.json new.json")]
    for text in (words("diff old.json new.json"), Path("diff.html").read_text("utf-8")):
        assert "The training data differs" in text
        assert "ridge: was 1, is 2" in text


def test_equal_runs_and_runs_that_cannot_show_a_change_of_data():
    run(f"{BASE} --output old.json")
    assert "0 changed verdict and 0 changed decision" in words("diff old.json old.json")
    earlier = json.loads(Path("old.json").read_text())
    del earlier["settings"]["fingerprints"], earlier["settings"]["version"]
    Path("earlier.json").write_text(json.dumps(earlier), "utf-16")
    assert "earlier.json has no fingerprints" in run("diff earlier.json old.json").stderr


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:-30], "is not JSON"),
        (lambda text: "[" * 10**6, "is not JSON"),
        (lambda text: "\n\n # " + text, "at line 3, column 2"),
        (lambda text: text.replace('"score": ', '"score": NaN, "x": '), "has 'NaN', which is not a finite number"),
        (lambda text: text.replace('"n2"', "2"), "decision 2 has '2' as its 'id'"),
        (lambda text: text.replace('"score"', '"Score"'), "decision 1 has no 'score'"),
        (lambda text: "[]", "holds no verdicts"),
        (lambda text: text.replace('"verdict": "robust"', '"verdict": []'), "holds no verdicts"),
        (lambda text: text.replace('"n2"', '"n1"'), "the id 'n1' twice"),
        (lambda text: text.replace('"schema": 1', '"schema": 2'), "Upgrade"),
    ],
)
def test_other_files_are_refused(change, message):
    run(f"{BASE} --output old.json")
    Path("new.json").write_text(change(Path("old.json").read_text()))
    assert message in refusal("diff old.json new.json")


def test_the_report_of_recheck_has_the_verdicts_that_confirming_gives():
    command = BASE.replace("certify", "recheck")
    listed = records(f"{command} --count 12 --report plan.html")
    Path("checks.csv").write_text("id,verified_label\n" + "".join(f"{row['id']},confirmed\n" for row in listed))
    before, after = document(BASE)["decisions"], document(f"{BASE} --verified checks.csv")["decisions"]
    gained = {old["id"] for old, new in zip(before, after, strict=True) if old["verdict"] != new["verdict"]}
    cells = {cell.text for cell in read(Path("plan.html")).all("td")}
    assert gained
    assert cells & set(NEW.person) == gained
    assert cells & set(TRAIN.person) == {row["id"] for row in listed}
    assert "with .html" in refusal(f"{command} --report plan.txt")


@pytest.mark.parametrize(("factor", "changed"), [(1 + 1e-13, 0), (1 + 1e-7, 1)])
def test_rounding_is_no_change_of_score(factor, changed):
    found = document(BASE)
    Path("old.json").write_text(json.dumps(found), encoding="utf-8")
    found["decisions"][0]["score"] *= factor
    Path("new.json").write_text(json.dumps(found), encoding="utf-8")
    assert document("diff old.json new.json")["summary"]["score_changed"] == changed
    assert ("own details differ" in words("diff old.json new.json")) == changed
