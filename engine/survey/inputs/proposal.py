"""Likely columns for a survey analysis, from their names and values. Light: it needs no pandas."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from engine.common.problems import Note
from engine.data.summary import ColumnSummary
from engine.recipe.base import Time, TimeParts
from engine.recipe.survey import Factor, ReplicateWeights, Survey
from engine.survey.inputs.published.proposal import propose_published
from engine.survey.inputs.replicate_names import full_weight, likely_replicates
from engine.text.names import name_key

_MOST_FACTORS, _MOST_LEVELS, _MOST_MISSING = 6, 12, 0.15
_EVENTS = ("yes", "y", "true", "smoker", "current smoker", "current")
_GROUPING = re.compile(
    r"(?<![a-z])age|sex|gender|educ|race|ethnic|income|grade|school|region|marital|depriv|riagendr|ridreth1"
)
_YEAR = (
    *(r"survey_?year", r"year", r"mid_?year", r"srvy_yr|sddsrvyr"),
    r"(i|(interview|svy|data|file|study|calendar)_?)(year|yr)",
    r"(survey_)?(cycle|wave|period)",
    r".*_year",
)
_OF_A_LIFE = re.compile(r"birth|born|dob|death|died|diagnos|onset|quit|start|began|first|last|gradu|arriv|migr|marri")
_BODY_WEIGHT = "weight|wt"  # Such a name is as likely to be the respondent's own.
_PURPOSES = ("final", "survey|svy", "sample|sampling", "analysis", "interview", "exam", "design")
_OTHER_WEIGHTS = [f"({purpose})_?(weight|wt|wgt){end}" for end in ("", "_int", "_mec") for purpose in _PURPOSES]
# Weights that come with replicates: the tobacco supplement's for self-responses, then its others, then IPUMS's.
_REPLICATED_WEIGHTS = ("pwsrwgt|tsuppsrwt", "pwnrwgt|tsuppwt", "perwt|asecwt", _BODY_WEIGHT)
_EXAMINED = re.compile(r"bmx|bpx|lb[xd]|urx|ohx")  # NHANES's measurements, which take the examination weight

# Weights (best first), strata and cluster, and whether a stratum's number means another stratum each year.
# Weights that share a pattern are one weight under the names of different years. R puts an X before "_".
_DESIGNS = (
    (["x?_?llcpwt|x?_finalwt"], "x?_?ststr", "x?_?psu", True),  # BRFSS
    (["wtint(2yr|prp)", "wtmec(2yr|prp)"], "sdmvstra", "sdmvpsu", False),  # NHANES
    # NHIS, whose clusters recur. WTFA and PERWEIGHT are for everyone in the household, not the adult who was asked.
    (["wtfa_s?a", "sampweight", "wtfa", "perweight"], "pstrat|strat_p|strat(um|a)", "ppsu|psu_p|psu", False),
    ([*_OTHER_WEIGHTS, "finwgt", _BODY_WEIGHT], "(svy_)?strat(um|a)", "(svy_)?(psu|cluster)", True),  # YRBS and others
)


def propose_survey(columns: Sequence[ColumnSummary]) -> Survey:
    time = _time(columns)
    if published := propose_published(columns, time):
        return published
    survey = _with_likely_replicates(_with_design(Survey(time=time), columns), columns)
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
    survey = replace(survey, factors={name: Factor() for name in kept[:_MOST_FACTORS]})
    if any(_EXAMINED.match(name.lower()) for name in survey.columns()):
        return _with_design(survey, [column for column in columns if not column.name.lower().startswith("wtint")])
    return survey


def unused_weight(survey: Survey, names: Sequence[str]) -> Note | None:
    """Asks about a column that looks like a sampling weight, or about replicates, if the analysis has none."""
    in_use = set(map(name_key, survey.columns()))
    free = [name for name in names if name_key(name) not in in_use]
    measured = any(re.search("height", _plain(name)) for name in names)
    patterns = (
        pattern for weights, *_ in _DESIGNS for pattern in weights if not (measured and pattern == _BODY_WEIGHT)
    )
    likely = next((name for pattern in patterns for name in free if re.fullmatch(pattern, _plain(name))), None)
    if survey.weight:
        return _unused_replicates(survey, names)
    if survey.published or not likely:
        return None
    message = (
        f'Is "{likely}" the survey\'s weight? If so, choose it under Survey design: without it the results are '
        "unweighted, and will differ from published figures."
    )
    return Note("unused_weight", message, "survey.weight", "warning")


def _unused_replicates(survey: Survey, names: Sequence[str]) -> Note | None:
    if survey.replicates or survey.cluster or not (likely := likely_replicates(names)):
        return None
    message = (
        f'Are "{likely[0].prefix}1" and the columns after it the survey\'s replicate weights? If so, choose them under '
        "Survey design: without them the intervals will differ from published ones."
    )
    return Note("unused_replicates", message, "survey.replicates", "warning")


def _plain(name: str) -> str:
    return name.strip().lower().replace(" ", "_")


def _all_named(columns: Sequence[ColumnSummary], *patterns: str) -> list[ColumnSummary]:
    """Those that match the first pattern that any does."""
    matches = ([column for column in columns if re.fullmatch(pattern, _plain(column.name))] for pattern in patterns)
    return next(filter(None, matches), [])


def _named(columns: Sequence[ColumnSummary], *patterns: str) -> ColumnSummary | None:
    return next(iter(_all_named(columns, *patterns)), None)


def _event(column: ColumnSummary) -> str | None:
    """Codes 1 and 2 are left to the user: yes is 1 in some BRFSS variables, and 2 in others."""
    if set(column.levels) == {"0", "1"}:
        return "1"
    return next((level for level in column.levels if level.lower() in _EVENTS), None)


def _of_the_survey(columns: Sequence[ColumnSummary]) -> list[ColumnSummary]:
    return [column for column in columns if not _OF_A_LIFE.search(column.name.lower())]


def _year(columns: Sequence[ColumnSummary]) -> ColumnSummary | None:
    return _named(_of_the_survey(columns), *_YEAR)


def _time(columns: Sequence[ColumnSummary]) -> Time:
    if (year := _year(columns)) is None:
        return next((column.name for column in _of_the_survey(columns) if column.kind == "date"), "")
    # A year given to a whole file cannot go with an interview's month: some interviews fall in the next year.
    month = _named(columns, re.escape(_plain(year.name)).replace("year", "month"))
    return TimeParts(year.name, month.name) if month and month is not year and month.kind != "date" else year.name


def with_replicates(survey: Survey, replicates: ReplicateWeights, names: Sequence[str]) -> Survey:
    """They replace any strata and clusters, and bring their own weight if their names say which it is."""
    weight = full_weight(replicates.prefix, names) or survey.weight
    return replace(survey, replicates=replicates, weight=weight, strata=(), cluster=None)


def _with_likely_replicates(survey: Survey, columns: Sequence[ColumnSummary]) -> Survey:
    """Of several sets, as the ACS has for people and for homes, the first. A whole design is simpler, and is kept."""
    names = [column.name for column in columns if column.kind == "number"]
    likely = [] if survey.strata and survey.cluster else likely_replicates(names)
    if not likely:
        return survey
    known = _named(columns, *_REPLICATED_WEIGHTS)
    return with_replicates(replace(survey, weight=survey.weight or (known and known.name)), likely[0], names)


def _with_design(survey: Survey, columns: Sequence[ColumnSummary]) -> Survey:
    for weights, strata, clusters, reused in _DESIGNS:
        stratum, cluster = _named(columns, strata), _named(columns, clusters)
        found = [each.name for each in _all_named([each for each in columns if each.kind == "number"], *weights)]
        if found and (stratum or cluster or not re.fullmatch(_BODY_WEIGHT, _plain(found[0]))):
            year = _year(columns) if reused and (stratum or cluster) else None
            return replace(
                survey,
                weight=found[0],
                other_weights=() if re.fullmatch(_BODY_WEIGHT, _plain(found[0])) else tuple(found[1:]),
                strata=tuple(column.name for column in (year, stratum) if column),
                cluster=cluster.name if cluster else None,
            )
    return survey
