"""Settles one date format for a whole column, or says that it cannot."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from engine.common.arrays import Dates, Integers
from engine.common.problems import Ambiguity, InputError
from engine.recipe.reading import ColumnReading, DateFormat
from engine.text.names import name_key
from engine.text.phrases import listed
from engine.text.shapes import Texts
from engine.text.vocabulary import part_of_year_named
from engine.timing.date_parts import NO_DATE, calendar_dates, month_number, spell_dates
from engine.timing.date_shapes import FIRST_HOUR_EAST, has_date_shape, read_dates
from engine.timing.financial_years import in_financial_years
from engine.timing.years import are_spans, span_of

_FileOrder = Callable[[], DateFormat | None]

_MONTH_AND_NUMBER = re.compile(r"([a-z]{3,9})-(0[1-9]|[12]\d|3[01])", re.IGNORECASE)
_YEAR_DOT_MONTH = re.compile(r"(?:19|20)\d\d\.(?:0?[1-9]|1[0-2])")
_YEAR_AND_FEW = re.compile(r"(\d{4})([-/]0?|[- ]?T)([1-4])|(0?|T)([1-4])[-/ ](\d{4})")
_YEAR_AND_MANY = re.compile(r"\d{4}[-/]([0-4]?\d|5[0-3])")
_BY_PART: dict[str | None, DateFormat] = {"quarter": "year_quarter", "third": "year_third", "half": "year_half"}
_MOST_PERIODS = 400
_MOST_YEARS_AS_DAYS = 24  # More would look like whole months of days.
_IN_UTC = re.compile(r"(?:\dz|utc|gmt|\+00:?(?:00)?)$", re.IGNORECASE)
_IN_A_FILE = 'or give the column a "date_format" in the analysis file.'
_SHORT_YEAR = re.compile(r"(?<!\d)\d\d[-/.]\d\d[-/.]\d\d(?!\d)")


def _week_format(name: str) -> DateFormat | None:
    """Under the heading "Week", 2020-05 is not May."""
    key = name_key(name)
    if "week" not in key or "month" in key:
        return None
    return "epi_week" if "epi" in key or "mmwr" in key else "iso_week"


def _first_few(texts: Texts) -> list[str]:
    """Enough of the distinct texts to tell one way of writing periods from another."""
    return Texts(texts.array[:_MOST_PERIODS].unique()).at()


def _extent(dates: Dates) -> int:
    return int(np.ptp(dates[~np.isnat(dates)].view(np.int64)))


def _days_of_month(dates: Dates) -> Integers:
    known = dates[~np.isnat(dates)]
    return (known.astype("datetime64[D]") - known.astype("datetime64[M]")).astype(int) + 1


def _hold_years_as_days(dates: Dates) -> bool:
    """One year's dates, bunched on a few days of each month. With those days as years, they would be a steady run."""
    for some in (dates[:: len(dates) // _MOST_PERIODS + 1], dates):  # A glance rules out most long files.
        known = some[~np.isnat(some)]
        if not len(known) or np.ptp(known.astype("datetime64[Y]")) or (known != known.astype("datetime64[D]")).any():
            return False
        if np.ptp(days := _days_of_month(known)) > _MOST_YEARS_AS_DAYS:
            return False
    steps = np.diff(np.unique(12 * days + known.astype("datetime64[M]").astype(int) % 12))
    return bool(len(steps) > 3 and steps.min() <= 3 and 12 <= steps.sum() <= 1.1 * len(steps) * steps.min())


def mend_years_as_days(dates: Dates, name: str, clues: ColumnReading) -> Dates:
    """A spreadsheet takes "Jan-20" for 20 January of the year in which it is opened."""
    if clues.day_is_year is False or not _hold_years_as_days(dates):
        return dates
    known = dates[~np.isnat(dates)]
    months = calendar_dates(2000 + _days_of_month(known), known.astype("datetime64[M]").astype(int) % 12 + 1, 1)
    if clues.day_is_year is None:
        raise Ambiguity(
            "years_as_days",
            f'The dates in "{name}" fall in one year, on the same few days of each month. A spreadsheet may '
            f"have turned months into days: {_in_words(known[0])} could be {_in_words(months[0])[2:]}.",
            'Say which in the import wizard, or give the column "day_is_year": true or false in the analysis file.',
        )
    mended = dates.copy()
    mended[~np.isnat(dates)] = months
    return mended


def possible_readings(texts: Texts, name: str) -> dict[DateFormat | None, Dates]:
    """The formats that read the most cells. Under None, if the order of day and month never comes into it."""
    if are_spans(_first_few(texts)):
        return {None: np.full(len(texts), NO_DATE)}
    evident = read_dates(texts, _week_format(name))
    unread = np.flatnonzero(np.isnat(evident))
    rest = texts.take(unread)
    if not any(map(has_date_shape, rest.examples)):
        return {None: evident}
    orders: list[DateFormat] = ["day_first", "month_first"]
    if any(map(_SHORT_YEAR.match, rest.examples)):
        orders.append("year_first")
    tried = {order: read_dates(rest, order) for order in orders}
    counts = {order: np.count_nonzero(~np.isnat(dates)) for order, dates in tried.items()}
    best = [order for order in orders if counts[order] == max(counts.values()) > 0]
    # Nearly any 31/01/20 could be 2031-01-20, but that reading scatters a month of days over thirty years.
    if best[1:] and best[-1] == "year_first" and _extent(tried["year_first"]) >= _extent(tried[best[0]]):
        usual, firsts = tried[best[0]], _days_of_month(tried["year_first"]) == 1
        if not (_hold_years_as_days(usual) or (firsts.all() and len(np.unique(usual)) > 2)):
            best.pop()
    readings: dict[DateFormat | None, Dates] = {}
    for order in best:
        readings[order] = evident.copy()
        readings[order][unread] = tried[order]
    return readings or {None: evident}


def _unevenness(dates: Dates) -> float:
    """The longest gap over the shortest."""
    gaps = np.diff(np.unique(dates[~np.isnat(dates)].astype("datetime64[D]"))).astype(int)
    return float(gaps.max() / gaps.min()) if len(gaps) else 1


def settle_dates(texts: Texts, name: str, file_order: _FileOrder = lambda: None) -> tuple[Dates, DateFormat | None]:
    """The dates, and the order of day and month if they needed one. `file_order` is what other columns show."""
    if numbered := _numbered_parts(_first_few(texts), name):
        return read_dates(texts, numbered), numbered
    _refuse_unnamed_weeks(_first_few(texts), name)
    readings = possible_readings(texts, name)
    _refuse_days_without_years(_first_few(texts), name)
    (order, first), *others = readings.items()
    # Another column's order is not borrowed if it would turn evenly spaced dates into bunches.
    shown = file_order() if others else None
    if shown and shown in readings and _unevenness(readings[shown]) <= 3 * min(map(_unevenness, readings.values())):
        return readings[shown], shown
    for _, other in others:
        for at in np.flatnonzero(first.view(np.int64) != other.view(np.int64))[:1]:
            raise Ambiguity(
                "ambiguous_date",
                f'The dates in "{name}" are ambiguous: "{texts.at([at])[0]}" could be {_in_words(first[at])} or '
                f"{_in_words(other[at])}.",
                f"Choose whether the day, the month or the year comes first in the import wizard, {_IN_A_FILE}",
            )
    if any(map(_IN_UTC.search, texts.examples)):
        _refuse_shifted_midnights(first[~np.isnat(first)], name)
    return first, None if others else order


def column_dates(
    texts: Texts, name: str, clues: ColumnReading, file_order: _FileOrder
) -> tuple[Dates, DateFormat | None]:
    """As `settle_dates`, for a file's column, whose format the user may have chosen."""
    if (order := clues.date_format) == "year_month":
        _refuse_lost_october(texts, name)
    dates, order = (
        (read_dates(texts, order, digits_only=True), order) if order else settle_dates(texts, name, file_order)
    )
    if order in ("day_first", "month_first"):
        _refuse_half_swapped(texts, dates, name)
    return in_financial_years(mend_years_as_days(dates, name, clues), texts.examples, name, clues), order


def months_after_short_years(texts: Sequence[str]) -> Dates | None:
    """From "20-Jan", if there are enough of them to show that they are not days."""
    if not all(re.fullmatch(r"\d\d-[A-Za-z]{3}", text) for text in texts):
        return None
    days = read_dates(Texts([f"{text}-2000" for text in texts]), None)
    return mend_years_as_days(days, "", ColumnReading(day_is_year=True)) if _hold_years_as_days(days) else None


def _numbered_parts(texts: Sequence[str], name: str) -> DateFormat | None:
    """2019-1, 2019-2, 2020-1 may count any part of a year. If the heading does not say which, the user is asked."""
    dated = [text for text in texts if any(map(str.isdecimal, text))]  # The others are blanks and marks.
    found = [each for text in dated if (each := _YEAR_AND_FEW.fullmatch(text))]
    if not found or len(found) < len(dated) or are_spans(dated):
        return None
    if part := part_of_year_named(name):
        return _BY_PART.get(part)
    years, numbers = {each[1] or each[6] for each in found}, {each[3] or each[5] for each in found}
    # With their zeros, these are months: the first few of one year, or the same one of each.
    padded = all("0" in (each[2] or each[4]) for each in found)
    if len(found) == 1 or (padded and 1 in (len(years), len(numbers))):
        return None
    raise doubtful_time(name, listed(dated[:2]), "could count months, quarters, thirds or halves of a year")


def _refuse_unnamed_weeks(texts: Sequence[str], name: str) -> None:
    found = [_YEAR_AND_MANY.fullmatch(text) for text in texts if any(map(str.isdecimal, text))]
    late = [each[0] for each in found if each and int(each[1]) > 13 and np.isnan(span_of(each[0])[0])]
    if all(found) and len(late) > 1 and not _week_format(name):
        raise doubtful_time(name, listed(late[:2]), "go past 12, so they could count the weeks of a year")


def doubtful_time(name: str, examples: str, doubt: str) -> Ambiguity:
    return Ambiguity(
        "doubtful_time",
        f'The numbers in "{name}" ({examples}, for example) {doubt}.',
        'Say what they are in the import wizard, or give the column a "date_format" in the analysis file, or the '
        '"type" "number" to use them as they are.',
    )


def _refuse_shifted_midnights(dates: Dates, name: str) -> None:
    """Days that start at midnight east of Greenwich are stamped late on the day before, an hour earlier in summer."""
    minutes = np.unique((dates - dates.astype("datetime64[D]")).astype(np.int64) / 60)
    late = minutes[minutes > 0]
    if len(dates) > 2 and len(late) and late[0] >= 60 * FIRST_HOUR_EAST and np.ptp(late) <= 60 and not any(late % 15):
        example = dates[dates != dates.astype("datetime64[D]")][0]
        raise Ambiguity(
            "shifted_midnight",
            f'The times in "{name}", such as {spell_dates(np.array([example]))[0]} UTC, look like local midnights. '
            "Each could stand for the day that is written, or for the next.",
            f'Say which in the import wizard, {_IN_A_FILE} "local_midnight" is the next day, and "year_first" is not.',
        )


def are_years_and_months(texts: Texts) -> bool:
    """As in 2019.9, 2019.10 and 2019.11. No decimal year is written both as .1 and as .10, or stops at .12."""
    written = [text for text in _first_few(texts) if text]
    endings = {text[5:] for text in written}
    return all(map(_YEAR_DOT_MONTH.fullmatch, written)) and {"10", "11", "12"} <= endings and len(endings) > 5


def _refuse_lost_october(texts: Texts, name: str) -> None:
    endings = {text[4:] for text in _first_few(texts)}
    if {".1", ".9", ".11"} <= endings and ".10" not in endings:
        raise InputError(
            "lost_october",
            f'In "{name}", January (.1) and October (.10) were saved as the same number. Export the column as text.',
        )


def _refuse_half_swapped(texts: Texts, dates: Dates, name: str) -> None:
    """Excel, set for another country, swaps day and month where it can and leaves the other dates as text."""
    converted = texts.by_shape(lambda text: text[4:5] == "-" and text[:4].isdecimal()) & ~np.isnat(dates)
    typed = ~converted & ~np.isnat(dates)
    if not converted.any() or not typed.any() or any(map(str.isalpha, (first := texts.at([typed.argmax()])[0])[:8])):
        return
    if _days_of_month(dates[converted]).max() <= 12 < _days_of_month(dates[typed]).min() and converted.sum() > 2:
        raise InputError(
            "half_swapped_dates",
            f'In "{name}", only the dates after the 12th of a month are text, as "{first}" is. '
            "A spreadsheet has probably swapped day and month in the others. Open the original export instead.",
        )


def _refuse_days_without_years(texts: Sequence[str], name: str) -> None:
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
