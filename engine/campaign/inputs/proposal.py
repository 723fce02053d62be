"""Likely columns for a count analysis, from their names and summaries. Light: it needs no pandas."""

import re
from collections.abc import Sequence

from engine.data.profiling.proposals import is_call_log, is_identifier, likely_group
from engine.data.summary import ColumnSummary
from engine.recipe.base import Time, TimeParts
from engine.recipe.counts import Counts
from engine.text.vocabulary import mentions_total, unit_named

_COUNTS = r"calls?|counts?|visits?|admissions?|arrivals?|deaths?|cases|contacts?|registrations?|referrals?|events"
_EXPOSURES = r"tarps?|grps?|trps?|ratings?|impressions|ads?|adverts?|advertising|campaign|ban"
_WEAKER_EXPOSURES = r"spots?|tv|radio|digital|after|intervention|policy|treated|treatment"
_SPEND = r"spend|spent|spending|costs?|budget"
_CALENDAR = r"year|yr|month|quarter|week|weekday|day|hour|index|id"


def propose_counts(columns: Sequence[ColumnSummary]) -> Counts:
    """Nothing is proposed for a call log, which has no count until its rows are counted."""
    if is_call_log(columns):
        return Counts()
    time = _time(columns)
    markets = likely_group(columns, time)
    numbers = [each for each in columns if each.kind == "number" and each.distinct > 1 and not is_identifier(each)]
    numbers = [each for each in numbers if each.name != markets]
    names = [column.name for column in numbers]
    spends = named(names, _SPEND)
    others = [name for name in names if name not in spends]
    exposures = named(others, _EXPOSURES)
    if not named(exposures, r"tarps?|grps?|trps?"):  # Spots and rating points are one campaign counted twice.
        exposures = named(others, f"{_EXPOSURES}|{_WEAKER_EXPOSURES}")
    exposures = [name for name in exposures if name not in named(exposures, _COUNTS)]
    parts = [name for name in exposures if not mentions_total(name)]
    exposures = parts if len(parts) > 1 else exposures  # "All channels" would count them twice.
    whole = [each.name for each in numbers if each.whole and float(each.minimum or 0) >= 0 and each.distinct > 2]
    whole = [name for name in whole if name not in (*exposures, *spends) and not unit_named(name)]
    counts = named(whole, _COUNTS) or [name for name in whole if name not in named(whole, _CALENDAR)]
    return Counts(
        count=counts[0] if counts else "",
        time=time,
        markets=markets,
        exposures=tuple(exposures[:5]),
        spend=_paired(exposures[:5], spends),
    )


def _paired(exposures: Sequence[str], spends: Sequence[str]) -> dict[str, str | float]:
    """A spend column goes with the one exposure that shares most of its words, as "TV spend" with "TV GRPs"."""
    pairs: dict[str, str | float] = {}
    for spend in spends:
        words = re.findall(r"[a-z0-9]+", spend.lower())
        shared = {name: sum(bool(named([name], word)) for word in words) for name in exposures}
        best = [name for name in exposures if shared[name] == max(shared.values())]
        if len(best) == 1 and (shared[best[0]] or len(spends) == 1):
            pairs.setdefault(best[0], spend)
    return pairs


def _time(columns: Sequence[ColumnSummary]) -> Time:
    if dates := [column for column in columns if column.kind == "date"]:
        return max(dates, key=lambda column: column.distinct).name
    names = [column.name for column in columns]
    years = named(names, "year|yr")
    for part, words in (("epi_week", "epi|epiweek|mmwr"), ("week", "week"), ("month", "month"), ("quarter", "quarter")):
        found = [name for name in named(names, words) if name not in years]
        if years and found:
            part = "epi_week" if part == "week" and named(years[:1], "epi|epiyear|mmwr") else part
            return TimeParts(years[0], **{part: min(found, key=len)})
    return next(iter(named(names, "date|time|period|week|month|quarter|year|day")), "")


def named(names: Sequence[str], words: str) -> list[str]:
    """The names that hold one of the words whole."""
    return [name for name in names if re.search(rf"(?<![a-z])({words})(?![a-z])", name.lower())]
