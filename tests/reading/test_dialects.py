"""Generated tables, written in every dialect, must come back as they went in."""

import csv
import datetime
import io

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from tests.reading.writers import write_xlsx

SEEDED = settings(
    derandomize=True,
    phases=[Phase.generate],
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
LABELS = ["Yes", "NA", "None", "Café crème", "Smith, J", 'The "best"', "a;b", "<25", "25-34", "=1+1", "Øst", None]
DATES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y", "%d-%b-%y"]

RECORDS = st.tuples(
    st.dates(datetime.date(1990, 1, 1), datetime.date(2040, 1, 1)),
    st.sampled_from(LABELS),
    st.none() | st.integers(-(10**7), 10**7),
    st.none() | st.integers(-(10**7), 10**7).map(lambda thousandths: thousandths / 1000),
)
# This record leaves no doubt about the order of day and month, or the decimal mark.
TELLING = (datetime.date(2020, 1, 31), "Yes", 5, 0.5)
TABLES = st.lists(RECORDS, max_size=25).flatmap(lambda rows: st.permutations([*rows, TELLING]))
NAMES = ["day", "answer", "count", "amount"]


@st.composite
def spellings(draw):
    """A function from a record to its cells."""
    decimal, thousands = draw(st.sampled_from([(".", ""), (".", ","), (",", ""), (",", "."), (",", " ")]))
    date, padding = draw(st.sampled_from(DATES)), draw(st.sampled_from(["{}", " {} "]))

    def number(value):
        return "" if value is None else f"{value:,}".translate({ord(","): thousands, ord("."): decimal})

    return lambda r: [padding.format(cell) for cell in (r[0].strftime(date), r[1] or "", number(r[2]), number(r[3]))]


@st.composite
def savers(draw):
    """A function from rows of cells to a file's bytes."""
    options = {
        "delimiter": draw(st.sampled_from(",;\t|")),
        "lineterminator": draw(st.sampled_from(["\n", "\r\n", "\r"])),
        "quoting": draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    }
    encoding = draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))

    def save(rows):
        csv.writer(text := io.StringIO(), **options).writerows(rows)
        return text.getvalue().encode(encoding)

    return save


ABOVE = st.sampled_from([[], [["Monthly report"]], [["Monthly report"], [], ["Printed 1 May"], []]])
BELOW = st.sampled_from([[], [[], []], [["Total", "", "1", "2"]], [[], ["Source: simulated"]]])


def expected(records):
    columns = dict(zip(NAMES, map(list, zip(*records, strict=True)), strict=True))
    return columns | {"day": [day.isoformat() for day in columns["day"]]}


@settings(SEEDED, max_examples=200)
@given(TABLES, spellings(), savers(), ABOVE, BELOW)
def test_text_files_round_trip(files, records, spell, save, above, below):
    assert files.values(save([*above, NAMES, *map(spell, records), *below])) == expected(records)


@settings(SEEDED, max_examples=40)
@given(TABLES, spellings(), savers(), ABOVE, BELOW)
def test_large_text_files_round_trip(files, as_if_large, records, spell, save, above, below):
    records = records * (400 // len(records))
    assert files.values(save([*above, NAMES, *map(spell, records), *below])) == expected(records)


@settings(SEEDED, max_examples=40)
@given(TABLES, spellings() | st.just(list), ABOVE, BELOW)
def test_workbooks_round_trip(files, records, spell, above, below):
    records = [(day, "Yes" if label == "=1+1" else label, *numbers) for day, label, *numbers in records]
    path = write_xlsx(files.folder / "t.xlsx", [*above, NAMES, *map(spell, records), *below])
    assert files.values(path) == expected(records)


@pytest.mark.parametrize(
    "text",
    [
        'a, b\n1, "x, y"\n2, z',
        'a,b\r\r\n1,"x, y"\r\r\n2,z\r\r\n',
        'a   b\n1   "x, y"\n2   z\n',
        'a,b\n1,"x,\ny"\n2,z\0\n',
    ],
)
def test_rarer_ways_of_saving(files, text):
    assert files.values(text) == {"a": [1, 2], "b": ["x, y", "z"]}


def test_another_encoding_can_be_chosen(files):
    assert files.values("n,имя\n1,Да\n".encode("cp1251"), encoding="cp1251") == {"n": [1], "имя": ["Да"]}
    assert files.refusal("n,b\n1,é\n".encode("cp1252"), encoding="utf_8").code == "bad_encoding"
