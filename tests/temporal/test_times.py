import datetime as dt

import pandas as pd
import pytest

from verifier import InputError
from verifier.temporal.panel import Panel, coded_panel_of

DATES = ("2019-12-31", "2020-02-03", "2020-10-15")
MONTHS = ("1993-07", "1993-10", "1994-01")


def panel_at(times, **options):
    """One person a time, listed latest first, so that neither the rows' order nor the text's gives the answer."""
    frame = pd.DataFrame({"id": range(len(times)), "time": times, "label": "a"}).iloc[::-1]
    return Panel(frame, id="id", time="time", label="label", carry_forward=True, **options)


def ranks(panel):
    return panel.to_frame()["time"].tolist()


@pytest.mark.parametrize(
    "pattern",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%m/%d/%y", "%d-%b-%y", "%d%b%Y"),
        *("%B %d, %Y", "%d %B %Y", "%A, %B %d, %Y", "%Y-%m-%d 00:00:00", "%Y-%m-%dT00:00:00Z", "%m/%d/%Y 12:00 AM"),
        *("%Y-%m-%dT00:00:00+01:00", " %Y-%m-%d\u00a0"),
    ],
)
def test_spellings_of_dates(pattern):
    assert ranks(panel_at([dt.date.fromisoformat(date).strftime(pattern) for date in DATES])) == list(DATES)


@pytest.mark.parametrize("pattern", ["%Y-%m", "%m/%Y", "%m.%Y", "%Y.%m", "%Y%m", "%b %Y", "%B %Y", "%b-%y", "%Ym%m"])
def test_spellings_of_months(pattern):
    panel = panel_at([dt.date.fromisoformat(f"{month}-01").strftime(pattern) for month in MONTHS])
    assert (ranks(panel), coded_panel_of(panel).timeline.unit, coded_panel_of(panel).timeline.clock.tolist()) == (
        list(MONTHS),
        "months",
        [0, 3, 6],
    )


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        (["2", "9", "10"], [2, 9, 10]),
        (["wave 2", "Wave 9", "wave 10"], [2, 9, 10]),
        (["t2", "t9", "t10"], [2, 9, 10]),
        (["-1", "0,5", "2.0"], [-1, 0.5, 2]),
        ([2006, 2008.0, "2010"], [2006, 2008, 2010]),
        (["1993Q3", "Q4 1993", "1994-Q1"], MONTHS),
        (["31st Dec 2019", "2020-02-03", "Oct. 15, 2020"], DATES),
        (["Sept 1993", "september 1994"], ["1993-09", "1994-09"]),
        (["2020-W01", "2020-W10"], ["2019-12-30", "2020-03-02"]),
        (["2020-01-01 9:30 AM", "2020-01-01 1:00 PM"], ["2020-01-01T09:30:00", "2020-01-01T13:00:00"]),
        (["2020-01-01T12:00+09:00", "2020-01-01T06:00Z"], ["2020-01-01T03:00:00", "2020-01-01T06:00:00"]),
        (pd.to_datetime(DATES), DATES),
        (pd.to_datetime(DATES).tz_localize("Europe/Rome"), DATES),
        ([dt.date.fromisoformat(date) for date in DATES], DATES),
        (pd.PeriodIndex(MONTHS, freq="M"), MONTHS),
        (pd.Categorical(["9", "10"]), [9, 10]),
    ],
)
def test_other_times(times, expected):
    assert ranks(panel_at(times)) == list(expected)


@pytest.mark.parametrize(
    ("times", "unit", "clock"),
    [
        (["2020-01-31", "2020-02-29", "2020-04-30"], "months", [0, 1, 3]),
        (["2020-06-15", "2022-06-15"], "years", [0, 2]),
        (DATES, "days", [0, 34, 289]),
        ([2006, 2010], "years", [2006, 2010]),
        ([1, 2], "time units", [1, 2]),
    ],
)
def test_the_unit_of_age(times, unit, clock):
    timeline = coded_panel_of(panel_at(times)).timeline
    assert (timeline.unit, timeline.clock.tolist()) == (unit, clock)


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (["01/02/2020", "03/04/2020"], "ambiguous.*--date-order dmy or --date-order mdy"),
        (["01.07.1993", "01.08.1993"], "ambiguous"),
        (["21-01-20", "22-01-20"], "ambiguous.*ymd"),
        (["13/01/2020", "01/13/2020"], "different orders"),
        (["2020-02-30", "2020-01-01"], "row 1 .*'2020-02-30' is not a time"),
        (["2020-01-01", "today"], "'today' is not a time"),
        (["2020-01-01", "2020-01-02 25:00"], "is not a time"),
        (["before", "after"], "is not a time"),
        (["2020", "2021", "n/a"], "'n/a' is not of the same kind"),
        (["2020", "2020-06"], "not of the same kind"),
        (["Jan-20", "Feb-20"], "may be a day or a year"),
        (["12/31/65", "12/31/75"], "century"),
        (["2020.9", "2020.10"], "month or a decimal"),
        (["2,006", "2,008"], "year or a decimal"),
        ([1.0, float("inf")], "'inf'"),
        (["1", " "], "missing"),
    ],
)
def test_unclear_times_are_refused(times, message):
    with pytest.raises(InputError, match=message):
        panel_at(times)


def test_the_user_settles_the_order():
    assert panel_at(["01/02/2020", "02/01/2020"], date_order="mdy").times == ("2020-01-02", "2020-02-01")
    assert ranks(panel_at(["01/02/2020", "02/01/2020"], date_order="dmy")) == ["2020-02-01", "2020-01-02"]
    assert ranks(panel_at(["Jan-20", "Feb-20"], date_order="mdy")) == ["2020-01", "2020-02"]


def test_a_period_gathers_scattered_dates():
    assert panel_at(DATES, period="year").times == ("2019", "2020")
    assert panel_at(DATES, period="quarter").times == ("2019-10", "2020-01", "2020-10")
    with pytest.raises(InputError, match="is not a date"):
        panel_at([1, 2], period="month")
