"""What a run would ask about a file's times, so that the import wizard can ask it first."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from engine.common.problems import InputError, Note, Question
from engine.recipe.reading import ColumnReading
from engine.text.numbers import spell_number
from engine.text.shapes import Texts
from engine.text.vocabulary import says_ending, says_financial
from engine.timing.date_shapes import has_date_shape
from engine.timing.dates import mend_years_as_days, possible_readings
from engine.timing.financial_years import financial_years, first_month, headings_are_financial
from engine.timing.times import read_times
from engine.timing.week_ends import ends_by_weekday

_TIME_NAME = re.compile(r"(?i)year|yr|month|quarter|period|date|wave|^[ym]+$")
_MOST_TIMES = 2000


@contextmanager
def _asking(questions: list[Note]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if isinstance(error.note, Question):
            questions.append(error.note)


def as_time(name: str, values: Any, clues: ColumnReading, titles: Sequence[str]) -> tuple[Note | None, bool]:
    """If the time were this column: the question, if any, and whether its dates end their weeks."""
    questions: list[Note] = []
    ends = bool(clues.ends)
    with _asking(questions):
        if values.dtype.kind == "M":
            ends = ends_by_weekday(values, name, titles) if clues.ends is None else ends
        elif (_TIME_NAME.search(name) or says_financial(name)) and not headings_are_financial([name]):
            distinct = pd.Series(values).dropna().unique()[:_MOST_TIMES]
            texts = [each if isinstance(each, str) else spell_number(each) for each in distinct]
            if says_financial(name) and not np.isnan(financial_years(texts, clues)).all():
                first_month(name, clues)
            read_times(np.asarray(distinct) if values.dtype.kind == "f" else texts, name, clues, strict=False)
    return next(iter(questions), None), ends


def across_question(columns: Mapping[str, ColumnReading], titles: Sequence[str]) -> dict[str, Note]:
    """If the time ran across the columns: the question, if any, by the column that takes the answer for them all."""
    if not (dated := [name for name in columns if has_date_shape(name) or headings_are_financial([name])]):
        return {}
    clues, name = shared_clues([columns[each] for each in dated]), f"{dated[0]} ... {dated[-1]}"
    questions: list[Note] = []
    with _asking(questions):
        if headings_are_financial(dated):
            first_month(name, clues)
        else:
            dates = mend_years_as_days(next(iter(possible_readings(Texts(dated), "").values())), name, clues)
            if clues.ends is None and not any(map(says_ending, columns)):
                ends_by_weekday(dates, name, titles)
    return {dated[0]: questions[0]} if questions else {}


def shared_clues(headed: Sequence[ColumnReading]) -> ColumnReading:
    """For periods across the columns, what is said of one holds for all."""
    year = next((each for each in headed if each.year_start), ColumnReading())
    return ColumnReading(
        ends=next((each.ends for each in headed if each.ends is not None), None),
        year_start=year.year_start,
        year_named_by=year.year_named_by,
        day_is_year=next((each.day_is_year for each in headed if each.day_is_year is not None), None),
    )
