import msgspec
import pandas as pd
import pytest
from msgspec.structs import replace
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QAbstractSpinBox, QApplication, QComboBox, QLineEdit, QWidget

from engine.recipe.analysis import Analysis, Outcome, Repeat, Words
from engine.recipe.base import TimeParts
from engine.recipe.counts import Counts, Event, Quits, Span
from engine.recipe.data import Data, DataFile
from engine.recipe.survey import AgeStandard, Factor, Survey
from gui.frame.workbench import Step
from gui.panels.counts import counts_sections
from gui.panels.survey import survey_sections
from gui.widgets.problem_label import ProblemLabel
from tests.gui.preparing.hands import cells, tick
from tests.gui.small_analyses import COUNTS, SURVEY, analysis_of, calls_file, calls_frame, survey_file
from tests.gui.user import wait_until

# As typed by hand: other spellings, columns that are absent, and values that no control offers.
TYPED = {
    "survey": Survey(
        "SMOKER",
        1.0,
        TimeParts("year", month="gone", week="also gone"),
        {"Sex": Factor(True, True), "gone": Factor("x")},
        ("age",),
        ("absent", "Sex"),
        basis_size=7,
        interactions=(("Sex", "absent"),),
        steps=(2018.25, "2019-03"),
        strata=("gone",),
        age_standard=AgeStandard("region", {"North": 0.123456789}),
        change_to="2021",
        seed=2**40,
    ),
    "counts": Counts(
        "calls",
        "date",
        ("tv", "gone"),
        varying=("absent",),
        spend={"tv": 1234.5678, "absent": "gone"},
        exclude=("2024-01", Span("2024-02-01 05:00", "soon", " padded ")),
        holidays="Sweden",
        events=(Event("Tax", "2024-03-01", "2024-04-01", lasting=True),),
        cycles=(),
    ),
}


def unfold(user):
    for header in user.window.workbench.panel.findChildren(QAbstractButton):
        if header.property("role") == "section" and not header.isChecked():
            header.click()
    user.wait()


def controls(user):
    kinds = (QAbstractButton, QAbstractSpinBox, QComboBox, QLineEdit)
    found = user.window.workbench.panel.findChildren(QWidget)
    return [
        each for each in found if isinstance(each, kinds) and each.isVisible() and not isinstance(each.parent(), kinds)
    ]


def problems(user):
    labels = user.window.workbench.panel.findChildren(ProblemLabel)
    return {label.parent().property("help_key"): label.text() for label in labels if label.isVisible()}


@pytest.mark.parametrize(("name", "model"), [("survey", Survey), ("counts", Counts)])
def test_every_key_has_a_control(user, name, model):
    sections = survey_sections() if name == "survey" else counts_sections(user.window.worker)
    keys = {f"{name}.{key}" for key in model.__struct_fields__} | {f"repeat.{key}" for key in Repeat.__struct_fields__}
    keys |= set(Analysis.__struct_fields__) - {"format", "data", "survey", "counts", "repeat", "figure_titles"}
    keys -= {"words", "briefing", "close_ups"}  # The last two are ticks in the report.
    keys |= {f"words.{key}" for key in Words.__struct_fields__} - {"words.groups"}  # Those are beside their columns.
    keys -= {"confirmed", "survey.answers"}  # A button beside the question, and the event's control, set these.
    if "counts.quits" in keys:
        keys = keys - {"counts.quits"} | {f"counts.quits.{key}" for key in Quits.__struct_fields__}
    if name == "survey":
        keys = keys - {"survey.published"} | {f"survey.published.{key}" for key in ("unit", "se", "only")}
    assert keys <= {field.key for section in sections for field in section.fields}


@pytest.mark.parametrize("name", TYPED)
def test_tab_reaches_every_control_and_nothing_untouched_changes(user, open_analysis, tmp_path, name):
    document = open_analysis(analysis_of(survey_file(tmp_path), confidence=0.954321, **{name: TYPED[name]}))
    before = document.analysis
    unfold(user)
    unvisited = set(controls(user))
    assert all(each.accessibleName() and each.toolTip() for each in unvisited)
    for each in unvisited:
        none = (Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False)
        QApplication.sendEvent(each, QWheelEvent(QPointF(5, 5), QPointF(5, 5), QPoint(), QPoint(0, -120), *none))
    user.control("Question").setFocus()
    for _ in range(len(unvisited) + 20):
        unvisited.discard(user.window.focusWidget())
        QTest.keyClick(user.window.focusWidget(), Qt.Key.Key_Tab)
    assert not unvisited
    user.type("Title", "New")
    assert msgspec.json.encode(document.analysis) == msgspec.json.encode(replace(before, title="New"))
    key, adder = ("numbers", "Numbers to adjust for") if name == "survey" else ("exposures", "Campaign activity")
    user.choose(f"{adder}: add", "smoker")
    model = getattr(document.analysis, name)
    assert len(getattr(model, key)) == len(getattr(TYPED[name], key)) + 1
    assert replace(model, **{key: getattr(TYPED[name], key)}) == TYPED[name]


def test_survey_settings_by_clicks(user, survey):
    unfold(user)
    user.choose("Groups to compare: add", "region")
    user.choose("Which effects change over time?", "Those that I tick")
    user.click("Which effects change over time?: your own: region")
    user.click("Changes of survey method: add")
    assert "Changes of survey method" in user.window.workbench.results.notice.text()
    user.choose("Changes of survey method: 1", "2019")
    user.click("Groups that act together: add")
    user.choose("Groups that act together: 1: first", "sex")
    user.choose("Groups that act together: 1: second", "region")
    user.choose("Measure change from", "2016")
    user.type("Most detail in a curve", "5")
    user.choose("Standardise by age group", "region")
    user.wait()
    user.choose("Standardise by age group: population", "My own")
    for group in (1, 2):
        user.click(f"Standardise by age group: population: your own: {('North', 'South')[group - 1]}: remove")
    user.type("Standardise by age group: population: your own: A&E <b>: size", "0.25")
    assert survey.analysis.survey == replace(
        SURVEY,
        factors={"sex": Factor("Female"), "region": Factor()},
        varying=("region",),
        steps=(2019,),
        interactions=(("sex", "region"),),
        change_from=2016,
        basis_size=5,
        age_standard=AgeStandard("region", {"A&E <b>": 0.25}),
    )
    user.click("Groups to compare: region: remove")
    assert (survey.analysis.survey.varying, survey.analysis.survey.interactions) == ((), ())


def test_repeating_for_each_region_and_outcome(user, survey):
    user.click("Groups to compare: sex: remove")
    user.click("Repeat by region or outcome")
    user.choose("Repeat for each", "region")
    user.choose("Further outcomes: add", "sex")
    user.choose("Further outcomes: 1: counts as yes", "Male")
    assert survey.analysis.repeat == Repeat("region", (Outcome("sex", "Male"),))
    user.click("Run")
    assert len(user.results().parts) == 6


def test_counts_settings_by_clicks(user, campaign):
    unfold(user)
    user.click("Closed every week on: Sun")
    user.choose("Public holidays", "Australia")
    user.wait()
    user.choose("Public holidays: region", "Victoria")
    user.click("Other events: add")
    user.type("Other events: 1: from", "2024-03-01")
    user.click("Other events: 1: lasting")
    user.type("Periods of delayed effect", "0")
    user.choose("Regular cycles", "Those that I tick")
    user.click("Regular cycles: your own: Day of the week")
    assert campaign.analysis.counts == replace(
        COUNTS,
        closed_weekdays=("Sun",),
        holidays="AU-VIC",
        events=(Event("Event 1", "2024-03-01", lasting=True),),
        exposure_lags=0,
        cycles=("weekday",),
    )


def test_a_flagged_period_is_left_out_with_a_click(user, open_analysis, tmp_path):
    frame = calls_frame()
    frame.loc[frame["date"] == "2024-03-05", "calls"] = 2000
    document = open_analysis(analysis_of(calls_file(tmp_path, frame), counts=COUNTS))
    user.click("Leave out: 2024-03-05")
    assert [span.start for span in document.analysis.counts.exclude] == ["2024-03-05"]
    user.menu("Run")
    assert "2024-03-05" not in user.results().report.table("flagged")["start"]


def test_a_new_outcome_asks_for_its_event_again(user, survey):
    user.choose("Outcome", "region")
    user.wait()
    assert survey.analysis.survey.event is None
    user.click("Show me")
    assert user.window.focusWidget().accessibleName() == "Value that counts as yes"


def test_a_problem_shows_beside_its_control_even_in_a_folded_section(user, open_analysis, tmp_path):
    open_analysis(analysis_of(survey_file(tmp_path), survey=replace(SURVEY, change_from=1900)))
    assert "1900" in problems(user)["survey.change_from"]


def test_the_other_question_loses_no_settings(user, survey):
    user.choose("Question", "Did the campaign work?")
    assert survey.analysis.survey is None
    user.choose("Question", "Who is being left behind?")
    assert (survey.analysis.survey, survey.analysis.counts) == (SURVEY, None)


def test_one_of_300_columns_is_found_by_typing_part_of_its_name(user, open_analysis, tmp_path):
    frame = pd.read_csv(survey_file(tmp_path, rows=300))
    extra = pd.DataFrame({f"Q{number}": frame["age"] for number in range(294)} | {"_LLCPWT": frame["age"] / 7})
    pd.concat([frame, extra], axis=1).to_csv(tmp_path / "wide.csv", index=False)
    document = open_analysis(analysis_of(tmp_path / "wide.csv", survey=SURVEY))
    assert "_LLCPWT" in problems(user)["survey.weight"]
    user.type("Sampling weight", "cpw", enter=False)
    matches = user.control("Sampling weight").completer().popup()
    QTest.keyClick(matches, Qt.Key.Key_Down)
    QTest.keyClick(matches, Qt.Key.Key_Return)
    assert document.analysis.survey.weight == "_LLCPWT"

    user.type("Sampling weight", "no such column")
    assert user.control("Sampling weight").currentText() == document.analysis.survey.weight == "_LLCPWT"


def test_a_missing_code_among_numbers_is_pointed_out_beside_them(user, open_analysis, tmp_path):
    path = survey_file(tmp_path)
    pd.read_csv(path).replace({"age": {79: 999}}).to_csv(path, index=False)
    open_analysis(analysis_of(path, survey=replace(SURVEY, numbers=("age",))))
    notes = [each.note for each in user.window.workbench.panel.findChildren(ProblemLabel) if each.isVisible()]
    assert any('"age" holds 999, which may mean missing' in note.message for note in notes)


def test_enter_takes_the_only_match_in_a_long_list_and_clears_the_search(user, open_analysis, tmp_path):
    path = survey_file(tmp_path, rows=600)
    pd.read_csv(path).assign(**{f"q{number}": 1 for number in range(30)}).to_csv(path, index=False)
    document = open_analysis(analysis_of(path, survey=SURVEY))
    user.type("Groups to compare: add", "q")
    user.type("Groups to compare: add", "gio")
    assert list(document.analysis.survey.factors) == ["sex", "region"]
    assert not user.control("Groups to compare: add").currentText()

    user.type("Numbers to adjust for: add", "ag", enter=False)
    matches = user.control("Numbers to adjust for: add").completer().popup()
    QTest.keyClick(matches, Qt.Key.Key_Down)
    QTest.keyClick(matches, Qt.Key.Key_Return)
    assert document.analysis.survey.numbers == ("age",)
    assert not user.control("Numbers to adjust for: add").currentText()


def test_an_older_analysis_opens_whole_and_asks_once_what_each_value_means(user, open_analysis, tmp_path):
    frame = pd.read_csv(path := survey_file(tmp_path))
    frame["smoker"] = frame.smoker.map({"Yes": "Current", "No": "Never"}).mask(frame.age < 30, "Withheld")
    frame.to_csv(path, index=False)
    document = open_analysis(analysis_of(path, survey=replace(SURVEY, event="Current")))
    assert '"Withheld"' in user.window.runner.problem.message
    table = user.control("Value that counts as yes")
    assert cells(table)[2][:2] == ["Withheld", f"{(frame.age < 30).sum():,}"]
    tick(table, "Withheld", "Missing")
    user.click("The rest are No")
    assert user.results().report.table("fit")["rows_used"][0] == (frame.age >= 30).sum()
    assert document.analysis.survey.answers == {"Withheld": "missing", "Never": "no"}


def test_a_doubt_stops_the_run_until_it_is_confirmed(user, open_analysis, tmp_path):
    path = survey_file(tmp_path)
    pd.read_csv(path).replace({"age": {79: 999}}).to_csv(path, index=False)
    document = open_analysis(analysis_of(path, survey=replace(SURVEY, numbers=("age",))))
    assert user.window.runner.results is None
    user.click("The data are right")
    assert any(note.message.startswith("Confirmed as right") for note in user.results().report.notes)
    assert document.analysis.confirmed == ("suspect_codes: age = 999",)


def test_nhanes_cycles_are_proposed_with_their_years_and_their_weights_joined(user, open_analysis, tmp_path):
    frame = pd.read_csv(survey_file(tmp_path)).rename(columns={"year": "SDDSRVYR"})
    frame = frame.assign(SDMVSTRA=frame.index % 15, SDMVPSU=frame.index % 2)
    for code, weight in ((8, "WTINT2YR"), (9, "WTINT2YR"), (66, "WTINTPRP")):
        frame.assign(SDDSRVYR=code, **{weight: frame.age * 10.5 + code}).to_csv(tmp_path / f"{code}.csv", index=False)
    files = tuple(DataFile(str(tmp_path / f"{code}.csv")) for code in (8, 9, 66))
    document = open_analysis(Analysis(data=Data(files), survey=Survey()))
    user.window.go_to(Step.MODEL)
    wait_until(lambda: document.analysis.survey.other_weights == ("WTINTPRP",))
    user.menu("Run")
    report = user.results().report
    assert report.table("fit")["rows_used"] == 3 * len(frame)
    assert "2013-2014 to 2017-2020" in report.scope
    user.choose("Sampling weight", "None")
    assert document.analysis.survey.other_weights == ()
    assert 'Is "WTINT2YR" the survey\'s weight?' in problems(user)["survey.weight"]


def test_a_new_period_is_ready_to_type_in(user, campaign):
    user.click("Gaps and closed days")
    user.click("Leave out: add")
    assert QApplication.focusWidget() is user.control("Leave out: 1: from")


def test_a_column_of_amounts_as_the_outcome_gives_its_mean(user, survey):
    user.choose("Outcome", "age")
    assert user.control("What to estimate").currentText() == "The mean"
    user.menu("Run")
    assert "mean age" in user.results().report.findings[0].lower()
    user.choose("Outcome", "smoker")
    assert survey.analysis.survey.measure == "share"


def test_replicate_weights_bring_their_weight_and_method(user, open_analysis, tmp_path):
    path = survey_file(tmp_path, rows=600)
    frame = pd.read_csv(path)
    frame.assign(finwt0=9.5, **{f"finwt{n + 1}": 10 * (frame.index % 20 != n) for n in range(20)}).to_csv(
        path, index=False
    )
    document = open_analysis(analysis_of(path, survey=SURVEY))
    user.click("Survey design")
    user.choose("Replicate weights", "finwt1 to finwt20")
    assert (document.analysis.survey.weight, document.analysis.survey.replicates.method) == ("finwt0", "jackknife")
    user.menu("Run")
    assert "on 19 degrees of freedom" in user.results().report.methods
