"""Times as people write them, put in order. Text is never sorted as text, and an ambiguous date is never guessed."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from verifier.exceptions import InputError
from verifier.tables.text import quote
from verifier.temporal.dates import MONTH_NAMES, parse_dates
from verifier.temporal.rows import Codes

Time = int | float | str
PERIODS = ("day", "month", "quarter", "year")

_NUMBER = r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d{1,2})?"
_NUMBERED = r"^([^\W\d_]+)[\s_.#-]*(\d{1,9})$"
_YEAR, _MONTH, _DAY = r"(?:1[89]|2[01])\d\d", r"(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
# Dates that would also pass for numbers, and would then be given the wrong order or the wrong distances.
_DISGUISED_DATES = (
    (f"({_YEAR})({_MONTH})({_DAY})(?:\\.0)?", r"\1-\2-\3"),
    (f"({_YEAR})({_MONTH})(?:\\.0)?", r"\1-\2"),
    (f"({_YEAR})\\.({_MONTH})", r"\1-\2"),
    (f"(0?[1-9]|1[0-2])\\.({_YEAR})", r"\2-\1"),
)
_SPAN = rf"^\s*({_YEAR}) ?[-/–] ?((?:\d\d)?\d\d)\s*$"
_SERIAL_DATES = (25_569, 55_153)  # a spreadsheet's numbers for the years 1970 to 2050


@dataclass(frozen=True, eq=False)
class Timeline:
    """Distinct times in rising order."""

    instants: NDArray[Any]  # float64 numbers, or datetime64[us]
    names: tuple[Time, ...]  # numbers as numbers, dates in ISO form
    clock: NDArray[np.float64]  # each time in `unit`s, so that a difference is an age
    unit: str  # "years", "months", "days", or "time units" for plain numbers
    date_order: str | None = None
    period: str | None = None
    notes: tuple[str, ...] = ()

    @property
    def has_dates(self) -> bool:
        return self.instants.dtype.kind == "M"

    def place(self, values: Sequence[object], where: Callable[[int], str]) -> NDArray[Any]:
        """Other times, such as those of label sets, as instants of this timeline. A year means its first day."""
        if self.has_dates:
            values = [f"{value}-01" if re.fullmatch(_YEAR, str(value)) else value for value in values]
        elif (starts := _span_starts(pd.Series(values), expected=True)) is not None:
            return starts
        instants, _ = _read(pd.Series(values), where, self.date_order)
        if (instants.dtype.kind == "M") != self.has_dates:
            raise InputError(
                f"{where(0)}: the time {quote(values[0])} cannot be compared with the panel's times, such as "
                f"{quote(self.names[0])}. Write both as dates, or both as numbers."
            )
        return _floor(instants, self.period) if self.has_dates else instants


def to_timeline(
    values: "pd.Series[Any]", where: Callable[[int], str], date_order: str | None = None, period: str | None = None
) -> tuple[Timeline, Codes]:
    """The timeline of `values`, none of them blank, and the rank of each on it. `where(i)` places value i."""
    if period not in (None, *PERIODS):
        raise InputError(f"period is {period!r}. Choose from {', '.join(PERIODS)}.")
    if date_order not in (None, "dmy", "mdy", "ymd"):
        raise InputError(f"date_order is {date_order!r}. Choose from dmy, mdy, ymd.")
    if (starts := _span_starts(values)) is None:
        instants, notes = _read(values, where, date_order)
    else:
        instants = starts
        notes = (f"Times such as {str(values.iloc[0]).strip()} were read as spans of two years, named by the first.",)
    if instants.dtype.kind == "M":
        dates, ranks = np.unique(_floor(instants, period), return_inverse=True)
        return Timeline(dates, *_describe_dates(dates, period), date_order, period, notes), ranks
    if period is not None and not (period == "year" and _are_years(instants)):
        raise InputError(
            f"{where(0)}: the time {quote(values.iloc[0])} is not a date, so it has no {period}. Omit --period."
        )
    distinct, ranks = np.unique(instants, return_inverse=True)
    names = tuple(plain_number(value) for value in distinct.tolist())
    unit = "years" if _are_years(distinct) else "time units"
    if distinct[0] >= _SERIAL_DATES[0] and distinct[-1] < _SERIAL_DATES[1]:
        notes += (
            f"Times such as {names[0]} were read as plain numbers. If they are a spreadsheet's dates, ages are in "
            "days; format the column as dates to see them.",
        )
    return Timeline(distinct, names, distinct, unit, date_order, None, notes), ranks


def plain_number(value: float) -> int | float:
    return int(value) if value.is_integer() else value


def _read(
    values: "pd.Series[Any]", where: Callable[[int], str], date_order: str | None
) -> tuple[NDArray[Any], tuple[str, ...]]:
    """Each value as a number or as a date, and notes on what was assumed."""
    if isinstance(values.dtype, pd.PeriodDtype):
        values = values.dt.start_time
    if isinstance(values.dtype, pd.DatetimeTZDtype):
        values = values.dt.tz_localize(None)
    if values.dtype.kind == "M":
        return values.to_numpy("datetime64[us]"), ()
    if values.dtype.kind == "m":
        return values.to_numpy() / np.timedelta64(1, "D"), ()

    text = values.astype(str).str.replace("[\\s\u00a0\u202f]+", " ", regex=True).str.strip().str.lower()
    text = text.reset_index(drop=True)
    is_number = text.str.fullmatch(_NUMBER)
    if is_number.all():
        for pattern, iso in _DISGUISED_DATES:
            if text.str.fullmatch(pattern).all():
                dates, _ = parse_dates(text.str.replace(f"^{pattern}$", iso, regex=True), values, where, None)
                return dates, (f"Times such as {str(values.iloc[0]).strip()} were read as dates.",)
        return _read_numbers(text, values, where), ()
    if text.str.fullmatch(r"\D+\d{1,9}").all():
        parts = text.str.extract(_NUMBERED)
        if parts[0].nunique(dropna=False) == 1 and not re.fullmatch(f"{MONTH_NAMES}|nan", str(parts[0].iloc[0])):
            return parts[1].to_numpy(dtype=np.float64), ()
    if is_number.any():
        number, other = int(is_number.to_numpy().argmax()), int(is_number.to_numpy().argmin())
        odd, usual = (other, number) if is_number.mean() >= 0.5 else (number, other)
        raise InputError(
            f"{where(odd)}: the time {quote(values.iloc[odd])} is not of the same kind as {quote(values.iloc[usual])}. "
            "Write every time as a number, or every time as a date."
        )
    return parse_dates(text, values, where, date_order)


def _span_starts(values: "pd.Series[Any]", *, expected: bool = False) -> NDArray[Any] | None:
    """The first years of school or fiscal years such as 2019/20, if all are such. Alone, 2006-07 is a month."""
    if values.dtype.kind != "O" or not re.match(_SPAN, str(values.iloc[0])):
        return None
    first, second = values.astype(str).str.extract(_SPAN).to_numpy(dtype=np.float64, na_value=np.nan).T
    if not ((second == first + 1) | (second == (first + 1) % 100)).all():
        return None
    return np.asarray(first) if expected or np.ptp(first) or not 1 <= second[0] <= 12 else None


def _read_numbers(text: "pd.Series[str]", values: "pd.Series[Any]", where: Callable[[int], str]) -> NDArray[np.float64]:
    # 2,006 is a year that a spreadsheet has grouped, or a number with a decimal comma: only the first has this form.
    if text.str.fullmatch(r"[12][,.]\d{3}").all() and values.dtype.kind != "f":
        years = text.str.replace("[,.]", "", regex=True).astype(np.float64)
        if years.between(1900, 2100).all():
            raise InputError(
                f"{where(0)}: the time {quote(values.iloc[0])} may be a year or a decimal. "
                "Write years without a separator."
            )
    if text.str.fullmatch(rf"{_YEAR}\.(?:[1-9]|1[0-2])").all() and text.str.len().nunique() > 1:
        index = int(text.str.len().argmax())
        raise InputError(
            f"{where(index)}: the time {quote(values.iloc[index])} may be a month or a decimal. "
            "Write months as 2024-10."
        )
    numbers = text.str.replace(",", ".").to_numpy(dtype=np.float64)
    if (too_large := np.abs(numbers) >= 2.0**53).any():
        index = int(too_large.argmax())
        raise InputError(f"{where(index)}: the time {quote(values.iloc[index])} is too large. Give it as a date.")
    return numbers


def _are_years(numbers: NDArray[np.float64]) -> bool:
    return bool(np.all((numbers % 1 == 0) & (numbers >= 1800) & (numbers < 2200)))


def _floor(dates: NDArray[np.datetime64], period: str | None) -> NDArray[np.datetime64]:
    if period is None:
        return dates
    if period == "quarter":
        months = dates.astype("datetime64[M]").astype(np.int64)
        return (months - months % 3).astype("datetime64[M]").astype("datetime64[us]")
    return dates.astype({"day": "datetime64[D]", "month": "datetime64[M]", "year": "datetime64[Y]"}[period]).astype(
        "datetime64[us]"
    )


def _describe_dates(
    dates: NDArray[np.datetime64], period: str | None
) -> tuple[tuple[str, ...], NDArray[np.float64], str]:
    """Names, clock and unit. Dates on one day of the month, or at its end, are whole months apart."""
    days, months = dates.astype("datetime64[D]"), dates.astype("datetime64[M]")
    day_of_month = (days - months).astype(np.int64)
    time_of_day = dates - days
    at_midnight = not time_of_day.any()
    finest = "s" if (dates.astype("datetime64[s]") == dates).all() else "us"
    shown = finest if not at_midnight else "D" if day_of_month.any() or period == "day" else "M"
    names = tuple(dates.astype(f"datetime64[{'Y' if period == 'year' else shown}]").astype(str).tolist())

    month_ends = (days + 1).astype("datetime64[M]") != months
    if (time_of_day == time_of_day[0]).all() and ((day_of_month == day_of_month.max()) | month_ends).all():
        count = months.astype(np.int64) - months[0].astype(np.int64)
        return (names, count.astype(np.float64), "months") if (count % 12).any() else (names, count / 12, "years")
    return names, (dates - dates[0]) / np.timedelta64(1, "D"), "days"
