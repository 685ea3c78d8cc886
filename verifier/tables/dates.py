"""The ordinary spellings of dates. A column's day and month order comes from its own values or from the user."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from verifier.exceptions import InputError
from verifier.tables.numbers import Place
from verifier.tables.text import quote

Dates = NDArray[np.datetime64]

YEAR, MONTH, DAY = r"(?:1[89]|2[01])\d\d", r"(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
# Dates that would also pass for numbers, and would then be given the wrong order or the wrong distances.
_DISGUISED = (
    (f"({YEAR})({MONTH})({DAY})(?:\\.0)?", r"\1-\2-\3"),
    (f"({YEAR})({MONTH})(?:\\.0)?", r"\1-\2"),
    (f"({YEAR})\\.({MONTH})", r"\1-\2"),
    (f"(0?[1-9]|1[0-2])\\.({YEAR})", r"\2-\1"),
    (f"({DAY}|[1-9])({DAY})({YEAR})(?:\\.0)?", r"\1-\2-\3"),
)
_LATEST_SHORT_YEAR = 2040
_ISO_DAY = r"\d{4}-\d\d-\d\d"
_ISO = r"\d{4}-\d\d(?:-\d\d(?:[t ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?)?"
_CLOCK = r"^(.*?)(?:(?:,? (?:at )?|t)(\d{1,2}):(\d\d)(?::(\d\d(?:\.\d+)?))? ?(am|pm)? ?(z|utc|gmt|[-+]\d\d:?\d\d)?)?$"
MONTH_NAMES = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:tember|t)?|oct(?:ober)?"
    "|nov(?:ember)?|dec(?:ember)?"
)

# Formats apply after separators have become single spaces and month names have been cut to three letters.
_PLAIN = ("%Y %m %d", "%Y %m", "%m %Y", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%b %Y", "%Y %b", "%G w%V %u")
_SHORT_YEAR = ("%d %b %y", "%b %d %y", "%b %y")
_BY_ORDER = {"dmy": ("%d %m %Y", "%d %m %y"), "mdy": ("%m %d %Y", "%m %d %y"), "ymd": ("%y %m %d", "%y %b %d")}
_ORDER_WORDS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_REWRITES = (
    (r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ", ""),
    (r"(\d)(?:st|nd|rd|th)\b(?: of\b)?", r"\1"),
    (f"({MONTH_NAMES})", r" \1 "),
    (r"([a-z]{3})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember) ", r"\1 "),
    (r"[-/.,' ]+", " "),
    (r"^ | $", ""),
    (r"^q([1-4]) ?(\d{4})$", r"\2 q\1"),
    *((rf"^(\d{{4}}) ?q{quarter}$", rf"\1 {3 * quarter - 2}") for quarter in (1, 2, 3, 4)),
    (r"^(\d{4}) ?m(\d\d?)$", r"\1 \2"),
    (r"^(\d{4}) ?(w\d\d?)$", r"\1 \2 1"),
)


def plain_text(values: "pd.Series[Any]") -> "pd.Series[str]":
    """The values trimmed, with single spaces and in lower case, as `parse_dates` takes them."""
    text = values.astype(str).str.replace("[\\s\u00a0\u202f]+", " ", regex=True).str.strip().str.lower()
    return text.reset_index(drop=True)


def undisguised(text: "pd.Series[str]") -> "pd.Series[str] | None":
    """The text with separators, if all of it is dates that look like numbers, such as 20240331."""
    for pattern, spelled in _DISGUISED:
        if text.str.fullmatch(pattern).all():
            return text.str.replace(f"^{pattern}$", spelled, regex=True)
    return None


def read_days(values: Sequence[str], where: Place) -> tuple[Dates, tuple[str, ...]]:
    """The calendar day that each value names, whatever its time of day and zone, and notes. A month is no day."""
    given = pd.Series(values, dtype=str)
    text = plain_text(given).str.replace(rf"^({_ISO_DAY})[t ]\d\d?:.*", r"\1", regex=True)
    spelled = undisguised(text)
    return parse_dates(text if spelled is None else spelled, given, where, None, only_days=True)


def parse_dates(
    text: "pd.Series[str]", values: "pd.Series[Any]", where: Place, order: str | None, *, only_days: bool = False
) -> tuple[Dates, tuple[str, ...]]:
    """`text` is `plain_text(values)`. Returns the dates, and notes on what was assumed.

    `only_days` is for `read_days`, whose callers have no option for the order.
    """

    def allowed(*formats: str) -> list[str]:
        return [pattern for pattern in formats if "%d" in pattern or not only_days]

    if text.str.fullmatch(_ISO_DAY if only_days else _ISO).all():
        if only_days:
            # NumPy also takes 9999-12-31, which stands for "no end" in many records and is beyond pandas 2.
            with suppress(ValueError):
                return np.array(text.tolist(), dtype="datetime64[us]"), ()
        dates = _convert(text.str.upper(), "ISO8601")
        if not np.isnat(dates).any():
            return dates, ()

    parts = text.str.extract(_CLOCK)
    days = parts[0]
    for pattern, replacement in _REWRITES:
        days = days.str.replace(pattern, replacement, regex=True)
    clock = np.timedelta64(0, "us") if only_days else _time_of_day(parts)
    plain = _fill(np.full(len(text), np.datetime64("NaT", "us")), days, allowed(*_PLAIN))
    readings = {
        name: _fill(plain, days, allowed(*formats, *_SHORT_YEAR)) + clock
        for name, formats in _BY_ORDER.items()
        # A month's name settles the order unless the user says that the year comes first.
        if order == name or (order is None and (name != "ymd" or not days.str.contains("[a-z]").any()))
    }
    complete = {name: dates for name, dates in readings.items() if not np.isnat(dates).any()}
    if not complete:
        raise _unreadable(readings, values, where, order, only_days)
    (name, dates), *others = complete.items()
    for other_name, other in others:
        if (differs := dates != other).any():
            index = int(differs.argmax())
            first, second = (reading[index].astype("datetime64[D]") for reading in (dates, other))
            choice = f"Say which with --date-order {name} or --date-order {other_name}."
            raise InputError(
                f"{where(index)}: the date {quote(values.iloc[index])} is {first} with the {_ORDER_WORDS[name]} and "
                f"{second} with the {_ORDER_WORDS[other_name]}, so it is ambiguous. "
                + ("Write dates like 2024-01-31." if only_days else choice)
            )
    return dates, _check_short_years(days, dates, values, where, order, only_days)


def _convert(text: "pd.Series[str]", pattern: str) -> Dates:
    return pd.to_datetime(text, format=pattern, errors="coerce").to_numpy("datetime64[us]")


def _fill(dates: Dates, text: "pd.Series[str]", formats: Iterable[str]) -> Dates:
    """`dates`, with each gap filled by the first format that reads it."""
    dates = dates.copy()
    for pattern in formats:
        # pandas reads words such as "now" and "today" under any format.
        gaps = np.isnat(dates) & text.str.contains(r"\d").to_numpy(dtype=bool)
        if gaps.any():
            dates[gaps] = _convert(text[gaps], pattern)
    return dates


def _time_of_day(parts: pd.DataFrame) -> NDArray[np.timedelta64]:
    """NaT for an impossible time. Zones matter only when they differ by more than a change to summer time."""
    hour, minute, second = (parts[index].fillna("0").to_numpy(dtype=np.float64) for index in (1, 2, 3))
    half = parts[4].fillna("").to_numpy(dtype=str)
    possible = (hour < np.where(half == "", 24, 13)) & (minute < 60) & (second < 61)
    hour = np.where(half == "", hour, hour % 12 + 12 * (half == "pm"))
    zones = parts[5].fillna("z").str.replace(":", "").replace(["z", "utc", "gmt"], "0").to_numpy(dtype=np.int64)
    offset = np.sign(zones) * (np.abs(zones) // 100 * 60 + np.abs(zones) % 100)
    minute = minute - offset if np.ptp(offset) > 60 else minute
    elapsed = np.round((hour * 3600 + minute * 60 + second) * 1e6).astype("timedelta64[us]")
    return np.where(possible, elapsed, np.timedelta64("NaT", "us"))


def _unreadable(
    readings: dict[str, Dates], values: "pd.Series[Any]", where: Place, order: str | None, only_days: bool
) -> InputError:
    failures = {name: np.isnat(dates) for name, dates in readings.items()}
    hopeless = np.logical_and.reduce(list(failures.values()))
    if hopeless.any():
        index = int(hopeless.argmax())
        if only_days:
            return InputError(
                f"{where(index)}: {quote(values.iloc[index])} is not a date. "
                "Write a day, such as 2024-03-31 or 31 March 2024."
            )
        rule = f" with the {_ORDER_WORDS[order]}" if order else ""
        return InputError(
            f"{where(index)}: {quote(values.iloc[index])} is not a time{rule}. "
            "Write a number, a year, or a date such as 2024-03-31, 2024-03 or 31 March 2024."
        )
    first, second = sorted(int(failures[name].argmax()) for name in ("dmy", "mdy"))
    return InputError(
        f"{where(second)}: the dates {quote(values.iloc[first])} and {quote(values.iloc[second])} put the day "
        "and the month in different orders. Write all dates one way, such as 2024-03-31."
    )


def _check_short_years(
    days: "pd.Series[str]", dates: Dates, values: "pd.Series[Any]", where: Place, order: str | None, only_days: bool
) -> tuple[str, ...]:
    short = ~days.str.contains(r"\d{4}").to_numpy(dtype=bool)
    if not short.any():
        return ()
    index = int(short.argmax())
    years = dates.astype("datetime64[Y]").astype(np.int64) + 1970
    lone = days.str.fullmatch(r"[a-z]{3} \d\d?").to_numpy(dtype=bool)
    if lone.any() and order is None and (years[lone] % 100 <= 31).all() and years[lone].min() > 2000:
        index = int(lone.argmax())
        raise InputError(
            f"{where(index)}: the number in {quote(values.iloc[index])} may be a day or a year. "
            "Write the year in full, or pass --date-order mdy if it is the year."
        )
    # The order of times survives a wrong century, but a comparison with a given day does not: think of birth dates.
    if np.ptp(years) > 50 or (only_days and years[short].max() > _LATEST_SHORT_YEAR):
        raise InputError(
            f"{where(index)}: the century of {quote(values.iloc[index])} is unclear. Write years with four digits."
        )
    return (f"Two-digit years were read as 1969 to 2068: {str(values.iloc[index]).strip()} is in {years[index]}.",)
