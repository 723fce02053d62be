import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

from engine.common.problems import InputError
from engine.data.dataset import Dataset
from engine.data.profiling.catalogue import summarise_all
from engine.recipe.analysis import Analysis, Outcome, Repeat
from engine.recipe.data import Data, DataFile
from engine.recipe.survey import Factor, Published
from engine.running.run import run
from engine.survey.inputs.proposal import propose_survey
from engine.text.vocabulary import total_among
from engine.work import Work
from tests.survey import simulated
from tests.survey.published import BY_SEX, SETTINGS, by_sex, report, series
from tests.survey.simulated import codes

LIMITS = Published("percent", lower="lower", upper="upper")


def test_a_surveys_own_estimates_give_its_answers_again():
    records = simulated.report(simulated.survey(30_000), factors=BY_SEX, varying=())
    direct = records.table("direct")
    table = pd.DataFrame(
        {"year": direct["time"], "sex": direct["level"], "share": direct["estimate"], "se": direct["se"]}
    )
    again = report(table, outcome="share", factors={"sex": Factor("F")}, published=Published("proportion", "se"))
    for name, column, within in (
        *(("last_change", "se", 1e-5), ("segments", "apc", 1e-6), ("trend_tests", "statistic", 0.01)),
        *(("observed_changes", "change", 1e-3), ("observed_gaps", "gap_lower", 1e-3)),
    ):
        assert again.table(name)[column] == pytest.approx(records.table(name)[column], abs=within), name


def test_errors_limits_sizes_and_units_agree():
    table = by_sex().assign(n=lambda each: each.percent * (100 - each.percent) / each.se**2)
    shares = table.assign(percent=table.percent / 100, se=table.se / 100)
    narrow = table.assign(lower=table.percent - 1.6449 * table.se, upper=table.percent + 1.6449 * table.se)
    usual = report(table, factors=BY_SEX)
    for other, published in (
        *((table, LIMITS), (table, Published("percent", n="n")), (shares, Published("proportion", "se"))),
        (narrow, replace(LIMITS, confidence=0.9)),
    ):
        found = report(other.sample(frac=1, random_state=1), factors=BY_SEX, published=published)
        assert found.table("segments")["lower"] == pytest.approx(usual.table("segments")["lower"], rel=1e-3)
        assert bool(found.caveats) == bool(published.n)


@pytest.mark.parametrize(("years", "correlation"), [(3, 2 / 3), (2, 0)])
def test_rolling_averages_share_their_errors(years, correlation):
    table = series(np.linspace(20, 15, 8))
    found = report(table.assign(year=[f"{year}-{year + years - 1}" for year in table.year]))
    assert found.table("last_change")["se"][0] == pytest.approx(0.005 * np.sqrt(2 - 2 * correlation))


def test_without_errors_they_are_judged_from_the_scatter():
    values = 20 * np.exp(np.random.default_rng(1).normal(-0.01 * np.arange(100), 0.03))
    found = report(series(values, first=1920), published=Published())
    assert found.table("last_change")["se"][0] == pytest.approx(0.03 * np.hypot(*values[-2:]) / 100, rel=0.2)
    assert "rough" in found.caveats[0]
    assert "se" not in found.table("direct").values


@pytest.mark.parametrize(("label", "factor"), [("Overall", Factor()), (None, Factor()), ("Ohio", Factor(total="ohio"))])
def test_the_total_is_everyone(label, factor):
    table = by_sex().replace({"sex": {"Overall": label}})
    direct = report(table, factors={"sex": factor}).table("direct")
    assert set(direct["level"]) == {"All", "Men", "Women"}
    assert direct.where(level="All")["estimate"] == pytest.approx(table.percent[:12] / 100)


def test_labels_that_only_look_like_totals():
    assert total_among(["All obese", "All overweight", "Boys obese"]) is None
    assert total_among(["White", "All other races", "Both parents", "Persons with a disability"]) is None
    assert total_among(["White", "All other races", "All races"]) == "All races"


def test_without_a_total_each_group_stands_alone():
    found = report(by_sex(14), factors={"sex": Factor(total=False)})
    assert "All" not in found.table("segments")["variable"]
    assert found.findings[0].startswith("Prevalence fell in all 3 groups, and the gap between Men and Women")


def test_a_group_has_the_other_columns_at_their_totals():
    whole, young = by_sex(age="All ages"), by_sex(seed=2, age="Young")
    table = pd.concat([whole, young, by_sex(seed=3, age="Old"), whole[:12]], ignore_index=True)
    found = report(table, factors={**BY_SEX, "age": Factor()})
    assert found.table("direct").where(level="Men")["estimate"] == pytest.approx(whole.percent[12:24] / 100)
    assert found.table("direct").where(level="Young")["estimate"] == pytest.approx(young.percent[:12] / 100)
    assert [row["dropped"] for row in found.table("rows").rows()[1:-1]] == [48, 12]
    crossed = report(table[table.sex != "Overall"], factors={**BY_SEX, "age": Factor()})
    assert "no_rows_of_its_own" in codes(crossed)


def with_cell(column, value):
    table = by_sex()
    table.loc[14, column] = value
    return table


STATES = pd.concat(
    [by_sex(seed=seed, state=state) for seed, state in enumerate(["Iowa", "Ohio", "Utah"])], ignore_index=True
)


@pytest.mark.parametrize(
    ("table", "changes", "says"),
    [
        (with_cell("lower", 50), {"published": LIMITS}, 'do not hold the estimate "percent" in row 16'),
        (with_cell("percent", 104), {}, '"percent" is over 100 in row 16'),
        (with_cell("percent", -1), {}, '"percent" is negative in row 16'),
        (with_cell("se", -1), {}, '"se" is negative in row 16'),
        (with_cell("se", np.nan), {}, "error is blank or zero in row 16"),
        (with_cell("year", 9999), {}, "9999"),
        (with_cell("year", 1905), {}, "far from all the others"),
        (by_sex(), {"published": Published("proportion", "se")}, "say that each row is a percentage"),
        (by_sex(), {"published": Published("percent", lower="lower")}, "both the lower and the upper"),
        (by_sex().assign(se=5), {"published": replace(LIMITS, se="se")}, "10 times the standard error that the limits"),
        (by_sex(), {"published": Published("rate", n="upper")}, "no error for a rate"),
        (by_sex(), {"weight": "se"}, 'cannot use "weight"'),
        (by_sex(), {"factors": {"sex": Factor("Overall")}}, "is the total"),
        (by_sex(4), {"published": Published()}, "at least 5 times"),
        (
            STATES[(STATES.state != "Ohio") | (STATES.sex != "Men")],
            {"factors": {}, "published": Published("percent", "se", only={"state": "Ohio", "sex": "Men"})},
            'none has "Men" in "sex"',
        ),
        (STATES, {}, "there are 3 for 2000: rows 2, 38 and 74"),
        (STATES[STATES.sex != "Overall"], {"factors": {**BY_SEX, "state": Factor()}}, "cannot be added up"),
    ],
)
def test_bad_input_gets_a_sentence(table, changes, says):
    with pytest.raises(InputError, match=says):
        report(table, **{"factors": BY_SEX} | changes)


def from_file(table, folder, repeat=None, **changes):
    table.to_csv(folder / "table.csv", index=False)
    data, survey = Data((DataFile(str(folder / "table.csv")),)), replace(SETTINGS, factors=BY_SEX, **changes)
    return run(Analysis(data=data, survey=survey, repeat=repeat or Repeat()), Work())


def test_a_total_whose_sample_sizes_add_up_is_kept(tmp_path):
    men, women = np.random.default_rng(1).integers(2000, 4000, (2, 12))
    table = by_sex().assign(n=np.concatenate([men + women, men, women]))
    found = from_file(table, tmp_path, published=Published("percent", "se", n="n")).report
    assert len(found.table("direct").where(level="All")) == 12
    assert not found.caveats


def test_percentages_that_may_be_proportions_stop_to_ask(tmp_path):
    with pytest.raises(InputError, match="No percentage") as error:
        from_file(by_sex().assign(percent=lambda each: each.percent / 100, se=0.005), tmp_path)
    assert error.value.note.confirmation


def test_a_picked_state_equals_its_part_of_a_repeat(tmp_path):
    ohio = Published("percent", "se", only={"state": "Ohio"})
    short = STATES[(STATES.state != "Utah") | (STATES.year > 2003)]
    picked, repeated = (from_file(short, tmp_path, repeat, published=ohio) for repeat in (None, Repeat("state")))
    assert "Ohio" in picked.report.scope
    assert picked.report.table("segments").rows() == repeated.parts["Ohio"].table("segments").rows()
    assert "Utah (not comparable)" in repeated.report.table("parts")["part"]
    with pytest.raises(InputError, match="errors belong to one outcome"):
        from_file(by_sex(), tmp_path, Repeat(outcomes=(Outcome("lower"),)))


def proposed(table):
    return propose_survey(summarise_all(Dataset.from_frame(table), Work()))


@pytest.mark.parametrize(
    ("names", "unit"),
    [
        (("Data_Value", "Data_Value_Std_Err", "Low_Confidence_Limit", "High_Confidence_Limit"), "percent"),
        (("Age-Adjusted Rate", "Age-Adjusted Rate Standard Error", "Rate Lower 95% CI", "Rate Upper 95% CI"), "rate"),
        (("mean_bmi", "SE", "LCL", "UCL"), "mean"),
        (("Value", "StdErr", "Lower CI 95.0 limit", "Upper CI 95.0 limit"), "percent"),
    ],
)
def test_a_table_is_recognised(names, unit):
    survey = proposed(STATES.rename(columns=dict(zip(("percent", "se", "lower", "upper"), names, strict=True))))
    assert (survey.outcome, survey.time, list(survey.factors)) == (names[0], "year", ["sex"])
    assert survey.published == Published(unit, *names[1:])


def test_records_are_not_taken_for_a_table():
    frame = simulated.survey(3000)
    assert (
        proposed(frame.assign(se=frame.psu, value=frame.bmi, low_income=frame.bmi, high_bp=frame.bmi)).published is None
    )
