"""The two jobs that Driftline is for, from messy simulated files to a fitted model, by clicks alone."""

from itertools import chain

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.special import expit

from engine.data.loading import load_dataset
from engine.work import Work
from tests.gui.preparing.hands import InDialog, cells, page_says, select, select_last, step_on, tick, write
from tests.gui.user import wait_until

YEARS = (2019, 2020, 2021, 2022)
EFFECT = 0.5  # Extra calls for each rating point.


def survey_year(year, rows=3000):
    """Men's odds of smoking are twice women's. 2 is a smoker and 9 no answer; an age of 999 is a refusal."""
    rng = np.random.default_rng(year)
    sex = rng.integers(1, 3, rows)
    smokes = rng.random(rows) < expit(-1.6 + np.log(2) * (sex == 1) - 0.1 * (year - YEARS[0]))
    return pd.DataFrame(
        {
            "_STATE": rng.choice([29, 17], rows, p=[0.8, 0.2]),
            "_RFSMOK3": np.where(rng.random(rows) < 0.04, 9, 1 + smokes),
            "AGE": np.where(rng.random(rows) < 0.02, 999, rng.integers(18, 86, rows)),
            "SEX": sex,
            "_LLCPWT": rng.uniform(50, 900, rows).round(2),
            "_STSTR": rng.integers(101, 107, rows),
            "_PSU": np.arange(rows),
        }
    )


def run(user):
    user.wait()
    user.click("Run")
    return user.results()


def test_who_is_being_left_behind(user, tmp_path):
    years = {year: survey_year(year) for year in YEARS}
    paths = [tmp_path / f"LLCP{year}.csv" for year in YEARS]
    years[2019].to_csv(paths[0], index=False)
    years[2020].to_csv(paths[1], index=False, sep=";", decimal=",")
    years[2021].rename(columns=str.lower).to_csv(paths[2], index=False, encoding="utf-16")
    last = years[2022].rename(columns={"SEX": "SEXVAR"})
    last.assign(_RFSMOK3=last._RFSMOK3.replace({1: 2, 2: 1})).to_csv(paths[3], index=False)

    with user.answering(paths[:3], "wizard"):
        user.click("Who is being left behind? Choose my data…")
    dialog = InDialog(user)
    assert [year for _, year in cells(dialog.control("Years"))] == ["2019", "2020", "2021"]
    dialog.confirm()
    user.click("Next")
    user.wait()

    dialog = step_on(user, "_STATE", "Keep some rows")
    tick(dialog.control("Condition: 1: values"), "29", "Keep")
    dialog.confirm()

    dialog = step_on(user, "_RFSMOK3", "Define an outcome")
    dialog.type("New column", "smoker")
    tick(dialog.control("Condition: 1: values"), "2", "Yes")
    assert 'Say how "1" and "9"' in dialog.says()
    tick(dialog.control("Condition: 1: values"), "1", "No")
    tick(dialog.control("Condition: 1: values"), "9", "Unknown")
    dialog.confirm()

    dialog = step_on(user, "AGE", "Cut numbers into bands")
    dialog.type("Bands start at", "45, 65")
    assert "999, which may mean missing" in dialog.says()
    dialog.confirm()
    dialog = step_on(user, "AGE", "Mark missing codes")
    tick(dialog.control("Codes"), "999", "Missing")
    dialog.confirm()

    dialog = step_on(user, "SEX", "Label or merge codes")
    write(dialog.control("Codes"), "1", "Label", "Men")
    write(dialog.control("Codes"), "2", "Label", "Women")
    dialog.confirm()

    user.click("1  Data")
    with user.answering(paths[3], "wizard"):
        user.click("Add next year's file…")
    dialog = InDialog(user)
    assert 'no "SEX"' in dialog.says()
    select(dialog.control("Columns"), "SEX")
    dialog.choose("Its name in this file", "SEXVAR")
    assert ["_RFSMOK3", "Very different shares"] in cells(dialog.control("Columns"))
    select(dialog.control("Columns"), "_RFSMOK3")
    write(dialog.control("Codes"), "1", "Stands for", "2")
    write(dialog.control("Codes"), "2", "Stands for", "1")
    assert not dialog.says()
    dialog.confirm()

    user.click("3  Model")
    user.wait()
    user.choose("Outcome", "smoker")
    user.choose("Value that counts as yes", "Yes")
    user.choose("Time", "survey_year")
    for factor in {"SEX", "AGE group"} - set(user.window.document.analysis.survey.factors):
        user.choose("Groups to compare: add", factor)
    report = run(user).report

    everyone = pd.concat(years, names=["year"]).query("_STATE == 29 and _RFSMOK3 != 9")
    published = everyone.groupby("year").apply(lambda rows: np.average(rows._RFSMOK3 == 2, weights=rows._LLCPWT))
    np.testing.assert_allclose(report.table("direct").where(variable="All")["estimate"], published)
    assert report.table("fit")["rows_used"][0] == (everyone.AGE != 999).sum()
    (sex,) = report.table("effects").where(variable="SEX").rows()
    assert abs(sex["estimate"] - np.log(2) * (1 if sex["level"] == "Men" else -1)) < 3 * sex["se"]


def write_calls(path, calls):
    """A sheet a month, each with title rows and a total. Two dates are doubled, and three are missing."""
    calls = calls.drop(calls.index[[40, 41, 200]])
    book = openpyxl.Workbook()
    book.remove(book.active)
    for month, days in calls.groupby(calls.index.to_period("M")):
        sheet = book.create_sheet(month.strftime("%b %Y"))
        for row in (["Quitline call report (simulated)"], [f"Month: {sheet.title}"], [], ["Date", "Calls"]):
            sheet.append(row)
        for day, count in days.items():
            if day in calls.index[[100, 300]]:
                sheet.append([day.date(), 1])
            sheet.append([day.date(), count])
        sheet.append(["Total", sum(row[1].value for row in sheet.iter_rows(min_row=5))])
    book.save(path)


def write_media(path, points):
    """Weeks across the columns, blank when off air."""
    book = openpyxl.Workbook()
    book.active.append(["Media plan (simulated)"])
    book.active.append([])
    book.active.append(["Channel", *(f"w/c {week:%d %b %Y}" for week in points.index)])
    for channel in points:
        book.active.append([channel, *(each or None for each in points[channel])])
    book.save(path)


def test_did_the_campaign_work(user, tmp_path):
    rng = np.random.default_rng(7)
    weeks = pd.date_range("2023-01-02", periods=78, freq="7D")
    on_air = np.column_stack([np.arange(78) % 7 < 3, np.arange(78) % 5 == 1])
    points = pd.DataFrame(on_air * rng.integers(200, 500, (78, 2)), weeks, ["TV", "Radio"])
    days = pd.date_range(weeks[0], periods=7 * 78)
    calls = pd.Series(rng.poisson(90 + EFFECT * np.repeat(points.TV.to_numpy(), 7) / 7), days)
    write_calls(tmp_path / "calls.xlsx", calls)
    write_media(tmp_path / "media.xlsx", points)

    with user.answering(tmp_path / "calls.xlsx"):
        user.click("Did the campaign work? Choose my data…")
    user.wait()
    with user.answering("wizard"):
        user.wait()
    wait_until(lambda: user.window.document.analysis.data.files)
    with user.answering(tmp_path / "media.xlsx", "wizard"):
        user.click("Join media figures…")
    dialog = InDialog(user)
    assert "more than one row for" in dialog.says()
    dialog.choose("Doubled dates in the calls", "Keep the last")
    assert f'"TV" totals {points.TV.sum():,} in' in dialog.says()
    assert f"and {points.TV.sum():,} after joining" in dialog.says()
    dialog.confirm()
    assert "do not cover all of the weeks of 2023-02-06 and 2023-07-17" in page_says(user)

    user.click("3  Model")
    user.wait()
    user.choose("Count", "Calls")
    for channel in {"TV", "Radio"} - set(user.window.document.analysis.counts.exposures):
        user.choose("Campaign activity: add", channel)
    impact = run(user).report.table("impact")
    extra = impact.where(exposure="TV")["extra"][0]
    assert extra == pytest.approx(EFFECT * points.TV.sum(), rel=0.15)
    assert abs(impact.where(exposure="Radio")["extra"][0]) < 0.1 * extra

    # The agency's corrected figures double the rating points, and so halve the calls for each.
    write_media(tmp_path / "media, corrected.xlsx", 2 * points)
    with user.answering("Save", tmp_path / "campaign.driftline"):
        user.click("‹ Start")
    user.click("campaign")
    assert user.results().report.table("impact").where(exposure="TV")["extra"][0] == extra
    user.click("1  Data")
    select_last(user.control("Files"))
    with user.answering(tmp_path / "media, corrected.xlsx"):
        user.click("Replace…")
    assert f'"TV" totals {2 * points.TV.sum():,} in' in page_says(user)
    user.click("3  Model")
    assert run(user).report.table("impact").where(exposure="TV")["extra"][0] == pytest.approx(extra, rel=0.02)


def write_flowchart(path, points):
    """Market, channel and metric down the rows, each market named once, with a total for each month."""
    book = openpyxl.Workbook()
    months = points.groupby(points.index.to_period("M"))
    weeks = [[*(week.date() for week in part.index), f"{month.strftime('%b %Y')}"] for month, part in months]
    book.active.append(["Market", "Channel", "Metric", *chain(*weeks)])
    for market in points:
        figures = np.concatenate([[*part[market], part[market].sum()] for _, part in months]).tolist()
        book.active.append([f"{market} DMA", "TV", "GRPs", *(each or None for each in figures)])
        book.active.append([None, "TV", "Spend", *(50 * each or None for each in figures)])
    book.save(path)


def test_a_call_log_and_a_flowchart_become_a_series_for_each_market(user, tmp_path):
    rng = np.random.default_rng(3)
    weeks = pd.date_range("2024-01-07", periods=20, freq="7D")
    points = pd.DataFrame((rng.random((20, 2)) < 0.5) * rng.integers(100, 400, (20, 2)), weeks, ["North", "South"])
    times = weeks[0] + pd.to_timedelta(np.sort(rng.integers(0, 140 * 1440, 5000)), "min")
    log = pd.DataFrame({"Call ID": range(5000), "Start": times, "Area": rng.choice(["North", "South", "Isle"], 5000)})
    log[log.Start < weeks[16]].to_csv(tmp_path / "log.csv", index=False)
    log[log.Start >= weeks[16]].to_csv(tmp_path / "log, later.csv", index=False)
    write_flowchart(tmp_path / "plan.xlsx", points)

    with user.answering(tmp_path / "log.csv", "wizard"):
        user.click("Did the campaign work? Choose my data…")
    wait_until(lambda: user.window.document.analysis.data.files)
    user.wait()
    assert user.control("Count the calls…")
    with user.answering(tmp_path / "plan.xlsx", "wizard"):
        user.click("Join media figures…")
    InDialog(user).confirm()
    with user.answering(tmp_path / "log, later.csv"):
        user.click("Add files…")
    wait_until(lambda: len(user.window.document.analysis.data.files) == 2)
    user.click("3  Model")
    user.wait()

    analysis = user.window.document.analysis
    assert (analysis.counts.count, analysis.counts.spend) == ("calls", {"TV GRPs": "TV Spend"})
    series = load_dataset(analysis.data, ["Area", "calls", "TV GRPs", "TV Spend"], Work())
    frame = pd.DataFrame({name: variable.values for name, variable in series.variables.items()})
    totals = frame.groupby("Area", observed=True)[["calls", "TV GRPs", "TV Spend"]].sum()
    assert totals["calls"].to_dict() == log.Area.value_counts().to_dict()
    assert totals["TV GRPs"].to_dict() == {"Isle": 0, **points.sum()}
    assert totals["TV Spend"].sum() == 50 * points.sum().sum()
    assert not frame.isna().any(axis=None)
