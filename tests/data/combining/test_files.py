import hashlib
from datetime import date

import openpyxl
import pandas as pd
import pyreadstat
import pytest
from msgspec.structs import replace

from engine.common.problems import InputError
from engine.data.combining import files as files_module
from engine.data.loading import load_dataset
from engine.data.profiling.review import files_for, propose_across
from engine.recipe.analysis import Analysis
from engine.recipe.data import Across, Data, DataFile, Join
from engine.recipe.reading import Reading
from engine.recipe.steps import Bands, Filter, OneOf, Recode
from engine.recipe.storage import load_analysis, save_analysis
from engine.work import Work
from tests.data.preparing import csv, dates, figures, levels, load, refusal, said


def test_files_stack_with_their_own_names_codes_and_years(tmp_path):
    first = csv(tmp_path / "a.csv", {"year": 2021}, SEX=[1, 2], vape=[1, 4])
    settings = {"year": 2022, "rename": {"SEXVAR": "SEX"}, "recode": {"vape": {"1": "4", "2": "1", "9": None}}}
    second = csv(tmp_path / "b.csv", settings, Vape=[1, 2, 9], SEXVAR=[2, 2, 1], SEX=[5, 5, 5])
    dataset = load([first, second], columns=["sex", "vape", "survey_year"])
    assert figures(dataset, "SEX") == [1, 2, 2, 2, 1]
    assert figures(dataset, "vape") == [1, 4, 4, 1, None]
    assert figures(dataset, "survey_year") == [2021] * 2 + [2022] * 3
    assert dataset.describe_rows([0, 3, 4]) == 'row 2 of "a.csv"; rows 3 and 4 of "b.csv"'


def test_numbers_text_blanks_and_other_cases_stack_rightly(tmp_path):
    first = csv(tmp_path / "a.csv", code=[1.0, 2.0], word=["Yes", "No"], size=[None, None])
    second = csv(tmp_path / "b.csv", code=["01", "Refused"], word=["YES ", "no"], size=[3, 4])
    dataset = load([first, second], columns=["code", "word", "size"])
    assert levels(dataset, "code") == ["1", "2", "1", "Refused"]
    assert levels(dataset, "word") == ["Yes", "No", "Yes", "No"]
    assert figures(dataset, "size") == [None, None, 3, 4]
    assert '"b.csv", "code" has "Refused"' in said(dataset, "new_codes")


def test_labelled_files_stack_by_meaning(tmp_path):
    for name, labels in (("a", {1: "Daily", 2: "Never"}), ("b", {1: "Never", 2: "Daily"})):
        frame = pd.DataFrame({"vape": [1.0, 2.0, 2.0]})
        pyreadstat.write_sav(frame, tmp_path / f"{name}.sav", variable_value_labels={"vape": labels})
    first, second = (DataFile(str(tmp_path / f"{name}.sav")) for name in "ab")
    assert levels(load([first, second], columns=["vape"]), "vape") == [
        "Daily",
        "Never",
        "Never",
        "Never",
        "Daily",
        "Daily",
    ]
    mixed = load([first, csv(tmp_path / "c.csv", vape=["never", "1"], id=[1, 2])], columns=["vape"])
    assert levels(mixed, "vape") == ["Daily", "Never", "Never", "Never", "Daily"]
    assert mixed.find_level("vape", 2, "") == "Never"


def test_a_column_gone_from_one_file_stops_the_run_until_confirmed(tmp_path):
    first, second = csv(tmp_path / "a.csv", x=[1], y=[2]), csv(tmp_path / "b.csv", x=[3], z=[0])
    note = refusal([first, second], columns=["x", "y"])
    assert '"b.csv" has no column "y"' in note.message
    assert note.setting == "data.files.1"
    assert figures(load([first, replace(second, absent=("y",))], columns=["x", "y"]), "y") == [2, None]
    assert 'no column "yy"' in refusal([first], columns=["yy"]).message


def test_only_the_columns_that_the_model_derives_from_are_read_and_only_once(tmp_path, monkeypatch):
    asked, read_table = [], files_module.read_table

    def spy(path, reading, columns, *others, **settings):
        asked.append(set(columns))
        return read_table(path, reading, columns, *others, **settings)

    monkeypatch.setattr(files_module, "read_table", spy)
    file = csv(tmp_path / "a.csv", age=[20, 70], state=[1, 2], sex=[1, 2], other=[0, 0])
    steps = (Bands("age", "band", (50,)), Recode("sex", labels={"1": "M", "2": "F"}), Filter((OneOf("state", (1,)),)))
    work = Work()
    assert load_dataset(Data((file,), steps=steps), ["band"], work) is load_dataset(
        Data((file,), steps=steps), ["band"], work
    )
    assert asked == [{"age", "state"}]


def test_a_changed_a_moved_and_a_repeated_file_are_noticed(tmp_path):
    path, work = tmp_path / "a.csv", Work()
    file = csv(path, x=[1, 2])
    data = Data((replace(file, sha256=hashlib.sha256(path.read_bytes()).hexdigest()),))
    before = load_dataset(data, ["x"], work)
    assert not said(before, "file_changed")
    csv(path, x=[1, 2, 3])
    after = load_dataset(data, ["x"], work)
    assert (len(after), after.key != before.key) == (3, True)
    assert '"a.csv" has changed' in said(after, "file_changed")
    assert "more than once" in said(load([file, csv(tmp_path / "copy.csv", x=[1, 2, 3])], columns=["x"]), "overlap")
    path.unlink()
    assert refusal(file, columns=["x"]).code == "file_missing"


def workbook(path, *months):
    book = openpyxl.Workbook()
    book.active.title = "Notes"
    book.active.append(["Simulated calls"])
    for number, month in enumerate(months, 1):
        sheet = book.create_sheet(month)
        for row in (["date", "calls"], [f"2024-0{number}-01", number], [f"2024-0{number}-02", number]):
            sheet.append(row)
    book.save(path)


def chosen(path, *sheets):
    return files_for(path, [Reading(sheet=sheet) for sheet in sheets], Work())


def test_sheets_added_later_are_read_if_several_were_chosen_and_named_otherwise(tmp_path):
    path = tmp_path / "calls.xlsx"
    workbook(path, "Jan", "Feb")
    several, one = (
        chosen(path, "Jan", "Feb"),
        chosen(path, "Jan"),
    )
    workbook(path, "Jan", "Feb", "Mar")
    assert figures(load(list(several), columns=["calls"]), "calls") == [1, 1, 2, 2, 3, 3]
    assert '"Mar", which the analysis does not read' in said(load(list(one), columns=["calls"]), "new_sheets")
    workbook(tmp_path / "later.xlsx", "Jan", "Feb", "Mar", "Apr")
    assert len(load_dataset(Data(several).with_files([tmp_path / "later.xlsx"]), ["calls"], Work())) == 8


def test_other_files_keep_the_settings_but_never_a_year_or_recodes(tmp_path):
    data = Data((DataFile("a.csv", sha256="0", rename={"x": "y"}),), steps=(Bands("y", cuts=(1,)),))
    other = data.with_files([tmp_path / "b.csv", tmp_path / "c.csv"])
    assert [(file.rename, file.sha256) for file in other.files] == [({"x": "y"}, None)] * 2
    assert other.steps == data.steps
    for settings in ({"year": 2020}, {"recode": {"x": {"1": "2"}}}):
        with pytest.raises(InputError, match="year or recodes"):
            Data((DataFile("a.csv", **settings),)).with_files(["b.csv"])


def test_joined_files_move_with_the_analysis(tmp_path):
    join = Join(Data((DataFile(str(tmp_path / "a" / "media.csv")),), Across()), "date", "date", ("value",))
    (tmp_path / "a").mkdir()
    save_analysis(
        Analysis(data=Data((DataFile(str(tmp_path / "a" / "calls.csv")),), steps=(join,))), tmp_path / "a" / "x"
    )
    (tmp_path / "a").rename(tmp_path / "b")
    paths = [file.path for file in load_analysis(tmp_path / "b" / "x").data.each_file()]
    assert paths == [str(tmp_path / "b" / name) for name in ("calls.csv", "media.csv")]


@pytest.mark.parametrize(
    "headers",
    [
        ("2024-01-08", "2024-01-15"),
        ("w/c 8 Jan 2024", "W/C 15 January 2024"),
        ("Week of 08/01/2024", "Week of 15/01/2024"),
        ("Jan 8, 2024", "Jan 15, 2024"),
        ("8-Jan-24", "15-Jan-24"),
        ("2024-W02", "2024-W03"),
    ],
)
def test_weeks_across_the_columns_become_rows(tmp_path, headers):
    file = csv(tmp_path / "a.csv", channel=["TV", "Radio"], **dict(zip(headers, ([1, 2], [3, None]), strict=True)))
    dataset = load(file, columns=["date", "value"], across=Across(("channel",)))
    assert dates(dataset) == ["2024-01-08"] * 2 + ["2024-01-15"] * 2
    assert figures(dataset, "value") == [1, 2, 3, None]
    assert dataset.accounting == (("Rows read", 2), ("Columns turned into rows", -2))


def test_headings_with_a_year_and_a_measure_give_a_column_for_each_measure(tmp_path):
    columns = {"Men 2020": [1], "Women 2020": [2], "Men 2021 [note 3]": [3], "Women 2021": [4]}
    dataset = load(csv(tmp_path / "a.csv", age=["16-24"], **columns), columns=["Men"], across=Across(("age",), "year"))
    assert [figures(dataset, name) for name in ("year", "Men", "Women")] == [[2020, 2021], [1, 3], [2, 4]]


def test_a_heading_that_is_no_period_is_named(tmp_path):
    file = csv(tmp_path / "a.csv", channel=["TV"], **{"8 Jan 2024": [1], "15 Jan 2024": [1], "Bonus": [2]})
    assert '"Bonus" cannot be read' in refusal(file, columns=["value"], across=Across(("channel",))).message


def test_one_heading_worded_differently_never_hides_its_figures(tmp_path):
    headers = {"8 Jan 2024": [1], "15 Jan 2024 (revised)": [2], "22 Jan 2024": [3]}
    file = csv(tmp_path / "a.csv", channel=["TV"], **headers)
    assert figures(load(file, columns=["value"], across=Across(("channel",))), "value") == [1, 2, 3]


def test_a_file_of_nothing_but_suppressed_cells_stacks_as_suppressed(tmp_path):
    files = [csv(tmp_path / "a.csv", day=[1, 2], n=[7, 9]), csv(tmp_path / "b.csv", day=[3, 4], n=["<5", "<5"])]
    dataset = load(files, columns=["n"])
    assert figures(dataset, "n") == [7, 9, None, None]
    with pytest.raises(InputError, match=r'rows 2 and 3 of "b.csv"'):
        dataset.refuse_suppressed("n", "")


def test_a_new_sheet_of_another_kind_is_named_and_none_is_read_twice(tmp_path):
    path = tmp_path / "calls.xlsx"
    workbook(path, "Jan", "Feb")
    files = chosen(path, "Jan", "Feb")
    workbook(path, "Jan", "Feb", "Mar")
    book = openpyxl.load_workbook(path)
    book.create_sheet("Empty")
    for row in (["Agent", "Hours"], ["A", 3]):
        (book["Staff"] if "Staff" in book else book.create_sheet("Staff")).append(row)
    book.save(path)
    dataset = load([*files, *chosen(path, "Mar")], columns=["calls"])
    assert figures(dataset, "calls") == [1, 1, 2, 2, 3, 3]
    assert '"Empty" and "Staff", which the analysis does not read' in said(dataset, "new_sheets")


def test_a_label_that_is_also_a_code_means_the_label(tmp_path):
    labels = {"children": {1: "0", 2: "1", 3: "2 or more"}}
    pyreadstat.write_sav(pd.DataFrame({"children": [1.0, 2.0, 3.0]}), tmp_path / "a.sav", variable_value_labels=labels)
    dataset = load(DataFile(str(tmp_path / "a.sav")), Filter((OneOf("children", ("1",)),)), columns=["children"])
    assert levels(dataset, "children") == ["0", "1", "2 or more"]
    assert dataset.keep.tolist() == [False, True, False]


def test_a_plan_with_real_dates_across_is_recognised_and_its_subtotals_stay(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Channel", date(2024, 3, 18), date(2024, 3, 25), "Q1 2024 total", date(2024, 4, 1), "Total"])
    book.active.append(["TV", 10, 20, 30, 40, 70])
    book.active.append(["Radio", 1, None, 1, 3, 4])
    book.save(tmp_path / "plan.xlsx")
    file = DataFile(str(tmp_path / "plan.xlsx"))
    _, across, likely = propose_across(Data((file,)), Work())
    assert (across.keep, likely) == (("Channel", "Q1 2024 total", "Total"), True)
    assert figures(load(file, columns=["value"], across=across), "value") == [10, 1, 20, None, 40, 3]
