"""Labels written once for a block of rows, and blanks that only look like them."""

import numpy as np
import pandas as pd
import pytest

from engine.reading.tables import read_table
from engine.recipe.reading import Reading
from engine.work import Work
from tests.reading.writers import write_xlsx

DAYS = [f"2024-01-{day:02}" for day in range(1, 7)]


def table(*labels):
    frame = pd.MultiIndex.from_product([values for _, values in labels], names=[name for name, _ in labels]).to_frame()
    return frame.reset_index(drop=True).assign(calls=np.random.default_rng(0).poisson(200, len(frame)))


def written_once(frame, *names):
    shown = frame.astype(object)
    for name in names:
        shown.loc[frame.duplicated(list(frame.columns[: frame.columns.get_loc(name) + 1])), name] = None
    return shown


LAYOUTS = {
    "dates": (table(("date", DAYS), ("site", ["North", "South", "East"])), ["date"]),
    "years": (table(("year", [2019, 2020]), ("month", range(1, 13))), ["year"]),
    "numbers": (table(("week", range(1, 7)), ("site", ["North", "South", "East"])), ["week"]),
    "words": (table(("site", ["North", "South"]), ("date", DAYS)), ["site"]),
    "two levels": (table(("year", [2019, 2020]), ("sex", ["F", "M"]), ("age", ["young", "old"])), ["year", "sex"]),
    "inner level": (table(("year", [2019, 2020]), ("sex", ["F", "M"]), ("age", ["young", "old"])), ["sex"]),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_row_gets_its_blocks_label(files, name):
    frame, once = LAYOUTS[name]
    shown = written_once(frame, *once)
    book = write_xlsx(files.folder / "pivot.xlsx", [list(shown), *shown.to_numpy().tolist()])
    for source in (shown.to_csv(index=False), book):
        assert files.values(source) == frame.to_dict("list")
        assert f'A blank in "{once[0]}" is read as the label above it.' in files.notes(source)


def test_the_labels_last_when_a_large_files_columns_are_read_one_by_one(files, as_if_large):
    frame = table(("year", range(1901, 2021)), ("month", range(1, 13)))
    path, work = files.write(written_once(frame, "year").to_csv(index=False)), Work()
    read_table(path, Reading(), ["calls"], work)
    assert read_table(path, Reading(), ["year"], work).columns["year"].values.tolist() == frame.year.tolist()


def test_a_total_among_a_blocks_rows_is_found(files):
    frame = table(("date", DAYS), ("site", ["North", "South", "Both"]))
    frame.loc[2::3, "calls"] = frame.calls[::3].to_numpy() + frame.calls[1::3].to_numpy()
    (totals,) = files.table(written_once(frame, "date").to_csv(index=False)).totals
    assert totals.labels == ("Both",) and totals.certain


@pytest.mark.parametrize("order", [["event", "date", "calls"], ["date", "event", "calls"]])
def test_an_events_name_stays_on_its_own_day(files, order):
    frame = table(("date", DAYS)).assign(event=["Launch", None, None, "Storm", None, None])
    assert files.values(frame[order].to_csv(index=False))["event"] == ["Launch", None, None, "Storm", None, None]


@pytest.mark.parametrize("values", [[2018, 2019, 2020], ["Cost", "Health", "Family", "Doctor", "Work", "Other"]])
def test_respondents_missing_answers_stay_missing(files, values):
    random = np.random.default_rng(1)
    first = [values[0], *(each if random.random() < 0.4 else None for each in random.choice(values, 299).tolist())]
    frame = pd.DataFrame({"first": pd.Series(first, dtype=object), "sex": random.choice(["F", "M"], 300), "smokes": 1})
    assert files.values(frame.to_csv(index=False))["first"] == first


def test_dates_above_calls_that_have_only_a_time_of_day(files):
    days = pd.date_range("2024-01-25", periods=20).strftime("%d/%m/%Y").repeat(np.arange(20) % 5 + 2)
    frame = pd.DataFrame({"date": days, "time": [f"{9 + at // 60}:{at % 60:02}" for at in range(len(days))], "n": 1})
    for order in (frame, frame[::-1]):
        read = files.values(written_once(order, "date").to_csv(index=False))
        assert read["date"] == files.values(order.to_csv(index=False))["date"]


SOME_RECORDS = {
    "an amount": lambda random: random.integers(1, 40, 300),
    "a year": lambda random: random.integers(1980, 2020, 300),
    "a date": lambda random: random.permutation(pd.date_range("2020-01-01", periods=300).strftime("%Y-%m-%d")),
    "a word": lambda random: random.choice(["Patch", "Gum", "Spray", "Tablet", "Lozenge", "Inhaler", "App"], 300),
}


@pytest.mark.parametrize("share", [0.2, 0.5, 0.7])
@pytest.mark.parametrize("levels", [2, 5, 60])
@pytest.mark.parametrize("name", SOME_RECORDS)
def test_what_only_some_respondents_have_stays_theirs(files, name, levels, share):
    random = np.random.default_rng(levels)
    first = pd.Series(SOME_RECORDS[name](random), dtype=object).where((random.random(300) < share) | (np.r_[:300] == 0))
    frame = pd.DataFrame({"first": first, "group": 18 + random.integers(levels, size=300), "smokes": 1})
    assert pd.isna(files.values(frame.to_csv(index=False))["first"]).tolist() == first.isna().tolist()


def test_ordered_dates_of_enrolment_beside_every_calls_own(files):
    calls = pd.date_range("2024-01-01", periods=60).strftime("%Y-%m-%d")
    frame = pd.DataFrame({"enrolled": calls.where(np.r_[:60] % 3 == 0), "called": calls, "secs": np.r_[:60] + 100})
    assert pd.isna(files.values(frame.to_csv(index=False))["enrolled"]).sum() == 40


def test_no_label_is_carried_down_when_every_row_is_taken_as_it_is(files):
    text = written_once(LAYOUTS["words"][0], "site").to_csv(index=False)
    assert files.values(text, end="last_row")["site"].count(None) == 10


def test_a_later_title_alone_is_asked_about_but_sections_are_not(files):
    first, second = ("".join(f"{day},{calls + at}\n" for at, day in enumerate(DAYS)) for calls in (50, 80))

    def asked(text, **reading):
        return [note.code for note in files.table("date,calls\n" + text, **reading).notes if note.confirmation]

    assert asked(f"{first}\nWeb enrolments\n{second}") == ["titled_rows"]
    assert not asked(f"{first}\nWeb enrolments\n{second}", end="blank_row")
    assert not asked(f"North\n{first}\nSouth\n{second}")
    assert not asked(f"{first}\nNote: the lines were down\n{second}")


def test_numbered_footnotes_and_a_heading_that_starts_like_a_remark(files):
    text = "End of week,calls\n" + "".join(f"{day},{50 + at}\n" for at, day in enumerate(DAYS))
    assert files.values(text + "\n1,Method changed\n2,Provisional\n") == {
        "End of week": DAYS,
        "calls": [*range(50, 56)],
    }
