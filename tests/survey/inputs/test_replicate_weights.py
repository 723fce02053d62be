"""Replicate weights, against estimates that are worked out again under each replicate. The data are simulated."""

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from numpy.testing import assert_allclose
from scipy.linalg import hadamard

from engine.common.problems import InputError
from engine.data.summary import ColumnSummary
from engine.recipe.analysis import Analysis
from engine.recipe.data import Data, DataFile
from engine.recipe.survey import ReplicateWeights, Survey
from engine.running.run import run
from engine.survey.inputs.proposal import propose_survey, unused_weight
from engine.work import Work
from tests.survey.simulated import SETTINGS, report, survey

# Each method's multiples of the weight, as replicates by 60 clusters, and its factor c.
_SIGNS = np.kron(hadamard(32)[:, 1:31], [1, -1])
SCHEMES = {
    "jackknife": ((1 - np.eye(60)) * 60 / 59, 59 / 60),
    "paired_jackknife": (1 + np.kron(np.eye(30), [1, -1]), 1),
    "brr": (1 + _SIGNS, 1 / 32),
    "fay": (1 + _SIGNS / 2, 4 / 32),
    "successive_difference": (1 + _SIGNS / 2, 4 / 32),
    "bootstrap": (np.random.default_rng(1).multinomial(60, np.full(60, 1 / 60), 40), 1 / 40),
}
FRAME = survey(5000, 4).assign(cluster=lambda frame: 3 * frame.stratum + frame.index % 3)


def replicated(method):
    weights = SCHEMES[method][0][:, FRAME.cluster] * FRAME.weight.to_numpy()
    return FRAME.join(pd.DataFrame(weights.T, columns=[f"rep{number + 1}" for number in range(len(weights))]))


def settings(method):
    return {"weight": "weight", "replicates": ReplicateWeights("rep", method)}


@pytest.mark.parametrize("method", SCHEMES)
def test_a_direct_error_is_the_spread_of_the_replicates_own_estimates(method):
    frame = replicated(method)
    young = frame[(frame.age == "18-44") & (frame.year == 2006)]
    weights = young.filter(regex="weight|rep").to_numpy()
    full, *others = (young.smoker == "Yes").to_numpy() @ weights / weights.sum(axis=0)
    (row,) = report(frame, **settings(method), varying=()).table("direct").where(level="18-44", time=2006).rows()
    assert_allclose(row["se"], np.sqrt(SCHEMES[method][1] * ((np.array(others) - full) ** 2).sum()), rtol=1e-5)


@pytest.mark.parametrize("outcome", [{}, {"outcome": "bmi", "measure": "mean", "event": None}])
def test_the_model_has_the_errors_of_the_design_behind_the_replicates(outcome):
    """Balanced half-samples reproduce the linearised variance of a total."""
    frame = replicated("fay").assign(pair=FRAME.cluster // 2)
    found, wanted = (
        report(frame, **design, **outcome)
        for design in (settings("fay"), {"weight": "weight", "strata": ("pair",), "cluster": "cluster"})
    )
    for table in ("effects", "curves", "prevalence"):
        assert_allclose(found.table(table)["se"], wanted.table(table)["se"], rtol=1e-4)
    assert_allclose(found.table("observed_prevalence")["se"], wanted.table("observed_prevalence")["se"], rtol=0.03)
    assert "replicate weights (rep1 onward; Fay's method, coefficient 0.5), on 31 degrees" in found.methods


def from_file(frame, folder, **changes):
    frame.to_csv(folder / "survey.csv", index=False)
    chosen = replace(SETTINGS, **settings("brr") | changes)
    return run(Analysis(data=Data((DataFile(str(folder / "survey.csv")),)), survey=chosen), Work())


@pytest.mark.parametrize(
    ("spoil", "changes", "words"),
    [
        (lambda frame: frame.drop(columns="rep17"), {}, 'the data lack "rep17"'),
        (lambda frame: frame.assign(rep3=frame.rep3.where(frame.index != 5)), {}, '"rep3" is blank in row 7'),
        (lambda frame: frame.assign(weight=frame.weight * 9), {}, "not on the scale of the sampling weight"),
        (lambda frame: frame.assign(**{f"rep{n + 1}": frame.weight for n in range(32)}), {}, "only repeat the weight"),
        (None, {"replicates": ReplicateWeights("rep", "jackknife")}, "5.6 times .* look like balanced repeated"),
        (None, {"replicates": ReplicateWeights("wt", "brr")}, 'no replicate weights named "wt1"'),
        (None, {"weight": None}, "Choose the sampling weight"),
        (None, {"cluster": "psu"}, "take the place of strata and clusters"),
        (None, {"bootstrap": 100}, "already give every error"),
    ],
)
def test_bad_input_is_named(tmp_path, spoil, changes, words):
    frame = replicated("brr").iloc[:600]
    with pytest.raises(InputError, match=words):
        from_file(spoil(frame) if spoil else frame, tmp_path, **changes)


@pytest.mark.parametrize(
    ("weight", "prefix", "count", "method"),
    [
        ("PERSON_FINWT0", "PERSON_FINWT", 50, "jackknife"),
        ("RAKEDW0", "RAKEDW", 80, "paired_jackknife"),
        ("PWSRWGT", "repwt", 160, "successive_difference"),
        ("PWGTP", "PWGTP", 80, "successive_difference"),
        ("weight", "rep", 50, "jackknife"),
        ("final_weight", "bsw_", 500, "bootstrap"),
    ],
)
def test_they_are_proposed_from_their_names(weight, prefix, count, method):
    names = ["year", weight, *(f"{prefix}{number + 1}" for number in range(count))]
    proposed = propose_survey([ColumnSummary(name, "number") for name in names])
    assert (proposed.weight, proposed.replicates) == (weight, ReplicateWeights(prefix, method))
    assert unused_weight(Survey(weight=weight), names).code == "unused_replicates"


def test_numbered_questions_are_not_taken_for_weights():
    assert propose_survey([ColumnSummary(f"q{number}", "number") for number in range(60)]).replicates is None
