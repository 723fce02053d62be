"""What comes next, from the markets' fit and their total."""

import numpy as np
import pytest

from engine.common.problems import InputError
from engine.recipe.counts import Forecast, Quits
from tests.campaign.markets.hands import advertising, report_of, row

AHEAD = Forecast(6)


def planned(truth):
    """The last six weeks have activity and no counts yet."""
    coming = truth.frame.date >= truth.frame.date.unique()[-6]
    return truth.frame.assign(calls=truth.frame.calls.mask(coming)), coming


def test_what_if_the_split_and_quitters_rest_on_the_markets_fit():
    truth = advertising()
    report = report_of(truth, spend={"tv_grp": 2e6, "impressions": 5e5}, quits=Quits(0.5, 0.2))
    more = row(report, "what_if", exposure="tv_grp", scale=1.5)
    assert more["lower"] < truth.half_again < more["upper"]
    assert "budget_split" in {table.name for table in report.tables}
    assert report.table("quitters")["quitters"][0] == pytest.approx(0.1 * report.table("joint_impact")["extra"][0])


@pytest.mark.parametrize("exposures", [(), ("tv_grp", "impressions")])
def test_a_market_with_no_recent_counts_leaves_no_dip_in_the_forecast(exposures):
    truth = advertising()
    frame, _ = planned(truth)
    late = frame.assign(calls=frame.calls.mask((frame.market == "M1") & (frame.date > "2024-03-01")))
    whole, short = (report_of(truth, each, forecast=AHEAD, exposures=exposures) for each in (frame, late))
    assert short.table("forecast")["expected"] == pytest.approx(whole.table("forecast")["expected"], rel=0.06)


def test_a_heavier_plan_in_the_markets_raises_the_forecast():
    truth = advertising()
    frame, coming = planned(truth)
    quiet, heavy = (frame.assign(tv_grp=frame.tv_grp.mask(coming, each * (frame.market != "M5"))) for each in (0, 300))
    low, high = (report_of(truth, each, forecast=AHEAD).table("forecast")["expected"].sum() for each in (quiet, heavy))
    assert high > 1.15 * low


def test_a_gap_in_one_markets_plan_is_refused():
    truth = advertising()
    frame, _ = planned(truth)
    frame.loc[(frame.market == "M2") & (frame.date == frame.date.unique()[-4]), "tv_grp"] = np.nan
    with pytest.raises(InputError, match='The plan for "tv_grp" has no figure for 1 week'):
        report_of(truth, frame, forecast=AHEAD)
