"""The rows in and under a table that are not data: blanks, totals and remarks. A doubtful row is always kept."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from engine.reading.formats.cells import CellKind, Row, Rows, cell_at, filled, kind_of, text_of
from engine.text.numbers import FOOTNOTE, parse_number
from engine.text.vocabulary import TOTAL_WORDS, mentions_total

BLANK, TOTAL, REMARK, REPEATED_HEADER = "blank row", "total row", "note or title row", "repeated header row"

_ONLY_TOTAL = re.compile(rf"\W*(?:{TOTAL_WORDS}){FOOTNOTE}\W*", re.IGNORECASE)
_SUBTOTAL = re.compile(r"\S (?:sub-?)?total$", re.IGNORECASE)
_REMARK = re.compile(
    r"(?:foot)?notes?(?: ?\d+)?:|(?:data )?sources?:|# |\*+ ?\w{2,} |©|```|sep=$|end of (?:\w+ )?\w+\W*$", re.IGNORECASE
)
_RULE = re.compile(r"-{3,}|={3,}")
_LABEL_COLUMNS = 4
_SUMMED_COLUMNS = 8
_LONGEST_FOOTER = 30
_LONGEST_VALUE = 30  # Letters. A longer cell alone on its row is a remark.


def opens_as_remark(row: Row) -> bool:
    return bool(row) and isinstance(row[0], str) and bool(_REMARK.match(row[0]))


def adds_up(total: Row, parts: Sequence[Row], kinds: Sequence[CellKind]) -> bool:
    """Whether at least half of its numbers, zeros apart, are the sums of those in `parts`."""

    def number(row: Row, column: int, decimal: str) -> float:
        cell = cell_at(row, column)
        value = parse_number(cell, decimal) if isinstance(cell, str) else cell
        return 0 if math.isnan(value) else value

    def is_sum(column: int, decimal: str) -> bool:
        values = [value for row in parts if (value := number(row, column, decimal))]
        return len(values) > 1 and math.isclose(number(total, column, decimal), sum(values), rel_tol=1e-6)

    numeric = (at for at, kind in enumerate(kinds) if kind == "number")
    columns = [at for at in numeric if number(total, at, ".") or number(total, at, ",")][:_SUMMED_COLUMNS]
    return 2 * sum(is_sum(at, ".") or is_sum(at, ",") for at in columns) >= len(columns) > 0


class SpareRows:
    """`reasons` says why each such row is left out. `kept_totals` read "Total" but may be a category of their own."""

    def __init__(self, body: Rows, kinds: Sequence[CellKind]) -> None:
        self._body, self._kinds = body, kinds
        used = [at for at, kind in enumerate(kinds) if kind != "blank"]
        self._key, self._width = min(used, default=0), len(used)
        self._tallies: dict[int, Counter[object]] = {}
        self.kept_totals: list[int] = []
        self.reasons: dict[int, str] = {}
        for at, row in body.items():
            if not filled(row):
                self.reasons[at] = BLANK
            elif self._is_remark(at, row):
                self.reasons[at] = REMARK
        self._records = [at for at in body if at not in self.reasons]
        self._find_totals()
        self._find_footer()

    def _kind(self, column: int) -> CellKind:
        return self._kinds[column] if column < len(self._kinds) else "blank"

    def _tally(self, column: int) -> Counter[object]:
        if column not in self._tallies:
            self._tallies[column] = Counter(cell_at(row, column) for row in self._body.values() if filled(row) > 1)
        return self._tallies[column]

    def _is_remark(self, at: int, row: Row) -> bool:
        if opens_as_remark(row) and (self._kind(0) != "word" or 2 * filled(row) <= len(self._kinds)):
            return True
        if filled(row) > 1:  # A database draws a line under its header. Further down, dashes stand for values.
            return at == next(iter(self._body)) and all(_RULE.fullmatch(str(cell)) for cell in row if cell != "")
        column, cell = next((place, cell) for place, cell in enumerate(row) if cell != "")
        if kind_of(cell) not in ("word", "mark") or cell in self._tally(column):
            return False
        like_a_value = len(str(cell)) < _LONGEST_VALUE and ":" not in str(cell)
        if self._width == 1:
            return not like_a_value and self._kind(column) != "word"
        like_a_label = like_a_value and kind_of(cell) == self._kind(column) == "word" and str(cell).count(" ") < 2
        return not like_a_label or at - 1 in self.reasons

    def _find_totals(self) -> None:
        for at in self._records:
            row = self._body[at]
            column = next((place for place, cell in enumerate(row[:_LABEL_COLUMNS]) if mentions_total(cell)), None)
            if column is None:
                if self._is_undated(row) and self._sums_those_above(at):
                    self.reasons[at] = TOTAL
                continue
            only_total = bool(_ONLY_TOTAL.fullmatch(text_of(row[column])))
            if self._is_total(at, column, only_total):
                self.reasons[at] = TOTAL
            elif only_total:
                self.kept_totals.append(at)

    def _is_undated(self, row: Row) -> bool:
        """In a table of dates, a row that has none, nor any label but in their place."""
        labels = (cell for place, cell in enumerate(row) if place != self._key and self._kind(place) != "number")
        return self._kind(self._key) == "date" and kind_of(cell_at(row, self._key)) != "date" and not any(labels)

    def _is_total(self, at: int, column: int, only_total: bool) -> bool:
        row, tally = self._body[at], self._tally(column)
        labels = (cell for place, cell in enumerate(row) if place != column and self._kind(place) != "number")
        unlabelled = all(kind_of(cell) in ("blank", "mark") for cell in labels)
        if self._kind(column) != "word":  # Among dates or numbers, it cannot be data.
            return unlabelled or (only_total and column <= self._key)
        if only_total and tally.keys() == {row[column], ""} and column == 0:  # A column kept for marking totals.
            return True
        alone_at_an_end = at in (self._records[0], self._records[-1]) and tally[row[column]] == 1
        if alone_at_an_end and only_total and unlabelled and "number" in self._kinds:
            return True
        if (alone_at_an_end or (unlabelled and at == self._records[-1])) and self._sums(at, self._records):
            return True
        like_a_subtotal = bool(_SUBTOTAL.search(str(row[column]))) and filled(row) < self._width
        return unlabelled and (self._sums_those_above(at) or (like_a_subtotal and self._is_deep(at)))

    def _sums(self, at: int, others: Sequence[int]) -> bool:
        parts = [self._body[other] for other in others if other != at and other not in self.reasons]
        return len(parts) > 2 and adds_up(self._body[at], parts, self._kinds)

    def _top_of_run(self, at: int) -> int:
        """Back to the last row that is not data, or was not examined."""
        while at - 1 in self._body and at - 1 not in self.reasons and not mentions_total(self._body[at - 1][0]):
            at -= 1
        return at

    def _is_deep(self, at: int) -> bool:
        """So far into a large file that the rows above it cannot be added up."""
        top = self._top_of_run(at)
        return top - 1 not in self._body and top > self._records[0]

    def _sums_those_above(self, at: int) -> bool:
        return adds_up(self._body[at], [self._body[above] for above in range(self._top_of_run(at), at)], self._kinds)

    def _is_out_of_place(self, row: Row) -> bool:
        """Words where the table has dates or numbers."""
        return any(kind_of(cell) == "word" and self._kind(at) not in ("word", "blank") for at, cell in enumerate(row))

    def _find_footer(self) -> None:
        """Under the last plain record: an unlabelled total, summaries after a total, and notes in several cells."""
        footer: list[int] = []
        for at in reversed([at for at in self._records[1:][-_LONGEST_FOOTER:] if at not in self.reasons]):
            if not (self._is_out_of_place(self._body[at]) or self._lacks_key(self._body[at])):
                break
            footer.insert(0, at)
        for at in footer:
            row, above = self._body[at], self.reasons.get(at - 1)
            fitting = {kind for place, cell in enumerate(row) if (kind := kind_of(cell)) == self._kind(place)}
            if (above and self._is_out_of_place(row) and fitting <= {"word", "blank"}) or (
                above == REMARK and fitting <= {"blank"}
            ):
                self.reasons[at] = REMARK
            elif self._lacks_key(row) and fitting <= {"number", "blank"}:
                follows_total = above == TOTAL and self._is_out_of_place(row)
                if follows_total or self._sums(at, [other for other in self._records if other < at]):
                    self.reasons[at] = TOTAL

    def _lacks_key(self, row: Row) -> bool:
        kind = kind_of(cell_at(row, self._key))
        if kind == "blank":  # Which means nothing in a column that often is.
            return 10 * (self._tally(self._key)[""] - 1) < len(self._records)
        return kind in ("word", "mark") and kind != self._kind(self._key)
