"""Dates from their parts: months, weeks and serial numbers. One that does not exist is NaT."""

import numpy as np
from numpy.typing import ArrayLike

from engine.common.arrays import Dates, Flags, Floats
from engine.common.problems import InputError
from engine.timing.years import DAY, FIRST_YEAR, LAST_YEAR, SECOND

NO_DATE = np.datetime64("NaT", "s")
_EXCEL_DAY_ZERO = np.datetime64("1899-12-30", "s")
_FIRST_SERIAL, _LAST_SERIAL = 10_000, 80_000  # 1927 to 2119; a smaller number is more likely a year or a count.
MONTHS = str.split("January February March April May June July August September October November December")
_MONTH_NUMBERS = {name[:length].lower(): number for number, name in enumerate(MONTHS, 1) for length in (3, 9)}
_MONTH_NUMBERS["sept"] = 9
MONTH_NAME = f"(?:{'|'.join(sorted(_MONTH_NUMBERS, key=len, reverse=True))})"
MONTHS_IN = {"month": 1, "quarter": 3, "third": 4, "half": 6}
_FIRST_SURE_SERIAL = 29_221  # 1980 in Excel, and 2040 in SAS.


def month_number(text: str) -> int | None:
    """From an English name, in full or shortened."""
    return _MONTH_NUMBERS.get(text.strip(" .").lower())


def whole_within(values: Floats, low: int, high: int) -> Flags:
    return (values >= low) & (values <= high) & (values == np.floor(values))


def calendar_dates(years: ArrayLike, months: ArrayLike, days: ArrayLike) -> Dates:
    year, month, day = (np.asarray(part, float) for part in (years, months, days))
    valid = whole_within(year, FIRST_YEAR, LAST_YEAR) & whole_within(month, 1, 12) & whole_within(day, 1, 31)
    starts = np.arange(f"{FIRST_YEAR}-01", f"{LAST_YEAR + 1}-02", dtype="datetime64[M]").astype("datetime64[D]")
    index = np.where(valid, (year - FIRST_YEAR) * 12 + month - 1, 0).astype(int)
    dates = starts[index] + np.where(valid, day - 1, 0).astype(int) * DAY
    return np.where(valid & (dates < starts[index + 1]), dates, np.datetime64("NaT", "D"))


def period_starts(years: ArrayLike, numbers: ArrayLike, part: str) -> Dates:
    """The first day of each year's numbered week, month, quarter, third or half. NaT for one that the year lacks."""
    if part.endswith("week"):
        return week_starts(years, numbers, part == "epi_week").astype("datetime64[s]")
    return calendar_dates(years, MONTHS_IN[part] * (np.asarray(numbers) - 1) + 1, 1).astype("datetime64[s]")


def week_starts(years: ArrayLike, weeks: ArrayLike, epidemiological: bool) -> Dates:
    """Week 1 holds 4 January. ISO weeks start on Monday, and epidemiological (MMWR) weeks on Sunday."""
    year, week = np.asarray(years, float), np.asarray(weeks, float)

    def first_week(year: Floats) -> Dates:
        fourth = calendar_dates(year, 1, 4)
        return fourth - (fourth.astype(np.int64) + (4 if epidemiological else 3)) % 7 * DAY  # Day 0 was a Thursday.

    valid = whole_within(week, 1, 53)
    dates = first_week(year) + 7 * np.where(valid, week - 1, 0).astype(int) * DAY
    return np.where(valid & (dates < first_week(year + 1)), dates, np.datetime64("NaT", "D"))


def spell_dates(dates: Dates) -> list[str]:
    """As ISO text, with the time of day only if some have one. NaT is blank."""
    days = dates.astype("datetime64[D]")
    daily = (np.isnat(dates) | (dates == days)).all()
    return [str(date).replace("NaT", "").replace("T", " ") for date in (days if daily else dates)]


def refuse_doubtful_serials(column: str, values: Floats) -> None:
    if (values >= _FIRST_SERIAL).any() and not (values >= _FIRST_SURE_SERIAL).any():
        raise InputError(
            "doubtful_serials",
            f'The numbers in "{column}" would be dates before 1980 in Excel, but SAS and Stata count days from '
            "1960. Export them as dates or, if they are Excel's, choose the type Date in the import wizard.",
        )


def dates_from_numbers(values: Floats, serial_offset: int = 0) -> Dates:
    """From Excel's serial numbers, or from numbers such as 20200131."""
    serial = (values >= _FIRST_SERIAL) & (values <= _LAST_SERIAL)
    seconds = np.rint(np.where(serial, values + serial_offset, 0) * 86_400).astype(np.int64)
    written = calendar_dates(values // 10_000, values // 100 % 100, values % 100)
    return np.where(serial, _EXCEL_DAY_ZERO + seconds * SECOND, written)
