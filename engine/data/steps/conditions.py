"""Outcomes and filters. A condition is true, false or unknown, and an unknown never passes as false."""

import operator
from collections.abc import Iterator

import numpy as np

from engine.common.arrays import Flags
from engine.common.problems import InputError, doubt
from engine.data.dataset import Dataset
from engine.data.levels import level_number, may_be_no_answer
from engine.data.variable import Variable, text_values
from engine.recipe.step_wording import describe_conditions
from engine.recipe.steps import Condition, ConditionStep, DefineOutcome, Filter, OneOf, Threshold
from engine.text.phrases import quoted
from engine.timing.calendar import read_moment

_COMPARISONS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}


def define_outcome(dataset: Dataset, step: DefineOutcome) -> Dataset:
    advice = f'Edit the step that defines "{step.into}" on the Prepare page, and say how each one counts.'
    for _, problem in _new_codes(dataset, step):
        raise InputError("new_codes", f"{problem} {advice}")
    for condition in step.conditions:
        if isinstance(condition, OneOf) and condition.others is None:
            _refuse_unsettled(dataset, condition, advice)
    true, false = _settle(dataset, step)
    hidden = dataset.suppressed_in(step.inputs())
    suppressed = None if hidden is None else hidden & ~true & ~false
    codes = 2 * true.view(np.int8) + false.view(np.int8) - 1
    return dataset.with_variable(step.into, Variable(text_values(codes, ["No", "Yes"]), suppressed, ordered=True))


def apply_filter(dataset: Dataset, step: Filter) -> Dataset:
    if dataset.sampled:  # A file's first rows may all lie outside the filter, and would then show nothing.
        return dataset
    true, false = _settle(dataset, step)
    unsettled = dataset.restricted(~true & ~false, "")
    for name in step.inputs():
        unsettled.refuse_suppressed(name, "")
    advice = "The filter leaves those rows out. To keep them, edit it on the Prepare page."
    notes = [doubt("new_codes", subject, f"{problem} {advice}") for subject, problem in _new_codes(dataset, step)]
    wording = describe_conditions(step)
    result = dataset.noting(*notes).restricted(~false, f"Outside the filter: {wording}")
    if unsettled.keep.any():
        result = result.restricted(true, f"Not known whether {wording}")
    if not result.keep.any():
        raise InputError("nothing_left", f"No row is left by the filter {wording}. Change it on the Prepare page.")
    return result


def _new_codes(dataset: Dataset, step: ConditionStep) -> Iterator[tuple[str, str]]:
    for each in step.conditions:
        if isinstance(each, OneOf) and each.others is not None:
            yield from dataset.new_values(each.column, (*each.values, *each.unknown, *each.others))


def _refuse_unsettled(dataset: Dataset, condition: OneOf, advice: str) -> None:
    """One value that is not listed can only be No. Among several, some may be no answer at all."""
    variable = dataset.variable(condition.column)
    left = ~variable.is_among((*condition.values, *condition.unknown)) & (variable.counts(dataset.keep) > 0)
    values = [variable.labelled_texts[place] for place in np.flatnonzero(left)]
    if len(values) > 1 or any(map(may_be_no_answer, values)):
        message = f'"{condition.column}" has {quoted(values, 12)}, which may mean No or Unknown. {advice}'
        raise InputError("unsettled_values", f'{message} In the analysis file, list them in "others" or "unknown".')


def _settle(dataset: Dataset, step: ConditionStep) -> tuple[Flags, Flags]:
    """The rows known to meet the step's conditions, and those known not to."""
    if not step.conditions:
        raise InputError("no_condition", "A filter or an outcome needs at least one condition. Add one.")
    trues, falses = zip(*(_test(dataset, condition) for condition in step.conditions), strict=True)
    if step.match == "all":
        return np.all(trues, axis=0), np.any(falses, axis=0)
    return np.any(trues, axis=0), np.all(falses, axis=0)


def _test(dataset: Dataset, condition: Condition) -> tuple[Flags, Flags]:
    if isinstance(condition, Threshold):
        return _compare(dataset, condition)
    variable = dataset.variable(condition.column)
    chosen = variable.is_among(condition.values)
    return variable.rows_with(chosen), variable.rows_with(~chosen & ~variable.is_among(condition.unknown))


def _compare(dataset: Dataset, condition: Threshold) -> tuple[Flags, Flags]:
    compare = _COMPARISONS[condition.comparison]
    limit = level_number(condition.limit) if isinstance(condition.limit, str) else condition.limit
    if limit is not None:
        numbers = dataset.numbers(condition.column, "")
        true = compare(numbers, limit)
        return true, ~true & ~np.isnan(numbers)
    if (moment := read_moment(str(condition.limit))) is None:
        problem = f'"{condition.limit}" is neither a number nor a date. Write a date as 2024-01-31.'
        raise InputError("bad_limit", problem)
    # At the limit's own precision, so that "up to 31 March" takes in the whole of that day.
    dates = dataset.dates(condition.column, "").astype(moment.dtype)
    true = compare(dates, moment)
    return true, ~true & ~np.isnat(dates)
