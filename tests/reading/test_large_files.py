"""Whatever lies deep inside a file, or across two of its blocks, must be read as it would be near the top."""

import datetime

import openpyxl
import pytest

from engine.common.problems import InputError
from engine.reading.formats import delimited, grid, sheet_parts
from engine.reading.tables import read_table
from engine.recipe.reading import ColumnReading, Reading
from engine.work import Work
from tests.reading.writers import write_xlsx

HEADER = "time,cluster,weight,answer\n"
START = datetime.datetime(2024, 1, 1)
LINES = [
    f"{START + datetime.timedelta(hours=n)},{15000 + n},{n + 0.25},{'Yes' if n % 3 else 'No'}\n" for n in range(700)
]
TIME = "2024-06-01 10:00:00"
DEEP_INSIDE = {
    "nothing": "",
    "blank": "\n,,,\n",
    "total": "Total,5,6,\n",
    "subtotal": "2024 total,5,6,\n",
    "average": "Average so far,5,6,\n",
    "second table with no gap": "day,calls,share,site\n",
    "repeated header": HEADER,
    "note": "Second quarter,,,\n",
    "second table": "\nBy region\nregion,calls\nNorth,5\nSouth,6\n",
    "leading zero": f"{TIME},015438,1.5,No\n",
    "long identifiers": f"{TIME},12345678901234567,1.5,No\n{TIME},12345678901234568,1.5,No\n",
    "suppressed": f"{TIME},<5,X,No\n",
    "stray words": "soon,five,inf,No\n",
    "blanks": ",,,No\n",
    "thousands": f'{TIME},"15,438","1,234.5",No\n',
    "another date": "1 June 2024,1,1.5,No\n",
    "time zone": f"{TIME}+02:00,1,1.5,No\n",
    "spellings": f"{TIME}, 1 , 1.5 , YES \n",
    "quoted line break": f'{TIME},1,1.5,"No,\nnever"\n',
    "space before quote": f'{TIME},1,1.5, "No, never"\n',
    "stray quote": f"{TIME},1,1.5,5'10\" tall\n",
    "old line end": f"{TIME},1,1.5,No\r",
    "long row": f"{TIME},1,1,5,No\n",
    "short row": f"{TIME},1,No\n",
    "unclosed quote": f'{TIME},1,1.5,"No\n',
    "accent": f"{TIME},1,1.5,Café\n",
}


def outcome(files, source, **reading):
    try:
        table = files.table(source, **reading)
    except InputError as error:
        return error.note
    left_out = {reason: list(rows) for reason, rows in table.left_out.items()}
    suppressed = {name for name, column in table.columns.items() if column.marks is not None}
    return files.values(source, **reading), list(table.rows), left_out, suppressed


def both_ways(files, monkeypatch, source, **reading):
    large = outcome(files, source, **reading)
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 10**7)
    monkeypatch.setattr(grid, "FIRST_ROWS", 10**7)
    return large, outcome(files, source, **reading)


@pytest.mark.parametrize("form", DEEP_INSIDE)
def test_text(files, as_if_large, monkeypatch, form):
    text = "".join([HEADER, *LINES[:500], DEEP_INSIDE[form], *LINES[500:]])
    large, small = both_ways(files, monkeypatch, text.encode("cp1252"))
    assert large == small


@pytest.mark.parametrize("form", ["blank", "total", "repeated header", "note", "second table", "suppressed"])
def test_sheet(files, as_if_large, monkeypatch, form):
    lines = "".join([HEADER, *LINES[:250], DEEP_INSIDE[form], *LINES[250:320]]).splitlines()
    rows = [[int(cell) if cell.isdecimal() else cell for cell in line.split(",")] for line in lines]
    large, small = both_ways(files, monkeypatch, write_xlsx(files.folder / "t.xlsx", rows))
    assert large == small


@pytest.mark.parametrize("chosen", ["text", "number", "date"])
@pytest.mark.parametrize("name", ["time", "cluster"])
def test_chosen_types(files, as_if_large, monkeypatch, name, chosen):
    large, small = both_ways(files, monkeypatch, HEADER + "".join(LINES), columns={name: ColumnReading(chosen)})
    assert large == small


@pytest.mark.parametrize("rows_in_group", [3, 250])
def test_subtotals_among_words_are_left_out_all_the_way_down(files, as_if_large, rows_in_group):
    groups = range(1500 // rows_in_group)
    text = "".join(f"Site {n},Male,2\n" * rows_in_group + f"Site {n} Total,,{2 * rows_in_group}\n" for n in groups)
    assert files.values("site,sex,n\n" + text)["n"] == [2] * 1500


def test_merged_ranges_that_fill_several_blocks_are_all_found(files, monkeypatch):
    monkeypatch.setattr(sheet_parts, "_BLOCK_BYTES", 500)
    book = openpyxl.Workbook()
    book.active.append(["site", "n"])
    for n in range(200):
        book.active.append([None if n % 2 else f"Site {n}", n])
    for top in range(2, 202, 2):
        book.active.merge_cells(f"A{top}:A{top + 1}")
    book.save(files.folder / "t.xlsx")
    assert files.values(files.folder / "t.xlsx")["site"] == [f"Site {n - n % 2}" for n in range(200)]


def test_a_second_column_that_is_often_blank(files, as_if_large, monkeypatch):
    lines = [f"{n},{'Yes' * (n % 2)}\n" for n in range(2000)]
    large, small = both_ways(files, monkeypatch, "".join(["n,answer\n", *lines[:900], ",\n", *lines[900:]]))
    assert large == small
    assert len(large[1]) == 2000


def test_lines_that_grow_shorter_than_the_first_are_all_read(files, as_if_large):
    text = "n,remark\n" + "".join(f"{n},{'word' * 10 if n < 60 else n % 200}x\n" for n in range(3000))
    values = files.values(text)
    assert (values["n"], values["remark"][60:]) == (list(range(3000)), [f"{n % 200}x" for n in range(60, 3000)])


def test_a_table_far_down_can_be_named(files, as_if_large):
    text = "".join([HEADER, *LINES, "\nBy region\nregion,calls\n", "North,5\nSouth,6\n" * 200])
    assert files.values(text, header=("region",))["calls"] == [5, 6] * 200


def test_a_late_fraction_is_in_doubt_as_an_early_one_is(files, as_if_large):
    text = "a;b\n" + "".join(f"{n};{'1.234' if n == 600 else n}\n" for n in range(900))
    assert files.refusal(text).code == "ambiguous_number"


@pytest.mark.parametrize("form", DEEP_INSIDE)
def test_columns_whose_cells_seldom_repeat(files, as_if_large, monkeypatch, form):
    monkeypatch.setattr(delimited, "_MANY_TEXTS", 10)
    large, small = both_ways(files, monkeypatch, "".join([HEADER, *LINES[:500], DEEP_INSIDE[form], *LINES[500:]]))
    assert large == small


def test_a_column_that_is_first_used_later_is_read_then(files, as_if_large):
    path, work = files.write("".join([HEADER, *LINES[:500], "Total,5,6,\n", *LINES[500:]])), Work()
    read_table(path, Reading(), ["time"], work)
    assert list(read_table(path, Reading(), ["time", "cluster"], work).columns["cluster"].values) == list(
        range(15000, 15700)
    )


def test_a_wide_table_with_odd_rows_deep_inside(files, as_if_large):
    def line(first, last):
        return ",".join([first, *[first and "1"] * 38, last]) + "\n"

    rows = [line(str(n), str(n % 7)) for n in range(1500)]
    rows[900:900] = [line("", ""), line("", "9")]
    text = "".join(
        [",".join(f"q{n}" for n in range(40)) + "\n", *rows, "\nBy region\nregion,calls\nNorth,5\nSouth,6\n"]
    )
    last = [n % 7 for n in range(1500)]
    assert files.values(text, ["q39"], table=1)["q39"] == [*last[:900], 9, *last[900:]]
    assert files.values(text, ["calls"], table=2)["calls"] == [5, 6]
