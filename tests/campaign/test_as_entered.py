"""Exposures and spending, coded in the ways that people really enter them."""

import numpy as np
import pandas as pd
import pytest

from engine.common.problems import InputError
from engine.examples.quitline import overdispersed
from engine.recipe.counts import Event
from tests.campaign.simulated import codes, report_of, row, steady

DAY = np.arange(364)


def stepped(before, after):
    calls = overdispersed(np.random.default_rng(1), 100 + 30 * (DAY >= 180), 3)
    return steady().assign(calls=calls, points=np.where(DAY >= 180, after, before))


@pytest.mark.parametrize(("before", "after"), [(1, 2), (2, 1), (6.5, 7.5), (-1, 1)])
def test_a_step_is_compared_with_its_value_before_and_not_with_zero(before, after):
    report = report_of(stepped(before, after))
    assert row(report, "impact")["extra"] == pytest.approx(row(report_of(stepped(0, 1)), "impact")["extra"], rel=1e-3)
    assert row(report, "impact")["versus"] == before
    assert set(report.table("series")["exposure_1"]) == {before, after}


def test_off_and_on_may_be_coded_1_and_2():
    frame = steady()
    plain, coded = (report_of(frame.assign(points=off + (frame.points > 0))) for off in (0, 1))
    assert row(coded, "impact")["extra"] == pytest.approx(row(plain, "impact")["extra"])


def test_a_step_is_given_as_a_change_while_it_was_in_force():
    report = report_of(stepped(0, 1))
    impact = row(report, "impact")
    assert impact["change_lower"] < 0.3 < impact["change_upper"]
    assert impact["change"] == pytest.approx(0.3, abs=0.05)
    assert f"calls were about {impact['change']:.0%} higher" in report.findings[0]


def test_the_finding_says_when_zero_was_never_seen():
    frame = steady()
    report = report_of(frame.assign(points=frame.points + 40))
    assert "almost no time without points" in report.caveats[0] and row(report, "impact")["versus"] == 0


def test_one_negative_correction_leaves_a_campaign_a_campaign():
    frame = steady()
    report = report_of(frame.assign(points=frame.points.mask(DAY == 40, -2)))
    assert "always_on" not in codes(report)
    assert row(report, "impact")["per_100"] == pytest.approx(50, abs=10)


def test_findings_compare_only_exposures_in_the_same_units():
    frame, other = steady(), np.roll(steady().points, 17)
    frame = frame.assign(calls=frame.calls + (other / 2).round(), tv_grp=frame.points)
    unlike = report_of(frame.assign(impressions=1e4 * other), exposures=("tv_grp", "impressions"))
    alike = report_of(frame.assign(radio_grp=other), exposures=("tv_grp", "radio_grp"))
    assert "Per 100 rating points, " in " ".join(alike.findings) and "Per 100" not in " ".join(unlike.findings)
    assert "exposure_comparison" not in [table.name for table in unlike.tables]
    assert row(alike, "exposure_comparison", measure="In total")["per"] == "100 rating points"
    assert "per 10,000 impressions" in " ".join(unlike.findings)


@pytest.mark.parametrize("billed", ["first", "last"])
def test_a_monthly_bill_is_not_lost_with_the_day_that_it_stands_on(billed):
    frame = steady()[28:]
    months = frame.date.dt.to_period("M")
    bills = 10 * frame.points.groupby(months).transform("sum").mask(months.duplicated(billed))
    out = frame.date[bills > 0][:3]
    report = report_of(frame.assign(cost=bills), spend={"points": "cost"}, exclude=tuple(out.astype(str)))
    assert row(report, "cost")["spend"] == pytest.approx(10 * frame.points.drop(out.index).sum())


def test_names_may_differ_in_case_from_one_setting_to_another():
    report = report_of(steady(), exposures=("Points",), varying=("POINTS",), spend={"points": 1000.0})
    assert row(report, "cost", exposure="Points")["spend"] == pytest.approx(1000)
    assert len(report.table("exposure_curves"))


def test_a_control_may_mark_the_open_days():
    frame, is_open = steady(), DAY % 17 != 3
    marked = report_of(frame.assign(calls=frame.calls * is_open, open=1 * is_open), controls=("open",))
    closed = report_of(frame, closed=tuple(frame.date[~is_open].astype(str)))
    assert row(marked, "impact")["extra"] == pytest.approx(row(closed, "impact")["extra"], rel=1e-3)


@pytest.mark.parametrize(
    ("columns", "settings", "words"),
    [
        ({"points": lambda d: d.points.where(d.points > 0)}, {}, "blank in 217 days and is never 0"),
        ({"points": lambda d: d.points.where(DAY % 7 == 0)}, {"exposure_lags": 0}, "only now and then"),
        ({"people": np.where(DAY % 100, np.nan, 1e6)}, {"population": "people"}, "population is blank in 360 days"),
        ({}, {"events": (Event("", "2021-03-01", exposure=True),)}, "Give each event a name"),
        ({"cost": 50_000}, {"spend": {"points": "cost"}}, "50,000 throughout"),
        ({"radio": DAY % 5}, {"exposures": ("points", "radio"), "spend": {"points": "c", "radio": "c"}}, "twice"),
        ({}, {"exposures": ("points", "Points")}, "only one role"),
        ({}, {"population": "Calls"}, "only one role"),
        ({"date": pd.date_range("2021", periods=364, freq="15min")}, {}, "less than an hour apart"),
    ],
)
def test_what_could_be_misread_gets_a_sentence(columns, settings, words):
    with pytest.raises(InputError, match=words):
        report_of(steady().assign(**columns), **settings)
