import pytest

from engine.results.tables import Column, Table


def test_a_mistyped_key_is_an_error_and_not_a_blank_column():
    with pytest.raises(KeyError, match="lwoer"):
        Table.of("limits", "Limits", "answers", [Column("lower", "Lower")], [{"lwoer": 1}])


def test_a_widened_table_has_groups_down_and_times_across_with_their_limits():
    share = Column("share", "Share", "percent")
    columns = [Column("group", "Group", "text"), Column("time", "Time", "time", labels=((2018.5, "2017-2020"),))]
    blocks = [
        {"group": "Men", "time": [2018.5, 2015], "share": [0.2, 0.3], "lower": [0.1, 0.25], "upper": [0.3, 0.35]},
        {"group": "Boys", "time": 2018.5, "share": 0.1, "lower": 0.05, "upper": 0.15},
    ]
    long = Table.of("long", "", "answers", [*columns, share, *share.limits(0.95)], blocks)
    wide = long.widened("wide", "By year", ["group"], "time", "share")
    assert [column.title for column in wide.columns if not column.limit] == ["Group", "2015", "2017-2020"]
    assert wide["group"].tolist() == ["Men", "Boys"]
    assert wide["share 2015"].tolist() == pytest.approx([0.3, float("nan")], nan_ok=True)
    assert [wide[end.name].tolist() for end in wide.limits_of("share 2017-2020")] == [[0.1, 0.05], [0.3, 0.15]]
