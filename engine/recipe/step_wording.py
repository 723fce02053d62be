"""Each step in plain words, for the list of steps, the row accounting and the methods."""

from engine.recipe.data import Join, Step
from engine.recipe.steps import (
    Bands,
    Compute,
    Condition,
    ConditionStep,
    CountRows,
    Cross,
    DefineOutcome,
    Filter,
    MarkMissing,
    OneOf,
    Order,
    PeriodStep,
    Recode,
    ResolveDoubled,
    SumPeriods,
)
from engine.text.phrases import listed, quoted

COMPARISONS = {">=": "is at least", ">": "is over", "<=": "is at most", "<": "is under"}
DATE_COMPARISONS = {">=": "is on or after", ">": "is after", "<=": "is on or before", "<": "is before"}
OPERATORS = {"sum": "+", "difference": "−", "ratio": "÷", "product": "×"}
DOUBLED_ACTIONS = {"last": "keep the last row", "sum": "add the rows up", "drop": "drop all of the rows"}


def describe_step(step: Step) -> str:
    match step:
        case Recode():
            labels = dict.fromkeys(label or "missing" for label in step.labels.values())
            return f'Label the codes of "{step.column}"{_into(step.into)}: {listed(labels, 6)}'
        case MarkMissing():
            return f'Treat {listed(step.codes, 8)} as missing in "{step.column}"{_into(step.into)}'
        case Bands():
            return f'Cut "{step.column}" into bands{_into(step.into)}: {listed(step.labels or step.cuts, 8)}'
        case Order():
            return f'Order "{step.column}"{_into(step.into)}: {listed(step.levels, 6)}'
        case Compute():
            formula = f" {OPERATORS[step.operation]} ".join(f'"{name}"' for name in step.columns)
            return f'Compute "{step.into}" as {formula if step.times == 1 else f"({formula}) × {step.times:,.15g}"}'
        case Cross():
            return f"Cross {quoted(step.columns)}{_into(step.into)}"
        case DefineOutcome():
            return f'"{step.into}" is Yes where {describe_conditions(step)}'
        case Filter():
            return f"Keep the rows where {describe_conditions(step)}"
        case ResolveDoubled():
            return f"Where a date is doubled{_within(step.by)}, {DOUBLED_ACTIONS[step.action]}"
        case CountRows():
            rows = "each call once" if step.skip_repeats else "the rows"
            return f'Count {rows} by {_period(step)}{_within(step.by)}, as "{step.into}"'
        case SumPeriods():
            return f"Total {quoted((*step.sums, *step.averages))} by {_period(step)}{_within(step.by)}"
        case Join():
            figures = quoted((*step.sums, *step.averages))
            if step.split_by:
                figures = f"{'a column' if step.source.across else figures} for each {quoted(step.split_columns())}"
            keys = f'date and "{step.by}"' if step.by else "date"
            return f"Join {figures} by {keys}, from {listed((file.title() for file in step.source.files), 2)}"


def describe_conditions(step: ConditionStep) -> str:
    return (" and " if step.match == "all" else " or ").join(map(_condition, step.conditions))


def _condition(condition: Condition) -> str:
    if not isinstance(condition, OneOf):
        if isinstance(condition.limit, str):
            return f'"{condition.column}" {DATE_COMPARISONS[condition.comparison]} {condition.limit}'
        return f'"{condition.column}" {COMPARISONS[condition.comparison]} {condition.limit:.15g}'
    if len(condition.values) == 1:
        return f'"{condition.column}" is {quoted(condition.values)}'
    if condition.others and len(condition.others) < len(condition.values) > 5:
        return f'"{condition.column}" is none of {quoted(condition.others, 8)}'
    return f'"{condition.column}" is one of {quoted(condition.values, 8)}'


def _into(name: str | None) -> str:
    return f', as "{name}"' if name else ""


def _within(by: tuple[str, ...]) -> str:
    return f" within each {quoted(by)}" if by else ""


def _period(step: PeriodStep) -> str:
    return f"week (from {step.week_start})" if step.period == "week" else step.period
