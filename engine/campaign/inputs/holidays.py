"""Public holidays by country, from the `holidays` package. It loads slowly, so only on demand."""

import re
from collections.abc import Iterable
from datetime import date

from engine.common.problems import InputError


def countries() -> dict[str, str]:
    """Each country's name, by its code."""
    from holidays.registry import COUNTRIES

    return {code: re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name) for name, code, *_ in COUNTRIES.values()}


def public_holidays(place: str, years: Iterable[int]) -> list[date]:
    """`place` is a country's code, with an optional region: "SE" or "AU-VIC"."""
    import holidays

    country, _, region = place.strip().upper().partition("-")
    try:
        days = holidays.country_holidays(country, subdiv=region or None, years=years, language="en_US")
    except NotImplementedError:
        raise InputError(
            "unknown_country",
            f'No public holidays are known for "{place}". Give a country code such as "US", or one with its region, '
            'such as "AU-VIC". Other days can be entered as events.',
            "counts.holidays",
        ) from None
    # Some countries count every Sunday, which the weekday cycle already covers.
    return sorted(day for day, name in days.items() if name != "Sunday")


def regions(country: str) -> dict[str, str]:
    """Each region's name, by its code, where a country's holidays differ by region."""
    import holidays

    calendar = holidays.country_holidays(country)
    names = {code: name for name, code in reversed(calendar.subdivisions_aliases.items())}
    return {code: names.get(code, code) for code in calendar.subdivisions}
