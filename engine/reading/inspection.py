"""How the wizard's defaults would read a file, for `driftline inspect`."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from engine.reading.layout.table_layout import Tables
from engine.reading.opening import open_file, plain_errors
from engine.reading.source import TypedColumn
from engine.recipe.reading import Reading
from engine.work import Work


def inspect(path: Path, sheet: str | None = None) -> dict[str, Any]:
    """Describes the first table. A column that would stop a run is text here, with a note that says why."""
    reading, work = Reading(sheet=sheet, table=1), Work()
    with plain_errors(path):
        reader = open_file(path, None, work).reader(reading, None, False, work)
        table = reader.read(None, reading, work)
        tables = len(Tables(reader.grid, work).found) if reader.grid else 1
    return {
        "tables": tables,
        "rows": len(table.rows),
        "columns": [_describe(name, column) for name, column in table.columns.items()],
        "notes": [{"code": note.code, "message": note.message} for note in table.notes],
    }


def _describe(name: str, column: TypedColumn) -> dict[str, Any]:
    missing = pd.isna(column.values)
    facts = {"name": name, "type": column.type, "missing": int(missing.sum())}
    if column.type == "number":
        total = float(np.nansum(column.values))
        facts["sum"] = int(total) if total.is_integer() else total
    elif column.type == "date" and not missing.all():
        dates = column.values[~missing]
        facts["first"] = str(np.datetime_as_string(dates[0], "D" if (dates == dates.astype("M8[D]")).all() else "s"))
    return facts
