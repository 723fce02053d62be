"""The days on which a country's services close, from the `holidays` package. It loads slowly, so only on demand."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date

from engine.common.problems import InputError

# Besides the law's own holidays: those that everyone keeps, such as Sweden's three eves, and public offices'.
_CATEGORIES = ("public", "de_facto", "government")


def countries() -> dict[str, str]:
    """Each country's name, by its code."""
    from holidays.registry import COUNTRIES

    return {code: re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name) for name, code, *_ in COUNTRIES.values()}


def regions(country: str) -> dict[str, str]:
    """Each region's name, by its code, where a country's holidays differ by region."""
    import holidays

    calendar = holidays.country_holidays(country)
    names = {code: name for name, code in reversed(calendar.subdivisions_aliases.items())}
    return {code: names.get(code, code) for code in calendar.subdivisions}


def public_holidays(place: str, years: Sequence[int]) -> list[date]:
    """`place` is a country's code, with an optional region: "SE" or "AU-VIC".

    A whole country also has the days that most of its regions keep, as Britain has Easter Monday.
    """
    country, _, region = (part.strip() for part in place.partition("-"))
    try:
        known = regions(country := country.upper())
        if region:
            codes = {spelling.casefold(): code for code, name in known.items() for spelling in (name, code)}
            return sorted(_closed_days(country, codes.get(region.casefold(), region.upper()), years))
        kept = Counter(day for code in known for day in _closed_days(country, code, years))
        return sorted(_closed_days(country, None, years) | {day for day in kept if kept[day] > len(known) / 2})
    except NotImplementedError:
        raise InputError(
            "unknown_country",
            f'No public holidays are known for "{place}". Give a country code such as "US", or one with its region, '
            'such as "AU-VIC". Other days can be entered as events.',
            "counts.holidays",
        ) from None


def _closed_days(country: str, region: str | None, years: Sequence[int]) -> set[date]:
    import holidays

    offered = holidays.country_holidays(country).supported_categories
    categories = tuple(each for each in _CATEGORIES if each in offered)
    days = holidays.country_holidays(country, region, years, categories=categories, language="en_US")
    # Some countries count every Sunday, which the weekday cycle already covers.
    return {day for day, name in days.items() if name != "Sunday"}
