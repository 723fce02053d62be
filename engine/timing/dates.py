"""Settles one date format for a whole column, or says that it cannot."""

import re
from collections.abc import Sequence

import numpy as np

from engine.common.arrays import Dates
from engine.common.problems import InputError
from engine.recipe.reading import DateFormat
from engine.text.names import name_key
from engine.timing.date_parts import NO_DATE, month_number
from engine.timing.date_shapes import has_date_shape, read_dates
from engine.timing.years import span_midpoint

_MONTH_AND_NUMBER = re.compile(r"([a-z]{3,9})-(0[1-9]|[12]\d|3[01])", re.IGNORECASE)
_SHORT_YEAR = re.compile(r"(?<!\d)\d\d[-/.]\d\d[-/.]\d\d(?!\d)")


def _week_format(name: str) -> DateFormat | None:
    """Under the heading "Week", 2020-05 is not May."""
    key = name_key(name)
    if "week" not in key or "month" in key:
        return None
    return "epi_week" if "epi" in key or "mmwr" in key else "iso_week"


def _extent(dates: Dates) -> int:
    return int(np.ptp(dates[~np.isnat(dates)].view(np.int64)))


def possible_readings(texts: Sequence[str], name: str) -> dict[DateFormat | None, Dates]:
    """The formats that read the most cells. Under None, if the order of day and month never comes into it."""
    midpoints = (span_midpoint(text) for text in texts if text[:1].isdecimal())
    if next(midpoints, np.nan) > 0 and all(each > 0 for each in midpoints):  # 2010-11 and 2011-12 are not months.
        return {None: np.full(len(texts), NO_DATE)}
    evident = read_dates(texts, _week_format(name))
    unread = np.flatnonzero(np.isnat(evident))
    rest = [texts[index] for index in unread.tolist()]
    if not any(map(has_date_shape, rest)):
        return {None: evident}
    orders: list[DateFormat] = ["day_first", "month_first"]
    if any(map(_SHORT_YEAR.match, rest[:100])):
        orders.append("year_first")
    tried = {order: read_dates(rest, order) for order in orders}
    counts = {order: np.count_nonzero(~np.isnat(dates)) for order, dates in tried.items()}
    best = [order for order in orders if counts[order] == max(counts.values()) > 0]
    # Nearly any 31/01/20 could be 2031-01-20, but that reading scatters a month of days over thirty years.
    if best[1:] and best[-1] == "year_first" and _extent(tried["year_first"]) >= _extent(tried[best[0]]):
        best.pop()
    readings: dict[DateFormat | None, Dates] = {}
    for order in best:
        readings[order] = evident.copy()
        readings[order][unread] = tried[order]
    return readings or {None: evident}


def settle(readings: dict[DateFormat | None, Dates], texts: Sequence[str], name: str) -> Dates:
    first, *others = readings.values()
    for other in others:
        if (differing := np.flatnonzero(first.view(np.int64) != other.view(np.int64))).size:
            at = differing[0]
            raise InputError(
                "ambiguous_date",
                f'The dates in "{name}" are ambiguous: "{texts[at]}" could be {_in_words(first[at])} or '
                f"{_in_words(other[at])}. Choose whether the day or the month comes first in the import wizard, "
                'or give the column a "date_format" in the analysis file.',
            )
    return first


def refuse_half_swapped(texts: Sequence[str], dates: Dates, name: str) -> None:
    """Excel, set for another country, swaps day and month where it can and leaves the other dates as text."""
    converted = np.array([text[4:5] == "-" and text[:4].isdecimal() for text in texts], bool) & ~np.isnat(dates)
    typed = ~converted & ~np.isnat(dates)
    if not converted.any() or not typed.any() or any(c.isalpha() for c in texts[int(np.argmax(typed))][:8]):
        return
    days = (dates.astype("datetime64[D]") - dates.astype("datetime64[M]")).astype(int) + 1
    if days[converted].max() <= 12 < days[typed].min() and np.count_nonzero(converted) > 2:
        raise InputError(
            "half_swapped_dates",
            f'In "{name}", only the dates after the 12th of a month are text, as "{texts[int(np.argmax(typed))]}" is. '
            "A spreadsheet has probably swapped day and month in the others. Open the original export instead.",
        )


def refuse_days_without_years(texts: Sequence[str], name: str) -> None:
    """Jan-24 is a month. But Jan-01, Jan-02, Jan-03 would be months far apart, or would run on to 2030."""
    months = set()
    for text in texts:
        if (match := _MONTH_AND_NUMBER.fullmatch(text)) and (month := month_number(match[1])):
            months.add(12 * int(match[2]) + month - 1)
            example = match
        elif has_date_shape(text):
            return
    if len(months) < 3 or "month" in name_key(name):
        return
    if max(months) // 12 >= 30 or 4 * len(months) < max(months) - min(months):
        raise InputError(
            "no_year",
            f'In "{name}", "{example[0]}" could be a month of 20{example[2]}, or a day with no year. Add the years to '
            'the file or, if these are months, set the date format to "Month first" in the import wizard.',
        )


def _in_words(date: np.datetime64) -> str:
    return "no date" if np.isnat(date) else f"{date.astype('datetime64[s]').item():%d %B %Y}".lstrip("0")
