"""Rows that two files share, and one file's rows that add up another's."""

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

from engine.common.problems import InputError
from engine.data.checks.subtotals import subtotals
from engine.recipe.analysis import Analysis
from engine.recipe.data import Data, DataFile
from engine.recipe.steps import CountRows, ResolveDoubled
from engine.recipe.survey import Survey
from engine.running.run import run
from engine.work import Work
from tests.data.preparing import csv, days, load, said

ADD_UP = ResolveDoubled("date", action="sum", sums=("n",))


def sites(weeks, count):
    index = pd.MultiIndex.from_product([days("2021-01-04", weeks, "7D"), [f"Site {n}" for n in range(count)]])
    frame = index.to_frame(index=False, name=["date", "site"])
    return frame.assign(n=np.random.default_rng(0).poisson(np.tile(np.linspace(30, 120, count), weeks)))


def summed(frame, site):
    return frame.groupby("date", as_index=False)["n"].sum().assign(site=site)


def respondents(seed, size=600):
    random = np.random.default_rng(seed)
    answers = {"year": random.integers(2010, 2013, size), "smoker": random.choice(["Yes", "No"], size)}
    return pd.DataFrame({"id": np.arange(size), **answers})


def shuffled(folder, *frames):
    return [csv(folder / f"{at}.csv", **frame.sample(frac=1, random_state=at)) for at, frame in enumerate(frames)]


def doubts(dataset):
    return [note.code for note in dataset.notes if note.confirmation]


@pytest.mark.parametrize("spell", [int, "R{}".format])
def test_a_shuffled_part_is_found_by_an_identifier_that_is_not_in_use(tmp_path, spell):
    frame = respondents(0).assign(id=lambda each: each["id"].map(spell))
    dataset = load(shuffled(tmp_path, frame[:400], frame[350:]), columns=["year", "smoker"])
    assert said(dataset, "overlap").startswith("50 rows")


def test_files_that_each_number_their_own_rows_do_not_overlap(tmp_path):
    assert not doubts(load(shuffled(tmp_path, respondents(0), respondents(1)), columns=["year", "smoker"]))


def test_a_few_rows_of_a_table_in_both_files(tmp_path):
    frame = sites(30, 4)
    dataset = load(shuffled(tmp_path, frame[:66], frame[60:]), columns=["date", "site", "n"])
    assert said(dataset, "overlap").startswith("6 rows")


def test_a_week_that_is_exported_again_with_new_figures_is_not_added_in(tmp_path):
    frame = sites(30, 4)
    files = shuffled(tmp_path, frame[:64], frame[60:].assign(n=frame["n"] + 1))
    assert doubts(load(files, ADD_UP, columns=["n"])) == ["doubled_labels"]
    assert not doubts(load(files, ResolveDoubled("date", ("site",)), ADD_UP, columns=["n"]))


@pytest.mark.parametrize(("weeks", "count", "parts"), [(30, 4, [0, 2]), (6, 9, [0, 1, 2, 3])])
def test_a_region_in_a_file_of_its_own(tmp_path, weeks, count, parts):
    frame = sites(weeks, count)
    north = summed(frame[frame["site"].isin([f"Site {n}" for n in parts])], "North")
    files = [csv(tmp_path / "sites.csv", **frame.sample(frac=1, random_state=0) if weeks > 6 else frame)]
    assert not doubts(load(files, ADD_UP, columns=["n"]))
    files.append(csv(tmp_path / "north.csv", **north))
    assert '"north.csv"' in said(load(files, ADD_UP, columns=["n"]), "total_rows")


def test_a_named_total_in_another_file_need_not_be_exact(tmp_path):
    frame = sites(30, 4)
    total = summed(frame, "All sites").assign(n=lambda each: each["n"] + np.arange(30) % 4)
    assert doubts(load(shuffled(tmp_path, frame, total), ADD_UP, columns=["n"])) == ["total_rows"]


def test_counted_weeks_are_dated_by_their_first_day_whatever_the_heading(tmp_path):
    log = csv(tmp_path / "log.csv", **{"Week ending": days("2021-01-10", 8, "7D") * 3})
    assert not load(log, CountRows("Week ending"), columns=["calls"]).dated_by_end("Week ending")


def with_region(frame, parts):
    return pd.concat([frame, summed(frame[frame["site"].isin([f"Site {n}" for n in parts])], "North")])


@pytest.mark.parametrize("apart", [False, True])
@pytest.mark.parametrize(
    ("weeks", "count", "parts"), [(5, 12, [0, 3, 7, 10]), (8, 20, range(0, 20, 2)), (40, 60, range(0, 60, 5))]
)
def test_a_region_of_scattered_sites_with_fewer_dates_than_sites(tmp_path, weeks, count, parts, apart):
    frame = with_region(sites(weeks, count), parts)
    files = shuffled(tmp_path, *(frame[:-weeks], frame[-weeks:]) if apart else [frame])
    assert "equal the sum of other rows" in said(load(files, ADD_UP, columns=["n"]), "total_rows")
    assert not doubts(load(shuffled(tmp_path, frame[:-weeks]), ADD_UP, columns=["n"]))


def test_a_region_where_zeros_are_left_out(tmp_path):
    frame = with_region(sites(12, 20).sample(frac=0.8, random_state=0), [1, 4, 9, 15])
    assert "total_rows" in doubts(load(shuffled(tmp_path, frame), ADD_UP, columns=["n"]))


def test_a_region_whose_file_has_only_the_last_dates(tmp_path):
    frame = with_region(sites(40, 8), [1, 4, 6])
    assert doubts(load(shuffled(tmp_path, frame[:-40], frame[-10:]), ADD_UP, columns=["n"])) == ["total_rows"]


@pytest.mark.parametrize("size", [3, 100, 5000])
def test_sites_that_move_in_step_are_not_taken_for_subtotals(size):
    for seed in range(8):
        random = np.random.default_rng(seed)
        means, weeks = size * random.lognormal(0, 0.7, 30), np.arange(8)
        plan = np.outer(random.integers(0, 9, 8) * 100.0, random.integers(1, 8, 30))
        for table in (random.poisson(means, (8, 30)), np.rint(np.outer(1.01**weeks, means)), plan):
            assert not subtotals(np.repeat(weeks, 30), [table.ravel()]).any()


def questionnaire(size, questions, seed=0):
    random = np.random.default_rng(seed)
    answers = {f"q{n}": random.choice(["a", "b", "c", "d"], size) for n in range(questions)}
    return respondents(seed, size).drop(columns="id").assign(**answers)


IN_USE = ["year", "smoker"]


@pytest.mark.parametrize(("questions", "shared"), [(28, 4), (12, 12), (12, 60)])
def test_a_few_shuffled_rows_with_no_identifier_are_found_by_columns_not_in_use(tmp_path, questions, shared):
    frame = questionnaire(1000, questions)
    files = shuffled(tmp_path, frame[:600], frame[600 - shared :])
    assert said(load(files, columns=IN_USE), "overlap").startswith(f"{shared} rows")
    assert len(load([replace(file, skip_copies=True) for file in files], columns=IN_USE)) == 1000


def test_each_exports_own_numbering_and_format_do_not_hide_shared_rows(tmp_path):
    frame = questionnaire(1000, 4).assign(weight=np.random.default_rng(1).integers(50, 300, 1000) / 2)
    first, second = (part.sample(frac=1, random_state=0).reset_index(drop=True) for part in (frame[:600], frame[570:]))
    first.to_csv(tmp_path / "a.csv", index_label="row", float_format="%.2f")
    second.reset_index(names="row").to_parquet(tmp_path / "b.parquet")
    files = [DataFile(str(tmp_path / name)) for name in ("a.csv", "b.parquet")]
    assert doubts(load(files, columns=IN_USE)) == ["overlap"]


def test_copies_among_many_chance_twins_stop_a_run_and_are_never_dropped(tmp_path):
    frame = questionnaire(1000, 5)
    files = [replace(file, skip_copies=True) for file in shuffled(tmp_path, frame[:600], frame[450:])]
    dataset = load(files, columns=IN_USE)
    assert "cannot be picked out" in said(dataset, "overlap")
    assert len(dataset) == 1150


@pytest.mark.parametrize("questions", [0, 3, 5, 6, 7, 8, 28])
def test_separate_samples_do_not_overlap_however_often_their_rows_repeat(tmp_path, questions):
    samples = [questionnaire(size, questions, seed) for seed, size in enumerate([60, 300, 300, 900, 900, 2500])]
    assert not doubts(load(shuffled(tmp_path, *samples), columns=IN_USE))


@pytest.mark.parametrize("order", [["date", "site", "n", "cost"], ["cost", "n", "site", "date"]])
def test_tables_whose_counts_and_costs_are_sometimes_equal_do_not_overlap(tmp_path, order):
    counts = [sites(50, 4).assign(n=np.random.default_rng(seed).poisson(3, 200)) for seed in range(3)]
    files = shuffled(tmp_path, *(each.assign(cost=2.5 * each["n"])[order] for each in counts))
    assert not doubts(load(files, columns=["date", "n"]))


def test_a_survey_of_counts_stops_on_a_region_that_only_an_unused_column_names(tmp_path):
    def analysis(frame):
        table = frame.assign(cases=frame["n"] // 5).sort_values(["date", "n"])
        return Analysis(
            data=Data((csv(tmp_path / "t.csv", **table),)), survey=Survey("cases", None, "date", totals="n")
        )

    with pytest.raises(InputError, match="equal the sum of other rows"):
        run(analysis(with_region(sites(8, 20), [0, 3, 7, 12])), Work())
    assert not doubts(run(analysis(sites(8, 20)), Work()).report)
