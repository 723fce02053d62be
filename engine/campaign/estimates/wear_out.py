"""Tests whether an exposure's effect changes over time."""

from dataclasses import replace

import numpy as np

from engine.campaign.estimates.headline import Headline, fit_headline
from engine.campaign.model.averaged import AveragedModel
from engine.campaign.model.design import Specification, active_rows
from engine.campaign.model.specification import FEWEST_ACTIVE_ROWS
from engine.fitting.drift import drift_p_value, drift_waves, efficient_score
from engine.work import Work


def wear_out_tests(headline: Headline, specification: Specification, form: str, work: Work) -> dict[str, float]:
    """A p-value for each exposure that comes in bursts or has a curve, from the fit in which its effect is constant.

    Each model's p-value is weighed as the headline weighs the models.
    """
    series, rows, p_values = headline.series, headline.pilot.design.rows, {}
    for name, exposure in series.exposures.items():
        null = headline
        if name in specification.varying:
            constant = replace(specification, varying=tuple(each for each in specification.varying if each != name))
            null = fit_headline(series, constant, rows, form, work)
        elif not exposure.comes_in_bursts or active_rows(series, name, rows).sum() < FEWEST_ACTIVE_ROWS:
            continue
        weighed = zip(null.weights, null.models, strict=True)
        p_values[name] = float(sum(weight * _p_value(model, name, work) for weight, model in weighed if weight))
    return p_values


def _p_value(model: AveragedModel, name: str, work: Work) -> float:
    design, working = model.design, model.working
    series, active = design.series, active_rows(design.series, name, design.rows)
    found = drift_waves(series.positions[active].astype(float))
    waves = np.zeros((len(series), found.shape[1]))
    waves[active] = found
    doses = series.exposures[name].values[series.positions]
    columns = design.stacked([doses[:, None] * waves])[design.rows] * working.scale[:, None]
    tested, matrix = (working.whiten(model.noise, each, work)[0] for each in (columns, working.columns()[:, :-1]))
    _, unexplained = efficient_score(tested.T @ tested, tested.T @ matrix, model.inverse)
    return drift_p_value(model.innovations @ tested, model.dispersion * unexplained, model.uncertainty.df)
