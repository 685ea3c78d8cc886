"""Times as people write them, put in order. Text is never sorted as text, and an ambiguous date is never guessed."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from verifier.exceptions import InputError
from verifier.tables.dates import DAY, MONTH, MONTH_NAMES, YEAR, parse_dates, plain_text, undisguised
from verifier.tables.numbers import Place
from verifier.tables.text import quote
from verifier.temporal.rows import Codes
from verifier.temporal.waves import Waves, to_period

Time = int | float | str

_NUMBER = r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d{1,2})?"
_NUMBERED = r"^([^\W\d_]+)[\s_.#-]*(\d{1,9})$"
_YEARS_NAME = re.compile(r"year|yr|jahr|ann[eéo]|año", re.IGNORECASE)
_COUNTED_NAME = re.compile(r"day|week|month|hour|minute|\bage", re.IGNORECASE)
_SPAN = rf"^\s*({YEAR}) ?[-/–] ?((?:\d\d)?\d\d)\s*$"
_SERIAL_DATES = (25_569, 55_153)  # a spreadsheet's numbers for the years 1970 to 2050


@dataclass(frozen=True, eq=False)
class Timeline:
    """Distinct times in rising order."""

    instants: NDArray[Any]  # float64 numbers, or datetime64[us]
    names: tuple[Time, ...]  # numbers as numbers, dates in ISO form
    clock: NDArray[np.float64]  # each time in `unit`s, so that a difference is an age
    unit: str  # "years", "months", "days", or "time units" for plain numbers
    date_order: str | None = None
    waves: Waves = field(default_factory=Waves)
    notes: tuple[str, ...] = ()
    visits: NDArray[Any] | None = None  # each value that the timeline was made from, before `waves` gathered it

    def place(self, values: Sequence[object], where: Place) -> NDArray[Any]:
        """Other times as instants of this timeline, before `waves` gathers them. A year means its first day."""
        return _read_like(values, where, self.date_order, self.instants.dtype.kind == "M", self.names[0])

    def place_starts(self, values: Sequence[object], where: Place) -> NDArray[Any]:
        """The waves from which label sets hold. A wave has one set, so none may change within it."""
        exact = self.place(values, where)
        placed = self.waves.gather(exact)
        if self.visits is None:
            return placed
        gathered = self.waves.gather(self.visits)
        for index in np.flatnonzero((exact != placed) & (exact > exact.min())).tolist():
            visits, sets = self.visits[gathered == placed[index]], exact[placed == placed[index]]
            if (visits < exact[index]).any() or (sets != exact[index]).any():
                raise InputError(
                    f"{where(index)}: the label set changes at {quote(values[index])}, within a wave. "
                    "Declare it at the time of a wave, or make the waves shorter."
                )
        return placed


def to_timeline(
    values: "pd.Series[Any]",
    where: Place,
    date_order: str | None = None,
    period: object = None,
    waves_at: Iterable[object] | None = None,
    column: str = "",
) -> tuple[Timeline, Codes]:
    """The timeline of `values`, none of them blank, and the rank of each on it. `where(i)` places value i."""
    period = to_period(period)
    if date_order not in (None, "dmy", "mdy", "ymd"):
        raise InputError(f"date_order is {date_order!r}. Choose from dmy, mdy, ymd.")
    if (visits := _span_starts(values)) is None:
        visits, notes = _read(values, where, date_order)
    else:
        notes = (f"Times such as {str(values.iloc[0]).strip()} were read as spans of two years, named by the first.",)
    has_dates, first = visits.dtype.kind == "M", values.iloc[0]
    if waves_at is None:
        waves = _by_period(period, visits, f"{where(0)}: the time {quote(first)}")
    else:
        planned = list(waves_at) if isinstance(waves_at, Iterable) and not isinstance(waves_at, str) else []
        if len(planned) < 2 or period is not None:
            raise InputError("--waves-at needs a list of two or more times, such as 0,180,365, and no --period.")
        waves = Waves(planned=np.unique(_read_like(planned, lambda _: "--waves-at", date_order, has_dates, first)))
    if not has_dates and not waves and values.dtype.kind != "m":
        _refuse_short_years(values, visits, where, column)
    instants, ranks = np.unique(waves.gather(visits), return_inverse=True)
    kept = visits if waves else None
    if has_dates:
        return Timeline(instants, *_describe_dates(instants, period), date_order, waves, notes, kept), ranks
    names = tuple(int_if_whole(value) for value in instants.tolist())
    unit = "years" if _are_years(instants) else "time units"
    if instants[0] >= _SERIAL_DATES[0] and instants[-1] < _SERIAL_DATES[1]:
        notes += (
            f"Times such as {names[0]} were read as plain numbers. If they are a spreadsheet's dates, ages are in "
            "days; format the column as dates to see them.",
        )
    return Timeline(instants, names, instants, unit, date_order, waves, notes, kept), ranks


def _by_period(period: str | float | None, visits: NDArray[Any], first: str) -> Waves:
    """`first` places and quotes the first time, for a message."""
    if visits.dtype.kind == "M":
        if isinstance(period, float):
            raise InputError(f"{first} is a date. Give --period day, month, quarter or year, or use --waves-at.")
    elif period == "year" and _are_years(visits):
        return Waves()
    elif isinstance(period, str):
        raise InputError(
            f"{first} is not a date, so it has no {period}. Give --period a length, such as 30, or use --waves-at."
        )
    return Waves(period)


def _read_like(
    values: Sequence[object], where: Place, date_order: str | None, has_dates: bool, example: object
) -> NDArray[Any]:
    """Other times, which must be of the same kind as the panel's time `example`."""
    if has_dates:
        values = [f"{value}-01" if re.fullmatch(YEAR, str(value)) else value for value in values]
    elif (starts := _span_starts(pd.Series(values), expected=True)) is not None:
        return starts
    instants, _ = _read(pd.Series(values), where, date_order)
    if (instants.dtype.kind == "M") != has_dates:
        raise InputError(
            f"{where(0)}: the time {quote(values[0])} cannot be compared with the panel's times, such as "
            f"{quote(example)}. Write both as dates, or both as numbers."
        )
    return instants


def _refuse_short_years(values: "pd.Series[Any]", numbers: NDArray[np.float64], where: Place, column: str) -> None:
    """As numbers, 98, 99, 00 and 01 run the wrong way round, and so do 9912 and 0001."""
    if (numbers % 1).any() or numbers.min() < 0 or numbers.max() >= 1e6 or _are_years(numbers):
        return
    text, years = plain_text(values), numbers
    if numbers.max() > 99:
        width = 4 if numbers.max() < 1e4 else 6
        digits = pd.Series(numbers.astype(np.int64)).astype(str).str.zfill(width)
        if not digits.str.fullmatch(rf"\d\d{MONTH}{DAY}?").all():
            return
        years = numbers // 10 ** (width - 2)
    distinct = np.unique(years)
    steps, over_the_century = np.sort(np.diff(distinct)), 100 - np.ptp(distinct)
    if not len(steps) or steps[-1] <= over_the_century:
        return
    look_like_years = over_the_century <= 2 or over_the_century in steps[:-1] or text.str.contains(r"(?:^|\D)0\d").any()
    if numbers.max() > 99 or _YEARS_NAME.search(column) or (look_like_years and not _COUNTED_NAME.search(column)):
        low, high = int(numbers.argmin()), int(numbers.argmax())
        raise InputError(
            f"{where(low)}: the time {quote(values.iloc[low])} may have a two-digit year that comes after "
            f"{quote(values.iloc[high])}. Write years with four digits, or pass --period 1 if these are plain numbers."
        )


def int_if_whole(value: float) -> int | float:
    return int(value) if value.is_integer() else value


def _read(values: "pd.Series[Any]", where: Place, date_order: str | None) -> tuple[NDArray[Any], tuple[str, ...]]:
    """Each value as a number or as a date, and notes on what was assumed."""
    if isinstance(values.dtype, pd.PeriodDtype):
        values = values.dt.start_time
    if isinstance(values.dtype, pd.DatetimeTZDtype):
        values = values.dt.tz_localize(None)
    if values.dtype.kind == "M":
        return values.to_numpy("datetime64[us]"), ()
    if values.dtype.kind == "m":
        return values.to_numpy() / np.timedelta64(1, "D"), ()

    text = plain_text(values)
    is_number = text.str.fullmatch(_NUMBER)
    if is_number.all():
        if (spelled := undisguised(text)) is not None:
            dates, _ = parse_dates(spelled, values, where, date_order)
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


def _read_numbers(text: "pd.Series[str]", values: "pd.Series[Any]", where: Place) -> NDArray[np.float64]:
    # 2,006 is a year that a spreadsheet has grouped, or a number with a decimal comma: only the first has this form.
    if text.str.fullmatch(r"[12][,.]\d{3}").all() and values.dtype.kind != "f":
        years = text.str.replace("[,.]", "", regex=True).astype(np.float64)
        if years.between(1900, 2100).all():
            raise InputError(
                f"{where(0)}: the time {quote(values.iloc[0])} may be a year or a decimal. "
                "Write years without a separator."
            )
    if text.str.fullmatch(rf"{YEAR}\.(?:[1-9]|1[0-2])").all() and text.str.len().nunique() > 1:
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


def _describe_dates(
    dates: NDArray[np.datetime64], period: str | float | None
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
