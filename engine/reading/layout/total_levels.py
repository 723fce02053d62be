"""Labelled rows that add up the others, such as "Persons" or "Statewide", found by arithmetic."""

from array import array
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from engine.common.arrays import Flags, Floats, Integers
from engine.reading.formats.cells import text_of
from engine.reading.layout.body import Body
from engine.reading.source import Totals
from engine.text.vocabulary import SUMMARY_WORD, mentions_total

_SURE_BITS = 10  # Chance would give such sums once in 2 ** 10 tables.
_MOST_NAMED = 5
_MOST_ROUNDS = 6
_LEAST_TILED = 6  # Two subtotals, of two parts each.


def find_total_levels(body: Body, data: Flags) -> Iterator[Totals]:
    """In each column the widest comes first, since its parts may hold subtotals of their own."""
    rest, rows = data.copy(), np.flatnonzero(data)
    for at in range(len(body.columns) if body.measures else 0):
        own = data
        for _ in range(_MOST_ROUNDS):
            levels = (_level_total(body, own, at, row) for row in _candidates(body, own, at))
            if not (found := next(filter(None, levels), None)):
                break
            own, rest = own & ~found.rows, rest & ~found.rows
            yield found.take(rows)
    for _ in range(_MOST_ROUNDS):
        if not (found := next(_subtotals(body, rest), None)):
            return
        rest &= ~found.rows
        yield found.take(rows)


def _candidates(body: Body, rest: Flags, at: int) -> Iterable[Any]:
    """A row for each level that may be a total: it holds the largest amount, or else says what it is."""
    column, named = body.columns[at], np.flatnonzero(body.words_matching(at, SUMMARY_WORD) & rest)
    coded = body.usual[at] == "number" and at < max(body.measures) and column.levels.max() < min(body.size / 2, 200)
    if body.valued[at] and not len(named) and not coded:
        return ()
    largest = [np.argmax(each if rest.all() else each * rest) for each in body.amounts.values()]
    rows = [*named[np.unique(column.codes[named], return_index=True)[1][:_MOST_NAMED]], *largest]
    return dict(zip(column.at(np.array(rows)), rows, strict=True)).values()


def _shares_cells(body: Body, at: int, own: Flags, parts: Flags) -> bool:
    levels = body.columns[at].levels
    return bool(np.isin(levels[own], levels[parts]).mean() > 0.5)


def _keys(body: Body, column: int, own: Flags, parts: Flags, summed: list[int]) -> list[int] | None:
    """The columns that match each of its rows to their parts. None if its rows cannot be told apart by them."""
    rows, keys, count = np.flatnonzero(own), list[int](), 1
    for at in sorted(range(len(body.columns)), key=lambda at: (body.usual[at] == "number", not body.valued[at])):
        dated = body.usual[at] in ("date", "year")
        if at in (column, *summed) or not (dated or count < len(rows)) or not _shares_cells(body, at, own, parts):
            continue
        if (more := body.groups([*keys, at], rows).max() + 1) > count or dated:
            keys, count = [*keys, at], more
    return keys if count >= 0.9 * len(rows) else None


def _level_total(body: Body, rest: Flags, column: int, row: int) -> Totals | None:
    cells = body.columns[column]
    label = text_of(cells.at(np.array([row]))[0])
    same = cells.levels == cells.levels[row]
    own, parts = same & rest, ~same & rest
    count, others = np.count_nonzero(own), np.count_nonzero(parts)
    if not 0 < count <= others / 1.5:
        return None
    sums = {at: each.compress(own).sum() for at, each in body.amounts.items() if at != column}
    summed = [at for at, total in sums.items() if body.are_large(at, count, total)]
    if not summed or (keys := _keys(body, column, own, parts, summed)) is None:
        return None
    groups = np.zeros(body.size, np.intp)
    groups[rest] = body.groups(keys, np.flatnonzero(rest))
    named = not label or mentions_total(label)
    verdicts = {at: _weigh(body.measures[at], groups, own, parts, named) for at in summed}
    best, bits = max(verdicts, key=verdicts.__getitem__), sum(filter(lambda each: each > 0, verdicts.values()))
    if verdicts[best] < 0:
        return None
    return Totals(body.names[column], (label,), own, parts, groups, body.measures[best], bits >= _SURE_BITS)


def _weigh(values: Floats, groups: Integers, own: Flags, parts: Flags, named: bool) -> float:
    """The evidence, in bits, that a level is the total of its group. 0 leaves a doubt, and -1 is none at all."""
    size, amounts = groups.max() + 1, np.nan_to_num(values)
    total, added = (np.bincount(groups[rows], amounts[rows], size) for rows in (own, parts))
    count, hidden = (np.bincount(groups[parts & rows], None, size) for rows in (amounts > 0, np.isnan(values)))
    largest = np.zeros(size)
    np.maximum.at(largest, groups[parts], amounts[parts])
    if not (telling := (total > 0) & (count > 1)).any():
        return -1
    total, added, count, hidden, largest = (each[telling] for each in (total, added, count, hidden, largest))
    times = max(1, np.rint(np.median(added / total)))  # The parts may be several breakdowns.
    excess = added - times * total
    exact = (np.abs(excess) <= 1e-9 * total) & (hidden == 0)
    # Parts may be rounded, or lack a small "unknown".
    near = np.mean((excess <= 0.02 * total + 1) & ((excess >= -0.1 * total - 1) | (named & (hidden > 0)))) >= 0.9
    bits = float(np.log2(np.unique(total[exact]) / 2 + 1).sum())
    if named:
        sure = near and (exact.all() or (len(total) > 2 and total.mean() > 5))
        return (
            _SURE_BITS
            if sure
            else 0
            if np.mean(total >= 1.2 * largest) >= 0.9 and added.sum() > total.sum() / 2
            else -1
        )
    planned = len(total) > 2 and np.ptp(largest / total) < 1e-3  # As when half of each budget goes to television.
    if exact.sum() >= max(0.8 * np.sum(hidden == 0), 0.1 * len(total), 3 * (times > 1)) and count.sum() > 2:
        return -1 if bits < 2.5 or (planned and not np.ptp(total)) else 0 if planned else bits
    close = (np.abs(excess) <= 2e-3 * total).all() or (near and len(total) > 4)
    return 0 if close and times == 1 and count.mean() > 2.5 else -1


def _subtotals(body: Body, rest: Flags) -> Iterator[Totals]:
    """Rows, or whole levels, each of which adds up the run before it or after it, from end to end of the table."""
    rows, words = np.flatnonzero(rest), [at for at in body.labels if body.usual[at] == "word"]
    for values in list(body.amounts.values())[:3] if words else ():
        amounts = values[rows]
        for at in (None, *(at for at in words[:3] if len(body.columns[at].texts) >= _LEAST_TILED)):
            units = np.arange(len(rows)) if at is None else pd.factorize(body.columns[at].levels[rows])[0]
            if (tiling := _tile(amounts if at is None else np.bincount(units, amounts).astype(float))) is None:
                continue
            own, groups = np.zeros(body.size, bool), np.zeros(body.size, np.intp)
            own[rows], groups[rows] = tiling[0][units], tiling[1][units]
            column = min(words, key=lambda at: _shares_cells(body, at, own, rest & ~own))
            labels = tuple(dict.fromkeys(map(text_of, body.columns[column].at(np.flatnonzero(own)[:100]))))
            yield Totals(body.names[column], labels, own, rest & ~own, groups, values, tiling[2] >= _SURE_BITS)


def _tile(amounts: Floats) -> tuple[Flags, Integers, float] | None:
    """Which amounts are subtotals, each amount's run, and the evidence in bits."""
    for step in (1, -1):
        ordered = amounts[::step]
        before, ends = np.append(0, np.cumsum(ordered)), array("q", [len(amounts) - 1])
        while (end := ends[-1]) > 0:
            slack = 1e-6 * ordered[end] + 1e-13 * before[end]
            start = min(int(before.searchsorted(before[end] - ordered[end] - slack)), end - 1)
            if abs(before[end] - before[start] - ordered[end]) > slack:
                break
            ends.append(start - 1)
        totals = np.array(ends[:-1], int)
        several = totals[ordered[totals] > ordered[totals - 1]]  # Equal neighbours prove nothing.
        bits = np.log2(np.unique(ordered[several]) / 2 + 1).sum()
        if ends[-1] == -1 and len(np.unique(ordered[several])) > 1 and bits > _SURE_BITS / 2:
            places = np.arange(len(amounts))[::step]
            return np.isin(places, totals), np.searchsorted(totals[::-1], places), float(bits)
    return None
