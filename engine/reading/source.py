"""What reading a file gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.common.arrays import Flags, Integers
from engine.common.problems import Note
from engine.text.phrases import listed


@dataclass(frozen=True, eq=False)
class SourceTable:
    """`frame` holds numbers as float64, dates as datetime64 and text as Categorical, under the header's own names."""

    frame: pd.DataFrame
    header: tuple[str, ...]  # Every column, loaded or not.
    row_numbers: Integers  # Each row's place in the file, as a spreadsheet would number it.
    suppressed: Mapping[str, Flags]  # Only for columns that have such cells.
    value_labels: Mapping[str, Mapping[float | str, str]]
    notes: tuple[Note, ...]
    sha256: str  # Empty for a sample.
    complete: bool = True  # False for a sample that is not the whole file.
    left_out: tuple[tuple[str, int], ...] = ()  # Rows in or under the table that are not data, by reason.


def rows_phrase(places: Sequence[int] | Integers) -> str:
    """From places counted from 0, as in "row 5", "rows 5 and 9" or "rows 5 to 40"."""
    if len(places) > 2 and places[-1] - places[0] == len(places) - 1:
        return f"rows {places[0] + 1} to {places[-1] + 1}"
    return f"row{'s' if len(places) > 1 else ''} {listed(np.add(places, 1))}"
