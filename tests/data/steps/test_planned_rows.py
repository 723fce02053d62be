import numpy as np
import pandas as pd

from engine.data.loading import load_dataset, load_plan
from engine.recipe.analysis import Analysis, Repeat
from engine.recipe.base import TimeParts
from engine.recipe.counts import Counts, Forecast
from engine.recipe.data import Data, Join
from engine.recipe.steps import SumPeriods
from engine.running.run import run
from engine.work import Work
from tests.data.preparing import csv, days, figures, said

MONDAY = "2024-01-01"


def joining(media, *sums, time="date", **settings):
    return Join(Data((media,)), time, "date", sums, **settings)


def plan_of(calls, *steps, columns):
    return load_plan(Data((calls,), None, steps), columns, Work())


def test_each_flowchart_keeps_its_own_later_weeks_and_the_analysed_rows_have_none(tmp_path):
    calls = csv(tmp_path / "c.csv", date=days(MONDAY, 3, "7D"), calls=["5", "6", "closed"])
    tv = joining(csv(tmp_path / "t.csv", date=days(MONDAY, 4, "7D"), tv=[1, 2, 3, 4]), "tv")
    radio = joining(csv(tmp_path / "r.csv", date=days(MONDAY, 5, "7D"), radio=[5, 6, 7, 8, 9]), "radio")
    plan = plan_of(calls, tv, radio, columns=["calls", "tv", "radio"])
    assert figures(plan, "tv")[:5] == [1, 2, 3, 4, None] and figures(plan, "radio")[:5] == [5, 6, 7, 8, 9]
    assert plan.variable("calls").missing[3:].all()
    dataset = load_dataset(Data((calls,), None, (tv, radio)), ["tv", "radio"], Work())
    assert len(dataset) == 3 and "runs on for 2 weeks" in said(dataset, "planned_periods")


def test_later_steps_apply_to_the_plan_though_the_counts_end_in_mid_week(tmp_path):
    calls = csv(tmp_path / "c.csv", date=days(MONDAY, 10), calls=1)
    tv = joining(csv(tmp_path / "t.csv", date=days(MONDAY, 3, "7D"), tv=[70, 140, 210]), "tv")
    plan = plan_of(calls, tv, SumPeriods("date", period="week", sums=("calls", "tv")), columns=["calls", "tv"])
    assert figures(plan, "tv")[:3] == [70, 140, 210] and figures(plan, "calls")[:3] == [7, None, None]


def test_time_in_two_columns_runs_on(tmp_path):
    calls, time = csv(tmp_path / "c.csv", year=2024, month=[10, 11, 12], calls=1), TimeParts("year", month="month")
    tv = joining(csv(tmp_path / "t.csv", date=days("2024-10-01", 4, "MS"), tv=[1, 2, 3, 4]), "tv", time=time)
    plan = plan_of(calls, tv, columns=["tv"])
    assert figures(plan, "tv")[3] == 4 and plan.dates(time, "")[3] == np.datetime64("2025-01-01")


def test_each_region_is_forecast_from_its_own_plan(tmp_path):
    weeks, random = pd.date_range(MONDAY, periods=44, freq="7D"), np.random.default_rng(0)
    media = pd.concat(
        pd.DataFrame({"date": weeks, "region": region, "tv": np.append(100 * (np.arange(40) % 8 > 4), [planned] * 4)})
        for region, planned in ((1, 100), (2, 0))
    )
    past = media[media.date < weeks[40]]
    calls = csv(tmp_path / "c.csv", date=past.date, region=past.region, calls=random.poisson(400 + 2 * past.tv))
    data = Data((calls,), None, (joining(csv(tmp_path / "m.csv", **media), "tv", by="region"),))
    counts = Counts("calls", "date", ("tv",), bootstrap=0, forecast=Forecast(4))
    parts = run(Analysis(data=data, counts=counts, repeat=Repeat("region")), Work()).parts
    expected = [parts[region].table("forecast")["expected"][-1] for region in ("1", "2")]
    np.testing.assert_allclose(expected, [600, 400], rtol=0.1)
