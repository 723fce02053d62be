"""Predictive margins of factors with many levels, against a sum over every respondent."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special

from engine.data.dataset import Dataset
from engine.recipe.survey import Factor, Survey
from engine.survey.estimates import predictive_margins
from engine.survey.estimates.standard_population import Population
from engine.survey.model.logistic import terms_of
from engine.survey.model.setup import prepare_fitter


def margins_of(sizes, varying, rows, spread, interactions=()):
    """Of a model with straight lines and random coefficients."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame({name: random.integers(size, size=rows).astype(str) for name, size in sizes.items()})
    frame = frame.assign(year=random.integers(2010, 2014, rows), smoker=random.choice(["Yes", "No"], rows))
    settings = Survey("smoker", "Yes", "year", dict.fromkeys(sizes, Factor()), interactions=interactions)
    fitter = prepare_fitter(Dataset.from_frame(frame), settings)
    model, records = fitter.model(fitter.form(varying, straight=True)), fitter.records
    coefficients, basis = random.normal(0, spread, model.size), model.time.at(records.timeline.times)
    return predictive_margins.Margins(model, coefficients, Population.of(records, records, {}), basis), coefficients


@pytest.mark.parametrize("spread", [0.2, 1.0])
@pytest.mark.parametrize("interactions", [(), (("county", "sex"),)])
def test_interpolated_levels_are_as_if_each_were_summed(monkeypatch, spread, interactions):
    monkeypatch.setattr(predictive_margins, "_BIN", 1e-9)
    sizes = {"county": 80, "job": 6, "sex": 2, "age": 3}
    margins, coefficients = margins_of(sizes, ("county", "job"), 8000, spread, interactions)
    model, people, found = margins.model, margins.population, margins.by_level("county")
    for level, time in ((0, 0), (41, 1), (79, 3)):
        county = people.predictors["county"]
        moved = county.at(np.full(len(people.shares), np.argmax(county.codes == level)))
        constant, timed = (
            [term.features[term.codes] for term in terms.values()]
            for terms in terms_of({**people.predictors, "county": moved}, model.form)
        )
        timed = np.hstack([np.ones((len(people.shares), 1)), *timed])
        rows = np.hstack([*constant, *map(np.outer, timed.T, (basis[time] for basis in model.bases))])
        chance = special.expit(rows @ coefficients)
        assert_allclose(found.prevalence[level, time], people.shares @ chance, rtol=1e-10)
        assert_allclose(found.gradient[level, time], people.shares * chance * (1 - chance) @ rows, atol=1e-12)


def test_memory_does_not_grow_as_people_times_levels():
    sizes, rows = dict.fromkeys("abcdef", 100), 40_000
    margins, _ = margins_of(sizes, ("a", "b", "c"), rows, 0.2)
    tracemalloc.start()
    margins.by_level("a")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 8 * rows * sum(sizes.values()) / 4
