"""Recognises a published table by its columns, and proposes their roles. Light: it needs no pandas."""

import re
from collections.abc import Sequence
from typing import Literal

from msgspec.structs import replace

from engine.data.summary import ColumnSummary
from engine.recipe.base import Time, time_columns
from engine.recipe.survey import Factor, Published, Survey
from engine.text.vocabulary import names_no_outcome, total_among
from engine.timing.years import FIRST_YEAR, LAST_YEAR

Unit = Literal["percent", "proportion", "rate", "mean"]

_MOST_LEVELS = 12
_SE = re.compile(r"^(?!.*\brel)(.* )?(se|s e|stderr|(std|standard) ?err(or)?)\b")
_LOWER, _UPPER = (
    re.compile(
        rf"^({end}|{short})$|\b({end}\b.*\b(ci|cl|conf\w*|limit|bound|95)|(ci|cl|conf\w*|95)\b.*\b{end}|{short}(95)?)\b"
    )
    for end, short in (("low(er)?", "lc[il]"), ("(upper|high)", "uc[il]"))
)
_SIZE = re.compile(r"^(n|(unweighted )?(sample ?size|base|n)|respondents)$")
_ESTIMATE = re.compile(r"percent|prevalence|proportion|\b(pct|rate|estimate|value|mean|average)\b|%")
_RATE, _MEAN = (
    re.compile(r"\bper (1|cap)|\b(crude|adjusted) rate|^rate$|incidence|mortality"),
    re.compile("mean|average"),
)


def propose_published(columns: Sequence[ColumnSummary], time: Time) -> Survey | None:
    """None unless there are standard errors or limits, or else a column that is plainly of estimates."""
    errors = propose_errors(columns, "percent")
    taken = (*errors.columns(), *time_columns(time))
    free = [each for each in _quantities(columns) if each.name not in taken]
    if errors.se or errors.lower:
        first_error = [each.name for each in columns].index(errors.se or errors.lower or "")
        nearest = [each for each in reversed(columns[:first_error]) if each in free] + free
        estimate = next(iter([each for each in nearest if _ESTIMATE.search(_words(each))] or nearest), None)
    else:
        has_answers = any(each.distinct == 2 and each.rows > 1000 for each in columns)
        estimate = None if has_answers else next((each for each in free if names_no_outcome(each.name)), None)
    if estimate is None:
        return None
    time = time or next((each.name for each in columns if _holds_years(each) and each is not estimate), "")
    survey = Survey(outcome=estimate.name, time=time, published=propose_errors(columns, _unit(estimate)))
    return _with_groups(survey, columns)


def propose_errors(columns: Sequence[ColumnSummary], unit: Unit) -> Published:
    numbers = [each for each in columns if each.kind == "number"]
    se, lower, upper, n = (
        next((each.name for each in numbers if pattern.search(_words(each))), None)
        for pattern in (_SE, _LOWER, _UPPER, _SIZE)
    )
    se = se if se in [each.name for each in _quantities(columns)] else None
    published = Published(unit, se, *((lower, upper) if lower and upper else ()))
    return replace(published, n=n) if published.has_errors or published.is_share else published


def _words(column: ColumnSummary) -> str:
    return " ".join(
        re.findall(r"[a-z0-9%]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.name).lower().replace("95%", "95"))
    )


def _quantities(columns: Sequence[ColumnSummary]) -> list[ColumnSummary]:
    return [each for each in columns if each.kind == "number" and not each.categorical and each.distinct]


def _holds_years(column: ColumnSummary) -> bool:
    ends = [each for each in (column.minimum, column.maximum) if isinstance(each, float)]
    return column.distinct > 1 and bool(ends) and ends[0] >= FIRST_YEAR and ends[1] <= LAST_YEAR


def _unit(estimate: ColumnSummary) -> Unit:
    words, largest = _words(estimate), float(estimate.maximum or 0)
    if _MEAN.search(words):
        return "mean"
    return "rate" if _RATE.search(words) or largest > 100 else "percent" if largest > 1 else "proportion"


def _with_groups(survey: Survey, columns: Sequence[ColumnSummary]) -> Survey:
    """Columns with a total can each be compared. Of the others the user picks a value, unless there is just one."""
    assert survey.published
    free = [
        each for each in columns if each.kind == "text" and len(each.levels) > 1 and each.name not in survey.columns()
    ]
    totals = {each.name: total for each in free if (total := total_among(each.levels))}
    groups = [
        each.name for each in free if len(each.levels) <= _MOST_LEVELS and (each.name in totals or len(free) == 1)
    ]
    only = {name: total for name, total in totals.items() if name not in groups}
    return replace(survey, factors=dict.fromkeys(groups, Factor()), published=replace(survey.published, only=only))
