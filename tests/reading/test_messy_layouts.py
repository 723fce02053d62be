"""One simulated table, written in many messy layouts, comes back whole and counted once, at any size."""

import csv
import io

import numpy as np
import pandas as pd
import pytest

from engine.data.loading import prepare
from engine.data.totals import without_totals
from engine.recipe.data import Data, DataFile
from engine.work import Work
from tests.reading.writers import write_xlsx

HEADER = ["date", "site", "calls", "spend"]
SITES = ["Ash", "Elm", "Oak", "Québec", "Yew"]


def sums(rows):
    return [sum(row[2] for row in rows), round(sum(row[3] for row in rows), 2)]


def by_day(rows):
    return [rows[at : at + len(SITES)] for at in range(0, len(rows), len(SITES))]


def after_each_day(extra):
    return lambda rows: [row for day in by_day(rows) for row in (*day, *extra(day))]


def midway(*extra):
    return lambda rows: [*rows[: len(rows) // 10 * 6], *extra, *rows[len(rows) // 10 * 6 :]]


def regions(day):
    return [*day[:2], [day[0][0], "North", *sums(day[:2])], *day[2:], [day[0][0], "South", *sums(day[2:])]]


AMONG = {
    "nothing": list,
    "blank rows": after_each_day(lambda day: [[]]),
    "section title": midway(["Second half of the period"]),
    "repeated header": midway(HEADER),
    "named subtotals": after_each_day(lambda day: [["Day total", "", *sums(day)]]),
    "unnamed subtotals": after_each_day(lambda day: [["", "", *sums(day)]]),
    "dated subtotals": after_each_day(lambda day: [[day[0][0], "", *sums(day)]]),
    "all sites": after_each_day(lambda day: [[day[0][0], "All sites", *sums(day)]]),
    "a level with any name": lambda rows: [*([day[0][0], "Wessex", *sums(day)] for day in by_day(rows)), *rows],
    "regions": lambda rows: [row for day in by_day(rows) for row in regions(day)],
    "regions and their state": lambda rows: [
        row for day in by_day(rows) for row in ([day[0][0], "Wessex", *sums(day)], *regions(day))
    ],
}
ABOVE = [[], [["Monthly report"], []], [["Report", "Calls"], ["Exported", "2024-02-01"], []]]
BELOW = [
    lambda rows: [],
    lambda rows: [["Total", "", *sums(rows)]],
    lambda rows: [[], ["", "", *sums(rows)]],
    lambda rows: [[], ["", "Figures are provisional"], ["Source: simulated"]],
]


def table(random, size):
    days = np.datetime64("1995-01-13") + np.arange(size) // len(SITES)
    calls, spend = random.poisson(40, size).tolist(), random.gamma(2, 400, size).round(2).tolist()
    return [list(row) for row in zip(days.tolist(), SITES * (size // len(SITES)), calls, spend, strict=True)]


def write_text(path, rows, random):
    separator, date = random.choice(list(",;\t")), random.choice(["%Y-%m-%d", "%d/%m/%Y", "%d %b %Y"])
    marks = str.maketrans(".,", ",.") if separator == ";" else {}

    def spell(cell):
        if isinstance(cell, float):
            return f"{cell:,.2f}".translate(marks)
        return cell.strftime(date) if hasattr(cell, "year") else cell

    writer = csv.writer(text := io.StringIO(), delimiter=separator, lineterminator=random.choice(["\n", "\r\n"]))
    writer.writerows([spell(cell) for cell in row] for row in rows)
    path.write_bytes(text.getvalue().encode(random.choice(["utf-8-sig", "cp1252", "utf-16"])))
    return path


def check(folder, among, size, seed, workbook=False):
    random = np.random.default_rng([seed, list(AMONG).index(among)])
    rows = table(random, size)
    written = [*ABOVE[random.integers(3)], HEADER, *AMONG[among](rows), *BELOW[random.integers(4)](rows)]
    path = write_xlsx(folder / "t.xlsx", written) if workbook else write_text(folder / "t.csv", written, random)
    dataset = without_totals(prepare(Data((DataFile(str(path)),)), HEADER, Work()))
    for name, wanted in zip(HEADER, zip(*rows, strict=True), strict=True):
        wanted = pd.to_datetime(wanted) if name == "date" else wanted
        assert np.array_equal(np.asarray(dataset.variable(name).values)[dataset.keep], wanted), name


@pytest.mark.parametrize("among", AMONG)
def test_50_rows(tmp_path, among):
    for seed in range(10):
        check(tmp_path, among, 50, seed, workbook=seed > 7)


@pytest.mark.parametrize("among", AMONG)
def test_50_000_rows(tmp_path, among):
    check(tmp_path, among, 50_000, 0)
