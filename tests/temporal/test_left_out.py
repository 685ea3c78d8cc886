"""A verdict speaks for everyone in the file."""

import pandas as pd
import pyreadstat
import pytest

from tests.cli.commands import document, refusal, run

AUDIT = "audit a.csv --id id --carry-forward --pi 0.1 --resamples 0 --label-sets sets.csv"
LONG = "--time wave --label y"


def save(folder, rows, columns="id wave y group"):
    pd.DataFrame(rows, columns=columns.split()).to_csv("a.csv", index=False)
    (folder / "sets.csv").write_text("time,label\n1,a\n1,b\n")


@pytest.mark.parametrize("blank", ["answer", "time", "wide"])
def test_people_who_are_left_out_count(folder, blank):
    people = [(person, "a" if person < 2 else "", "ab"[person > 0]) for person in range(200)]
    if blank == "wide":
        save(folder, [(person, y, y, group) for person, y, group in people], "id y1 y2 group")
    else:
        rows = [(p, t, y, g) if y or blank == "answer" else (p, "", "a", g) for p, y, g in people for t in (1, 2)]
        save(folder, rows)
    command = f"{AUDIT} {'--wave-columns y1,y2' if blank == 'wide' else LONG} --empty-cells drop"
    found = document(f"{command} --by group")
    assert (found["completeness"]["verdict"], found["reliability"]["verdict"]) == ("unknown", "unknown")
    assert "2 of 200" in found["reliability"]["reason"]
    groups = [(group["summary"]["people"], group["reliability"]["verdict"]) for group in found["groups"]]
    assert groups == [(1, "holds"), (199, "unknown")]
    run(f"{command} --fail-on not-holds", 1)


@pytest.mark.parametrize(
    "layout", ["id --wave-columns y1,y2 --carry-forward", "person --time wave --label y1 --truth y2"]
)
def test_value_labels_on_only_some_columns(folder, layout):
    frame = pd.DataFrame({"id": range(8), "wave": [1, 2] * 4, "y1": [1, 2] * 4, "y2": [1, 2] * 4})
    frame["person"] = frame["id"] // 2
    pyreadstat.write_dta(frame, "a.dta", variable_value_labels={"y1": {1: "single", 2: "married"}})
    command = f"audit a.dta --id {layout} --pi 0.1 --resamples 0"
    assert "Use --value-labels codes" in " ".join(refusal(command).split())
    assert document(f"{command} --value-labels codes")["reliability"]["verdict"] == "holds"


@pytest.mark.parametrize("gate", ["fails", "not-holds"])
def test_a_group_that_fails_fails_the_gate(folder, gate):
    save(folder, [(p, t, "ab"[t == 2 and p < 4], "few" if p < 4 else "many") for p in range(100) for t in (1, 2)])
    run(f"{AUDIT} {LONG} --fail-on {gate}")
    assert "group 'few'" in " ".join(run(f"{AUDIT} {LONG} --by group --fail-on {gate}", 1).stderr.split())
