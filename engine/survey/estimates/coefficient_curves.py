"""The model's own curves on the log-odds scale.

Only differences between levels are identified, so the common trend is taken as the average respondent's log odds,
and each level's curve as its distance from that. Neither depends on the reference.
"""

from collections.abc import Iterator

import numpy as np

from engine.common.arrays import Floats
from engine.fitting.bands import two_sided_p
from engine.results.tables import Column, Table
from engine.survey.estimates.odds_ratios import LEVEL, MOST_CURVE_POINTS, P_VALUE, PER_UNIT, VARIABLE
from engine.survey.estimates.population import Population
from engine.survey.inputs.predictors import ALL
from engine.survey.model.cells import Term
from engine.survey.model.inference import Inference
from engine.survey.model.logistic import terms_of

COMMON_TREND = "Common trend"


def _curves(inference: Inference, people: Population) -> Iterator[tuple[str, str, tuple[int, ...], Floats, Floats]]:
    model = inference.model
    constant_terms, varying_terms = terms_of(people.predictors, model.form)

    def mean(term: Term) -> Floats:
        return np.bincount(term.codes, people.shares, len(term.features)) @ term.features

    constant = np.concatenate([[], *map(mean, constant_terms.values())])
    timed = np.concatenate([[1], *map(mean, varying_terms.values())])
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
    values, blocks = inference.model.time_basis(times), []
    for name, label, levels, constant, timed in _curves(inference, people):
        contrast, covered = inference.contrast(constant, timed), inference.support.at(times, name, *levels)
        estimate, se = contrast.at(values * np.where(covered, 1, np.nan)[:, None])
        own = inference.about(name, *levels) if levels else inference
        margin, band = own.critical * se, own.band_critical(contrast, values[covered]) * se
        limits = {"lower": estimate - margin, "upper": estimate + margin}
        bands = {"band_lower": estimate - band, "band_upper": estimate + band}
        blocks.append(
            {"variable": name, "level": label, "time": times, "estimate": estimate, "se": se, **limits, **bands}
        )
    columns = (
        *(VARIABLE, LEVEL, timeline.column(), Column("estimate", "Log odds", decimals=3)),
        *(Column("se", "Standard error", decimals=3), *inference.limit_columns(decimals=3)),
        *(Column(f"band_{end}", f"Band, {end}", decimals=3) for end in ("lower", "upper")),
    )
    footnote = "The common trend is the average respondent's log odds. A group's curve is its distance from that."
    return Table.of("coefficient_curves", "Coefficient curves", "model", columns, blocks, [footnote])


def steps_table(inference: Inference) -> Table:
    model, timeline = inference.model, inference.model.records.timeline
    trend = inference.contrast(np.zeros(0), np.eye(len(model.curves))[0])
    estimate, se = trend.at(np.eye(len(trend.coefficients))[model.step_columns])
    ratio, lower, upper = np.exp([estimate, estimate - inference.critical * se, estimate + inference.critical * se])
    first_waves = timeline.times[np.searchsorted(timeline.times, model.form.steps)]
    cells = {"time": first_waves, "odds_ratio": ratio, "lower": lower, "upper": upper, "estimate": estimate, "se": se}
    columns = (
        *(timeline.column(title="New method from"), Column("odds_ratio", "Odds ratio"), *inference.limit_columns()),
        *(P_VALUE, Column("estimate", "Log odds ratio", decimals=3), Column("se", "Standard error", decimals=3)),
    )
    block = {**cells, "p_value": two_sided_p(estimate / se, inference.df)}
    footnote = "A real change at the same moment cannot be told from the change of method."
    return Table.of("steps", "Changes of survey method", "model", columns, [block], [footnote])
