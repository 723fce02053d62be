"""The rows in and under a table that are not data: blanks, remarks and summary rows. A doubtful row is kept."""

import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from engine.common.arrays import Flags, Floats, Integers
from engine.reading.formats.cells import DATE, MARK, WORD
from engine.reading.layout.body import LABEL_COLUMNS, Body, are_large
from engine.reading.layout.header_detection import REMARK_OPENING
from engine.text.vocabulary import SUMMARY_WORD, TOTAL_WORDS

DATA, BLANK_ROW, TOTAL, REMARK, REPEATED_HEADER = range(5)
REASONS = ("", "blank row", "total row", "note or title row", "repeated header row")

_ONLY_TOTAL = rf"^\PL*(?:{TOTAL_WORDS})\PL*(?:[\[(].*)?$"
_SUBTOTAL = r"\S (?:sub-?)?totals?\s*$|^\s*(?:sub-?total|total:)"
_LIKE_A_SENTENCE = r":|.{30}"
_LEAST_BITS = 5  # Smaller sums are often met by chance.


def classify_rows(body: Body) -> NDArray[np.int8]:
    """DATA, or else why each row is left out."""
    reasons = np.where(body.filled == 0, np.int8(BLANK_ROW), np.int8(DATA))
    reasons[body.repeated_headers] = REPEATED_HEADER
    _mark_remarks(body, reasons)
    _mark_totals(body, reasons)
    _mark_footer(body, reasons)
    return reasons


def _known(body: Body, rows: Integers, records: Flags) -> Flags:
    """Which of the rows have a word that some record has in the same column."""
    found = np.zeros(len(rows), bool)
    for column, kinds in zip(body.columns, body.kinds, strict=True):
        if (worded := np.isin(kinds[rows], (WORD, MARK))).any():
            found |= worded & np.isin(column.levels[rows], column.levels[records & (kinds <= WORD)])
    return found


def _mark_remarks(body: Body, reasons: NDArray[np.int8]) -> None:
    if body.valued[0] or (2 * body.filled <= body.width).any():
        reasons[body.words_matching(0, REMARK_OPENING) & (body.valued[0] | (2 * body.filled <= body.width))] = REMARK
    first = [str(cell) for cell in body.table.body.get(body.table.first, []) if cell != ""]
    if first[1:] and all(re.fullmatch(r"-{3,}|={3,}", cell) for cell in first):  # A database underlines its header.
        reasons[0] = REMARK
    rows = np.flatnonzero((body.filled == 1) & (reasons == DATA))
    rows = rows[np.isin(body.kinds[:, rows].max(0), (WORD, MARK))]
    rows = rows[~_known(body, rows, (body.filled > 1) & (reasons == DATA))]
    if not len(rows) or (body.width == 1 and not body.valued[0]):
        return
    pattern = _LIKE_A_SENTENCE if body.width == 1 else rf"{_LIKE_A_SENTENCE}|\S \S+ \S"
    plain = ~np.any([body.words_matching(at, pattern)[rows] for at in range(len(body.columns))], 0)
    if body.width == 1:
        reasons[rows[~plain]] = REMARK
        return
    # A short word alone in a column of words is a record, unless only such rows lie between it and a gap.
    reasons[rows[~(plain & (body.kinds[~body.valued][:, rows] == WORD).any(0))]] = REMARK
    run_starts = np.maximum.accumulate(np.where(np.diff(rows, prepend=-2) > 1, rows, 0))
    reasons[rows[(run_starts > 0) & (reasons[run_starts - 1] != DATA)]] = REMARK


def _mark_totals(body: Body, reasons: NDArray[np.int8]) -> None:
    """Rows that say so where no category could be, and kinds of odd row that add up their neighbours."""
    labels = body.labels[: 2 * LABEL_COLUMNS]
    odd = np.array([body.kinds[at] < (DATE if body.valued[at] else WORD) for at in labels], bool).reshape(-1, body.size)
    odd &= (body.usual[labels] != "blank")[:, None]
    sorts = sum((flags * np.int16(128 >> place) for place, flags in enumerate(odd)), np.zeros(body.size, np.int16))
    records = np.flatnonzero(reasons == DATA)
    for at in range(min(LABEL_COLUMNS, len(body.columns)) if len(records) else 0):
        if not len(rows := np.flatnonzero(body.words_matching(at, SUMMARY_WORD) & (reasons == DATA))):
            continue
        others = body.kinds[[other for other in body.labels if other != at]][:, rows]
        unlabelled, bare = (others <= MARK).all(0), body.words_matching(at, _ONLY_TOTAL)[rows]
        alone = body.columns[at].counts[body.columns[at].codes[rows]] == 1
        if body.valued[at]:  # Among dates or numbers, it cannot be data.
            sure = (unlabelled | bare) if at <= body.key else unlabelled & (len(others) > 0)
        else:
            kept_for_totals = at == 0 and len(rows) == np.count_nonzero(body.kinds[0, records]) < len(records)
            last = unlabelled & alone & np.isin(rows, records[[0, -1]]) & ("number" in body.usual)
            levels = body.columns[at].levels[rows]
            category = np.isin(levels, levels[sorts[rows] == 0])  # Some rows with this label lack no other.
            sure = (bare & (kept_for_totals | last)) | (body.words_matching(at, _SUBTOTAL)[rows] & ~category)
        reasons[rows[sure]] = TOTAL
        sorts[rows[alone]] |= 256  # One that recurs is a level, which a filter may want.
    rows = np.flatnonzero((sorts > 0) & (reasons == DATA))
    sizes, sums = np.bincount(sorts[rows]), None
    plain = np.arange(len(sizes)) >= np.packbits(body.usual[labels] != "blank").sum()  # No label, or a total's.
    added = [(np.bincount(sorts[rows], each[rows]), each.sum()) for each in body.amounts.values() if len(rows)]
    large = [are_large(own, sizes, whole - own, len(records) - sizes) for own, whole in added]
    likely = np.flatnonzero((sizes > 0) & (plain | np.any(large, 0))) if large else np.zeros(0, int)
    for sort in likely[np.argsort(-sizes[likely])]:  # Inner subtotals come first.
        alike = rows[sorts[rows] == sort]
        while len(alike):  # A grand total may look like the subtotals.
            sums = sums or _RunningSums(body, reasons)
            if not (found := sums.totals_among(alike, plain[sort])).any():
                break
            reasons[alike[found]], alike, sums = TOTAL, alike[~found], None


class _RunningSums:
    def __init__(self, body: Body, reasons: NDArray[np.int8]) -> None:
        values = np.where(reasons == DATA, np.array([*body.measures.values()]), 0)
        self._values, self._gaps = np.nan_to_num(values), np.flatnonzero(reasons != DATA)
        # Before each row: the sum, the parts that are not zero, and those that are missing.
        self._before = np.pad(np.array([self._values, self._values != 0, np.isnan(values)]), ((0, 0), (0, 0), (1, 0)))
        np.cumsum(self._before, 2, out=self._before)

    def _stretches(self, rows: Integers) -> Iterator[Floats]:
        """Those that a total may cover: back or on to the next like it, or to a gap, and the whole table."""
        size = self._values.shape[1]
        for edges in (rows, np.union1d(rows, self._gaps)):
            edges, at = np.concatenate([[-1], edges, [size]]), np.searchsorted(edges, rows) + 1
            yield self._before[..., rows] - self._before[..., edges[at - 1] + 1]
            yield self._before[..., edges[at + 1]] - self._before[..., rows + 1]
        yield self._before[..., -1:] - (self._before[..., rows + 1] - self._before[..., rows])

    def totals_among(self, rows: Integers, plain: bool) -> Flags:
        """None, unless most of the rows are sums in at least half of their amounts.

        Rows that only lack a label, as records can, need more proof than `plain` ones, which have none or say "total".
        """
        least_parts, rounding = (2, 1e-3) if plain else (4, 1e-7)
        values = self._values[:, rows]
        needed = np.maximum(np.count_nonzero(values, axis=0), 1) / 2
        for sums, parts, missing in self._stretches(rows):
            equal = np.isclose(values, sums, rounding) & (values != 0)
            proven = (equal & (parts > 1)).sum(0) >= needed
            fitting = ((equal | ((missing > 0) & (values > sums))).sum(0) >= needed) | ~values.any(0)
            enough = parts.max(0)[proven].sum() >= least_parts and (
                plain or np.log2(abs(values[equal])).sum() > _LEAST_BITS
            )
            if enough and fitting.mean() >= 0.5 and proven.mean() >= 0.1:
                return fitting | (fitting.mean() >= 0.8)
        return np.zeros(len(rows), bool)


def _mark_footer(body: Body, reasons: NDArray[np.int8]) -> None:
    """After a gap or a total: the last rows, if their words are found nowhere above and they lack a record's values."""
    gaps = np.flatnonzero(reasons != DATA)
    rows = np.flatnonzero(reasons == DATA)[1:]
    if not len(gaps) or not len(rows := rows[rows > gaps[0]][-1000:]):
        return
    kinds = body.kinds[:, rows]
    misplaced, values = (kinds[body.valued] == WORD).any(0), kinds >= DATE
    sentence = np.any([body.words_matching(at, _LIKE_A_SENTENCE)[rows] for at in range(len(body.columns))], 0)
    values[body.key] &= ~(sentence | misplaced)  # A footnote's number.
    lacking = ~values.any(0) & (misplaced | (body.filled[rows] < body.width) | (sentence & body.valued.any()))
    like_notes = np.isin(kinds, (WORD, MARK)).any(0) & (lacking | (body.valued[body.key] & (kinds[body.key] == WORD)))
    records = reasons == DATA
    records[rows[like_notes]] = False
    like_notes[like_notes] = ~_known(body, rows[like_notes], records)
    footer = rows[np.logical_and.accumulate(like_notes[::-1])[::-1]]
    last_record = rows[-len(footer) - 1] if len(footer) < len(rows) else gaps[0] - 1
    reasons[footer[footer > gaps[gaps > last_record].min(initial=body.size)]] = REMARK
