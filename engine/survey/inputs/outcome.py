"""Reads the outcome, for respondents' own rows and for aggregated ones."""

import re
from dataclasses import dataclass

import numpy as np

from engine.common.arrays import Flags, Floats
from engine.common.problems import InputError, Note
from engine.data.dataset import Dataset
from engine.recipe.survey import Survey
from engine.survey.inputs.predictors import finite_numbers
from engine.text.phrases import quoted
from engine.text.vocabulary import is_non_answer

_YES = ("yes", "y", "true")
_NO_ANSWER_CODE = re.compile(r"-\d+|[789]|77+|88+|9+[789]")


@dataclass(frozen=True, eq=False)
class Outcomes:
    """A row of events and totals counts twice: all rows' events come first, then all rows' other respondents."""

    event: Flags
    frequency: Floats  # NaN if it is missing
    known: Flags  # per row of the table
    description: str
    notes: tuple[Note, ...] = ()


def read_outcomes(dataset: Dataset, settings: Survey) -> Outcomes:
    dataset.refuse_suppressed(settings.outcome, "survey.outcome")
    if settings.totals:
        return _events_out_of_totals(dataset, settings.outcome, settings.totals)
    categories = dataset.categories(settings.outcome, "survey.outcome")
    codes, levels = np.asarray(categories.codes), list(categories.categories)
    if settings.event is None:
        raise InputError(
            "no_event",
            f'Choose which value of "{settings.outcome}" counts as the event: it has {quoted(levels)}.',
            "survey.event",
        )
    event = dataset.find_level(settings.outcome, settings.event, "survey.event")
    notes: tuple[Note, ...] = ()
    if len(levels) > 2:
        kept = np.bincount(codes[dataset.keep] + 1, minlength=len(levels) + 1)[1:]
        notes = _check_others(settings.outcome, event, [level for level, n in zip(levels, kept, strict=True) if n])
    frequency: Floats = np.ones(len(dataset))
    if settings.frequency:
        frequency = _head_counts(dataset, settings.frequency, "survey.frequency")
    known = (codes >= 0) & ~np.isnan(frequency)
    return Outcomes(codes == levels.index(event), frequency, known, f"{settings.outcome} = {event}", notes)


def _check_others(column: str, event: str, levels: list[str]) -> tuple[Note, ...]:
    """Counting refusals as "no" would lower every prevalence, and look plausible."""
    others = [level for level in levels if level != event]
    if len(others) < 2:
        return ()
    scale = len(levels) > 6 and all(str(number) in levels for number in range(1, 7))  # 7 is then an answer too
    doubtful = [each for each in others if is_non_answer(each) or (not scale and _NO_ANSWER_CODE.fullmatch(each))]
    if doubtful or event.casefold() in _YES:
        raise InputError(
            "outcome_with_non_answers",
            f'"{column}" holds {quoted(doubtful or others)}, which would be counted as not "{event}" but may mean '
            "something else. On the Prepare page, mark non-answers as missing, and merge the rest into two answers.",
            "survey.outcome",
        )
    message = f'In "{column}", "{event}" is the event, and {quoted(others, 12)} all count as no event.'
    return (Note("several_non_events", message, "survey.event"),)


def _events_out_of_totals(dataset: Dataset, outcome: str, totals: str) -> Outcomes:
    events, total = _head_counts(dataset, outcome, "survey.outcome"), _head_counts(dataset, totals, "survey.totals")
    if (excess := (events > total) & dataset.keep).any():
        raise InputError(
            "events_above_total",
            f'"{outcome}" is larger than "{totals}" in {dataset.describe_rows(excess)}. Check that the first holds '
            "the events and the second all respondents.",
            "survey.totals",
        )
    event = np.repeat([True, False], len(dataset))
    return Outcomes(event, np.append(events, total - events), events <= total, f"{outcome} out of {totals}")


def _head_counts(dataset: Dataset, name: str, setting: str) -> Floats:
    dataset.refuse_suppressed(name, setting)
    counts = finite_numbers(dataset, name, setting)
    with np.errstate(invalid="ignore"):
        wrong = (counts < 0) | (np.abs(counts - np.rint(counts)) > 1e-6) | np.isinf(counts)
    if (wrong & dataset.keep).any():
        raise InputError(
            "not_head_counts",
            f'"{name}" must count respondents, but is negative or has decimals in '
            f"{dataset.describe_rows(wrong & dataset.keep)}. If it holds sampling weights, choose it as the weight.",
            setting,
        )
    return np.where(wrong, np.nan, np.rint(counts))
