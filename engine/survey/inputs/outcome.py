"""Reads the outcome, for respondents' own rows and for aggregated ones."""

from dataclasses import dataclass

import numpy as np

from engine.common.arrays import Flags, Floats, count_codes
from engine.common.problems import InputError, Note
from engine.data.dataset import Dataset
from engine.data.levels import level_key, may_be_no_answer
from engine.data.variable import by_code
from engine.recipe.analysis import Outcome
from engine.recipe.survey import Survey
from engine.survey.inputs.measure import Mean, Measure, Responses, Share
from engine.survey.inputs.predictors import finite_numbers
from engine.text.phrases import counted, listed, quoted

_MOST_CODES = 12


@dataclass(frozen=True, eq=False)
class Outcomes:
    """A row of events and totals counts twice: all rows' events come first, then all rows' other respondents."""

    response: Responses
    frequency: Floats  # NaN if it is missing
    known: Flags  # per row of the table
    description: str
    notes: tuple[Note, ...] = ()


def measure_of(response: Responses, weight: Floats, outcome: str) -> Measure:
    """`weight` is zero for the rows that are not used."""
    mean = float(weight @ response / weight.sum())
    if response.dtype == bool:
        return Share(mean)
    if not np.ptp(used := response[weight > 0]):
        message = f'"{outcome}" is the same for all the respondents used. Choose another outcome.'
        raise InputError("one_outcome", message, "survey.outcome")
    return Mean(mean, float(np.sqrt(weight @ (response - mean) ** 2 / weight.sum())), bool(used.min() < 0))


def read_outcomes(dataset: Dataset, settings: Survey) -> Outcomes:
    dataset.refuse_suppressed(settings.outcome, "survey.outcome")
    if settings.totals:
        return _events_out_of_totals(dataset, settings.outcome, settings.totals)
    frequency: Floats = np.broadcast_to(1.0, len(dataset))
    if settings.frequency:
        frequency = _head_counts(dataset, settings.frequency, "survey.frequency")
    if settings.measure == "mean":
        values = finite_numbers(dataset, settings.outcome, "survey.outcome")
        known = np.isfinite(values)
        return Outcomes(np.where(known, values, 0), frequency, known & ~np.isnan(frequency), settings.outcome)
    yes, no = settle_answers(dataset, Outcome(settings.outcome, settings.event, settings.answers), "survey.event")
    categories = dataset.categories(settings.outcome, "survey.outcome")
    codes, levels = np.asarray(categories.codes), list(categories.categories)
    notes: tuple[Note, ...] = ()
    if settings.answers:
        neither = [level for level in levels if level not in (*yes, *no)]
        counted_as = {"yes": yes, "no": no, "missing": neither}
        parts = (f"{quoted(values, 12)} as {answer}" for answer, values in counted_as.items() if values)
        notes = (Note("outcome_values", f'"{settings.outcome}" counts {"; ".join(parts)}.', "survey.event"),)
    event, other = (by_code(np.isin(levels, values), codes, False) for values in (yes, no))
    description = f"{settings.outcome} = {' or '.join(yes)}"
    return Outcomes(event, frequency, (event | other) & ~np.isnan(frequency), description, notes)


def settle_answers(dataset: Dataset, outcome: Outcome, setting: str) -> tuple[list[str], list[str]]:
    """The values that count as yes, and as no. Counting refusals as no would give a plausible, low prevalence.

    No list of words finds every refusal, so only the one other value of a two-valued column is no without being named.
    """
    name = outcome.column
    if (
        outcome.event is None
        and dataset.kind(name) == "number"
        and len(dataset.variable(name).distinct[1]) > _MOST_CODES
    ):
        message = (
            f'"{name}" holds amounts. Choose the mean as what to estimate, or define yes and no on the Prepare page.'
        )
        raise InputError("no_event", message, "survey.measure")
    categories = dataset.categories(name, "survey.outcome")
    levels = list(categories.categories)
    if outcome.event is None:
        raise InputError("no_event", f'Choose which value of "{name}" counts as yes: it has {quoted(levels)}.', setting)
    labels = dataset.variable(name).labels
    given = {level_key(labels.get(level_key(value), value)): answer for value, answer in outcome.answers.items()}
    answers = {level: outcome.answers.get(level, given.get(level_key(level))) for level in levels}
    answers[dataset.find_level(name, outcome.event, setting)] = "yes"
    counts = dict(zip(levels, count_codes(categories.codes[dataset.keep], len(levels)), strict=True))
    unsettled = [level for level in levels if counts[level] and not answers[level]]
    if len(unsettled) == 1 and not outcome.answers and not may_be_no_answer(unsettled[0]):
        answers[unsettled.pop()] = "no"
    if unsettled:
        values = listed((f'"{level}" ({counted(counts[level], "row")})' for level in unsettled), 12)
        blanks = int(np.count_nonzero(dataset.keep & (categories.codes < 0)))
        ticks = (
            f" It is blank in {counted(blanks, 'row')}. If a blank means no, first label the blank cells, with Label "
            "or merge codes on the Prepare page."
        )
        raise InputError(
            "unsettled_values",
            f'"{name}" has {values}. Say whether each counts as yes, no or missing: on the Model page, or under '
            f'"answers" in the analysis file.{ticks if blanks and len(unsettled) == 1 else ""}',
            setting,
        )
    yes, no = ([level for level in levels if answers[level] == answer] for answer in ("yes", "no"))
    return yes, no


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
