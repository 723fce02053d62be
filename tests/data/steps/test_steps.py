import pytest

from engine.common.problems import InputError
from engine.data.profiling.catalogue import catalogue
from engine.data.profiling.review import first_look
from engine.recipe.data import Data
from engine.recipe.steps import Bands, DefineOutcome, Filter, MarkMissing, OneOf, Order, Recode, Threshold
from engine.work import Work
from tests.data.preparing import csv, figures, levels, load, refusal, said


def test_codes_are_labelled_merged_and_ordered(tmp_path):
    step = Recode("health", "group", {"1": "Good", "2": "Good", "3": "Fair", "9": None})
    dataset = load(csv(tmp_path / "a.csv", health=[3, 1, 2, 9]), step, columns=["group", "health"])
    assert levels(dataset, "group") == ["Fair", "Good", "Good", None]
    assert list(dataset.categories("group", "").categories) == ["Good", "Fair"]
    assert figures(dataset, "health") == [3, 1, 2, 9]


@pytest.mark.parametrize(
    "step", [Recode("x", "y", {"1": "A", "2": "B"}), DefineOutcome((OneOf("x", (1,), (2,)),), into="y")]
)
def test_a_code_that_was_not_there_before_stops_the_run(tmp_path, step):
    note = refusal(csv(tmp_path / "a.csv", x=[1, 2, 5]), step, columns=["y"])
    assert '"x" has "5"' in note.message
    assert 'row 4 of "a.csv"' in note.message
    assert note.setting == "data.steps.0"


def test_amounts_stay_numbers_through_recodes_and_missing_codes(tmp_path):
    file = csv(tmp_path / "a.csv", days=[3, 88, 99, 30], age=["41", "Refused", "20", "7"])
    steps = Recode("days", labels={"88": "0"}, keep_others=True), MarkMissing("days", codes=(99,))
    dataset = load(file, *steps, MarkMissing("age", codes=("refused",)), columns=["days", "age"])
    assert figures(dataset, "days") == [3, 0, None, 30]
    assert (dataset.kind("age"), figures(dataset, "age")) == ("number", [41, None, 20, 7])


def test_a_cut_belongs_to_the_band_above(tmp_path):
    file = csv(tmp_path / "a.csv", id=range(5), age=[24.9, 25, 64, 65, None])
    dataset = load(file, Bands("age", cuts=(25, 65)), columns=["age"])
    assert levels(dataset, "age") == ["<25", "25 to <65", "25 to <65", "65+", None]
    assert refusal(file, Bands("age", cuts=(65, 25)), columns=["age"]).code == "bad_bands"


def test_a_level_that_the_order_lacks_comes_last_and_is_named(tmp_path):
    file = csv(tmp_path / "a.csv", x=["High", "Low", "Extreme", "Mid"])
    dataset = load(file, Order("x", levels=("low", "Mid", "High")), columns=["x"])
    assert list(dataset.categories("x", "").categories) == ["Low", "Mid", "High", "Extreme"]
    assert '"Extreme"' in said(dataset, "new_codes")


def test_an_outcome_is_settled_by_one_answer_where_it_can_be(tmp_path):
    file = csv(tmp_path / "a.csv", ever=[1, 1, 1, 2, 7, 7, 1], now=[1, 3, 9, None, None, 3, None])
    conditions = OneOf("ever", (1,), (2,), (7,)), OneOf("now", (1, 2), (3,), (9,))
    both, either = DefineOutcome(conditions, "all", "both"), DefineOutcome(conditions, "any", "either")
    dataset = load(file, both, either, columns=["both", "either"])
    assert levels(dataset, "both") == ["Yes", "No", None, "No", None, "No", None]
    assert levels(dataset, "either") == ["Yes", "Yes", "Yes", None, None, None, "Yes"]


def test_a_filter_masks_rows_accounts_for_them_and_names_new_codes(tmp_path):
    file = csv(tmp_path / "a.csv", state=[29, 29, 29, 17, 72], age=[18, 17, None, 40, 40])
    steps = Filter((OneOf("state", (29,), (17,)),)), Filter((Threshold("age", ">=", 18),))
    dataset = load(file, *steps, columns=["age"])
    assert dataset.keep.tolist() == [True, False, False, False, False]
    assert [count for _, count in dataset.accounting] == [5, 2, 1, 1]
    assert '"72"' in said(dataset, "new_codes")
    assert refusal(file, Filter((OneOf("state", (1,)),)), columns=["age"]).code == "nothing_left"


def test_a_date_limit_takes_in_its_whole_day(tmp_path):
    file = csv(tmp_path / "a.csv", at=["2024-03-31 17:30", "2024-04-01 00:00"], n=[1, 2])
    assert load(file, Filter((Threshold("at", "<=", "2024-03-31"),)), columns=["n"]).keep.tolist() == [True, False]


@pytest.mark.parametrize(
    "step",
    [
        Bands("n", "y", (10,)),
        Recode("n", "y", {"7": "0"}, True),
        MarkMissing("n", "y", (7,)),
        DefineOutcome((Threshold("n", ">", 10),), into="y"),
    ],
)
def test_suppressed_cells_stay_known(tmp_path, step):
    file = csv(tmp_path / "a.csv", id=range(5), n=[7, "<5", 12, 30, 8])
    with pytest.raises(InputError, match=r"suppressed.*row 3"):
        load(file, step, columns=["y"]).refuse_suppressed("y", "")
    assert refusal(file, Filter((Threshold("n", ">", 0),)), columns=["n"]).code == "suppressed"


def test_missing_codes_go_before_the_steps_that_use_the_column():
    data = Data(steps=(Recode("age", labels={}), Bands("age", "band"), Filter((OneOf("state", (1,)),))))
    assert data.place_for(MarkMissing("age")) == 1
    assert data.place_for(MarkMissing("band")) == 3


@pytest.mark.parametrize(
    ("values", "categorical", "suspects"),
    [
        ([1, 2, 7, 9], True, ["7", "9"]),
        ([1, 2, 3, 4, 5, 6, 7, 8], True, []),
        ([*range(1, 12), 77, 99], True, ["77", "99"]),
        ([*range(1, 31), 77, 88, 99], False, ["77", "99"]),
        (range(18, 100), False, []),
        ([-9, *range(150, 400), 9999], False, ["-9", "9999"]),
        ([2019, 2020, 2021], False, []),
        (["Yes", "No", "Don't know", "None"], True, ["Don't know"]),
    ],
)
def test_codes_are_recognised_and_missing_ones_only_suggested(tmp_path, values, categorical, suspects):
    (column,) = catalogue(Data((csv(tmp_path / "a.csv", x=values),)), Work())
    assert (column.categorical, list(column.likely_missing), column.missing) == (categorical, suspects, 0)


def test_a_large_file_is_sampled_but_for_the_columns_asked_for(tmp_path, monkeypatch):
    monkeypatch.setattr("engine.data.profiling.catalogue._MOST_BYTES_IN_FULL", 0)
    file = csv(tmp_path / "a.csv", state=[1] * 299_000 + [2] * 1000, other="some words")
    state, other = catalogue(Data((file,), steps=(Filter((OneOf("state", (2,)),)),)), Work(), ["state"])
    assert (state.levels, state.sampled) == ({"2": 1000}, False)
    assert other.sampled
    assert other.levels


def test_the_pages_see_the_data_up_to_a_step_that_fails(tmp_path):
    steps = Bands("x", "band", (2,)), Recode("gone", "y"), Bands("x", "late", (2,))
    review = first_look(Data((csv(tmp_path / "a.csv", x=[1, 2]),), steps=steps), Work())
    assert [column.name for column in review.columns] == ["x", "band"]
    assert (review.steps_done, review.notes[-1].setting) == (1, "data.steps.1")


@pytest.mark.parametrize(
    ("values", "zeros"),
    [([*range(1, 31), 77, 88, 99], ("88",)), ([*range(1, 31), 88], ("88",)), (range(18, 100), ()), ([0, 40, 88], ())],
)
def test_88_may_mean_zero_only_where_it_stands_apart(tmp_path, values, zeros):
    assert catalogue(Data((csv(tmp_path / "a.csv", x=values),)), Work())[0].likely_zero == zeros


def test_only_labels_that_clear_codes_go_before_a_limit():
    data = Data(steps=(MarkMissing("days"), Filter((Threshold("days", ">=", 14),))))
    assert data.place_for(Recode("days", labels={"1": "1", "88": "0"}, keep_others=True)) == 1
    assert data.place_for(Recode("days", labels={"1": "2"}, keep_others=True)) == 2
    naming_88 = Data(steps=(*data.steps, Filter((OneOf("days", (88,)),))))
    assert naming_88.place_for(Recode("days", labels={"88": "0"}, keep_others=True)) == 3


def test_a_mark_can_be_labelled_as_a_number_and_other_marks_stay_suppressed(tmp_path):
    files = [csv(tmp_path / "a.csv", x=[7, "<1", "*", 9], id=range(4)), csv(tmp_path / "b.csv", x=["<1", 3], id=[4, 5])]
    dataset = load(files, Recode("x", labels={"<1": "0.5"}, keep_others=True), columns=["x"])
    assert figures(dataset, "x") == [7, 0.5, None, 9, 0.5, 3]
    assert dataset.variable("x").suppressed.tolist() == [False, False, True, False, False, False]
