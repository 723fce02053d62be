import numpy as np
import pandas as pd
import pytest

from engine.common.problems import InputError
from engine.recipe.data import Across, Data, Join
from engine.recipe.steps import ResolveDoubled
from tests.data.preparing import csv, days, figures, load, refusal, said

MONDAY = "2024-01-01"


def joining(media, sums=("tv",), across=None, **settings):
    return Join(Data((media,), across), "date", "date", sums, **settings)


@pytest.mark.parametrize("main", [("2024-01-10", 70, "D"), ("2024-01-07", 12, "7D"), ("2024-02-01", 3, "MS")])
@pytest.mark.parametrize("media", [(MONDAY, 140, "D"), (MONDAY, 20, "7D"), (MONDAY, 5, "MS")])
def test_any_two_periods_agree_with_a_count_by_day(tmp_path, main, media):
    def edges(start, count, step):
        return pd.date_range(start, periods=count + 1, freq=step)

    points = np.random.default_rng(3).integers(0, 400, media[1])
    lengths = np.diff(edges(*media)).astype("m8[D]").astype(int)
    daily = pd.Series(np.repeat(points / lengths, lengths), pd.date_range(MONDAY, periods=lengths.sum()))
    expected = daily.groupby(pd.cut(daily.index, edges(*main), right=False), observed=False).sum()
    join = joining(csv(tmp_path / "m.csv", date=days(*media), tv=points))
    dataset = load(csv(tmp_path / "c.csv", date=days(*main), calls=1), join, columns=["tv"])
    np.testing.assert_allclose(dataset.numbers("tv", ""), expected, atol=1e-8)
    assert f"totals {points.sum():,} in" in said(dataset, "join_totals")
    assert f"{expected.sum():,.2f}".removesuffix(".00") + " after" in said(dataset, "join_totals")


def test_dates_that_the_media_do_not_cover_are_zero_only_on_request(tmp_path):
    calls = csv(tmp_path / "c.csv", date=days(MONDAY, 6, "7D"), calls=1)
    weeks = days("2024-01-08", 4, "7D")
    media = csv(tmp_path / "m.csv", date=[weeks[0], weeks[1], weeks[3]], tv=[70, None, 140])
    dataset = load(calls, joining(media), columns=["tv"])
    assert figures(dataset, "tv") == [None, 70, None, None, 140, None]
    assert "4 weeks" in said(dataset, "join_uncovered")
    assert figures(load(calls, joining(media, blank_is_zero=True), columns=["tv"]), "tv") == [None, 70, 0, 0, 140, None]
    assert figures(load(calls, joining(media, outside_is_zero=True), columns=["tv"]), "tv") == [
        0,
        70,
        None,
        None,
        140,
        0,
    ]


def test_weeks_dated_by_their_last_day_and_levels(tmp_path):
    calls = csv(tmp_path / "c.csv", date=days(MONDAY, 14), calls=1)
    media = csv(tmp_path / "m.csv", date=["2024-01-07", "2024-01-14"], tv=[7, 14], price=[5.5, 6])
    dataset = load(calls, joining(media, averages=("price",), source_ends=True), columns=["tv"])
    assert figures(dataset, "tv") == [1] * 7 + [2] * 7
    assert figures(dataset, "price") == [5.5] * 7 + [6] * 7
    assert "analysis by week is sounder" in said(dataset, "spread_figures")


def test_channels_down_the_rows_and_weeks_across(tmp_path):
    calls = csv(tmp_path / "c.csv", date=days(MONDAY, 2, "7D"), calls=1)
    media = csv(tmp_path / "m.csv", channel=["TV", "Radio"], **{MONDAY: [1, 2], "2024-01-08": [3, 4]})
    settings = {"sums": ("value",), "across": Across(("channel",))}
    assert refusal(calls, joining(media, **settings), columns=["value"]).code == "doubled_dates"
    assert figures(load(calls, joining(media, add_rows=True, **settings), columns=["value"]), "value") == [3, 7]
    dataset = load(calls, joining(media, split_by="channel", splits=("TV",), **settings), columns=["TV"])
    assert (figures(dataset, "TV"), figures(dataset, "Radio")) == ([1, 3], [2, 4])
    assert '"Radio"' in said(dataset, "new_codes")
    assert [source.name for source in dataset.sources] == ["c.csv", "m.csv"]


def test_regions_are_matched_and_one_without_figures_is_named(tmp_path):
    calls = csv(tmp_path / "c.csv", date=days(MONDAY, 2) * 3, region=np.repeat(["North", "South", "West"], 2))
    media = csv(tmp_path / "m.csv", date=days(MONDAY, 2) * 2, market=["south"] * 2 + ["north"] * 2, tv=[1, 2, 3, 4])
    dataset = load(calls, joining(media, by="region", source_by="market", blank_is_zero=True), columns=["tv"])
    assert figures(dataset, "tv") == [3, 4, 1, 2, None, None]
    assert '"West"' in said(dataset, "join_unmatched")


def test_a_suppressed_figure_never_becomes_zero(tmp_path):
    calls = csv(tmp_path / "c.csv", date=days(MONDAY, 2, "7D"), calls=1)
    media = csv(tmp_path / "m.csv", date=days(MONDAY, 14), tv=[10] * 13 + ["<5"])
    dataset = load(calls, joining(media, blank_is_zero=True), columns=["tv"])
    assert figures(dataset, "tv") == [70, None]
    with pytest.raises(InputError, match="suppressed"):
        dataset.refuse_suppressed("tv", "")


def test_a_figure_joined_to_a_doubled_date_is_never_added_twice(tmp_path):
    calls = csv(tmp_path / "c.csv", date=[MONDAY, *days(MONDAY, 3)], calls=1)
    join = joining(csv(tmp_path / "m.csv", date=days(MONDAY, 3), tv=5))
    doubled = ResolveDoubled("date", action="sum", sums=("calls", "tv"))
    assert refusal(calls, join, doubled, columns=["tv"]).code == "summed_twice"
    assert Data(steps=(join,)).place_for(doubled) == 0


def test_uneven_or_distant_dates_are_refused(tmp_path):
    calls = csv(tmp_path / "c.csv", date=days(MONDAY, 30), calls=1)
    uneven = csv(tmp_path / "u.csv", date=[MONDAY, "2024-01-08", "2024-01-16", "2024-01-22"], tv=5)
    assert refusal(calls, joining(uneven), columns=["tv"]).code == "uneven_dates"
    distant = csv(tmp_path / "d.csv", date=days("2023-01-02", 4, "7D"), tv=5)
    assert refusal(calls, joining(distant, outside_is_zero=True), columns=["tv"]).code == "no_overlap"


def test_columns_that_lack_the_same_dates_share_one_warning(tmp_path):
    calls = csv(tmp_path / "c.csv", date=days(MONDAY, 4), calls=1)
    media = csv(tmp_path / "m.csv", date=days(MONDAY, 3), tv=5, radio=2)
    dataset = load(calls, Join(Data((media,)), "date", "date", ("tv", "radio")), columns=["tv"])
    assert said(dataset, "join_uncovered").startswith('"tv" and "radio" are missing for 1 day (2024-01-04)')
