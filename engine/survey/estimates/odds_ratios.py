"""Odds ratios against the reference groups: constant, over time, and within interactions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.common.arrays import Floats
from engine.common.stretches import runs
from engine.fitting.bands import two_sided_p
from engine.results.tables import Column, Table
from engine.survey.model.drift_test import DriftScore
from engine.survey.model.inference import Contrast, Inference
from engine.survey.model.time_terms import CONSTANT
from engine.text.phrases import confidence_label

MOST_CURVE_POINTS = 500
PER_UNIT = "per unit"
VARIABLE, LEVEL = Column("variable", "Variable", "text"), Column("level", "Group", "text")
REFERENCE, P_VALUE = Column("reference", "Reference", "text"), Column("p_value", "p", "p_value")
DRIFT_P = Column("drift_p", "p for change over time", "p_value")
BAND = (Column("band_lower", "Band, lower"), Column("band_upper", "Band, upper"))
LOG_ODDS_RATIO = (Column("estimate", "Log odds ratio", decimals=3), Column("se", "Standard error", decimals=3))


@dataclass(frozen=True)
class Comparison:
    """A level against its reference, or one more unit of a number."""

    variable: str
    level: int
    reference: int | None
    names: dict[str, str | None]
    inference: Inference  # on these groups' own degrees of freedom

    @property
    def levels(self) -> tuple[int, ...]:
        return () if self.reference is None else (self.level, self.reference)


def comparisons(inference: Inference, names: tuple[str, ...]) -> Iterator[Comparison]:
    for name in names:
        levels, reference = inference.model.records.predictors[name].levels, inference.references.get(name)
        if reference is None:
            yield Comparison(name, 0, None, {"variable": name, "level": PER_UNIT, "reference": None}, inference)
        for level, label in enumerate(levels):
            if reference is not None and level != reference:
                labels: dict[str, str | None] = {"variable": name, "level": label, "reference": levels[reference]}
                yield Comparison(name, level, reference, labels, inference.about(name, level, reference))


def _odds_ratio_columns(inference: Inference) -> tuple[Column, ...]:
    """An odds ratio for one dollar of income needs more decimals."""
    widest = max((each.scale for each in inference.model.records.predictors.values()), default=1)
    decimals = 2 + max(0, round(np.log10(widest)))
    return Column("odds_ratio", "Odds ratio", decimals=decimals), *inference.limit_columns(decimals=decimals)


def ratio_cells(inference: Inference, estimate: Floats, se: Floats) -> dict[str, Any]:
    p_value = two_sided_p(estimate / np.maximum(se, 1e-300), inference.df)
    odds_ratio = inference.interval(estimate, se).exp().cells("odds_ratio", "")
    return {"estimate": estimate, "se": se, **odds_ratio, "p_value": p_value}


def _over_waves(each: Comparison) -> Floats:
    """The time basis at the waves in which both groups have data."""
    model = each.inference.model
    times = model.records.timeline.times
    return model.time.at(times[each.inference.support.at(times, each.variable, *each.levels)])


def _average(each: Comparison, contrast: Contrast) -> dict[str, Any]:
    varies = each.variable in each.inference.model.varying
    rows = _over_waves(each) if varies else np.eye(len(contrast.coefficients))[[CONSTANT]]
    return ratio_cells(each.inference, *contrast.at(rows.mean(axis=0))) if len(rows) else {}


def effects_table(inference: Inference, tests: Mapping[str, DriftScore]) -> Table:
    rows = []
    for each in comparisons(inference, tuple(inference.model.records.predictors)):
        contrast = inference.contrast(*inference.log_odds_ratio(each.variable, each.level))
        label = f"{each.variable}: {each.names['level']}" + (f" vs {each.names['reference']}" if each.levels else "")
        row = {**each.names, **_average(each, contrast), "label": label, "varies": False}
        if each.variable in inference.model.varying:
            test = tests[each.variable]
            drift = test.level_p_value(*each.levels) if each.levels else test.p_value
            row |= {"varies": True, "drift_p": drift}
            if len(waves := _over_waves(each)) > 1:
                row |= each.inference.interval(*contrast.at(waves[-1] - waves[0])).exp().cells("change")
        rows.append(row)
    change = (Column("change", "Last odds ratio over first"), *inference.limit_columns(prefix="change_"))
    columns = (
        *(VARIABLE, LEVEL, REFERENCE, *_odds_ratio_columns(inference), P_VALUE),
        *(Column("varies", "Varies over time", "flag"), DRIFT_P),
        *(replace(each, detail=True) for each in (*change, *LOG_ODDS_RATIO, Column("label", "Comparison", "text"))),
    )
    footnotes = ["Each odds ratio is adjusted for the other variables. One that varies is averaged over time."]
    if inference.model.form.interactions:
        footnotes.append("A variable in an interaction is compared within the other variable's reference group.")
    return Table.of("effects", "Odds ratios", "answers", columns, rows, footnotes)


def interactions_table(inference: Inference) -> Table:
    rows = []
    for pair in inference.model.form.interactions:
        for name, other in (pair, pair[::-1]):
            for each in comparisons(inference, (name,)):
                usual, _ = inference.log_odds_ratio(name, each.level)
                for level, label in enumerate(inference.model.records.predictors[other].levels):
                    constant, timed = inference.log_odds_ratio(name, each.level, {other: level})
                    row = {**each.names, **_average(each, inference.contrast(constant, timed))}
                    if level != inference.references[other]:
                        extra = _average(each, inference.contrast(constant - usual, 0 * timed))
                        row |= {"ratio": extra.get("odds_ratio"), "ratio_p": extra.get("p_value")}
                    rows.append({**row, "within": f"{other}: {label}"})
    columns = (
        *(VARIABLE, LEVEL, REFERENCE, Column("within", "Within", "text"), *_odds_ratio_columns(inference)),
        *(P_VALUE, Column("ratio", "Ratio of odds ratios"), Column("ratio_p", "p for interaction", "p_value")),
        *LOG_ODDS_RATIO,
    )
    footnote = "The ratio compares each odds ratio with the one within the other variable's reference group."
    return Table.of("interactions", "Odds ratios within groups", "answers", columns, rows, [footnote])


def curves_table(inference: Inference) -> Table:
    model, timeline = inference.model, inference.model.records.timeline
    times = timeline.times[timeline.shown(MOST_CURVE_POINTS)]
    values, slopes = model.time.at(times), model.time.at(times, slope=True)
    blocks = []
    for each in comparisons(inference, model.form.varying):
        contrast = inference.contrast(*inference.log_odds_ratio(each.variable, each.level))
        covered = inference.support.at(times, each.variable, *each.levels)
        band, se = each.inference.band(contrast, values, covered)
        slope, _ = each.inference.band(contrast, slopes, covered & (covered.sum() > 1))
        ratio = each.inference.interval(band.value, se).exp().cells("odds_ratio", "")
        cells = {**band.exp().cells("odds_ratio", "band_"), **ratio, **slope.cells("slope")}
        blocks.append({**each.names, "time": times, "estimate": band.value, "se": se, **cells})
    columns = (
        *(VARIABLE, LEVEL, REFERENCE, timeline.column(), *_odds_ratio_columns(inference)),
        *(*BAND, *LOG_ODDS_RATIO),
        Column("slope", f"Slope per {timeline.unit}", decimals=3),
        *(Column(f"slope_{end}", f"Slope band, {end}", decimals=3) for end in ("lower", "upper")),
    )
    footnote = (
        f"The limits hold at each time alone. A band holds the whole curve at once, with "
        f"{confidence_label(inference.confidence)} confidence. Slopes are of the log odds ratio. "
        "Cells are blank where either group has no data."
    )
    return Table.of("curves", "Odds ratios over time", "answers", columns, blocks, [footnote])


def periods_table(inference: Inference, curves: Table) -> Table:
    rows = []
    for each in comparisons(inference, inference.model.form.varying):
        curve = curves.where(variable=each.variable, level=each.names["level"])
        clear = {"rising": curve["slope_lower"] > 0, "falling": curve["slope_upper"] < 0}
        for first, last, direction in sorted((*run, word) for word, flags in clear.items() for run in runs(flags)):
            when = {"from": curve["time"][first], "to": curve["time"][last]}
            ratios = {"odds_ratio_from": curve["odds_ratio"][first], "odds_ratio_to": curve["odds_ratio"][last]}
            rows.append({**each.names, "direction": direction, **when, **ratios})
    timeline = inference.model.records.timeline
    columns = (
        *(VARIABLE, LEVEL, REFERENCE, Column("direction", "Odds ratio was", "text")),
        *(timeline.column("from", "From"), timeline.column("to", "To")),
        *(Column("odds_ratio_from", "Odds ratio at start"), Column("odds_ratio_to", "Odds ratio at end")),
    )
    footnote = "The simultaneous band on the slope excludes zero. At other times the direction is unclear, not flat."
    return Table.of("periods", "When an odds ratio was clearly rising or falling", "answers", columns, rows, [footnote])
