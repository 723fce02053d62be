import numpy as np
import pandas as pd
import pyreadstat
import pytest

from engine.common.problems import InputError
from engine.data.loading import prepare
from engine.data.totals import without_totals
from engine.reading.formats import sas_spss_stata
from engine.recipe.data import Data, DataFile
from engine.recipe.reading import Reading
from engine.recipe.steps import Filter, OneOf, ResolveDoubled
from engine.work import Work


def parts(seed=0, mean=300):
    cells = pd.MultiIndex.from_product([range(2015, 2020), ["Ash", "Elm", "Oak"], ["Men", "Women"]])
    frame = cells.to_frame(index=False, name=["year", "area", "sex"])
    return frame.assign(n=np.random.default_rng(seed).poisson(mean, len(frame)))


def with_total(frame, column, label):
    keys = [name for name in frame if name not in (column, "n")]
    return pd.concat([frame, frame.groupby(keys, as_index=False)["n"].sum().assign(**{column: label})])


def used(files, frame, *steps, **reading):
    path = files.write(frame.to_csv(index=False) if isinstance(frame, pd.DataFrame) else frame)
    dataset = without_totals(prepare(Data((DataFile(str(path), Reading(**reading)),), steps=steps), ["n"], Work()))
    return np.nansum(dataset.numbers("n", "")[dataset.keep])


def only(column, *values):
    return Filter((OneOf(column, values),))


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("labels", [("Persons", "All areas"), ("Everyone", "Wessex"), ("", "Wessex")])
def test_totals_in_two_columns_count_once_whatever_their_names_and_order(files, labels, shuffled):
    frame = with_total(with_total(parts(), "sex", labels[0]), "area", labels[1])
    assert used(files, frame.sample(frac=1, random_state=1) if shuffled else frame) == parts()["n"].sum()


def test_a_filter_can_choose_the_totals_but_not_together_with_their_parts(files):
    frame, men = with_total(parts(), "sex", "Persons"), parts().query("sex == 'Men'")["n"].sum()
    assert used(files, frame, only("sex", "Persons")) == parts()["n"].sum()
    assert used(files, frame, only("sex", "Persons", "Men")) == men
    assert used(files, frame, ResolveDoubled("year", action="sum", sums=("n",))) == parts()["n"].sum()


def test_codes_rates_and_a_column_of_area_codes_do_not_hide_a_total(files):
    frame = with_total(parts(), "area", "Wessex")
    frame = frame.assign(code=frame["area"].map({"Ash": "E1", "Elm": "E2", "Oak": "E3", "Wessex": "E9"}))
    assert used(files, frame.assign(rate=np.linspace(1, 9, len(frame)).round(2))) == parts()["n"].sum()
    coded = with_total(parts(), "sex", "0").replace({"Men": "1", "Women": "2"})
    assert used(files, coded) == parts()["n"].sum()


def test_a_total_stays_where_its_parts_are_not_given(files):
    frame = with_total(parts(), "area", "All areas").query("year > 2015 or area == 'All areas'")
    assert used(files, frame) == parts()["n"].sum()


def test_a_named_total_need_not_be_exact(files):
    rounded = with_total(parts(), "sex", "Persons").assign(n=lambda frame: frame["n"].round(-1))
    assert used(files, rounded) == parts()["n"].round(-1).sum()
    hidden = with_total(parts(), "area", "Total").reset_index(drop=True).astype({"n": object})
    hidden.loc[::7, "n"] = hidden["n"].where(hidden["area"] == "Total", "<5")
    assert files.table(hidden.to_csv(index=False)).totals[0].certain


def test_a_total_of_one_short_list_is_taken_if_chance_cannot_explain_it_and_else_asked_about(files):
    assert used(files, "site,n\nAsh,1210\nWessex,7593\nElm,2342\nOak,4041\n") == 7593
    small = "site,n\nAsh,3\nElm,11\nOak,7\nWessex,21\n"
    with pytest.raises(InputError, match='"site" is "Wessex" may be totals'):
        used(files, small)
    assert [used(files, small, totals={"Wessex": answer}) for answer in (True, False)] == [21, 42]


def test_an_outline_with_each_subtotal_above_its_rows(files):
    assert used(files, "label,n\nAsh,530\nMay,210\nJune,320\nElm,415\nMay,300\nJune,115\nGrand Total,945\n") == 945


def test_several_breakdowns_of_one_total_stop_until_one_is_chosen(files):
    men = parts().query("sex == 'Men'")
    young = men.assign(sex="Young", n=men["n"] // 3)
    everyone = with_total(parts(), "sex", "Overall")
    old = young.assign(sex="Old", n=everyone.query("sex == 'Overall'")["n"].to_numpy() - young["n"])
    frame = pd.concat([everyone, young, old])
    with pytest.raises(InputError, match=r"2\.0 times as much"):
        used(files, frame)
    assert used(files, frame, only("sex", "Young", "Old")) == parts()["n"].sum()


@pytest.mark.parametrize("mean", [2, 30, 3000])
def test_tables_with_no_total_lose_no_row(files, mean):
    for seed in range(12):
        random, frame = np.random.default_rng(seed), parts(seed, mean)
        frame["n"] = random.poisson(mean * frame["area"].map({"Ash": 2, "Elm": 1, "Oak": 1}))
        frame["sex"] = frame["sex"].mask(random.random(len(frame)) < 0.15 * (seed % 2))
        assert used(files, frame) == frame["n"].sum()


@pytest.mark.parametrize("with_parents", [False, True])
@pytest.mark.parametrize("suffix", ["", " total"])
def test_regions_listed_after_their_sites_and_their_state(files, suffix, with_parents):
    sites = parts().assign(site=lambda frame: frame["area"] + " " + frame.pop("sex"))[["year", "area", "site", "n"]]
    regions = sites.groupby(["year", "area"], as_index=False)["n"].sum().assign(site=lambda each: each["area"] + suffix)
    state = sites.groupby("year", as_index=False)["n"].sum().assign(area="Wessex", site="Wessex")
    frame = pd.concat([sites, regions, state])
    assert used(files, frame if with_parents else frame.drop(columns="area")) == sites["n"].sum()


def with_unknown(frame, label):
    """As when a total also counts the few whose sex was not recorded."""
    return frame.assign(n=frame["n"] + (frame["sex"] == label) * (3 + np.arange(len(frame)) % 7))


@pytest.mark.parametrize("kind", ["parquet", "dta", "sav", "xpt"])
def test_totals_in_a_file_with_its_own_types(files, kind):
    frame = with_total(with_unknown(with_total(parts(), "sex", "Persons"), "Persons"), "area", "All sites")
    path = files.folder / f"t.{kind}"
    if kind in ("dta", "sav"):
        coded = frame.assign(sex=frame["sex"].map({"Men": 1, "Women": 2, "Persons": 3}))
        labels = {"sex": {1: "Men", 2: "Women", 3: "Persons"}}
        getattr(pyreadstat, f"write_{kind}")(coded, path, variable_value_labels=labels)
    else:
        frame.to_parquet(path, index=False) if kind == "parquet" else pyreadstat.write_xport(frame, path)
    assert used(files, path) == parts()["n"].sum()
    assert (
        used(files, path, only("sex", "Persons")) == frame.query("sex == 'Persons' and area != 'All sites'")["n"].sum()
    )
    assert used(files, path, end="last_row") == frame["n"].sum()


@pytest.mark.parametrize("kind", ["parquet", "dta"])
def test_totals_in_a_large_file_with_its_own_types(files, monkeypatch, kind):
    monkeypatch.setattr(sas_spss_stata, "_CELLS_AT_ONCE", 300_000)
    cells = pd.MultiIndex.from_product([range(2000, 2020), range(4000), [1, 2]], names=["year", "tract", "sex"])
    frame = cells.to_frame(index=False).assign(n=np.random.default_rng(0).poisson(300, len(cells)))
    path, written = files.folder / "t", with_total(frame, "sex", 0)
    written.to_parquet(path, index=False) if kind == "parquet" else written.to_stata(path, write_index=False)
    assert used(files, path) == frame["n"].sum()


def in_sections(frame, gap):
    sections = (
        f"{area},,\n" + rows[["sex", "year", "n"]].to_csv(index=False, header=False)
        for area, rows in frame.groupby("area", sort=False)
    )
    return "sex,year,n\n" + gap.join(sections)


@pytest.mark.parametrize("gap", ["", "\n"])
def test_totals_under_section_titles_and_a_section_of_totals(files, gap):
    persons = with_unknown(with_total(parts(), "sex", "Persons"), "Persons")
    for frame in (parts(), persons, with_total(parts(), "area", "All areas"), with_total(parts(), "area", "Wessex")):
        assert used(files, in_sections(frame, gap)) == parts()["n"].sum()
    assert "Wessex" not in files.notes(in_sections(frame, gap))


def test_rounded_totals_that_share_a_value_are_not_asked_about_again(files):
    frame = with_total(parts().query("area == 'Ash'"), "sex", "Persons").assign(n=lambda each: each["n"].round(-2))
    frame = frame.assign(smokers=frame["n"] // 4)
    assert used(files, frame) == frame.query("sex != 'Persons'")["n"].sum()


def test_sections_of_two_columns_each_with_its_total(files):
    text = "group,n\nNorth,\nPersons,235\nMen,110\nWomen,125\nSouth,\nPersons,167\nMen,90\nWomen,77\n"
    assert used(files, text) == 402


@pytest.mark.parametrize("total", ["", "Total,1000\n\n"])
def test_sections_that_break_down_the_same_people_stop_until_one_is_chosen(files, total):
    text = f"group,n\n{total}Sex,\nMen,480\nWomen,520\n\nAge,\n18-44,450\n45+,550\n"
    with pytest.raises(InputError, match=r"count twice|more than once"):
        used(files, text)
    assert used(files, text, only("group", "Men", "Women")) == used(files, text, only("group", "18-44", "45+")) == 1000


def test_a_coded_total_to_the_right_of_its_amounts(files):
    coded = with_total(parts(), "sex", "0").replace({"Men": "1", "Women": "2"})
    assert used(files, coded[["n", "year", "area", "sex"]]) == parts()["n"].sum()


def test_answers_that_only_sound_like_totals_are_records(files):
    smokers = "".join(f"{20 + n},{'all day' if n == 5 else n % 7},1\n" for n in range(30))
    assert used(files, "age,cigarettes,n\n" + smokers) == 30
    incomes = "".join(f"{'Own' if n % 3 else 'Household total'},{'' if n == 9 else 'MF'[n % 2]},1\n" for n in range(30))
    assert used(files, "income,sex,n\n" + incomes) == 30


def test_a_missing_answer_beside_a_large_amount_is_no_total(files):
    assert used(files, "answer,n\nYes,31\nNo,44\n,100\nYes,52\nNo,18\n") == 245


def test_respondents_who_skip_a_question_are_never_taken_for_totals(files):
    for seed in range(25):
        random = np.random.default_rng(seed)
        answers = {
            f"q{n}": pd.Series(random.choice(["Yes", "No"], 60)).mask(random.random(60) < 0.03) for n in range(6)
        }
        frame = pd.DataFrame(answers | {"days": random.geometric(0.3, 60), "n": random.geometric(0.4, 60)})
        assert used(files, frame) == frame["n"].sum()


def test_a_few_sums_among_many_records_raise_no_question(files):
    alone = "".join(f"English,{n},9\nEnglish,{n + 100},2\nSpanish,{n},{12 + n % 3}\n" for n in range(20))
    by_chance = "".join(f"English,{n},{n % 5 + 13}\nEnglish,{n},2\nSpanish,{n},{n % 5 + 15}\n" for n in (301, 302))
    assert not files.table("language,household,n\n" + alone + by_chance).totals


def test_a_standard_error_that_the_totals_share_is_no_label(files):
    frame = with_total(parts().query("area == 'Ash'"), "sex", "Overall")
    frame.insert(3, "se", np.where(frame["sex"] == "Overall", 0.6, 0.9))
    assert [each.column for each in files.table(frame.to_csv(index=False)).totals] == ["sex"]


def test_a_total_that_is_analysed_by_itself_is_not_lost_through_its_code(files):
    frame = with_total(parts(), "area", "Wessex")
    path = files.write(frame.assign(code="E-" + frame["area"].str[0]).to_csv(index=False))
    assert without_totals(prepare(Data((DataFile(str(path)),)), ["n"], Work()), ["area"]).keep.all()
