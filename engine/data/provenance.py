"""Where each prepared row came from, so that a message can point to it."""

from collections.abc import Callable, Sequence

import numpy as np

from engine.common.arrays import Dates, Integers
from engine.text.phrases import counted, listed
from engine.timing.calendar import listed_dates

# Puts rows, given by their places in the dataset, into words.
Origins = Callable[[Integers], str]

_MOST_FILES = 3


def in_files(titles: Sequence[str], row_numbers: Sequence[Integers]) -> Origins:
    """For files stacked in this order."""
    starts = np.cumsum([0, *map(len, row_numbers)])

    def describe(rows: Integers) -> str:
        files = np.searchsorted(starts, rows, "right") - 1
        phrases = []
        for file in np.unique(files)[:_MOST_FILES]:
            numbers = np.unique(row_numbers[file][rows[files == file] - starts[file]])
            phrases.append(f"{'row' if len(numbers) == 1 else 'rows'} {listed(numbers)} of {titles[file]}")
        further = len(np.unique(files)) - _MOST_FILES
        return "; ".join(phrases) + (f"; and rows of {counted(further, 'more file')}" if further > 0 else "")

    return describe


def in_periods(period: str, starts: Dates) -> Origins:
    """For rows that each stand for a period."""

    def describe(rows: Integers) -> str:
        dates = np.unique(starts[rows])
        return f"the {period}{'' if len(dates) == 1 else 's'} of {listed_dates(dates)}"

    return describe
