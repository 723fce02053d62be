"""The tests for change over time, against dense formulas."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from engine.recipe.survey import Factor
from tests.survey.dense import Logistic
from tests.survey.simulated import DESIGN, report, survey

FRAME = survey(450, 4).assign(stratum=lambda f: f.index % 5, psu=lambda f: f.index // 5 % 3)
AGES = pd.get_dummies(FRAME.age).to_numpy(float)
COSINES = np.cos(np.pi * np.outer((FRAME.year - 2004.5) / 4, [1, 2, 3])) / [1, 2, 3]


def null_rows(people):
    return np.column_stack([pd.get_dummies(people.year), AGES[:, :2], people.sex == "M"]).astype(float)


def p_value(dense, columns, nuisance):
    """With few waves the null has no penalty, so the efficient score is that of least-squares residuals."""
    root = np.sqrt(dense.weight * dense.chance * (1 - dense.chance))[:, None]
    left = columns - nuisance @ np.linalg.lstsq(nuisance * root, columns * root)[0]
    score, random = dense.residuals @ left, np.random.default_rng(0)
    draws = random.chisquare(1, (400_000, len(score))) @ np.linalg.eigvalsh(dense.meat(left))
    return np.mean(draws > score @ score * random.chisquare(dense.df, len(draws)) / dense.df)


@pytest.mark.parametrize("design", [{}, DESIGN])
def test_score_tests_of_a_factor_and_of_one_level(design):
    found, dense = report(FRAME, **design), Logistic(FRAME, null_rows, design)
    shares = dense.weight * dense.chance * (1 - dense.chance) * (COSINES**2).sum(axis=1) @ AGES
    shares /= shares.sum()
    whitened = np.hstack([COSINES * each[:, None] for each in ((AGES - shares) / np.sqrt(shares)).T])
    wanted = p_value(dense, whitened, null_rows(FRAME))
    assert found.table("tests").where(variable="age")["p_value"] == pytest.approx(wanted, rel=0.1)
    wanted = p_value(dense, COSINES * AGES[:, [1]], np.hstack([null_rows(FRAME), COSINES * AGES[:, [0]]]))
    assert found.table("effects").where(level="45-64")["drift_p"] == pytest.approx(wanted, rel=0.06)


def test_selection_corrects_for_the_variables_left_as_holm_does():
    noise = np.random.default_rng(1).integers(2, size=(12_000, 30))
    frame = survey().assign(**{f"noise {index}": each for index, each in enumerate(noise.T)})
    found = report(frame, varying="auto", factors={name: Factor() for name in ("age", *frame.columns[-30:])})
    first, second = (found.table("selection").where(null=null) for null in ("Model 0", "Model 1"))
    assert first["adjusted_p"] == pytest.approx(np.minimum(31 * first["p_value"], 1), abs=0)
    assert second["adjusted_p"] == pytest.approx(np.minimum(30 * second["p_value"], 1))
    assert second["p_value"].min() < 0.05
    assert found.table("tests").where(varies=True)["variable"].tolist() == ["age"]
    assert "odds ratios changed for age (" in (text := " ".join(found.topics[-1].findings))
    assert "(p = " not in text


def test_the_published_test_is_a_likelihood_ratio():
    def rows(people, slopes):
        columns = [people.year**0, *AGES[:, :2].T, people.sex == "M"]
        return np.column_stack(columns + slopes * [(people.year - 2006) * (people.sex == s) for s in "FM"])

    null, full = (Logistic(FRAME, lambda people, slopes=slopes: rows(people, slopes), {}) for slopes in (0, 1))
    line = report(FRAME, varying="as_published", shape="line").table("selection").where(model="Model sex")
    assert line["p_value"] == pytest.approx(stats.chi2.sf(null.deviance - full.deviance, 2), rel=1e-3, abs=0)
    assert line["aic"] == pytest.approx(full.deviance + 12)
