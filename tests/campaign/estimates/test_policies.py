import numpy as np
import pytest

from engine.campaign.estimates.policies import policy_change
from engine.campaign.estimates.scenarios import Scenario
from engine.campaign.estimates.sums import sums_of
from engine.common.problems import InputError
from engine.examples.quitline import overdispersed
from engine.recipe.counts import Event
from engine.work import Work
from tests.campaign.simulated import fitted, report_of, row, steady
from tests.validation import count_truths as truths


def analysed(change, frame=lambda each: each, **settings):
    truth = truths.policy(np.random.default_rng(4), change)
    return truth, report_of(frame(truth.frame), exposures=(), **truth.settings | settings)


@pytest.mark.parametrize(
    ("change", "effect"),
    [
        (lambda years: -0.2 + 0 * years, "auto"),
        (lambda years: -0.12 * years, "auto"),
        (lambda years: 0.25 - 0.2 * years, "auto"),
        (lambda years: -0.12 * years, "slope"),
        (lambda years: -0.3 * np.exp(-years / 0.6), "fades"),
    ],
)
def test_a_change_of_level_or_slope_or_one_that_fades_is_found(change, effect):
    truth, report = analysed(change, policies={"points": effect})
    impact, policy = row(report, "impact"), row(report, "policy")
    assert impact["lower"] < truth.total < impact["upper"]
    for end, years in (("at_first", 0.5 / 12), ("at_last", 35.5 / 12)):
        true = np.expm1(change(years))
        assert policy[f"{end}_lower"] - 0.01 < true < policy[f"{end}_upper"] + 0.01
        assert policy[end] == pytest.approx(true, abs=0.07)


def test_a_policy_held_to_its_level_has_one_change_throughout():
    policy = row(
        analysed(
            lambda years: -0.1 - 0.1 * years, policies={"points": "level"}, carry_over="none", form="multiplicative"
        )[1],
        "policy",
    )
    assert policy["at_first"] == pytest.approx(policy["at_last"])


def test_the_first_year_leads_when_the_whole_is_too_vague():
    report = analysed(lambda years: 0.25 - 0.17 * years)[1]
    year = row(report, "impact_by_period", period="First year")
    assert row(report, "impact")["lower"] < 0 < year["lower"]
    assert "% higher in its first year" in report.findings[0]


def test_the_interrupted_series_is_a_rate_and_its_counterfactual_starts_with_the_policy():
    people = np.linspace(2e5, 3e5, 84)
    truth, report = analysed(
        lambda years: -0.2 + 0 * years, lambda frame: frame.assign(people=people), population="people"
    )
    table = report.table("interrupted_series")
    assert table["observed"] == pytest.approx(1e5 * truth.frame.calls / people)
    assert np.isnan(table["without"][:48]).all() and (table["without"][48:] > table["with"][48:]).all()
    assert table["with"].mean() == pytest.approx(table["observed"].mean(), rel=0.01)


def test_a_step_that_a_curve_could_explain_is_not_credited_with_the_rise():
    frame, day = steady(), np.arange(364)
    calls = overdispersed(np.random.default_rng(1), 100 + 40 * np.tanh((day - 180) / 25), 3)
    report = report_of(frame.assign(calls=calls, points=1.0 * (day >= 180)), carry_over="none", baseline="line")
    assert row(report, "impact")["lower"] < 0 and "hard to tell from" in " ".join(report.findings)


def test_a_lasting_event_that_is_only_adjusted_for_may_bend_the_trend():
    frame, day = steady(), np.arange(364)
    calls = overdispersed(np.random.default_rng(1), 100 + 0.5 * frame.points + (day - 200).clip(0), 3)
    report = report_of(frame.assign(calls=calls), events=(Event("Tax", "2021-07-23", lasting=True),))
    assert row(report, "impact")["lower"] < 0.5 * frame.points.sum() < row(report, "impact")["upper"]


def test_advertising_cannot_be_given_a_policys_shape():
    with pytest.raises(InputError, match="not a step or a lasting event"):
        report_of(steady(), policies={"points": "slope"})


def test_the_share_while_in_force_and_the_total_are_one_interval():
    truth = truths.policy(np.random.default_rng(4), lambda years: -0.05 + 0 * years, wander=0.01)
    headline = fitted(truth.frame, exposures=(), form="multiplicative", **truth.settings).headline
    (total,) = sums_of(headline, Scenario.scaled(headline.series, ["points"]), Work()).mixture().intervals(0.95)
    share = policy_change(headline, "points", 0.95, Work()).in_force
    with_it = total.value * (1 + share.value) / share.value
    assert [with_it * each / (1 + each) for each in share] == pytest.approx(total, abs=0.002 * total.reach)
