"""Tests whether an exposure's effect changes over time."""

from dataclasses import replace

import numpy as np

from engine.campaign.estimates.headline import Headline
from engine.campaign.estimates.score_tests import score_test
from engine.campaign.model.design import Specification, active_rows
from engine.campaign.model.specification import FEWEST_ACTIVE_ROWS, fit_carry_over
from engine.fitting.drift import drift_waves
from engine.work import Work


def wear_out_tests(headline: Headline, specification: Specification, work: Work) -> dict[str, float]:
    """A p-value for each exposure that comes in bursts or has a curve, from the fit in which its effect is constant."""
    design, p_values = headline.regression.design, {}
    for name, exposure in design.series.exposures.items():
        if name in specification.varying:
            constant = replace(specification, varying=tuple(each for each in specification.varying if each != name))
            null = Headline.around(fit_carry_over(design.series, constant, work), constant, work)
            p_values[name] = _p_value(null, name)
        elif not (exposure.is_step or exposure.is_always_on):
            work.progress()
            if active_rows(design.series, name, design.rows).sum() >= FEWEST_ACTIVE_ROWS:
                p_values[name] = _p_value(headline, name)
    return p_values


def _p_value(null: Headline, name: str) -> float:
    design = null.regression.design
    series, active = design.series, active_rows(design.series, name, design.rows)
    found = drift_waves(series.positions[active].astype(float))
    waves = np.zeros((len(series), found.shape[1]))
    waves[active] = found
    own = next(term for term in design.terms if term.exposure == name)
    return score_test(null, (design.matrix[:, design.columns(own)] * waves)[design.rows])
