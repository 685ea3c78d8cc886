"""The shapes that panels come in: ids in several columns, short years, and one column for each wave."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import verifier
from tests.cli.commands import document, refusal

AUDIT = "audit panel.csv --carry-forward --pi 0.1 --resamples 0"
FINDINGS = ("summary", "completeness", "reliability", "temporal_joint", "estimates", "groups")
pytestmark = pytest.mark.usefixtures("folder")


def write(rows):
    Path("panel.csv").write_text("\n".join(rows.split()))


def times_of(times, column="t", **options):
    frame = pd.DataFrame({"id": 1, column: times, "y": "a"})
    return verifier.Panel(frame, id="id", time=column, label="y", carry_forward=True, **options).times


def test_several_columns_tell_people_and_groups_apart():
    write("household,person,wave,y A,1,1,single A,1,2,single B,1,3,married B,1,4,married")
    found = document(f"{AUDIT} --id household --id person --time wave --label y --by household --by person")
    assert (found["summary"]["people"], found["stale"]) == (2, {"married": 0, "single": 0})
    assert [(group["group"], group["summary"]["people"]) for group in found["groups"]] == [("A / 1", 1), ("B / 1", 1)]
    assert "each once" in refusal(f"{AUDIT} --id person --id Person --time wave --label y")


def test_joined_names_never_collide():
    frame = pd.DataFrame({"a": ["x / y", "x"], "b": ["z", "y / z"], "t": 1, "y": "a"})
    panel = verifier.Panel(frame, id=["a", "b"], time="t", label="y", carry_forward=True)
    assert panel.to_frame()["id"].nunique() == len(verifier.audit(panel, 0.1, by=["a", "b"], resamples=0).groups) == 2


@pytest.mark.parametrize("again", ["a", "A"])
def test_a_label_has_one_new_name(again):
    write("id,t,y 1,1,a")
    assert "renamed as both" in refusal(f"{AUDIT} --id id --time t --label y --rename a=b --rename {again}=c")


def test_two_digit_years_are_refused():
    write("id,year,y 1,98,a 1,99,b 1,00,b 1,01,b 2,98,a 2,99,a 2,00,a 2,01,a")
    assert "row 4, column 'year': the time '00' may have" in refusal(f"{AUDIT} --id id --time year --label y")


@pytest.mark.parametrize(
    ("times", "column"),
    [([98, 99, 0, 1], "t"), ([85, 10], "year"), (["y92", "y04"], "t"), (["9912", "0001"], "t"), ([991231, 115], "t")],
)
def test_other_short_years_are_refused(times, column):
    with pytest.raises(verifier.InputError, match="two-digit year"):
        times_of(times, column)


@pytest.mark.parametrize(
    ("times", "column", "options"),
    [([0, 30, 90], "t", {}), ([0, 4, 96], "week", {}), ([80, 87], "year", {}), ([0, 1, 99], "t", {"period": 1})],
)
def test_plain_numbers_are_not_taken_for_short_years(times, column, options):
    assert times_of(times, column, **options) == tuple(times)


def test_dates_without_separators_may_end_in_the_year():
    assert times_of([12312019, 1152020]) == ("2019-12-31", "2020-01-15")


@pytest.mark.parametrize("kind", ["period[M]", "category", object])
def test_pandas_periods(kind):
    months = pd.Series(pd.PeriodIndex(["2020-02", "2020-01"], freq="M")).astype(kind)
    assert times_of(months) == ("2020-01", "2020-02")


@pytest.fixture
def long():
    random = np.random.default_rng(2)
    frame = pd.DataFrame([(id, time, "xy"[id % 2]) for id in range(40) for time in (9, 10, 11)], columns=[*"itg"])
    frame["y"], frame["true"] = random.choice([*"aab"], (2, len(frame)))
    frame = frame[random.random(len(frame)) < 0.8]
    frame.to_csv("long.csv", index=False)
    wide = frame.pivot(index=["i", "g"], columns="t", values=["y", "true"])
    wide.set_axis([f"{name}_{time}" for name, time in wide.columns], axis=1).to_csv("panel.csv")
    return "audit long.csv --id i --time t --label y --by g --pi 0.1 --resamples 0"


@pytest.mark.parametrize(
    ("options", "truth"),
    [
        ("--wave-columns 'y_*' --carry-forward", "--carry-forward"),
        ("--wave-columns y_11,y_9 --wave-columns Y_10 --carry-forward", "--carry-forward"),
        ("--wave-columns y_9=9,y_10=10,y_11=11 --truth-columns true_11,true_10,true_9", "--truth true"),
    ],
)
def test_a_wide_file_gives_the_audit_of_the_long_one(long, options, truth):
    found, expected = (
        document(f"audit panel.csv --id i --by g --pi 0.1 --resamples 0 {options}"),
        document(f"{long} {truth}"),
    )
    assert [found[name] for name in FINDINGS] == [expected[name] for name in FINDINGS]


@pytest.mark.parametrize(
    ("names", "times"),
    [
        (["baseline", "exit"], (1, 2)),
        (["y99", "y00"], (1, 2)),
        (["q5_2006_r", "q5_2010_r"], (2006, 2010)),
        (["Dec.93", "Jan.94"], ("1993-12", "1994-01")),
        ([2006, 2010], (2006, 2010)),
    ],
)
def test_times_come_from_the_names_or_their_order(names, times):
    frame = pd.DataFrame([[1, "a", "b"]], columns=["id", *names])
    panel = verifier.Panel.from_wide(frame, id="id", wave_columns=names, carry_forward=True)
    assert (panel.times, panel.to_frame()["truth"].tolist()) == (times, ["a", "b"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "Give --time and --label"),
        ("--wave-columns 'z*'", "two or more"),
        ("--wave-columns y1,y1", "each once"),
        ("--wave-columns 'y*'", "column 'yes': the time 'es' is not"),
        ("--wave-columns y1=1,y2=1", "different times"),
        ("--wave-columns y1=1,y2", "for all or for none"),
        ("--wave-columns y1,y2 --time y1", "--time is for"),
        ("--wave-columns y1,y2", "row 3: a duplicate of row 2"),
    ],
)
def test_bad_wave_columns(options, message):
    write("id,y1,y2,yes 1,a,a,a 1,a,b,a")
    assert message in refusal(f"{AUDIT} --id id {options}")


def test_mvad_with_a_column_for_each_month(real_data):
    path = real_data / "panels" / "mvad.csv.gz"
    pd.read_csv(path).pivot(index="id", columns="month", values="state").add_prefix("state ").to_csv("panel.csv")
    found = document(f"{AUDIT} --id id --wave-columns 'state *'")
    expected = document(AUDIT.replace("panel.csv", shlex.quote(str(path))) + " --id id --time month --label state")
    assert found["reliability"]["changed"] == {"count": 547, "total": 712, "rate": "547/712"}
    assert [found[name] for name in FINDINGS] == [expected[name] for name in FINDINGS]
