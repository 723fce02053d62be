"""Rows that would count twice: copies, the legs of a call, summaries, and a log's headings."""

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

from engine.common.problems import InputError
from engine.data.checks.copies import near_copies
from engine.data.checks.summary_rows import followers
from engine.reading.tables import read_table
from engine.recipe.data import Data, Join
from engine.recipe.reading import Reading
from engine.recipe.steps import CountRows, Filter, OneOf, ResolveDoubled
from engine.work import Work
from tests.data.combining.test_double_counting import ADD_UP, doubts, sites, summed
from tests.data.preparing import csv, days, load, said

COUNT = CountRows("date", period="day")
ONCE = replace(COUNT, skip_repeats=True)


def log(size=900, seed=0, unit="s"):
    random = np.random.default_rng(seed)
    seconds = np.sort(random.integers(0, 40, size) * 86_400 + random.integers(8 * 3600, 18 * 3600, size))
    times = (np.datetime64("2023-01-02") + seconds.astype("m8[s]")).astype(f"M8[{unit}]")
    return pd.DataFrame({"id": 1000 + np.arange(size), "date": times, "secs": random.integers(20, 900, size)})


def counted(folder, frame, *steps):
    dataset = load(csv(folder / "log.csv", **frame.reset_index(drop=True)), *steps, columns=["calls"])
    return doubts(dataset), np.nansum(dataset.numbers("calls", ""))


@pytest.mark.parametrize("order", [None, "date", "secs"])
@pytest.mark.parametrize("columns", [["id", "date", "secs"], ["date", "secs"]])
@pytest.mark.parametrize("again", [[slice(None)], [slice(300, 400)], [slice(500, 505)], [slice(None)] * 2])
def test_rows_pasted_again_in_any_order(tmp_path, again, columns, order):
    frame = pd.concat([log(), *(log()[rows] for rows in again)])[columns]
    frame = frame.sort_values(order) if order else frame
    assert counted(tmp_path, frame, COUNT)[0] == ["repeated_calls"]
    assert counted(tmp_path, frame, ONCE) == ([], 900)


def test_a_log_of_dates_alone_that_is_pasted_twice_and_numbered_afresh(tmp_path):
    frame = pd.concat([log(unit="D")] * 2).assign(id=np.arange(1800) + 1).drop(columns="secs")
    assert counted(tmp_path, frame, COUNT)[0] == ["repeated_calls"]
    assert counted(tmp_path, frame, ONCE) == ([], 900)


@pytest.mark.parametrize("spell", [int, "C-{}".format])
def test_the_legs_of_a_call_start_later_and_may_have_numbers_of_their_own(tmp_path, spell):
    later = log()[::3].assign(leg=2, secs=7, date=lambda each: each["date"] + pd.Timedelta(minutes=4))
    frame = pd.concat([log().assign(leg=1), later]).sort_values("date")
    frame = frame.assign(id=frame["id"].map(spell), record=5000 + np.arange(len(frame)))
    assert counted(tmp_path, frame, COUNT)[0] == ["repeated_calls"]
    assert counted(tmp_path, frame, ONCE) == ([], 900)
    assert counted(tmp_path, frame, Filter((OneOf("leg", (1,)),)), COUNT) == ([], 900)


@pytest.mark.parametrize("unit", ["s", "m", "D"])
def test_people_who_call_again_and_calls_that_are_abandoned_all_count(tmp_path, unit):
    for seed in range(4):
        random, frame = np.random.default_rng(seed), log(seed=seed, unit=unit).drop(columns="id")
        answered = random.random(900) > 0.1
        frame = frame.assign(caller=random.integers(700, size=900), secs=frame["secs"].where(answered))
        frame = frame.assign(agent=np.where(answered, "Ann", ""), day=frame["date"].dt.day_of_year)
        assert counted(tmp_path, frame, COUNT) == counted(tmp_path, frame[["date"]], COUNT) == ([], 900)


@pytest.mark.parametrize("columns", [["id", "date", "secs"], ["date"]])
def test_a_date_above_each_days_calls_is_no_call(tmp_path, columns):
    headings = pd.DataFrame({"date": log()["date"].dt.normalize().unique()})
    assert counted(tmp_path, pd.concat([log(), headings]).sort_values("date")[columns], COUNT) == ([], 900)


def test_voicemails_that_end_some_days_are_kept_and_asked_about(tmp_path):
    late = pd.DataFrame({"date": log()["date"].dt.normalize().unique()[::2] + pd.Timedelta(hours=21)})
    assert counted(tmp_path, pd.concat([log(), late]).sort_values("date"), COUNT) == (["log_headings"], 920)


@pytest.mark.parametrize("spell", [int, "C-{}".format])
def test_a_dated_footer_is_no_call_but_a_call_in_progress_is(tmp_path, spell):
    frame, last = log().assign(id=lambda each: each["id"].map(spell)), [pd.Timestamp("2023-02-10 21:00")]
    for label, calls in (("Report generated", 900), (spell(1900), 901)):
        assert counted(tmp_path, pd.concat([frame, pd.DataFrame({"id": label, "date": last})]), COUNT) == ([], calls)


def added(folder, *frames, steps=()):
    files = [csv(folder / f"{at}.csv", **frame.reset_index(drop=True)) for at, frame in enumerate(frames)]
    return load(files, *steps, ADD_UP, columns=["n"])


@pytest.mark.parametrize("numbered", [False, True])
@pytest.mark.parametrize("revise", [lambda n: n, lambda n: n + 1, lambda n: n + 40 * (np.arange(len(n)) % 9 == 0)])
def test_a_table_that_comes_twice_with_or_without_changes(tmp_path, revise, numbered):
    frame = sites(30, 3)
    frame = frame.assign(site=frame["site"].str[-1].astype(int)) if numbered else frame
    both = pd.concat([frame, frame.assign(n=revise(frame["n"]))])
    assert doubts(added(tmp_path, both)) == ["doubled_labels"]
    assert (
        added(tmp_path, both, steps=[ResolveDoubled("date", ("site",))]).numbers("n", "").sum()
        == revise(frame["n"]).sum()
    )


def test_a_revision_that_raises_every_figure_but_not_a_second_shift(tmp_path):
    frame = sites(30, 3).assign(n=lambda each: each["n"] * 37 + np.arange(90) % 5)
    assert doubts(added(tmp_path, frame, frame.assign(n=(frame["n"] * 1.08).round()))) == ["doubled_labels"]
    shift = sites(30, 3).assign(n=np.random.default_rng(1).poisson(np.tile([30, 75, 120], 30)))
    assert not doubts(added(tmp_path, sites(30, 3), shift))


@pytest.mark.parametrize(("count", "times", "unknown"), [(2, 1, 3), (3, 1, 30), (3, 1 / 3, 0), (12, 1 / 12, 0)])
def test_a_total_with_some_unknown_and_an_average(tmp_path, count, times, unknown):
    frame, more = sites(30, count), np.random.default_rng(1).poisson(unknown, 30)
    summary = summed(frame, "Wessex").assign(n=lambda each: (each["n"] * times).round() + more)
    assert doubts(added(tmp_path, pd.concat([frame, summary]).sample(frac=1, random_state=0))) == ["total_rows"]


@pytest.mark.parametrize("size", [3, 100, 50_000])
@pytest.mark.parametrize("times", [6, 60])
def test_separate_series_are_neither_summaries_nor_copies_whatever_their_sizes(size, times):
    for seed in range(20):
        random = np.random.default_rng(seed)
        swing = random.lognormal(0, 0.3, times)
        for shares in ([1, 1, 2], [1, 1, 1, 1]):
            table = random.poisson(size * np.outer(swing, shares)).astype(float)
            cells = np.repeat(np.arange(times), len(shares))
            assert not followers(cells, [table.ravel()]).any()
            assert not near_copies(cells, [table.ravel()]).any()


@pytest.mark.parametrize("first", [0, 20])
def test_a_row_that_adds_up_the_dates_so_far(tmp_path, first):
    frame = sites(30, 4)
    row = frame[-1:].assign(site="So far", n=frame["n"][4 * first :].sum())
    assert doubts(added(tmp_path, pd.concat([frame, row]))) == ["summary_rows"]
    assert not doubts(added(tmp_path, pd.concat([frame, row.assign(n=1234)])))


def test_rows_that_say_they_are_part_of_others(tmp_path):
    frame = sites(30, 3)
    within = summed(frame, "of which: Spanish").assign(n=np.random.default_rng(1).poisson(20, 30))
    assert '"site" says "of which"' in said(added(tmp_path, pd.concat([frame, within])), "summary_rows")
    others = Filter((OneOf("site", tuple(frame["site"].unique())),))
    assert not doubts(added(tmp_path, pd.concat([frame, within]), steps=[others]))


def test_a_join_adds_neither_plans_to_actuals_nor_a_file_to_itself(tmp_path):
    def joined(media, **settings):
        source = Data((csv(tmp_path / "media.csv", **media.reset_index(drop=True)),))
        calls = csv(tmp_path / "calls.csv", date=days("2021-01-04", 30, "7D"), calls=range(30))
        return doubts(load(calls, Join(source, "date", "date", ("n",), add_rows=True, **settings), columns=["calls"]))

    actual = sites(30, 3).assign(kind="Actual")
    planned = actual.assign(kind="Planned", n=100)
    assert joined(pd.concat([actual, planned])) == ["summary_rows"]
    assert not joined(pd.concat([actual, planned]), split_by="kind")
    assert not joined(pd.concat([actual[:60], planned[60:]]))
    assert joined(pd.concat([actual, actual])) == ["doubled_labels"]


def plan(weights):
    """Rating points in fixed proportions, which rise and fall together."""
    flights = np.random.default_rng(0).choice([0, 0, 50, 60, 80, 100, 120, 150], 52)
    frame = pd.MultiIndex.from_product([days("2021-01-04", 52, "7D"), weights], names=["date", "site"]).to_frame()
    return frame.reset_index(drop=True).assign(n=np.outer(flights, list(weights.values())).ravel())


def test_rows_with_double_weight_are_never_left_out_unasked(tmp_path):
    frame = plan({"A": 1, "B": 1, "C": 2})[["date", "n"]]
    (totals,) = read_table(csv(tmp_path / "plan.csv", **frame).path, Reading(), None, Work()).totals
    assert not totals.certain


@pytest.mark.parametrize("whole", [{}, {"England": 34}])
def test_subtotals_of_a_plan_in_fixed_shares_are_never_added_in_silence(tmp_path, whole):
    frame = plan({"Bath": 3, "Poole": 8, "Wessex": 11, "Derby": 9, "Stoke": 14, "Mercia": 23, **whole})
    try:
        dataset = added(tmp_path, frame)
    except InputError as error:
        assert error.note.code == "doubtful_totals"
    else:
        assert doubts(dataset) == ["total_rows"]
