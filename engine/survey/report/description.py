"""Tables that describe the sample before any model."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from engine.common.arrays import Flags, Floats
from engine.recipe.survey import Survey
from engine.results.tables import Column, Table
from engine.survey.estimates.direct import Direct
from engine.survey.estimates.odds_ratios import LEVEL, SMALL_GROUP, VARIABLE
from engine.survey.estimates.reliability import (
    PROTECTS,
    cautions,
    direct_limits,
    limits_name,
    rule_text,
    small_cells,
    suppression,
)
from engine.survey.inputs.grouping import summed
from engine.survey.inputs.measure import Mean, Share
from engine.survey.inputs.predictors import ALL
from engine.survey.inputs.records import Records
from engine.survey.inputs.sample import FEWEST_DISCLOSED
from engine.survey.inputs.timeline import calendar_years

RESPONDENTS = Column("n", "Respondents", "integer")
SUPPRESSED = Column("suppressed", "Suppressed because", "text")
_REMARKS = (SUPPRESSED, Column("caution", "Caution", "text"), SMALL_GROUP)
_MOST_WAVES_LISTED = 30


def revealing_periods(records: Records, complete: Direct, directs: list[Direct], rule: str) -> Flags:
    """Those in which a total over the model's `complete` respondents could give away a small hidden cell.

    Either the period is itself that small, or its direct total less this one leaves little but such a cell.
    """
    has_small = np.any([small_cells(each.n, rule).any(axis=0) for each in directs], axis=0)
    left_out = directs[0].n[0] - complete.n[0]
    few_left_out = (left_out > 0) & ((left_out < 2 * FEWEST_DISCLOSED) | bool(records.sample.left_out))
    return small_cells(complete.n[0], rule) | has_small & few_left_out


def sample_table(records: Records, settings: Survey, hide_outcomes: bool) -> Table:
    """The respondents in the model, by group: the paper's Table 1."""
    measure, outcome = records.measure, records.sample.outcome
    by_wave = records.respondents_by_wave, records.weight_by_wave

    def counted(variable: str, levels: list[str], n: Floats, weight: Floats) -> dict[str, Any]:
        weighted = {"weighted": weight / weight.sum()} if settings.weight else {}
        return {"variable": variable, "level": levels, "n": n, "share": n / n.sum(), **weighted}

    def blocks() -> Iterator[dict[str, Any]]:
        if isinstance(measure, Mean):
            outcomes = {"variable": outcome, "n": records.respondents.sum()}
            outcomes |= {"mean": measure.typical, "sd": measure.spread}
        else:
            sums = (
                summed((~records.response).astype(np.int8), each, 2) for each in (records.respondents, records.weight)
            )
            outcomes = counted(outcome, ["Yes", "No"], *sums)
        yield {key: outcomes.get(key) for key in ("variable", "level")} if hide_outcomes else outcomes
        for name, each in records.predictors.items():
            if each.is_factor:
                yield counted(name, list(each.levels), *(table[name].sum(axis=1) for table in by_wave))
            else:
                yield {"variable": name, "n": records.respondents.sum(), "mean": each.centre, "sd": each.scale}
        timeline, overall = records.timeline, [table[ALL][0] for table in by_wave]
        if len(timeline) <= _MOST_WAVES_LISTED:
            yield counted("Time", [timeline.label(time) for time in timeline.times], *overall)
        elif timeline.unit == "year":
            years, year_of_wave = np.unique(calendar_years(timeline.times), return_inverse=True)
            yield counted(
                "Year", [f"{year:.0f}" for year in years], *(summed(year_of_wave, each, len(years)) for each in overall)
            )

    columns = [VARIABLE, LEVEL, RESPONDENTS, Column("share", "Share", "percent", 1)]
    columns += [Column("weighted", "Weighted share", "percent", 1)] if settings.weight else []
    columns += (
        [Column("mean", "Mean"), Column("sd", "Standard deviation")]
        if settings.numbers or isinstance(measure, Mean)
        else []
    )
    footnotes = ["The outcome is not counted, as its total would reveal a small group's answers."] * hide_outcomes
    return Table.of("sample", "The respondents in the model", "description", columns, blocks(), footnotes)


def _large_levels(records: Records, name: str) -> list[str]:
    return [ALL] if name == ALL else np.array(records.predictors[name].levels)[~records.small[name]].tolist()


def direct_table(
    estimates: list[Direct], records: Records, settings: Survey, confidence: float, standardised: bool = False
) -> Table:
    """A suppressed estimate is blanked here, at its source, so that no plot or export can show it."""
    blocks, measure = [], estimates[0].measure
    has_headcounts = settings.weight and isinstance(measure, Share) and not standardised
    for direct in estimates:
        reasons, (lower, upper) = suppression(direct, settings.reliability), direct_limits(direct, confidence)
        hidden = reasons.astype(bool)
        numbers = {"estimate": direct.estimate, "se": direct.se, "lower": lower, "upper": upper}
        if has_headcounts:
            numbers |= {"headcount": direct.headcount, "headcount_se": direct.headcount_se}
        level, period = np.nonzero(direct.n)
        shown = {key: np.where(hidden, np.nan, values)[level, period] for key, values in numbers.items()}
        place = {"level": np.array(direct.levels, object)[level], "time": direct.periods.times[period]}
        counts = {"n": direct.n[level, period], "suppressed": reasons[level, period]}
        if settings.reliability == "nchs":
            counts["caution"] = cautions(direct, hidden)[level, period]
        counts[SMALL_GROUP.name] = ~np.isin(place["level"], _large_levels(records, direct.variable))
        blocks.append({"variable": direct.variable, **place, **shown, **counts})
    estimate = measure.column("estimate", measure.noun.capitalize())
    columns = [VARIABLE, LEVEL, estimates[0].periods.column(), RESPONDENTS]
    columns += [*estimate.with_limits(confidence), measure.error_column()]
    footnotes = [f"{limits_name(measure)} intervals.", rule_text(settings.reliability, measure)]
    if any(PROTECTS in block["suppressed"] for block in blocks):
        footnotes.append(
            f"A reliable estimate is hidden too where it would reveal the answers of under {FEWEST_DISCLOSED} people."
        )
    if standardised:
        title = f"Age-standardised {measure.noun} by time and group"
        return Table.of("standardised", title, "description", [*columns, *_REMARKS], blocks, footnotes)
    if has_headcounts:
        columns += [Column("headcount", "Weighted headcount", "integer")]
        columns += [Column("headcount_se", "Headcount's standard error", "integer")]
        footnotes.append("A headcount adds up the weights of that period's respondents who have the outcome.")
    footnotes.append("Uses every respondent who has the outcome, the time and that variable.")
    title = f"{estimate.title} by time and group"
    return Table.of("direct", title, "description", [*columns, *_REMARKS], blocks, footnotes)
