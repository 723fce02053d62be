"""The model's own curves, in log odds or in a mean's units.

Only differences between levels are identified, so the common trend is taken as the average respondent's log odds,
and each level's curve as its distance from that. Neither depends on the reference.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.common.arrays import Floats
from engine.results.intervals import Interval
from engine.results.tables import P_VALUE, Column, Table
from engine.survey.estimates.odds_ratios import (
    BAND,
    LEVEL,
    MOST_CURVE_POINTS,
    PER_UNIT,
    SMALL_GROUP,
    VARIABLE,
    effect_cells,
    scale_of,
)
from engine.survey.estimates.standard_population import Population
from engine.survey.inputs.predictors import ALL
from engine.survey.model.inference import Inference

COMMON_TREND = "Common trend"


def _curves(inference: Inference, people: Population) -> Iterator[tuple[str, str, tuple[int, ...], Floats, Floats]]:
    model = inference.model
    constant, timed = inference.features(people.predictors, people.shares)
    yield ALL, COMMON_TREND, (), constant, timed
    for name, own in model.features_of.items():
        predictor = model.records.predictors[name]
        if not predictor.is_factor:
            yield name, PER_UNIT, (), *inference.log_odds_ratio(name, 0)
        for level, label in enumerate(predictor.levels):
            distance = np.zeros_like(timed)
            distance[own] = np.eye(predictor.size)[level] - timed[own]
            yield name, label, (level,), 0 * constant, distance


def coefficient_curves_table(inference: Inference, people: Population) -> Table:
    timeline = inference.model.records.timeline
    times = timeline.times[timeline.shown(MOST_CURVE_POINTS)]
    blocks, scale = [], scale_of(inference)
    for name, label, levels, constant, timed in _curves(inference, people):
        own = inference.about(name, *levels) if levels else inference
        curve, small = inference.curve(constant, timed), bool(levels and inference.model.records.small[name][levels])
        band, limits, se = own.band(curve, curve.rows(times), inference.support.at(times, name, *(levels or [0])))
        origin = scale.origin * (name == ALL)
        band, limits = (Interval(*origin + scale.unit * np.array(each)) for each in (band, limits))
        cells = {**band.cells("estimate", "band_"), **limits.cells("estimate", ""), "se": scale.unit * se}
        blocks.append({"variable": name, "level": label, "time": times, **cells, SMALL_GROUP.name: small})
    level = Column("estimate", scale.level.capitalize(), decimals=3)
    columns = (
        *(VARIABLE, LEVEL, timeline.column(), level),
        *(Column("se", "Standard error", decimals=3), *level.limits(inference.confidence)),
        *(replace(each, decimals=3) for each in BAND),
        SMALL_GROUP,
    )
    footnote = f"The common trend is the average respondent's {scale.level}. A group's curve is its distance from that."
    return Table.of("coefficient_curves", "Coefficient curves", "model", columns, blocks, [footnote])


def steps_table(inference: Inference) -> Table:
    model, timeline = inference.model, inference.model.records.timeline
    trend = inference.contrast(np.zeros(0), np.eye(len(model.curves))[0])
    cells = effect_cells(inference, *trend.at(np.eye(len(trend.coefficients))[model.time.columns("jump")]))
    block = {"time": timeline.times[timeline.times.searchsorted(model.time.steps)], **cells}
    scale = scale_of(inference)
    effect = scale.column().with_limits(inference.confidence)
    columns = (timeline.column(title="New method from"), *effect, P_VALUE, *scale.linear_columns())
    footnote = "A real change at the same moment cannot be told from the change of method."
    return Table.of("steps", "Changes of survey method", "model", columns, [block], [footnote])
