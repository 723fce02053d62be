import pytest

from engine.results.tables import Column, Table


def test_a_mistyped_key_is_an_error_and_not_a_blank_column():
    with pytest.raises(KeyError, match="lwoer"):
        Table.of("limits", "Limits", "answers", [Column("lower", "Lower")], [{"lwoer": 1}])
