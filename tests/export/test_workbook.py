import io
import re
import zipfile
from dataclasses import replace
from datetime import datetime
from itertools import combinations

import numpy as np
import openpyxl
import pytest
from lxml import etree
from openpyxl.utils.datetime import to_excel
from python_calamine import CalamineWorkbook

from engine.common.problems import Cancelled, InputError
from engine.export.excel import tables
from engine.export.workbook import workbook_bytes
from engine.recipe.analysis import Repeat
from engine.results.figures import Figure, Layer
from engine.results.report import Report
from engine.results.tables import Column, Table
from engine.work import Work
from tests.export.sample_results import SHOWN, answer, report, results


class Written:
    def __init__(self, of):
        self.bytes = workbook_bytes(of, Work())
        self.book = openpyxl.load_workbook(io.BytesIO(self.bytes), data_only=True)
        self.archive = zipfile.ZipFile(io.BytesIO(self.bytes))
        names = [name for name in self.archive.namelist() if name.startswith("xl/charts/")]
        self.charts = [etree.fromstring(self.archive.read(name)) for name in names]

    def rows(self, sheet):
        return (
            CalamineWorkbook.from_filelike(io.BytesIO(self.bytes))
            .get_sheet_by_name(sheet, load_merged_cells=False)
            .to_python()
        )

    def text(self, sheet):
        return "\n".join(str(cell) for row in self.rows(sheet) for cell in row)

    def chart(self, title):
        return next(chart for chart in self.charts if chart.findtext("{*}chart/{*}title//{*}t") == title)

    def drawn(self, series, part):
        sheet, cells = series.findtext(f".//{{*}}{part}//{{*}}f").split("!")
        return np.array([cell.value for (cell,) in self.book[sheet.strip("'")][cells]], float)


@pytest.fixture(scope="module")
def written():
    return Written(results(figure_titles={"lines": "Our own title"}))


def test_cells_hold_real_numbers_and_dates_in_formats(written):
    sheet, table = written.book["Effects"], report().table("effects")
    assert [cell.value for cell in sheet[3]] == [column.title for column in table.columns]
    assert [cell.number_format for cell in sheet[5][1:]] == [
        *["#,##0.00"] * 3,
        *['[<0.001]"<0.001";0.000', "#,##0", "0.0%", "#,##0.0", "@"],
    ]
    assert (sheet["E4"].value, sheet["D10"].value) == (None, "∞")
    assert written.book["Curves"]["B5"].value == datetime(2019, 2, 1)
    assert written.book["Series"]["A5"].value == datetime(2020, 1, 1, 1)
    assert (sheet.freeze_panes, sheet.print_title_rows, sheet["A12"].value) == ("A4", "$3:$3", table.footnotes[0])


def test_users_text_stays_text(written):
    assert tuple(row[0] for row in written.rows("Effects")[3:10]) == SHOWN
    assert all(f"{label} had higher odds" in written.text("Summary") for label in SHOWN)
    for sheet in openpyxl.load_workbook(io.BytesIO(written.bytes)):
        has_formulas = any(cell.data_type == "f" for row in sheet.iter_rows() for cell in row)
        assert has_formulas == (sheet.title == "Chart workings")
    assert all(written.chart(label) is not None for label in SHOWN)


@pytest.fixture(scope="module")
def answered():
    return Written(results(answer()))


def test_the_contents_link_to_every_table_and_figure(written):
    links = {cell.value: cell.hyperlink.location for cell in written.book["Contents"]["B"] if cell.hyperlink}
    assert len(links) == len(report().tables) + len(report().figures) + 1
    assert "Figure 3. Our own title" in links
    for text, location in links.items():
        sheet, cell = location.split("!")
        assert written.book[sheet.strip("'")][cell].value in (text, text.partition(".")[0])
    assert "1 check for the analyst" in written.text("Summary")
    assert "=Wave <3> is thin." in written.text("Methods")


def test_it_opens_on_the_answer_with_the_wanted_tables_next(answered):
    assert answered.book.sheetnames[:6] == ["Summary", "Contents", "Weeks", "Effects", "Charts", "Curves"]
    assert [cell for row in answered.rows("Summary") for cell in row if cell][1:10] == [
        *("=It brought 2,000 calls.", "Calls in 2024.", "Extra calls", "Cost of each", "2,000", "=$2"),
        *("1,500 to 2,500", "Bear in mind", "Two days have no calls."),
    ]
    assert len(answered.book["Summary"]._charts) == 2
    assert "TV did most." in answered.text("Findings")
    assert answered.rows("Weeks")[3][2:] == [1234, 1101, 1367, 1000]
    assert answered.book["Weeks"]["F4"].number_format == r"\$#,##0"


def test_a_chart_has_its_own_words_and_shares_the_time_axis_with_its_strip(answered):
    chart, strip = answered.chart("Calls rose"), answered.chart("TV")
    assert [text.text for each in (chart, strip) for text in each.iter("{*}t")] == [
        *(
            "Calls rose",
            "Calls a week",
            "Yellow: the difference. Grey thin lines: 90% interval.",
            "Source: опрос.csv",
            "TV",
        )
    ]
    labelled = [each.findtext("{*}tx/{*}v") for each in chart.iter("{*}ser") if each.find("{*}dLbls") is not None]
    assert (labelled, chart.find(".//{*}legend")) == (["Actual calls", "Without the campaign"], None)
    for path in ("{*}valAx//{*}min", "{*}valAx//{*}max", "{*}layout//{*}x", "{*}layout//{*}w"):
        assert len({each.find(f".//{{*}}plotArea/{path}").get("val") for each in (chart, strip)}) == 1
    assert chart.find(".//{*}ser/{*}spPr//{*}srgbClr/{*}alpha").get("val") == "50000"
    gap, bars = (answered.drawn(each.find(".//{*}ser"), "yVal")[:5] for each in (chart, strip))
    np.testing.assert_array_equal([gap, bars], [[1234, 1734, np.nan, 1234, 1234], [0, 1000, np.nan, 0, 0]])


def test_every_range_that_a_chart_draws_carries_the_cells_values(written, answered):
    for each in (written, answered):
        references = [reference for chart in each.charts for reference in chart.iter("{*}numRef")]
        assert len(references) > 50
        for reference in references:
            sheet, cells = reference.findtext("{*}f").split("!")
            values = [cell.value for (cell,) in each.book[sheet.strip("'")][cells]]
            cached = np.full(int(reference.find(".//{*}ptCount").get("val")), np.nan)
            for point in reference.iter("{*}pt"):
                cached[int(point.get("idx"))] = point.findtext("{*}v")
            numbers = [to_excel(value) if isinstance(value, datetime) else value for value in values]
            np.testing.assert_allclose(cached, np.array(numbers, float), rtol=1e-9)


def test_a_long_series_is_charted_as_averages_of_its_cells():
    long = report(periods=24 * 30)
    written = Written(results(replace(long, figures=long.figures[-1:])))
    series = written.chart("Fitted").find(".//{*}ser")
    np.testing.assert_allclose(written.drawn(series, "yVal"), long.table("series")["fitted"].reshape(-1, 24).mean(1))
    cell = re.search(r"!(.*):", series.findtext("{*}yVal//{*}f"))[1].replace("$", "")
    assert (
        openpyxl.load_workbook(io.BytesIO(written.bytes))["Chart workings"][cell].value == "=AVERAGE('Series'!D4:D27)"
    )


@pytest.mark.parametrize(("spike", "drawn"), [(0, 300), (0.1, 2000)])
def test_a_long_curve_is_thinned_only_if_it_is_smooth(spike, drawn):
    x = np.arange(2000)
    block = {"x": x, "y": np.sin(x / 300) + spike * (x == 1001)}
    table = Table.of("t", "T", "model", [Column("x", "X"), Column("y", "Y")], [block])
    written = Written(
        results(Report((table,), (Figure("f", "F", "model", "", "", "", (Layer("line", "t", "x", "y"),)),)))
    )
    places, values = (written.drawn(written.chart("F").find(".//{*}ser"), part) for part in ("xVal", "yVal"))
    assert (len(places), places[-1]) == (drawn, 1999)
    np.testing.assert_array_equal(values, table["y"][places.astype(int)])


@pytest.mark.parametrize(("log", "low", "high"), [(True, 0.92, 1.13), (False, 0.101, 0.119), (False, 950, 1210)])
def test_axes_fit_the_data(log, low, high):
    block = {"x": [1999, 2023], "y": [low, high]}
    table = Table.of("t", "T", "model", [Column("x", "X", "time"), Column("y", "Y")], [block])
    figure = Figure("f", "F", "model", "", "", "", (Layer("line", "t", "x", "y"),), log=log)
    axes = Written(results(Report((table,), (figure,)))).chart("F").iter("{*}scaling")
    for axis, (least, most) in zip(axes, block.values(), strict=True):
        start, end = (float(axis.find(f"{{*}}{name}").get("val")) for name in ("min", "max"))
        assert start <= least < most <= end < start + 1.4 * (most - least)


def test_the_methods_sheet_says_how_to_repeat_the_run(written):
    rows = dict(map(tuple, written.rows("Methods")))
    assert report().methods in rows
    assert (rows["опрос.csv"], rows["Random seed"]) == ("SHA-256 " + "ab" * 32, "1")
    assert (rows["survey.outcome"], rows["survey.factors.age <5.reference"]) == ("=smoker", "18-24")


def test_charts_have_the_settings_that_excel_needs(written):
    for chart in written.charts:
        assert [axis.find("{*}delete").get("val") for axis in chart.iter("{*}valAx")] == ["0", "0"]
        assert {part.find("{*}overlay").get("val") for part in chart.iter("{*}title", "{*}legend")} == {"0"}
        assert {series.find("{*}smooth").get("val") for series in chart.iter("{*}ser")} == {"0"}
        assert [chart.find(f".//{{*}}{name}").get("val") for name in ("varyColors", "dispBlanksAs")] == ["0", "gap"]
        for bars in chart.iter("{*}errBars"):
            assert [etree.QName(part).localname for part in bars][-3:] == ["plus", "minus", "spPr"]
        for labels in chart.iter("{*}dLbls"):
            assert (labels.find(".//{*}bodyPr").get("wrap"), labels.find("{*}showVal").get("val")) == ("none", "0")


def test_curves_and_their_bands_point_at_the_tables_own_cells(written):
    chart, rows = written.chart("=1+1"), report().table("curves").where(level="=1+1")
    names = ("lower", "upper", "band_lower", "band_upper", "odds_ratio")
    for series, name in zip(chart.iter("{*}ser"), names, strict=True):
        assert series.findtext("{*}yVal//{*}f").startswith("'Curves'!")
        np.testing.assert_array_equal(written.drawn(series, "yVal"), rows[name])
    assert (chart.find(".//{*}logBase").get("val"), chart.find(".//{*}crossesAt").get("val")) == ("2", "1")


def test_whiskers_reach_the_limits_and_follow_the_cells(written):
    bars, table = written.chart("Constant effects").find(".//{*}ser"), report().table("effects")
    centres = written.drawn(bars, "xVal")
    np.testing.assert_allclose(centres - written.drawn(bars, "minus"), table["lower"])
    np.testing.assert_allclose(centres + written.drawn(bars, "plus"), [*table["upper"][:-1], 4])  # ∞ runs to the edge.
    cell = re.search(r"!(.*):", bars.findtext(".//{*}minus//{*}f"))[1].replace("$", "")
    formula = openpyxl.load_workbook(io.BytesIO(written.bytes))["Chart workings"][cell].value
    assert formula == "=ABS('Effects'!C4-'Effects'!B4)"


def test_a_box_is_traced_through_its_quartiles_and_whiskers(written):
    monday = written.drawn(written.chart("Weekdays").find(".//{*}ser"), "yVal")[:13]
    np.testing.assert_array_equal(monday, [120, 120, 134, 134, 110, 110, 120, np.nan, 134, 165, np.nan, 110, 90])


def test_scattered_rows_are_gathered_and_gaps_stay_gaps():
    columns = (Column("group", "Group", "text"), Column("x", "X"), Column("y", "Y"))
    block = {"group": [*"ababab"], "x": [3, 1, 2, 2, 1, 3], "y": [7, 1, np.nan, np.inf, 5, 3]}
    figure = Figure("f", "F", "model", "", "", "", (Layer("line", "t", "x", "y", series="group"),))
    written = Written(results(Report((Table.of("t", "T", "model", columns, [block]),), (figure,))))
    drawn = [written.drawn(series, "yVal") for series in written.chart("F").findall(".//{*}ser")[:2]]
    np.testing.assert_array_equal(drawn, [[5, np.nan, 7], [1, np.nan, 3]])


def test_many_levels_stay_within_excels_limits_and_no_charts_overlap():
    written = Written(results(report([f"Level {number}" for number in range(90)], periods=10)))
    assert max(len(list(chart.iter("{*}ser"))) for chart in written.charts) <= 255
    anchors = etree.fromstring(written.archive.read("xl/drawings/drawing1.xml"))
    boxes = [[int(each.text) for each in anchor.iter("{*}col", "{*}row")] for anchor in anchors]
    assert len(boxes) > 90
    assert not any(a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3] for a, b in combinations(boxes, 2))


def test_parts_are_stacked_under_a_leading_column():
    parts = {f"Region {number}": report([f"a{number}", "b"], periods=10) for number in range(12)}
    written = Written(results(Report(), parts, repeat=Repeat(by="state")))
    assert len(written.book.sheetnames) == 10
    rows = written.rows("Effects")
    assert [row[:2] for row in (rows[2], rows[25])] == [["State", "Group"], ["Region 11", "a11"]]
    assert "a11 had higher odds" in written.text("Findings by part")
    curve = written.chart("a11").findall(".//{*}ser")[-1]
    assert curve.findtext("{*}yVal//{*}f") == f"'Curves'!$D${4 + 11 * 48}:$D${3 + 11 * 48 + 24}"


def test_parts_on_different_scales_never_share_a_column():
    def part(heading):
        return Report((Table.of("effects", "Effects", "model", [Column("estimate", heading)], [{"estimate": 1}]),))

    written = Written(results(Report(), {"A": part("Calls"), "B": part("Rate ratio"), "C": part("Calls")}))
    assert written.rows("Effects")[2:5] == [["Part", "Calls"], ["A", 1], ["C", 1]]
    assert written.rows("Effects 2")[2:4] == [["Part", "Rate ratio"], ["B", 1]]


def test_a_stack_too_long_for_a_sheet_is_split_and_a_table_too_long_is_refused(monkeypatch):
    monkeypatch.setattr(tables, "MOST_ROWS", 300)
    assert {"Series", "Series 2"} <= set(Written(results(Report(), {"A": report(), "B": report()})).book.sheetnames)
    with pytest.raises(InputError, match="301 rows"):
        Written(results(report(periods=301)))


def test_long_empty_and_oddly_named_tables_are_written_whole():
    long = report(periods=4500).table("series")
    odd = [replace(long.where(fitted=-1), name=name) for name in ("summary", "a/b:c'" * 9, "history")]
    written = Written(results(Report((long, *odd))))
    assert [row[3] for row in written.rows("Series")[3:4503]] == long["fitted"].tolist()
    assert {"Summary 2", "History 2"} <= set(written.book.sheetnames)
    assert max(map(len, written.book.sheetnames)) <= 31


def test_rows_of_sentences_are_tall_enough():
    table = Table.of("notes", "Notes", "checks", [Column("text", "Text", "text")], [{"text": ["word " * 35, "word"]}])
    sheet = Written(results(Report((table,)))).book["Notes"]
    assert [sheet.row_dimensions[row].height // 15 for row in (4, 5)] == [3, 1]


def test_it_can_be_cancelled_among_the_rows():
    def listener(update):
        if update.fraction:
            raise Cancelled

    with pytest.raises(Cancelled):
        workbook_bytes(results(Report((report(periods=4500).table("series"),))), Work(listener))


def test_the_figure_with_most_panels_gives_way_when_there_are_too_many_charts(monkeypatch):
    groups = [{"group": name, "x": np.arange(3.0), "y": np.arange(3.0)} for name in "abcd"]
    columns = (Column("group", "Group", "text"), Column("x", "X"), Column("y", "Y"))
    table = Table.of("lines", "Lines", "answers", columns, groups)
    lines = Layer("line", "lines", "x", "y", series="group")
    together = Figure("together", "Together", "answers", "", "X", "Y", (lines,))
    apart = replace(together, name="apart", title="Apart", panels="group")
    found = results(Report((table,), (apart, together)))
    assert len(Written(found).book["Charts"]._charts) == 5
    monkeypatch.setattr("engine.export.workbook.MOST_CHARTS", 4)
    sheet = Written(found).book["Charts"]
    assert len(sheet._charts) == 1
    assert "leaves out 1 figure" in sheet["A1"].value
