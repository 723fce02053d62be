"""What must be settled before a model's numbers can be trusted, going by the role that it gives each column."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np

from engine.common.problems import InputError, Note, doubt
from engine.data.checks.double_counting import total_doubts
from engine.data.checks.sentinel_codes import code_doubts
from engine.data.checks.series import bunched_time_doubts, running_total_doubts, undated_doubts
from engine.data.dataset import Dataset
from engine.data.profiling.catalogue import summarise
from engine.recipe.analysis import Analysis
from engine.recipe.base import time_columns
from engine.recipe.counts import Counts
from engine.recipe.survey import Survey
from engine.text.phrases import quoted
from engine.text.vocabulary import is_non_answer

_AS_AMOUNTS = "Each counts as an amount unless you mark it as missing, or label it 0, on the Prepare page."
_AS_GROUPS = "Each is a group of its own unless you mark it as missing on the Prepare page."


def stop_on_doubts(notes: Iterable[Note], analysis: Analysis) -> None:
    for note in notes:
        if note.confirmation and note.confirmation not in analysis.confirmed:
            raise InputError(note.code, note.message, note.setting, note.confirmation)


def role_notes(analysis: Analysis, dataset: Dataset) -> list[Note]:
    notes: list[Note] = []
    apart = [analysis.repeat.by] if analysis.repeat.by else []
    others = [each.column for each in analysis.repeat.outcomes if each.event is None]
    with suppress(InputError):  # A column that does not suit its role is for the model to name.
        if analysis.survey:
            notes.extend(_survey_notes(analysis.survey, dataset, others, apart))
        elif analysis.counts:
            notes.extend(_counts_notes(analysis.counts, dataset, others, apart))
    return notes


def _survey_notes(survey: Survey, dataset: Dataset, others: list[str], apart: list[str]) -> Iterator[Note]:
    size = survey.totals or survey.frequency
    for name in survey.factors:
        yield from _weak_signs(dataset, name, "survey.factors", _AS_GROUPS)
        if survey.factors[name].ranked:
            yield from _alphabetical_ranking(dataset, name)
    for name in survey.numbers:
        sure = list(code_doubts(dataset, name, "survey.numbers", respondents=True))
        yield from sure or _weak_signs(dataset, name, "survey.numbers", _AS_AMOUNTS)
    for name in (survey.outcome, *others) if survey.event is None or survey.totals else ():
        yield from code_doubts(dataset, name, "survey.outcome", respondents=not (size or survey.published))
    if size:
        setting = "survey.totals" if survey.totals else "survey.frequency"
        rows = np.flatnonzero(dataset.keep)
        amounts, answer = ([size, survey.outcome], []) if survey.totals else ([size], [survey.outcome])
        groups = [*survey.factors, *survey.numbers]
        for across in (None, *survey.factors):  # The total may be a level of any one group, or of a column not in use.
            keys = [*time_columns(survey.time), *apart, *answer, *(name for name in groups if name != across)]
            yield from total_doubts(dataset, rows, dataset.cells(keys)[rows], amounts, setting=setting, across=across)
    yield from undated_doubts(dataset, survey.time, "survey.time")
    yield from bunched_time_doubts(dataset, survey.time, "survey.time")


def _alphabetical_ranking(dataset: Dataset, name: str) -> Iterator[Note]:
    """Labels that nobody has put in order are sorted, which ranks them only if each has the same words and a number."""
    variable, levels = dataset.variable(name), list(dataset.categories(name, "survey.factors").categories)
    forms = {re.split(r"\d", level)[0] for level in levels if not is_non_answer(level)}
    if variable.kind == "text" and not variable.ordered and len(forms) > 1:
        message = (
            f'"{name}" is ranked, but its groups are only sorted by their labels: {quoted(levels, 12)}. '
            "On the Prepare page, put them in order from the most advantaged to the least."
        )
        yield doubt("alphabetical_ranking", name, message, "survey.factors")


def _counts_notes(counts: Counts, dataset: Dataset, others: list[str], apart: list[str]) -> Iterator[Note]:
    spends = [name for name in counts.spend.values() if isinstance(name, str)]
    roles = {"count": [counts.count, *others], "exposures": counts.exposures, "spend": spends}
    for key, names in roles.items():
        for name in names:
            yield from code_doubts(dataset, name, f"counts.{key}", respondents=False)
    for name in counts.controls:
        sure = list(code_doubts(dataset, name, "counts.controls", respondents=False))
        yield from sure or _weak_signs(dataset, name, "counts.controls", _AS_AMOUNTS)
    rows, times = np.flatnonzero(dataset.keep), dataset.times(counts.time, "", strict=False)
    for key in ("count", "spend"):
        for name in roles[key]:
            yield from running_total_doubts(name, times[rows], dataset.numbers(name, "")[rows], f"counts.{key}")
    yield from undated_doubts(dataset, counts.time, "counts.time")
    yield from bunched_time_doubts(dataset, counts.time, "counts.time")
    cells = dataset.cells([*time_columns(counts.time), *apart])[rows]
    yield from total_doubts(dataset, rows, cells, [counts.count], setting="counts.count")
    for key in ("exposures", "spend"):
        yield from _total_column_doubts(dataset, list(roles[key]), f"counts.{key}")


def _total_column_doubts(dataset: Dataset, names: list[str], setting: str) -> Iterator[Note]:
    """As when a media file's "All channels" rows have become a column beside each channel's."""
    columns = [np.nan_to_num(dataset.numbers(name, "")[dataset.keep]) for name in names]
    for name, column in zip(names, columns, strict=True):
        if len(names) > 2 and column.any() and np.allclose(2 * column, np.sum(columns, axis=0), rtol=1e-3):
            message = f'"{name}" is the sum of the other columns here, which would count twice. Remove it or them.'
            yield doubt("total_column", name, message, setting)


def _weak_signs(dataset: Dataset, name: str, setting: str, advice: str) -> Iterator[Note]:
    if dataset.kind(name) == "number" and (suspects := summarise(dataset, name).suspect_codes()):
        yield Note("suspect_codes", f"{suspects} {advice}", setting, "warning")
