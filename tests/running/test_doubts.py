"""Where a default run would go on to a wrong number, it stops. Ordinary data do not stop it."""

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

from engine.common.problems import InputError
from engine.data.loading import load_dataset
from engine.recipe.analysis import Analysis, Outcome, Repeat
from engine.recipe.counts import Counts
from engine.recipe.data import Data, DataFile
from engine.recipe.steps import (
    BLANK,
    Bands,
    CountRows,
    DefineOutcome,
    Filter,
    OneOf,
    Recode,
    ResolveDoubled,
    SumPeriods,
    Threshold,
)
from engine.recipe.survey import AgeStandard, Factor, Survey
from engine.running.doubts import role_notes
from engine.running.run import run
from engine.survey.inputs.age_standard import standard_shares
from engine.work import Work

CALLS = Counts("calls", "date", ("tv",), bootstrap=0)
SMOKING = Survey("smoker", "Current", "year", {"sex": Factor()}, varying=())


def series(seed=0, days=150, mean=80):
    rng = np.random.default_rng(seed)
    tv = np.round(rng.lognormal(4, 1.2, days), 1) * (np.arange(days) // 14 % 2)
    return pd.DataFrame({"date": pd.date_range("2023-01-02", periods=days), "calls": rng.poisson(mean, days), "tv": tv})


def people(seed=0, rows=900, answers=("Current", "Never")):
    rng = np.random.default_rng(seed)
    columns = {"year": range(2015, 2019), "sex": ("F", "M"), "smoker": answers, "age": range(18, 86)}
    return pd.DataFrame({name: rng.choice(values, rows) for name, values in columns.items()})


def log(seed=0, rows=3000):
    minutes = np.sort(np.random.default_rng(seed).integers(0, 90 * 1440, rows))
    return pd.DataFrame({"date": pd.Timestamp("2023-01-02") + pd.to_timedelta(minutes, "min")})


@pytest.fixture
def analysis_of(tmp_path):
    def build(*frames, steps=(), **settings):
        for number, frame in enumerate(frames):
            frame.to_csv(tmp_path / f"{number}.csv", index=False)
        files = tuple(DataFile(str(tmp_path / f"{number}.csv")) for number in range(len(frames)))
        return Analysis(data=Data(files, steps=steps), **settings)

    return build


def doubts(analysis):
    dataset = load_dataset(analysis.data, analysis.columns(), Work())
    return {note.code: note.message for note in (*dataset.notes, *role_notes(analysis, dataset)) if note.confirmation}


def stop(analysis):
    with pytest.raises(InputError) as caught:
        run(analysis, Work())
    return caught.value.note


@pytest.mark.parametrize(("column", "code"), [("tv", 9999), ("tv", -99), ("calls", 999), ("calls", 99999)])
@pytest.mark.parametrize("steps", [(), (SumPeriods("date", sums=("calls", "tv")),)])
def test_one_code_in_a_series_is_named(analysis_of, column, code, steps):
    frame = series()
    frame.loc[20, column] = code
    assert "in row 22 of" in doubts(analysis_of(frame, steps=steps, counts=CALLS))["suspect_codes"]


@pytest.mark.parametrize(("months", "every", "name"), [(18, 12, "calls"), (15, 3, "calls"), (7, 3, "Calls QTD")])
def test_a_short_running_total_that_starts_again(analysis_of, months, every, name):
    frame = series(days=months).assign(date=pd.date_range("2020-07-01", periods=months, freq="MS"))
    assert not doubts(analysis_of(frame, counts=Counts("calls", "date")))
    frame[name] = frame.pop("calls").groupby(frame.index // every).cumsum()
    assert "running_total" in doubts(analysis_of(frame, counts=Counts(name, "date")))


def test_a_season_that_climbs_is_no_running_total(analysis_of):
    frame = series(days=40).assign(calls=lambda d: 10 * d.calls + 400 * (d.index % 4 + 2))
    assert not doubts(analysis_of(frame, counts=Counts("calls", "date")))


@pytest.mark.parametrize(("codes", "stops"), [([555], True), ([555, 666], True), ([995], True), ([200], False)])
def test_a_shared_value_far_beyond_the_rest_unless_it_is_round(analysis_of, codes, stops):
    frame = people().assign(cigarettes=lambda d: (d.age - 17).mask(d.index < 12, np.resize(codes, len(d))))
    assert bool(doubts(analysis_of(frame, survey=Survey("cigarettes", None, "year", measure="mean")))) == stops


def test_a_code_beside_ticks_and_blanks_is_not_taken_for_no(analysis_of):
    ticked = analysis_of(people(answers=("1", "", "", "9")), survey=Survey("smoker", 1, "year"))
    assert stop(ticked).code == "unsettled_values"
    assert "If a blank means no" in stop(ticked).message
    labelled = replace(ticked.data, steps=(Recode("smoker", labels={"1": "1", BLANK: "0", "9": None}),))
    assert run(replace(ticked, data=labelled), Work()).report.findings


@pytest.mark.parametrize(("weight", "again"), [(None, slice(None)), ("weight", slice(200, 400))])
def test_respondents_pasted_twice_but_not_couples_who_answer_alike(analysis_of, weight, again):
    frame = people().sort_values("year").assign(id=np.arange(900) + 100, weight=np.linspace(1, 3, 900).round(4))
    survey = replace(SMOKING, weight=weight)
    assert stop(analysis_of(pd.concat([frame, frame[again]]), survey=survey)).code == "copied_records"
    partners = frame[again].assign(id=lambda d: d.id + 5000)
    assert run(analysis_of(pd.concat([frame, partners]), survey=survey), Work()).report.findings


def counted_people():
    cells = pd.MultiIndex.from_product([range(2015, 2021), [1, 2]], names=["year", "sex"]).to_frame(index=False)
    rng = np.random.default_rng(0)
    return cells.assign(smokers=rng.poisson(180, 12), n=rng.poisson(900, 12))


@pytest.mark.parametrize(
    ("more", "code"),
    [
        (
            lambda d: (
                d.groupby("year", as_index=False)
                .sum()
                .assign(sex=9, n=lambda e: e.n + e.year % 5 + 8)
                .eval("smokers = smokers + 2")
            ),
            "total_rows",
        ),
        (lambda d: d.groupby("sex", as_index=False).sum().assign(year="2015-2020"), "pooled_times"),
        (lambda d: d, "doubled_labels"),
    ],
)
def test_rows_of_a_table_of_counts_that_hold_the_same_people_again(analysis_of, more, code):
    frame, survey = counted_people(), Survey("smokers", None, "year", totals="n")
    assert run(analysis_of(frame, survey=survey), Work()).report.findings
    assert stop(analysis_of(pd.concat([frame, more(frame)]), survey=survey)).code == code


def test_spikes_heavy_tails_sparse_counts_and_growth_are_not_doubted(analysis_of):
    frames = [series(seed, mean=mean) for seed in range(15) for mean in (0.7, 3, 70)]
    frames.append(series().assign(calls=lambda d: d.calls.mask(d.index == 9, 1809)))
    frames.append(series().assign(calls=lambda d: d.calls + 5 * d.index))
    assert not any(doubts(analysis_of(frame, counts=CALLS)) for frame in frames)


def test_a_code_under_a_band_stops_but_not_once_a_filter_leaves_it_out(analysis_of):
    frame, bands = people().assign(age=lambda d: d.age.mask(d.index < 9, 99)), Bands("age", cuts=(45,))
    survey = replace(SMOKING, factors={"age": Factor()})
    assert "suspect_codes" in doubts(analysis_of(frame, steps=(bands,), survey=survey))
    assert not doubts(analysis_of(frame, steps=(Filter((Threshold("age", "<", 99),)), bands), survey=survey))


@pytest.mark.parametrize("restart", ["Y", "M"])
def test_a_running_total_stops(analysis_of, restart):
    frame = series().assign(calls=lambda d: d.calls.groupby(d.date.dt.to_period(restart)).cumsum())
    assert stop(analysis_of(frame, counts=CALLS)).code == "running_total"


@pytest.mark.parametrize("typo", ["1823-01-05", "2022-01-05", "2032-02-01"])
def test_a_mistyped_year_in_a_log_is_named(analysis_of, typo):
    frame = log().assign(date=lambda d: d.date.mask(d.index == 7, pd.Timestamp(typo)))
    note = stop(analysis_of(frame, steps=(CountRows("date", period="day"),), counts=Counts("calls", "date")))
    assert note.message.startswith(f"{typo}, in row 9 of")


@pytest.mark.parametrize(
    "split",
    [
        lambda d: (d[:400], d),
        lambda d: (d[:500], d[440:]),
        lambda d: (d[440:], d[:500]),
        lambda d: (d[d.sex == "F"], d, d[d.sex == "M"]),
        lambda d: (d[d.year < 2018], d[d.year > 2016].sample(frac=1, random_state=1)),
    ],
)
def test_rows_in_two_files_stop_or_count_once(analysis_of, split):
    analysis = analysis_of(*split(people()), survey=SMOKING)
    assert stop(analysis).code == "overlap"
    once = replace(analysis, data=analysis.data.with_each_file(lambda file: replace(file, skip_copies=True)))
    assert run(once, Work()).report.table("fit")["rows_used"][0] == 900


def test_one_sites_log_beside_the_whole_log_stops_but_another_sites_does_not(analysis_of):
    settings = {"steps": (CountRows("date"),), "counts": Counts("calls", "date")}
    assert "overlap" in doubts(analysis_of(log()[::3], log(), **settings))
    assert not doubts(analysis_of(log(1, 1000), log(2, 90_000), **settings))


def test_logs_that_share_some_calls_stop_in_any_order(analysis_of):
    calls = log().sample(frac=1, random_state=1)
    analysis = analysis_of(calls[:1700], calls[1400:][::-1], steps=(CountRows("date"),), counts=Counts("calls", "date"))
    assert "overlap" in doubts(analysis)


@pytest.mark.parametrize("mean", [0.05, 4, 80])
def test_sites_with_the_same_count_on_some_days_do_not_overlap(analysis_of, mean):
    sites = [series().assign(calls=series(seed, mean=mean).calls) for seed in range(3)]
    assert "overlap" not in doubts(analysis_of(*sites, counts=CALLS))


def test_a_day_in_two_logs_of_dates_alone_stops(analysis_of):
    calls = log().assign(date=lambda d: d.date.dt.date.astype(str))
    parts = calls[calls.date <= "2023-01-31"], calls[calls.date >= "2023-01-31"]
    assert "overlap" in doubts(analysis_of(*parts, steps=(CountRows("date"),), counts=Counts("calls", "date")))


@pytest.mark.parametrize("order", [[], ["year", "sex", "smoker"]])
def test_different_samples_with_the_same_answers_do_not_overlap(analysis_of, order):
    assert not doubts(analysis_of(*(people(seed).sort_values(order) for seed in range(12)), survey=SMOKING))


def test_a_file_of_totals_is_not_added_to_its_parts(analysis_of):
    sites = [series().assign(calls=series(seed, mean=4).calls) for seed in range(3)]
    everyone = series().assign(calls=sum(site.calls for site in sites))
    steps = (ResolveDoubled("date", action="sum", sums=("calls",)),)
    assert 'of "3.csv"' in doubts(analysis_of(*sites, everyone, steps=steps, counts=CALLS))["total_rows"]
    assert not doubts(analysis_of(*sites, steps=steps, counts=CALLS))
    both = (ResolveDoubled("date", action="sum", sums=("calls", "tv")),)
    assert '"tv" is the same' in doubts(analysis_of(*sites, steps=both, counts=CALLS))["doubled_copies"]


def test_a_regions_file_is_not_added_to_those_of_its_sites(analysis_of):
    sites = [series(seed, mean=mean) for seed, mean in enumerate([4, 30, 9, 12, 60])]
    north = series().assign(calls=sites[0].calls + sites[3].calls)[20:]
    settings = {"steps": (ResolveDoubled("date", action="sum", sums=("calls",)),), "counts": Counts("calls", "date")}
    assert 'of "1.csv" equal' in doubts(analysis_of(sites[0], north, *sites[1:], **settings))["total_rows"]
    assert "total_rows" in doubts(analysis_of(pd.concat(sites), north, **settings))
    assert not doubts(analysis_of(*sites, **settings))


def test_a_file_for_persons_is_not_added_to_those_for_each_sex(analysis_of):
    def table(frame, sex):
        counts = (
            frame.assign(cases=frame.smoker == "Current")
            .groupby(["year", frame.age > 50])
            .cases.agg(cases="sum", n="size")
        )
        return counts.reset_index().assign(sex=sex)

    frame, survey = people(), Survey("cases", None, "year", {"sex": Factor()}, totals="n")
    sexes = [table(part, sex) for sex, part in frame.groupby("sex")]
    assert "total_rows" in doubts(analysis_of(*sexes, table(frame, "Persons"), survey=survey))
    assert not doubts(analysis_of(*sexes, survey=survey))


def test_keeping_the_last_row_does_not_pass_one_market_off_as_the_whole(analysis_of):
    steps = (ResolveDoubled("date"),)
    assert "doubled_groups" in doubts(analysis_of(series(0), series(1)[-10:], steps=steps, counts=CALLS))
    assert not doubts(analysis_of(series(0), series(1).iloc[[5, 60]], steps=steps, counts=CALLS))
    assert not doubts(analysis_of(series(0)[:100], series(0)[70:], steps=steps, counts=CALLS))


def test_a_column_that_sums_the_channels_is_not_one_more(analysis_of):
    frame = series().assign(radio=series(1).tv, both=lambda d: d.tv + d.radio)
    assert "total_column" in doubts(analysis_of(frame, counts=replace(CALLS, exposures=("tv", "radio", "both"))))


def test_each_value_of_an_outcome_counts_as_the_user_says(analysis_of):
    frame = people(answers=("Current", "Some days", "Never", "Blanked out"))
    note = stop(analysis_of(frame, survey=SMOKING))
    assert f'"Blanked out" ({(frame.smoker == "Blanked out").sum()} rows)' in note.message
    answers = {"some days": "yes", "Never": "no"}
    assert stop(analysis_of(frame, survey=replace(SMOKING, answers=answers))).code == "unsettled_values"
    settled = replace(SMOKING, answers=answers | {"Blanked out": "missing"})
    direct = run(analysis_of(frame, survey=settled), Work()).report.table("direct").where(variable="All")
    known = frame[frame.smoker != "Blanked out"]
    np.testing.assert_allclose(direct["estimate"], (known.smoker != "Never").groupby(known.year).mean())


def test_an_unsettled_value_stops_a_repeat_and_a_derived_outcome_too(analysis_of):
    frame = people().assign(vapes=people(1, answers=("Daily", "Never", "Blanked out")).smoker)
    repeat = Repeat(outcomes=(Outcome("vapes", "Daily"),))
    assert stop(analysis_of(frame, survey=SMOKING, repeat=repeat)).setting == "repeat.outcomes"
    steps, survey = (DefineOutcome((OneOf("vapes", ("Daily",)),)),), replace(SMOKING, outcome="outcome", event="Yes")
    assert stop(analysis_of(frame, steps=steps, survey=survey)).code == "unsettled_values"


@pytest.mark.parametrize("labels", [("< 1 year", "1-14"), ("Under 1", "1-14"), ("0", "1-14"), ("≤0", "1 to 14")])
def test_the_youngest_age_group_starts_at_birth(labels):
    shares = standard_shares(AgeStandard("age"), [*labels, "15+"])
    np.testing.assert_allclose(shares[:2], [0.013818, 0.200882], atol=1e-5)  # The published US 2000 weights.


@pytest.mark.parametrize("steps", [(), (ResolveDoubled("date", action="sum", sums=("calls", "tv")),)])
def test_many_rows_without_a_date_but_not_a_few(analysis_of, steps):
    frame = series()
    for every, stops in ((3, True), (50, False)):
        undated = frame.assign(date=frame.date.mask(frame.index % every == 0))
        assert ("undated_rows" in doubts(analysis_of(undated, steps=steps, counts=CALLS))) == stops


def test_counts_whose_point_may_mark_thousands(analysis_of):
    frame = series(mean=1500)
    written = (frame.calls / 1000).map("{:.3f}".format)
    assert stop(analysis_of(frame.assign(calls=written), counts=CALLS)).code == "thousands"
    rates = run(analysis_of(frame.assign(calls=frame.calls / 7), counts=CALLS), Work())
    assert "fractional_counts" in [note.code for note in rates.report.notes]
