"""Rows of a log that are no call, or not a new one. They show only in the columns that a count does not use."""

import re

import numpy as np

from engine.common.arrays import Dates, Flags, Integers
from engine.data.checks.copies import Cells, exact_copies, telling_columns, whole_rows
from engine.reading.formats.cells import DATE, MARK, WORD, RawColumn
from engine.timing.calendar import DAYS

_DAY_SECONDS = 86_400
_PROBES, _MOST_EDGES = 2000, 30_000
_NEARLY_ALL = 0.9
_SURE_BITS = 20
_FEWEST_INNER_ROWS = 10
_USUAL_LEGS, _MOST_LEGS = 5, 20  # A value in more rows stands for "unknown".
_LONGEST_CALL = 2 * 3600
_A_TIME = re.compile(r"time|date|start|(?<![a-z])end|stamp|epoch|hour|minute", re.IGNORECASE)


def headings_and_footers(times: Dates, cells: Cells) -> tuple[Flags, Flags]:
    """Dated rows that lack most of what calls have, and lie only where a day, or the whole log, starts or ends.

    An abandoned call lacks much too, but it can come anywhere. The second flags are for such rows that many days do
    without, since a voicemail after hours is also the last of its day.
    """
    (found, doubtful), dated = np.zeros((2, len(times)), bool), np.flatnonzero(~np.isnat(times))
    if len(dated) < _FEWEST_INNER_ROWS:
        return found, doubtful
    days, seconds = np.divmod(times[dated].astype(np.int64), _DAY_SECONDS)
    turns = np.diff(days) != 0
    at_edge = np.append(True, turns) | np.append(turns, True)
    ends = np.array([0, len(dated) - 1])
    # In a log that is not in order of time, nearly every row is at an edge, and only the two ends tell.
    edges = np.flatnonzero(at_edge) if at_edge.sum() < min(_NEARLY_ALL * len(dated), _MOST_EDGES) else ends
    inner = np.delete(np.arange(len(dated)), edges)[:: (step := len(dated) // _PROBES + 1)]
    if len(inner) < _FEWEST_INNER_ROWS:
        return found, doubtful
    places = np.concatenate([edges, inner])
    is_inner = np.arange(len(places)) >= len(edges)
    signs = [_lacking(each, dated[places], is_inner) for each in cells.values()]
    lacks, worded = [each for each, _ in signs if each is not None], np.any([each for _, each in signs], 0)
    most_days = _NEARLY_ALL * len(np.unique(days[edges]))
    if np.mean(seconds[inner] > 0) > _NEARLY_ALL:
        # A call at midnight is first of its day too, but it does not come every day.
        lacks.append((seconds[places] == 0) & (np.count_nonzero(seconds[edges] == 0) >= most_days))
    if not lacks:
        return found, doubtful
    table = np.array(lacks)
    shares, shapes = table.mean(0), np.unique(table, axis=1, return_inverse=True)[1].ravel()
    at_an_end = np.isin(places, ends) & worded
    for shape in np.unique(shapes[((shares > 0.5) | ((shares == 0.5) & worded)) & ~is_inner]):
        own, elsewhere = (shapes == shape) & ~is_inner, np.count_nonzero((shapes == shape) & is_inner) * step
        if elsewhere <= (1 - _NEARLY_ALL) * own.sum():
            found[dated[places[own & at_an_end]]] = True
            if -np.log2(at_edge.mean()) * own.sum() >= _SURE_BITS:
                (found if len(np.unique(days[places[own]])) >= most_days else doubtful)[dated[places[own]]] = True
    return found, doubtful & ~found


def _lacking(cells: RawColumn, rows: Integers, is_inner: Flags) -> tuple[Flags | None, Flags]:
    """The rows without what nearly every call has in this column, if anything, and those with words in its place."""
    shown = RawColumn.of(cells.at(rows))  # Typing only these cells is quicker.
    kinds = shown.kinds
    phrases = shown.spread(shown.texts.matching(r"\pL \pL"), False) & (kinds == WORD)
    blank = (kinds <= MARK) | np.isnan(shown.with_stored(np.zeros(len(shown.texts))))
    if np.mean(kinds[is_inner] >= DATE) > 0.5:
        worded = kinds == WORD
    else:  # A phrase among codes such as "C-1042".
        worded = phrases & (len(shown.texts) > len(rows) / 2) & ~phrases[is_inner].any()
    return blank | worded if np.mean(blank[is_inner]) < 0.5 else None, worded


def repeated_calls(times: Dates, rows: Integers, cells: Cells) -> tuple[Flags, str | None]:
    """Which of the `rows` repeat an earlier one, and the column of call IDs that shows it, unless whole rows do."""
    found, seconds = np.zeros(len(rows), bool), times.astype(np.int64)
    columns = telling_columns(rows, cells)
    if (patterns := whole_rows(seconds, columns)) is not None:
        found = exact_copies(patterns, seconds, shortest=3)
    for name, codes in columns.items():
        # A number made from the time, such as the second that a call ended, is shared by calls that are close.
        if codes is None or _A_TIME.search(name):
            continue
        if (legs := _later_legs(np.where(found, -1, codes), times)).any():
            return found | legs, name
    return found, None


def _later_legs(codes: Integers, times: Dates) -> Flags:
    """A call's ID comes again only at once. A caller's number, or a duration, comes again on other days too."""
    found, counts = np.zeros(len(codes), bool), np.bincount(codes + 1)
    counts[0] = 0
    if np.count_nonzero(counts) < len(codes) / _USUAL_LEGS:
        return found
    rows = np.flatnonzero(((counts > 1) & (counts <= _MOST_LEGS))[codes + 1])
    rows = rows[np.lexsort((times[rows], codes[rows]))]
    again = np.diff(codes[rows]) == 0
    close = again & (np.diff(times[rows].astype(np.int64)) <= _LONGEST_CALL)
    if close.any() and close.sum() >= _NEARLY_ALL * again.sum():
        shares = np.unique(DAYS.number(times), return_counts=True)[1] / len(times)
        if np.count_nonzero(counts) > 1.5 * len(shares):  # With fewer values, it numbers the days.
            found[rows[1:][close]] = -np.log2(shares @ shares) * close.sum() >= _SURE_BITS
    return found
