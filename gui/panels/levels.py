"""How a column's values are listed, wherever the user ticks or labels them."""

from collections.abc import Iterable

from engine.data.levels import level_key, level_text
from engine.data.summary import ColumnSummary
from engine.recipe.base import Level


def listed_values(column: ColumnSummary | None, named: Iterable[Level] = ()) -> dict[str, int]:
    """Values with their rows: the column's own or, if it has very many, its suspects; then any others in `named`."""
    values = dict(column.levels or column.likely_missing) if column else {}
    return values | {text: 0 for text in spelled(column, named) if text not in values}


def spelled(column: ColumnSummary | None, levels: Iterable[Level]) -> list[str]:
    """A recipe's values as the column shows them, so that 1 finds "Male" and "yes" finds "Yes"."""
    own = {}
    if column:
        own = {level_key(code): text for text, code in column.codes.items()}
        own |= {level_key(text): text for text in column.levels}
    return [own.get(level_key(level), level_text(level)) for level in levels]


def with_code(column: ColumnSummary | None, value: str) -> str:
    return f"{column.codes[value]}  {value}" if column and value in column.codes else value


def hint(column: ColumnSummary | None, value: str) -> str:
    if column and value in column.likely_zero:
        return "May mean zero"
    return "May mean missing" if column and value in column.likely_missing else ""
