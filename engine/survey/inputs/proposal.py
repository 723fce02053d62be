"""Likely columns for a survey analysis, from their names and values. Light: it needs no pandas."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from engine.data.summary import ColumnSummary
from engine.recipe.base import Time, TimeParts
from engine.recipe.survey import Factor, Survey

_MOST_FACTORS, _MOST_LEVELS, _MOST_MISSING = 6, 12, 0.15
_EVENTS = ("yes", "y", "true", "smoker", "current smoker", "current")
_GROUPING = re.compile(r"(?<![a-z])age|sex|gender|educ|race|ethnic|income|grade|school|region|marital|depriv")
_YEAR = (r"survey_?year", r"year", r"mid_?year", r"srvy_yr", r"(.*_)?i?year", r"cycle|wave|period|sddsrvyr")

# Weights (best first), strata and cluster, and whether a stratum's number means another stratum each year.
_DESIGNS = (
    (["_llcpwt"], "_ststr", "_psu", True),  # BRFSS
    (["wtmec2yr", "wtmecprp", "wtint2yr"], "sdmvstra", "sdmvpsu", False),  # NHANES
    (["wtfa_a", "wtfa"], "pstrat", "ppsu", False),  # NHIS, whose clusters recur
    (["(exam|sampl(e|ing)|survey|final)_?(weight|wt)|finwgt", "weight|wt"], "strat(um|a)", "psu|cluster", True),  # YRBS
)


def propose_survey(columns: Sequence[ColumnSummary]) -> Survey:
    time = _time(columns)
    survey = _with_design(Survey(time=time), columns)
    free = [column for column in columns if column.name not in survey.columns() and column.levels]
    outcomes = [column for column in free if len(column.levels) == 2 and not _GROUPING.search(column.name.lower())]
    if outcomes:
        outcome = max(
            outcomes, key=lambda column: (bool(re.search("smok|cig|tobac", column.name.lower())), bool(_event(column)))
        )
        survey = replace(survey, outcome=outcome.name, event=_event(outcome))
    # Only columns that describe people: another form of the outcome would predict it perfectly.
    groups = [
        column.name
        for column in free
        if _GROUPING.search(column.name.lower())
        and column.categorical
        and 2 <= len(column.levels) <= _MOST_LEVELS
        and column.missing <= _MOST_MISSING * column.rows
    ]
    # Age, grade and school level say much the same, and together are often aliased.
    ages = [name for name in groups if re.search("age|grade|school", name.lower())]
    kept = [name for name in groups if name not in ages[:-1]]
    return replace(survey, factors={name: Factor() for name in kept[:_MOST_FACTORS]})


def _named(columns: Sequence[ColumnSummary], *patterns: str) -> ColumnSummary | None:
    names = [(column.name.strip().lower().replace(" ", "_"), column) for column in columns]
    return next((column for pattern in patterns for name, column in names if re.fullmatch(pattern, name)), None)


def _event(column: ColumnSummary) -> str | None:
    """Codes 1 and 2 are left to the user: yes is 1 in some BRFSS variables, and 2 in others."""
    if set(column.levels) == {"0", "1"}:
        return "1"
    return next((level for level in column.levels if level.lower() in _EVENTS), None)


def _time(columns: Sequence[ColumnSummary]) -> Time:
    year = _named(columns, *_YEAR)
    if year is None:
        return next((column.name for column in columns if column.kind == "date"), "")
    # A year given to a whole file cannot go with an interview's month: some interviews fall in the next year.
    month = _named(columns, re.escape(year.name.strip().lower().replace(" ", "_")).replace("year", "month"))
    return TimeParts(year.name, month.name) if month and month is not year and month.kind != "date" else year.name


def _with_design(survey: Survey, columns: Sequence[ColumnSummary]) -> Survey:
    for weights, strata, clusters, reused in _DESIGNS:
        weight, stratum, cluster = _named(columns, *weights), _named(columns, strata), _named(columns, clusters)
        # A lone column called "weight" is as likely to be the respondent's own.
        if weight and weight.kind == "number" and (stratum or cluster or weight.name.lower() not in ("weight", "wt")):
            year = _named(columns, *_YEAR) if reused and (stratum or cluster) else None
            names = tuple(column.name for column in (year, stratum) if column)
            return replace(survey, weight=weight.name, strata=names, cluster=cluster.name if cluster else None)
    return survey
