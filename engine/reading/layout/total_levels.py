"""Labelled rows that add up the others, such as "Persons" or "Statewide", found by arithmetic."""

from array import array
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from engine.common.arrays import Flags, Floats, Integers
from engine.reading.formats.cells import BLANK, text_of
from engine.reading.layout.body import SECTION, Records, are_large
from engine.reading.source import Totals
from engine.text.vocabulary import SUMMARY_WORD, mentions_total

_SURE_BITS = 10  # Chance would give such sums once in 2 ** 10 tables.
_MOST_NAMED = 5
_MOST_ROUNDS = 60  # Totals in one column.
_LEAST_LEVELS, _MOST_LEVELS = 5, 5000  # Among which to seek the subtotals of neighbours.
_LEAST_SUM = 50


def find_totals(body: Records, data: Flags, answers: Mapping[str, bool]) -> tuple[Totals, ...]:
    """`answers` are the user's, by label. Rows that are surely totals by one column are not in doubt by another."""
    found = [
        replace(each, certain=answers.get(each.labels[0], each.certain))
        for each in _total_levels(body, data)
        if answers.get(each.labels[0], True)
    ]
    sure = np.any([each.rows for each in found if each.certain], 0)
    return tuple(each for each in found if each.certain or (each.rows & ~sure).any())


def _total_levels(body: Records, data: Flags) -> Iterator[Totals]:
    """In each column the widest comes first, since its parts may hold subtotals of their own."""
    if not body.measures:
        return
    rest, rows = data.copy(), np.flatnonzero(data)
    for at in filter(partial(_levels_differ, body), range(len(body.columns))):
        own = data
        for _ in range(_MOST_ROUNDS):
            levels = (_level_total(body, own, at, *candidate) for candidate in _candidates(body, own, at))
            if not (found := max(filter(None, levels), key=lambda each: each.certain, default=None)):
                break
            own, rest = own & ~found.rows, rest & ~found.rows
            yield found.take(rows)
    while found := _subtotals(body, rest):
        rest &= ~found.rows
        yield found.take(rows)
    if body.names[-1] == SECTION and (found := _other_breakdowns(body, rest)):
        yield found.take(rows)


def _levels_differ(body: Records, at: int) -> bool:
    """Whether any level's amounts are large beside another's. It spares most columns of records the search."""
    cells = body.columns[at]
    codes, counts = (cells.codes, cells.counts) if cells.numbers is None else (cells.levels, np.bincount(cells.levels))
    if at in body.measures and len(counts) > _MOST_LEVELS:
        return False
    codes = codes.astype(np.intp, copy=False)  # Or bincount would widen them for each measure.
    for amounts in (each for measure, each in body.amounts.items() if measure != at):
        sums = np.bincount(codes, amounts, len(counts))
        means = (sums / np.maximum(counts, 1))[sums > 0]
        if means.max() > 1.2 * means.min():
            return True
    return False


def _candidates(body: Records, rest: Flags, at: int) -> Iterator[tuple[int, Flags]]:
    """A row of each level that may be a total, and the rows among which its parts would be."""
    column, named = body.columns[at], body.words_matching(at, SUMMARY_WORD)
    rows = np.flatnonzero(rest & ((named | (body.kinds[at] == BLANK)) if at in body.labels else named))
    coded = body.usual[at] == "number" and at != max(body.measures) and not body.has_fractions(at)
    if body.valued[at] and not len(rows) and not (coded and column.levels.max() < min(body.size / 2, 200)):
        return
    # A total says what it is, or holds the largest amount, or is the sum of some neighbouring levels.
    rows = rows[pd.Series(column.codes[rows]).drop_duplicates().index[:_MOST_NAMED]]
    rows = np.append(rows, [np.argmax(each * rest) for each in body.amounts.values()])
    yield from ((int(row), rest) for row in dict(zip(column.at(rows), rows, strict=True)).values())
    if body.usual[at] == "word" and _LEAST_LEVELS <= len(column.texts) <= _MOST_LEVELS:
        order, amounts = pd.unique(column.levels[rest]), max(body.amounts.values(), key=np.max)
        sums = np.bincount(column.levels, amounts * rest)[order]
        before = np.append(0, np.cumsum(sums))
        for place in np.argsort(-sums)[:_MOST_ROUNDS]:
            ends = before.searchsorted(before + sums[place] * (1 - 1e-9)).clip(max=len(sums))
            equal = np.isclose(before[ends] - before, sums[place], 1e-9) & (sums[place] > _LEAST_SUM)
            for start in np.flatnonzero(equal & (ends > np.arange(len(ends)) + 1))[:2]:
                row = int(np.argmax(rest & (column.levels == order[place])))
                yield row, rest & np.isin(column.levels, order[start : ends[start]])


def _mostly_among(codes: Integers, own: Flags, parts: Flags) -> bool:
    """A few of the parts are most often enough to show it."""
    wanted, steps = codes[own], {len(codes) // _MOST_LEVELS + 1, 1}
    return any(np.isin(wanted, codes[::step][parts[::step]]).mean() > 0.5 for step in sorted(steps, reverse=True))


def _keys(body: Records, column: int, own: Flags, parts: Flags, summed: list[int]) -> list[int] | None:
    """The columns that match each of its rows to their parts. None if its rows cannot be told apart by them."""
    rows, keys = np.flatnonzero(own), list[int]()
    groups: Integers = np.zeros(len(rows), np.int64)
    for at in sorted(range(len(body.columns)), key=lambda at: (body.usual[at] == "number", not body.valued[at])):
        dated, count = body.usual[at] in ("date", "year"), groups.max() + 1
        seldom_repeats = at in body.measures and 2 * len(body.columns[at].texts) > body.size  # As weights do.
        if at in (column, *summed) or seldom_repeats or not (dated or count < len(rows)):
            continue
        finer = body.groups([at], rows, within=groups)
        if (dated or finer.max() >= count) and _mostly_among(body.columns[at].levels, own, parts):
            keys, groups = [*keys, at], finer
    return keys if groups.max() + 1 >= 0.9 * len(rows) else None


def _level_total(body: Records, rest: Flags, column: int, row: int, among: Flags) -> Totals | None:
    cells = body.columns[column]
    label = text_of(cells.at(np.array([row]))[0])
    same = cells.levels == cells.levels[row]
    own, parts = same & rest, ~same & among
    count, others = np.count_nonzero(own), np.count_nonzero(parts)
    if not 0 < count <= others / 1.5:
        return None
    summed = [
        at for at, each in body.amounts.items() if at != column and are_large(each @ own, count, each @ parts, others)
    ]
    if not summed or (keys := _keys(body, column, own, parts, summed)) is None:
        return None
    # Another label that all its rows share may name the parent of its parts, as a region does its sites.
    shared = [at for at in body.labels if at != column and not np.ptp(body.columns[at].levels[own])]
    parents = [at for at in shared if at not in keys and _mostly_among(body.columns[at].levels, own, parts)]
    searched = 0 if among is rest else 2 * np.log2(len(cells.texts) / 2)
    for more in (parents, []) if parents else ([],):
        groups = np.zeros(body.size, np.intp)
        groups[rest] = body.groups([*keys, *more], np.flatnonzero(rest))
        bits = {at: _weigh(body.measures[at], groups, own, parts, label, searched) for at in summed}
        best, sure = max(bits, key=bits.__getitem__), sum(max(each, 0) for each in bits.values()) >= _SURE_BITS
        if sure or (bits[best] >= 0 and not more):
            return Totals(body.names[column], (label,), own, parts, groups, body.measures[best], sure)
    return None


def _bits(matched: Floats, amounts: Floats) -> float:
    """How unlikely those exact sums are by chance. After the first, each may differ only as much as a count would."""
    unit = np.gcd.reduce(amounts[:1000].astype(np.int64)) or 1  # Round numbers coincide often.
    steps = np.unique(matched)[::-1] / unit
    return float(np.log2(steps[:1] / 2 + 1).sum() + np.log2(2 * np.sqrt(steps[1:]) + 1).sum())


def _weigh(values: Floats, groups: Integers, own: Flags, parts: Flags, label: str, searched: float) -> float:
    """The evidence, in bits, that a level is the total of its group. 0 leaves a doubt, and -1 is none at all.

    `searched` is the bits that it took to choose these parts among others.
    """
    size, amounts = groups.max() + 1, np.nan_to_num(values)
    total, added = (np.bincount(groups[rows], amounts[rows], size) for rows in (own, parts))
    count, hidden = (np.bincount(groups[parts & rows], None, size) for rows in (amounts > 0, np.isnan(values)))
    largest = np.zeros(size)
    np.maximum.at(largest, groups[parts], amounts[parts])
    if not (telling := (total > 0) & (count > 1)).any():
        return -1
    # Among respondents' records, a few rows that share an answer, or lack one, match some others by chance.
    throughout = telling[groups[own]].mean() > 0.5 and telling[groups[parts]].mean() > 0.5
    named = mentions_total(label) or (not label and throughout)
    total, added, count, hidden, largest = (each[telling] for each in (total, added, count, hidden, largest))
    times = max(1, np.rint(np.median(added / total)))  # The parts may be several breakdowns.
    excess = added - times * total
    exact = (np.abs(excess) <= 1e-9 * total) & (hidden == 0)
    # Parts may be rounded, or lack a small "unknown".
    near = np.mean((excess <= 0.02 * total + 1) & ((excess >= -0.1 * total - 1) | (named & (hidden > 0)))) >= 0.9
    bits = _bits(total[exact], amounts) - searched
    if named and near and ((exact.all() and label and times == 1) or (len(total) > 2 and total.mean() > 5)):
        return _SURE_BITS
    if named and (label or len(total) > 2):
        return 0 if np.mean(total >= 1.2 * largest) >= 0.9 and added.sum() > total.sum() / 2 else -1
    planned = len(total) > 2 and np.ptp(largest / total) < 1e-3  # As when half of each budget goes to television.
    if exact.sum() >= max(0.8 * np.sum(hidden == 0), 0.1 * len(total), 3 * (times > 1)) and count.sum() > 2:
        by_chance = bits < (2.5 if throughout else _SURE_BITS)
        return -1 if by_chance or (planned and not np.ptp(total)) else 0 if planned else bits
    close = (np.abs(excess) <= 2e-3 * total).all() or (near and len(total) > 4)
    return 0 if close and throughout and not searched and times == 1 and count.mean() > 2.5 else -1


def _other_breakdowns(body: Records, rest: Flags) -> Totals | None:
    """Sections with different labels and the same sum as the next, as "Sex" has before "Age". The last is the parts."""
    amounts = max(body.amounts.values(), key=np.sum)
    rows = np.flatnonzero(rest & (amounts > 0))
    _, firsts, section = np.unique(body.columns[-1].codes[rows], return_index=True, return_inverse=True)
    sums, words = np.bincount(section, amounts[rows]), np.flatnonzero(body.usual[:-1] == "word").tolist()
    telling = (np.bincount(section) > 1) & (sums > _LEAST_SUM)
    tied = np.isclose(sums[:-1], sums[1:], 1e-9) & telling[:-1] & (np.diff(body.groups(words, rows[firsts])) != 0)
    if not tied.any() or tied.mean() < 1 / 3:  # Among many sections, a few tie by chance.
        return None
    own, groups = np.zeros(body.size, bool), np.zeros(body.size, np.intp)
    own[rows], groups[rows] = np.append(tied, False)[section], np.append(0, np.cumsum(~tied))[section] + 1
    labels = tuple(dict.fromkeys(map(text_of, body.columns[words[0]].at(np.flatnonzero(own)[:100]))))
    return Totals(body.names[words[0]], labels, own, rest & ~own, groups, amounts, certain=False)


def _subtotals(body: Records, rest: Flags) -> Totals | None:
    """Rows that each add up the run before them or after them, from end to end of the table."""
    for values in list(body.amounts.values())[:3] if body.labels else ():
        if tiling := _tile(values[rest]):
            own, groups = np.zeros(body.size, bool), np.zeros(body.size, np.intp)
            own[rest], groups[rest], bits = tiling
            column = min(body.labels, key=lambda at: _mostly_among(body.columns[at].levels, own, rest & ~own))
            labels = tuple(dict.fromkeys(map(text_of, body.columns[column].at(np.flatnonzero(own)[:100]))))
            return Totals(body.names[column], labels, own, rest & ~own, groups, values, bits >= _SURE_BITS)
    return None


def _tile(amounts: Floats) -> tuple[Flags, Integers, float] | None:
    """Which amounts are subtotals, each amount's run, and the evidence in bits."""
    for step in (1, -1):
        last = np.cumsum((ordered := amounts[::step])[-2:-_MOST_LEVELS:-1])
        if not len(last) or (last[-1] > ordered[-1] and not np.isclose(last, ordered[-1]).any()):
            continue  # Most tables are ruled out by their last few rows.
        before, ends = np.append(0, np.cumsum(ordered)), array("q", [len(amounts) - 1])
        while (end := ends[-1]) > 0:
            slack = 1e-6 * ordered[end] + 1e-13 * before[end]
            start = min(int(before.searchsorted(before[end] - ordered[end] - slack)), end - 1)
            if abs(before[end] - before[start] - ordered[end]) > slack:
                break
            ends.append(start - 1)
        totals = np.array(ends[:-1], int)
        several = totals[ordered[totals] > ordered[totals - 1]]  # Equal neighbours prove nothing.
        if ends[-1] == -1 and len(np.unique(ordered[several])) > 1 and _bits(ordered[several], amounts) > 5:
            # A plan in which some markets get double weight repeats a few shares, and each is evidence only once.
            shares = (ordered[several - 1] / ordered[several]).round(3)
            bits = _bits(ordered[several[np.unique(shares, return_index=True)[1]]], amounts)
            places = np.arange(len(amounts))[::step]
            return np.isin(places, totals), np.searchsorted(totals[::-1], places), bits
    return None
