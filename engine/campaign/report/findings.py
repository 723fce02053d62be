"""A few sentences for a director, which quote the result tables' own numbers."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from engine.campaign.estimates.impact import Impact
from engine.campaign.inputs.proposal import named
from engine.campaign.model.targets import Target
from engine.campaign.report.impact_tables import IN_TOTAL
from engine.campaign.report.model_tables import decimals_for
from engine.results.intervals import Interval
from engine.results.tables import Table
from engine.text.phrases import confidence_label, p_phrase

Cells = Mapping[str, Any]

_UNITS = {
    "rating points": "grps?|tarps?|trps?|ratings?",
    "impressions": "impressions",
    "spots": "spots",
    "spent": "spend|spent|spending",
}


def findings(
    targets: list[Target], impacts: list[Impact], tables: Mapping[str, Table], count: str, confidence: float
) -> Iterator[str]:
    noun, level, found = _noun(count), confidence_label(confidence), {each.target: each for each in impacts}
    rows = {row["exposure"]: row for key in ("impact", "joint_impact") if key in tables for row in tables[key].rows()}
    costs = {row["exposure"]: row for row in tables["cost"].rows()} if "cost" in tables else {}
    singles = [target for target in targets if len(target.names) == 1]
    # The last joint target is all exposures, unless some are always on. It leads, as the headline.
    leads = len(targets) > len(singles) and (not targets[-1].together or len(targets) == len(singles) + 1)
    for target in (targets[-1], *targets[:-1]) if leads else targets:
        name, row = target.phrase, rows[target.label]
        if not (impact := found.get(target)):
            yield f"The impact of {name} cannot be told apart from that of the exposures that ran with it."
        elif impact.doubtful:
            yield _doubtful(impact, row, noun, level) + _versus(row)
        else:
            yield _impact(row, name, noun, level) + _versus(row) + _cost(costs.get(target.label))
    if "exposure_comparison" in tables and len(pairs := tables["exposure_comparison"].where(measure=IN_TOTAL)) <= 3:
        steady = {impact.target.label for impact in impacts if not impact.doubtful}
        for row in pairs.rows():
            if {row["exposure"], row["other"]} <= steady and (unit := _shared_unit(row["exposure"], row["other"])):
                yield _compared(row, f"100 {unit}", noun, level)
    for row in tables["wear_out"].rows() if "wear_out" in tables else ():
        if row["p_value"] * len(tables["wear_out"]) < 1 - confidence:  # Each exposure is one more chance of a fluke.
            yield _wear_out(row, tables.get("exposure_curves"))
    if singles:
        yield (
            "These estimates are observational. Anything else that rose and fell with an exposure, such as news, "
            "prices or offers, is counted with it."
        )
    else:
        (fit,) = tables["fit"].rows()
        yield (
            f"No exposure was chosen, so there is no impact to estimate. The model explains {fit['r_squared']:.0%} of "
            f"the deviance in {noun} over {fit['rows_used']:,.0f} periods."
        )


def _noun(count: str) -> str:
    words = count.replace("_", " ")
    return words if words.replace(" ", "").isalpha() and words.endswith("s") else f'"{count}"'


def _shared_unit(*exposures: str) -> str:
    """Empty unless the names say so: a rating point against an impression is no comparison."""
    for unit, words in _UNITS.items():
        if len(named(exposures, words)) == len(exposures):
            return unit
    return ""


def _number(value: float, like: float) -> str:
    """With the decimals that `like` needs."""
    return f"{value:z,.{decimals_for(like)}f}"


def _interval(row: Cells, prefix: str = "", sign: int = 1) -> str:
    lower, upper = sorted(sign * row[f"{prefix}{end}"] for end in ("lower", "upper"))
    return f"{_number(lower, upper - lower)} to {_number(upper, upper - lower)}"


def _estimate(row: Cells, name: str = "extra", prefix: str = "", sign: int = 1) -> str:
    return _number(sign * row[name], row[f"{prefix}upper"] - row[f"{prefix}lower"])


def _more_or_fewer(row: Cells, name: str) -> str:
    return f"{_number(abs(row[name]), row['upper'] - row['lower'])} {'fewer' if row[name] < 0 else 'more'}"


def _impact(row: Cells, name: str, noun: str, level: str) -> str:
    if row["lower"] <= 0 <= row["upper"]:
        return (
            f"The data do not settle whether there were more or fewer {noun} with {name}. The estimate is "
            f"{_more_or_fewer(row, 'extra')}, and the {level} interval runs from {_more_or_fewer(row, 'lower')} to "
            f"{_more_or_fewer(row, 'upper')}."
        )
    sign, word = (1, "extra") if row["extra"] > 0 else (-1, "fewer")
    sentence = (
        f"An estimated {_estimate(row, sign=sign)} {word} {noun} were associated with {name} "
        f"({level} interval {_interval(row, sign=sign)})"
    )
    if not np.isnan(row.get("change", np.nan)):
        low, high = sorted(abs(row[f"change_{end}"]) for end in ("lower", "upper"))
        change = f"{abs(row['change']):.1%} {'more' if sign > 0 else 'fewer'}"
        return (
            f"{sentence}. While it was in force, that is {change} than expected without it ({low:.1%} to {high:.1%})."
        )
    return f"{sentence}, which is {abs(row['share']):.1%} of the number observed.{_rate(row, sign, word)}"


def _rate(row: Cells, sign: int, word: str) -> str:
    if np.isnan(row.get("per_100", np.nan)):
        return ""
    # Impressions come in millions, and 0.0004 calls per 100 of them is hard to read.
    units = next((each for each in (100, 10**4, 10**6) if abs(row["per_100"]) * each >= 10), 10**9)
    rate = Interval.read(row, "per_100").map(lambda each: each * units / 100).cells("", "")
    unit = _shared_unit(row["exposure"]) or f'of "{row["exposure"]}"'
    return f" That is {_estimate(rate, '', sign=sign)} {word} per {units:,} {unit} ({_interval(rate, sign=sign)})."


def _versus(row: Cells) -> str:
    if np.isnan(value := row.get("versus", np.nan)):
        return ""
    return f" This compares with holding it at {value:,g}{'' if value else ', which the data say little about'}."


def _cost(row: Cells | None) -> str:
    if row is None or np.isnan(row["cost_lower"]):
        return ""
    if np.isnan(row["cost_upper"]):
        return f" The cost of each extra one is at least {row['cost_lower']:,.2f}, with no upper limit."
    return f" Each extra one cost {row['cost']:,.2f} ({row['cost_lower']:,.2f} to {row['cost_upper']:,.2f})."


def _doubtful(impact: Impact, row: Cells, noun: str, level: str) -> str:
    """Never one figure."""
    name = impact.target.phrase
    what = f"whether there were more or fewer {noun} with {name}"
    if not row["lower"] <= 0 <= row["upper"]:
        what = f"how many {'extra' if row['extra'] > 0 else 'fewer'} {noun} were associated with {name}"
    sentences = [f"The data cannot tell {what}."]
    if impact.rivals:
        answers = np.ravel([impact.total.estimate, *(each.totals[impact.target].estimate for each in impact.rivals)])
        low, high = (_number(each, np.ptp(answers)) for each in (answers.min(), answers.max()))
        sentences.append(f"Baselines that fit at least about as well give from {low} to {high} extra {noun}.")
    if wild := impact.without_wild:
        both = [
            f"{_estimate(row, key, f'{key}_')} ({_interval(row, f'{key}_')})" for key in ("with_wild", "without_wild")
        ]
        sentences.append(f"The estimate of extra {noun} is {both[0]} with {wild.left_out}, and {both[1]} without it.")
    return " ".join([*sentences, f"The {level} intervals together run from {_interval(row)}."])


def _compared(row: Cells, units: str, noun: str, level: str) -> str:
    one, other, sign = f'"{row["exposure"]}"', f'"{row["other"]}"', 1 if row["difference"] > 0 else -1
    if row["lower"] <= 0 <= row["upper"]:
        return (
            f"The data do not settle whether {one} or {other} went with more {noun} per {units}: the difference is "
            f"{_estimate(row, 'difference')} ({level} interval {_interval(row)})."
        )
    better, worse = (one, other)[::sign]
    return (
        f"Per {units}, {better} went with {_estimate(row, 'difference', sign=sign)} more {noun} than {worse} "
        f"({level} interval {_interval(row, sign=sign)}; {p_phrase(row['p_value'])})."
    )


def _wear_out(row: Cells, curves: Table | None) -> str:
    start = f'There is evidence that the effect of "{row["exposure"]}" changed over time ({p_phrase(row["p_value"])})'
    curve = curves.where(exposure=row["exposure"]).rows() if curves else []
    if not curve:
        return f"{start}. The figures above hold it constant; let it vary to see how."
    first, last = (f"{_estimate(each, 'estimate')} ({_interval(each)})" for each in (curve[0], curve[-1]))
    return f"{start}: its coefficient was {first} at the start and {last} at the end."
