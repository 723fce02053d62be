"""The words that tables use for non-answers, totals, units and periods. No list is complete: they only suggest."""

import re
from collections.abc import Collection

_NON_ANSWER = re.compile(
    r"\b(?:(?:don.?t|do not|doesn.?t|does not) know|un(?:known|sure)|refus\w*|declin\w*|skip\w*|missing|prefer|dk"
    r"|no (?:answer|response|reply|data)|not (?:known|sure|asked|answered|stated|ascertained|applicable|available"
    r"|recorded|reported)|n/a|nan?|null)\b|^(?:\.[a-z]?|-+[a-z]?|\?+|#\w.*)$",
    re.IGNORECASE,
)
_UNITS = {
    "money": "spend|spent|spending|costs?|budget|dollars|[$£€]",
    "rating points": "grps?|tarps?|trps?|ratings?",
    "impressions": "impressions|imps",
    "spots": "spots",
    "clicks": "clicks",
}
_MEASURE = re.compile(r"(?:metric|measure|unit|kpi)s?", re.IGNORECASE)
TOTAL_WORDS = r"(?:grand |sub-? ?)?totals?|sum|i alt|total[te]|totaal|totaux|summ[ae]|(?:ins)?gesamt|合計|合计"
SUMMARY_WORD = (
    rf"(?:^|\W)(?:{TOTAL_WORDS}|average|mean|median|overall|all|both|persons|combined|(?:state|nation)wide)(?:\W|$)"
)
_EVERYONE = re.compile(
    r"(?:grand )?totals?(?: population| sample)?|overall|all|both(?: sexes| genders)?|persons|people|everyone|combined"
    r"|(?:state|nation)wide|national|(?:all|total) (?!others?\b)(?:[\w/-]+s|people|children|(?:\w+ )?groups)",
    re.IGNORECASE,
)
_JUST_A_NUMBER = re.compile(
    r"(?:(?:data|obs|weighted)[ _]?)?(?:val(?:ue)?|est(?:imate)?|percent(?:age)?|pct|%|prev(?:alence)?|proportion"
    r"|share|rate|mean|y)",
    re.IGNORECASE,
)
_ENDING = re.compile(
    r"w(?:ee)?k(?:[-_ .]+end|end(?:ing|ed|[_ ]?date))|(?<![a-z])(?:w[/.]e|ending)(?![a-z])"
    r"|^w[_ ]?e(?:[_ ]?date)?$|^we \w*\W*\d",  # A bare "WE" only by itself, or before a date.
    re.IGNORECASE,
)
# From here to _FINANCIAL, the patterns are matched on a text's `_words`.
_UP_TO = "(?:to|thru|through|until|till)"
_WEEK_ENDING = re.compile(
    rf"\b(?:(?:w(?:ee)?ks?|7 days|seven days) (?:end(?:s|ed|ing| date| on| \w+day)|{_UP_TO} \w+day)|w e|weekending)\b"
    rf"|^(?:(?:period|week) )?end(?:ing|ed| date)?$|^(?:week|7 days) {_UP_TO}$"
)
_END = re.compile(
    r"\b(?:(?:w(?:ee)?k|period|date)?end(?:s|ed|ing|e)?(?:date|dt)?|closing|eow|bis|hasta"
    r"|(?:last|final) (?:day|date)|(?:close|stop|finish) date|(?:fecha|date|de) fin|(?:date|w(?:ee)?k)to|todate)\b"
    rf"|\b{_UP_TO}(?: date| dt| \w+day)?$|^we\b"
)
_NAMING_WORDS = 4  # Later words of a heading describe the data, as in "Week of call, up to the end of June".
_START = re.compile(r"start|begin|commenc|\b(?:beg|first da(?:y|te)|w [cbs]|wc|w(?:ee)?k of)\b|^from\b|\bfrom$")
_WEEKDAY_RANGE = re.compile(rf"\b(?:mon|sun|sat)\w* {_UP_TO} (?:fri|sat|sun)\w*")
_OWN_YEAR = (
    r"(?:fin|fisc|fis|f|school|sch|academic|acad|tax|prog|program|programme|grant|budget|contract|funding|award|plan"
    r"|project|business|accounting|acct) ?(?:year|yr)|[sf]?fy(?:ear|r)?"
)
_FINANCIAL = re.compile(rf"fiscal|financial|\b(?:{_OWN_YEAR}|(?:fin|fisc) ?(?:quarter|qtr|month|period)|fq(?:tr)?)s?\b")
_PARTS_OF_YEAR = {  # The longest first, since "Quarter (3 months)" names a quarter.
    "half": r"(?<!be)half|halves|semest|(?:six|6)[-_ ]?month",
    "third": "third|cuatrimest|quadrimest|tertial",
    "quarter": "quarter|qtr",
    "month": "month|^mo?n?(?:th)?$",
    "week": "week|wk",
}


def is_non_answer(text: str) -> bool:
    return bool(_NON_ANSWER.search(text))


def mentions_total(cell: object) -> bool:
    return isinstance(cell, str) and bool(re.search(SUMMARY_WORD, cell, re.IGNORECASE))


def total_among(levels: Collection[str]) -> str | None:
    """The one level of a grouping that stands for everyone, such as "Overall" or "All ages", if just one does."""
    totals = [level for level in levels if _EVERYONE.fullmatch(level.strip())]
    return totals[0] if len(totals) == 1 else None


def names_no_outcome(heading: str) -> bool:
    """As "Percent" and "Data_Value" do not."""
    return bool(_JUST_A_NUMBER.fullmatch(heading.strip()))


def names_quantiles(text: str) -> bool:
    """Groups of equal size."""
    return bool(re.search("(ter|quar|quin|dec)t?ile", text, re.IGNORECASE))


def unit_named(text: str) -> str | None:
    """The unit of media figures that a heading or a label names."""
    return next(
        (unit for unit, words in _UNITS.items() if re.search(rf"(?<![a-z])({words})(?![a-z])", text.lower())), None
    )


def tells_units_apart(heading: str, values: Collection[str]) -> bool:
    """Whether a column's values are different measures, as "GRPs" and "Spend" are."""
    units = set(map(unit_named, values))
    return (len(units - {None}) > 1 and None not in units) or (len(values) > 1 and bool(_MEASURE.fullmatch(heading)))


def says_ending(heading: str) -> bool:
    """As in "Week ending" or "w/e", where a date is its period's last day."""
    return bool(_ENDING.search(heading))


def _words(heading: str) -> str:
    """As "wk end dt" from "WkEndDt" or "WK_END_DT"."""
    return " ".join(re.findall(r"[^\W\d_]+|\d+", re.sub("(?<=[a-z])(?=[A-Z])", " ", heading))).lower()


def end_named(heading: str) -> bool | None:
    """Of a column of dates: whether its own heading names an end or a start, whichever comes first."""
    words = _WEEKDAY_RANGE.sub("", _words(heading))
    end, start = _END.search(words), _START.search(words)
    if start and not (end and end.start() < start.start()):
        return False
    return says_ending(heading) or (end and words[: end.start()].count(" ") < _NAMING_WORDS) or None


def mentions_week_ending(text: str) -> bool:
    """In a sentence, where "ending" alone may mean anything."""
    return bool(_WEEK_ENDING.search(_words(text)))


def says_date(heading: str) -> bool:
    return bool(re.search(r"(?<!\bto )\b(?:date|dato|datum|fecha|datetime|timestamp)\b", _words(heading)))


def part_of_year_named(heading: str) -> str | None:
    """A "term" or a "trimester" has no one length, so it names none."""
    return next((part for part, words in _PARTS_OF_YEAR.items() if re.search(words, heading, re.IGNORECASE)), None)


def says_financial(heading: str) -> bool:
    """Of years that need not start in January."""
    return bool(_FINANCIAL.search(_words(heading)))


def mentions_financial_year(text: str) -> bool:
    """In a sentence, where "financial" alone may mean anything."""
    return bool(re.search(rf"\b(?:{_OWN_YEAR}|(?:fiscal|financial) (?:year|yr|quarter|period))s?\b", _words(text)))


def says_mmwr(heading: str) -> bool:
    """Its weeks start on Sunday. Other "epidemiological" weeks may be ISO's."""
    return bool(re.search(r"mmwr|\bcdc", _words(heading)))
