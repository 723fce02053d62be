import datetime
import gzip
import hashlib
import zipfile
from decimal import Decimal

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from engine.common.problems import Cancelled, InputError
from engine.reading.formats import sheet_parts
from engine.reading.formats.limits import Limits
from engine.reading.inspection import inspect
from engine.reading.tables import read_table, sheet_names
from engine.recipe.reading import ColumnReading, Reading
from engine.work import Work
from tests.reading.writers import write_compound, write_ods, write_xls, write_xlsb, write_xlsx, write_zip

VALUES = {"region": ["Nord", "Süd", "NA"], "calls": [12, 0, 30], "spend": [1.5, 0, 22.25]}
FRAME = pd.DataFrame(VALUES).astype({"calls": float})
ROWS = [list(VALUES), *zip(*VALUES.values(), strict=True)]
WRITERS = {
    "csv": lambda path: FRAME.to_csv(path, index=False),
    "tsv": lambda path: FRAME.to_csv(path, index=False, sep="\t"),
    "xlsx": lambda path: write_xlsx(path, ROWS),
    "xls": lambda path: write_xls(path, ROWS),
    "xlsb": lambda path: write_xlsb(path, ROWS),
    "ods": lambda path: write_ods(path, ROWS),
    "xpt": lambda path: pyreadstat.write_xport(FRAME, path),
    "sas7bdat": lambda path: pyreadstat.write_sas7bdat(FRAME, path),
    "sav": lambda path: pyreadstat.write_sav(FRAME, path),
    "zsav": lambda path: pyreadstat.write_sav(FRAME, path, compress=True),
    "dta": lambda path: pyreadstat.write_dta(FRAME, path),
    "parquet": lambda path: FRAME.to_parquet(path),
    "old.dta": lambda path: FRAME.to_stata(path, write_index=False, version=114),
}
WRAPPERS = {
    "bare": lambda path: path,
    "misnamed": lambda path: path.rename(path.with_name("export.dat")),
    "gzip": lambda path: (path.write_bytes(gzip.compress(path.read_bytes())), path)[1],
    "zip": lambda path: write_zip(path.with_name("t.zip"), {f"{path.name} ": path.read_bytes(), "README.txt": "Hello"}),
}


def written(files, kind):
    WRITERS[kind](path := files.folder / f"table.{kind}")
    return path


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize("kind", WRITERS)
def test_every_format_reads_alike_in_every_wrapper(files, kind, wrapper):
    path = WRAPPERS[wrapper](written(files, kind))
    before = path.read_bytes()
    assert files.values(path) == VALUES
    table = files.table(path, ["CALLS ", "absent"])
    assert (list(table.columns), table.header) == (["calls"], tuple(VALUES))
    assert len(files.table(path, []).rows) == 3
    assert table.sha256 == hashlib.sha256(before).hexdigest()
    assert path.read_bytes() == before


@pytest.mark.parametrize("kind", ["xlsx", "xls", "xlsb", "ods", "xpt", "sas7bdat", "sav", "dta", "parquet"])
def test_a_file_that_is_cut_off_is_refused(files, kind):
    data = written(files, kind).read_bytes()
    assert files.refusal(data[: len(data) // 3 + 1]).code == "damaged_file"


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (b"", "empty_file"),
        (gzip.compress(b"", mtime=0), "empty_file"),
        (b"\n \n", "no_rows"),
        (b"date,calls\n", "no_rows"),
        (gzip.compress(b"a,b\n" + b"1,2\n" * 500, mtime=0)[:-12], "damaged_file"),
        (b"%PDF-1.7\n1 0 obj\n", "not_a_table"),
        (b"<!DOCTYPE html>\n<html><body>Not found</body></html>", "not_a_table"),
        (b'{"format": 1,\n "data": {}}', "not_a_table"),
        (
            b"Dear Sam, here are the figures that you asked for.\nI hope that they are of some use to you.\n",
            "not_a_table",
        ),
        (b'a,b\n1,"two\n3,4\n', "unclosed_quote"),
    ],
)
def test_what_is_no_table_gets_a_sentence_that_names_the_file(files, data, code):
    note = files.refusal(data)
    assert note.code == code
    assert note.message.startswith('"table.csv"')


def test_random_bytes_a_folder_and_a_missing_file_are_refused(files):
    assert "not a table" in files.refusal(np.random.default_rng(1).bytes(5000)).message
    assert files.refusal(files.folder).code == files.refusal(files.folder / "gone.csv").code == "cannot_open"


def test_passwords_are_named_as_the_cause(files):
    workbook = write_compound(files.folder / "locked.xlsx", "EncryptedPackage", b"")
    archive = bytearray(write_zip(files.folder / "t.zip", {"t.csv": "a,b\n1,2\n"}).read_bytes())
    archive[archive.rindex(b"PK\x01\x02") + 8] |= 1
    assert files.refusal(workbook).code == files.refusal(bytes(archive)).code == "password_protected"


def test_an_archive_of_several_tables_needs_a_choice(files):
    path = write_zip(files.folder / "t.zip", {"one.csv": "a,b\n1,2\n", "two.csv": "a,b\n3,4\n"})
    assert '"one.csv" and "two.csv"' in files.refusal(path).message
    assert files.values(path, member="two.csv") == {"a": [3], "b": [4]}


def test_an_archive_that_unpacks_to_something_huge_is_refused(files, monkeypatch):
    monkeypatch.setattr(Limits, "of", lambda packed: Limits(10**7, 10**7, 100, 10**6))
    data = b"a,b\n" + b"1,2\n" * 10**6
    assert files.refusal(write_zip(files.folder / "t.zip", {"t.csv": data})).code == "too_large"
    assert files.refusal(gzip.compress(data)).code == "too_large"
    with zipfile.ZipFile(book := written(files, "xlsx"), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", data * 5)
    assert files.refusal(book).code == "too_large"


def test_too_many_rows_or_a_far_flung_cell_are_refused(files, monkeypatch):
    monkeypatch.setattr(Limits, "of", lambda packed: Limits(1000, 1000, 100, 10**7))
    assert "more than 1,000 rows" in files.refusal(b"a,b\n" + b"1,2\n" * 100_000).message
    far = write_xlsx(files.folder / "far.xlsx", [*ROWS, *[[]] * 5000, {"XFD": 1}])
    assert files.refusal(far).code == "too_large"


@pytest.mark.parametrize("write", [write_xls, write_xlsb, write_ods])
def test_a_far_flung_cell_is_named_in_the_other_workbooks_too(files, monkeypatch, write):
    monkeypatch.setattr(sheet_parts, "_HARMLESS_CELLS", 1000)
    monkeypatch.setattr(sheet_parts, "_MOST_EMPTY", 5)
    monkeypatch.setattr(Limits, "of", lambda packed: Limits(2000, 2000, 100, 10**7))
    path = write(files.folder / "far", [*ROWS, *[[]] * 95, [*[None] * 51, "x"]])
    assert "as far as AZ100" in files.refusal(path).message


@pytest.mark.parametrize("cells", [[1, True, 0, False], [True, 1, False, 0]])
def test_true_is_not_the_number_one(files, cells):
    path = write_xlsx(files.folder / "t.xlsx", [["id", "quit"], *enumerate(cells, 5)])
    assert files.values(path)["quit"] == [str(cell).upper() for cell in cells]


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_value_labels_and_dates_come_with_the_file(files, write):
    days = [datetime.date(2020, 1, 31), None, datetime.date(2021, 2, 1)]
    frame = pd.DataFrame({"sex": [1.0, 2.0, np.nan], "day": days})
    write(frame, path := files.folder / "coded", variable_value_labels={"sex": {1: "Male", 2: "Female"}})
    assert files.values(path) == {"sex": [1, 2, None], "day": ["2020-01-31", None, "2021-02-01"]}
    assert files.table(path).columns["sex"].labels == {1: "Male", 2: "Female"}
    as_category = files.table(path, columns={"SEX": ColumnReading("text")})
    assert as_category.columns["sex"].labels == {"1": "Male", "2": "Female"}
    assert list(as_category.columns["sex"].values.categories) == ["1", "2"]


def test_codes_that_spss_declares_missing_are_missing_with_a_note(files):
    labels = {"smoker": {1: "Yes", 2: "No", 9: "Refused"}}
    frame, path = pd.DataFrame({"smoker": [1.0, 2.0, 9.0]}), files.folder / "t.sav"
    pyreadstat.write_sav(frame, path, variable_value_labels=labels, missing_ranges={"smoker": [9]})
    assert files.values(path) == {"smoker": [1, 2, None]}
    assert "declares 9 as missing" in files.notes(path)


def test_covers_and_notes_are_passed_over_and_other_data_sheets_are_named(files):
    notes = [["Note", "Text"], [1, "Provisional"], [2, "Revised"]]
    path = write_xlsx(files.folder / "t.xlsx", Title=[["Calls"]], Notes=notes, May=ROWS, June=ROWS[:3])
    assert sheet_names(path) == ("Title", "Notes", "May", "June")
    assert files.values(path) == VALUES
    assert 'Only the sheet "May" is read, and not "June"' in files.notes(path)
    assert len(files.table(path, sheet="june").rows) == 2
    assert '"May" and "June"' in files.refusal(path, sheet="July").message


def test_a_formula_with_no_value_stops_only_its_own_column(files):
    path = write_xlsx(files.folder / "t.xlsx", [["calls", "double"], [1, 2], [2, "=A3*2"], [3, 6]])
    assert files.values(path, ["calls"]) == {"calls": [1, 2, 3]}
    assert '"double" has formulas that were saved without their values, on row 3' in files.refusal(path).message


def test_error_cells_are_missing_with_a_warning(files):
    path = write_xlsx(files.folder / "t.xlsx", [["calls", "site"], [1, "#N/A"], ["#DIV/0!", "East"], [3, "West"]])
    assert files.values(path) == {"calls": [1, None, 3], "site": [None, "East", "West"]}
    assert '"#DIV/0!" on row 3' in files.notes(path)


def test_a_column_is_parsed_once_until_the_file_changes(files):
    path, work = files.write("a,b\n1,2\n"), Work()
    first, again = (read_table(path, Reading(), use, work).columns["a"].values for use in (["a"], ["a", "b"]))
    assert np.shares_memory(first, again)
    files.write("a,b\n1,2\n3,4\n")
    assert list(read_table(path, Reading(), ["a"], work).columns["a"].values) == [1, 3]


@pytest.mark.parametrize("kind", ["csv", "xlsx", "sav"])
def test_a_read_can_be_cancelled_at_any_point_and_then_done_again(files, kind):
    path, updates = written(files, kind), []
    read_table(path, Reading(), None, Work(updates.append))
    assert updates
    for allowed in range(len(updates)):
        left = iter(range(allowed))

        def listen(update, left=left):
            if next(left, None) is None:
                raise Cancelled

        work = Work(listen)
        with pytest.raises(Cancelled):
            read_table(path, Reading(), None, work)
        assert (
            list(read_table(path, Reading(), None, Work(cache=work.cache)).columns["calls"].values) == VALUES["calls"]
        )


def test_a_sample_is_the_first_rows_and_says_so(files):
    path = files.write("n,text\n" + "".join(f"{n},row number {n}\n" for n in range(40_000)))
    sample = read_table(path, Reading(), None, Work(), sample=True)
    assert (list(sample.columns["n"].values), sample.complete) == (list(range(5000)), False)
    assert read_table(files.write("a,b\n1,2\n"), Reading(), None, Work(), sample=True).complete


def test_inspect_describes_the_first_table(files):
    report = inspect(files.write("Date;Tested;Site\n2020-01-27;1.200,5;A\n2020-01-28;<5;\n\nSex;n\nMen;4\nWomen;5\n"))
    assert (report["tables"], report["rows"]) == (2, 2)
    assert report["columns"] == [
        {"name": "Date", "type": "date", "missing": 0, "first": "2020-01-27"},
        {"name": "Tested", "type": "number", "missing": 1, "sum": 1200.5},
        {"name": "Site", "type": "text", "missing": 1},
    ]
    assert "suppressed_cells" in [note["code"] for note in report["notes"]]


def test_a_stray_cell_is_named_and_stops_only_its_own_sheet(files):
    path = write_xlsx(files.folder / "t.xlsx", Data=ROWS, Scratch=[["a"], *[[]] * 5000, {"XFD": "x"}])
    assert files.values(path) == VALUES
    assert "XFD5002" in files.refusal(path, sheet="Scratch").message


def test_a_wide_file_gives_any_column_and_judges_a_row_by_all_of_them(files, as_if_large):
    rows = [",".join(f"q{n}" for n in range(40)), *[",".join(["1"] * 39 + ["2"])] * 300, "," * 39 + "7", "," * 39]
    work, path = Work(), files.write("\n".join(rows))
    assert len(read_table(path, Reading(), ["q0"], work).rows) == 301
    assert read_table(path, Reading(), ["q39"], work).columns["q39"].values.sum() == 607


def test_a_stray_cell_is_found_beyond_the_size_that_its_sheet_states(files):
    with zipfile.ZipFile(write_xlsx(files.folder / "t.xlsx", [*ROWS, *[[]] * 5000, {"ZZ": 1}])) as book:
        parts = {name: book.read(name).replace(b'"A1:ZZ5005"', b'"A1:C4"') for name in book.namelist()}
    assert b'"A1:C4"' in parts["xl/worksheets/sheet1.xml"]
    assert "ZZ5005" in files.refusal(write_zip(files.folder / "stale.xlsx", parts)).message


def test_the_sheets_of_a_workbook_share_one_limit(files, monkeypatch):
    monkeypatch.setattr(Limits, "of", lambda packed: Limits(20, 20, 100, 10**7))
    path, work = write_xlsx(files.folder / "t.xlsx", One=ROWS, Two=ROWS), Work()
    read_table(path, Reading(sheet="One"), None, work)
    with pytest.raises(InputError, match="more than 20 cells"):
        read_table(path, Reading(sheet="Two"), None, work)


def test_parquet_decimals_time_zones_bytes_and_categories(files):
    columns = {
        "rate": [Decimal("1.234"), None],
        "time": pd.to_datetime(["2024-01-31 23:30", None]).tz_localize("Etc/GMT+5"),
        "shape": [b"\xff", b"\xfe"],
        "site": pd.Categorical([None, "Ash"], ["Elm", "Ash"]),
    }
    pd.DataFrame(columns).to_parquet(path := files.folder / "t.parquet")
    assert files.values(path) == {"rate": [1.234, None], "time": ["2024-01-31 23:30:00", None], "site": [None, "Ash"]}


def test_a_stored_fraction_among_codes_is_never_in_doubt(files):
    values = [1.0, 2.0] * 1000
    values[7] = 1.234
    pd.DataFrame({"dose": values}).to_parquet(files.folder / "t.parquet")
    assert files.values(files.folder / "t.parquet", decimal=",") == {"dose": values}
