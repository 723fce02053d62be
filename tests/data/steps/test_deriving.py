import pytest

from engine.recipe.steps import Compute, Cross, Order
from tests.data.preparing import csv, figures, levels, load, refusal, said


@pytest.mark.parametrize(
    ("operation", "expected"),
    [("sum", [8, 5, None]), ("difference", [4, 5, None]), ("product", [12, 0, None]), ("ratio", [3, None, None])],
)
def test_a_computed_column_is_missing_where_it_cannot_be_known(tmp_path, operation, expected):
    file = csv(tmp_path / "a.csv", a=[6, 5, 1], b=[2, 0, "<5"])
    dataset = load(file, Compute("c", ("a", "b"), operation), columns=["c"])
    assert figures(dataset, "c") == expected
    assert dataset.variable("c").suppressed.tolist() == [False, False, True]
    assert ("row 3" in said(dataset, "divided_by_zero")) == (operation == "ratio")


def test_rating_points_are_not_added_to_spending(tmp_path):
    file = csv(tmp_path / "a.csv", tv_grps=[1, 2], tv_spend=[30, 40])
    assert refusal(file, Compute("c", ("tv_grps", "tv_spend")), columns=["c"]).code == "mixed_units"


def test_crossed_groups_follow_the_order_of_their_parts(tmp_path):
    file = csv(tmp_path / "a.csv", sex=["F", "M", "M", None], age=["5-9", "10-14", "5-9", "5-9"])
    dataset = load(file, Order("sex", levels=("M", "F")), Cross("both", ("sex", "age")), columns=["both"])
    assert levels(dataset, "both") == ["F, 5-9", "M, 10-14", "M, 5-9", None]
    assert list(dataset.categories("both", "").categories) == ["M, 5-9", "M, 10-14", "F, 5-9"]
