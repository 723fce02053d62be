"""Dates as years with a fraction, which is how a survey's results give time."""

import numpy as np

from engine.common.arrays import Dates, Floats

_YEAR = np.timedelta64(1, "Y")


def years_from_dates(dates: Dates, monthly: bool) -> Floats:
    """Year + (month - 1) / 12 if `monthly`; otherwise the year plus the share of it that has passed."""
    if monthly:
        years = 1970 + dates.astype("datetime64[M]").astype(np.int64) / 12
    else:
        year = dates.astype("datetime64[Y]")
        start, end = year.astype("datetime64[D]"), (year + _YEAR).astype("datetime64[D]")
        years = 1970 + year.astype(np.int64) + (dates.astype("datetime64[D]") - start) / (end - start)
    return np.where(np.isnat(dates), np.nan, years)


def dates_from_years(years: Floats, monthly: bool) -> Dates:
    """The inverse of `years_from_dates`, to the nearest month or day."""
    since_1970 = np.nan_to_num(years - 1970)
    if monthly:
        dates = np.rint(12 * since_1970).astype("datetime64[M]").astype("datetime64[D]")
    else:
        year = np.floor(since_1970).astype("datetime64[Y]")
        start, end = year.astype("datetime64[D]"), (year + _YEAR).astype("datetime64[D]")
        dates = start + np.rint(since_1970 % 1 * (end - start).astype(np.int64)).astype("timedelta64[D]")
    return np.where(np.isnan(years), np.datetime64("NaT", "D"), dates)
