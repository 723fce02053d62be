"""The table that accounts for every row."""

from collections.abc import Sequence

from engine.data.dataset import Dataset
from engine.results.tables import Column, Table

_COLUMNS = (
    Column("step", "Step", "text"),
    Column("added", "Added", "integer"),
    Column("dropped", "Dropped", "integer"),
    Column("rows", "Rows left", "integer"),
)


def accounting_table(dataset: Dataset, dropped: Sequence[tuple[str, int]], used: int) -> Table:
    """`dropped` gives a model's own reasons for leaving out rows, each row under one reason alone."""
    (reading, left), *steps = dataset.accounting
    lines: list[dict[str, str | int]] = [{"step": reading, "rows": left}]
    for reason, count in (*steps, *(each for each in dropped if each[1])):
        left -= count
        lines.append({"step": reason, "added" if count < 0 else "dropped": abs(count), "rows": left})
    lines.append({"step": "Rows used", "rows": used})
    return Table.of("rows", "Every row accounted for", "checks", _COLUMNS, lines)
