import numpy as np
import pandas as pd
import pytest

from engine.campaign.inputs.building import HOLIDAY, place_series
from engine.campaign.inputs.holidays import countries, regions
from engine.common.problems import InputError
from engine.data.dataset import Dataset
from engine.recipe.counts import Counts, Event, Span
from tests.campaign.simulated import PLAIN, codes, report_of, row, steady
from tests.validation.count_truths import closed_weekends


def placed(frame, **settings):
    return place_series(Dataset.from_frame(frame), Counts("calls", "date", **settings)).series


@pytest.mark.parametrize(
    ("frequency", "period"),
    [
        ("h", "hour"),
        ("D", "day"),
        ("B", "day"),
        ("W-SUN", "week"),
        ("28D", "period"),
        ("MS", "month"),
        ("ME", "month"),
        ("QS", "quarter"),
        ("YS", "year"),
    ],
)
def test_every_kind_of_period_is_recognised_and_fitted(frequency, period):
    frame = steady(days=120).assign(date=pd.date_range("1901-01-07", periods=120, freq=frequency))
    assert placed(frame).calendar.period == period
    report = report_of(frame)
    assert row(report, "fit")["rows_used"] == 119
    assert row(report, "effects", term="points")["estimate"] == pytest.approx(0.5, abs=0.3)


def test_numbered_periods_need_no_dates():
    report = report_of(steady().assign(date=np.arange(1, 365)), exclude=("100",))
    assert row(report, "fit")["rows_used"] == 361


def test_row_order_does_not_matter():
    frame = steady()
    assert (
        report_of(frame.sample(frac=1, random_state=1)).table("impact").rows()
        == report_of(frame).table("impact").rows()
    )


def test_a_gap_an_exclusion_and_a_filter_are_alike_and_no_lag_crosses_them():
    frame = steady()
    out = frame.date.between("2021-01-10", "2021-01-12").to_numpy()
    reports = [
        report_of(frame[~out]),
        report_of(frame, exclude=(Span("2021-01-10", "2021-01-12"),)),
        report_of(Dataset.from_frame(frame).restricted(~out, "Filtered")),
        report_of(frame.assign(calls=frame.calls.mask(out))),
    ]
    for report in reports:
        assert row(report, "fit")["rows_used"] == 364 - 3 - 2
        assert report.table("rows")["rows"][-2] == 359
        assert row(report, "impact")["extra"] == pytest.approx(row(reports[0], "impact")["extra"])
    assert [len(report.table("flagged")) for report in reports] == [1, 0, 1, 1]
    assert row(reports[0], "flagged")["end"] == "2021-01-12"


def test_weekends_that_are_zero_absent_or_closed_give_one_answer():
    frame = closed_weekends(np.random.default_rng(1)).frame
    weekend = frame.date.dt.day_of_week > 4
    closed = report_of(frame.assign(calls=frame.calls.mask(weekend, 3)), closed_weekdays=("Sat", "Sun"))
    zeros, absent = report_of(frame), report_of(frame[~weekend])
    # Where the rows are absent, so is the weekend's advertising, which the headline then has to fill in.
    assert zeros.table("effects")["se"] == pytest.approx(closed.table("effects")["se"])
    assert row(zeros, "impact") == pytest.approx(row(closed, "impact"))
    assert row(absent, "impact")["extra"] == pytest.approx(row(closed, "impact")["extra"], rel=0.1)
    for other in (zeros, absent):
        assert other.table("effects")["estimate"] == pytest.approx(closed.table("effects")["estimate"])
        assert "never_counted" in codes(other)
    series = placed(frame)
    assert series.previous_counts[5] == frame.calls[4]  # Monday's lag is Friday's count.


def test_hours_that_are_always_shut_are_not_fitted():
    frame = steady(days=1008).assign(date=pd.date_range("2021-01-04", periods=1008, freq="h"))
    hours = frame.date.dt.hour
    shut = ~hours.between(8, 19) | ((frame.date.dt.day_of_week == 5) & (hours > 12))
    report = report_of(frame.assign(calls=frame.calls.mask(shut, 0)))
    assert row(report, "fit")["dispersion"] == pytest.approx(3, rel=0.2)


def test_holidays_and_events_mark_the_right_periods():
    frame = steady()
    events = (
        Event("Offer", "2021-03-01", "2021-03-07"),
        Event("Tax", "2021-12-01", lasting=True),
        Event("TV", "2021-06"),
    )
    controls = placed(frame, holidays="us", events=events).controls
    assert [controls[name].sum() for name in ("Offer", "Tax", "TV")] == [7, 33, 30]
    assert pd.Timestamp("2021-11-25") in set(frame.date[controls[HOLIDAY] == 1])
    weeks = frame[::7]
    assert placed(weeks, holidays="US").controls[HOLIDAY].sum() == controls[HOLIDAY].sum()
    assert countries()["SE"] == "Sweden" and regions("AU")["VIC"] == "Victoria"


def test_an_event_can_be_an_exposure():
    frame = steady()
    frame.loc[frame.date >= "2021-07-01", "calls"] += 40
    report = report_of(frame, events=(Event("Tax", "2021-07-01", lasting=True, exposure=True),))
    tax = row(report, "impact", exposure="Tax")
    assert tax["lower"] < 40 * 186 < tax["upper"]
    assert "Tax (lag 1)" not in report.table("effects")["term"]


@pytest.mark.parametrize("form", ["additive", "multiplicative"])
def test_a_growing_population_is_not_mistaken_for_an_effect(form):
    frame, random = steady(), np.random.default_rng(3)
    people = np.where(frame.points > 0, 3e6, 2e6)
    frame = frame.assign(people=people, calls=random.poisson(people / 2e4))
    impact = row(report_of(frame, population="people", form=form), "impact")
    assert impact["lower"] < 0 < impact["upper"] < 0.03 * frame.calls.sum()


def changed(column, place, value):
    frame = steady().astype({column: object})
    frame.loc[place, column] = value
    return frame.astype({column: str}) if isinstance(value, str) else frame.infer_objects()


@pytest.mark.parametrize(
    ("frame", "settings", "words"),
    [
        (changed("calls", 5, -2), {}, r'"calls" is negative.*row 7'),
        (changed("calls", 5, "lots"), {}, r'"lots".*row 7'),
        (
            changed("date", 5, pd.Timestamp("2021-01-04")),
            {},
            r"more than once, starting with 2021-01-04, in rows 2 and 7",
        ),
        (changed("date", 5, pd.Timestamp("2120-01-04")), {}, "mistyped"),
        (
            steady()[::7].assign(date=lambda d: d.date + pd.to_timedelta((d.index == 70) * 1, "D")),
            {},
            "row 12.*out of step",
        ),
        (steady(), {"exposures": ("tarps",)}, 'no column "tarps"'),
        (steady(), {"controls": ("points",)}, "only one role"),
        (steady().assign(calls=4), {}, "does not vary"),
        (steady().assign(points=0), {}, '"points" is the same'),
        (steady()[24:33], {}, "too short"),
        (steady()[::7], {"cycles": ("weekday",)}, 'no "weekday" cycle'),
        (steady(), {"exclude": ("3/4/2021",)}, "is not a date"),
        (steady(), {"holidays": "Narnia"}, "No public holidays"),
        (steady(), {"events": (Event("Fair", "1990-01-01"),)}, "covers none"),
        (steady(), {"spend": {"radio": 5.0}}, "not among the campaign activities"),
        (steady(), {"exposure_lags": 10**9}, "more periods of delayed effect"),
        (steady().assign(people=0), {"population": "people"}, "zero or negative"),
        (steady().assign(points=lambda d: d.date.dt.day_of_week.eq(0) * 9), PLAIN, 'moves exactly with "Mon"'),
        (steady().assign(calls=lambda d: d.calls * (d.points == 0)), {"form": "multiplicative"}, "no finite estimate"),
    ],
)
def test_bad_input_gets_a_sentence(frame, settings, words):
    with pytest.raises(InputError, match=words) as raised:
        report_of(frame, **settings)
    assert raised.value.note.setting.startswith("counts.")
