import pytest

from tests.reading.writers import write_xlsx

HEADER = "date,calls,site\n"
BODY = ["2024-01-01,10,North\n", "2024-01-02,20,South\n", "2024-01-03,35,North\n", "2024-01-04,40,South\n"]
DATA = "".join(BODY)
CLEAN = {"date": [line[:10] for line in BODY], "calls": [10, 20, 35, 40], "site": ["North", "South"] * 2}


def among(line):
    return HEADER + "".join([*BODY[:2], line, *BODY[2:]])


FORMS = {
    "title": "Quitline report\n\n" + HEADER + DATA,
    "title with commas": "Calls by day, Quitline, January 2024\n" + HEADER + DATA,
    "padded title": "Quitline report,,\n,,\n" + HEADER + DATA,
    "comments": "# Exported: 2024-02-01\n# Source: vendor, version 2\n" + HEADER + DATA,
    "details": "Report,Daily calls\nExported,2024-02-01\nRows,4\n\n" + HEADER + DATA,
    "details with no gap": "Report:,Daily calls\nRows:,4\n" + HEADER + DATA,
    "separator line": "sep=,\n" + HEADER + DATA,
    "code fence": "```csv\n" + HEADER + DATA + "```\n",
    "group names": "When,What,\n" + HEADER + DATA,
    "units": HEADER + ",count,\n" + DATA,
    "dashes for units": HEADER + ",-,-\n" + DATA,
    "formats for units": HEADER + "yyyy-mm-dd,(n),\n" + DATA,
    "questions": HEADER + "On which day?,How many calls came?,Which site took them?\n" + DATA,
    "blank under header": HEADER + "\n" + DATA,
    "blank among data": among("\n"),
    "two blanks among data": among(",,\n  \n"),
    "repeated header": among(HEADER),
    "subtotal": among("Week 1 total,30,\n"),
    "repeated header, respelled": among("\ufeffDate,CALLS,Site\n"),
    "line under header": HEADER + "----,-----,----\n" + DATA,
    "subtotal with no label": among(",30,\n"),
    "subtotal named for its period": among("First half,30,\n"),
    "section label": among("Second half,,\n"),
    "total": HEADER + DATA + "Total,105,\n",
    "total on top": HEADER + "Total,105,\n" + DATA,
    "total in another language": HEADER + DATA + "Yhteensä,105,\n",
    "total with no label": HEADER + DATA + "\n,105,\n",
    "total and more": HEADER + DATA + "I alt,105,\nAntal personer,99,\n",
    "average": HEADER + DATA + "\nAverage,26.25,\n",
    "footnotes": HEADER + DATA + "\n* Provisional figures\nSource: Vendor, Inc., 2024, table 3\n",
    "key to symbols": HEADER + DATA + "\nSpecial values\n:,not available\n",
    "footnote in two cells": HEADER + DATA + "\nCaveat,The phones were down\n",
    "trailing separators": (HEADER + DATA).replace("\n", ",\n") + ",,,\n",
    "empty first column": "".join("," + line for line in [HEADER, *BODY]),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_table_is_found_in_text(files, form):
    assert files.values(FORMS[form]) == CLEAN


@pytest.mark.parametrize("form", sorted(FORMS.keys() - {"separator line", "comments", "footnotes"}))
def test_the_table_is_found_on_a_sheet(files, form):
    rows = [
        [int(cell) if cell.isdecimal() else cell or None for cell in line.split(",")]
        for line in FORMS[form].split("\n")
    ]
    assert files.values(write_xlsx(files.folder / "t.xlsx", rows)) == CLEAN


def counts(left_out):
    return {reason: len(rows) for reason, rows in left_out.items()}


def test_what_is_left_out_is_counted_and_rows_keep_their_numbers(files):
    text = "Report\n" + among("\n") + "Total,105,\nEnd of report\n"
    table = files.table(text)
    assert list(table.rows + 1) == [3, 4, 6, 7]
    assert counts(table.left_out) == {"blank row": 1, "total row": 1, "note or title row": 1}
    assert "1 total row left out: row 8" in files.notes(text)


@pytest.mark.parametrize(
    "last",
    [
        "2024-01-05,,",
        "2024-01-05,105,South",
        "unknown,7,North",
        ",7,North",
        "2024-13-45,7,",
        ",,North",
        "2024-01-05,7,Total Wine",
    ],
)
@pytest.mark.parametrize("gap", ["", "\n"])
def test_a_doubtful_last_row_is_kept(files, gap, last):
    assert len(files.table(HEADER + DATA + gap + last + "\n").rows) == 5


@pytest.mark.parametrize("first", ["East,closed", "East,about 5", "East,<5", "East,2010", "East,"])
def test_a_doubtful_first_row_is_kept(files, first):
    table = files.table(f"site,calls\n{first}\nNorth,10\nSouth,20\nWest,35\n")
    assert (table.header, len(table.rows)) == (("site", "calls"), 4)


@pytest.mark.parametrize("last", ["Total,2021,Yes,30", "Total,2021,,30"])
def test_total_can_be_a_category(files, last):
    text = "ban,year,smoker,age\nPartial,2020,Yes,41\nNone,2020,No,52\nPartial,2021,No,63\n"
    assert files.values(text + last)["ban"][-1] == "Total"
    assert not files.table(text + last).totals


@pytest.mark.parametrize(
    "text",
    [
        "site,month,n\nNorth,May,1\nNorth,June,2\nNorth Total,,3\n"
        "South,May,4\nSouth,June,8\nSouth Total,,12\nGrand Total,,15",
        "Notes,site,month,n\n,North,May,1\n,North,June,2\nTotal,North,,3\n,South,May,4\n,South,June,8\n---\nAbout it",
        "site,month,n\nNorth,May,1\nNorth,June,2\nNorth Total,,3\nSouth,May,4\nSouth,June,8\nSouth Total,,12",
        "site,n\nNorth,1\nEast,2\nSouth,4\nWest,8\nAll sites,15",
    ],
)
def test_subtotals_among_words_are_left_out(files, text):
    assert files.values(text)["n"] == [1, 2, 4, 8]


def test_the_end_can_be_chosen(files):
    text = among("\n") + "Total,105,\n"
    assert files.values(text, end="blank_row")["calls"] == [10, 20]
    assert files.values(text, end="last_row")["calls"] == [10, 20, 35, 40, 105]
    assert files.values(text, end_text="2024-01-04")["calls"] == [10, 20, 35]
    assert "leaves out rows 5 and 6" in files.notes(text, end="blank_row")


STACKED = "By year,Sales,Tax\n2019,5,1\n2020,6,2\nBy month,Sales,Tax\nMay 2021,7,3\nJune 2021,8,4\n"
STACKED += "\nRates\nSex,%\nMen,9\nWomen,8\n"


def test_several_tables_stop_a_run_unless_one_is_named(files):
    assert "3 tables, starting on rows 1, 4 and 9" in files.refusal(STACKED).message
    assert files.values(STACKED, table=3) == {"Sex": ["Men", "Women"], "%": [9, 8]}
    assert files.refusal(STACKED, table=4).code == "table_not_found"
    assert files.refusal(STACKED, header=("By week",)).code == "header_not_found"


def test_a_header_rule_reads_all_of_a_longer_file(files):
    longer = "New title\n" + STACKED.replace("2020,6,2\n", "2020,6,2\n2021,7,2\n").replace(
        "8,4\n", "8,4\nJuly 2021,9,5\n"
    )
    assert files.values(STACKED, header=("by month", "Sales"))["Sales"] == [7, 8]
    assert files.values(longer, header=("by month", "Sales"))["Sales"] == [7, 8, 9]


def test_tables_with_the_same_header_are_told_apart_by_number(files):
    text = "Men\nyear,n\n2019,5\n2020,6\n\nWomen\nyear,n\n2019,7\n2020,8\n"
    assert files.refusal(text, header=("year", "n")).code == "several_tables"
    assert files.values(text, header=("year", "n"), table=2)["n"] == [7, 8]


def test_tables_of_words_are_told_apart_too(files):
    text = (
        "Region,Lead\nNorth,Ames\nSouth,Bell\nEast,Cole\n\nSmoker,Sex,Age group\n"
        + "Yes,Male,Young\nNo,Female,Old\n" * 10
    )
    assert files.table(text, header=("Smoker",)).header == files.table(text).header == ("Smoker", "Sex", "Age group")


def test_tables_side_by_side_are_apart_but_a_spacer_column_is_not(files):
    beside = "date,calls,,week,grp\n2024-01-01,1,,2024-01-01,50\n2024-01-02,2,,2024-01-08,60\n2024-01-03,3,,,\n"
    assert files.refusal(beside).code == "several_tables"
    assert files.values(beside, header=("week", "grp")) == {"week": ["2024-01-01", "2024-01-08"], "grp": [50, 60]}
    assert files.table("age,men,,women,all\nYoung,1,,2,3\nOld,4,,5,9\n").header == ("age", "men", "women", "all")


def test_merged_headers_are_joined_and_a_second_breakdown_is_not_read_on_into(files):
    rows = [
        ["Population"],
        ["Age", 2018, None, 2019, None],
        [None, "Male", "Female", "Male", "Female"],
        ["Total", 60, 66, 72, 78],
        ["Young", 10, 11, 12, 13],
        ["Middle", 20, 22, 24, 26],
        ["Old", 30, 33, 36, 39],
        [],
        ["Adults", 50, 55, 60, 65],
    ]
    path = write_xlsx(files.folder / "t.xlsx", rows, merged=["A2:A3", "B2:C2", "D2:E2"])
    assert files.table(path).header == ("Age", "2018 Male", "2018 Female", "2019 Male", "2019 Female")
    assert files.values(path)["2019 Female"] == [13, 26, 39]
    assert "leaves out row 9" in files.notes(path)


def test_a_label_merged_down_fills_its_rows_but_a_number_does_not(files):
    rows = [["region", "month", "spend"], ["North", "May", 5], [None, "June", None], ["South", "May", 7]]
    values = files.values(write_xlsx(files.folder / "t.xlsx", rows, merged=["A2:A3", "C2:C3"]))
    assert (values["region"], values["spend"]) == (["North", "North", "South"], [5, None, 7])


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("Channel,1,2,3,4", ["1", "2", "3", "4"]),
        ("Channel,2021,2022,2023,2024", ["2021", "2022", "2023", "2024"]),
        (
            "Channel,2024-01-01,2024-01-08,2024-01-15,2024-01-22",
            ["2024-01-01", "2024-01-08", "2024-01-15", "2024-01-22"],
        ),
        (",2023,,2024,\nChannel,Nov,Dec,Jan,Feb", ["2023 Nov", "2023 Dec", "2024 Jan", "2024 Feb"]),
        (
            ",January,,February,\nChannel,22/01/2024,29/01/2024,05/02/2024,12/02/2024",
            ["22/01/2024", "29/01/2024", "05/02/2024", "12/02/2024"],
        ),
    ],
)
def test_periods_across_the_columns_are_a_header(files, header, names):
    values = files.values(f"{header}\nTV,50,0,70,15\nRadio,10,25,0,5\nPrint,3,3,8,0\nTotal,63,28,78,20\n")
    assert list(values) == ["Channel", *names]
    assert values[names[0]] == [50, 10, 3]


@pytest.mark.parametrize("order", [1, -1])
def test_weeks_with_both_numbers_and_dates_are_named_by_their_dates(files, order):
    dates = ["2024-01-01", "2024-01-08", "2024-01-15", "2024-01-22"]
    header = ["Week no,1,2,3,4", f"Week commencing,{','.join(dates)}"][::order]
    values = files.values("\n".join([*header, "TV,50,0,70,15", "Radio,10,25,0,5"]))
    assert (list(values)[1:], values[dates[0]]) == (dates, [50, 10])


def test_years_far_apart_are_a_header_under_details(files):
    text = "Dataset:;Smoking\n\nFrequency;;Annual\nUnit;;Percent\n\nTIME;2014;2019\nBelgium;16,8;14,6\nCzechia;21,2;:\n"
    assert files.values(text) == {"TIME": ["Belgium", "Czechia"], "2014": [16.8, 21.2], "2019": [14.6, None]}


def test_counts_that_look_like_years_do_not_start_a_table(files):
    assert len(files.table("site,n,m\nA,1750,1800\nB,2310,1500\n\nC,2020,2050\nD,1700,1500\nE,2500,1400\n").rows) == 5


def test_a_file_with_no_header_loses_no_row(files):
    assert list(files.values(DATA).values()) == list(CLEAN.values())
    assert "columns are numbered" in files.notes(DATA)
    assert files.table(DATA, header_rows=1).header == ("2024-01-01", "10", "North")


def test_a_header_cannot_take_up_the_whole_file(files):
    assert files.refusal(HEADER + DATA, header_rows=9).code == "no_rows"


def test_a_single_column_is_a_table(files):
    assert files.values("Call log\n\ncall time\n2024-01-01 09:30\n2024-01-01 10:00\n") == {
        "call time": ["2024-01-01 09:30:00", "2024-01-01 10:00:00"]
    }


def test_repeated_and_blank_names_are_made_unique(files):
    assert files.table("calls,calls,,site\n1,2,3,A\n4,5,6,B\n").header == ("calls (1)", "calls (2)", "Column 3", "site")
    assert files.table("n,n (1),n\n1,2,3\n4,5,6\n").header == ("n (2)", "n (1)", "n (3)")


@pytest.mark.parametrize(("header", "first"), [("calls,calls", "calls (1)"), ("Calls,CALLS", "Calls")])
def test_a_name_that_fits_two_columns_stops_unless_they_are_copies(files, header, first):
    differing = f"site,{header}\nA,1,1\nB,4,5\n"
    assert files.refusal(differing, ["calls"]).code == "ambiguous_column"
    assert files.values(differing, ["site", first]) == {"site": ["A", "B"], first: [1, 4]}
    assert files.values(f"site,{header}\nA,1,1\nB,,\nC,4,4\n", ["calls"])["calls"] == [1, None, 4]


@pytest.mark.parametrize(
    "text",
    [
        "calls\nclosed\n5\n6\n7\n",
        "calls\nphones down\n5\n6\n7\n",
        "date,calls\nNew Year,closed\n2024-01-02,5\n2024-01-03,6\n2024-01-04,7\n",
        "sex,age,smoker\nOther,Not stated,Refused\nMale,30,Yes\nFemale,40,No\nMale,50,No\n",
    ],
)
def test_a_first_record_of_words_is_no_row_of_units(files, text):
    table = files.table(text)
    assert (",".join(table.header), len(table.rows)) == (text.split("\n")[0], 4)


def test_a_first_section_title_is_counted_as_the_others_are(files):
    table = files.table("year,rate\nMales,\n2019,1\n2020,2\nFemales,\n2019,3\n2020,4\n")
    assert counts(table.left_out) == {"note or title row": 2}


def test_ragged_lines_stop_the_read_and_name_the_row(files):
    assert "more cells than the header's 3 on row 4" in files.refusal(among("2024-01-09,1,5,North\n")).message
    assert "fewer cells than the header's 3 on row 4" in files.refusal(among("2024-01-09,North\n")).message
    assert "row 6, has 2 of 3 cells" in files.refusal(HEADER + DATA + "2024-01-05,4").message
    assert files.refusal(HEADER + DATA + "2024-0").code == "cut_off"
    assert files.values(HEADER + DATA + "2024-01-05,4", short_rows=True)["site"][-1] is None


def test_a_file_that_always_leaves_off_last_blanks_is_read(files):
    assert files.values("n,note\n1\n2,late\n3\n4\n") == {"n": [1, 2, 3, 4], "note": [None, "late", None, None]}


@pytest.mark.parametrize("note", [",Figures are provisional", "1,Calls before 9 am are not counted here.", "Rows,4,"])
def test_a_footnote_below_a_gap_is_no_data_in_any_column(files, note):
    assert files.values(HEADER + DATA + "\n" + note + "\n") == CLEAN
    words = "year,sex,smoker\n" + "2019,Male,Yes\n2020,Female,No\n" * 3
    assert len(files.table(words + "\n" + note + "\n").rows) == 6


def test_a_repeated_header_starts_a_table_only_if_the_labels_start_again(files):
    def page(years):
        return "area,year,n\n" + "".join(f"{area},{year},{year % 7}\n" for year in years for area in ("East", "West"))

    assert files.refusal(page([2019, 2020]) + page([2020, 2019])).code == "several_tables"
    assert len(files.table(page([2019, 2020]) + page([2021, 2022])).rows) == 8


def test_descriptions_under_a_header_and_details_above_it_are_skipped(files):
    about = ",Men,Women\nUnit,000,000\nType,Original,Original\nFrequency,Quarter,Quarter\nNo. Obs,3,3\nID,A1K,A2C\n"
    assert files.values(about + "2020-03-01,5,6\n2020-06-01,7,8\n2020-09-01,9,3\n")["Women"] == [6, 8, 3]
    details = "Population\n\ngender,Total\nage,Aged 16+\n\narea,2019\nAsh,80000\nElm,81000\nOak,95000\n"
    assert files.values(details) == {"area": ["Ash", "Elm", "Oak"], "2019": [80000, 81000, 95000]}


def test_tables_with_no_rows_are_not_counted(files):
    text = "Page,Views\nHome,5\nAbout,3\n\n# Events\nEvent,Count\n\n\n# Platforms\nPlatform,Count\n"
    assert files.values(text) == {"Page": ["Home", "About"], "Views": [5, 3]}
    two = text.replace("# Events", "# Visits\nEvent,Visits\nOpen,7\nScroll,2\nClose,1\n\n# Events")
    assert [files.values(two, table=n)[name] for n, name in ((1, "Views"), (2, "Visits"))] == [[5, 3], [7, 2, 1]]


def test_row_names_with_no_heading_are_a_column(files):
    assert files.values('"year","age"\n' + "".join(f'"{n}",2019,{n}0\n' for n in range(1, 6)))["age"][-1] == 50


@pytest.mark.parametrize("first", ["East,2010\n", "Dose,10,20,30\n"])
def test_a_row_that_could_be_the_header_or_data_is_asked_about(files, first):
    text = first + ("North,1750\nWest,2310\n" if first[0] == "E" else "North,5,9,7\nWest,8,2,6\n")
    assert files.refusal(text).code == "ambiguous_header"
    assert [len(files.table(text, header_rows=rows).rows) for rows in (0, 1)] == [3, 2]


@pytest.mark.parametrize("between", [0, 1, 40])
def test_rows_between_two_stray_quotation_marks_are_not_lost(files, between):
    text = 'year,sex,note\n2015,Male,ok\n2015,Male,"said no\n' + "2016,Male,ok\n" * between + "2017,Male,5'10\"\n"
    assert "on row 3" in files.refusal(text, ["year"]).message
    assert "on row 2" in files.refusal('year,n\n"2015,1\n' + "2016,2\n" * between + '2017",3\n').message
    assert len(files.table('year,sex,note\n2015,Male,"said no,\nthen yes, twice"\n2016,Male,ok\n').rows) == 2
