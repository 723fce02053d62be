"""The formats by which SAS, Stata and SPSS files declare that their numbers are dates or times."""

import re

import numpy as np

from engine.common.arrays import Floats

_DAY_SECONDS = 86_400
_SAS_MOMENT = re.compile(r"DATETIME|DATEAMPM|MDYAMPM|DT|NLDATM|EURDFDT|[BE]8601(?:D[NTXZ]|LX)|IS8601D[NTZ]")
_SAS_DAY = re.compile(
    r"DATE|DAY|DDMMYY|DOWNAME|JUL|MMDDYY|MMYY|MON(?:NAME|TH|YY)|QTR|WEEK|WORDDAT|YEAR|YYMM|YYMON|YYQ|YYWEEK|NLDATE"
    r"|EURDF|MINGUO|NENGO|[BE]8601DA|IS8601DA"
)
_SPSS_MOMENT = re.compile(r"[AEJS]?DATE|YMDHMS|MOYR|QYR|WKYR")
_CLOCK = re.compile(r"D?TIME|HHMM|TOD|[BE]8601TM|IS8601TM|%-?tcHH")
_STATA_MONTHS = {"m": 1, "q": 3, "h": 6}


def is_clock_format(form: str) -> bool:
    return bool(_CLOCK.match(form))


def clock_text(number: float, form: str) -> str:
    """Stata counts thousandths of a second."""
    if np.isnan(number):
        return ""
    seconds = round(number / 1000) % _DAY_SECONDS if form.startswith("%") else round(number)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def declared_seconds(numbers: Floats, form: str, kind: str) -> Floats | None:
    """Seconds since 1970, to the start of each period. None if the format is not a date's."""
    since_1960 = None
    if kind == "sav":
        return numbers + _seconds(np.datetime64("1582-10-14")) if _SPSS_MOMENT.match(form) else None
    if kind != "dta":
        form = form.upper()
        since_1960 = numbers if _SAS_MOMENT.match(form) else numbers * _DAY_SECONDS if _SAS_DAY.match(form) else None
    elif (found := re.match(r"%-?(?:t([cCdwmqh])|d)", form)) and not is_clock_format(form):
        unit, whole = found[1] or "d", np.nan_to_num(numbers).astype(np.int64)
        if unit == "w":  # Stata's years have 52 weeks, which start on 1 January.
            return _seconds((whole // 52 - 10).astype("datetime64[Y]")) + numbers % 52 * 7 * _DAY_SECONDS
        if unit in _STATA_MONTHS:
            return np.where(np.isnan(numbers), np.nan, _seconds((whole * _STATA_MONTHS[unit] - 120).astype("M8[M]")))
        since_1960 = numbers * _DAY_SECONDS if unit == "d" else numbers / 1000
    return None if since_1960 is None else since_1960 + _seconds(np.datetime64("1960-01-01"))


def _seconds(dates: np.datetime64 | np.ndarray) -> Floats:
    return np.asarray(dates, "datetime64[s]").astype(np.int64).astype(float)
