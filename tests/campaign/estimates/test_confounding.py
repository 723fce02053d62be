"""Campaigns that something else could pass for, and effects that are not in proportion to the dose."""

import numpy as np
import pytest

from engine.examples import campaign
from engine.examples.quitline import overdispersed
from tests.campaign.simulated import report_of, row, steady
from tests.validation import count_truths as truths


@pytest.fixture(scope="module")
def example():
    frame = campaign.simulate()
    spend = {"tv_grp": "tv_spend", "radio_grp": 100_000.0}
    return frame, report_of(frame, exposures=campaign.SETTINGS.exposures, spend=spend)


def holds(cells, truth, prefix=""):
    return cells[f"{prefix}lower"] < truth < cells[f"{prefix}upper"]


def test_flights_at_new_year_are_not_credited_with_the_surge(example):
    frame, report = example
    for name, extra in campaign.true_extra(frame).items():
        impact = row(report, "impact", exposure=name)
        assert holds(impact, extra.sum()) and impact["extra"] == pytest.approx(extra.sum(), rel=0.1)


def test_the_response_curve_and_the_next_calls_cost_follow_the_truth(example):
    frame, report = example

    def true_total(scale):
        return campaign.true_extra(frame.assign(tv_grp=scale * frame.tv_grp))["tv_grp"].sum()

    for cells in report.table("response").where(exposure="tv_grp").rows()[1:]:
        assert holds(cells, true_total(cells["scale"]))
    cost = row(report, "cost", exposure="tv_grp")
    assert holds(cost, 0.01 * frame.tv_spend.sum() / (true_total(1.01) - true_total(1)), "next_cost_")
    assert cost["next_cost_lower"] > 1.5 * cost["cost_upper"]
    steady_returns = row(report, "cost", exposure="radio_grp")
    assert steady_returns["next_cost_lower"] < steady_returns["cost"] < steady_returns["next_cost_upper"]


def test_a_light_burst_is_cheaper_than_a_heavy_one_and_has_its_own_dates(example):
    frame, report = example
    extra = campaign.true_extra(frame)["tv_grp"]
    for period, start, end in (("Burst 1", "2022-09-12", "2022-10-02"), ("Burst 4", "2023-10-02", "2023-10-22")):
        burst = row(report, "impact_by_period", exposure="tv_grp", period=period)
        assert (str(burst["start"]), str(burst["end"])) == (start, end)
        during = (frame.date >= start) & (frame.date <= np.datetime64(end) + np.timedelta64(20, "D"))
        assert holds(burst, frame.tv_spend[during].sum() / extra[during].sum(), "cost_")


def test_channels_with_costs_are_compared_by_cost(example):
    frame, report = example
    difference, costs = row(report, "exposure_comparison", measure="In total"), report.table("cost")
    each = [1000 / costs.where(exposure=name)["cost"][0] for name in ("tv_grp", "radio_grp")]
    assert difference["per"] == "1,000 spent" and difference["difference"] == pytest.approx(each[0] - each[1])
    extra = campaign.true_extra(frame)
    assert holds(difference, 1000 * (extra["tv_grp"].sum() / frame.tv_spend.sum() - extra["radio_grp"].sum() / 100_000))
    tv, radio = (1000 / costs["cost_lower"] - 1000 / costs["cost_upper"])[-2:]
    assert abs(tv - radio) < difference["upper"] - difference["lower"] < tv + radio  # at any correlation


def test_the_methods_lead_with_what_made_the_headline(example):
    headline, paper, _ = example[1].methods.split("\n\n")
    assert "they were an additive adstock model" in headline and "turn of the year" in headline
    assert "bootstrap" not in headline and "previous count (with a coefficient" in paper


def test_a_lone_burst_with_no_effect_on_a_peak_is_seldom_called_significant():
    clear, explained = 0, 0
    for seed in range(10):
        frame = truths.seasonal_peak(np.random.default_rng(seed), lone=True, effect=0).frame
        report = report_of(frame)
        clear += row(report, "impact")["lower"] > 0
        explained += "demand that rose or fell around it anyway. More bursts" in " ".join(report.findings)
    assert clear <= 2 and explained >= 7


def test_flights_that_only_follow_demand_are_seldom_called_an_effect():
    """Taken at face value, each of these series shows an effect of about seven standard errors."""
    reports = [report_of(truths.timed_to_demand(np.random.default_rng(seed), 0).frame) for seed in range(10)]
    unclear = [each for each in reports if each.findings[0].startswith("The data cannot tell")]
    assert len(unclear) >= 8
    assert sum("If demand would have been no higher then" in " ".join(each.findings) for each in unclear) >= 5


def test_the_answer_is_given_under_each_rival_that_the_data_leave_open():
    report = report_of(truths.timed_to_demand(np.random.default_rng(0)).frame)
    rose, did_not = (
        row(report, "sensitivity", choice=each)
        for each in ("Demand rose or fell around bursts", "No change in demand around bursts")
    )
    assert rose["chance"] + did_not["chance"] == pytest.approx(1) and rose["extra"] < did_not["extra"]
    averaged = rose["chance"] * rose["extra"] + did_not["chance"] * did_not["extra"]
    assert averaged == pytest.approx(row(report, "impact")["extra"])


def test_a_slow_change_in_the_days_pattern_is_not_credited_to_evening_spots():
    frame, random = steady(days=2016), np.random.default_rng(1)
    hour, time = np.arange(2016) % 24, np.arange(2016) / 2016
    evening = np.cos(2 * np.pi * (hour - 20) / 24)
    means = 2000 * np.exp(evening * (0.5 + 0.15 * np.sin(np.pi * time)))
    points = (evening > 0.7) * (np.abs(time - 0.5) < 0.15) * random.gamma(2, 1, 2016)
    frame = frame.assign(date=np.datetime64("2021-03-01T00") + np.arange(2016).astype("m8[h]"), points=points)
    impact = row(report_of(frame.assign(calls=overdispersed(random, means, 3))), "impact")
    assert holds(impact, 0)


@pytest.mark.parametrize("day", [245, 361])
def test_a_surge_under_a_flight_each_year_is_not_credited_to_it(day):
    """Taken at face value, the flights brought about half as much again as they did."""
    found = [truths.yearly_surge(np.random.default_rng(seed), day=day) for seed in range(6)]
    impacts = [row(report_of(truth.frame), "impact") for truth in found]
    assert sum(holds(impact, truth.total) for impact, truth in zip(impacts, found, strict=True)) >= 5
    assert sum(each["extra"] for each in impacts) == pytest.approx(sum(truth.total for truth in found), rel=0.2)


def test_a_lone_burst_that_starts_with_news_is_said_to_be_hard_to_tell_from_it():
    frame, since = steady(days=364), np.arange(364) - 175
    means = 100 * (1 + (since >= 0) * np.exp(-since.clip(0) / 14))
    calls, points = overdispersed(np.random.default_rng(0), means, 3), 50.0 * ((since >= 0) & (since < 21))
    report = report_of(frame.assign(calls=calls, points=points))
    assert holds(row(report, "impact"), 0)
    assert "hard to tell from a surge that came on the same dates anyway" in " ".join(report.findings)
