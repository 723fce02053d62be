"""Turns weeks, months or years across the columns into rows."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import mode

import numpy as np
from msgspec.structs import replace

from engine.common.arrays import Integers
from engine.common.problems import Ambiguity, InputError, Note
from engine.data.combining.stacking import blank, stack
from engine.data.variable import Variable, text_values
from engine.recipe.data import Across
from engine.recipe.reading import ColumnReading
from engine.text.names import name_key, tidy
from engine.text.phrases import quoted
from engine.text.vocabulary import TOTAL_WORDS, mentions_total, says_ending
from engine.timing.date_parts import MONTH_NAME
from engine.timing.questions import shared_clues
from engine.timing.times import read_times
from engine.timing.years import span_of

_YEAR = r"(?:19|20)\d\d"
# The fullest forms come first, so that "5 Jan 2024" is not taken for the year 2024.
_PERIODS = [
    re.compile(rf"(?<![^\W_])(?:{form})(?![^\W_])", re.IGNORECASE)
    for form in (
        r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}(?:[ T]\d\d:\d\d(?::\d\d)?)?",
        rf"\d\d?(?:st|nd|rd|th)?[-/. ]*{MONTH_NAME}[-/., ]*(?:\d\d){{1,2}}",
        rf"{MONTH_NAME}[. ]+\d\d?(?:st|nd|rd|th)?,? {_YEAR}",
        rf"\d\d?(?:st|nd|rd|th)?[- ]{MONTH_NAME}",
        rf"{MONTH_NAME}[-/. ]*(?:\d\d){{1,2}}|{_YEAR}[- ]{MONTH_NAME}",
        rf"{_YEAR}[- ]?[qwm]\d\d?|(?:q|w|week ?)\d\d?[-, ]+{_YEAR}",
        rf"{_YEAR} ?(?:[-–/]|to) ?(?:\d\d){{1,2}}|\d\d?[-/.]{_YEAR}",
        rf"{_YEAR}(?:\d{{4}})?|[34]\d{{4}}",
        rf"{MONTH_NAME}|(?:q|w|wk|week) ?\d\d?|^\d\d?$",
    )
]
_FINANCIAL = re.compile(
    rf"(?<![^\W_])(?:(?:[sf]?fy|(?:fiscal|financial)(?: year)?) ?((?:\d\d){{1,2}}(?:[-–/]\d\d)?)|({_YEAR}[-–/]\d\d))"
    rf"[- ]({MONTH_NAME}|[qh][1-4])(?![^\W_])",
    re.IGNORECASE,
)
_FILLER = re.compile(r"\bw[/.]?[cebs]\b|\b(?:week|wk)(?: (?:of|comm\w*|start\w*|begin\w*|end\w*))?|\[.*?\]", re.I)


def _split_header(header: str) -> tuple[str, str] | None:
    """The period that a header names and what it measures, as in "2021" and "Men". None if it names no period."""
    for pattern in (_FINANCIAL, *_PERIODS):
        if found := pattern.search(header):
            if found[0].isalpha() and re.match(r"[-/ ]\d{3,}", header[found.end() :]):
                return None  # As in "Jan-193", where a footnote's mark has run into the year.
            rest = _FILLER.sub("", f"{header[: found.start()]} {header[found.end() :]}")
            period = f"FY{found[1] or found[2]} {found[3]}" if pattern is _FINANCIAL else found[0]
            if pattern is _FINANCIAL and found[2] and np.ptp(span_of(found[2])) != 1:
                continue  # As in "2021-01 Jan".
            return period, tidy(rest).strip(" -–_:,./")
    return None


def likely_to_stay(headers: Sequence[str]) -> tuple[str, ...]:
    """Those that name no period, and subtotals, such as "Q1 total" among weeks."""
    splits = {header: split for header in headers if (split := _split_header(header))}
    plain = {period for period, words in splits.values() if not re.search(rf"\b(?:{TOTAL_WORDS})\b", words, re.I)}
    return tuple(header for header in headers if header not in splits or (plain and splits[header][0] not in plain))


def clues_across(header: Sequence[str], clues: Mapping[str, ColumnReading], across: Across) -> ColumnReading:
    """For the new time column, from the `clues` of the old ones, which are by name_key."""
    staying = set(map(name_key, across.keep))
    periods = [name_key(name) for name in header if _split_header(name)]
    shared = shared_clues([clues[key] for key in periods if key in clues and key not in staying])
    return replace(shared, ends=True) if shared.ends is None and any(map(says_ending, header)) else shared


def columns_into_rows(
    variables: Mapping[str, Variable], across: Across, title: str, clues: ColumnReading
) -> tuple[dict[str, Variable], Integers, list[Note]]:
    """One row for each row and period, and one column for each thing measured. Also gives each new row's old place."""
    staying = set(map(name_key, across.keep))
    headers = {name: _split_header(name) for name in variables if name_key(name) not in staying}
    notes = []
    totals = _subtotals({name: split for name, split in headers.items() if split}, variables, title)
    if totals := totals + _grand_totals({name: headers[name] for name in headers if name not in totals}, variables):
        notes.append(Note("total_columns", f"{title}: {quoted(totals)} add up other columns, and are left out."))
        variables = {name: variable for name, variable in variables.items() if name not in totals}
        headers = {name: split for name, split in headers.items() if name not in totals}
    if filled := _filled_down({name: each for name, each in variables.items() if name not in headers}):
        notes.append(Note("filled_down", f"{title}: each label in {quoted(filled)} also covers the blanks under it."))
        variables = {**variables, **filled}
    strays = [name for name, split in headers.items() if not split and not variables[name].missing.all()]
    measures = _by_measure([(*split, variables[name]) for name, split in headers.items() if split], title)
    if strays or not measures:
        found = f"{quoted(strays)} cannot be read as a period" if strays else "no heading names a period"
        advice = "Correct the heading, or choose it as a column that stays."
        raise InputError("not_a_period", f"The columns of {title} are turned into rows, but {found}. {advice}")
    periods = list(dict.fromkeys(period for by_period in measures.values() for period in by_period))
    count = len(next(iter(variables.values())).values)
    rows = np.tile(np.arange(count), len(periods))
    turned = {name: variable.take(rows) for name, variable in variables.items() if name not in headers}
    names = [across.time, *(measure or across.value for measure in measures)]
    if taken := [name for name in names if name_key(name) in set(map(name_key, turned))]:
        raise InputError("name_taken", f"{title} already has a column {quoted(taken)}. Give the new one another name.")
    turned[across.time] = _period_column(periods, across.time, clues).take(np.arange(len(periods)).repeat(count))
    for name, by_period in zip(names[1:], measures.values(), strict=True):
        turned[name] = stack([by_period.get(period) or blank(count) for period in periods])
    return turned, rows, notes


def _length_class(period: str) -> int:
    """0 for a day or a week, then 1 for a month, 2 for a quarter and 3 for years."""
    if any(pattern.fullmatch(period) for pattern in _PERIODS[:4]) or re.search(r"w|^\d{5,}$|^\d\d?$", period, re.I):
        return 0
    if span := re.fullmatch(rf"({_YEAR}) ?(?:[-–/]|to) ?(\d+)", period):  # "2011-12" is taken for a month.
        return 3 if int(span[2]) > 12 else 1
    return 3 if re.fullmatch(_YEAR, period) else 2 if "q" in period.lower() else 1


def _subtotals(headers: Mapping[str, tuple[str, str]], variables: Mapping[str, Variable], title: str) -> list[str]:
    """Columns for longer periods, such as months among weeks, which must add up a run of their neighbours."""
    classes = {name: _length_class(period) for name, (period, _) in headers.items()}
    usual = mode(classes.values()) if classes else 0
    longer = [name for name in headers if classes[name] > usual]
    names = [name for name in headers if variables[name].kind == "number"]
    figures = {name: np.nan_to_num(np.asarray(variables[name].values)) for name in names}

    def adds_up(name: str) -> bool:
        sides = names[: names.index(name)][::-1], names[names.index(name) + 1 :]
        runs = (np.cumsum([figures[each] for each in side if each not in longer], axis=0) for side in sides)
        return any(np.allclose(total, figures[name], rtol=1e-3) for run in runs for total in run)

    totals = [name for name in longer if name in names and adds_up(name)]
    may_be_years = usual == 1 and not any(re.search("[a-z]", period, re.I) for period, _ in headers.values())
    if not may_be_years and (odd := [name for name in longer if name not in totals]):
        raise InputError(
            "mixed_periods",
            f"In {title}, {quoted(odd)} covers a longer period than the other columns, and is not their sum. "
            "Correct the heading, or choose it as a column that stays.",
        )
    return totals


def _grand_totals(headers: Mapping[str, tuple[str, str] | None], variables: Mapping[str, Variable]) -> list[str]:
    """Columns that name no period, and add up all the periods, or all those of one measure."""
    names = [name for name in headers if variables[name].kind == "number"]
    figures = {name: np.nan_to_num(np.asarray(variables[name].values)) for name in names}
    words = {name: name_key(split[1]) for name in names if (split := headers[name])}
    strays = [name for name in names if name not in words and figures[name].any()]
    runs = [list(words), *([name for name in words if words[name] == each] for each in set(words.values()))]
    sums = [(len(run), sum(figures[name] for name in run)) for run in runs if strays and len(run) > 1]
    return [
        name
        for name in strays  # Two columns may add up to a third by chance.
        if any((count > 2 or mentions_total(name)) and np.allclose(total, figures[name], 1e-3) for count, total in sums)
    ]


def _filled_down(staying: Mapping[str, Variable]) -> dict[str, Variable]:
    """Labels that are written once at the top of each block, as a market is over its channels."""
    labels = [(name, each) for name, each in staying.items() if each.kind == "text"]
    filled = {}
    for name, variable in labels[:-1]:
        written = np.flatnonzero(~variable.missing)
        blocks = np.diff(written, append=len(variable.values))
        if len(written) and written[0] == 0 and blocks.min() > 1 and not labels[-1][1].missing.any():
            filled[name] = variable.take(np.repeat(written, blocks))
    return filled


def _by_measure(columns: Sequence[tuple[str, str, Variable]], title: str) -> dict[str, dict[str, Variable]]:
    """Words beside a period name a measure only if periods recur. Otherwise they are remarks, such as "revised"."""
    times_named = Counter(period for period, _, _ in columns)
    recurs = len(times_named) < len(columns)
    measures: dict[str, dict[str, Variable]] = {}
    spellings: dict[str, str] = {}
    for period, words, variable in columns:
        by_period = measures.setdefault(spellings.setdefault(name_key(words), words) if recurs else "", {})
        if period in by_period or (times_named[period] > 1 and (not words or re.search(r"\(\d+\)$", words))):
            raise InputError("doubled_header", f'{title} has two columns for "{period}". Remove one, or have it stay.')
        by_period[period] = variable
    return measures


def _period_column(periods: Sequence[str], name: str, clues: ColumnReading) -> Variable:
    """Dates or numbers where all are. Spans, and months or weeks without a year, stay as written."""
    if (clues.year_start or 1) > 1:
        periods = [re.sub(rf"^({_YEAR})[- ](?=[a-z])", r"FY\1 ", period, flags=re.I) for period in periods]
    try:
        times = Variable(read_times(periods, name, replace(clues, type="number")))
    except Ambiguity as error:
        if error.note.code == "ambiguous_date":
            raise
        if error.note.code != "doubtful_time":
            answer = f'"{name}" is made from the headings, so answer for any one of their columns.'
            raise InputError(error.note.code, f"{error} {answer}") from error
        advice = 'Write the headings in full, or name the new time column for what they count, as in "Half-year".'
        raise InputError(
            "doubtful_headings", f"The headings {quoted(periods, 2)} could be read as more than one period. {advice}"
        ) from error
    spans = times.kind == "number" and not all(period.isdigit() for period in periods)
    if spans or times.missing.any():
        return Variable(text_values(np.arange(len(periods)), periods), ordered=True)
    return times
